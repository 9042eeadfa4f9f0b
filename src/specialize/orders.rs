//! What a finished plan asks to have written, in a form that no longer borrows the module.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::bindings;
use super::candidates::{Candidate, CandidateId};
use super::plan::Plan;
use super::signature::Signature;
use super::versions::VersionId;
use super::{CallSite, Decision, Location, Outcome};
use crate::ir::{Body, GlobalId, InstId};
use crate::solver::Answer;

/// A clone to write, or an original to edit.
#[derive(Debug)]
pub(super) struct Order {
    pub(super) function: GlobalId,
    /// The name and the signature. `None` for the original.
    pub(super) clone: Option<(Vec<u8>, Signature)>,
    /// What is written in place of the function's own body. The rest is then about this.
    pub(super) body: Option<Body>,
    /// `None` if there is nothing new to fold.
    pub(super) answer: Option<Arc<Answer>>,
    /// Calls, and the position of the order for the clone that each goes to.
    pub(super) redirects: Vec<(InstId, usize)>,
}

/// The orders, clones first and in the order of their signatures, and the decisions behind them.
pub(super) fn from_plan(plan: &Plan<'_>) -> (Vec<Order>, Vec<Decision>) {
    let (context, versions) = (&plan.originals.module.context, &plan.versions);
    let mut taken = AHashSet::new();
    let mut names = AHashMap::new();
    let mut written = Vec::new();
    for (_, candidate) in plan.candidates.iter() {
        let Some(Ok(version)) = candidate.verdict else { continue };
        let name = candidate
            .signature
            .clone_name(|name| context.global_named(name).is_some() || taken.contains(name));
        taken.insert(name.clone());
        names.insert(version, (written.len(), name, &candidate.signature));
        written.push(version);
    }
    let redirects = |version: VersionId| {
        let sites = versions.all[version].sites.iter().map(|&site| &versions.sites[site]);
        sites.filter_map(|site| Some((site.call.inst, names.get(&site.target)?.0)))
    };
    let originals = plan.originals.module.functions().map(|(function, _)| versions.original(function));
    written.extend(originals.filter(|&id| versions.all[id].news.is_some() || redirects(id).next().is_some()));

    let order = |id| Order {
        function: versions.all[id].function,
        clone: names.get(&id).map(|&(_, ref name, signature)| (name.clone(), signature.clone())),
        body: None,
        answer: versions.all[id].news.clone(),
        redirects: redirects(id).collect(),
    };
    let orders = written.into_iter().map(order).collect();
    let name_of = |id: VersionId| match names.get(&id) {
        Some((_, name, _)) => String::from_utf8_lossy(name).into_owned(),
        None => context.display_name(versions.all[id].function),
    };
    let mut sites: AHashMap<CandidateId, Vec<CallSite>> = AHashMap::new();
    for (id, candidate) in plan.candidates.iter() {
        for site in candidate.sites.iter().filter_map(|&site| versions.sites.get(site)) {
            // A call that gave up some of its constants may have found a clone that keeps more of them.
            let group = versions.all[site.target].candidate.filter(|_| site.candidate != Some(id));
            sites.entry(group.unwrap_or(id)).or_default().push(CallSite {
                caller: name_of(site.owner),
                offset: plan.originals.body(versions.all[site.owner].function)[site.call.inst].offset,
                location: Location::default(),
            });
        }
    }
    let decide = |(id, candidate)| decision(plan, candidate, sites.remove(&id).unwrap_or_default(), name_of);
    (orders, plan.candidates.iter().filter_map(decide).collect())
}

/// `None` for a signature that no call has in the end, unless it was given a clone.
fn decision(
    plan: &Plan<'_>,
    candidate: &Candidate,
    sites: Vec<CallSite>,
    name_of: impl Fn(VersionId) -> String,
) -> Option<Decision> {
    let outcome = match candidate.verdict? {
        Ok(version) => Outcome::Cloned { name: name_of(version) },
        Err(_) if sites.is_empty() => return None,
        Err(reason) => Outcome::Declined(reason),
    };
    let body = plan.originals.body(candidate.callee);
    Some(Decision {
        function: plan.originals.module.context.display_name(candidate.callee),
        bindings: bindings::for_report(plan.originals.tools, body, &candidate.entry),
        sites,
        estimate: candidate.estimate,
        folded: candidate.trial.as_ref().map(|trial| trial.measure.folded.clone()),
        outcome,
    })
}
