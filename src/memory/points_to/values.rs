//! The pointers that constants hold.

use super::graph::{Edge, Flow, Key, NodeId, Pointer, plus};
use super::{named, nested};
use crate::ir::{CastOp, Const, ConstKind, GlobalId, IntOp, Operator, Type, Value};

impl Flow<'_> {
    /// A size that is not known is taken to reach the end of the object.
    pub(super) fn len(&self, ty: Type) -> u64 {
        self.offsets.bytes(self.offsets.size_of(ty)).map_or(u64::MAX, i64::unsigned_abs)
    }

    pub(super) fn value(&mut self, function: GlobalId, value: Value) -> NodeId {
        match value {
            Value::Const(constant) => self.constant(constant),
            _ => self.node(Key::Local(function, value)),
        }
    }

    pub(super) fn constant(&mut self, whole: Const) -> NodeId {
        let (context, (node, is_new)) = (self.context(), self.find_or_add(Key::Constant(whole)));
        let mut pending = Vec::from_iter(is_new.then_some((whole, Some(0))));
        while let Some((constant, shift)) = pending.pop() {
            match context.constants.kind(constant) {
                &ConstKind::Global(global) => {
                    let address = self.node(Key::Address(global));
                    self.copy(address, node, shift);
                }
                ConstKind::Null | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison
                    if shift == Some(0) => {}
                ConstKind::Int(int) if int.is_zero() && shift == Some(0) => {}
                ConstKind::Aggregate(members) => {
                    if self.spend(members.len()) {
                        pending.extend(members.iter().map(|&member| (member, shift)));
                    }
                }
                ConstKind::Expr(expr) if keeps_pointer(expr.operator) => {
                    pending.push((expr.operands[0], shift))
                }
                ConstKind::Expr(expr) if matches!(expr.operator, Operator::GetElementPtr { .. }) => {
                    let Operator::GetElementPtr { source } = expr.operator else { continue };
                    let indices = &expr.operands[1..];
                    let distance =
                        self.offsets.bytes(self.offsets.step(source, indices.iter().copied().map(Some)));
                    pending.push((expr.operands[0], plus(shift, distance)));
                    for &index in indices {
                        self.escape_all_in(index);
                    }
                }
                // A tag.
                ConstKind::Expr(expr)
                    if expr.operator == Operator::Int(IntOp::Add)
                        && let Some(step) = context.constants.as_int(expr.operands[1]) =>
                {
                    pending.push((expr.operands[0], plus(shift, step.to_i64())));
                }
                _ => {
                    self.escape_all_in(constant);
                    self.add(node, Pointer::UNKNOWN);
                }
            }
        }
        node
    }

    fn escape_all_in(&mut self, constant: Const) {
        let context = self.context();
        for part in nested(context, constant) {
            if !self.spend(1) {
                return;
            }
            if let Some(global) = named(context, part) {
                let address = self.node(Key::Address(global));
                self.edge(address, Edge::Escape);
            }
        }
    }
}

pub(super) fn keeps_pointer(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr) | Operator::Freeze
    )
}
