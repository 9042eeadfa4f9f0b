//! Keeps source variables visible in a debugger when their slots go.
//!
//! A record that says "the variable lives in this slot" becomes one that says "the variable has this
//! value" after each store and phi.

use ahash::AHashMap;
use itertools::Itertools;

use super::slots::{SlotId, Slots, UseKind};
use crate::ir::{
    Attachments, Attrs, BlockId, Body, ConstKind, Context, DebugArg, DebugInfo, DebugKind, Function,
    FunctionType, Global, GlobalKind, Inst, InstId, Metadata, Module, Name, Op, Operands, Type, TypeKind,
    Value,
};
use crate::support::SlotSet;
use crate::text::lexer::{Lexer, TokenKind};

/// A source variable that lives in a promoted slot.
struct Variable {
    /// A `value` record that lacks its operand.
    record: Inst,
    /// Whether each store with a `!DIAssignID` has its own record already.
    tracks_assignments: bool,
}

#[derive(Default)]
pub(super) struct Variables {
    /// Empty if the body describes no slot.
    by_slot: Vec<Vec<Variable>>,
    /// A store becomes the record of its slot's first variable. These are for the others.
    followers: AHashMap<InstId, Vec<Inst>>,
    blocks_with_followers: Vec<BlockId>,
}

impl Variables {
    /// Dooms the records that describe promoted slots, and turns doomed stores into records.
    pub(super) fn convert(
        context: &Context,
        body: &mut Body,
        slots: &Slots,
        doomed: &mut SlotSet<InstId>,
    ) -> Self {
        let mut variables = Self::default();
        if slots.debug_records.is_empty() {
            return variables;
        }
        variables.by_slot.resize_with(slots.count(), Vec::new);
        for &record in &slots.debug_records {
            variables.read_record(context, body, slots, record, doomed);
        }
        for (slot, _) in slots.promoted() {
            for store in slots.uses(slot).iter().filter(|found| found.kind == UseKind::Store) {
                let is_tracked = assign_id(context, &body[store.inst]).is_some();
                let stored = body[store.inst].operands[0];
                let mut records = variables.by_slot[slot.0 as usize]
                    .iter()
                    .filter(|variable| !(is_tracked && variable.tracks_assignments))
                    .map(|variable| variable.with_value(stored));
                let Some(first) = records.next() else { continue };
                *body.inst_mut(store.inst) = first;
                doomed.remove(store.inst);
                let others = records.collect_vec();
                if !others.is_empty() {
                    variables.followers.insert(store.inst, others);
                    variables.blocks_with_followers.push(store.block);
                }
            }
        }
        variables
    }

    fn read_record(
        &mut self,
        context: &Context,
        body: &mut Body,
        slots: &Slots,
        id: InstId,
        doomed: &mut SlotSet<InstId>,
    ) {
        use DebugArg::{Metadata as Node, Value as Operand};
        let inst = &body[id];
        let Op::Debug(info) = &inst.op else { return };
        let Some(slot) = inst.operands.last().and_then(|&address| slots.at(address)) else { return };
        let (describes_value, tracks_assignments) = match (info.kind, &info.args[..]) {
            (DebugKind::Declare | DebugKind::Addr, &[Operand, _, Node(expression)]) => {
                let operations = operations(context, expression);
                (is_whole_or_fragment(&operations) || operations == [b"DW_OP_deref"], false)
            }
            (DebugKind::Assign, &[_, _, Node(expression), Node(assignment), Operand, Node(offset)]) => {
                if assign_id(context, &body[slots[slot].alloca]) != Some(assignment) {
                    // The record of one store, which names the value as well as the address.
                    let (args, form) = (info.args[..3].into(), info.form);
                    let inst = body.inst_mut(id);
                    inst.op = Op::Debug(Box::new(DebugInfo { kind: DebugKind::Value, form, args }));
                    inst.operands.pop();
                    return;
                }
                let starts_slot = operations(context, offset).is_empty();
                (starts_slot && is_whole_or_fragment(&operations(context, expression)), true)
            }
            _ => return,
        };
        doomed.insert(id);
        if describes_value {
            let args = [Operand, info.args[1], info.args[2]].into();
            let op = Op::Debug(Box::new(DebugInfo { kind: DebugKind::Value, form: info.form, args }));
            let record = Inst { location: inst.location, ..Inst::new(op, Type::VOID, Operands::new()) };
            self.by_slot[slot.0 as usize].push(Variable { record, tracks_assignments });
        }
    }

    /// The records that say that `slot` now holds `value`.
    pub(super) fn records(&self, slot: SlotId, value: Value) -> impl Iterator<Item = Inst> {
        self.by_slot
            .get(slot.0 as usize)
            .into_iter()
            .flatten()
            .map(move |variable| variable.with_value(value))
    }

    /// Adds the records that had no store to take the place of. Needs loads replaced.
    pub(super) fn finish(mut self, body: &mut Body) {
        for &block in self.blocks_with_followers.iter().unique() {
            for id in std::mem::take(&mut body.block_mut(block).insts) {
                body.block_mut(block).insts.push(id);
                for record in self.followers.remove(&id).unwrap_or_default() {
                    let follower = body.create_inst(Inst { operands: body[id].operands.clone(), ..record });
                    body.block_mut(block).insts.push(follower);
                }
            }
        }
    }
}

impl Variable {
    fn with_value(&self, value: Value) -> Inst {
        Inst { operands: [value][..].into(), ..self.record.clone() }
    }
}

pub(super) fn assign_id(context: &Context, inst: &Inst) -> Option<Metadata> {
    context.attachment(inst.attachments, "DIAssignID")
}

/// The words between the parentheses of a `!DIExpression`.
pub(super) fn operations(context: &Context, expression: Metadata) -> Vec<&[u8]> {
    let text = context.metadata_text(expression);
    let words = Lexer::new(text).filter(|token| matches!(token.kind, TokenKind::Word | TokenKind::Integer));
    words.map(|word| word.text(text)).filter(|&word| word != b"distinct").collect()
}

/// Whether an expression computes nothing, and so means the same of an address and of a value.
fn is_whole_or_fragment(operations: &[&[u8]]) -> bool {
    matches!(operations, [] | [b"DW_OP_LLVM_fragment", _, _])
}

/// Puts `records` after a block's phis and pad. A `catchswitch` leaves no room for any.
pub(super) fn insert_at_start(body: &mut Body, block: BlockId, records: Vec<Inst>) {
    if records.is_empty() {
        return;
    }
    let position = match body.insts_in(block).find_position(|(_, inst)| inst.is_pad()) {
        Some((_, (_, pad))) if pad.is_terminator() => return,
        Some((position, _)) => position + 1,
        None => body.phis(block).count(),
    };
    let records = records.into_iter().map(|record| body.create_inst(record)).collect_vec();
    body.block_mut(block).insts.splice(position..position, records);
}

/// Declares `llvm.dbg.value` beside the intrinsic whose calls it replaces. A module that declares
/// none of those is for an LLVM that needs no declarations.
pub(super) fn declare_value_intrinsic(module: &mut Module) {
    let context = &mut module.context;
    let replaced: [&[u8]; 3] = [b"llvm.dbg.declare", b"llvm.dbg.addr", b"llvm.dbg.assign"];
    let Some(sibling) = replaced.into_iter().find_map(|name| context.global_named(name)) else { return };
    let Some(header) = context[sibling].as_function() else { return };
    if context.global_named(b"llvm.dbg.value").is_some() {
        return;
    }
    let signature = FunctionType { result: Type::VOID, params: [Type::METADATA; 3].into(), variadic: false };
    let value_type = context.types.intern(TypeKind::Function(signature));
    let pointer = context.pointer_to(value_type, context.layout.program_address_space);
    let global = Global {
        name: Name::Text(context.symbols.intern(b"llvm.dbg.value")),
        spelling: context.symbols.intern(b"@llvm.dbg.value"),
        kind: GlobalKind::Function(Function { param_attrs: [Attrs::NONE; 3].into(), ..header.clone() }),
        value_type,
        attachments: Attachments::NONE,
        named_by_text: false,
        offset: 0,
        source: None,
        ..context[sibling].clone()
    };
    let id = context.add_global(|constants, id| Global {
        address: constants.intern(pointer, ConstKind::Global(id)),
        ..global
    });
    module.place_after([(sibling, id)]);
}
