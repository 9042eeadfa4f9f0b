//! Scalar types, and the values of each that are worth trying. A value is its bits.

use std::fmt;

use itertools::Itertools;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Float(Format),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    keyword: &'static str,
    exponent_bits: u32,
    fraction_bits: u32,
    /// The leading bit of the significand is stored.
    is_explicit: bool,
}

pub const BOOL: Scalar = Scalar::Int(1);
pub const HALF: Scalar = Scalar::float("half", 5, 10, false);
pub const FLOAT: Scalar = Scalar::float("float", 8, 23, false);
pub const DOUBLE: Scalar = Scalar::float("double", 11, 52, false);
pub const X87: Scalar = Scalar::float("x86_fp80", 15, 63, true);
pub const QUAD: Scalar = Scalar::float("fp128", 15, 112, false);

pub const FLOATS: [Scalar; 5] = [HALF, FLOAT, DOUBLE, X87, QUAD];
pub const WIDTHS: [u32; 8] = [1, 7, 8, 16, 32, 64, 65, 128];

pub fn ones(count: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - count)
}

impl Scalar {
    const fn float(keyword: &'static str, exponent_bits: u32, fraction_bits: u32, is_explicit: bool) -> Self {
        Self::Float(Format { keyword, exponent_bits, fraction_bits, is_explicit })
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Float(format) => format.sign_position() + 1,
        }
    }

    /// The integer type that holds the bits.
    pub fn bits(self) -> Self {
        Self::Int(self.width())
    }

    /// As the name of an intrinsic has it.
    pub fn suffix(self) -> String {
        format!("{}{}", if let Self::Int(_) = self { 'i' } else { 'f' }, self.width())
    }

    pub fn is_nan(self, bits: u128) -> bool {
        let Self::Float(format) = self else { return false };
        bits & ones(format.sign_position()) > format.encode(ones(format.exponent_bits), 0)
    }

    /// Where any operation changes its behaviour.
    pub fn boundaries(self) -> Vec<u128> {
        match self {
            Self::Int(width) => {
                let (least, bits) = (1 << (width - 1), u128::from(width));
                let small = [0, 1, 2, 3, bits - 1, bits, 1 << (width / 2)];
                let large = [least - 1, least, least + 1, u128::MAX - 1, u128::MAX];
                small.into_iter().chain(large).map(|value| value & ones(width)).unique().collect()
            }
            Self::Float(format) => {
                let (bias, top, full) = (format.bias(), ones(format.exponent_bits), format.full());
                let finite = [(0, 0), (0, 1), (0, full), (1, 0), (bias, 0), (bias, 1), (top - 1, full)];
                format.with_both_signs(finite.into_iter().chain([(top, 0), (top, 1), (top, format.half())]))
            }
        }
    }

    /// The boundaries, and the values where rounding or a conversion to another type changes its behaviour.
    pub fn conversion_boundaries(self) -> Vec<u128> {
        let formats =
            FLOATS.into_iter().filter_map(|ty| if let Self::Float(it) = ty { Some(it) } else { None });
        let mut values = self.boundaries();
        match self {
            Self::Int(width) => {
                let limits = WIDTHS.into_iter().flat_map(|bits| [ones(bits - 1), ones(bits)]);
                let limits = limits.flat_map(|limit| [limit, limit.wrapping_add(1)]);
                // Halfway between two floats, from the top of the integer, and just over halfway.
                let top = width.saturating_sub(2);
                let ties = formats.filter_map(|format| top.checked_sub(format.fraction_bits + 1));
                let ties =
                    ties.flat_map(|bit| [1 << bit, 3 << bit, (1 << bit) + 1].map(|low| 1 << top | low));
                let positive = limits.chain(ties).chain([65519, 65520]);
                values.extend(
                    positive.flat_map(|value| [value, value.wrapping_neg()]).map(|it| it & ones(width)),
                );
            }
            Self::Float(format) => {
                let (bias, half, full) = (format.bias(), format.half(), format.full());
                let mut parts = vec![(bias - 1, 0), (bias - 1, full), (bias, half), (bias + 1, half / 2)];
                let powers =
                    WIDTHS.into_iter().flat_map(|bits| [bits - 1, bits]).chain([format.fraction_bits]);
                for exponent in powers.map(|power| bias + u128::from(power)) {
                    parts.extend([(exponent - 1, full), (exponent, 0), (exponent, 1)]);
                }
                for narrow in formats.filter(|narrow| narrow.fraction_bits < format.fraction_bits) {
                    let tie = half >> narrow.fraction_bits;
                    parts.extend([(bias, tie), (bias, tie + 1), (bias, 3 * tie)]);
                    parts.extend(
                        [full - tie, full - tie + 1].map(|fraction| (bias + narrow.bias(), fraction)),
                    );
                    let vanishing = (bias - narrow.bias()).saturating_sub(narrow.fraction_bits.into());
                    parts.extend([(vanishing, 0), (vanishing, 1), (vanishing + 1, half)]);
                }
                parts.retain(|&(exponent, _)| exponent < ones(format.exponent_bits));
                values.extend(format.with_both_signs(parts));
            }
        }
        values.into_iter().unique().collect()
    }

    /// Most have a size at which operations neither overflow nor ignore an operand.
    pub fn random(self, random: &mut fastrand::Rng) -> u128 {
        match self {
            Self::Int(width) => {
                let value = random.u128(..) & ones(random.u32(1..=width));
                if random.bool() { value } else { !value & ones(width) }
            }
            Self::Float(format) => {
                let usual = format.bias() - 8..format.bias() + 12;
                let exponent = if random.u8(..4) == 0 { 0..ones(format.exponent_bits) } else { usual };
                let fraction = random.u128(..) << random.u32(..format.fraction_bits) & format.full();
                format.with_both_signs([(random.u128(exponent), fraction)])[random.usize(..2)]
            }
        }
    }
}

impl Format {
    fn sign_position(self) -> u32 {
        self.exponent_bits + u32::from(self.is_explicit) + self.fraction_bits
    }

    fn bias(self) -> u128 {
        ones(self.exponent_bits - 1)
    }

    fn half(self) -> u128 {
        1 << (self.fraction_bits - 1)
    }

    fn full(self) -> u128 {
        ones(self.fraction_bits)
    }

    fn encode(self, exponent: u128, fraction: u128) -> u128 {
        let head = if self.is_explicit { exponent << 1 | u128::from(exponent != 0) } else { exponent };
        head << self.fraction_bits | fraction
    }

    fn with_both_signs(self, parts: impl IntoIterator<Item = (u128, u128)>) -> Vec<u128> {
        let positive = parts.into_iter().map(|(exponent, fraction)| self.encode(exponent, fraction));
        positive.flat_map(|bits| [bits, bits | 1 << self.sign_position()]).collect()
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(out, "i{width}"),
            Self::Float(format) => out.write_str(format.keyword),
        }
    }
}
