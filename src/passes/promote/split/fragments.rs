//! Tells a debugger which part of a source variable each piece of its slot holds.

use super::candidates::Candidate;
use super::shape::Part;
use crate::cost::limits;
use crate::ir::{Body, Context, DebugArg, DebugInfo, DebugKind, Inst, InstId, Metadata, Op, Operands, Type};
use crate::passes::promote::debug::{assign_id, operations};
use crate::text::metadata::Node;

/// Whether a record's last operand is where its variable lives.
pub(super) fn gives_address(record: &Inst) -> bool {
    let Op::Debug(info) = &record.op else { return false };
    match info.kind {
        DebugKind::Declare | DebugKind::Addr => true,
        DebugKind::Assign => info.args.get(4) == Some(&DebugArg::Value),
        _ => false,
    }
}

/// For each piece, a `declare` record that lacks its operand. Empty unless the variable is the whole slot.
pub(super) fn of(context: &Context, body: &Body, record: InstId, slot: &Candidate, offset: u32) -> Vec<Inst> {
    use DebugArg::{Metadata as Arg, Value as Operand};
    let Op::Debug(info) = &body[record].op else { return Vec::new() };
    let is_empty = |expression| operations(context, expression).is_empty();
    let (variable, whole) = match info.args[..] {
        [Operand, Arg(variable), Arg(whole)] => (variable, whole),
        // The other assignments are stores, and each store to a piece will get a record anyway.
        [_, Arg(variable), Arg(whole), Arg(assignment), Operand, Arg(address)]
            if is_empty(address) && assign_id(context, &body[slot.alloca]) == Some(assignment) =>
        {
            (variable, whole)
        }
        _ => return Vec::new(),
    };
    let fills_slot = context.layout.is_known() && size_in_bits(context, variable) == Some(slot.size * 8);
    if offset != 0 || !is_empty(whole) || !fills_slot {
        return Vec::new();
    }
    let declare = |Part { range, .. }: &Part| {
        let (start, len) = (range.start * 8, (range.end - range.start) * 8);
        let fragment = format!("!DIExpression(DW_OP_LLVM_fragment, {start}, {len})");
        // LLVM refuses a fragment that covers its variable.
        let expression = if len == slot.size * 8 {
            whole
        } else {
            Metadata::Inline(context.symbols.intern(fragment.as_bytes()))
        };
        let args = [Operand, Arg(variable), Arg(expression)].into();
        let op = Op::Debug(Box::new(DebugInfo { kind: DebugKind::Declare, form: info.form, args }));
        Inst { location: body[record].location, ..Inst::new(op, Type::VOID, Operands::new()) }
    };
    slot.pieces().unwrap_or_default().iter().map(declare).collect()
}

fn size_in_bits(context: &Context, variable: Metadata) -> Option<u64> {
    let mut ty = Node::of(context, variable).field("type")?.resolve(context);
    for _ in 0..limits::DEBUG_TYPE_CHAIN.count() {
        if let Some(size) = ty.field("size") {
            return size.number().map(u64::from);
        }
        ty = ty.field("baseType").filter(|_| ty.kind() == Some(b"DIDerivedType"))?.resolve(context);
    }
    None
}
