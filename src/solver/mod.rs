//! Sparse conditional constant propagation, after Wegman and Zadeck. It only reads.
//!
//! One solver for a body serves the fixed point over the module, the trial of a function under a
//! signature, and the facts from which a clone is written.

mod body;
mod evaluate;
mod lattice;
mod module;
#[cfg(test)]
mod tests;

pub(crate) use body::{BodyFacts, BodySolver, Exits};
pub(crate) use evaluate::{Evaluator, is_copied_or_pinned};
pub(crate) use lattice::{Fact, Lattice};
pub(crate) use module::solve_module;
