//! The steps of the pass.

/// A part of `specialize` that can be timed and dumped by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Splits calls whose argument is one of a few constants, and tests for the values of a training run.
    Split,
    /// Unfolds interpreters.
    Unfold,
    /// Makes the other clones.
    Clone,
    /// Unfolds interpreters along what a training run saw them do.
    Trace,
    /// Tests indirect calls for their likely targets.
    Guard,
}

impl Step {
    /// In the order in which they change the module.
    pub const ALL: &[Self] = &[Self::Split, Self::Unfold, Self::Clone, Self::Trace, Self::Guard];

    /// The name that `--print-after` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Split => "split",
            Self::Unfold => "unfold",
            Self::Clone => "clone",
            Self::Trace => "trace",
            Self::Guard => "guard",
        }
    }
}
