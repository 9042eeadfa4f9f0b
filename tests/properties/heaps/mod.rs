//! Programs whose constants are in objects that travel: through variables, arrays, tags and bump allocators.

mod emit;
mod generate;
mod model;
mod runtime;
mod shrink;

pub use self::model::Program;
