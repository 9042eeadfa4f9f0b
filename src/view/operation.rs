//! The pure operations and their flags, which instructions and constant expressions share.

use super::{Type, Value, View};
use crate::ir::{CastOp, Flags, FloatOp, FloatPredicate, IntOp, IntPredicate, Operator, keyword_enum};

/// An operation whose result depends only on its operands, which are in the order of the text.
///
/// The instruction or constant that holds it has the type of the result, and the flags.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation<'m> {
    /// Arithmetic or logic on two integers.
    Int(IntOp, Value<'m>, Value<'m>),
    /// Arithmetic on two floats.
    Float(FloatOp, Value<'m>, Value<'m>),
    /// `fneg`.
    FloatNegate(Value<'m>),
    /// A conversion to the type of the result.
    Cast(CastOp, Value<'m>),
    /// `icmp`, of integers or pointers.
    IntCompare(IntPredicate, Value<'m>, Value<'m>),
    /// `fcmp`.
    FloatCompare(FloatPredicate, Value<'m>, Value<'m>),
    /// `select`: the condition, the result if it is true, and the result if it is false.
    Select(Value<'m>, Value<'m>, Value<'m>),
    /// `freeze`.
    Freeze(Value<'m>),
    /// `getelementptr`.
    #[non_exhaustive]
    GetElementPtr {
        /// The type that the first index steps over, and that the others go into.
        source: Type<'m>,
        /// The address to start from.
        pointer: Value<'m>,
        /// Signed. That of a struct's field is a constant.
        indices: Vec<Value<'m>>,
    },
    /// `extractelement`: the vector and the index.
    ExtractElement(Value<'m>, Value<'m>),
    /// `insertelement`: the vector, the element and the index.
    InsertElement(Value<'m>, Value<'m>, Value<'m>),
    /// `shufflevector`: two vectors and the mask.
    ShuffleVector(Value<'m>, Value<'m>, Value<'m>),
    /// `extractvalue`: the aggregate and the path to the member.
    ExtractValue(Value<'m>, Vec<u32>),
    /// `insertvalue`: the aggregate, the member and the path to it.
    InsertValue(Value<'m>, Value<'m>, Vec<u32>),
}

impl<'m> Operation<'m> {
    pub(super) fn new(view: View<'m>, operator: Operator, operands: &[Value<'m>]) -> Self {
        let path = |indices: &[Value]| indices.iter().map(|&index| member_index(index)).collect();
        match operator {
            Operator::Int(op) => Self::Int(op, operands[0], operands[1]),
            Operator::Float(op) => Self::Float(op, operands[0], operands[1]),
            Operator::FNeg => Self::FloatNegate(operands[0]),
            Operator::Cast(op) => Self::Cast(op, operands[0]),
            Operator::ICmp(predicate) => Self::IntCompare(predicate, operands[0], operands[1]),
            Operator::FCmp(predicate) => Self::FloatCompare(predicate, operands[0], operands[1]),
            Operator::Select => Self::Select(operands[0], operands[1], operands[2]),
            Operator::Freeze => Self::Freeze(operands[0]),
            Operator::GetElementPtr { source } => Self::GetElementPtr {
                source: Type::new(view, source),
                pointer: operands[0],
                indices: operands[1..].to_vec(),
            },
            Operator::ExtractElement => Self::ExtractElement(operands[0], operands[1]),
            Operator::InsertElement => Self::InsertElement(operands[0], operands[1], operands[2]),
            Operator::ShuffleVector => Self::ShuffleVector(operands[0], operands[1], operands[2]),
            Operator::ExtractValue => Self::ExtractValue(operands[0], path(&operands[1..])),
            Operator::InsertValue => Self::InsertValue(operands[0], operands[1], path(&operands[2..])),
        }
    }
}

fn member_index(index: Value) -> u32 {
    let Value::Constant(index) = index else { unreachable!("the index of a member is a constant") };
    let index = index.as_integer().and_then(|index| index.to_u64()?.try_into().ok());
    index.expect("the index of a member is an `i32`")
}

/// Declares [`Flag`], with the bit that the IR has for each variant.
macro_rules! flags {
    ($($variant:ident = $text:literal $bit:ident,)*) => {
        keyword_enum! {
            /// A keyword that qualifies an instruction or a constant expression.
            ///
            /// `fast` shows as all the flags that it stands for, and `inbounds` comes with the `nusw` that it implies.
            pub enum Flag { $($variant = $text,)* }
        }

        const BITS: &[(Flag, Flags)] = &[$((Flag::$variant, Flags::$bit),)*];
    };
}

flags! {
    InBounds = "inbounds" INBOUNDS,
    NoUnsignedSignedWrap = "nusw" NUSW,
    NoUnsignedWrap = "nuw" NUW,
    NoSignedWrap = "nsw" NSW,
    Exact = "exact" EXACT,
    Disjoint = "disjoint" DISJOINT,
    NonNegative = "nneg" NNEG,
    SameSign = "samesign" SAMESIGN,
    Reassociate = "reassoc" REASSOC,
    NoNans = "nnan" NNAN,
    NoInfinities = "ninf" NINF,
    NoSignedZeros = "nsz" NSZ,
    Reciprocal = "arcp" ARCP,
    Contract = "contract" CONTRACT,
    ApproximateFunctions = "afn" AFN,
    Volatile = "volatile" VOLATILE,
    Weak = "weak" WEAK,
    Elementwise = "elementwise" ELEMENTWISE,
    InAlloca = "inalloca" INALLOCA,
    SwiftError = "swifterror" SWIFTERROR,
    Cleanup = "cleanup" CLEANUP,
}

pub(super) fn list_flags(mut flags: Flags) -> Vec<Flag> {
    if flags.contains(Flags::INBOUNDS) {
        flags |= Flags::NUSW;
    }
    BITS.iter().filter(|&&(_, bit)| flags.contains(bit)).map(|&(flag, _)| flag).collect()
}

#[cfg(test)]
mod tests {
    use super::{Flags, list_flags};

    #[test]
    fn every_flag_of_the_ir_is_shown() {
        assert_eq!(list_flags(Flags::all()).len() as u32, Flags::all().bits().count_ones());
    }
}
