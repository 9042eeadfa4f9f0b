//! LLVM's text format: lexer, parser and printer.

mod error;
mod labels;
pub(crate) mod lexer;
pub(crate) mod metadata;
mod parse;
mod print;

pub use error::InputError;
pub(crate) use labels::{has_name, label_of, values_named};
pub(crate) use metadata::{
    branch_weights, call_count, call_targets, entry_count, profile_hash, with_call_targets, with_entry_count,
    with_weights,
};
pub(crate) use parse::{Part, PartKind, top_level_items};
pub(crate) use print::{
    constant_text, declaration_text, inst_text, listing, shared_constant_text, spell_name, spell_string,
    type_text, value_text,
};
