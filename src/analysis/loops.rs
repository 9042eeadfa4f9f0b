//! Natural loops: a header, and the blocks that reach one of its back edges without passing it.
//!
//! A back edge goes to a dominator of its source. A cycle with several entries has none, so it is
//! no loop, though loops in and around it are found.

use super::{Cfg, Dominators};
use crate::ir::{BlockId, Body};
use crate::support::Table;

/// How many nested loops one edge is seen to leave, so that asking about every edge takes linear time.
const MOST_LEFT: usize = 32;

/// A loop is named by its header.
#[derive(Debug)]
pub(crate) struct Loops {
    /// For each block, the innermost loop that holds it and is not its own.
    enclosing: Table<BlockId, Option<BlockId>>,
    depths: Table<BlockId, u32>,
}

impl Loops {
    pub(crate) fn new(body: &Body, cfg: &Cfg) -> Self {
        let mut loops = Self { enclosing: body.block_table(None), depths: body.block_table(0) };
        // Every cycle has an edge that does not go forward in program order.
        let mut passed = body.block_set();
        let goes_back = body.blocks().iter().any(|&block| {
            passed.insert(block);
            cfg.successors(block).iter().any(|&next| passed.contains(next))
        });
        if goes_back {
            loops.find(body, cfg, &Dominators::new(body, cfg));
        }
        loops
    }

    fn find(&mut self, body: &Body, cfg: &Cfg, dominators: &Dominators) {
        // Shortcuts along `enclosing`, so that an inner loop is stepped over as one block.
        let mut shortcuts = body.block_table(None);
        let mut pending = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            pending
                .extend(cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
            self.depths[header] = u32::from(!pending.is_empty());
            while let Some(block) = pending.pop() {
                let member = outermost(&mut shortcuts, block);
                if member != header && cfg.is_reachable(member) {
                    self.enclosing[member] = Some(header);
                    shortcuts[member] = Some(header);
                    pending.extend(cfg.predecessors(member));
                }
            }
        }
        for &block in cfg.reverse_postorder() {
            self.depths[block] += self.enclosing[block].map_or(0, |header| self.depths[header]);
        }
    }

    /// How many loops hold the block.
    #[cfg(test)]
    pub(crate) fn depth(&self, block: BlockId) -> u32 {
        self.depths[block]
    }

    /// A header is in its own loop.
    pub(crate) fn innermost(&self, block: BlockId) -> Option<BlockId> {
        let around = self.enclosing[block];
        if self.depths[block] > around.map_or(0, |header| self.depths[header]) { Some(block) } else { around }
    }

    /// The loop just around the loop of `header`.
    pub(crate) fn enclosing(&self, header: BlockId) -> Option<BlockId> {
        self.enclosing[header]
    }

    /// It costs the block's depth.
    pub(crate) fn outermost(&self, block: BlockId) -> Option<BlockId> {
        std::iter::successors(self.innermost(block), |&header| self.enclosing[header]).last()
    }

    /// Whether the loop of `header` holds the block. It costs the block's depth.
    pub(crate) fn holds(&self, header: BlockId, block: BlockId) -> bool {
        std::iter::successors(Some(block), |&inner| self.enclosing[inner]).any(|it| it == header)
    }

    /// The outermost loop that an edge leaves, if it leaves any.
    pub(crate) fn outermost_left(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        // An edge enters a loop only at its header, so it stays in the loops around that.
        let kept = [self.innermost(to), self.enclosing[to]];
        let around = std::iter::successors(self.innermost(from), |&header| self.enclosing[header]);
        around.take(MOST_LEFT).take_while(|&header| !kept.contains(&Some(header))).last()
    }
}

/// The header of the outermost loop found so far that holds `block`, or else the block itself.
fn outermost(shortcuts: &mut Table<BlockId, Option<BlockId>>, mut block: BlockId) -> BlockId {
    while let Some(next) = shortcuts[block] {
        let farther = shortcuts[next].unwrap_or(next);
        shortcuts[block] = Some(farther);
        block = farther;
    }
    block
}
