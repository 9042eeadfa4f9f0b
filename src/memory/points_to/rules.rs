//! What instructions do with the pointers in their operands.
//!
//! Values of any type may hold pointers. An aggregate holds those of all its members.

use super::graph::{Edge, Flow, Key, NodeId, Pointer, Shift};
use super::values::keeps_pointer;
use crate::cost::limits;
use crate::ir::{AttrKind, ConstKind, IntOp, Op, Operator, Value};
use crate::memory::Site;

/// Looking at an operand is this much cheaper than a step.
const OPERANDS_PER_STEP: usize = 8;

impl Flow<'_> {
    /// Adds the edges of an instruction.
    pub(super) fn connect(&mut self, site: Site) {
        let (context, inst) = (self.context(), self.inst(site));
        let operands = &inst.operands[..];
        // Labels and numbers get no edge, yet a large `switch` takes time to read for each table.
        if !self.spend(operands.len() / OPERANDS_PER_STEP) {
            return;
        }
        match inst.op {
            Op::Debug(_) => {}
            Op::Pure(Operator::ICmp(_)) => self.give_unknown(site),
            Op::Pure(operator) if keeps_pointer(operator) => self.derive(site, operands, Some(0)),
            Op::Phi => self.derive(site, operands, Some(0)),
            Op::Pure(Operator::Select) => {
                self.leak(site, &operands[..1]);
                self.derive(site, &operands[1..], Some(0));
            }
            Op::Pure(Operator::ExtractValue) => self.derive(site, &operands[..1], Some(0)),
            Op::Pure(Operator::ExtractElement | Operator::InsertElement | Operator::ShuffleVector) => {
                let (index, lanes) = operands.split_last().expect("each of these has an index or a mask");
                self.derive(site, lanes, Some(0));
                self.leak(site, &[*index]);
            }
            Op::Pure(Operator::InsertValue) => self.derive(site, &operands[..2], Some(0)),
            Op::Pure(Operator::GetElementPtr { source }) => {
                let distance = self.offsets.step(source, operands[1..].iter().map(|index| index.as_const()));
                self.derive(site, &operands[..1], self.offsets.bytes(distance));
                self.leak(site, &operands[1..]);
                if operands[0].as_const().is_some_and(|base| *context.constants.kind(base) == ConstKind::Null)
                {
                    self.give_unknown(site);
                }
            }
            // Tags, and steps within an object.
            Op::Pure(Operator::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::And | IntOp::Or | IntOp::Xor)))
                if let Some(number) = operands[1].as_const().and_then(|it| context.constants.as_int(it)) =>
            {
                let is_tag = number.to_u64().is_some_and(|mask| mask <= limits::TAG_MASK.get());
                match op {
                    IntOp::And if is_tag => {}
                    IntOp::Add => self.derive(site, &operands[..1], number.to_i64()),
                    IntOp::Sub => {
                        self.derive(site, &operands[..1], number.to_i64().and_then(i64::checked_neg))
                    }
                    _ => self.derive(site, &operands[..1], None),
                }
                self.give_unknown(site);
            }
            Op::Alloca { .. } => self.leak(site, operands),
            Op::Load(_) if inst.is_plain_access() => {
                let (pointer, result) = (self.address(site, operands[0]), self.result(site));
                self.load(pointer, result, Some(0), self.len(inst.ty));
            }
            Op::Store(_) if inst.is_plain_access() => {
                let len = self.len(self.body(site.function).type_of(context, operands[0]));
                let (value, pointer) =
                    (self.value(site.function, operands[0]), self.address(site, operands[1]));
                self.store(site, value, pointer, len);
            }
            Op::Ret => {
                let returned = self.node(Key::Returned(site.function));
                for &operand in operands {
                    let value = self.value(site.function, operand);
                    self.copy(value, returned, Some(0));
                }
            }
            Op::Call(_) => self.connect_call(site),
            _ => self.give_up(site),
        }
    }

    pub(super) fn result(&mut self, site: Site) -> NodeId {
        self.node(Key::Local(site.function, Value::Inst(site.inst)))
    }

    /// A pointer that is read, written or called. Null points to nothing, except where it is a valid address.
    pub(super) fn address(&mut self, site: Site, pointer: Value) -> NodeId {
        let (context, node) = (self.context(), self.value(site.function, pointer));
        let space = context.types.address_space(self.body(site.function).type_of(context, pointer));
        if space == Some(0) && !context.has_attr(site.function, AttrKind::NullPointerIsValid) {
            return node;
        }
        let or_null = self.anonymous_node();
        self.copy(node, or_null, Some(0));
        self.add(or_null, Pointer::UNKNOWN);
        or_null
    }

    pub(super) fn derive(&mut self, site: Site, operands: &[Value], shift: Shift) {
        let result = self.result(site);
        for &operand in operands.iter().filter(|operand| operand.as_block().is_none()) {
            let value = self.value(site.function, operand);
            self.copy(value, result, shift);
        }
    }

    pub(super) fn leak(&mut self, site: Site, operands: &[Value]) {
        let constants = &self.context().constants;
        let is_number = |operand: &Value| operand.as_const().is_some_and(|it| constants.as_int(it).is_some());
        for &operand in operands.iter().filter(|it| it.as_block().is_none() && !is_number(it)) {
            let value = self.value(site.function, operand);
            self.edge(value, Edge::Escape);
        }
    }

    pub(super) fn give_unknown(&mut self, site: Site) {
        let result = self.result(site);
        self.add(result, Pointer::UNKNOWN);
    }

    pub(super) fn give_up(&mut self, site: Site) {
        self.leak(site, &self.inst(site).operands);
        self.give_unknown(site);
    }

    pub(super) fn load(&mut self, pointer: NodeId, to: NodeId, shift: Shift, len: u64) {
        self.edge(pointer, Edge::Load { to, shift, len });
        self.depend(to, pointer);
    }

    pub(super) fn store(&mut self, writer: Site, value: NodeId, pointer: NodeId, len: u64) {
        self.edge(pointer, Edge::Store { value, len, writer });
        self.edge(value, Edge::Demand(pointer));
    }
}
