//! Does what a back end without an optimizer would miss: inlines, and keeps objects off the heap.

mod allocations;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use crate::analysis::{
    Builtins, Recursions, References, Structure, fits_callee, globals_called_by, may_become_part_of,
};
use crate::cost::{limits, prices};
use crate::ir::{AttrKind, Body, CallKind, Context, Flags, GlobalId, Inst, Module, Op, Tail, Type};
use crate::rewrite;
use crate::solver::is_copied_or_pinned;
use crate::specialize::{ABOUT_THE_FRAME, permission_to_copy};

/// What a function that may be inlined is like by now.
#[derive(Debug, Clone, Copy)]
struct Inlinable {
    size: usize,
    has_slots: bool,
}

/// Callees come before their callers, so each body is copied as it will stay. Gives the number of calls that are gone.
pub(super) fn run(module: &mut Module, allocators: &[GlobalId]) -> usize {
    let (references, recursions, builtins) =
        (References::new(module), Recursions::new(module), Builtins::new(module, allocators));
    let mut calls = module.context.global_table(0usize);
    for (_, call) in
        module.functions().filter(|&(it, _)| references.is_live(it)).flat_map(|(_, body)| body.insts())
    {
        call.named_callee(&module.context).into_iter().for_each(|callee| calls[callee] += 1);
    }
    let (mut inlinable, mut inlined) = (AHashMap::<GlobalId, Inlinable>::new(), 0);
    let last_type = module.context.types.last_defined_at();
    for caller in callees_first(module).into_iter().filter(|&it| references.is_live(it)) {
        let (context, mut body) = (&module.context, module.bodies.remove(caller).expect("it is defined"));
        let needs_locations = context.attachment(context[caller].attachments, "dbg").is_some();
        let mut room = limits::INLINED_GROWTH.count();
        let chosen = body.insts().filter_map(|(id, call)| {
            let callee = call.named_callee(context)?;
            let Inlinable { size, has_slots } = *inlinable.get(&callee)?;
            let is_only_call = calls[callee] == 1 && !references.escapes(callee);
            let may_be = is_plain_call(context, call)
                && fits_callee(context, call, callee)
                && !call.call_has_attr(context, AttrKind::NoInline)
                && may_become_part_of(context, caller, callee, last_type)
                && (call.location.is_some() || !needs_locations)
                // Each level of a recursion would hold them.
                && !(has_slots && recursions.contains(caller));
            (may_be && (is_only_call || size <= limits::INLINED_SIZE.count())).then_some(())?;
            room = room.checked_sub(size)?;
            Some((id, &module.bodies[callee]))
        });
        let chosen: AHashMap<_, _> = chosen.collect();
        if !chosen.is_empty() && may_edit(context, &references, caller, &body) {
            inlined += chosen.len();
            rewrite::inline_calls(context, &mut body, &chosen);
        }
        if !recursions.contains(caller)
            && !builtins.is_allocator(caller)
            && permission_to_copy(context, &references, caller, &body).is_ok()
        {
            inlinable.extend(describe(context, caller, &body).map(|it| (caller, it)));
        }
        module.bodies.insert(caller, body);
    }
    inlined
}

/// Turns the allocations that may go, and that never leave their function, into slots. Needs `promote` before and after.
pub(super) fn keep_off_the_heap(module: &mut Module) {
    let (references, builtins) = (References::new(module), Builtins::new(module, &[]));
    module.edit_bodies(|context, function, body| {
        if may_edit(context, &references, function, body) {
            allocations::make_slots(context, &builtins, function, body, &Structure::new(body));
        }
    });
}

fn callees_first(module: &Module) -> Vec<GlobalId> {
    let callees =
        |it: GlobalId| globals_called_by(&module.context, it, &module.bodies[it]).collect_vec().into_iter();
    let (mut order, mut seen) = (Vec::new(), AHashSet::new());
    for (root, _) in module.functions() {
        let mut path = Vec::from_iter(seen.insert(root).then(|| (root, callees(root))));
        while let Some((function, rest)) = path.last_mut() {
            match rest.find(|&it| module.bodies.contains_key(it) && seen.insert(it)) {
                Some(callee) => path.push((callee, callees(callee))),
                None => {
                    order.push(*function);
                    path.pop();
                }
            }
        }
    }
    order
}

fn may_edit(context: &Context, references: &References, function: GlobalId, body: &Body) -> bool {
    let is_odd = |inst: &Inst| {
        inst.call_has_attr(context, AttrKind::ReturnsTwice) || inst.is_pad() && inst.op != Op::LandingPad
    };
    !context.is_frozen(function)
        && !references.is_coroutine(function)
        && !body.insts().any(|(_, inst)| is_odd(inst))
}

fn is_plain_call(context: &Context, inst: &Inst) -> bool {
    inst.as_call().is_some_and(|call| {
        matches!(call.kind, CallKind::Plain(None | Some(Tail::May | Tail::Never)))
            && call.bundles.is_empty()
            && !call.is_guaranteed_tail(context)
    })
}

/// `None` if it has something that belongs to a frame of its own.
fn describe(context: &Context, function: GlobalId, body: &Body) -> Option<Inlinable> {
    let header = context[function].as_function()?;
    let is_about_the_frame =
        |callee| ABOUT_THE_FRAME.iter().any(|it| context.name_of(callee).starts_with(it.as_bytes()));
    let may_move = |is_at_start: bool, inst: &Inst| match inst.op {
        Op::Alloca { .. } => {
            is_at_start
                && inst.operands.iter().all(|it| it.as_const().is_some())
                && !inst.flags.intersects(Flags::INALLOCA | Flags::SWIFTERROR)
        }
        Op::Call(_) => {
            is_plain_call(context, inst)
                && ![AttrKind::ReturnsTwice, AttrKind::Convergent, AttrKind::NoDuplicate]
                    .iter()
                    .any(|&it| inst.call_has_attr(context, it))
                && !inst.named_callee(context).is_some_and(is_about_the_frame)
                && inst.args().iter().all(|&arg| body.type_of(context, arg) != Type::METADATA)
        }
        Op::IndirectBr | Op::Resume | Op::VaArg => false,
        _ => !inst.is_pad(),
    };
    let is_self_contained = header.gc.is_none()
        && !context.has_hidden_code(function)
        && !context.types.function(context[function].value_type)?.variadic
        && !header.param_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs))
        && body
            .blocks()
            .iter()
            .all(|&block| body.insts_in(block).all(|(_, inst)| may_move(block == body.entry(), inst)));
    is_self_contained.then(|| Inlinable {
        size: body.insts().filter(|(_, inst)| !prices::is_free(context, inst)).count(),
        has_slots: body.insts_in(body.entry()).any(|(_, inst)| matches!(inst.op, Op::Alloca { .. })),
    })
}
