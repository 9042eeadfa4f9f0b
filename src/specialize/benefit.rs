//! The benefit model: what a clone saves, and whether that pays. Time is counted in instructions.

use super::{Declined, Estimate, Folded};
use crate::ir::{BlockId, Body, Inst, InstId, Op, Operator, Value};
use crate::solver::{BodyFacts, Evaluator, Exits, Fact};

/// How often a loop, or a recursion, is taken to go round.
pub(super) const TRIPS: u64 = 8;
/// Deeper loops count no more, since guesses compound.
const DEEPEST_LOOP: u32 = 3;
/// A branch also stands between the back end and the code around it.
const BRANCH: u64 = 2;
const CALL: u64 = 5;
/// A direct call can be inlined.
const INDIRECT_CALL: u64 = 30;
/// By a constant it becomes a multiplication or a shift.
const DIVISION: u64 = 15;
/// The share of a call's time, in percent, that a clone must save.
pub(crate) const LEAST_SHARE: u64 = 15;
/// The time that must be saved for each instruction in the clone.
pub(crate) const LEAST_RETURN: u64 = 2;

pub(super) fn frequency(loop_depth: u32) -> u64 {
    TRIPS.pow(loop_depth.min(DEEPEST_LOOP))
}

/// Of one call to a function, with some parameters known.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Savings {
    pub(super) saved: u64,
    /// What the code that can still run takes in the original.
    pub(super) time: u64,
    /// The instructions that are left.
    pub(super) size: u64,
    /// The user asked for this clone, or for one that it carries constants to.
    pub(super) demanded: bool,
}

impl Savings {
    /// Adds an instruction that can run. Needs the original to have nothing left to fold by itself.
    pub(super) fn count(
        &mut self,
        evaluator: Evaluator<'_>,
        facts: &BodyFacts,
        block: BlockId,
        id: InstId,
        inst: &Inst,
        frequency: u64,
    ) {
        let became_known =
            |value: Value| value.as_const().is_none() && facts.of(evaluator, value).scalar().is_some();
        let folds = || !matches!(facts.of(evaluator, Value::Inst(id)), Fact::Varying | Fact::Members(_));
        let (time, saved) = match inst.op {
            Op::Debug(_) | Op::Br | Op::Phi | Op::Alloca { .. } => return,
            Op::CondBr | Op::Switch => (BRANCH, if facts.exits(block) == Exits::All { 0 } else { BRANCH }),
            Op::Call(_) if inst.operands[0].as_const().is_none() => (
                CALL + INDIRECT_CALL,
                if facts.target(evaluator, inst).is_some() { INDIRECT_CALL } else { 0 },
            ),
            Op::Call(_) => (CALL, 0),
            Op::Pure(Operator::Int(op)) if op.is_division() && inst.operands[1].as_const().is_none() => {
                (1 + DIVISION, u64::from(folds()) + if became_known(inst.operands[1]) { DIVISION } else { 0 })
            }
            Op::Pure(Operator::Select) => (1, became_known(inst.operands[0]).into()),
            Op::Pure(_) | Op::Load(_) => (1, folds().into()),
            _ => (1, 0),
        };
        self.time += time * frequency;
        self.saved += saved * frequency;
        self.size += u64::from(saved < time);
    }

    /// Takes in a call that runs `frequency` times, if its callee would be worth a clone for it.
    pub(super) fn add_callee(&mut self, callee: Self, frequency: u64) {
        self.demanded |= callee.demanded;
        if judge(callee.estimate(frequency * TRIPS)).is_ok() {
            self.saved = self.saved.saturating_add(callee.saved.saturating_mul(frequency));
            self.time = self.time.saturating_add(callee.time.saturating_mul(frequency));
        }
    }

    /// The estimate for a clone that is called `calls` times.
    pub(super) fn estimate(self, calls: u64) -> Estimate {
        Estimate {
            saved_per_call: self.saved,
            time_per_call: self.time,
            benefit: self.saved.saturating_mul(calls),
            cost: self.size.max(1),
        }
    }
}

pub(super) fn judge(estimate: Estimate) -> Result<(), Declined> {
    let (saved, time) = (u128::from(estimate.saved_per_call), u128::from(estimate.time_per_call));
    if saved == 0 || saved * 100 < time * u128::from(LEAST_SHARE) {
        Err(Declined::SmallGain)
    } else if estimate.benefit < estimate.cost * LEAST_RETURN {
        Err(Declined::CostExceedsBenefit)
    } else {
        Ok(())
    }
}

/// Orders estimates by benefit for each instruction, best first.
pub(super) fn best_first(a: Estimate, b: Estimate) -> std::cmp::Ordering {
    (u128::from(b.benefit) * u128::from(a.cost)).cmp(&(u128::from(a.benefit) * u128::from(b.cost)))
}

/// What `facts` settle in a body that has nothing left to fold by itself.
pub(super) fn folded(evaluator: Evaluator<'_>, body: &Body, facts: &BodyFacts) -> Folded {
    let is_known = |value: Value| value.as_const().is_none() && facts.of(evaluator, value).scalar().is_some();
    let mut folded = Folded::default();
    for &block in body.blocks() {
        for (id, inst) in body.insts_in(block).filter(|(_, inst)| !inst.is_debug()) {
            match inst.op {
                _ if !facts.is_reached(block) => folded.unreachable += 1,
                Op::CondBr | Op::Switch => folded.branches += u32::from(facts.exits(block) != Exits::All),
                Op::Call(_) if is_known(inst.operands[0]) => {
                    let target = facts.target(evaluator, inst);
                    folded.direct_calls.extend(target.map(|target| evaluator.context.display_name(target)));
                }
                Op::Load(_) => folded.loads += u32::from(is_known(Value::Inst(id))),
                _ if is_known(Value::Inst(id)) => folded.values += 1,
                Op::Pure(Operator::Int(op)) if op.is_division() => {
                    folded.divisors += u32::from(is_known(inst.operands[1]))
                }
                _ => {}
            }
        }
    }
    folded
}
