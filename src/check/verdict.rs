//! What a check is asked, and what it answers.

use std::fmt;

use itertools::Itertools;

use crate::interp::Datum;

/// How many skipped functions are named in a summary.
const SHOWN_NAMES: usize = 5;

/// How to compare two modules. Start from [`CheckOptions::default`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Picks the inputs that are not boundary values.
    pub seed: u64,
    /// How many inputs each exported function is run on. The default is 32.
    pub inputs: u32,
    /// The command line for `main`, after the program's name.
    pub args: Vec<Vec<u8>>,
    /// The standard input for `main`.
    pub input: Vec<u8>,
    /// AFTER may export less than BEFORE. That is always so if BEFORE has a `main`.
    pub whole_program: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { seed: 0, inputs: 32, args: Vec::new(), input: Vec::new(), whole_program: false }
    }
}

/// Whether AFTER does what BEFORE does.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// It did in every run, and there was at least one.
    Agree(Summary),
    /// It did not in some run.
    Differ(Difference),
    /// No run differed, but something could not be compared.
    Inconclusive(Doubt),
}

/// What was compared.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The functions that were compared at least once.
    pub functions: usize,
    /// The pairs of runs that were compared to their end.
    pub runs: usize,
    /// Exported functions that were not run by themselves: they take a pointer or an aggregate, AFTER
    /// does not export them, or BEFORE has undefined behaviour on every input.
    pub skipped: Vec<String>,
}

/// A run in which the modules differ.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The function that was called, without its `@`.
    pub function: String,
    /// Its arguments. Empty for `main`.
    pub inputs: Vec<Datum>,
    /// The first thing that differs.
    pub description: String,
}

/// Why a check is inconclusive.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doubt {
    /// The function, its inputs and what stopped the comparison.
    pub reason: String,
}

pub(super) fn call_text(function: &str, inputs: &[Datum]) -> String {
    format!("@{}({})", function.escape_debug(), inputs.iter().format(", "))
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agree(summary) => write!(f, "agree: {summary}"),
            Self::Differ(difference) => write!(f, "differ: {difference}"),
            Self::Inconclusive(doubt) => write!(f, "inconclusive: {doubt}"),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(
            f,
            "{} run{} of {} function{}",
            self.runs,
            plural(self.runs),
            self.functions,
            plural(self.functions)
        )?;
        if !self.skipped.is_empty() {
            let names = self.skipped.iter().take(SHOWN_NAMES).map(|name| format!("@{}", name.escape_debug()));
            write!(f, "; not run by themselves: {}", names.format(", "))?;
        }
        match self.skipped.len().saturating_sub(SHOWN_NAMES) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", call_text(&self.function, &self.inputs), self.description)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}
