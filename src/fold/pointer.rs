//! Pointers: null, an integer, or an [`Address`]. They meet integers only in address space 0.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::address::{self, Address, Offset, address_of};
use super::scalar::{Sign, int};
use crate::ir::{
    CastOp, Const, ConstKind, Context, Definition, Flags, GlobalKind, Int, IntOp, IntPredicate, Linkage,
    Operator, Type,
};

/// The width of the integers that pointers of this type are cast to and from without loss.
pub(crate) fn integer_width(context: &Context, pointer: Type) -> Option<u32> {
    if context.types.address_space(pointer)? != 0 || context.layout.is_integral(0) == Some(false) {
        return None;
    }
    if context.layout.is_known() { context.layout.pointer_width(0) } else { Some(64) }
}

fn operand_of_cast(context: &Context, constant: Const, cast: CastOp) -> Option<Const> {
    match context.constants.kind(constant) {
        ConstKind::Expr(expr) if expr.operator == Operator::Cast(cast) => expr.operands.first().copied(),
        _ => None,
    }
}

/// The bits of null or of an `inttoptr`. With no layout, only those that a 32-bit pointer would keep.
pub(super) fn as_integer(context: &Context, pointer: Const) -> Option<Int> {
    let width = integer_width(context, context.constants.ty(pointer))?;
    if *context.constants.kind(pointer) == ConstKind::Null {
        return Some(Int::from_u64(width, 0));
    }
    let bits = context.constants.as_int(operand_of_cast(context, pointer, CastOp::IntToPtr)?)?;
    (context.layout.is_known() || bits.to_u64()? <= i32::MAX as u64).then(|| bits.clone())
}

pub(super) fn from_integer(context: &Context, bits: &Int, ty: Type) -> Option<Const> {
    let bits = int::resize(bits, Sign::Unsigned, integer_width(context, ty)?);
    Some(if bits.is_zero() {
        context.zero(ty)
    } else {
        context.constants.expr(ty, Operator::Cast(CastOp::IntToPtr), &[context.int(bits)])
    })
}

pub(super) fn int_to_ptr(context: &Context, operand: Const, ty: Type) -> Option<Const> {
    if let Some(bits) = context.constants.as_int(operand) {
        return from_integer(context, bits, ty);
    }
    let pointer = operand_of_cast(context, operand, CastOp::PtrToInt)?;
    let address = address_of(context, pointer)?;
    // Outside its base, the integer may stand for another object, which the pointer could not reach.
    let is_same_object = address.offset.is_zero() || address.is_inside(context);
    (is_same_object && context.constants.ty(pointer) == ty).then_some(pointer)
}

pub(super) fn ptr_to_int(context: &Context, pointer: Const, ty: Type) -> Option<Const> {
    let width = context.types.int_width(ty)?;
    if let Some(bits) = as_integer(context, pointer) {
        return Some(context.int(int::resize(&bits, Sign::Unsigned, width)));
    }
    address_of(context, pointer)?;
    (integer_width(context, context.constants.ty(pointer))? == width)
        .then(|| context.constants.expr(ty, Operator::Cast(CastOp::PtrToInt), &[pointer]))
}

pub(super) fn element(context: &Context, source: Type, pointer: Const, indices: &[Const]) -> Option<Const> {
    let indices: SmallVec<[&Int; 4]> =
        indices.iter().map(|&index| context.constants.as_int(index)).collect::<Option<_>>()?;
    if indices.iter().all(|index| index.is_zero()) {
        return (*context.constants.kind(pointer) != ConstKind::Undef).then_some(pointer);
    }
    if let Some(address) = address_of(context, pointer) {
        return Some(address.step(context, source, &indices)?.to_const(context));
    }
    let bits = as_integer(context, pointer)?;
    let width = context.layout.index_width(0).filter(|&width| width == bits.width() && width <= 64)?;
    let distance =
        Int::from_i64(width, address::distance(&context.types, &context.layout, source, &indices)?);
    let (moved, _) = int::overflowing(IntOp::Add, Sign::Unsigned, &bits, &distance);
    from_integer(context, &moved, context.constants.ty(pointer))
}

/// Sets, tests or removes a tag, in the bits that the alignment of a variable leaves free in its `ptrtoint`.
pub(super) fn with_number(context: &Context, op: IntOp, integer: Const, number: &Int) -> Option<Const> {
    let address = address_of(context, operand_of_cast(context, integer, CastOp::PtrToInt)?)?;
    let (Offset::Bytes(bytes), number, width) = (&address.offset, number.to_i64()?, number.width()) else {
        return None;
    };
    (context.layout.index_width(0) == Some(width) && context[address.base].as_variable().is_some())
        .then_some(())?;
    let free = i64::try_from(context[address.base].align?.bytes()).ok()? - 1;
    let is_tag = (0..=free).contains(&number);
    let moved = match op {
        IntOp::Add if (-free..=free).contains(&number) => bytes.checked_add(number)?,
        IntOp::Sub if is_tag => bytes.checked_sub(number)?,
        IntOp::Or if is_tag => bytes | number,
        IntOp::Xor if is_tag => bytes ^ number,
        IntOp::And if is_tag => return Some(context.int(Int::from_i64(width, bytes & number))),
        IntOp::And if number | free == -1 => bytes & number,
        _ => return None,
    };
    let moved = Address { offset: Offset::Bytes(Int::from_i64(width, moved).to_i64()?), ..address };
    ptr_to_int(context, moved.to_const(context), context.constants.ty(integer))
}

/// `sub` of two `ptrtoint`s.
pub(super) fn difference(context: &Context, a: Const, b: Const) -> Option<Const> {
    let width = context.types.int_width(context.constants.ty(a))?;
    let address = |int| address_of(context, operand_of_cast(context, int, CastOp::PtrToInt)?);
    let (a, b) = (address(a)?, address(b)?);
    let bytes = match (&a.offset, &b.offset) {
        _ if a == b => 0,
        (Offset::Bytes(x), Offset::Bytes(y))
            if a.base == b.base && context.layout.index_width(0)? == width =>
        {
            x.wrapping_sub(*y)
        }
        _ => return None,
    };
    Some(context.int(Int::from_i64(width, bytes)))
}

/// `icmp` of two pointers, or of integers of which one is a `ptrtoint`. Neither is undef or poison.
pub(super) fn compare(context: &Context, predicate: IntPredicate, a: Const, b: Const) -> Option<bool> {
    if a == b {
        return Some(int::holds(predicate, Ordering::Equal));
    }
    let bits = |operand| context.constants.as_int(operand).cloned().or_else(|| as_integer(context, operand));
    let address =
        |operand| address_of(context, operand_of_cast(context, operand, CastOp::PtrToInt).unwrap_or(operand));
    let order = match (address(a), address(b)) {
        (None, None) => return int::compare(predicate, Flags::empty(), &bits(a)?, &bits(b)?).ok(),
        (Some(a), None) => (bits(b)?.is_zero() && is_not_null(context, &a)).then_some(Ordering::Greater),
        (None, Some(b)) => (bits(a)?.is_zero() && is_not_null(context, &b)).then_some(Ordering::Less),
        (Some(a), Some(b)) if int::sign_of(predicate).is_none() => {
            return are_distinct(context, &a, &b).then_some(predicate == IntPredicate::Ne);
        }
        (Some(a), Some(b)) => (a.base == b.base && is_within(context, &a) && is_within(context, &b))
            .then(|| a.offset.cmp(&b.offset)),
    };
    // An object may lie on either side of the sign bit, or across it.
    order.filter(|_| int::sign_of(predicate) != Some(Sign::Signed)).map(|order| int::holds(predicate, order))
}

/// Whether the base is an object whose type in this module is the type that it has in the program.
fn is_settled(context: &Context, address: &Address) -> bool {
    matches!(context.definition(address.base), Definition::Exact | Definition::Equivalent)
        && matches!(context[address.base].kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
}

/// Whether the address is in its object or just past it, where offsets are ordered as addresses are.
fn is_within(context: &Context, address: &Address) -> bool {
    let is_just_past = || match address.offset {
        Offset::Bytes(bytes @ 1..) => {
            Address { offset: Offset::Bytes(bytes - 1), ..*address }.is_inside(context)
        }
        _ => false,
    };
    is_settled(context, address) && (address.is_inside(context) || is_just_past())
}

fn is_not_null(context: &Context, address: &Address) -> bool {
    let global = &context[address.base];
    global.linkage != Linkage::ExternWeak
        && !matches!(global.kind, GlobalKind::Alias { .. })
        && context.types.address_space(context.constants.ty(global.address)) == Some(0)
        && context.attachment(global.attachments, "absolute_symbol").is_none()
        && (address.offset.is_zero() || is_within(context, address))
}

/// For addresses whose canonical forms differ.
fn are_distinct(context: &Context, a: &Address, b: &Address) -> bool {
    if a.base == b.base {
        return matches!(a.offset, Offset::Bytes(_)) || a.is_inside(context) && b.is_inside(context);
    }
    let has_own_bytes = |address: &Address| {
        let global = &context[address.base];
        is_settled(context, address)
            && global.unnamed_addr.is_none()
            && context.types.address_space(context.constants.ty(global.address)) == Some(0)
            && address.is_inside(context)
    };
    // Another module could define two replaceable symbols as one.
    let is_exact = |address: &Address| context.definition(address.base) == Definition::Exact;
    has_own_bytes(a) && has_own_bytes(b) && (is_exact(a) || is_exact(b))
}
