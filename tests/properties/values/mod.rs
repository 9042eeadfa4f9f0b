//! Programs that are about values: repeated arguments, function pointers, closures and recursion.

mod emit;
mod generate;
mod model;
mod shrink;

pub use model::Program;
