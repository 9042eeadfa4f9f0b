//! A cheap look for code that may run a constant program. Only solving it can tell.

use std::cell::OnceCell;

use ahash::AHashMap;

use super::counters;
use crate::analysis::{Builtin, Structure, uses_address};
use crate::cost::limits;
use crate::fold::{self, Folded};
use crate::ir::{Body, Const, GlobalId, Inst, IntOp, Op, Operator, Type, Value};
use crate::memory::base_of;
use crate::solver::unfold::Counters;
use crate::solver::{EntryState, Evaluator, Fact, Program, Reading, Readings, Stage, Worth};
use crate::specialize::originals::Originals;

#[derive(Debug)]
pub(super) struct Suspects {
    /// What functions do with constant data that they, or their callees, name.
    own: AHashMap<GlobalId, Reading>,
    /// The counters and cursors in variables, each with what it probably starts as.
    pub(super) counters: Counters,
    /// Where in the text the last struct is defined.
    pub(super) last_type: u32,
}

impl Suspects {
    pub(super) fn new(originals: &Originals<'_>, readings: &Readings) -> Self {
        let (module, program, evaluator) = (originals.module, originals.program, originals.model.evaluator);
        let search = |function, body| Search {
            program,
            evaluator,
            body,
            structure: program.structure(function),
            makes_calls: OnceCell::new(),
        };
        let found = module.map_bodies(|function, _| {
            let (context, body) = (&module.context, &module.bodies[function]);
            let names_data = uses_address(context, function, body, |it| context[it].as_function().is_none());
            (function, if names_data { search(function, body).run() } else { Found::default() })
        });
        let counters = counters::first_values(evaluator, found.iter().flat_map(|it| &it.1.stores));
        let is_cursor =
            |address| counters.get(&address).is_some_and(|&first| evaluator.is_data(Fact::Exact(first)));
        let starts = found.into_iter().map(|(function, Found { mut starts, loads, .. })| {
            starts.extend(loads.into_iter().filter(|it| is_cursor(it.0)).map(|it| (it.1, Stage::Address)));
            (function, starts)
        });
        let starts = starts.filter(|it| !it.1.is_empty());
        let read = starts.map(|(function, starts)| (function, readings.of_values(program, function, starts)));
        let mut own: AHashMap<_, _> = read.filter(|it| it.1.matters()).collect();
        let mut helpers: AHashMap<_, _> =
            own.iter().filter(|it| !it.1.is_interpreter()).map(|(&a, &b)| (a, b)).collect();
        for _ in 0..limits::FETCH_DEPTH.get() {
            let callers = module.functions().filter(|it| {
                !helpers.is_empty()
                    && originals.graph.callees(it.0).any(|callee| helpers.contains_key(&callee))
            });
            let callers: Vec<_> = callers
                .map(|(function, _)| (function, through_helpers(originals, readings, function, &helpers)))
                .collect();
            helpers.clear();
            for (function, reading) in callers {
                let known = own.entry(function).or_default();
                known.add(reading);
                known.returns |= reading.returns;
                helpers.extend((known.matters() && !known.is_interpreter()).then_some((function, *known)));
            }
        }
        Self { own, counters, last_type: module.context.types.last_defined_at() }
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
        for &(position, fact) in passed {
            reading.is_built |= matches!(fact, Fact::Record(_));
            reading.add(readings.of_parameter(originals.program, function, position, Stage::Address));
        }
        Some(reading).filter(|it| it.breadth > 0)
    }
}

fn through_helpers(
    originals: &Originals<'_>,
    readings: &Readings,
    function: GlobalId,
    helpers: &AHashMap<GlobalId, Reading>,
) -> Reading {
    let program = originals.program;
    let (structure, mut reading, mut starts) = (program.structure(function), Reading::default(), Vec::new());
    for (id, inst) in originals.body(function).insts() {
        if let Some(&helper) =
            inst.named_callee(&program.module.context).and_then(|callee| helpers.get(&callee))
        {
            reading.breadth = reading.breadth.max(helper.breadth);
            reading.add(Reading { breadth: 0, ..helper });
            reading.moves |= !structure.runs_once(structure.uses.block_of(id));
            starts.extend(helper.returns.then_some((Value::Inst(id), Stage::Fetched)));
        }
    }
    let own = readings.of_values(program, function, starts);
    reading.add(own);
    Reading { returns: own.returns, ..reading }
}

#[derive(Debug, Default)]
struct Found {
    /// The values that point into constant data at a counter, and the slots that may hold such a pointer.
    starts: Vec<(Value, Stage)>,
    /// The pointers that are loaded from constant addresses.
    loads: Vec<(Const, Value)>,
    stores: Vec<counters::Stored>,
}

struct Search<'a> {
    program: &'a Program<'a>,
    evaluator: Evaluator<'a>,
    body: &'a Body,
    structure: &'a Structure,
    makes_calls: OnceCell<bool>,
}

impl Search<'_> {
    fn run(&self) -> Found {
        let (body, mut found) = (self.body, Found::default());
        for (id, inst) in body.insts() {
            let start = match (&inst.op, &inst.operands[..]) {
                (Op::Pure(Operator::GetElementPtr { .. }), [base, indices @ ..]) => {
                    let is_indexed = indices.iter().any(|it| it.as_const().is_none())
                        && self.is_data(base_of(body, *base));
                    (is_indexed && indices.iter().any(|&index| self.is_counter(index)))
                        .then_some(Value::Inst(id))
                }
                (Op::Phi, operands) if inst.ty != Type::I32 => {
                    let block = self.structure.uses.block_of(id);
                    let is_header = self.structure.loops.innermost(block) == Some(block);
                    (is_header && operands.iter().any(|&it| self.is_data(it))).then_some(Value::Inst(id))
                }
                (Op::Store(_), &[value, Value::Const(target)]) => {
                    found.stores.extend(counters::Stored::new(self.evaluator.context, body, target, value));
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

    /// Whether an index starts from a constant and goes round a loop, or is kept in memory and counted up.
    fn is_counter(&self, index: Value) -> bool {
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
        match start.as_inst().map(|it| &body[it]) {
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
            // A recursion over a table of nodes.
            None => *self.makes_calls.get_or_init(|| body.insts().any(|(_, it)| it.as_call().is_some())),
        }
    }
}
