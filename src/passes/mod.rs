//! The pipeline, and the small passes.

mod directives;
mod forced_calls;
mod hoist;
mod inline;
mod internalize;
mod local_comdats;
mod options;
mod out_of_line;
mod pipeline;
mod promises;
mod promote;
mod propagate;
mod removed;
mod request;
mod runtime_symbols;
mod shrink;

pub use directives::{UnknownFunction, UnmatchedAllocator};
pub use options::{OptimizeError, Options, Pass, Report, UnknownPass};
pub use pipeline::Event;
pub use runtime_symbols::is_c_library_symbol;

use self::forced_calls::Hazards;
use self::out_of_line::OutOfLine;
use self::pipeline::Pipeline;
use self::promises::Promises;
pub use self::request::{Argument, Field, Refusal, Request, Specialized};
use crate::analysis::awaits_gcov;
use crate::explain::{self, Hint, Recorder};
use crate::ir::Module;
use crate::profile;
use crate::specialize::Policy;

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
        self.optimize_traced(options, |event| {
            if let Event::PassEnds(pass, module) = event {
                after_pass(pass, module);
            }
        })
    }

    /// Like [`Self::optimize_observed`], and also tells of the steps within `specialize`.
    ///
    /// ```
    /// use fnspec::{Event, Step};
    ///
    /// let (mut module, mut steps) = (fnspec::Module::parse("")?, Vec::new());
    /// module.optimize_traced(&Default::default(), |event| {
    ///     if let Event::StepEnds(step, _) = event {
    ///         steps.push(step);
    ///     }
    /// })?;
    /// assert_eq!(steps, Step::ALL);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn optimize_traced(
        &mut self,
        options: &Options,
        mut observe: impl FnMut(Event<'_>),
    ) -> Result<Report, OptimizeError> {
        self.verify_once()?;
        self.context.semantic_interposition |= options.semantic_interposition;
        let &Options { force, max_clones, max_growth, .. } = options;
        let (allocators, directives) =
            (directives::allocators(self, options), directives::resolve(self, options)?);
        let policy = Policy::new(force, max_clones, max_growth, allocators, directives);
        let excluded = directives::excluded(self, options)?;
        let recorder =
            options.profile_generate.as_ref().map(|_| profile::Recorder::for_module(self)).transpose()?;
        let mut pipeline = Pipeline::new(policy, options.explain.then(|| Recorder::new(self)));
        pipeline.report.unmatched_allocators = directives::unmatched_allocators(self, options);
        let mut exports = internalize::resolve_exports(self, &options.exports)?;
        Promises::resolve(self, options)?.write(self);
        for request in &options.requests {
            let refused = |refusal| OptimizeError::Refused { function: request.function.clone(), refusal };
            let clone = request::fulfil(self, request, options).map_err(refused)?;
            exports.extend(self.context.global_named(clone.name.as_bytes()));
            pipeline.report.requested.push(clone);
        }
        let is_left_alone = awaits_gcov(self);
        if options.whole_program && !is_left_alone {
            pipeline.report.internalized = internalize::run(self, &exports)?;
        }
        if let Some((recorder, folder)) = recorder.zip(options.profile_generate.as_ref()) {
            promote::run(self);
            profile::instrument(self, recorder, folder, &excluded);
            return Ok(pipeline.report);
        } else if let Some(profile) = options.profile_use.as_ref().filter(|_| !is_left_alone) {
            promote::run(self);
            pipeline.train(profile::apply(self, profile, &excluded));
        }
        if let Some(recorder) = &mut pipeline.recorder {
            recorder.could_hide(self, &internalize::hidden(self, &exports), !exports.is_empty());
        }
        let (hazards, out_of_line) = (Hazards::find(self), OutOfLine::find(self));
        let census =
            if is_left_alone { Some(Hint::Gcov) } else { explain::census(self, options.whole_program) };
        for (position, &pass) in options.passes.iter().enumerate() {
            if !is_left_alone {
                pipeline.run(pass, &options.passes[position + 1..], self, &mut observe);
                if position + 1 == options.passes.len() {
                    hazards.defuse(self);
                    out_of_line.mark(self);
                }
            }
            observe(Event::PassEnds(pass, self));
            if options.verify_each {
                self.verify().map_err(|error| OptimizeError::Broken { pass, error })?;
            }
        }
        request::forget_removed(self);
        let Pipeline { mut report, recorder, .. } = pipeline;
        if options.passes.contains(&Pass::Specialize)
            && report.requested.is_empty()
            && report.trained.iter().all(|it| it.copies == 0)
        {
            report.hint = explain::broad_cause(census, &report.decisions);
        }
        report.details = recorder.map(|recorder| recorder.finish(self));
        Ok(report)
    }
}
