//! The functions that work only because no other source can inline them.

use std::collections::HashSet;

use fnspec::Linkage;
use fnspec::view::{Function, Global, GlobalKind, View};
use itertools::Itertools;

use super::assembly::Assembly;
use super::references::{assembly_in, references};
use super::symbols::{Names, name_of};

/// Inlined, each would tell of the caller's caller.
const ABOUT_THE_CALLER: [&[u8]; 2] = [b"llvm.returnaddress", b"llvm.addressofreturnaddress"];

/// Those that ask who has called them, or whose assembly defines a name that a second copy would define
/// again. A function counts too if one of these may be inlined into it. So does one that is `always_inline`,
/// which LLVM obeys even in a caller for another processor.
pub(super) fn needing_own_copy(view: View<'_>) -> Names {
    let asks = |global: &Global<'_>| {
        ABOUT_THE_CALLER.iter().any(|it| global.name().is_some_and(|name| name.starts_with(it)))
    };
    let defines = |function: &Function<'_>| {
        !Assembly::read(&[], assembly_in(*function), &Names::new()).defined.is_empty()
    };
    let labelled = view.functions().filter(defines).map(Function::global).filter(may_be_inlined);
    let is_forced =
        |it: &Function<'_>| it.attributes().has("alwaysinline") && it.global().linkage() == Linkage::External;
    let mut found = with_users(view.globals().filter(asks).chain(labelled).collect(), view);
    found.extend(view.functions().filter(is_forced).map(Function::global));
    found.into_iter().filter(|global| !global.is_declaration()).filter_map(name_of).collect()
}

fn may_be_inlined(global: &Global<'_>) -> bool {
    match global.kind() {
        GlobalKind::Function(function) => !function.attributes().has("noinline"),
        kind => matches!(kind, GlobalKind::Alias(_)),
    }
}

/// The globals, and all that leads to them through functions that may be inlined.
fn with_users<'m>(mut pending: Vec<Global<'m>>, view: View<'m>) -> HashSet<Global<'m>> {
    let mut found: HashSet<_> = pending.iter().copied().collect();
    if pending.is_empty() {
        return found;
    }
    let uses = |user| references(user).into_iter().map(move |used| (used, user));
    let users = view.globals().filter(may_be_inlined).flat_map(uses).into_group_map();
    while let Some(global) = pending.pop() {
        pending.extend(users.get(&global).into_iter().flatten().filter(|&&user| found.insert(user)));
    }
    found
}
