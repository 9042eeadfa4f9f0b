//! Deletes the blocks that are never reached, and the instructions that nothing needs.

use itertools::Itertools;

use crate::analysis::{References, for_each_global};
use crate::fold::Intrinsic;
use crate::ir::{Body, Context, Flags, Inst, InstId, Op, Operands, Type, Value};
use crate::solver::{BodyFacts, Evaluator};
use crate::support::SlotSet;

/// Needs the edges into unreached blocks to be gone.
pub(super) fn run(evaluator: Evaluator<'_>, body: &mut Body, facts: &BodyFacts) {
    let Needed { kept, count, records } = find_needed(evaluator, body, facts);
    if count == body.inst_count() {
        return;
    }
    // Only debug records, and calls through a `metadata` operand, can name what is about to go.
    let dangling = records.into_iter().flat_map(|id| {
        let inst = &body[id];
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

/// The instructions that stay.
struct Needed {
    kept: SlotSet<InstId>,
    count: usize,
    /// The debug records and calls among them.
    records: Vec<InstId>,
}

/// Goes backwards, so that most instructions are known to be needed by the time that they are visited.
fn find_needed(evaluator: Evaluator<'_>, body: &Body, facts: &BodyFacts) -> Needed {
    let (mut kept, mut count, mut records) = (body.inst_set(), 0, Vec::new());
    let (mut used, mut passed_over, mut late) = (body.inst_set(), body.inst_set(), Vec::new());
    for &block in body.blocks().iter().rev().filter(|&&block| facts.is_reached(block)) {
        for (id, inst) in body.insts_in(block).rev() {
            if !used.contains(id) && (is_removable(evaluator.context, inst) || facts.is_evaluated(id)) {
                passed_over.insert(id);
                continue;
            }
            let mut next = Some((id, inst));
            while let Some((id, inst)) = next {
                kept.insert(id);
                count += 1;
                records.extend(matches!(inst.op, Op::Debug(_) | Op::Call(_)).then_some(id));
                if inst.is_debug() {
                    break;
                }
                for operand in inst.operands.as_slice() {
                    if let &Value::Inst(source) = operand
                        && used.insert(source)
                        && passed_over.contains(source)
                    {
                        late.push(source);
                    }
                }
                next = late.pop().map(|id| (id, &body[id]));
            }
        }
    }
    Needed { kept, count, records }
}

/// Whether the result is all that the instruction is there for.
#[inline]
pub(crate) fn is_removable(context: &Context, inst: &Inst) -> bool {
    match inst.op {
        Op::Pure(_) | Op::Phi => true,
        Op::Alloca { .. } => !inst.flags.contains(Flags::INALLOCA),
        Op::Load(_) => inst.is_plain_access(),
        Op::Call(_) => calls_pure_intrinsic(context, inst),
        _ => false,
    }
}

fn calls_pure_intrinsic(context: &Context, call: &Inst) -> bool {
    !call.is_terminator()
        && call.named_callee(context).is_some_and(|callee| {
            context[callee].is_declaration() && Intrinsic::from_name(context.name_of(callee)).is_some()
        })
}
