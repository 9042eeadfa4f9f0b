//! Loads from the initializers of globals, in time that does not depend on their size.

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use smallvec::SmallVec;

use super::address::{Address, MAX_PATH, Offset};
use super::aggregate::{build, is_foldable, written_member};
use super::{Folded, canonical, cast, pointer};
use crate::ir::{ByteOrder, Const, ConstKind, Context, Int, Type, TypeKind};

/// The widest scalar that is put together from bytes.
const MAX_BYTES: u64 = 128;

/// What a load gives while the base still holds its initializer. The caller decides whether it does.
pub(crate) fn load(context: &Context, address: &Address, ty: Type) -> Folded {
    Folded::of(context, read_global(context, address, context.types.erased(ty)))
}

/// What a load gives at `offset` bytes into memory that holds `stored`.
pub(crate) fn load_from(context: &Context, stored: Const, offset: u64, ty: Type) -> Folded {
    let (ty, written) = (context.types.erased(ty), context.constants.ty(stored));
    let is_pointer = |ty| context.types.is_pointer(ty);
    let loaded = match offset {
        0 if context.types.same(written, ty) => Some(stored),
        _ if !is_foldable(context, ty) => None,
        _ if context.layout.is_known() => read(context, stored, offset, ty),
        0 if is_pointer(written) && context.types.int_width(ty) == Some(64) => {
            pointer::ptr_to_int(context, stored, ty)
        }
        0 if is_pointer(ty) && context.types.int_width(written) == Some(64) => {
            pointer::int_to_ptr(context, stored, ty)
        }
        0 => follow(context, stored, &[], ty),
        _ => None,
    };
    Folded::of(context, loaded)
}

fn read_global(context: &Context, address: &Address, ty: Type) -> Option<Const> {
    let variable = context[address.base].as_variable()?;
    let whole =
        variable.initializer.filter(|_| !variable.externally_initialized && is_foldable(context, ty))?;
    match &address.offset {
        Offset::Path(path) => follow(context, whole, path, ty),
        // The first member is found even where the size of the whole is unknown.
        Offset::Bytes(0) => read(context, whole, 0, ty).or_else(|| follow(context, whole, &[], ty)),
        Offset::Bytes(bytes) => {
            let offset = u64::try_from(*bytes).ok()?;
            read(context, whole, offset, ty).or_else(|| last_word(context, whole, offset, ty))
        }
    }
}

/// A scan of text by aligned words reads past its end, and ignores what it finds there. LLVM takes that for zeros too.
fn last_word(context: &Context, text: Const, offset: u64, ty: Type) -> Option<Const> {
    let ConstKind::Bytes(bytes) = context.constants.kind(text) else { return None };
    let len =
        whole_bytes(context, ty).filter(|&len| len <= 8 && context.types.int_width(ty).is_some())? as usize;
    let mut word =
        bytes.get(offset as usize..).filter(|rest| rest.ends_with(&[0]) && rest.len() < len)?.to_vec();
    word.resize(len, 0);
    let array = context.types.intern(TypeKind::Array { len: len as u64, element: Type::I8 });
    read(context, context.constants.intern(array, ConstKind::Bytes(word.into())), 0, ty)
}

/// Without a layout, a load must find a member of its own type, or a scalar of the same width.
fn follow(context: &Context, whole: Const, path: &[u64], ty: Type) -> Option<Const> {
    let (&0, steps) = path.split_first().unwrap_or((&0, &[])) else { return None };
    let mut part = steps.iter().try_fold(whole, |outer, &index| written_member(context, outer, index))?;
    for _ in 0..MAX_PATH {
        let found = context.constants.ty(part);
        match context.types.kind(found) {
            _ if context.types.same(found, ty) => return canonical::evaluate(context, part),
            TypeKind::Array { .. } | TypeKind::Struct(_) | TypeKind::Named(_) => {
                part = written_member(context, part, 0)?;
            }
            _ => {
                return cast::from_bits(
                    context,
                    &cast::bits_of(context, canonical::evaluate(context, part)?)?,
                    ty,
                );
            }
        }
    }
    None
}

/// The distance between the elements of an array, or between lanes that are whole bytes.
fn stride(context: &Context, ty: Type) -> Option<u64> {
    match *context.types.kind(ty) {
        TypeKind::Array { element, .. } => context.layout.size(&context.types, element),
        TypeKind::Vector { element, .. } => whole_bytes(context, element),
        _ => None,
    }
}

/// The size of a scalar that fills its bytes. The spare bits of any other are unspecified.
fn whole_bytes(context: &Context, scalar: Type) -> Option<u64> {
    context.layout.bit_width(&context.types, scalar).filter(|bits| bits % 8 == 0).map(|bits| bits / 8)
}

/// The member that holds all of `len` bytes at `offset`, and the offset within it.
fn enclosing_member(context: &Context, outer: Const, offset: u64, len: u64) -> Option<(Const, u64)> {
    let (types, ty) = (&context.types, context.constants.ty(outer));
    let (index, start) = match stride(context, ty) {
        Some(stride) => (offset.checked_div(stride)?, offset - offset % stride),
        None => context.layout.field_at(types, ty, offset)?,
    };
    let size = context.layout.store_size(types, types.member(ty, index)?)?;
    (offset - start + len <= size).then_some(())?;
    Some((written_member(context, outer, index)?, offset - start))
}

fn read(context: &Context, mut part: Const, mut offset: u64, ty: Type) -> Option<Const> {
    let (types, layout) = (&context.types, &context.layout);
    let len = layout.store_size(types, ty)?;
    if offset.checked_add(len)? > layout.store_size(types, context.constants.ty(part))? {
        return None;
    }
    // The part has a size, so it does not contain itself, and this ends.
    loop {
        match context.constants.kind(part) {
            ConstKind::Undef => return Some(context.undef(ty)),
            ConstKind::Poison => return Some(context.poison(ty)),
            _ if offset == 0 && types.same(context.constants.ty(part), ty) => {
                return canonical::evaluate(context, part);
            }
            _ => match enclosing_member(context, part, offset, len) {
                Some(inner) => (part, offset) = inner,
                None => break,
            },
        }
    }
    if types.member_count(ty).is_none() {
        return read_scalar(context, part, offset, ty);
    }
    build(context, ty, |index| {
        let start = match stride(context, ty) {
            Some(stride) => stride * index,
            None => layout.field_offset(types, ty, index)?,
        };
        read(context, part, offset + start, types.erased(types.member(ty, index)?))
    })
}

/// Reads a scalar that was not written as one of that type.
fn read_scalar(context: &Context, part: Const, offset: u64, ty: Type) -> Option<Const> {
    let (types, written) = (&context.types, context.constants.ty(part));
    let len = whole_bytes(context, ty).filter(|&len| len <= MAX_BYTES)?;
    if types.member_count(written).is_none() && whole_bytes(context, written) == Some(len) {
        if types.is_pointer(written) && types.int_width(ty).is_some() {
            return pointer::ptr_to_int(context, canonical::evaluate(context, part)?, ty);
        }
        if types.int_width(written).is_some() && types.is_pointer(ty) {
            return pointer::int_to_ptr(context, canonical::evaluate(context, part)?, ty);
        }
    }
    let bytes = (offset..offset + len).map(|offset| read_byte(context, part, offset));
    let bytes: SmallVec<[u8; 16]> = bytes.collect::<Option<_>>()?;
    let value = match context.layout.byte_order()? {
        ByteOrder::Little => BigUint::from_bytes_le(&bytes),
        ByteOrder::Big => BigUint::from_bytes_be(&bytes),
    };
    let bits = Int::from_big(len as u32 * 8, &value.into());
    if types.is_pointer(ty) {
        pointer::from_integer(context, &bits, ty)
    } else {
        cast::from_bits(context, &bits, ty)
    }
}

/// `None` for padding, for undef and poison, and for a part of an address.
fn read_byte(context: &Context, mut part: Const, mut offset: u64) -> Option<u8> {
    while context.types.member_count(context.constants.ty(part)).is_some() {
        if let ConstKind::Bytes(bytes) = context.constants.kind(part) {
            return bytes.get(offset as usize).copied();
        }
        (part, offset) = enclosing_member(context, part, offset, 1)?;
    }
    let scalar = canonical::evaluate(context, part)?;
    let len = whole_bytes(context, context.constants.ty(scalar))?;
    let bits = cast::bits_of(context, scalar).or_else(|| pointer::as_integer(context, scalar))?;
    let place = match context.layout.byte_order()? {
        ByteOrder::Little => offset,
        ByteOrder::Big => len - 1 - offset,
    };
    (bits.unsigned() >> (place * 8) & num_bigint::BigInt::from(0xff)).to_u8()
}
