//! What is known of each function beyond the decisions about it.

use std::collections::{BTreeMap, BTreeSet};

use super::origin::Origin;
use crate::specialize::{Binding, Location};
use crate::support::SharedString;

/// What `Options::explain` adds to a report.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Details {
    /// The functions that the input defines, in its order.
    pub(crate) functions: Vec<Function>,
    /// The lines of each clone and of each original that has one, by name.
    pub(crate) listings: BTreeMap<String, Vec<String>>,
    /// Whether the pass `specialize` ran. Only then are calls and unknown values listed.
    pub(crate) specialized: bool,
    /// The symbols that `--whole-program` would make internal, and has not.
    pub(crate) hideable: BTreeSet<SharedString>,
    /// Without `main` or an export, `--whole-program` is an error.
    pub(crate) has_entry_point: bool,
    pub(crate) instructions_before: usize,
    pub(crate) instructions_after: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Function {
    pub(crate) name: SharedString,
    pub(crate) location: Location,
    pub(crate) parameters: Vec<Parameter>,
    /// The constants that all calls agree on, which need no clone.
    pub(crate) propagated: Vec<Binding>,
    /// How many calls name it or a clone of it, once the clones are made.
    pub(crate) calls: usize,
    /// What calls pass it, where a constant could decide something.
    pub(crate) unknown_arguments: Vec<(u32, Unknown)>,
    /// The calls in it, or in its clones, that stay indirect, and those that name it but do not fit it.
    pub(crate) unknown_targets: Vec<Unknown>,
    /// Its loops that dispatch on memory, once for each function or clone that has them unfolded.
    pub(crate) unfolded_loops: Vec<(SharedString, Location)>,
    /// Those that still dispatch, in it or in its clones, each with why its program is not known.
    pub(crate) dispatching_loops: Vec<Unknown>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Parameter {
    /// From debug information, or else from the IR.
    pub(crate) name: Option<String>,
    /// Calls pass it constants, but it decides nothing.
    pub(crate) ignored: bool,
}

/// An operand that is not constant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Unknown {
    pub(crate) caller: SharedString,
    pub(crate) location: Location,
    pub(crate) origin: Origin,
}
