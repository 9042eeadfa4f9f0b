//! What a finished plan asks to have written, in a form that no longer borrows the module.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::candidates::Candidate;
use super::plan::Plan;
use super::versions::VersionId;
use super::{Binding, CallSite, Decision, Location, Outcome};
use crate::ir::{GlobalId, InstId};
use crate::solver::BodyFacts;
use crate::text;

/// A clone to write, or an original to edit.
#[derive(Debug)]
pub(super) struct Order {
    pub(super) function: GlobalId,
    /// `None` for the original.
    pub(super) clone_name: Option<Vec<u8>>,
    /// `None` if there is nothing new to fold.
    pub(super) facts: Option<BodyFacts>,
    /// Calls, and the position of the order for the clone that each goes to.
    pub(super) redirects: Vec<(InstId, usize)>,
}

/// The orders, clones first and in the order of their signatures, and the decisions behind them.
pub(super) fn from_plan(plan: &Plan<'_>) -> (Vec<Order>, Vec<Decision>) {
    let (context, versions) = (plan.originals.evaluator.context, &plan.versions);
    let mut taken = AHashSet::new();
    let mut names = AHashMap::new();
    let mut written = Vec::new();
    for candidate in plan.candidates.iter() {
        let Some(Ok(version)) = candidate.verdict else { continue };
        let name = candidate
            .signature
            .clone_name(|name| context.global_named(name).is_some() || taken.contains(name));
        taken.insert(name.clone());
        names.insert(version, (written.len(), name));
        written.push(version);
    }
    let redirects = |version: VersionId| {
        let sites = versions.all[version].sites.iter().map(|&site| &versions.sites[site]);
        sites.filter_map(|site| Some((site.call.inst, names.get(&site.target)?.0)))
    };
    let originals = plan.originals.module.functions().map(|(function, _)| versions.original(function));
    written.extend(originals.filter(|&id| versions.all[id].refined || redirects(id).next().is_some()));

    let work = written.iter().map(|&id| plan.originals.body(versions.all[id].function).inst_count()).sum();
    let orders = plan.originals.module.workers.map(written, work, |id| {
        let version = &versions.all[id];
        let has_news = version.refined || version.candidate.is_some();
        Order {
            function: version.function,
            clone_name: names.get(&id).map(|(_, name)| name.clone()),
            facts: has_news
                .then(|| plan.originals.solve(version.function, &plan.known(id), versions.results_in(id))),
            redirects: redirects(id).collect(),
        }
    });
    let name_of = |id: VersionId| match names.get(&id) {
        Some((_, name)) => String::from_utf8_lossy(name).into_owned(),
        None => context.display_name(versions.all[id].function),
    };
    (orders, plan.candidates.iter().filter_map(|candidate| decision(plan, candidate, name_of)).collect())
}

/// `None` for a signature that no call has in the end, unless it was given a clone.
fn decision(
    plan: &Plan<'_>,
    candidate: &Candidate,
    name_of: impl Fn(VersionId) -> String,
) -> Option<Decision> {
    let (context, versions) = (plan.originals.evaluator.context, &plan.versions);
    let sites = candidate.sites.iter().filter_map(|&site| versions.sites.get(site)).map(|site| CallSite {
        caller: name_of(site.owner),
        offset: plan.originals.body(versions.all[site.owner].function)[site.call.inst].offset,
        location: Location::default(),
    });
    let sites = sites.collect_vec();
    let outcome = match candidate.verdict? {
        Ok(version) => Outcome::Cloned { name: name_of(version) },
        Err(_) if sites.is_empty() => return None,
        Err(reason) => Outcome::Declined(reason),
    };
    let bindings = candidate.known.iter().map(|&(formal, constant)| Binding {
        parameter: formal.0,
        value: text::constant_text(context, constant),
    });
    Some(Decision {
        function: context.display_name(candidate.callee),
        bindings: bindings.collect(),
        sites,
        estimate: candidate.estimate,
        folded: candidate.trial.as_ref().map(|trial| trial.folded.clone()),
        outcome,
    })
}
