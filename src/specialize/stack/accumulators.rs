//! The recursions that LLVM makes a loop of only after inlining one function into another.
//!
//! It finds the accumulator only if the inlined code has few exits. Unfolding multiplies them, so an
//! unfolded body must not stay a part of such a recursion.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::{CallPath, Position, Positions};
use crate::cost::limits;
use crate::ir::{GlobalId, Module};
use crate::support::{Slot, components};

/// For each function on such a recursion, a number that the others on it share.
#[derive(Debug)]
pub(in crate::specialize) struct AccumulatingLoops(AHashMap<GlobalId, u32>);

struct LoopingCall {
    caller: GlobalId,
    callee: GlobalId,
    /// A jump will not do.
    needs_loop: bool,
}

impl AccumulatingLoops {
    pub(in crate::specialize) fn new(module: &Module, positions: &Positions<'_>) -> Self {
        let mut calls = Vec::new();
        for (caller, body) in module.functions() {
            calls.extend(positions.looping_calls(caller).filter_map(|call| {
                let callee = module.context.aliasee(body[call].named_callee(&module.context)?);
                let is_jump = positions.of(caller, call) == Position::Tail
                    && body[call].args().len() <= limits::REGISTER_ARGUMENTS.count();
                let is_guaranteed = body[call].as_call()?.is_guaranteed_tail(&module.context);
                (callee != caller).then_some(LoopingCall {
                    caller,
                    callee,
                    needs_loop: !is_jump && !is_guaranteed,
                })
            }));
        }
        let count =
            calls.iter().map(|call| call.caller.slot().max(call.callee.slot()) + 1).max().unwrap_or(0);
        let loops = components(
            count,
            &calls.iter().map(|call| (call.caller.slot() as u32, call.callee.slot() as u32)).collect_vec(),
        );
        calls.retain(|call| loops[call.caller.slot()] == loops[call.callee.slot()]);
        let accumulating: AHashSet<_> =
            calls.iter().filter(|call| call.needs_loop).map(|call| loops[call.caller.slot()]).collect();
        let members = calls.iter().map(|call| (call.caller, loops[call.caller.slot()]));
        Self(members.filter(|(_, number)| accumulating.contains(number)).collect())
    }

    /// Whether a call in an unfolded body of `function` goes on round such a recursion.
    pub(in crate::specialize) fn continues(
        &self,
        positions: &Positions<'_>,
        function: GlobalId,
        callee: GlobalId,
        path: &CallPath,
    ) -> bool {
        self.0.get(&function).is_some_and(|own| self.0.get(&callee) == Some(own))
            && path.iter().all(|&(caller, call)| positions.of(caller, call) != Position::Inner)
    }
}
