//! Passes and returns the fields of a box as values, so that it need not be filled or allocated.
//!
//! A *web* is a set of allocations, parameters, results and merges that pointers flow between, and nowhere else. If each
//! object is filled before its pointer goes on, and is only read after that, no one can tell it from a copy of its fields.
//! The pointers may carry a tag in their low bits, if it is the same throughout the web.
//!
//! The call of the allocator goes only where LLVM would remove it too. Any other stays, with its result unused.

mod rewrite;
mod web;

use ahash::{AHashMap, AHashSet};

use self::web::{Finder, Root};
use super::survey::Survey;
use crate::analysis::{Builtins, References, globals_called_by};
use crate::cost::limits;
use crate::ir::{AttrKind, Function, GlobalId, Module, Value};

/// Returns whether anything changed. The old parameters stay, unused.
pub(super) fn run(module: &mut Module, references: &References, survey: &Survey) -> bool {
    let (context, builtins) = (&module.context, Builtins::new(module, &[]));
    let may_allocate = |callee: GlobalId| {
        let promises = |header: &Function| context.attributes.has(header.result_attrs, AttrKind::NoAlias);
        builtins.is_allocator(callee) || context[callee].as_function().is_some_and(promises)
    };
    let finder = Finder::new(module, references, survey, &builtins);
    let (mut webs, mut seen, mut added) = (Vec::new(), AHashSet::new(), AHashMap::<GlobalId, usize>::new());
    for (function, body) in module.functions() {
        if !globals_called_by(context, function, body).any(may_allocate) {
            continue;
        }
        for (inst, _) in body.insts().filter(|(_, inst)| inst.named_callee(context).is_some_and(may_allocate))
        {
            let Some(web) = finder.grow(Root { function, value: Value::Inst(inst) }, &mut seen) else {
                continue;
            };
            // An argument on the stack may cost a tail call its frame.
            let mut widened = added.clone();
            let fits = web.parameters().all(|(function, _)| {
                let more = widened.entry(function).or_default();
                *more += web.fields.len().saturating_sub(1);
                *more == 0
                    || module.bodies[function].params().len() + *more <= limits::REGISTER_ARGUMENTS.count()
            });
            if fits && web.crosses_a_call() {
                added = widened;
                webs.push(web);
            }
        }
    }
    rewrite::run(module, survey, &webs);
    !webs.is_empty()
}
