//! Translates the intrinsics that front ends and LLVM's first passes leave in scalar code.

use cranelift_codegen::ir::{self as clif, InstBuilder, TrapCode};
use smallvec::smallvec;

use super::function::{Parts, Translator};
use super::layout::Scalar;
use super::{Lowered, unsupported};
use crate::ir::{Inst, IntOp, IntPredicate};

/// They only tell an optimizer something.
const HINTS: [&str; 6] =
    ["lifetime.", "assume", "experimental.noalias.", "donothing", "sideeffect", "prefetch"];

/// The math library has them under these names.
const MATH: [&str; 10] = ["sin", "cos", "tan", "pow", "exp", "exp2", "log", "log2", "log10", "round"];

impl Translator<'_, '_, '_> {
    /// `name` lacks its `llvm.`.
    pub(super) fn intrinsic(&mut self, name: &str, call: &Inst) -> Lowered<Parts> {
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            return Ok(Parts::new());
        }
        let (stem, args) = (name.split('.').next().unwrap_or(name), self.all_parts(call.args())?);
        let scalars = call
            .args()
            .iter()
            .map(|&arg| self.program.layout.scalar(self.type_of(arg)))
            .collect::<Lowered<Vec<_>>>()?;
        let result = match (stem, &scalars[..]) {
            ("memcpy" | "memmove" | "memset", &[_, second, length, _]) => {
                let second = if stem == "memset" {
                    self.resize(second, Scalar::Int(32), args[1], false)
                } else {
                    args[1]
                };
                let args = [args[0], second, self.resize(length, Scalar::Int(64), args[2], false)];
                // LLVM's `memcpy` may copy an object onto itself.
                return self.call_host(if stem == "memset" { stem } else { "memmove" }, &args, None);
            }
            ("trap" | "debugtrap" | "ubsantrap", _) => {
                let always = self.literal(Scalar::Int(1), 1);
                self.builder.ins().trapnz(always, TrapCode::unwrap_user(1));
                return Ok(Parts::new());
            }
            ("expect", _) => args[0],
            (_, &[scalar @ Scalar::Int(_), _]) if name.contains(".with.overflow.") => {
                return self.with_overflow(name, scalar, args[0], args[1]);
            }
            (_, &[scalar @ Scalar::Int(width), ..]) => {
                self.on_integers(name, stem, (scalar, width), &args)?
            }
            (_, &[scalar, ..]) => self.on_floats(name, stem, scalar, &args)?,
            _ => return refuse(name),
        };
        Ok(smallvec![result])
    }

    fn on_integers(
        &mut self,
        name: &str,
        stem: &str,
        (scalar, width): (Scalar, u32),
        args: &[clif::Value],
    ) -> Lowered<clif::Value> {
        let is_whole = width == scalar.register().bits();
        let mut choose = |predicate, a, b| {
            let is_first = self.compare(predicate, scalar, a, b);
            Ok(self.builder.ins().select(is_first, a, b))
        };
        Ok(match (stem, args) {
            ("smin", &[a, b]) => return choose(IntPredicate::Slt, a, b),
            ("smax", &[a, b]) => return choose(IntPredicate::Sgt, a, b),
            ("umin", &[a, b]) => return choose(IntPredicate::Ult, a, b),
            ("umax", &[a, b]) => return choose(IntPredicate::Ugt, a, b),
            ("abs", &[value, _]) => {
                let value = self.signed(scalar, value);
                let result = self.builder.ins().iabs(value);
                self.trim(scalar, result)
            }
            ("uadd" | "usub" | "sadd" | "ssub", &[a, b]) if name[stem.len()..].starts_with(".sat.") => {
                let parts = self.with_overflow(name, scalar, a, b)?;
                let bound = match stem {
                    "uadd" => self.literal(scalar, u64::MAX >> (64 - width)),
                    "usub" => self.literal(scalar, 0),
                    // A signed sum or difference overflows on the side of its first operand.
                    _ => {
                        let [last, most] =
                            [u64::from(width) - 1, (1 << (width - 1)) - 1].map(|it| self.literal(scalar, it));
                        let sign = self.integer(IntOp::AShr, scalar, a, last);
                        self.builder.ins().bxor(sign, most)
                    }
                };
                self.builder.ins().select(parts[1], bound, parts[0])
            }
            ("ctpop", &[value]) => self.builder.ins().popcnt(value),
            ("ctlz", &[value, _]) if is_whole => self.builder.ins().clz(value),
            ("cttz", &[value, _]) if is_whole => self.builder.ins().ctz(value),
            ("bswap", &[value]) if is_whole => self.builder.ins().bswap(value),
            ("bitreverse", &[value]) if is_whole => self.builder.ins().bitrev(value),
            ("fshl" | "fshr", &[high, low, count]) if is_whole => {
                // The other half is shifted in two steps, so that a count of 0 takes nothing of it.
                let (rest, one) = (self.builder.ins().bnot(count), self.literal(scalar, 1));
                let [(own, along), (other, against)] = if stem == "fshl" {
                    [(high, IntOp::Shl), (low, IntOp::LShr)]
                } else {
                    [(low, IntOp::LShr), (high, IntOp::Shl)]
                };
                let (own, other) =
                    (self.integer(along, scalar, own, count), self.integer(against, scalar, other, one));
                let other = self.integer(against, scalar, other, rest);
                self.builder.ins().bor(own, other)
            }
            _ => return refuse(name),
        })
    }

    fn on_floats(
        &mut self,
        name: &str,
        stem: &str,
        scalar: Scalar,
        args: &[clif::Value],
    ) -> Lowered<clif::Value> {
        Ok(match (stem, args) {
            ("sqrt", &[value]) => self.builder.ins().sqrt(value),
            ("fabs", &[value]) => self.builder.ins().fabs(value),
            ("copysign", &[value, sign]) => self.builder.ins().fcopysign(value, sign),
            ("floor", &[value]) => self.builder.ins().floor(value),
            ("ceil", &[value]) => self.builder.ins().ceil(value),
            ("trunc", &[value]) => self.builder.ins().trunc(value),
            ("rint" | "nearbyint" | "roundeven", &[value]) => self.builder.ins().nearest(value),
            ("minimum", &[a, b]) => self.builder.ins().fmin(a, b),
            ("maximum", &[a, b]) => self.builder.ins().fmax(a, b),
            ("fmuladd", &[a, b, c]) => {
                let product = self.builder.ins().fmul(a, b);
                self.builder.ins().fadd(product, c)
            }
            ("minnum", _) => self.call_math("fmin", scalar, args)?,
            ("maxnum", _) => self.call_math("fmax", scalar, args)?,
            _ if stem == "fma" || MATH.contains(&stem) => self.call_math(stem, scalar, args)?,
            _ => return refuse(name),
        })
    }

    fn with_overflow(
        &mut self,
        name: &str,
        scalar: Scalar,
        a: clif::Value,
        b: clif::Value,
    ) -> Lowered<Parts> {
        let next = self.builder.ins();
        let (result, overflows) = match name.split('.').next() {
            _ if scalar != Scalar::Int(scalar.register().bits()) => return refuse(name),
            Some("sadd") => next.sadd_overflow(a, b),
            Some("uadd") => next.uadd_overflow(a, b),
            Some("ssub") => next.ssub_overflow(a, b),
            Some("usub") => next.usub_overflow(a, b),
            Some("smul") => next.smul_overflow(a, b),
            Some("umul") => next.umul_overflow(a, b),
            _ => return refuse(name),
        };
        Ok(smallvec![result, overflows])
    }
}

fn refuse<T>(name: &str) -> Lowered<T> {
    unsupported(format!("the intrinsic `llvm.{name}`"))
}
