//! The pure operations on canonical constants.

use std::cmp::Ordering;

use super::aggregate::{self, build, is_foldable, lanewise, written_member};
use super::float_mode::{Action, FloatMode, as_float};
use super::scalar::float::{self, Rounded};
use super::scalar::{Fault, Sign, int};
use super::{Folded, cast, is_poison, is_undefined, label, pointer};
use crate::ir::{CastOp, Const, ConstKind, Context, Flags, Int, IntOp, IntPredicate, Operator, Type};

/// Each operand is canonical, or else wholly undef or poison.
pub(crate) fn operate(
    context: &Context,
    mode: FloatMode,
    operator: Operator,
    flags: Flags,
    result: Type,
    operands: &[Const],
) -> Folded {
    Folded::of(context, evaluate(context, mode, operator, flags, result, operands))
}

pub(super) fn evaluate(
    context: &Context,
    mode: FloatMode,
    operator: Operator,
    flags: Flags,
    result: Type,
    operands: &[Const],
) -> Option<Const> {
    let result = context.types.erased(result);
    if !is_foldable(context, result) {
        return None;
    }
    match (operator, operands) {
        (Operator::Freeze, &[operand]) => aggregate::is_wholly_defined(context, operand).then_some(operand),
        (Operator::Cast(CastOp::BitCast), &[operand]) => cast::reinterpret(context, operand, result),
        (Operator::Select, &[Const::TRUE, chosen, _] | &[Const::FALSE, _, chosen]) => Some(chosen),
        (Operator::ExtractElement, &[vector, index]) | (Operator::InsertElement, &[vector, _, index])
            if aggregate::misses_lanes(context, vector, index) =>
        {
            Some(context.poison(result))
        }
        (Operator::ExtractValue | Operator::ExtractElement, &[whole, ref indices @ ..]) => {
            aggregate::extract(context, whole, indices)
        }
        (Operator::InsertValue | Operator::InsertElement, &[whole, new, ref indices @ ..]) => {
            aggregate::insert(context, whole, new, indices)
        }
        (Operator::ShuffleVector, &[a, b, mask]) => aggregate::shuffle(context, result, a, b, mask),
        _ => lanewise(context, result, operands, |ty, lane| {
            scalar(context, mode, operator, flags, ty, lane)
                .or_else(|| label::operate(context, operator, ty, lane))
        }),
    }
}

fn scalar(
    context: &Context,
    mode: FloatMode,
    operator: Operator,
    flags: Flags,
    result: Type,
    operands: &[Const],
) -> Option<Const> {
    let has_poison = || operands.iter().any(|&operand| is_poison(context, operand));
    match (operator, operands) {
        (Operator::Int(_) | Operator::ICmp(_) | Operator::Float(_) | Operator::FCmp(_), &[a, b])
            if context.constants.ty(a) != context.constants.ty(b) =>
        {
            None
        }
        (Operator::Select, &[condition, if_true, if_false]) => match condition {
            Const::TRUE => Some(if_true),
            Const::FALSE => Some(if_false),
            _ if is_poison(context, condition) => Some(context.poison(result)),
            _ => (if_true == if_false).then_some(if_true),
        },
        (Operator::Int(op), &[a, b]) => match (context.constants.as_int(a), context.constants.as_int(b)) {
            (Some(a), Some(b)) => int_outcome(context, result, int::binary(op, flags, a, b)),
            _ if has_poison() && !op.is_division() => Some(context.poison(result)),
            _ => absorb_either(context, operator, a, b).or_else(|| symbolic(context, op, a, b)),
        },
        _ if has_poison() => Some(context.poison(result)),
        (Operator::ICmp(predicate), &[a, b]) => {
            match (context.constants.as_int(a), context.constants.as_int(b)) {
                (Some(a), Some(b)) => Some(
                    int::compare(predicate, flags, a, b).map_or_else(|_| context.poison(result), Const::from),
                ),
                _ if is_undefined(context, a) || is_undefined(context, b) => {
                    absorb_either(context, operator, a, b)
                }
                _ => absorb_either(context, operator, a, b)
                    .or_else(|| pointer::compare(context, predicate, a, b).map(Const::from)),
            }
        }
        (Operator::GetElementPtr { source }, &[start, ref indices @ ..]) => {
            pointer::element(context, source, start, indices)
        }
        (Operator::Cast(op), &[operand]) => cast::scalar(context, mode, op, flags, result, operand),
        (Operator::FNeg, &[a]) => {
            let a = as_float(context, a)?;
            let negated = Rounded { value: float::negate(a)?, exact: true, tiny: false };
            let accept = || mode.accept(context, Action::MovesBits, flags, negated);
            mode.with_operands(context, Action::MovesBits, flags, result, &[a], accept)
        }
        (Operator::Float(op), &[a, b]) => {
            let (a, b) = (as_float(context, a)?, as_float(context, b)?);
            let compute = || mode.accept(context, Action::Computes, flags, float::binary(op, a, b)?);
            mode.with_operands(context, Action::Computes, flags, result, &[a, b], compute)
        }
        (Operator::FCmp(predicate), &[a, b]) => {
            let (a, b) = (as_float(context, a)?, as_float(context, b)?);
            let compare = || float::compare(predicate, a, b).map(Const::from);
            mode.with_operands(context, Action::Computes, flags, result, &[a, b], compare)
        }
        _ => None,
    }
}

pub(super) fn int_outcome(context: &Context, ty: Type, outcome: Result<Int, Fault>) -> Option<Const> {
    match outcome {
        Ok(int) => Some(context.int(int)),
        Err(Fault::Poison) => Some(context.poison(ty)),
        Err(Fault::UndefinedBehaviour) => None,
    }
}

/// Arithmetic on the `ptrtoint` of an address.
fn symbolic(context: &Context, op: IntOp, a: Const, b: Const) -> Option<Const> {
    use IntOp::*;
    let is_zero = |operand| context.constants.as_int(operand).is_some_and(Int::is_zero);
    match op {
        _ if is_undefined(context, a) || is_undefined(context, b) => None,
        Add | Sub | Or | Xor | Shl | LShr | AShr if is_zero(b) => Some(a),
        Add | Or | Xor if is_zero(a) => Some(b),
        Add | Sub | Or | Xor | And if let Some(number) = context.constants.as_int(b) => {
            pointer::with_number(context, op, a, number)
        }
        Add | Or | Xor | And if let Some(number) = context.constants.as_int(a) => {
            pointer::with_number(context, op, b, number)
        }
        Sub => pointer::difference(context, a, b),
        _ => None,
    }
}

fn absorb_either(context: &Context, operator: Operator, a: Const, b: Const) -> Option<Const> {
    absorb(context, operator, 0, a).or_else(|| absorb(context, operator, 1, b))
}

/// What the result may be refined to when the operand at `position` is `known`, whatever the other is.
///
/// For any other operand, [`operate`] gives this value or poison.
pub(crate) fn absorb(context: &Context, operator: Operator, position: usize, known: Const) -> Option<Const> {
    let ty = context.constants.ty(known);
    match (operator, context.constants.kind(known)) {
        (Operator::Int(op), ConstKind::Int(int)) => {
            use IntOp::*;
            let is_all_ones = int.to_i64() == Some(-1);
            match (op, position) {
                (And | Mul, _) | (Shl | LShr | AShr, 0) if int.is_zero() => Some(known),
                (Or, _) | (AShr, 0) if is_all_ones => Some(known),
                (URem, 1) if int.to_u64() == Some(1) => Some(context.zero(ty)),
                (SRem, 1) if int.to_i64() == Some(1) => Some(context.zero(ty)),
                _ => None,
            }
        }
        (Operator::ICmp(predicate), ConstKind::Int(int)) => compare_with_bound(predicate, position, int),
        (Operator::ICmp(predicate), ConstKind::Null) if int::sign_of(predicate) == Some(Sign::Unsigned) => {
            compare_with_bound(predicate, position, &pointer::as_integer(context, known)?)
        }
        (Operator::Int(_) | Operator::ICmp(_), ConstKind::Aggregate(_)) => {
            let is_comparison = matches!(operator, Operator::ICmp(_));
            let result = if is_comparison { context.types.shaped_like(ty, Type::I1) } else { ty };
            build(context, result, |lane| {
                absorb(context, operator, position, written_member(context, known, lane)?)
            })
        }
        _ => None,
    }
}

/// Nothing lies beyond the least or the greatest value, which settles some comparisons with them.
fn compare_with_bound(predicate: IntPredicate, position: usize, known: &Int) -> Option<Const> {
    let sign = int::sign_of(predicate)?;
    let unless_equal = if *known == int::least(known.width(), sign) {
        Ordering::Less
    } else if *known == int::greatest(known.width(), sign) {
        Ordering::Greater
    } else {
        return None;
    };
    let holds = int::holds(predicate, if position == 0 { unless_equal } else { unless_equal.reverse() });
    (holds == int::holds(predicate, Ordering::Equal)).then(|| holds.into())
}
