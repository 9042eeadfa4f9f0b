//! Programs that are a small interpreter, and the guest programs that it runs.

mod assemble;
mod emit;
mod features;
mod generate;
mod model;
mod shrink;

pub use model::Program;
