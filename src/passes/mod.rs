//! The pipeline, and the small passes.

mod directives;
mod forced_calls;
mod hoist;
mod internalize;
mod local_comdats;
mod options;
mod out_of_line;
mod promote;
mod propagate;
mod removed;
mod runtime_symbols;
mod shrink;

use ahash::AHashMap;
pub use directives::{UnknownFunction, UnmatchedAllocator};
pub use options::{OptimizeError, Options, Pass, Report, UnknownPass};
pub use runtime_symbols::is_c_library_symbol;

use self::forced_calls::Hazards;
use self::out_of_line::OutOfLine;
use self::removed::Removed;
use crate::analysis::{References, awaits_gcov};
use crate::explain::{self, Hint, Recorder};
use crate::ir::Module;
use crate::rewrite;
use crate::specialize::{
    Decision, Policy, Specializer, analyze_bodies, guard_calls, mark_tail_calls, split_calls,
};

impl Module {
    /// Runs the passes of `options`, after verifying the module if that has not been done.
    ///
    /// ```
    /// use fnspec::{Module, Options};
    ///
    /// let mut module = Module::parse(
    ///     "define i32 @twice(ptr %f, i32 %x) {
    ///        %y = call i32 %f(i32 %x)
    ///        %z = call i32 %f(i32 %y)
    ///        ret i32 %z
    ///      }
    ///      declare i32 @abs(i32)
    ///      define i32 @main(i32 %n) {
    ///        %r = call i32 @twice(ptr @abs, i32 %n)
    ///        ret i32 %r
    ///      }",
    /// )?;
    /// let report = module.optimize(&Options::default())?;
    /// assert_eq!(report.decisions[0].bindings[0].value, "@abs");
    /// assert!(module.to_string().contains("%z = call i32 @abs(i32 %y)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn optimize(&mut self, options: &Options) -> Result<Report, OptimizeError> {
        self.optimize_observed(options, |_, _| {})
    }

    /// Like [`Self::optimize`], and shows the module to `after_pass` each time a pass ends.
    ///
    /// ```
    /// let mut module = fnspec::Module::parse("define void @f() {\n  %unused = alloca i32\n  ret void\n}")?;
    /// module.optimize_observed(&Default::default(), |pass, module| {
    ///     assert!(!module.to_string().contains("alloca"), "after {pass}");
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn optimize_observed(
        &mut self,
        options: &Options,
        mut after_pass: impl FnMut(Pass, &Self),
    ) -> Result<Report, OptimizeError> {
        self.verify_once()?;
        self.context.semantic_interposition |= options.semantic_interposition;
        let &Options { force, max_clones, max_growth, .. } = options;
        let mut pipeline = Pipeline {
            policy: Policy {
                force,
                max_clones,
                max_growth,
                allocators: directives::allocators(self, options),
                directives: directives::resolve(self, options)?,
            },
            report: Report {
                unmatched_allocators: directives::unmatched_allocators(self, options),
                ..Report::default()
            },
            recorder: options.explain.then(|| Recorder::new(self)),
            propagated: None,
            specialized: None,
        };
        let exports = internalize::resolve_exports(self, &options.exports)?;
        let is_left_alone = awaits_gcov(self);
        if options.whole_program && !is_left_alone {
            pipeline.report.internalized = internalize::run(self, &exports)?;
        }
        if let Some(recorder) = &mut pipeline.recorder {
            recorder.could_hide(self, &internalize::hidden(self, &exports), !exports.is_empty());
        }
        let (hazards, out_of_line) = (Hazards::find(self), OutOfLine::find(self));
        let census =
            if is_left_alone { Some(Hint::Gcov) } else { explain::census(self, options.whole_program) };
        for (position, &pass) in options.passes.iter().enumerate() {
            if !is_left_alone {
                pipeline.run(pass, &options.passes[position + 1..], self);
                if position + 1 == options.passes.len() {
                    hazards.defuse(self);
                    out_of_line.mark(self);
                }
            }
            after_pass(pass, self);
            if options.verify_each {
                self.verify().map_err(|error| OptimizeError::Broken { pass, error })?;
            }
        }
        let Pipeline { mut report, recorder, .. } = pipeline;
        if options.passes.contains(&Pass::Specialize) {
            report.hint = explain::broad_cause(census, &report.decisions);
        }
        report.details = recorder.map(|recorder| recorder.finish(self));
        Ok(report)
    }
}

struct Pipeline {
    policy: Policy,
    report: Report,
    recorder: Option<Recorder>,
    /// What the module refers to, if the last pass was `propagate`.
    propagated: Option<References>,
    /// The same, if it was `specialize` or `hoist`.
    specialized: Option<References>,
}

impl Pipeline {
    fn run(&mut self, pass: Pass, later: &[Pass], module: &mut Module) {
        let (propagated, specialized) = (self.propagated.take(), self.specialized.take());
        match pass {
            Pass::Promote => promote::run(module),
            Pass::Propagate => self.propagated = Some(self.propagate(module)),
            Pass::Specialize => {
                let references = propagated.unwrap_or_else(|| self.propagate(module));
                self.specialize(module, references);
            }
            Pass::Hoist => {
                let counts = hoist::run(module);
                self.report.hoisted += counts.hoisted;
                self.report.duplicates += counts.duplicates;
                // One copy of each instruction stays, so the module refers to what it did.
                self.specialized = propagated.or(specialized);
            }
            Pass::Shrink => self.shrink(module, propagated.or(specialized), later),
        }
    }

    fn specialize(&mut self, module: &mut Module, mut references: References) {
        let mut analyses = analyze_bodies(module, &references, &self.policy);
        let mut guards = split_calls(module, &references, &mut analyses, &self.policy);
        let (mut specializer, first) = (Specializer::default(), self.report.decisions.len());
        while !specializer.is_done() {
            let mut done = specializer.advance(module, references, &mut analyses, &self.policy);
            if let Some(recorder) = &mut self.recorder {
                recorder.specialized(
                    module,
                    &done.references,
                    &self.policy,
                    &mut done.decisions,
                    &done.clones,
                );
            }
            add_decisions(&mut self.report.decisions, done.decisions);
            Removed::deleted(rewrite::delete_dead_globals(module, &done.references)).update(&mut self.report);
            self.report.trials += done.trials;
            references = done.references;
        }
        self.report.decisions[first..].sort_by(|a, b| a.function.cmp(&b.function));
        guards.extend(guard_calls(module, &references, &mut analyses, &self.policy));
        if let Some(recorder) = &self.recorder {
            recorder.guarded(module, &mut guards);
        }
        self.report.guards.extend(guards);
        mark_tail_calls(module, &references, &analyses.shapes);
        self.specialized = Some(references);
    }

    fn shrink(&mut self, module: &mut Module, references: Option<References>, later: &[Pass]) {
        // The report numbers parameters as the input does, so they stay while a pass may still report one.
        let is_reporting = later.iter().any(|pass| matches!(pass, Pass::Propagate | Pass::Specialize));
        let prototypes = if is_reporting { shrink::Prototypes::Keep } else { shrink::Prototypes::Trim };
        let removed = shrink::run(module, references, prototypes);
        removed.update(&mut self.report);
        if let Some(recorder) = &mut self.recorder {
            recorder.shrunk(module, &self.report.decisions, |name| removed.survivor_of(name));
        }
    }

    fn propagate(&mut self, module: &mut Module) -> References {
        let (references, deleted) = propagate::run(module, self.recorder.as_mut());
        self.report.deleted.extend(deleted);
        references
    }
}

/// A decision that sends more calls to a known clone only adds its sites to the one that made the clone.
fn add_decisions(known: &mut Vec<Decision>, new: Vec<Decision>) {
    let makers = known.iter().enumerate().filter_map(|(at, it)| Some((it.clone_name()?.to_owned(), at)));
    let makers: AHashMap<_, _> = makers.collect();
    for decision in new {
        match decision.clone_name().and_then(|name| makers.get(name)) {
            Some(&maker) => known[maker].sites.extend(decision.sites),
            None => known.push(decision),
        }
    }
}
