//! Turns solved facts into edits, and repairs what those edits outdate.

mod attributes;
mod control_flow;
mod dead_code;
mod direct_calls;
mod inline;
mod labels;
mod lists;
mod replicate;
mod rotate;
mod sink;
mod substitute;

pub(crate) use self::inline::{add_call_and_return, inline_calls};
pub(crate) use self::rotate::rotate_loops;
pub(crate) use self::sink::sink;
pub(crate) use attributes::{Unhooked, repair_call, repair_header};
pub(crate) use control_flow::merge_straight_lines;
pub(crate) use dead_code::is_removable;
pub(crate) use direct_calls::{repair_direct_calls, set_callee};
pub(crate) use labels::{Renumbering, retain_labels};
pub(crate) use lists::{add_constructor, define_array};
pub(crate) use replicate::{Case, Exit, Replica, Target, may_replicate, replicate, split_blocks};

use crate::analysis::References;
use crate::ir::{Body, GlobalId, Module};
use crate::solver::{BodyFacts, Evaluator};

/// Substitutes constants, folds known branches and deletes dead code.
///
/// Needs `facts` solved for this body or the one that it is a copy of. Keeps the key of every
/// instruction that stays. The caller must repair the attributes of the parameters returned.
pub(crate) fn apply_facts(
    evaluator: Evaluator<'_>,
    function: GlobalId,
    body: &mut Body,
    facts: &BodyFacts,
) -> Unhooked {
    let unhooked = substitute::run(evaluator, function, body, facts);
    let lost_edges = control_flow::remove_dead_edges(evaluator.context, body, facts);
    dead_code::run(evaluator, body, facts);
    if lost_edges {
        control_flow::merge_straight_lines(body);
    }
    repair_direct_calls(evaluator.context, function, body);
    unhooked
}

/// Deletes the internal globals that nothing live leads to, and returns their names.
pub(crate) fn delete_dead_globals(module: &mut Module, references: &References) -> Vec<String> {
    for &function in references.describing_the_dead() {
        dead_code::forget_dead_globals(&module.context, references, &mut module.bodies[function]);
    }
    let dead = module.globals().filter(|&global| !references.is_live(global));
    let names = dead.map(|global| module.context.display_name(global)).collect();
    module.retain_globals(|global| references.is_live(global));
    names
}
