//! The cycles of direct calls.

use super::references::globals_called_by;
use crate::ir::{GlobalId, Module};
use crate::support::{Slot, SlotSet, components};

#[derive(Debug)]
pub(crate) struct Recursions {
    /// By the slot of each function.
    components: Vec<u32>,
    members: SlotSet<GlobalId>,
}

impl Recursions {
    pub(crate) fn new(module: &Module) -> Self {
        let context = &module.context;
        let mut calls = Vec::new();
        for (caller, body) in module.functions() {
            let callees = globals_called_by(context, caller, body).map(|callee| context.aliasee(callee));
            calls.extend(callees.filter(|&it| module.bodies.contains_key(it)).map(|callee| (caller, callee)));
        }
        let count = module.bodies.keys().map(|function| function.slot() + 1).max().unwrap_or(0);
        let edges =
            Vec::from_iter(calls.iter().map(|(caller, callee)| (caller.slot() as u32, callee.slot() as u32)));
        let (components, mut members) = (components(count, &edges), context.global_set());
        for (caller, callee) in calls {
            if components[caller.slot()] == components[callee.slot()] {
                members.insert(caller);
            }
        }
        Self { components, members }
    }

    /// Whether a function is on a cycle.
    pub(crate) fn contains(&self, function: GlobalId) -> bool {
        self.members.contains(function)
    }

    /// A number that the functions on one cycle share.
    pub(crate) fn of(&self, function: GlobalId) -> Option<u32> {
        self.contains(function).then(|| self.components[function.slot()])
    }

    /// Whether a call of `callee` may lead back to `caller`.
    pub(crate) fn leads_back(&self, caller: GlobalId, callee: GlobalId) -> bool {
        self.contains(caller) && self.of(caller) == self.of(callee)
    }
}
