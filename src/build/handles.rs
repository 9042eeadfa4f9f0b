//! What the builders hand out. Each handle knows its builder, so that no other takes it for its own.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::ir::{self, BlockId, Const, GlobalId};

/// Tells one builder from every other in the process. It never reaches the output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner(u64);

impl Owner {
    /// Of the types that all modules share, and of what a call returns after a misuse.
    pub(super) const NONE: Self = Self(0);

    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A type. The associated constants suit any module; [`ModuleBuilder`](super::ModuleBuilder) makes the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub(super) owner: Owner,
    pub(super) id: ir::Type,
}

impl Type {
    /// `void`, the result of a function that has none.
    pub const VOID: Self = Self::shared(ir::Type::VOID);
    /// `i1`, the type of a condition.
    pub const I1: Self = Self::shared(ir::Type::I1);
    /// `i8`
    pub const I8: Self = Self::shared(ir::Type::I8);
    /// `i16`
    pub const I16: Self = Self::shared(ir::Type::I16);
    /// `i32`
    pub const I32: Self = Self::shared(ir::Type::I32);
    /// `i64`
    pub const I64: Self = Self::shared(ir::Type::I64);
    /// `float`
    pub const F32: Self = Self::shared(ir::Type::FLOAT);
    /// `double`
    pub const F64: Self = Self::shared(ir::Type::DOUBLE);
    /// `ptr`
    pub const PTR: Self = Self::shared(ir::Type::PTR);

    const fn shared(id: ir::Type) -> Self {
        Self { owner: Owner::NONE, id }
    }

    /// A shared type has one handle, so that `==` compares types.
    pub(super) fn new(owner: Owner, id: ir::Type) -> Self {
        let shared = [
            Self::VOID,
            Self::I1,
            Self::I8,
            Self::I16,
            Self::I32,
            Self::I64,
            Self::F32,
            Self::F64,
            Self::PTR,
        ];
        shared.into_iter().find(|ty| ty.id == id).unwrap_or(Self { owner, id })
    }
}

/// A constant, which all of its module may use, or a parameter or result, which only its function may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) owner: Owner,
    pub(super) id: ir::Value,
}

impl Value {
    pub(super) fn constant(owner: Owner, constant: Const) -> Self {
        Self { owner, id: ir::Value::Const(constant) }
    }

    /// Whether it can be an initializer, a member of a constant, or a case of a `switch`.
    pub fn is_constant(self) -> bool {
        self.id.as_const().is_some()
    }
}

/// A function of a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function {
    pub(super) id: GlobalId,
    pub(super) address: Value,
}

impl Function {
    /// The constant pointer to it.
    pub fn address(self) -> Value {
        self.address
    }
}

/// A global variable or constant of a module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global {
    pub(super) id: GlobalId,
    pub(super) address: Value,
}

impl Global {
    /// The constant pointer to it.
    pub fn address(self) -> Value {
        self.address
    }
}

/// A basic block of a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block {
    pub(super) owner: Owner,
    pub(super) id: BlockId,
}

/// A local variable that may be assigned many times. It takes no memory and has no address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    pub(super) owner: Owner,
    pub(super) index: usize,
}

/// What a call returns after a misuse. No builder looks at it, since they all do nothing by then.
pub(super) trait Placeholder {
    fn placeholder() -> Self;
}

macro_rules! placeholders {
    ($($ty:ty => $value:expr,)*) => {
        $(impl Placeholder for $ty {
            fn placeholder() -> Self {
                $value
            }
        })*
    };
}

placeholders! {
    () => {},
    Type => Type::VOID,
    Value => Value::constant(Owner::NONE, Const::FALSE),
    Function => Function { id: GlobalId::default(), address: Value::placeholder() },
    Global => Global { id: GlobalId::default(), address: Value::placeholder() },
    Block => Block { owner: Owner::NONE, id: BlockId::default() },
    Variable => Variable { owner: Owner::NONE, index: 0 },
}
