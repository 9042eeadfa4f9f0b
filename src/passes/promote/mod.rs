//! Turns stack slots into SSA values.
//!
//! [`slots`] finds the slots and their accesses, [`values`] works out what each load reads, and only
//! then is the body rewritten. [`split`] cuts the slots that are left into more of that kind. Needs a
//! verified module. Keeps the blocks, and all edges but those that [`short_circuit`] shortens, but not
//! the keys of instructions.

mod debug;
mod short_circuit;
mod slots;
mod split;
mod values;

use itertools::Itertools;

use self::debug::Variables;
use self::slots::Slots;
use self::split::Split;
use self::values::{Held, Values};
use crate::analysis::{Builtins, Cfg, Dominators, References};
use crate::ir::{Body, Context, Inst, InstId, LocalName, Module, Op, Operands, Type, Value};
use crate::rewrite::repair_direct_calls;

/// Each round costs a walk over the body, and sees through one more level of pointers to slots.
const MAX_ROUNDS: usize = 8;

pub(super) fn run(module: &mut Module) {
    // Each slot starts as `undef`. Once settled, the usual ones are found without a lock.
    for ty in [Type::PTR, Type::I8, Type::I32, Type::I64] {
        module.context.undef(ty);
    }
    module.context.settle();
    let builtins = Builtins::new(module, &[]);
    let call_value_intrinsic = module.edit_bodies(|context, function, body| {
        let calls_value_intrinsic = promote(context, &builtins, body);
        repair_direct_calls(context, function, body);
        body.compact();
        References::prepare(context, function, body);
        calls_value_intrinsic
    });
    if call_value_intrinsic.contains(&true) {
        debug::declare_value_intrinsic(module);
    }
}

/// Returns whether the body may have gained calls to `llvm.dbg.value`.
fn promote(context: &Context, builtins: &Builtins, body: &mut Body) -> bool {
    if body.insts().any(|(_, inst)| matches!(inst.op, Op::Alloca { .. })) {
        short_circuit::run(body);
    }
    let mut graph = None;
    let mut calls_value_intrinsic = promote_whole_slots(context, builtins, body, &mut graph);
    for _ in 0..MAX_ROUNDS {
        let split = split::run(context, builtins, body);
        if split != Split::Nothing {
            calls_value_intrinsic |= promote_whole_slots(context, builtins, body, &mut graph);
        }
        if split != Split::FreedAddresses {
            break;
        }
    }
    calls_value_intrinsic
}

fn promote_whole_slots(
    context: &Context,
    builtins: &Builtins,
    body: &mut Body,
    graph: &mut Option<(Cfg, Dominators)>,
) -> bool {
    let mut calls_value_intrinsic = false;
    for _ in 0..MAX_ROUNDS {
        let Some(slots) = Slots::find(context, builtins, body) else { break };
        let (cfg, dominators) = graph.get_or_insert_with(|| {
            let cfg = Cfg::new(body);
            let dominators = Dominators::new(body, &cfg);
            (cfg, dominators)
        });
        let values = Values::solve(context, body, cfg, dominators, &slots);
        calls_value_intrinsic |= slots.has_debug_intrinsics(body);
        rewrite(context, body, cfg, &slots, values);
        if !slots.hold_addresses {
            break;
        }
    }
    calls_value_intrinsic
}

fn rewrite(context: &Context, body: &mut Body, cfg: &Cfg, slots: &Slots, mut values: Values) {
    let mut doomed = body.inst_set();
    slots.promoted().flat_map(|(slot, _)| slots.uses(slot)).for_each(|found| _ = doomed.insert(found.inst));
    let variables = Variables::convert(context, body, slots, &mut doomed);
    // Deleting comes first, so that the phis reuse the room. Until their operands are filled in,
    // every operand in the body is still an old key, which is what `values` knows.
    body.retain_insts(|inst, _| !doomed.contains(inst));

    let live = values.live_phis();
    let mut made: Vec<Option<InstId>> = vec![None; values.phi_count()];
    let mut last_slot = None;
    for &phi in &live {
        let slot = values.phi(phi).slot;
        let mut inst = Inst::new(Op::Phi, slots[slot].ty, Operands::new());
        if last_slot.replace(slot) != Some(slot) && matches!(slots[slot].name, LocalName::Text(_)) {
            inst.name = slots[slot].name;
        }
        made[phi] = Some(body.create_inst(inst));
    }
    let value_of = |values: &mut Values, held| match values.resolve(held) {
        Held::Value(value) => value,
        Held::Phi(phi) => match made[phi as usize] {
            Some(inst) => Value::Inst(inst),
            // Only debug records ask for a dead phi.
            None => Value::Const(context.undef(slots[values.phi(phi as usize).slot].ty)),
        },
    };
    body.replace_operands(|operand| {
        doomed.contains(operand.as_inst()?).then(|| value_of(&mut values, Held::Value(operand)))
    });

    let mut placed = Vec::with_capacity(live.len());
    for &phi in &live {
        let (slot, block) = (values.phi(phi).slot, values.phi(phi).block);
        let mut operands = Operands::with_capacity(2 * cfg.predecessors(block).len());
        for (edge, &from) in cfg.predecessors(block).iter().enumerate() {
            let held = values.incoming(phi)[edge];
            let value = match cfg.is_reachable(from) {
                true => value_of(&mut values, held),
                false => Value::Const(context.undef(slots[slot].ty)),
            };
            operands.extend([value, Value::Block(from)]);
        }
        let inst = made[phi].expect("each live phi was made");
        body.inst_mut(inst).operands = operands;
        placed.push((block, slot, inst));
    }
    placed.sort_unstable_by_key(|&(block, slot, _)| (block, slot));
    for phis in placed.chunk_by(|a, b| a.0 == b.0) {
        let block = phis[0].0;
        let records = phis.iter().flat_map(|&(_, slot, phi)| variables.records(slot, Value::Inst(phi)));
        debug::insert_at_start(body, block, records.collect_vec());
        body.block_mut(block).insts.splice(0..0, phis.iter().map(|&(_, _, phi)| phi));
    }
    variables.finish(body);
}
