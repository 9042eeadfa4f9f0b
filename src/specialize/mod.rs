//! Specializes functions for the constants that they are called with.
//!
//! The proposers offer clones, unfoldings and guards, and [`select`] takes the best within one budget.
//! All clones are planned on the unchanged originals, and only then written. A clone keeps its
//! original's prototype, so a redirected call differs only in its callee.

mod bindings;
mod candidates;
mod decision;
mod demand;
mod emit;
mod legality;
mod measure;
mod originals;
mod outcome;
mod plan;
mod policy;
mod propose;
mod select;
mod signature;
mod stack;
mod step;
mod versions;

use ahash::AHashSet;
use itertools::Itertools;

pub use self::decision::{
    Binding, CallSite, Decision, Declined, Estimate, Folded, Location, Outcome, SourceLocation,
};
use self::emit::Emission;
pub(crate) use self::emit::{Written, add_header, separate_metadata};
pub(crate) use self::legality::{permission_to_copy, permission_to_unfold};
use self::originals::Originals;
use self::plan::Plan;
pub(crate) use self::policy::{Directive, Policy, Requested};
pub use self::propose::guard::{Evidence, Guard};
pub use self::propose::trained::{Trained, TrainedKind};
use self::propose::{guard, trained};
use self::select::{Budget, CloneKind};
pub(crate) use self::signature::stem_of_clone;
pub(crate) use self::stack::ABOUT_THE_FRAME;
use self::stack::{Position, Positions};
pub use self::step::Step;
use crate::analysis::{Builtins, References};
use crate::cost::limits;
use crate::ir::{Const, GlobalId, Module};
use crate::memory::Offsets;
use crate::profile::Training;
use crate::solver::{Analyses, Evaluator, Lattice, MemoryModel, Program, QueryCache, Solver};
use crate::{rewrite, text};

/// One run of the pass. Its methods are the steps, in their order.
#[derive(Debug)]
pub(crate) struct Specializer {
    /// As the module stands, except between [`Self::unfold`] and [`Self::clone_functions`].
    pub(crate) references: References,
    analyses: Analyses,
    budget: Budget,
    emission: Emission,
    /// From before the emission.
    counted: Option<emit::CountedCalls>,
    /// In the end, those that a call needs. The others, and such originals, are dead but still in the module.
    pub(crate) clones: Vec<Written>,
    pub(crate) decisions: Vec<Decision>,
    pub(crate) guards: Vec<Guard>,
    pub(crate) trained: Vec<Trained>,
    /// These no longer have the keys that a profile knows their instructions by.
    pub(crate) unfolded: AHashSet<GlobalId>,
    /// How many signatures had their benefit worked out.
    pub(crate) trials: usize,
}

impl Specializer {
    /// Needs constants propagated, and `references` as the module then stands.
    pub(crate) fn new(module: &Module, references: References, policy: &Policy) -> Self {
        let (analyses, builtins) = (Analyses::new(module), Builtins::new(module, &policy.allocators));
        let evaluator =
            Evaluator { context: &module.context, references: &references, lattice: &Lattice::default() };
        let bodies = analyses.complete(evaluator, module, &builtins, |function| policy.forces(function));
        let budget = Budget::new(policy, bodies.iter().map(|(_, structure, _)| structure.size).sum());
        let (emission, clones, decisions, guards, trained, unfolded) = Default::default();
        Self {
            references,
            analyses,
            budget,
            emission,
            counted: None,
            clones,
            decisions,
            guards,
            trained,
            unfolded,
            trials: 0,
        }
    }

    /// See [`Policy::trust`].
    pub(crate) fn trust(&self, module: &Module) -> Option<f64> {
        let estimates = self.analyses.estimates(module);
        let time = |(function, _)| {
            Some(
                estimates.of(function).time
                    * text::entry_count(&module.context, module.context[function].attachments)? as f64,
            )
        };
        let run: f64 = module.functions().filter_map(time).reduce(|a, b| a + b)?;
        Some((limits::LEAST_RETURN.real() * limits::RUN_FOR_A_RETURN.real() / run.max(1.0)).min(1.0))
    }

    /// Tests for the values that training has seen most, so that the code behind each test has a constant.
    pub(crate) fn test_values(&mut self, module: &mut Module, policy: &Policy, training: &Training) {
        for (function, call, seen) in training.callees.iter().filter(|it| module.bodies.contains_key(it.0)) {
            let Some(call) = module.bodies[*function].get(*call).filter(|it| it.as_call().is_some()) else {
                continue;
            };
            let is_there = |&target: &Const| trained::is_in_module(&module.context, target);
            let targets = seen.values.iter().map(|&(target, _)| target).filter(is_there).collect_vec();
            self.trained.push(Trained::new(
                &module.context,
                *function,
                call.offset,
                TrainedKind::Callee,
                &targets,
            ));
        }
        let Self { references, analyses, budget, trained, .. } = self;
        let changed = trained::values::run(module, references, analyses, policy, budget, training, trained);
        self.forget(module, changed);
    }

    /// Splits calls so that each copy passes a constant, for which there may then be a clone.
    pub(crate) fn split(&mut self, module: &mut Module, policy: &Policy) {
        self.fork_calls(module, policy, guard::split::propose);
    }

    /// Plans all clones, since unfolded and ordinary ones compete, and writes the unfolded ones.
    /// `enter` hears which step the work that follows is for.
    pub(crate) fn unfold(&mut self, module: &mut Module, policy: &Policy, enter: &mut dyn FnMut(Step)) {
        enter(Step::Clone);
        let (lattice, offsets, builtins) =
            (Lattice::default(), Offsets::new(&module.context), Builtins::new(module, &policy.allocators));
        let evaluator =
            Evaluator { context: &module.context, references: &self.references, lattice: &lattice };
        let mut spared = module.context.global_set();
        for (function, _) in
            module.functions().filter(|&(function, _)| policy.force || policy.directive(function).is_some())
        {
            spared.insert(function);
        }
        let edits = {
            let model = MemoryModel { evaluator, offsets: &offsets, records_losses: false };
            let program = Program::new(
                model,
                module,
                &builtins,
                &self.analyses,
                |function| policy.forces(function),
                spared,
            );
            let solver = Solver { cache: &QueryCache::new(&module.context), program: &program, model };
            let originals = Originals::new(solver, self.analyses.estimates(module), policy);
            let plan = Plan::new(&originals, &mut self.budget, enter);
            self.trials = plan.cloner.trial_count();
            let edits;
            (edits, self.decisions) = outcome::conclude(plan);
            edits
        };
        self.counted = Some(emit::CountedCalls::new(self.analyses.estimates(module), &self.references));
        self.emission = Emission::new(module, &self.references, &lattice, edits);
        enter(Step::Unfold);
        self.clones = self.emission.add_clones(module, CloneKind::Unfolded);
        for written in &self.clones {
            emit::separate_metadata(module, written.clone);
        }
    }

    /// Writes the rest of the plan.
    pub(crate) fn clone_functions(&mut self, module: &mut Module) {
        let mut emission = std::mem::take(&mut self.emission);
        if emission.is_empty() {
            return;
        }
        let counted = self.counted.take().expect("`unfold` has run");
        let copied = emission.add_clones(module, CloneKind::Copied);
        self.references = References::new(module);
        // Its clones still name its labels.
        let is_labelled = |&function: &GlobalId| {
            let body = &module.bodies[function];
            self.references.is_live(function) && body.blocks().iter().any(|&block| body[block].address_taken)
        };
        let labelled =
            self.clones.iter().map(|written| written.original).unique().filter(is_labelled).collect_vec();
        if !labelled.is_empty() {
            for function in labelled {
                rewrite::retain_labels(module, function);
            }
            self.references = References::new(module);
        }
        for written in copied.iter().filter(|written| self.references.is_live(written.clone)) {
            emit::separate_metadata(module, written.clone);
        }
        self.unfolded
            .extend(emission.unfolded_in_place().iter().chain(self.clones.iter().map(|it| &it.clone)));
        self.clones.extend(copied);
        for function in emission.edited().chain(self.clones.iter().map(|written| written.clone)) {
            self.analyses.forget(function);
        }
        self.clones.retain(|written| self.references.is_live(written.clone));
        counted.share(module, &self.analyses, &self.references, &self.clones);
    }

    /// Unfolds what still interprets along the graph that training has recorded. Needs the dead functions deleted.
    pub(crate) fn trace(&mut self, module: &mut Module, policy: &Policy, training: &Training) {
        let originals = module.functions().map(|(original, _)| Written { clone: original, original });
        let versions =
            originals.chain(self.clones.iter().copied()).filter(|it| !self.unfolded.contains(&it.clone));
        let versions = versions.filter(|it| training.calls.contains_key(&it.original)).collect_vec();
        let Self { references, budget, trained, .. } = self;
        let changed = trained::states::run(module, references, policy, budget, training, &versions, trained);
        self.forget(module, changed);
    }

    fn forget(&mut self, module: &mut Module, changed: Vec<GlobalId>) {
        if !changed.is_empty() {
            changed.into_iter().for_each(|function| self.analyses.forget(function));
            self.references = References::new(module);
        }
    }

    /// Tests the pointer of an indirect call for its likely targets, and calls those directly.
    /// Needs the dead functions deleted.
    pub(crate) fn guard(&mut self, module: &mut Module, policy: &Policy) {
        self.fork_calls(module, policy, guard::indirect::propose);
        stack::mark_tail_calls(module, &self.references, &self.analyses.shapes);
    }

    fn fork_calls(&mut self, module: &mut Module, policy: &Policy, propose: guard::Proposer) {
        let guards =
            guard::run(module, &self.references, &mut self.analyses, policy, &mut self.budget, propose);
        self.guards.extend(guards);
    }
}
