//! A cheap look for code that may run a constant program. Only solving it can tell.

use ahash::AHashMap;
use itertools::Itertools;

use super::counters;
use crate::analysis::{Builtin, Structure, uses_address};
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Body, Const, Context, GlobalId, Inst, InstId, IntOp, Op, Operator, Type, Value};
use crate::memory::base_of;
use crate::solver::unfold::Clues;
use crate::solver::{EntryState, Evaluator, Fact, Program, Reading, Readings, Stage, Worth};
use crate::specialize::originals::Originals;

#[derive(Debug)]
pub(super) struct Suspects {
    /// What functions do with constant data that they, or their callees, name.
    own: AHashMap<GlobalId, Reading>,
    pub(super) clues: Clues,
    /// Where in the text the last struct is defined.
    pub(super) last_type: u32,
}

impl Suspects {
    pub(super) fn new(originals: &Originals<'_>, readings: &Readings) -> Self {
        let (module, program, evaluator) = (originals.module, originals.program, originals.model.evaluator);
        let found = module.map_bodies(|function, body| {
            let names_data = uses_address(&module.context, function, body, |it| {
                module.context[it].as_function().is_none()
            });
            (function, if names_data { Search::new(originals, function).run() } else { Found::default() })
        });
        let counters = counters::first_values(originals, found.iter().flat_map(|it| &it.1.stores));
        let is_cursor =
            |address| counters.get(&address).is_some_and(|firsts| evaluator.is_data(Fact::Exact(firsts[0])));
        let mut own = AHashMap::new();
        let mut helpers = Helpers::default();
        for (function, Found { mut starts, loads, is_counted, choices, .. }) in found {
            let indexed = starts.len();
            starts.extend(loads.into_iter().filter(|it| is_cursor(it.0)).map(|it| (it.1, Stage::Address)));
            let is_counted = is_counted || starts.len() > indexed;
            let chosen = readings.of_values(program.code(), function, choices);
            let mut reading = readings.of_values(program.code(), function, starts);
            // A callee that has the loop gets a clone for what it is passed.
            reading.moves &= reading.loops || calls_itself(originals, function);
            if chosen.is_interpreter() {
                reading.add(chosen);
            }
            if reading.matters() || reading.fills() {
                own.insert(function, reading);
                helpers.add(originals, function, Helper { reading, is_counted });
            }
        }
        for _ in 0..limits::FETCH_DEPTH.get() {
            let known = std::mem::take(&mut helpers);
            for (function, _) in
                module.functions().filter(|&(function, _)| known.may_serve(originals, function))
            {
                let Some(found) = known.through(originals, readings, function) else { continue };
                let reading = own.entry(function).or_default();
                reading.add(found.reading);
                reading.returns |= found.reading.returns;
                reading.filled |= found.reading.filled;
                helpers.add(originals, function, Helper { reading: *reading, ..found });
            }
        }
        let readers =
            own.iter().filter(|(_, reading)| !reading.is_interpreter()).map(|(&function, _)| function);
        let named =
            originals.policy.request.iter().flat_map(|it| it.state.iter().map(|name| (it.function, name)));
        let state = named.flat_map(|(function, name)| {
            crate::text::values_named(originals.body(function), name).map(move |it| (function, it))
        });
        let clues = Clues { counters, readers: readers.collect(), state: state.collect() };
        Self { own, clues, last_type: module.context.types.last_defined_at() }
    }

    pub(super) fn names_program(&self, function: GlobalId) -> bool {
        self.own.get(&function).is_some_and(|reading| reading.is_interpreter())
    }

    /// What a function does with the data that it names, and that a call passes it, if that may be a program.
    pub(super) fn reading(
        &self,
        originals: &Originals<'_>,
        readings: &Readings,
        function: GlobalId,
        entry: &EntryState,
    ) -> Option<Reading> {
        let is_data = |fact| originals.model.evaluator.is_data(fact);
        let holds_data = entry.fields.iter().any(|it| is_data(it.fact));
        let passed = entry.params.iter().filter(|it| {
            is_data(it.1) || it.1.pointer().is_some_and(|it| holds_data || entry.is_table(it.object))
        });
        let mut reading = self.own.get(&function).copied().unwrap_or_default();
        if self.clues.state.iter().any(|&(owner, _)| owner == function) {
            reading.add(Reading::of_interpreter(function));
        }
        for &(position, fact) in passed {
            reading.is_built |= matches!(fact, Fact::Record(_));
            reading.add(readings.of_parameter(originals.program.code(), function, position, Stage::Address));
        }
        Some(reading).filter(|it| it.breadth > 0)
    }
}

/// Directly, or through one helper.
pub(super) fn calls_itself(originals: &Originals<'_>, function: GlobalId) -> bool {
    let calls = |caller| originals.graph.callees(caller).any(|callee| callee == function);
    calls(function) || originals.graph.callees(function).unique().any(calls)
}

/// A function that reads constant data of its own, but has no loop over it.
#[derive(Debug, Clone, Copy)]
struct Helper {
    reading: Reading,
    /// It has its own counter. Otherwise it reads where it is told to.
    is_counted: bool,
}

#[derive(Debug, Default)]
struct Helpers {
    by_name: AHashMap<GlobalId, Helper>,
    /// Those that may be called through a pointer.
    by_type: AHashMap<Type, Helper>,
}

impl Helpers {
    fn add(&mut self, originals: &Originals<'_>, function: GlobalId, helper: Helper) {
        let reading = helper.reading;
        if !reading.is_interpreter() && (reading.matters() || reading.fills()) {
            self.by_name.insert(function, helper);
            if reading.returns && originals.model.evaluator.references.escapes(function) {
                self.by_type.entry(originals.module.context[function].value_type).or_insert(helper);
            }
        }
    }

    fn of_call(&self, context: &Context, call: &Inst) -> Option<Helper> {
        match call.named_callee(context) {
            Some(callee) => self.by_name.get(&callee).copied(),
            None => self.by_type.get(&call.as_call()?.function_type).copied(),
        }
    }

    fn may_serve(&self, originals: &Originals<'_>, function: GlobalId) -> bool {
        let calls = || originals.program.shapes.landmarks(originals.module, function).calls.iter();
        (!self.by_name.is_empty()
            && originals.graph.callees(function).any(|callee| self.by_name.contains_key(&callee)))
            || (!self.by_type.is_empty() && calls().any(|call| call.callee.as_const().is_none()))
    }

    /// What a function does with the data that its helpers read.
    fn through(&self, originals: &Originals<'_>, readings: &Readings, function: GlobalId) -> Option<Helper> {
        let (search, program) = (Search::new(originals, function), originals.program);
        let (mut reading, mut starts, mut is_counted) = (None::<Reading>, Vec::new(), false);
        for mark in &program.shapes.landmarks(originals.module, function).calls {
            let call = &search.body[mark.inst];
            let Some(helper) = self.of_call(&originals.module.context, call) else { continue };
            let index = call.args().iter().map(|&arg| search.index(arg)).max();
            let index = if helper.is_counted { Index::Counter } else { index.unwrap_or(Index::Unknown) };
            if index == Index::Unknown {
                continue;
            }
            let reading = reading.get_or_insert_default();
            reading.breadth = reading.breadth.max(helper.reading.breadth);
            reading.add(Reading { breadth: 0, ..helper.reading });
            reading.moves |= !search.structure.runs_once(mark.block);
            is_counted |= index == Index::Counter;
            starts.extend(helper.reading.outputs(search.body, mark.inst));
        }
        let (mut reading, own) = (reading?, readings.of_values(program.code(), function, starts));
        reading.add(Reading { moves: own.loops || (own.moves && calls_itself(originals, function)), ..own });
        Some(Helper { reading: Reading { returns: own.returns, filled: own.filled, ..reading }, is_counted })
    }
}

/// Where an index into constant data comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Index {
    /// Data that is only known at run time, as when a character's class is looked up.
    Unknown,
    Parameter,
    Counter,
}

#[derive(Debug, Default)]
struct Found {
    /// The values that point into constant data at a counter, and the slots that may hold such a pointer.
    starts: Vec<(Value, Stage)>,
    /// Whether any of those has an index that is no parameter.
    is_counted: bool,
    /// The values that are one of several addresses of constant data.
    choices: Vec<(Value, Stage)>,
    /// The pointers that are loaded from constant addresses.
    loads: Vec<(Const, Value)>,
    stores: Vec<counters::Stored>,
}

struct Search<'a> {
    program: &'a Program<'a>,
    evaluator: Evaluator<'a>,
    body: &'a Body,
    structure: &'a Structure,
    function: GlobalId,
}

impl<'a> Search<'a> {
    fn new(originals: &Originals<'a>, function: GlobalId) -> Self {
        let (program, evaluator) = (originals.program, originals.model.evaluator);
        Self {
            program,
            evaluator,
            body: originals.body(function),
            structure: program.structure(function),
            function,
        }
    }

    fn run(&self) -> Found {
        let (body, mut found) = (self.body, Found::default());
        for (id, inst) in body.insts() {
            let start = match (&inst.op, &inst.operands[..]) {
                (Op::Pure(Operator::GetElementPtr { .. }), [base, indices @ ..]) => {
                    let is_indexed = indices.iter().any(|it| it.as_const().is_none())
                        && self.is_data(base_of(body, *base));
                    match indices.iter().filter(|_| is_indexed).map(|&index| self.index(index)).max() {
                        Some(Index::Counter) => Some(Value::Inst(id)),
                        Some(Index::Parameter) => {
                            found.starts.push((Value::Inst(id), Stage::Address));
                            None
                        }
                        Some(Index::Unknown) | None => None,
                    }
                }
                (Op::Phi | Op::Pure(Operator::Select), operands)
                    if inst.ty != Type::I32 && operands.iter().any(|&it| self.is_data(it)) =>
                {
                    let block = self.structure.uses.block_of(id);
                    let is_cursor = inst.is_phi() && self.structure.loops.innermost(block) == Some(block);
                    let is_read = |user: InstId| match body[user].op {
                        Op::Phi => {
                            self.structure.loops.innermost(self.structure.uses.block_of(user)).is_some()
                        }
                        Op::Call(_) => {
                            self.structure.size <= limits::CHOOSING_CALLER.get()
                                && body[user]
                                    .named_callee(self.evaluator.context)
                                    .is_some_and(|it| self.program.module.bodies.contains_key(it))
                        }
                        ref op => matches!(op, Op::Pure(Operator::GetElementPtr { .. })),
                    };
                    if !is_cursor && self.structure.uses.of(Value::Inst(id)).iter().any(|it| is_read(it.user))
                    {
                        found.choices.push((Value::Inst(id), Stage::Address));
                    }
                    is_cursor.then_some(Value::Inst(id))
                }
                (Op::Store(_), &[value, Value::Const(target)]) => {
                    found.stores.extend(counters::Stored::new(
                        self.evaluator.context,
                        (self.function, body),
                        target,
                        value,
                    ));
                    None
                }
                (Op::Load(_), &[Value::Const(source)])
                    if self.evaluator.context.types.is_pointer(inst.ty) =>
                {
                    if let Folded::Value(source) = fold::canonical(self.evaluator.context, source) {
                        found.loads.push((source, Value::Inst(id)));
                    }
                    None
                }
                (Op::Store(_), &[value, target]) if self.is_data(value) => {
                    Some(base_of(body, target)).filter(|&object| self.is_slot(object))
                }
                // An initializer, or a constructor.
                (Op::Call(_), &[_, target, source, ..])
                    if self.is_slot(target) && self.is_data(source) && self.keeps(inst) =>
                {
                    Some(target)
                }
                _ => None,
            };
            found.is_counted |= start.is_some();
            found.starts.extend(start.map(|start| (start, Stage::Address)));
        }
        found
    }

    fn is_data(&self, value: Value) -> bool {
        let context = self.evaluator.context;
        let pointer = value.as_const().filter(|&it| context.types.is_pointer(context.constants.ty(it)));
        pointer.is_some_and(|it| matches!(fold::canonical(context, it), Folded::Value(it) if self.evaluator.is_data(Fact::Exact(it))))
    }

    /// Whether a call may put its second argument, or what that points to, in its first.
    fn keeps(&self, call: &Inst) -> bool {
        let (context, program) = (self.evaluator.context, self.program);
        program.builtins.of(context, call) == Some(Builtin::Copy)
            || call
                .named_callee(context)
                .is_some_and(|it| program.interests.worth(it, 1).contains(Worth::HANDED_BACK))
    }

    fn is_slot(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|it| matches!(self.body[it].op, Op::Alloca { .. }))
    }

    /// A counter starts from a constant and goes round a loop, or is kept in memory and counted up.
    fn index(&self, index: Value) -> Index {
        let body = self.body;
        let inner = |value: &Value| {
            use IntOp::{Add, And, Mul, Shl, Sub};
            let inst = &body[value.as_inst()?];
            let passes =
                matches!(inst.op, Op::Pure(Operator::Cast(_) | Operator::Int(Add | And | Sub | Mul | Shl)));
            inst.operands.iter().copied().find(|it| passes && it.as_const().is_none())
        };
        let start = std::iter::successors(Some(index), inner)
            .take(limits::STEPS_TO_A_COUNTER.count())
            .last()
            .unwrap_or(index);
        let users = |value| {
            self.structure
                .uses
                .of(value)
                .iter()
                .take(4 * limits::STEPS_TO_A_COUNTER.count())
                .map(|it| (it.user, &body[it.user]))
        };
        let is_stored = |sum| users(Value::Inst(sum)).any(|(_, it)| matches!(it.op, Op::Store(_)));
        let is_counter = match start.as_inst().map(|it| &body[it]) {
            Some(phi @ Inst { op: Op::Phi, .. }) => {
                phi.operands.iter().any(|it| !matches!(it, Value::Inst(_) | Value::Block(_)))
            }
            Some(load @ Inst { op: Op::Load(_), .. }) => {
                let is_in_slot = self.is_slot(base_of(body, load.operands[0])) && load.ty != Type::I8;
                load.operands[0].as_const().is_some()
                    || is_in_slot
                    || users(start)
                        .any(|(id, it)| it.op == Op::Pure(Operator::Int(IntOp::Add)) && is_stored(id))
            }
            Some(inst) => inst.named_callee(self.evaluator.context).is_some(),
            None if matches!(start, Value::Param(_)) => return Index::Parameter,
            None => false,
        };
        if is_counter { Index::Counter } else { Index::Unknown }
    }
}
