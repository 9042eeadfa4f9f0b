//! The allocations that may go.

use super::Offsets;
use crate::analysis::{Builtins, Initially};
use crate::cost::limits;
use crate::ir::{Context, GlobalId, Inst, Value};

/// What a small allocation starts as, and its bytes on any target, if LLVM itself would remove it and take it to succeed.
pub(crate) fn removable_size(
    context: &Context,
    builtins: &Builtins,
    offsets: &Offsets<'_>,
    caller: GlobalId,
    call: &Inst,
) -> Option<(Initially, u64)> {
    let initially = builtins.allocation_in(context, caller, call).filter(|&it| it != Initially::Unknown)?;
    // A call may fail for its arguments alone: a huge size, or a bad alignment.
    let factors =
        if call.named_callee(context).is_some_and(|it| context.name_of(it) == b"calloc") { 2 } else { 1 };
    let small = |arg: &Value| {
        let lanes = offsets.lanes(offsets.length(arg.as_const()?));
        (0..=limits::UNBOXED_BYTES.get() as i32).contains(&lanes[0]).then_some(())?;
        u64::try_from(lanes.into_iter().max()?).ok()
    };
    let bytes =
        call.args().iter().map(small).product::<Option<u64>>().filter(|_| call.args().len() == factors)?;
    Some((initially, bytes))
}
