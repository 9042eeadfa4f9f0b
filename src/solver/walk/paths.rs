//! Evaluates start-up code: runs a call along each of its paths, round every loop, and joins only at the returns.
//!
//! What cannot be computed is `Varying`, and the run goes on past it. A branch on such a value forks the path, and so
//! does a callee that may return one of several status codes. So the summary is true of every execution, as that of a
//! sweep is. The code itself stays in the program.

use std::borrow::Cow;

use ahash::AHashMap;
use smallvec::SmallVec;

use super::{Calls, Driver, Kinds, Origins, Recording, Walk};
use crate::analysis::bulk;
use crate::cost::limits::{self, Limit};
use crate::ir::{BlockId, Const, GlobalId, InstId, Op, Type, Value};
use crate::solver::objects::{EntryState, Exit, Nullness, Pointer, Store, Summary};
use crate::solver::summaries::Summaries;
use crate::solver::{BodyFacts, Exits, Fact};

/// Copying or searching this many facts takes as long as a step.
const FACTS_PER_STEP: u64 = 16;

/// Where a path goes on.
#[derive(Debug, Clone, Copy)]
struct Position {
    block: BlockId,
    place: usize,
    /// If a call is there, which of its outcomes the path takes.
    outcome: usize,
    /// How often it has gone back, which tells apart the objects that a loop makes.
    trips: u32,
}

#[derive(Debug)]
struct Path {
    position: Position,
    facts: BodyFacts,
    store: Store,
}

/// What the paths of one call share.
#[derive(Debug)]
struct Run {
    pending: Vec<Path>,
    /// How many more branches may go both ways.
    forks: u64,
    /// For each status code, and for any other result.
    exits: Vec<(Option<Const>, Option<Exit>)>,
}

/// Gives at least one summary, and each call is as one of them says. Fails with the limit that it has met.
pub(in crate::solver) fn evaluate(
    summaries: &mut Summaries<'_>,
    function: GlobalId,
    entry: &EntryState,
) -> Result<Vec<Summary>, Limit> {
    let body = &summaries.program.module.bodies[function];
    let mut facts = BodyFacts::new(body, Fact::Varying);
    for &(position, fact) in &entry.params {
        facts.params[position as usize] = fact;
    }
    let position = Position { block: body.entry(), place: 0, outcome: 0, trips: 0 };
    let first = Path { position, facts, store: Store { is_roomy: true, ..entry.store() } };
    let mut run = Run { pending: vec![first], forks: limits::UNDECIDED_BRANCHES.get(), exits: Vec::new() };
    let (mut objects, mut kinds, mut calls, mut summary): (Origins, Kinds, Calls, Summary) =
        Default::default();
    let (mut recording, pinned) = (summaries.model.records_losses.then(Recording::default), AHashMap::new());
    while let Some(Path { position, mut facts, store }) = run.pending.pop() {
        let tables = (&mut objects, &mut kinds, &mut calls, &mut summary);
        let mut walk =
            Walk::new(summaries, function, Driver::Paths, entry.objects, &pinned, &mut facts, tables);
        walk.recording = recording.as_mut();
        walk.run_path(&mut run, position, store)?;
    }
    run.exits.extend(run.exits.is_empty().then_some((None, None)));
    let outcomes = run.exits.into_iter().map(|(_, exit)| Summary { exit, ..summary.clone() });
    Ok(outcomes.map(|outcome| outcome.for_caller(summaries.model, entry.objects, kinds.heap)).collect())
}

impl Walk<'_, '_> {
    fn run_path(&mut self, run: &mut Run, mut position: Position, mut store: Store) -> Result<(), Limit> {
        loop {
            let (Position { block, trips, .. }, places) = (position, &self.structure.positions);
            self.activation = if self.structure.runs_once(block) { 0 } else { trips };
            let mut edges = self.run_block(run, position, store)?;
            let returning = edges.iter().filter(|(to, _)| !self.is_doomed(*to)).count();
            let is_exception = self.body[self.body.terminator(block)].as_call().is_some();
            if returning > 1 && !is_exception && self.null_test(block).is_none() {
                run.forks = run.forks.checked_sub(returning as u64 - 1).ok_or(limits::UNDECIDED_BRANCHES)?;
            }
            let start_of = |to| Position {
                block: to,
                place: 0,
                outcome: 0,
                trips: trips + u32::from(places[to] <= places[block]),
            };
            let Some((next, onward)) = edges.pop() else { return Ok(()) };
            for (to, store) in edges {
                let before = self.copy_facts()?;
                let store = self.cross(block, to, store);
                run.pending.push(Path {
                    position: start_of(to),
                    facts: std::mem::replace(self.facts, before),
                    store,
                });
            }
            (store, position) = (self.cross(block, next, onward), start_of(next));
        }
    }

    fn copy_facts(&mut self) -> Result<BodyFacts, Limit> {
        self.summaries.burn(self.structure.size / FACTS_PER_STEP)?;
        Ok(self.facts.clone())
    }

    /// Returns the edges that may be taken, each with its store.
    fn run_block(
        &mut self,
        run: &mut Run,
        start: Position,
        mut store: Store,
    ) -> Result<SmallVec<[(BlockId, Store); 1]>, Limit> {
        let (body, block, mut unwinding, mut returns) = (self.body, start.block, None, true);
        self.may_return = !self.is_doomed(block);
        let insts = body.insts_in(block).enumerate().skip(start.place);
        for (place, (id, inst)) in insts.filter(|(_, (_, inst))| !inst.is_debug() && !inst.is_phi()) {
            self.summaries.burn(bulk(inst) + store.fields.len() as u64 / FACTS_PER_STEP)?;
            if self.is_recording() {
                self.record_before(id, &store);
            }
            match inst.op {
                Op::Br | Op::CondBr | Op::Unreachable => break,
                Op::Ret => {
                    self.exit_by_status(run, id, store);
                    return Ok(SmallVec::new());
                }
                _ => {}
            }
            (self.outcome, self.outcomes) = (if place == start.place { start.outcome } else { 0 }, 1);
            let may_fork = inst.as_call().is_some() && self.outcome == 0 && self.is_status(inst.ty);
            let before = may_fork.then(|| store.clone());
            let result =
                self.step((self.structure.positions[block], place), (id, inst), &mut store, &mut unwinding);
            for (outcome, store) in (1..self.outcomes).zip(before.iter().cycle().cloned()) {
                run.pending.push(Path {
                    position: Position { place, outcome, ..start },
                    facts: self.copy_facts()?,
                    store,
                });
            }
            let Some(result) = result else {
                returns = false;
                break;
            };
            self.facts.values[id] = if result == Fact::Unreached { Fact::Varying } else { result };
            self.after(id, block, &mut store);
            if self.is_recording() {
                self.record_after(inst, &mut store);
            }
        }
        self.summary.touched = self.summary.touched.union(store.escaped);
        let terminator = &body[body.terminator(block)];
        let exits = match terminator.op {
            Op::CondBr | Op::Switch if returns => {
                self.model.evaluator.exits(terminator, self.of(terminator.operands[0]))
            }
            _ => Exits::All,
        };
        if let Exits::Only(to) = exits {
            return Ok(smallvec::smallvec![(to, store)]);
        }
        let edges = self.structure.cfg.successors(block).iter().enumerate().filter_map(|(index, &to)| {
            let taken = if index > 0 && terminator.as_call().is_some() {
                unwinding.as_ref()
            } else {
                returns.then_some(&store)
            };
            Some((to, taken?.clone()))
        });
        Ok(edges.collect())
    }

    fn is_status(&self, ty: Type) -> bool {
        self.model.evaluator.context.types.int_width(ty).is_some_and(|width| width <= 32)
    }

    /// Joins a return with those that give the same status, so that a failure does not spoil what success has built.
    fn exit_by_status(&mut self, run: &mut Run, ret: InstId, store: Store) {
        let constants = &self.model.evaluator.context.constants;
        let status = self.body[ret].operands.first().and_then(|&result| self.of(result).exact());
        let is_known = |status| run.exits.iter().any(|&(known, _)| known == Some(status));
        let has_room = run.exits.len() < limits::POSSIBLE_VALUES.count();
        let status =
            status.filter(|&status| self.is_status(constants.ty(status)) && (has_room || is_known(status)));
        let index = run.exits.iter().position(|&(known, _)| known == status).unwrap_or_else(|| {
            run.exits.push((status, None));
            run.exits.len() - 1
        });
        self.summary.touched = self.summary.touched.union(store.escaped);
        self.summary.exit = run.exits[index].1.take();
        self.exit(ret, store);
        run.exits[index].1 = self.summary.exit.take();
    }

    /// Sets the facts that hold at the start of `to`, and returns its store.
    fn cross(&mut self, from: BlockId, to: BlockId, store: Store) -> Store {
        let (model, test) = (self.model, self.null_test(from));
        let store = match self.along(from, to, &store) {
            Cow::Owned(changed) => changed,
            Cow::Borrowed(_) => store,
        };
        if let Some((tested, if_null)) = test {
            let not_null = model
                .address(self.of(tested))
                .map(|it| model.of_address(Pointer { nullness: Nullness::Never, ..it }));
            let null = || Fact::Exact(model.evaluator.context.zero(Type::PTR));
            self.facts.set(tested, not_null.filter(|_| to != if_null).unwrap_or_else(null));
        }
        let incoming = self.body.phis(to).map(|(id, phi)| {
            (
                id,
                phi.pairs()
                    .find(|&(_, source)| source == from)
                    .map_or(Fact::Varying, |(value, _)| self.of(value)),
            )
        });
        for (id, fact) in incoming.collect::<SmallVec<[_; 4]>>() {
            self.facts.set(Value::Inst(id), fact);
        }
        store
    }
}
