//! Sparse conditional constant propagation, after Wegman and Zadeck. It only reads.
//!
//! One lattice and one set of transfer functions have several drivers. The sparse one finds the fixed
//! point over the module. The walk also follows memory, and answers the specializer's questions. The
//! unfolder walks a block once for each state of an interpreter, and the calculator runs pure calls.

mod body;
mod cache;
mod calculator;
mod callback;
mod evaluate;
mod interest;
mod lattice;
mod literal;
mod module;
mod numbers;
mod objects;
mod program;
mod query;
mod summaries;
#[cfg(test)]
mod tests;
pub(crate) mod unfold;
mod variables;
mod walk;

use body::BodySolver;
pub(crate) use body::{BodyFacts, Exits, solve_body};
pub(crate) use cache::QueryCache;
pub(crate) use callback::is_callback;
pub(crate) use evaluate::{Evaluator, is_copied_or_pinned};
pub(crate) use interest::Worth;
pub(crate) use lattice::{Fact, Lattice};
pub(crate) use module::solve_module;
pub(crate) use numbers::Number;
pub(crate) use objects::{
    EntryState, Exposure, Loss, LossKind, MemoryModel, Object, Promised, RecordId, Store,
};
pub(crate) use program::{Analyses, Program};
pub(crate) use query::{Solved, Solver};
pub(crate) use unfold::{Code, Inlining, Reading, Readings, Stage, Stop, Unfolder, Unfolding};
pub(crate) use walk::{Call, Recording, Solution};
