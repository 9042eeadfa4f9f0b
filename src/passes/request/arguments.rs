//! What a request says, and what can come of it.

use crate::passes::UnknownFunction;
use crate::specialize::Declined;
use crate::text::InputError;

/// What is known of one argument of a function.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Argument {
    /// Nothing.
    Unknown,
    /// An integer, which must fit the parameter as either signed or unsigned.
    Int(i128),
    /// The nearest `float` or `double`.
    Float(f64),
    /// The address of the function of this name.
    Function(String),
    /// A pointer to these bytes.
    Bytes(Vec<u8>),
    /// A pointer to a record that has these fields, and perhaps others.
    Record(Vec<Field>),
}

/// Floats are equal if their bits are.
impl PartialEq for Argument {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) => true,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Function(a), Self::Function(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Record(a), Self::Record(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Argument {}

/// A known field of an [`Argument::Record`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub(super) offset: u32,
    pub(super) ty: FieldType,
    pub(super) value: Argument,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldType {
    Int(u32),
    F32,
    F64,
    Pointer,
}

impl Field {
    /// An integer of `bits` bits, at `offset` bytes into its record.
    pub fn int(offset: u32, bits: u32, value: impl Into<i128>) -> Self {
        Self { offset, ty: FieldType::Int(bits), value: Argument::Int(value.into()) }
    }

    /// A `float`.
    pub fn f32(offset: u32, value: f32) -> Self {
        Self { offset, ty: FieldType::F32, value: Argument::Float(value.into()) }
    }

    /// A `double`.
    pub fn f64(offset: u32, value: f64) -> Self {
        Self { offset, ty: FieldType::F64, value: Argument::Float(value) }
    }

    /// A pointer to a function, to bytes or to another record.
    pub fn pointer(offset: u32, value: Argument) -> Self {
        Self { offset, ty: FieldType::Pointer, value }
    }
}

/// Asks for a clone of a function. See [`Module::specialize`](crate::Module::specialize).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The symbol of the function.
    pub function: String,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The names of its parameters, variables or results that say where an interpreter is in its program.
    /// They are needed only where inference misses them.
    pub state: Vec<String>,
    /// A name for the clone: a free one, or that of a declaration of the same type, which then gets its body.
    pub name: Option<String>,
}

impl Request {
    /// One that names neither a state nor its clone.
    pub fn new(function: &str, arguments: &[Argument]) -> Self {
        Self { function: function.to_owned(), arguments: arguments.to_vec(), state: Vec::new(), name: None }
    }
}

/// A clone that was asked for, and is now in the module.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Specialized {
    /// Its symbol, which is external.
    pub name: String,
    /// Why it folds less than it might, as when a program has too many states. Only the first of equal requests has it.
    pub limit: Option<Declined>,
}

impl Specialized {
    /// A line that gives [`Self::limit`], if there is one.
    pub fn warning(&self) -> Option<String> {
        self.limit.map(|limit| format!("`{}` folds less than it might: {limit}", self.name.escape_debug()))
    }
}

/// Why a request has no clone. The module is then unchanged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The module is not valid.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The function is not defined, or an argument names none.
    #[error(transparent)]
    UnknownFunction(#[from] UnknownFunction),
    /// There is not one argument for each parameter.
    #[error("the function has {expected} parameters, and the request {given} arguments")]
    #[allow(missing_docs)]
    ArgumentCount { expected: usize, given: usize },
    /// An argument does not suit its parameter.
    #[error("argument {position} {cause}")]
    Argument {
        /// From 0.
        position: usize,
        /// The rest of the sentence.
        cause: String,
    },
    /// Nothing in the function has this name from [`Request::state`].
    #[error("the function has no value `%{}`; clang keeps names with `-fno-discard-value-names`", .0.escape_debug())]
    UnknownState(String),
    /// [`Request::name`] is not free.
    #[error("the clone cannot be named `{}`: that is no name, or is defined already, or has another type", .0.escape_debug())]
    NameTaken(String),
    /// The function is variadic.
    #[error("the function is variadic; ask for one that calls it")]
    Variadic,
    /// The function may have no clone.
    #[error("{}{}", .0, remedy(*.0))]
    Declined(Declined),
}

fn remedy(reason: Declined) -> &'static str {
    match reason {
        Declined::Frozen => "; clang marks every function `optnone` unless it is given `-O1` or more",
        _ => "",
    }
}
