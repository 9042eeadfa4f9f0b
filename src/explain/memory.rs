//! Finds the instruction at which the solver lost an object or a field.
//!
//! It follows a pointer back through the facts of a recording solver, into callees and out to callers,
//! until it meets a known object. The log of that object's store then has the cause.

use std::rc::Rc;

use ahash::{AHashMap, AHashSet};

use super::contexts::{ContextId, Contexts, Point};
use super::deciding::deciding_reads;
use super::origin::{Cause, Origin, Step, Tracer};
use crate::cost::limits;
use crate::ir::{Body, GlobalId, InstId, Op, Operator, Value};
use crate::memory::{Span, base_of};
use crate::solver::{Fact, Loss, LossKind, Object, Solver, Store};
use crate::support::Cache;

/// What the solver knows of the object behind an argument.
pub(super) enum Contents {
    /// The caller makes the object, and all that the callee would decide by it is known. A decision tells the rest.
    Known,
    Lost(Origin),
    Unexplained,
}

enum Trail {
    To(ContextId, Value),
    /// The values that a `phi` merges. Some may only lead round a loop.
    AnyOf(Vec<Value>),
    End(Origin),
    Unexplained,
}

impl From<Option<Origin>> for Trail {
    fn from(origin: Option<Origin>) -> Self {
        origin.map_or(Self::Unexplained, Self::End)
    }
}

/// A part of an object, as one context numbers and measures it.
#[derive(Clone, Copy)]
struct Access {
    object: Object,
    /// `None` for all of it.
    span: Option<Span>,
}

pub(super) struct LossFinder<'a> {
    solver: Solver<'a>,
    tracer: &'a Tracer<'a>,
    contexts: Contexts<'a>,
    deciding: AHashMap<GlobalId, Rc<[InstId]>>,
    /// The results that each function stores through.
    initialized: AHashMap<GlobalId, AHashSet<InstId>>,
    /// Where the calls that have a decision start in the input.
    decided: &'a AHashSet<u32>,
    bindable: Cache<Point, bool>,
}

impl<'a> LossFinder<'a> {
    /// Needs a solver that records losses.
    pub(super) fn new(solver: Solver<'a>, tracer: &'a Tracer<'a>, decided: &'a AHashSet<u32>) -> Self {
        let (deciding, initialized, bindable) = Default::default();
        Self {
            solver,
            tracer,
            contexts: Contexts::new(solver, tracer.callers),
            deciding,
            initialized,
            decided,
            bindable,
        }
    }

    /// Why a load gives no constant.
    pub(super) fn of_load(&mut self, function: GlobalId, load: InstId) -> Option<Origin> {
        let point = self.contexts.point(function, load);
        match self.contexts.fact(point.context, Value::Inst(load)) {
            Fact::Varying => self.follow(point.context, Value::Inst(load)),
            Fact::Exact(_) => self.unbound(point.context),
            _ => None,
        }
    }

    pub(super) fn of_argument(&mut self, caller: GlobalId, call: InstId, argument: Value) -> Contents {
        let call = self.contexts.point(caller, call);
        let Some(pointer) = self.contexts.fact(call.context, argument).pointer() else {
            return self.follow(call.context, argument).map_or(Contents::Unexplained, Contents::Lost);
        };
        let Some(store) = self.store_at(call) else { return Contents::Unexplained };
        if store.escaped.contains(pointer.object) {
            return self.escape(call, pointer.object).map_or(Contents::Unexplained, Contents::Lost);
        }
        let has_constants =
            store.fields.iter().any(|field| field.object == pointer.object && field.fact.exact().is_some());
        let loss = match self.first_unknown_read(call, pointer.object) {
            Some(load) => self.follow(load.context, Value::Inst(load.inst)),
            None if !has_constants => self.unknown_field(call, Access { object: pointer.object, span: None }),
            None if self.is_given(call.context, pointer.object) => self.unbound(call.context),
            None => return Contents::Known,
        };
        loss.map_or(Contents::Unexplained, Contents::Lost)
    }

    fn body(&self, context: ContextId) -> &'a Body {
        &self.solver.program.module.bodies[self.contexts[context].function]
    }

    fn store_at(&self, point: Point) -> Option<&Store> {
        self.contexts[point.context].recording().stores.get(&point.inst)
    }

    fn is_given(&self, context: ContextId, object: Object) -> bool {
        object.0 < self.contexts[context].entry.objects
    }

    fn lost_at(&self, kind: LossKind, point: Point) -> Origin {
        self.tracer.lost(Loss::at(kind, self.contexts[point.context].function, point.inst))
    }

    fn escape(&self, point: Point, object: Object) -> Option<Origin> {
        Some(self.tracer.lost(self.store_at(point)?.losses.of_escape(object)?))
    }

    /// For what is constant in a context, which the function as it stands does not know.
    fn unbound(&self, context: ContextId) -> Option<Origin> {
        let mut call = self.contexts[context].call?;
        let mut cause = Cause::UnboundField;
        for _ in 0..limits::TRAIL_STEPS.get() {
            if self.decided.contains(&self.body(call.context)[call.inst].offset) {
                break;
            }
            let caller = &self.contexts[call.context];
            match caller.call.filter(|_| caller.entry.fields.iter().any(|field| field.fact.exact().is_some()))
            {
                Some(outer) => call = outer,
                None => {
                    if self.has_bindable_fields(call) {
                        cause = Cause::LateField;
                    }
                    break;
                }
            }
        }
        Some(self.tracer.origin(cause, self.contexts[call.context].function, Value::Inst(call.inst)))
    }

    /// Whether a call has a signature with fields, as the module now stands.
    fn has_bindable_fields(&self, call: Point) -> bool {
        let Some(described) = self.contexts[call.context].recording().calls.get(&call.inst) else {
            return false;
        };
        self.bindable
            .get(call, || !self.solver.fields_read(described.callee, &described.entry).fields.is_empty())
    }

    /// A deciding load from the object, or from one that it points to, that the call leaves unknown.
    fn first_unknown_read(&mut self, call: Point, object: Object) -> Option<Point> {
        let (evaluator, program) = (self.solver.model.evaluator, self.solver.program);
        let mut pending = vec![(call, vec![object])];
        for _ in 0..limits::SEARCHED_CALLEES.get() {
            let (call, objects) = pending.pop()?;
            let Some((context, objects)) = self.enter_with(call, objects) else { continue };
            let (function, body) = (self.contexts[context].function, self.body(context));
            let reads = self
                .deciding
                .entry(function)
                .or_insert_with(|| deciding_reads(evaluator, program, function).into());
            let is_followed = |&operand: &Value| {
                self.contexts.fact(context, operand).pointer().is_some_and(|to| objects.contains(&to.object))
            };
            let mut callees = Vec::new();
            for &inst in reads.iter().filter(|&&inst| {
                body[inst].operands.iter().take(limits::TRAIL_STEPS.count()).any(is_followed)
            }) {
                if body[inst].as_call().is_some() {
                    callees.push((Point { context, inst }, objects.clone()));
                } else if self.contexts.fact(context, Value::Inst(inst)) == Fact::Varying {
                    return Some(Point { context, inst });
                }
            }
            pending.extend(callees.into_iter().rev());
        }
        None
    }

    /// The context of a call, and its numbers for `objects` and for those that they point to.
    fn enter_with(&mut self, call: Point, mut objects: Vec<Object>) -> Option<(ContextId, Vec<Object>)> {
        let (store, described) =
            (self.store_at(call)?, self.contexts[call.context].recording().calls.get(&call.inst)?);
        let mut next = 0;
        while let Some(&holder) = objects.get(next) {
            for target in store
                .fields
                .iter()
                .filter(|field| field.object == holder)
                .filter_map(|field| field.fact.pointer())
            {
                if !objects.contains(&target.object) {
                    objects.push(target.object);
                }
            }
            next += 1;
        }
        let numbered = (0..).map(Object).zip(&described.passed);
        let inner =
            numbered.filter_map(|(inner, (outer, _))| objects.contains(outer).then_some(inner)).collect();
        Some((self.contexts.enter(call, described.callee)?, inner))
    }

    /// Why a value is neither a constant nor a pointer to a known object.
    fn follow(&mut self, context: ContextId, value: Value) -> Option<Origin> {
        let (mut pending, mut seen) = (vec![(context, value, None)], AHashSet::new());
        while let Some((context, value, mut allocator)) =
            pending.pop().filter(|_| seen.len() < limits::TRAIL_STEPS.count())
        {
            // By function, since each level of a recursion is another context.
            if !seen.insert((self.contexts[context].function, value)) {
                continue;
            }
            let trail = match (value, self.contexts.fact(context, value)) {
                (_, Fact::Exact(constant)) => {
                    self.tracer.variable(self.contexts[context].function, constant).into()
                }
                (Value::Param(position), Fact::Varying) => self.parameter(context, position),
                (Value::Inst(inst), Fact::Varying) => {
                    allocator = self.possible_allocator(Point { context, inst }).or(allocator);
                    self.result(Point { context, inst })
                }
                _ => Trail::Unexplained,
            };
            match trail {
                Trail::To(context, next) => pending.push((context, next, allocator)),
                Trail::AnyOf(values) => {
                    pending.extend(values.into_iter().rev().map(|next| (context, next, allocator)))
                }
                // What is reached from a parameter is more often an old object than a new one.
                Trail::End(origin) if matches!(value, Value::Param(_)) => return Some(origin),
                Trail::End(origin) => {
                    let context = self.solver.model.evaluator.context;
                    return Some(Origin {
                        allocator: allocator.map(|callee| context.shared_name(callee)),
                        ..origin
                    });
                }
                Trail::Unexplained => {}
            }
        }
        None
    }

    /// The callee of a call whose result is a pointer that the caller fills in, as it would a fresh object.
    fn possible_allocator(&mut self, call: Point) -> Option<GlobalId> {
        let (context, body) = (self.solver.model.evaluator.context, self.body(call.context));
        let (function, inst) = (self.contexts[call.context].function, &body[call.inst]);
        let callee =
            inst.named_callee(context).filter(|&callee| !context.name_of(callee).starts_with(b"llvm."))?;
        let is_unknown = self.solver.program.builtins.allocation_in(context, function, inst).is_none();
        let initialized = self.initialized.entry(function).or_insert_with(|| {
            let stores = body.insts().filter(|(_, inst)| matches!(inst.op, Op::Store(_)));
            stores.filter_map(|(_, store)| base_of(body, store.operands[1]).as_inst()).collect()
        });
        (context.types.is_pointer(inst.ty) && is_unknown && initialized.contains(&call.inst))
            .then_some(callee)
    }

    fn parameter(&self, context: ContextId, position: u32) -> Trail {
        let function = self.contexts[context].function;
        let Some(call) = self.contexts[context].call else {
            return Trail::End(self.tracer.origin(
                self.tracer.uncalled(function),
                function,
                Value::Param(position),
            ));
        };
        let argument = self.body(call.context)[call.inst].args()[position as usize];
        match self.contexts.fact(call.context, argument).pointer() {
            Some(pointer) => self.escape(call, pointer.object).into(),
            None => Trail::To(call.context, argument),
        }
    }

    fn result(&mut self, point: Point) -> Trail {
        let (context, function) =
            (self.solver.model.evaluator.context, self.contexts[point.context].function);
        let (body, program) = (self.body(point.context), self.solver.program);
        let inst = &body[point.inst];
        let fact = |&value: &Value| self.contexts.fact(point.context, value);
        let operands = &inst.operands[..inst.operands.len().min(limits::TRAIL_STEPS.count())];
        let has_object = operands.iter().any(|operand| fact(operand).pointer().is_some());
        let is_unknown =
            |value: &Value| matches!(value, Value::Inst(_) | Value::Param(_)) && fact(value) == Fact::Varying;
        match inst.op {
            Op::Load(_) if inst.is_plain_access() => self.load(point),
            Op::Phi | Op::Pure(Operator::Select) if has_object => {
                Trail::End(self.lost_at(LossKind::Merged, point))
            }
            Op::Phi if operands.iter().any(is_unknown) => {
                Trail::AnyOf(operands.iter().copied().filter(is_unknown).collect())
            }
            Op::Pure(Operator::GetElementPtr { .. })
                if self.solver.model.evaluator.is_data(fact(&operands[0])) =>
            {
                Trail::End(self.lost_at(LossKind::ReadAtUnknownOffset, point))
            }
            Op::Pure(Operator::GetElementPtr { .. }) if !has_object => Trail::To(point.context, operands[0]),
            Op::Pure(Operator::Int(_) | Operator::Cast(_)) if has_object => {
                Trail::End(self.lost_at(LossKind::UsedAsInteger, point))
            }
            Op::Pure(_) if has_object => Trail::End(self.lost_at(LossKind::UnfollowedOperation, point)),
            Op::Alloca { .. } => Trail::End(self.unfollowed(point)),
            Op::Call(_) if program.builtins.allocation_in(context, function, inst).is_some() => {
                Trail::End(self.unfollowed(point))
            }
            _ => {
                let ended = |cause| Trail::End(self.tracer.origin(cause, function, Value::Inst(point.inst)));
                match self.tracer.result(function, point.inst) {
                    Step::To(_, next) => Trail::To(point.context, next),
                    Step::End(Cause::HeapAddress(name)) => match name.as_str() {
                        "malloc" | "calloc" | "aligned_alloc" => ended(Cause::UnrecognizedAllocator(name)),
                        _ => ended(Cause::OpaqueResult(name)),
                    },
                    Step::End(cause @ (Cause::VaryingResult(_) | Cause::IndirectResult)) => {
                        let unexplained = ended(cause);
                        self.returned(point).unwrap_or(unexplained)
                    }
                    Step::End(cause) => ended(cause),
                }
            }
        }
    }

    /// Why an instruction that allocates makes no known object.
    fn unfollowed(&self, point: Point) -> Origin {
        let recording = self.contexts[point.context].recording();
        let objects = recording.makers.len() + usize::from(self.contexts[point.context].entry.objects);
        match recording.unfollowed {
            Some(loss) => self.tracer.lost(loss),
            None if objects >= limits::FOLLOWED_OBJECTS.count() => {
                self.lost_at(LossKind::Limit(limits::FOLLOWED_OBJECTS), point)
            }
            None => self.lost_at(LossKind::UnfollowedOperation, point),
        }
    }

    /// Goes on with what a defined callee returns.
    fn returned(&mut self, call: Point) -> Option<Trail> {
        let described = self.contexts[call.context].recording().calls.get(&call.inst)?;
        if let Some(limit) = described.limit {
            return Some(Trail::End(self.lost_at(LossKind::Limit(limit), call)));
        }
        let callee = described.callee;
        let context =
            self.contexts.enter(call, callee).unwrap_or_else(|| self.contexts.enter_blindly(call, callee));
        let (body, returns) = (self.body(context), &self.contexts[context].recording().returns);
        let mut objects = Vec::new();
        for &inst in returns.iter().take(limits::TRAIL_STEPS.count()) {
            let (point, result) = (Point { context, inst }, *body[inst].operands.first()?);
            match self.contexts.fact(context, result) {
                Fact::Varying => return Some(Trail::To(context, result)),
                Fact::Pointer(pointer) => match self.escape(point, pointer.object) {
                    Some(origin) => return Some(Trail::End(origin)),
                    None => objects.push((point, pointer.object)),
                },
                _ => {}
            }
        }
        let &(_, first) = objects.first()?;
        let &(other, _) = objects.iter().find(|&&(_, object)| object != first)?;
        Some(Trail::End(self.lost_at(LossKind::Merged, other)))
    }

    fn load(&self, point: Point) -> Trail {
        let (offsets, load) = (self.solver.model.offsets, &self.body(point.context)[point.inst]);
        let Some(pointer) = self.contexts.fact(point.context, load.operands[0]).pointer() else {
            return Trail::To(point.context, load.operands[0]);
        };
        match offsets.span(pointer.offset, offsets.size_of(load.ty)) {
            Some(span) => {
                self.unknown_field(point, Access { object: pointer.object, span: Some(span) }).into()
            }
            None => Trail::End(self.lost_at(LossKind::ReadAtUnknownOffset, point)),
        }
    }

    /// Looks in the log at `start`, and then in those of the calls that handed the object down.
    fn unknown_field(&self, start: Point, mut access: Access) -> Option<Origin> {
        let (model, mut point) = (self.solver.model, start);
        // An object goes to an unknown target because the target was lost, so an earlier loss says more.
        let mut consequence = None;
        for _ in 0..limits::TRAIL_STEPS.get() {
            let (Some(store), Access { object, span }) = (self.store_at(point), access) else { break };
            match store.losses.of_escape(object) {
                Some(escape) if escape.kind == LossKind::PassedToUnknownTarget => consequence = Some(escape),
                Some(escape) => return Some(self.tracer.lost(escape)),
                None => {}
            }
            let known = span.and_then(|span| store.touched(model, object, Some(span)).first().copied());
            if let Some(escape) = known.and_then(|field| store.losses.of_escape(field.fact.pointer()?.object))
            {
                return Some(self.tracer.lost(escape));
            } else if let (Some(field), None) = (known, consequence) {
                return match point != start && Some(field.span) == span {
                    true => self.unbound(start.context),
                    false => Some(self.lost_at(LossKind::Reinterpreted, start)),
                };
            }
            let mut writes = store.losses.of_writes(model, object, span);
            match writes.find(|write| span.is_some() || write.kind != LossKind::PathsDisagree) {
                Some(write) if write.kind == LossKind::PathsDisagree && consequence.is_some() => break,
                Some(write) => return Some(self.tracer.lost(write)),
                None if known.is_some() || !store.losses.has_all_writes(object) => break,
                None => {}
            }
            let context = &self.contexts[point.context];
            if let Some(own) = object.0.checked_sub(context.entry.objects) {
                let maker = context.recording().makers[usize::from(own)];
                let uninitialized = Loss::at(LossKind::Uninitialized, context.function, maker);
                return Some(self.tracer.lost(consequence.unwrap_or(uninitialized)));
            }
            point = context.call?;
            let (object, zero) =
                self.contexts[point.context].recording().calls[&point.inst].passed[usize::from(object.0)];
            access = Access { object, span: span.and_then(|span| model.offsets.moved(span, zero)) };
        }
        consequence.map(|escape| self.tracer.lost(escape))
    }
}
