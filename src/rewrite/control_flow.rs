//! Removes the edges that are never taken, and joins the blocks that this leaves in a line.

use ahash::AHashMap;
use itertools::Itertools;

use crate::ir::{BlockId, Body, Context, Flags, InstId, Op, Operands, Type, Value};
use crate::solver::{BodyFacts, Exits};

/// Folds known branches and trims phis to match. Returns whether a reached block lost an edge.
///
/// Blocks that are not reached are left for dead code removal.
pub(super) fn remove_dead_edges(context: &Context, body: &mut Body, facts: &BodyFacts) -> bool {
    let mut changed = false;
    let mut copies = AHashMap::new();
    for index in 0..body.blocks().len() {
        let block = body.blocks()[index];
        if facts.is_reached(block) {
            changed |= fold_terminator(context, body, block, facts.exits(block));
            changed |= trim_phis(body, block, facts, &mut copies);
        }
    }
    if !copies.is_empty() {
        body.replace_operands(|value| Some(resolve(&mut copies, value)).filter(|&source| source != value));
    }
    changed
}

fn fold_terminator(context: &Context, body: &mut Body, block: BlockId, exits: Exits) -> bool {
    let id = body.terminator(block);
    let (op, operands) = match exits {
        _ if !matches!(body[id].op, Op::CondBr | Op::Switch) => return false,
        Exits::All => return false,
        Exits::Only(target) => (Op::Br, Operands::from_slice(&[Value::Block(target)])),
        // The condition comes from a call that never returns.
        Exits::None => (Op::Unreachable, Operands::new()),
    };
    let inst = body.inst_mut(id);
    (inst.op, inst.operands, inst.flags, inst.ty) = (op, operands, Flags::empty(), Type::VOID);
    inst.attachments =
        context.without_attachments(inst.attachments, &["prof", "unpredictable", "make.implicit"]);
    true
}

/// Notes in `copies` each phi that is left with one entry.
fn trim_phis(
    body: &mut Body,
    block: BlockId,
    facts: &BodyFacts,
    copies: &mut AHashMap<InstId, Value>,
) -> bool {
    let Some((_, first)) = body.phis(block).next() else { return false };
    if first.pairs().all(|(_, from)| facts.exits(from) == Exits::All) {
        return false;
    }
    for phi in body.phis(block).map(|(phi, _)| phi).collect_vec() {
        let taken = body[phi].pairs().filter(|&(_, from)| facts.is_taken(from, block));
        // A folded switch is left with one edge, however many of its cases came here.
        let entries = taken
            .enumerate()
            .unique_by(|&(index, (_, from))| (from, (facts.exits(from) == Exits::All).then_some(index)));
        let operands: Operands = entries.flat_map(|(_, (value, from))| [value, Value::Block(from)]).collect();
        if let [value, _] = operands[..] {
            copies.insert(phi, value);
        }
        body.inst_mut(phi).operands = operands;
    }
    true
}

/// Follows copies to their source, and shortens the way. Dominance rules out a cycle.
fn resolve(copies: &mut AHashMap<InstId, Value>, start: Value) -> Value {
    let mut source = start;
    while let Some(&next) = source.as_inst().and_then(|inst| copies.get(&inst)) {
        source = next;
    }
    let mut step = start;
    while let Some(link) = step.as_inst().and_then(|inst| copies.get_mut(&inst)) {
        step = std::mem::replace(link, source);
    }
    source
}

/// Appends to a block each block that only it leads to. Needs every block to be reachable or isolated.
pub(crate) fn merge_straight_lines(body: &mut Body) {
    let mut entrances = body.block_table(0u32);
    for target in body.blocks().iter().flat_map(|&block| body.successors(block)) {
        entrances[target] += 1;
    }
    let follower = |body: &Body, block| {
        let jump = &body[body.terminator(block)];
        let target = jump.operands.first()?.as_block().filter(|_| matches!(jump.op, Op::Br))?;
        let is_plain = !body[target].address_taken && body.phis(target).next().is_none();
        (entrances[target] == 1 && is_plain).then_some(target)
    };
    let mut absorbed = body.block_set();
    for target in body.blocks().iter().filter_map(|&block| follower(body, block)) {
        absorbed.insert(target);
    }
    let mut heads = body.block_table(None);
    let mut jumps = body.inst_set();
    for head in body.blocks().iter().copied().filter(|&block| !absorbed.contains(block)).collect_vec() {
        while let Some(next) = follower(body, head) {
            jumps.insert(body.terminator(head));
            let moved = std::mem::take(&mut body.block_mut(next).insts);
            body.block_mut(head).insts.extend(moved);
            heads[next] = Some(head);
        }
    }
    body.retain_insts(|inst, _| !jumps.contains(inst));
    body.retain_blocks(|block| heads[block].is_none());
    body.replace_operands(|value| heads[value.as_block()?].map(Value::Block));
}
