//! The ordered set of signatures, and the one trial that each of them gets.

use std::collections::{BTreeMap, hash_map};
use std::ops::{Index, IndexMut};

use ahash::AHashMap;
use slotmap::SlotMap;

use super::appraise::Appraisal;
use super::benefit::Measure;
use super::signature::Signature;
use super::trial::{Originals, Survey};
use super::versions::{SiteId, VersionId, Versions};
use super::{Declined, Estimate, Written, bindings, legality};
use crate::ir::{GlobalId, InstId};
use crate::solver::EntryState;
use crate::support::Table;

slotmap::new_key_type! {
    pub(super) struct CandidateId;
}

/// A signature, with the calls that have it.
#[derive(Debug)]
pub(super) struct Candidate {
    pub(super) signature: Signature,
    pub(super) callee: GlobalId,
    pub(super) entry: EntryState,
    /// Its own, and those of the candidates that it leads.
    pub(super) sites: Vec<SiteId>,
    /// A candidate that binds less, and is judged in its place.
    pub(super) leader: Option<CandidateId>,
    pub(super) trial: Option<Trial>,
    pub(super) appraisal: Option<Appraisal>,
    pub(super) standing: Standing,
    pub(super) estimate: Option<Estimate>,
    /// `None` until it is decided.
    pub(super) verdict: Option<Result<VersionId, Declined>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Unpaid,
    /// Another clone was bought for what this one gains, and paid for both.
    Paid,
    /// The same, in a recursion on a changing constant.
    Link,
}

#[derive(Debug)]
pub(super) struct Trial {
    pub(super) survey: Survey,
    pub(super) measure: Measure,
    pub(super) onward: Vec<Onward>,
}

/// A call that knows more in the clone than in the original.
#[derive(Debug, Clone, Copy)]
pub(super) struct Onward {
    pub(super) target: CandidateId,
    /// The signature that it has in the original.
    pub(super) before: Option<CandidateId>,
    pub(super) frequency: f64,
    /// The function that holds it, and the call.
    pub(super) place: (GlobalId, InstId),
}

#[derive(Debug)]
pub(super) struct Candidates {
    by_signature: BTreeMap<Signature, CandidateId>,
    /// Equal entries have one signature, which takes longer to spell out.
    by_entry: AHashMap<(GlobalId, EntryState), CandidateId>,
    all: SlotMap<CandidateId, Candidate>,
    /// The clones that unfolding has made of each function.
    unfolded: AHashMap<GlobalId, Vec<(Signature, VersionId)>>,
    /// The signatures of the calls in the originals.
    pub(super) written: AHashMap<(GlobalId, InstId), CandidateId>,
    permissions: Table<GlobalId, Option<Result<(), Declined>>>,
    pub(super) trial_count: usize,
}

impl Index<CandidateId> for Candidates {
    type Output = Candidate;

    fn index(&self, id: CandidateId) -> &Candidate {
        &self.all[id]
    }
}

impl IndexMut<CandidateId> for Candidates {
    fn index_mut(&mut self, id: CandidateId) -> &mut Candidate {
        &mut self.all[id]
    }
}

impl Candidate {
    pub(super) fn clone_version(&self) -> Option<VersionId> {
        self.verdict?.ok()
    }

    /// Needs its trial.
    pub(super) fn size(&self) -> u64 {
        self.trial.as_ref().expect("a signature is tried before it is costed").measure.size.max(1)
    }
}

impl Candidates {
    pub(super) fn new(originals: &Originals<'_>, versions: &Versions<'_>, unfolded: &[Written]) -> Self {
        let mut by_original: AHashMap<_, Vec<_>> = AHashMap::new();
        for Written { clone, original, signature, .. } in unfolded {
            by_original.entry(*original).or_default().push((signature.clone(), versions.original(*clone)));
        }
        Self {
            unfolded: by_original,
            by_signature: BTreeMap::new(),
            by_entry: AHashMap::new(),
            all: SlotMap::with_key(),
            written: AHashMap::new(),
            permissions: originals.module.context.global_table(None),
            trial_count: 0,
        }
    }

    /// In the order of signatures.
    pub(super) fn iter(&self) -> impl Iterator<Item = (CandidateId, &Candidate)> {
        self.by_signature.values().map(|&id| (id, &self.all[id]))
    }

    /// The one candidate for this signature.
    pub(super) fn intern(
        &mut self,
        originals: &Originals<'_>,
        callee: GlobalId,
        entry: &EntryState,
    ) -> CandidateId {
        let unknown = match self.by_entry.entry((callee, entry.clone())) {
            hash_map::Entry::Occupied(known) => return *known.get(),
            hash_map::Entry::Vacant(unknown) => unknown,
        };
        let signature = bindings::signature(originals.model, callee, originals.body(callee), entry);
        let id = *self.by_signature.entry(signature).or_insert_with_key(|signature| {
            // A clone that binds more, but still interprets its program, would be slower.
            let unfolded = self.unfolded.get(&callee).into_iter().flatten();
            let unfolded = unfolded.filter(|it| signature.includes(&it.0)).min_by_key(|it| it.0.rank());
            self.all.insert(Candidate {
                signature: signature.clone(),
                callee,
                entry: entry.clone(),
                sites: Vec::new(),
                leader: None,
                trial: None,
                appraisal: None,
                standing: if unfolded.is_some() { Standing::Paid } else { Standing::Unpaid },
                estimate: None,
                verdict: unfolded.map(|it| Ok(it.1)),
            })
        });
        *unknown.insert(id)
    }

    /// The candidate that is judged for this one. Each leader binds less, so there is a last.
    pub(super) fn head(&self, id: CandidateId) -> CandidateId {
        std::iter::successors(Some(id), |&id| self.all[id].leader).last().unwrap_or(id)
    }

    /// Hands the sites of `follower` to a candidate whose signature it implies.
    pub(super) fn follow(&mut self, follower: CandidateId, leader: CandidateId) {
        let leader = self.head(leader);
        let Some([follower, led_by]) = self.all.get_disjoint_mut([follower, leader]) else { return };
        led_by.sites.append(&mut follower.sites);
        led_by.standing = led_by.standing.max(follower.standing.min(Standing::Paid));
        (follower.leader, follower.verdict) = (Some(leader), None);
    }

    /// Whether legality and policy allow clones of `function`, whatever they would gain.
    pub(super) fn permission(
        &mut self,
        originals: &Originals<'_>,
        function: GlobalId,
    ) -> Result<(), Declined> {
        *self.permissions[function].get_or_insert_with(|| legality::permission(originals, function))
    }

    /// Tries a signature, unless that has been done. Returns false if the work has run out.
    pub(super) fn try_once(&mut self, originals: &mut Originals<'_>, id: CandidateId) -> bool {
        let callee = self.all[id].callee;
        if self.all[id].trial.is_some() {
            return true;
        }
        let Some((survey, measure)) = originals.trial(callee, &self.all[id].entry) else { return false };
        let mut onward = Vec::new();
        for call in survey.calls.iter().filter(|call| !call.entry.is_empty() && call.obstacle.is_none()) {
            // Under `force` no gain is needed, but a recursion must still be closed.
            if (!originals.policy.force || call.callee == callee)
                && self.permission(originals, call.callee).is_ok()
            {
                let target = self.intern(originals, call.callee, &call.entry);
                let before = self.written.get(&(callee, call.inst)).copied();
                let is_news = before != Some(target) || call.callee == callee;
                onward.extend(is_news.then_some(Onward {
                    target,
                    before,
                    frequency: call.frequency,
                    place: (callee, call.inst),
                }));
            }
        }
        self.trial_count += 1;
        self.all[id].trial = Some(Trial { survey, measure, onward });
        true
    }
}
