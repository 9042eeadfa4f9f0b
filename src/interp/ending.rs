//! How a run ends.

use std::{fmt, io};

use super::Datum;
use crate::text::InputError;

/// How many frames of a call stack are shown.
const SHOWN_FRAMES: usize = 12;

/// What came of running a module.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// Why it stopped.
    pub ending: Ending,
    /// Its standard output, unless that went to a stream.
    pub output: Vec<u8>,
    /// The fuel that it used: one for each instruction, and more for bulk work.
    pub steps: u64,
    /// Where it stopped, innermost call first. Empty if it returned.
    pub stack: Vec<Place>,
    /// What [`Profile::parse`](crate::Profile::parse) reads, if the module records a profile. No file is written.
    pub profile: Option<Vec<u8>>,
}

/// An instruction that was running.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The function's name, without its `@`.
    pub function: String,
    /// The instruction, as LLVM writes it.
    pub instruction: String,
    /// Its line in the text that the module was parsed from, unless a pass made it.
    pub line: Option<usize>,
    /// Which module holds it: 0 for the one that was run, then the linked ones in their order.
    pub module: usize,
}

/// Why a run stopped.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The entry returned, with its result if it has one.
    Returned(Option<Datum>),
    /// The program called `exit` with this status.
    Exited(i32),
    /// The program called `abort`, or trapped.
    Aborted,
    /// The program did what LLVM gives no meaning, as described.
    UndefinedBehaviour(String),
    /// It reached [`Limits::fuel`](super::Limits::fuel).
    OutOfFuel,
    /// It reached [`Limits::call_depth`](super::Limits::call_depth).
    TooDeep,
    /// It reached [`Limits::memory`](super::Limits::memory).
    OutOfMemory,
    /// It needed this symbol, which nothing defines.
    Missing(String),
    /// It needed this feature, which the interpreter lacks.
    Unsupported(String),
    /// The entry is not there, or does not take the arguments given.
    BadEntry(String),
    /// A host function failed with this message.
    HostFailed(String),
    /// A stream failed.
    Io(io::ErrorKind),
    /// A module is not valid.
    Invalid(InputError),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(None) => f.write_str("returned"),
            Self::Returned(Some(result)) => write!(f, "returned {result}"),
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Aborted => f.write_str("aborted"),
            Self::UndefinedBehaviour(what) => write!(f, "undefined behaviour: {what}"),
            Self::OutOfFuel => f.write_str("ran out of fuel"),
            Self::TooDeep => f.write_str("reached the limit on the depth of calls"),
            Self::OutOfMemory => f.write_str("reached the limit on memory"),
            Self::Missing(name) => write!(f, "needs `@{}`, which nothing defines", name.escape_debug()),
            Self::Unsupported(what) => write!(f, "the interpreter does not support {what}"),
            Self::BadEntry(why) => f.write_str(why),
            Self::HostFailed(message) => write!(f, "a host function failed: {message}"),
            Self::Io(kind) => write!(f, "a stream failed: {kind}"),
            Self::Invalid(error) => write!(f, "the module is invalid: {error}"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.function.escape_debug())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.instruction)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ending.fmt(f)?;
        for place in self.stack.iter().take(SHOWN_FRAMES) {
            write!(f, "\n  in {place}")?;
        }
        match self.stack.len().saturating_sub(SHOWN_FRAMES) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more calls"),
        }
    }
}

/// An ending on its way out. It is boxed to keep every step's result small.
#[derive(Debug)]
pub(super) struct Stop(pub(super) Box<Ending>);

pub(super) type Step<T> = Result<T, Stop>;

impl Stop {
    #[cold]
    pub(super) fn undefined(what: impl Into<String>) -> Self {
        Ending::UndefinedBehaviour(what.into()).into()
    }

    #[cold]
    pub(super) fn unsupported(what: impl Into<String>) -> Self {
        Ending::Unsupported(what.into()).into()
    }
}

impl From<Ending> for Stop {
    fn from(ending: Ending) -> Self {
        Self(Box::new(ending))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Ending::Io(error.kind()).into()
    }
}
