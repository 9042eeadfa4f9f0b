//! One walk over all bodies, which finds how each private function is used.

use fixedbitset::FixedBitSet;
use slotmap::SecondaryMap;

use super::restrictions;
use crate::analysis::{References, for_each_global, uses_address};
use crate::ir::{Body, Context, GlobalId, InstId, Module, Op, Value};
use crate::rewrite::is_removable;
use crate::support::{SlotSet, Table};

/// An instruction in some function.
#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) function: GlobalId,
    pub(super) inst: InstId,
}

#[derive(Debug)]
pub(super) struct Survey {
    /// The definitions whose every use, outside debug information, is one of `calls`.
    pub(super) only_called: SlotSet<GlobalId>,
    /// Those of them whose prototype may change.
    pub(super) trimmable: SlotSet<GlobalId>,
    /// The calls of each private function, in program order.
    pub(super) calls: Table<GlobalId, Vec<Site>>,
    /// The debug records that name each private function.
    pub(super) records: Table<GlobalId, Vec<Site>>,
    pub(super) needs: SecondaryMap<GlobalId, Needs>,
}

/// The values of one body that are known to be needed. [`super::liveness`] completes them.
#[derive(Debug)]
pub(super) struct Needs {
    /// The instructions whose results are needed.
    pub(super) results: SlotSet<InstId>,
    pub(super) params: FixedBitSet,
    /// Whether a caller needs what the function returns.
    pub(super) returned: bool,
}

impl Needs {
    /// Adds `values` and all that they are computed from, up to calls and parameters.
    /// Shows each one that is new to `found`. `pending` is scratch space.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        context: &Context,
        body: &'a Body,
        mut values: &'a [Value],
        pending: &mut Vec<&'a [Value]>,
        mut found: impl FnMut(Value),
    ) {
        loop {
            for &value in values {
                match value {
                    Value::Param(position) if !self.params.put(position as usize) => found(value),
                    Value::Inst(id) if self.results.insert(id) => {
                        // The operands of any other instruction do not depend on its result being needed.
                        if is_removable(context, &body[id]) {
                            pending.push(&body[id].operands);
                        }
                        found(value);
                    }
                    _ => {}
                }
            }
            let Some(next) = pending.pop() else { return };
            values = next;
        }
    }
}

/// What one body does with a private function.
#[derive(Debug, Clone, Copy)]
enum Finding {
    Call(InstId),
    Record(InstId),
    AddressUsed,
    PrototypeFixed,
}

impl Survey {
    /// Needs the dead globals deleted.
    pub(super) fn new(module: &Module, references: &References) -> Self {
        let context = &module.context;
        let mut private = context.global_set();
        for (function, _) in module.functions() {
            if restrictions::is_private(context, references, function)
                && restrictions::is_transparent(context, references, function)
            {
                private.insert(function);
            }
        }
        let bodies = module.map_bodies(|function, body| (function, walk(context, &private, function, body)));
        let mut survey = Self {
            only_called: private.clone(),
            trimmable: private.clone(),
            calls: context.global_table(Vec::new()),
            records: context.global_table(Vec::new()),
            needs: SecondaryMap::new(),
        };
        for (function, (needs, findings)) in bodies {
            survey.needs.insert(function, needs);
            if private.contains(function) && restrictions::header_fixes_prototype(context, function) {
                survey.trimmable.remove(function);
            }
            for (used, finding) in findings {
                match finding {
                    Finding::Call(inst) => survey.calls[used].push(Site { function, inst }),
                    Finding::Record(inst) => survey.records[used].push(Site { function, inst }),
                    Finding::PrototypeFixed => survey.trimmable.remove(used),
                    Finding::AddressUsed => {
                        survey.only_called.remove(used);
                        survey.trimmable.remove(used);
                    }
                }
            }
        }
        survey
    }
}

/// The needs leave out what only private functions are passed, and what the body only returns.
fn walk(
    context: &Context,
    private: &SlotSet<GlobalId>,
    function: GlobalId,
    body: &Body,
) -> (Needs, Vec<(GlobalId, Finding)>) {
    let params = FixedBitSet::with_capacity(body.params().len());
    let mut needs = Needs { results: body.inst_set(), params, returned: false };
    let (mut findings, mut pending) = (Vec::new(), Vec::new());
    let can_be_edited = !context.is_frozen(function);
    // Few bodies name a private function other than to call it.
    let names_private = uses_address(context, function, body, |global| private.contains(global));
    // Backwards, so that most results are known to be needed by the time that they are visited.
    let mut passed_over = body.inst_set();
    body.blocks().iter().rev().flat_map(|&block| body.insts_in(block).rev()).for_each(|(id, inst)| {
        // A call that does not fit would have let its callee escape.
        let callee = inst.named_callee(context).filter(|&callee| private.contains(callee));
        if let Some(call) = inst.as_call() {
            if let Some(callee) = callee {
                findings.push((callee, Finding::Call(id)));
                if restrictions::call_fixes_callee(context, call) {
                    findings.push((callee, Finding::PrototypeFixed));
                }
            }
            if restrictions::call_fixes_caller(context, inst, call) {
                findings.push((function, Finding::PrototypeFixed));
            }
        }
        if names_private {
            // Being read or compared does not make a function escape.
            let how =
                if inst.is_debug() && can_be_edited { Finding::Record(id) } else { Finding::AddressUsed };
            for constant in
                inst.operands[usize::from(callee.is_some())..].iter().filter_map(|it| it.as_const())
            {
                for_each_global(context, constant, |named| {
                    findings.extend(private.contains(named).then_some((named, how)))
                });
            }
        }
        let needed = match inst.op {
            Op::Debug(_) | Op::Ret | Op::Br => return,
            Op::Call(ref call) if callee.is_some() => {
                // What follows the parameters is variadic arguments, and the operands of bundles.
                let ty = context.types.function(call.function_type).expect("a call has a function type");
                &inst.operands[1 + ty.params.len()..]
            }
            _ if !needs.results.contains(id) && is_removable(context, inst) => {
                passed_over.insert(id);
                return;
            }
            _ => &inst.operands[..],
        };
        for value in needed {
            match *value {
                Value::Inst(source) if passed_over.contains(source) => {
                    needs.add(context, body, std::slice::from_ref(value), &mut pending, |_| {});
                }
                Value::Inst(source) => _ = needs.results.insert(source),
                Value::Param(position) => needs.params.insert(position as usize),
                Value::Const(_) | Value::Block(_) => {}
            }
        }
    });
    findings.reverse();
    (needs, findings)
}
