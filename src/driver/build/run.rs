//! Runs the jobs of a plan, and decides what is said about them.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use fnspec::Options;
use itertools::Itertools;

use super::diagnostics::Shown;
use super::error::JobError;
use super::execute::{Executor, Outcome};
use super::job::Job;
use super::key::Keys;
use super::plan::Plan;
use super::schedule;
use crate::driver::cache::Cache;
use crate::driver::specialize::ReportFormat;

/// Hears of a build as it goes. All but `progress` come in the order of the jobs.
pub trait Listener {
    fn progress(&self, ended: usize, running: &[&Job]);
    fn succeeded(&self, job: &Job, outcome: &Outcome);
    /// Whole lines, none of which it has had from another job.
    fn diagnostics(&self, text: &[u8]);
}

impl Plan {
    /// Gives the outcome of each job, or `None` once the listener has heard why not.
    pub fn run(
        &self,
        options: Options,
        reports: &BTreeSet<ReportFormat>,
        threads: NonZeroUsize,
        cache: Option<&Cache>,
        listener: &impl Listener,
    ) -> Option<Vec<Arc<Outcome>>> {
        let executor =
            Executor { options, reports, threads, cache, keys: Keys::new(&self.graph.jobs, threads) };
        let (jobs, mut shown) = (&self.graph.jobs, Shown::default());
        let work = |job: usize, needs: &[Arc<Outcome>]| executor.run(&jobs[job], needs);
        let mut has_failed = false;
        let report = |job: usize, result: Result<&Outcome, JobError>| match result {
            Ok(outcome) => {
                listener.succeeded(&jobs[job], outcome);
                listener.diagnostics(&shown.news(outcome.messages()));
            }
            Err(error) => {
                listener.diagnostics(&describe(&error, &mut shown, has_failed));
                has_failed = true;
            }
        };
        let progress = |ended, running: &[usize]| {
            listener.progress(ended, &running.iter().map(|&job| &jobs[job]).collect_vec());
        };
        schedule::run(&jobs.iter().map(|job| &*job.needs).collect_vec(), threads, work, report, progress)
    }
}

/// Nothing, for a job that only failed as another did.
fn describe(error: &JobError, shown: &mut Shown, follows_a_failure: bool) -> Vec<u8> {
    let JobError::Failed { messages, .. } = error else { return shown.news(error.to_string().as_bytes()) };
    let news = shown.news(messages);
    match follows_a_failure && news.is_empty() && !messages.is_empty() {
        true => Vec::new(),
        false => [news, format!("{error}\n").into()].concat(),
    }
}
