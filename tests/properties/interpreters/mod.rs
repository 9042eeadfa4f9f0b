//! Programs that are a small interpreter, and the guest programs that it runs.

mod assemble;
mod emit;
mod features;
mod generate;
mod idioms;
mod model;
mod shrink;
mod style;

pub use emit::Request;
pub use generate::with_loader;
pub use idioms::with_idioms;
pub use model::Program;
