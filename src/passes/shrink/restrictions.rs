//! What depends on a function's prototype, beside its body and the calls that name it.

use crate::analysis::References;
use crate::ir::{AttrKind, Attrs, Call, Context, GlobalId, Inst};
use crate::passes::runtime_symbols::is_used_by_name;
use crate::specialize::stem_of_clone;

/// Attributes of a function or a call that describe its parameters by position, or its result.
const ABOUT_THE_PROTOTYPE: [AttrKind; 3] =
    [AttrKind::AllocSize, AttrKind::AllocKind, AttrKind::VectorVariants];

/// Parameters that shape the frame, or that do something even when the body never names them.
const PART_OF_THE_FRAME: [AttrKind; 4] =
    [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftAsync, AttrKind::SwiftError];

/// The conventions, beside that of C, that take any prototype and give no meaning to a position.
const PLAIN_CONVENTIONS: [&str; 8] = [
    "fastcc",
    "coldcc",
    "tailcc",
    "swiftcc",
    "arm_aapcscc",
    "arm_aapcs_vfpcc",
    "x86_stdcallcc",
    "x86_fastcallcc",
];

/// Whether the body of a definition is all that there is to know about it, and may be relied on.
pub(super) fn is_transparent(context: &Context, references: &References, function: GlobalId) -> bool {
    !context.is_frozen(function)
        && !context.has_attr(function, AttrKind::NoIpa)
        && !references.is_coroutine(function)
}

/// Whether only instructions in this module can use a definition.
pub(super) fn is_private(context: &Context, references: &References, function: GlobalId) -> bool {
    let name = context.name_of(function);
    // The back end's own calls to `memcpy` reach an internal function of that name.
    !references.escapes(function) && (stem_of_clone(name).is_some() || !is_used_by_name(name))
}

pub(super) fn header_fixes_prototype(context: &Context, function: GlobalId) -> bool {
    let global = &context[function];
    let header = global.as_function().expect("only functions have prototypes");
    let is_plain =
        |convention| PLAIN_CONVENTIONS.iter().any(|it| it.as_bytes() == context.symbols.get(convention));
    context.types.function(global.value_type).is_none_or(|ty| ty.variadic)
        || !header.convention.is_none_or(is_plain)
        || header.prefix.is_some()
        || header.prologue.is_some()
        || context.attachment(global.attachments, "callback").is_some()
        || attributes_fix_prototype(context, global.attrs, &header.param_attrs)
}

pub(super) fn call_fixes_callee(context: &Context, call: &Call) -> bool {
    call.is_musttail()
        || attributes_fix_prototype(context, call.attrs, &call.arg_attrs)
        // Some bundles use the result or the arguments.
        || call.bundles.iter().any(|bundle| context.symbols.get(bundle.tag) != b"funclet")
}

/// Whether a call leaves its function in a way that needs the function's prototype.
pub(super) fn call_fixes_caller(context: &Context, inst: &Inst, call: &Call) -> bool {
    let deoptimizes = |callee| {
        let name = context.name_of(callee);
        name.starts_with(b"llvm.experimental.deoptimize") || name == b"llvm.experimental.guard"
    };
    call.is_musttail() || (!call.bundles.is_empty() && inst.named_callee(context).is_some_and(deoptimizes))
}

fn attributes_fix_prototype(context: &Context, attrs: Attrs, params: &[Attrs]) -> bool {
    context.attributes.has_any(attrs, &ABOUT_THE_PROTOTYPE)
        || params.iter().any(|&param| context.attributes.has_any(param, &PART_OF_THE_FRAME))
}
