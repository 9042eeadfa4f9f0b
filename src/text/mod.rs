//! LLVM's text format: lexer, parser and printer.

mod error;
pub(crate) mod lexer;

pub use error::InputError;
