//! What a pointer is derived from, going only by the instructions and constants that compute it.

use std::iter::successors;

use super::{Offset, Offsets};
use crate::cost::limits;
use crate::ir::{Body, CastOp, Const, ConstKind, Context, GlobalId, Inst, IntOp, Op, Operator, Value};

/// An operation, seen as a step from its first operand.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) operator: Operator,
    pub(super) from: Value,
    /// The other operands of an instruction.
    values: &'a [Value],
    /// Those of a constant expression.
    constants: &'a [Const],
}

impl<'a> Step<'a> {
    #[inline]
    fn of_inst(body: &'a Body, value: Value) -> Option<Self> {
        let Inst { op: Op::Pure(operator), operands, .. } = &body[value.as_inst()?] else { return None };
        Some(Self { operator: *operator, from: operands[0], values: &operands[1..], constants: &[] })
    }

    fn of(context: &'a Context, body: &'a Body, value: Value) -> Option<Self> {
        let Value::Const(constant) = value else { return Self::of_inst(body, value) };
        let ConstKind::Expr(expr) = context.constants.kind(constant) else { return None };
        let from = Value::Const(expr.operands[0]);
        Some(Self { operator: expr.operator, from, values: &[], constants: &expr.operands[1..] })
    }

    /// The operations that lead to `value`, the last first. The caller stops at one that it does not know.
    pub(super) fn chain(context: &'a Context, body: &'a Body, value: Value) -> impl Iterator<Item = Self> {
        let before = move |step: &Self| Self::of(context, body, step.from);
        successors(Self::of(context, body, value), before).take(limits::ADDRESS_CHAIN.count())
    }

    /// `None` for one that is not a constant.
    pub(super) fn indices(self) -> impl Iterator<Item = Option<Const>> {
        self.values.iter().map(|index| index.as_const()).chain(self.constants.iter().copied().map(Some))
    }
}

/// A pointer as a base and an offset. Both have the same provenance, so proofs may rest on it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Address {
    pub(super) base: Value,
    pub(super) offset: Offset,
}

impl Address {
    /// From the farthest base, whether or not the offset is known.
    pub(super) fn of(offsets: &Offsets<'_>, body: &Body, pointer: Value) -> Self {
        Self::bases(offsets, body, pointer).last().unwrap_or(Self { base: pointer, offset: Offset::ZERO })
    }

    /// From the farthest base at a known offset.
    pub(super) fn exact(offsets: &Offsets<'_>, body: &Body, pointer: Value) -> Self {
        let known =
            Self::bases(offsets, body, pointer).take_while(|address| address.offset != Offset::UNKNOWN);
        known.last().unwrap_or(Self { base: pointer, offset: Offset::ZERO })
    }

    fn bases<'a>(offsets: &'a Offsets<'a>, body: &'a Body, pointer: Value) -> impl Iterator<Item = Self> {
        Step::chain(offsets.context, body, pointer).scan(Offset::ZERO, |offset, step| {
            match step.operator {
                Operator::Cast(CastOp::BitCast) => {}
                Operator::GetElementPtr { source } => {
                    *offset = offsets.add(*offset, offsets.step(source, step.indices()));
                }
                _ => return None,
            }
            Some(Self { base: step.from, offset: *offset })
        })
    }
}

/// What instructions derive a pointer from. Unlike an [`Address`], this looks through integers.
pub(crate) fn base_of(body: &Body, pointer: Value) -> Value {
    let derives = |step: &Step<'_>| match step.operator {
        Operator::Cast(cast) => matches!(cast, CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr),
        Operator::Int(IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::And) => {
            step.values[0].as_const().is_some()
        }
        operator => matches!(operator, Operator::GetElementPtr { .. }),
    };
    let before = |&value: &Value| Some(Step::of_inst(body, value).filter(derives)?.from);
    successors(Some(pointer), before).take(1 + limits::ADDRESS_CHAIN.count()).last().unwrap_or(pointer)
}

/// The function whose address a constant is, through casts and aliases.
pub(crate) fn function_at(context: &Context, mut constant: Const) -> Option<GlobalId> {
    loop {
        constant = match context.constants.kind(constant) {
            &ConstKind::Global(global) => {
                return Some(context.aliasee(global)).filter(|&it| context[it].as_function().is_some());
            }
            ConstKind::Expr(expr) if matches!(expr.operator, Operator::Cast(_)) => expr.operands[0],
            _ => return None,
        };
    }
}
