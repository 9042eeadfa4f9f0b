//! Turns a small heap object that never leaves its function into a slot.
//!
//! Its address passes through no phi, so each object is dead by the time that its call makes the next.

use ahash::{AHashMap, AHashSet};

use crate::analysis::{Builtin, Builtins, Initially, Structure};
use crate::ir::{
    Access, Align, AttrKind, Body, CastOp, Const, Context, GlobalId, Inst, InstId, IntPredicate, Op,
    Operands, Operator, Type, TypeKind, Value,
};
use crate::memory::{Offsets, removable_size};

/// What `malloc` promises.
const ALIGNMENT: u64 = 16;

/// What must change with an allocation.
#[derive(Default)]
struct Users {
    frees: Vec<InstId>,
    null_tests: Vec<(InstId, Const)>,
}

pub(super) fn make_slots(
    context: &Context,
    builtins: &Builtins,
    function: GlobalId,
    body: &mut Body,
    structure: &Structure,
) {
    let offsets = Offsets::new(context);
    let found = body.insts().filter(|(_, call)| call.ty == Type::PTR && !call.is_terminator()).filter_map(
        |(id, call)| {
            let (initially, bytes) = removable_size(context, builtins, &offsets, function, call)
                .filter(|_| takes_bytes(context, call))?;
            Some((id, initially, bytes, users(context, builtins, function, body, structure, id)?))
        },
    );
    let found = Vec::from_iter(found);
    let (mut replacements, mut gone) = (AHashMap::new(), AHashSet::new());
    for (call, initially, bytes, Users { frees, null_tests }) in
        found.into_iter().filter(|_| context.layout.alloca_address_space == 0)
    {
        let allocated = context.types.intern(TypeKind::Array { len: bytes, element: Type::I8 });
        let slot = Inst::new(
            Op::Alloca { allocated, align: Align::from_bytes(ALIGNMENT) },
            Type::PTR,
            Operands::new(),
        );
        let slot = body.create_inst(slot);
        body.block_mut(body.entry()).insts.insert(0, slot);
        replacements.insert(call, Value::Inst(slot));
        if initially == Initially::Zero {
            let operands = [Value::Const(context.zero(allocated)), Value::Inst(slot)];
            *body.inst_mut(call) = Inst {
                location: body[call].location,
                ..Inst::new(Op::Store(Access::default()), Type::VOID, &operands[..])
            };
        } else {
            gone.insert(call);
        }
        gone.extend(frees.into_iter().chain(null_tests.iter().map(|&(test, _)| test)));
        replacements.extend(null_tests.into_iter().map(|(test, result)| (test, Value::Const(result))));
    }
    if !replacements.is_empty() {
        body.replace_operands(|value| replacements.get(&value.as_inst()?).copied());
        body.retain_insts(|id, _| !gone.contains(&id));
    }
}

/// `allockind` alone does not say what an argument means: it may count words, or name a class.
fn takes_bytes(context: &Context, call: &Inst) -> bool {
    !call.call_has_attr(context, AttrKind::AllocKind) || call.call_has_attr(context, AttrKind::AllocSize)
}

/// `None` if the address goes anywhere but to loads and stores at constant offsets, which a slot is aligned for.
fn users(
    context: &Context,
    builtins: &Builtins,
    function: GlobalId,
    body: &Body,
    structure: &Structure,
    call: InstId,
) -> Option<Users> {
    let (mut users, mut pending) = (Users::default(), vec![call]);
    let is_null = |value: &Value| value.as_const() == Some(context.zero(Type::PTR));
    while let Some(pointer) = pending.pop() {
        for used in structure.uses.of(Value::Inst(pointer)) {
            let inst = &body[used.user];
            match (&inst.op, used.position) {
                (Op::Debug(_), _) => {}
                (Op::Load(access), 0) | (Op::Store(access), 1)
                    if inst.is_plain_access() && access.align.is_none_or(|it| it.bytes() <= ALIGNMENT) => {}
                (Op::Pure(Operator::GetElementPtr { .. } | Operator::Cast(CastOp::BitCast)), 0)
                    if inst.ty == Type::PTR
                        && inst.operands[1..].iter().all(|it| it.as_const().is_some()) =>
                {
                    pending.push(used.user);
                }
                (&Op::Pure(Operator::ICmp(test @ (IntPredicate::Eq | IntPredicate::Ne))), _)
                    if pointer == call && inst.operands.iter().any(is_null) =>
                {
                    users.null_tests.push((used.user, (test == IntPredicate::Ne).into()));
                }
                (Op::Call(_), 1)
                    if pointer == call
                        && !inst.is_terminator()
                        && inst.ty == Type::VOID
                        && builtins.of_call_in(context, function, inst) == Some(Builtin::Free) =>
                {
                    users.frees.push(used.user);
                }
                _ => return None,
            }
        }
    }
    Some(users)
}
