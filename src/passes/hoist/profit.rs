//! Finds the planned hoists that would make the code slower.
//!
//! A path that ran one copy still runs one, so a hoist mostly saves space. It costs time where the copy was
//! cheaper beside its user. Whether the user rises too is known only once all is planned, so the plan is
//! reviewed backwards, users before their operands.
//!
//! Only pure operations are held back, since a store that rises may rely on a read having risen before it.

use itertools::Itertools;

use super::plan::Plan;
use crate::ir::{Body, Inst, InstId, Op, Operator, Value};
use crate::support::SlotSet;

/// The kept copy of each hoist that is better left undone. No other hoist depends on one of these.
pub(super) fn unprofitable(body: &Body, plan: &Plan) -> SlotSet<InstId> {
    // A use is ordinary unless it only leads to a phi that chooses the value among others.
    let (mut used, mut ordinary_uses) = (body.inst_set(), body.inst_table(0u32));
    let mut steps = body.inst_set();
    for (id, user) in body.insts().filter(|&(id, inst)| !inst.is_debug() && plan.survivor(id) == id) {
        let is_choice = is_choice(user, plan);
        for operand in operands(user, plan) {
            used.insert(operand);
            if !is_choice {
                ordinary_uses[operand] += 1;
            } else if is_pure(&body[operand]) && body[operand].operands.contains(&Value::Inst(id)) {
                steps.insert(operand);
            }
        }
    }
    let (mut needed, mut held) = (body.inst_set(), body.inst_set());
    for hoist in plan.hoists.iter().rev() {
        let (kept, inst) = (hoist.kept(), &body[hoist.kept()]);
        let may_stay = is_pure(inst) && used.contains(kept) && !needed.contains(kept);
        if may_stay && ordinary_uses[kept] == 0 {
            // In its arm the value is computed straight into the phi's register, and LLVM turns arms that are
            // nearly empty into selects. So what serves only this value stays too.
            held.insert(kept);
            for operand in operands(inst, plan) {
                ordinary_uses[operand] -= 1;
            }
        } else if may_stay && (is_address(inst) || steps.contains(kept)) {
            // Above the branch it takes a register of its own. Below, an address is folded into its access, and
            // the next value of a loop's variable overwrites the last.
            held.insert(kept);
        } else {
            for operand in operands(inst, plan) {
                needed.insert(operand);
            }
        }
    }
    held
}

/// The instructions that stand for the operands once the plan is carried out.
fn operands(inst: &Inst, plan: &Plan) -> impl Iterator<Item = InstId> {
    inst.operands.iter().filter_map(|operand| Some(plan.survivor(operand.as_inst()?)))
}

/// Whether this is a phi that has different values even after their copies are merged.
fn is_choice(inst: &Inst, plan: &Plan) -> bool {
    inst.is_phi()
        && !inst.pairs().map(|(value, _)| value.as_inst().map(|source| plan.survivor(source))).all_equal()
}

fn is_pure(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure(_))
}

fn is_address(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure(Operator::GetElementPtr { .. }))
}
