//! Where pointers lead.
//!
//! | Question | Answer |
//! | --- | --- |
//! | How far is it, with or without a data layout? | [`offsets`] |
//! | What is this pointer derived from? | [`address`] |
//! | Can these two accesses of a body overlap? | [`alias`] |
//! | Can anything write this table? | [`points_to`], a proof |
//! | Which functions is this pointer likely to be? | [`callees`], a guess |

mod address;
mod alias;
mod callees;
mod offsets;
mod points_to;

pub(crate) use address::{base_of, function_at};
pub(crate) use alias::{AliasAnalysis, MemoryLocation};
pub(crate) use callees::{CalleeSet, Callees, Located};
pub(crate) use offsets::{Offset, Offsets, Span};
pub(crate) use points_to::find_unwritten_tables;

use crate::ir::{GlobalId, InstId};

/// An instruction of some function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) function: GlobalId,
    pub(crate) inst: InstId,
}
