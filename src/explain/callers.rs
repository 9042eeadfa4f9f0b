//! The calls of each function, and the one call that an explanation follows back.

use std::collections::VecDeque;

use itertools::Itertools;

use crate::ir::{GlobalId, Inst, InstId, Module};
use crate::solver::Evaluator;
use crate::support::Table;

#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) caller: GlobalId,
    pub(super) call: InstId,
}

#[derive(Debug)]
pub(super) struct Callers {
    all: Table<GlobalId, Vec<Site>>,
    first: Table<GlobalId, Option<Site>>,
}

/// The defined function that an instruction calls.
pub(super) fn defined_callee(evaluator: Evaluator<'_>, module: &Module, inst: &Inst) -> Option<GlobalId> {
    let written = inst.as_call().and(inst.operands.first()?.as_const())?;
    let callee = evaluator.target(inst, || evaluator.constant(written))?;
    module.bodies.contains_key(callee).then_some(callee)
}

impl Callers {
    pub(super) fn new(evaluator: Evaluator<'_>, module: &Module) -> Self {
        let Evaluator { context, references, .. } = evaluator;
        let live =
            module.functions().map(|(function, _)| function).filter(|&function| references.is_live(function));
        let mut live = live.collect_vec();
        let calls_in = |caller: GlobalId| {
            module.bodies[caller].insts().filter_map(move |(call, inst)| {
                Some((defined_callee(evaluator, module, inst)?, Site { caller, call }))
            })
        };
        let mut all = context.global_table(Vec::new());
        for (callee, site) in live.iter().flat_map(|&caller| calls_in(caller)) {
            all[callee].push(site);
        }

        // A search starts where nothing calls. A recursion that it misses is entered from out of sight.
        live.sort_by_cached_key(|&function| {
            let is_called = all[function].iter().any(|site| site.caller != function);
            (is_called, context[function].linkage.is_local() && !references.escapes(function))
        });
        let (mut first, mut seen) = (context.global_table(None), context.global_set());
        for root in live {
            let mut pending = VecDeque::from_iter(seen.insert(root).then_some(root));
            while let Some(caller) = pending.pop_front() {
                for (callee, site) in calls_in(caller) {
                    if seen.insert(callee) {
                        first[callee] = Some(site);
                        pending.push_back(callee);
                    }
                }
            }
        }
        Self { all, first }
    }

    pub(super) fn all(&self, function: GlobalId) -> &[Site] {
        &self.all[function]
    }

    /// The call by which a breadth-first search meets the function. Following these back always ends.
    pub(super) fn first(&self, function: GlobalId) -> Option<Site> {
        self.first[function]
    }
}
