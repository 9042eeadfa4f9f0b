//! Calls to pure intrinsics on canonical constants.

use smallvec::SmallVec;

use super::aggregate::{build, is_foldable, lanewise};
use super::float_mode::{Action, FloatMode, as_float};
use super::operate::int_outcome;
use super::scalar::float::{self, Class};
use super::scalar::{FloatIntrinsic, Intrinsic, int};
use super::{Folded, is_poison};
use crate::ir::{Const, Context, Flags, Int, Type};

/// Each argument is canonical, or else wholly undef or poison. An ill-typed call is not folded.
pub(crate) fn intrinsic(
    context: &Context,
    mode: FloatMode,
    intrinsic: Intrinsic,
    flags: Flags,
    result: Type,
    args: &[Const],
) -> Folded {
    let (types, result) = (&context.types, context.types.erased(result));
    let lanes_of = |ty, field| {
        let first = context.constants.ty(*args.first()?);
        if types.member_count(first) != types.member_count(ty) {
            return None;
        }
        lanewise(context, ty, args, |ty, lane| {
            if lane.iter().any(|&arg| is_poison(context, arg)) {
                return Some(context.poison(ty));
            }
            scalar(context, mode, intrinsic, flags, ty, field, lane)
                .filter(|&value| context.constants.ty(value) == ty)
        })
    };
    let value = match intrinsic {
        _ if !is_foldable(context, result) => None,
        Intrinsic::Overflowing(..) if types.struct_body(result).is_none_or(|body| body.fields.len() != 2) => {
            None
        }
        Intrinsic::Overflowing(..) => {
            build(context, result, |field| lanes_of(types.member(result, field)?, field))
        }
        _ => lanes_of(result, 0),
    };
    Folded::of(context, value)
}

/// `field` picks from the pair that `*.with.overflow` gives.
fn scalar(
    context: &Context,
    mode: FloatMode,
    intrinsic: Intrinsic,
    flags: Flags,
    result: Type,
    field: u64,
    args: &[Const],
) -> Option<Const> {
    let as_int = |arg| context.constants.as_int(arg);
    let alike = |a, b| as_int(a).zip(as_int(b)).filter(|(a, b)| a.width() == b.width());
    match (intrinsic, args) {
        (Intrinsic::Expect, &[value, _] | &[value, _, _]) => Some(value),
        (Intrinsic::Int(intrinsic), _) => {
            let args: SmallVec<[_; 3]> = args.iter().map(|&arg| as_int(arg)).collect::<Option<_>>()?;
            int_outcome(context, result, int::intrinsic(intrinsic, &args)?)
        }
        (Intrinsic::Overflowing(op, sign), &[a, b]) => {
            let (a, b) = alike(a, b)?;
            let (wrapped, overflowed) = int::overflowing(op, sign, a, b);
            Some(if field == 0 { context.int(wrapped) } else { overflowed.into() })
        }
        (Intrinsic::Compare(sign), &[a, b]) => {
            let ((a, b), width) = (alike(a, b)?, context.types.int_width(result).filter(|&width| width > 1)?);
            Some(context.int(Int::from_i64(width, int::order(sign, a, b) as i64)))
        }
        (Intrinsic::IsFpClass, &[value, mask]) => {
            let (value, mask) = (as_float(context, value)?, as_int(mask)?.to_u64()?);
            let test = || float::is_in_classes(value, mask).map(Const::from);
            mode.with_operands(context, Action::Computes, flags, result, &[value], test)
        }
        (Intrinsic::Float(intrinsic), _) => {
            let args: SmallVec<[_; 3]> =
                args.iter().map(|&arg| as_float(context, arg)).collect::<Option<_>>()?;
            let action = match (intrinsic, &*args) {
                (FloatIntrinsic::CopySign, &[_, sign])
                    if flags.contains(Flags::NSZ) && float::classify(sign)? == Class::Zero =>
                {
                    return None;
                }
                (FloatIntrinsic::Abs | FloatIntrinsic::CopySign, _) => Action::MovesBits,
                _ => Action::Computes,
            };
            let compute = || mode.accept(context, action, flags, float::intrinsic(intrinsic, &args)?);
            mode.with_operands(context, action, flags, result, &args, compute)
        }
        _ => None,
    }
}
