//! Integers of any width, as bits. Their arithmetic is in `fold`.

use std::fmt;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};

/// A bit pattern with a width and no sign. Ordered by width, then as unsigned.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Int {
    width: u32,
    bits: Bits,
}

/// The width picks the variant, and bits beyond it are zero, so each value has one form.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Bits {
    Narrow(u64),
    Wide(Arc<BigUint>),
}

impl Int {
    /// Truncates or zero-extends.
    #[inline]
    pub(crate) fn from_u64(width: u32, value: u64) -> Self {
        let bits = match width {
            ..64 => Bits::Narrow(value & ((1 << width) - 1)),
            64 => Bits::Narrow(value),
            _ => Bits::Wide(Arc::new(value.into())),
        };
        Self { width, bits }
    }

    /// Truncates or sign-extends.
    #[inline]
    pub(crate) fn from_i64(width: u32, value: i64) -> Self {
        if width <= 64 { Self::from_u64(width, value as u64) } else { Self::from_big(width, &value.into()) }
    }

    /// Wraps `value` to the width, in two's complement.
    pub(crate) fn from_big(width: u32, value: &BigInt) -> Self {
        let wrapped = match value.to_biguint() {
            Some(small) if small.bits() <= width.into() => small,
            _ => (value & ((BigInt::one() << width) - 1u8)).into_parts().1,
        };
        match wrapped.to_u64() {
            Some(narrow) => Self::from_u64(width, narrow),
            None => Self { width, bits: Bits::Wide(Arc::new(wrapped)) },
        }
    }

    #[inline]
    pub(crate) fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub(crate) fn to_u64(&self) -> Option<u64> {
        match &self.bits {
            Bits::Narrow(bits) => Some(*bits),
            Bits::Wide(bits) => bits.to_u64(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub(crate) fn to_i64(&self) -> Option<i64> {
        match self.bits {
            Bits::Narrow(bits) => Some((bits << (64 - self.width)) as i64 >> (64 - self.width)),
            Bits::Wide(_) => self.signed().to_i64(),
        }
    }

    pub(crate) fn unsigned(&self) -> BigInt {
        match &self.bits {
            Bits::Narrow(bits) => (*bits).into(),
            Bits::Wide(bits) => BigUint::clone(bits).into(),
        }
    }

    pub(crate) fn signed(&self) -> BigInt {
        if self.is_negative() { self.unsigned() - (BigInt::one() << self.width) } else { self.unsigned() }
    }

    pub(crate) fn is_negative(&self) -> bool {
        match &self.bits {
            Bits::Narrow(bits) => bits >> (self.width - 1) == 1,
            Bits::Wide(bits) => bits.bit(u64::from(self.width - 1)),
        }
    }

    pub(crate) fn is_zero(&self) -> bool {
        match &self.bits {
            Bits::Narrow(bits) => *bits == 0,
            Bits::Wide(bits) => bits.is_zero(),
        }
    }
}

/// Signed decimal, as LLVM writes it.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(small) => small.fmt(f),
            None => self.signed().fmt(f),
        }
    }
}
