//! The benefit model: what one body saves under a signature. Time is counted in instructions.

use super::{Declined, Folded};
use crate::analysis::{
    Builtin, CallGraph, Frequencies, LARGEST_INLINED, block_frequencies, is_free, trip_count,
};
use crate::ir::{AttrKind, BlockId, Body, GlobalId, Inst, InstId, IntOp, Op, Operator, Type, Value};
use crate::solver::{BodyFacts, Evaluator, Exits, Program};

/// A branch also stands between the back end and the code around it.
pub(super) const BRANCH: f64 = 2.0;
pub(super) const CALL: f64 = 5.0;
/// What a call saves by becoming direct, and by then being inlined.
pub(super) const DIRECT_CALL: f64 = 8.0;
const INLINED_CALL: f64 = 30.0;
/// By a constant it becomes a multiplication or a shift.
const DIVISION: f64 = 15.0;
/// A short copy of known length becomes a few moves.
const SHORT_COPY: f64 = 15.0;
const LONGEST_SHORT_COPY: u64 = 128;
/// What each trip of an unrolled loop saves: its test, its branch, its counter and its indexing.
const UNROLLED_TRIP: f64 = 6.0;
/// A loop of unknown length also starts with tests for its vector and remainder parts.
const LOOP_START: f64 = 8.0;
/// The back end unrolls a loop of this many trips, if the result has no more instructions than this.
const MOST_UNROLLED_TRIPS: u64 = 16;
const LARGEST_UNROLLED: u64 = 300;
/// The largest function, with all its instructions counted, that is worth making a call direct to inline.
const LARGEST_CALLBACK: u64 = 150;

/// The time, and the share of a call's time in percent, that a clone must save in each call.
pub(crate) const LEAST_GAIN: u32 = 8;
pub(crate) const LEAST_SHARE: u32 = 15;
/// The time that must be saved for each instruction in the clone.
pub(crate) const LEAST_RETURN: u32 = 2;

/// Of one call to a function.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Savings {
    pub(super) saved: f64,
    /// What the code that can still run takes in the original.
    pub(super) time: f64,
}

impl Savings {
    pub(super) fn add(&mut self, other: Self, frequency: f64) {
        // Guesses compound down the calls, and must stay finite.
        const HIGHEST: f64 = 1e12;
        self.saved += other.saved * frequency;
        self.time += other.time * frequency;
        if self.time > HIGHEST {
            *self = Self { saved: HIGHEST * self.share(), time: HIGHEST };
        }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self { saved: self.saved * factor, time: self.time * factor }
    }

    pub(super) fn share(self) -> f64 {
        self.saved / self.time.max(1.0)
    }

    pub(super) fn gains_in_each_call(self) -> bool {
        self.saved >= LEAST_GAIN.into() && 100.0 * self.share() >= LEAST_SHARE.into()
    }

    /// Whether it pays to add `cost` instructions for this many calls.
    pub(super) fn judge(self, calls: f64, cost: u64) -> Result<(), Declined> {
        if !self.gains_in_each_call() {
            Err(Declined::SmallGain)
        } else if self.saved * calls < cost as f64 * f64::from(LEAST_RETURN) {
            Err(Declined::CostExceedsBenefit)
        } else {
            Ok(())
        }
    }
}

/// What a signature does for its function's own instructions.
#[derive(Debug, Default)]
pub(super) struct Measure {
    pub(super) savings: Savings,
    /// The instructions that are left, with those that the back end will inline, and without free ones.
    pub(super) size: u64,
    pub(super) folded: Folded,
}

impl Measure {
    pub(super) fn is_small(&self) -> bool {
        self.size <= LARGEST_INLINED
    }
}

/// A body under some facts.
#[derive(Clone, Copy)]
pub(super) struct Solved<'a> {
    pub(super) evaluator: Evaluator<'a>,
    pub(super) program: &'a Program<'a>,
    pub(super) graph: &'a CallGraph<'a>,
    pub(super) function: GlobalId,
    pub(super) facts: &'a BodyFacts,
}

impl<'a> Solved<'a> {
    fn body(self) -> &'a Body {
        &self.program.module.bodies[self.function]
    }

    fn trips(self, header: BlockId) -> Option<u64> {
        let known = |value| self.facts.of(self.evaluator, value).scalar();
        trip_count(self.evaluator.context, self.body(), self.program.structure(self.function), header, known)
    }

    pub(super) fn frequencies(self) -> Frequencies {
        let (structure, is_taken) =
            (self.program.structure(self.function), |from, to| self.facts.is_taken(from, to));
        block_frequencies(self.evaluator.context, self.body(), structure, is_taken, |header| {
            self.trips(header)
        })
    }

    /// What these facts settle that `base`, which holds without a clone, does not.
    pub(super) fn measure(self, base: &'a BodyFacts, frequencies: &Frequencies) -> Measure {
        let (body, loops) = (self.body(), &self.program.structure(self.function).loops);
        let mut measure = Measure::default();
        let mut loop_sizes = body.block_table(0);
        for &block in body.blocks().iter().filter(|&&block| base.is_reached(block)) {
            let size_before = measure.size;
            for (id, inst) in body.insts_in(block).filter(|(_, inst)| !inst.is_debug()) {
                if self.facts.is_reached(block) {
                    let savings = self.instruction(base, block, id, inst, &mut measure.folded);
                    measure.savings.add(savings, frequencies[block]);
                    if savings.saved < savings.time {
                        let target = inst.as_call().and_then(|_| self.facts.target(self.evaluator, inst));
                        measure.size += target.map_or(1, |it| self.graph.size_of_call(it));
                    }
                } else {
                    measure.folded.unreachable += 1;
                }
            }
            if let Some(header) = loops.innermost(block) {
                loop_sizes[header] += measure.size - size_before;
            }
        }
        for &header in body.blocks().iter().filter(|&&header| loop_sizes[header] > 0) {
            let is_unrolled = |trips| {
                (1..=MOST_UNROLLED_TRIPS).contains(&trips) && trips * loop_sizes[header] <= LARGEST_UNROLLED
            };
            if let Some(trips) = self.trips(header).filter(|&trips| is_unrolled(trips))
                && (Self { facts: base, ..self }).trips(header).is_none()
            {
                let start = Savings { saved: LOOP_START, time: LOOP_START };
                measure.savings.add(start, frequencies[header] / trips as f64);
                measure.savings.saved += UNROLLED_TRIP * frequencies[header];
                measure.folded.trip_counts += 1;
            }
        }
        measure.savings.saved = measure.savings.saved.min(measure.savings.time);
        measure
    }

    fn instruction(
        self,
        base: &BodyFacts,
        block: BlockId,
        id: InstId,
        inst: &Inst,
        folded: &mut Folded,
    ) -> Savings {
        let (evaluator, context) = (self.evaluator, self.evaluator.context);
        let known = |facts: &BodyFacts, value| facts.of(evaluator, value).scalar();
        let learned = |value: Value| known(self.facts, value).filter(|_| known(base, value).is_none());
        let is_learned = |value| learned(value).is_some();
        let result = Value::Inst(id);
        let count = |counter: &mut u32, happens: bool, time: f64| {
            *counter += u32::from(happens);
            if happens { time } else { 0.0 }
        };
        let (time, saved) = match inst.op {
            _ if is_free(context, inst) => (0.0, count(&mut folded.values, is_learned(result), 0.0)),
            Op::CondBr | Op::Switch if base.exits(block) != Exits::All => (0.0, 0.0),
            Op::CondBr | Op::Switch => {
                (BRANCH, count(&mut folded.branches, self.facts.exits(block) != Exits::All, BRANCH))
            }
            Op::Call(_)
                if known(base, inst.operands[0]).is_none() && inst.operands[0].as_const().is_none() =>
            {
                let target = self.facts.target(evaluator, inst);
                folded.direct_calls.extend(target.map(|target| context.shared_name(target)));
                let saved = target.map(|it| if self.is_callback(it) { INLINED_CALL } else { DIRECT_CALL });
                (CALL + saved.unwrap_or(DIRECT_CALL), saved.unwrap_or(0.0))
            }
            Op::Call(_) => match self.program.builtins.of(context, inst) {
                Some(Builtin::Copy | Builtin::Fill) if known(base, inst.args()[2]).is_none() => {
                    let length =
                        learned(inst.args()[2]).and_then(|it| context.constants.as_int(it)?.to_u64());
                    let is_short = length.is_some_and(|length| length <= LONGEST_SHORT_COPY);
                    (CALL + SHORT_COPY, count(&mut folded.lengths, is_short, SHORT_COPY))
                }
                _ => (CALL, count(&mut folded.values, is_learned(result), 1.0)),
            },
            _ if known(base, result).is_some() => (0.0, 0.0),
            Op::Load(_) => (1.0, count(&mut folded.loads, is_learned(result), 1.0)),
            Op::Pure(Operator::Int(op)) if op.is_division() && known(base, inst.operands[1]).is_none() => {
                let saved = match is_learned(result) {
                    true => count(&mut folded.values, true, 1.0 + DIVISION),
                    false => count(&mut folded.divisors, is_learned(inst.operands[1]), DIVISION),
                };
                (1.0 + DIVISION, saved)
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

    /// Whether the back end may well inline a direct call of `target`.
    fn is_callback(self, target: GlobalId) -> bool {
        self.program.module.bodies.contains_key(target)
            && !self.evaluator.context.has_attr(target, AttrKind::NoInline)
            && self.program.structure(target).size <= LARGEST_CALLBACK
    }
}
