//! The values that instructions compute, and their plainer form for embedders.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::undef::Partial;
use super::{Step, Stop};
use crate::fold::scalar::float;
use crate::ir::{Float, FloatFormat, Int};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Val {
    Int(Int),
    Float(Float),
    Pointer(Pointer),
    /// An integer, float or pointer with at least one undefined bit.
    Undef(Rc<Partial>),
    /// Only a scalar is poison. An aggregate has poison members.
    Poison,
    /// A struct, array or vector.
    Aggregate(Rc<[Val]>),
}

/// An address in the interpreted program, with the object that it may be used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub(super) address: u64,
    pub(crate) origin: Origin,
}

/// The object that a pointer was derived from. Numbers are never used again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin(pub(super) u32);

impl Origin {
    /// The pointer came from an integer, so it may reach any object whose address has been one.
    pub(crate) const EXPOSED: Self = Self(0);
}

impl Pointer {
    /// The null pointer.
    pub const NULL: Self = Self::from_address(0);

    pub(super) const fn from_address(address: u64) -> Self {
        Self { address, origin: Origin::EXPOSED }
    }

    /// Whether the address is zero.
    pub fn is_null(self) -> bool {
        self.address == 0
    }

    /// The address, as `ptrtoint` gives it.
    pub fn address(self) -> u64 {
        self.address
    }

    /// A pointer for the same object, this many bytes on.
    #[must_use]
    pub fn offset(self, bytes: i64) -> Self {
        Self { address: self.address.wrapping_add_signed(bytes), ..self }
    }
}

impl Val {
    /// What holding a scalar counts for, in the program's bytes.
    pub(super) const ROOM: u64 = 6;

    pub(super) fn footprint(&self) -> u64 {
        let members =
            if let Self::Aggregate(members) = self { members.iter().map(Self::footprint).sum() } else { 0 };
        Self::ROOM + members
    }

    pub(super) fn int(width: u32, value: u64) -> Self {
        Self::Int(Int::from_u64(width, value))
    }

    pub(super) fn bool(value: bool) -> Self {
        Self::int(1, value.into())
    }

    pub(super) fn double(value: f64) -> Self {
        Self::Float(Float { format: FloatFormat::Double, bits: value.to_bits().into() })
    }

    /// Whether no part of the value is undef or poison.
    pub(super) fn is_defined(&self) -> bool {
        match self {
            Self::Undef(_) | Self::Poison => false,
            Self::Aggregate(members) => members.iter().all(Self::is_defined),
            _ => true,
        }
    }

    /// The members of an aggregate, or else the value alone.
    pub(super) fn members(&self) -> &[Self] {
        if let Self::Aggregate(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The stop for using this value where `wanted` is needed.
    #[cold]
    pub(super) fn misused_as(&self, wanted: &str) -> Stop {
        let found = match self {
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Pointer(_) => "a pointer",
            Self::Undef(_) => "an undefined value",
            Self::Poison => "poison",
            Self::Aggregate(_) => "an aggregate",
        };
        Stop::undefined(format!("{found} is used as {wanted}"))
    }

    /// An integer, zero-extended or truncated.
    pub(super) fn unsigned(&self) -> Step<u64> {
        match self {
            Self::Int(int) => Ok(low_bits(int)),
            _ => Err(self.misused_as("an integer")),
        }
    }

    /// An integer, sign-extended or truncated.
    pub(super) fn signed(&self) -> Step<i64> {
        match self {
            Self::Int(int) => Ok(int.to_i64().unwrap_or_else(|| low_bits(int) as i64)),
            _ => Err(self.misused_as("an integer")),
        }
    }

    pub(super) fn pointer(&self) -> Step<Pointer> {
        match *self {
            Self::Pointer(pointer) => Ok(pointer),
            // The registers are the same, and languages that box everything in an `i64` rely on it.
            Self::Int(ref int) if int.width() == 64 => Ok(Pointer::from_address(low_bits(int))),
            _ => Err(self.misused_as("a pointer")),
        }
    }

    pub(super) fn float(&self) -> Step<Float> {
        match *self {
            Self::Float(float) => Ok(float),
            _ => Err(self.misused_as("a float")),
        }
    }
}

pub(super) fn low_bits(int: &Int) -> u64 {
    int.to_u64().unwrap_or_else(|| int.unsigned().iter_u64_digits().next().unwrap_or(0))
}

/// An argument or a result.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Datum {
    /// An integer, read as signed; an `i1` is 0 or 1. Passed in, it is wrapped to the width needed.
    Int(i128),
    /// A float. Passed in, it is rounded to the format needed.
    Float(f64),
    /// A pointer, which means something only in the run that made it.
    Pointer(Pointer),
    /// The members of a struct, array or vector.
    Aggregate(Vec<Datum>),
    /// Poison, or a value with undefined bits.
    Undefined,
    /// A number that the other variants cannot hold, as text. It cannot be passed in.
    Other(String),
}

impl From<&Val> for Datum {
    fn from(value: &Val) -> Self {
        match value {
            Val::Int(int) => {
                let number = if int.width() == 1 { int.unsigned() } else { int.signed() };
                number.to_i128().map_or_else(|| Self::Other(number.to_string()), Self::Int)
            }
            Val::Float(value) => match float::convert(*value, FloatFormat::Double) {
                Some(double) if double.exact => Self::Float(f64::from_bits(double.value.bits as u64)),
                _ => Self::Other(format!("{} with bits {:#x}", value.format.keyword(), value.bits)),
            },
            Val::Pointer(pointer) => Self::Pointer(*pointer),
            Val::Undef(_) | Val::Poison => Self::Undefined,
            Val::Aggregate(members) => Self::Aggregate(members.iter().map(Self::from).collect()),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Pointer(pointer) if pointer.is_null() => f.write_str("null"),
            Self::Pointer(pointer) => write!(f, "{:#x}", pointer.address),
            Self::Aggregate(members) => write!(f, "{{ {} }}", members.iter().format(", ")),
            Self::Undefined => f.write_str("undefined"),
            Self::Other(text) => f.write_str(text),
        }
    }
}
