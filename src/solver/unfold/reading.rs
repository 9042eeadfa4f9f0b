//! A cheap look at what a function does with data that it is given. Nothing is concluded from it.
//!
//! It follows a value forward along its uses, through loads and into callees.

use std::cell::RefCell;
use std::collections::VecDeque;

use ahash::AHashMap;
use smallvec::SmallVec;

use super::memory::is_computed;
use crate::analysis::{Builtin, Builtins, Shapes};
use crate::cost::limits;
use crate::ir::{Body, GlobalId, InstId, IntOp, Module, Op, Operator, Value};
use crate::memory::base_of;
use crate::support::SlotSet;

/// What a test for the end of the data, a test for another value, and a computed call add to the breadth.
const END_TEST: u32 = 1;
const CASE: u32 = 2;
const COMPUTED_CALL: u32 = 16;

/// The bodies that a reading looks through, and what is known of them before any is solved.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Code<'a> {
    pub(crate) module: &'a Module,
    pub(crate) shapes: &'a Shapes,
    pub(crate) builtins: &'a Builtins,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reading {
    /// How many ways the data can send the code.
    pub(crate) breadth: u32,
    /// The function that has most of those ways, and how many.
    pub(crate) host: Option<(u32, GlobalId)>,
    /// The place that is read moves on, in a loop or a recursion.
    pub(crate) moves: bool,
    /// It does so in a loop of the function itself, and not only further down.
    pub(crate) loops: bool,
    /// The result follows from the data.
    pub(crate) returns: bool,
    /// A bit for each parameter in whose fields it leaves what it has read.
    pub(crate) filled: u32,
    /// Start-up code has built the data, so it is more likely a plan than text.
    pub(crate) is_built: bool,
}

/// Whether a value is the data, or says where that is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Address,
    Fetched,
}

#[derive(Debug, Default)]
pub(crate) struct Readings {
    /// By depth too, since a deeper look is cut short sooner.
    known: RefCell<AHashMap<(Parameter, u64), Reading>>,
    open: RefCell<Vec<Parameter>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Parameter {
    function: GlobalId,
    position: u32,
    stage: Stage,
}

/// The values that one look has followed.
struct Seen {
    /// For each stage.
    insts: [SlotSet<InstId>; 2],
    others: SmallVec<[(Value, Stage); 4]>,
}

impl Seen {
    fn new(body: &Body) -> Self {
        Self { insts: [body.inst_set(), body.inst_set()], others: SmallVec::new() }
    }

    fn contains(&self, value: Value, stage: Stage) -> bool {
        match value {
            Value::Inst(inst) => self.insts[stage as usize].contains(inst),
            _ => self.others.contains(&(value, stage)),
        }
    }

    /// Returns whether it is new.
    fn insert(&mut self, value: Value, stage: Stage) -> bool {
        match value {
            Value::Inst(inst) => self.insts[stage as usize].insert(inst),
            _ => (!self.contains(value, stage)).then(|| self.others.push((value, stage))).is_some(),
        }
    }
}

impl Reading {
    /// For a function that is said to be one.
    pub(crate) fn of_interpreter(function: GlobalId) -> Self {
        Self { breadth: COMPUTED_CALL, host: Some((COMPUTED_CALL, function)), moves: true, ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.breadth = self.breadth.saturating_add(other.breadth);
        self.host = [self.host, other.host].into_iter().flatten().max_by_key(|it| it.0);
        self.moves |= other.moves;
    }

    pub(crate) fn matters(self) -> bool {
        self.breadth > 0 || self.returns
    }

    pub(crate) fn fills(self) -> bool {
        self.filled != 0
    }

    /// What a call with this reading gives its caller: a result, and objects to load from.
    pub(crate) fn outputs(self, body: &Body, call: InstId) -> impl Iterator<Item = (Value, Stage)> {
        let args = (0..u32::BITS)
            .zip(body[call].args())
            .filter(move |(position, _)| self.filled >> position & 1 == 1);
        let result = self.returns.then_some((Value::Inst(call), Stage::Fetched));
        args.map(|(_, &arg)| (base_of(body, arg), Stage::Address)).chain(result)
    }

    pub(crate) fn is_interpreter(self) -> bool {
        self.moves
            && (self.host.is_some_and(|(breadth, _)| breadth > END_TEST + CASE)
                || (self.is_built && self.dispatches()))
    }

    /// The function that holds the dispatch, if one is known.
    pub(crate) fn host_or(self, function: GlobalId) -> GlobalId {
        self.host.map_or(function, |(_, host)| host)
    }

    /// Whether it tells more apart than a search for an end, or for one mark, does.
    pub(crate) fn dispatches(self) -> bool {
        self.breadth > END_TEST + CASE
    }
}

impl Readings {
    pub(crate) fn of_parameter(
        &self,
        code: Code<'_>,
        function: GlobalId,
        position: u32,
        stage: Stage,
    ) -> Reading {
        self.nested(code, Parameter { function, position, stage }, 0)
    }

    /// The same with a shorter look, for a callee that may be inlined.
    pub(crate) fn of_helper(
        &self,
        code: Code<'_>,
        function: GlobalId,
        position: u32,
        stage: Stage,
    ) -> Reading {
        let depth = limits::READING_DEPTH.get() - limits::NESTED_READERS.get();
        self.nested(code, Parameter { function, position, stage }, depth)
    }

    pub(crate) fn of_values(
        &self,
        code: Code<'_>,
        function: GlobalId,
        starts: Vec<(Value, Stage)>,
    ) -> Reading {
        let structure = code.shapes.structure(code.module, function);
        let is_repeated = |it: &(Value, Stage)| {
            it.0.as_inst().is_some_and(|it| !structure.runs_once(structure.uses.block_of(it)))
        };
        let moves = starts.iter().any(is_repeated);
        let reading = self.follow(code, function, starts, 0);
        Reading { moves: moves || reading.moves, loops: moves || reading.loops, ..reading }
    }

    /// Recursion is bounded by `depth`.
    fn nested(&self, code: Code<'_>, parameter: Parameter, depth: u64) -> Reading {
        let Parameter { function, position, stage } = parameter;
        if self.open.borrow().contains(&parameter) {
            return Reading { moves: true, ..Reading::default() };
        } else if depth > limits::READING_DEPTH.get()
            || position as usize >= code.module.bodies[function].params().len()
        {
            return Reading::default();
        } else if let Some(&known) = self.known.borrow().get(&(parameter, depth)) {
            return known;
        }
        self.open.borrow_mut().push(parameter);
        let reading = self.follow(code, function, vec![(Value::Param(position), stage)], depth);
        self.open.borrow_mut().pop();
        self.known.borrow_mut().insert((parameter, depth), reading);
        reading
    }

    fn follow(&self, code: Code<'_>, function: GlobalId, starts: Vec<(Value, Stage)>, depth: u64) -> Reading {
        let (context, body) = (&code.module.context, &code.module.bodies[function]);
        let structure = code.shapes.structure(code.module, function);
        let (mut reading, mut own, mut left) = (Reading::default(), 0, limits::READING_USES.count());
        let (mut seen, mut callees) = (Seen::new(body), Vec::new());
        // Breadth first, since the dispatch is near the fetch.
        let (given, mut pending) = (starts.first().map(|it| it.0), VecDeque::from(starts));
        while let Some((value, stage)) = pending.pop_front() {
            if let Value::Param(position) = value
                && given != Some(value)
            {
                reading.filled |= 1u32.checked_shl(position).unwrap_or(0);
            }
            let uses = if seen.insert(value, stage) { structure.uses.of(value) } else { &[] };
            for found in &uses[..uses.len().min(left)] {
                let (inst, result) = (&body[found.user], Value::Inst(found.user));
                let is_repeated = !structure.runs_once(structure.uses.block_of(found.user));
                let is_fetched = stage == Stage::Fetched;
                match (&inst.op, found.position) {
                    (Op::Load(_), _) => pending.push_back((result, Stage::Fetched)),
                    (Op::Switch, _) if is_fetched => own += CASE * (inst.operands.len() as u32 / 2 - 1),
                    (Op::Pure(Operator::ICmp(_)), _) if is_fetched => {
                        let is_zero = |it| it == context.zero(context.constants.ty(it));
                        own += inst.operands[1]
                            .as_const()
                            .map_or(0, |it| if is_zero(it) { END_TEST } else { CASE });
                    }
                    // A quantity, which is seldom a code.
                    (Op::Pure(Operator::ICmp(_) | Operator::Int(IntOp::Mul | IntOp::Xor)), _)
                        if is_fetched => {}
                    (Op::Pure(_) | Op::Phi, _) => {
                        let steps = matches!(inst.op, Op::Pure(Operator::GetElementPtr { .. }) | Op::Phi);
                        reading.loops |= steps && is_repeated;
                        pending.push_back((result, stage));
                    }
                    // A cursor in a variable. Constants have no list of uses.
                    (Op::Store(_), 0) if !is_fetched && inst.operands[1].as_const().is_some() => {
                        let is_new = seen.insert(inst.operands[1], stage);
                        let loads = body.insts().filter(|(_, load)| {
                            matches!(load.op, Op::Load(_)) && load.operands[0] == inst.operands[1]
                        });
                        if is_new {
                            pending.extend(loads.map(|(load, _)| (Value::Inst(load), Stage::Address)));
                            left = left.saturating_sub(structure.size as usize / 16);
                        }
                    }
                    (Op::Store(_), 0) => {
                        let object = base_of(body, inst.operands[1]);
                        let is_slot =
                            object.as_inst().is_some_and(|it| matches!(body[it].op, Op::Alloca { .. }));
                        let is_field = !is_computed(body, inst.operands[1]);
                        if let (Value::Param(position), true) = (object, is_field && is_fetched) {
                            reading.filled |= 1u32.checked_shl(position).unwrap_or(0);
                        } else if !is_fetched
                            || (is_slot
                                && (is_field || context.types.is_pointer(body.type_of(context, value))))
                        {
                            pending.push_back((object, Stage::Address));
                        }
                    }
                    (Op::IndirectBr, _) => own += COMPUTED_CALL,
                    (Op::Ret, _) => reading.returns = true,
                    (Op::Call(_), 0) => {
                        own += COMPUTED_CALL;
                        // A handler may go on to the next one itself.
                        let is_cursor = |&arg: &Value| seen.contains(base_of(body, arg), Stage::Address);
                        reading.loops |= inst.args().iter().any(is_cursor);
                    }
                    (Op::Call(_), position) => {
                        let callee =
                            inst.named_callee(context).filter(|&it| code.module.bodies.contains_key(it));
                        let Some(callee) = callee else {
                            let is_copied =
                                position == 2 && code.builtins.of(context, inst) == Some(Builtin::Copy);
                            pending
                                .extend(is_copied.then(|| (base_of(body, inst.operands[1]), Stage::Address)));
                            continue;
                        };
                        let inner = self.nested(
                            code,
                            Parameter { function: callee, position: position - 1, stage },
                            depth + 1,
                        );
                        if !callees.contains(&(callee, position)) {
                            callees.push((callee, position));
                            reading.add(inner);
                        }
                        reading.loops |= is_repeated && (inner.matters() || inner.fills());
                        pending.extend(inner.outputs(body, found.user));
                    }
                    _ => {}
                }
            }
            left = left.saturating_sub(uses.len());
        }
        reading.add(Reading {
            breadth: own,
            host: Some((own, function)),
            moves: reading.loops,
            ..Reading::default()
        });
        reading
    }
}
