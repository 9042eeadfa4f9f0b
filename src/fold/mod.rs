//! What each operation means on constants, written once.
//!
//! [`scalar`] computes on plain integers and floats. The rest works on *canonical* constants, which
//! have one form for each value: no pointees, no expressions but a pointer's offset and its casts to
//! and from integers, and every aggregate spelled out. Members of an aggregate may be undef or poison.
//!
//! A fold gives the one result that the operation can have, never a pick among several, with one
//! exception: poison may be refined to a value.

mod address;
mod aggregate;
mod canonical;
mod cast;
mod float_mode;
mod intrinsic;
mod label;
mod load;
mod operate;
mod pointer;
pub(crate) mod scalar;
mod strings;
#[cfg(test)]
mod tests;

pub(crate) use self::address::{Address, Offset, address_of, distance, holds_address};
pub(crate) use self::aggregate::{aggregate, member};
pub(crate) use self::canonical::{canonical, materialize};
pub(crate) use self::float_mode::FloatMode;
pub(crate) use self::intrinsic::intrinsic;
pub(crate) use self::label::as_label;
pub(crate) use self::load::{load, load_from};
pub(crate) use self::operate::{absorb, operate};
pub(crate) use self::pointer::integer_width;
pub(crate) use self::scalar::Intrinsic;
pub(crate) use self::strings::string_function;
use crate::ir::{Const, ConstKind, Context};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Folded {
    /// A canonical constant.
    Value(Const),
    /// Wholly poison or wholly undef. Only `undef` can stand for both.
    Undefined,
    /// Not folded. That includes immediate undefined behaviour.
    Unknown,
}

impl Folded {
    /// Inside this module a result is an `Option<Const>`, which keeps undef and poison apart.
    #[inline]
    fn of(context: &Context, result: Option<Const>) -> Self {
        match result {
            None => Self::Unknown,
            Some(constant) if is_undefined(context, constant) => Self::Undefined,
            Some(constant) => Self::Value(constant),
        }
    }
}

#[inline]
fn is_undefined(context: &Context, constant: Const) -> bool {
    matches!(context.constants.kind(constant), ConstKind::Undef | ConstKind::Poison)
}

#[inline]
fn is_poison(context: &Context, constant: Const) -> bool {
    matches!(context.constants.kind(constant), ConstKind::Poison)
}
