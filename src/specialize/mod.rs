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

use itertools::Itertools;

pub use self::decision::{
    Binding, CallSite, Decision, Declined, Estimate, Folded, Location, Outcome, SourceLocation,
};
use self::emit::Emission;
pub(crate) use self::emit::Written;
use self::originals::Originals;
use self::plan::Plan;
pub(crate) use self::policy::{Directive, Policy};
use self::propose::guard;
pub use self::propose::guard::{Evidence, Guard};
use self::select::{Budget, CloneKind};
pub(crate) use self::signature::stem_of_clone;
use self::stack::{Position, Positions};
pub use self::step::Step;
use crate::analysis::{Builtins, References};
use crate::ir::{GlobalId, Module};
use crate::memory::Offsets;
use crate::rewrite;
use crate::solver::{Analyses, Evaluator, Lattice, MemoryModel, Program, QueryCache, Solver};

/// One run of the pass. Its methods are the steps, in their order.
#[derive(Debug)]
pub(crate) struct Specializer {
    /// As the module stands, except between [`Self::unfold`] and [`Self::clone_functions`].
    pub(crate) references: References,
    analyses: Analyses,
    budget: Budget,
    emission: Emission,
    /// In the end, those that a call needs. The others, and such originals, are dead but still in the module.
    pub(crate) clones: Vec<Written>,
    pub(crate) decisions: Vec<Decision>,
    pub(crate) guards: Vec<Guard>,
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
        let (emission, clones, decisions, guards) = Default::default();
        Self { references, analyses, budget, emission, clones, decisions, guards, trials: 0 }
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
        let copied = emission.add_clones(module, CloneKind::Copied);
        emission.share_entry_counts(module);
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
        self.clones.extend(copied);
        for function in emission.edited().chain(self.clones.iter().map(|written| written.clone)) {
            self.analyses.forget(function);
        }
        self.clones.retain(|written| self.references.is_live(written.clone));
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
