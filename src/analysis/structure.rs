//! What is asked of a body again and again, worked out once.

use super::{Cfg, Loops, Uses};
use crate::ir::{BlockId, Body, Inst};
use crate::support::{SlotSet, Table};

/// Valid until the body changes.
#[derive(Debug)]
pub(crate) struct Structure {
    pub(crate) uses: Uses,
    pub(crate) cfg: Cfg,
    pub(crate) loops: Loops,
    /// Where each reachable block is in the reverse postorder.
    pub(crate) positions: Table<BlockId, u32>,
    /// The instructions, by their [`bulk`]. Debug records do not count, so `-g` changes no decision.
    pub(crate) size: u64,
    maybe_cyclic: SlotSet<BlockId>,
}

impl Structure {
    pub(crate) fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let positions = cfg.positions(body);
        // A cycle through a block has an edge that goes back over it, from it or to it.
        let mut maybe_cyclic = body.block_set();
        let mut earliest_target = u32::MAX;
        for &block in cfg.reverse_postorder().iter().rev() {
            earliest_target =
                cfg.successors(block).iter().fold(earliest_target, |at, &to| at.min(positions[to]));
            if earliest_target <= positions[block] && !cfg.successors(block).is_empty() {
                maybe_cyclic.insert(block);
            }
        }
        Self {
            uses: Uses::new(body),
            loops: Loops::new(body, &cfg),
            size: body.insts().filter(|(_, inst)| !inst.is_debug()).map(|(_, inst)| bulk(inst)).sum(),
            cfg,
            positions,
            maybe_cyclic,
        }
    }

    /// Whether one call runs a block at most once. Irreducible cycles count too.
    pub(crate) fn runs_once(&self, block: BlockId) -> bool {
        !self.maybe_cyclic.contains(block)
    }
}

/// How many instructions one counts as. A wide switch or phi costs as much to look at as many.
pub(crate) fn bulk(inst: &Inst) -> u64 {
    1 + inst.operands.len() as u64 / 8
}
