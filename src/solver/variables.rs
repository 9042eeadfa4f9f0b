//! What the global variables hold that are assigned once, or always alike.
//!
//! A variable holds its initializer or what one of its stores has stored. Each function that stores one is solved for any
//! caller. A round relies only on what the round before has proved, so each is sound by itself.

use itertools::Itertools;

use super::{EntryState, Fact, MemoryModel, Program, QueryCache, Solver};
use crate::cost::limits;
use crate::ir::{Body, GlobalId, Op, Value};
use crate::memory::{Site, StartUp, Variable, base_of};

impl Program<'_> {
    pub(super) fn learn_variables(&mut self, model: MemoryModel<'_>) {
        let (module, model) = (self.module, MemoryModel { records_losses: false, ..model });
        let mut start_up = None;
        let candidates = self.variables.iter().filter(|&(global, variable)| {
            module.context.is_written_once(global) || self.may_be_known(model, variable)
        });
        let candidates = candidates.map(|(global, variable)| {
            let start_up =
                start_up.get_or_insert_with(|| StartUp::new(module, model.evaluator.references, self.shapes));
            let is_hidden = module.context.is_written_once(global)
                || variable.stores.iter().any(|&store| start_up.precedes(store, &variable.loads));
            let initializer =
                module.context[global].as_variable().and_then(|it| it.initializer).filter(|_| !is_hidden);
            (global, variable, initializer.map_or(Fact::Unreached, |it| model.evaluator.constant(it)))
        });
        let candidates = candidates.collect_vec();
        let stored = |site: &Site| module.bodies[site.function][site.inst].operands[0];
        let stores = candidates.iter().flat_map(|(_, variable, _)| &variable.stores);
        let mut pending = stores
            .filter(|site| stored(site).as_const().is_none())
            .map(|site| site.function)
            .unique()
            .collect_vec();
        let (storing, mut solutions) = (pending.clone(), ahash::AHashMap::new());
        for _ in 0..limits::VARIABLE_ROUNDS.get() {
            let solver = Solver { program: self, model, cache: &QueryCache::new(&module.context) };
            let solve = |(): &mut (), function| (function, solver.solve(function, &EntryState::default()));
            solutions.extend(module.workers.map_sized(
                pending,
                |&function| self.structure(function).size as usize,
                || (),
                solve,
            ));
            let mut has_news = false;
            for &(global, variable, first) in &candidates {
                let held = variable.stores.iter().map(|site| match stored(site) {
                    Value::Const(constant) => model.evaluator.constant(constant),
                    _ => solutions[&site.function].facts.assigned_by(site.inst),
                });
                let held = held.fold(first, |all, fact| model.join(all, fact));
                if matches!(held, Fact::Exact(_) | Fact::Record(_))
                    && std::mem::replace(&mut self.held[global], held) != held
                {
                    has_news = true;
                    for load in &variable.loads {
                        self.walked.insert(load.function);
                    }
                }
            }
            if !has_news {
                break;
            }
            pending = storing.clone();
        }
        for load in
            self.variables.iter().filter(|(_, variable)| variable.is_cursor).flat_map(|(_, it)| &it.loads)
        {
            self.walked.insert(load.function);
        }
    }

    /// Whether the stores are few, and each is of one constant, or of what may be a new object.
    fn may_be_known(&self, model: MemoryModel<'_>, variable: &Variable) -> bool {
        let context = &self.module.context;
        let stored = variable.stores.iter().map(|site| (&self.module.bodies[site.function], site.inst));
        let stored = stored.map(|(body, store)| (body, body[store].operands[0]));
        let may_be_record = |(body, value): (&Body, Value)| {
            let source = base_of(body, value).as_inst().map(|inst| &body[inst]);
            let may_construct =
                |callee: GlobalId| self.interests.constructs(callee) || context[callee].is_declaration();
            value.as_const().is_some()
                || (model.carries_pointers(body.type_of(context, value))
                    && !self.constructions.is_empty()
                    && source.is_some_and(|source| match source.op {
                        Op::Call(_) => source.named_callee(context).is_none_or(may_construct),
                        _ => matches!(source.op, Op::Load(_) | Op::Phi),
                    }))
        };
        !variable.is_cursor
            && !variable.loads.is_empty()
            && (1..=limits::ASSIGNMENTS.count()).contains(&variable.stores.len())
            && stored.clone().filter_map(|(_, value)| value.as_const()).all_equal()
            && stored.clone().all(may_be_record)
    }
}
