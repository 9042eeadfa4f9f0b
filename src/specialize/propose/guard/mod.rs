//! Proposes to give a call a copy for each of the few constants that an operand is, or probably is.
//!
//! A guess only chooses what to test for, and the call as it was stays behind the last test. So no
//! guess can change what the program does.
//!
//! Both proposers need every function to be live. The edits keep `references` true: a copy names only
//! what was live and escaping before.

mod choice;
mod decision;
mod fork;
pub(in crate::specialize) mod indirect;
mod legality;
pub(in crate::specialize) mod split;
mod survey;
mod targets;

use itertools::Itertools;

pub use self::decision::{Evidence, Guard};
use self::fork::{Cases, Fork};
use self::legality::Legality;
use self::survey::{Site, Survey};
use self::targets::Likely;
use crate::analysis::References;
use crate::cost::{Savings, prices};
use crate::ir::{AttrKind, Call, CastOp, Const, Context, GlobalId, Module, Operator, Type};
use crate::memory::function_at;
use crate::solver::Analyses;
use crate::specialize::legality::is_optimized_for_size;
use crate::specialize::select::{self, Budget, Offer, Priority};
use crate::specialize::{CallSite, Directive, Location, Policy};
use crate::{fold, text};

/// A comparison, a branch, a call and a jump.
const CASE_SIZE: u64 = 4;

pub(in crate::specialize) type Proposer = fn(&Survey<'_>, &Policy) -> Vec<Offer<Fork>>;

/// Carries out the best of what `propose` offers, and describes it in program order.
pub(in crate::specialize) fn run(
    module: &mut Module,
    references: &References,
    analyses: &mut Analyses,
    policy: &Policy,
    budget: &mut Budget,
    propose: Proposer,
) -> Vec<Guard> {
    let survey = Survey::new(analyses.estimates(module), references);
    let offers = propose(&survey, policy).into_iter().enumerate();
    let mut offers = offers.map(|(position, offer)| offer.map(|fork| (position, fork))).collect_vec();
    select::rank(&mut offers);
    let mut legality = Legality::default();
    offers.retain(|offer| {
        let (_, Fork { site, .. }) = offer.proposal;
        offer.judge().is_ok()
            && (policy.force || !is_optimized_for_size(survey.context, site.function))
            && legality.may_fork(&survey, site)
            && budget.grow(offer.cost, offer.priority).is_ok()
    });
    let forks = offers.into_iter().map(|offer| offer.proposal).sorted_by_key(|&(position, _)| position);
    let forks = forks.map(|(_, fork)| fork).collect_vec();
    let guards = forks.iter().map(|fork| describe(&survey, fork)).collect();
    drop(survey);
    // Each edit is confined to its body, so their order does not show.
    for (function, forks) in forks.iter().into_group_map_by(|fork| fork.site.function) {
        fork::apply(&module.context, function, &mut module.bodies[function], &forks);
        analyses.forget(function);
    }
    guards
}

/// `saved_by` gives the time that a call saves if its operand is that constant. Each call pays for the tests that
/// it goes through, and one that misses pays for all.
fn offer(survey: &Survey<'_>, fork: Fork, is_forced: bool, saved_by: impl Fn(Const) -> f64) -> Offer<Fork> {
    let (cases, misses) = match &fork.cases {
        Cases::Certain(choice) => (choice.constants.iter().map(|&constant| (constant, 1)).collect(), None),
        Cases::Likely { constants, misses, .. } => (constants.clone(), Some(*misses as f64)),
    };
    let tests = (cases.len() - usize::from(misses.is_none())) as f64;
    let total = cases.iter().map(|&(_, weight)| weight as f64).sum::<f64>() + misses.unwrap_or(0.0);
    let runs_once = survey.estimates.structure(fork.site.function).runs_once(fork.site.block);
    let price = if runs_once { prices::TEST } else { prices::TEST_IN_LOOP };
    let (mut savings, mut cost) = (Savings::default(), 0);
    savings.add(Savings { saved: -price * tests, time: 0.0 }, misses.unwrap_or(0.0) / total.max(1.0));
    for (tested, &(constant, weight)) in (1..).zip(&cases) {
        let time = saved_by(constant);
        savings.add(
            Savings { saved: time - price * tests.min(tested.into()), time },
            weight as f64 / total.max(1.0),
        );
        let inlined = function_at(survey.context, constant).filter(|_| fork.position == 0);
        cost += CASE_SIZE + inlined.map_or(1, |target| survey.graph.size_of_call(target)) - 1;
    }
    let is_profiled = matches!(fork.cases, Cases::Likely { evidence: Evidence::Profile, .. });
    let calls = if is_profiled { total } else { survey.calls_at(fork.site) };
    Offer {
        trusted_calls: 0.0,
        proposal: fork,
        savings,
        calls,
        cost,
        priority: if is_forced { Priority::Forced } else { Priority::ByGain },
    }
}

/// Whether LLVM will inline `target` once the call at `site` names it, and so leave no call. A wrapper would only
/// have jumped on.
fn is_inlined_at(survey: &Survey<'_>, site: Site, target: GlobalId) -> bool {
    let is_barred = |call: &Call| survey.context.attributes.has(call.attrs, AttrKind::NoInline);
    survey.graph.is_inlined_leaf(target) && !survey.call(site).as_call().is_some_and(is_barred)
}

/// For a fork on the target of a call.
fn offer_direct_calls(survey: &Survey<'_>, policy: &Policy, site: Site, cases: Cases) -> Offer<Fork> {
    // The other copies still make calls, so inlining saves nothing around this one.
    let saved_by = |constant| match function_at(survey.context, constant)
        .is_some_and(|target| is_inlined_at(survey, site, target))
    {
        true => prices::INDIRECTION + prices::CALL,
        false => 0.0,
    };
    offer(survey, Fork { site, position: 0, cases }, policy.force, saved_by)
}

/// The cases for an operand of type `ty`. `None` if the user has ruled out every target.
fn likely_cases(context: &Context, policy: &Policy, likely: Likely, ty: Type) -> Option<Cases> {
    let Likely { targets, mut misses, evidence } = likely;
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
        let address = function_at(context, constant).map(|function| context[function].address);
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
