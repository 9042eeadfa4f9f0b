//! The pointers that constants hold, and the sizes and distances that place them.

use smallvec::SmallVec;

use super::graph::{Edge, Flow, Key, NodeId, Offset, Pointer, plus};
use super::{named, nested};
use crate::fold;
use crate::ir::{CastOp, Const, ConstKind, GlobalId, Operator, Type, TypeKind, Value};

impl Flow<'_> {
    pub(super) fn len(&self, ty: Type) -> u64 {
        self.layout.store_size(&self.context().types, ty).unwrap_or(u64::MAX)
    }

    pub(super) fn member_offset(&self, outer: Type, index: u64) -> Offset {
        let types = &self.context().types;
        let offset = match *types.kind(outer) {
            TypeKind::Array { element, .. } => self.layout.size(types, element)?.checked_mul(index)?,
            _ => self.layout.field_offset(types, outer, index)?,
        };
        offset.try_into().ok()
    }

    pub(super) fn distance(&self, source: Type, indices: impl Iterator<Item = Option<Const>>) -> Offset {
        let context = self.context();
        let indices =
            indices.map(|index| context.constants.as_int(index?)).collect::<Option<SmallVec<[_; 4]>>>()?;
        fold::distance(&context.types, self.layout, source, &indices)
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
                ConstKind::Aggregate(members) if self.spend(members.len()) => {
                    pending.extend(members.iter().map(|&member| (member, shift)));
                }
                ConstKind::Expr(expr) if keeps_pointer(expr.operator) => {
                    pending.push((expr.operands[0], shift))
                }
                ConstKind::Expr(expr) if matches!(expr.operator, Operator::GetElementPtr { .. }) => {
                    let Operator::GetElementPtr { source } = expr.operator else { continue };
                    let indices = &expr.operands[1..];
                    let distance = self.distance(source, indices.iter().copied().map(Some));
                    pending.push((expr.operands[0], plus(shift, distance)));
                    indices.iter().for_each(|&index| self.escape_all_in(index));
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
        for global in nested(context, constant).filter_map(|part| named(context, part)) {
            let address = self.node(Key::Address(global));
            self.edge(address, Edge::Escape);
        }
    }
}

pub(super) fn keeps_pointer(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr) | Operator::Freeze
    )
}
