//! The ordered set of signatures, which all proposers share.

use std::collections::{BTreeMap, hash_map};
use std::ops::{Index, IndexMut};

use ahash::AHashMap;
use slotmap::SlotMap;

use super::measure::Measure;
use super::originals::Originals;
use super::signature::Signature;
use super::{Declined, Estimate, bindings};
use crate::ir::GlobalId;
use crate::solver::EntryState;
use crate::support::Table;

slotmap::new_key_type! {
    pub(super) struct CandidateId;
    /// An original or a clone.
    pub(super) struct VersionId;
    /// A call in one version.
    pub(super) struct SiteId;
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
    /// `None` until it is tried.
    pub(super) measure: Option<Measure>,
    pub(super) estimate: Option<Estimate>,
    /// `None` until it is decided.
    pub(super) verdict: Option<Result<VersionId, Declined>>,
}

impl Candidate {
    pub(super) fn version(&self) -> Option<VersionId> {
        self.verdict?.ok()
    }

    pub(super) fn size(&self) -> u64 {
        self.measure.as_ref().expect("a signature is tried before it is costed").size.max(1)
    }
}

#[derive(Debug)]
pub(super) struct Candidates {
    by_signature: BTreeMap<Signature, CandidateId>,
    /// Equal entry states have one signature, which takes longer to spell out.
    by_entry: AHashMap<(GlobalId, EntryState), CandidateId>,
    all: SlotMap<CandidateId, Candidate>,
    /// For each function, the signatures that have a clone.
    pub(super) cloned: Table<GlobalId, Vec<CandidateId>>,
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

impl Candidates {
    pub(super) fn new(originals: &Originals<'_>) -> Self {
        let (by_signature, by_entry, all) = Default::default();
        Self { by_signature, by_entry, all, cloned: originals.module.context.global_table(Vec::new()) }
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
            let (sites, leader, measure, estimate, verdict) = Default::default();
            let (signature, entry) = (signature.clone(), entry.clone());
            self.all.insert(Candidate { signature, callee, entry, sites, leader, measure, estimate, verdict })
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
        (follower.leader, follower.verdict) = (Some(leader), None);
    }

    /// Of the clones that serve a call which passes this, the one that binds most.
    pub(super) fn best_clone(
        &self,
        originals: &Originals<'_>,
        callee: GlobalId,
        passed: &EntryState,
        is_eligible: impl Fn(&Candidate) -> bool,
    ) -> Option<CandidateId> {
        let serves = |clone: &Candidate| {
            is_eligible(clone) && (clone.entry == *passed || passed.implies(originals.model, &clone.entry))
        };
        self.cloned[callee]
            .iter()
            .copied()
            .filter(|&id| serves(&self[id]))
            .min_by_key(|&id| self[id].signature.rank())
    }
}
