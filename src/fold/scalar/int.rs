//! Integer operations at any width. The operands of one operation have one width.
//!
//! Each is computed without bounds and then wrapped, so overflow is a difference between the two.

use std::cmp::Ordering;
use std::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

use num_bigint::{BigInt, BigUint};
use num_traits::Signed;

use super::{Fault, IntIntrinsic, Sign, poison_if};
use crate::ir::{Flags, Int, IntOp, IntPredicate};

/// A number with room for the true result of one operation: `i128` up to 64 bits, then `BigInt`.
trait Roomy:
    Signed
    + Clone
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn read(int: &Int, sign: Sign) -> Self;
    fn wrap(&self, width: u32) -> Int;
    fn times(self, other: Self) -> Self;
}

impl Roomy for i128 {
    #[inline]
    fn read(int: &Int, sign: Sign) -> Self {
        let value = match sign {
            Sign::Unsigned => int.to_u64().map(Self::from),
            Sign::Signed => int.to_i64().map(Self::from),
        };
        value.expect("the operands of one operation have one width")
    }

    #[inline]
    fn wrap(&self, width: u32) -> Int {
        Int::from_u64(width, *self as u64)
    }

    /// Only an unsigned product can wrap. It turns negative, so it is still seen to overflow.
    #[inline]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }
}

impl Roomy for BigInt {
    fn read(int: &Int, sign: Sign) -> Self {
        value(int, sign)
    }

    fn wrap(&self, width: u32) -> Int {
        Int::from_big(width, self)
    }

    fn times(self, other: Self) -> Self {
        self * other
    }
}

pub(super) fn value(int: &Int, sign: Sign) -> BigInt {
    match sign {
        Sign::Unsigned => int.unsigned(),
        Sign::Signed => int.signed(),
    }
}

/// The least value of a width.
pub(crate) fn least(width: u32, sign: Sign) -> Int {
    match sign {
        Sign::Unsigned => Int::from_u64(width, 0),
        Sign::Signed if width <= 64 => Int::from_u64(width, 1 << (width - 1)),
        Sign::Signed => Int::from_big(width, &(BigInt::from(1) << (width - 1))),
    }
}

/// The greatest value of a width.
pub(crate) fn greatest(width: u32, sign: Sign) -> Int {
    overflowing(IntOp::Sub, sign, &least(width, sign), &Int::from_u64(width, 1)).0
}

/// The wrapped result, and whether it differs from the true one. A divisor must not be zero, and a
/// shift must be below the width.
#[inline]
pub(crate) fn overflowing(op: IntOp, sign: Sign, a: &Int, b: &Int) -> (Int, bool) {
    if a.width() <= 64 { compute::<i128>(op, sign, a, b) } else { compute::<BigInt>(op, sign, a, b) }
}

#[inline]
fn compute<N: Roomy>(op: IntOp, sign: Sign, a: &Int, b: &Int) -> (Int, bool) {
    let (x, y) = (N::read(a, sign), N::read(b, sign));
    let amount = || shift_amount(b).expect("a shift is below the width");
    let exact = match op {
        IntOp::Add => x + y,
        IntOp::Sub => x - y,
        IntOp::Mul => x.times(y),
        IntOp::UDiv | IntOp::SDiv => x / y,
        IntOp::URem | IntOp::SRem => x % y,
        IntOp::Shl => x << amount(),
        IntOp::LShr | IntOp::AShr => x >> amount(),
        IntOp::And => x & y,
        IntOp::Or => x | y,
        IntOp::Xor => x ^ y,
    };
    let wrapped = exact.wrap(a.width());
    let overflowed = N::read(&wrapped, sign) != exact;
    (wrapped, overflowed)
}

fn shift_amount(amount: &Int) -> Result<u32, Fault> {
    amount.to_u64().filter(|&bits| bits < amount.width().into()).map(|bits| bits as u32).ok_or(Fault::Poison)
}

pub(crate) fn binary(op: IntOp, flags: Flags, a: &Int, b: &Int) -> Result<Int, Fault> {
    use IntOp::*;
    let sign = if matches!(op, SDiv | SRem | AShr) { Sign::Signed } else { Sign::Unsigned };
    if op.is_division() && (b.is_zero() || sign == Sign::Signed && overflowing(SDiv, sign, a, b).1) {
        return Err(Fault::UndefinedBehaviour);
    }
    if matches!(op, Shl | LShr | AShr) {
        shift_amount(b)?;
    }
    let (result, overflowed) = overflowing(op, sign, a, b);
    poison_if(match op {
        Add | Sub | Mul | Shl => {
            flags.contains(Flags::NUW) && overflowed
                || flags.contains(Flags::NSW) && overflowing(op, Sign::Signed, a, b).1
        }
        UDiv | SDiv => flags.contains(Flags::EXACT) && !overflowing(URem, sign, a, b).0.is_zero(),
        LShr | AShr => flags.contains(Flags::EXACT) && overflowing(Shl, sign, &result, b).0 != *a,
        Or => flags.contains(Flags::DISJOINT) && !overflowing(And, sign, a, b).0.is_zero(),
        URem | SRem | And | Xor => false,
    })?;
    Ok(result)
}

pub(crate) fn order(sign: Sign, a: &Int, b: &Int) -> Ordering {
    match sign {
        Sign::Unsigned => a.cmp(b),
        Sign::Signed => b.is_negative().cmp(&a.is_negative()).then_with(|| a.cmp(b)),
    }
}

/// How a predicate reads its operands; `None` for those of equality, to which it does not matter.
pub(crate) fn sign_of(predicate: IntPredicate) -> Option<Sign> {
    use IntPredicate::*;
    match predicate {
        Eq | Ne => None,
        Ugt | Uge | Ult | Ule => Some(Sign::Unsigned),
        Sgt | Sge | Slt | Sle => Some(Sign::Signed),
    }
}

/// Whether a predicate is true of operands that are in this order.
pub(crate) fn holds(predicate: IntPredicate, order: Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(crate) fn compare(predicate: IntPredicate, flags: Flags, a: &Int, b: &Int) -> Result<bool, Fault> {
    poison_if(flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative())?;
    Ok(holds(predicate, order(sign_of(predicate).unwrap_or(Sign::Unsigned), a, b)))
}

/// Truncates or extends.
pub(crate) fn resize(int: &Int, sign: Sign, width: u32) -> Int {
    if int.width().max(width) <= 64 {
        i128::read(int, sign).wrap(width)
    } else {
        value(int, sign).wrap(width)
    }
}

/// `trunc` and `zext` if unsigned, `sext` if signed.
pub(crate) fn cast(int: &Int, sign: Sign, flags: Flags, width: u32) -> Result<Int, Fault> {
    let result = resize(int, sign, width);
    let loses = |flag, sign| flags.contains(flag) && resize(&result, sign, int.width()) != *int;
    poison_if(loses(Flags::NUW, Sign::Unsigned) || loses(Flags::NSW, Sign::Signed))?;
    poison_if(flags.contains(Flags::NNEG) && int.is_negative())?;
    Ok(result)
}

/// `None` if the arguments do not suit the intrinsic.
pub(crate) fn intrinsic(intrinsic: IntIntrinsic, args: &[&Int]) -> Option<Result<Int, Fault>> {
    use IntIntrinsic::*;
    let width = args.first()?.width();
    let count = |count: u64| Int::from_u64(width, count);
    let are_alike = args.iter().all(|arg| arg.width() == width);
    Some(match (intrinsic, args) {
        (Abs, &[a, least_is_poison]) => {
            let (negated, is_least) = overflowing(IntOp::Sub, Sign::Signed, &count(0), a);
            let result = if a.is_negative() { negated } else { a.clone() };
            poison_if(is_least && !least_is_poison.is_zero()).map(|()| result)
        }
        (LeadingZeros | TrailingZeros, &[a, zero_is_poison]) if a.is_zero() => {
            poison_if(!zero_is_poison.is_zero()).map(|()| count(width.into()))
        }
        (LeadingZeros, &[a, _]) => {
            let used = a.to_u64().map_or_else(|| a.unsigned().bits(), |bits| (bits.ilog2() + 1).into());
            Ok(count(u64::from(width) - used))
        }
        (TrailingZeros, &[a, _]) => Ok(count(match a.to_u64() {
            Some(bits) => bits.trailing_zeros().into(),
            None => a.unsigned().trailing_zeros()?,
        })),
        _ if !are_alike => return None,
        (CountOnes, &[a]) => Ok(count(match a.to_u64() {
            Some(bits) => bits.count_ones().into(),
            None => a.unsigned().magnitude().count_ones(),
        })),
        (SwapBytes, &[a]) if width % 16 == 0 => Ok(reverse(a, u64::swap_bytes)),
        (ReverseBits, &[a]) => Ok(reverse(a, u64::reverse_bits)),
        (Min(sign), &[a, b]) => Ok(if order(sign, a, b).is_le() { a } else { b }.clone()),
        (Max(sign), &[a, b]) => Ok(if order(sign, a, b).is_ge() { a } else { b }.clone()),
        (FunnelLeft | FunnelRight, &[high, low, amount]) => {
            let amount = overflowing(IntOp::URem, Sign::Unsigned, amount, &count(width.into())).0.to_u64()?;
            Ok(funnel(high, low, if intrinsic == FunnelLeft { amount } else { u64::from(width) - amount }))
        }
        (Saturating(op, sign), &[a, b]) => saturating(op, sign, a, b),
        _ => return None,
    })
}

/// Reverses the bytes or bits of an integer, given how to do it for a word.
fn reverse(int: &Int, reverse_word: fn(u64) -> u64) -> Int {
    let width = int.width();
    let spare = width.next_multiple_of(64) - width;
    if let (..=64, Some(bits)) = (width, int.to_u64()) {
        return Int::from_u64(width, reverse_word(bits) >> spare);
    }
    let mut words = int.unsigned().magnitude().to_u64_digits();
    words.resize(width.div_ceil(64) as usize, 0);
    let bytes: Vec<u8> = words.into_iter().flat_map(|word| reverse_word(word).to_be_bytes()).collect();
    Int::from_big(width, &(BigUint::from_bytes_be(&bytes) >> spare).into())
}

/// The upper half of `high` and `low` joined and shifted left by at most their width.
fn funnel(high: &Int, low: &Int, left: u64) -> Int {
    let width = high.width();
    let shift = |op, int, bits| {
        binary(op, Flags::empty(), int, &Int::from_u64(width, bits)).unwrap_or(Int::from_u64(width, 0))
    };
    let (high, low) = (shift(IntOp::Shl, high, left), shift(IntOp::LShr, low, u64::from(width) - left));
    overflowing(IntOp::Or, Sign::Unsigned, &high, &low).0
}

fn saturating(op: IntOp, sign: Sign, a: &Int, b: &Int) -> Result<Int, Fault> {
    if op == IntOp::Shl {
        shift_amount(b)?;
    }
    let is_too_low = if sign == Sign::Signed { a.is_negative() } else { op == IntOp::Sub };
    Ok(match overflowing(op, sign, a, b) {
        (result, false) => result,
        _ if is_too_low => least(a.width(), sign),
        _ => greatest(a.width(), sign),
    })
}
