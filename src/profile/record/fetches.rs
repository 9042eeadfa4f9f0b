//! Finds the functions that look like interpreters, and the loads through which they read their programs.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::deciding::{is_scalar_load, only_variable_operand};
use crate::analysis::{Recursions, Structure, address_taken};
use crate::cost::limits;
use crate::ir::{Body, Context, GlobalId, Inst, InstId, IntOp, Module, Op, Operator, Value};
use crate::memory::base_of;
use crate::text::metadata::Node;

#[derive(Debug, Default)]
pub(super) struct Interpreter {
    /// The loads of opcodes.
    pub(super) fetches: Vec<InstId>,
    /// The other loads from the program that lead to an index, a branch among many, or a callee.
    pub(super) operands: Vec<InstId>,
    /// The calls that go on with the program.
    pub(super) steps: Vec<InstId>,
    /// One call of it runs a part of a program, as with a tree walker or a handler that calls the next.
    pub(super) is_step: bool,
}

/// A wide branch or an indirect call that may choose a handler.
struct Dispatch {
    inst: InstId,
    fetches: Vec<InstId>,
    /// How many ways it can go.
    width: usize,
    is_step: bool,
}

pub(super) fn find(module: &Module) -> AHashMap<GlobalId, Interpreter> {
    let (context, recursions, taken) = (&module.context, Recursions::new(module), address_taken(module));
    let found = module.map_bodies(|function, body| {
        let structure = Structure::new(body);
        let is_small = structure.size <= limits::STEP_SIZE.get();
        let dispatches = body.insts().filter(|(_, inst)| is_dispatch(inst)).filter_map(|(id, inst)| {
            let (mut fetches, has_table) = fetches_behind(context, body, inst.operands[0]);
            let is_step = is_small
                && match inst.as_call() {
                    Some(call) => {
                        taken.contains(function) && call.function_type == context[function].value_type
                    }
                    None => recursions.contains(function),
                };
            // A callback that is loaded again and again from one handle is no program.
            let moves = |fetch: InstId| inst.as_call().is_none() || has_table || is_indexed(body, fetch);
            let repeats = |fetch| !structure.runs_once(structure.uses.block_of(fetch));
            fetches.retain(|&it| is_step || repeats(it) && moves(it));
            let width = inst
                .as_call()
                .map_or_else(|| inst.successors().unique().count(), |_| limits::DISPATCH_TARGETS.count());
            (!fetches.is_empty()).then_some(Dispatch { inst: id, fetches, width, is_step })
        });
        let (dispatches, mut found) = (dispatches.collect_vec(), Interpreter::default());
        let widest = dispatches.iter().map(|it| it.width).max()?;
        // A much narrower one is inside a handler, and looks at the type of some data.
        for Dispatch { inst, fetches, is_step, .. } in
            dispatches.into_iter().filter(|it| 2 * it.width > widest)
        {
            found.fetches.extend(fetches);
            found.is_step |= is_step;
            found.steps.extend(body[inst].as_call().map(|_| inst));
        }
        found.fetches = found.fetches.into_iter().unique().collect();
        found.operands = operands(body, &structure, &found.fetches);
        Some((function, found))
    });
    let mut found: AHashMap<_, _> = found.into_iter().flatten().collect();
    let steps: AHashSet<_> =
        found.iter().filter(|(_, it)| it.is_step).map(|(&function, _)| function).collect();
    for (&function, interpreter) in &mut found {
        let is_step = |callee| steps.contains(&callee) && recursions.leads_back(function, callee);
        let calls =
            module.bodies[function].insts().filter(|(_, it)| it.named_callee(context).is_some_and(is_step));
        interpreter.steps.extend(calls.map(|(call, _)| call));
    }
    found
}

pub(crate) fn is_wide_branch(inst: &Inst) -> bool {
    inst.op == Op::IndirectBr
        || inst.op == Op::Switch && inst.successors().unique().count() >= limits::DISPATCH_TARGETS.count()
}

fn is_dispatch(inst: &Inst) -> bool {
    is_wide_branch(inst) || inst.as_call().is_some() && inst.operands[0].as_const().is_none()
}

/// The loads that alone decide a value, and whether a table stands between.
fn fetches_behind(context: &Context, body: &Body, selector: Value) -> (Vec<InstId>, bool) {
    let (mut fetches, mut has_table) = (Vec::new(), false);
    let (mut pending, mut seen) = (vec![selector], AHashSet::new());
    while let Some(value) = pending.pop() {
        let Some(id) = value.as_inst().filter(|&id| seen.insert(id)) else { continue };
        let inst = &body[id];
        match inst.op {
            Op::Phi => pending.extend(inst.pairs().rev().map(|(value, _)| value)),
            Op::Pure(_) => pending.extend(decoded(inst)),
            Op::Load(_) if is_scalar_load(context, inst) => {
                let base = base_of(body, inst.operands[0]);
                let is_opcode_table =
                    || base.as_const().is_some() && context.types.int_width(inst.ty) != Some(8);
                match base.as_inst().map(|base| &body[base]) {
                    Some(Inst { op: Op::Alloca { .. }, .. }) if base == inst.operands[0] => {}
                    Some(object) if is_vtable_load(context, object) => pending.push(base),
                    _ if is_opcode_table() && is_indexed_by_load(body, inst) => {
                        has_table = true;
                        pending.push(inst.operands[0]);
                    }
                    _ if inst.operands[0].as_const().is_none() => fetches.push(id),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    (fetches, has_table)
}

/// The word that an operation takes a field from, or scales. One that compares or hashes it does not decode it.
fn decoded(inst: &Inst) -> Option<Value> {
    use IntOp::{AShr, Add, And, LShr, Or, Shl, Sub};
    let Op::Pure(operator) = inst.op else { return None };
    matches!(
        operator,
        Operator::Cast(_)
            | Operator::Freeze
            | Operator::GetElementPtr { .. }
            | Operator::Int(Add | Sub | And | Or | Shl | LShr | AShr)
    )
    .then(|| only_variable_operand(inst))?
}

/// Whether a load takes a pointer or a label's distance from a table, and not an opcode from an array of code.
fn is_indexed_by_load(body: &Body, load: &Inst) -> bool {
    let sources = std::iter::successors(Some(load.operands[0]), |value| {
        only_variable_operand(Some(&body[value.as_inst()?]).filter(|it| matches!(it.op, Op::Pure(_)))?)
    });
    let last =
        sources.take(limits::ADDRESS_CHAIN.count()).last().and_then(Value::as_inst).map(|it| &body[it]);
    last.is_some_and(|index| match index.op {
        Op::Load(_) => index.operands[0].as_const().is_none(),
        Op::Phi => index
            .pairs()
            .all(|(it, _)| it.as_inst().is_none_or(|it| !matches!(body[it].op, Op::Pure(Operator::Int(_))))),
        _ => false,
    })
}

fn is_vtable_load(context: &Context, inst: &Inst) -> bool {
    let name = || {
        let tag = Node::of(context, context.attachment(inst.attachments, "tbaa")?);
        tag.members().next()?.resolve(context).members().next()?.metadata_string()
    };
    matches!(inst.op, Op::Load(_)) && name().is_some_and(|name| name == b"vtable pointer")
}

/// Whether the address of a load has an index, or comes from a cursor.
fn is_indexed(body: &Body, load: InstId) -> bool {
    let steps = std::iter::successors(body[load].operands[0].as_inst(), |&id| {
        matches!(body[id].op, Op::Pure(_)).then(|| body[id].operands[0].as_inst())?
    });
    steps.take(limits::ADDRESS_CHAIN.count()).map(|id| &body[id]).any(|inst| {
        inst.is_phi()
            || matches!(inst.op, Op::Pure(_)) && inst.operands[1..].iter().any(|it| it.as_const().is_none())
    })
}

/// The loads at a fixed distance from a fetch. Others may be of data that lies beside the program.
fn operands(body: &Body, structure: &Structure, fetches: &[InstId]) -> Vec<InstId> {
    let is_step = |inst: &Inst| {
        matches!(
            inst.op,
            Op::Pure(Operator::GetElementPtr { .. } | Operator::Cast(_) | Operator::Int(IntOp::Add))
        ) && inst.operands[1..].iter().all(|it| it.as_const().is_some())
    };
    let is_element = |inst: &Inst| matches!(inst.op, Op::Pure(Operator::GetElementPtr { .. }));
    // Pointers and indices that move with the guest, and the arrays that those index.
    let (mut cursors, mut programs) = (AHashSet::new(), AHashSet::new());
    let mut pending = fetches.iter().map(|&fetch| body[fetch].operands[0]).collect_vec();
    // A cursor that is kept in memory is loaded anew by each handler.
    let mut homes = AHashSet::new();
    while let Some(value) = pending.pop() {
        match value.as_inst().map(|id| &body[id]) {
            _ if value.as_const().is_some() || !cursors.insert(value) => {}
            Some(inst) if is_step(inst) => pending.push(inst.operands[0]),
            Some(inst) if is_element(inst) => {
                match base_of(body, value).as_inst().filter(|&it| body[it].is_phi()) {
                    Some(_) => pending.push(inst.operands[0]),
                    None => {
                        programs.insert(inst.operands[0]);
                        pending.extend(&inst.operands[1..]);
                    }
                }
            }
            Some(inst) if inst.is_phi() => pending.extend(inst.pairs().map(|(value, _)| value)),
            Some(Inst { op: Op::Load(_), operands, .. }) => _ = homes.insert(operands[0]),
            _ => {}
        }
    }
    let mut operands = Vec::new();
    for &block in structure.cfg.reverse_postorder().iter().filter(|_| !fetches.is_empty()) {
        for (id, inst) in body.insts_in(block) {
            let is_load = matches!(inst.op, Op::Load(_));
            let Some(first) = inst.operands.first() else { continue };
            let is_at_counter = is_element(inst)
                && programs.contains(first)
                && inst.operands[1..].iter().any(|it| cursors.contains(it));
            if is_step(inst) && cursors.contains(first) || is_at_counter || is_load && homes.contains(first) {
                cursors.insert(Value::Inst(id));
            } else if is_load
                && cursors.contains(first)
                && !fetches.contains(&id)
                && steers(body, structure, id)
            {
                operands.push(id);
            }
        }
    }
    operands
}

fn steers(body: &Body, structure: &Structure, load: InstId) -> bool {
    // As a slot's number is with the base of a frame, or one byte of a distance with the other.
    let is_joined = |inst: &Inst| matches!(inst.op, Op::Pure(Operator::Int(IntOp::Add | IntOp::Or)));
    let (mut pending, mut left) = (vec![load], limits::DEMAND_VALUES.count());
    while let Some(value) = pending.pop() {
        for used in structure.uses.of(Value::Inst(value)) {
            let inst = &body[used.user];
            match (&inst.op, used.position) {
                (Op::Pure(Operator::GetElementPtr { .. }), 1..) | (Op::Switch | Op::Call(_), 0) => {
                    return true;
                }
                _ if left > 0 && (decoded(inst).is_some() || is_joined(inst)) => {
                    left -= 1;
                    pending.push(used.user);
                }
                _ => {}
            }
        }
    }
    false
}
