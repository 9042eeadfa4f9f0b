//! Where each value is used, and where each instruction sits.

use crate::ir::{BlockId, Body, InstId, Value};
use crate::support::{Lists, Slot, Table};

/// An operand of an instruction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Use {
    pub(crate) user: InstId,
    pub(crate) position: u32,
}

/// The uses of a body's results and parameters, and of its blocks by phis. Debug records are left out.
#[derive(Debug)]
pub(crate) struct Uses {
    lists: Lists<Use>,
    first_block: usize,
    first_param: usize,
    homes: Table<InstId, BlockId>,
    entries: Table<BlockId, Entries>,
}

/// The terminators that lead to a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Entries {
    None,
    One(InstId),
    Several,
}

impl Uses {
    pub(crate) fn new(body: &Body) -> Self {
        let first_block = body.inst_slots();
        let first_param = first_block + body.block_slots();
        let mut homes = body.inst_table(body.entry());
        let mut entries = body.block_table(Entries::None);
        let mut pairs = Vec::with_capacity(body.inst_count() * 3 / 2);
        for &block in body.blocks() {
            for (user, inst) in body.insts_in(block) {
                if inst.is_debug() {
                    continue;
                }
                homes[user] = block;
                for (position, &operand) in inst.operands.as_slice().iter().enumerate() {
                    let list = match operand {
                        Value::Inst(inst) => inst.slot(),
                        Value::Param(param) => first_param + param as usize,
                        Value::Block(block) if inst.is_phi() => first_block + block.slot(),
                        Value::Block(block) => {
                            let is_only =
                                entries[block] == Entries::None || entries[block] == Entries::One(user);
                            entries[block] = if is_only { Entries::One(user) } else { Entries::Several };
                            continue;
                        }
                        Value::Const(_) => continue,
                    };
                    pairs.push((list as u32, Use { user, position: position as u32 }));
                }
            }
        }
        Self {
            lists: Lists::new(first_param + body.params().len(), &pairs),
            first_block,
            first_param,
            homes,
            entries,
        }
    }

    /// The one terminator that leads to a block.
    pub(crate) fn only_way_to(&self, block: BlockId) -> Option<InstId> {
        if let Entries::One(terminator) = self.entries[block] { Some(terminator) } else { None }
    }

    #[inline]
    pub(crate) fn of(&self, value: Value) -> &[Use] {
        match value {
            Value::Inst(inst) => self.lists.get(inst.slot()),
            Value::Block(block) => self.lists.get(self.first_block + block.slot()),
            Value::Param(param) => self.lists.get(self.first_param + param as usize),
            Value::Const(_) => &[],
        }
    }

    #[inline]
    pub(crate) fn block_of(&self, inst: InstId) -> BlockId {
        self.homes[inst]
    }
}
