//! Moves computations from the start of a function to the blocks that use them.
//!
//! LLVM has hoisted them out of a loop, and counts on its back end to sink them again. That cannot be done once
//! the start has a copy, and a phi merges the two results.

use ahash::AHashMap;
use itertools::Itertools;

use crate::analysis::Structure;
use crate::cost::{Frequencies, limits, prices};
use crate::ir::{BlockId, Body, Context, Inst, InstId, LocalName, Op, Operator, Value};

/// An operand, and the block at whose end or in which it is read.
#[derive(Debug, Clone, Copy)]
struct Reader {
    user: InstId,
    position: usize,
    block: BlockId,
}

/// Sinks what is free, or is needed less often than it is computed. The originals stay, and may be dead.
pub(crate) fn sink(context: &Context, body: &mut Body, structure: &Structure, frequencies: &Frequencies) {
    let mut readers: AHashMap<InstId, Vec<Reader>> = AHashMap::new();
    let mut pending = Vec::new();
    for &block in structure.cfg.reverse_postorder() {
        for (id, inst) in body.insts_in(block).filter(|(_, inst)| !inst.is_debug()) {
            match structure.runs_once(block) && may_repeat(context, body, inst) {
                true => pending.push((block, id)),
                false => note(&mut readers, id, inst, block),
            }
        }
    }
    while let Some((home, id)) = pending.pop() {
        let all = readers
            .remove(&id)
            .unwrap_or_default()
            .into_iter()
            .sorted_by_key(|it| structure.positions[it.block])
            .collect_vec();
        let by_block = all.chunk_by(|a, b| a.block == b.block).collect_vec();
        let inst = Inst { name: LocalName::None, ..body[id].clone() };
        let needed: f64 = by_block.iter().map(|it| frequencies.of(it[0].block).per_call).sum();
        let pays = prices::is_free(context, &inst)
            || needed < frequencies.of(home).per_call && by_block.len() <= limits::SUNK_COPIES.count();
        for group in by_block {
            let block = group[0].block;
            if !pays || block == home {
                note(&mut readers, id, &inst, home);
                continue;
            }
            let copy = body.create_inst(inst.clone());
            let start = body.insts_in(block).take_while(|(_, it)| it.is_phi() || it.is_pad()).count();
            body.block_mut(block).insts.insert(start, copy);
            note(&mut readers, copy, &inst, block);
            for reader in group {
                body.inst_mut(reader.user).operands[reader.position] = Value::Inst(copy);
            }
        }
    }
}

fn note(readers: &mut AHashMap<InstId, Vec<Reader>>, user: InstId, inst: &Inst, home: BlockId) {
    for (position, operand) in inst.operands.iter().enumerate() {
        let Some(value) = operand.as_inst() else { continue };
        let from = inst.is_phi().then(|| inst.operands[position + 1].as_block()).flatten();
        readers.entry(value).or_default().push(Reader { user, position, block: from.unwrap_or(home) });
    }
}

/// Whether each copy gives the same result. That of a float may be any of several NaNs.
fn may_repeat(context: &Context, body: &Body, inst: &Inst) -> bool {
    let is_exact = |ty| {
        let scalar = context.types.scalar(ty);
        context.types.int_width(scalar).is_some() || context.types.address_space(scalar) == Some(0)
    };
    matches!(inst.op, Op::Pure(operator) if operator != Operator::Freeze)
        && is_exact(inst.ty)
        && inst.operands.iter().all(|&operand| is_exact(body.type_of(context, operand)))
}
