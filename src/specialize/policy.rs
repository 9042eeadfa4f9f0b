//! What the user asked for. It overrides what pays, never what is legal.

use ahash::AHashMap;

use crate::ir::GlobalId;
use crate::solver::Promised;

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
    /// If there is one, only the clones will be kept.
    pub(crate) request: Option<Requested>,
}

/// A clone that the user asks for, as a call in a function of its own.
#[derive(Debug)]
pub(crate) struct Requested {
    pub(crate) caller: GlobalId,
    pub(crate) function: GlobalId,
    /// What some parameters of the caller lead to.
    pub(crate) pointees: Vec<(u32, Promised)>,
    /// The names of the function's values that are an interpreter's state.
    pub(crate) state: Vec<String>,
}

impl Policy {
    pub(crate) fn new(
        force: bool,
        max_clones: Option<u32>,
        max_growth: Option<u32>,
        allocators: Vec<GlobalId>,
        directives: AHashMap<GlobalId, Directive>,
    ) -> Self {
        Self { force, max_clones, max_growth, allocators, trust: None, directives, request: None }
    }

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
