//! Marks `noinline` the functions that LLVM must not inline now, and could not have inlined before.
//!
//! A call that has become direct, or a length that has become constant, lets LLVM inline a function into a
//! recursion, each of whose frames then holds its slots. LLVM guards against that only where a function calls
//! itself. A second caller lets it copy a label in assembly. LLVM's own propagation may take the last step, so
//! the mark goes on the function and not on a call.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use crate::analysis::{Recursions, address_taken, defines_symbol, globals_called_by};
use crate::cost::limits;
use crate::ir::{AttrKind, Attribute, Body, ConstKind, Context, GlobalId, Inst, Module, Op};
use crate::memory::Offsets;
use crate::specialize::stem_of_clone;

/// What the input says of its functions. Their clones are known by name.
#[derive(Debug, Default)]
pub(super) struct OutOfLine {
    /// Those whose address is taken. Empty if no function is at risk.
    callbacks: AHashSet<Vec<u8>>,
    risks: AHashMap<Vec<u8>, Risk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    LargeFrame,
    VariableFrame,
    Label,
}

impl OutOfLine {
    /// Needs the module as it was read.
    pub(super) fn find(module: &Module) -> Self {
        let (context, offsets) = (&module.context, Offsets::new(&module.context));
        let risks = module.map_bodies(|function, body| {
            let is_decided =
                [AttrKind::AlwaysInline, AttrKind::NoInline].map(|it| context.has_attr(function, it));
            let risk = if is_decided.contains(&true) { None } else { risk_of(context, &offsets, body) };
            risk.map(|risk| (context.name_of(function).to_vec(), risk))
        });
        let risks: AHashMap<_, _> = risks.into_iter().flatten().collect();
        if risks.is_empty() {
            return Self::default();
        }
        let taken = address_taken(module);
        let callbacks = module.bodies.keys().filter(|&function| taken.contains(function));
        Self { callbacks: callbacks.map(|function| context.name_of(function).to_vec()).collect(), risks }
    }

    /// Needs all passes to have run.
    pub(super) fn mark(&self, module: &mut Module) {
        if self.risks.is_empty() || module.bodies.values().all(|body| body.source().is_some()) {
            return;
        }
        let (context, recursions) = (&module.context, Recursions::new(module));
        let stem = |function| stem_of_clone(context.name_of(function)).unwrap_or(context.name_of(function));
        let callbacks =
            module.bodies.keys().filter(|&function| self.callbacks.contains(stem(function))).collect_vec();
        let mut below_recursion =
            reached_from(module, module.bodies.keys().filter(|&it| recursions.contains(it)));
        let calls_pointer =
            |(_, inst): (_, &Inst)| inst.as_call().is_some() && inst.operands[0].as_const().is_none();
        if below_recursion.iter().any(|&function| module.bodies[function].insts().any(calls_pointer)) {
            below_recursion.extend(reached_from(module, callbacks.iter().copied()));
        }
        let below_callback =
            reached_from(module, callbacks.into_iter().filter(|it| below_recursion.contains(it)));
        let is_at_risk = |&function: &GlobalId| match self.risks.get(stem(function)) {
            Some(Risk::Label) => true,
            // LLVM may have to inline a member of a recursion to make a loop of that.
            _ if recursions.contains(function) => false,
            Some(Risk::VariableFrame) => below_recursion.contains(&function),
            Some(Risk::LargeFrame) => below_callback.contains(&function),
            None => false,
        };
        let text = context.symbols.intern(b"noinline");
        let no_inline = Attribute::Single { kind: Some(AttrKind::NoInline), text, ty: None };
        for function in module.bodies.keys().filter(is_at_risk).collect_vec() {
            let attrs = module.context.attributes.with(module.context[function].attrs, no_inline);
            module.context.global_mut(function).attrs = attrs;
        }
    }
}

fn risk_of(context: &Context, offsets: &Offsets<'_>, body: &Body) -> Option<Risk> {
    let (mut frame, mut risk) = (0, None);
    for (_, inst) in body.insts() {
        if let Op::Alloca { allocated, .. } = inst.op {
            let count =
                inst.operands.first().map(|count| context.constants.as_int(count.as_const()?)?.to_i64());
            let size = offsets.lanes(offsets.size_of(allocated)).into_iter().max().map_or(0, i64::from);
            match count.unwrap_or(Some(1)) {
                Some(count) => frame = size.saturating_mul(count).saturating_add(frame),
                None => risk = risk.max(Some(Risk::VariableFrame)),
            }
        } else if let Some(callee) = inst.as_call().and_then(|_| inst.operands[0].as_const())
            && let ConstKind::InlineAsm(asm) = context.constants.kind(callee)
            && defines_symbol(context.symbols.get(asm.code))
        {
            // An operand that must be an immediate may become one only by inlining.
            let mut constraints = context.symbols.get(asm.constraints).split(|&byte| byte == b',');
            if constraints.any(|it| matches!(it, b"i" | b"n"))
                && inst.args().iter().any(|it| it.as_const().is_none())
            {
                return None;
            }
            risk = Some(Risk::Label);
        }
    }
    risk.max((frame > limits::INLINED_FRAME.get() as i64).then_some(Risk::LargeFrame))
}

/// The defined functions that direct calls lead to, with those that they start from.
fn reached_from(module: &Module, start: impl Iterator<Item = GlobalId>) -> AHashSet<GlobalId> {
    let mut reached: AHashSet<_> = start.collect();
    let mut pending = reached.iter().copied().collect_vec();
    while let Some(function) = pending.pop() {
        let callees = globals_called_by(&module.context, function, &module.bodies[function]);
        let callees = callees.map(|callee| module.context.aliasee(callee));
        pending
            .extend(callees.filter(|&callee| module.bodies.contains_key(callee) && reached.insert(callee)));
    }
    reached
}
