//! Files, processes and the cache: all that the command does around the library.

pub mod build;
pub mod cache;
pub mod files;
pub mod interrupt;
pub mod link;
pub mod linker;
pub mod llvm;
pub mod response;
pub mod specialize;
pub mod tool;
