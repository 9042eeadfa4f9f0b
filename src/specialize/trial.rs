//! Solves a function under an entry, without copying it, and lists the calls that it then makes.

use std::sync::Arc;

use ahash::AHashMap;

use super::benefit::{Measure, Solved};
use super::{Declined, Policy, Positions, bindings, budget};
use crate::analysis::{CallGraph, Frequencies, block_frequencies, trip_count};
use crate::ir::{AttrKind, Body, GlobalId, Inst, InstId, Module, Type, Value};
use crate::solver::{
    EntryState, Exits, Fact, MemoryModel, Program, Readings, Solution, Solver, Worth, is_callback,
};
use crate::support::{SlotSet, Table};

/// A call to a defined function that passes something worth binding, or has a result.
#[derive(Debug, Clone)]
pub(super) struct Call {
    pub(super) inst: InstId,
    pub(super) callee: GlobalId,
    /// Only what a signature may hold.
    pub(super) entry: EntryState,
    /// How often it runs for each call of the function that holds it.
    pub(super) frequency: f64,
    /// Why it must keep its callee.
    pub(super) obstacle: Option<Declined>,
    /// What solving took its result to be.
    pub(super) assumed: Fact,
}

/// A function as it is when it is called in some way.
#[derive(Debug, Clone)]
pub(super) struct Survey {
    pub(super) solution: Arc<Solution>,
    pub(super) calls: Vec<Call>,
}

/// The original bodies, and the means to ask about them.
#[derive(Debug)]
pub(super) struct Originals<'a> {
    pub(super) module: &'a Module,
    pub(super) program: &'a Program<'a>,
    pub(super) model: MemoryModel<'a>,
    pub(super) policy: &'a Policy,
    pub(super) graph: CallGraph<'a>,
    pub(super) positions: Positions<'a>,
    pub(super) size: u64,
    pub(super) solver: Solver<'a>,
    bases: Table<GlobalId, Option<Arc<Solution>>>,
    pub(super) readings: Readings,
    /// The clones that unfolding has made. They bind all that they need, and get no clones in turn.
    pub(super) finished: SlotSet<GlobalId>,
    /// For the functions whose answer for every caller needs no walk.
    literal: Table<GlobalId, Option<Arc<Solution>>>,
    pub(super) trials: Table<GlobalId, budget::Trials>,
    narrowed: AHashMap<(GlobalId, EntryState), EntryState>,
}

impl<'a> Originals<'a> {
    pub(super) fn new(program: &'a Program<'a>, model: MemoryModel<'a>, policy: &'a Policy) -> Self {
        let module = program.module;
        let graph = CallGraph::new(module, model.evaluator.references, program.shapes);
        let (size, evaluator, mut literal) =
            (program.size, model.evaluator, module.context.global_table(None));
        let solutions = module.map_bodies(|function, _| {
            (function, program.literal_solution(evaluator, function).map(Arc::new))
        });
        solutions.into_iter().for_each(|(function, solution)| literal[function] = solution);
        let solver = Solver { program, model };
        let mut bases = literal.clone();
        for (function, solution) in module.map_bodies(|function, _| {
            (function, literal[function].is_none().then(|| solver.solve(function, &EntryState::default())))
        }) {
            if let Some(solution) = solution {
                bases[function] = Some(Arc::new(solution));
            }
        }
        Self {
            module,
            program,
            model,
            policy,
            graph,
            positions: Positions::new(module, program.shapes),
            size,
            solver,
            bases,
            readings: Readings::default(),
            finished: module.context.global_set(),
            literal,
            trials: module.context.global_table(budget::Trials::default()),
            narrowed: AHashMap::new(),
        }
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.module.bodies[function]
    }

    /// What holds in a function for every caller.
    pub(super) fn base(&mut self, function: GlobalId) -> Arc<Solution> {
        self.bases[function].clone().unwrap()
    }

    pub(super) fn survey(&mut self, function: GlobalId, solution: Arc<Solution>) -> Survey {
        Survey { calls: self.calls(function, &solution, None), solution }
    }

    /// `None` if the work has run out.
    pub(super) fn trial(&mut self, function: GlobalId, entry: &EntryState) -> Option<(Survey, Measure)> {
        let is_wanted =
            self.policy.forces(function) || entry.facts().any(|fact| is_callback(self.model, fact));
        let size = self.program.structure(function).size;
        self.trials[function].admit(self.policy, size, is_wanted).then_some(())?;
        let (solution, base) = (Arc::new(self.solver.solve(function, entry)), self.base(function));
        let solved = self.solved(function, &solution);
        let frequencies = solved.frequencies();
        let measure = solved.measure(&base.facts, &frequencies);
        Some((Survey { calls: self.calls(function, &solution, Some(frequencies)), solution }, measure))
    }

    /// Going by the body alone.
    pub(super) fn written_frequencies(&self, function: GlobalId) -> Frequencies {
        let (context, body, structure) =
            (&self.module.context, self.body(function), self.program.structure(function));
        let trips = |header| trip_count(context, body, structure, header, Value::as_const);
        block_frequencies(context, body, structure, |_, _| true, trips)
    }

    fn solved<'s>(&'s self, function: GlobalId, solution: &'s Solution) -> Solved<'s>
    where
        'a: 's,
    {
        Solved {
            evaluator: self.model.evaluator,
            program: self.program,
            graph: &self.graph,
            function,
            facts: &solution.facts,
        }
    }

    fn calls(
        &mut self,
        caller: GlobalId,
        solution: &Solution,
        mut frequencies: Option<Frequencies>,
    ) -> Vec<Call> {
        let (body, uses) = (self.body(caller), &self.program.structure(caller).uses);
        let mut calls = Vec::with_capacity(solution.calls.len());
        for call in &solution.calls {
            let (inst, entry) = (&body[call.inst], self.narrow(call.callee, &call.entry));
            let frequency = match entry.is_empty() {
                true if inst.ty == Type::VOID => continue,
                true => 1.0,
                false => frequencies.get_or_insert_with(|| self.solved(caller, solution).frequencies())
                    [uses.block_of(call.inst)],
            };
            calls.push(Call {
                inst: call.inst,
                callee: call.callee,
                entry,
                frequency,
                obstacle: self.obstacle(caller, inst, call.callee),
                assumed: solution.facts.of(self.model.evaluator, Value::Inst(call.inst)),
            });
        }
        calls
    }

    /// The part of an entry that can matter to the callee's own code, or to those that it calls.
    pub(super) fn narrow(&mut self, callee: GlobalId, entry: &EntryState) -> EntryState {
        if entry.is_empty() || self.finished.contains(callee) {
            return EntryState::default();
        }
        let (model, interests) = (self.model, &self.program.interests);
        // What a function only hands back, its summary tells without a clone.
        let matters = |position| interests.worth(callee, position) != Worth::HANDED_BACK;
        if entry.fields.iter().all(|field| field.fact.exact().is_none()) {
            return entry.restricted(model, |_, position, fact| {
                matters(position) && bindings::can_bind(model, callee, fact)
            });
        }
        let key = (callee, entry.clone());
        if let Some(known) = self.narrowed.get(&key) {
            return known.clone();
        }
        let read = self.solver.fields_read(callee, entry);
        let narrow = read.restricted(model, |field, position, fact| {
            (field.is_some() || matters(position)) && bindings::can_bind(model, callee, fact)
        });
        self.narrowed.insert(key, narrow.clone());
        narrow
    }

    /// Whether an original's answer folds anything that propagation has left.
    pub(super) fn has_news(&self, function: GlobalId, solution: &Solution) -> bool {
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
        self.literal[function].is_none()
            && !evaluator.context.is_frozen(function)
            && body.blocks().iter().any(folds)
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
