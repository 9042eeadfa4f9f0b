//! Gathers, while the passes run, what an explanation needs beyond the decisions. It only reads.

mod callers;
mod contexts;
mod deciding;
mod details;
mod dispatches;
mod hint;
mod locate;
mod memory;
mod operand;
mod origin;

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;
use slotmap::SecondaryMap;

use self::callers::{Callers, defined_callee};
use self::details::Parameter;
pub(crate) use self::details::{Details, Function, Unknown};
pub use self::hint::Hint;
pub(crate) use self::hint::{broad_cause, census};
use self::locate::Locator;
use self::operand::Operands;
use self::origin::Tracer;
pub(crate) use self::origin::{Cause, Inexact, Origin};
use crate::analysis::{Builtins, References, Structure};
use crate::ir::{Body, GlobalId, Module, Value};
use crate::memory::Offsets;
pub(crate) use crate::solver::LossKind;
use crate::solver::{
    Analyses, BodyFacts, Evaluator, Lattice, MemoryModel, Program, QueryCache, Solver, Worth,
};
use crate::specialize::{self, Binding, CallSite, Decision, Outcome, Policy};
use crate::support::SharedString;
use crate::text;

#[derive(Debug)]
pub(crate) struct Recorder {
    details: Details,
    locator: Locator,
    /// For each function and clone, where it or its original is in `details.functions`.
    positions: AHashMap<GlobalId, usize>,
    /// The parameters of clones behind which a place is bound.
    described: AHashSet<(GlobalId, u32)>,
    /// Where the calls that have a decision start in the input.
    decided: AHashSet<u32>,
}

impl Recorder {
    /// Needs the module as it was read.
    pub(crate) fn new(module: &Module) -> Self {
        let (context, locator) = (&module.context, Locator::new(module));
        let functions = module.map_bodies(|function, body| Function {
            name: context.shared_name(function),
            location: locator.function(context, function),
            parameters: locate::parameter_names(context, function, body)
                .into_iter()
                .map(|name| Parameter { name, ignored: false })
                .collect(),
            ..Function::default()
        });
        let positions = module.functions().map(|(function, _)| function).zip(0..).collect();
        let details = Details { functions, instructions_before: size(module), ..Details::default() };
        Self { details, locator, positions, described: AHashSet::new(), decided: AHashSet::new() }
    }

    /// Takes in the symbols that `--whole-program` would make internal, and has not.
    pub(crate) fn could_hide(&mut self, module: &Module, hidden: &[GlobalId], has_exports: bool) {
        let context = &module.context;
        let has_main = context.global_named(b"main").is_some_and(|main| module.bodies.contains_key(main));
        self.details.hideable = hidden.iter().map(|&global| context.shared_name(global)).collect();
        self.details.has_entry_point = has_main || has_exports;
    }

    /// Needs the bodies as they were solved.
    pub(crate) fn propagated(
        &mut self,
        evaluator: Evaluator<'_>,
        module: &Module,
        facts: &SecondaryMap<GlobalId, BodyFacts>,
    ) {
        let context = evaluator.context;
        for (function, facts) in facts {
            let Some(&position) = self.positions.get(&function) else { continue };
            let bindings = (0..).zip(module.bodies[function].params()).filter_map(|(parameter, param)| {
                let fact = facts.of(evaluator, Value::Param(parameter));
                let constant = evaluator.lattice.exactly(context, fact, param.ty)?;
                Some(Binding {
                    parameter,
                    place: String::new(),
                    value: text::shared_constant_text(context, constant),
                })
            });
            self.details.functions[position].propagated = bindings.collect();
        }
    }

    /// Needs the clones written, and the originals that they replace not yet deleted.
    pub(crate) fn specialized(
        &mut self,
        module: &Module,
        references: &References,
        policy: &Policy,
        decisions: &mut [Decision],
        clones: &[specialize::Written],
    ) {
        let context = &module.context;
        self.details.specialized = true;
        for site in decisions.iter_mut().flat_map(|decision| &mut decision.sites) {
            site.location = self.locator.site_at(context, site.offset);
            self.decided.insert(site.offset);
        }
        self.note_unfolded_loops(module, decisions);
        for decision in decisions {
            let clone = decision.clone_name().and_then(|name| context.global_named(name.as_bytes()));
            let places = decision.bindings.iter().filter(|binding| !binding.place.is_empty());
            self.described.extend(places.filter_map(|binding| Some((clone?, binding.parameter))));
        }
        for written in clones {
            self.positions.insert(written.clone, self.positions[&written.original]);
            for function in [written.clone, written.original] {
                let listing = || text::listing(context, function, &module.bodies[function]);
                self.details.listings.entry(context.display_name(function)).or_insert_with(listing);
            }
        }
        self.note_unknowns(module, references, policy);
    }

    fn note_unfolded_loops(&mut self, module: &Module, decisions: &[Decision]) {
        let mut unfolded: AHashMap<u32, Vec<SharedString>> = AHashMap::new();
        for decision in
            decisions.iter().filter(|it| matches!(it.outcome, Outcome::Cloned { .. } | Outcome::Unfolded))
        {
            let name = decision
                .clone_name()
                .map_or_else(|| decision.function.clone(), |name| name.to_owned().into());
            for &offset in decision.folded.iter().flat_map(|folded| &folded.dispatches) {
                unfolded.entry(offset).or_default().push(name.clone());
            }
        }
        if unfolded.is_empty() {
            return;
        }
        for (function, body) in module.functions() {
            // The clones have no position yet.
            let Some(&position) = self.positions.get(&function) else { continue };
            for dispatch in dispatches::find(body, &Structure::new(body)) {
                let branch = &body[dispatch.branch];
                let names = unfolded.remove(&branch.offset).into_iter().flatten();
                let location = self.locator.inst(&module.context, branch);
                self.details.functions[position]
                    .unfolded_loops
                    .extend(names.map(|name| (name, location.clone())));
            }
        }
    }

    pub(crate) fn locate<'a>(&self, module: &Module, sites: impl Iterator<Item = &'a mut CallSite>) {
        for site in sites {
            site.location = self.locator.site_at(&module.context, site.offset);
        }
    }

    fn note_unknowns(&mut self, module: &Module, references: &References, policy: &Policy) {
        let (context, lattice) = (&module.context, Lattice::default());
        let evaluator = Evaluator { context, references, lattice: &lattice };
        let builtins = Builtins::new(module, &policy.allocators);
        let (analyses, offsets) = (Analyses::new(module), Offsets::new(context));
        let is_forced = |function| policy.forces(function);
        let model = MemoryModel { evaluator, offsets: &offsets, records_losses: true };
        let program = Program::new(model, module, &builtins, &analyses, is_forced, context.global_set());
        let callers = Callers::new(evaluator, module);
        let tracer = Tracer::new(evaluator, &program, &self.locator, &callers);
        let cache = QueryCache::new(context);
        let mut operands =
            Operands::new(Solver { program: &program, model, cache: &cache }, &tracer, &self.decided);
        for function in &mut self.details.functions {
            (function.calls, function.unknown_arguments, function.unknown_targets) = Default::default();
            function.dispatching_loops.clear();
        }
        // Every value in a frozen function is unknown for that one reason, which the hint gives.
        let is_explained = |function| references.is_live(function) && !context.is_frozen(function);
        for (caller, body) in module.functions().filter(|&(function, _)| references.is_live(function)) {
            for dispatch in
                dispatches::find(body, program.structure(caller)).into_iter().filter(|_| is_explained(caller))
            {
                let origin = match dispatch.program {
                    Value::Const(program) => tracer.unfit_constant(caller, program, Worth::CONTENTS),
                    program => Some(operands.value(caller, program)),
                };
                self.details.functions[self.positions[&caller]].dispatching_loops.push(Unknown {
                    caller: context.shared_name(caller),
                    location: self.locator.inst(context, &body[dispatch.branch]),
                    origin: origin.unwrap_or_else(|| operands.value(caller, dispatch.address)),
                });
            }
            for (id, call) in body.insts().filter(|(_, inst)| inst.as_call().is_some()) {
                let unknown = |origin| Unknown {
                    caller: context.shared_name(caller),
                    location: self.locator.inst(context, call),
                    origin,
                };
                if call.operands[0].as_const().is_none() && is_explained(caller) {
                    let function = &mut self.details.functions[self.positions[&caller]];
                    function.unknown_targets.push(unknown(operands.value(caller, call.operands[0])));
                }
                if let Some((callee, origin)) = tracer.mismatch(caller, id) {
                    self.details.functions[self.positions[&callee]].unknown_targets.push(unknown(origin));
                }
                let Some(callee) = defined_callee(evaluator, module, call) else { continue };
                let function = &mut self.details.functions[self.positions[&callee]];
                let is_clone = function.name != context.shared_name(callee);
                function.calls += 1;
                for (position, &arg) in (0..).zip(call.args()).take(function.parameters.len()) {
                    let worth = program.interests.worth(callee, position);
                    let origin = match arg {
                        Value::Const(_) if (worth - Worth::HANDED_BACK).is_empty() && !is_clone => {
                            let agreed = function.propagated.iter().any(|it| it.parameter == position);
                            function.parameters[position as usize].ignored = !agreed;
                            None
                        }
                        _ if !worth.intersects(Worth::DECIDES | Worth::CONTENTS) => None,
                        _ if is_clone && self.described.contains(&(callee, position)) => None,
                        Value::Const(constant) => tracer.unfit_constant(caller, constant, worth),
                        _ if !is_explained(caller) => None,
                        _ if !worth.contains(Worth::CONTENTS) => Some(operands.value(caller, arg)),
                        _ if context.types.is_pointer(body.type_of(context, arg)) => {
                            operands.contents(caller, id, arg)
                        }
                        _ => operands.tagged_contents(caller, id, arg),
                    };
                    function.unknown_arguments.extend(origin.map(|origin| (position, unknown(origin))));
                }
            }
        }
    }

    /// Needs `decisions` to name only the clones that are left. `survivor_of` knows the merged ones.
    pub(crate) fn shrunk(
        &mut self,
        module: &Module,
        decisions: &[Decision],
        survivor_of: impl Fn(&SharedString) -> Option<SharedString>,
    ) {
        let (context, details) = (&module.context, &mut self.details);
        let clones: AHashSet<_> = decisions.iter().filter_map(Decision::clone_name).collect();
        let originals: AHashSet<_> =
            decisions.iter().map(|it| &it.function).dedup().map(|it| it.as_str()).collect();
        details.listings.retain(|name, _| clones.contains(&**name) || originals.contains(&**name));
        for (function, body) in module.functions() {
            let name = context.display_name(function);
            if clones.contains(&*name) {
                details.listings.insert(name, text::listing(context, function, body));
            }
        }
        for function in &mut details.functions {
            for (name, _) in &mut function.unfolded_loops {
                *name = survivor_of(name).unwrap_or_else(|| name.clone());
            }
            let arguments = function.unknown_arguments.iter_mut().map(|(_, unknown)| unknown);
            for unknown in
                arguments.chain(&mut function.unknown_targets).chain(&mut function.dispatching_loops)
            {
                let Origin { function, loss, .. } = &mut unknown.origin;
                let losing = loss.as_mut().map(|loss| &mut loss.function);
                for name in [&mut unknown.caller, function].into_iter().chain(losing) {
                    if let Some(survivor) = survivor_of(name) {
                        *name = survivor;
                    }
                }
            }
        }
    }

    pub(crate) fn finish(self, module: &Module) -> Details {
        Details { instructions_after: size(module), ..self.details }
    }
}

fn size(module: &Module) -> usize {
    let size = |_, body: &Body| body.insts().filter(|(_, inst)| !inst.is_debug()).count();
    module.map_bodies(size).into_iter().sum()
}
