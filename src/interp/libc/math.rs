//! `math.h` for `float` and `double`.
//!
//! Results come from the `libm` crate, so they are the same on every machine. Where IEEE 754 does
//! not fix a result, its last bits may differ from glibc's.

use super::call::{Call, Errno, Reply, size};
use super::{Row, fixed};
use crate::interp::{Step, Val};
use crate::ir::FloatFormat;

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("sqrt", 1, |c| unary(c, libm::sqrt)),
    fixed("sqrtf", 1, |c| unary(c, libm::sqrtf)),
    fixed("cbrt", 1, |c| unary(c, libm::cbrt)),
    fixed("cbrtf", 1, |c| unary(c, libm::cbrtf)),
    fixed("exp", 1, |c| unary(c, libm::exp)),
    fixed("expf", 1, |c| unary(c, libm::expf)),
    fixed("exp2", 1, |c| unary(c, libm::exp2)),
    fixed("exp2f", 1, |c| unary(c, libm::exp2f)),
    fixed("expm1", 1, |c| unary(c, libm::expm1)),
    fixed("expm1f", 1, |c| unary(c, libm::expm1f)),
    fixed("log", 1, |c| unary(c, libm::log)),
    fixed("logf", 1, |c| unary(c, libm::logf)),
    fixed("log2", 1, |c| unary(c, libm::log2)),
    fixed("log2f", 1, |c| unary(c, libm::log2f)),
    fixed("log10", 1, |c| unary(c, libm::log10)),
    fixed("log10f", 1, |c| unary(c, libm::log10f)),
    fixed("log1p", 1, |c| unary(c, libm::log1p)),
    fixed("log1pf", 1, |c| unary(c, libm::log1pf)),
    fixed("sin", 1, |c| unary(c, libm::sin)),
    fixed("sinf", 1, |c| unary(c, libm::sinf)),
    fixed("cos", 1, |c| unary(c, libm::cos)),
    fixed("cosf", 1, |c| unary(c, libm::cosf)),
    fixed("tan", 1, |c| unary(c, libm::tan)),
    fixed("tanf", 1, |c| unary(c, libm::tanf)),
    fixed("asin", 1, |c| unary(c, libm::asin)),
    fixed("asinf", 1, |c| unary(c, libm::asinf)),
    fixed("acos", 1, |c| unary(c, libm::acos)),
    fixed("acosf", 1, |c| unary(c, libm::acosf)),
    fixed("atan", 1, |c| unary(c, libm::atan)),
    fixed("atanf", 1, |c| unary(c, libm::atanf)),
    fixed("sinh", 1, |c| unary(c, libm::sinh)),
    fixed("sinhf", 1, |c| unary(c, libm::sinhf)),
    fixed("cosh", 1, |c| unary(c, libm::cosh)),
    fixed("coshf", 1, |c| unary(c, libm::coshf)),
    fixed("tanh", 1, |c| unary(c, libm::tanh)),
    fixed("tanhf", 1, |c| unary(c, libm::tanhf)),
    fixed("asinh", 1, |c| unary(c, libm::asinh)),
    fixed("asinhf", 1, |c| unary(c, libm::asinhf)),
    fixed("acosh", 1, |c| acosh(c, libm::acosh)),
    fixed("acoshf", 1, |c| acosh(c, libm::acoshf)),
    fixed("atanh", 1, |c| unary(c, libm::atanh)),
    fixed("atanhf", 1, |c| unary(c, libm::atanhf)),
    fixed("erf", 1, |c| unary(c, libm::erf)),
    fixed("erff", 1, |c| unary(c, libm::erff)),
    fixed("erfc", 1, |c| unary(c, libm::erfc)),
    fixed("erfcf", 1, |c| unary(c, libm::erfcf)),
    fixed("tgamma", 1, |c| unary(c, libm::tgamma)),
    fixed("tgammaf", 1, |c| unary(c, libm::tgammaf)),
    fixed("floor", 1, |c| unary(c, libm::floor)),
    fixed("floorf", 1, |c| unary(c, libm::floorf)),
    fixed("ceil", 1, |c| unary(c, libm::ceil)),
    fixed("ceilf", 1, |c| unary(c, libm::ceilf)),
    fixed("trunc", 1, |c| unary(c, libm::trunc)),
    fixed("truncf", 1, |c| unary(c, libm::truncf)),
    fixed("round", 1, |c| unary(c, libm::round)),
    fixed("roundf", 1, |c| unary(c, libm::roundf)),
    fixed("rint", 1, |c| unary(c, libm::rint)),
    fixed("rintf", 1, |c| unary(c, libm::rintf)),
    fixed("nearbyint", 1, |c| unary(c, libm::rint)),
    fixed("nearbyintf", 1, |c| unary(c, libm::rintf)),
    fixed("pow", 2, |c| binary(c, libm::pow)),
    fixed("powf", 2, |c| binary(c, libm::powf)),
    fixed("atan2", 2, |c| binary(c, libm::atan2)),
    fixed("atan2f", 2, |c| binary(c, libm::atan2f)),
    fixed("hypot", 2, |c| binary(c, libm::hypot)),
    fixed("hypotf", 2, |c| binary(c, libm::hypotf)),
    fixed("fmod", 2, |c| binary(c, libm::fmod)),
    fixed("fmodf", 2, |c| binary(c, libm::fmodf)),
    fixed("remainder", 2, |c| binary(c, libm::remainder)),
    fixed("remainderf", 2, |c| binary(c, libm::remainderf)),
    fixed("fdim", 2, |c| binary(c, libm::fdim)),
    fixed("fdimf", 2, |c| binary(c, libm::fdimf)),
    fixed("fmin", 2, |c| extreme(c, libm::fmin)),
    fixed("fminf", 2, |c| extreme(c, libm::fminf)),
    fixed("fmax", 2, |c| extreme(c, libm::fmax)),
    fixed("fmaxf", 2, |c| extreme(c, libm::fmaxf)),
    fixed("fabs", 1, |c| Ok(Some(libm::fabs(real(c, 0)?).into_val()))),
    fixed("fabsf", 1, |c| Ok(Some(libm::fabsf(real(c, 0)?).into_val()))),
    fixed("copysign", 2, |c| Ok(Some(libm::copysign(real(c, 0)?, real(c, 1)?).into_val()))),
    fixed("copysignf", 2, |c| Ok(Some(libm::copysignf(real(c, 0)?, real(c, 1)?).into_val()))),
    fixed("fma", 3, |c| fma(c, libm::fma)),
    fixed("fmaf", 3, |c| fma(c, libm::fmaf)),
    fixed("ldexp", 2, |c| scale(c, libm::ldexp)),
    fixed("ldexpf", 2, |c| scale(c, libm::ldexpf)),
    fixed("scalbn", 2, |c| scale(c, libm::scalbn)),
    fixed("scalbnf", 2, |c| scale(c, libm::scalbnf)),
    fixed("frexp", 2, |c| frexp(c, libm::frexp)),
    fixed("frexpf", 2, |c| frexp(c, libm::frexpf)),
    fixed("modf", 2, |c| modf(c, libm::modf)),
    fixed("modff", 2, |c| modf(c, libm::modff)),
    fixed("lround llround", 1, |c| to_long(c, libm::round)),
    fixed("lroundf llroundf", 1, |c| to_long(c, libm::roundf)),
    fixed("lrint llrint", 1, |c| to_long(c, libm::rint)),
    fixed("lrintf llrintf", 1, |c| to_long(c, libm::rintf)),
];

/// Those whose NaN for a bad argument has no sign in glibc.
const WITH_POSITIVE_NAN: &[&str] = &["asin", "acos", "log10", "tgamma"];
/// Those that give zero for arguments other than zero only when they underflow.
const NEVER_ZERO: &[&str] = &["exp", "exp2", "pow", "erfc", "tgamma", "ldexp", "scalbn", "atan2"];

trait Real: num_traits::Float {
    const FORMAT: FloatFormat;
    fn of_bits(bits: u128) -> Self;
    fn bits(self) -> u128;

    fn into_val(self) -> Val {
        Val::Float(crate::ir::Float { format: Self::FORMAT, bits: self.bits() })
    }
}

impl Real for f32 {
    const FORMAT: FloatFormat = FloatFormat::Single;

    fn of_bits(bits: u128) -> Self {
        Self::from_bits(bits as u32)
    }

    fn bits(self) -> u128 {
        self.to_bits().into()
    }
}

impl Real for f64 {
    const FORMAT: FloatFormat = FloatFormat::Double;

    fn of_bits(bits: u128) -> Self {
        Self::from_bits(bits as u64)
    }

    fn bits(self) -> u128 {
        self.to_bits().into()
    }
}

fn real<T: Real>(call: &Call<'_, '_>, position: usize) -> Step<T> {
    let value = call.args[position].float()?;
    if value.format != T::FORMAT {
        return Err(call.undefined(format_args!(
            "is given a {} for a {}",
            value.format.keyword(),
            T::FORMAT.keyword()
        )));
    }
    Ok(T::of_bits(value.bits))
}

/// Sets `errno`, and picks the bits of a NaN, which the machine must not.
fn finish<T: Real>(call: &mut Call<'_, '_>, inputs: &[T], mut result: T) -> Reply {
    let name = if T::FORMAT == FloatFormat::Single { &call.name[..call.name.len() - 1] } else { call.name };
    let sets_errno = name != "fma";
    if result.is_nan() {
        // All of the exponent, and the bit below it.
        let quiet = T::infinity().bits() | T::infinity().bits() >> 1;
        let sign = if WITH_POSITIVE_NAN.contains(&name) { 0 } else { T::neg_zero().bits() };
        let given = inputs.iter().find(|input| input.is_nan());
        result = T::of_bits(quiet | given.map_or(sign, |nan| nan.bits()));
        if given.is_none() && sets_errno {
            call.set_errno(Errno::Domain)?;
        }
    } else if sets_errno && inputs.iter().all(|input| input.is_finite()) {
        let underflows = result.is_zero() && !inputs[0].is_zero() && NEVER_ZERO.contains(&name);
        if result.is_infinite() || underflows || rounds_up_from_underflow(name, inputs, result) {
            call.set_errno(Errno::Range)?;
        }
    }
    Ok(Some(result.into_val()))
}

/// glibc reports three `float` functions' results below the least subnormal, even those that round up to it.
fn rounds_up_from_underflow<T: Real>(name: &str, inputs: &[T], result: T) -> bool {
    if T::FORMAT != FloatFormat::Single || result.abs().bits() != 1 {
        return false;
    }
    let wide = |value: T| f64::from(f32::of_bits(value.bits()));
    let exact = match name {
        "exp" => libm::exp(wide(inputs[0])),
        "exp2" => libm::exp2(wide(inputs[0])),
        "pow" => libm::pow(wide(inputs[0]), wide(inputs[1])),
        _ => return false,
    };
    exact.abs() < wide(result).abs()
}

fn unary<T: Real>(call: &mut Call<'_, '_>, function: fn(T) -> T) -> Reply {
    let x = real(call, 0)?;
    finish(call, &[x], function(x))
}

fn binary<T: Real>(call: &mut Call<'_, '_>, function: fn(T, T) -> T) -> Reply {
    let (x, y) = (real(call, 0)?, real(call, 1)?);
    finish(call, &[x, y], function(x, y))
}

/// The crate gives a number for some negative arguments.
fn acosh<T: Real>(call: &mut Call<'_, '_>, function: fn(T) -> T) -> Reply {
    let x = real(call, 0)?;
    finish(call, &[x], if x < T::one() { T::nan() } else { function(x) })
}

/// Of two zeros C allows either, and glibc takes the second.
fn extreme<T: Real>(call: &mut Call<'_, '_>, function: fn(T, T) -> T) -> Reply {
    let (x, y): (T, T) = (real(call, 0)?, real(call, 1)?);
    call.machine.made_choice |= x == y && x.bits() != y.bits();
    finish(call, &[x, y], if x == y { y } else { function(x, y) })
}

fn fma<T: Real>(call: &mut Call<'_, '_>, function: fn(T, T, T) -> T) -> Reply {
    let (x, y, z) = (real(call, 0)?, real(call, 1)?, real(call, 2)?);
    finish(call, &[x, y, z], function(x, y, z))
}

fn scale<T: Real>(call: &mut Call<'_, '_>, function: fn(T, i32) -> T) -> Reply {
    let x = real(call, 0)?;
    finish(call, &[x], function(x, call.int(1)?))
}

fn frexp<T: Real>(call: &mut Call<'_, '_>, function: fn(T) -> (T, i32)) -> Reply {
    let (fraction, exponent) = function(real(call, 0)?);
    call.write_bytes(call.pointer(1)?, &exponent.to_le_bytes())?;
    Ok(Some(fraction.into_val()))
}

fn modf<T: Real>(call: &mut Call<'_, '_>, function: fn(T) -> (T, T)) -> Reply {
    let (fraction, whole) = function(real(call, 0)?);
    let target = call.pointer(1)?;
    call.machine.memory.store_scalar(target, &whole.into_val())?;
    Ok(Some(fraction.into_val()))
}

/// Out of range, this gives what x86-64 does.
fn to_long<T: Real>(call: &mut Call<'_, '_>, round: fn(T) -> T) -> Reply {
    size(round(real(call, 0)?).to_i64().unwrap_or(i64::MIN) as u64)
}
