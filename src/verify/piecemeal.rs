//! The same rules, for one piece at a time of a module that is still being built.

use smallvec::SmallVec;

use super::instructions::Typing;
use super::operators::Operand;
use super::{Check, Checker, Fault, function};
use crate::ir::{Body, Const, Context, GlobalId, Inst, Value};

/// Checks a constant whose parts are known to be valid.
pub(crate) fn constant(context: &Context, constant: Const) -> Check {
    Checker::new(context).constant_alone(constant)
}

/// Checks the number and types of an instruction's operands, which must exist in `body`.
pub(crate) fn operands(context: &Context, function: GlobalId, body: &Body, inst: &Inst) -> Check {
    let operand = |&value: &Value| Operand { ty: body.type_of(context, value), constant: value.as_const() };
    let operands: SmallVec<[Operand; 8]> = inst.operands.iter().map(operand).collect();
    Typing { checker: &mut Checker::new(context), function: &context[function] }.types(inst, &operands)
}

/// Checks all but the instructions of a global.
pub(crate) fn header(context: &Context, global: GlobalId, body: Option<&Body>) -> Check {
    Checker::new(context).global(global, body)
}

pub(crate) fn body(context: &Context, function: GlobalId, body: &Body) -> Result<(), Fault> {
    function::verify(&mut Checker::new(context), &context[function], body)
}
