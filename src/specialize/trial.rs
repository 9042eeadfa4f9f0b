//! Solves a function under an entry, without copying it, and lists the calls that it then makes.

use std::sync::Arc;

use ahash::AHashMap;

use super::benefit::{Measure, Solved};
use super::{Declined, Policy, Positions, bindings, budget};
use crate::analysis::{CallGraph, Frequencies, block_frequencies, trip_count};
use crate::ir::{AttrKind, Body, GlobalId, Inst, InstId, Module, Type, Value};
use crate::solver::{Answer, Entry, Exits, Fact, Oracle, Program, Readings, Tools, Worth, is_callback};
use crate::support::{SlotSet, Table};

/// A call to a defined function that passes something worth binding, or has a result.
#[derive(Debug, Clone)]
pub(super) struct Call {
    pub(super) inst: InstId,
    pub(super) callee: GlobalId,
    /// Only what a signature may hold.
    pub(super) entry: Entry,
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
    pub(super) answer: Arc<Answer>,
    pub(super) calls: Vec<Call>,
}

/// The original bodies, and the means to ask about them.
#[derive(Debug)]
pub(super) struct Originals<'a> {
    pub(super) module: &'a Module,
    pub(super) program: &'a Program<'a>,
    pub(super) tools: Tools<'a>,
    pub(super) policy: &'a Policy,
    pub(super) graph: CallGraph<'a>,
    pub(super) positions: Positions<'a>,
    pub(super) size: u64,
    pub(super) oracle: Oracle<'a>,
    pub(super) readings: Readings,
    /// The clones that unfolding has made. They bind all that they need, and get no clones in turn.
    pub(super) finished: SlotSet<GlobalId>,
    /// For the functions whose answer for every caller needs no walk.
    literal: Table<GlobalId, Option<Arc<Answer>>>,
    pub(super) trials: Table<GlobalId, budget::Trials>,
    narrowed: AHashMap<(GlobalId, Entry), Entry>,
}

impl<'a> Originals<'a> {
    pub(super) fn new(program: &'a Program<'a>, tools: Tools<'a>, policy: &'a Policy) -> Self {
        let module = program.module;
        let graph = CallGraph::new(module, tools.evaluator.references, program.shapes);
        let (size, evaluator, mut literal) =
            (program.size, tools.evaluator, module.context.global_table(None));
        let answers = module
            .map_bodies(|function, _| (function, program.literal_answer(evaluator, function).map(Arc::new)));
        answers.into_iter().for_each(|(function, answer)| literal[function] = answer);
        let oracle = Oracle::new(program, tools, budget::work_for(size));
        Self {
            module,
            program,
            tools,
            policy,
            graph,
            positions: Positions::new(module, program.shapes),
            size,
            oracle,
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
    pub(super) fn base(&mut self, function: GlobalId) -> Arc<Answer> {
        self.literal[function]
            .clone()
            .or_else(|| self.oracle.answer(function, &Entry::default()))
            .expect("an empty entry is always answered")
    }

    pub(super) fn survey(&mut self, function: GlobalId, answer: Arc<Answer>) -> Survey {
        Survey { calls: self.calls(function, &answer, None), answer }
    }

    /// `None` if the work has run out.
    pub(super) fn trial(&mut self, function: GlobalId, entry: &Entry) -> Option<(Survey, Measure)> {
        let is_wanted =
            self.policy.forces(function) || entry.facts().any(|fact| is_callback(self.tools, fact));
        let size = self.program.structure(function).size;
        self.trials[function].admit(self.policy, self.program.ease, size, is_wanted).then_some(())?;
        let (answer, base) = (self.oracle.answer(function, entry)?, self.base(function));
        let solved = self.solved(function, &answer);
        let frequencies = solved.frequencies();
        let measure = solved.measure(&base.facts, &frequencies);
        Some((Survey { calls: self.calls(function, &answer, Some(frequencies)), answer }, measure))
    }

    /// Going by the body alone.
    pub(super) fn written_frequencies(&self, function: GlobalId) -> Frequencies {
        let (context, body, structure) =
            (&self.module.context, self.body(function), self.program.structure(function));
        let trips = |header| trip_count(context, body, structure, header, Value::as_const);
        block_frequencies(context, body, structure, |_, _| true, trips)
    }

    fn solved<'s>(&'s self, function: GlobalId, answer: &'s Answer) -> Solved<'s>
    where
        'a: 's,
    {
        Solved {
            evaluator: self.tools.evaluator,
            program: self.program,
            graph: &self.graph,
            function,
            facts: &answer.facts,
        }
    }

    fn calls(
        &mut self,
        caller: GlobalId,
        answer: &Answer,
        mut frequencies: Option<Frequencies>,
    ) -> Vec<Call> {
        let (body, uses) = (self.body(caller), &self.program.structure(caller).uses);
        let mut calls = Vec::with_capacity(answer.calls.len());
        for call in &answer.calls {
            let (inst, entry) = (&body[call.inst], self.narrow(call.callee, &call.entry));
            let frequency = match entry.is_empty() {
                true if inst.ty == Type::VOID => continue,
                true => 1.0,
                false => frequencies.get_or_insert_with(|| self.solved(caller, answer).frequencies())
                    [uses.block_of(call.inst)],
            };
            calls.push(Call {
                inst: call.inst,
                callee: call.callee,
                entry,
                frequency,
                obstacle: self.obstacle(caller, inst, call.callee),
                assumed: answer.facts.of(self.tools.evaluator, Value::Inst(call.inst)),
            });
        }
        calls
    }

    /// The part of an entry that can matter to the callee's own code, or to those that it calls.
    pub(super) fn narrow(&mut self, callee: GlobalId, entry: &Entry) -> Entry {
        if entry.is_empty() || self.finished.contains(callee) {
            return Entry::default();
        }
        let (tools, interests) = (self.tools, &self.program.interests);
        // What a function only hands back, its summary tells without a clone.
        let matters = |position| interests.worth(callee, position) != Worth::HANDED_BACK;
        if entry.fields.iter().all(|field| field.fact.exact().is_none()) {
            return entry.restricted(tools, |_, position, fact| {
                matters(position) && bindings::can_bind(tools, callee, fact)
            });
        }
        let key = (callee, entry.clone());
        if let Some(known) = self.narrowed.get(&key) {
            return known.clone();
        }
        let read = self.oracle.reads(callee, entry);
        let narrow = read.restricted(tools, |field, position, fact| {
            (field.is_some() || matters(position)) && bindings::can_bind(tools, callee, fact)
        });
        self.narrowed.insert(key, narrow.clone());
        narrow
    }

    /// Whether an original's answer folds anything that propagation has left.
    pub(super) fn has_news(&self, function: GlobalId, answer: &Answer) -> bool {
        let (evaluator, body) = (self.tools.evaluator, self.body(function));
        let is_constant = |id| {
            matches!(
                answer.facts.of(evaluator, Value::Inst(id)),
                Fact::Exact(_) | Fact::Refinable(_) | Fact::Members(_)
            )
        };
        let folds = |&block: &_| {
            answer.facts.exits(block) != Exits::All || body[block].insts.iter().any(|&id| is_constant(id))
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
