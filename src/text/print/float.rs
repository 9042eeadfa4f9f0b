//! Floating-point literals, in the forms that LLVM 14 to 23 all read.

use std::io::Write;

use super::spell::push_hex;
use crate::ir::{Float, FloatFormat};

pub(super) fn push_float(out: &mut Vec<u8>, Float { format, bits }: Float) {
    let (prefix, bits, digits) = match format {
        FloatFormat::Single => return push_double(out, widen(bits as u32)),
        FloatFormat::Double => return push_double(out, bits as u64),
        FloatFormat::Half => (b"0xH", bits, 4),
        FloatFormat::BFloat => (b"0xR", bits, 4),
        FloatFormat::X87 => (b"0xK", bits, 20),
        // These two are written with the low half first.
        FloatFormat::Quad => (b"0xL", bits.rotate_left(64), 32),
        FloatFormat::DoubleDouble => (b"0xM", bits.rotate_left(64), 32),
    };
    out.extend_from_slice(prefix);
    push_hex(out, bits, digits);
}

/// The `double` that a `float` is written as.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    // The processor would make a signalling NaN quiet.
    let (sign, payload) = (u64::from(bits >> 31), u64::from(bits & 0x7f_ffff));
    sign << 63 | 0x7ff << 52 | payload << 29
}

fn push_double(out: &mut Vec<u8>, bits: u64) {
    let (value, start) = (f64::from_bits(bits), out.len());
    if value.is_normal() || value == 0.0 {
        write!(out, "{value:.6e}").expect("a vector takes any write");
        let decimal = str::from_utf8(&out[start..]).expect("a number is ASCII");
        if decimal.parse().map(f64::to_bits) == Ok(bits) {
            let (mantissa, exponent) = decimal.split_once('e').expect("the format has an exponent");
            let exponent: i32 = exponent.parse().expect("an exponent is an integer");
            out.truncate(start + mantissa.len());
            return write!(out, "e{exponent:+03}").expect("a vector takes any write");
        }
        out.truncate(start);
    }
    out.extend_from_slice(b"0x");
    push_hex(out, bits.into(), 16);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(format: FloatFormat, bits: impl Into<u128>) -> String {
        let mut out = Vec::new();
        push_float(&mut out, Float { format, bits: bits.into() });
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn decimals_are_used_only_when_they_give_the_same_bits() {
        assert_eq!(text(FloatFormat::Double, 0.1f64.to_bits()), "1.000000e-01");
        assert_eq!(text(FloatFormat::Double, (-0.0f64).to_bits()), "-0.000000e+00");
        assert_eq!(text(FloatFormat::Double, 1e100f64.to_bits()), "1.000000e+100");
        assert_eq!(text(FloatFormat::Double, f64::INFINITY.to_bits()), "0x7FF0000000000000");
        assert_eq!(text(FloatFormat::Single, 0.1f32.to_bits()), "0x3FB99999A0000000");
    }

    #[test]
    fn a_signalling_nan_stays_signalling() {
        assert_eq!(text(FloatFormat::Single, 0x7fa0_0001u32), "0x7FF4000020000000");
    }

    #[test]
    fn wide_formats_order_their_halves_as_llvm_does() {
        assert_eq!(text(FloatFormat::Quad, 0x3fff_u128 << 112 | 1), "0xL00000000000000013FFF000000000000");
        assert_eq!(text(FloatFormat::DoubleDouble, 1f64.to_bits()), "0xM3FF00000000000000000000000000000");
        assert_eq!(text(FloatFormat::X87, 0x3fff_8000_0000_0000_0001_u128), "0xK3FFF8000000000000001");
    }
}
