//! Where pointers lead: offsets, the bases of addresses, and points-to sets.

mod address;
mod offsets;
mod points_to;

pub(crate) use address::base_of;
pub(crate) use offsets::{Offset, Offsets, Span};
pub(crate) use points_to::find_unwritten_tables;
