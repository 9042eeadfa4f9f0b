//! Interprocedural function specialization for LLVM textual IR.

#![warn(missing_debug_implementations, unnameable_types)]

// Each module uses only those above it.
mod support;

mod ir;

mod text;

mod fold;

mod analysis;

mod verify;

pub mod view;

pub mod build;

mod cost;

mod memory;

mod solver;

mod rewrite;

mod compose;

mod profile;

mod interp;

mod specialize;

mod explain;

mod passes;

mod partition;

mod check;

#[cfg(feature = "jit")]
pub mod jit;

mod report;

pub use check::{CheckOptions, Difference, Doubt, Summary, Verdict};
pub use compose::LinkError;
pub use explain::Hint;
pub use interp::{
    Datum, Ending, Entry, HostCall, HostError, Interpreter, Limits, Place, Pointer, Run, Streams,
};
pub use ir::{CastOp, FloatOp, FloatPredicate, IntOp, IntPredicate, Linkage, Module};
#[doc(hidden)]
pub use partition::HIDDEN_FLAG;
pub use partition::{Origin, Partition, PartitionError, partition};
#[doc(hidden)]
pub use passes::is_c_library_symbol;
pub use passes::{
    Argument, Event, Field, OptimizeError, Options, Pass, Refusal, Report, Request, Specialized,
    UnknownFunction, UnknownPass, UnmatchedAllocator,
};
pub use profile::{Profile, ProfileError, ProfileFit, RecorderError};
pub use specialize::{
    Binding, CallSite, Decision, Declined, Estimate, Evidence, Folded, Guard, Location, Outcome,
    SourceLocation, Step, Trained, TrainedKind,
};
pub use support::SharedString;
pub use text::InputError;

// The Rust in these pages runs as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(all(doctest, feature = "jit"))]
#[doc = include_str!("../docs/tutorial.md")]
struct TutorialPage;
