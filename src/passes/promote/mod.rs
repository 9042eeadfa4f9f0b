//! Turns stack slots into SSA values.
//!
//! [`slots`] finds the slots and their accesses, and [`values`] replaces those. [`split`] cuts the slots
//! that are left into more of that kind. Needs a verified module. Keeps the blocks, and all edges but those
//! that [`short_circuit`] shortens, but not the keys of instructions.

mod debug;
mod short_circuit;
mod slots;
mod split;
mod values;

use self::slots::Slots;
use self::split::Split;
use crate::analysis::{Builtins, Cfg, Dominators, References};
use crate::cost::limits;
use crate::ir::{Body, Context, GlobalId, Module, Op, Type};
use crate::rewrite::repair_direct_calls;

pub(super) fn run(module: &mut Module) {
    run_on(module, |_| true);
}

pub(super) fn run_on(module: &mut Module, is_chosen: impl Fn(GlobalId) -> bool + Sync) {
    // Each slot starts as `undef`. Once settled, the usual ones are found without a lock.
    for ty in [Type::PTR, Type::I8, Type::I32, Type::I64] {
        module.context.undef(ty);
    }
    module.context.settle();
    let builtins = Builtins::new(module, &[]);
    let call_value_intrinsic = module.edit_bodies(|context, function, body| {
        if !is_chosen(function) {
            return false;
        }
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
    for _ in 0..limits::PROMOTION_ROUNDS.count() {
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
    for _ in 0..limits::PROMOTION_ROUNDS.count() {
        let Some(slots) = Slots::find(context, builtins, body) else { break };
        let (cfg, dominators) = graph.get_or_insert_with(|| {
            let cfg = Cfg::new(body);
            let dominators = Dominators::new(body, &cfg);
            (cfg, dominators)
        });
        calls_value_intrinsic |= slots.has_debug_intrinsics(body);
        values::promote(context, body, cfg, dominators, &slots);
        if !slots.hold_addresses {
            break;
        }
    }
    calls_value_intrinsic
}
