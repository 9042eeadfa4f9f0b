//! The original bodies, which stay as they are while questions are asked, and what is worked out about them.

use std::sync::OnceLock;

use super::interest::{Flows, Interests, Worth};
use super::{EntryState, Evaluator, Fact};
use crate::analysis::{Builtin, Builtins, Memo, References, Shapes, Structure, globals_called_by};
use crate::cost::{BodyCost, Estimates, limits};
use crate::fold;
use crate::ir::{AttrKind, GlobalId, Module};
use crate::support::{SlotSet, Table};

/// What is known of each body alone. It outlasts a [`Program`], for the bodies that are not edited.
#[derive(Debug)]
pub(crate) struct Analyses {
    pub(crate) shapes: Shapes,
    costs: Memo<BodyCost>,
    flows: Memo<Flows>,
}

impl Analyses {
    pub(crate) fn new(module: &Module) -> Self {
        Self { shapes: Shapes::new(module), costs: Memo::new(module), flows: Memo::new(module) }
    }

    pub(crate) fn estimates<'a>(&'a self, module: &'a Module) -> Estimates<'a> {
        Estimates { module, shapes: &self.shapes, costs: &self.costs }
    }

    /// Works out all that is missing, with one visit to each body. For a function that `is_forced`, every
    /// parameter that it uses is of interest.
    pub(crate) fn complete(
        &self,
        evaluator: Evaluator<'_>,
        module: &Module,
        builtins: &Builtins,
        is_forced: impl Fn(GlobalId) -> bool + Sync,
    ) -> Vec<(GlobalId, &Structure, &Flows)> {
        module.map_bodies(|function, body| {
            let structure = self.shapes.structure(module, function);
            let flows = self.flows.get(function, || {
                Flows::new(evaluator, builtins, (function, body), &structure.cfg, is_forced(function))
            });
            self.estimates(module).of(function);
            self.shapes.landmarks(module, function);
            (function, structure, flows)
        })
    }

    /// Must be told of each function that is edited or added.
    pub(crate) fn forget(&mut self, function: GlobalId) {
        self.shapes.forget(function);
        self.costs.forget(function);
        self.flows.forget(function);
    }
}

#[derive(Debug)]
pub(crate) struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) builtins: &'a Builtins,
    pub(crate) shapes: &'a Shapes,
    pub(crate) interests: Interests,
    /// The functions whose calls the user has a directive for, so that none is evaluated away.
    pub(super) spared: SlotSet<GlobalId>,
    references: &'a References,
    structures: Table<GlobalId, Option<&'a Structure>>,
    follows_memory: Table<GlobalId, OnceLock<bool>>,
    heights: Table<GlobalId, u64>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(
        evaluator: Evaluator<'a>,
        module: &'a Module,
        builtins: &'a Builtins,
        analyses: &'a Analyses,
        is_forced: impl Fn(GlobalId) -> bool + Sync,
        spared: SlotSet<GlobalId>,
    ) -> Self {
        let context = &module.context;
        let mut structures = context.global_table_with(|| None);
        let surveyed = analyses.complete(evaluator, module, builtins, is_forced);
        let flows = surveyed.into_iter().map(|(function, structure, flows)| {
            structures[function] = Some(structure);
            (function, flows)
        });
        let interests = Interests::from_flows(module, flows);
        let (references, follows_memory) = (evaluator.references, context.global_table_with(OnceLock::new));
        Self {
            module,
            builtins,
            shapes: &analyses.shapes,
            interests,
            spared,
            references,
            structures,
            follows_memory,
            heights: heights(module),
        }
    }

    /// How many levels of direct calls a function has below it, or else the limit.
    pub(super) fn height(&self, function: GlobalId) -> u64 {
        self.heights[function]
    }

    #[inline]
    pub(crate) fn structure(&self, function: GlobalId) -> &Structure {
        self.structures[function].expect("only a defined function has a structure")
    }

    /// Whether it is worth walking a callee only to learn its result.
    pub(super) fn is_walked_for_result(&self, callee: GlobalId, entry: &EntryState) -> bool {
        self.interests.may_fold(callee, entry.params.iter().map(|&(position, _)| position))
            && self.structure(callee).size <= limits::WALKED_FOR_RESULT.get()
    }

    /// False if control comes back along edges that the CFG does not show, or null may be an object.
    pub(crate) fn follows_memory(&self, function: GlobalId) -> bool {
        let context = &self.module.context;
        *self.follows_memory[function].get_or_init(|| {
            let calls = self.shapes.landmarks(self.module, function).calls.iter();
            let mut builtins =
                calls.map(|it| self.builtins.of(context, &self.module.bodies[function][it.inst]));
            !context.is_frozen(function)
                && !context.has_attr(function, AttrKind::NullPointerIsValid)
                && !self.references.is_coroutine(function)
                && !builtins.any(|builtin| builtin == Some(Builtin::ReturnsTwice))
        })
    }

    /// As much of the fact about an argument as is worth telling the callee.
    pub(super) fn interesting(
        &self,
        evaluator: Evaluator<'_>,
        callee: GlobalId,
        position: u32,
        fact: Fact,
    ) -> Fact {
        let worth = self.interests.worth(callee, position);
        match fact {
            _ if worth.is_empty() => Fact::Varying,
            Fact::Exact(_) if worth == Worth::CONTENTS && !self.is_readable(fact) => Fact::Varying,
            _ => evaluator.lattice.bindable(fact),
        }
    }

    /// False for a pointer to anything but a variable that is never written.
    pub(crate) fn is_readable(&self, fact: Fact) -> bool {
        let context = &self.module.context;
        let pointer = fact.exact().filter(|&it| context.types.is_pointer(context.constants.ty(it)));
        pointer.is_none_or(|pointer| {
            fold::address_of(context, pointer)
                .is_some_and(|at| self.references.is_read_only(context, at.base))
        })
    }
}

fn heights(module: &Module) -> Table<GlobalId, u64> {
    let most = limits::NESTED_QUERIES.get();
    let mut heights = module.context.global_table(most);
    let mut open = Vec::from_iter(module.functions().map(|(function, _)| function));
    for height in 0..most {
        open.retain(|&function| {
            let mut callees = globals_called_by(&module.context, function, &module.bodies[function]);
            let is_low =
                callees.all(|callee| heights[callee] < height || !module.bodies.contains_key(callee));
            if is_low {
                heights[function] = height;
            }
            !is_low
        });
    }
    heights
}
