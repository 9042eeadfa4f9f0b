//! Sends the settled side of `a && b` and `a || b` straight to where the branch on the result would.
//!
//! LLVM does this first of all, while a store still keeps it from running `b` early. Handed the
//! promoted code as it stands, it computes `b` on both paths, and a hot loop is slower for it.

use itertools::Itertools;

use crate::cost::limits;
use crate::ir::{BlockId, Body, Const, InstId, Op, Operands, Value};

pub(super) fn run(body: &mut Body) {
    let joins =
        body.blocks().iter().filter_map(|&block| Some((block, tested_phi(body, block)?))).collect_vec();
    if joins.is_empty() {
        return;
    }
    let mut uses = body.inst_table(0u32);
    let operands = body.insts().filter(|(_, inst)| !inst.is_debug()).flat_map(|(_, inst)| &inst.operands);
    operands.filter_map(|operand| operand.as_inst()).for_each(|inst| uses[inst] += 1);
    // A debug record elsewhere would name a value that some paths no longer compute.
    let mut bypassed = body.inst_set();
    let mut positions = body.block_table(0);
    body.blocks().iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    for (join, phi) in joins.into_iter().filter(|&(_, phi)| uses[phi] == 1) {
        // Only forward, so that no loop gains an entry or a latch.
        if body[phi].pairs().all(|(_, from)| positions[from] < positions[join]) {
            let mut kept = Operands::new();
            for (index, (value, from)) in body[phi].pairs().collect_vec().into_iter().enumerate() {
                let is_needed = kept.is_empty() && 2 * index + 2 == body[phi].operands.len();
                let target =
                    chosen(body, join, value).filter(|&it| !is_needed && positions[it] > positions[join]);
                match target.filter(|&target| can_bypass(body, from, join, target)) {
                    Some(target) => bypass(body, from, join, target),
                    None => kept.extend([value, Value::Block(from)]),
                }
            }
            if kept.len() < body[phi].operands.len() {
                bypassed.insert(phi);
                body.inst_mut(phi).operands = kept;
            }
        }
    }
    let names_bypassed =
        |operands: &[Value]| operands.iter().any(|it| it.as_inst().is_some_and(|it| bypassed.contains(it)));
    body.retain_insts(|_, inst| !(inst.is_debug() && names_bypassed(&inst.operands)));
}

/// The phi, if a block holds only that and a branch on it.
fn tested_phi(body: &Body, block: BlockId) -> Option<InstId> {
    let (id, _) = body.phis(block).next()?;
    let (_phi, (_, branch)) = body.insts_in(block).filter(|(_, inst)| !inst.is_debug()).collect_tuple()?;
    (matches!(branch.op, Op::CondBr) && branch.operands[0] == Value::Inst(id)).then_some(id)
}

fn chosen(body: &Body, join: BlockId, condition: Value) -> Option<BlockId> {
    let side = [Const::TRUE, Const::FALSE].iter().position(|&it| condition == Value::Const(it))?;
    body[body.terminator(join)].operands[1 + side].as_block()
}

fn can_bypass(body: &Body, from: BlockId, join: BlockId, target: BlockId) -> bool {
    matches!(body[body.terminator(from)].op, Op::Br | Op::CondBr)
        && body.successors(from).filter(|next| [join, target].contains(next)).count() == 1
        && body.phis(target).all(|(_, phi)| phi.pairs().len() <= limits::SHORT_CIRCUIT_PHI_WIDTH.count())
}

fn bypass(body: &mut Body, from: BlockId, join: BlockId, target: BlockId) {
    let branch = body.inst_mut(body.terminator(from));
    branch
        .operands
        .iter_mut()
        .filter(|it| **it == Value::Block(join))
        .for_each(|it| *it = Value::Block(target));
    for phi in body.phis(target).map(|(phi, _)| phi).collect_vec() {
        let (value, _) =
            body[phi].pairs().find(|&(_, source)| source == join).expect("a phi covers each edge");
        body.inst_mut(phi).operands.extend([value, Value::Block(from)]);
    }
}
