//! Interprocedural function specialization for LLVM textual IR.

// Each module uses only those above it.
mod support;

mod ir;

mod text;

mod fold;

mod analysis;

mod verify;

mod passes;

pub use ir::Module;
pub use text::InputError;
