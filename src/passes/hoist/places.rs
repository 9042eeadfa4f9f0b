//! Tells that two accesses cannot touch the same byte.

use smallvec::SmallVec;

use crate::analysis::{Builtin, Builtins};
use crate::ir::{Body, CastOp, Const, ConstKind, Context, GlobalId, Inst, Op, Operator, Value};
use crate::memory::{Offset, Offsets};

/// How many address computations are followed back from an access.
const LONGEST_CHAIN: usize = 8;

/// The bytes that an instruction reads or writes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    /// The pointer that the address is derived from.
    base: Value,
    start: Offset,
    length: Offset,
}

#[derive(Debug, PartialEq, Eq)]
enum Origin {
    Slot,
    Variable,
    Parameter,
    Unknown,
}

pub(super) struct Places<'a> {
    pub(super) context: &'a Context,
    pub(super) body: &'a Body,
    pub(super) builtins: &'a Builtins,
    pub(super) offsets: Offsets<'a>,
    /// Whether a callee may lead back to this function.
    pub(super) leads_back: &'a dyn Fn(GlobalId) -> bool,
}

impl Places<'_> {
    /// `None` if it may touch anything. `leader` gives equal pointers the same name.
    pub(super) fn of(&self, inst: &Inst, leader: impl Fn(Value) -> Value) -> Option<Place> {
        let (context, offsets) = (self.context, &self.offsets);
        let (mut base, length) = match inst.op {
            Op::Load(_) if inst.is_plain_access() => (inst.operands[0], offsets.size_of(inst.ty)),
            Op::Store(_) if inst.is_plain_access() => {
                (inst.operands[1], offsets.size_of(self.body.type_of(context, inst.operands[0])))
            }
            Op::Call(_) if self.builtins.of(context, inst) == Some(Builtin::LifetimeMarker) => {
                (*inst.args().last()?, Offset::UNKNOWN)
            }
            _ => return None,
        };
        let can_measure = offsets.can_measure(self.body.type_of(context, base));
        let mut start = if can_measure { Offset::ZERO } else { Offset::UNKNOWN };
        for _ in 0..LONGEST_CHAIN {
            let Some((source, distance)) = self.step_back(base) else { break };
            (base, start) = (source, offsets.add(start, distance));
        }
        Some(Place { base: leader(base), start, length })
    }

    fn step_back(&self, pointer: Value) -> Option<(Value, Offset)> {
        match pointer {
            Value::Inst(inst) => {
                let Inst { op: Op::Pure(operator), operands, .. } = &self.body[inst] else { return None };
                Some((operands[0], self.distance(*operator, operands[1..].iter().map(|it| it.as_const()))?))
            }
            Value::Const(constant) => {
                let ConstKind::Expr(expr) = self.context.constants.kind(constant) else { return None };
                let distance = self.distance(expr.operator, expr.operands[1..].iter().copied().map(Some))?;
                Some((Value::Const(expr.operands[0]), distance))
            }
            _ => None,
        }
    }

    /// `None` unless the operator computes an address from its first operand.
    fn distance(&self, operator: Operator, indices: impl Iterator<Item = Option<Const>>) -> Option<Offset> {
        let Operator::GetElementPtr { source } = operator else {
            return (operator == Operator::Cast(CastOp::BitCast)).then_some(Offset::ZERO);
        };
        let mut known = SmallVec::<[_; 4]>::new();
        for index in indices {
            let Some(index) = index.and_then(|it| self.context.constants.as_int(it)) else {
                return Some(Offset::UNKNOWN);
            };
            known.push(index);
        }
        Some(self.offsets.distance(source, &known))
    }

    pub(super) fn are_apart(&self, a: Option<Place>, b: Option<Place>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return false };
        if a.base == b.base {
            let [a, b] = [a, b].map(|place| self.offsets.span(place.start, place.length));
            return a.zip(b).is_some_and(|(a, b)| !self.offsets.may_overlap(a, b));
        }
        use Origin::*;
        // A parameter is older than the frame, so it cannot point to a slot.
        matches!(
            (self.origin(a.base), self.origin(b.base)),
            (Slot | Variable, Slot | Variable) | (Slot, Parameter) | (Parameter, Slot)
        ) && (a.base.as_const().is_none() || self.global(a.base) != self.global(b.base))
    }

    /// With typed pointers, one global may be written with several types.
    fn global(&self, base: Value) -> Option<GlobalId> {
        self.context.constants.as_global(base.as_const()?)
    }

    fn origin(&self, base: Value) -> Origin {
        // Two declarations may be names for one variable.
        let is_defined_variable =
            |global| self.context[global].as_variable().is_some() && !self.context[global].is_declaration();
        match base {
            Value::Inst(inst) if matches!(self.body[inst].op, Op::Alloca { .. }) => Origin::Slot,
            Value::Param(_) => Origin::Parameter,
            _ if self.global(base).is_some_and(is_defined_variable) => Origin::Variable,
            _ => Origin::Unknown,
        }
    }
}
