//! The few instructions of a body that most steps look for, so that none of them has to walk all of it.

use smallvec::SmallVec;

use crate::ir::{BlockId, Body, InstId, Op, Operator, Value};

/// Valid until the body changes. Unreachable blocks are included.
#[derive(Debug, Default)]
pub(crate) struct Landmarks {
    /// In program order.
    pub(crate) calls: Vec<CallMark>,
    pub(crate) returns: SmallVec<[(BlockId, InstId); 1]>,
    pub(crate) has_stack_slots: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct CallMark {
    pub(crate) block: BlockId,
    pub(crate) inst: InstId,
    pub(crate) callee: Value,
    /// Whether an argument is a `phi` or a `select`.
    pub(crate) passes_merge: bool,
}

impl Landmarks {
    pub(crate) fn new(body: &Body) -> Self {
        let is_merge = |arg: &Value| {
            arg.as_inst().is_some_and(|it| matches!(body[it].op, Op::Phi | Op::Pure(Operator::Select)))
        };
        let mut marks = Self::default();
        for &block in body.blocks() {
            for (id, inst) in body.insts_in(block) {
                match inst.op {
                    Op::Call(_) => marks.calls.push(CallMark {
                        block,
                        inst: id,
                        callee: inst.operands[0],
                        passes_merge: inst.args().iter().any(is_merge),
                    }),
                    Op::Ret => marks.returns.push((block, id)),
                    Op::Alloca { .. } => marks.has_stack_slots = true,
                    _ => {}
                }
            }
        }
        marks
    }
}
