//! What is known about objects.
//!
//! An object is a stack slot, a fresh allocation, or one that a caller describes. Until it *escapes*,
//! every pointer to it is a value or a field whose fact names it. So unknown calls, stores through
//! unknown pointers and other threads leave it alone. Whoever loses track of such a pointer must make
//! its object escape.
//!
//! Two kinds of field outlast that. A *final* one is never written again, as the points-to analysis has
//! proved, so it goes with the pointer as a [`record`]. An *exposed* one has been stored since, and lasts
//! until the next write that may alias it: see [`exposure`].
//!
//! An allocation in a loop names only its latest object. No known pointer to an earlier one survives,
//! since on the way round it meets the path on which there was no such object yet.

mod entry;
mod exposure;
mod losses;
mod pointer;
mod record;
mod store;
mod summary;

pub(crate) use entry::EntryState;
pub(super) use entry::Passed;
use exposure::Carving;
pub(crate) use exposure::{Exposure, Writes};
use losses::Losses;
pub(crate) use losses::{Loss, LossKind};
pub(crate) use pointer::{Nullness, Object, Objects, Pointer, Target};
pub(crate) use record::{ContentsId, Promised, RecordId, Records};
pub(crate) use store::{Field, Store};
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
