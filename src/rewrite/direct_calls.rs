//! Keeps valid the calls that an edit has made direct.

use crate::fold::{self, Folded};
use crate::ir::{Body, CastOp, Context, GlobalId, Inst, InstId, Metadata, Op, Operator, Value};

/// Points a call at a function of the call's own type.
pub(crate) fn set_callee(context: &Context, body: &mut Body, call: InstId, callee: GlobalId) {
    let ty = body.type_of(context, body[call].operands[0]);
    body.inst_mut(call).operands[0] = Value::Const(fold::materialize(context, context[callee].address, ty));
}

/// Run it after anything that may have replaced a callee with a constant. Keeps the CFG.
pub(crate) fn repair_direct_calls(context: &Context, function: GlobalId, body: &mut Body) {
    if body.source().is_some() {
        return;
    }
    let subprogram = |function: GlobalId| context.attachment(context[function].attachments, "dbg");
    let own_subprogram = subprogram(function);
    let mut suspects = Vec::new();
    for &block in body.blocks() {
        for (id, inst) in body.insts_in(block) {
            if let Some(call) = inst.as_call()
                && (!call.bundles.is_empty() || own_subprogram.is_some() && inst.location.is_none())
            {
                suspects.extend(inst.operands[0].as_const().map(|written| (block, id, written)));
            }
        }
    }
    for (block, call, written) in suspects {
        let Folded::Value(callee) = fold::canonical(context, written) else { continue };
        let Some(callee) = context.constants.as_global(callee) else { continue };
        // LLVM wants a location on a call that it could inline along with debug information.
        if let (None, Some(Metadata::Node(scope)), Some(_)) =
            (body[call].location, own_subprogram, subprogram(callee))
        {
            let location = format!("!DILocation(line: 0, scope: !{})", scope.0);
            body.inst_mut(call).location =
                Some(Metadata::Inline(context.symbols.intern(location.as_bytes())));
        }
        // It allows a signed pointer only in an indirect call.
        if body[call].has_bundle(context, b"ptrauth") {
            let (op, ty) = (Op::Pure(Operator::Cast(CastOp::BitCast)), context.constants.ty(written));
            let copy = body.create_inst(Inst::new(op, ty, &[Value::Const(written)][..]));
            body.inst_mut(call).operands[0] = Value::Inst(copy);
            let insts = &mut body.block_mut(block).insts;
            insts
                .insert(insts.iter().position(|&inst| inst == call).expect("the call is in its block"), copy);
        }
    }
}
