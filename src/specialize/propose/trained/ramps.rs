//! Leads every way into the general loop to its dispatch, through copies of the blocks between.
//!
//! A loop that can be entered in the middle of a handler is no loop to LLVM, which then computes its invariants on
//! every trip, and keeps little in registers. Input that training never saw would pay for that.

use indexmap::IndexSet;
use itertools::Itertools;

use super::host::Host;
use crate::analysis::Cfg;
use crate::cost::prices;
use crate::ir::{BlockId, Body, Context, Op};
use crate::profile::is_wide_branch;
use crate::rewrite::{self, Exit, Replica, Target};
use crate::support::SlotSet;

pub(super) struct Ramps<'a> {
    context: &'a Context,
    body: &'a Body,
    /// The blocks of the general loop, but for its dispatches.
    inside: SlotSet<BlockId>,
    /// Those that only run ahead of it.
    ahead: Vec<BlockId>,
    /// The replica of the first of `copied`.
    first: usize,
    copied: IndexSet<BlockId, ahash::RandomState>,
}

impl<'a> Ramps<'a> {
    /// For a list that has `first` replicas so far.
    pub(super) fn new(context: &'a Context, host: &'a Host, first: usize) -> Self {
        let (body, cfg) = (&host.body, Cfg::new(&host.body));
        let blocks = || cfg.reverse_postorder().iter().copied();
        let width = |block| {
            if is_wide_branch(&body[body.terminator(block)]) {
                body.successors(block).unique().count()
            } else {
                0
            }
        };
        let widest = blocks().map(width).max().unwrap_or(0);
        let dispatches = blocks().filter(|&block| match widest {
            0 => host.reads.fetches.contains(&body[block].insts[0]),
            _ => 2 * width(block) > widest,
        });
        let dispatches = dispatches.collect_vec();
        let (after, before) = (
            reach(body, &dispatches, |it| cfg.successors(it)),
            reach(body, &dispatches, |it| cfg.predecessors(it)),
        );
        let mut inside = body.block_set();
        for block in
            blocks().filter(|&it| after.contains(it) && before.contains(it) && !dispatches.contains(&it))
        {
            inside.insert(block);
        }
        let ahead = blocks().filter(|&it| !after.contains(it)).collect();
        Self { context, body, inside, ahead, first, copied: IndexSet::default() }
    }

    pub(super) fn reroute(&mut self, exit: &mut Exit) {
        for target in exit.other_targets() {
            if let Target::Original(block) = *target
                && self.inside.contains(block)
                && self.has_plain_end(block)
                && rewrite::may_replicate(self.context, self.body, block)
            {
                *target = Target::Replica(self.first + self.copied.insert_full(block).0);
            }
        }
    }

    /// The targets of the others are given by their addresses.
    fn has_plain_end(&self, block: BlockId) -> bool {
        let end = &self.body[self.body.terminator(block)];
        end.op != Op::IndirectBr && end.as_call().is_none_or(|call| call.kind != crate::ir::CallKind::CallBr)
    }

    fn rerouted(&mut self, block: BlockId) -> Exit {
        let mut exit =
            Exit::Own { targets: self.body.successors(block).map(Target::Original).collect(), weights: None };
        self.reroute(&mut exit);
        exit
    }

    /// Adds the ramps, and the way from the function's entry. Gives their size.
    pub(super) fn finish(mut self, replicas: &mut Vec<Replica>, entries: &mut Vec<(BlockId, Exit)>) -> u64 {
        for block in std::mem::take(&mut self.ahead) {
            let enters = self.body.successors(block).any(|to| self.inside.contains(to));
            if enters && self.has_plain_end(block) && entries.iter().all(|&(other, _)| other != block) {
                entries.push((block, self.rerouted(block)));
            }
        }
        while let Some(&block) = self.copied.get_index(replicas.len() - self.first) {
            replicas.push(Replica { block, assumed: None, exit: self.rerouted(block) });
        }
        let insts = self.copied.iter().flat_map(|&block| self.body.insts_in(block));
        insts.filter(|(_, inst)| !prices::is_free(self.context, inst)).count() as u64
    }
}

fn reach<'c>(body: &Body, from: &[BlockId], next: impl Fn(BlockId) -> &'c [BlockId]) -> SlotSet<BlockId> {
    let (mut pending, mut seen) = (from.to_vec(), body.block_set());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(next(block));
        }
    }
    seen
}
