//! Finds the branches from which every path leads to a copy of one value.
//!
//! A CHI is the mirror image of a phi: it stands at a branch, and has an argument for each way on
//! which a copy is certain to run. A block that is certain to lead to a copy gives one argument to
//! each branch in its post-dominance frontier, and does so once. A CHI with an argument for every way
//! makes its own block such a block. So only complete CHIs spread, where LLVM's fill the whole
//! iterated frontier, and an allowance for each copy bounds the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominators, PostDominators, PostFrontiers};
use crate::cost::limits;
use crate::ir::{BlockId, Body, Op};
use crate::support::Table;

/// A block that holds a copy. `floor` is the highest dominator that the copy may move to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) block: BlockId,
    pub(super) floor: u32,
}

/// The copies that some paths lead to, by places in the preorder of the dominator tree.
#[derive(Debug, Clone, Copy)]
struct Copies {
    first: u32,
    last: u32,
    floor: u32,
}

impl Copies {
    fn and(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            floor: self.floor.max(other.floor),
        }
    }
}

/// Ways of the branch, and where they lead.
type Arguments = SmallVec<[(Range<u32>, Copies); 2]>;

pub(super) struct Chis<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    post_dominators: PostDominators,
    frontiers: PostFrontiers,
    positions: Table<BlockId, u32>,
    /// How many arguments were recorded, for all values together.
    pub(super) recorded: usize,
}

/// The search for one value. Its maps are by position in the reverse postorder.
struct Search {
    certain: BTreeMap<u32, Copies>,
    pending: BTreeMap<u32, Arguments>,
    allowance: usize,
}

impl<'a> Chis<'a> {
    pub(super) fn new(body: &'a Body, cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let post_dominators = PostDominators::new(body, cfg);
        let frontiers = PostFrontiers::new(body, cfg, &post_dominators, limits::HOIST_FRONTIER_WIDTH.count());
        Self {
            body,
            cfg,
            dominators,
            post_dominators,
            frontiers,
            positions: cfg.positions(body),
            recorded: 0,
        }
    }

    /// The blocks at whose end one copy can stand for the first on every path. No site dominates another.
    pub(super) fn meeting_points(&mut self, sites: &[Site]) -> Vec<BlockId> {
        let allowance = limits::CHI_ARGUMENTS_PER_COPY.count() * sites.len();
        let mut search = Search { certain: BTreeMap::new(), pending: BTreeMap::new(), allowance };
        for &Site { block, floor } in sites {
            let place = self.dominators.subtree(block).start;
            self.spread(&mut search, block, Copies { first: place, last: place, floor });
        }
        let mut points = Vec::new();
        // Latest first, so that a CHI has all its arguments by its turn.
        while let Some((position, arguments)) = search.pending.pop_last() {
            let branch = self.cfg.reverse_postorder()[position as usize];
            if search.certain.contains_key(&position) {
                continue;
            }
            let Some(copies) = self.complete(&search, branch, arguments) else { continue };
            let dominated = self.dominators.subtree(branch);
            let is_plain = matches!(self.body[self.body.terminator(branch)].op, Op::CondBr | Op::Switch);
            if is_plain && dominated.contains(&copies.first) && dominated.contains(&copies.last) {
                points.push(branch);
            }
            self.spread(&mut search, branch, copies);
        }
        self.recorded += allowance - search.allowance;
        points
    }

    fn spread(&self, search: &mut Search, block: BlockId, copies: Copies) {
        let earlier = search.certain.insert(self.positions[block], copies);
        debug_assert!(earlier.is_none(), "a block gives its arguments once");
        for dependence in self.frontiers.of(block) {
            if search.allowance > 0 && self.may_rise(copies, dependence.branch) {
                search.allowance -= 1;
                let chi = search.pending.entry(self.positions[dependence.branch]).or_default();
                chi.push((dependence.ways(), copies));
            }
        }
    }

    fn may_rise(&self, copies: Copies, branch: BlockId) -> bool {
        copies.floor <= self.dominators.subtree(branch).start
    }

    /// The copies that a branch leads to, if every way has one.
    fn complete(&self, search: &Search, branch: BlockId, mut arguments: Arguments) -> Option<Copies> {
        arguments.sort_unstable_by_key(|(ways, copies)| (ways.start, Reverse(ways.end), copies.first));
        // A way keeps one argument, that of the block which most ways lead to.
        let mut end = 0;
        arguments.retain(|(ways, _)| ways.start >= end && std::mem::replace(&mut end, ways.end) < ways.end);
        let covered: usize = arguments.iter().map(|(ways, _)| ways.len()).sum();
        let copies = arguments.iter().map(|&(_, copies)| copies).reduce(Copies::and)?;
        if covered == self.frontiers.way_count(branch) as usize {
            return Some(copies);
        }
        let mut joins = self.post_dominators.after(branch).take(limits::HOIST_JOINS_SEARCHED.count());
        let later = *joins.find_map(|join| search.certain.get(&self.positions[join]))?;
        self.may_rise(later, branch).then(|| copies.and(later))
    }
}
