//! Removes boxes, unused parameters and results, merges equal clones, and deletes what nothing leads to.
//!
//! One walk over the bodies, the survey, finds the functions whose every use is a call in sight. The
//! other steps work from it, and visit only the bodies that they change or compare.

mod fingerprint;
mod liveness;
mod merge;
mod narrow;
mod partition;
mod restrictions;
mod survey;
mod trim;
mod unbox;

use self::survey::Survey;
use super::removed::Removed;
use crate::analysis::References;
use crate::cost::limits;
use crate::ir::Module;
use crate::rewrite;

/// Whether parameters and results may be removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Prototypes {
    Trim,
    Keep,
}

/// Any `references` must be those of the module as it stands.
pub(super) fn run(module: &mut Module, references: Option<References>, prototypes: Prototypes) -> Removed {
    let mut references = references.unwrap_or_else(|| References::new(module));
    let mut deleted = rewrite::delete_dead_globals(module, &references);
    let mut survey = Survey::new(module, &references);
    let rounds = if prototypes == Prototypes::Trim { limits::TRIM_ROUNDS.count() } else { 0 };
    if rounds > 0 && unbox::run(module, &references, &survey) {
        references = References::new(module);
        survey = Survey::new(module, &references);
    }
    for _ in 0..rounds {
        liveness::spread(module, &mut survey);
        if !trim::run(module, &survey).has_dropped_a_global {
            break;
        }
        let before = std::mem::replace(&mut references, References::new(module));
        let has_news = module.functions().any(|(function, _)| {
            !references.is_live(function) || before.escapes(function) != references.escapes(function)
        });
        deleted.extend(rewrite::delete_dead_globals(module, &references));
        if !has_news {
            break;
        }
        survey = Survey::new(module, &references);
    }
    if prototypes == Prototypes::Trim {
        narrow::run(module, &survey);
    }
    Removed::new(deleted, merge::run(module, &references, &survey))
}
