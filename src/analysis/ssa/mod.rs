//! The construction of SSA form, after Cytron and others. Nothing here recurses.
//!
//! [`SsaBuilder`] is told the reads and writes of each variable, and works out what each read sees. The
//! result is a [`PhiGraph`] beside the body. Only the phis that some read needs, and that merge two
//! different values, then enter the body.

mod builder;
mod phi_graph;

pub(crate) use builder::SsaBuilder;
pub(crate) use phi_graph::{PhiGraph, remove_trivial_phis};
