//! Which functions may be cloned.

use super::{Declined, Directive, Policy};
use crate::analysis::{References, defines_symbol, globals_named_by};
use crate::ir::{AttrKind, Body, ConstKind, Context, Definition, GlobalId, Inst, Module, Op};

/// Whether legality and policy allow clones of `function`, whatever they would gain.
pub(super) fn permission(
    module: &Module,
    references: &References,
    policy: &Policy,
    function: GlobalId,
) -> Result<(), Declined> {
    permission_to_unfold(module, references, policy, function)?;
    let body = &module.bodies[function];
    if body.blocks().iter().any(|&block| body[block].address_taken) {
        Err(Declined::BlockAddressTaken)
    } else {
        Ok(())
    }
}

/// The same, for a copy in which each computed `goto` is resolved.
pub(crate) fn permission_to_unfold(
    module: &Module,
    references: &References,
    policy: &Policy,
    function: GlobalId,
) -> Result<(), Declined> {
    permission_to_copy(&module.context, references, function, &module.bodies[function])?;
    match policy.directive(function) {
        Some(Directive::Never) => Err(Declined::Never),
        _ if is_optimized_for_size(&module.context, function) && !policy.forces(function) => {
            Err(Declined::OptimizedForSize)
        }
        _ => Ok(()),
    }
}

pub(super) fn is_optimized_for_size(context: &Context, function: GlobalId) -> bool {
    context.attributes.has_any(context[function].attrs, &[AttrKind::MinSize, AttrKind::OptSize])
}

/// No option overrides these rules.
pub(crate) fn permission_to_copy(
    context: &Context,
    references: &References,
    function: GlobalId,
    body: &Body,
) -> Result<(), Declined> {
    let has = |kind| context.has_attr(function, kind);
    let is_comdat_local =
        |global: GlobalId| references.is_discardable(global) && context[global].linkage.is_local();
    let refusals = [
        (context.definition(function) == Definition::Interposable, Declined::Interposable),
        (context.is_frozen(function), Declined::Frozen),
        (has(AttrKind::NoIpa), Declined::NoIpa),
        (has(AttrKind::NoDuplicate), Declined::NoDuplicate),
        // A clone in the section would add to it, and one outside may not be able to run there.
        (context.is_in_named_section(function), Declined::NamedSection),
        (context.is_instrumented(function), Declined::Instrumented),
        (references.is_coroutine(function), Declined::Coroutine),
        // Such a label is used for its address, as that of the running code.
        (
            body.blocks().iter().any(|&block| body[block].address_taken)
                && body.blocks().iter().all(|&block| body[body.terminator(block)].op != Op::IndirectBr),
            Declined::BlockAddressTaken,
        ),
        // A clone is in no comdat, so it would outlive what it names.
        (
            references.is_discardable(function)
                && globals_named_by(context, function, body).any(is_comdat_local),
            Declined::ComdatLocal,
        ),
    ];
    let by_header = refusals.into_iter().find_map(|(applies, reason)| applies.then_some(reason));
    by_header
        .or_else(|| body.insts().find_map(|(_, inst)| refusal_to_copy(context, inst)))
        .map_or(Ok(()), Err)
}

fn refusal_to_copy(context: &Context, inst: &Inst) -> Option<Declined> {
    inst.as_call()?;
    if inst.call_has_attr(context, AttrKind::NoDuplicate) {
        return Some(Declined::NoDuplicate);
    }
    match context.constants.kind(inst.operands[0].as_const()?) {
        ConstKind::InlineAsm(asm) => {
            defines_symbol(context.symbols.get(asm.code)).then_some(Declined::AssemblyLabel)
        }
        &ConstKind::Global(callee) => {
            (context.name_of(callee) == b"llvm.localescape").then_some(Declined::LocalEscape)
        }
        _ => None,
    }
}
