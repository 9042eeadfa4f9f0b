//! Which blocks are certain to run after another, and which branches decide that.
//!
//! A loop may never end, so an edge that goes back in the reverse postorder counts as an exit. That
//! leaves an acyclic graph in which every block reaches the exit, whatever infinite loops or
//! irreducible cycles the body has. An edge straight to `unreachable` is never taken, and is left out.

use std::ops::Range;

use itertools::Itertools;

use super::{Cfg, Dominators};
use crate::ir::{BlockId, Body, Op};
use crate::support::{Lists, Slot, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Point {
    Exit,
    Block(BlockId),
}

impl Slot for Point {
    fn slot(self) -> usize {
        match self {
            Self::Exit => 0,
            Self::Block(block) => block.slot() + 1,
        }
    }
}

/// Covers the reachable blocks. Valid as long as its [`Cfg`].
#[derive(Debug)]
pub(crate) struct PostDominators {
    tree: Dominators<Point>,
    /// The edges of the acyclic graph.
    onward: Lists<Point>,
}

impl PostDominators {
    pub(crate) fn new(body: &Body, cfg: &Cfg) -> Self {
        let positions = cfg.positions(body);
        let mut doomed = body.block_set();
        for &block in cfg.reverse_postorder() {
            let first = body.insts_in(block).find(|(_, inst)| !inst.is_phi() && !inst.is_debug());
            if first.is_some_and(|(_, inst)| matches!(inst.op, Op::Unreachable)) {
                doomed.insert(block);
            }
        }
        let edges = 2 * body.blocks().len();
        let (mut onward, mut backward) = (Vec::with_capacity(edges), Vec::with_capacity(edges));
        for &block in cfg.reverse_postorder() {
            let mut targets = cfg.successors(block).iter().filter(|&&to| !doomed.contains(to)).peekable();
            let end = targets.peek().is_none().then_some(Point::Exit);
            let ahead = |&to| if positions[to] > positions[block] { Point::Block(to) } else { Point::Exit };
            for to in targets.map(ahead).chain(end) {
                onward.push((Point::Block(block).slot() as u32, to));
                backward.push((to.slot() as u32, Point::Block(block)));
            }
        }
        let slots = body.block_slots() + 1;
        let (onward, backward) = (Lists::new(slots, &onward), Lists::new(slots, &backward));
        let tree = Dominators::of_graph(
            slots,
            Point::Exit,
            |point| backward.get(point.slot()),
            |point| onward.get(point.slot()),
        );
        Self { tree, onward }
    }

    /// The other blocks that post-dominate this one, nearest first.
    pub(crate) fn after(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.from(Point::Block(block)).skip(1)
    }

    fn from(&self, start: Point) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(start), |&point| self.tree.immediate(point)).map_while(|point| match point
        {
            Point::Exit => None,
            Point::Block(block) => Some(block),
        })
    }
}

/// A branch, and those of its ways on which some block is certain to run. A *way* is a distinct target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dependence {
    pub(crate) branch: BlockId,
    first_way: u32,
    end_way: u32,
}

impl Dependence {
    /// The ways of a branch are numbered so that, of any two such ranges, one holds the other or they are apart.
    pub(crate) fn ways(self) -> Range<u32> {
        self.first_way..self.end_way
    }
}

/// The post-dominance frontier of each block.
#[derive(Debug)]
pub(crate) struct PostFrontiers {
    dependences: Lists<Dependence>,
    way_counts: Table<BlockId, u32>,
}

impl PostFrontiers {
    /// All frontiers together can be quadratic in size, so each keeps `most` branches at most.
    ///
    /// At most one branch in a block's frontier dominates the block. It comes first, so it is kept.
    pub(crate) fn new(body: &Body, cfg: &Cfg, post_dominators: &PostDominators, most: usize) -> Self {
        let PostDominators { tree, onward } = post_dominators;
        let (mut sizes, mut latest) = (body.block_table(0), body.block_table(None));
        let (mut dependences, mut way_counts) = (Vec::new(), body.block_table(0));
        for &branch in cfg.reverse_postorder() {
            let targets = onward.get(Point::Block(branch).slot());
            if targets.len() < 2 {
                continue;
            }
            let ways =
                targets.iter().map(|&to| tree.subtree(to).start).sorted_unstable().dedup().collect_vec();
            way_counts[branch] = ways.len() as u32;
            let join = post_dominators.after(branch).next();
            for &target in targets {
                for block in post_dominators.from(target) {
                    if Some(block) == join || sizes[block] == most || latest[block] == Some(branch) {
                        break;
                    }
                    (sizes[block], latest[block]) = (sizes[block] + 1, Some(branch));
                    let Range { start, end } = tree.subtree(Point::Block(block));
                    let [first_way, end_way] =
                        [start, end].map(|at| ways.partition_point(|&it| it < at) as u32);
                    dependences.push((block.slot() as u32, Dependence { branch, first_way, end_way }));
                }
            }
        }
        Self { dependences: Lists::new(body.block_slots(), &dependences), way_counts }
    }

    /// In reverse postorder, each branch once.
    pub(crate) fn of(&self, block: BlockId) -> &[Dependence] {
        self.dependences.get(block.slot())
    }

    /// How many ways a branch has.
    pub(crate) fn way_count(&self, branch: BlockId) -> u32 {
        self.way_counts[branch]
    }
}
