//! Lays out the nodes of an unfolding as a body of their own, with the facts about its instructions.
//!
//! Nothing is folded here but branches. Every live value gets a phi wherever edges meet, and those that
//! merge only one value are then removed.

use ahash::AHashMap;
use itertools::Itertools;

use crate::analysis::{Builtin, Cfg, remove_trivial_phis};
use crate::cost::limits;
use crate::fold;
use crate::ir::{
    BlockId, Body, CallKind, Const, GlobalId, Inst, InstId, IntPredicate, LocalName, Op, Operands, Operator,
    Param, Tail, Type, Value,
};
use crate::solver::Call;
use crate::solver::unfold::{End, FrameId, NodeId, Unfolding, along_edge, reachable};
use crate::solver::{BodyFacts, EntryState, Evaluator, Fact, MemoryModel, Program, Solution};
use crate::specialize::stack::CallPath;
use crate::text;

/// They say something of one loop trip or one call, of which there are now several or none.
const OUTDATED: [&str; 6] = [
    "llvm.loop",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
    "alias.scope",
    "noalias",
    "DIAssignID",
];

#[derive(Debug)]
pub(super) struct Residual {
    pub(super) body: Body,
    pub(super) solution: Solution,
    /// The blocks that end in something which the original does not have.
    pub(super) jumps: Vec<(BlockId, Jump)>,
    pub(super) paths: AHashMap<InstId, CallPath>,
}

/// What a terminator stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Branch,
    Switch,
    /// An inlined call that names its callee.
    DirectCall,
    IndirectCall(GlobalId),
    /// The test of a guess, with the block for when that is wrong.
    Test(BlockId),
}

struct Writer<'a> {
    unfolding: &'a Unfolding,
    program: &'a Program<'a>,
    evaluator: Evaluator<'a>,
    body: Body,
    /// For each node: its block, how many edges enter it, and its live values once those are known.
    blocks: AHashMap<NodeId, (BlockId, usize, Vec<Value>)>,
    /// One for all the calls of a function, since none of those holds another.
    slots: AHashMap<(GlobalId, InstId), InstId>,
    facts: Vec<(InstId, Fact)>,
    evaluated: Vec<InstId>,
    calls: Vec<Call>,
    jumps: Vec<(BlockId, Jump)>,
    paths: AHashMap<InstId, CallPath>,
}

/// The copies of the values of one frame, while a node is written.
type Copies = AHashMap<Value, Value>;

impl Residual {
    pub(super) fn new(
        unfolding: &Unfolding,
        program: &Program<'_>,
        model: MemoryModel<'_>,
        entry: &EntryState,
    ) -> Self {
        let evaluator = model.evaluator;
        let (body, blocks, slots, facts, evaluated, calls, jumps, paths) = Default::default();
        let mut writer = Writer {
            unfolding,
            program,
            evaluator,
            body,
            blocks,
            slots,
            facts,
            evaluated,
            calls,
            jumps,
            paths,
        };
        let order = reachable(&unfolding.nodes);
        writer.prepare(&order);
        order.iter().for_each(|&node| writer.node(node));
        let Writer { mut body, slots, facts: mut known, evaluated, mut calls, jumps, paths, .. } = writer;
        let start = body.entry();
        body.block_mut(start).insts.splice(0..0, slots.into_values().sorted());
        remove_trivial_phis(&mut body);
        body.set_block_order(Cfg::new(&body).reverse_postorder().to_vec());

        // Equal addresses may differ in provenance. Such a pointer folds loads, and is never replaced.
        let context = evaluator.context;
        let is_address = |constant| context.types.is_pointer(context.constants.ty(constant));
        let guesses_address =
            order.iter().any(|&id| matches!(unfolding.nodes[id].visit.end, End::Tests(it) if is_address(it)));
        let is_safe = |fact: Fact| {
            let is_function =
                |it| context.constants.as_global(it).is_some_and(|it| context[it].as_function().is_some());
            !guesses_address
                || fact.scalar().is_some_and(|it| !fold::holds_address(context, it) || is_function(it))
        };
        for call in calls.iter_mut().filter(|_| guesses_address) {
            let is_written = |position: u32| body[call.inst].args()[position as usize].as_const().is_some();
            call.entry = call.entry.restricted(model, |field, position, fact| {
                is_safe(fact) || (field.is_none() && is_written(position))
            });
        }
        known.retain(|&(_, fact)| is_safe(fact));
        let facts = BodyFacts::stated(&body, entry, known, evaluated);
        Residual { body, solution: Solution::new(facts, calls, Fact::Varying), jumps, paths }
    }
}

impl<'a> Writer<'a> {
    fn source(&self, frame: FrameId) -> &'a Body {
        &self.program.module.bodies[self.unfolding.frames[frame].function]
    }

    fn prepare(&mut self, order: &[NodeId]) {
        let (source, nodes) = (self.source(0), &self.unfolding.nodes);
        for &Param { ty, name } in source.params() {
            let name = if let LocalName::Text(it) = name {
                self.body.add_spelling(source.spelling(it))
            } else {
                name
            };
            self.body.add_param(Param { ty, name });
        }
        let entrances = order.iter().flat_map(|&id| &nodes[id].visit.next).counts();
        for id in order {
            let block = self.body.create_block(LocalName::None);
            self.body.append_block(block);
            let live = if *id == 0 { nodes[0].live.to_vec() } else { Vec::new() };
            self.blocks.insert(*id, (block, entrances.get(id).copied().unwrap_or(0), live));
        }
    }

    fn add(&mut self, block: BlockId, inst: Inst, fact: Fact) -> InstId {
        let id = self.body.create_inst(inst);
        self.body.block_mut(block).insts.push(id);
        self.facts.extend((fact != Fact::Varying).then_some((id, fact)));
        id
    }

    /// Hands the live values over along one edge, and returns the block that it goes to.
    fn edge(&mut self, from: BlockId, to: NodeId, values: Vec<Value>) -> Value {
        let context = self.evaluator.context;
        let (block, entrances, mut live) =
            self.blocks.remove(&to).expect("a node that is led to has a block");
        if entrances == 1 {
            live = values;
        } else {
            for (&value, &fact) in values.iter().zip(&self.unfolding.nodes[to].state.values).skip(live.len())
            {
                let phi = Inst::new(Op::Phi, self.body.type_of(context, value), Operands::new());
                live.push(Value::Inst(self.add(block, phi, fact)));
            }
            for (phi, value) in live.iter().filter_map(|it| it.as_inst()).zip(values) {
                self.body.inst_mut(phi).operands.extend([value, Value::Block(from)]);
            }
        }
        self.blocks.insert(to, (block, entrances, live));
        Value::Block(block)
    }

    fn node(&mut self, id: NodeId) {
        let node = &self.unfolding.nodes[id];
        let (frame, source) = (&self.unfolding.frames[node.point.frame], self.source(node.point.frame));
        let (block, _, mut saved) = self.blocks[&id].clone();
        let mut copies: Copies = node.live.iter().copied().zip(saved.drain(frame.saved..)).collect();
        let insts =
            source[node.point.block].insts[node.point.position as usize..].iter().zip(&node.visit.results);
        for (index, (&original, &fact)) in insts.enumerate() {
            let is_last = index + 1 == node.visit.results.len();
            if !is_last && self.is_dropped(node.point.frame, &source[original]) {
                continue;
            }
            let inst = self.copy(node.point.frame, original, &copies);
            if is_last {
                return self.end(id, (original, inst), copies, saved);
            }
            let copy = match inst.op {
                Op::Alloca { .. } => self.slot(frame.function, original, inst),
                _ => self.keep(id, original, inst, fact, block),
            };
            copies.insert(Value::Inst(original), Value::Inst(copy));
        }
    }

    fn is_dropped(&self, frame: FrameId, inst: &Inst) -> bool {
        let context = self.evaluator.context;
        let declares_scope = |callee| context.name_of(callee) == b"llvm.experimental.noalias.scope.decl";
        // A slot that one call has ended must be alive in the next, which need not start it.
        let marks_shared_slot =
            frame > 0 && self.program.builtins.of(context, inst) == Some(Builtin::LifetimeMarker);
        inst.is_phi()
            || inst.is_debug()
            || marks_shared_slot
            || inst.named_callee(context).is_some_and(declares_scope)
    }

    fn slot(&mut self, function: GlobalId, original: InstId, inst: Inst) -> InstId {
        *self.slots.entry((function, original)).or_insert_with(|| self.body.create_inst(inst))
    }

    fn keep(&mut self, node: NodeId, original: InstId, inst: Inst, fact: Fact, block: BlockId) -> InstId {
        let (visit, is_call) = (&self.unfolding.nodes[node].visit, inst.as_call().is_some());
        let copy = self.add(block, inst, fact);
        if is_call {
            let frames = &self.unfolding.frames;
            let outer = |&(frame, _): &(FrameId, InstId)| {
                frames[frame].caller.map(|(call, resume)| (resume.frame, call))
            };
            let path = std::iter::successors(Some((self.unfolding.nodes[node].point.frame, original)), outer);
            self.paths.insert(copy, path.map(|(frame, call)| (frames[frame].function, call)).collect());
            let call = visit.calls.iter().find(|call| call.inst == original);
            self.calls.extend(call.map(|call| Call { inst: copy, ..call.clone() }));
            self.evaluated.extend(visit.evaluated.contains(&original).then_some(copy));
        }
        copy
    }

    /// Its blocks are still the original's.
    fn copy(&self, frame: FrameId, original: InstId, copies: &Copies) -> Inst {
        let (context, frames) = (self.evaluator.context, &self.unfolding.frames);
        let mut inst = self.source(frame)[original].clone();
        inst.operands.iter_mut().for_each(|operand| *operand = self.value(frame, *operand, copies));
        inst.name = LocalName::None;
        inst.attachments = context.without_attachments(inst.attachments, &OUTDATED);
        if inst.as_call().is_some() {
            inst.attachments = context.without_attachments(inst.attachments, &["prof"]);
        }
        let callers = std::iter::successors(frames[frame].caller, |(_, resume)| frames[resume.frame].caller);
        if let Some((outermost, _)) = callers.last() {
            inst.location = self.source(0)[outermost].location;
            // The mark promised that the call leaves the slots of its own function alone, and no others.
            if let Some(call) =
                inst.as_call_mut().filter(|call| call.kind == CallKind::Plain(Some(Tail::May)))
            {
                call.kind = CallKind::Plain(None);
            }
        }
        inst
    }

    /// A slot is named as such, since lifetime markers take no phi.
    fn value(&self, frame: FrameId, original: Value, copies: &Copies) -> Value {
        let slot = |inst| self.slots.get(&(self.unfolding.frames[frame].function, inst));
        match original {
            Value::Const(_) | Value::Block(_) => original,
            Value::Inst(inst) if let Some(&slot) = slot(inst) => Value::Inst(slot),
            _ => copies[&original],
        }
    }

    /// `saved`, and the copies of what is live in `to`, a node of the same frame.
    fn live_in(
        &self,
        to: NodeId,
        saved: &[Value],
        copies: &Copies,
        source_of: impl Fn(Value) -> Value,
    ) -> Vec<Value> {
        let node = &self.unfolding.nodes[to];
        let live = node.live.iter().map(|&value| self.value(node.point.frame, source_of(value), copies));
        saved.iter().copied().chain(live).collect()
    }

    /// `inst` is the copy of the last instruction of the node.
    fn end(
        &mut self,
        id: NodeId,
        (original, inst): (InstId, Inst),
        mut copies: Copies,
        mut saved: Vec<Value>,
    ) {
        let (context, nodes, frames) =
            (self.evaluator.context, &self.unfolding.nodes, &self.unfolding.frames);
        let (node, block, result) = (&nodes[id], self.blocks[&id].0, Value::Inst(original));
        let (frame, next, location) = (node.point.frame, &node.visit.next, inst.location);
        let (source, structure) = (self.source(frame), self.program.structure(frames[frame].function));
        let fact = *node.visit.results.last().expect("a node runs an instruction");
        let follow = |writer: &mut Self, copies: &Copies, to: NodeId| {
            let edge = (node.point.block, nodes[to].point.block);
            let values =
                writer.live_in(to, &saved, copies, |value| along_edge(source, structure, edge, value));
            writer.edge(block, to, values)
        };
        let target = match node.visit.end {
            End::Kept => {
                let copy = self.keep(id, original, inst, fact, block);
                copies.insert(result, Value::Inst(copy));
                let targets = next.iter().map(|&to| follow(self, &copies, to)).collect_vec();
                let operands = self.body.inst_mut(copy).operands.iter_mut();
                return operands
                    .filter(|it| it.as_block().is_some())
                    .zip(targets)
                    .for_each(|(it, to)| *it = to);
            }
            End::Folded => {
                self.jumps.push((block, if inst.op == Op::Switch { Jump::Switch } else { Jump::Branch }));
                follow(self, &copies, next[0])
            }
            End::Enters => {
                let callee = &frames[nodes[next[0]].point.frame];
                let is_direct = inst.operands[0].as_const().is_some();
                self.jumps.push((
                    block,
                    if is_direct { Jump::DirectCall } else { Jump::IndirectCall(callee.function) },
                ));
                // The result has its place among the live values, which a return fills.
                copies.insert(result, Value::Const(context.poison(inst.ty)));
                saved.extend(callee.waiting.iter().map(|&value| self.value(frame, value, &copies)));
                let arg = |param: &Value| {
                    if let Value::Param(at) = *param { inst.args()[at as usize] } else { *param }
                };
                saved.extend(nodes[next[0]].live.iter().map(arg));
                self.edge(block, next[0], saved)
            }
            End::Returns => {
                let (call, resume) = frames[frame].caller.expect("only an inlined call returns to a node");
                if let Some(at) = nodes[next[0]].live.iter().position(|&it| it == Value::Inst(call)) {
                    saved[frames[resume.frame].saved + at] = inst.operands[0];
                }
                self.edge(block, next[0], saved)
            }
            End::Forks(_) | End::Tests(_) => {
                let (mut branch, results) = self.choice(id, inst, block);
                for (&to, value) in next.iter().zip(results) {
                    copies.insert(result, value);
                    let values = self.live_in(to, &saved, &copies, |value| value);
                    branch.operands.push(self.edge(block, to, values));
                }
                self.add(block, Inst { location, ..branch }, Fact::Varying);
                return;
            }
        };
        self.add(block, Inst { location, ..Inst::new(Op::Br, Type::VOID, &[target][..]) }, Fact::Varying);
    }

    /// The branch for a fork or a test, as yet without targets, and the result on each side.
    fn choice(&mut self, id: NodeId, inst: Inst, block: BlockId) -> (Inst, [Value; 2]) {
        let (context, visit, ty) = (self.evaluator.context, &self.unfolding.nodes[id].visit, inst.ty);
        let written = |constant: Const| Value::Const(fold::materialize(context, constant, ty));
        // A branch on poison is undefined, where the original only passed it on.
        let frozen = |writer: &mut Self, value: Value| {
            let freeze =
                Inst::new(Op::Pure(Operator::Freeze), writer.body.type_of(context, value), &[value][..]);
            Value::Inst(writer.add(block, freeze, Fact::Varying))
        };
        let branch = |condition| Inst::new(Op::CondBr, Type::VOID, &[condition][..]);
        match (visit.end, &inst.operands[..]) {
            (End::Forks(_), &[condition, a, b]) => (branch(frozen(self, condition)), [a, b]),
            (End::Forks(sides), operands) => (branch(frozen(self, operands[0])), sides.map(written)),
            (End::Tests(guess), _) => {
                let loaded = Value::Inst(self.add(block, inst, Fact::Varying));
                let operands = [frozen(self, loaded), written(guess)];
                let test = Inst::new(Op::Pure(Operator::ICmp(IntPredicate::Eq)), Type::I1, &operands[..]);
                let test = Value::Inst(self.add(block, test, Fact::Varying));
                self.jumps.push((block, Jump::Test(self.blocks[&visit.next[1]].0)));
                let attachments = text::with_branch_weights(context, [limits::ODDS_OF_A_GUESS.get(), 1]);
                let hit = if context.types.is_pointer(ty) { operands[0] } else { operands[1] };
                (Inst { attachments, ..branch(test) }, [hit, loaded])
            }
            _ => unreachable!("only a fork or a test makes a choice"),
        }
    }
}
