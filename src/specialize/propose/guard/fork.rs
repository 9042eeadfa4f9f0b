//! Turns a call into a chain of tests, with a copy of the call behind each.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::Evidence;
use super::choice::{self, Choice, Companion};
use super::survey::Site;
use crate::ir::{
    Attachments, BlockId, Body, Const, Context, Flags, GlobalId, Inst, InstId, IntPredicate, LocalName,
    Metadata, Op, Operands, Operator, Type, Value,
};
use crate::{rewrite, text};

#[derive(Debug)]
pub(in crate::specialize) struct Fork {
    pub(super) site: Site,
    /// Among the call's operands, so 0 is its target.
    pub(super) position: usize,
    pub(super) cases: Cases,
}

#[derive(Debug)]
pub(super) enum Cases {
    /// The operand is one of these, so the last needs no test.
    Certain(Choice),
    /// Each has the operand's type, and a weight. The call as it was comes last, with the weight `misses`.
    Likely { constants: Vec<(Const, u64)>, misses: u64, evidence: Evidence },
}

impl Cases {
    pub(super) fn constants(&self) -> Vec<Const> {
        match self {
            Self::Certain(choice) => choice.constants.iter().copied().collect(),
            Self::Likely { constants, .. } => constants.iter().map(|it| it.0).collect(),
        }
    }
}

/// Needs at most one fork for each call, and each to be legal. Takes one walk over the body.
pub(super) fn apply(context: &Context, function: GlobalId, body: &mut Body, forks: &[&Fork]) {
    let (mut before, mut merges) = (AHashMap::new(), AHashSet::new());
    let mut tested = AHashMap::new();
    for &fork in forks {
        let subject = match &fork.cases {
            Cases::Certain(choice) => {
                merges.extend(choice.merges.iter().chain(choice.companions.iter().map(|it| &it.merge)));
                choice.add_selector(context, body, &mut before)
            }
            Cases::Likely { .. } => body[fork.site.call].operands[fork.position],
        };
        tested.insert(fork.site.call, (fork, subject));
    }

    let (entry, blocks) = (body.entry(), body.blocks().to_vec());
    let mut editor = Editor { context, body, order: Vec::new(), location: None, exits: AHashMap::new() };
    for block in blocks {
        editor.order.push(block);
        let insts = std::mem::take(&mut editor.body.block_mut(block).insts);
        // A slot is part of the frame only while it is in the entry block.
        let mut late_slots = Vec::new();
        for (index, &inst) in insts.iter().enumerate() {
            before.remove(&inst).into_iter().flatten().for_each(|added| editor.push(added));
            match tested.get(&inst) {
                Some(&(fork, subject)) => editor.fork(fork, subject, &insts[index + 1..]),
                None if block == entry && editor.current() != entry && is_fixed_slot(&editor.body[inst]) => {
                    late_slots.push(inst);
                }
                None => editor.push(inst),
            }
        }
        editor.body.block_mut(block).insts.splice(..0, late_slots);
        if editor.current() != block {
            let last = editor.current();
            editor.exits.entry(block).or_default().normal = Some(last);
        }
    }
    editor.finish();
    if !merges.is_empty() {
        choice::delete_unused(context, body, merges);
    }
    rewrite::repair_direct_calls(context, function, body);
}

fn is_fixed_slot(inst: &Inst) -> bool {
    matches!(inst.op, Op::Alloca { .. })
        && !inst.flags.contains(Flags::INALLOCA)
        && inst.operands.iter().all(|count| count.as_const().is_some())
}

/// The blocks from which the edges of a block that was cut up now leave.
#[derive(Default)]
struct Exits {
    normal: Option<BlockId>,
    /// The pad of a forked `invoke`, and the block of each copy.
    unwinding: Option<(BlockId, Vec<BlockId>)>,
}

struct Editor<'a> {
    context: &'a Context,
    body: &'a mut Body,
    /// The blocks so far. Instructions go at the end of the last.
    order: Vec<BlockId>,
    /// That of the call being forked.
    location: Option<Metadata>,
    exits: AHashMap<BlockId, Exits>,
}

impl Editor<'_> {
    fn current(&self) -> BlockId {
        *self.order.last().expect("a block is open")
    }

    fn push(&mut self, inst: InstId) {
        self.body.block_mut(self.current()).insts.push(inst);
    }

    fn add(&mut self, inst: Inst) -> InstId {
        let inst = self.body.create_inst(inst);
        self.push(inst);
        inst
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> InstId {
        self.add(Inst { location: self.location, ..Inst::new(op, ty, operands) })
    }

    /// `rest` is what follows the call in its block. Leaves open the block in which that belongs.
    fn fork(&mut self, fork: &Fork, subject: Value, rest: &[InstId]) {
        let (context, id) = (self.context, fork.site.call);
        let mut original = self.body[id].clone();
        // Counts and targets that were true of the whole are not true of a part.
        original.attachments = context.without_attachments(original.attachments, &["prof"]);
        self.location = original.location;
        // Each copy gets its own `ret`, so that a tail call stays one.
        let next = rest.iter().map(|&inst| &self.body[inst]).find(|inst| !inst.is_debug());
        let ret = next.filter(|next| matches!(next.op, Op::Ret)).cloned();
        let join = ret.is_none().then(|| self.body.create_block(LocalName::None));
        let invoke_targets = original.successors().collect_tuple::<(_, _)>();
        if let (Some(join), Some(_)) = (join, invoke_targets) {
            let normal = original.operands.len() - 2;
            original.operands[normal] = Value::Block(join);
        }

        let mut constants = fork.cases.constants();
        let last = match fork.cases {
            Cases::Certain(_) => constants.pop().map(|it| self.with_constant(&original, fork, it)),
            Cases::Likely { .. } => None,
        };
        let mut copies = Vec::new();
        for (index, constant) in constants.into_iter().enumerate() {
            let otherwise = self.test(fork, subject, index);
            let copy = self.with_constant(&original, fork, constant);
            let copy = self.add(Inst { name: LocalName::None, ..copy });
            copies.push((copy, self.current()));
            self.leave(copy, join);
            if let Some(mut ret) = ret.clone() {
                let results = ret.operands.iter_mut().filter(|result| **result == Value::Inst(id));
                results.for_each(|result| *result = Value::Inst(copy));
                self.add(ret);
            }
            self.order.push(otherwise);
        }

        // The key of the call goes to whatever now gives its result, so no use has to change.
        let last = last.unwrap_or(original);
        let (ty, name) = (last.ty, last.name);
        let is_merged = join.is_some() && ty != Type::VOID;
        let last = if is_merged {
            self.add(Inst { name: LocalName::None, ..last })
        } else {
            *self.body.inst_mut(id) = last;
            self.push(id);
            id
        };
        copies.push((last, self.current()));
        self.leave(last, join);
        self.order.extend(join);
        if is_merged {
            let incoming = copies.iter().flat_map(|&(copy, block)| [Value::Inst(copy), Value::Block(block)]);
            let phi = Inst::new(Op::Phi, ty, incoming.collect::<Operands>());
            *self.body.inst_mut(id) = Inst { name, location: self.location, ..phi };
            self.push(id);
        }
        if let Some((normal, pad)) = invoke_targets {
            self.emit(Op::Br, Type::VOID, &[Value::Block(normal)]);
            let blocks = copies.iter().map(|it| it.1).collect();
            self.exits.entry(fork.site.block).or_default().unwinding = Some((pad, blocks));
        }
    }

    /// Ends the open block with the test for one case, and opens the block for that case.
    /// Returns the block for the others.
    fn test(&mut self, fork: &Fork, subject: Value, index: usize) -> BlockId {
        let (expected, attachments) = match &fork.cases {
            Cases::Certain(_) => (Choice::number(self.context, index), Attachments::NONE),
            Cases::Likely { constants, misses, .. } => {
                let (constant, weight) = constants[index];
                let others = constants[index + 1..].iter().fold(*misses, |sum, it| sum.saturating_add(it.1));
                (
                    Value::Const(constant),
                    text::with_weights(self.context, Attachments::NONE, &[weight, others]),
                )
            }
        };
        let compare = Op::Pure(Operator::ICmp(IntPredicate::Eq));
        let mut condition = self.emit(compare, Type::I1, &[subject, expected]);
        // It is undefined to call poison or to branch on it, but not to pass it.
        if fork.position > 0 && matches!(fork.cases, Cases::Likely { .. }) {
            condition = self.emit(Op::Pure(Operator::Freeze), Type::I1, &[Value::Inst(condition)]);
        }
        let [then, otherwise] = [(); 2].map(|()| self.body.create_block(LocalName::None));
        let operands = [Value::Inst(condition), Value::Block(then), Value::Block(otherwise)];
        let branch = self.emit(Op::CondBr, Type::VOID, &operands);
        self.body.inst_mut(branch).attachments = attachments;
        self.order.push(then);
        otherwise
    }

    fn leave(&mut self, call: InstId, join: Option<BlockId>) {
        if let Some(join) = join.filter(|_| !self.body[call].is_terminator()) {
            self.emit(Op::Br, Type::VOID, &[Value::Block(join)]);
        }
    }

    fn with_constant(&self, original: &Inst, fork: &Fork, constant: Const) -> Inst {
        let (context, mut copy) = (self.context, original.clone());
        copy.operands[fork.position] = Value::Const(constant);
        if let Cases::Certain(choice) = &fork.cases {
            let case = choice.constants.get_index_of(&constant).expect("the constant is one of the choice");
            for Companion { merge, constants } in &choice.companions {
                let operands = copy.operands.iter_mut().filter(|it| **it == Value::Inst(*merge));
                operands.for_each(|operand| *operand = Value::Const(constants[case]));
            }
        }
        if fork.position > 0 {
            return copy;
        }
        // These are about an indirect call.
        copy.attachments = context.without_attachments(copy.attachments, &["callees", "callee_type"]);
        let Inst { op: Op::Call(call), operands, .. } = &mut copy else { unreachable!("only calls fork") };
        let (mut start, mut kept) = (1 + call.arg_attrs.len(), Vec::new());
        for &bundle in &call.bundles {
            let end = start + bundle.operand_count as usize;
            if context.symbols.get(bundle.tag) == b"kcfi" {
                operands.drain(start..end);
            } else {
                kept.push(bundle);
                start = end;
            }
        }
        call.bundles = kept.into();
        copy
    }

    /// Lays the blocks out, and tells the phis of the old ones where their edges now come from.
    fn finish(self) {
        let Self { body, order, exits, .. } = self;
        for block in body.blocks().to_vec() {
            for phi in body.phis(block).map(|(phi, _)| phi).collect_vec() {
                let mut operands = Operands::new();
                for (value, from) in body[phi].pairs() {
                    let sources = match exits.get(&from) {
                        Some(Exits { unwinding: Some((pad, copies)), .. }) if *pad == block => copies,
                        Some(Exits { normal, .. }) => normal.as_slice(),
                        None => &[from],
                    };
                    operands.extend(sources.iter().flat_map(|&source| [value, Value::Block(source)]));
                }
                body.inst_mut(phi).operands = operands;
            }
        }
        body.set_block_order(order);
    }
}
