//! Gives a call a copy for each of the few constants that an operand is, or probably is.
//!
//! A guess only chooses what to test for, and the call as it was stays behind the last test. So no
//! guess can change what the program does.
//!
//! Both entry points need every function to be live, and keep `references` true: a copy names only
//! what was live and escaping before.

mod choice;
mod decision;
mod demand;
mod fork;
mod indirect;
mod legality;
mod payoff;
mod split;
mod survey;
mod targets;

use itertools::Itertools;

pub use self::decision::{Evidence, Guard};
use self::fork::{Cases, Fork};
use self::legality::Legality;
use self::survey::Survey;
use self::targets::Likely;
use crate::analysis::References;
use crate::ir::{AttrKind, CastOp, Context, GlobalId, Module, Operator, Type};
use crate::solver::Analyses;
use crate::specialize::{CallSite, Directive, Location, Policy};
use crate::{fold, text};

/// How much each of the two steps may add, in percent: as a rule, and under `force`.
const GROWTH: [usize; 2] = [2, 25];
/// By default each may add this many instructions, however small the module is.
const LEAST_GROWTH: [usize; 2] = [500, 5_000];
/// A comparison, a branch, a call and a jump.
const CASE_SIZE: usize = 4;

/// Splits calls so that each copy passes a constant, for which the specializer can then clone.
pub(crate) fn split_calls(
    module: &mut Module,
    references: &References,
    analyses: &mut Analyses,
    policy: &Policy,
) -> Vec<Guard> {
    run(module, references, analyses, policy, split::plan)
}

/// Tests the pointer of an indirect call for its likely targets, and calls those directly.
pub(crate) fn guard_calls(
    module: &mut Module,
    references: &References,
    analyses: &mut Analyses,
    policy: &Policy,
) -> Vec<Guard> {
    run(module, references, analyses, policy, indirect::plan)
}

/// A fork that would pay. `gain` only ranks it among the others of its step.
struct Wanted {
    fork: Fork,
    gain: f64,
}

fn run(
    module: &mut Module,
    references: &References,
    analyses: &mut Analyses,
    policy: &Policy,
    plan: fn(&Survey<'_>, &Policy) -> Vec<Wanted>,
) -> Vec<Guard> {
    let survey = Survey::new(module, references, &analyses.shapes);
    let forks = afford(&survey, policy, plan(&survey, policy));
    let guards = forks.iter().map(|fork| describe(&survey, fork)).collect();
    drop(survey);
    // Each edit is confined to its body, so their order does not show.
    for (function, forks) in forks.iter().into_group_map_by(|fork| fork.site.function) {
        fork::apply(&module.context, function, &mut module.bodies[function], &forks);
        analyses.forget(function);
    }
    guards
}

/// Takes the forks that are allowed, best first, while the budget lasts. Keeps their order.
fn afford(survey: &Survey<'_>, policy: &Policy, wanted: Vec<Wanted>) -> Vec<Fork> {
    let mode = usize::from(policy.force);
    let mut room = match policy.max_growth {
        Some(percent) => survey.size.saturating_mul(percent as usize) / 100,
        None => (survey.size * GROWTH[mode] / 100).max(LEAST_GROWTH[mode]),
    };
    let mut legality = Legality::default();
    let ranked = wanted.into_iter().enumerate().sorted_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    let taken = ranked.filter(|(_, Wanted { fork, .. })| {
        (policy.force || !is_optimized_for_size(survey.context, fork.site.function))
            && legality.may_fork(survey, fork.site)
            && room.checked_sub(CASE_SIZE * fork.cases.constants().len()).map(|left| room = left).is_some()
    });
    taken.sorted_by_key(|it| it.0).map(|it| it.1.fork).collect()
}

fn is_optimized_for_size(context: &Context, function: GlobalId) -> bool {
    context.attributes.has_any(context[function].attrs, &[AttrKind::MinSize, AttrKind::OptSize])
}

/// The cases for an operand of type `ty`. `None` if the user has ruled out every target.
fn likely_cases(context: &Context, policy: &Policy, likely: Likely, ty: Type) -> Option<Cases> {
    let Likely { targets, mut misses, evidence, .. } = likely;
    let mut constants = Vec::new();
    for (target, weight) in targets {
        let address = context[target].address;
        if policy.directive(target) == Some(Directive::Never) {
            misses = misses.saturating_add(weight);
        } else if ty == Type::I64 {
            constants
                .push((context.constants.expr(ty, Operator::Cast(CastOp::PtrToInt), &[address]), weight));
        } else if context.types.same(ty, context.constants.ty(address)) {
            constants.push((fold::materialize(context, address, ty), weight));
        }
    }
    (!constants.is_empty()).then_some(Cases::Likely { constants, misses, evidence })
}

fn describe(survey: &Survey<'_>, fork: &Fork) -> Guard {
    let (context, call) = (survey.context, survey.call(fork.site));
    let value = |constant| {
        let address = survey::function_at(context, constant).map(|function| context[function].address);
        text::shared_constant_text(context, address.unwrap_or(constant))
    };
    let caller = context.shared_name(fork.site.function);
    Guard {
        site: CallSite { caller, offset: call.offset, location: Location::default() },
        argument: call.named_callee(context).map(|it| (context.shared_name(it), fork.position as u32 - 1)),
        values: fork.cases.constants().into_iter().map(value).collect(),
        evidence: match fork.cases {
            Cases::Certain(_) => Evidence::Choice,
            Cases::Likely { evidence, .. } => evidence,
        },
    }
}
