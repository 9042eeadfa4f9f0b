//! The cost model: what an instruction costs, how often it runs, what LLVM will inline, and the table of limits.
//!
//! All of it is estimates. They choose what to do, and never justify a fold.

mod bodies;
mod call_graph;
mod frequency;
pub(crate) mod limits;
pub(crate) mod prices;
mod savings;
mod trips;

pub(crate) use bodies::{BodyCost, Estimates};
pub(crate) use call_graph::CallGraph;
pub(crate) use frequency::{Basis, Frequencies, Frequency};
pub(crate) use savings::Savings;
pub(crate) use trips::trip_count;
