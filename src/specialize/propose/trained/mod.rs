//! Specializes for what a training run saw, behind tests.
//!
//! Both proposers only choose which blocks to copy and what to test for. [`replicate`](crate::rewrite::replicate)
//! keeps the meaning whatever they choose, so a wrong profile can cost time, but never a result.

mod decision;
mod host;
mod ramps;
mod region;
pub(in crate::specialize) mod states;
pub(in crate::specialize) mod values;

pub use self::decision::{Trained, TrainedKind};
use crate::analysis::{Effects, References, for_each_global, may_call_by_name};
use crate::cost::limits;
use crate::fold;
use crate::ir::{BlockId, Body, Const, Context, GlobalId, Inst, Module, Op, Operator, TypeKind, Value};
use crate::memory::function_at;
use crate::rewrite;
use crate::solver::{Evaluator, Lattice, solve_body};
use crate::specialize::{Directive, Policy, legality};
use crate::text;

/// Whether a function may have tests and copies of its blocks.
fn may_edit(module: &Module, references: &References, policy: &Policy, function: GlobalId) -> bool {
    let context = &module.context;
    module.bodies.get(function).is_some_and(|body| {
        references.is_live(function)
            && legality::permission_to_unfold(module, references, policy, function).is_ok()
            // A collector's roots must stay in the entry block.
            && context[function].as_function().is_some_and(|header| header.gc.is_none())
            && body.insts().all(|(_, inst)| !inst.is_pad() || inst.op == Op::LandingPad)
    })
}

/// Whether `function` may still name a constant from the profile. The passes may have removed it since.
fn may_name(
    evaluator: Evaluator<'_>,
    policy: &Policy,
    function: GlobalId,
    body: &Body,
    constant: Const,
) -> bool {
    let Evaluator { context, references, .. } = evaluator;
    if let Some((owner, name)) = fold::as_label(context, constant) {
        let is_it =
            |&block: &BlockId| body[block].address_taken && text::has_name(context, body, block, name);
        return owner == function && body.blocks().iter().any(is_it);
    }
    let mut is_usable = is_in_module(context, constant);
    for_each_global(context, constant, |global| {
        // Any other function has been rewritten for the calls that name it.
        is_usable = is_usable
            && references.is_live(global)
            && (references.escapes(global) || context[global].as_variable().is_some())
            && policy.directive(global) != Some(Directive::Never);
    });
    is_usable && function_at(context, constant).is_none_or(|it| may_call_by_name(context, function, it))
}

pub(in crate::specialize) fn is_in_module(context: &Context, constant: Const) -> bool {
    let mut is_there = true;
    for_each_global(context, constant, |global| is_there &= context.contains_global(global));
    is_there
}

/// Whether a constant may take the place of a value that equals it.
///
/// The end of one object may equal the start of another, so a pointer to data must be seen to be read through.
fn may_replace(context: &Context, body: &Body, value: Value, constant: Const) -> bool {
    let is_read_at_once = || {
        let holds = |block: &&BlockId| value.as_inst().is_none_or(|id| body[**block].insts.contains(&id));
        let first = body.blocks().iter().find(holds).copied();
        let line = std::iter::successors(first, |&it| {
            body.successors(it).next().filter(|_| body[body.terminator(it)].op == Op::Br)
        });
        let insts = line.take(limits::ADDRESS_CHAIN.count()).flat_map(|block| body.insts_in(block));
        let mut later =
            insts.skip_while(|&(id, _)| value.as_inst().is_some_and(|it| it != id)).map(|(_, inst)| inst);
        let is_at_or_past = |pointer: Value| {
            let step = pointer
                .as_inst()
                .map(|it| &body[it])
                .filter(|it| matches!(it.op, Op::Pure(Operator::GetElementPtr { .. })));
            let is_forward = |index: &Value| {
                index
                    .as_const()
                    .and_then(|it| context.constants.as_int(it))
                    .is_some_and(|it| !it.is_negative())
            };
            pointer == value
                || step.is_some_and(|it| it.operands[0] == value && it.operands[1..].iter().all(is_forward))
        };
        let reads = |inst: &Inst| matches!(inst.op, Op::Load(_)) && is_at_or_past(inst.operands[0]);
        later.find(|inst| reads(inst) || Effects::of(context, inst).may_stop).is_some_and(reads)
    };
    context.constants.ty(constant) == body.type_of(context, value)
        && (context.constants.as_int(constant).is_some()
            || fold::as_label(context, constant).is_some()
            || function_at(context, constant).is_some()
            || !may_overlap_another(context, constant) && is_read_at_once())
}

/// A linker puts a string at the end of a longer one. A pointer into that may then equal it, and yet look back.
fn may_overlap_another(context: &Context, constant: Const) -> bool {
    let mut is_string = false;
    for_each_global(context, constant, |global| {
        let element = match context.types.kind(context[global].value_type) {
            &TypeKind::Array { element, .. } => context.types.int_width(element),
            _ => None,
        };
        is_string |= element.is_some() && context[global].unnamed_addr.is_some();
    });
    is_string
}

/// Folds what the tests have shown.
fn simplify(context: &Context, references: &References, function: GlobalId, body: &mut Body) {
    let evaluator = Evaluator { context, references, lattice: &Lattice::default() };
    let facts = solve_body(evaluator, function, body);
    rewrite::apply_facts(evaluator, function, body, &facts);
    rewrite::merge_straight_lines(body);
}
