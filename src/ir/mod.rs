//! The data that a module is made of. Knows no syntax beyond keywords, and no pass.
//!
//! Types, constants, attributes and names are interned in a [`Context`] that threads share. Each
//! [`Body`] owns its arenas. A replacement for a value always has exactly that value's type,
//! pointees included, so the printer never has to add a cast.

mod attribute;
mod body;
mod constant;
mod context;
mod data_layout;
mod float;
mod global;
mod implied;
mod inst;
mod int;
mod keyword;
mod mention;
mod metadata;
mod module;
mod operator;
mod symbol;
mod types;

pub use float::FloatFormat;
pub use global::{DllStorage, Linkage, UnnamedAddr, Visibility};
pub use inst::{Ordering, Tail};
pub use module::Module;
pub use operator::{CastOp, FloatOp, FloatPredicate, IntOp, IntPredicate};
pub(crate) use {
    attribute::*, body::*, constant::*, context::*, data_layout::*, float::*, global::*, inst::*, int::*,
    keyword::keyword_enum, mention::*, metadata::*, module::Fulfilled, module::Item, operator::*, symbol::*,
    types::*,
};
