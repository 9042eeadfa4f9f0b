//! Tests for the common values of parameters and loads, and copies the code that they decide.
//!
//! A test stands where its value arises. In the copy the value is a constant like any other, so calls that pass
//! it on have signatures, and a test that the solver can decide folds away.

use std::cmp::Reverse;

use ahash::AHashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Trained, TrainedKind, may_edit, may_name, may_replace, simplify};
use crate::analysis::{Dominators, References};
use crate::cost::{Estimates, limits, prices};
use crate::ir::{BlockId, Body, Const, Context, GlobalId, InstId, Module, Op, Value};
use crate::profile::{Histogram, Training};
use crate::rewrite::{self, Case, Exit, Replica, Target};
use crate::solver::{Analyses, Evaluator, Lattice};
use crate::specialize::demand::{Demands, Known};
use crate::specialize::select::{self, Budget, Offer};
use crate::specialize::{Declined, Policy, Positions};
use crate::text;

#[derive(Debug)]
struct Test {
    function: GlobalId,
    value: Value,
    /// Each with how often it was seen.
    constants: Vec<(Const, u64)>,
    misses: u64,
    /// The instructions that gain.
    users: Vec<InstId>,
}

/// Gives the functions that it has changed.
pub(in crate::specialize) fn run(
    module: &mut Module,
    references: &References,
    analyses: &Analyses,
    policy: &Policy,
    budget: &mut Budget,
    training: &Training,
    report: &mut Vec<Trained>,
) -> Vec<GlobalId> {
    let estimates = analyses.estimates(module);
    let evaluator = Evaluator { context: &module.context, references, lattice: &Lattice::default() };
    let (mut demands, positions) =
        (Demands::new(estimates, references, policy), Positions::new(module, estimates.shapes));
    let mut offers = Vec::new();
    for values in training.values.chunk_by(|a, b| a.0 == b.0) {
        let function = values[0].0;
        // LLVM finds no accumulator behind the phi that merges the copies, and then makes no loop.
        if may_edit(module, references, policy, function)
            && positions.looping_calls(function).next().is_none()
        {
            // Each test looks at the whole body, and may double a part of it.
            let steady = values
                .iter()
                .filter(|(_, _, seen)| seen.values.first().is_some_and(|it| it.1 >= seen.total / 3));
            let mut hottest = steady.sorted_by_key(|(_, _, seen)| Reverse(seen.total));
            let tried = hottest.by_ref().take(limits::TRIED_VALUES.count());
            offers.extend(tried.filter_map(|(_, value, seen)| {
                offer(evaluator, estimates, policy, &mut demands, function, *value, seen)
            }));
            if hottest.next().is_some() {
                let rest = Trained::new(
                    &module.context,
                    function,
                    module.context[function].offset,
                    TrainedKind::Value,
                    &[],
                );
                report.push(Trained { limit: Some(Declined::TooManyValues), ..rest });
            }
        }
    }
    select::rank(&mut offers);
    drop((demands, positions));
    let mut changed = IndexSet::<_, ahash::RandomState>::default();
    for offer in offers.into_iter().filter(|offer| offer.judge().is_ok()) {
        let (context, test) = (&module.context, &offer.proposal);
        let body = &mut module.bodies[test.function];
        let offset = test
            .value
            .as_inst()
            .map_or(context[test.function].offset, |id| body.get(id).map_or(0, |it| it.offset));
        let described =
            |constants: &[Const]| Trained::new(context, test.function, offset, TrainedKind::Value, constants);
        if let Err(limit) = budget.grow(offer.cost, offer.priority) {
            report.push(Trained { limit: Some(limit), ..described(&[]) });
        } else if apply(context, body, test) {
            report.push(described(&test.constants.iter().map(|&(constant, _)| constant).collect_vec()));
        }
        changed.insert(test.function);
    }
    for &function in &changed {
        simplify(&module.context, references, function, &mut module.bodies[function]);
    }
    changed.into_iter().collect()
}

fn offer(
    evaluator: Evaluator<'_>,
    estimates: Estimates<'_>,
    policy: &Policy,
    demands: &mut Demands<'_>,
    function: GlobalId,
    value: Value,
    seen: &Histogram,
) -> Option<Offer<Test>> {
    let (context, body) = (evaluator.context, &estimates.module.bodies[function]);
    // A pass may have removed the instruction, and given its key to another.
    if value.as_inst().is_some_and(|id| body.get(id).is_none_or(|inst| inst.is_terminator())) {
        return None;
    }
    let calls = text::entry_count(context, context[function].attachments)? as f64;
    let (mut left, mut constants, mut users, mut saved) = (seen.total, Vec::new(), Vec::new(), 0.0);
    for &(constant, count) in seen.values.iter().take(limits::CHOICE_CONSTANTS.count()) {
        let number = context.constants.as_int(constant);
        let is_common = count >= limits::PROFILED_CALLS.get().min(seen.total) && count >= left / 3;
        let is_usable = is_common
            && may_name(evaluator, policy, function, body, constant)
            && may_replace(context, body, value, constant);
        if !is_usable {
            break;
        }
        let is_table = evaluator.is_data(evaluator.constant(constant));
        let (demand, gaining) =
            demands.of_value(function, value, if is_table { Known::Contents } else { Known::Value });
        let is_short = is_table
            || number.and_then(|it| it.to_u64()).is_some_and(|it| it <= limits::UNROLLED_TRIPS.get());
        let gain = (demand.saved + if is_short { demand.saved_in_loops } else { 0.0 }) * calls * count as f64
            / seen.total as f64;
        // `guard` does as well for a pointer that is only called here.
        if gain < prices::TEST * left as f64 * 2.0
            || crate::memory::function_at(context, constant).is_some()
                && demand.calls * calls < 2.0 * seen.total as f64
        {
            break;
        }
        saved += gain - prices::TEST * left as f64;
        left = left.saturating_sub(count);
        constants.push((constant, count));
        users = gaining;
    }
    constants.first()?;
    let blocks = region(context, body, value, &users)?;
    let size = blocks
        .iter()
        .flat_map(|&block| body.insts_in(block))
        .filter(|(_, inst)| !prices::is_free(context, inst))
        .count();
    let cost = (size * constants.len()) as u64;
    let test = Test { function, value, constants, misses: left, users };
    (size <= limits::LARGE_FUNCTION.count()).then(|| Offer::counted(test, policy, function, saved, cost))
}

/// The blocks on the ways from a value to its users, that of the value first. A loop is copied whole.
fn region(
    context: &Context,
    body: &Body,
    value: Value,
    users: &[InstId],
) -> Option<IndexSet<BlockId, ahash::RandomState>> {
    let cfg = crate::analysis::Cfg::new(body);
    let (dominators, users) = (Dominators::new(body, &cfg), users.iter().collect::<AHashSet<_>>());
    let reached = || cfg.reverse_postorder().iter().copied();
    let home = value
        .as_inst()
        .map_or(Some(body.entry()), |id| reached().find(|&block| body[block].insts.contains(&id)))?;
    let mut pending =
        reached().filter(|&block| body[block].insts.iter().any(|id| users.contains(id))).collect_vec();
    let mut leads_to_user = body.block_set();
    while let Some(block) = pending.pop() {
        if cfg.is_reachable(block)
            && dominators.dominates(home, block)
            && leads_to_user.insert(block)
            && block != home
        {
            pending.extend(cfg.predecessors(block));
        }
    }
    let (mut blocks, mut next) = (IndexSet::from_iter(leads_to_user.contains(home).then_some(home)), 0);
    while let Some(&block) = blocks.get_index(next) {
        next += 1;
        let end = &body[body.terminator(block)];
        let weights = text::branch_weights(context, end.attachments).unwrap_or_default();
        let taken = end
            .successors()
            .enumerate()
            .filter(|&(at, _)| weights.get(at) != Some(&0) && end.op != Op::IndirectBr);
        blocks.extend(
            taken
                .map(|(_, to)| to)
                .filter(|&to| leads_to_user.contains(to) && rewrite::may_replicate(context, body, to)),
        );
    }
    (!blocks.is_empty()).then_some(blocks)
}

/// Returns whether the value was still there.
fn apply(context: &Context, body: &mut Body, test: &Test) -> bool {
    let follower = |id: InstId| {
        let insts =
            body.blocks().iter().map(|&block| &body[block].insts).find(|insts| insts.contains(&id))?;
        insts
            .iter()
            .copied()
            .skip_while(|&it| it != id)
            .skip(1)
            .find(|&it| !body[it].is_phi() && !body[it].is_pad())
    };
    let follower = test.value.as_inst().and_then(follower);
    rewrite::split_blocks(body, |id| Some(id) == follower);
    let Some(mut blocks) = region(context, body, test.value, &test.users).filter(|blocks| blocks.len() > 1)
    else {
        return false;
    };
    let home = blocks.shift_remove_index(0).expect("the value's block comes first");
    let mut replicas = Vec::new();
    let cases = test.constants.iter().map(|&(constant, weight)| {
        let first = replicas.len();
        replicas.extend(blocks.iter().map(|&block| {
            let target =
                |to| blocks.get_index_of(&to).map_or(Target::Original(to), |at| Target::Replica(first + at));
            let is_computed = body[body.terminator(block)].op == Op::IndirectBr;
            let targets = body
                .successors(block)
                .map(|to| if is_computed { Target::Original(to) } else { target(to) })
                .collect();
            Replica {
                block,
                assumed: Some((test.value, constant)),
                exit: Exit::Own { targets, weights: None },
            }
        }));
        Case { constant, weight, replica: first }
    });
    let misses = test.misses.max(super::region::misses(test.constants[0].1));
    let exit = Exit::Tests {
        value: test.value,
        cases: cases.collect(),
        otherwise: Target::Original(blocks[0]),
        misses,
    };
    rewrite::replicate(context, body, &replicas, &[(home, exit)]);
    true
}
