//! The blocks that some guest instructions ran, from their fetch to the next.
//!
//! The folding here only chooses what to copy and what to test for, so it may err.

use ahash::AHashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::host::Host;
use super::{may_name, may_replace};
use crate::cost::{limits, prices};
use crate::fold::{self, FloatMode};
use crate::ir::{BlockId, Const, GlobalId, Inst, InstId, Op, Operator, Value};
use crate::profile::{GuestGraph, Histogram, NodeId, is_wide_branch};
use crate::rewrite::{self, Case, Exit, Replica, Target};
use crate::solver::{Evaluator, Exits, Fact};
use crate::specialize::Policy;
use crate::text;

/// Its replicas name each other by their positions in it.
#[derive(Debug, Default)]
pub(super) struct Region {
    pub(super) replicas: Vec<Replica>,
    /// The replicas that end it, whose tests are still to be chosen.
    pub(super) fetches: Vec<(usize, InstId)>,
    /// The calls whose target should be known in it.
    pub(super) calls: Vec<(usize, InstId, GlobalId)>,
    pub(super) operands: Vec<(InstId, Const)>,
    /// Where its first wide branch goes.
    pub(super) handler: Option<BlockId>,
    pub(super) size: u64,
    /// In one run of it.
    pub(super) saved: f64,
}

pub(super) struct Walk<'a> {
    pub(super) evaluator: Evaluator<'a>,
    pub(super) policy: &'a Policy,
    pub(super) host: &'a Host,
    pub(super) graph: &'a GuestGraph,
    pub(super) nodes: &'a [NodeId],
    /// Operands are not tested in code that anything may run.
    pub(super) tests_operands: bool,
    /// How often the nodes ran.
    pub(super) count: u64,
}

/// What a walk has found so far.
#[derive(Default)]
struct Found {
    blocks: IndexSet<BlockId, ahash::RandomState>,
    facts: AHashMap<Value, Fact>,
    assumed: AHashMap<BlockId, (Value, Const)>,
    region: Region,
}

impl Walk<'_> {
    /// `word` is what the fetch ahead of `start` has loaded. `None` if the first block may have no copy.
    pub(super) fn region(&self, start: BlockId, word: Option<(InstId, Const)>) -> Option<Region> {
        let (context, body) = (self.evaluator.context, &self.host.body);
        let mut found = Found::default();
        self.follow(&mut found, start)?;
        if let Some((fetch, word)) = word {
            self.assume(&mut found, start, fetch, word);
        }
        // The one way into the block, until the first branch.
        let mut from = word.map(|(fetch, _)| self.host.homes[&fetch]);
        while let Some(&block) = found.blocks.get_index(found.region.replicas.len()) {
            let before = found.blocks.len();
            for (id, inst) in body.insts_in(block) {
                let fact = self.fold(&found, inst, from);
                if fact.exact().is_some() {
                    found.facts.insert(Value::Inst(id), fact);
                    found.region.saved += if prices::is_free(context, inst) { 0.0 } else { 1.0 };
                } else {
                    found.region.size += u64::from(!prices::is_free(context, inst));
                }
                let callee = inst
                    .as_call()
                    .and_then(|_| self.evaluator.target(inst, || self.fact(&found, inst.operands[0])));
                if callee.is_some() && inst.operands[0].as_const().is_none() {
                    found.region.saved += prices::INDIRECTION;
                }
                found.region.calls.extend(callee.map(|callee| (found.region.replicas.len(), id, callee)));
            }
            let exit = self.exit(&mut found, block);
            found.region.replicas.push(Replica { block, assumed: found.assumed.get(&block).copied(), exit });
            from = from.and(Some(block)).filter(|_| found.blocks.len() == before + 1);
        }
        Some(found.region)
    }

    fn follow(&self, found: &mut Found, block: BlockId) -> Option<usize> {
        let may_copy = || rewrite::may_replicate(self.evaluator.context, &self.host.body, block);
        found.blocks.get_index_of(&block).or_else(|| may_copy().then(|| found.blocks.insert_full(block).0))
    }

    fn assume(&self, found: &mut Found, block: BlockId, load: InstId, constant: Const) {
        found.assumed.insert(block, (Value::Inst(load), constant));
        found.facts.insert(Value::Inst(load), self.evaluator.constant(constant));
    }

    fn fact(&self, found: &Found, value: Value) -> Fact {
        match value {
            Value::Const(constant) => self.evaluator.constant(constant),
            _ => found.facts.get(&value).copied().unwrap_or(Fact::Varying),
        }
    }

    fn fold(&self, found: &Found, inst: &Inst, from: Option<BlockId>) -> Fact {
        let operands = || inst.operands.iter().map(|&operand| self.fact(found, operand)).collect_vec();
        match inst.op {
            Op::Pure(_) => self.evaluator.operate(
                FloatMode::of(self.evaluator.context, self.host.function),
                inst,
                &operands(),
            ),
            Op::Load(_) => self.evaluator.load(inst, operands()[0]),
            Op::Phi => inst
                .pairs()
                .find(|&(_, it)| Some(it) == from)
                .map_or(Fact::Varying, |(it, _)| self.fact(found, it)),
            _ => Fact::Varying,
        }
    }

    fn exit(&self, found: &mut Found, block: BlockId) -> Exit {
        let (body, reads) = (&self.host.body, &self.host.reads);
        let (first, end) = (body[block].insts[0], body.terminator(block));
        let again = |cases, misses| Exit::Tests {
            value: Value::Inst(first),
            cases,
            otherwise: Target::Original(block),
            misses,
        };
        if reads.fetches.contains(&first) {
            found.region.fetches.push((found.region.replicas.len(), first));
            return again(Vec::new(), 0);
        } else if reads.operands.contains(&first)
            && let Some((constant, weight)) = self.operand(first)
            && let Some(next) = self.host.after(block)
            && let Some(replica) = self.follow(found, next)
        {
            self.assume(found, next, first, constant);
            found.region.operands.push((first, constant));
            found.region.saved -= prices::TEST_IN_LOOP;
            return again(vec![Case { constant, weight, replica }], misses(weight));
        }
        let (inst, counts) = (&body[end], self.counts(found, end));
        let taken =
            inst.successors().zip(&counts).filter(|&(_, &count)| count > 0).map(|(to, _)| to).collect_vec();
        let targets =
            inst.successors().map(|to| taken.contains(&to).then(|| self.follow(found, to)).flatten());
        let targets = targets.collect_vec();
        let total = counts.iter().copied().fold(0, u64::saturating_add);
        if is_wide_branch(inst) {
            found.region.handler = found.region.handler.or(taken.iter().copied().exactly_one().ok());
            // The loads that lead to a computed jump have folded, and so are counted.
            let price = if inst.op == Op::IndirectBr { 1.0 } else { prices::SWITCH };
            found.region.saved += if taken.len() == 1 { price } else { 0.0 };
        }
        if inst.op == Op::IndirectBr {
            let cases = inst.successors().zip(targets).zip(counts).unique_by(|((to, _), _)| *to);
            let cases = cases.filter_map(|((to, replica), weight)| {
                let constant = text::label_of(self.evaluator.context, self.host.function, body, to)?;
                let fits = self.evaluator.context.constants.ty(constant)
                    == body.type_of(self.evaluator.context, inst.operands[0]);
                Some(Case { constant, weight, replica: replica.filter(|_| fits)? })
            });
            return Exit::Tests {
                value: inst.operands[0],
                cases: cases.collect(),
                otherwise: Target::Original(block),
                misses: misses(total),
            };
        }
        // The cases that are not copied all go to the original, which branches again.
        let other = |to| {
            Target::Original(if is_wide_branch(inst) && self.host.homes.get(&end) == Some(&block) {
                block
            } else {
                to
            })
        };
        let share = misses(total).div_ceil(counts.len().max(1) as u64);
        Exit::Own {
            targets: inst
                .successors()
                .zip(targets)
                .map(|(to, it)| it.map_or_else(|| other(to), Target::Replica))
                .collect(),
            weights: matches!(inst.op, Op::CondBr | Op::Switch)
                .then(|| counts.iter().map(|&it| it.max(share)).collect())
                .filter(|it: &Vec<_>| it.len() > 1),
        }
    }

    /// How often each successor of a terminator was taken.
    fn counts(&self, found: &Found, end: InstId) -> Vec<u64> {
        let (context, body, inst) = (self.evaluator.context, &self.host.body, &self.host.body[end]);
        let mut counts = vec![0u64; inst.successors().count()];
        let condition = || self.fact(found, inst.operands[0]);
        let known = match inst.op {
            Op::CondBr | Op::Switch => match self.evaluator.exits(inst, condition()) {
                Exits::Only(to) => Some(to),
                _ => None,
            },
            Op::IndirectBr => condition()
                .exact()
                .and_then(|label| fold::as_label(context, label))
                .and_then(|(_, name)| inst.successors().find(|&to| text::has_name(context, body, to, name))),
            _ => inst.successors().next(),
        };
        if let Some(position) = inst.successors().position(|to| Some(to) == known) {
            counts[position] = self.count.max(1);
            return counts;
        }
        let recorded = self
            .nodes
            .iter()
            .filter_map(|&node| self.graph.nodes[node].edges.get(&(self.host.original, end)));
        for &(position, count) in recorded.flatten() {
            counts.get_mut(position).into_iter().for_each(|sum| *sum = sum.saturating_add(count));
        }
        // A pass has made the branch.
        let stated = || text::branch_weights(context, inst.attachments).filter(|it| it.len() == counts.len());
        if counts.iter().all(|&count| count == 0) { stated().unwrap_or(counts) } else { counts }
    }

    /// The one value that an operand had and how often, if that is worth a test.
    fn operand(&self, load: InstId) -> Option<(Const, u64)> {
        let (Host { function, original, body, .. }, mut all) = (self.host, Histogram::default());
        for seen in
            self.nodes.iter().filter_map(|&node| self.graph.nodes[node].operands.get(&(*original, load)))
        {
            let kept = seen.values.iter().map(|&(_, count)| count).fold(0, u64::saturating_add);
            seen.values.iter().for_each(|&(value, count)| all.add(Some(value), count));
            all.add(None, seen.total.saturating_sub(kept));
        }
        let &(constant, count) = all.values.first().filter(|_| self.tests_operands)?;
        let context = self.evaluator.context;
        let is_usable = count == all.total
            && may_name(self.evaluator, self.policy, *function, body, constant)
            && may_replace(context, body, Value::Inst(load), constant);
        (is_usable && self.host.saved_by(context, load) > prices::TEST_IN_LOOP).then_some((constant, count))
    }
}

impl Host {
    /// What knowing an operand saves.
    fn saved_by(&self, context: &crate::ir::Context, load: InstId) -> f64 {
        let (mut known, mut saved, mut next) = (vec![Value::Inst(load)], 1.0, 0);
        while let Some(&value) = known.get(next).filter(|_| next < limits::DEMAND_PARAMETERS.count()) {
            next += 1;
            for used in self.uses.of(value) {
                let inst = &self.body[used.user];
                let is_known = inst.operands.iter().all(|it| it.as_const().is_some() || known.contains(it));
                saved += match inst.op {
                    Op::Pure(_) if is_known => {
                        known.push(Value::Inst(used.user));
                        if prices::is_free(context, inst) { 0.0 } else { 1.0 }
                    }
                    Op::Pure(Operator::GetElementPtr { source }) => {
                        match context.layout.size(&context.types, source) {
                            // The processor scales by these itself.
                            Some(1 | 2 | 4 | 8) => 0.5,
                            _ => 2.0,
                        }
                    }
                    Op::CondBr => 1.0,
                    Op::Switch => prices::SWITCH,
                    Op::Call(_) if used.position == 0 => prices::INDIRECTION,
                    _ => 0.0,
                };
            }
        }
        saved
    }
}

/// The weight of a way that training never took. With none, LLVM would build the general loop for size.
pub(super) fn misses(hits: u64) -> u64 {
    hits / limits::ODDS_OF_A_TRACE.get()
}
