//! Evaluates start-up code: runs a call along each of its paths, round every loop, and joins only at the returns.
//!
//! What cannot be computed is `Varying`, and the run goes on past it. A branch on such a value forks the path. So the
//! summary is true of every execution, as that of a sweep is. The code itself stays in the program.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::{Calls, Driver, Kinds, Origins, Recording, Walk};
use crate::analysis::bulk;
use crate::cost::limits::{self, Limit};
use crate::ir::{BlockId, GlobalId, Op, Type, Value};
use crate::solver::objects::{EntryState, Nullness, Pointer, Store, Summary};
use crate::solver::summaries::Summaries;
use crate::solver::{BodyFacts, Exits, Fact};

/// Copying or searching this many facts takes as long as a step.
const FACTS_PER_STEP: u64 = 16;

#[derive(Debug, Clone)]
struct Path {
    block: BlockId,
    facts: BodyFacts,
    store: Store,
    /// How often it has gone back, which tells apart the objects that a loop makes.
    trips: u32,
}

/// Fails with the limit that it has met.
pub(in crate::solver) fn evaluate(
    summaries: &mut Summaries<'_>,
    function: GlobalId,
    entry: &EntryState,
) -> Result<Summary, Limit> {
    let body = &summaries.program.module.bodies[function];
    let mut facts = BodyFacts::new(body, Fact::Varying);
    for &(position, fact) in &entry.params {
        facts.params[position as usize] = fact;
    }
    let mut paths =
        vec![Path { block: body.entry(), facts, store: Store { is_roomy: true, ..entry.store() }, trips: 0 }];
    let (mut objects, mut kinds, mut calls, mut summary): (Origins, Kinds, Calls, Summary) =
        Default::default();
    let (mut recording, pinned) = (summaries.model.records_losses.then(Recording::default), AHashMap::new());
    let mut forks = limits::UNDECIDED_BRANCHES.get();
    while let Some(Path { block, mut facts, store, trips }) = paths.pop() {
        let tables = (&mut objects, &mut kinds, &mut calls, &mut summary);
        let mut walk =
            Walk::new(summaries, function, Driver::Paths, entry.objects, &pinned, &mut facts, tables);
        walk.recording = recording.as_mut();
        walk.run_path(block, store, trips, &mut forks, &mut paths)?;
    }
    Ok(summary.for_caller(summaries.model, entry.objects, kinds.heap))
}

impl Walk<'_, '_> {
    fn run_path(
        &mut self,
        mut block: BlockId,
        mut store: Store,
        mut trips: u32,
        forks: &mut u64,
        others: &mut Vec<Path>,
    ) -> Result<(), Limit> {
        loop {
            self.activation = if self.structure.runs_once(block) { 0 } else { trips };
            let mut edges = self.run_block(block, store)?;
            let returning = edges.iter().filter(|(to, _)| !self.is_doomed(*to)).count();
            let is_exception = self.body[self.body.terminator(block)].as_call().is_some();
            if returning > 1 && !is_exception && self.null_test(block).is_none() {
                *forks = forks.checked_sub(returning as u64 - 1).ok_or(limits::UNDECIDED_BRANCHES)?;
            }
            let positions = &self.structure.positions;
            let trips_at = |to: BlockId| trips + u32::from(positions[to] <= positions[block]);
            let Some((next, onward)) = edges.pop() else { return Ok(()) };
            for (to, store) in edges {
                self.summaries.burn(self.structure.size / FACTS_PER_STEP)?;
                let before = self.facts.clone();
                let store = self.cross(block, to, store);
                others.push(Path {
                    block: to,
                    facts: std::mem::replace(self.facts, before),
                    store,
                    trips: trips_at(to),
                });
            }
            (store, trips, block) = (self.cross(block, next, onward), trips_at(next), next);
        }
    }

    /// Returns the edges that may be taken, each with its store.
    fn run_block(
        &mut self,
        block: BlockId,
        mut store: Store,
    ) -> Result<SmallVec<[(BlockId, Store); 1]>, Limit> {
        let (body, mut unwinding, mut returns) = (self.body, None, true);
        self.may_return = !self.is_doomed(block);
        for (place, (id, inst)) in
            body.insts_in(block).enumerate().filter(|(_, (_, it))| !it.is_debug() && !it.is_phi())
        {
            self.summaries.burn(bulk(inst) + store.fields.len() as u64 / FACTS_PER_STEP)?;
            if self.is_recording() {
                self.record_before(id, &store);
            }
            let result = match inst.op {
                Op::Br | Op::CondBr | Op::Unreachable => break,
                Op::Ret => {
                    self.exit(id, store.clone());
                    break;
                }
                _ => self.step(
                    (self.structure.positions[block], place),
                    (id, inst),
                    &mut store,
                    &mut unwinding,
                ),
            };
            let Some(result) = result else {
                returns = false;
                break;
            };
            self.facts.values[id] =
                if result == Fact::Unreached || inst.ty == Type::VOID { Fact::Varying } else { result };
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

    /// Sets the facts that hold at the start of `to`, and returns its store.
    fn cross(&mut self, from: BlockId, to: BlockId, store: Store) -> Store {
        let (model, test) = (self.model, self.null_test(from));
        let store = match self.along(from, to, &store) {
            std::borrow::Cow::Owned(changed) => changed,
            std::borrow::Cow::Borrowed(_) => store,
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
