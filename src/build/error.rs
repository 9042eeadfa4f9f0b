//! What a misuse of a builder gives.

use std::fmt;
use std::panic::Location;

/// A call in the user's code.
pub(super) type Caller = &'static Location<'static>;

/// The first rule that the calls to a builder broke.
///
/// ```
/// use fnspec::Linkage;
/// use fnspec::build::{BuildErrorKind, ModuleBuilder, Type};
///
/// let module = ModuleBuilder::new();
/// let ty = module.function_type(Type::I32, &[]);
/// let mut f = module.define(module.declare_function("f", ty, Linkage::External));
/// f.ret(module.int(Type::I64, 0));
/// let error = f.finish().unwrap_err();
/// assert_eq!(error.kind(), BuildErrorKind::InvalidOperand);
/// assert_eq!(error.function(), Some("f"));
/// assert_eq!(error.message(), "the function returns `i32`, but this returns `i64`");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BuildError {
    pub(super) kind: BuildErrorKind,
    pub(super) message: String,
    pub(super) function: Option<String>,
    pub(super) location: Caller,
}

/// The rule behind a [`BuildError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BuildErrorKind {
    /// A type, constant or global belongs to another [`ModuleBuilder`](super::ModuleBuilder).
    OtherModule,
    /// A value, block or variable belongs to another function.
    OtherFunction,
    /// A name is empty, holds a NUL, or is reserved by LLVM.
    InvalidName,
    /// Two globals have one name.
    DuplicateName,
    /// The triple or the data layout cannot be used.
    InvalidTarget,
    /// The module that is to be extended is not valid, or has typed pointers.
    InvalidModule,
    /// A type cannot exist, or cannot be used here.
    InvalidType,
    /// A constant does not fit its type, or a value that must be constant is not.
    InvalidConstant,
    /// The linkage does not suit the global.
    InvalidLinkage,
    /// The attribute does not suit the function, or contradicts another.
    InvalidAttribute,
    /// An operand has the wrong type or is out of range.
    InvalidOperand,
    /// A call has too few or too many arguments.
    ArgumentCount,
    /// Something was added to a block after its terminator.
    AfterTerminator,
    /// A block has no terminator.
    Unterminated,
    /// A branch leads to the entry block.
    BranchToEntry,
    /// Some path reaches a use of a value without passing its definition.
    NotDominated,
    /// Some path reaches a use of a variable without passing any definition.
    UndefinedVariable,
    /// A function or a global variable was defined twice.
    DefinedTwice,
    /// A linkage needs a definition that was never given, or a function was never finished.
    NeverDefined,
}

impl BuildError {
    /// The rule that was broken.
    pub fn kind(&self) -> BuildErrorKind {
        self.kind
    }

    /// The cause, without the function and the location.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name of the function at fault, if the fault is in one.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The call in your code that broke the rule, or that made the thing at fault.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.location)?;
        if let Some(function) = &self.function {
            write!(f, "in `@{}`: ", function.escape_debug())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for BuildError {}

/// A [`BuildError`] on its way out.
#[derive(Debug)]
pub(super) struct Misuse {
    kind: BuildErrorKind,
    message: String,
    /// Set if the fault lies with an earlier call than the one that found it.
    location: Option<Caller>,
}

pub(super) type Built<T = ()> = Result<T, Misuse>;

impl BuildErrorKind {
    pub(super) fn because(self, message: impl Into<String>) -> Misuse {
        Misuse { kind: self, message: message.into(), location: None }
    }
}

impl Misuse {
    pub(super) fn at(self, location: Caller) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(super) fn into_error(self, function: Option<String>, found_by: Caller) -> BuildError {
        let Self { kind, message, location } = self;
        BuildError { kind, message, function, location: location.unwrap_or(found_by) }
    }
}

/// Returns a misuse of the given kind unless the rule holds.
macro_rules! require {
    ($rule:expr, $kind:ident, $($message:tt)+) => {
        if !$rule {
            return Err($crate::build::BuildErrorKind::$kind.because(format!($($message)+)));
        }
    };
}
pub(super) use require;

pub(super) fn check_name(name: &str, of: &str) -> Built {
    require!(!name.is_empty(), InvalidName, "the name of {of} cannot be empty");
    require!(!name.contains('\0'), InvalidName, "the name of {of} cannot hold a NUL, as {name:?} does");
    Ok(())
}
