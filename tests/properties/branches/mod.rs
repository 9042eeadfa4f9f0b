//! Programs that are about control flow: graphs whose arms repeat each other's work.

mod emit;
mod generate;
mod model;
mod shrink;

pub use model::Program;
