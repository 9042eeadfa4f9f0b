//! The original bodies, which stay as they are while questions are asked, and what is worked out about them.

use std::sync::OnceLock;

use super::interest::{Flows, Interests, Worth};
use super::numbers::Written;
use super::{Code, EntryState, Evaluator, Fact, MemoryModel};
use crate::analysis::{Builtin, Builtins, Memo, References, Shapes, Structure, globals_called_by};
use crate::cost::{BodyCost, Estimates, limits};
use crate::fold::{self, FloatMode};
use crate::ir::{AttrKind, GlobalId, InstId, Module};
use crate::memory::{Constructions, Variables};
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
                Flows::new(evaluator, builtins, (function, body), structure, is_forced(function))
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
    pub(super) constructions: Constructions,
    pub(super) variables: Variables,
    /// What a load of each of the `variables` gives.
    pub(super) held: Table<GlobalId, Fact>,
    /// The functions that load a variable of which something is known.
    pub(super) walked: SlotSet<GlobalId>,
    references: &'a References,
    float_modes: Table<GlobalId, OnceLock<FloatMode>>,
    structures: Table<GlobalId, Option<&'a Structure>>,
    follows_memory: Table<GlobalId, OnceLock<bool>>,
    heights: Table<GlobalId, u64>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(
        model: MemoryModel<'a>,
        module: &'a Module,
        builtins: &'a Builtins,
        analyses: &'a Analyses,
        is_forced: impl Fn(GlobalId) -> bool + Sync,
        spared: SlotSet<GlobalId>,
    ) -> Self {
        let (context, evaluator) = (&module.context, model.evaluator);
        let mut structures = context.global_table_with(|| None);
        let surveyed = analyses.complete(evaluator, module, builtins, is_forced);
        let flows = surveyed.into_iter().map(|(function, structure, flows)| {
            structures[function] = Some(structure);
            (function, flows)
        });
        let interests = Interests::from_flows(module, flows);
        let (references, follows_memory) = (evaluator.references, context.global_table_with(OnceLock::new));
        let constructions =
            Constructions::new(module, references, &analyses.shapes, builtins, |it| interests.constructs(it));
        let mut program = Self {
            constructions,
            variables: Variables::new(module, references, &analyses.shapes),
            held: context.global_table(Fact::Varying),
            walked: context.global_set(),
            float_modes: context.global_table_with(OnceLock::new),
            module,
            builtins,
            shapes: &analyses.shapes,
            interests,
            spared,
            references,
            structures,
            follows_memory,
            heights: heights(module),
        };
        program.learn_variables(model);
        program
    }

    pub(crate) fn code(&self) -> Code<'a> {
        Code { module: self.module, shapes: self.shapes, builtins: self.builtins }
    }

    pub(super) fn float_mode(&self, function: GlobalId) -> FloatMode {
        *self.float_modes[function].get_or_init(|| FloatMode::of(&self.module.context, function))
    }

    /// Whether a call builds something: it returns a new object, or fills the one that it gets from constants alone.
    pub(super) fn is_start_up(&self, function: GlobalId, entry: &EntryState) -> bool {
        let is_initializer = || {
            entry.objects > 0
                && entry.params.len() == self.module.bodies[function].params().len()
                && entry.params.iter().any(|(_, fact)| fact.pointer().is_none())
                && entry.fields.iter().all(|field| {
                    field.fact.exact().is_some_and(|it| !fold::holds_address(&self.module.context, it))
                })
                && self.interests.fills(function)
        };
        self.interests.constructs(function) || is_initializer()
    }

    /// Whether every parameter is known that could decide a branch.
    pub(super) fn can_evaluate(&self, function: GlobalId, entry: &EntryState) -> bool {
        let is_bound = |position| {
            entry.params.iter().any(|&(bound, fact)| bound == position && !matches!(fact, Fact::Number(_)))
        };
        let mut positions = 0..self.module.bodies[function].params().len() as u32;
        self.follows_memory(function)
            && positions.all(|position| {
                !self.interests.worth(function, position).contains(Worth::DECIDES) || is_bound(position)
            })
    }

    /// What every call of a function returns, going by how that is written.
    pub(super) fn written_result(&self, evaluator: Evaluator<'_>, function: GlobalId) -> Fact {
        let number = self.interests.tagged_result(function).filter(|_| evaluator.shares_result(function));
        number.map_or(Fact::Varying, |number| evaluator.lattice.of_number(evaluator.context, number.clone()))
    }

    /// What is worth telling a callee of an argument that has no fact.
    #[inline]
    pub(super) fn written_argument(
        &self,
        evaluator: Evaluator<'_>,
        written: Written<'_>,
        call: InstId,
        callee: GlobalId,
        position: u32,
    ) -> Option<Fact> {
        self.interests.worth(callee, position).intersects(Worth::BITS | Worth::RANGE).then_some(())?;
        let number = written.at(written.body[call].args()[position as usize], call)?;
        let fact = self.interesting(
            evaluator,
            callee,
            position,
            evaluator.lattice.of_number(evaluator.context, number),
        );
        (fact != Fact::Varying).then_some(fact)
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
            _ if let Some(number) = evaluator.lattice.number(fact) => {
                let has_bits = worth.intersects(Worth::BITS | Worth::HANDED_BACK) && number.has_tag();
                if has_bits || (worth.contains(Worth::RANGE) && number.has_range()) {
                    fact
                } else {
                    Fact::Varying
                }
            }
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
