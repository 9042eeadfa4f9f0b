//! Finds where the values arise that choose a dispatch, a callee, a size or a count.
//!
//! Only those are recorded. A value that is only compared, hashed or copied may be a secret.

use ahash::AHashSet;
use indexmap::IndexSet;

use super::fetches::is_wide_branch;
use crate::analysis::{Structure, address_taken, fits_callee};
use crate::ir::{
    AttrKind, BlockId, Body, CastOp, Context, GlobalId, Inst, IntOp, Module, Op, Operator, Type, Value,
};
use crate::memory::base_of;
use crate::support::Table;

/// A value that decides something, or a pointer to one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Deciding {
    function: GlobalId,
    value: Value,
}

/// For each function, the parameters and results to record. An excluded function asks nothing of its callers either.
pub(super) fn find(module: &Module, excluded: &[GlobalId]) -> Table<GlobalId, AHashSet<Value>> {
    let (context, taken) = (&module.context, address_taken(module));
    let mut callers = context.global_table(Vec::new());
    for (function, body) in module.functions() {
        for (_, call) in body.insts() {
            if let Some(callee) = call.named_callee(context).filter(|&it| fits_callee(context, call, it)) {
                callers[callee].push((function, call));
            }
        }
    }
    let decided = module.map_bodies(|function, body| {
        Vec::from_iter(decided_by(context, body).into_iter().map(|value| Deciding { function, value }))
    });
    let mut all: IndexSet<_, ahash::RandomState> = decided.into_iter().flatten().collect();
    let (mut roots, mut next) = (context.global_table(AHashSet::new()), 0);
    while let Some(&Deciding { function, value }) = all.get_index(next) {
        next += 1;
        if excluded.contains(&function) || context.has_attr(function, AttrKind::NoProfile) {
            continue;
        }
        let body = &module.bodies[function];
        let is_root = match value {
            Value::Param(position) => {
                // It is tested as far out as it can be.
                let passed = callers[function].iter().filter_map(|&(function, call)| {
                    Some(Deciding { function, value: *call.args().get(position as usize)? })
                });
                all.extend(passed);
                taken.contains(function) || !context[function].linkage.is_local()
            }
            Value::Inst(id) => match (&body[id].op, only_variable_operand(&body[id])) {
                // Anything else hides a part of its operand, which may be a secret.
                (
                    Op::Pure(
                        Operator::Cast(CastOp::ZExt | CastOp::SExt | CastOp::BitCast)
                        | Operator::GetElementPtr { .. }
                        | Operator::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl),
                    ),
                    Some(value),
                ) => {
                    all.insert(Deciding { function, value });
                    false
                }
                (Op::Load(_), _) => {
                    let object = base_of(body, body[id].operands[0]);
                    if object.as_inst().is_some_and(|it| matches!(body[it].op, Op::Load(_))) {
                        roots[function].insert(object);
                    }
                    is_scalar_load(context, &body[id])
                }
                (Op::Pure(_) | Op::Phi | Op::Call(_), _) => !body[id].is_terminator(),
                _ => false,
            },
            Value::Const(_) | Value::Block(_) => false,
        };
        // A single byte is mostly text.
        if is_root && body.type_of(context, value) != Type::I8 {
            roots[function].insert(value);
        }
    }
    roots
}

fn decided_by(context: &Context, body: &Body) -> Vec<Value> {
    let (structure, mut values) = (Structure::new(body), Vec::new());
    for &block in structure.cfg.reverse_postorder() {
        for (id, inst) in body.insts_in(block) {
            let is_index = || {
                let mut uses = structure.uses.of(Value::Inst(id)).iter();
                uses.any(|it| matches!(body[it.user].op, Op::Pure(Operator::GetElementPtr { .. })))
            };
            match inst.op {
                Op::Switch if is_wide_branch(inst) => values.push(inst.operands[0]),
                Op::Call(_) => match inst.named_callee(context).map(|callee| context.name_of(callee)) {
                    Some(name) if has_length(name) => values.extend(inst.args().get(2)),
                    _ => values.push(inst.operands[0]),
                },
                Op::Pure(Operator::Int(op)) if op.is_division() => values.push(inst.operands[1]),
                Op::Pure(Operator::Int(IntOp::Mul)) if is_index() => {
                    values.extend(inst.operands.iter().filter(|&&it| is_invariant(&structure, block, it)));
                }
                Op::CondBr => values.extend(loop_bound(body, &structure, block, inst)),
                _ => {}
            }
        }
    }
    values
}

/// Whether the third argument of a function is a number of bytes.
pub(crate) fn has_length(name: &[u8]) -> bool {
    let intrinsics: [&[u8]; 3] = [b"llvm.memcpy.", b"llvm.memmove.", b"llvm.memset."];
    intrinsics.iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, b"memcpy" | b"memmove" | b"memset" | b"memcmp" | b"bcmp")
}

/// Whether a block is in a loop that does not compute the value.
fn is_invariant(Structure { loops, uses, .. }: &Structure, block: BlockId, value: Value) -> bool {
    loops
        .innermost(block)
        .is_some_and(|header| value.as_inst().is_none_or(|it| !loops.holds(header, uses.block_of(it))))
}

/// What a branch out of a loop compares a counter with.
fn loop_bound(body: &Body, structure: &Structure, block: BlockId, branch: &Inst) -> Option<Value> {
    branch.successors().find_map(|to| structure.loops.outermost_left(block, to))?;
    let test = Some(&body[branch.operands[0].as_inst()?])
        .filter(|it| matches!(it.op, Op::Pure(Operator::ICmp(_))))?;
    let step_of = |value: Value| {
        let sum = Some(&body[value.as_inst()?]).filter(|it| it.op == Op::Pure(Operator::Int(IntOp::Add)))?;
        sum.operands[1].as_const().map(|_| sum.operands[0])
    };
    let is_counter = |value: Value| {
        let counter = step_of(value).unwrap_or(value);
        let phi = counter.as_inst().map(|it| &body[it]).filter(|it| it.is_phi());
        phi.is_some_and(|phi| phi.pairs().any(|(next, _)| step_of(next) == Some(counter)))
    };
    let [a, b] = [test.operands[0], test.operands[1]];
    [(a, b), (b, a)].into_iter().find_map(|(counter, bound)| is_counter(counter).then_some(bound))
}

pub(super) fn only_variable_operand(inst: &Inst) -> Option<Value> {
    let mut variable = inst.operands.iter().filter(|operand| operand.as_const().is_none());
    variable.next().filter(|_| variable.next().is_none()).copied()
}

/// Whether a word can hold a value of this type.
pub(super) fn is_scalar(context: &Context, ty: Type) -> bool {
    context.types.int_width(ty).is_some_and(|width| width <= 64) || context.types.address_space(ty) == Some(0)
}

pub(super) fn is_scalar_load(context: &Context, inst: &Inst) -> bool {
    matches!(inst.op, Op::Load(_)) && inst.is_plain_access() && is_scalar(context, inst.ty)
}
