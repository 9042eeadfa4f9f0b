//! Containers and threads. Knows nothing of LLVM.

mod interner;
mod table;
mod workers;

pub(crate) use interner::Interner;
pub(crate) use table::{Lists, Slot, SlotSet, Table};
pub(crate) use workers::Workers;
