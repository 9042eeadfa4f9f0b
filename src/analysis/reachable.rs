//! The globals that some others lead to, found without a look at the rest of the module.

use indexmap::IndexSet;

use super::{for_each_global, globals_named_by};
use crate::ir::{GlobalId, Module};

/// The roots come first.
pub(crate) fn reachable_from(module: &Module, roots: Vec<GlobalId>) -> Vec<GlobalId> {
    let (context, mut next) = (&module.context, 0);
    let mut found = IndexSet::<_, ahash::RandomState>::from_iter(roots);
    while let Some(&global) = found.get_index(next) {
        next += 1;
        for constant in context[global].constants() {
            for_each_global(context, constant, |named| _ = found.insert(named));
        }
        found.extend(
            module.bodies.get(global).into_iter().flat_map(|body| globals_named_by(context, global, body)),
        );
    }
    found.into_iter().collect()
}
