//! Replaces the loads of promoted slots with the values that were stored.
//!
//! An `alloca` counts as a store of `undef`, so every load has a store that dominates it, and a slot in a
//! loop starts afresh.

use itertools::Itertools;

use super::debug::{self, Variables};
use super::slots::{SlotId, Slots, UseKind};
use crate::analysis::{Cfg, Dominators, PhiGraph, SsaBuilder};
use crate::ir::{Body, Context, InstId, LocalName, Value};

/// Needs `slots` found in this exact body. Keeps the CFG.
pub(super) fn promote(context: &Context, body: &mut Body, cfg: &Cfg, dominators: &Dominators, slots: &Slots) {
    let (graph, needed_loads) = solve(context, body, cfg, dominators, slots);
    let mut doomed = body.inst_set();
    for (slot, _) in slots.promoted() {
        for found in slots.uses(slot) {
            doomed.insert(found.inst);
        }
    }
    let variables = Variables::convert(context, body, slots, &mut doomed);
    body.retain_insts(|inst, _| !doomed.contains(inst));

    let mut phis = graph.apply(context, body, cfg, &needed_loads, |slot| slots[SlotId(slot)].ty);
    for first in phis.iter().dedup_by(|a, b| a.variable == b.variable) {
        if let name @ LocalName::Text(_) = slots[SlotId(first.variable)].name {
            body.inst_mut(first.inst).name = name;
        }
    }
    if !slots.debug_records.is_empty() {
        phis.sort_unstable_by_key(|phi| (phi.block, phi.variable));
        for phis in phis.chunk_by(|a, b| a.block == b.block) {
            let records =
                phis.iter().flat_map(|phi| variables.records(SlotId(phi.variable), Value::Inst(phi.inst)));
            debug::insert_at_start(body, phis[0].block, records.collect_vec());
        }
    }
    variables.finish(body);
}

/// Also lists the loads whose result is needed.
fn solve(
    context: &Context,
    body: &Body,
    cfg: &Cfg,
    dominators: &Dominators,
    slots: &Slots,
) -> (PhiGraph, Vec<InstId>) {
    let undef = |ty| Value::Const(context.undef(ty));
    let mut builder = SsaBuilder::new(body, cfg, dominators);
    let (mut needed_loads, mut undefined) = (Vec::with_capacity(body.inst_count() / 3), Vec::new());
    for (id, slot) in slots.promoted() {
        for found in slots.uses(id) {
            match found.kind {
                // Code that cannot be reached may use a value before its definition, so it is not followed.
                kind if !cfg.is_reachable(found.block) => {
                    undefined.extend((kind == UseKind::Load).then_some((found.inst, slot.ty)));
                }
                UseKind::Birth => builder.write(found.block, undef(slot.ty)),
                UseKind::Store => builder.write(found.block, body[found.inst].operands[0]),
                UseKind::Load => {
                    builder.read(found.block, found.inst);
                    needed_loads.extend(slots.needed.contains(found.inst).then_some(found.inst));
                }
                UseKind::Cast | UseKind::LifetimeMarker => {}
            }
        }
        builder.end_variable(id.0);
    }
    // Only debug records can still name an address.
    let described = slots.debug_records.iter().flat_map(|&record| &body[record].operands);
    let addresses = described.filter_map(|&operand| slots.at(operand).and(operand.as_inst()));
    undefined.extend(addresses.map(|address| (address, body[address].ty)));
    let mut graph = builder.finish();
    for (inst, ty) in undefined {
        graph.replace(inst, undef(ty));
    }
    (graph, needed_loads)
}
