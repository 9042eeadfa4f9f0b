//! Keeps the labels of an unfolded function distinct.
//!
//! Once nothing jumps to them, LLVM would make them all 1. But a program may still tell them apart.

use ahash::AHashMap;

use crate::ir::{
    Body, CastOp, Const, ConstExpr, ConstKind, Context, GlobalId, Int, Module, Name, Op, Operator, Value,
};

/// Above any opcode that a program may keep in the same place as a label.
const FIRST_NUMBER: u64 = 1 << 20;

/// Makes LLVM take a function that has a computed `goto` to have unseen callers, so that it keeps its blocks.
pub(crate) fn retain_labels(module: &mut Module, function: GlobalId) {
    if module.bodies[function].insts().any(|(_, inst)| inst.op == Op::IndirectBr) {
        super::lists::retain(module, function);
    }
}

/// Gives numbers to the labels of a function that no longer has their blocks.
#[derive(Debug)]
pub(crate) struct Renumbering {
    function: GlobalId,
    numbers: AHashMap<Name, u64>,
    done: AHashMap<Const, Const>,
}

impl Renumbering {
    pub(crate) fn new(function: GlobalId) -> Self {
        Self { function, numbers: AHashMap::new(), done: AHashMap::new() }
    }

    pub(crate) fn in_body(&mut self, context: &Context, body: &mut Body) {
        body.replace_operands(|operand| self.in_constant(context, operand.as_const()?).map(Value::Const));
    }

    /// `None` if it holds no such label.
    pub(crate) fn in_constant(&mut self, context: &Context, root: Const) -> Option<Const> {
        let (constants, mut pending) = (&context.constants, vec![root]);
        while let Some(&constant) = pending.last() {
            let parts = constants.parts(constant);
            let before = pending.len();
            pending.extend(parts.iter().rev().filter(|part| !self.done.contains_key(part)));
            if pending.len() > before {
                continue;
            }
            let (ty, parts) = (constants.ty(constant), parts.iter().map(|part| self.done[part]));
            let new = match constants.kind(constant) {
                &ConstKind::BlockAddress { function, block } if function == self.function => {
                    let next = FIRST_NUMBER + self.numbers.len() as u64;
                    let number = context.int(Int::from_u64(32, *self.numbers.entry(block).or_insert(next)));
                    constants.expr(ty, Operator::Cast(CastOp::IntToPtr), &[number])
                }
                ConstKind::Aggregate(_) => constants.intern(ty, ConstKind::Aggregate(parts.collect())),
                ConstKind::PtrAuth(_) => constants.intern(ty, ConstKind::PtrAuth(parts.collect())),
                ConstKind::Splat(element) => constants.intern(ty, ConstKind::Splat(self.done[element])),
                ConstKind::Expr(expr) => constants
                    .intern(ty, ConstKind::Expr(Box::new(ConstExpr { operands: parts.collect(), ..**expr }))),
                _ => constant,
            };
            self.done.insert(constant, new);
            pending.pop();
        }
        Some(self.done[&root]).filter(|&new| new != root)
    }
}
