//! The pure operations, which instructions and constant expressions share.

use super::Type;
use super::keyword::keyword_enum;

/// An operation whose result depends only on its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    FNeg,
    Int(IntOp),
    Float(FloatOp),
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    /// Operands: condition, if true, if false.
    Select,
    Freeze,
    /// Operands: pointer, indices.
    GetElementPtr {
        source: Type,
    },
    /// Operands: vector, index.
    ExtractElement,
    /// Operands: vector, element, index.
    InsertElement,
    /// Operands: vector, vector, mask.
    ShuffleVector,
    /// Operands: aggregate, then the indices as unsigned `i32` constants.
    ExtractValue,
    /// Operands: aggregate, member, then the indices as unsigned `i32` constants.
    InsertValue,
}

keyword_enum! {
    /// An operation on two integers. `U` reads them as unsigned, and `S` as signed.
    pub enum IntOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

impl IntOp {
    pub(crate) fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

keyword_enum! {
    /// An operation on two floating-point numbers.
    pub enum FloatOp {
        Add = "fadd",
        Sub = "fsub",
        Mul = "fmul",
        Div = "fdiv",
        Rem = "frem",
    }
}

keyword_enum! {
    /// A conversion of a value to another type.
    pub enum CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        BitCast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }
}

keyword_enum! {
    /// What an `icmp` asks. `U` reads the operands as unsigned, and `S` as signed.
    pub enum IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

keyword_enum! {
    /// What an `fcmp` asks. If an operand is a NaN, an ordered (`O`) one is false and an unordered (`U`) one true.
    pub enum FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

bitflags::bitflags! {
    /// The keywords that qualify an instruction or a constant expression.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub(crate) struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
        /// On a `landingpad`.
        const CLEANUP = 1 << 19;
        /// On an `atomicrmw` of a vector.
        const ELEMENTWISE = 1 << 20;
        /// Every fast-math flag.
        const FAST = 0x7f << 8;
    }
}
