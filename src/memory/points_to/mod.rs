//! Proves that a table is never written, although its address is stored or passed on.
//!
//! An inclusion-based points-to analysis, by offset, that does only what the question needs. A *tracked*
//! object's address is followed forward to every use. Where it is stored, or passed to an indirect call,
//! the pointer or callee is *demanded*: traced back to all its origins, which are then tracked in turn.
//! An object whose address reaches anything that [`rules`] does not know *escapes*, with all that it holds.
//!
//! Sets only grow, and a pointer's offset changes at most once, to "any", so solving ends. It may take
//! cubic time, so it runs on fuel. A proof is accepted only at a fixed point.

mod calls;
mod explore;
mod graph;
mod program;
mod rules;
mod values;

use self::graph::{Flow, Verdict};
use self::program::Program;
use crate::analysis::References;
use crate::ir::{Const, ConstKind, Context, DataLayout, GlobalId, Module, TypeKind};

/// A module with no layout must pass under each of these, which span what targets do with pointers and padding.
const LAYOUTS: [&[u8]; 6] = [
    b"e-p:64:64-i64:64-i128:128-f80:128",
    b"e-p:64:64-i64:32",
    b"e-p:32:32-i64:64",
    b"e-p:32:32-i64:32-f64:32-f80:32",
    b"e-p:16:16-i32:16-i64:16-f32:16-f64:16",
    b"e-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8",
];

/// Steps for each instruction of the module. Beyond [`MAX_BASE_FUEL`], it is one.
const FUEL_PER_INST: usize = 256;
const MAX_BASE_FUEL: usize = 1 << 20;

/// The tables, of functions or of data, that are never written, among those that `references` cannot vouch for.
pub(crate) fn find_unwritten_tables(module: &Module, references: &References) -> Vec<GlobalId> {
    let context = &module.context;
    let mut tables: Vec<_> =
        module.globals().filter(|&global| is_candidate(context, references, global)).collect();
    // Should the fuel run out, it has gone to those that make calls direct.
    tables.sort_by_cached_key(|&table| !context[table].constants().any(|it| leads_to_function(context, it)));
    if tables.is_empty() {
        return tables;
    }
    let program = Program::new(module, references);
    if context.layout.is_known() {
        retain_unwritten(&program, &context.layout, &mut tables);
    } else {
        for layout in LAYOUTS {
            let layout = DataLayout::new(layout, b"").expect("the fixed layouts are valid");
            retain_unwritten(&program, &layout, &mut tables);
        }
    }
    tables
}

fn retain_unwritten(program: &Program, layout: &DataLayout, tables: &mut Vec<GlobalId>) {
    let size = program.module.inst_count() + program.module.items.len();
    let mut flow = Flow::new(program, layout, (size * FUEL_PER_INST).min(MAX_BASE_FUEL) + size);
    tables.retain(|&table| flow.judge(table) == Verdict::Unwritten);
}

fn is_candidate(context: &Context, references: &References, global: GlobalId) -> bool {
    let Some(variable) = context[global].as_variable() else { return false };
    !variable.constant
        && references.escapes(global)
        && context[global].thread_local.is_none()
        && !program::is_visible(context, global)
        && variable
            .initializer
            .is_some_and(|it| leads_to_function(context, it) || may_be_program(context, it))
}

/// Whether a constant is an array that an interpreter could run.
fn may_be_program(context: &Context, initializer: Const) -> bool {
    const LEAST_ITEMS: u64 = 4;
    matches!(context.constants.kind(initializer), ConstKind::Aggregate(_) | ConstKind::Bytes(_))
        && matches!(
            context.types.kind(context.constants.ty(initializer)),
            TypeKind::Array { len: LEAST_ITEMS.., .. }
        )
}

/// Whether a constant names a function, or a variable whose initializer does.
fn leads_to_function(context: &Context, initializer: Const) -> bool {
    /// So that many tables that name one large variable cost no more than their own size.
    const MAX_LOOKS: usize = 64;
    let is_function = |global: GlobalId| context[global].as_function().is_some();
    let leads_on = |global: GlobalId| {
        let inner = context[global].as_variable().and_then(|variable| variable.initializer);
        inner.is_some_and(|inner| {
            nested(context, inner).take(MAX_LOOKS).filter_map(|it| named(context, it)).any(is_function)
        })
    };
    nested(context, initializer).filter_map(|it| named(context, it)).any(|it| is_function(it) || leads_on(it))
}

/// A constant and all that it is made of.
fn nested(context: &Context, constant: Const) -> impl Iterator<Item = Const> {
    let (mut first, mut open) = (Some(constant), Vec::<std::slice::Iter<Const>>::new());
    std::iter::from_fn(move || {
        let next = loop {
            match first.take().or_else(|| open.last_mut()?.next().copied()) {
                Some(next) => break next,
                None => _ = open.pop()?,
            }
        };
        let parts = context.constants.parts(next);
        open.extend((!parts.is_empty()).then(|| parts.iter()));
        Some(next)
    })
}

/// The global whose address a constant is, in any spelling.
fn named(context: &Context, constant: Const) -> Option<GlobalId> {
    match *context.constants.kind(constant) {
        ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
            Some(global)
        }
        _ => None,
    }
}
