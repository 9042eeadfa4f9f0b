//! Starts a walk, runs it to a fixed point, and keeps it so that it can go on.

use ahash::AHashMap;
use fixedbitset::FixedBitSet;

use super::sweep::Sweep;
use super::{Calls, Driver, Kinds, Origins, Recording, Solution, Walk};
use crate::analysis::Builtin;
use crate::cost::limits;
use crate::ir::{BlockId, GlobalId, InstId};
use crate::solver::objects::{EntryState, Loss, LossKind, MemoryModel, Store, Summary};
use crate::solver::summaries::Summaries;
use crate::solver::{BodyFacts, Fact, Program};
use crate::support::Table;

/// A walk that has come to rest. It can go on from the calls whose summaries rise.
#[derive(Debug)]
pub(in crate::solver) struct Progress {
    precision: Precision,
    facts: BodyFacts,
    /// `None` while no execution gets there, as after a call that never returns.
    stores: Table<BlockId, Option<Store>>,
    /// By position in the reverse postorder.
    dirty: FixedBitSet,
    visited: FixedBitSet,
    /// The objects of the entry come first, then those of each instruction as it is met.
    objects: Origins,
    kinds: Kinds,
    calls: Calls,
    /// With the objects as this walk numbers them.
    summary: Summary,
    steps: u64,
    recording: Option<Box<Recording>>,
}

/// A walk that takes too long starts again with less.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Precision {
    Everything,
    /// Neither memory nor what callees do.
    Values,
    Nothing,
}

impl Progress {
    pub(in crate::solver) fn new(program: &Program<'_>, function: GlobalId, entry: &EntryState) -> Self {
        Self::with_precision(program, function, entry, Precision::Everything)
    }

    fn with_precision(
        program: &Program<'_>,
        function: GlobalId,
        entry: &EntryState,
        precision: Precision,
    ) -> Self {
        let body = &program.module.bodies[function];
        let blocks = program.structure(function).cfg.reverse_postorder().len();
        let mut progress = Self {
            precision,
            facts: BodyFacts::new(body, Fact::Varying),
            stores: body.block_table(None),
            dirty: FixedBitSet::with_capacity(blocks),
            visited: FixedBitSet::with_capacity(blocks),
            objects: Origins::new(),
            kinds: Kinds::default(),
            calls: Calls::default(),
            summary: Summary::default(),
            steps: 0,
            recording: None,
        };
        if precision == Precision::Nothing {
            return Self {
                facts: BodyFacts::unknown(body),
                summary: Summary::opaque(entry.objects),
                ..progress
            };
        }
        let mut store = entry.store();
        for &(position, fact) in &entry.params {
            progress.facts.params[position as usize] = fact;
        }
        if precision == Precision::Values || !program.follows_memory(function) {
            store.born.iter().for_each(|object| store.abandon(object));
        }
        progress.stores[body.entry()] = Some(store);
        progress.facts.reached.insert(body.entry());
        progress.dirty.insert(0);
        progress
    }

    /// Has the next run visit the block at this position again.
    pub(in crate::solver) fn outdate(&mut self, position: u32) {
        if self.precision == Precision::Everything {
            self.dirty.insert(position as usize);
        }
    }

    /// Runs to a fixed point, given the summaries as they stand. Returns the number of steps.
    pub(in crate::solver) fn run(
        &mut self,
        summaries: &mut Summaries<'_>,
        function: GlobalId,
        entry: &EntryState,
        pinned: &AHashMap<InstId, Fact>,
    ) -> u64 {
        let (program, model) = (summaries.program, summaries.model);
        let structure = program.structure(function);
        let mut total = 0;
        if model.records_losses && self.recording.is_none() {
            self.start_recording(program, function);
        }
        while !self.dirty.is_clear() {
            if self.steps > limits::STEPS_OF_ONE_WALK.for_size(structure.size) {
                let less = if self.precision == Precision::Everything {
                    Precision::Values
                } else {
                    Precision::Nothing
                };
                *self = Self::with_precision(program, function, entry, less);
                if model.records_losses {
                    self.start_recording(program, function);
                }
                continue;
            }
            let tables = (&mut self.objects, &mut self.kinds, &mut self.calls, &mut self.summary);
            let mut walk =
                Walk::new(summaries, function, Driver::Sweep, entry.objects, pinned, &mut self.facts, tables);
            walk.follows_calls = self.precision == Precision::Everything;
            walk.follows_memory &= walk.follows_calls;
            walk.recording = self.recording.as_deref_mut();
            let steps = Sweep {
                walk,
                structure,
                stores: &mut self.stores,
                dirty: &mut self.dirty,
                visited: &mut self.visited,
            }
            .run();
            (self.steps, total) = (self.steps + steps, total + steps);
        }
        total
    }

    /// Needs a walk that has not run. If it follows no objects, those of the entry have escaped already.
    fn start_recording(&mut self, program: &Program<'_>, function: GlobalId) {
        let (context, body) = (&program.module.context, &program.module.bodies[function]);
        let whole = |kind| Loss { kind, function, inst: None, is_inherited: false };
        let unfollowed = if self.precision != Precision::Everything {
            Some(whole(LossKind::Limit(limits::STEPS_OF_ONE_WALK)))
        } else if !program.follows_memory(function) {
            let setjmp = body
                .insts()
                .find(|(_, inst)| program.builtins.of(context, inst) == Some(Builtin::ReturnsTwice));
            Some(setjmp.map_or(whole(LossKind::UnfollowedFunction), |(call, _)| {
                Loss::at(LossKind::ReturnsTwice, function, call)
            }))
        } else {
            None
        };
        if let Some(loss) = unfollowed {
            let exit = self.summary.exit.as_mut().map(|exit| &mut exit.store);
            for store in self.stores[body.entry()].iter_mut().chain(exit) {
                store.explain_escapes(|_| loss);
            }
        }
        self.recording.insert(Box::default()).unfollowed = unfollowed;
    }

    pub(in crate::solver) fn summary(&self, model: MemoryModel<'_>, entry: &EntryState) -> Summary {
        self.summary.clone().for_caller(model, entry.objects, self.kinds.heap)
    }

    /// Needs every summary that the walk used to be final.
    pub(in crate::solver) fn into_solution(mut self, result: Fact, steps: u64) -> Solution {
        if let Some(recording) = &mut self.recording {
            recording.makers = self.objects.iter().map(|&(_, maker, _)| maker).collect();
        }
        Solution {
            facts: self.facts,
            calls: self.calls.into_list(),
            result,
            steps,
            recording: self.recording,
        }
    }
}
