//! Where an instruction may stand, and which edges a block may have.
//!
//! Needs the instruction's operands to exist and to have the shape that its [`Op`] gives.

use super::function::{ProgramPoint, Walk};
use super::{Check, require};
use crate::ir::{BlockId, CallKind, CastOp, ConstKind, Inst, Op, Operator, Value};

/// Why control may pass along an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Edge {
    Normal,
    /// From an `invoke`.
    Throw,
    /// From a `catchswitch` or `cleanupret`.
    Rethrow,
    /// From a `catchswitch`.
    Handler,
}

impl<'a> Walk<'a, '_> {
    #[inline]
    pub(super) fn control(&mut self, place: ProgramPoint, inst: &Inst) -> Check {
        match &inst.op {
            Op::Pure(_) | Op::Load(_) | Op::Store(_) | Op::Alloca { .. } | Op::Debug(_) => Ok(()),
            Op::Phi => self.phi(place, inst),
            Op::Call(call) if call.is_musttail() => self.musttail(place),
            Op::Call(call) if matches!(call.kind, CallKind::Plain(_)) => Ok(()),
            Op::Br | Op::CondBr | Op::Ret => self.terminator(place, inst),
            _ => {
                self.exception_handling(place, inst)?;
                if inst.is_terminator() { self.terminator(place, inst) } else { Ok(()) }
            }
        }
    }

    fn definition(&self, value: Value) -> Option<&'a Op> {
        value.as_inst().map(|inst| &self.body[inst].op)
    }

    fn pad_of(&self, block: BlockId) -> Option<&'a Inst> {
        self.first_pads.as_ref()?[block].map(|pad| &self.body[pad])
    }

    fn terminator(&self, place: ProgramPoint, inst: &Inst) -> Check {
        let is_last = place.position as usize + 1 == self.body[place.block].insts.len();
        require!(is_last, "a terminator must be the last instruction of its block");
        for (index, target) in inst.successors().enumerate() {
            require!(
                target != self.body.entry(),
                "nothing may jump to the entry block {}; put a new block before it",
                self.label(target)
            );
            let edge = match &inst.op {
                Op::Call(call) if call.kind == CallKind::Invoke && index == 1 => Edge::Throw,
                Op::CatchSwitch { unwinds_to_caller: false } if index + 2 == inst.operands.len() => {
                    Edge::Rethrow
                }
                Op::CatchSwitch { .. } => Edge::Handler,
                Op::CleanupRet => Edge::Rethrow,
                _ => Edge::Normal,
            };
            let fault = match (edge, self.pad_of(target).map(|pad| &pad.op)) {
                (Edge::Normal, None)
                | (Edge::Throw, Some(Op::LandingPad))
                | (Edge::Throw | Edge::Rethrow, Some(Op::CleanupPad | Op::CatchSwitch { .. })) => continue,
                (Edge::Handler, Some(Op::CatchPad)) => continue,
                (Edge::Normal, Some(_)) => "starts with an exception pad, so only unwinding may enter it",
                (Edge::Throw, _) => {
                    "is an unwind target, so it must start with `landingpad`, `cleanuppad` or `catchswitch`"
                }
                (Edge::Rethrow, _) => {
                    "is an unwind target, so it must start with `cleanuppad` or `catchswitch`"
                }
                (Edge::Handler, _) => "is a handler, so it must start with `catchpad`",
            };
            return Err(format!("{} {fault}", self.label(target)));
        }
        Ok(())
    }

    fn exception_handling(&self, place: ProgramPoint, inst: &Inst) -> Check {
        if inst.is_pad() || matches!(inst.op, Op::Resume) {
            let has_personality =
                self.function.as_function().is_some_and(|header| header.personality.is_some());
            require!(has_personality, "a function that handles exceptions needs a `personality`");
        }
        if inst.is_pad() {
            let is_first = self.pad_of(place.block).is_some_and(|pad| std::ptr::eq(pad, inst));
            require!(is_first, "only phis may come before an exception pad in its block");
            require!(place.block != self.body.entry(), "the entry block cannot start with an exception pad");
        }
        let parent = || self.definition(inst.operands[0]);
        match inst.op {
            Op::CatchPad => {
                let is_in_switch = matches!(parent(), Some(Op::CatchSwitch { .. }));
                require!(is_in_switch, "a `catchpad` must be within a `catchswitch`");
                let is_parent = |&from: &BlockId| Value::Inst(self.body.terminator(from)) == inst.operands[0];
                let is_private = self.graph.cfg().predecessors(place.block).iter().all(is_parent);
                require!(is_private, "only its own `catchswitch` may lead to a `catchpad`");
            }
            Op::CleanupPad | Op::CatchSwitch { .. } => require!(
                inst.operands[0].as_const().is_some()
                    || matches!(parent(), Some(Op::CatchPad | Op::CleanupPad)),
                "the parent must be `none`, a `catchpad` or a `cleanuppad`"
            ),
            Op::CatchRet => {
                require!(matches!(parent(), Some(Op::CatchPad)), "a `catchret` must leave a `catchpad`")
            }
            Op::CleanupRet => {
                require!(
                    matches!(parent(), Some(Op::CleanupPad)),
                    "a `cleanupret` must leave a `cleanuppad`"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn musttail(&self, place: ProgramPoint) -> Check {
        let rest = self.body[place.block].insts[place.position as usize..].iter();
        let mut rest = rest.map(|&id| (Value::Inst(id), &self.body[id])).filter(|(_, inst)| !inst.is_debug());
        let mut result = rest.next().map(|(call, _)| call);
        let mut next = rest.next();
        if let Some((cast, inst)) = next
            && matches!(inst.op, Op::Pure(Operator::Cast(CastOp::BitCast)))
            && inst.operands.first().copied() == result
        {
            (result, next) = (Some(cast), rest.next());
        }
        let Some((_, ret)) = next.filter(|(_, inst)| matches!(inst.op, Op::Ret)) else {
            return Err(
                "a `musttail` call must be followed by `ret`, with at most a `bitcast` between".into()
            );
        };
        let is_result = ret.operands.iter().all(|&returned| match returned {
            Value::Const(constant) => {
                matches!(self.checker.context.constants.kind(constant), ConstKind::Undef | ConstKind::Poison)
            }
            _ => Some(returned) == result,
        });
        require!(is_result, "the `ret` after a `musttail` call must return the call's result");
        Ok(())
    }

    fn phi(&mut self, place: ProgramPoint, phi: &Inst) -> Check {
        let previous =
            place.position.checked_sub(1).map(|before| self.body[place.block].insts[before as usize]);
        require!(
            previous.is_none_or(|previous| self.body[previous].is_phi()),
            "a phi must come before all other instructions of its block"
        );
        let mut edges = self.edges.take().unwrap_or_else(|| self.body.block_table((0, None)));
        let predecessors = self.graph.cfg().predecessors(place.block);
        for &from in predecessors {
            edges[from].0 += 1;
        }
        for (value, from) in phi.pairs() {
            let (unmatched, first) = &mut edges[from];
            require!(*unmatched > 0, "{}", self.miscounted(place.block, phi, from));
            *unmatched -= 1;
            let first = *first.get_or_insert(value);
            require!(
                self.may_be_equal(first, value),
                "this phi has two values for {}: {} and {}",
                self.label(from),
                self.name(first),
                self.name(value)
            );
        }
        for &from in predecessors {
            require!(edges[from].0 == 0, "{}", self.miscounted(place.block, phi, from));
            edges[from].1 = None;
        }
        self.edges = Some(edges);
        Ok(())
    }

    fn miscounted(&self, block: BlockId, phi: &Inst, from: BlockId) -> String {
        let edges = self.graph.cfg().predecessors(block).iter().filter(|&&other| other == from).count();
        let entries = phi.pairs().filter(|&(_, other)| other == from).count();
        let (from, block) = (self.label(from), self.label(block));
        match (edges, entries) {
            (0, _) => format!("this phi has an entry for {from}, which is not a predecessor of {block}"),
            (_, 0) => format!("this phi has no entry for {from}, which is a predecessor of {block}"),
            _ => format!("this phi needs one entry for each edge from {from}: {edges}, not {entries}"),
        }
    }

    /// LLVM compares constants after folding them, so those with parts get the benefit of the doubt.
    fn may_be_equal(&self, a: Value, b: Value) -> bool {
        let constants = &self.checker.context.constants;
        let has_many_spellings = |constant| {
            !constants.parts(constant).is_empty()
                || matches!(constants.kind(constant), ConstKind::Zero | ConstKind::Bytes(_))
        };
        match (a, b) {
            _ if a == b => true,
            (Value::Const(a), Value::Const(b)) => {
                constants.kind(a) == constants.kind(b) || has_many_spellings(a) || has_many_spellings(b)
            }
            _ => false,
        }
    }
}
