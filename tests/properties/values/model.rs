//! A small typed language whose programs all end and have no undefined behaviour.
//!
//! A function calls only those before it, except through [`Op::Recurse`], which counts a depth down.
//! Operators, the only functions that travel as values, come first and call nothing through a value.
//! A reference to something that is missing stands for a plain constant, so that any part of a
//! program can be deleted while it shrinks.

pub use crate::syntax::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Void,
    Int(u32),
    Float,
    Double,
    /// A struct of [`PAIR_MEMBERS`], by value.
    Pair,
    /// A flag and an `i32` that may be `undef` or `poison` unless the flag is set. No other value may be.
    Maybe,
    /// The address of an operator.
    Code,
    /// The address of a closure, a struct of [`RECORD_FIELDS`]. It is never returned or put in a global.
    Record,
    /// A `Record` that may be written.
    Cell,
}

pub const BOOL: Ty = Ty::Int(1);
pub const I32: Ty = Ty::Int(32);
pub const PAIR_MEMBERS: [Ty; 2] = [I32, Ty::Double];
pub const RECORD_FIELDS: [Ty; 4] = [Ty::Code, I32, Ty::Int(8), Ty::Double];
pub const OPERATOR_PARAMS: [Ty; 2] = [Ty::Record, I32];

/// The most times that a loop goes round, and the deepest that calls recurse.
pub const MOST_TRIPS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VarId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GlobalId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(pub u32);

#[derive(Debug, Clone)]
pub struct Program {
    pub dialect: Dialect,
    pub globals: Vec<Global>,
    /// The last is `main`.
    pub functions: Vec<Function>,
}

/// A table of values, or of closures if `ty` is `Record`. One of length 1 is not an array.
#[derive(Debug, Clone)]
pub struct Global {
    pub id: GlobalId,
    pub linkage: &'static str,
    pub access: Access,
    pub ty: Ty,
    pub elements: Vec<Constant>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Constant,
    NeverWritten,
    Written,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub id: FunctionId,
    pub linkage: &'static str,
    pub attributes: &'static str,
    /// If so, its first parameter is the depth.
    pub is_recursive: bool,
    pub params: Vec<Param>,
    pub body: Vec<Stmt>,
    pub result: Expr,
}

#[derive(Debug, Clone, Copy)]
pub struct Param {
    pub var: Variable,
    pub passing: Passing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Plain,
    NoUndef,
    /// A `Cell` that is a copy of any `Record`.
    ByVal,
    /// A `Maybe` as two scalars.
    Split,
}

#[derive(Debug, Clone, Copy)]
pub struct Variable {
    pub id: VarId,
    pub ty: Ty,
    /// Whether it lives on the stack, and not in SSA values and phis.
    pub in_slot: bool,
}

#[derive(Debug, Clone)]
pub struct Stmt {
    pub action: Action,
    pub args: Vec<Expr>,
    pub blocks: Vec<Vec<Stmt>>,
}

/// What a statement does. Its `args` are in brackets.
#[derive(Debug, Clone)]
pub enum Action {
    /// `[value]`
    Let(Variable),
    /// `[value]`
    Assign(VarId),
    /// `[value]`, which is ignored if it is `Void`.
    Print,
    /// `[index, value]`
    Store(GlobalId),
    /// `[cell, value]`
    SetField(usize),
    /// `[condition]`, with two blocks.
    If,
    /// `[integer]`. Each case has a value and the position of a block. The first block is the default.
    Switch(Vec<(u128, usize)>),
    /// `[trips]`, with one block, in which this is the counter.
    Loop(VarId),
    /// `[condition, result]`
    ReturnIf,
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub ty: Ty,
    pub op: Op,
    pub args: Vec<Expr>,
}

/// What an expression computes. Its `args` are in brackets. Strings are LLVM's keywords.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Op {
    Constant(Constant),
    Var(VarId),
    /// `[a, b]`. A divisor or a shift amount is first made safe.
    Binary(&'static str),
    /// Its arguments have the type of its result.
    Intrinsic(&'static str),
    /// `[a, b]`
    Compare(&'static str),
    /// `[number]`, which is not a float if the result is an integer.
    Convert {
        signed: bool,
    },
    /// `[condition, a, b]`
    Select,
    /// `[condition, a, b]`, by a branch and a phi.
    Choose,
    /// A `Pair` or `Maybe` of its arguments, or a `Cell` on the stack.
    Build,
    /// `[pair]` or `[record]`
    Member(usize),
    /// `[a, b]` or `[double]`: a `Maybe` from an operation that can give poison.
    Checked(Risk),
    /// `[maybe, operand, fallback]`. It works on the value before it looks at the flag.
    Unwrap {
        operation: &'static str,
        freeze: bool,
    },
    /// `[index]`: a value in a table, or the address of a closure in one.
    Element(GlobalId),
    /// The arguments, after a condition if the route is `Or`.
    Call(FunctionId, Route),
    /// The arguments after the depth. It gives a plain constant once the depth has run out.
    Recurse(FunctionId),
    /// `[code, record, i32]`
    Apply,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Risk {
    SignedWrap(&'static str),
    UnsignedWrap(&'static str),
    LongShift,
    FloatToInt,
}

/// How a call finds its callee.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    ThroughSlot,
    /// It selects between the callee and this function of the same prototype.
    Or(FunctionId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Constant {
    /// Zero, or a function or closure that every program has.
    Plain,
    Bits(u128),
    Operator(FunctionId),
    Members(Vec<Constant>),
    Undef,
    Poison,
}

impl Expr {
    pub fn new(ty: Ty, op: Op, args: impl Into<Vec<Self>>) -> Self {
        Self { ty, op, args: args.into() }
    }

    pub fn constant(ty: Ty, constant: Constant) -> Self {
        Self::new(ty, Op::Constant(constant), [])
    }

    pub fn var(variable: Variable) -> Self {
        Self::new(variable.ty, Op::Var(variable.id), [])
    }
}

impl Stmt {
    pub fn new(action: Action, args: impl Into<Vec<Expr>>) -> Self {
        Self { action, args: args.into(), blocks: Vec::new() }
    }
}

impl Program {
    pub fn function(&self, id: FunctionId) -> Option<&Function> {
        self.functions.iter().find(|function| function.id == id)
    }

    pub fn global(&self, id: GlobalId) -> Option<&Global> {
        self.globals.iter().find(|global| global.id == id)
    }
}
