//! The values that a state must carry at each point of a body, and the blocks that need no state.

use std::rc::Rc;

use ahash::AHashMap;
use itertools::Itertools;

use crate::analysis::Structure;
use crate::ir::{BlockId, Body, Op, Value};
use crate::support::{Slot, SlotSet, Table};

#[derive(Debug)]
pub(super) struct Liveness {
    /// Without the block's own phis.
    at_start: Table<BlockId, Vec<Value>>,
    at_end: Table<BlockId, Vec<Value>>,
    asked: AHashMap<(BlockId, u32), Rc<[Value]>>,
    /// The blocks from which every path stops the program or unwinds, and has no loop.
    pub(super) failing: SlotSet<BlockId>,
}

impl Liveness {
    /// Follows each use up to its definition. `None` if that takes more than the `work` that is left.
    pub(super) fn new(body: &Body, structure: &Structure, work: &mut u64) -> Option<Self> {
        let Structure { cfg, uses, .. } = structure;
        let (mut at_start, mut at_end) = (body.block_table(Vec::new()), body.block_table(Vec::new()));
        let params = (0..body.params().len() as u32).map(Value::Param);
        let mark = |list: &mut Vec<Value>, value| (list.last() != Some(&value)).then(|| list.push(value));
        let (mut pending, mut marks) = (Vec::new(), 0);
        for value in params.chain(body.insts().map(|(id, _)| Value::Inst(id))) {
            let home = value.as_inst().map(|inst| uses.block_of(inst));
            for found in uses.of(value) {
                let block = match &body[found.user] {
                    phi if phi.is_phi() => {
                        let from = phi.operands[found.position as usize + 1].as_block()?;
                        mark(&mut at_end[from], value);
                        from
                    }
                    _ => uses.block_of(found.user),
                };
                pending.push(block);
            }
            while let Some(block) = pending.pop() {
                if Some(block) != home
                    && cfg.is_reachable(block)
                    && mark(&mut at_start[block], value).is_some()
                {
                    cfg.predecessors(block).iter().for_each(|&from| _ = mark(&mut at_end[from], value));
                    pending.extend(cfg.predecessors(block));
                    marks += cfg.predecessors(block).len() as u64;
                }
            }
            *work = work.checked_sub(std::mem::take(&mut marks) / 16)?;
        }
        let mut failing = body.block_set();
        for &block in cfg.reverse_postorder().iter().rev() {
            let returns = body[body.terminator(block)].op == Op::Ret;
            if !returns && cfg.successors(block).iter().all(|&next| failing.contains(next)) {
                failing.insert(block);
            }
        }
        Some(Self { at_start, at_end, asked: AHashMap::new(), failing })
    }

    /// Before the instruction at `position` runs. Phis run on the edges, so they have run at position 0.
    pub(super) fn at(&mut self, body: &Body, block: BlockId, position: u32) -> Rc<[Value]> {
        let live = || {
            if position == 0 {
                let phis = body.phis(block).map(|(id, _)| Value::Inst(id));
                return self.at_start[block].iter().copied().chain(phis).collect();
            }
            let rest = body.insts_in(block).skip(position as usize).filter(|(_, inst)| !inst.is_debug());
            let (defined, used): (Vec<_>, Vec<_>) =
                rest.map(|(id, inst)| (id.slot(), &inst.operands)).unzip();
            let defined = defined.into_iter().sorted_unstable().collect_vec();
            let is_earlier = |value: &Value| match value {
                Value::Inst(inst) => defined.binary_search(&inst.slot()).is_err(),
                other => matches!(other, Value::Param(_)),
            };
            used.into_iter()
                .flatten()
                .chain(&self.at_end[block])
                .copied()
                .filter(is_earlier)
                .unique()
                .collect()
        };
        self.asked.entry((block, position)).or_insert_with(live).clone()
    }
}
