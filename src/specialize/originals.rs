//! The module as it stands while clones are planned, and the trial of a signature on it.
//!
//! Nothing here changes, so trials run in parallel.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use super::measure::{BodyUnderFacts, Measure};
use super::stack::AccumulatingLoops;
use super::{Declined, Policy, Positions, bindings, legality};
use crate::cost::{Basis, CallGraph, Estimates, Frequencies, Frequency, limits};
use crate::ir::{AttrKind, Body, GlobalId, Inst, InstId, Module, Type, Value};
use crate::solver::{
    BodyFacts, EntryState, Exits, Fact, MemoryModel, Program, Solution, Solved, Solver, Worth,
};

/// A call to a defined function that passes something known, or has a result.
#[derive(Debug, Clone)]
pub(super) struct Call {
    pub(super) inst: InstId,
    pub(super) callee: GlobalId,
    /// Its signature: the part of what it passes that matters to the callee, or further down.
    pub(super) entry: EntryState,
    /// All that it passes, if that is more.
    wider: Option<Box<EntryState>>,
    pub(super) frequency: Frequency,
    /// Why it must keep its callee.
    pub(super) obstacle: Option<Declined>,
    /// What solving took its result to be.
    pub(super) assumed: Fact,
}

impl Call {
    pub(super) fn passed(&self) -> &EntryState {
        self.wider.as_deref().unwrap_or(&self.entry)
    }
}

/// A function as it is when it is called in some way.
#[derive(Debug, Clone)]
pub(super) struct Survey {
    pub(super) solution: Arc<Solution>,
    pub(super) calls: Vec<Call>,
}

#[derive(Debug)]
pub(super) struct Originals<'a> {
    pub(super) module: &'a Module,
    pub(super) program: &'a Program<'a>,
    pub(super) model: MemoryModel<'a>,
    pub(super) solver: Solver<'a>,
    pub(super) policy: &'a Policy,
    pub(super) estimates: Estimates<'a>,
    pub(super) graph: CallGraph<'a>,
    pub(super) positions: Positions<'a>,
    accumulating_loops: OnceLock<AccumulatingLoops>,
}

impl<'a> Originals<'a> {
    pub(super) fn new(solver: Solver<'a>, estimates: Estimates<'a>, policy: &'a Policy) -> Self {
        let Solver { program, model, .. } = solver;
        let (module, graph) = (program.module, CallGraph::new(estimates, model.evaluator.references));
        Self {
            module,
            program,
            model,
            solver,
            accumulating_loops: OnceLock::new(),
            policy,
            estimates,
            graph,
            positions: Positions::new(module, program.shapes),
        }
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.module.bodies[function]
    }

    /// About how many steps it takes to solve a function, with its callees.
    pub(super) fn work_of_solving(&self, function: GlobalId) -> usize {
        limits::STEPS_FOR_CONSTANTS.for_size(self.program.structure(function).size) as usize
    }

    pub(super) fn accumulating_loops(&self) -> &AccumulatingLoops {
        self.accumulating_loops.get_or_init(|| AccumulatingLoops::new(self.module, &self.positions))
    }

    pub(super) fn permission(&self, function: GlobalId) -> Result<(), Declined> {
        legality::permission(self.module, self.model.evaluator.references, self.policy, function)
    }

    pub(super) fn permission_to_unfold(&self, function: GlobalId) -> Result<(), Declined> {
        legality::permission_to_unfold(self.module, self.model.evaluator.references, self.policy, function)
    }

    /// What every caller of a function is promised to pass.
    pub(super) fn entry_of_original(&self, function: GlobalId) -> EntryState {
        let pointees =
            self.policy.request.iter().filter(|it| it.caller == function).flat_map(|it| &it.pointees);
        let params = pointees.map(|(position, promised)| (*position, self.model.of_promise(promised)));
        EntryState { params: params.filter(|it| it.1 != Fact::Varying).collect(), ..EntryState::default() }
    }

    /// What holds in a function for every caller, and whether that folds anything that propagation has left.
    pub(super) fn survey_original(&self, function: GlobalId) -> (Survey, bool) {
        let entry = self.entry_of_original(function);
        let Some(solution) =
            self.program.literal_solution(self.model.evaluator, function).filter(|_| entry.is_empty())
        else {
            let survey = self.survey(function, &entry, &AHashMap::new());
            let has_news = self.has_news(function, &survey.solution);
            return (survey, has_news);
        };
        let solved = Solved { read: vec![None; solution.calls.len()], solution };
        let (uses, frequencies) =
            (&self.program.structure(function).uses, &self.estimates.of(function).frequencies);
        (
            self.list_calls(function, self.body(function), solved, |call| {
                frequencies.of(uses.block_of(call))
            }),
            false,
        )
    }

    /// `results` are what some calls are known to return, as they go to clones.
    pub(super) fn survey(
        &self,
        function: GlobalId,
        entry: &EntryState,
        results: &AHashMap<InstId, Fact>,
    ) -> Survey {
        let solved = self.solver.solve_with_calls(function, entry, results);
        let frequencies = self.under(function, &solved.solution.facts, None).frequencies();
        self.list_own_calls(function, solved, &frequencies)
    }

    /// Solves a function under a signature, without copying it. `base` holds for every caller.
    pub(super) fn trial(
        &self,
        function: GlobalId,
        entry: &EntryState,
        base: &BodyFacts,
    ) -> (Survey, Measure) {
        let solved = self.solver.solve_with_calls(function, entry, &AHashMap::new());
        let body = self.under(function, &solved.solution.facts, Some(base));
        let frequencies = body.frequencies();
        let measure = body.measure(&frequencies);
        (self.list_own_calls(function, solved, &frequencies), measure)
    }

    fn under<'s>(
        &'s self,
        function: GlobalId,
        facts: &'s BodyFacts,
        base: Option<&'s BodyFacts>,
    ) -> BodyUnderFacts<'s> {
        BodyUnderFacts {
            originals: self,
            body: self.body(function),
            structure: self.program.structure(function),
            basis: Basis::of(&self.module.context, function),
            facts,
            base,
        }
    }

    fn list_own_calls(&self, function: GlobalId, solved: Solved, frequencies: &Frequencies) -> Survey {
        let uses = &self.program.structure(function).uses;
        self.list_calls(function, self.body(function), solved, |call| frequencies.of(uses.block_of(call)))
    }

    /// `body` is that of `caller`, or what it was unfolded to.
    pub(super) fn list_calls(
        &self,
        caller: GlobalId,
        body: &Body,
        solved: Solved,
        frequency: impl Fn(InstId) -> Frequency,
    ) -> Survey {
        let (Solved { mut solution, read }, model) = (solved, self.model);
        let mut calls = Vec::with_capacity(read.len());
        for (call, read) in std::mem::take(&mut solution.calls).into_iter().zip(read) {
            let (inst, callee) = (call.inst, call.callee);
            let passed = bindings::bindable(model, callee, &call.entry);
            if passed.is_empty() && body[inst].ty == Type::VOID {
                continue;
            }
            // What a function only hands back, its summary tells without a clone.
            let matters = |position| self.program.interests.worth(callee, position) != Worth::HANDED_BACK;
            let entry = read.as_ref().unwrap_or(&passed).restricted(model, |field, position, fact| {
                (field.is_some() || matters(position)) && bindings::can_bind(model, callee, fact)
            });
            calls.push(Call {
                inst,
                callee,
                wider: (passed != entry).then(|| Box::new(passed)),
                entry,
                frequency: self.graph.frequency_of_call(callee, frequency(inst)),
                obstacle: self.obstacle(caller, &body[inst], callee),
                assumed: solution.facts.of(model.evaluator, Value::Inst(inst)),
            });
        }
        Survey { solution: Arc::new(solution), calls }
    }

    fn has_news(&self, function: GlobalId, solution: &Solution) -> bool {
        let (evaluator, body) = (self.model.evaluator, self.body(function));
        let is_constant = |id| {
            matches!(
                solution.facts.of(evaluator, Value::Inst(id)),
                Fact::Exact(_) | Fact::Refinable(_) | Fact::Members(_)
            )
        };
        let folds = |&block: &_| {
            solution.facts.exits(block) != Exits::All || body[block].insts.iter().any(|&id| is_constant(id))
        };
        !evaluator.context.is_frozen(function) && body.blocks().iter().any(folds)
    }

    pub(super) fn obstacle(&self, caller: GlobalId, call: &Inst, callee: GlobalId) -> Option<Declined> {
        let context = &self.module.context;
        let is_minsize = || {
            context.has_attr(caller, AttrKind::MinSize)
                || call.as_call().is_some_and(|call| context.attributes.has(call.attrs, AttrKind::MinSize))
        };
        if context.is_frozen(caller) {
            Some(Declined::CallerFrozen)
        } else {
            (is_minsize() && !self.policy.forces(callee)).then_some(Declined::CallerOptimizedForSize)
        }
    }
}
