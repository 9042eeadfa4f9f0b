//! Interprocedural constant propagation: solves the module, then rewrites it.

use ahash::AHashMap;
use itertools::Itertools;

use super::local_comdats;
use crate::analysis::{References, Shapes, fits_callee, globals_named_by, may_call_by_name};
use crate::explain::Recorder;
use crate::ir::{Definition, GlobalId, GlobalKind, Module};
use crate::memory::{Variables, find_unwritten_tables};
use crate::rewrite::{self, Unhooked};
use crate::solver::{Evaluator, Lattice, solve_module};

/// Returns what the module refers to afterwards, and the names of the globals that it deleted.
pub(super) fn run(module: &mut Module, recorder: Option<&mut Recorder>) -> (References, Vec<String>) {
    local_comdats::dissolve(module);
    call_aliasees(module);
    let (references, lattice) = (References::new(module), Lattice::default());
    forward_stores(module, &references);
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

/// Makes a call through an alias name the function, so that the alias no longer hides its callers.
fn call_aliasees(module: &mut Module) {
    let context = &module.context;
    let mut aliasees = AHashMap::new();
    for alias in module.globals() {
        let GlobalKind::Alias { target } = context[alias].kind else { continue };
        let is_fixed = |global| matches!(context.definition(global), Definition::Exact);
        let function = context.constants.as_global(target).filter(|&it| module.bodies.contains_key(it));
        aliasees
            .extend(function.filter(|&it| is_fixed(alias) && is_fixed(it)).map(|function| (alias, function)));
    }
    if aliasees.is_empty() {
        return;
    }
    module.edit_bodies(|context, function, body| {
        if context.is_frozen(function)
            || globals_named_by(context, function, body).all(|it| !aliasees.contains_key(&it))
        {
            return;
        }
        let calls = body.insts().filter_map(|(id, inst)| {
            let callee = *aliasees.get(&inst.named_callee(context)?)?;
            (fits_callee(context, inst, callee) && may_call_by_name(context, function, callee))
                .then_some((id, callee))
        });
        for (call, callee) in calls.collect_vec() {
            rewrite::set_callee(context, body, call, callee);
        }
        rewrite::repair_direct_calls(context, function, body);
    });
}

/// Lets start-up code name a new object that it has put in a variable, so that it counts as the object's constructor.
fn forward_stores(module: &mut Module, references: &References) {
    let variables = Variables::new(module, references, &Shapes::new(module));
    for (function, forwarded) in variables.forwardable_loads(module) {
        module.bodies[function].replace_operands(|operand| forwarded.get(&operand.as_inst()?).copied());
    }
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
