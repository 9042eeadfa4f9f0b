//! Where pointers lead.
//!
//! | Question | Answer |
//! | --- | --- |
//! | How far is it, with or without a data layout? | [`offsets`] |
//! | What is this pointer derived from? | [`address`] |
//! | Can these two accesses of a body overlap? | [`alias`] |
//! | Can anything write this table, or this field again? | [`points_to`], a proof |
//! | Who loads and stores this variable, and who comes first? | [`variables`], [`start_up`] |
//! | Which functions is this pointer likely to be? | [`callees`], a guess |

mod address;
mod alias;
mod callees;
mod offsets;
mod points_to;
mod removable;
mod start_up;
mod variables;

pub(crate) use address::{base_of, function_at};
pub(crate) use alias::{AliasAnalysis, MemoryLocation};
pub(crate) use callees::{CalleeSet, Callees, Located};
pub(crate) use offsets::{Offset, Offsets, Span};
pub(crate) use points_to::{Constructions, Moment, find_unwritten_tables};
pub(crate) use removable::removable_size;
pub(crate) use start_up::StartUp;
pub(crate) use variables::{Variable, Variables, is_cursor_load};

use crate::ir::{GlobalId, InstId};

/// An instruction of some function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) function: GlobalId,
    pub(crate) inst: InstId,
}
