//! Chooses the indirect calls to guard, once the clones have made direct all that they can.

use ahash::AHashSet;

use super::fork::Fork;
use super::survey::{Site, Survey};
use super::targets::{Likely, Targets};
use super::{Evidence, is_inlined_at, likely_cases, offer_direct_calls};
use crate::cost::limits;
use crate::ir::{BlockId, Body, Context, IntPredicate, Op, Operator, Value};
use crate::memory::function_at;
use crate::specialize::Policy;
use crate::specialize::select::Offer;

pub(in crate::specialize) fn propose(survey: &Survey<'_>, policy: &Policy) -> Vec<Offer<Fork>> {
    if survey.indirect.is_empty() {
        return Vec::new();
    }
    let (mut targets, mut offers) = (Targets::new(survey), Vec::new());
    for sites in survey.indirect.chunk_by(|a, b| a.function == b.function) {
        let body = survey.body(sites[0].function);
        let fallbacks = fallbacks(survey.context, body);
        offers.extend(sites.iter().filter_map(|&site| {
            let pointer = body[site.call].operands[0];
            if fallbacks.contains(&(site.block, pointer)) {
                return None;
            }
            let mut likely = targets.of_call(site)?;
            if !policy.force {
                drop_unlikely(survey, site, &mut likely);
            }
            let cases = likely_cases(survey.context, policy, likely, body.type_of(survey.context, pointer))?;
            Some(offer_direct_calls(survey, policy, site, cases))
        }));
    }
    offers
}

/// Counts as misses the targets whose test cannot pay: those that stay calls, and those that a profile seldom saw.
fn drop_unlikely(survey: &Survey<'_>, site: Site, likely: &mut Likely) {
    let mut left = likely.targets.iter().fold(likely.misses, |sum, &(_, weight)| sum.saturating_add(weight));
    likely.targets.retain(|&(target, weight)| {
        let is_common = likely.evidence != Evidence::Profile
            || (weight >= limits::PROFILED_CALLS.get() && weight >= left.div_ceil(2));
        let is_kept = is_common && is_inlined_at(survey, site, target);
        left = left.saturating_sub(if is_kept { weight } else { 0 });
        is_kept
    });
    likely.misses = left;
}

/// The blocks that are entered when a pointer has failed a test, as an earlier run leaves them.
fn fallbacks(context: &Context, body: &Body) -> AHashSet<(BlockId, Value)> {
    let fallback = |&block: &BlockId| {
        let branch = Some(&body[body.terminator(block)]).filter(|end| matches!(end.op, Op::CondBr))?;
        let test = &body[branch.operands[0].as_inst()?];
        let is_equality = matches!(test.op, Op::Pure(Operator::ICmp(IntPredicate::Eq)));
        function_at(context, test.operands.get(1)?.as_const().filter(|_| is_equality)?)?;
        Some((branch.operands[2].as_block()?, test.operands[0]))
    };
    body.blocks().iter().filter_map(fallback).collect()
}
