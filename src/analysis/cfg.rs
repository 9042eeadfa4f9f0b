//! The edges between the blocks of a body.

use crate::ir::{BlockId, Body};
use crate::support::{Lists, Slot, SlotSet, Table};

/// Valid until a terminator changes, or a block is added or deleted.
#[derive(Debug)]
pub(crate) struct Cfg {
    predecessors: Lists<BlockId>,
    successors: Lists<BlockId>,
    reverse_postorder: Vec<BlockId>,
    reachable: SlotSet<BlockId>,
}

impl Cfg {
    pub(crate) fn new(body: &Body) -> Self {
        let mut edges = Vec::with_capacity(2 * (body.blocks().len() - 1));
        let mut reversed = Vec::with_capacity(edges.capacity());
        for &from in body.blocks() {
            for to in body.successors(from) {
                edges.push((from.slot() as u32, to));
                reversed.push((to.slot() as u32, from));
            }
        }
        let mut cfg = Self {
            predecessors: Lists::new(body.block_slots(), &reversed),
            successors: Lists::new(body.block_slots(), &edges),
            reverse_postorder: Vec::with_capacity(body.blocks().len()),
            reachable: body.block_set(),
        };
        cfg.search_from(body.entry());
        cfg
    }

    fn search_from(&mut self, entry: BlockId) {
        self.reachable.insert(entry);
        let mut path = Vec::new();
        let mut current = Some((entry, self.successors.get(entry.slot()).iter()));
        while let Some((block, mut rest)) = current {
            // Last successor first, so that the reversed order is close to program order.
            current = match rest.rfind(|&&next| self.reachable.insert(next)) {
                Some(&next) => {
                    path.push((block, rest));
                    Some((next, self.successors.get(next.slot()).iter()))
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
        self.predecessors.get(block.slot())
    }

    /// One for each edge, in the terminator's order.
    #[inline]
    pub(crate) fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block.slot())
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
