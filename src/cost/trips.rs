//! How often a counted loop goes round.

use super::limits;
use crate::analysis::Structure;
use crate::ir::{BlockId, Body, Const, Context, InstId, IntOp, IntPredicate, Op, Operator, Value};

/// Of a loop that steps a counter from a known start to a known bound. `known` gives a value's constant.
///
/// An outer loop's counter may stand for either, and then this is the average.
pub(crate) fn trip_count(
    context: &Context,
    body: &Body,
    structure: &Structure,
    header: BlockId,
    known: impl Fn(Value) -> Option<Const>,
) -> Option<u64> {
    let counters = Counters { context, body, structure, known: &known };
    let mut phis = body.phis(header).take(limits::COUNTER_CANDIDATES.count());
    phis.find_map(|(phi, _)| {
        counters.range(phi, limits::STEPS_TO_A_BOUND.get() as u32)?.trips.try_into().ok()
    })
}

struct Range {
    start: i128,
    step: i128,
    trips: i128,
}

struct Counters<'a> {
    context: &'a Context,
    body: &'a Body,
    structure: &'a Structure,
    known: &'a dyn Fn(Value) -> Option<Const>,
}

impl Counters<'_> {
    fn average(&self, value: Value, steps: u32) -> Option<i128> {
        if let Some(constant) = (self.known)(value) {
            return Some(self.context.constants.as_int(constant)?.to_i64()?.into());
        }
        let (id, steps) = (value.as_inst()?, steps.checked_sub(1)?);
        match self.body[id].op {
            Op::Pure(Operator::Cast(_)) => self.average(self.body[id].operands[0], steps),
            Op::Phi => self.range(id, 0).map(|it| it.start + it.step * (it.trips / 2)),
            _ => None,
        }
    }

    fn range(&self, phi: InstId, steps: u32) -> Option<Range> {
        let (body, Structure { uses, positions, .. }) = (self.body, self.structure);
        let (counter, header) = (Value::Inst(phi), uses.block_of(phi));
        let entries = body[phi].pairs().take(limits::COUNTER_CANDIDATES.count());
        let (next, latch) = entries.clone().find(|&(_, from)| positions[from] >= positions[header])?;
        let start =
            self.average(entries.clone().find(|&(_, from)| positions[from] < positions[header])?.0, steps)?;
        let step = match (&body[next.as_inst()?].op, &body[next.as_inst()?].operands[..]) {
            (Op::Pure(Operator::Int(IntOp::Add)), &[from, by]) if from == counter => self.average(by, 0)?,
            (Op::Pure(Operator::Int(IntOp::Sub)), &[from, by]) if from == counter => -self.average(by, 0)?,
            _ => return None,
        };
        let users = |value| {
            uses.of(value)
                .iter()
                .take(limits::COUNTER_CANDIDATES.count())
                .map(|it| (it.user, it.position as usize))
        };
        let casts = users(counter).filter(|&(user, _)| matches!(body[user].op, Op::Pure(Operator::Cast(_))));
        let tested = [counter, next].into_iter().chain(casts.map(|(cast, _)| Value::Inst(cast)));
        tested.flat_map(users).find_map(|(test, side)| {
            use IntPredicate::{Sge, Sle, Uge, Ule};
            let Op::Pure(Operator::ICmp(predicate)) = body[test].op else { return None };
            [header, latch].contains(&uses.block_of(test)).then_some(())?;
            let distance = (self.average(body[test].operands[1 - side], steps)? - start).checked_div(step)?;
            let trips = distance + i128::from(matches!(predicate, Sle | Ule | Sge | Uge));
            (trips >= 0).then_some(Range { start, step, trips })
        })
    }
}
