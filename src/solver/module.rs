//! The fixed point over a whole module: arguments flow into functions, and results flow back.
//!
//! It runs in waves. The functions with news are solved side by side against the results of the
//! wave before, and what they found is merged in a fixed order, so threads change nothing.

use ahash::AHashSet;
use itertools::Itertools;
use slotmap::SecondaryMap;

use super::{BodyFacts, BodySolver, Evaluator, Fact, is_copied_or_pinned};
use crate::analysis::{Brokers, Callback, Uses};
use crate::ir::{AttrKind, GlobalId, InstId, Module, Type};
use crate::support::{SlotSet, Table};

/// The facts about each function that can run and may be changed.
pub(crate) fn solve_module(evaluator: Evaluator<'_>, module: &Module) -> SecondaryMap<GlobalId, BodyFacts> {
    let context = evaluator.context;
    let solvable = |function| evaluator.references.is_live(function) && !context.is_frozen(function);
    let uses = module.map_bodies(|function, body| solvable(function).then(|| (function, Uses::new(body))));
    let uses: SecondaryMap<GlobalId, Uses> = uses.into_iter().flatten().collect();
    let brokers = Brokers::new(module, evaluator.references);
    let mut solver = ModuleSolver {
        brokers: &brokers,
        evaluator,
        module,
        uses: &uses,
        solvers: SecondaryMap::new(),
        results: context.global_table(Fact::Varying),
        callers: context.global_table(Vec::new()),
        subscriptions: AHashSet::new(),
        wave: Vec::new(),
        in_wave: context.global_set(),
        new_work: 0,
    };
    for (function, _) in module.functions().filter(|&(function, _)| solvable(function)) {
        if evaluator.shares_result(function) {
            solver.results[function] = Fact::Unreached;
        }
        let has_unseen_callers = evaluator.references.escapes(function) && !brokers.is_brokered(function);
        if has_unseen_callers || context.has_attr(function, AttrKind::NoIpa) {
            solver.enter(function, std::iter::repeat(Fact::Varying));
        }
    }
    while !solver.wave.is_empty() {
        solver.run_wave();
    }
    solver.solvers.into_iter().map(|(function, solver)| (function, solver.into_facts())).collect()
}

struct ModuleSolver<'a> {
    evaluator: Evaluator<'a>,
    module: &'a Module,
    brokers: &'a Brokers,
    uses: &'a SecondaryMap<GlobalId, Uses>,
    solvers: SecondaryMap<GlobalId, Box<BodySolver<'a>>>,
    results: Table<GlobalId, Fact>,
    /// The calls that must hear when a function's result rises.
    callers: Table<GlobalId, Vec<(GlobalId, InstId)>>,
    subscriptions: AHashSet<(GlobalId, InstId)>,
    wave: Vec<GlobalId>,
    in_wave: SlotSet<GlobalId>,
    /// The size of the functions that the coming wave solves for the first time.
    new_work: usize,
}

impl ModuleSolver<'_> {
    fn schedule(&mut self, function: GlobalId) {
        if self.in_wave.insert(function) {
            self.wave.push(function);
        }
    }

    /// Takes in a call to `function` with these arguments.
    fn enter(&mut self, function: GlobalId, args: impl Iterator<Item = Fact>) {
        let context = self.evaluator.context;
        let mut has_news = !self.solvers.contains_key(function);
        if has_news {
            let body = &self.module.bodies[function];
            self.new_work += body.inst_count();
            let solver = BodySolver::new(self.evaluator, function, body, &self.uses[function]);
            self.solvers.insert(function, Box::new(solver));
        }
        let header = context[function].as_function().expect("only functions have bodies");
        let solver = &mut self.solvers[function];
        for (position, (fact, &attrs)) in args.zip(&header.param_attrs).enumerate() {
            has_news |=
                solver.pass(position, if is_copied_or_pinned(context, attrs) { Fact::Varying } else { fact });
        }
        if has_news {
            self.schedule(function);
        }
    }

    fn run_wave(&mut self) {
        let jobs = std::mem::take(&mut self.wave).into_iter().map(|function| {
            self.in_wave.remove(function);
            (function, self.solvers.remove(function).expect("a scheduled function has been entered"))
        });
        let jobs = jobs.collect_vec();
        let (results, uses, brokers) = (&self.results, self.uses, self.brokers);
        let solved =
            self.module.workers.map(jobs, std::mem::take(&mut self.new_work), |(function, mut solver)| {
                let mut calls = Vec::new();
                solver.run(|_, call, callee| {
                    if uses.contains_key(callee) || brokers.is_broker(callee) {
                        calls.push((call, callee));
                    }
                    results[callee]
                });
                (function, solver, calls)
            });
        let mut findings = Vec::with_capacity(solved.len());
        for (function, solver, calls) in solved {
            self.solvers.insert(function, solver);
            findings.push((function, calls));
        }
        // Every call subscribes before any result moves, so none misses a change.
        let mut args = Vec::new();
        for (function, calls) in &findings {
            calls.iter().for_each(|&(call, callee)| self.take_in_call(*function, call, callee, &mut args));
        }
        findings.iter().for_each(|&(function, _)| self.publish_result(function));
    }

    /// `args` is scratch space.
    fn take_in_call(&mut self, caller: GlobalId, call: InstId, callee: GlobalId, args: &mut Vec<Fact>) {
        let inst = &self.module.bodies[caller][call];
        if !self.uses.contains_key(callee) {
            let callbacks = self.brokers.callbacks(self.module, inst);
            return callbacks.into_iter().for_each(|callback| self.call_back(caller, call, callback));
        }
        args.clear();
        args.extend(
            (0..inst.args().len()).map(|position| self.argument(caller, call, position, (callee, position))),
        );
        self.enter(callee, args.iter().copied());
        // A call has at most one known target, since the fact about its callee only rises.
        if inst.ty != Type::VOID
            && self.results[callee] != Fact::Varying
            && self.subscriptions.insert((caller, call))
        {
            self.callers[callee].push((caller, call));
        }
    }

    fn call_back(&mut self, caller: GlobalId, call: InstId, Callback { function, arguments }: Callback) {
        let (context, body) = (self.evaluator.context, &self.module.bodies[caller]);
        let args = self.module.bodies[function].params().iter().enumerate().map(|(parameter, declared)| {
            let position = arguments.get(parameter).copied().flatten();
            let position = position
                .filter(|&at| context.types.same(body.type_of(context, body[call].args()[at]), declared.ty));
            position.map_or(Fact::Varying, |position| {
                self.argument(caller, call, position, (function, parameter))
            })
        });
        let args = args.collect_vec();
        if self.brokers.is_brokered(function) {
            self.enter(function, args.into_iter());
        }
    }

    /// What a call passes at a position, which arrives at `parameter`.
    fn argument(
        &self,
        caller: GlobalId,
        call: InstId,
        position: usize,
        (callee, parameter): (GlobalId, usize),
    ) -> Fact {
        let (solver, inst) = (&self.solvers[caller], &self.module.bodies[caller][call]);
        let fact = solver.facts().argument(self.evaluator, inst, position);
        let may_learn = || {
            let known = self.solvers.get(callee).map(|callee| callee.facts().params.get(parameter));
            known.is_none_or(|known| known.is_some_and(|&known| known != Fact::Varying))
        };
        let number =
            (fact == Fact::Varying && may_learn()).then(|| solver.written().at(inst.args()[position], call));
        // LLVM finds for itself that a number has been widened.
        let number = number.flatten().filter(|number| number.has_tag() || number.has_range());
        number.map_or(fact, |number| self.evaluator.lattice.of_number(self.evaluator.context, number))
    }

    fn publish_result(&mut self, function: GlobalId) {
        let old = self.results[function];
        let new = self.evaluator.join(old, self.solvers[function].facts().result());
        if new == old {
            return;
        }
        self.results[function] = new;
        let callers = std::mem::take(&mut self.callers[function]);
        for &(caller, call) in &callers {
            self.solvers[caller].revisit(call);
            self.schedule(caller);
        }
        self.callers[function] = callers;
    }
}
