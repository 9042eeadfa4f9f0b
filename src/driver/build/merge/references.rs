//! What the globals of a module refer to.

use fnspec::view::{Constant, ConstantKind, Function, Global, GlobalKind, Operation, Value};
use itertools::Itertools;

/// The globals that the body or the initializer names.
pub(super) fn references(global: Global<'_>) -> Vec<Global<'_>> {
    let mut pending = match global.kind() {
        GlobalKind::Function(function) => constants_in(function).collect(),
        GlobalKind::Variable(variable) => variable.initializer().into_iter().collect(),
        GlobalKind::Alias(target) => vec![target],
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    while let Some(constant) = pending.pop() {
        match constant.kind() {
            ConstantKind::Global(global) => found.push(global),
            ConstantKind::Aggregate(members) => pending.extend(members),
            ConstantKind::Expression {
                operation: Operation::GetElementPtr { pointer, .. } | Operation::Cast(_, pointer),
                ..
            } => pending.extend(as_constant(pointer)),
            _ => {}
        }
    }
    found.into_iter().unique().collect()
}

/// The text of each piece of inline assembly.
pub(super) fn assembly_in(function: Function<'_>) -> impl Iterator<Item = &[u8]> {
    constants_in(function).filter_map(|constant| match constant.kind() {
        ConstantKind::InlineAssembly { code, .. } => Some(code),
        _ => None,
    })
}

fn constants_in(function: Function<'_>) -> impl Iterator<Item = Constant<'_>> {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    instructions.flat_map(|instruction| instruction.operands()).filter_map(as_constant)
}

fn as_constant(value: Value<'_>) -> Option<Constant<'_>> {
    if let Value::Constant(constant) = value { Some(constant) } else { None }
}
