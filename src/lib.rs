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

mod interp;

mod solver;

mod rewrite;

mod specialize;

mod passes;

mod check;

pub use check::{CheckOptions, Difference, Doubt, Summary, Verdict};
pub use interp::{
    Datum, Ending, Entry, HostCall, HostError, Interpreter, Limits, Place, Pointer, Run, Streams,
};
pub use ir::{CastOp, FloatOp, FloatPredicate, IntOp, IntPredicate, Linkage, Module};
pub use passes::{OptimizeError, Options, Pass, Report, UnknownPass};
pub use specialize::{Binding, CallSite, Decision, Declined, Estimate, Outcome};
pub use text::InputError;
