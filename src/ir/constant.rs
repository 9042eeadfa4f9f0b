//! Interned constants.

use super::{Flags, Float, GlobalId, Int, Metadata, Name, Operator, Symbol, Type};
use crate::support::Interner;

/// An interned constant. Two are equal when they have one type and are written alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Const(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub(crate) ty: Type,
    pub(crate) kind: ConstKind,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum ConstKind {
    /// Of an integer or byte type.
    Int(Int),
    Float(Float),
    /// The null pointer.
    Null,
    /// `zeroinitializer`, of a type that is not an integer, float or pointer.
    Zero,
    Undef,
    Poison,
    /// The token `none`.
    NoToken,
    Global(GlobalId),
    /// The members of a struct, array or vector.
    Aggregate(Box<[Const]>),
    /// An array of `i8` written as `c"..."`.
    Bytes(Box<[u8]>),
    Splat(Const),
    Expr(Box<ConstExpr>),
    BlockAddress {
        function: GlobalId,
        block: Name,
    },
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    PtrAuth(Box<[Const]>),
    /// The callee of a call to inline assembly.
    InlineAsm(Box<InlineAsm>),
    /// An argument of type `metadata`.
    Metadata(Metadata),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ConstExpr {
    pub(crate) operator: Operator,
    pub(crate) flags: Flags,
    pub(crate) operands: Box<[Const]>,
    pub(crate) in_range: Option<InRange>,
}

/// The two spellings of `inrange` on a constant `getelementptr`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum InRange {
    /// Up to LLVM 18: the position of the marked operand.
    Operand(u32),
    /// The bounds as they are written. LLVM cuts them to the width of an index, and no pass reads them.
    Bytes(Symbol, Symbol),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct InlineAsm {
    /// The words between `asm` and the code, such as `sideeffect`, as written.
    pub(crate) qualifiers: Symbol,
    /// Without quotes or escapes.
    pub(crate) code: Symbol,
    /// Without quotes or escapes.
    pub(crate) constraints: Symbol,
}

#[derive(Debug)]
pub(crate) struct Constants(Interner<Constant>);

impl Const {
    pub(crate) const FALSE: Self = Self(0);
    pub(crate) const TRUE: Self = Self(1);

    /// For the key of a set whose order never shows.
    pub(crate) fn id(self) -> u32 {
        self.0
    }
}

impl From<bool> for Const {
    fn from(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

impl Default for Constants {
    fn default() -> Self {
        let constants = Self(Interner::default());
        for value in [false, true] {
            let interned = constants.intern(Type::I1, ConstKind::Int(Int::from_u64(1, value.into())));
            assert_eq!(interned, value.into(), "the fixed constants are interned in order");
        }
        constants
    }
}

impl Constants {
    pub(crate) fn intern(&self, ty: Type, kind: ConstKind) -> Const {
        Const(self.0.intern(Constant { ty, kind }))
    }

    pub(super) fn settle(&mut self) {
        self.0.settle();
    }

    /// A constant expression without flags. Nothing is folded.
    pub(crate) fn expr(&self, ty: Type, operator: Operator, operands: &[Const]) -> Const {
        let expr = ConstExpr { operator, flags: Flags::empty(), operands: operands.into(), in_range: None };
        self.intern(ty, ConstKind::Expr(Box::new(expr)))
    }

    #[inline]
    pub(crate) fn get(&self, constant: Const) -> &Constant {
        self.0.get(constant.0)
    }

    #[inline]
    pub(crate) fn kind(&self, constant: Const) -> &ConstKind {
        &self.get(constant).kind
    }

    #[inline]
    pub(crate) fn ty(&self, constant: Const) -> Type {
        self.get(constant).ty
    }

    #[inline]
    pub(crate) fn as_int(&self, constant: Const) -> Option<&Int> {
        match self.kind(constant) {
            ConstKind::Int(int) => Some(int),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn as_global(&self, constant: Const) -> Option<GlobalId> {
        match *self.kind(constant) {
            ConstKind::Global(global) => Some(global),
            _ => None,
        }
    }

    /// Whether a constant is a number or null, as most are, and so names no global.
    #[inline]
    pub(crate) fn is_plain(&self, constant: Const) -> bool {
        matches!(self.kind(constant), ConstKind::Int(_) | ConstKind::Null | ConstKind::Float(_))
    }

    /// Every constant that has ever been made, in no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Constant> {
        self.0.iter()
    }

    /// The constants that `constant` is directly made of.
    #[inline]
    pub(crate) fn parts(&self, constant: Const) -> &[Const] {
        match self.kind(constant) {
            ConstKind::Aggregate(parts) | ConstKind::PtrAuth(parts) => parts,
            ConstKind::Expr(expr) => &expr.operands,
            ConstKind::Splat(element) => std::slice::from_ref(element),
            _ => &[],
        }
    }
}
