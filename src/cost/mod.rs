//! What code costs, and the limits on what the middle end may spend.

pub(crate) mod limits;
