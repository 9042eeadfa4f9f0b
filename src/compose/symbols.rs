//! Decides which of two symbols with one name stays, and which gets another name.

use itertools::Itertools;

use super::LinkError;
use super::rewriting::Rewriting;
use crate::ir::{Global, GlobalId, GlobalKind, Linkage, Module, Name};

/// Gives the names of the arrays that are yet to be joined.
pub(super) fn resolve(
    modules: &[Module; 2],
    rewritings: &mut [Rewriting<'_>; 2],
) -> Result<Vec<[Vec<u8>; 2]>, LinkError> {
    let [ours, theirs] = modules.each_ref().map(|module| &*module.context);
    let mut suffixes = 1u32..;
    let mut fresh = |stem: &[u8]| {
        let mut names = suffixes.by_ref().map(|suffix| [stem, format!(".{suffix}").as_bytes()].concat());
        names
            .find(|name| [ours, theirs].iter().all(|it| it.global_named(name).is_none()))
            .expect("some name is free")
    };
    let written = modules[0].globals().collect::<ahash::AHashSet<_>>();
    let mut appended = Vec::new();
    for second in modules[1].globals() {
        let name = theirs.name_of(second);
        if let Name::Number(_) = theirs[second].name {
            rewritings[1].rename(second, &fresh(b"unnamed"));
            continue;
        }
        let Some(first) = ours.global_named(name).filter(|it| written.contains(it)) else { continue };
        let (a, b, shown) = (&ours[first], &theirs[second], || theirs.display_name(second));
        if b.linkage.is_local() {
            rewritings[1].rename(second, &fresh(name));
        } else if a.linkage.is_local() {
            rewritings[0].rename(first, &fresh(name));
        } else if [a, b].map(|it| it.linkage) == [Linkage::Appending; 2] {
            let other = fresh(b"appended");
            rewritings[1].rename(second, &other);
            appended.push([name.to_vec(), other]);
        } else if !are_alike(a, b) {
            return Err(LinkError::Mismatch(shown()));
        } else if [a, b].map(strength) == [Strength::Strong; 2] {
            return Err(LinkError::DefinedTwice(shown()));
        } else {
            let is_larger = || {
                [a, b].map(|it| it.linkage) == [Linkage::Common; 2]
                    && theirs.layout.size(&theirs.types, b.value_type)
                        > ours.layout.size(&ours.types, a.value_type)
            };
            let (side, loser) =
                if strength(b) > strength(a) || is_larger() { (0, first) } else { (1, second) };
            if has_alias(&modules[side], loser) {
                return Err(LinkError::Mismatch(shown()));
            }
            rewritings[side].drop_global(loser);
        }
    }
    Ok(appended)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    MayBeNull,
    Declared,
    Borrowed,
    Discardable,
    Weak,
    Strong,
}

fn strength(global: &Global) -> Strength {
    match global.linkage {
        Linkage::ExternWeak => Strength::MayBeNull,
        _ if global.is_declaration() => Strength::Declared,
        Linkage::AvailableExternally => Strength::Borrowed,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::Discardable,
        Linkage::Weak | Linkage::WeakOdr | Linkage::Common => Strength::Weak,
        Linkage::External | Linkage::Appending | Linkage::Private | Linkage::Internal => Strength::Strong,
    }
}

fn are_alike(a: &Global, b: &Global) -> bool {
    let is_mixed = |a: &Global, b: &Global| a.as_function().is_some() && b.as_variable().is_some();
    !is_mixed(a, b) && !is_mixed(b, a) && a.thread_local.is_some() == b.thread_local.is_some()
}

/// Such an alias would go on to stand for the other module's definition.
fn has_alias(module: &Module, global: GlobalId) -> bool {
    let is_weak = !module.context[global].is_declaration()
        && !matches!(module.context[global].linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr);
    let aliases = module
        .globals()
        .filter(|&it| is_weak && matches!(module.context[it].kind, GlobalKind::Alias { .. }) && it != global);
    aliases.map(|alias| module.context.aliasee(alias)).contains(&global)
}
