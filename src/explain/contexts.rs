//! Functions solved again as their callers call them, with the losses recorded.
//!
//! Each function is solved a bounded number of times, and only when an explanation leads to it.

use std::ops::Index;
use std::rc::Rc;

use ahash::AHashMap;

use super::callers::Callers;
use crate::cost::limits;
use crate::ir::{GlobalId, InstId, Value};
use crate::solver::{EntryState, Fact, Recording, Solution, Solver};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ContextId(usize);

/// An instruction, as it runs in one context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Point {
    pub(super) context: ContextId,
    pub(super) inst: InstId,
}

/// A function under the entry state that one chain of calls gives it.
#[derive(Debug)]
pub(super) struct CallContext {
    pub(super) function: GlobalId,
    /// `None` if no call in the module is known to lead here.
    pub(super) call: Option<Point>,
    pub(super) entry: EntryState,
    pub(super) solution: Rc<Solution>,
}

pub(super) struct Contexts<'a> {
    solver: Solver<'a>,
    callers: &'a Callers,
    all: Vec<CallContext>,
    of_first_call: AHashMap<GlobalId, ContextId>,
    entered: AHashMap<Point, ContextId>,
    without_constants: AHashMap<ContextId, ContextId>,
    solutions: AHashMap<GlobalId, AHashMap<EntryState, Rc<Solution>>>,
}

impl CallContext {
    pub(super) fn recording(&self) -> &Recording {
        self.solution.recording.as_ref().expect("the solver of an explanation records")
    }
}

impl Index<ContextId> for Contexts<'_> {
    type Output = CallContext;

    fn index(&self, id: ContextId) -> &CallContext {
        &self.all[id.0]
    }
}

impl<'a> Contexts<'a> {
    /// Needs a solver that records losses.
    pub(super) fn new(solver: Solver<'a>, callers: &'a Callers) -> Self {
        let (all, of_first_call, entered, without_constants, solutions) = Default::default();
        Self { solver, callers, all, of_first_call, entered, without_constants, solutions }
    }

    pub(super) fn fact(&self, context: ContextId, value: Value) -> Fact {
        self[context].solution.facts.of(self.solver.model.evaluator, value)
    }

    /// An instruction under the chain of first calls that leads to its function.
    pub(super) fn point(&mut self, mut function: GlobalId, inst: InstId) -> Point {
        let mut chain = Vec::new();
        while !self.of_first_call.contains_key(&function) {
            if let Some(site) = self.callers.first(function) {
                chain.push((function, site.call));
                function = site.caller;
            } else {
                let root = self.add(function, None, EntryState::default());
                self.of_first_call.insert(function, root);
            }
        }
        let mut context = self.of_first_call[&function];
        for (callee, call) in chain.into_iter().rev() {
            let call = self.reaching(context, call);
            context = self.add(callee, Some(call), self.entry_at(call));
            self.of_first_call.insert(callee, context);
            self.entered.insert(call, context);
        }
        self.reaching(context, inst)
    }

    /// The context that a call gives its callee. `None` if the callee has had its share of work.
    pub(super) fn enter(&mut self, call: Point, callee: GlobalId) -> Option<ContextId> {
        if let Some(&known) = self.entered.get(&call) {
            return Some(known);
        }
        let (entry, solved) = (self.entry_at(call), self.solutions.get(&callee));
        if solved.is_some_and(|solved| {
            solved.len() > limits::CONTEXTS_OF_ONE_FUNCTION.count() && !solved.contains_key(&entry)
        }) {
            return None;
        }
        let context = self.add(callee, Some(call), entry);
        self.entered.insert(call, context);
        Some(context)
    }

    /// A context that says nothing of the arguments, which all calls of the callee can share.
    pub(super) fn enter_blindly(&mut self, call: Point, callee: GlobalId) -> ContextId {
        self.add(callee, Some(call), EntryState::default())
    }

    /// The constants of one call may rule out an instruction that other calls run.
    fn reaching(&mut self, context: ContextId, inst: InstId) -> Point {
        let CallContext { function, call, ref entry, ref solution } = self[context];
        if solution.facts.is_reached(self.solver.program.structure(function).uses.block_of(inst)) {
            return Point { context, inst };
        }
        if let Some(&general) = self.without_constants.get(&context) {
            return Point { context: general, inst };
        }
        let general = self.add(function, call, entry.with_constants(|_, _, _| false));
        self.without_constants.insert(context, general);
        Point { context: general, inst }
    }

    fn entry_at(&self, call: Point) -> EntryState {
        self[call.context]
            .recording()
            .calls
            .get(&call.inst)
            .map(|call| call.entry.clone())
            .unwrap_or_default()
    }

    fn add(&mut self, function: GlobalId, call: Option<Point>, entry: EntryState) -> ContextId {
        let solution = self.solutions.entry(function).or_default().entry(entry.clone());
        let solution = solution.or_insert_with(|| Rc::new(self.solver.solve(function, &entry))).clone();
        self.all.push(CallContext { function, call, entry, solution });
        ContextId(self.all.len() - 1)
    }
}
