//! Replaces a clone with another version of the same function that does the same.
//!
//! Unrelated functions are never merged, so a backtrace still names the right one.

use ahash::AHashMap;
use itertools::Itertools;

use super::fingerprint::Fingerprint;
use super::survey::Survey;
use super::trim::redirect_record;
use super::{partition, restrictions};
use crate::analysis::References;
use crate::ir::{Context, Definition, GlobalId, Module, Value};
use crate::specialize::stem_of_clone;
use crate::{rewrite, text};

/// Returns the name of each clone that it deleted, and that of the function which took its calls.
pub(super) fn run(module: &mut Module, references: &References, survey: &Survey) -> Vec<(String, String)> {
    let merges = find_merges(module, references, survey);
    if merges.is_empty() {
        return Vec::new();
    }
    let (context, bodies) = (&mut module.context, &mut module.bodies);
    let mut merged = context.global_set();
    for &(clone, survivor) in &merges {
        merged.insert(clone);
        for call in &survey.calls[clone] {
            bodies[call.function].inst_mut(call.inst).operands[0] = Value::Const(context[survivor].address);
        }
        for record in &survey.records[clone] {
            redirect_record(context, bodies[record.function].inst_mut(record.inst), clone, survivor);
        }
        add_entry_count(context, clone, survivor);
    }
    for caller in
        merges.iter().flat_map(|&(clone, _)| &survey.calls[clone]).map(|call| call.function).unique()
    {
        rewrite::repair_direct_calls(context, caller, &mut bodies[caller]);
    }
    let names =
        merges.iter().map(|&(clone, survivor)| (context.display_name(clone), context.display_name(survivor)));
    let names = names.collect();
    module.retain_globals(|global| !merged.contains(global));
    names
}

/// Each clone that can go, with its replacement, in program order.
fn find_merges(module: &Module, references: &References, survey: &Survey) -> Vec<(GlobalId, GlobalId)> {
    let context = &module.context;
    let can_go = |function| {
        survey.only_called.contains(function) && stem_of_clone(context.name_of(function)).is_some()
    };
    if !module.globals().any(can_go) {
        return Vec::new();
    }
    let peers = find_peers(module, references);
    let class_of = classify(module, &peers);
    // One that stays anyway is the best survivor, and then the first.
    let mut survivors = AHashMap::new();
    for (&(function, _), class) in peers.iter().zip(&class_of).sorted_by_key(|&(&(it, _), _)| can_go(it)) {
        survivors.entry(class).or_insert(function);
    }
    let merges = peers.iter().zip(&class_of).map(|(&(function, _), class)| (function, survivors[class]));
    merges.filter(|&(function, survivor)| function != survivor && can_go(function)).collect()
}

/// The functions that could take the calls of another version, each with the name of its original.
fn find_peers<'a>(module: &'a Module, references: &References) -> Vec<(GlobalId, &'a [u8])> {
    let context = &module.context;
    let versions = module.functions().filter(|&(function, _)| {
        context.definition(function) == Definition::Exact
            && context[function].comdat.is_none()
            && !context.name_of(function).is_empty()
            && restrictions::is_transparent(context, references, function)
    });
    // Most versions differ in what takes no walk to see.
    let outlines = versions.map(|(function, body)| {
        let name = context.name_of(function);
        (function, (stem_of_clone(name).unwrap_or(name), context[function].value_type, body.blocks().len()))
    });
    let outlines = outlines.collect_vec();
    let mut counts = AHashMap::with_capacity(outlines.len());
    outlines.iter().for_each(|&(_, outline)| *counts.entry(outline).or_insert(0) += 1);
    let shared = outlines.into_iter().filter(|(_, outline)| counts[outline] > 1);
    shared.map(|(function, (stem, ..))| (function, stem)).collect()
}

/// A number for each peer, which those that do the same share.
fn classify(module: &Module, peers: &[(GlobalId, &[u8])]) -> Vec<usize> {
    let context = &module.context;
    let (mut is_peer, mut positions) = (context.global_set(), context.global_table(0));
    for (position, &(function, _)) in peers.iter().enumerate() {
        is_peer.insert(function);
        positions[function] = position;
    }
    let work = peers.iter().map(|&(function, _)| module.bodies[function].inst_count()).sum();
    let fingerprints = module.workers.map(peers.to_vec(), work, |(function, stem)| {
        (stem, Fingerprint::new(context, &is_peer, function, &module.bodies[function]))
    });
    let (mut classes, mut class_of, mut callees) = (AHashMap::new(), Vec::new(), Vec::new());
    for (stem, fingerprint) in fingerprints {
        let next = classes.len();
        class_of.push(*classes.entry((stem, fingerprint.tokens)).or_insert(next));
        callees.push(fingerprint.callees.iter().map(|&callee| positions[callee]).collect());
    }
    partition::refine(class_of, &callees)
}

fn add_entry_count(context: &mut Context, clone: GlobalId, survivor: GlobalId) {
    let count = |function: GlobalId| text::entry_count(context, context[function].attachments);
    if let Some(moved) = count(clone) {
        let total = moved.saturating_add(count(survivor).unwrap_or(0));
        context.global_mut(survivor).attachments =
            text::with_entry_count(context, context[survivor].attachments, total);
    }
}
