//! Dissolves the comdats that have only local members, as a linker leaves them when it hides symbols.
//!
//! Only this module can name such a member, and it could not be linked if the one that it names were
//! discarded. So all that a dissolved comdat changes is that members which nothing names may stay. That
//! shows only if they are reached without a name: through their section, or a list such as the constructors.

use ahash::AHashSet;
use itertools::Itertools;

use crate::analysis::{comdats, for_each_global};
use crate::ir::{Linkage, Module};

pub(super) fn dissolve(module: &mut Module) {
    let context = &module.context;
    if module.globals().all(|id| context[id].comdat.is_none() || !context[id].linkage.is_local()) {
        return;
    }
    let (comdats, mut needed) = (comdats(module), AHashSet::new());
    for id in module.globals() {
        if !context[id].linkage.is_local() || context.is_in_named_section(id) {
            needed.insert(comdats[id]);
        }
        if context[id].linkage == Linkage::Appending {
            for list in context[id].constants() {
                for_each_global(context, list, |listed| _ = needed.insert(comdats[listed]));
            }
        }
    }
    let members =
        module.globals().filter(|&id| context[id].comdat.is_some() && !needed.contains(&comdats[id]));
    for id in members.collect_vec() {
        module.context.global_mut(id).comdat = None;
    }
}
