//! What the user asked for. It overrides what pays, never what is legal.

use ahash::AHashMap;

use crate::ir::GlobalId;

/// What was asked for one function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Directive {
    Always,
    Never,
}

#[derive(Debug)]
pub(crate) struct Policy {
    pub(crate) force: bool,
    pub(crate) max_clones: Option<u32>,
    pub(crate) max_growth: Option<u32>,
    /// The functions that the user promises return fresh objects.
    pub(crate) allocators: Vec<GlobalId>,
    /// If the module has counts: what an instruction that they say is saved counts for. It is less in a long run.
    pub(crate) trust: Option<f64>,
    pub(crate) directives: AHashMap<GlobalId, Directive>,
}

impl Policy {
    pub(crate) fn directive(&self, function: GlobalId) -> Option<Directive> {
        self.directives.get(&function).copied()
    }

    /// How many of some calls count towards a benefit, however small a part of a call it is.
    pub(super) fn trusted(&self, calls: f64) -> f64 {
        self.trust.map_or(0.0, |trust| trust * calls)
    }

    /// Whether `function` is cloned whatever that gains.
    pub(crate) fn forces(&self, function: GlobalId) -> bool {
        self.force || self.directive(function) == Some(Directive::Always)
    }
}
