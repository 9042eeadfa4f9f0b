//! Structs, arrays and vectors.

use smallvec::SmallVec;

use super::{Folded, is_poison, is_undefined};
use crate::ir::{Const, ConstKind, Context, Int, Type, TypeKind};

/// The most members that a canonical constant has, counted at all depths.
const MAX_MEMBERS: u64 = 128;

/// The widest integer that is folded. One short instruction could otherwise cost seconds and megabytes.
pub(super) const MAX_WIDTH: u32 = 1024;

pub(super) type Members = SmallVec<[Const; 8]>;

/// Whether values of a type have a canonical form.
#[inline]
pub(super) fn is_foldable(context: &Context, ty: Type) -> bool {
    fits(context, ty, &mut { MAX_MEMBERS })
}

/// Each level takes some of the room, which bounds the recursion.
fn fits(context: &Context, ty: Type, room: &mut u64) -> bool {
    let types = &context.types;
    match *types.kind(ty) {
        TypeKind::Int(width) => return width <= MAX_WIDTH,
        TypeKind::Float(_) | TypeKind::Pointer { .. } => return true,
        _ => {}
    }
    let Some(count) = types.member_count(ty).filter(|count| count <= room) else { return false };
    *room -= count;
    (0..count).all(|index| types.member(ty, index).is_some_and(|member| fits(context, member, room)))
}

/// A member of a canonical aggregate.
pub(crate) fn member(context: &Context, aggregate: Const, index: u64) -> Folded {
    Folded::of(context, written_member(context, aggregate, index))
}

/// The canonical aggregate of canonical, undef or poison `members`. It may be wholly undef or poison.
pub(crate) fn aggregate(context: &Context, ty: Type, members: &[Const]) -> Const {
    let all_are = |kind| members.iter().all(|&member| context.constants.kind(member) == kind);
    let kind = match members.first().map(|&first| context.constants.kind(first)) {
        Some(kind @ (ConstKind::Undef | ConstKind::Poison)) if all_are(kind) => kind.clone(),
        _ => ConstKind::Aggregate(members.into()),
    };
    context.constants.intern(context.types.erased(ty), kind)
}

/// A member of an aggregate in any form but an expression, in constant time.
pub(super) fn written_member(context: &Context, aggregate: Const, index: u64) -> Option<Const> {
    let (types, constant) = (&context.types, context.constants.get(aggregate));
    if index >= types.member_count(constant.ty)? {
        return None;
    }
    let ty = types.erased(types.member(constant.ty, index)?);
    match &constant.kind {
        ConstKind::Aggregate(members) => members.get(index as usize).copied(),
        ConstKind::Bytes(bytes) if ty == Type::I8 => {
            Some(context.int(Int::from_u64(8, (*bytes.get(index as usize)?).into())))
        }
        ConstKind::Splat(element) => Some(*element),
        ConstKind::Zero => Some(context.zero(ty)),
        ConstKind::Undef => Some(context.undef(ty)),
        ConstKind::Poison => Some(context.poison(ty)),
        _ => None,
    }
}

/// The aggregate whose members `make` gives, by index. The type must be foldable.
pub(super) fn build(context: &Context, ty: Type, make: impl FnMut(u64) -> Option<Const>) -> Option<Const> {
    let members: Members = (0..context.types.member_count(ty)?).map(make).collect::<Option<_>>()?;
    Some(aggregate(context, ty, &members))
}

/// Applies a scalar operation to each lane if the result is a vector. Scalar operands go to every lane.
#[inline]
pub(super) fn lanewise(
    context: &Context,
    result: Type,
    operands: &[Const],
    scalar: impl Fn(Type, &[Const]) -> Option<Const>,
) -> Option<Const> {
    let TypeKind::Vector { element, .. } = *context.types.kind(result) else {
        return scalar(result, operands);
    };
    build(context, result, |lane| {
        let of_lane = |&operand| match context.types.kind(context.constants.ty(operand)) {
            TypeKind::Vector { .. } => written_member(context, operand, lane),
            _ => Some(operand),
        };
        scalar(element, &operands.iter().map(of_lane).collect::<Option<Members>>()?)
    })
}

/// Whether no part of a canonical constant is undef or poison.
pub(super) fn is_wholly_defined(context: &Context, constant: Const) -> bool {
    !is_undefined(context, constant)
        && context.constants.parts(constant).iter().all(|&part| is_wholly_defined(context, part))
}

fn index_of(context: &Context, index: Const) -> Option<u64> {
    Some(context.constants.as_int(index)?.to_u64().unwrap_or(u64::MAX))
}

pub(super) fn extract(context: &Context, aggregate: Const, indices: &[Const]) -> Option<Const> {
    indices
        .iter()
        .try_fold(aggregate, |outer, &index| written_member(context, outer, index_of(context, index)?))
}

pub(super) fn insert(context: &Context, aggregate: Const, new: Const, indices: &[Const]) -> Option<Const> {
    let Some((&first, rest)) = indices.split_first() else { return Some(new) };
    let place = index_of(context, first)?;
    build(context, context.constants.ty(aggregate), |index| {
        let old = written_member(context, aggregate, index)?;
        if index == place { insert(context, old, new, rest) } else { Some(old) }
    })
}

/// Whether an index makes poison of `extractelement` or `insertelement`.
pub(super) fn misses_lanes(context: &Context, vector: Const, index: Const) -> bool {
    let lanes = context.types.member_count(context.constants.ty(vector));
    is_poison(context, index)
        || index_of(context, index).zip(lanes).is_some_and(|(index, lanes)| index >= lanes)
}

pub(super) fn shuffle(context: &Context, result: Type, a: Const, b: Const, mask: Const) -> Option<Const> {
    let lanes = context.types.member_count(context.constants.ty(a))?;
    build(context, result, |lane| {
        let choice = written_member(context, mask, lane)?;
        if is_undefined(context, choice) {
            // Newer versions of LLVM give poison, which undef refines.
            return Some(context.undef(context.types.scalar(result)));
        }
        match index_of(context, choice)? {
            index if index < lanes => written_member(context, a, index),
            index => written_member(context, b, index - lanes),
        }
    })
}
