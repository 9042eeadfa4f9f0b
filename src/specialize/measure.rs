//! What one body saves under a signature, by itself.

use super::Folded;
use super::originals::Originals;
use crate::analysis::{Builtin, Structure, fits_leading_arguments};
use crate::cost::prices::{self, is_free};
use crate::cost::{Basis, Frequencies, Savings, limits, trip_count};
use crate::ir::{BlockId, Body, Const, Inst, InstId, IntOp, Op, Operator, Type, Value};
use crate::memory::base_of;
use crate::solver::{BodyFacts, Exits, Fact};

#[derive(Debug, Default, Clone)]
pub(super) struct Measure {
    pub(super) savings: Savings,
    /// The instructions that are left, with those that LLVM will inline, and without free ones.
    pub(super) size: u64,
    /// How often it calls a function that LLVM inlines only for as long as that has one call.
    pub(super) only_calls: f64,
    pub(super) folded: Folded,
}

/// A body, an original's or an unfolded one, under some facts.
#[derive(Clone, Copy)]
pub(super) struct BodyUnderFacts<'a> {
    pub(super) originals: &'a Originals<'a>,
    pub(super) body: &'a Body,
    pub(super) structure: &'a Structure,
    pub(super) basis: Basis,
    pub(super) facts: &'a BodyFacts,
    /// What holds without the signature. `None` if nothing is known then.
    pub(super) base: Option<&'a BodyFacts>,
}

impl BodyUnderFacts<'_> {
    fn known(self, value: Value) -> Option<Const> {
        self.facts.of(self.originals.model.evaluator, value).scalar()
    }

    fn was_known(self, value: Value) -> bool {
        value.as_const().is_some()
            || self.base.is_some_and(|base| base.of(self.originals.model.evaluator, value).scalar().is_some())
    }

    fn learned(self, value: Value) -> Option<Const> {
        self.known(value).filter(|_| !self.was_known(value))
    }

    fn trips(self, header: BlockId) -> Option<u64> {
        trip_count(&self.originals.module.context, self.body, self.structure, header, |value| {
            self.known(value)
        })
    }

    pub(super) fn frequencies(self) -> Frequencies {
        self.frequencies_with(|_, _| true, |_| None)
    }

    /// `is_likely` rules out edges that can be taken, but are not expected to be. `guess` is for loops with no count.
    pub(super) fn frequencies_with(
        self,
        is_likely: impl Fn(BlockId, BlockId) -> bool,
        guess: impl Fn(BlockId) -> Option<u64>,
    ) -> Frequencies {
        let is_taken = |from, to| self.facts.is_taken(from, to) && is_likely(from, to);
        Frequencies::new(
            &self.originals.module.context,
            self.basis,
            self.body,
            self.structure,
            is_taken,
            |header| self.trips(header).or_else(|| guess(header)),
        )
    }

    pub(super) fn measure(self, frequencies: &Frequencies) -> Measure {
        let (body, graph, evaluator) = (self.body, &self.originals.graph, self.originals.model.evaluator);
        let (mut measure, mut loop_sizes) = (Measure::default(), body.block_table(0));
        let mut lookups = body.block_table(0.0);
        for &block in
            body.blocks().iter().filter(|&&block| self.base.is_none_or(|base| base.is_reached(block)))
        {
            let insts = body.insts_in(block).filter(|(_, inst)| !inst.is_debug());
            if !self.facts.is_reached(block) {
                measure.folded.unreachable += insts.count() as u32;
                continue;
            }
            let (size_before, frequency) = (measure.size, frequencies.of(block).per_call);
            let header = self.structure.loops.innermost(block);
            for (id, inst) in insts {
                let savings = self.instruction(block, id, inst, &mut measure.folded);
                measure.savings.add(savings, frequency);
                if savings.saved < savings.time {
                    if let Some(header) = header.filter(|_| self.looks_up_learned_table(inst)) {
                        lookups[header] += frequency;
                    }
                    let target = self.facts.target(evaluator, inst);
                    measure.size += target.map_or(1, |target| graph.size_of_call(target));
                    if target.is_some_and(|target| graph.has_only_call(target) && !graph.is_inlined(target)) {
                        measure.only_calls += frequency;
                    }
                }
            }
            if let Some(header) = header {
                loop_sizes[header] += measure.size - size_before;
            }
        }
        for &header in body.blocks().iter().filter(|&&header| loop_sizes[header] > 0) {
            if let Some(trips) = self.newly_unrolled_trips(header, loop_sizes[header]) {
                let frequency = frequencies.of(header).per_call;
                measure.savings.add(Savings::whole(prices::LOOP_START), frequency / trips as f64);
                measure.savings.saved += prices::LOOP_TRIP * frequency + prices::LOOKUP * lookups[header];
                measure.folded.trip_counts += 1;
            }
        }
        let Savings { saved, time } = measure.savings;
        let is_large_copy = self.base.is_some() && measure.size > limits::LARGE_FUNCTION.get();
        let noise = if is_large_copy { time * limits::NOISE_OF_A_LARGE_FUNCTION.real() / 100.0 } else { 0.0 };
        measure.savings.saved = (saved.min(time) - noise).max(0.0);
        measure
    }

    /// Whether a load reads constant data that the signature names. In an unrolled loop its index is constant too.
    fn looks_up_learned_table(self, inst: &Inst) -> bool {
        let table = || self.learned(base_of(self.body, inst.operands[0]));
        matches!(inst.op, Op::Load(_))
            && table().is_some_and(|table| self.originals.model.evaluator.is_data(Fact::Exact(table)))
    }

    /// The trips of a loop of this size, if it takes the signature for LLVM to unroll it.
    fn newly_unrolled_trips(self, header: BlockId, size: u64) -> Option<u64> {
        let trips = self.trips(header)?;
        let is_unrolled = (1..=limits::UNROLLED_TRIPS.get()).contains(&trips)
            && trips * size <= limits::UNROLLED_SIZE.get();
        (is_unrolled && Self { facts: self.base?, ..self }.trips(header).is_none()).then_some(trips)
    }

    fn instruction(self, block: BlockId, id: InstId, inst: &Inst, folded: &mut Folded) -> Savings {
        let (result, context) = (Value::Inst(id), &self.originals.module.context);
        let is_learned = |value| self.learned(value).is_some();
        let (time, saved) = match inst.op {
            _ if is_free(context, inst) => (0.0, count(&mut folded.values, is_learned(result), 0.0)),
            Op::CondBr | Op::Switch if self.base.is_some_and(|base| base.exits(block) != Exits::All) => {
                (0.0, 0.0)
            }
            Op::CondBr | Op::Switch => {
                let price = if inst.op == Op::Switch { prices::SWITCH } else { prices::BRANCH };
                (price, count(&mut folded.branches, self.facts.exits(block) != Exits::All, price))
            }
            Op::Call(_) => return self.call(id, inst, folded),
            _ if self.was_known(result) => (0.0, 0.0),
            Op::Load(_) => (1.0, count(&mut folded.loads, is_learned(result), 1.0)),
            Op::Pure(Operator::Int(op)) if op.is_division() && !self.was_known(inst.operands[1]) => {
                let saved = match is_learned(result) {
                    true => count(&mut folded.values, true, 1.0 + prices::DIVISION),
                    false => count(&mut folded.divisors, is_learned(inst.operands[1]), prices::DIVISION),
                };
                (1.0 + prices::DIVISION, saved)
            }
            Op::Pure(Operator::Select) if !is_learned(result) => (1.0, is_learned(inst.operands[0]).into()),
            // Whatever the other operand is, these then give it or a constant.
            Op::Pure(Operator::Int(IntOp::And | IntOp::Or)) if !is_learned(result) && inst.ty == Type::I1 => {
                (1.0, inst.operands.iter().any(|&operand| is_learned(operand)).into())
            }
            _ => (1.0, count(&mut folded.values, is_learned(result), 1.0)),
        };
        Savings { saved, time }
    }

    /// Without the callee's own time, which its trial adds.
    fn call(self, id: InstId, call: &Inst, folded: &mut Folded) -> Savings {
        let Originals { module, program, graph, model, .. } = self.originals;
        let (context, library_call) = (&module.context, prices::CALL + prices::LIBRARY_CALL);
        let is_learned = self.learned(Value::Inst(id)).is_some();
        if self.facts.is_evaluated(id) {
            return Savings::whole(count(&mut folded.values, is_learned, library_call));
        } else if !self.was_known(call.operands[0]) {
            // LLVM drops the arguments that a function does not declare.
            let named = || context.constants.as_global(self.known(call.operands[0])?);
            let target = self
                .facts
                .target(model.evaluator, call)
                .or_else(|| named().filter(|&it| fits_leading_arguments(context, call, it)));
            folded.direct_calls.extend(target.map(|target| context.shared_name(target)));
            let saved = target.map(|target| graph.saved_by_direct_call(target));
            return Savings {
                saved: saved.unwrap_or(0.0),
                time: prices::CALL + saved.unwrap_or(prices::INDIRECTION),
            };
        }
        match program.builtins.of(context, call) {
            Some(Builtin::Copy | Builtin::Fill) if !self.was_known(call.args()[2]) => {
                let length =
                    self.known(call.args()[2]).and_then(|length| context.constants.as_int(length)?.to_u64());
                let is_short = length.is_some_and(|length| length <= limits::SHORT_COPY.get());
                Savings {
                    saved: count(&mut folded.lengths, is_short, prices::LIBRARY_CALL),
                    time: library_call,
                }
            }
            _ => Savings { saved: count(&mut folded.values, is_learned, 1.0), time: prices::CALL },
        }
    }
}

/// Counts a fold if it happens, and gives the time that it then saves.
fn count(counter: &mut u32, happens: bool, time: f64) -> f64 {
    *counter += u32::from(happens);
    if happens { time } else { 0.0 }
}
