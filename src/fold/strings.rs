//! The C library's functions on strings, for arguments that point into constant data.

use super::address::{Address, address_of};
use super::{Folded, load};
use crate::ir::{Const, Context, GlobalId, Int, Type};

/// Longer strings are left to run time, so that a fold is cheap.
const LONGEST: u64 = 512;

/// The result of a call to the function `name`, if it reads only variables that are `is_constant`.
pub(crate) fn string_function(
    context: &Context,
    name: &[u8],
    ty: Type,
    args: &[Const],
    is_constant: impl Fn(GlobalId) -> bool,
) -> Option<Const> {
    let number = |constant| context.constants.as_int(constant)?.to_u64();
    let at = |start: Const, index: u64| -> Option<Address> {
        let start = address_of(context, start).filter(|it| index < LONGEST && is_constant(it.base))?;
        start.step(context, Type::I8, &[&Int::from_u64(64, index)])
    };
    let byte = |start, index| match load(context, &at(start, index)?, Type::I8) {
        Folded::Value(byte) => number(byte),
        _ => None,
    };
    let int = |value: i64| {
        let width = context.types.int_width(ty).filter(|width| (16..=64).contains(width))?;
        Some(context.int(Int::from_i64(width, value)))
    };
    // The first index at which the byte is `wanted` or the end.
    let find = |start, wanted| {
        (0..).map_while(|index| byte(start, index)).position(|it| it == wanted || it == 0).map(|it| it as u64)
    };
    // Only the sign is specified. This is the value that glibc gives.
    let compare = |a, b, length, ends_at_zero: bool| {
        for index in 0..length {
            let (a, b) = (byte(a, index)?, byte(b, index)?);
            if a != b || (a == 0 && ends_at_zero) {
                return int(a as i64 - b as i64);
            }
        }
        int(0)
    };
    match (name, args) {
        (b"strlen", &[text]) => int(find(text, 0)? as i64),
        (b"strcmp", &[a, b]) => compare(a, b, LONGEST + 1, true),
        (b"strncmp", &[a, b, length]) => compare(a, b, number(length)?, true),
        (b"memcmp" | b"bcmp", &[a, b, length]) => compare(a, b, number(length)?, false),
        (b"strchr", &[text, wanted]) if context.types.same(ty, context.constants.ty(text)) => {
            let wanted = number(wanted)? & 0xff;
            let index = find(text, wanted)?;
            Some(match byte(text, index)? == wanted {
                true => at(text, index)?.to_const(context),
                false => context.zero(context.types.erased(ty)),
            })
        }
        _ => None,
    }
}
