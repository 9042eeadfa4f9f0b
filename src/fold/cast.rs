//! Casts of canonical constants.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::aggregate::{build, lanewise, written_member};
use super::float_mode::{Action, FloatMode, as_float};
use super::scalar::{Sign, float, int};
use super::{is_poison, operate, pointer};
use crate::ir::{ByteOrder, CastOp, Const, ConstKind, Context, Flags, Float, Int, Type, TypeKind};

/// Casts a scalar that is not poison.
pub(super) fn scalar(
    context: &Context,
    mode: FloatMode,
    op: CastOp,
    flags: Flags,
    result: Type,
    operand: Const,
) -> Option<Const> {
    use CastOp::*;
    let sign = if matches!(op, SExt | FpToSi | SiToFp) { Sign::Signed } else { Sign::Unsigned };
    let accept = |rounded| mode.accept(context, Action::Computes, flags, rounded);
    match (op, context.constants.kind(operand), context.types.kind(result)) {
        (Trunc | ZExt | SExt, ConstKind::Int(int), &TypeKind::Int(width)) => {
            operate::int_outcome(context, result, int::cast(int, sign, flags, width))
        }
        (FpTrunc | FpExt, &ConstKind::Float(value), &TypeKind::Float(format)) => {
            let convert = || accept(float::convert(value, format)?);
            mode.with_operands(context, Action::Computes, flags, result, &[value], convert)
        }
        (FpToUi | FpToSi, &ConstKind::Float(value), &TypeKind::Int(width)) => {
            let convert = || operate::int_outcome(context, result, float::to_int(value, sign, width)?);
            mode.with_operands(context, Action::Computes, flags, result, &[value], convert)
        }
        (UiToFp, ConstKind::Int(int), _) if flags.contains(Flags::NNEG) && int.is_negative() => {
            Some(context.poison(result))
        }
        (UiToFp | SiToFp, ConstKind::Int(int), &TypeKind::Float(format)) => {
            let convert = || accept(float::from_int(int, sign, format)?);
            mode.with_operands(context, Action::Computes, flags, result, &[], convert)
        }
        (PtrToInt, ..) => pointer::ptr_to_int(context, operand, result),
        (PtrToAddr, ConstKind::Null, _) => pointer::ptr_to_int(context, operand, result),
        (IntToPtr, ..) => pointer::int_to_ptr(context, operand, result),
        _ => None,
    }
}

/// `bitcast`, of scalars or vectors.
pub(super) fn reinterpret(context: &Context, operand: Const, result: Type) -> Option<Const> {
    let (types, from) = (&context.types, context.constants.ty(operand));
    if from == result {
        return Some(operand);
    }
    if is_poison(context, operand) {
        return Some(context.poison(result));
    }
    if types.member_count(from) == types.member_count(result) {
        return lanewise(context, result, &[operand], |ty, lane| match context.constants.kind(lane[0]) {
            ConstKind::Poison => Some(context.poison(ty)),
            ConstKind::Undef => Some(context.undef(ty)),
            _ => from_bits(context, &bits_of(context, lane[0])?, ty),
        });
    }
    // Where a lane lies in the whole, counted in lanes from the lowest bit.
    let place = |lane: u64, lanes: u64| match context.layout.byte_order()? {
        ByteOrder::Little => Some(lane),
        ByteOrder::Big => Some(lanes - 1 - lane),
    };
    let mut whole = BigInt::ZERO;
    match types.member_count(from) {
        None => whole = bits_of(context, operand)?.unsigned(),
        Some(lanes) => {
            for lane in 0..lanes {
                let bits = bits_of(context, written_member(context, operand, lane)?)?;
                whole |= bits.unsigned() << (place(lane, lanes)? * u64::from(bits.width()));
            }
        }
    }
    let element = types.scalar(result);
    let width = context.layout.bit_width(types, element)?;
    let part =
        |place: u64| from_bits(context, &Int::from_big(width as u32, &(&whole >> (place * width))), element);
    match types.member_count(result) {
        None => part(0),
        Some(lanes) => build(context, result, |lane| part(place(lane, lanes)?)),
    }
}

/// The bits of an integer, or of a float that has just one encoding.
pub(super) fn bits_of(context: &Context, scalar: Const) -> Option<Int> {
    if let Some(int) = context.constants.as_int(scalar) {
        return Some(int.clone());
    }
    let value = as_float(context, scalar)?;
    float::classify(value).map(|_| Int::from_big(value.format.width(), &value.bits.into()))
}

/// The integer or float of the same width with these bits.
pub(super) fn from_bits(context: &Context, bits: &Int, ty: Type) -> Option<Const> {
    match *context.types.kind(ty) {
        TypeKind::Int(width) if width == bits.width() => Some(context.int(bits.clone())),
        TypeKind::Float(format) if format.width() == bits.width() => {
            let value = Float { format, bits: bits.unsigned().to_u128()? };
            float::classify(value).map(|_| context.float(value))
        }
        _ => None,
    }
}
