//! Facts about the shape of code, which change nothing.

mod cfg;
mod dominators;
mod frontiers;
mod loops;
#[cfg(test)]
mod shape_tests;

pub(crate) use cfg::Cfg;
pub(crate) use dominators::Dominators;
pub(crate) use frontiers::Frontiers;
pub(crate) use loops::{Loops, loop_depths};
