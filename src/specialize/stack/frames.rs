//! What a function does with its frame, and how many bytes its slots take.

use crate::cost::limits;
use crate::ir::{Body, GlobalId, Inst, Op, Type};
use crate::solver::{BodyFacts, MemoryModel};
use crate::specialize::originals::Originals;

/// Intrinsics that ask about the frame that they are in, by how they start.
pub(crate) const ABOUT_THE_FRAME: &[&str] = &[
    "llvm.addressofreturnaddress",
    "llvm.eh.",
    "llvm.experimental.deoptimize",
    "llvm.frameaddress",
    "llvm.gcroot",
    "llvm.icall.",
    "llvm.instrprof.",
    "llvm.invariant.",
    "llvm.local",
    "llvm.pseudoprobe",
    "llvm.returnaddress",
    "llvm.sponentry",
    "llvm.stack",
    "llvm.va_start",
];

/// The most bytes that the slots at the start of a body take, if that is known.
pub(in crate::specialize) fn frame_size(model: MemoryModel<'_>, body: &Body) -> Option<i64> {
    let size = |(_, inst): (_, &Inst)| match inst.op {
        Op::Alloca { allocated, align } => {
            let size = size_of(model, allocated).filter(|_| inst.operands.is_empty())?;
            Some(size.max(align.map_or(1, |it| it.bytes() as i64)))
        }
        _ => Some(0),
    };
    body.insts_in(body.entry()).map(size).sum()
}

fn size_of(model: MemoryModel<'_>, ty: Type) -> Option<i64> {
    let sizes = model.offsets.lanes(model.offsets.size_of(ty));
    sizes.into_iter().max().filter(|_| sizes.iter().all(|&size| size >= 0)).map(i64::from)
}

/// Whether `facts` fix the length of a large array that a recursion may free before it calls itself.
/// LLVM would make that array a part of every frame.
pub(in crate::specialize) fn fixes_large_array(
    originals: &Originals<'_>,
    function: GlobalId,
    facts: &BodyFacts,
) -> bool {
    let (module, model, body) = (originals.module, originals.model, originals.body(function));
    let context = &module.context;
    let is_large = |(_, inst): (_, &Inst)| match (&inst.op, &inst.operands[..]) {
        (&Op::Alloca { allocated, .. }, &[count]) if count.as_const().is_none() => {
            let count = facts.of(model.evaluator, count).scalar().and_then(|it| context.constants.as_int(it));
            let bytes = |count: i64| size_of(model, allocated)?.checked_mul(count);
            count.is_some_and(|count| {
                count.to_i64().and_then(bytes).is_none_or(|it| it > limits::FIXED_ARRAY.get() as i64)
            })
        }
        _ => false,
    };
    let frees = |(_, inst): (_, &Inst)| {
        inst.named_callee(context)
            .is_some_and(|callee| context.name_of(callee).starts_with(b"llvm.stackrestore"))
    };
    originals.program.shapes.landmarks(module, function).has_stack_slots
        && body.insts().any(is_large)
        && body.insts().any(frees)
        && originals.positions.recursions().contains(function)
}
