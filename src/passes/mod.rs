//! The pipeline, and the small passes.

mod internalize;
mod options;
mod promote;
mod propagate;
mod runtime_symbols;

pub use options::{OptimizeError, Options, Pass, Report, UnknownPass};

use crate::analysis::References;
use crate::ir::Module;
use crate::specialize::{self, Settings};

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
    pub fn optimize_observed(
        &mut self,
        options: &Options,
        mut after_pass: impl FnMut(Pass, &Self),
    ) -> Result<Report, OptimizeError> {
        self.verify_once()?;
        let mut pipeline = Pipeline { options, report: Report::default(), propagated: None };
        let exports = internalize::resolve_exports(self, &options.exports)?;
        if options.whole_program {
            pipeline.report.internalized = internalize::run(self, &exports)?;
        }
        for &pass in &options.passes {
            pipeline.run(pass, self);
            after_pass(pass, self);
            if options.verify_each {
                self.verify().map_err(|error| OptimizeError::Broken { pass, error })?;
            }
        }
        Ok(pipeline.report)
    }
}

struct Pipeline<'a> {
    options: &'a Options,
    report: Report,
    /// What the module refers to, if the last pass was `propagate`.
    propagated: Option<References>,
}

impl Pipeline<'_> {
    fn run(&mut self, pass: Pass, module: &mut Module) {
        let propagated = self.propagated.take();
        match pass {
            Pass::Promote => promote::run(module),
            Pass::Propagate => self.propagated = Some(self.propagate(module)),
            Pass::Specialize => {
                let references = propagated.unwrap_or_else(|| self.propagate(module));
                let &Options { force, max_clones, max_growth, .. } = self.options;
                let specialized =
                    specialize::run(module, &references, Settings { force, max_clones, max_growth });
                self.report.decisions.extend(specialized.decisions);
                self.report.deleted.extend(specialized.deleted);
                self.report.trials += specialized.trials;
            }
        }
    }

    fn propagate(&mut self, module: &mut Module) -> References {
        let (references, deleted) = propagate::run(module);
        self.report.deleted.extend(deleted);
        references
    }
}
