//! How often a counted loop goes round. It is an estimate, and never justifies a fold.

use super::Structure;
use crate::ir::{BlockId, Body, Const, Context, Inst, IntOp, IntPredicate, Op, Operator, Value};

/// Counters and their tests come early among a header's phis and a value's uses.
const MOST_TRIED: usize = 16;

/// Of a loop that steps a counter from a known start to a known bound. `known` gives a value's constant.
pub(crate) fn trip_count(
    context: &Context,
    body: &Body,
    structure: &Structure,
    header: BlockId,
    known: impl Fn(Value) -> Option<Const>,
) -> Option<u64> {
    let Structure { uses, positions, .. } = structure;
    let int = |value| Some(i128::from(context.constants.as_int(known(value)?)?.to_i64()?));
    let users = |value| uses.of(value).iter().take(MOST_TRIED).map(|it| (it.user, it.position as usize));
    let count = |counter: Value, phi: &Inst| {
        let (next, latch) = phi.pairs().find(|&(_, from)| positions[from] >= positions[header])?;
        let start = int(phi.pairs().find(|&(_, from)| positions[from] < positions[header])?.0)?;
        let step = match (&body[next.as_inst()?].op, &body[next.as_inst()?].operands[..]) {
            (Op::Pure(Operator::Int(IntOp::Add)), &[from, by]) if from == counter => int(by)?,
            (Op::Pure(Operator::Int(IntOp::Sub)), &[from, by]) if from == counter => -int(by)?,
            _ => return None,
        };
        let casts = users(counter).filter(|&(user, _)| matches!(body[user].op, Op::Pure(Operator::Cast(_))));
        let tested = [counter, next].into_iter().chain(casts.map(|(cast, _)| Value::Inst(cast)));
        tested.flat_map(users).find_map(|(test, side)| {
            let Op::Pure(Operator::ICmp(predicate)) = body[test].op else { return None };
            [header, latch].contains(&uses.block_of(test)).then_some(())?;
            let distance = (int(body[test].operands[1 - side])? - start).checked_div(step)?;
            let is_inclusive = matches!(
                predicate,
                IntPredicate::Sle | IntPredicate::Ule | IntPredicate::Sge | IntPredicate::Uge
            );
            u64::try_from(distance + i128::from(is_inclusive)).ok()
        })
    };
    body.phis(header).take(MOST_TRIED).find_map(|(id, phi)| count(Value::Inst(id), phi))
}
