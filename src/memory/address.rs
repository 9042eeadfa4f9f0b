//! What a pointer is derived from, going only by the instructions that compute it.

use crate::ir::{Body, CastOp, Inst, IntOp, Op, Operator, Value};

/// How far a pointer is followed back to its base.
const MOST_STEPS: usize = 8;

/// What a pointer is derived from by casts and steps, as far as a short search goes.
pub(crate) fn base_of(body: &Body, pointer: Value) -> Value {
    let derives = |inst: &Inst| match inst.op {
        Op::Pure(Operator::Cast(cast)) => {
            matches!(cast, CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr)
        }
        Op::Pure(Operator::Int(IntOp::Add | IntOp::Sub)) => inst.operands[1].as_const().is_some(),
        ref op => matches!(op, Op::Pure(Operator::GetElementPtr { .. })),
    };
    let inner =
        |pointer: &Value| Some(&body[pointer.as_inst()?]).filter(|it| derives(it)).map(|it| it.operands[0]);
    std::iter::successors(Some(pointer), inner).take(MOST_STEPS).last().unwrap_or(pointer)
}
