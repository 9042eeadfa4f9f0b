//! Gives blocks copies that lead to each other or back to the originals, and repairs SSA form.
//!
//! Each edge that it makes stands for an edge of the original, or runs a block again that has no effect. So every
//! path does what some path did before, whichever copies it goes through. A copy that assumes a value is entered
//! only by the test for that value.

use ahash::AHashMap;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::{Cfg, Dominators, SsaBuilder};
use crate::ir::{
    AttrKind, BlockId, Body, CallKind, Const, Context, Flags, Inst, InstId, IntPredicate, LocalName, Op,
    Operands, Operator, Type, Value,
};
use crate::text;

/// They say something of one trip of a loop, and a copy may lead to its original in the next.
const OF_ONE_TRIP: [&str; 4] =
    ["llvm.access.group", "llvm.mem.parallel_loop_access", "alias.scope", "noalias"];

/// A position among the replicas.
pub(crate) type ReplicaId = usize;

#[derive(Debug, Clone)]
pub(crate) struct Replica {
    pub(crate) block: BlockId,
    /// What a test has shown of a value, on every way here.
    pub(crate) assumed: Option<(Value, Const)>,
    pub(crate) exit: Exit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Original(BlockId),
    Replica(ReplicaId),
}

#[derive(Debug, Clone)]
pub(crate) enum Exit {
    /// The block's own terminator, with a target and perhaps a weight for each successor.
    Own { targets: Vec<Target>, weights: Option<Vec<u64>> },
    /// In place of a jump or a computed `goto`.
    Tests { value: Value, cases: Vec<Case>, otherwise: Target, misses: u64 },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Case {
    pub(crate) constant: Const,
    pub(crate) weight: u64,
    pub(crate) replica: ReplicaId,
}

impl Exit {
    pub(crate) fn jump(replica: ReplicaId) -> Self {
        Self::Own { targets: vec![Target::Replica(replica)], weights: None }
    }

    /// All but those of its cases.
    pub(crate) fn other_targets(&mut self) -> &mut [Target] {
        match self {
            Self::Own { targets, .. } => targets,
            Self::Tests { otherwise, .. } => std::slice::from_mut(otherwise),
        }
    }
}

impl Replica {
    /// For a list in which this many others have been put ahead of it and of those that it names.
    pub(crate) fn shifted(&self, others: usize) -> Self {
        let mut replica = self.clone();
        for target in replica.exit.other_targets() {
            if let Target::Replica(id) = target {
                *id += others;
            }
        }
        if let Exit::Tests { cases, .. } = &mut replica.exit {
            cases.iter_mut().for_each(|case| case.replica += others);
        }
        replica
    }
}

/// Whether a block may have a copy, beside other copies that it does not dominate.
pub(crate) fn may_replicate(context: &Context, body: &Body, block: BlockId) -> bool {
    const SINGULAR: [AttrKind; 3] = [AttrKind::Convergent, AttrKind::NoDuplicate, AttrKind::ReturnsTwice];
    let has_no_phi = |ty: Type| {
        ty == Type::TOKEN
            || context.types.is_target(ty)
            || *context.types.kind(ty) == crate::ir::TypeKind::X86Amx
    };
    body.insts_in(block).all(|(_, inst)| {
        let is_plain_call = |call: &crate::ir::Call| {
            call.kind != CallKind::CallBr
                && call.bundles.iter().all(|it| context.symbols.get(it.tag) != b"funclet")
                && !SINGULAR.iter().any(|&kind| inst.call_has_attr(context, kind))
                && inst.args().iter().all(|arg| arg.as_block().is_none())
        };
        !inst.is_pad()
            && !matches!(inst.op, Op::Alloca { .. })
            && !has_no_phi(inst.ty)
            && inst.as_call().is_none_or(is_plain_call)
    })
}

/// Starts a new block at each of some instructions, none of which is a phi or a pad. The slots of the frame stay
/// in the entry block, and all else leaves it.
pub(crate) fn split_blocks(body: &mut Body, starts_block: impl Fn(InstId) -> bool) {
    let is_slot = |inst: &Inst| {
        matches!(inst.op, Op::Alloca { .. })
            && !inst.flags.contains(Flags::INALLOCA)
            && inst.operands.iter().all(|it| it.as_const().is_some())
    };
    let (mut order, mut last_pieces) = (Vec::new(), AHashMap::new());
    for block in body.blocks().to_vec() {
        let is_entry = order.is_empty();
        let insts = std::mem::take(&mut body.block_mut(block).insts);
        let (slots, rest): (Vec<_>, Vec<_>) =
            insts.into_iter().partition(|&id| is_entry && is_slot(&body[id]));
        body.block_mut(block).insts = slots;
        order.push(block);
        let mut piece = block;
        for (position, id) in rest.into_iter().enumerate() {
            if starts_block(id) || is_entry && position == 0 {
                let next = body.create_block(LocalName::None);
                let jump = Inst {
                    location: body[id].location,
                    ..Inst::new(Op::Br, Type::VOID, &[Value::Block(next)][..])
                };
                let jump = body.create_inst(jump);
                body.block_mut(piece).insts.push(jump);
                order.push(next);
                piece = next;
            }
            body.block_mut(piece).insts.push(id);
        }
        last_pieces.insert(block, piece);
    }
    for phi in order.iter().flat_map(|&block| body.phis(block)).map(|(phi, _)| phi).collect_vec() {
        for operand in &mut body.inst_mut(phi).operands {
            *operand = operand.as_block().map_or(*operand, |from| Value::Block(last_pieces[&from]));
        }
    }
    body.set_block_order(order);
}

/// A block of the result.
struct Piece {
    /// The original block that it is, copies or ends.
    origin: BlockId,
    assumed: Option<(Value, Const)>,
}

struct Replicator<'a> {
    context: &'a Context,
    body: &'a mut Body,
    blocks: Vec<BlockId>,
    pieces: AHashMap<BlockId, Piece>,
    /// The original of each copied instruction.
    originals: AHashMap<InstId, InstId>,
}

/// `entries` are the new exits of original blocks. Gives for each replica its instructions, each after its original.
///
/// Copies have no debug records, and the others lose a value that now has several definitions.
pub(crate) fn replicate(
    context: &Context,
    body: &mut Body,
    replicas: &[Replica],
    entries: &[(BlockId, Exit)],
) -> Vec<Vec<(InstId, InstId)>> {
    let pieces = body.blocks().iter().map(|&origin| (origin, Piece { origin, assumed: None })).collect();
    let blocks = replicas.iter().map(|_| body.create_block(LocalName::None)).collect();
    let mut replicator = Replicator { context, body, blocks, pieces, originals: AHashMap::new() };
    let copied = replicas.iter().enumerate().map(|(id, replica)| replicator.copy(id, replica)).collect();
    for (block, exit) in entries {
        replicator.end(*block, exit);
    }
    replicator.connect_phis();
    replicator.rename();
    copied
}

impl Replicator<'_> {
    /// Its operands still name the originals.
    fn copy(&mut self, id: ReplicaId, replica: &Replica) -> Vec<(InstId, InstId)> {
        let block = self.blocks[id];
        self.body.append_block(block);
        self.pieces.insert(block, Piece { origin: replica.block, assumed: replica.assumed });
        let originals =
            self.body.insts_in(replica.block).filter(|(_, inst)| !inst.is_debug()).map(|(id, _)| id);
        let copied = originals.collect_vec().into_iter().map(|original| {
            let attachments = self.context.without_attachments(self.body[original].attachments, &OF_ONE_TRIP);
            self.body.inst_mut(original).attachments = attachments;
            let inst = &self.body[original];
            let attachments = self.context.without_attachments(inst.attachments, &["DIAssignID"]);
            let copy = self.body.create_inst(Inst { name: LocalName::None, attachments, ..inst.clone() });
            self.body.block_mut(block).insts.push(copy);
            self.originals.insert(copy, original);
            (original, copy)
        });
        let copied = copied.collect();
        self.end(block, &replica.exit);
        copied
    }

    fn target(&self, target: Target) -> Value {
        Value::Block(match target {
            Target::Original(block) => block,
            Target::Replica(replica) => self.blocks[replica],
        })
    }

    fn end(&mut self, block: BlockId, exit: &Exit) {
        let id = self.body.terminator(block);
        match *exit {
            Exit::Own { ref targets, ref weights } => {
                let (mut targets, mut inst) = (targets.iter(), self.body[id].clone());
                for operand in inst.operands.iter_mut().filter(|operand| operand.as_block().is_some()) {
                    *operand = self.target(*targets.next().expect("each successor has a target"));
                }
                if let Some(weights) = weights {
                    inst.attachments = text::with_weights(self.context, inst.attachments, weights);
                }
                *self.body.inst_mut(id) = inst;
            }
            Exit::Tests { value, ref cases, otherwise, misses } => {
                self.test(block, value, cases, self.target(otherwise), misses)
            }
        }
    }

    fn test(&mut self, mut block: BlockId, value: Value, cases: &[Case], otherwise: Value, misses: u64) {
        let (context, end) = (self.context, self.body.terminator(block));
        let (location, ty) = (self.body[end].location, self.body.type_of(context, value));
        let located = |op, ty, operands: &[Value]| Inst { location, ..Inst::new(op, ty, operands) };
        let weighted = |op, operands: &[Value], weights: &[u64]| Inst {
            attachments: text::with_weights(context, Default::default(), weights),
            ..located(op, Type::VOID, operands)
        };
        let ahead_of_end = |body: &mut Body, block, inst| {
            let inst = body.create_inst(inst);
            let insts = &mut body.block_mut(block).insts;
            insts.insert(insts.len() - 1, inst);
            Value::Inst(inst)
        };
        *self.body.inst_mut(end) = located(Op::Br, Type::VOID, &[otherwise]);
        // The program may never branch on the value, so it may be undefined.
        let freeze = |ty, value| located(Op::Pure(Operator::Freeze), ty, &[value]);
        if !context.types.is_pointer(ty) && !cases.is_empty() {
            let head = [ahead_of_end(self.body, block, freeze(ty, value)), otherwise];
            let pairs = cases
                .iter()
                .flat_map(|it| [Value::Const(it.constant), Value::Block(self.blocks[it.replica])]);
            let weights = [misses].into_iter().chain(cases.iter().map(|case| case.weight)).collect_vec();
            *self.body.inst_mut(end) =
                weighted(Op::Switch, &head.into_iter().chain(pairs).collect_vec(), &weights);
            return;
        }
        for (position, case) in cases.iter().enumerate() {
            let compare = located(
                Op::Pure(Operator::ICmp(IntPredicate::Eq)),
                Type::I1,
                &[value, Value::Const(case.constant)],
            );
            let is_equal = ahead_of_end(self.body, block, compare);
            let is_equal = ahead_of_end(self.body, block, freeze(Type::I1, is_equal));
            let next = self.body.create_block(LocalName::None);
            let jump = self.body.create_inst(located(Op::Br, Type::VOID, &[otherwise]));
            self.body.block_mut(next).insts.push(jump);
            self.body.append_block(next);
            self.pieces.insert(next, Piece { origin: self.pieces[&block].origin, assumed: None });
            let later =
                cases[position + 1..].iter().fold(misses, |sum, case| sum.saturating_add(case.weight));
            let operands = [is_equal, Value::Block(self.blocks[case.replica]), Value::Block(next)];
            *self.body.inst_mut(self.body.terminator(block)) =
                weighted(Op::CondBr, &operands, &[case.weight, later]);
            block = next;
        }
    }

    /// Gives each phi, for each edge, what it had for the edge that this stands for.
    fn connect_phis(&mut self) {
        let mut predecessors = self.body.block_table(Vec::new());
        for &block in self.body.blocks() {
            self.body.successors(block).for_each(|to| predecessors[to].push(block));
        }
        let mut incoming: AHashMap<InstId, AHashMap<BlockId, Value>> = AHashMap::new();
        for block in self.body.blocks().to_vec() {
            for phi in self.body.phis(block).map(|(phi, _)| phi).collect_vec() {
                let old = incoming.entry(*self.originals.get(&phi).unwrap_or(&phi));
                let old = old
                    .or_insert_with(|| self.body[phi].pairs().map(|(value, from)| (from, value)).collect());
                let entries = predecessors[block]
                    .iter()
                    .flat_map(|from| [old[&self.pieces[from].origin], Value::Block(*from)]);
                self.body.inst_mut(phi).operands = entries.collect::<Operands>();
            }
        }
    }

    /// Takes each value that has a copy, or is assumed, as a variable.
    fn rename(self) {
        let Self { context, body, pieces, originals, .. } = self;
        let cfg = Cfg::new(body);
        let mut variables: IndexMap<Value, Accesses, ahash::RandomState> = IndexMap::default();
        for &block in body.blocks() {
            let copied = body[block]
                .insts
                .iter()
                .filter(|&&id| body[id].ty != Type::VOID)
                .filter_map(|id| originals.get(id));
            for value in
                copied.map(|&id| Value::Inst(id)).chain(pieces[&block].assumed.map(|(value, _)| value))
            {
                variables.entry(value).or_default();
            }
        }
        let mut renamer = Renamer { body, variables, current: AHashMap::new(), reads: Vec::new() };
        for position in (0..renamer.body.params().len() as u32).map(Value::Param) {
            renamer.write(renamer.body.entry(), position, position);
        }
        for &block in cfg.reverse_postorder() {
            if let Some((value, constant)) = pieces[&block].assumed {
                renamer.write(block, value, Value::Const(constant));
            }
            for id in renamer.body[block].insts.clone() {
                for position in 0..renamer.body[id].operands.len() {
                    let (inst, old) = (&renamer.body[id], renamer.body[id].operands[position]);
                    let new = match renamer.current.get(&(block, old)) {
                        _ if inst.is_phi() || !renamer.variables.contains_key(&old) => continue,
                        None if inst.is_debug() => {
                            Value::Const(context.undef(renamer.body.type_of(context, old)))
                        }
                        _ => renamer.read(context, block, old),
                    };
                    renamer.body.inst_mut(id).operands[position] = new;
                }
                renamer.write(block, Value::Inst(*originals.get(&id).unwrap_or(&id)), Value::Inst(id));
            }
        }
        for &block in cfg.reverse_postorder() {
            for phi in renamer.body.phis(block).map(|(phi, _)| phi).collect_vec() {
                for (position, (old, from)) in renamer.body[phi].pairs().enumerate().collect_vec() {
                    if cfg.is_reachable(from) && renamer.variables.contains_key(&old) {
                        renamer.body.inst_mut(phi).operands[2 * position] = renamer.read(context, from, old);
                    }
                }
            }
        }
        renamer.finish(context, &cfg);
    }
}

#[derive(Default)]
struct Accesses {
    /// Those that no write precedes in their block.
    reads: Vec<(BlockId, InstId)>,
    writes: Vec<(BlockId, Value)>,
}

struct Renamer<'a> {
    body: &'a mut Body,
    variables: IndexMap<Value, Accesses, ahash::RandomState>,
    /// What a variable holds, as far as its block has been gone through.
    current: AHashMap<(BlockId, Value), Value>,
    reads: Vec<InstId>,
}

impl Renamer<'_> {
    fn write(&mut self, block: BlockId, variable: Value, value: Value) {
        if let Some(accesses) = self.variables.get_mut(&variable) {
            accesses.writes.push((block, value));
            self.current.insert((block, variable), value);
        }
    }

    /// Gives a placeholder if the value comes from another block.
    fn read(&mut self, context: &Context, block: BlockId, variable: Value) -> Value {
        *self.current.entry((block, variable)).or_insert_with(|| {
            let ty = self.body.type_of(context, variable);
            let read = self.body.create_inst(Inst::new(Op::Pure(Operator::Freeze), ty, Operands::new()));
            self.variables[&variable].reads.push((block, read));
            self.reads.push(read);
            Value::Inst(read)
        })
    }

    fn finish(self, context: &Context, cfg: &Cfg) {
        let Self { body, variables, reads, .. } = self;
        let dominators = Dominators::new(body, cfg);
        let mut builder = SsaBuilder::new(body, cfg, &dominators);
        for (number, accesses) in (0..).zip(variables.values()) {
            accesses.reads.iter().for_each(|&(block, read)| builder.read(block, read));
            accesses.writes.iter().for_each(|&(block, value)| builder.write(block, value));
            builder.end_variable(number);
        }
        let graph = builder.finish();
        let types = variables.keys().map(|&variable| body.type_of(context, variable)).collect_vec();
        let mut is_read = body.inst_set();
        reads.iter().for_each(|&read| _ = is_read.insert(read));
        body.block_mut(body.entry()).insts.extend(&reads);
        body.retain_insts(|id, _| !is_read.contains(id));
        graph.apply(context, body, cfg, &reads, |variable| types[variable as usize]);
    }
}
