//! Keeps a rewrite from making the stack deeper than LLVM would leave it.
//!
//! LLVM makes a loop of a function that calls itself last, also with a sum or a product still to take, and
//! also once it has inlined the helpers in between. Programs rely on that. It makes no loop of two clones
//! that call each other, so the calls that would close such a cycle keep their callee.

mod accumulators;
mod cycles;
mod frames;
mod marks;
mod positions;

pub(super) use self::accumulators::AccumulatingLoops;
pub(super) use self::cycles::{CallPath, Cycles};
pub(crate) use self::frames::ABOUT_THE_FRAME;
pub(super) use self::frames::{fixes_large_array, frame_size};
pub(super) use self::marks::mark_tail_calls;
pub(crate) use self::positions::{Position, Positions};
