//! The proposers. Each finds what might be worth specializing, and offers it at a price.

pub(super) mod clone;
pub(super) mod guard;
pub(super) mod trained;
pub(super) mod unfold;

use super::Declined;
use super::candidates::{CandidateId, Candidates, VersionId};
use super::originals::Originals;
use super::select::{Budget, CloneKind};
use super::versions::{Site, Versions};

/// The plan so far, which a proposer adds to when its offer is taken.
#[derive(Debug)]
pub(super) struct Draft<'a> {
    pub(super) originals: &'a Originals<'a>,
    pub(super) candidates: Candidates,
    pub(super) versions: Versions<'a>,
    pub(super) budget: &'a mut Budget,
}

impl Draft<'_> {
    /// The calls in a candidate's group that are still there.
    pub(super) fn sites(&self, id: CandidateId) -> impl DoubleEndedIterator<Item = &Site> + Clone {
        self.candidates[id].sites.iter().filter_map(|&site| self.versions.sites.get(site))
    }

    /// How often the calls that may go to a candidate's clone run, or why none may.
    fn calls(&self, id: CandidateId) -> Result<f64, Declined> {
        let free = self.sites(id).filter(|site| site.call.obstacle.is_none());
        let obstacle = || {
            self.sites(id).filter_map(|site| site.call.obstacle).next_back().unwrap_or(Declined::CallerFrozen)
        };
        free.map(|site| self.versions.calls_at(site)).reduce(|a, b| a + b).ok_or_else(obstacle)
    }

    /// Makes a refusal the candidate's verdict.
    fn unless_declined<T>(&mut self, id: CandidateId, result: Result<T, Declined>) -> Option<T> {
        result.map_err(|reason| self.candidates[id].verdict = Some(Err(reason))).ok()
    }

    fn record_clone(&mut self, id: CandidateId, version: VersionId) {
        let candidate = &mut self.candidates[id];
        let function = candidate.callee;
        (candidate.verdict, candidate.leader) = (Some(Ok(version)), None);
        self.candidates.cloned[function].push(id);
        // A function that is unfolded in place has no clone for that.
        if self.versions.all[version].candidate.is_some() {
            let is_unfolded = self.versions.all[version].unfolded.is_some();
            self.budget
                .count_clone(function, if is_unfolded { CloneKind::Unfolded } else { CloneKind::Copied });
        }
    }
}
