//! Runs single instructions of several bodies, for a driver that keeps the states itself.

use ahash::AHashMap;

use super::{Call, Calls, Driver, Kinds, Origins, Walk};
use crate::cost::limits;
use crate::ir::{GlobalId, Inst, InstId, Int, Op, Operator, Type, Value};
use crate::memory::Offset;
use crate::solver::evaluate::is_detachable;
use crate::solver::objects::{EntryState, Nullness, Pointer, Store, Summary};
use crate::solver::summaries::Summaries;
use crate::solver::{BodyFacts, Fact, is_copied_or_pinned};

/// One call of a function, among those that are walked together. None of them holds itself.
#[derive(Debug, Clone, Copy)]
pub(in crate::solver) struct Activation {
    pub(in crate::solver) number: u32,
    pub(in crate::solver) function: GlobalId,
}

#[derive(Debug)]
pub(in crate::solver) struct Stepped {
    pub(in crate::solver) result: Fact,
    /// For a call of a defined function.
    pub(in crate::solver) call: Option<Call>,
    /// It is a call that does nothing but return its known result.
    pub(in crate::solver) is_evaluated: bool,
    /// For the other edge of an `invoke`.
    pub(in crate::solver) unwinding: Option<Store>,
}

/// It holds the facts about values only while one block runs. Objects keep their numbers for good.
#[derive(Debug)]
pub(in crate::solver) struct Stepper {
    bodies: AHashMap<GlobalId, BodyFacts>,
    given: u8,
    objects: Origins,
    kinds: Kinds,
    calls: Calls,
    summary: Summary,
    pinned: AHashMap<InstId, Fact>,
}

/// A [`Stepper`] in one activation.
pub(in crate::solver) struct Steps<'a, 'w>(Walk<'a, 'w>);

impl Stepper {
    pub(in crate::solver) fn new(entry: &EntryState) -> Self {
        let (bodies, objects, kinds, calls, summary, pinned) = Default::default();
        Self { bodies, given: entry.objects, objects, kinds, calls, summary, pinned }
    }

    pub(in crate::solver) fn enter<'a, 'w>(
        &'w mut self,
        summaries: &'w mut Summaries<'a>,
        Activation { number, function }: Activation,
    ) -> Steps<'a, 'w> {
        let body = &summaries.program.module.bodies[function];
        let facts = self.bodies.entry(function).or_insert_with(|| BodyFacts::new(body, Fact::Varying));
        let tables = (&mut self.objects, &mut self.kinds, &mut self.calls, &mut self.summary);
        let walk = Walk::new(summaries, function, Driver::Stepper, self.given, &self.pinned, facts, tables);
        Steps(Walk { activation: number, follows_memory: true, ..walk })
    }
}

impl Steps<'_, '_> {
    pub(in crate::solver) fn facts(&self) -> &BodyFacts {
        self.0.facts
    }

    pub(in crate::solver) fn of(&self, value: Value) -> Fact {
        self.0.of(value)
    }

    pub(in crate::solver) fn set(&mut self, value: Value, fact: Fact) {
        self.0.facts.set(value, fact);
    }

    /// Needs an instruction that is no phi, branch or return. It may make an object only if `allocates`:
    /// one that runs again must not give its new object the number of one that is still in use.
    pub(in crate::solver) fn run(&mut self, id: InstId, allocates: bool, store: &mut Store) -> Stepped {
        let (walk, mut unwinding) = (&mut self.0, None);
        walk.follows_memory = allocates;
        // Nothing runs after a call that never returns, so anything may be said of it.
        let result = walk.step((0, 0), (id, &walk.body[id]), store, &mut unwinding);
        let result = result.filter(|&it| it != Fact::Unreached).unwrap_or(Fact::Varying);
        walk.facts.values[id] = result;
        let call = walk.calls.0.pop().map(|(_, call)| call);
        Stepped { result, call, is_evaluated: walk.facts.evaluated.remove(&id), unwinding }
    }

    /// The constant that a call of a defined function returns, if its arguments are constants that settle that.
    pub(in crate::solver) fn evaluated_result(&mut self, call: &Inst, callee: GlobalId) -> Option<Fact> {
        let context = self.0.model.evaluator.context;
        let declared = &context[callee].as_function()?.param_attrs;
        let is_plain = is_detachable(context, call)
            && call.as_call()?.function_type == context[callee].value_type
            && declared.len() == call.args().len()
            && !declared.iter().any(|&attrs| is_copied_or_pinned(context, attrs));
        is_plain.then_some(())?;
        let params = (0..).zip(call.args()).map(|(at, &arg)| Some((at, Fact::Exact(self.of(arg).exact()?))));
        let entry = EntryState { params: params.collect::<Option<_>>()?, ..EntryState::default() };
        self.0.summaries.constant_result(callee, &entry)
    }

    /// Needs a `getelementptr` that has just run. `base` is where its base may lie in a followed object.
    /// Gives the least and the greatest offset that it may lead to, going by how its indices are written.
    pub(in crate::solver) fn reach(&self, id: InstId, base: [Offset; 2]) -> Option<[Offset; 2]> {
        let (walk, offsets, step) = (&self.0, self.0.model.offsets, &self.0.body[id]);
        let Op::Pure(Operator::GetElementPtr { source }) = step.op else { return None };
        let bounds = |&index: &Value| match walk.of(index).exact() {
            Some(known) => {
                walk.model.evaluator.context.constants.as_int(known).map(|it| [it.clone(), it.clone()])
            }
            None => walk.written().at(index, id)?.bounds(),
        };
        let bounds: Vec<_> = step.operands[1..].iter().map(bounds).collect::<Option<_>>()?;
        // No product of such an index and a size wraps round.
        let is_small =
            |bound: &Int| bound.to_i64().is_some_and(|it| it.unsigned_abs() <= limits::FARTHEST_OFFSET.get());
        bounds.iter().flatten().all(is_small).then_some(())?;
        let ends = [0, 1].map(|end| {
            offsets.add(
                base[end],
                offsets.distance(source, &bounds.iter().map(|it| &it[end]).collect::<Vec<_>>()),
            )
        });
        Some(ends).filter(|ends| !ends.contains(&Offset::UNKNOWN))
    }

    /// Runs a store to a private object, at an offset within these bounds. False if it is none, and has not run.
    pub(in crate::solver) fn store_within(
        &mut self,
        inst: &Inst,
        [least, most]: [Offset; 2],
        store: &mut Store,
    ) -> bool {
        let (offsets, walk) = (self.0.model.offsets, &mut self.0);
        let Some(pointer) = store.tracked(walk.of(inst.operands[1])) else { return false };
        let size = offsets.size_of(walk.body.type_of(walk.model.evaluator.context, inst.operands[0]));
        let Some(span) = offsets.span(least, offsets.add(offsets.subtract(most, least), size)) else {
            return false;
        };
        // What is not overwritten stays, and may be read again.
        store.leak(walk.model, pointer.object, Some(span));
        walk.clobber(store, Pointer { offset: least, ..pointer }, offsets.length_of(span));
        store.lose(walk.of(inst.operands[0]));
        true
    }

    /// Takes in what a test has shown to be in memory.
    pub(in crate::solver) fn assume(&mut self, pointer: Fact, ty: Type, fact: Fact, store: &mut Store) {
        if let Some(pointer) = store.tracked(pointer) {
            self.0.clobber(store, pointer, self.0.model.offsets.size_of(ty));
            self.0.write(store, pointer.object, pointer.offset, ty, fact);
        }
    }

    /// A name for whatever a pointer parameter points to. Nothing is ever known of such an object.
    pub(in crate::solver) fn unknown_object(&mut self, position: u8, ty: Type, store: &mut Store) -> Fact {
        let first = self.0.body.terminator(self.0.body.entry());
        self.0.allocate(first, position, ty, store).map_or(Fact::Varying, |object| {
            store.escape(object);
            self.0.kinds.anonymous.insert(object);
            Fact::Pointer(Pointer::start_of(object, Nullness::Maybe))
        })
    }
}
