//! Reads numbers from a string or from standard input, with one byte of lookahead.

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Round, Status};

use super::call::{Call, Errno};
use super::ctype::is_space;
use super::stdio;
use crate::interp::{Pointer, Step};
use crate::ir::{Float, FloatFormat};

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Input,
    String(Pointer),
}

pub(super) struct Source<'s, 'c, 'm> {
    pub(super) call: &'s mut Call<'c, 'm>,
    origin: Origin,
    /// How many bytes were taken.
    pub(super) position: u64,
    /// The text seems to end at this position.
    pub(super) limit: u64,
}

/// A number, and the position after it. More may have been taken, as the `e` of `1e`.
pub(super) struct Scanned<T> {
    pub(super) value: T,
    pub(super) end: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signedness {
    Signed,
    Unsigned,
}

impl<'s, 'c, 'm> Source<'s, 'c, 'm> {
    pub(super) fn new(call: &'s mut Call<'c, 'm>, origin: Origin) -> Self {
        Self { call, origin, position: 0, limit: u64::MAX }
    }

    pub(super) fn peek(&mut self) -> Step<Option<u8>> {
        match self.origin {
            _ if self.position == self.limit => Ok(None),
            Origin::Input => stdio::peek(self.call),
            Origin::String(text) => {
                Ok(Some(self.call.read_byte(text, self.position)?).filter(|&byte| byte != 0))
            }
        }
    }

    pub(super) fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Step<Option<u8>> {
        let Some(byte) = self.peek()?.filter(|&byte| wanted(byte)) else { return Ok(None) };
        if let Origin::Input = self.origin {
            stdio::take(self.call)?;
        }
        self.position += 1;
        Ok(Some(byte))
    }

    pub(super) fn skip_space(&mut self) -> Step<()> {
        while self.take_if(is_space)?.is_some() {}
        Ok(())
    }

    /// Takes as much of a lower-case word as is there, in either case, and says if that was all.
    pub(super) fn eat(&mut self, word: &str) -> Step<bool> {
        for letter in word.bytes() {
            if self.take_if(|byte| byte.to_ascii_lowercase() == letter)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether it is a minus.
    fn sign(&mut self) -> Step<bool> {
        Ok(self.take_if(|byte| matches!(byte, b'+' | b'-'))? == Some(b'-'))
    }

    fn digits(&mut self, base: u32) -> Step<String> {
        let mut digits = String::new();
        while let Some(digit) = self.take_if(|byte| char::from(byte).is_digit(base))? {
            digits.push(digit.into());
        }
        Ok(digits)
    }

    /// Needs a base from 2 to 36, or 0 to follow the prefix. A value out of range saturates.
    pub(super) fn integer(&mut self, mut base: u32, signedness: Signedness) -> Step<Option<Scanned<u64>>> {
        let is_negative = self.sign()?;
        let zero = self.eat("0")?.then_some(Scanned { value: 0, end: self.position });
        let knows_binary = self.call.name.starts_with("__isoc23_");
        if zero.is_some() && matches!(base, 0 | 16) && self.eat("x")? {
            base = 16;
        } else if zero.is_some() && knows_binary && matches!(base, 0 | 2) && self.eat("b")? {
            base = 2;
        } else if base == 0 {
            base = if zero.is_some() { 8 } else { 10 };
        }
        let digits = self.digits(base)?;
        if digits.is_empty() {
            return Ok(zero);
        }
        let largest = match signedness {
            Signedness::Signed => i64::MAX as u64 + u64::from(is_negative),
            Signedness::Unsigned => u64::MAX,
        };
        let value = match u64::from_str_radix(&digits, base) {
            Ok(value) if value <= largest && is_negative => value.wrapping_neg(),
            Ok(value) if value <= largest => value,
            _ => self.call.set_errno(Errno::Range).map(|()| largest)?,
        };
        Ok(Some(Scanned { value, end: self.position }))
    }

    /// Needs the format of `float`, `double` or `long double`.
    pub(super) fn float(&mut self, format: FloatFormat) -> Step<Option<Scanned<Float>>> {
        let bits = match format {
            FloatFormat::Single => self.float_bits::<Single>()?,
            FloatFormat::X87 => self.float_bits::<X87DoubleExtended>()?,
            _ => self.float_bits::<Double>()?,
        };
        Ok(bits.map(|Scanned { value: bits, end }| Scanned { value: Float { format, bits }, end }))
    }

    fn float_bits<F: rustc_apfloat::Float>(&mut self) -> Step<Option<Scanned<u128>>> {
        let is_negative = self.sign()?;
        let magnitude = match self.peek()? {
            Some(b'i' | b'I') => self.infinity::<F>()?,
            Some(b'n' | b'N') => self.nan()?,
            _ => self.finite()?,
        };
        let signed = |value: F| if is_negative { -value } else { value };
        Ok(magnitude.map(|Scanned { value, end }| Scanned { value: signed(value).to_bits(), end }))
    }

    fn infinity<F: rustc_apfloat::Float>(&mut self) -> Step<Option<Scanned<F>>> {
        if !self.eat("inf")? {
            return Ok(None);
        }
        let short_end = self.position;
        let end = if self.eat("inity")? { self.position } else { short_end };
        Ok(Some(Scanned { value: F::INFINITY, end }))
    }

    fn nan<F: rustc_apfloat::Float>(&mut self) -> Step<Option<Scanned<F>>> {
        if !self.eat("nan")? {
            return Ok(None);
        }
        let plain = Scanned { value: F::NAN, end: self.position };
        if !self.eat("(")? {
            return Ok(Some(plain));
        }
        let number = self.integer_without_sign()?;
        while self.take_if(|byte| byte.is_ascii_alphanumeric() || byte == b'_')?.is_some() {}
        let payload = number.filter(|number| number.end == self.position).map(|number| number.value.into());
        Ok(Some(if self.eat(")")? { Scanned { value: F::qnan(payload), end: self.position } } else { plain }))
    }

    fn integer_without_sign(&mut self) -> Step<Option<Scanned<u64>>> {
        match self.peek()? {
            Some(b'0'..=b'9') => self.integer(0, Signedness::Unsigned),
            _ => Ok(None),
        }
    }

    fn finite<F: rustc_apfloat::Float>(&mut self) -> Step<Option<Scanned<F>>> {
        let has_zero = self.eat("0")?;
        let zero_end = self.position;
        let is_hexadecimal = has_zero && self.eat("x")?;
        let (prefix, base, marker) = if is_hexadecimal { ("0x", 16, "p") } else { ("", 10, "e") };
        let whole = self.digits(base)?;
        let fraction = if self.eat(".")? { self.digits(base)? } else { String::new() };
        if whole.is_empty() && fraction.is_empty() && (is_hexadecimal || !has_zero) {
            return Ok(has_zero.then_some(Scanned { value: F::ZERO, end: zero_end }));
        }
        let (mut exponent, mut end) = (0, self.position);
        if self.eat(marker)? {
            let (is_negative, digits) = (self.sign()?, self.digits(10)?);
            if !digits.is_empty() {
                let size = i64::from(digits.parse().unwrap_or(u32::MAX));
                (exponent, end) = (if is_negative { -size } else { size }, self.position);
            }
        }
        if whole.len() + fraction.len() > MAX_DIGITS {
            return Err(self.call.unsupported(format_args!("of a number with over {MAX_DIGITS} digits")));
        }
        // As the text is that short, anything further out overflows or vanishes just the same.
        let exponent = exponent.clamp(-MAX_EXPONENT, MAX_EXPONENT);
        let text = format!("{prefix}0{whole}.{fraction}0{marker}{exponent}");
        self.call.machine.burn((text.len() as u64 + exponent.unsigned_abs() / 8).pow(2))?;
        let parsed = F::from_str_r(&text, Round::NearestTiesToEven)
            .map_err(|error| self.call.unsupported(format_args!("of this number: {}", error.0)))?;
        if parsed.status.intersects(Status::OVERFLOW | Status::UNDERFLOW) {
            self.call.set_errno(Errno::Range)?;
        }
        Ok(Some(Scanned { value: parsed.value, end }))
    }
}

/// `rustc_apfloat` keeps exponents in 16 bits, and these two keep its sums in range.
const MAX_DIGITS: usize = 1_500;
const MAX_EXPONENT: i64 = 23_000;
