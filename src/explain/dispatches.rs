//! Finds the loops that dispatch on memory, and the pointer that each reads its program through.

use crate::analysis::Structure;
use crate::cost::limits;
use crate::ir::{Body, Inst, InstId, Op, Operator, Value};
use crate::memory::base_of;

/// A `switch` or a computed `goto` in a loop, on something that is read at a moving address.
pub(super) struct Dispatch {
    pub(super) branch: InstId,
    /// Where the address starts from.
    pub(super) program: Value,
    pub(super) address: Value,
}

pub(super) fn find(body: &Body, structure: &Structure) -> Vec<Dispatch> {
    let repeated = body.blocks().iter().filter(|&&block| !structure.runs_once(block));
    let dispatch = |branch: InstId| {
        let inst = &body[branch];
        let is_wide = inst.op == Op::Switch && inst.successors().count() > limits::LEAST_STATES.count();
        let address = (is_wide || inst.op == Op::IndirectBr).then(|| fetch(body, inst))??;
        Some(Dispatch { branch, program: start_of(body, structure, address), address })
    };
    repeated.filter_map(|&block| dispatch(body.terminator(block))).collect()
}

/// The address that a branch gets its code from. A table of labels is looked through.
fn fetch(body: &Body, branch: &Inst) -> Option<Value> {
    let load_behind = |value: Value| {
        let source = |inst: &&Inst| {
            let first = inst.operands.iter().find_map(|operand| operand.as_inst());
            first.filter(|_| matches!(inst.op, Op::Pure(_) | Op::Phi)).map(|source| &body[source])
        };
        let mut sources =
            std::iter::successors(Some(&body[value.as_inst()?]), source).take(limits::ADDRESS_CHAIN.count());
        sources.find(|inst| matches!(inst.op, Op::Load(_))).map(|load| load.operands[0])
    };
    let address = load_behind(branch.operands[0])?;
    let is_table = branch.op == Op::IndirectBr && base_of(body, address).as_const().is_some();
    let address = if is_table { load_behind(address).unwrap_or(address) } else { address };
    address.as_inst().filter(|&it| !matches!(body[it].op, Op::Alloca { .. })).map(Value::Inst)
}

/// Goes back through steps, and through the phi of a cursor to what it enters its loop with.
fn start_of(body: &Body, structure: &Structure, address: Value) -> Value {
    let source = |value: &Value| {
        let inst = &body[value.as_inst()?];
        match inst.op {
            Op::Pure(Operator::GetElementPtr { .. } | Operator::Cast(_)) => Some(inst.operands[0]),
            Op::Phi => {
                inst.pairs().min_by_key(|&(_, from)| structure.positions[from]).map(|(value, _)| value)
            }
            _ => None,
        }
    };
    std::iter::successors(Some(address), source).take(limits::TRAIL_STEPS.count()).last().unwrap_or(address)
}
