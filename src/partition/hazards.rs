//! What a program means by being in several objects, and has lost in the merge.

use ahash::{AHashMap, AHashSet};

use super::homes::CONSTRUCTOR_LISTS;
use super::items::Items;
use super::{Origin, PartitionError};
use crate::analysis::{Assembly, for_each_global};
use crate::ir::{Align, GlobalId};

/// Nothing reads these sections as arrays, or in any order.
const UNORDERED: [&str; 8] = [".data", ".rodata", ".bss", ".debug", ".gnu", ".note", "llvm.", "__llvm"];

/// LLVM writes the lists of constructors into these.
const OF_CONSTRUCTORS: [&str; 4] = [".init_array", ".fini_array", ".ctors", ".dtors"];

/// LLVM gathers the members of one kind into a section of their own, and so out of the order of their files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Member {
    Code,
    Data {
        is_constant: bool,
        /// The dynamic linker must write to such a constant.
        has_addresses: bool,
        /// It is retained, or has a comdat or an associated symbol.
        stands_alone: bool,
        /// This decides the gaps between two objects' members.
        align: Option<Align>,
    },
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
    let members_of = |list: &str| {
        context.global_named(list.as_bytes()).into_iter().flat_map(|it| items.globals_used_by(it))
    };
    let retained: AHashSet<_> = members_of("llvm.used").collect();
    let has_constructors = CONSTRUCTOR_LISTS.into_iter().flat_map(members_of).next().is_some();
    let mut sections = AHashMap::new();
    for &global in items.globals.iter().filter(|&&it| context.is_in_named_section(it)) {
        let Some(section) = context[global].section.map(|it| context.symbols.get(it)) else { continue };
        let is_among = |prefixes: &[&str]| prefixes.iter().any(|it| section.starts_with(it.as_bytes()));
        let kind = member(items, global, &retained);
        let has_others = *sections.entry(section).or_insert(kind) != kind
            || (kind != Member::Code && assembly.names(section))
            || (has_constructors && is_among(&OF_CONSTRUCTORS));
        if has_others && !is_among(&UNORDERED) {
            return Err(PartitionError::Section(text(section)));
        }
    }
    Ok(())
}

fn member(items: &Items<'_>, global: GlobalId, retained: &AHashSet<GlobalId>) -> Member {
    let (context, mut has_addresses) = (&items.module.context, false);
    let header = &context[global];
    let Some(variable) = header.as_variable() else { return Member::Code };
    header.constants().for_each(|it| for_each_global(context, it, |_| has_addresses = variable.constant));
    let is_tied = header.comdat.is_some() || context.attachment(header.attachments, "associated").is_some();
    Member::Data {
        is_constant: variable.constant,
        has_addresses,
        stands_alone: is_tied || retained.contains(&global),
        align: header.align,
    }
}
