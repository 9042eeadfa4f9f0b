//! Clones functions for the constants that they are called with.
//!
//! All clones are planned on the unchanged originals, and only then written. A clone keeps its
//! original's prototype, so a redirected call differs only in its callee.

mod appraise;
mod benefit;
mod bindings;
mod budget;
mod candidates;
mod debug_info;
mod decide;
mod decision;
mod generalize;
mod legality;
mod orders;
mod plan;
mod policy;
mod propose;
mod refund;
mod signature;
mod stack;
mod trial;
mod unfold;
mod versions;
mod write;

pub(crate) use self::benefit::{LEAST_GAIN, LEAST_RETURN, LEAST_SHARE};
pub use self::decision::{
    Binding, CallSite, Decision, Declined, Estimate, Folded, Location, Outcome, SourceLocation,
};
pub(crate) use self::legality::may_clone;
pub(crate) use self::policy::{Directive, Policy};
pub use self::propose::guard::{Evidence, Guard};
pub(crate) use self::propose::guard::{guard_calls, split_calls};
pub(crate) use self::signature::stem_of_clone;
pub(crate) use self::stack::{Position, Positions, mark_tail_calls};
pub(crate) use self::unfold::LEAST_UNFOLDED_SHARE;
pub(crate) use self::write::Written;
use crate::analysis::{Builtins, References};
use crate::ir::Module;
use crate::memory::Offsets;
use crate::solver::{Analyses, Evaluator, Lattice, MemoryModel, Program};

#[derive(Debug)]
pub(crate) struct Specialized {
    /// One may name a clone of an earlier stage, which then has more calls.
    pub(crate) decisions: Vec<Decision>,
    /// Those that a call needs in the end. The others, and such originals, are dead but still in the module.
    pub(crate) clones: Vec<Written>,
    /// As the module now stands.
    pub(crate) references: References,
    /// How many signatures had their benefit worked out.
    pub(crate) trials: usize,
}

/// What is known of each body alone, for all the steps that follow.
pub(crate) fn analyze_bodies(module: &Module, references: &References, policy: &Policy) -> Analyses {
    let (analyses, builtins) = (Analyses::new(module), Builtins::new(module, &policy.allocators));
    let evaluator = Evaluator { context: &module.context, references, lattice: &Lattice::default() };
    analyses.complete(evaluator, module, &builtins, |function| policy.forces(function));
    analyses
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Stage {
    #[default]
    Unfold,
    Clone,
    Done,
}

/// What is next, and what unfolding has left for it.
#[derive(Debug, Default)]
pub(crate) struct Specializer {
    stage: Stage,
    spent: budget::Spent,
    unfolded: Vec<Written>,
}

impl Specializer {
    pub(crate) fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    /// Runs stages until one changes the module, or none is left.
    ///
    /// Needs constants propagated, and `references` as the module then stands. Keeps `analyses` true.
    pub(crate) fn advance(
        &mut self,
        module: &mut Module,
        references: References,
        analyses: &mut Analyses,
        policy: &Policy,
    ) -> Specialized {
        let lattice = Lattice::default();
        let (orders, decisions, trials) = {
            let evaluator =
                Evaluator { context: &module.context, references: &references, lattice: &lattice };
            let (builtins, offsets) =
                (Builtins::new(module, &policy.allocators), Offsets::new(&module.context));
            let mut spared = module.context.global_set();
            let wished = module
                .functions()
                .map(|it| it.0)
                .filter(|&it| policy.force || policy.directive(it).is_some());
            wished.for_each(|function| _ = spared.insert(function));
            let is_forced = |function| policy.forces(function);
            let program = Program::new(evaluator, module, &builtins, analyses, is_forced, spared);
            self.decide(trial::Originals::new(
                &program,
                MemoryModel { evaluator, offsets: &offsets, records_losses: false },
                policy,
            ))
        };
        if orders.is_empty() {
            return Specialized { decisions, clones: Vec::new(), references, trials };
        }

        orders.iter().filter(|it| it.new_clone.is_none()).for_each(|order| analyses.forget(order.function));
        let mut clones = write::run(module, &references, &lattice, orders, &self.unfolded);
        clones.iter().for_each(|written| analyses.forget(written.clone));
        let references = References::new(module);
        clones.retain(|written| references.is_live(written.clone));
        clones.iter().for_each(|written| write::separate_metadata(module, written.clone));
        if self.stage == Stage::Clone {
            self.unfolded.clone_from(&clones);
        }
        Specialized { decisions, clones, references, trials }
    }

    /// The orders of the first stage that has any, the decisions so far, and the number of trials.
    fn decide(&mut self, mut originals: trial::Originals<'_>) -> (Vec<orders::Order>, Vec<Decision>, usize) {
        let mut decisions = Vec::new();
        if std::mem::replace(&mut self.stage, Stage::Done) == Stage::Unfold {
            let orders;
            (orders, decisions) = unfold::plan(&mut originals, &mut self.spent);
            if !orders.is_empty() {
                self.stage = Stage::Clone;
                return (orders, decisions, 0);
            }
        }
        let plan = plan::Plan::new(originals, &self.spent, &self.unfolded);
        let (orders, more) = orders::from_plan(&plan, &self.unfolded);
        decisions.extend(more);
        (orders, decisions, plan.candidates.trial_count)
    }
}
