//! The table of passes and their steps, and what one leaves to the next.

use super::removed::Removed;
use super::{Pass, Report, hoist, inline, promote, propagate, shrink};
use crate::analysis::References;
use crate::explain::Recorder;
use crate::ir::Module;
use crate::profile::Training;
use crate::rewrite;
use crate::specialize::{Policy, Specializer, Step};

/// What [`Module::optimize_traced`] tells of.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The work that follows is for this step. Unfolded and ordinary clones are planned together, so those two take turns.
    Working(Step),
    /// A step has made its changes.
    StepEnds(Step, &'a Module),
    /// A pass has made its changes.
    PassEnds(Pass, &'a Module),
}

/// A row gives a pass, or a step of one, its place in the order, its time and its dump.
struct Row {
    pass: Pass,
    step: Option<Step>,
    run: fn(&mut Pipeline, Turn<'_>),
}

const TABLE: [Row; 10] = [
    Row { pass: Pass::Promote, step: None, run: Pipeline::promote },
    Row { pass: Pass::Propagate, step: None, run: Pipeline::propagate },
    Row { pass: Pass::Specialize, step: Some(Step::Split), run: Pipeline::split },
    Row { pass: Pass::Specialize, step: Some(Step::Unfold), run: Pipeline::unfold },
    Row { pass: Pass::Specialize, step: Some(Step::Clone), run: Pipeline::clone_functions },
    Row { pass: Pass::Specialize, step: Some(Step::Trace), run: Pipeline::trace },
    Row { pass: Pass::Specialize, step: Some(Step::Guard), run: Pipeline::guard },
    Row { pass: Pass::Hoist, step: None, run: Pipeline::hoist },
    Row { pass: Pass::Shrink, step: None, run: Pipeline::shrink },
    Row { pass: Pass::Inline, step: None, run: Pipeline::inline },
];

/// What a row is run with.
struct Turn<'a> {
    module: &'a mut Module,
    /// The passes that are still to come.
    later: &'a [Pass],
    observe: &'a mut dyn FnMut(Event<'_>),
}

pub(super) struct Pipeline {
    policy: Policy,
    pub(super) report: Report,
    pub(super) recorder: Option<Recorder>,
    last: Option<Pass>,
    /// Whether `promote` has run.
    promotes: bool,
    /// What the module refers to, if the last pass has kept that known.
    references: Option<References>,
    /// Between the steps of `specialize`.
    specializer: Option<Specializer>,
    /// Until `specialize` has used it.
    training: Option<Training>,
}

impl Pipeline {
    pub(super) fn new(policy: Policy, recorder: Option<Recorder>) -> Self {
        Self {
            policy,
            report: Report::default(),
            recorder,
            last: None,
            promotes: false,
            references: None,
            specializer: None,
            training: None,
        }
    }

    pub(super) fn train(&mut self, training: Training) {
        self.report.profile = Some(training.fit.clone());
        self.training = Some(training);
    }

    pub(super) fn run(
        &mut self,
        pass: Pass,
        later: &[Pass],
        module: &mut Module,
        observe: &mut dyn FnMut(Event<'_>),
    ) {
        if pass == Pass::Specialize && self.last != Some(Pass::Propagate) {
            self.run(Pass::Propagate, later, module, observe);
        }
        for row in TABLE.iter().filter(|row| row.pass == pass) {
            if let Some(step) = row.step {
                observe(Event::Working(step));
            }
            (row.run)(self, Turn { module, later, observe });
            if let Some(step) = row.step {
                observe(Event::StepEnds(step, module));
            }
        }
        self.last = Some(pass);
    }

    fn promote(&mut self, turn: Turn<'_>) {
        promote::run(turn.module);
        self.promotes = true;
        self.references = None;
    }

    fn propagate(&mut self, turn: Turn<'_>) {
        self.references = None;
        let (references, deleted) = propagate::run(turn.module, self.recorder.as_mut());
        self.report.deleted.extend(deleted);
        self.references = Some(references);
    }

    fn split(&mut self, Turn { module, .. }: Turn<'_>) {
        let references = self.references.take().expect("`propagate` has just run");
        let specializer = self.specializer.insert(Specializer::new(module, references, &self.policy));
        self.policy.trust = specializer.trust(module);
        if let Some(training) = &self.training {
            specializer.test_values(module, &self.policy, training);
            Removed::deleted(rewrite::delete_dead_globals(module, &specializer.references))
                .update(&mut self.report);
        }
        specializer.split(module, &self.policy);
    }

    fn unfold(&mut self, Turn { module, observe, .. }: Turn<'_>) {
        let specializer = self.specializer.as_mut().expect("`split` has run");
        specializer.unfold(module, &self.policy, &mut |step| observe(Event::Working(step)));
    }

    fn clone_functions(&mut self, Turn { module, .. }: Turn<'_>) {
        let specializer = self.specializer.as_mut().expect("`split` has run");
        specializer.clone_functions(module);
        let Specializer { references, clones, decisions, trials, .. } = specializer;
        if let Some(recorder) = &mut self.recorder {
            recorder.specialized(module, references, &self.policy, decisions, clones);
        }
        decisions.sort_by(|a, b| a.function.cmp(&b.function));
        self.report.decisions.append(decisions);
        self.report.trials += *trials;
        Removed::deleted(rewrite::delete_dead_globals(module, references)).update(&mut self.report);
    }

    fn trace(&mut self, Turn { module, .. }: Turn<'_>) {
        let specializer = self.specializer.as_mut().expect("`split` has run");
        let Some(training) = self.training.take() else { return };
        specializer.trace(module, &self.policy, &training);
        Removed::deleted(rewrite::delete_dead_globals(module, &specializer.references))
            .update(&mut self.report);
        if let Some(recorder) = &self.recorder {
            recorder.locate(module, specializer.trained.iter_mut().map(|it| &mut it.site));
        }
        self.report.trained.append(&mut specializer.trained);
    }

    fn guard(&mut self, Turn { module, .. }: Turn<'_>) {
        let mut specializer = self.specializer.take().expect("`split` has run");
        specializer.guard(module, &self.policy);
        if let Some(recorder) = &self.recorder {
            recorder.locate(module, specializer.guards.iter_mut().map(|it| &mut it.site));
        }
        self.report.guards.append(&mut specializer.guards);
        self.references = Some(specializer.references);
        // An unfolded interpreter's stack now has constant indices.
        if self.promotes && !specializer.unfolded.is_empty() {
            promote::run_on(module, |function| specializer.unfolded.contains(&function));
            self.references = None;
        }
    }

    /// One copy of each instruction stays, so the module refers to what it did.
    fn hoist(&mut self, turn: Turn<'_>) {
        let counts = hoist::run(turn.module);
        self.report.hoisted += counts.hoisted;
        self.report.duplicates += counts.duplicates;
    }

    fn inline(&mut self, Turn { module, later, observe }: Turn<'_>) {
        self.report.inlined += inline::run(module, &self.policy.allocators);
        // The report's parameters are numbered as the input's, which these are no longer.
        let recorder = self.recorder.take();
        for pass in [Pass::Promote, Pass::Propagate] {
            self.run(pass, later, module, observe);
        }
        inline::keep_off_the_heap(module);
        // It leaves a slot for each box that it turns into values.
        self.run(Pass::Shrink, later, module, observe);
        for pass in [Pass::Promote, Pass::Propagate, Pass::Hoist] {
            self.run(pass, later, module, observe);
        }
        self.recorder = recorder;
        self.run(Pass::Shrink, later, module, observe);
    }

    fn shrink(&mut self, Turn { module, later, .. }: Turn<'_>) {
        // The report numbers parameters as the input does, so they stay while a pass may still report one.
        let is_reporting = later.iter().any(|pass| matches!(pass, Pass::Propagate | Pass::Specialize));
        let prototypes = if is_reporting { shrink::Prototypes::Keep } else { shrink::Prototypes::Trim };
        let removed = shrink::run(module, self.references.take(), prototypes);
        removed.update(&mut self.report);
        if let Some(recorder) = &mut self.recorder {
            recorder.shrunk(module, &self.report.decisions, |name| removed.survivor_of(name));
        }
    }
}
