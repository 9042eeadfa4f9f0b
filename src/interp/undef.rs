//! Arithmetic on values with undefined bits, as C makes when it sets one bit-field of a fresh struct.
//!
//! A bit of a result is defined only if it is the same for every choice. Where that is hard to tell,
//! it counts as undefined. Flags are ignored, since some choice usually satisfies them.

use std::rc::Rc;

use super::{Step, Stop, Val};
use crate::fold::scalar::{Sign, int};
use crate::ir::{Flags, Int, IntOp, IntPredicate};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Partial {
    /// Zero wherever `unknown` is set.
    pub(crate) bits: Int,
    pub(crate) unknown: Int,
}

fn wrapping(op: IntOp, a: &Int, b: &Int) -> Int {
    int::overflowing(op, Sign::Unsigned, a, b).0
}

fn and(a: &Int, b: &Int) -> Int {
    wrapping(IntOp::And, a, b)
}

fn or(a: &Int, b: &Int) -> Int {
    wrapping(IntOp::Or, a, b)
}

fn not(a: &Int) -> Int {
    wrapping(IntOp::Xor, a, &Int::from_i64(a.width(), -1))
}

impl Val {
    /// A scalar with every bit undefined.
    pub(super) fn undef(width: u32) -> Self {
        Self::partly(&Int::from_u64(width, 0), Int::from_i64(width, -1))
    }

    /// An integer, with the bits in `unknown` undefined.
    pub(super) fn partly(bits: &Int, unknown: Int) -> Self {
        if unknown.is_zero() {
            return Self::Int(bits.clone());
        }
        Self::Undef(Rc::new(Partial { bits: and(bits, &not(&unknown)), unknown }))
    }
}

impl Partial {
    /// The bits of any scalar but poison.
    pub(crate) fn of(value: &Val) -> Option<Self> {
        let defined = |bits: Int| Self { unknown: Int::from_u64(bits.width(), 0), bits };
        match value {
            Val::Int(int) => Some(defined(int.clone())),
            Val::Float(float) => Some(defined(Int::from_big(float.format.width(), &float.bits.into()))),
            Val::Pointer(pointer) => Some(defined(Int::from_u64(64, pointer.address))),
            Val::Undef(partial) => Some(Self::clone(partial)),
            Val::Poison | Val::Aggregate(_) => None,
        }
    }

    /// Whether every value that `other` may be is one that this may be.
    pub(crate) fn allows(&self, other: &Self) -> bool {
        let known = not(&self.unknown);
        self.bits.width() == other.bits.width()
            && and(&other.unknown, &known).is_zero()
            && and(&other.bits, &known) == self.bits
    }

    pub(super) fn binary(op: IntOp, a: &Self, b: &Self) -> Step<Val> {
        let (width, either) = (a.bits.width(), or(&a.unknown, &b.unknown));
        let is_zero = |value: &Self| value.bits.is_zero() && value.unknown.is_zero();
        let unknown = match op {
            IntOp::And => and(&either, &and(&a.greatest(), &b.greatest())),
            IntOp::Or => and(&either, &not(&or(&a.bits, &b.bits))),
            IntOp::Xor => either,
            IntOp::Mul if is_zero(a) || is_zero(b) => Int::from_u64(width, 0),
            // A carry may run upwards from the lowest undefined bit.
            IntOp::Add | IntOp::Sub | IntOp::Mul => {
                or(&either, &wrapping(IntOp::Sub, &Int::from_u64(width, 0), &either))
            }
            IntOp::Shl | IntOp::LShr | IntOp::AShr => {
                let shift = |bits| int::binary(op, Flags::empty(), bits, &b.greatest());
                return Ok(match (shift(&a.bits), shift(&a.unknown)) {
                    (Ok(bits), Ok(unknown)) if b.unknown.is_zero() => Val::partly(&bits, unknown),
                    (Ok(_), _) => Val::undef(width),
                    _ => Val::Poison,
                });
            }
            _ if b.bits.is_zero() => {
                return Err(Stop::undefined("the divisor is zero, or undefined so that it may be"));
            }
            _ => return Ok(Val::undef(width)),
        };
        Ok(Val::partly(&wrapping(op, &a.bits, &b.bits), unknown))
    }

    /// A value that may be this or `other`.
    pub(super) fn either(&self, other: &Self) -> Val {
        let unknown = or(&or(&self.unknown, &other.unknown), &wrapping(IntOp::Xor, &self.bits, &other.bits));
        Val::partly(&self.bits, unknown)
    }

    pub(super) fn greatest(&self) -> Int {
        or(&self.bits, &self.unknown)
    }

    /// The least and the greatest value.
    fn bounds(&self, sign: Sign) -> [Int; 2] {
        let open_sign = and(&self.unknown, &int::least(self.bits.width(), sign));
        [&self.bits, &self.greatest()].map(|bound| wrapping(IntOp::Xor, bound, &open_sign))
    }

    pub(super) fn compare(predicate: IntPredicate, a: &Self, b: &Self) -> Val {
        let Some(sign) = int::sign_of(predicate) else {
            let differ = and(&wrapping(IntOp::Xor, &a.bits, &b.bits), &not(&or(&a.unknown, &b.unknown)));
            return if differ.is_zero() { Val::undef(1) } else { Val::bool(predicate == IntPredicate::Ne) };
        };
        let ([a_least, a_greatest], [b_least, b_greatest]) = (a.bounds(sign), b.bounds(sign));
        let holds = |a, b| int::holds(predicate, int::order(sign, a, b));
        let at_one_end = holds(&a_least, &b_greatest);
        if at_one_end == holds(&a_greatest, &b_least) { Val::bool(at_one_end) } else { Val::undef(1) }
    }

    pub(super) fn resize(&self, sign: Sign, width: u32) -> Val {
        Val::partly(&int::resize(&self.bits, sign, width), int::resize(&self.unknown, sign, width))
    }
}
