//! What a function's calls pass, going only by how they are written.
//!
//! Propagation has left nothing to fold in a body, unless it has objects or asks callees for results.
//! Most have neither, and their solution needs no walk.

use super::numbers::Written;
use super::walk::Call;
use super::{BodyFacts, EntryState, Evaluator, Fact, Program, Solution, is_copied_or_pinned};
use crate::analysis::Builtin;
use crate::ir::{AttrKind, GlobalId, InstId, Op, Operator, Type, Value};

impl Program<'_> {
    /// The defined function that a call names, and the constants among its arguments.
    fn literal_entry(
        &self,
        evaluator: Evaluator<'_>,
        written: Written<'_>,
        id: InstId,
    ) -> Option<(GlobalId, EntryState)> {
        let call = &written.body[id];
        let callee =
            evaluator.target(call, || Fact::Varying).filter(|&it| self.module.bodies.contains_key(it))?;
        let mut entry = EntryState::default();
        for (position, (arg, &attrs)) in (0..).zip(call.args().iter().zip(&call.as_call()?.arg_attrs)) {
            if let Some(constant) = arg.as_const().filter(|_| !is_copied_or_pinned(evaluator.context, attrs))
            {
                let fact = self.interesting(evaluator, callee, position, evaluator.constant(constant));
                if fact != Fact::Varying {
                    entry.params.push((position, fact));
                }
            } else {
                entry.params.extend(
                    self.written_argument(evaluator, written, id, callee, position).map(|it| (position, it)),
                );
            }
        }
        Some((callee, entry))
    }

    /// Whether a walk could find a constant in a stack slot. Most slots are buffers, which are only indexed.
    fn may_know_a_slot(&self, function: GlobalId) -> bool {
        let (context, body, uses) =
            (&self.module.context, &self.module.bodies[function], &self.structure(function).uses);
        let slots = body.insts_in(body.entry()).filter(|(_, inst)| matches!(inst.op, Op::Alloca { .. }));
        let mut pending = Vec::from_iter(slots.map(|(id, _)| id));
        let is_elsewhere = pending.is_empty();
        while let Some(pointer) = pending.pop() {
            for used in uses.of(Value::Inst(pointer)) {
                let user = &body[used.user];
                match (&user.op, used.position) {
                    (Op::Pure(Operator::GetElementPtr { .. }), _)
                        if user.operands[1..].iter().any(|it| it.as_const().is_none()) => {}
                    (Op::Pure(Operator::GetElementPtr { .. } | Operator::Cast(_)), _) => {
                        pending.push(used.user)
                    }
                    (Op::Load(_) | Op::Pure(Operator::ICmp(_)), _) => {}
                    (Op::Call(_), _) if self.builtins.of(context, user) == Some(Builtin::LifetimeMarker) => {}
                    (Op::Call(_), _)
                        if self.builtins.of(context, user).is_none()
                            && user.named_callee(context).is_some_and(|it| context[it].is_declaration()) => {}
                    _ => return true,
                }
            }
        }
        is_elsewhere
    }

    /// What holds in a function for every caller. `None` if a walk may find more.
    pub(crate) fn literal_solution(&self, evaluator: Evaluator<'_>, function: GlobalId) -> Option<Solution> {
        let (context, body) = (evaluator.context, &self.module.bodies[function]);
        let (marks, structure) = (self.shapes.landmarks(self.module, function), self.structure(function));
        if self.walked.contains(function) || (marks.has_stack_slots && self.may_know_a_slot(function)) {
            return None;
        }
        let mut calls = Vec::new();
        for mark in marks.calls.iter().filter(|it| structure.cfg.is_reachable(it.block)) {
            let inst = &body[mark.inst];
            let has_result = inst.ty != Type::VOID;
            let is_on_constants = has_result && inst.args().iter().all(|arg| arg.as_const().is_some());
            let is_cast = mark.callee.as_const().is_some() && inst.named_callee(context).is_none();
            if is_cast
                || inst.as_call()?.arg_attrs.iter().any(|&it| context.attributes.has(it, AttrKind::ByVal))
                || (has_result && self.builtins.allocation_in(context, function, inst).is_some())
                || (is_on_constants && self.builtins.of_call_in(context, function, inst).is_some())
            {
                return None;
            }
            let Some((callee, entry)) =
                self.literal_entry(evaluator, Written { context, body, uses: &structure.uses }, mark.inst)
            else {
                continue;
            };
            let asks_for_result =
                has_result && !entry.is_empty() && self.is_walked_for_result(callee, &entry);
            if is_on_constants
                || asks_for_result
                || self.interests.constructs(callee)
                || (self.interests.tagged_result(callee).is_some() && self.interests.has_tags(function))
            {
                return None;
            }
            if has_result || !entry.is_empty() {
                calls.push(Call { inst: mark.inst, callee, entry });
            }
        }
        // As a walk would list them.
        calls.sort_by_key(|call| structure.positions[structure.uses.block_of(call.inst)]);
        let returns = marks.returns.iter().filter(|it| structure.cfg.is_reachable(it.0));
        let results = returns.fold(Fact::Unreached, |all, &(_, end)| {
            let constant = body[end].operands.first().and_then(|it| it.as_const());
            evaluator.join(all, constant.map_or(Fact::Varying, |it| evaluator.constant(it)))
        });
        Some(Solution::new(BodyFacts::unknown(body), calls, results))
    }
}
