//! Tells that two accesses cannot touch the same byte.

use super::address::Address;
use super::{Offset, Offsets};
use crate::analysis::{Builtin, Builtins};
use crate::ir::{Body, Context, GlobalId, Inst, Op, Value};

/// The bytes that an instruction reads or writes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MemoryLocation {
    address: Address,
    length: Offset,
}

#[derive(Debug, PartialEq, Eq)]
enum Origin {
    Slot,
    Variable,
    Parameter,
    Unknown,
}

pub(crate) struct AliasAnalysis<'a> {
    context: &'a Context,
    body: &'a Body,
    builtins: &'a Builtins,
    offsets: Offsets<'a>,
}

impl<'a> AliasAnalysis<'a> {
    pub(crate) fn new(context: &'a Context, body: &'a Body, builtins: &'a Builtins) -> Self {
        Self { context, body, builtins, offsets: Offsets::new(context) }
    }

    /// `None` if it may touch anything. `leader` gives equal pointers the same name.
    pub(crate) fn location(&self, inst: &Inst, leader: impl Fn(Value) -> Value) -> Option<MemoryLocation> {
        let (context, offsets) = (self.context, &self.offsets);
        let (pointer, length) = match inst.op {
            Op::Load(_) if inst.is_plain_access() => (inst.operands[0], offsets.size_of(inst.ty)),
            Op::Store(_) if inst.is_plain_access() => {
                (inst.operands[1], offsets.size_of(self.body.type_of(context, inst.operands[0])))
            }
            Op::Call(_) if self.builtins.of(context, inst) == Some(Builtin::LifetimeMarker) => {
                (*inst.args().last()?, Offset::UNKNOWN)
            }
            _ => return None,
        };
        let Address { base, offset } = Address::of(offsets, self.body, pointer);
        let can_measure = offsets.can_measure(self.body.type_of(context, pointer));
        let offset = if can_measure { offset } else { Offset::UNKNOWN };
        Some(MemoryLocation { address: Address { base: leader(base), offset }, length })
    }

    pub(crate) fn are_apart(&self, a: Option<MemoryLocation>, b: Option<MemoryLocation>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return false };
        if a.address.base == b.address.base {
            let [a, b] = [a, b].map(|location| self.offsets.span(location.address.offset, location.length));
            return a.zip(b).is_some_and(|(a, b)| !self.offsets.may_overlap(a, b));
        }
        let (a, b) = (a.address, b.address);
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
