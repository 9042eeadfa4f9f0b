//! Programs that are about memory: records, the pointers between them, and writes.

mod emit;
mod generate;
mod model;
mod shrink;

pub use model::Program;

/// How many names [`Program::features`] can give.
pub const FEATURES: usize = 96;
