//! The time that operations take, in machine instructions. Any other operation takes one.

use crate::ir::{Context, Inst, Op, Operator};

/// A branch also stands between the back end and the code around it.
pub(crate) const BRANCH: f64 = 2.0;
/// A test of the range, a load from the table, and a jump.
pub(crate) const SWITCH: f64 = 6.0;
/// Forming a constant, comparing with it, and a branch.
pub(crate) const TEST: f64 = 3.0;
/// The constant is formed ahead of the loop.
pub(crate) const TEST_IN_LOOP: f64 = 2.0;
/// Passing arguments, the call and the return.
pub(crate) const CALL: f64 = 5.0;
/// What a call through a pointer takes besides.
pub(crate) const INDIRECTION: f64 = 8.0;
/// What inlining saves besides the call: saved registers, and what folds with the caller.
pub(crate) const INLINING: f64 = 17.0;
/// What a division takes besides. By a constant it becomes a multiplication or a shift.
pub(crate) const DIVISION: f64 = 15.0;
/// What a call of the C library takes besides. A short copy of known length becomes a few moves.
pub(crate) const LIBRARY_CALL: f64 = 15.0;
/// What each trip of an unrolled loop saves: its test, its branch, its counter and its indexing.
pub(crate) const LOOP_TRIP: f64 = 6.0;
/// The index, the load, and most of the operation that then has a constant operand.
pub(crate) const LOOKUP: f64 = 3.0;
/// A loop of unknown length also starts with tests for its vector and remainder parts.
pub(crate) const LOOP_START: f64 = 8.0;

/// Whether an instruction usually leaves no machine code.
pub(crate) fn is_free(context: &Context, inst: &Inst) -> bool {
    match inst.op {
        Op::Debug(_) | Op::Br | Op::Alloca { .. } | Op::Unreachable | Op::Phi | Op::Ret => true,
        Op::Pure(Operator::Cast(_) | Operator::ExtractValue | Operator::InsertValue) => true,
        Op::Pure(Operator::GetElementPtr { .. }) => {
            inst.operands[1..].iter().all(|index| index.as_const().is_some())
        }
        _ => inst
            .named_callee(context)
            .is_some_and(|callee| context.name_of(callee).starts_with(b"llvm.lifetime.")),
    }
}
