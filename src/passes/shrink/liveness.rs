//! Which parameters and results are needed.
//!
//! A value is unneeded until shown otherwise, so one that only goes round a recursion stays so. An
//! argument is needed once its parameter is, and a returned value once the result of one call is. Each
//! value turns needed at most once, which ends the search in linear time, whatever its order.

use super::survey::Survey;
use crate::ir::{GlobalId, Module, Op, Value};

/// A part of a prototype that has turned out to be needed.
#[derive(Debug, Clone, Copy)]
enum Part {
    Param(usize),
    Result,
}

/// Completes `survey.needs`.
pub(super) fn spread(module: &Module, survey: &mut Survey) {
    let Survey { trimmable, calls, needs, .. } = survey;
    let context = &module.context;
    let mut parts: Vec<(GlobalId, Part)> = Vec::new();
    for (function, _) in module.functions() {
        let is_fixed = !trimmable.contains(function);
        if is_fixed {
            needs[function].params.insert_range(..);
        }
        if !calls[function].is_empty() {
            parts.extend(needs[function].params.ones().map(|position| (function, Part::Param(position))));
        }
        if is_fixed || calls[function].iter().any(|call| needs[call.function].results.contains(call.inst)) {
            parts.push((function, Part::Result));
        }
    }

    let (mut values, mut pending) = (Vec::new(), Vec::new());
    while let Some((function, part)) = parts.pop() {
        match part {
            Part::Param(position) => values.extend(
                calls[function]
                    .iter()
                    .map(|call| (call.function, &module.bodies[call.function][call.inst].args()[position])),
            ),
            Part::Result if !std::mem::replace(&mut needs[function].returned, true) => {
                let body = &module.bodies[function];
                let ends = body.blocks().iter().map(|&block| &body[body.terminator(block)]);
                let returned = ends.filter(|end| matches!(end.op, Op::Ret)).flat_map(|ret| &ret.operands);
                values.extend(returned.map(|value| (function, value)));
            }
            Part::Result => {}
        }
        for (owner, value) in values.drain(..) {
            let body = &module.bodies[owner];
            needs[owner].add(context, body, std::slice::from_ref(value), &mut pending, |found| match found {
                Value::Param(position) => parts.push((owner, Part::Param(position as usize))),
                Value::Inst(id) => {
                    let callee = body[id].named_callee(context).filter(|&callee| trimmable.contains(callee));
                    parts.extend(callee.map(|callee| (callee, Part::Result)));
                }
                Value::Const(_) | Value::Block(_) => {}
            });
        }
    }
}
