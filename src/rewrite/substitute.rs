//! Replaces each value that the solver proved constant.

use super::Unhooked;
use crate::fold;
use crate::ir::{Body, Context, GlobalId, Inst, InstId, Metadata, Value};
use crate::solver::{BodyFacts, Evaluator, Fact};

/// Keeps the CFG, and leaves the replaced instructions for dead code removal.
pub(super) fn run(
    evaluator: Evaluator<'_>,
    function: GlobalId,
    body: &mut Body,
    facts: &BodyFacts,
) -> Unhooked {
    let context = evaluator.context;
    let mut edits = Vec::new();
    let mut unhooked = Unhooked::default();
    for &block in body.blocks().iter().filter(|&&block| facts.is_reached(block)) {
        for (id, inst) in body.insts_in(block) {
            for (position, &operand) in inst.operands.iter().enumerate() {
                let fact = match operand {
                    Value::Inst(_) | Value::Param(_) => facts.of(evaluator, operand),
                    Value::Const(_) | Value::Block(_) => continue,
                };
                // LLVM allows a signed pointer only in an indirect call.
                if fact == Fact::Varying || position == 0 && evaluator.has_bundle(inst, b"ptrauth") {
                    continue;
                }
                let ty = body.type_of(context, operand);
                let Some(constant) = evaluator.lattice.replacement(context, fact, ty) else { continue };
                edits.push((id, position, Value::Const(fold::materialize(context, constant, ty))));
            }
        }
    }
    // A parameter whose uses are all dead may have been the only way to a pointer that is now a constant.
    for (position, param) in (0..).zip(body.params()) {
        let is_pointer = context.types.is_pointer(context.types.scalar(param.ty));
        if is_pointer && facts.of(evaluator, Value::Param(position)).scalar().is_some() {
            unhooked.push(position);
        }
    }
    for (id, position, value) in edits {
        if position == 0 && body[id].as_call().is_some() {
            make_direct(context, function, body.inst_mut(id), value);
        } else {
            body.inst_mut(id).operands[position] = value;
        }
    }
    unhooked
}

/// Points a call in `caller` at a function of the call's own type.
pub(crate) fn set_callee(
    context: &Context,
    caller: GlobalId,
    body: &mut Body,
    call: InstId,
    callee: GlobalId,
) {
    let ty = body.type_of(context, body[call].operands[0]);
    let address = fold::materialize(context, context[callee].address, ty);
    make_direct(context, caller, body.inst_mut(call), Value::Const(address));
}

fn make_direct(context: &Context, caller: GlobalId, call: &mut Inst, callee: Value) {
    let was_indirect = call.operands[0].as_const().is_none();
    call.operands[0] = callee;
    if was_indirect {
        // These list the targets that an indirect call may have or has had.
        call.attachments = context.without_attachments(call.attachments, &["callees", "callee_type", "prof"]);
    }
    // LLVM wants a location on every call that it could inline into a function with debug information.
    if call.location.is_none()
        && let Some(Metadata::Node(subprogram)) = context.attachment(context[caller].attachments, "dbg")
    {
        let location = format!("!DILocation(line: 0, scope: !{})", subprogram.0);
        call.location = Some(Metadata::Inline(context.symbols.intern(location.as_bytes())));
    }
}
