//! Which calls are the last thing that their function does.

use crate::cost::limits;
use crate::ir::{BlockId, Body, Op, Value};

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
