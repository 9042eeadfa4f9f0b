//! Floating-point operations, exact to the bit, in the default environment.
//!
//! `None` means that there is no one answer: the format is `ppc_fp128`, an `x86_fp80` has an encoding
//! that the hardware never makes, or LLVM leaves a choice. A NaN result is one of those allowed.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float as Arithmetic, FloatConvert, Round, Status, StatusAnd};

use super::{Fault, FloatIntrinsic, Sign, int, poison_if};
use crate::ir::{Flags, Float, FloatFormat, FloatOp, FloatPredicate, Int};

/// Evaluates `$body` with `$type` as the arithmetic of a format.
macro_rules! in_format {
    ($format:expr, $type:ident => $body:expr) => {
        in_format!($format, $type, $body, Half Half, BFloat BFloat, Single Single, Double Double,
            X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $type:ident, $body:expr, $($variant:ident $arithmetic:ty),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $type = $arithmetic;
                $body
            })*
            FloatFormat::DoubleDouble => None,
        }
    };
}

/// A result, with what would make it differ under other rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rounded {
    pub(crate) value: Float,
    /// Nothing was lost to rounding.
    pub(crate) exact: bool,
    /// The result or a step towards it was so small that it could be flushed to zero.
    pub(crate) tiny: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    SignalingNan,
    QuietNan,
    Infinite,
    Normal,
    Denormal,
    Zero,
}

impl Class {
    pub(crate) fn is_nan(self) -> bool {
        matches!(self, Self::SignalingNan | Self::QuietNan)
    }
}

fn decode<F: Arithmetic>(float: Float) -> Option<F> {
    // The leading bit of an `x86_fp80` is explicit, and must agree with the exponent.
    let is_odd =
        float.format == FloatFormat::X87 && (float.bits >> 63 & 1 == 0) != (float.bits >> 64 & 0x7fff == 0);
    (!is_odd).then(|| F::from_bits(float.bits))
}

fn encode<F: Arithmetic>(format: FloatFormat, StatusAnd { status, value }: StatusAnd<F>) -> Rounded {
    Rounded {
        value: Float { format, bits: value.to_bits() },
        exact: !status.contains(Status::INEXACT),
        tiny: status.contains(Status::UNDERFLOW) || value.is_denormal() || value.is_smallest_normalized(),
    }
}

fn sign_bit(format: FloatFormat) -> u128 {
    1 << (format.width() - 1)
}

pub(crate) fn classify(float: Float) -> Option<Class> {
    in_format!(float.format, F => decode::<F>(float).map(|value| match value.category() {
        Category::NaN if value.is_signaling() => Class::SignalingNan,
        Category::NaN => Class::QuietNan,
        Category::Infinity => Class::Infinite,
        Category::Normal if value.is_denormal() => Class::Denormal,
        Category::Normal => Class::Normal,
        Category::Zero => Class::Zero,
    }))
}

/// `llvm.is.fpclass`.
pub(crate) fn is_in_classes(float: Float, mask: u64) -> Option<bool> {
    let by_sign =
        |negative, positive| if float.bits & sign_bit(float.format) != 0 { negative } else { positive };
    let bit = match classify(float)? {
        Class::SignalingNan => 0,
        Class::QuietNan => 1,
        Class::Infinite => by_sign(2, 9),
        Class::Normal => by_sign(3, 8),
        Class::Denormal => by_sign(4, 7),
        Class::Zero => by_sign(5, 6),
    };
    Some(mask >> bit & 1 == 1)
}

/// Whether fast-math flags make poison of an operation that has this operand or result.
pub(crate) fn is_ruled_out(flags: Flags, class: Class) -> bool {
    flags.contains(Flags::NNAN) && class.is_nan() || flags.contains(Flags::NINF) && class == Class::Infinite
}

pub(crate) fn negate(float: Float) -> Option<Float> {
    classify(float).map(|_| Float { bits: float.bits ^ sign_bit(float.format), ..float })
}

pub(crate) fn binary(op: FloatOp, a: Float, b: Float) -> Option<Rounded> {
    in_format!(a.format, F => {
        let (x, y) = (decode::<F>(a)?, decode::<F>(b)?);
        Some(encode(a.format, match op {
            FloatOp::Add => x + y,
            FloatOp::Sub => x - y,
            FloatOp::Mul => x * y,
            FloatOp::Div => x / y,
            FloatOp::Rem => x.c_fmod(y),
        }))
    })
}

pub(crate) fn compare(predicate: FloatPredicate, a: Float, b: Float) -> Option<bool> {
    use FloatPredicate::*;
    let order = in_format!(a.format, F => Some(decode::<F>(a)?.partial_cmp(&decode(b)?)))?;
    Some(match order {
        None => matches!(predicate, Uno | Ueq | Ugt | Uge | Ult | Ule | Une | True),
        Some(Ordering::Less) => matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        Some(Ordering::Equal) => matches!(predicate, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
        Some(Ordering::Greater) => matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
    })
}

/// Exact, since `fp128` holds every value of the other formats.
fn widen(float: Float) -> Option<Quad> {
    in_format!(float.format, F => Some(decode::<F>(float)?.convert(&mut false).value))
}

/// `fptrunc` and `fpext`.
pub(crate) fn convert(float: Float, format: FloatFormat) -> Option<Rounded> {
    let wide = widen(float)?;
    in_format!(format, F => Some(encode::<F>(format, wide.convert(&mut false))))
}

/// `uitofp` and `sitofp`.
pub(crate) fn from_int(int: &Int, sign: Sign, format: FloatFormat) -> Option<Rounded> {
    // Far more bits than any format keeps. Those below them matter only in whether one is set.
    const KEPT: u64 = 126;
    let value = int::value(int, sign);
    let dropped = value.bits().saturating_sub(KEPT);
    let sticky = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let magnitude = (value.magnitude() >> dropped).to_i128()? | i128::from(sticky);
    let top = if value < BigInt::ZERO { -magnitude } else { magnitude };
    in_format!(format, F => {
        let StatusAnd { status, value } = F::from_i128(top);
        let scaled = value.scalbn(dropped as i32);
        Some(encode(format, if scaled.is_infinite() { Status::INEXACT } else { status }.and(scaled)))
    })
}

/// `fptoui` and `fptosi`.
pub(crate) fn to_int(float: Float, sign: Sign, width: u32) -> Option<Result<Int, Fault>> {
    let wide = widen(float)?;
    if !wide.is_finite() {
        return Some(Err(Fault::Poison));
    }
    // Scaling a large value down to 120 bits drops only zeros.
    let scale = if wide.is_zero() { 0 } else { (wide.ilogb() - 120).max(0) };
    let value = BigInt::from(wide.scalbn(-scale).to_i128(128).value) << scale;
    let result = Int::from_big(width, &value);
    Some(poison_if(int::value(&result, sign) != value).map(|()| result))
}

/// `None` also if the arguments do not suit the intrinsic.
pub(crate) fn intrinsic(intrinsic: FloatIntrinsic, args: &[Float]) -> Option<Rounded> {
    use FloatIntrinsic::*;
    let format = args.first()?.format;
    if args.iter().any(|&arg| arg.format != format || classify(arg).is_none()) {
        return None;
    }
    let sign = sign_bit(format);
    let moved = |bits| Some(Rounded { value: Float { format, bits }, exact: true, tiny: false });
    match (intrinsic, args) {
        (Abs, &[a]) => moved(a.bits & !sign),
        (CopySign, &[a, b]) => moved(a.bits & !sign | b.bits & sign),
        (Round(mode), &[a]) => round(a, mode),
        (Sqrt, &[a]) => square_root(a),
        (Fma, &[a, b, c]) => {
            in_format!(format, F => Some(encode(format, decode::<F>(a)?.mul_add(decode(b)?, decode(c)?))))
        }
        (MulAdd, &[a, b, c]) => {
            let (fused, product) = (self::intrinsic(Fma, args)?, binary(FloatOp::Mul, a, b)?);
            let agree = binary(FloatOp::Add, product.value, c)?.value == fused.value;
            agree.then_some(Rounded { tiny: fused.tiny || product.tiny, ..fused })
        }
        (PickNum(wanted) | Pick(wanted) | PickNumber(wanted), &[a, b]) => {
            let (x, y) = (widen(a)?, widen(b)?);
            let is_signaling = |float| classify(float) == Some(Class::SignalingNan);
            let are_unlike_zeros = x.is_zero() && y.is_zero() && a != b;
            match (intrinsic, x.partial_cmp(&y)) {
                // What these give has changed between versions of LLVM.
                (PickNum(_), _) if are_unlike_zeros || is_signaling(a) || is_signaling(b) => None,
                (Pick(_), None) => binary(FloatOp::Add, a, b),
                (_, None) if x.is_nan() && y.is_nan() => binary(FloatOp::Add, a, b),
                (_, None) => moved(if x.is_nan() { b.bits } else { a.bits }),
                (_, Some(order)) => {
                    let order = order.then(y.is_negative().cmp(&x.is_negative()));
                    moved(if order == wanted { a.bits } else { b.bits })
                }
            }
        }
        _ => None,
    }
}

fn round(float: Float, mode: Round) -> Option<Rounded> {
    let format = float.format;
    let rounded = in_format!(format, F => Some(encode(format, decode::<F>(float)?.round_to_integral(mode))))?;
    // The integer is the true result, not an approximation of it.
    Some(Rounded { exact: true, ..rounded })
}

/// IEEE 754 fixes the result, so the host's is right. Other formats are not supported.
fn square_root(float: Float) -> Option<Rounded> {
    let bits = match float.format {
        FloatFormat::Single => f32::from_bits(float.bits as u32).sqrt().to_bits().into(),
        FloatFormat::Double => f64::from_bits(float.bits as u64).sqrt().to_bits().into(),
        _ => return None,
    };
    let value = Float { bits, ..float };
    let square = binary(FloatOp::Mul, value, value)?;
    Some(Rounded { value, exact: square.exact && square.value == float, tiny: false })
}
