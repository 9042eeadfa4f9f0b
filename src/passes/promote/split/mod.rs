//! Cuts a stack slot that is accessed only at constant offsets into slots that are accessed whole.
//!
//! [`candidates`] finds the slots and their accesses, [`pieces`] decides where to cut, and [`rewrite`]
//! edits the body. Every slot that this makes can be promoted. Keeps the CFG.

mod candidates;
mod fragments;
mod pieces;
mod rewrite;
mod shape;

use self::candidates::Candidates;
use crate::analysis::Builtins;
use crate::ir::{Body, Context};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    Nothing,
    Done,
    /// A piece holds the address of another slot, which may be split once the piece is promoted.
    FreedAddresses,
}

pub(super) fn run(context: &Context, builtins: &Builtins, body: &mut Body) -> Split {
    let Some(mut candidates) = Candidates::find(context, builtins, body) else { return Split::Nothing };
    pieces::decide(context, &mut candidates);
    let split = candidates.slots.iter().filter(|slot| slot.pieces().is_some());
    let Some(holds_address) = split.map(|slot| slot.holds_address).max() else { return Split::Nothing };
    rewrite::run(context, body, &candidates);
    if holds_address { Split::FreedAddresses } else { Split::Done }
}
