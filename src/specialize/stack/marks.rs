//! Marks as `tail` the calls that LLVM may make a loop of.
//!
//! LLVM marks them itself unless a slot has escaped, but it inlines first. So a callback that has a slot, and
//! that a rewrite has made direct, would keep the recursion around it from becoming a loop.

use ahash::AHashSet;
use itertools::Itertools;

use super::{ABOUT_THE_FRAME, Positions};
use crate::analysis::{References, Shapes, Uses, globals_called_by};
use crate::ir::{
    AttrKind, Body, CallKind, CastOp, Context, GlobalId, Inst, Module, Op, Operator, Tail, Value,
};
use crate::solver::is_copied_or_pinned;

/// Keeps `references` and `shapes` true.
pub(crate) fn mark_tail_calls(module: &mut Module, references: &References, shapes: &Shapes) {
    let (context, positions) = (&module.context, Positions::new(module, shapes));
    let recursions = positions.recursions();
    let members = module.functions().filter(|&(function, _)| recursions.contains(function)).collect_vec();
    let may_gain_slots = |&&(function, body): &&(GlobalId, &Body)| {
        let is_helper =
            |callee| module.bodies.contains_key(callee) && !recursions.leads_back(function, callee);
        body.source().is_none() && globals_called_by(context, function, body).any(is_helper)
    };
    let at_risk: AHashSet<_> =
        members.iter().filter(may_gain_slots).map(|&(it, _)| recursions.of(it)).collect();
    let mut marked = Vec::new();
    for (function, body) in members {
        if at_risk.contains(&recursions.of(function))
            && !context.is_frozen(function)
            && !references.is_coroutine(function)
            && keeps_frame_private(context, function, body, &shapes.structure(module, function).uses)
        {
            let is_plain = |inst: &Inst| {
                inst.as_call()
                    .is_some_and(|call| call.kind == CallKind::Plain(None) && call.bundles.is_empty())
            };
            let calls = positions.looping_calls(function).filter(|&call| is_plain(&body[call]));
            marked.extend(calls.map(|call| (function, call)));
        }
    }
    for (function, call) in marked {
        module.bodies[function].edit_keeping_mentions(|body| {
            body.inst_mut(call).as_call_mut().expect("only calls are marked").kind =
                CallKind::Plain(Some(Tail::May));
        });
    }
}

/// Whether no callee can reach into the frame of a function, which is what the mark promises.
fn keeps_frame_private(context: &Context, function: GlobalId, body: &Body, uses: &Uses) -> bool {
    let header = context[function].as_function().expect("only functions have bodies");
    let calls = |inst: &Inst, prefixes: &[&str]| {
        let name = inst.named_callee(context).map_or(&[][..], |callee| context.name_of(callee));
        prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    };
    let exposes_frame =
        |inst: &Inst| inst.call_has_attr(context, AttrKind::ReturnsTwice) || calls(inst, ABOUT_THE_FRAME);
    if header.gc.is_some()
        || header.param_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs))
        || body.insts().any(|(_, inst)| exposes_frame(inst))
    {
        return false;
    }
    let slots = body.insts().filter(|(_, inst)| matches!(inst.op, Op::Alloca { .. }));
    let mut pointers = slots.map(|(slot, _)| slot).collect_vec();
    while let Some(pointer) = pointers.pop() {
        for used in uses.of(Value::Inst(pointer)) {
            let user = &body[used.user];
            match (&user.op, used.position) {
                (Op::Load(_), _) | (Op::Store(_), 1) => {}
                (Op::Pure(Operator::GetElementPtr { .. } | Operator::Cast(CastOp::BitCast)), 0) => {
                    pointers.push(used.user);
                }
                _ if calls(user, &["llvm.lifetime.", "llvm.memcpy.", "llvm.memmove.", "llvm.memset."]) => {}
                _ => return false,
            }
        }
    }
    true
}
