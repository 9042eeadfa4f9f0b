//! Which symbols the linker keeps or discards together.

use super::for_each_global;
use crate::ir::{GlobalId, GlobalKind, Module, Symbol};
use crate::support::Table;

/// The comdat of each global. An alias lies in the section of its aliasee, and an ifunc in that of its
/// resolver, so each is a member of a comdat that it does not name.
pub(crate) fn comdats(module: &Module) -> Table<GlobalId, Option<Symbol>> {
    let context = &module.context;
    let (mut comdats, mut seen) = (context.global_table(None), context.global_set());
    let mut chain = Vec::new();
    for start in module.globals() {
        let (mut next, mut comdat) = (Some(start), None);
        while let Some(id) = next.take() {
            if !seen.insert(id) {
                comdat = comdats[id];
                break;
            }
            chain.push(id);
            match context[id].kind {
                GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } => {
                    for_each_global(context, target, |base| next = Some(base));
                }
                _ => comdat = context[id].comdat,
            }
        }
        for id in chain.drain(..) {
            comdats[id] = comdat;
        }
    }
    comdats
}
