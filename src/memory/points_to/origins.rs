//! The calls whose result is a new object, and what their function does with that by name.

use ahash::{AHashMap, AHashSet};

use crate::analysis::{Builtin, Builtins, Shapes, Use};
use crate::cost::limits;
use crate::ir::{Body, CastOp, Context, GlobalId, InstId, Module, Op, Operator, Value};
use crate::memory::{Site, base_of};

/// What a body does with a pointer and those derived from it.
#[derive(Debug, Default)]
pub(super) struct DirectUses {
    pub(super) is_written: bool,
    pub(super) is_returned: bool,
    /// It goes somewhere other than to a load, a store, a copy, a test or a `ret`.
    pub(super) is_captured: bool,
    /// It is passed to a function of the module, which may be its constructor.
    pub(super) is_passed: bool,
}

pub(super) struct Origins<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    builtins: &'a Builtins,
    wrappers: AHashMap<GlobalId, bool>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(module: &'a Module, shapes: &'a Shapes, builtins: &'a Builtins) -> Self {
        Self { module, shapes, builtins, wrappers: AHashMap::new() }
    }

    /// The calls that make an object which their function fills and then hands on. `may_construct` rules out callees.
    pub(super) fn worth_a_proof(&mut self, may_construct: impl Fn(GlobalId) -> bool) -> Vec<Site> {
        let (module, context, mut found) = (self.module, &self.module.context, Vec::new());
        for (function, body) in module.functions().filter(|&(function, _)| context.has_exact_body(function)) {
            let marks = self.shapes.landmarks(module, function);
            let slots = body.insts_in(body.entry()).filter(|(_, inst)| matches!(inst.op, Op::Alloca { .. }));
            for site in slots.take_while(|_| marks.has_stack_slots).map(|(inst, _)| Site { function, inst }) {
                // A frame of a shadow stack.
                let is_linked = |used: &Use| {
                    let user = &body[used.user];
                    matches!(user.op, Op::Store(_))
                        && used.position == 0
                        && user.operands[1].as_const().is_some()
                };
                let mut uses = self.shapes.structure(module, function).uses.of(Value::Inst(site.inst)).iter();
                found.extend((uses.any(is_linked) && self.direct_uses(site).is_written).then_some(site));
            }
            for mark in &marks.calls {
                let site = Site { function, inst: mark.inst };
                let is_allocation =
                    || self.builtins.allocation_in(context, function, &body[mark.inst]).is_some();
                if context.types.is_pointer(body[mark.inst].ty)
                    && (body[mark.inst].named_callee(context).is_some_and(&may_construct) || is_allocation())
                {
                    let uses = self.direct_uses(site);
                    let is_filled = uses.is_written || (uses.is_passed && is_allocation());
                    if is_filled && (uses.is_captured || uses.is_returned) && self.is_origin(site, 0) {
                        found.push(site);
                    }
                }
            }
        }
        found
    }

    /// Whether a call returns null, or the only pointer to a new object.
    fn is_origin(&mut self, Site { function, inst }: Site, depth: u64) -> bool {
        let (context, call) = (&self.module.context, &self.module.bodies[function][inst]);
        let Some(callee) = call.named_callee(context) else { return false };
        if self.builtins.promises_allocation(context, function, call) {
            return true;
        }
        let Some(body) = self.module.bodies.get(callee).filter(|_| context.has_exact_body(callee)) else {
            return false;
        };
        if self.builtins.allocation_in(context, function, call).is_some() && is_plain_allocator(context, body)
        {
            return true;
        } else if let Some(&known) = self.wrappers.get(&callee) {
            return known;
        } else if depth == limits::ALLOCATION_WRAPPERS.get() {
            return false;
        }
        let is_wrapper = self.is_wrapper(callee, body, depth);
        // A deeper look is cut short sooner, and proves less.
        self.wrappers.extend((depth == 0).then_some((callee, is_wrapper)));
        is_wrapper
    }

    fn is_wrapper(&mut self, function: GlobalId, body: &Body, depth: u64) -> bool {
        let (context, returns) =
            (&self.module.context, &self.shapes.landmarks(self.module, function).returns);
        let mut pending =
            Vec::from_iter(returns.iter().flat_map(|&(_, end)| body[end].operands.first().copied()));
        for _ in 0..limits::VALUES_BEHIND_A_RESULT.get() {
            let Some(value) = pending.pop() else { return true };
            match value {
                Value::Const(constant) if constant == context.zero(context.constants.ty(constant)) => {}
                Value::Inst(inst) if body[inst].is_phi() => {
                    pending.extend(body[inst].pairs().map(|(value, _)| value))
                }
                Value::Inst(inst) if body[inst].op == Op::Pure(Operator::Cast(CastOp::BitCast)) => {
                    pending.push(body[inst].operands[0]);
                }
                Value::Inst(inst) => {
                    let site = Site { function, inst };
                    if !self.is_origin(site, depth + 1) || self.direct_uses(site).is_captured {
                        return false;
                    }
                }
                _ => return false,
            }
        }
        false
    }

    fn direct_uses(&self, Site { function, inst }: Site) -> DirectUses {
        let (context, body) = (&self.module.context, &self.module.bodies[function]);
        let uses = &self.shapes.structure(self.module, function).uses;
        let (mut found, mut seen, mut pending) = (DirectUses::default(), AHashSet::new(), vec![inst]);
        while let Some(pointer) = pending.pop() {
            for used in uses.of(Value::Inst(pointer)) {
                let user = &body[used.user];
                match (&user.op, used.position, self.builtins.of_call_in(context, function, user)) {
                    (Op::Load(_) | Op::Debug(_) | Op::Pure(Operator::ICmp(_)), ..) => {}
                    (Op::Store(_), 1, _) => found.is_written = true,
                    (Op::Ret, ..) => found.is_returned = true,
                    (
                        Op::Phi | Op::Pure(Operator::Cast(CastOp::BitCast) | Operator::GetElementPtr { .. }),
                        ..,
                    ) => {
                        pending.extend(seen.insert(used.user).then_some(used.user));
                    }
                    (_, 1, Some(Builtin::Copy | Builtin::Fill))
                        if uses.of(Value::Inst(used.user)).is_empty() =>
                    {
                        found.is_written = true;
                    }
                    (_, 2, Some(Builtin::Copy)) | (_, 1, Some(Builtin::Free)) => {}
                    _ => {
                        found.is_captured = true;
                        found.is_passed |=
                            user.named_callee(context).is_some_and(|it| self.module.bodies.contains_key(it));
                    }
                }
            }
        }
        found
    }
}

/// Whether a body cannot leave a pointer in the object that it returns.
fn is_plain_allocator(context: &Context, body: &Body) -> bool {
    body.insts().all(|(_, inst)| match inst.op {
        Op::Store(_) => inst.operands[1].as_const().is_some() || inst.operands[0].as_const().is_some(),
        Op::Call(_) => inst
            .args()
            .iter()
            .all(|&arg| arg.as_const().is_some() || !context.types.is_pointer(body.type_of(context, arg))),
        _ => true,
    })
}

/// What an instruction that writes memory writes through, without steps and casts.
pub(super) fn written_base(body: &Body, writer: InstId) -> Value {
    base_of(body, body[writer].operands[1])
}
