//! The values of integer and floating-point literals.

use num_bigint::BigInt;
use num_traits::One;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{FloatConvert, Round, Status};

use crate::ir::{Float, FloatFormat, Int};
use crate::text::lexer::hexadecimal;

/// More digits than the exact value of any float has. Rounding takes quadratic time.
const MAX_FLOAT_BYTES: usize = 20_000;

/// The most bits in the magnitude of an integer literal. Reading and printing take quadratic time.
const MAX_LITERAL_BITS: u64 = 1 << 16;

const DOUBLE_PRECISION: usize = f64::MANTISSA_DIGITS as usize;

/// What is wrong with a literal. `{}` stands for its type.
type Cause = &'static str;

const MALFORMED: Cause = "this is not a valid literal of type {}";
const TOO_LARGE: Cause = "a literal must be nearer to zero than 2^65536, even for {}";
const INEXACT: Cause = "this value cannot be held exactly by {}";

/// A decimal, `u0x` or `s0x` literal. As in LLVM, one that is too large wraps around.
pub(super) fn integer(text: &[u8], width: u32) -> Result<Int, Cause> {
    let value = match text {
        [sign @ (b'u' | b's'), b'0', b'x', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => {
            let value = BigInt::parse_bytes(digits, 16).ok_or(MALFORMED)?;
            // The highest bit that is set counts as the sign.
            if *sign == b's' && value.bits() > 0 { &value - (BigInt::one() << value.bits()) } else { value }
        }
        [b'-', digits @ ..] => -low_digits(digits, width)?,
        digits => low_digits(digits, width)?,
    };
    let int = Int::from_big(width, &value);
    if int.signed().bits() > MAX_LITERAL_BITS { Err(TOO_LARGE) } else { Ok(int) }
}

/// Only the last `width` digits matter, since `10^width` is a multiple of `2^width`.
fn low_digits(digits: &[u8], width: u32) -> Result<BigInt, Cause> {
    let digits = &digits[digits.len().saturating_sub(width as usize)..];
    // Each digit adds more than a bit.
    let (high, low) = digits.split_at(digits.len().saturating_sub(MAX_LITERAL_BITS as usize));
    if high.iter().any(|&digit| digit != b'0') {
        return Err(TOO_LARGE);
    }
    BigInt::parse_bytes(low, 10).ok_or(MALFORMED)
}

pub(super) fn float(text: &[u8], format: FloatFormat) -> Result<Float, Cause> {
    let bits = match text {
        [b'f', b'0', b'x', digits @ ..] if digits.len() as u32 == format.width() / 4 => {
            hexadecimal(digits).ok_or(MALFORMED)?
        }
        [b'0', b'x', letter @ b'H'..=b'R', digits @ ..] => {
            lettered(*letter, digits, format).ok_or(MALFORMED)?
        }
        [b'0', b'x', digits @ ..] if !digits.contains(&b'.') => {
            narrowed(hexadecimal(digits).filter(|bits| bits >> 64 == 0).ok_or(MALFORMED)?, format)?
        }
        [b'f', ..] => return Err("this has the wrong number of digits for {}"),
        _ => spelled_out(str::from_utf8(text).expect("a number is ASCII"), format)?,
    };
    Ok(Float { format, bits })
}

/// `0xH`, `0xR`, `0xK`, `0xL` or `0xM`, which each belong to one format.
fn lettered(letter: u8, digits: &[u8], format: FloatFormat) -> Option<u128> {
    let part = |digits: &[u8]| if digits.is_empty() { Some(0) } else { hexadecimal(digits) };
    match (letter, format, digits.len()) {
        (b'H', FloatFormat::Half, _) | (b'R', FloatFormat::BFloat, _) => {
            hexadecimal(digits).filter(|bits| bits >> 16 == 0)
        }
        (b'K', FloatFormat::X87, len @ 1..=20) => {
            let (high, low) = digits.split_at(len.min(4));
            Some(part(high)? << 64 | part(low)?)
        }
        // The low half comes first.
        (b'L', FloatFormat::Quad, len @ 1..=32) | (b'M', FloatFormat::DoubleDouble, len @ 1..=32) => {
            let (low, high) = digits.split_at(if len < 16 { 0 } else { 16 });
            Some(part(high)? << 64 | part(low)?)
        }
        _ => None,
    }
}

/// The bits of a `double`, which also stand for the same value in any narrower format.
fn narrowed(bits: u128, format: FloatFormat) -> Result<u128, Cause> {
    match format {
        FloatFormat::Double => Ok(bits),
        FloatFormat::Single => narrowed_to::<Single>(bits),
        FloatFormat::Half => narrowed_to::<Half>(bits),
        FloatFormat::BFloat => narrowed_to::<BFloat>(bits),
        _ => Err(MALFORMED),
    }
}

fn narrowed_to<F: rustc_apfloat::Float>(bits: u128) -> Result<u128, Cause>
where
    Double: FloatConvert<F>,
{
    use rustc_apfloat::Float as _;
    let double = Double::from_bits(bits);
    if double.is_nan() {
        // A conversion would make a signalling NaN quiet.
        let (payload, dropped) =
            (bits & ((1 << (Double::PRECISION - 1)) - 1), Double::PRECISION - F::PRECISION);
        let narrow = bits >> 63 << (F::BITS - 1) | F::INFINITY.to_bits() | payload >> dropped;
        return if payload.trailing_zeros() as usize >= dropped { Ok(narrow) } else { Err(INEXACT) };
    }
    let mut inexact = false;
    let narrow: F = double.convert(&mut inexact).value;
    if inexact { Err(INEXACT) } else { Ok(narrow.to_bits()) }
}

/// A literal that gives a value rather than bits. It is rounded to the nearest.
fn spelled_out(text: &str, format: FloatFormat) -> Result<u128, Cause> {
    match format {
        // Before LLVM 23, a `double` that is out of range became infinite or zero.
        FloatFormat::Double => match text.parse::<f64>() {
            Ok(value) => Ok(value.to_bits().into()),
            Err(_) => rounded::<Double>(text),
        },
        FloatFormat::Half => rounded::<Half>(text),
        FloatFormat::BFloat => rounded::<BFloat>(text),
        FloatFormat::Single => rounded::<Single>(text),
        FloatFormat::X87 => rounded::<X87DoubleExtended>(text),
        FloatFormat::Quad => rounded::<Quad>(text),
        FloatFormat::DoubleDouble => rounded::<DoubleDouble>(text),
    }
}

fn rounded<F: rustc_apfloat::Float>(text: &str) -> Result<u128, Cause> {
    let magnitude = text.trim_start_matches(['+', '-']);
    let value = match magnitude.split_once('(') {
        Some((kind, payload)) => {
            let payload = payload.strip_prefix("0x").and_then(|payload| payload.strip_suffix(')'));
            let payload = payload.and_then(|digits| hexadecimal(digits.as_bytes())).ok_or(MALFORMED)?;
            match kind {
                // LLVM reads a `ppc_fp128` as one wide float, then rounds its first half to a `double`.
                _ if F::PRECISION == 2 * DOUBLE_PRECISION => F::qnan(Some(payload >> DOUBLE_PRECISION)),
                "snan" => F::snan(Some(payload)),
                _ => F::qnan(Some(payload)),
            }
        }
        None if magnitude == "qnan" => F::NAN,
        None if magnitude == "inf" => F::INFINITY,
        None if text.len() > MAX_FLOAT_BYTES => return Err("this has too many digits for {}"),
        None => {
            let read = F::from_str_r(magnitude, Round::NearestTiesToEven).map_err(|_| MALFORMED)?;
            if read.status.contains(Status::OVERFLOW) {
                return Err("this value is too large for {}");
            }
            read.value
        }
    };
    Ok(if text.starts_with('-') { -value } else { value }.to_bits())
}
