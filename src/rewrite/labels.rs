//! Keeps the labels of an unfolded function distinct.
//!
//! Once nothing jumps to them, LLVM would make them all 1. But a program may still tell them apart.

use ahash::AHashMap;

use crate::fold;
use crate::ir::{
    Body, CastOp, Const, ConstExpr, ConstKind, Context, Global, GlobalId, GlobalKind, Int, Linkage, Module,
    Name, Op, Operator, TypeKind, Value, Variable,
};
use crate::text;

/// Above any opcode that a program may keep in the same place as a label.
const FIRST_NUMBER: u64 = 1 << 20;

const RETAINED: &[u8] = b"llvm.compiler.used";

/// Makes LLVM take a function that has a computed `goto` to have unseen callers, so that it keeps its blocks.
pub(crate) fn retain_labels(module: &mut Module, function: GlobalId) {
    let (context, body) = (&mut module.context, &module.bodies[function]);
    let Some((_, jump)) = body.insts().find(|(_, inst)| inst.op == Op::IndirectBr) else { return };
    let list = context.global_named(RETAINED);
    let old = list.and_then(|list| context[list].as_variable()?.initializer);
    let mut members = old.map_or_else(Vec::new, |old| context.constants.parts(old).to_vec());
    let element = members
        .first()
        .map_or_else(|| body.type_of(context, jump.operands[0]), |&it| context.constants.ty(it));
    let fold::Folded::Value(address) = fold::canonical(context, context[function].address) else { return };
    let address = fold::materialize(context, address, element);
    if members.contains(&address) {
        return;
    }
    members.push(address);
    let value_type = context.types.intern(TypeKind::Array { len: members.len() as u64, element });
    let initializer = Some(context.constants.intern(value_type, ConstKind::Aggregate(members.into())));
    let variable =
        Variable { constant: false, externally_initialized: false, initializer, properties: Box::default() };
    if let Some(list) = list {
        let list = context.global_mut(list);
        (list.value_type, list.kind) = (value_type, GlobalKind::Variable(variable));
        return;
    }
    let header = Global {
        name: Name::Text(context.symbols.intern(RETAINED)),
        linkage: Linkage::Appending,
        section: Some(context.symbols.intern(b"llvm.metadata")),
        ..Global::plain(
            context.symbols.intern(&text::spell_name(b'@', RETAINED)),
            value_type,
            GlobalKind::Variable(variable),
        )
    };
    let list = context.add_global(|constants, id| Global {
        address: constants.intern(element, ConstKind::Global(id)),
        ..header
    });
    module.place_after([(function, list)]);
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
