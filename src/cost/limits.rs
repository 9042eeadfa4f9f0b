//! The table of limits. Each counts work or size, never seconds, and none depends on the size of the module.
//!
//! Past a limit the code is correct and less specialized.

use std::fmt;

/// A bound on what is followed, tried or made. It displays as its value and unit, for `explain`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Limit {
    value: u64,
    /// What is added for each instruction of the function that it is about.
    per_instruction: u64,
    unit: &'static str,
}

impl Limit {
    pub(crate) const fn new(value: u64, unit: &'static str) -> Self {
        Self { value, per_instruction: 0, unit }
    }

    const fn plus(self, per_instruction: u64) -> Self {
        Self { per_instruction, ..self }
    }

    /// For a function of this many instructions.
    pub(crate) const fn for_size(self, size: u64) -> u64 {
        self.value + self.per_instruction * size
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
        write!(f, "{} {}", self.value, self.unit)?;
        match self.per_instruction {
            0 => Ok(()),
            each => write!(f, ", and {each} for each instruction of the function"),
        }
    }
}

// Queries. A step is one instruction, solved once.

/// A lost callback costs most, and few queries have one.
pub(crate) const STEPS_FOR_CALLBACKS: Limit =
    Limit::new(20_000, "steps for calls that pass callbacks").plus(8);
/// Enough for a constructor, an initializer and a few users of a record.
pub(crate) const STEPS_FOR_CONSTANTS: Limit =
    Limit::new(3_000, "steps for calls that pass constants").plus(6);
/// An object of which nothing is known yet is mostly a buffer, or a place for a result.
pub(crate) const STEPS_FOR_EFFECTS: Limit =
    Limit::new(1_000, "steps for calls that pass unknown objects").plus(4);
/// Enough to solve a callee three times over. After that it is told only of callbacks, since numbers keep changing.
pub(crate) const STEPS_WITH_NUMBERS: Limit = Limit::new(400, "steps for one callee's numbers").plus(3);
/// Settles all but deeply nested loops. A walk that takes more starts again without memory.
pub(crate) const STEPS_OF_ONE_WALK: Limit = Limit::new(2_000, "steps for one walk").plus(24);
/// Setting a walk up takes about as long as this.
pub(crate) const STEPS_TO_START: Limit = Limit::new(10, "steps to start a walk");
/// Walks nest on the native stack. Deeper ones wait for their turn.
pub(crate) const NESTED_WALKS: Limit = Limit::new(10, "nested walks");
/// A recursion that has not settled by then is taken to do anything.
pub(crate) const SUMMARY_RISES: Limit = Limit::new(24, "changes to one summary");
/// A larger function seldom returns a constant.
pub(crate) const WALKED_FOR_RESULT: Limit =
    Limit::new(200, "instructions in a callee that is solved for its result");
/// A table of callbacks names a function near its start.
pub(crate) const INITIALIZER_PARTS: Limit = Limit::new(32, "parts of an initializer searched for a callback");

// Evaluating calls on constants.

/// Enough for a table's size or a short hash, and under a millisecond.
pub(crate) const EVALUATION_OF_ONE_CALL: Limit = Limit::new(10_000, "instructions run for one call");
/// Twenty such calls.
pub(crate) const EVALUATION_OF_ONE_QUERY: Limit =
    Limit::new(200_000, "instructions run for one function's calls");
/// A callee that has run this far without a result is not run again for the same query.
pub(crate) const WASTED_EVALUATION: Limit = Limit::new(200, "instructions run in vain");
/// Evaluated calls nest on the native stack.
pub(crate) const EVALUATION_DEPTH: Limit = Limit::new(100, "nested evaluated calls");
