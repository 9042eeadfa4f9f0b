//! Solves one body for one entry, with the contents of its objects.
//!
//! [`Walk`] says what one instruction does, with the transfer functions of the sparse solver for
//! values. [`sweep`] drives it with one state for each block, [`paths`] with one for each path, and
//! [`Stepper`] lets another driver keep several.

mod access;
mod calls;
mod flow;
mod paths;
mod pointers;
mod progress;
mod record;
mod stepper;
mod sweep;

use ahash::AHashMap;

pub(super) use self::paths::evaluate;
pub(super) use self::progress::Progress;
pub(crate) use self::record::Recording;
pub(super) use self::stepper::{Activation, Stepped, Stepper, Steps};
use super::numbers::Written;
use super::objects::{EntryState, MemoryModel, Nullness, Object, Objects, Pointer, Store, Summary, Writes};
use super::summaries::Summaries;
use super::{BodyFacts, Fact};
use crate::analysis::Structure;
use crate::cost::limits;
use crate::fold::FloatMode;
use crate::ir::{BlockId, Body, Flags, GlobalId, Inst, InstId, Op, Type, Value};

/// What holds in a function whenever it is called as an entry says.
#[derive(Debug)]
pub(crate) struct Solution {
    pub(crate) facts: BodyFacts,
    /// The calls to defined functions that can run, and pass something known or have a result.
    pub(crate) calls: Vec<Call>,
    /// What the function returns, unless that points to an object.
    pub(crate) result: Fact,
    /// The work that it took, in the function and in its callees.
    pub(crate) steps: u64,
    /// Only if [`MemoryModel::records_losses`].
    pub(crate) recording: Option<Box<Recording>>,
}

impl Solution {
    /// For facts that were not found by a walk.
    pub(crate) fn new(facts: BodyFacts, calls: Vec<Call>, result: Fact) -> Self {
        Self { facts, calls, result, steps: 0, recording: None }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) inst: InstId,
    pub(crate) callee: GlobalId,
    pub(crate) entry: EntryState,
}

/// The calls that a walk has met, in the order of their blocks and of their places in those.
#[derive(Debug, Default)]
pub(super) struct Calls(Vec<((u32, usize), Call)>);

impl Calls {
    fn set(&mut self, place: (u32, usize), call: Option<Call>) {
        match (self.0.binary_search_by_key(&place, |it| it.0), call) {
            (Ok(at), Some(call)) => self.0[at].1 = call,
            (Ok(at), None) => _ = self.0.remove(at),
            (Err(at), Some(call)) => self.0.insert(at, (place, call)),
            (Err(_), None) => {}
        }
    }

    fn into_list(self) -> Vec<Call> {
        // An answer is kept for long, so it gets no spare room.
        let mut list = Vec::with_capacity(self.0.len());
        list.extend(self.0.into_iter().map(|(_, call)| call));
        list
    }
}

/// For each object that a walk makes: the activation, the instruction, and which of its objects it is.
type Origins = Vec<(u32, InstId, u8)>;

/// The objects of a walk that are more than a stack slot.
#[derive(Debug, Default)]
struct Kinds {
    /// They outlive the call.
    heap: Objects,
    /// The slots in which a collector may replace a pointer.
    roots: Objects,
    /// Mere names for what a parameter points to. Each may be any object that has escaped.
    anonymous: Objects,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Driver {
    Sweep,
    Paths,
    /// It has facts only about the values that are live.
    Stepper,
}

/// What running an instruction reads and changes, beside the store.
struct Walk<'a, 'w> {
    summaries: &'w mut Summaries<'a>,
    model: MemoryModel<'a>,
    function: GlobalId,
    body: &'a Body,
    structure: &'a Structure,
    driver: Driver,
    /// It sets or tests the bits of integers, so that those are worth following.
    has_tags: bool,
    /// It makes objects that have final fields.
    constructs: bool,
    /// The running block does not end in `unreachable`.
    may_return: bool,
    /// On a path: which outcome of the running call is taken, and how many it turns out to have.
    outcome: usize,
    outcomes: usize,
    float_mode: FloatMode,
    /// Results that hold because of where the calls were redirected.
    pinned: &'w AHashMap<InstId, Fact>,
    follows_memory: bool,
    follows_calls: bool,
    /// How many objects the entry has.
    given: u8,
    /// Tells apart the objects of bodies that are walked together.
    activation: u32,
    facts: &'w mut BodyFacts,
    objects: &'w mut Origins,
    kinds: &'w mut Kinds,
    calls: &'w mut Calls,
    summary: &'w mut Summary,
    recording: Option<&'w mut Recording>,
}

impl<'a, 'w> Walk<'a, 'w> {
    fn new(
        summaries: &'w mut Summaries<'a>,
        function: GlobalId,
        driver: Driver,
        given: u8,
        pinned: &'w AHashMap<InstId, Fact>,
        facts: &'w mut BodyFacts,
        (objects, kinds, calls, summary): (&'w mut Origins, &'w mut Kinds, &'w mut Calls, &'w mut Summary),
    ) -> Self {
        let (program, model) = (summaries.program, summaries.model);
        Self {
            summaries,
            model,
            function,
            body: &program.module.bodies[function],
            structure: program.structure(function),
            driver,
            has_tags: program.interests.has_tags(function),
            constructs: driver != Driver::Stepper && !program.constructions.made_in(function).is_empty(),
            may_return: true,
            outcome: 0,
            outcomes: 1,
            float_mode: program.float_mode(function),
            pinned,
            follows_memory: program.follows_memory(function),
            follows_calls: true,
            given,
            activation: 0,
            facts,
            objects,
            kinds,
            calls,
            summary,
            recording: None,
        }
    }

    fn written(&self) -> Written<'a> {
        Written { context: self.model.evaluator.context, body: self.body, uses: &self.structure.uses }
    }

    fn is_doomed(&self, block: BlockId) -> bool {
        self.body[self.body.terminator(block)].op == Op::Unreachable
    }

    /// Takes in a write that the caller's exposed fields may suffer from too.
    #[inline]
    fn report(&mut self, writes: Writes) {
        if self.may_return {
            self.summary.writes = self.summary.writes.join(writes);
        }
    }

    #[inline]
    fn write_anywhere(&mut self, store: &mut Store) {
        store.suffer(self.model, Writes::Anywhere);
        self.report(Writes::Anywhere);
    }

    #[inline(always)]
    fn of(&self, value: Value) -> Fact {
        self.facts.of(self.model.evaluator, value)
    }

    /// The result of an instruction that is no phi, branch or return. `None` if it never returns.
    #[inline]
    fn step(
        &mut self,
        place: (u32, usize),
        (id, inst): (InstId, &Inst),
        store: &mut Store,
        unwinding: &mut Option<Store>,
    ) -> Option<Fact> {
        match inst.op {
            Op::Pure(_) => return Some(self.pure(inst, Some(store))),
            Op::Alloca { .. } if !inst.flags.intersects(Flags::INALLOCA | Flags::SWIFTERROR) => {
                self.lose_operands(&inst.operands, store);
                if let Some(object) = self.allocate(id, 0, inst.ty, store) {
                    return Some(Fact::Pointer(Pointer::start_of(object, Nullness::Never)));
                }
            }
            Op::Load(_) if inst.is_plain_access() => return Some(self.load(id, inst, store)),
            Op::Store(_) if inst.is_plain_access() => self.store(id, inst, store),
            Op::Switch => self.lose_operands(&inst.operands[..1], store),
            Op::Call(_) => {
                let result = self.call(place, id, store, unwinding);
                // What has escaped by now stays so if the call unwinds, or ends in `longjmp`.
                self.summary.touched = self.summary.touched.union(store.escaped);
                return result;
            }
            _ => {
                self.lose_operands(&inst.operands, store);
                self.write_anywhere(store);
            }
        }
        Some(Fact::Varying)
    }

    #[inline]
    fn lose_operands(&self, operands: &[Value], store: &mut Store) {
        operands
            .iter()
            .filter(|it| it.as_const().is_none())
            .for_each(|&operand| store.lose(self.of(operand)));
    }

    /// Starts the object that an instruction makes. `None` if it is not followed.
    fn allocate(&mut self, inst: InstId, index: u8, pointer: Type, store: &mut Store) -> Option<Object> {
        let origin = (self.activation, inst, index);
        let next = usize::from(self.given) + self.objects.len();
        let object = match self.objects.iter().position(|&it| it == origin) {
            Some(known) => Object(self.given + known as u8),
            None if next >= limits::FOLLOWED_OBJECTS.count() || !self.follows_memory => return None,
            None if !self.model.carries_pointers(pointer) => return None,
            None => {
                self.objects.push(origin);
                Object(next as u8)
            }
        };
        store.create(object);
        Some(object)
    }
}
