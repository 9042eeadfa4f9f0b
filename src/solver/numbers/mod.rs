//! Integers of which something is known: some bits, a range, or a few possible values.

mod number;
mod transfer;
mod written;

pub(crate) use number::Number;
pub(super) use written::Written;
