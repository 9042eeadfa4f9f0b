//! Facts about the shape of code, which change nothing.

mod assembly;
mod cfg;
mod dominators;
mod frontiers;
mod loops;
mod references;
#[cfg(test)]
mod shape_tests;
mod uses;

pub(crate) use assembly::{defines_symbol, named_in_assembly};
pub(crate) use cfg::Cfg;
pub(crate) use dominators::Dominators;
pub(crate) use frontiers::Frontiers;
pub(crate) use loops::loop_depths;
pub(crate) use references::{References, fits_callee, globals_named_by};
pub(crate) use uses::{Use, Uses};
