//! Which parameters are worth binding. Leaving the others out lets more calls share a clone.

use itertools::Itertools;

use super::Policy;
use crate::ir::{Body, GlobalId, IntOp, Module, Op, Operator, Value};
use crate::solver::{Evaluator, is_copied_or_pinned};
use crate::support::Table;

/// What a constant for a parameter could settle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    Nothing,
    /// Only what is loaded through it, or at an index that it gives, matters.
    Contents,
    /// It can decide a branch, a callee or a divisor, here or in a function that it is passed to.
    Value,
}

pub(crate) type Formals = Table<GlobalId, Box<[Worth]>>;

pub(crate) fn worth_binding(evaluator: Evaluator<'_>, module: &Module, policy: &Policy) -> Formals {
    if policy.force { all_used(module) } else { decisive(evaluator, module, policy) }
}

/// Every parameter that its body uses.
fn all_used(module: &Module) -> Formals {
    let mut formals = module.context.global_table(Box::default());
    for (function, worth) in module.map_bodies(|function, body| (function, used(body))) {
        formals[function] = worth;
    }
    without_copies(module, formals)
}

/// The parameters that can decide something.
fn decisive(evaluator: Evaluator<'_>, module: &Module, policy: &Policy) -> Formals {
    let context = evaluator.context;
    let mut formals: Formals = context.global_table(Box::default());
    let mut passed_on = context.global_table(Vec::new());
    let mut pending = Vec::new();
    for (function, flows) in module.map_bodies(|function, body| (function, Flows::new(evaluator, body))) {
        let body = &module.bodies[function];
        // Nothing shows through the stack slots of a frozen function, yet its refusal should be reported.
        formals[function] = if context.is_frozen(function) || policy.forces(function) {
            used(body)
        } else {
            vec![Worth::Nothing; body.params().len()].into()
        };
        flows.decisive.mark(Worth::Value, &mut formals[function]);
        for (callee, position, sources) in flows.arguments {
            passed_on[callee].push((function, position, sources));
        }
        pending.push(function);
    }
    while let Some(callee) = pending.pop() {
        for &(caller, position, sources) in &passed_on[callee] {
            let worth = formals[callee].get(position).copied().unwrap_or(Worth::Nothing);
            if sources.mark(worth, &mut formals[caller]) {
                pending.push(caller);
            }
        }
    }
    without_copies(module, formals)
}

fn used(body: &Body) -> Box<[Worth]> {
    let mut worth = vec![Worth::Nothing; body.params().len()];
    for operand in body.insts().filter(|(_, inst)| !inst.is_debug()).flat_map(|(_, inst)| &inst.operands) {
        if let &Value::Param(position) = operand {
            worth[position as usize] = Worth::Value;
        }
    }
    worth.into()
}

fn without_copies(module: &Module, mut formals: Formals) -> Formals {
    for (function, _) in module.functions() {
        let header = module.context[function].as_function().expect("only functions have bodies");
        for (worth, &attrs) in formals[function].iter_mut().zip(&header.param_attrs) {
            if is_copied_or_pinned(&module.context, attrs) {
                *worth = Worth::Nothing;
            }
        }
    }
    formals
}

/// The parameters that a value would follow from, as bits. The last bit stands for all later ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Sources {
    by_value: u32,
    by_contents: u32,
}

impl Sources {
    fn bit(position: usize) -> u32 {
        1 << position.min(31)
    }

    fn union(self, other: Self) -> Self {
        Self { by_value: self.by_value | other.by_value, by_contents: self.by_contents | other.by_contents }
    }

    /// Raises the parameters behind a value that has this worth. Returns whether any rose.
    fn mark(self, worth: Worth, params: &mut [Worth]) -> bool {
        let mut rose = false;
        for (position, param) in params.iter_mut().enumerate() {
            for (bits, worth) in [(self.by_value, worth), (self.by_contents, worth.min(Worth::Contents))] {
                if bits & Self::bit(position) != 0 && *param < worth {
                    (*param, rose) = (worth, true);
                }
            }
        }
        rose
    }
}

/// Where a body's parameters lead.
#[derive(Debug, Default)]
struct Flows {
    decisive: Sources,
    /// For each argument that follows from parameters: the callee, the position, and which.
    arguments: Vec<(GlobalId, usize, Sources)>,
}

impl Flows {
    /// One pass in program order. A value that depends on a later one goes round a loop, and is left out.
    fn new(evaluator: Evaluator<'_>, body: &Body) -> Self {
        let mut flows = Self::default();
        if body.params().is_empty() {
            return flows;
        }
        // `None` for a result that no constant parameter can make constant.
        let mut results: Table<_, Option<Sources>> = body.inst_table(None);
        let mut seen = body.inst_set();
        for (id, inst) in body.insts() {
            let of = |value: &Value| match *value {
                Value::Inst(inst) => results[inst],
                Value::Param(position) => {
                    Some(Sources { by_value: Sources::bit(position as usize), by_contents: 0 })
                }
                Value::Const(_) | Value::Block(_) => Some(Sources::default()),
            };
            let of_all =
                |values: &[Value]| values.iter().map(of).fold_options(Sources::default(), Sources::union);
            let of_any = |values: &[Value]| values.iter().filter_map(of).reduce(Sources::union);
            let operands = &inst.operands[..];
            let deciding = match inst.op {
                Op::CondBr | Op::Switch | Op::Call(_) | Op::Pure(Operator::Select) => of(&operands[0]),
                Op::Pure(Operator::Int(op)) if op.is_division() => of(&operands[1]),
                _ => None,
            };
            flows.decisive = flows.decisive.union(deciding.unwrap_or_default());
            let result = match inst.op {
                Op::Phi
                    if operands
                        .iter()
                        .filter_map(|value| value.as_inst())
                        .all(|inst| seen.contains(inst)) =>
                {
                    of_any(operands)
                }
                // One operand can settle these.
                Op::Pure(Operator::Select | Operator::Int(IntOp::And | IntOp::Or)) => {
                    of_any(operands).filter(|&some| some != Sources::default()).or(of_all(operands))
                }
                Op::Pure(_) => of_all(operands),
                Op::Load(_) => of(&operands[0])
                    .map(|from| Sources { by_value: 0, by_contents: from.by_value | from.by_contents }),
                _ => match inst.named_callee(evaluator.context) {
                    Some(callee) if evaluator.intrinsic(callee).is_some() => of_all(inst.args()),
                    Some(callee) if !evaluator.context[callee].is_declaration() => {
                        let args = inst
                            .args()
                            .iter()
                            .enumerate()
                            .filter_map(|(position, arg)| Some((callee, position, of(arg)?)));
                        flows.arguments.extend(args.filter(|&(_, _, sources)| sources != Sources::default()));
                        None
                    }
                    _ => None,
                },
            };
            results[id] = result;
            seen.insert(id);
        }
        flows
    }
}
