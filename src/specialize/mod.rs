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
mod refund;
mod signature;
mod trial;
mod unfold;
mod versions;
mod write;

use ahash::AHashSet;

pub(crate) use self::benefit::{LEAST_GAIN, LEAST_RETURN, LEAST_SHARE};
pub use self::decision::{
    Binding, CallSite, Decision, Declined, Estimate, Folded, Location, Outcome, SourceLocation,
};
pub(crate) use self::legality::may_clone;
pub(crate) use self::policy::{Policy, Wish};
pub(crate) use self::unfold::LEAST_UNFOLDED_SHARE;
pub(crate) use self::write::Written;
use crate::analysis::{Builtins, References};
use crate::ir::{GlobalId, Module};
use crate::solver::{Evaluator, Groundwork, Lattice, Program, Ruler, Tools};

#[derive(Debug)]
pub(crate) struct Specialized {
    pub(crate) decisions: Vec<Decision>,
    pub(crate) clones: Vec<Written>,
    /// The clones that no call needs in the end. They, and such originals, are still in the module.
    pub(crate) unused: AHashSet<GlobalId>,
    /// As the module now stands.
    pub(crate) references: References,
    /// How many signatures had their benefit worked out.
    pub(crate) trials: usize,
}

/// What is next for the specializer.
#[derive(Debug, Default)]
pub(crate) enum Stage {
    #[default]
    Unfold,
    /// With what unfolding has spent, and its clones.
    Clone(budget::Spent, write::Clones),
    Done,
}

/// Runs stages until one changes the module, or none is left.
///
/// Needs constants propagated, and `references` as the module then stands. Keeps `groundwork` true.
pub(crate) fn run(
    module: &mut Module,
    references: References,
    groundwork: &mut Groundwork,
    policy: &Policy,
    stage: &mut Stage,
) -> Specialized {
    let lattice = Lattice::default();
    let mut known =
        if let Stage::Clone(_, clones) = stage { std::mem::take(clones) } else { Default::default() };
    let (orders, mut decisions, trials) = {
        let evaluator = Evaluator { context: &module.context, references: &references, lattice: &lattice };
        let (builtins, ruler) = (Builtins::new(module, &policy.allocators), Ruler::new(&module.context));
        let mut spared = module.context.global_set();
        let wished =
            module.functions().map(|it| it.0).filter(|&it| policy.force || policy.wish(it).is_some());
        wished.for_each(|function| _ = spared.insert(function));
        let program = Program::new(
            evaluator,
            module,
            &builtins,
            groundwork,
            |function| policy.forces(function),
            spared,
        );
        let mut originals = trial::Originals::new(&program, Tools { evaluator, ruler: &ruler }, policy);
        known.functions().for_each(|clone| _ = originals.finished.insert(clone));
        decide(originals, stage)
    };
    if orders.is_empty() {
        return Specialized { decisions, clones: Vec::new(), unused: AHashSet::new(), references, trials };
    }

    orders.iter().filter(|it| it.clone.is_none()).for_each(|order| groundwork.forget(order.function));
    let written = write::run(module, &references, &lattice, orders, &mut known);
    written.iter().for_each(|written| groundwork.forget(written.clone));
    if let Stage::Clone(_, unfolded) = stage {
        *unfolded = known;
    }
    let references = References::new(module);
    let (clones, unused): (Vec<_>, Vec<_>) = written.into_iter().partition(|it| references.is_live(it.clone));
    clones.iter().for_each(|written| write::separate_metadata(module, written.clone));
    let names: AHashSet<_> = unused.iter().map(|it| module.context.display_name(it.clone)).collect();
    for decision in decisions.iter_mut().filter(|it| it.clone_name().is_some_and(|name| names.contains(name)))
    {
        decision.outcome = Outcome::Superseded;
    }
    Specialized { decisions, clones, unused: unused.iter().map(|it| it.clone).collect(), references, trials }
}

/// The orders of the first stage that has any, the decisions so far, and the number of trials.
fn decide(
    mut originals: trial::Originals<'_>,
    stage: &mut Stage,
) -> (Vec<orders::Order>, Vec<Decision>, usize) {
    let (mut spent, mut decisions) = (budget::Spent::default(), Vec::new());
    if let Stage::Clone(earlier, _) = std::mem::replace(stage, Stage::Done) {
        spent = earlier;
    } else {
        let orders;
        (orders, decisions) = unfold::plan(&mut originals, &mut spent);
        if !orders.is_empty() {
            *stage = Stage::Clone(spent, write::Clones::default());
            return (orders, decisions, 0);
        }
    }
    let plan = plan::Plan::new(originals, &spent);
    let (orders, more) = orders::from_plan(&plan);
    decisions.extend(more);
    (orders, decisions, plan.candidates.trial_count)
}
