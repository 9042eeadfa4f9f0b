//! What is known about the objects that no unknown pointer can reach.
//!
//! An object is a stack slot, a fresh allocation, or one that a caller describes. Until it *escapes*,
//! every pointer to it is a value or a field whose fact is [`Fact::Pointer`](super::Fact::Pointer).
//! So unknown calls, stores through unknown pointers and other threads leave it alone. Whoever loses
//! track of such a pointer must make its object escape, and from then on nothing is known about it.
//!
//! An allocation in a loop names only its latest object. No known pointer to an earlier one survives,
//! since on the way round it meets the path on which there was no such object yet.

mod entry;
mod losses;
mod store;
mod summary;

pub(crate) use entry::EntryState;
pub(super) use entry::Passed;
use losses::Losses;
pub(crate) use losses::{Loss, LossKind};
pub(super) use store::Objects;
pub(crate) use store::{Field, Object, Pointer, Store};
pub(super) use summary::{Exit, Read, Summary};

use super::Evaluator;
use crate::memory::Offsets;

/// What operations on memory need to know of the module.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MemoryModel<'a> {
    pub(crate) evaluator: Evaluator<'a>,
    pub(crate) offsets: &'a Offsets<'a>,
    /// Walks also record why they lose facts. It takes time, and changes no fact.
    pub(crate) records_losses: bool,
}
