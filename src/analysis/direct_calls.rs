//! The functions that must go on being called through a pointer.

use ahash::AHashSet;

use super::references::mentions_in_body;
use super::{References, for_each_global};
use crate::ir::{AttrKind, Context, GlobalId, Module, Usage};
use crate::support::SlotSet;

/// The back end reports each call that names such a function, even one that never runs.
pub(crate) const DIAGNOSED: [AttrKind; 2] = [AttrKind::DontCallError, AttrKind::DontCallWarn];

/// Whether an indirect call in `caller` may be made a direct one of `target`.
pub(crate) fn may_call_by_name(context: &Context, caller: GlobalId, target: GlobalId) -> bool {
    // LLVM obeys `alwaysinline` even if the caller lacks the target's instructions, and then cannot select them.
    let is_for_another_processor =
        context.has_attr(target, AttrKind::AlwaysInline) && lacks_features(context, caller, target);
    // A call by name may be inlined, and then skips a hook that is added late.
    !is_for_another_processor
        && !context.is_instrumented(target)
        && !context.attributes.has_any(context[target].attrs, &DIAGNOSED)
}

/// Whether `target` may use instructions that the processor of `caller` does not have.
pub(crate) fn lacks_features(context: &Context, caller: GlobalId, target: GlobalId) -> bool {
    let text = |function: GlobalId, kind| context.attributes.text(context[function].attrs, kind);
    let differs = |kind| text(target, kind).is_some_and(|needed| text(caller, kind) != Some(needed));
    let features = |function| {
        let list = text(function, AttrKind::TargetFeatures).map_or(&[][..], |it| context.symbols.get(it));
        list.split(|byte| b"\",".contains(byte)).filter(|word| matches!(word, [b'+' | b'-', ..]))
    };
    let is_missing_one = || {
        let (own, needed): (AHashSet<_>, AHashSet<_>) =
            (features(caller).collect(), features(target).collect());
        // A feature that the caller turns off may be one that both processors have.
        own.difference(&needed).any(|it| it[0] == b'-') || needed.difference(&own).next().is_some()
    };
    let lists = [caller, target].map(|function| text(function, AttrKind::TargetFeatures));
    differs(AttrKind::TargetCpu)
        || lists[0] != lists[1] && context.missing_features.get(lists, is_missing_one)
}

/// The globals that the module does more with than call them by name.
pub(crate) fn address_taken(module: &Module) -> SlotSet<GlobalId> {
    let (context, mut taken) = (&module.context, module.context.global_set());
    for constant in module.globals().flat_map(|global| context[global].constants()) {
        for_each_global(context, constant, |global| _ = taken.insert(global));
    }
    References::prepare_all(module);
    for mention in module.functions().flat_map(|(function, body)| mentions_in_body(context, function, body)) {
        if matches!(mention.usage, Usage::Escaping | Usage::Contained) {
            taken.insert(mention.global);
        }
    }
    taken
}
