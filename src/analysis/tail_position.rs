//! Which calls are the last thing that their function does.

use crate::cost::limits;
use crate::ir::{AttrKind, BlockId, Body, Context, GlobalId, Op, Value};

/// Whether a function's frame holds something that a callee could reach: a slot, or the copy of an argument.
/// Needs all its slots to be in its first block.
pub(crate) fn has_own_memory(context: &Context, function: GlobalId, body: &Body) -> bool {
    let mut params = context[function].as_function().into_iter().flat_map(|header| &header.param_attrs);
    params.any(|&attrs| context.attributes.has(attrs, AttrKind::ByVal))
        || context.types.function(context[function].value_type).is_some_and(|it| it.variadic)
        || body.insts_in(body.entry()).any(|(_, inst)| matches!(inst.op, Op::Alloca { .. }))
}

/// Whether only jumps and phis lead from the call at `index` to a `ret` of its result, or of nothing.
pub(crate) fn is_only_returned(body: &Body, mut block: BlockId, index: usize) -> bool {
    let (mut result, mut rest) = (Value::Inst(body[block].insts[index]), &body[block].insts[index + 1..]);
    for _ in 0..limits::STEPS_TO_A_RETURN.count() {
        let Some(next) = rest.iter().map(|&id| &body[id]).find(|it| !it.is_debug() && !it.is_phi()) else {
            return false;
        };
        let target = match (&next.op, &next.operands[..]) {
            (Op::Ret, returned) => return returned.iter().all(|&value| value == result),
            (Op::Br, &[Value::Block(target)]) => target,
            _ => return false,
        };
        let mut phis = body.phis(target);
        let merged = phis.find(|(_, phi)| phi.pairs().any(|pair| pair == (result, block)));
        result = merged.map_or(result, |(phi, _)| Value::Inst(phi));
        (block, rest) = (target, &body[target].insts);
    }
    false
}
