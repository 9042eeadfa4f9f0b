//! Follows a value that is not constant back to where it stopped being one.
//!
//! Needs constants propagated, so that whatever is not written as a constant is not known to be one.

use ahash::AHashSet;
use itertools::Itertools;

use super::locate::Locator;
use crate::analysis::fits_callee;
use crate::fold;
use crate::ir::{Body, Const, Definition, GlobalId, Inst, InstId, Module, Op, Operator, Value};
use crate::memory::base_of;
use crate::solver::{Evaluator, Fact, Worth};
use crate::specialize::Location;
use crate::support::{Cache, SharedString, Table};
use crate::text;

/// Each trace is short, so that explaining all calls takes linear time.
const MOST_STEPS: usize = 48;
const MOST_SHOWN: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) cause: Cause,
    /// The function in which the trail ends.
    pub(crate) function: SharedString,
    /// The instruction, parameter or constant there.
    pub(crate) code: SharedString,
    pub(crate) location: Location,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A parameter of a function that other modules can call.
    VisibleFunction,
    /// A parameter of a function that is called through pointers.
    AddressTaken,
    /// A parameter that some calls pass constants for, without a clone.
    CallersDiffer,
    FrozenFunction,
    /// A variable that another module defines, or may replace.
    ForeignVariable(SharedString),
    /// A variable that other modules can write.
    VisibleVariable(SharedString),
    WrittenVariable(SharedString),
    Memory,
    VolatileOrAtomic,
    StackAddress,
    /// The result of a function whose body is absent.
    OpaqueResult(SharedString),
    /// The result of a function whose body may not be the one that runs, or may not be looked into.
    UnsharedResult(SharedString),
    VaryingResult(SharedString),
    IndirectResult,
    /// Control flow picks one of these.
    Merge(Vec<SharedString>),
    /// It changes round a loop or a recursion.
    Loop,
    /// Undefined, or a constant or operation that is never folded.
    NotFolded,
    /// The call's type or convention is not that of the function that it names.
    MismatchedCall(SharedString),
    /// The trail goes on.
    Computed,
}

#[derive(Clone)]
enum Step {
    To(GlobalId, Value),
    End(Cause),
}

pub(super) struct Tracer<'a> {
    evaluator: Evaluator<'a>,
    module: &'a Module,
    locator: &'a Locator,
    calls: Table<GlobalId, Vec<(GlobalId, InstId)>>,
    /// Many trails may pass one value, and its instruction may be long.
    steps: Cache<(GlobalId, InstId), Step>,
    codes: Cache<(GlobalId, Value), (SharedString, Location)>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(evaluator: Evaluator<'a>, module: &'a Module, locator: &'a Locator) -> Self {
        let (calls, steps, codes) =
            (module.context.global_table(Vec::new()), Cache::default(), Cache::default());
        let mut tracer = Self { evaluator, module, locator, calls, steps, codes };
        for (caller, body) in module.functions().filter(|&(it, _)| evaluator.references.is_live(it)) {
            for (id, inst) in body.insts() {
                if let Some(callee) = tracer.callee(inst) {
                    tracer.calls[callee].push((caller, id));
                }
            }
        }
        tracer
    }

    /// The defined function that an instruction calls.
    pub(super) fn callee(&self, inst: &Inst) -> Option<GlobalId> {
        let written = inst.as_call().and(inst.operands.first()?.as_const())?;
        let callee = self.evaluator.target(inst, || self.evaluator.constant(written))?;
        self.module.bodies.contains_key(callee).then_some(callee)
    }

    /// If a call names a defined function but does not fit it: the function, and that cause.
    pub(super) fn mismatch(&self, caller: GlobalId, id: InstId) -> Option<(GlobalId, Origin)> {
        let (context, call) = (self.evaluator.context, &self.module.bodies[caller][id]);
        let named = self.evaluator.constant(call.operands[0].as_const()?).scalar()?;
        let callee = context.constants.as_global(named).filter(|&it| self.module.bodies.contains_key(it))?;
        let cause = Cause::MismatchedCall(context.shared_name(callee));
        (!fits_callee(context, call, callee)).then(|| (callee, self.origin(cause, caller, Value::Inst(id))))
    }

    /// Why a constant argument cannot be bound, if it cannot.
    pub(super) fn unfit_constant(&self, caller: GlobalId, constant: Const, worth: Worth) -> Option<Origin> {
        let cause = match self.evaluator.constant(constant) {
            Fact::Exact(_) if worth == Worth::CONTENTS => self.unreadable(constant)?,
            Fact::Exact(_) | Fact::Members(_) => return None,
            _ => Cause::NotFolded,
        };
        Some(self.origin(cause, caller, Value::Const(constant)))
    }

    pub(super) fn trace(&self, mut function: GlobalId, mut value: Value) -> Origin {
        let mut seen = AHashSet::new();
        while seen.insert((function, value)) {
            let step = match value {
                _ if seen.len() > MOST_STEPS => Step::End(Cause::Computed),
                _ if self.evaluator.context.is_frozen(function) => Step::End(Cause::FrozenFunction),
                Value::Param(position) => self.parameter(function, position),
                Value::Inst(inst) => self
                    .steps
                    .get((function, inst), || self.result(function, &self.module.bodies[function], inst)),
                Value::Const(_) | Value::Block(_) => Step::End(Cause::NotFolded),
            };
            match step {
                Step::To(next_function, next) => (function, value) = (next_function, next),
                Step::End(cause) => return self.origin(cause, function, value),
            }
        }
        self.origin(Cause::Loop, function, value)
    }

    fn origin(&self, cause: Cause, function: GlobalId, value: Value) -> Origin {
        let (code, location) = self.codes.get((function, value), || self.describe(function, value));
        Origin { cause, function: self.evaluator.context.shared_name(function), code, location }
    }

    fn describe(&self, function: GlobalId, value: Value) -> (SharedString, Location) {
        let (context, body) = (self.evaluator.context, &self.module.bodies[function]);
        match value {
            Value::Inst(id) => {
                (text::inst_text(context, body, id).into(), self.locator.inst(context, &body[id]))
            }
            Value::Param(position) => (
                format!("parameter {position} ({})", text::value_text(context, body, value)).into(),
                self.locator.function(context, function),
            ),
            Value::Const(constant) => (text::shared_constant_text(context, constant), Location::default()),
            Value::Block(_) => (text::value_text(context, body, value).into(), Location::default()),
        }
    }

    fn parameter(&self, function: GlobalId, position: u32) -> Step {
        let passed = self.calls[function]
            .iter()
            .take(MOST_STEPS)
            .map(|&(caller, call)| (caller, self.module.bodies[caller][call].args()[position as usize]));
        let mut others = passed.filter(|&passed| passed != (function, Value::Param(position)));
        let from_outside = others.clone().find(|&(caller, _)| caller != function);
        if others.clone().any(|(_, arg)| arg.as_const().is_some()) {
            return Step::End(Cause::CallersDiffer);
        }
        match from_outside {
            Some((caller, arg)) => Step::To(caller, arg),
            None if !self.evaluator.context[function].linkage.is_local() => Step::End(Cause::VisibleFunction),
            None if self.evaluator.references.escapes(function) => Step::End(Cause::AddressTaken),
            None => Step::End(others.next().map_or(Cause::NotFolded, |_| Cause::Loop)),
        }
    }

    fn result(&self, function: GlobalId, body: &Body, id: InstId) -> Step {
        let (context, inst) = (self.evaluator.context, &body[id]);
        let first_unknown = |values: &[Value]| {
            let unknown = values.iter().find(|value| matches!(value, Value::Inst(_) | Value::Param(_)));
            unknown.map(|&value| Step::To(function, value))
        };
        let merge = |values: &[Value]| {
            let constants = values.iter().filter_map(|value| value.as_const()).unique().take(MOST_SHOWN);
            Step::End(Cause::Merge(constants.map(|it| text::shared_constant_text(context, it)).collect()))
        };
        match inst.op {
            Op::Phi => first_unknown(&inst.operands).unwrap_or_else(|| merge(&inst.operands)),
            Op::Pure(Operator::Select) => {
                first_unknown(&inst.operands[1..]).unwrap_or_else(|| merge(&inst.operands[1..]))
            }
            Op::Pure(_) => first_unknown(&inst.operands).unwrap_or(Step::End(Cause::NotFolded)),
            Op::Alloca { .. } => Step::End(Cause::StackAddress),
            Op::Load(_) if inst.is_plain_access() => match base_of(body, inst.operands[0]).as_const() {
                None => Step::End(Cause::Memory),
                Some(base) => match self.unreadable(base) {
                    Some(cause) => Step::End(cause),
                    None => first_unknown(&inst.operands).unwrap_or(Step::End(Cause::NotFolded)),
                },
            },
            Op::Load(_) | Op::AtomicRmw { .. } | Op::CmpXchg { .. } => Step::End(Cause::VolatileOrAtomic),
            Op::Call(_) => match inst.named_callee(context) {
                None => Step::End(Cause::IndirectResult),
                Some(callee) if self.evaluator.intrinsic(callee).is_some() => {
                    first_unknown(inst.args()).unwrap_or(Step::End(Cause::NotFolded))
                }
                Some(callee) if self.evaluator.shares_result(callee) => {
                    Step::End(Cause::VaryingResult(context.shared_name(callee)))
                }
                Some(callee) if context[callee].is_declaration() => {
                    Step::End(Cause::OpaqueResult(context.shared_name(callee)))
                }
                Some(callee) => Step::End(Cause::UnsharedResult(context.shared_name(callee))),
            },
            _ => Step::End(Cause::Computed),
        }
    }

    /// Why what a constant points at is not known, if it points at a variable.
    fn unreadable(&self, pointer: Const) -> Option<Cause> {
        let Evaluator { context, references, .. } = self.evaluator;
        let base = fold::address_of(context, self.evaluator.constant(pointer).scalar()?)?.base;
        context[base].as_variable().filter(|_| !references.is_read_only(context, base))?;
        let name = context.shared_name(base);
        Some(match context.definition(base) {
            Definition::Exact if context[base].linkage.is_local() => Cause::WrittenVariable(name),
            Definition::Exact | Definition::Equivalent => Cause::VisibleVariable(name),
            Definition::Absent | Definition::Interposable => Cause::ForeignVariable(name),
        })
    }
}
