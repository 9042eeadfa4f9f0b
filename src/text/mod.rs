//! LLVM's text format: lexer, parser and printer.

mod error;
mod labels;
pub(crate) mod lexer;
pub(crate) mod metadata;
mod parse;
mod print;

pub use error::InputError;
pub(crate) use labels::has_name;
pub(crate) use metadata::{
    branch_weights, call_count, call_targets, entry_count, with_branch_weights, with_entry_count,
};
pub(crate) use print::{
    constant_text, inst_text, listing, shared_constant_text, spell_name, type_text, value_text,
};
