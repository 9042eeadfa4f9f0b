//! Tells callbacks from other constants. They are few and nearly always matter, so they get more work.

use smallvec::SmallVec;

use super::{Fact, MemoryModel};
use crate::cost::limits;
use crate::ir::{Const, ConstKind, Context, GlobalId};

/// Whether a fact holds the address of a function, or of a table with addresses in it.
pub(crate) fn is_callback(model: MemoryModel<'_>, fact: Fact) -> bool {
    let (context, lattice) = (model.evaluator.context, model.evaluator.lattice);
    if let Some(pointer) = model.record(fact) {
        return model.contents(pointer.object).has_callback;
    } else if fact
        .exact()
        .map_or(!matches!(fact, Fact::Members(_)), |it| context.constants.as_int(it).is_some())
    {
        return false;
    }
    let leads_to_code = |global: GlobalId| match context[global].as_variable() {
        Some(variable) => {
            variable.constant && variable.initializer.and_then(|it| first_global(context, it)).is_some()
        }
        None => true,
    };
    fact.exact().and_then(|it| first_global(context, it)).is_some_and(leads_to_code)
        || lattice.members(fact).iter().any(|&member| is_callback(model, member))
}

fn first_global(context: &Context, constant: Const) -> Option<GlobalId> {
    let mut pending: SmallVec<[Const; 8]> = smallvec::smallvec![constant];
    for _ in 0..limits::INITIALIZER_PARTS.count() {
        let next = pending.pop()?;
        match context.constants.kind(next) {
            &ConstKind::Global(global) => return Some(global),
            _ => pending.extend(
                context.constants.parts(next).iter().take(limits::INITIALIZER_PARTS.count()).rev().copied(),
            ),
        }
    }
    None
}
