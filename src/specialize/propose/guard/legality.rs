//! Which calls may be copied, and which functions they may name. No option overrides these rules.

use ahash::AHashMap;

use super::survey::{Site, Survey};
use crate::analysis::{fits_callee, may_call_by_name};
use crate::ir::{AttrKind, Body, CallKind, Context, GlobalId, InstId, Op, Operator, Tail, TypeKind, Value};
use crate::specialize::Position;
use crate::support::SlotSet;

/// A call with one of these, or to a function with one, must stay one call under the same conditions.
const SINGULAR: [AttrKind; 3] = [AttrKind::Convergent, AttrKind::NoDuplicate, AttrKind::ReturnsTwice];
/// Such an argument is tied to one call.
const TIED: [AttrKind; 3] = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];
/// The bundles that mean the same on each copy. Others, such as `ptrauth`, are not understood.
const COPYABLE_BUNDLES: [&[u8]; 3] = [b"funclet", b"deopt", b"kcfi"];
/// These must stay in their block: the entry, or the header of a loop.
const ANCHORED_INTRINSICS: [&[u8]; 4] = [
    b"llvm.localescape",
    b"llvm.gcroot",
    b"llvm.experimental.convergence.entry",
    b"llvm.experimental.convergence.loop",
];

/// Remembers, for each function asked about, the calls that their neighbours hold in place.
#[derive(Default)]
pub(super) struct Legality(AHashMap<GlobalId, SlotSet<InstId>>);

impl Legality {
    pub(super) fn may_fork(&mut self, survey: &Survey<'_>, site: Site) -> bool {
        let (context, inst) = (survey.context, survey.call(site));
        let Some(call) = inst.as_call() else { return false };
        let pinned = || pinned_calls(context, survey.body(site.function));
        !context.is_frozen(site.function)
            // Such code may be copied elsewhere to run, where the address of a target would be wrong.
            && !context.is_in_named_section(site.function)
            && !survey.references.is_coroutine(site.function)
            && !call.is_guaranteed_tail(context)
            && call.kind != CallKind::CallBr
            && !SINGULAR.iter().any(|&kind| inst.call_has_attr(context, kind))
            && !call.arg_attrs.iter().any(|&attrs| context.attributes.has_any(attrs, &TIED))
            && call.bundles.iter().all(|bundle| COPYABLE_BUNDLES.contains(&context.symbols.get(bundle.tag)))
            // No phi can merge these.
            && !matches!(context.types.kind(inst.ty), TypeKind::Token | TypeKind::X86Amx | TypeKind::Target(_))
            && !self.0.entry(site.function).or_insert_with(pinned).contains(site.call)
            // LLVM finds no accumulator behind the phi that merges the copies, and then makes no loop.
            && !(survey.positions.recurs(site.function, inst)
                && survey.positions.of(site.function, site.call) == Position::Last)
    }
}

fn pinned_calls(context: &Context, body: &Body) -> SlotSet<InstId> {
    let mut pinned = body.inst_set();
    for &block in body.blocks() {
        let mut precedes_anchor = false;
        for (id, inst) in body.insts_in(block).rev() {
            if precedes_anchor {
                pinned.insert(id);
            }
            precedes_anchor |= inst
                .named_callee(context)
                .is_some_and(|it| ANCHORED_INTRINSICS.contains(&context.name_of(it)));
        }
        // A tail call whose result is cast and returned would leave its tail position, and a loop made of
        // such calls would fill the stack.
        let mut last = body.insts_in(block).rev().filter(|(_, inst)| !inst.is_debug());
        if let (Some((_, end)), Some((_, cast)), Some((id, call))) = (last.next(), last.next(), last.next())
            && matches!((&end.op, &cast.op), (Op::Ret, Op::Pure(Operator::Cast(_))))
            && cast.operands[0] == Value::Inst(id)
            && call.as_call().is_some_and(|call| call.kind == CallKind::Plain(Some(Tail::May)))
        {
            pinned.insert(id);
        }
    }
    pinned
}

/// Whether a copy of the indirect call at `site` may name `target`.
pub(super) fn may_call_directly(survey: &Survey<'_>, site: Site, target: GlobalId) -> bool {
    let (context, inst, global) = (survey.context, survey.call(site), &survey.context[target]);
    let (Some(call), Some(header)) = (inst.as_call(), global.as_function()) else { return false };
    let pointer = survey.body(site.function).type_of(context, inst.operands[0]);
    let copied = |attrs| {
        let copied = context.attributes.type_argument(attrs, AttrKind::ByVal);
        copied.map(|ty| context.types.erased(ty))
    };
    fits_callee(context, inst, target)
        && context.types.same(pointer, context.constants.ty(global.address))
        && call.arg_attrs.iter().zip(&header.param_attrs).all(|(&arg, &param)| {
            copied(arg) == copied(param) && !context.attributes.has_any(param, &TIED)
        })
        // Any other function has been rewritten for the calls that name it.
        && survey.references.escapes(target)
        && !SINGULAR.iter().any(|&kind| context.has_attr(target, kind))
        && may_call_by_name(context, site.function, target)
        && !context.name_of(target).starts_with(b"llvm.")
        // The linker may drop the comdat, and keep the caller.
        && !(global.linkage.is_local() && global.comdat.is_some())
}
