//! Floats as `printf` shows them: rounded to even from their exact digits.
//!
//! Rust's own formatting knows neither `long double` nor `%a`, and limits the precision.

use num_bigint::BigUint;

use crate::ir::{Float, FloatFormat};

#[derive(Clone, Copy)]
pub(super) enum Notation {
    Fixed,
    Scientific,
    General,
    Hexadecimal,
}

pub(super) struct Number {
    pub(super) is_negative: bool,
    magnitude: Magnitude,
    /// How many hexadecimal digits of the mantissa `%a` puts after the point.
    fraction_digits: u32,
}

enum Magnitude {
    /// `mantissa * 2^exponent`.
    Finite {
        mantissa: u64,
        exponent: i32,
    },
    Infinite,
    Nan,
}

/// The text of a number without its sign, in order and in lower case.
#[derive(Default)]
pub(super) struct Shown {
    pub(super) prefix: &'static str,
    pub(super) digits: String,
    pub(super) zeros: u64,
    pub(super) exponent: String,
}

impl Number {
    /// Needs a `double` or an `x86_fp80`.
    pub(super) fn of(Float { format, bits }: Float) -> Self {
        let is_long = format == FloatFormat::X87;
        let (stored_bits, fraction_bits, exponent_bits) = if is_long { (64, 63, 15) } else { (52, 52, 11) };
        let all_ones = (1 << exponent_bits) - 1;
        let biased = (bits >> stored_bits) as i32 & all_ones;
        let integer_bit = 1_u64 << fraction_bits;
        let stored = (bits & ((1 << stored_bits) - 1)) as u64;
        let mantissa = if is_long || biased == 0 { stored } else { stored | integer_bit };
        let magnitude = if biased == all_ones && mantissa == integer_bit {
            Magnitude::Infinite
        } else if biased == all_ones || (biased != 0 && mantissa < integer_bit) {
            Magnitude::Nan
        } else if mantissa == 0 {
            Magnitude::Finite { mantissa, exponent: 0 }
        } else {
            Magnitude::Finite { mantissa, exponent: biased.max(1) - all_ones / 2 - fraction_bits }
        };
        let is_negative = bits >> (format.width() - 1) & 1 == 1;
        Self { is_negative, magnitude, fraction_digits: fraction_bits as u32 / 4 }
    }

    pub(super) fn is_finite(&self) -> bool {
        matches!(self.magnitude, Magnitude::Finite { .. })
    }

    /// The work of finding the exact digits, in bytes.
    pub(super) fn cost(&self) -> u64 {
        match self.magnitude {
            Magnitude::Finite { exponent, .. } => u64::from(exponent.unsigned_abs()).pow(2) / 64,
            Magnitude::Infinite | Magnitude::Nan => 0,
        }
    }
}

pub(super) fn show(number: &Number, notation: Notation, precision: Option<u64>, is_alternate: bool) -> Shown {
    let (mantissa, exponent) = match number.magnitude {
        Magnitude::Finite { mantissa, exponent } => (mantissa, exponent),
        Magnitude::Infinite => return Shown { digits: "inf".into(), ..Shown::default() },
        Magnitude::Nan => return Shown { digits: "nan".into(), ..Shown::default() },
    };
    let (exact, places) = (|| Decimal::exact(mantissa, exponent), precision.unwrap_or(6) as i64);
    let mut shown = match notation {
        Notation::Fixed => exact().fixed(places),
        Notation::Scientific => exact().scientific(places),
        Notation::General => exact().general(places.max(1), is_alternate),
        Notation::Hexadecimal => hexadecimal(mantissa, exponent, number.fraction_digits, precision),
    };
    if !is_alternate && shown.zeros == 0 && shown.digits.ends_with('.') {
        shown.digits.pop();
    }
    shown
}

/// `0.DIGITS * 10^point`. The digits neither start nor end with a zero.
struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    fn exact(mantissa: u64, exponent: i32) -> Self {
        let scaled = match exponent {
            0.. => BigUint::from(mantissa) << exponent,
            _ => BigUint::from(5_u8).pow(exponent.unsigned_abs()) * mantissa,
        };
        let digits = scaled.to_radix_be(10);
        let mut exact = Self { point: digits.len() as i64 + i64::from(exponent.min(0)), digits };
        exact.drop_trailing(0);
        exact
    }

    fn drop_trailing(&mut self, digit: u8) {
        while self.digits.pop_if(|last| *last == digit).is_some() {}
    }

    fn round(&mut self, kept: i64) {
        let Ok(kept) = usize::try_from(kept) else { return self.digits.clear() };
        let goes_up = match self.digits.get(kept..) {
            None | Some([]) => return,
            Some([5]) => self.digits[..kept].last().is_some_and(|digit| digit % 2 == 1),
            Some([first, ..]) => *first >= 5,
        };
        self.digits.truncate(kept);
        if !goes_up {
            return self.drop_trailing(0);
        }
        self.drop_trailing(9);
        match self.digits.last_mut() {
            Some(last) => *last += 1,
            None => *self = Self { digits: vec![1], point: self.point + 1 },
        }
    }

    fn fixed(mut self, places: i64) -> Shown {
        self.round(self.point + places);
        let digit = |position: i64| {
            let digit = usize::try_from(position).ok().and_then(|position| self.digits.get(position));
            char::from(b'0' + digit.unwrap_or(&0))
        };
        let known_places = (self.digits.len() as i64 - self.point).clamp(0, places);
        let whole = ((self.point - 1).min(0)..self.point).map(digit);
        let fraction = (self.point..self.point + known_places).map(digit);
        let digits = whole.chain(['.']).chain(fraction).collect();
        Shown { digits, zeros: (places - known_places) as u64, ..Shown::default() }
    }

    fn scientific(mut self, places: i64) -> Shown {
        self.round(places + 1);
        let exponent = format!("e{:+03}", self.point - 1);
        Shown { exponent, ..Self { point: 1, ..self }.fixed(places) }
    }

    fn general(mut self, significant: i64, keeps_zeros: bool) -> Shown {
        self.round(significant);
        let point = self.point;
        let is_fixed = (-3..=significant).contains(&point);
        let shown = if is_fixed { self.fixed(significant - point) } else { self.scientific(significant - 1) };
        Shown { zeros: if keeps_zeros { shown.zeros } else { 0 }, ..shown }
    }
}

fn hexadecimal(mantissa: u64, exponent: i32, fraction_digits: u32, precision: Option<u64>) -> Shown {
    let mut exponent = if mantissa == 0 { 0 } else { exponent + 4 * fraction_digits as i32 };
    let needed = fraction_digits.saturating_sub(mantissa.trailing_zeros() / 4);
    let places = precision.unwrap_or(needed.into());
    let kept = places.min(fraction_digits.into()) as u32;

    let (mantissa, unit) = (u128::from(mantissa), 1_u128 << (4 * (fraction_digits - kept)));
    let (mut rounded, twice_dropped) = (mantissa / unit, mantissa % unit * 2);
    rounded += u128::from(twice_dropped > unit || (twice_dropped == unit && rounded % 2 == 1));
    // The first digit of a `long double` can carry out.
    if rounded >> (4 * kept) > 0xf {
        rounded >>= 4;
        exponent += 4;
    }
    let mut digits = format!("{rounded:0width$x}", width = kept as usize + 1);
    digits.insert(1, '.');
    Shown { prefix: "0x", digits, zeros: places - u64::from(kept), exponent: format!("p{exponent:+}") }
}
