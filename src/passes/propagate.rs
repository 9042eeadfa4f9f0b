//! Interprocedural constant propagation: solves the module, then rewrites it.

use itertools::Itertools;

use super::local_comdats;
use crate::analysis::{References, fits_callee, globals_named_by};
use crate::explain::Recorder;
use crate::ir::{GlobalId, GlobalKind, Module};
use crate::memory::find_unwritten_tables;
use crate::rewrite::{self, Unhooked};
use crate::solver::{Evaluator, Lattice, solve_module};

/// Returns what the module refers to afterwards, and the names of the globals that it deleted.
pub(super) fn run(module: &mut Module, recorder: Option<&mut Recorder>) -> (References, Vec<String>) {
    local_comdats::dissolve(module);
    let (references, lattice) = (References::new(module), Lattice::default());
    mark_unwritten_tables(module, &references);
    let evaluator = Evaluator { context: &module.context, references: &references, lattice: &lattice };
    let facts = solve_module(evaluator, module);
    if let Some(recorder) = recorder {
        recorder.propagated(evaluator, module, &facts);
    }
    let unhooked = module.edit_bodies(|context, function, body| {
        let evaluator = Evaluator { context, references: &references, lattice: &lattice };
        let unhooked = rewrite::apply_facts(evaluator, function, body, facts.get(function)?);
        References::prepare(context, function, body);
        (!unhooked.is_empty()).then_some((function, unhooked))
    });
    drop(facts);
    repair_attributes(module, unhooked.into_iter().flatten().collect());
    let references = References::new(module);
    let deleted = rewrite::delete_dead_globals(module, &references);
    (references, deleted)
}

/// The proof is costly, so its result is kept in the IR, where later passes and LLVM find it.
fn mark_unwritten_tables(module: &mut Module, references: &References) {
    for table in find_unwritten_tables(module, references) {
        if let GlobalKind::Variable(variable) = &mut module.context.global_mut(table).kind {
            variable.constant = true;
        }
    }
}

/// A parameter is known only if its function's address does not escape, so every call names the function.
fn repair_attributes(module: &mut Module, functions: Vec<(GlobalId, Unhooked)>) {
    if functions.is_empty() {
        return;
    }
    let mut unhooked = module.context.global_table(Unhooked::new());
    for (function, params) in functions {
        rewrite::repair_header(&mut module.context, function, &params);
        unhooked[function] = params;
    }
    module.edit_bodies(|context, function, body| {
        if globals_named_by(context, function, body).all(|global| unhooked[global].is_empty()) {
            return;
        }
        let calls = body.insts().filter_map(|(id, inst)| {
            let callee = inst.named_callee(context)?;
            (!unhooked[callee].is_empty() && fits_callee(context, inst, callee)).then_some((id, callee))
        });
        for (call, callee) in calls.collect_vec() {
            rewrite::repair_call(context, body, call, &unhooked[callee]);
        }
    });
}
