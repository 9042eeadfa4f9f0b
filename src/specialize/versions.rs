//! The functions that the output will have, originals and clones, and the calls between them.
//!
//! A version is only a record: it shares the original's body until the plan is written.

use std::sync::Arc;

use ahash::AHashMap;
use slotmap::SlotMap;

use super::Declined;
use super::candidates::{CandidateId, SiteId, VersionId};
use super::originals::{Call, Originals, Survey};
use super::stack::CallPath;
use crate::ir::{Body, GlobalId, InstId};
use crate::solver::{BodyFacts, Evaluator, Fact, Solution};
use crate::support::Table;

#[derive(Debug)]
pub(super) struct Version {
    pub(super) function: GlobalId,
    /// `None` for the original.
    pub(super) candidate: Option<CandidateId>,
    /// What it has in place of the function's own body.
    pub(super) unfolded: Option<Box<UnfoldedBody>>,
    /// How often it is taken to be called.
    pub(super) frequency: f64,
    /// What callers may rely on.
    pub(super) result: Fact,
    pub(super) sites: Vec<SiteId>,
    /// The sites that go here, and some that once did.
    callers: Vec<SiteId>,
    /// What is to be folded in it. `None` for an original that has nothing left.
    pub(super) news: Option<Arc<Solution>>,
    /// The steps that solving it again has taken.
    pub(super) refining: u64,
}

#[derive(Debug)]
pub(super) struct UnfoldedBody {
    pub(super) body: Body,
    pub(super) paths: AHashMap<InstId, CallPath>,
}

/// A call in one version.
#[derive(Debug)]
pub(super) struct Site {
    pub(super) call: Call,
    pub(super) owner: VersionId,
    /// Its signature, once it is grouped.
    pub(super) candidate: Option<CandidateId>,
    pub(super) unfolding: Unfolding,
    /// The signature for the program that it passes, if its callee was unfolded for that.
    pub(super) program: Option<CandidateId>,
    pub(super) target: VersionId,
    /// Whether it has lost its clone, so that a recursion can still become a loop.
    pub(super) is_cut: bool,
}

/// How far the unfolder has come with a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unfolding {
    Untried,
    Tried,
    /// A clone that still interprets binds more than the unfolded one. One that binds all would beat both.
    ToWiden,
    Widened,
}

#[derive(Debug)]
pub(super) struct Versions<'a> {
    evaluator: Evaluator<'a>,
    pub(super) all: SlotMap<VersionId, Version>,
    /// A site is removed when its call turns out dead, or to pass more constants.
    pub(super) sites: SlotMap<SiteId, Site>,
    originals: Table<GlobalId, Option<(VersionId, Arc<Solution>)>>,
    /// Sites that are in no group yet.
    pub(super) ungrouped: Vec<SiteId>,
    /// Versions in which a call's result is better known than when they were solved.
    pub(super) outdated: Vec<VersionId>,
}

impl<'a> Versions<'a> {
    /// Starts from the calls and the result of each original.
    pub(super) fn new(originals: &Originals<'a>) -> Self {
        let (module, evaluator) = (originals.module, originals.model.evaluator);
        let (all, sites, ungrouped, outdated) = Default::default();
        let mut versions =
            Self { evaluator, all, sites, originals: module.context.global_table(None), ungrouped, outdated };
        let mut owners = Vec::new();
        for (function, (survey, has_news)) in
            module.map_bodies(|function, _| (function, originals.survey_original(function)))
        {
            let result =
                if evaluator.shares_result(function) { survey.solution.result } else { Fact::Varying };
            let version = versions.add(function, None, originals.graph.frequency(function), result);
            versions.all[version].news = has_news.then(|| survey.solution.clone());
            versions.originals[function] = Some((version, survey.solution));
            owners.push((version, survey.calls));
        }
        for (owner, calls) in owners {
            for call in calls {
                versions.add_site(owner, call, None);
            }
        }
        versions
    }

    pub(super) fn add_clone(
        &mut self,
        function: GlobalId,
        candidate: CandidateId,
        frequency: f64,
        survey: Survey,
    ) -> VersionId {
        let version = self.add(function, Some(candidate), frequency, survey.solution.result);
        self.refine(version, survey, None);
        version
    }

    /// Gives a version another body. The caller adds its sites.
    pub(super) fn replace_body(
        &mut self,
        version: VersionId,
        unfolded: UnfoldedBody,
        solution: Arc<Solution>,
    ) {
        for site in std::mem::take(&mut self.all[version].sites) {
            self.sites.remove(site);
        }
        (self.all[version].unfolded, self.all[version].news) = (Some(Box::new(unfolded)), Some(solution));
    }

    /// What holds in a function for every caller.
    pub(super) fn base(&self, function: GlobalId) -> &BodyFacts {
        &self.of_original(function).1.facts
    }

    pub(super) fn original(&self, function: GlobalId) -> VersionId {
        self.of_original(function).0
    }

    /// How often a site runs in one run of the program.
    pub(super) fn calls_at(&self, site: &Site) -> f64 {
        site.call.frequency.over(self.all[site.owner].frequency)
    }

    fn of_original(&self, function: GlobalId) -> &(VersionId, Arc<Solution>) {
        self.originals[function].as_ref().expect("every defined function has a version")
    }

    pub(super) fn add(
        &mut self,
        function: GlobalId,
        candidate: Option<CandidateId>,
        frequency: f64,
        result: Fact,
    ) -> VersionId {
        self.all.insert(Version {
            function,
            candidate,
            frequency,
            result,
            sites: Vec::new(),
            callers: Vec::new(),
            news: None,
            unfolded: None,
            refining: 0,
        })
    }

    /// Adds a call that goes to `target`, or else to the original of its callee.
    pub(super) fn add_site(&mut self, owner: VersionId, call: Call, target: Option<VersionId>) -> SiteId {
        let (target, passes_constants) =
            (target.unwrap_or_else(|| self.original(call.callee)), !call.passed().is_empty());
        let site = Site {
            call,
            owner,
            candidate: None,
            unfolding: Unfolding::Untried,
            program: None,
            target,
            is_cut: false,
        };
        let site = self.sites.insert(site);
        self.all[owner].sites.push(site);
        self.send(site, target);
        self.ungrouped.extend(passes_constants.then_some(site));
        site
    }

    pub(super) fn send(&mut self, site: SiteId, target: VersionId) {
        self.sites[site].target = target;
        self.all[target].callers.push(site);
        self.check_result(site);
    }

    fn check_result(&mut self, site: SiteId) {
        let Some(site) = self.sites.get(site) else { return };
        let result = self.all[site.target].result;
        if self.evaluator.improves_on(result, site.call.assumed)
            && !matches!(result, Fact::Undefined | Fact::Unreached)
            && site.call.obstacle != Some(Declined::CallerFrozen)
        {
            self.outdated.push(site.owner);
        }
    }

    /// What the calls in a version are known to return, as things stand.
    pub(super) fn results_in(&self, version: VersionId) -> AHashMap<InstId, Fact> {
        let sites = self.all[version].sites.iter().map(|&site| &self.sites[site]);
        sites
            .map(|site| (site.call.inst, self.all[site.target].result))
            .filter(|&(_, result)| result != Fact::Varying)
            .collect()
    }

    /// Takes in what solving a version again has found.
    pub(super) fn refine(&mut self, version: VersionId, survey: Survey, result: Option<Fact>) {
        self.all[version].news = Some(survey.solution);
        let old = std::mem::take(&mut self.all[version].sites);
        let mut old: AHashMap<_, _> =
            old.into_iter().map(|site| (self.sites[site].call.inst, site)).collect();
        for call in survey.calls {
            match old.remove(&call.inst) {
                Some(site)
                    if self.sites[site].call.entry == call.entry
                        && self.sites[site].call.passed() == call.passed() =>
                {
                    self.sites[site].call = call;
                    self.all[version].sites.push(site);
                }
                // What was known of the call is still true, so its target stays until a better one is found.
                earlier => {
                    let target = earlier.and_then(|site| self.sites.remove(site)).map(|site| site.target);
                    self.add_site(version, call, target);
                }
            }
        }
        // In key order: the order of removal decides which slots are used next.
        for dead in itertools::sorted(old.into_values()) {
            self.sites.remove(dead);
        }
        if let Some(result) =
            result.filter(|&result| result != self.all[version].result && result != Fact::Varying)
        {
            self.all[version].result = result;
            for site in self.all[version].callers.clone() {
                self.check_result(site);
            }
        }
    }
}
