//! Integers of any width, as bits. Their arithmetic is in `fold`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// A bit pattern with a width and no sign. Ordered by width, then as unsigned.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    width: u32,
    bits: Bits,
}

/// The width picks the variant, so each value has one form.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Bits {
    /// Bits beyond the width are zero.
    Narrow(u64),
    /// The signed value, so that `-1` is small at any width.
    Wide(Arc<BigInt>),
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
        if width <= 64 {
            let low = value.iter_u64_digits().next().unwrap_or(0);
            return Self::from_u64(width, if value.is_negative() { low.wrapping_neg() } else { low });
        }
        let signed = if value.bits() < width.into() {
            value.clone()
        } else {
            let modulus = BigInt::one() << width;
            let low: BigInt = value & (&modulus - 1u8);
            if low.bits() < width.into() { low } else { low - modulus }
        };
        Self { width, bits: Bits::Wide(Arc::new(signed)) }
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
            Bits::Wide(value) => value.to_u64(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub(crate) fn to_i64(&self) -> Option<i64> {
        match &self.bits {
            Bits::Narrow(bits) => Some((bits << (64 - self.width)) as i64 >> (64 - self.width)),
            Bits::Wide(value) => value.to_i64(),
        }
    }

    pub(crate) fn unsigned(&self) -> BigInt {
        match &self.bits {
            Bits::Narrow(bits) => (*bits).into(),
            Bits::Wide(value) if value.is_negative() => &**value + (BigInt::one() << self.width),
            Bits::Wide(value) => BigInt::clone(value),
        }
    }

    pub(crate) fn signed(&self) -> BigInt {
        match &self.bits {
            Bits::Narrow(_) => self.to_i64().expect("64 bits fit").into(),
            Bits::Wide(value) => BigInt::clone(value),
        }
    }

    pub(crate) fn is_negative(&self) -> bool {
        match &self.bits {
            Bits::Narrow(bits) => bits >> (self.width - 1) == 1,
            Bits::Wide(value) => value.is_negative(),
        }
    }

    pub(crate) fn is_zero(&self) -> bool {
        match &self.bits {
            Bits::Narrow(bits) => *bits == 0,
            Bits::Wide(value) => value.is_zero(),
        }
    }
}

impl Ord for Int {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.width, self.is_negative(), &self.bits).cmp(&(other.width, other.is_negative(), &other.bits))
    }
}

impl PartialOrd for Int {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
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
