//! The addresses of blocks, and the distances between them, as computed `goto` uses them.
//!
//! Their bits may not be inspected, so arithmetic is folded only as far as it puts a label together again. A label
//! means something only in its own function: these constants are facts, and never replace a value. Those that
//! the code names itself stay, and `rewrite::labels` keeps them distinct.

use crate::ir::{CastOp, Const, ConstKind, Context, GlobalId, IntOp, IntPredicate, Name, Operator, Type};

pub(crate) fn as_label(context: &Context, constant: Const) -> Option<(GlobalId, Name)> {
    match *context.constants.kind(constant) {
        ConstKind::BlockAddress { function, block } => Some((function, block)),
        _ => None,
    }
}

/// `None` unless an operand is made of labels.
pub(super) fn operate(
    context: &Context,
    operator: Operator,
    result: Type,
    operands: &[Const],
) -> Option<Const> {
    let operands_of = |constant, wanted| match context.constants.kind(constant) {
        ConstKind::Expr(expr) if expr.operator == wanted => Some(&expr.operands[..]),
        _ => None,
    };
    let label_in = |integer| {
        let label = operands_of(integer, Operator::Cast(CastOp::PtrToInt))?[0];
        as_label(context, label).map(|_| label)
    };
    // The label that a distance leads to from `base`. It has been narrowed only if it fits.
    let target = |base: Const, distance| {
        let whole = operands_of(distance, Operator::Cast(CastOp::Trunc)).map_or(distance, |cut| cut[0]);
        let &[to, from] = operands_of(whole, Operator::Int(IntOp::Sub))? else { return None };
        (label_in(from)? == base).then_some(to)
    };
    let is_distance = |constant| operands_of(constant, Operator::Int(IntOp::Sub)).is_some();
    let kept = || context.constants.expr(result, operator, operands);
    match (operator, operands) {
        (Operator::Cast(CastOp::PtrToInt), &[label]) => {
            as_label(context, label)?;
            let width = super::integer_width(context, context.constants.ty(label))?;
            (context.types.int_width(result) == Some(width)).then(kept)
        }
        (Operator::Cast(CastOp::IntToPtr), &[integer]) => {
            label_in(integer).filter(|&label| context.constants.ty(label) == result)
        }
        (Operator::Int(IntOp::Sub), &[to, from]) => label_in(to)
            .zip(label_in(from))
            .map(|(to, from)| if to == from { context.zero(result) } else { kept() }),
        (Operator::ICmp(IntPredicate::Eq), &[a, b]) => {
            as_label(context, a).filter(|_| a == b).map(|_| Const::TRUE)
        }
        (Operator::Cast(CastOp::Trunc), &[distance]) => is_distance(distance).then(kept),
        (Operator::Cast(CastOp::SExt), &[narrow]) => {
            let distance = operands_of(narrow, Operator::Cast(CastOp::Trunc))?[0];
            (is_distance(distance) && context.constants.ty(distance) == result).then_some(distance)
        }
        (Operator::Int(IntOp::Add), &[a, b]) => {
            [(a, b), (b, a)].into_iter().find_map(|(base, distance)| target(label_in(base)?, distance))
        }
        (Operator::GetElementPtr { source: Type::I8 }, &[base, distance]) => {
            label_in(target(base, distance)?)
        }
        _ => None,
    }
}
