//! LLVM's text format: lexer, parser and printer.

mod error;
pub(crate) mod lexer;
mod parse;
mod print;

pub use error::InputError;
pub(crate) use print::{constant_text, spell_name, type_text, value_text};
