//! The reads of a function that are worth explaining, since what they give would decide something.

use crate::cost::limits;
use crate::ir::{GlobalId, Inst, InstId, Op, Operator, Value};
use crate::solver::{Evaluator, Program, Worth};

use super::callers::defined_callee;

/// The loads behind the targets of calls, then those behind other decisions, then the calls of defined
/// functions, which may read in turn.
pub(super) fn deciding_reads(
    evaluator: Evaluator<'_>,
    program: &Program<'_>,
    function: GlobalId,
) -> Vec<InstId> {
    let body = &program.module.bodies[function];
    let callee = |inst: &Inst| defined_callee(evaluator, program.module, inst);
    let (mut targets, mut others, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for (id, inst) in body.insts() {
        match (&inst.op, callee(inst)) {
            (Op::Call(_), None) => targets.push(inst.operands[0]),
            (Op::Call(_), Some(callee)) => {
                let worths = (0..).map(|position| program.interests.worth(callee, position));
                let mut args = inst.args().iter().zip(worths);
                others.extend(
                    args.clone().filter_map(|(&arg, worth)| worth.contains(Worth::DECIDES).then_some(arg)),
                );
                calls.extend(args.any(|(_, worth)| worth.contains(Worth::CONTENTS)).then_some(id));
            }
            (Op::CondBr | Op::Switch | Op::Pure(Operator::Select), _) => others.push(inst.operands[0]),
            (Op::Pure(Operator::Int(op)), _) if op.is_division() => others.push(inst.operands[1]),
            _ => {}
        }
    }
    let (mut reads, mut seen) = (Vec::new(), body.inst_table(false));
    let mut pending: Vec<Value> = targets.into_iter().chain(others).rev().collect();
    while let Some(value) = pending.pop() {
        let Some(id) = value.as_inst().filter(|&id| !seen[id]) else { continue };
        seen[id] = true;
        if matches!(body[id].op, Op::Load(_)) {
            reads.push(id);
        }
        if matches!(body[id].op, Op::Load(_) | Op::Phi | Op::Pure(_)) {
            pending.extend(&body[id].operands);
        }
    }
    reads.extend(calls);
    reads.truncate(limits::DECIDING_READS.count());
    reads
}
