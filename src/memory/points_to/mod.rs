//! Proves that a table is never written, or that a field is written only by its constructor, although the address
//! is stored or passed on.
//!
//! An inclusion-based points-to analysis, by offset, that does only what the question needs. A *tracked*
//! object's address is followed forward to every use. Where it is stored, or passed to an indirect call,
//! the pointer or callee is *demanded*: traced back to all its origins, which are then tracked in turn.
//! An object whose address reaches anything that [`rules`] does not know *escapes*, with all that it holds.
//!
//! Sets only grow, and a pointer's offset changes at most once, to "any", so solving ends. It may take
//! cubic time, so each proof has a [`budget`]. A proof is accepted only at a fixed point. A module with no
//! data layout must pass under each assumed one.

mod budget;
mod calls;
mod construction;
mod explore;
mod graph;
mod origins;
mod program;
mod rules;
mod values;

pub(crate) use self::construction::{Constructions, Moment};
use self::graph::{Allocators, Flow, Verdict};
use self::program::Program;
pub(super) use self::program::is_visible;
use super::Offsets;
use crate::analysis::{Builtins, References};
use crate::cost::limits;
use crate::ir::{Const, ConstKind, Context, GlobalId, Module, TypeKind};

/// The tables, of functions or of data, that are never written, among those that `references` cannot vouch for.
pub(crate) fn find_unwritten_tables(module: &Module, references: &References) -> Vec<GlobalId> {
    let context = &module.context;
    let mut tables: Vec<_> =
        module.globals().filter(|&global| is_candidate(context, references, global)).collect();
    // Where tables share the budget of some code, it goes first to those that make calls direct.
    tables.sort_by_cached_key(|&table| !context[table].constants().any(|it| leads_to_function(context, it)));
    if tables.is_empty() {
        return tables;
    }
    let builtins = Builtins::new(module, &[]);
    let program = Program::new(module, references, &builtins);
    Offsets::for_each_layout(context, |offsets| {
        let mut flow = Flow::new(&program, offsets, Allocators::OfTheLibrary);
        tables.retain(|&table| flow.judge(table) == Verdict::Unwritten);
    });
    tables
}

fn is_candidate(context: &Context, references: &References, global: GlobalId) -> bool {
    let Some(variable) = context[global].as_variable() else { return false };
    !variable.constant
        && references.escapes(global)
        && context[global].thread_local.is_none()
        && !is_visible(context, global)
        && variable
            .initializer
            .is_some_and(|it| leads_to_function(context, it) || may_be_program(context, it))
}

/// Whether a constant is an array that an interpreter could run.
fn may_be_program(context: &Context, initializer: Const) -> bool {
    matches!(context.constants.kind(initializer), ConstKind::Aggregate(_) | ConstKind::Bytes(_))
        && matches!(
            *context.types.kind(context.constants.ty(initializer)),
            TypeKind::Array { len, .. } if len >= limits::LEAST_PROGRAM_LENGTH.get()
        )
}

/// Whether a constant names a function, or a variable whose initializer does.
fn leads_to_function(context: &Context, initializer: Const) -> bool {
    let is_function = |global: GlobalId| context[global].as_function().is_some();
    let leads_on = |global: GlobalId| {
        let inner = context[global].as_variable().and_then(|variable| variable.initializer);
        inner.is_some_and(|inner| {
            nested(context, inner)
                .take(limits::NESTED_TABLE_SEARCH.count())
                .filter_map(|it| named(context, it))
                .any(is_function)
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
