//! Containers, threads and names. Knows nothing of LLVM.

mod arena;
mod components;
mod interner;
pub(crate) mod names;
mod shared;
mod table;
mod workers;

pub(crate) use arena::{Arena, ArenaKey, arena_key};
pub(crate) use components::components;
pub(crate) use interner::Interner;
pub(crate) use shared::Cache;
pub use shared::SharedString;
pub(crate) use table::{Lists, OnceTable, Slot, SlotSet, Table};
pub(crate) use workers::Workers;
