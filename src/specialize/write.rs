//! Carries out a plan: copies and folds the clones, and redirects the calls.

use itertools::Itertools;

use super::debug_info::give_own_debug_info;
use super::orders::{NewClone, Order};
use super::signature::Signature;
use crate::analysis::References;
use crate::ir::{AttrKind, Body, ConstKind, Context, Global, GlobalId, Module, Name};
use crate::rewrite::{self, Unhooked};
use crate::solver::{Evaluator, Lattice};
use crate::text;

/// A clone in the module.
#[derive(Debug, Clone)]
pub(crate) struct Written {
    pub(crate) clone: GlobalId,
    pub(crate) original: GlobalId,
    pub(super) signature: Signature,
    /// The repairs that a call of it needs.
    unhooked: Unhooked,
}

/// Returns the new clones. A redirect counts through the `earlier` clones, and then through those.
///
/// Leaves the clones sharing the metadata of their originals: see [`separate_metadata`].
pub(super) fn run(
    module: &mut Module,
    references: &References,
    lattice: &Lattice,
    mut orders: Vec<Order>,
    earlier: &[Written],
) -> Vec<Written> {
    let evaluator = Evaluator { context: &module.context, references, lattice };
    let mut unfolded = orders.iter_mut().map(|order| unfold(evaluator, order)).collect_vec();
    let (clone_orders, original_orders) =
        orders.split_at(orders.partition_point(|order| order.new_clone.is_some()));
    let work = orders.iter().map(|order| module.bodies[order.function].inst_count()).sum();

    let in_place = unfolded.split_off(clone_orders.len());
    let copies =
        module.workers.map(clone_orders.iter().zip(unfolded).collect(), work, |(order, unfolded)| {
            unfolded.unwrap_or_else(|| {
                let mut body = module.bodies[order.function].clone();
                body.set_source(None);
                let facts = &order.solution.as_ref().expect("a clone is solved before it is written").facts;
                let unhooked = rewrite::apply_facts(evaluator, order.function, &mut body, facts);
                (body, unhooked)
            })
        });
    let (mut bodies, unhooked): (Vec<Body>, Vec<Unhooked>) = copies.into_iter().unzip();
    let written = clone_orders.iter().zip(unhooked).map(|(order, unhooked)| {
        let NewClone { name, signature, .. } = order.new_clone.as_ref().expect("the clones come first");
        let clone = add_header(&mut module.context, order.function, name);
        rewrite::repair_header(&mut module.context, clone, &unhooked);
        Written { clone, original: order.function, signature: signature.clone(), unhooked }
    });
    let written = written.collect_vec();
    let targets = earlier.iter().chain(&written).collect_vec();

    for (order, unfolded) in original_orders.iter().zip(in_place) {
        let own = module.bodies.remove(order.function).expect("an order is for a definition");
        bodies.push(unfolded.map_or(own, |(body, _)| body));
    }
    let evaluator = Evaluator { context: &module.context, references, lattice };
    let bodies = module.workers.map(orders.iter().zip(bodies).collect(), work, |(order, mut body)| {
        if let (None, Some(solution)) = (&order.new_clone, &order.solution) {
            rewrite::apply_facts(evaluator, order.function, &mut body, &solution.facts);
        }
        for &(call, target) in &order.redirects {
            if body.contains(call) {
                let Written { clone, unhooked, .. } = targets[target];
                rewrite::set_callee(evaluator.context, &mut body, call, *clone);
                rewrite::repair_call(evaluator.context, &mut body, call, unhooked);
            }
        }
        body
    });
    let functions =
        written.iter().map(|written| written.clone).chain(original_orders.iter().map(|order| order.function));
    for (function, body) in functions.zip(bodies) {
        module.bodies.insert(function, body);
    }
    module.place_after(written.iter().map(|written| (written.original, written.clone)));
    share_entry_counts(module, original_orders, &targets);
    written
}

/// Takes the body and the solution out of an order that has its own body.
fn unfold(evaluator: Evaluator<'_>, order: &mut Order) -> Option<(Body, Unhooked)> {
    let (mut body, solution) = (order.body.take()?, order.solution.take()?);
    let unhooked = rewrite::apply_facts(evaluator, order.function, &mut body, &solution.facts);
    rewrite::merge_straight_lines(&mut body);
    Some((body, unhooked))
}

fn add_header(context: &mut Context, original: GlobalId, name: &[u8]) -> GlobalId {
    let original = &context[original];
    let address_type = context.constants.ty(original.address);
    let mut header = Global {
        name: Name::Text(context.symbols.intern(name)),
        spelling: context.symbols.intern(&text::spell_name(b'@', name)),
        // These identify the original, to indirect calls and to profiles.
        attachments: context
            .without_attachments(original.attachments, &["type", "kcfi_type", "guid", "prof"]),
        attrs: context.attributes.without(original.attrs, &[AttrKind::WasmExportName]),
        named_by_text: false,
        source: None,
        ..original.clone()
    };
    header.make_internal();
    context.add_global(|constants, id| Global {
        address: constants.intern(address_type, ConstKind::Global(id)),
        ..header
    })
}

/// Moves to each clone the profiled calls that its original has lost. A clone with none gets no count.
fn share_entry_counts(module: &mut Module, original_orders: &[Order], clones: &[&Written]) {
    let mut moved: Vec<Option<u64>> = vec![None; clones.len()];
    for order in original_orders {
        let body = &module.bodies[order.function];
        for &(call, target) in order.redirects.iter().filter(|&&(call, _)| body.contains(call)) {
            if let Some(count) = text::call_count(&module.context, body[call].attachments) {
                moved[target] = Some(moved[target].unwrap_or(0).saturating_add(count));
            }
        }
    }
    let context = &mut module.context;
    for (&&Written { clone, original, .. }, moved) in clones.iter().zip(moved) {
        // The original of an earlier clone may be gone, but then no call has moved.
        let Some(moved) = moved else { continue };
        let Some(total) = text::entry_count(context, context[original].attachments) else { continue };
        let own = text::entry_count(context, context[clone].attachments).unwrap_or(0);
        for (function, count) in
            [(clone, own.saturating_add(moved.min(total))), (original, total.saturating_sub(moved))]
        {
            context.global_mut(function).attachments =
                text::with_entry_count(context, context[function].attachments, count);
        }
    }
}

/// Gives a clone its own debug information, and drops the original's counts of calls.
pub(super) fn separate_metadata(module: &mut Module, clone: GlobalId) {
    let (context, body) = (&mut module.context, &mut module.bodies[clone]);
    let counted = body.insts().filter(|(_, inst)| inst.as_call().is_some() && !inst.is_terminator());
    let counted = counted.filter(|(_, call)| text::call_count(context, call.attachments).is_some());
    for call in counted.map(|(id, _)| id).collect_vec() {
        body.inst_mut(call).attachments = context.without_attachments(body[call].attachments, &["prof"]);
    }
    let attachments = give_own_debug_info(context, context[clone].attachments, body);
    context.global_mut(clone).attachments = attachments;
}
