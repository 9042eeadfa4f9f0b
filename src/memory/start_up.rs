//! Whether a store has run before any load of its variable can.

use ahash::{AHashMap, AHashSet};

use super::Site;
use super::points_to::is_visible;
use crate::analysis::{
    Cfg, Dominators, References, Shapes, Uses, for_each_global, globals_used_by, used_implicitly,
};
use crate::cost::limits;
use crate::ir::{Body, GlobalId, InstId, Module, Op};
use crate::support::Table;

/// Finds the variables whose first value no load can see.
pub(crate) struct StartUp<'a> {
    module: &'a Module,
    references: &'a References,
    /// The calls of each function.
    callers: Table<GlobalId, Vec<Site>>,
    /// The functions that may run before `main` has named them.
    roots: Vec<GlobalId>,
    orders: AHashMap<GlobalId, Order>,
}

/// Which instructions of a body come before which.
struct Order {
    uses: Uses,
    dominators: Dominators,
    places: Table<InstId, u32>,
}

impl Order {
    fn new(body: &Body) -> Self {
        let mut places = body.inst_table(0);
        for (place, (id, _)) in (0..).zip(body.insts()) {
            places[id] = place;
        }
        Self { uses: Uses::new(body), dominators: Dominators::new(body, &Cfg::new(body)), places }
    }

    /// Whether `first` has run to its end whenever `second` starts.
    fn precedes(&self, first: InstId, second: InstId) -> bool {
        match [first, second].map(|inst| self.uses.block_of(inst)) {
            [above, below] if above == below => self.places[first] < self.places[second],
            [above, below] => self.dominators.dominates(above, below),
        }
    }
}

impl<'a> StartUp<'a> {
    pub(crate) fn new(module: &'a Module, references: &'a References, shapes: &Shapes) -> Self {
        let context = &module.context;
        let mut callers = context.global_table(Vec::new());
        for (function, body) in module.functions().filter(|&(function, _)| references.is_live(function)) {
            for mark in &shapes.landmarks(module, function).calls {
                if let Some(callee) = body[mark.inst].named_callee(context) {
                    callers[callee].push(Site { function, inst: mark.inst });
                }
            }
        }
        let mut roots = used_implicitly(module);
        roots.extend(
            module.globals().filter(|&global| references.is_live(global) && is_visible(context, global)),
        );
        roots.retain(|&global| !context[global].is_declaration());
        Self { module, references, callers, roots, orders: AHashMap::new() }
    }

    /// Whether `store` has run before any of `loads` does.
    ///
    /// The store is followed up through only calls, to a function that the outside calls. What may run earlier is
    /// what those functions name before that call, what else the outside can see, and all that these name in turn.
    pub(crate) fn precedes(&mut self, store: Site, loads: &[Site]) -> bool {
        self.is_early_load_absent(store, loads).is_some()
    }

    fn is_early_load_absent(&mut self, store: Site, loads: &[Site]) -> Option<()> {
        let (module, mut left) = (self.module, limits::SEARCHED_FOR_EARLY_LOADS.get());
        let (context, mut early, mut step) = (&module.context, Vec::new(), store);
        let mut chain = AHashSet::new();
        let entry = loop {
            let body = &module.bodies[step.function];
            left = left.checked_sub(body.inst_count() as u64 / 8)?;
            // An `invoke` is also followed by its handler.
            (chain.insert(step.function)
                && context.has_exact_body(step.function)
                && !body[step.inst].is_terminator())
            .then_some(())?;
            let order = self.orders.entry(step.function).or_insert_with(|| Order::new(body));
            let is_early = |inst| !order.precedes(step.inst, inst);
            loads.iter().all(|load| load.function != step.function || !is_early(load.inst)).then_some(())?;
            let mut may_skip = false;
            for (id, inst) in body.insts().filter(|&(id, inst)| !inst.is_debug() && is_early(id)) {
                may_skip |= matches!(inst.op, Op::Ret);
                let skipped = usize::from(id == step.inst && inst.as_call().is_some());
                for constant in inst.operands[skipped..].iter().filter_map(|operand| operand.as_const()) {
                    for_each_global(context, constant, |global| early.push(global));
                }
            }
            match self.callers[step.function][..] {
                [] => break step.function,
                [call] if !may_skip && !self.references.escapes(step.function) => step = call,
                _ => return None,
            }
        };
        left = left.checked_sub(self.roots.len() as u64)?;
        early.extend(self.roots.iter().filter(|&&root| root != entry));
        let (readers, mut seen): (AHashSet<_>, _) =
            (loads.iter().map(|load| load.function).collect(), AHashSet::new());
        self.roots.contains(&entry).then_some(())?;
        while let Some(global) = early.pop() {
            left = left.checked_sub(1)?;
            if seen.insert(global) {
                (!readers.contains(&global) && !chain.contains(&global)).then_some(())?;
                for constant in context[global].constants() {
                    for_each_global(context, constant, |named| early.push(named));
                }
                if let Some(body) = module.bodies.get(global) {
                    early.extend(globals_used_by(context, global, body));
                }
            }
        }
        Some(())
    }
}
