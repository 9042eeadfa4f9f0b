//! Deletes the blocks that are never reached, and the instructions that nothing needs.

use itertools::Itertools;

use crate::analysis::{References, for_each_global};
use crate::fold::Intrinsic;
use crate::ir::{Body, Context, Flags, Inst, InstId, Op, Operands, Type, Value};
use crate::solver::{BodyFacts, Evaluator};
use crate::support::SlotSet;

/// Needs the edges into unreached blocks to be gone.
pub(super) fn run(evaluator: Evaluator<'_>, body: &mut Body, facts: &BodyFacts) {
    let (kept, kept_count) = find_needed(evaluator, body, facts);
    if kept_count == body.inst_count() {
        return;
    }
    // Only debug records can name what is about to go.
    let dangling = body.insts().filter(|&(id, _)| kept.contains(id)).flat_map(|(id, inst)| {
        let sources = inst
            .operands
            .iter()
            .enumerate()
            .filter_map(|(position, value)| Some((position, value.as_inst()?)));
        sources
            .filter(|&(_, source)| !kept.contains(source))
            .map(move |(position, source)| (id, position, source))
    });
    for (id, position, source) in dangling.collect_vec() {
        body.inst_mut(id).operands[position] = Value::Const(evaluator.context.poison(body[source].ty));
    }
    body.retain_insts(|id, _| kept.contains(id));

    let mut stays = body.block_set();
    for index in 0..body.blocks().len() {
        let block = body.blocks()[index];
        if facts.is_reached(block) {
            stays.insert(block);
        } else if body[block].address_taken {
            stays.insert(block);
            let end = body.create_inst(Inst::new(Op::Unreachable, Type::VOID, Operands::new()));
            body.block_mut(block).insts.push(end);
        }
    }
    body.retain_blocks(|block| stays.contains(block));
}

/// Makes the debug records that name a global which is not live say that the value was optimized out.
pub(super) fn forget_dead_globals(context: &Context, references: &References, body: &mut Body) {
    // Nothing else in a live function names one.
    body.replace_operands(|operand| {
        let (constant, mut is_dead) = (operand.as_const()?, false);
        for_each_global(context, constant, |global| is_dead |= !references.is_live(global));
        is_dead.then(|| Value::Const(context.poison(context.constants.ty(constant))))
    });
}

/// The instructions that stay, and their number.
fn find_needed(evaluator: Evaluator<'_>, body: &Body, facts: &BodyFacts) -> (SlotSet<InstId>, usize) {
    let (mut needed, mut count) = (body.inst_set(), 0);
    let mut can_run = body.inst_set();
    let mut pending = Vec::new();
    for &block in body.blocks().iter().filter(|&&block| facts.is_reached(block)) {
        for (id, inst) in body.insts_in(block) {
            can_run.insert(id);
            if !is_removable(evaluator.context, inst) && !facts.is_evaluated(id) {
                needed.insert(id);
                pending.push(id);
            }
        }
    }
    while let Some(id) = pending.pop() {
        count += 1;
        if !body[id].is_debug() {
            let sources = body[id].operands.iter().filter_map(|operand| operand.as_inst());
            pending.extend(sources.filter(|&source| can_run.contains(source) && needed.insert(source)));
        }
    }
    (needed, count)
}

/// Whether the result is all that the instruction is there for.
pub(crate) fn is_removable(context: &Context, inst: &Inst) -> bool {
    match inst.op {
        Op::Pure(_) | Op::Phi => true,
        Op::Alloca { .. } => !inst.flags.contains(Flags::INALLOCA),
        Op::Load(_) => inst.is_plain_access(),
        Op::Call(_) if !inst.is_terminator() => inst.named_callee(context).is_some_and(|callee| {
            context[callee].is_declaration() && Intrinsic::from_name(context.name_of(callee)).is_some()
        }),
        _ => false,
    }
}
