//! Chooses the indirect calls to guard, once the clones have made direct all that they can.

use ahash::AHashSet;
use itertools::Itertools;

use super::fork::Fork;
use super::payoff::Payoff;
use super::survey::{Site, Survey, function_at};
use super::targets::{Likely, Targets};
use super::{Evidence, Wanted, likely_cases};
use crate::ir::{BlockId, Body, Context, IntPredicate, Op, Operator, Value};
use crate::specialize::Policy;

/// A profiled target needs this many calls, and this percentage of those that earlier tests leave.
const LEAST_COUNT: u64 = 100;
const LEAST_SHARE: u128 = 50;

pub(super) fn plan(survey: &Survey<'_>, policy: &Policy) -> Vec<Wanted> {
    if survey.indirect.is_empty() {
        return Vec::new();
    }
    let (mut targets, mut payoff) = (Targets::new(survey), Payoff::new(survey));
    let mut wanted = Vec::new();
    for sites in survey.indirect.chunk_by(|a, b| a.function == b.function) {
        let body = survey.body(sites[0].function);
        let fallbacks = fallbacks(survey.context, body);
        wanted.extend(sites.iter().filter_map(|&site| {
            let pointer = body[site.call].operands[0];
            if fallbacks.contains(&(site.block, pointer)) {
                return None;
            }
            let mut likely = targets.of_call(site)?;
            if !policy.force && !pays(&mut payoff, site, &mut likely) {
                return None;
            }
            let cases = likely_cases(survey.context, policy, likely, body.type_of(survey.context, pointer))?;
            Some(Wanted { fork: Fork { site, position: 0, cases }, gain: survey.total_frequency(site) })
        }));
    }
    wanted
}

/// Also drops the profiled targets that do not pay.
fn pays(payoff: &mut Payoff<'_>, site: Site, likely: &mut Likely) -> bool {
    if likely.evidence != Evidence::Profile {
        return payoff.pays(site, &likely.targets.iter().map(|it| it.0).collect_vec());
    }
    let mut left = likely.targets.iter().fold(likely.misses, |sum, it| sum.saturating_add(it.1));
    likely.targets.retain(|&(target, count)| {
        let pays = count >= LEAST_COUNT
            && u128::from(count) * 100 >= u128::from(left) * LEAST_SHARE
            && payoff.inlined_size(site, target).is_some();
        left = left.saturating_sub(if pays { count } else { 0 });
        pays
    });
    likely.misses = left;
    !likely.targets.is_empty()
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
