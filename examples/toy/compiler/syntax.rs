//! What a program is made of, and how a fault in one is told.

use std::fmt;

/// A line and a column in characters, both from 1.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct Error {
    place: Place,
    message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Place {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { place: self, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.place.line, self.place.column, self.message)
    }
}

impl std::error::Error for Error {}

#[derive(Debug, Clone, PartialEq)]
pub enum Ty {
    Int,
    Bool,
    /// Of integers.
    List,
    Fn(Box<Signature>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => f.write_str("int"),
            Self::Bool => f.write_str("bool"),
            Self::List => f.write_str("list"),
            Self::Fn(signature) => {
                let params: Vec<_> = signature.params.iter().map(Self::to_string).collect();
                write!(f, "fn({}) -> {}", params.join(", "), signature.result)
            }
        }
    }
}

pub struct Program<'s> {
    pub functions: Vec<(&'s str, Function<'s>)>,
    pub statements: Vec<Statement<'s>>,
}

/// A top-level function or a lambda.
pub struct Function<'s> {
    pub place: Place,
    pub params: Vec<&'s str>,
    pub signature: Signature,
    pub body: Expr<'s>,
    /// The names in the body, other than the parameters. A lambda captures the local ones.
    pub mentions: Vec<&'s str>,
}

pub enum Statement<'s> {
    Let(&'s str, Expr<'s>),
    Print(Expr<'s>),
}

pub struct Expr<'s> {
    pub place: Place,
    pub kind: Box<Kind<'s>>,
}

pub enum Kind<'s> {
    Int(i64),
    Bool(bool),
    Name(&'s str),
    List(Vec<Expr<'s>>),
    Binary(Operator, Expr<'s>, Expr<'s>),
    Call(Expr<'s>, Vec<Expr<'s>>),
    Lambda(Function<'s>),
    Block(Vec<Statement<'s>>, Expr<'s>),
    If { condition: Expr<'s>, then: Expr<'s>, otherwise: Expr<'s> },
    Match { list: Expr<'s>, empty: Expr<'s>, head: &'s str, tail: &'s str, otherwise: Expr<'s> },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Prepend,
}
