//! What is known of an integer from the few instructions that compute it, and from the branches that lead to its use.
//!
//! It uses no fact, so it holds in every call and never has to be worked out again.

use super::Number;
use crate::analysis::Uses;
use crate::cost::limits;
use crate::ir::{BlockId, Body, CastOp, Context, Inst, InstId, Op, Operator, Value};

#[derive(Clone, Copy)]
pub(in crate::solver) struct Written<'a> {
    pub(in crate::solver) context: &'a Context,
    pub(in crate::solver) body: &'a Body,
    pub(in crate::solver) uses: &'a Uses,
}

impl Written<'_> {
    /// `None` unless the value is an integer of at most 64 bits.
    pub(in crate::solver) fn of(self, value: Value) -> Option<Number> {
        self.nested(value, &mut limits::INSTRUCTIONS_BEHIND_A_NUMBER.get())
    }

    /// The same, where an instruction uses it.
    pub(in crate::solver) fn at(self, value: Value, user: InstId) -> Option<Number> {
        Some(self.in_block(self.of(value)?, value, self.uses.block_of(user)))
    }

    fn nested(self, value: Value, left: &mut u64) -> Option<Number> {
        let width = self
            .context
            .types
            .int_width(self.body.type_of(self.context, value))
            .filter(|&width| width <= 64)?;
        let known = match value {
            Value::Const(constant) => self.context.constants.as_int(constant).and_then(Number::of_int),
            Value::Inst(inst) if *left > 0 => {
                *left -= 1;
                self.result(inst, left)
            }
            _ => None,
        };
        Some(known.unwrap_or_else(|| Number::any(width)))
    }

    fn result(self, id: InstId, left: &mut u64) -> Option<Number> {
        let inst = &self.body[id];
        match (&inst.op, &inst.operands[..]) {
            (Op::Pure(Operator::Select), &[condition, if_true, if_false]) => {
                let [a, b] = [(if_true, true), (if_false, false)].map(|(side, holds)| {
                    Some(self.assuming(self.nested(side, left)?, side, condition, holds))
                });
                Some(a?.join(&b?))
            }
            (Op::Phi, operands) if operands.len() <= 2 * limits::POSSIBLE_VALUES.count() => {
                let incoming = inst.pairs().map(|(value, from)| {
                    let number = self.in_block(self.nested(value, left)?, value, from);
                    Some(self.on_edge(number, value, self.body.terminator(from), self.uses.block_of(id)))
                });
                incoming.reduce(|a, b| Some(a?.join(&b?)))?
            }
            _ => operate(self.context, inst, |position| self.nested(inst.operands[position], left)),
        }
    }

    /// Narrows a number by the branches on the only way to a block.
    fn in_block(self, mut number: Number, value: Value, mut block: BlockId) -> Number {
        let home = value.as_inst().map(|inst| self.uses.block_of(inst));
        for _ in 0..limits::BRANCHES_BEHIND_A_NUMBER.get() {
            let is_open = Some(block) != home && value.as_const().is_none();
            let Some(edge) = self.uses.only_way_to(block).filter(|_| is_open) else { break };
            number = self.on_edge(number, value, edge, block);
            block = self.uses.block_of(edge);
        }
        number
    }

    fn on_edge(self, number: Number, value: Value, terminator: InstId, to: BlockId) -> Number {
        let (terminator, to) = (&self.body[terminator], Value::Block(to));
        match (&terminator.op, &terminator.operands[..]) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                self.assuming(number, value, condition, if_true == to)
            }
            (Op::Switch, &[tested, default, ..]) if tested == value && default != to => {
                let cases = terminator.pairs().filter(|&(_, target)| Value::Block(target) == to);
                let values: Option<Vec<_>> = cases.map(|(case, _)| self.literal(case)).collect();
                values.map_or(number.clone(), |values| Number::of_values(number.width(), values))
            }
            _ => number,
        }
    }

    fn assuming(self, number: Number, value: Value, condition: Value, holds: bool) -> Number {
        match condition.as_inst().map(|test| (&self.body[test].op, &self.body[test].operands[..])) {
            Some((&Op::Pure(Operator::ICmp(predicate)), &[tested, bound]))
                if tested == value
                    && let Some(bound) = self.literal(bound) =>
            {
                number.assuming(predicate, bound, holds)
            }
            _ => number,
        }
    }

    fn literal(self, value: Value) -> Option<u64> {
        self.context.constants.as_int(value.as_const()?)?.to_u64()
    }
}

/// The result of an operation on integers, given each operand by its position.
pub(super) fn operate(
    context: &Context,
    inst: &Inst,
    mut operand: impl FnMut(usize) -> Option<Number>,
) -> Option<Number> {
    let Op::Pure(operator) = inst.op else { return None };
    let width = context.types.int_width(inst.ty).filter(|&width| width <= 64)?;
    Some(match operator {
        Operator::Int(op) => operand(0)?.binary(op, &operand(1)?),
        Operator::ICmp(predicate) => {
            Number::of_values(1, [operand(0)?.compare(predicate, &operand(1)?)?.into()])
        }
        Operator::Cast(CastOp::Trunc | CastOp::ZExt) => operand(0)?.resize(width),
        Operator::Cast(CastOp::SExt) => operand(0)?.extend_sign(width),
        _ => return None,
    })
}
