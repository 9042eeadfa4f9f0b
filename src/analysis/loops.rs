//! Natural loops: a header, and the blocks that reach one of its back edges without passing it.
//!
//! A back edge goes to a dominator of its source. A cycle with several entries has none, so it is
//! no loop, though loops in and around it are found.

use super::{Cfg, Dominators};
use crate::ir::{BlockId, Body};
use crate::support::Table;

fn depths_by_dominance(body: &Body, cfg: &Cfg, dominators: &Dominators) -> Table<BlockId, u32> {
    let mut depths = body.block_table(0);
    // For each block, the header of the innermost loop that holds it and is not its own.
    let mut enclosing = body.block_table(None);
    // Shortcuts along `enclosing`, so that an inner loop is stepped over as one block.
    let mut shortcuts = body.block_table(None);
    let mut pending = Vec::new();
    for &header in cfg.reverse_postorder().iter().rev() {
        pending.extend(cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
        depths[header] = u32::from(!pending.is_empty());
        while let Some(block) = pending.pop() {
            let member = outermost(&mut shortcuts, block);
            if member != header && cfg.is_reachable(member) {
                enclosing[member] = Some(header);
                shortcuts[member] = Some(header);
                pending.extend(cfg.predecessors(member));
            }
        }
    }
    for &block in cfg.reverse_postorder() {
        depths[block] += enclosing[block].map_or(0, |header| depths[header]);
    }
    depths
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

/// How many loops hold each block.
pub(crate) fn loop_depths(body: &Body) -> Table<BlockId, u32> {
    // Every cycle has an edge that does not go forward in program order.
    let mut passed = body.block_set();
    let goes_back = body.blocks().iter().any(|&block| {
        passed.insert(block);
        body.successors(block).any(|next| passed.contains(next))
    });
    if !goes_back {
        return body.block_table(0);
    }
    let cfg = Cfg::new(body);
    depths_by_dominance(body, &cfg, &Dominators::new(body, &cfg))
}
