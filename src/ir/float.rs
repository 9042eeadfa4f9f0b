//! Floating-point values, as bits. Their arithmetic is in `fold`.

use super::keyword::keyword_enum;

keyword_enum! {
    /// A format of floating-point numbers.
    pub enum FloatFormat {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        X87 = "x86_fp80",
        Quad = "fp128",
        DoubleDouble = "ppc_fp128",
    }
}

impl FloatFormat {
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad | Self::DoubleDouble => 128,
        }
    }
}

/// Compared by bits, so `0.0` is not `-0.0` and a NaN equals itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Float {
    pub(crate) format: FloatFormat,
    /// What `bitcast` to an integer gives, and `rustc_apfloat`'s `from_bits` takes.
    pub(crate) bits: u128,
}
