//! Clones functions for the constants that they are called with.
//!
//! All clones are planned on the unchanged originals, and only then written. A clone keeps its
//! original's prototype, so a redirected call differs only in its callee.

mod benefit;
mod budget;
mod candidates;
mod debug_info;
mod decision;
mod formals;
mod legality;
mod orders;
mod plan;
mod signature;
mod trial;
mod versions;
mod write;

pub use decision::{Binding, CallSite, Decision, Declined, Estimate, Outcome};

use crate::analysis::References;
use crate::ir::Module;
use crate::rewrite;
use crate::solver::{Evaluator, Lattice};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) force: bool,
    pub(crate) max_clones: Option<u32>,
    pub(crate) max_growth: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Specialized {
    pub(crate) decisions: Vec<Decision>,
    /// The names of the originals, and other globals, that nothing needs any more.
    pub(crate) deleted: Vec<String>,
    /// How many signatures had their benefit worked out.
    pub(crate) trials: usize,
}

/// Needs constants propagated, and `references` as the module then stands.
pub(crate) fn run(module: &mut Module, references: &References, settings: Settings) -> Specialized {
    let lattice = Lattice::default();
    let evaluator = Evaluator { context: &module.context, references, lattice: &lattice };
    let formals =
        if settings.force { formals::all_used(module) } else { formals::decisive(evaluator, module) };
    let plan = plan::Plan::new(trial::Originals::new(evaluator, module, formals, !settings.force), settings);
    let (orders, mut decisions) = orders::from_plan(&plan);
    let trials = plan.candidates.trial_count;
    drop(plan);
    if orders.is_empty() {
        return Specialized { decisions, deleted: Vec::new(), trials };
    }

    let written = write::run(module, references, &lattice, orders);
    let references = References::new(module);
    let cloned = decisions.iter_mut().filter(|decision| matches!(decision.outcome, Outcome::Cloned { .. }));
    let mut clones = module.context.global_set();
    for (decision, written) in cloned.zip(written) {
        clones.insert(written.clone);
        if references.is_live(written.clone) {
            write::separate_metadata(module, written.clone);
        } else {
            decision.outcome = Outcome::Superseded;
        }
    }
    module.retain_globals(|global| !clones.contains(global) || references.is_live(global));
    Specialized { decisions, deleted: rewrite::delete_dead_globals(module, &references), trials }
}
