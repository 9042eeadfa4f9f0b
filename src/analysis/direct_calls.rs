//! The functions that must go on being called through a pointer.

use crate::ir::{AttrKind, Context, GlobalId};

/// The back end reports each call that names such a function, even one that never runs.
const DIAGNOSED: [AttrKind; 2] = [AttrKind::DontCallError, AttrKind::DontCallWarn];

/// Whether an indirect call in `caller` may be made a direct one of `target`.
pub(crate) fn may_call_by_name(context: &Context, caller: GlobalId, target: GlobalId) -> bool {
    let text = |function: GlobalId, kind| context.attributes.text(context[function].attrs, kind);
    let differs = |kind| text(target, kind).is_some_and(|needed| text(caller, kind) != Some(needed));
    // LLVM obeys `alwaysinline` even if the caller lacks the target's instructions, and then cannot select them.
    let is_for_another_processor = context.has_attr(target, AttrKind::AlwaysInline)
        && (differs(AttrKind::TargetFeatures) || differs(AttrKind::TargetCpu));
    // A call by name may be inlined, and then skips a hook that is added late.
    !is_for_another_processor
        && !context.is_instrumented(target)
        && !context.attributes.has_any(context[target].attrs, &DIAGNOSED)
}
