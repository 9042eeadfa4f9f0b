//! The edges between the blocks of a body.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::{BlockId, Body};
use crate::support::{Slot, SlotSet, Table};

/// Valid until a terminator changes, or a block is added or deleted.
#[derive(Debug)]
pub(crate) struct Cfg {
    /// By the slot of a block.
    neighbours: Vec<Neighbours>,
    /// The targets of all edges, then their sources.
    ends: Vec<BlockId>,
    reverse_postorder: Vec<BlockId>,
    reachable: SlotSet<BlockId>,
}

/// Parts of [`Cfg::ends`].
#[derive(Debug, Clone, Default)]
struct Neighbours {
    successors: Range<u32>,
    predecessors: Range<u32>,
}

#[inline]
fn part<'a>(ends: &'a [BlockId], range: &Range<u32>) -> &'a [BlockId] {
    &ends[range.start as usize..range.end as usize]
}

impl Cfg {
    pub(crate) fn new(body: &Body) -> Self {
        let mut neighbours = vec![Neighbours::default(); body.block_slots()];
        let mut ends = Vec::with_capacity(4 * (body.blocks().len() - 1));
        for &from in body.blocks() {
            let start = ends.len() as u32;
            for to in body.successors(from) {
                ends.push(to);
                neighbours[to.slot()].predecessors.end += 1;
            }
            neighbours[from.slot()].successors = start..ends.len() as u32;
        }
        let mut next = ends.len() as u32;
        for Neighbours { predecessors, .. } in &mut neighbours {
            (*predecessors, next) = (next..next, next + predecessors.end);
        }
        ends.resize(next as usize, body.entry());
        for &from in body.blocks() {
            for edge in neighbours[from.slot()].successors.clone() {
                let predecessors = &mut neighbours[ends[edge as usize].slot()].predecessors;
                ends[predecessors.end as usize] = from;
                predecessors.end += 1;
            }
        }
        let reverse_postorder = Vec::with_capacity(body.blocks().len());
        let mut cfg = Self { neighbours, ends, reverse_postorder, reachable: body.block_set() };
        cfg.search_from(body.entry());
        cfg
    }

    fn search_from(&mut self, entry: BlockId) {
        self.reachable.insert(entry);
        let successors = |block: BlockId| part(&self.ends, &self.neighbours[block.slot()].successors).iter();
        let mut path = SmallVec::<[_; 32]>::new();
        let mut current = Some((entry, successors(entry)));
        while let Some((block, mut rest)) = current {
            // Last successor first, so that the reversed order is close to program order.
            current = match rest.rfind(|&&next| self.reachable.insert(next)) {
                Some(&next) => {
                    path.push((block, rest));
                    Some((next, successors(next)))
                }
                None => {
                    self.reverse_postorder.push(block);
                    path.pop()
                }
            };
        }
        self.reverse_postorder.reverse();
    }

    /// One for each edge, in program order, unreachable blocks included.
    #[inline]
    pub(crate) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        part(&self.ends, &self.neighbours[block.slot()].predecessors)
    }

    /// One for each edge, in the terminator's order.
    #[inline]
    pub(crate) fn successors(&self, block: BlockId) -> &[BlockId] {
        part(&self.ends, &self.neighbours[block.slot()].successors)
    }

    /// The reachable blocks, each after its dominators.
    pub(crate) fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    /// Where each block is in the reverse postorder; `u32::MAX` if it is unreachable.
    pub(crate) fn positions(&self, body: &Body) -> Table<BlockId, u32> {
        let mut positions = body.block_table(u32::MAX);
        for (position, &block) in (0..).zip(&self.reverse_postorder) {
            positions[block] = position;
        }
        positions
    }

    #[inline]
    pub(crate) fn is_reachable(&self, block: BlockId) -> bool {
        self.reachable.contains(block)
    }
}
