//! How often each block runs for one call of its function.
//!
//! What enters a block is shared among its edges. A loop multiplies what enters it, and its exits
//! share that amount again, so that the code after a loop is as frequent as the code before it.

use smallvec::SmallVec;

use super::limits;
use crate::analysis::Structure;
use crate::ir::{AttrKind, BlockId, Body, Context, GlobalId, Inst, IntPredicate, Op, Operator, Value};
use crate::support::{SlotSet, Table};
use crate::text;

/// The weight of an edge that leads to an error, or that `llvm.expect` speaks against.
const UNLIKELY: f64 = 1.0 / limits::ODDS_OF_AN_ERROR.real();

/// How often a block runs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frequency {
    /// For one call of its function.
    pub(crate) per_call: f64,
    /// It is on the way to a panic, a throw or an abort.
    pub(super) is_error: bool,
    /// Each call of its function runs it, unless that fails before.
    pub(super) is_certain: bool,
}

impl Frequency {
    /// For a call of a function that always fails. One that nearly always runs ends a program that ends that way.
    pub(super) fn failing(self) -> Self {
        match self.is_error || self.is_certain {
            true => self,
            false => Self { per_call: self.per_call.min(1.0) * UNLIKELY, is_error: true, ..self },
        }
    }

    /// For this many calls of its function. An error does not happen more often because its function is hot.
    pub(crate) fn over(self, calls: f64) -> f64 {
        self.per_call * if self.is_error { calls.min(1.0) } else { calls }
    }
}

#[derive(Debug)]
pub(crate) struct Frequencies {
    per_call: Table<BlockId, f64>,
    cold: SlotSet<BlockId>,
}

/// Where frequencies come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Guesses,
    /// Those of a profile, ours or clang's.
    Counts,
}

impl Basis {
    pub(crate) fn of(context: &Context, function: GlobalId) -> Self {
        text::entry_count(context, context[function].attachments).map_or(Self::Guesses, |_| Self::Counts)
    }
}

impl Frequencies {
    /// `is_taken` rules edges out, and `trips` may know how often a loop's header runs for each entry.
    pub(crate) fn new(
        context: &Context,
        basis: Basis,
        body: &Body,
        structure: &Structure,
        is_taken: impl Fn(BlockId, BlockId) -> bool,
        trips: impl Fn(BlockId) -> Option<u64>,
    ) -> Self {
        let cold = cold_blocks(context, body, structure);
        let per_call = match basis {
            Basis::Counts => measured(context, body, structure, is_taken, trips),
            Basis::Guesses => spread(context, body, structure, &cold, is_taken, trips),
        };
        Self { per_call, cold }
    }

    pub(crate) fn of(&self, block: BlockId) -> Frequency {
        let per_call = self.per_call[block];
        // A block that is cold but nearly always runs ends a program that ends that way.
        Frequency {
            per_call,
            is_error: self.cold.contains(block) && per_call < 0.5,
            is_certain: (0.99..=1.01).contains(&per_call),
        }
    }

    /// Whether every path from the block ends in an error.
    pub(super) fn is_cold(&self, block: BlockId) -> bool {
        self.cold.contains(block)
    }
}

fn spread(
    context: &Context,
    body: &Body,
    structure: &Structure,
    cold: &SlotSet<BlockId>,
    is_taken: impl Fn(BlockId, BlockId) -> bool,
    trips: impl Fn(BlockId) -> Option<u64>,
) -> Table<BlockId, f64> {
    let Structure { cfg, loops, positions, .. } = structure;
    let mut frequencies = body.block_table(0.0);
    frequencies[body.entry()] = 1.0;
    if cfg.reverse_postorder().len() == 1 {
        return frequencies;
    }
    let mut edges = Vec::new();
    // For each loop: the weight of its exits, and the greatest chance of leaving that a profile gives.
    let mut exits = body.block_table((0.0, 0.0f64));
    for &from in cfg.reverse_postorder() {
        let profile = stated_weights(context, body, &body[body.terminator(from)]);
        let stated = profile.as_ref().filter(|weights| weights.len() == cfg.successors(from).len());
        let total: f64 = stated.iter().copied().flatten().sum();
        for (index, &to) in cfg.successors(from).iter().enumerate().filter(|&(_, &to)| is_taken(from, to)) {
            let guess = if cold.contains(to) { UNLIKELY } else { 1.0 };
            let weight = stated.map_or(guess, |weights| weights[index] / total);
            let left = loops.outermost_left(from, to);
            if let Some(header) = left {
                let chance = if stated.is_some() && !cold.contains(to) { weight } else { 0.0 };
                exits[header] = (exits[header].0 + weight, exits[header].1.max(chance));
            }
            edges.push((from, to, weight, left));
        }
    }
    let mut entered = body.block_table(0.0);
    for edges in edges.chunk_by(|a, b| a.0 == b.0) {
        let from = edges[0].0;
        if loops.innermost(from) == Some(from) {
            let profiled = Some(exits[from].1).filter(|&chance| chance > 0.0).map(f64::recip);
            let counted = || trips(from).map(|trips| trips.clamp(1, limits::COUNTED_TRIPS.get()) as f64);
            entered[from] = frequencies[from];
            frequencies[from] = limits::RUNS_IN_ONE_CALL
                .real()
                .min(entered[from] * profiled.or_else(counted).unwrap_or(limits::GUESSED_TRIPS.real()));
        }
        let staying: f64 = edges.iter().filter(|edge| edge.3.is_none()).map(|edge| edge.2).sum();
        for &(_, to, weight, left) in edges.iter().filter(|edge| positions[edge.1] > positions[from]) {
            frequencies[to] += match left {
                Some(header) => entered[header] * weight / exits[header].0,
                None => frequencies[from] * weight / staying,
            };
        }
    }
    frequencies
}

/// For a function with counts, after Wu and Larus. A loop goes round as often as the chance of coming back implies.
fn measured(
    context: &Context,
    body: &Body,
    structure: &Structure,
    is_taken: impl Fn(BlockId, BlockId) -> bool,
    known_trips: impl Fn(BlockId) -> Option<u64>,
) -> Table<BlockId, f64> {
    let Structure { cfg, loops, positions, .. } = structure;
    let (mut chances, mut members) = (body.block_table(Vec::new()), body.block_table(Vec::new()));
    let mut counts = body.block_table(0.0);
    for &from in cfg.reverse_postorder() {
        let end = &body[body.terminator(from)];
        let stated = text::branch_weights(context, end.attachments)
            .filter(|it| it.len() == cfg.successors(from).len());
        let edges = cfg.successors(from).iter().enumerate().filter(|&(_, &to)| is_taken(from, to));
        let weight = |index: usize| match &stated {
            Some(weights) => weights[index] as f64 + UNLIKELY,
            None if end.as_call().is_some() && index > 0 => 0.0,
            None => 1.0,
        };
        counts[from] = stated.iter().flatten().map(|&weight| weight as f64).sum();
        let total: f64 = edges.clone().map(|(index, _)| weight(index)).sum();
        chances[from] =
            edges.map(|(index, &to)| (to, weight(index) / total.max(f64::MIN_POSITIVE))).collect();
        for header in std::iter::successors(loops.innermost(from), |&header| loops.enclosing(header)) {
            members[header].push(from);
        }
    }
    members[body.entry()] = cfg.reverse_postorder().to_vec();
    let (mut trips, mut runs) = (body.block_table(1.0), body.block_table(0.0));
    for &header in cfg.reverse_postorder().iter().rev().filter(|&&it| !members[it].is_empty()) {
        members[header].iter().for_each(|&block| runs[block] = 0.0);
        let mut back = 0.0;
        runs[header] = 1.0;
        for &block in &members[header] {
            runs[block] *= trips[block];
            for &(to, chance) in &chances[block] {
                if to == header {
                    back += runs[block] * chance;
                } else if positions[to] > positions[block] {
                    runs[to] += runs[block] * chance;
                }
            }
        }
        // A loop that was never seen to end made no more trips than were counted.
        let most =
            members[header].iter().map(|&block| counts[block]).fold(limits::GUESSED_TRIPS.real(), f64::max);
        let counted = 1.0 / (1.0 - back).max(1.0 / most);
        // The counts are those of all callers, and a clone may know better.
        let known = known_trips(header).filter(|_| header != body.entry());
        let leave = |block: &&BlockId| {
            chances[**block].iter().any(|&(to, chance)| chance > UNLIKELY && !loops.holds(header, to))
        };
        let may_end_early = || members[header].iter().filter(leave).count() > 1;
        let known = known.filter(|&trips| (trips as f64) < counted || !may_end_early());
        trips[header] = known.map_or(counted, |trips| trips.max(1) as f64);
        let leaves = counted / trips[header];
        for &block in members[header].iter().filter(|_| known.is_some()) {
            chances[block]
                .iter_mut()
                .filter(|(to, _)| !loops.holds(header, *to))
                .for_each(|(_, chance)| *chance *= leaves);
        }
    }
    runs
}

/// The blocks from which every path unwinds, stops the program with an error or calls something `cold`.
fn cold_blocks(context: &Context, body: &Body, structure: &Structure) -> SlotSet<BlockId> {
    let is_cold = |inst: &Inst| {
        inst.is_pad()
            || matches!(inst.op, Op::Unreachable | Op::Resume)
            || inst.named_callee(context).is_some_and(|callee| context.has_attr(callee, AttrKind::Cold))
    };
    let may_exit_well = |inst: &Inst| {
        let is_failure = |status: &Value| {
            status.as_const().and_then(|it| context.constants.as_int(it)).is_some_and(|it| !it.is_zero())
        };
        inst.named_callee(context).is_some_and(|callee| context.name_of(callee) == b"exit")
            && !inst.args().iter().any(is_failure)
    };
    let mut cold = body.block_set();
    for &block in structure.cfg.reverse_postorder().iter().rev() {
        let successors = structure.cfg.successors(block);
        let leads_to_cold = !successors.is_empty() && successors.iter().all(|&next| cold.contains(next));
        let is_cold = leads_to_cold || body.insts_in(block).any(|(_, inst)| is_cold(inst));
        if is_cold && !body.insts_in(block).any(|(_, inst)| may_exit_well(inst)) {
            cold.insert(block);
        }
    }
    cold
}

/// A positive weight for each edge, from `!prof` or from `llvm.expect`.
fn stated_weights(context: &Context, body: &Body, terminator: &Inst) -> Option<SmallVec<[f64; 2]>> {
    if let Some(weights) = text::branch_weights(context, terminator.attachments) {
        return Some(weights.into_iter().map(|weight| weight as f64 + UNLIKELY).collect());
    }
    let is_zero = |value: Value| Some(context.constants.as_int(value.as_const()?)?.is_zero());
    let mut condition =
        &body[terminator.operands.first()?.as_inst().filter(|_| matches!(terminator.op, Op::CondBr))?];
    if matches!(condition.op, Op::Pure(Operator::ICmp(IntPredicate::Ne))) && is_zero(condition.operands[1])? {
        condition = &body[condition.operands[0].as_inst()?];
    }
    context.name_of(condition.named_callee(context)?).starts_with(b"llvm.expect.i").then_some(())?;
    Some(SmallVec::from(if is_zero(*condition.args().get(1)?)? { [UNLIKELY, 1.0] } else { [1.0, UNLIKELY] }))
}
