//! The table of limits. Each counts work or size, never seconds, and none depends on the size of the module.
//!
//! Past a limit the code is correct and less specialized.

use std::fmt;

/// A bound on what is followed, tried or made. It displays as its value and unit, for `explain`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Limit {
    value: u64,
    unit: &'static str,
}

impl Limit {
    pub(crate) const fn new(value: u64, unit: &'static str) -> Self {
        Self { value, unit }
    }

    pub(crate) const fn get(self) -> u64 {
        self.value
    }

    /// For comparing with a length.
    pub(crate) const fn count(self) -> usize {
        self.value as usize
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.value, self.unit)
    }
}
