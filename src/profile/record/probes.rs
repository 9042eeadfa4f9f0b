//! Puts the calls of the recorder into one body.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::deciding::is_scalar;
use super::fetches::Interpreter;
use super::runtime::{Routine, Routines};
use crate::analysis::{Cfg, is_only_returned};
use crate::cost::limits;
use crate::ir::{
    Access, BlockId, Body, CastOp, Context, Flags, GlobalId, Inst, InstId, Int, LocalName, Metadata, Op,
    Operands, Operator, Type, Value,
};
use crate::profile::format::{Kind, Probe};
use crate::profile::identity::{self, Edge};

/// What is recorded of one function.
pub(super) struct Plan<'a> {
    pub(super) function: GlobalId,
    /// Among those of the file.
    pub(super) number: u32,
    pub(super) name: u64,
    /// Where its counters start in the image.
    pub(super) first_counter: u64,
    pub(super) deciding: &'a AHashSet<Value>,
    pub(super) interpreter: Option<&'a Interpreter>,
}

/// How many counters a function has.
#[derive(Debug, Clone, Copy)]
pub(super) struct Counters {
    /// That of its calls, and those of its edges.
    pub(super) published: u64,
    pub(super) all: u64,
}

/// The slots in which an interpreter keeps where its guest is.
#[derive(Debug, Clone, Copy)]
struct Cursor {
    context: Value,
    address: Value,
    /// The counter of its guest instructions.
    quota: Value,
}

struct Writer<'a> {
    context: &'a Context,
    routines: &'a Routines,
    plan: &'a Plan<'a>,
    body: &'a mut Body,
    ordinals: AHashMap<Value, u32>,
    counters: u64,
    cursor: Option<Cursor>,
    /// The new list of the block that is being written.
    insts: Vec<InstId>,
    location: Option<Metadata>,
}

pub(super) fn insert(context: &Context, routines: &Routines, plan: &Plan<'_>, body: &mut Body) -> Counters {
    let (mut edges, ordinals) = (identity::edges(body), identity::ordered_values(body).zip(0..).collect());
    let returns = shared_returns(body);
    for edge in edges.iter_mut().filter(|edge| returns.contains(&edge.to)) {
        if body[edge.branch].op == Op::Switch {
            edge.to = split_edge(body, edge);
        }
    }
    let cfg = Cfg::new(body);
    let published = 1 + edges.len() as u64;
    let first_edges: AHashMap<_, _> =
        edges.iter().enumerate().rev().map(|(at, it)| (it.branch, 1 + at as u64)).collect();
    let wide = (1..)
        .zip(&edges)
        .filter(|(_, edge)| body[edge.branch].op != Op::CondBr && !returns.contains(&edge.to));
    let wide =
        wide.map(|(counter, &Edge { from, to, .. })| ((from, to), counter)).collect::<AHashMap<_, _>>();
    let roles = plan.interpreter.into_iter().flat_map(|it| {
        let lists = [(&it.fetches, Kind::Fetch), (&it.operands, Kind::Operand), (&it.steps, Kind::Step)];
        lists.into_iter().flat_map(|(insts, kind)| insts.iter().map(move |&inst| (inst, kind)))
    });
    let roles: AHashMap<_, _> = roles.collect();
    let mut writer = Writer {
        context,
        routines,
        plan,
        body,
        ordinals,
        // The next one takes the edges that have no counter.
        counters: published + 1,
        cursor: None,
        insts: Vec::new(),
        location: None,
    };
    for &block in cfg.reverse_postorder() {
        let old = writer.body[block].insts.clone();
        let is_leading = |inst: &Inst| inst.is_phi() || inst.is_pad() || matches!(inst.op, Op::Alloca { .. });
        let start = old.iter().take_while(|&&inst| is_leading(&writer.body[inst])).count();
        let last_call = tail_call(writer.body, block);
        writer.location = old.iter().find_map(|&inst| writer.body[inst].location);
        writer.insts.extend(&old[..start]);
        if block == writer.body.entry() {
            writer.entry();
        }
        let counters = cfg.predecessors(block).iter().map(|&from| (from, wide.get(&(from, block)).copied()));
        writer.arrival(&counters.collect_vec(), published);
        old[..start].iter().for_each(|&phi| writer.result(Value::Inst(phi)));
        for (at, &id) in old.iter().enumerate().skip(start) {
            writer.before(id, roles.get(&id).copied(), first_edges.get(&id).copied());
            writer.insts.push(id);
            match roles.get(&id) {
                Some(&kind @ (Kind::Fetch | Kind::Operand)) => writer.guest_load(id, kind),
                // A tail call must stay one.
                _ if last_call.is_some_and(|call| call <= at) => {}
                _ => writer.result(Value::Inst(id)),
            }
        }
        writer.body.block_mut(block).insts = std::mem::take(&mut writer.insts);
    }
    Counters { published, all: writer.counters }
}

fn tail_call(body: &Body, block: BlockId) -> Option<usize> {
    let mut insts = body.insts_in(block).enumerate();
    insts.position(|(at, (_, inst))| inst.as_call().is_some() && is_only_returned(body, block, at))
}

/// The blocks that a tail call goes on to. It would be none if they counted anything.
fn shared_returns(body: &Body) -> AHashSet<BlockId> {
    let callers = body.blocks().iter().filter(|&&block| tail_call(body, block).is_some());
    callers.flat_map(|&block| body.successors(block)).collect()
}

/// Puts a new block on an edge, and gives it.
fn split_edge(body: &mut Body, &Edge { from, branch, to, .. }: &Edge) -> BlockId {
    let between = body.create_block(LocalName::None);
    let jump = body.create_inst(Inst::new(Op::Br, Type::VOID, &[Value::Block(to)][..]));
    body.block_mut(between).insts.push(jump);
    body.append_block(between);
    for target in body.inst_mut(branch).operands.iter_mut().filter(|it| **it == Value::Block(to)) {
        *target = Value::Block(between);
    }
    for phi in body.phis(to).map(|(phi, _)| phi).collect_vec() {
        let (moved, kept): (Vec<_>, Vec<_>) = body[phi].pairs().partition(|&(_, block)| block == from);
        let pairs = kept.into_iter().chain([(moved[0].0, between)]);
        body.inst_mut(phi).operands = pairs.flat_map(|(value, block)| [value, Value::Block(block)]).collect();
    }
    between
}

impl Writer<'_> {
    fn entry(&mut self) {
        let calls = self.call(Routine::Count, &[self.word(self.plan.first_counter)]);
        if let Some(interpreter) = self.plan.interpreter {
            let pointer = self.context.pointer_to(Type::I64, 0);
            let [context, address] =
                [(); 2].map(|()| self.add(Op::Alloca { allocated: Type::I64, align: None }, pointer, &[]));
            let own = match interpreter.is_step {
                true => self.bits(Value::Const(self.context[self.plan.function].address)),
                false => self.word(1),
            };
            let start = self.call(Routine::Enter, &[own, calls]);
            let origin = self.call(Routine::Origin, &[start]);
            self.store(start, context);
            self.store(origin, address);
            self.cursor = Some(Cursor { context, address, quota: self.new_counter() });
        }
        (0..self.body.params().len() as u32).for_each(|position| self.result(Value::Param(position)));
    }

    /// Counts the edge from a `switch` or a computed `goto` that has led here. A phi tells which it was.
    fn arrival(&mut self, counters: &[(BlockId, Option<u64>)], spare: u64) {
        if counters.iter().any(|(_, counter)| counter.is_some()) {
            let entries =
                counters.iter().flat_map(|&(from, it)| [self.word(it.unwrap_or(spare)), Value::Block(from)]);
            let phi = self.body.create_inst(Inst::new(Op::Phi, Type::I64, entries.collect::<Operands>()));
            self.insts.insert(0, phi);
            self.count_edge(Value::Inst(phi));
        }
    }

    fn count_edge(&mut self, counter: Value) {
        let add = Op::Pure(Operator::Int(crate::ir::IntOp::Add));
        let index = self.add(add, Type::I64, &[counter, self.word(self.plan.first_counter)]);
        self.call(Routine::Count, &[index]);
        if let Some(cursor) = self.cursor {
            let probe = Probe { kind: Kind::Edge, is_address: false, ordinal: 0, function: self.plan.number };
            let context = self.load(cursor.context);
            self.call(Routine::Edge, &[self.word(probe.word()), context, counter, self.word(0)]);
        }
    }

    fn before(&mut self, id: InstId, role: Option<Kind>, first_edge: Option<u64>) {
        let inst = &self.body[id];
        let Some(&first) = inst.operands.first() else { return };
        let (is_branch, is_call) = (inst.op == Op::CondBr, inst.as_call().is_some());
        if let Some(edge) = first_edge.filter(|_| is_branch) {
            let select = Op::Pure(Operator::Select);
            let counter = self.add(select, Type::I64, &[first, self.word(edge), self.word(edge + 1)]);
            self.count_edge(counter);
        }
        if !is_call || !is_scalar(self.context, self.body.type_of(self.context, first)) {
            return;
        }
        if first.as_const().is_none() {
            self.sample(Kind::Callee, Value::Inst(id), first);
        }
        if let (Some(Kind::Step), Some(cursor)) = (role, self.cursor) {
            let probe = self.probe(Kind::Step, Value::Inst(id), false);
            let args = [probe, self.load(cursor.context), self.load(cursor.address), self.bits(first)];
            self.call(Routine::Step, &args);
        }
    }

    fn result(&mut self, value: Value) {
        if self.plan.deciding.contains(&value)
            && is_scalar(self.context, self.body.type_of(self.context, value))
        {
            self.sample(Kind::Value, value, value);
        }
    }

    fn sample(&mut self, kind: Kind, place: Value, value: Value) {
        let is_address = self.is_address(value);
        let largest = self.word(if is_address { u64::MAX } else { limits::RECORDED_NUMBER.get() });
        let args = [self.probe(kind, place, is_address), self.new_counter(), self.bits(value), largest];
        self.call(Routine::Value, &args);
    }

    fn guest_load(&mut self, load: InstId, kind: Kind) {
        let (value, pointer) = (Value::Inst(load), self.body[load].operands[0]);
        let fits = |value| is_scalar(self.context, self.body.type_of(self.context, value));
        let Some(cursor) = self.cursor.filter(|_| fits(value) && fits(pointer)) else { return };
        let (probe, context) = (self.probe(kind, value, self.is_address(value)), self.load(cursor.context));
        let word = self.bits(value);
        if kind == Kind::Operand {
            self.call(Routine::Operand, &[probe, context, word]);
            return;
        }
        let (from, address) = (self.load(cursor.address), self.bits(pointer));
        let function = self.word(self.plan.name);
        let next = self.call(Routine::Fetch, &[probe, function, cursor.quota, context, from, address, word]);
        self.store(next, cursor.context);
        self.store(address, cursor.address);
    }

    fn is_address(&self, value: Value) -> bool {
        self.context.types.is_pointer(self.body.type_of(self.context, value))
    }

    fn probe(&self, kind: Kind, place: Value, is_address: bool) -> Value {
        self.word(
            Probe { kind, is_address, ordinal: self.ordinals[&place], function: self.plan.number }.word(),
        )
    }

    fn new_counter(&mut self) -> Value {
        self.counters += 1;
        self.word(self.plan.first_counter + self.counters - 1)
    }

    fn word(&self, value: u64) -> Value {
        Value::Const(self.context.int(Int::from_u64(64, value)))
    }

    /// The program may never look at a value, so it may be undefined.
    fn bits(&mut self, value: Value) -> Value {
        let ty = self.body.type_of(self.context, value);
        let cast = if self.is_address(value) { CastOp::PtrToInt } else { CastOp::ZExt };
        let wide = if ty == Type::I64 {
            value
        } else {
            self.add(Op::Pure(Operator::Cast(cast)), Type::I64, &[value])
        };
        self.add(Op::Pure(Operator::Freeze), Type::I64, &[wide])
    }

    fn load(&mut self, slot: Value) -> Value {
        self.add(Op::Load(Access::default()), Type::I64, &[slot])
    }

    fn store(&mut self, value: Value, slot: Value) {
        self.add(Op::Store(Access::default()), Type::VOID, &[value, slot]);
    }

    fn call(&mut self, routine: Routine, args: &[Value]) -> Value {
        let Inst { op, ty, operands, .. } = self.routines.call(self.context, routine, args);
        self.add(op, ty, &operands)
    }

    fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = Inst { location: self.location, flags: Flags::empty(), ..Inst::new(op, ty, operands) };
        let inst = self.body.create_inst(inst);
        self.insts.push(inst);
        Value::Inst(inst)
    }
}
