//! Lays out the nodes of an unfolding as a body of their own, with the facts about its instructions.
//!
//! Nothing is folded here but branches. Every live value gets a phi wherever edges meet, and those that
//! merge only one value are then removed.

mod ends;
mod weights;

use ahash::AHashMap;
use itertools::Itertools;

use self::ends::Ending;
use crate::analysis::{Builtin, Cfg, has_own_memory, is_only_returned, remove_trivial_phis};
use crate::fold;
use crate::ir::{
    self, BlockId, Body, CallKind, GlobalId, Inst, InstId, LocalName, Op, Operands, Param, Tail, Value,
};
use crate::solver::Call;
use crate::solver::unfold::{Caller, End, FrameId, NodeId, Unfolding, reachable};
use crate::solver::{BodyFacts, EntryState, Evaluator, Fact, MemoryModel, Program, Solution};
use crate::specialize::stack::CallPath;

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
    /// The blocks at which an instruction of the program starts.
    pub(super) states: Vec<BlockId>,
}

/// What a terminator stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Branch,
    /// Or a computed `goto`, with its offset in the input.
    Switch(u32),
    /// An inlined call that names its callee.
    DirectCall,
    IndirectCall(GlobalId),
    /// The test of a guess, with the block for when that is wrong and no other is left.
    Test(Option<BlockId>),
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
    /// A tail call has become a jump to the unfolded function's own code.
    is_entered_again: bool,
    has_slots: bool,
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
            has_slots: unfolding
                .frames
                .iter()
                .any(|frame| program.shapes.landmarks(program.module, frame.function).has_stack_slots),
            is_entered_again: unfolding.frames[1..]
                .iter()
                .any(|frame| frame.function == unfolding.frames[0].function),
        };
        let order = reachable(&unfolding.nodes);
        writer.prepare(&order);
        order.iter().for_each(|&node| writer.node(node));
        let states = order
            .iter()
            .filter(|&&node| unfolding.nodes[node].is_state)
            .map(|node| writer.blocks[node].0)
            .collect_vec();
        let Writer { mut body, slots, facts: mut known, evaluated, mut calls, jumps, paths, .. } = writer;
        let start = body.entry();
        body.block_mut(start).insts.splice(0..0, slots.into_values().sorted());
        remove_trivial_phis(&mut body);
        let cfg = Cfg::new(&body);
        body.set_block_order(cfg.reverse_postorder().to_vec());
        // Most of the phis have gone again, and the plan keeps the body to its end.
        let moved = body.compact();
        known.iter_mut().for_each(|(inst, _)| *inst = moved.of(*inst));
        calls.iter_mut().for_each(|call| call.inst = moved.of(call.inst));
        let evaluated = evaluated.into_iter().map(|call| moved.of(call)).collect();
        let paths = paths.into_iter().map(|(call, path)| (moved.of(call), path)).collect();
        weights::favour_going_on(evaluator.context, &mut body, &cfg, &states);

        // Equal addresses may differ in provenance. Such a pointer folds loads, and is never replaced.
        let context = evaluator.context;
        let is_address = |constant| context.types.is_pointer(context.constants.ty(constant));
        let guesses_address = order.iter().any(|&id| {
            let visit = &unfolding.nodes[id].visit;
            visit.end == End::Tests && visit.cases.iter().any(|&it| is_address(it))
        });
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
        known.retain(|&(inst, fact)| body.contains(inst) && is_safe(fact));
        let facts = BodyFacts::stated(&body, entry, known, evaluated);
        Residual { body, solution: Solution::new(facts, calls, Fact::Varying), jumps, paths, states }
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
                return self.end(Ending { node: id, original, inst, copies, saved });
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
        let marks_shared_slot = (frame > 0 || self.is_entered_again)
            && self.program.builtins.of(context, inst) == Some(Builtin::LifetimeMarker);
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
                frames[frame].caller.map(|Caller { call, resume }| (resume.frame, call))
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
        if let Some(origin) = frames[frame].origin {
            inst.location = self.source(0)[origin].location;
        }
        if let Some(ir::Call { kind: CallKind::Plain(tail @ Some(Tail::May | Tail::Must)), .. }) =
            inst.as_call_mut()
        {
            if frames[frame].caller.is_some() {
                // The mark promised that the call leaves the slots of its own function alone, and no others.
                *tail = None;
            } else if !frames[frame].guarantees_tail_calls {
                *tail = Some(Tail::May);
            }
        }
        if let Some(ir::Call { kind: CallKind::Plain(tail @ None), .. }) = inst.as_call_mut()
            && self.was_tail_call(frame, original)
        {
            *tail = Some(Tail::May);
        }
        // The unwinder stops at a pad only for what it lists, so it must list what the pads further out do.
        let outer = |&catcher: &FrameId| frames[frames[catcher].caller?.resume.frame].catcher;
        for catcher in std::iter::successors(frames[frame].catcher.filter(|_| inst.is_pad()), outer) {
            let caller = frames[catcher].caller.expect("a catcher is called");
            let source = self.source(caller.resume.frame);
            let pad = &source[caller.pad(source).0];
            inst.operands.extend(pad.operands.iter().copied());
            inst.flags |= pad.flags;
        }
        inst
    }

    /// Whether LLVM would have made a call a jump, and may not now that helpers have brought their slots.
    fn was_tail_call(&self, frame: FrameId, call: InstId) -> bool {
        let (frames, source, program) = (&self.unfolding.frames, self.source(frame), self.program);
        let block = program.structure(frames[frame].function).uses.block_of(call);
        frames[frame].caller.is_none()
            && self.has_slots
            && !has_own_memory(self.evaluator.context, frames[frame].function, source)
            && source[block]
                .insts
                .iter()
                .position(|&it| it == call)
                .is_some_and(|index| is_only_returned(source, block, index))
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
}
