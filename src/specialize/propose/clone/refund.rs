//! Guesses which originals a purchase leaves without callers. They are deleted, so the module grows less.

use ahash::{AHashMap, AHashSet};

use crate::ir::GlobalId;
use crate::specialize::originals::Originals;
use crate::support::Table;

#[derive(Debug)]
pub(super) struct Refunds {
    /// For each original, the calls in originals that still go to it. `None` once it is refunded.
    callers: Table<GlobalId, Option<usize>>,
}

/// Calls that move from the original of `function` to a clone, which needs clones of `needed` in turn.
#[derive(Debug)]
pub(super) struct Purchase {
    pub(super) function: GlobalId,
    pub(super) moved: usize,
    /// Each with the size of its clone. It includes `function`.
    pub(super) needed: AHashMap<GlobalId, u64>,
}

impl Refunds {
    pub(super) fn new(originals: &Originals<'_>) -> Self {
        let mut callers = originals.module.context.global_table(None);
        for (function, _) in originals.module.functions() {
            callers[function] = Some(originals.graph.callers(function));
        }
        Self { callers }
    }

    /// The originals that only each other would call, in no particular order.
    pub(super) fn freed(&self, originals: &Originals<'_>, purchase: &Purchase) -> Vec<GlobalId> {
        let Purchase { function, moved, needed } = purchase;
        let callees = |function| originals.graph.callees(function).filter(|it| needed.contains_key(it));
        let mut accounted = AHashMap::from([(*function, *moved)]);
        for callee in needed.keys().flat_map(|&caller| callees(caller)) {
            *accounted.entry(callee).or_default() += 1;
        }
        let is_held = |&function: &GlobalId| {
            originals.model.evaluator.references.escapes(function)
                || self.callers[function] > Some(accounted.get(&function).copied().unwrap_or(0))
        };
        let mut pending: Vec<_> = needed.keys().copied().filter(is_held).collect();
        let mut held: AHashSet<_> = pending.iter().copied().collect();
        while let Some(function) = pending.pop() {
            pending.extend(callees(function).filter(|&callee| held.insert(callee)));
        }
        needed.keys().copied().filter(|&it| !held.contains(&it) && self.callers[it].is_some()).collect()
    }

    pub(super) fn record(&mut self, purchase: &Purchase, freed: &[GlobalId]) {
        let callers = &mut self.callers[purchase.function];
        *callers = callers.map(|callers| callers.saturating_sub(purchase.moved));
        for &function in freed {
            self.callers[function] = None;
        }
    }
}
