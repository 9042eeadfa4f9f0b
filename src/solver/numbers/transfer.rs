//! The transfer functions for operands that are partly known.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Number, Written, written};
use crate::fold::{self, FloatMode, Folded};
use crate::ir::{BlockId, CastOp, Const, Inst, Int, Op, Operator, Value};
use crate::solver::{Evaluator, Fact};

impl Evaluator<'_> {
    /// The result of a pure operation that does not fold, from what is known of the bits of its operands.
    pub(in crate::solver) fn on_numbers(self, written: Written<'_>, inst: &Inst, operands: &[Fact]) -> Fact {
        let mut sets = inst.operands.iter().zip(operands);
        if let Some(fact) = sets.find_map(|(&root, &fact)| {
            self.for_each_value(fact, |value| self.given(written, inst, (root, value), true))
        }) {
            return fact;
        }
        let operand = |position: usize| {
            self.lattice
                .as_number(self.context, operands[position])
                .or_else(|| written.of(inst.operands[position]))
        };
        written::operate(self.context, inst, operand)
            .map_or(Fact::Varying, |number| self.lattice.of_number(self.context, number))
    }

    /// What an instruction gives if one value is a constant. Its other operands must follow from that value.
    fn given(
        self,
        written: Written<'_>,
        inst: &Inst,
        (root, value): (Value, Const),
        may_nest: bool,
    ) -> Folded {
        let operand = |&operand: &Value| match operand {
            _ if operand == root => Some(value),
            Value::Const(constant) => self.constant(constant).exact(),
            Value::Inst(inner) if may_nest => {
                match self.given(written, &written.body[inner], (root, value), false) {
                    Folded::Value(constant) => Some(constant),
                    _ => None,
                }
            }
            _ => None,
        };
        match inst.op {
            Op::Pure(
                operator @ (Operator::Int(_)
                | Operator::ICmp(_)
                | Operator::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt)),
            ) => {
                let operands: Option<SmallVec<[_; 3]>> = inst.operands.iter().map(operand).collect();
                operands.map_or(Folded::Unknown, |operands| {
                    fold::operate(
                        self.context,
                        FloatMode::default(),
                        operator,
                        inst.flags,
                        inst.ty,
                        &operands,
                    )
                })
            }
            _ => Folded::Unknown,
        }
    }

    /// Folds once for each of the few values that an integer may have. `None` unless each gives an integer.
    pub(in crate::solver) fn for_each_value(
        self,
        fact: Fact,
        fold: impl Fn(Const) -> Folded,
    ) -> Option<Fact> {
        let (context, number) = (self.context, self.lattice.number(fact)?);
        let results = number.values().iter().map(|&value| {
            match fold(context.int(Int::from_u64(number.width(), value))) {
                Folded::Value(result) => Number::of_int(context.constants.as_int(result)?),
                _ => None,
            }
        });
        Some(self.lattice.of_number(context, results.reduce(|a, b| Some(a?.join(&b?)))??))
    }

    /// The one target of a switch that a partly known value can lead to.
    pub(in crate::solver) fn only_case(self, switch: &Inst, number: &Number) -> Option<BlockId> {
        let (mut targets, mut matched) = (SmallVec::<[BlockId; 4]>::new(), 0);
        for (case, target) in switch.pairs().skip(1) {
            if number.admits(self.context.constants.as_int(case.as_const()?)?.to_u64()?) {
                targets.push(target);
                matched += 1;
            }
        }
        let may_miss = number.values().is_empty() || matched < number.values().len();
        targets.extend(switch.operands[1].as_block().filter(|_| may_miss));
        targets.into_iter().all_equal_value().ok()
    }
}
