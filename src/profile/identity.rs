//! How a profile names functions, instructions, edges and addresses, so that an edit elsewhere changes no name.

use std::hash::Hasher;

use fnv::FnvHasher;
use itertools::Itertools;

use crate::analysis::address_taken;
use crate::ir::{BlockId, Body, Const, Context, GlobalId, Inst, InstId, Module, Op, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FunctionKey {
    pub(super) name: u64,
    /// A hash of the kinds of its instructions, and of its edges.
    pub(super) shape: u64,
}

impl FunctionKey {
    pub(super) fn of(context: &Context, function: GlobalId, body: &Body) -> Self {
        let mut positions = body.block_table(0);
        for (position, &block) in (0u32..).zip(body.blocks()) {
            positions[block] = position;
        }
        let mut shape = FnvHasher::default();
        shape.write(&(body.params().len() as u32).to_le_bytes());
        for (_, inst) in body.insts().filter(|(_, inst)| !inst.is_debug()) {
            shape.write(&[letter(inst)]);
            for target in inst.successors().filter(|_| inst.is_terminator()) {
                shape.write(&positions[target].to_le_bytes());
            }
        }
        Self { name: hash(stem(context, function)), shape: shape.finish() }
    }
}

/// These are a part of the format.
fn letter(inst: &Inst) -> u8 {
    match inst.op {
        Op::Pure(_) => b'o',
        Op::Phi => b'p',
        Op::Load(_) => b'l',
        Op::Store(_) => b's',
        Op::Call(_) => b'c',
        _ if inst.is_terminator() => b't',
        _ => b'x',
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// A linker tells two local functions apart by a number, which any edit may change.
fn stem(context: &Context, function: GlobalId) -> &[u8] {
    let name = context.name_of(function);
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name[..name.len() - digits].strip_suffix(b".").unwrap_or(name)
}

/// The parameters and instructions that ordinals count.
pub(super) fn ordered_values(body: &Body) -> impl Iterator<Item = Value> {
    let insts = body.insts().filter(|(_, inst)| !inst.is_debug()).map(|(id, _)| Value::Inst(id));
    (0..body.params().len() as u32).map(Value::Param).chain(insts)
}

/// A way out of a block that has several.
#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: BlockId,
    pub(super) branch: InstId,
    /// The first among the branch's successors that goes this way.
    pub(super) position: usize,
    pub(super) to: BlockId,
}

/// In the order of their counters, which follow that of the calls.
pub(super) fn edges(body: &Body) -> Vec<Edge> {
    let mut edges = Vec::new();
    for &from in body.blocks() {
        let branch = body.terminator(from);
        let all =
            body[branch].successors().enumerate().map(|(position, to)| Edge { from, branch, position, to });
        match body[branch].op {
            Op::CondBr => edges.extend(all),
            Op::Switch | Op::IndirectBr => edges.extend(all.unique_by(|edge| edge.to)),
            _ => {}
        }
    }
    edges
}

/// A function, a label or a constant table, whose address a profile gives by name.
#[derive(Debug, Clone, Copy)]
pub(super) struct Symbol {
    pub(super) name: u64,
    pub(super) size: u64,
    pub(super) address: Const,
}

pub(super) fn symbols(module: &Module, is_wanted: impl Fn(GlobalId) -> bool) -> Vec<Symbol> {
    let (context, taken) = (&module.context, address_taken(module));
    let mut symbols = Vec::new();
    for id in module.globals().filter(|&id| is_wanted(id)) {
        let (global, name) = (&context[id], context.name_of(id));
        // The linker may drop a comdat, and with it any local member.
        let may_be_named = !(global.linkage.is_local() && global.comdat.is_some())
            && global.thread_local.is_none()
            && !name.starts_with(b"llvm.")
            && context.types.address_space(context.constants.ty(global.address)) == Some(0);
        if !may_be_named || name.is_empty() {
            continue;
        }
        let size = match global.as_variable() {
            Some(table) if table.constant && table.initializer.is_some() && global.section.is_none() => {
                context.layout.size(&context.types, global.value_type).filter(|&size| size > 0)
            }
            _ => (global.as_function().is_some() && taken.contains(id)).then_some(1),
        };
        symbols.extend(size.map(|size| Symbol { name: hash(name), size, address: global.address }));
        let Some(body) = module.bodies.get(id) else { continue };
        for (position, &block) in (0u32..).zip(body.blocks()) {
            let Some(address) = crate::text::label_of(context, id, body, block) else { continue };
            let name = hash(&[stem(context, id), &[0], &position.to_le_bytes()].concat());
            symbols.push(Symbol { name, size: 1, address });
        }
    }
    symbols
}
