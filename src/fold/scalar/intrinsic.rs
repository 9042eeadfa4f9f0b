//! The intrinsics that are pure and safe to speculate, by name.

use std::cmp::Ordering;

use rustc_apfloat::Round;

use super::Sign;
use crate::ir::IntOp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Int(IntIntrinsic),
    Float(FloatIntrinsic),
    /// `*.with.overflow`.
    Overflowing(IntOp, Sign),
    /// `scmp` and `ucmp`.
    Compare(Sign),
    IsFpClass,
    /// Gives its first argument.
    Expect,
}

/// Those whose result has the type of their first argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IntIntrinsic {
    Abs,
    Min(Sign),
    Max(Sign),
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    FunnelLeft,
    FunnelRight,
    Saturating(IntOp, Sign),
}

/// Those whose arguments and result all have one type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FloatIntrinsic {
    Abs,
    CopySign,
    Round(Round),
    Sqrt,
    Fma,
    /// May or may not be fused.
    MulAdd,
    /// `minnum` and `maxnum`: the argument that compares so to the other.
    PickNum(Ordering),
    /// `minimum` and `maximum`.
    Pick(Ordering),
    /// `minimumnum` and `maximumnum`.
    PickNumber(Ordering),
}

impl Intrinsic {
    pub(crate) const SQUARE_ROOT: Self = Self::Float(FloatIntrinsic::Sqrt);

    /// `name` is that of the function, such as `llvm.smax.i32`.
    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        use {FloatIntrinsic as F, IntIntrinsic as I, Sign::*};
        // The commonest intrinsics by far are about memory, and need no closer look.
        let is_about_memory = |name: &[u8]| name.starts_with(b"lifetime.") || name.starts_with(b"mem");
        let name = name.strip_prefix(b"llvm.").filter(|name| !is_about_memory(name))?;
        let mut name = str::from_utf8(name).ok()?;
        // Each suffix that names a type has a digit, and no part of these names has one.
        while let Some((stem, suffix)) = name.rsplit_once('.')
            && suffix.contains(|letter: char| letter.is_ascii_digit())
        {
            name = stem;
        }
        Some(match name {
            "abs" => Self::Int(I::Abs),
            "smin" => Self::Int(I::Min(Signed)),
            "umin" => Self::Int(I::Min(Unsigned)),
            "smax" => Self::Int(I::Max(Signed)),
            "umax" => Self::Int(I::Max(Unsigned)),
            "ctpop" => Self::Int(I::CountOnes),
            "ctlz" => Self::Int(I::LeadingZeros),
            "cttz" => Self::Int(I::TrailingZeros),
            "bswap" => Self::Int(I::SwapBytes),
            "bitreverse" => Self::Int(I::ReverseBits),
            "fshl" => Self::Int(I::FunnelLeft),
            "fshr" => Self::Int(I::FunnelRight),
            "sadd.sat" => Self::Int(I::Saturating(IntOp::Add, Signed)),
            "uadd.sat" => Self::Int(I::Saturating(IntOp::Add, Unsigned)),
            "ssub.sat" => Self::Int(I::Saturating(IntOp::Sub, Signed)),
            "usub.sat" => Self::Int(I::Saturating(IntOp::Sub, Unsigned)),
            "sshl.sat" => Self::Int(I::Saturating(IntOp::Shl, Signed)),
            "ushl.sat" => Self::Int(I::Saturating(IntOp::Shl, Unsigned)),
            "sadd.with.overflow" => Self::Overflowing(IntOp::Add, Signed),
            "uadd.with.overflow" => Self::Overflowing(IntOp::Add, Unsigned),
            "ssub.with.overflow" => Self::Overflowing(IntOp::Sub, Signed),
            "usub.with.overflow" => Self::Overflowing(IntOp::Sub, Unsigned),
            "smul.with.overflow" => Self::Overflowing(IntOp::Mul, Signed),
            "umul.with.overflow" => Self::Overflowing(IntOp::Mul, Unsigned),
            "scmp" => Self::Compare(Signed),
            "ucmp" => Self::Compare(Unsigned),
            "expect" | "expect.with.probability" => Self::Expect,
            "is.fpclass" => Self::IsFpClass,
            "fabs" => Self::Float(F::Abs),
            "copysign" => Self::Float(F::CopySign),
            "floor" => Self::Float(F::Round(Round::TowardNegative)),
            "ceil" => Self::Float(F::Round(Round::TowardPositive)),
            "trunc" => Self::Float(F::Round(Round::TowardZero)),
            "round" => Self::Float(F::Round(Round::NearestTiesToAway)),
            "roundeven" | "rint" | "nearbyint" => Self::Float(F::Round(Round::NearestTiesToEven)),
            "sqrt" => Self::Float(F::Sqrt),
            "fma" => Self::Float(F::Fma),
            "fmuladd" => Self::Float(F::MulAdd),
            "minnum" => Self::Float(F::PickNum(Ordering::Less)),
            "maxnum" => Self::Float(F::PickNum(Ordering::Greater)),
            "minimum" => Self::Float(F::Pick(Ordering::Less)),
            "maximum" => Self::Float(F::Pick(Ordering::Greater)),
            "minimumnum" => Self::Float(F::PickNumber(Ordering::Less)),
            "maximumnum" => Self::Float(F::PickNumber(Ordering::Greater)),
            _ => return None,
        })
    }
}
