//! What a program means by being in several objects, and has lost in the merge.

use ahash::AHashMap;

use super::items::Items;
use super::{Origin, PartitionError};
use crate::analysis::{Assembly, for_each_global};
use crate::ir::{GlobalId, GlobalKind};

/// LLVM gathers the members of one kind into a section of their own, and so out of the order of their files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Member {
    Code,
    Constant,
    /// One that the dynamic linker fills in.
    Addresses,
    Variable,
}

pub(super) fn check(
    items: &Items<'_>,
    origins: &[Origin],
    assembly: &Assembly,
) -> Result<(), PartitionError> {
    let (context, text) = (&items.module.context, |name: &[u8]| String::from_utf8_lossy(name).into_owned());
    if let Some(name) = origins.iter().flat_map(|it| &it.clashing).find(|name| assembly.names(name)) {
        return Err(PartitionError::Assembly(text(name)));
    }
    let mut sections = AHashMap::new();
    for &global in items.globals.iter().filter(|&&it| context.is_in_named_section(it)) {
        let Some(section) = context[global].section.map(|it| context.symbols.get(it)) else { continue };
        // Nothing reads these as arrays, or in any order.
        let is_unordered = [".data", ".rodata", ".bss", ".debug", ".gnu", ".note", "llvm.", "__llvm"];
        let kind = member(items, global);
        if !is_unordered.iter().any(|it| section.starts_with(it.as_bytes()))
            && *sections.entry(section).or_insert(kind) != kind
        {
            return Err(PartitionError::Section(text(section)));
        }
    }
    Ok(())
}

fn member(items: &Items<'_>, global: GlobalId) -> Member {
    let (context, mut has_addresses) = (&items.module.context, false);
    context[global].constants().for_each(|it| for_each_global(context, it, |_| has_addresses = true));
    match &context[global].kind {
        GlobalKind::Variable(variable) if !variable.constant => Member::Variable,
        GlobalKind::Variable(_) if has_addresses => Member::Addresses,
        GlobalKind::Variable(_) => Member::Constant,
        _ => Member::Code,
    }
}
