//! Follows a value that is not constant back to where it stopped being one.
//!
//! Needs constants propagated, so that whatever is not written as a constant is not known to be one.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::callers::{Callers, Site, defined_callee};
use super::locate::Locator;
use crate::analysis::fits_callee;
use crate::cost::limits;
use crate::fold;
use crate::ir::{AttrKind, Const, Definition, GlobalId, InstId, Module, Op, Operator, Value};
use crate::memory::base_of;
use crate::solver::{Evaluator, Fact, Loss, LossKind, Program, Worth};
use crate::specialize::Location;
use crate::support::names::demangle;
use crate::support::{Cache, SharedString};
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) cause: Cause,
    /// The function in which the trail ends.
    pub(crate) function: SharedString,
    /// The instruction, parameter or constant there.
    pub(crate) code: SharedString,
    pub(crate) location: Location,
    /// For what is in memory, or points there: where the solver lost the object or the field.
    pub(crate) loss: Option<Box<Origin>>,
    /// A function on the trail whose result is filled in like a fresh object, but is not known to be one.
    pub(crate) allocator: Option<SharedString>,
}

/// Why a function's body says nothing about its calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inexact {
    /// The linker may pick another definition.
    Linkage,
    /// It is `optnone`, `naked` or `noipa`, or a coroutine.
    Attribute,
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
    /// A variable that a store in this module names.
    WrittenVariable(SharedString),
    /// A local variable that no store names, but that may be written through a pointer.
    EscapedVariable(SharedString),
    Memory,
    VolatileOrAtomic,
    StackAddress,
    /// The result of this allocator.
    HeapAddress(SharedString),
    /// It has the name of an allocator of C, but another prototype, or builtins are off.
    UnrecognizedAllocator(SharedString),
    /// The solver's own record. `name` is the global that the instruction calls or stores to, if there is one.
    Lost {
        kind: LossKind,
        is_inherited: bool,
        name: Option<SharedString>,
    },
    /// The object is passed to a function whose body says nothing.
    PassedToInexact {
        name: SharedString,
        why: Inexact,
        is_inherited: bool,
    },
    /// A field that is constant at a call which has no clone for it.
    UnboundField,
    /// A field that is constant only now that the clones are written.
    LateField,
    /// The result of a function whose body is absent.
    OpaqueResult(SharedString),
    /// The result of a function whose body may not be the one that runs, or may not be looked into.
    UnsharedResult(SharedString, Inexact),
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
pub(super) enum Step {
    To(GlobalId, Value),
    End(Cause),
}

/// The value at which a trail stops.
pub(super) struct TrailEnd {
    pub(super) cause: Cause,
    pub(super) function: GlobalId,
    pub(super) value: Value,
}

pub(super) struct Tracer<'a> {
    evaluator: Evaluator<'a>,
    module: &'a Module,
    program: &'a Program<'a>,
    locator: &'a Locator,
    pub(super) callers: &'a Callers,
    /// The first store that names each variable.
    writers: AHashMap<GlobalId, (GlobalId, InstId)>,
    /// Many trails may pass one value, and its instruction may be long.
    steps: Cache<(GlobalId, InstId), Step>,
    codes: Cache<(GlobalId, Value), (SharedString, Location)>,
    /// Whether each callee is named as one. A name may be long too.
    allocators: Cache<GlobalId, bool>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(
        evaluator: Evaluator<'a>,
        program: &'a Program<'a>,
        locator: &'a Locator,
        callers: &'a Callers,
    ) -> Self {
        let module = program.module;
        let (writers, steps, codes, allocators) = Default::default();
        let mut tracer =
            Self { evaluator, module, program, locator, callers, writers, steps, codes, allocators };
        for (function, body) in
            module.functions().filter(|&(function, _)| evaluator.references.is_live(function))
        {
            for (id, store) in body.insts().filter(|(_, inst)| matches!(inst.op, Op::Store(_))) {
                if let Some(variable) =
                    base_of(body, store.operands[1]).as_const().and_then(|base| tracer.global_behind(base))
                {
                    tracer.writers.entry(variable).or_insert((function, id));
                }
            }
        }
        tracer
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
        match self.evaluator.constant(constant) {
            Fact::Exact(_) if worth == Worth::CONTENTS => {
                let origin = self.origin(self.unreadable(constant)?, caller, Value::Const(constant));
                Some(Origin { loss: self.writer(constant).map(Box::new), ..origin })
            }
            Fact::Exact(_) | Fact::Members(_) => None,
            _ => Some(self.origin(Cause::NotFolded, caller, Value::Const(constant))),
        }
    }

    pub(super) fn trace(&self, mut function: GlobalId, mut value: Value) -> TrailEnd {
        let mut seen = AHashSet::new();
        while seen.insert((function, value)) {
            let step = match value {
                _ if seen.len() > limits::TRAIL_STEPS.count() => Step::End(Cause::Computed),
                _ if self.evaluator.context.is_frozen(function) => Step::End(Cause::FrozenFunction),
                Value::Param(position) => self.parameter(function, position),
                Value::Inst(inst) => self.result(function, inst),
                Value::Const(_) | Value::Block(_) => Step::End(Cause::NotFolded),
            };
            match step {
                Step::To(next_function, next) => (function, value) = (next_function, next),
                Step::End(cause) => return TrailEnd { cause, function, value },
            }
        }
        TrailEnd { cause: Cause::Loop, function, value }
    }

    pub(super) fn origin(&self, cause: Cause, function: GlobalId, value: Value) -> Origin {
        let (code, location) = self.codes.get((function, value), || self.describe(function, value));
        let function = self.evaluator.context.shared_name(function);
        Origin { cause, function, code, location, loss: None, allocator: None }
    }

    /// A loss that the solver has recorded, with its names and its place.
    pub(super) fn lost(&self, Loss { kind, function, inst, is_inherited }: Loss) -> Origin {
        let (context, body) = (self.evaluator.context, &self.module.bodies[function]);
        let named = inst.map(|id| &body[id]).and_then(|inst| match inst.op {
            Op::Store(_) => self.global_behind(base_of(body, inst.operands[1]).as_const()?),
            _ => defined_callee(self.evaluator, self.module, inst).or(inst.named_callee(context)),
        });
        let cause = match (kind, named) {
            (LossKind::PassedToInexact, Some(callee)) => Cause::PassedToInexact {
                name: context.shared_name(callee),
                why: self.inexact(callee),
                is_inherited,
            },
            _ => Cause::Lost { kind, is_inherited, name: named.map(|global| context.shared_name(global)) },
        };
        let Some(inst) = inst else {
            let (name, location) = (context.shared_name(function), self.locator.function(context, function));
            return Origin {
                cause,
                function: name.clone(),
                code: name,
                location,
                loss: None,
                allocator: None,
            };
        };
        self.origin(cause, function, Value::Inst(inst))
    }

    /// Why nothing is known of the variable that a constant in `function` points at, if it points at one.
    pub(super) fn variable(&self, function: GlobalId, pointer: Const) -> Option<Origin> {
        self.writer(pointer)
            .or_else(|| Some(self.origin(self.unreadable(pointer)?, function, Value::Const(pointer))))
    }

    /// The first store to the variable that a constant points at.
    pub(super) fn writer(&self, pointer: Const) -> Option<Origin> {
        let &(function, store) = self.writers.get(&self.global_behind(pointer)?)?;
        Some(self.origin(self.unreadable(pointer)?, function, Value::Inst(store)))
    }

    fn describe(&self, function: GlobalId, value: Value) -> (SharedString, Location) {
        let (context, body) = (self.evaluator.context, &self.module.bodies[function]);
        match value {
            Value::Inst(id) => (text::inst_text(context, body, id).into(), self.locate(function, id)),
            Value::Param(position) => (
                format!("parameter {position} ({})", text::value_text(context, body, value)).into(),
                self.locator.function(context, function),
            ),
            Value::Const(constant) => (text::shared_constant_text(context, constant), Location::default()),
            Value::Block(_) => (text::value_text(context, body, value).into(), Location::default()),
        }
    }

    /// A `phi` or an `alloca` seldom has a place in the source, so it takes that of a user, or of its function.
    fn locate(&self, function: GlobalId, id: InstId) -> Location {
        let (context, body) = (self.evaluator.context, &self.module.bodies[function]);
        let mut location = self.locator.inst(context, &body[id]);
        if location.source.is_none() {
            let uses = self.program.structure(function).uses.of(Value::Inst(id));
            let mut users = uses.iter().take(limits::TRAIL_STEPS.count()).map(|found| &body[found.user]);
            location.source = users.find_map(|user| self.locator.inst(context, user).source);
        }
        if location.source.is_none() {
            let of_function = self.locator.function(context, function);
            location = Location { line: location.line.or(of_function.line), source: of_function.source };
        }
        location
    }

    fn parameter(&self, function: GlobalId, position: u32) -> Step {
        let argument = |site: Site| self.module.bodies[site.caller][site.call].args()[position as usize];
        let mut sites = self.callers.all(function).iter().take(limits::TRAIL_STEPS.count());
        if sites.clone().any(|&site| argument(site).as_const().is_some()) {
            return Step::End(Cause::CallersDiffer);
        }
        match (self.callers.first(function), self.uncalled(function)) {
            (Some(site), _) => Step::To(site.caller, argument(site)),
            (None, Cause::NotFolded) if sites.any(|&site| argument(site) != Value::Param(position)) => {
                Step::End(Cause::Loop)
            }
            (None, cause) => Step::End(cause),
        }
    }

    /// Where the parameters of a function come from, if no call in the module is known to lead to it.
    pub(super) fn uncalled(&self, function: GlobalId) -> Cause {
        if !self.evaluator.context[function].linkage.is_local() {
            Cause::VisibleFunction
        } else if self.evaluator.references.escapes(function) {
            Cause::AddressTaken
        } else {
            Cause::NotFolded
        }
    }

    pub(super) fn result(&self, function: GlobalId, id: InstId) -> Step {
        self.steps.get((function, id), || self.step_from(function, id))
    }

    fn step_from(&self, function: GlobalId, id: InstId) -> Step {
        let (context, body) = (self.evaluator.context, &self.module.bodies[function]);
        let inst = &body[id];
        let first_unknown = |values: &[Value]| {
            let unknown = values.iter().find(|value| matches!(value, Value::Inst(_) | Value::Param(_)));
            unknown.map(|&value| Step::To(function, value))
        };
        let merge = |values: &[Value]| {
            let constants = values
                .iter()
                .filter_map(|value| value.as_const())
                .unique()
                .take(limits::SHOWN_CONSTANTS.count());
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
                Some(callee)
                    if self.program.builtins.allocation_in(context, function, inst).is_some()
                        || (context[callee].is_declaration()
                            && self
                                .allocators
                                .get(callee, || is_named_as_allocator(&context.display_name(callee)))) =>
                {
                    Step::End(Cause::HeapAddress(context.shared_name(callee)))
                }
                Some(callee) if self.evaluator.shares_result(callee) => {
                    Step::End(Cause::VaryingResult(context.shared_name(callee)))
                }
                Some(callee) if context[callee].is_declaration() => {
                    Step::End(Cause::OpaqueResult(context.shared_name(callee)))
                }
                Some(callee) => {
                    Step::End(Cause::UnsharedResult(context.shared_name(callee), self.inexact(callee)))
                }
            },
            _ => Step::End(Cause::Computed),
        }
    }

    fn inexact(&self, function: GlobalId) -> Inexact {
        let Evaluator { context, references, .. } = self.evaluator;
        let is_marked = context.is_frozen(function) || context.has_attr(function, AttrKind::NoIpa);
        if is_marked || references.is_coroutine(function) { Inexact::Attribute } else { Inexact::Linkage }
    }

    fn global_behind(&self, pointer: Const) -> Option<GlobalId> {
        Some(fold::address_of(self.evaluator.context, self.evaluator.constant(pointer).scalar()?)?.base)
    }

    /// Why what a constant points at is not known, if it points at a variable.
    fn unreadable(&self, pointer: Const) -> Option<Cause> {
        let Evaluator { context, references, .. } = self.evaluator;
        let base = self.global_behind(pointer)?;
        context[base].as_variable().filter(|_| !references.is_read_only(context, base))?;
        let name = context.shared_name(base);
        Some(match context.definition(base) {
            _ if self.writers.contains_key(&base) => Cause::WrittenVariable(name),
            Definition::Exact if context[base].linkage.is_local() => Cause::EscapedVariable(name),
            Definition::Exact | Definition::Equivalent => Cause::VisibleVariable(name),
            Definition::Absent | Definition::Interposable => Cause::ForeignVariable(name),
        })
    }
}

/// In C, C++ or Rust.
fn is_named_as_allocator(symbol: &str) -> bool {
    let name = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
    let name = name.strip_prefix("__rustc::").unwrap_or(&name);
    ["malloc", "calloc", "realloc", "aligned_alloc", "__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc"]
        .contains(&name)
        || name.starts_with("operator new")
}
