//! The ordered set of signatures, and the one trial that each of them gets.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::{Index, IndexMut};

use itertools::Itertools;
use slotmap::SlotMap;

use super::benefit::{Savings, TRIPS};
use super::budget::Budget;
use super::legality::may_clone;
use super::signature::Signature;
use super::trial::{Known, Originals, Trial};
use super::versions::{SiteId, VersionId};
use super::{Declined, Estimate, Wish};
use crate::ir::{AttrKind, GlobalId};
use crate::solver::Fact;
use crate::support::Table;

/// How many signatures of one function are tried only because another clone would call them.
/// It ends a recursion whose constant keeps changing.
const LOOKAHEAD_EACH: u32 = 32;

slotmap::new_key_type! {
    pub(super) struct CandidateId;
}

/// A signature, with the calls that have it.
#[derive(Debug)]
pub(super) struct Candidate {
    pub(super) signature: Signature,
    pub(super) callee: GlobalId,
    pub(super) known: Known,
    pub(super) sites: Vec<SiteId>,
    pub(super) trial: Option<Trial>,
    /// With what callees gain; `None` until that is worked out.
    pub(super) savings: Option<Savings>,
    /// The signatures that the clone's calls would newly have, and how often they run.
    onward: Vec<(CandidateId, u64)>,
    pub(super) estimate: Option<Estimate>,
    /// `None` until it is decided.
    pub(super) verdict: Option<Result<VersionId, Declined>>,
}

#[derive(Debug)]
pub(super) struct Candidates {
    by_signature: BTreeMap<Signature, CandidateId>,
    all: SlotMap<CandidateId, Candidate>,
    permissions: Table<GlobalId, Option<Result<(), Declined>>>,
    lookaheads: Table<GlobalId, u32>,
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

impl Candidates {
    pub(super) fn new(originals: &Originals<'_>) -> Self {
        let context = originals.evaluator.context;
        Self {
            by_signature: BTreeMap::new(),
            all: SlotMap::with_key(),
            permissions: context.global_table(None),
            lookaheads: context.global_table(0),
            trial_count: 0,
        }
    }

    pub(super) fn find(&self, signature: &Signature) -> Option<CandidateId> {
        self.by_signature.get(signature).copied()
    }

    /// In the order of signatures.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Candidate> {
        self.by_signature.values().map(|&id| &self.all[id])
    }

    /// The one candidate for this signature.
    pub(super) fn intern(
        &mut self,
        originals: &Originals<'_>,
        callee: GlobalId,
        known: &Known,
    ) -> CandidateId {
        match self.by_signature.entry(originals.signature(callee, known)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let candidate = Candidate {
                    signature: entry.key().clone(),
                    callee,
                    known: known.clone(),
                    sites: Vec::new(),
                    trial: None,
                    savings: None,
                    onward: Vec::new(),
                    estimate: None,
                    verdict: None,
                };
                *entry.insert(self.all.insert(candidate))
            }
        }
    }

    /// Whether legality and policy allow clones of `function`, whatever they would gain.
    pub(super) fn permission(
        &mut self,
        originals: &Originals<'_>,
        function: GlobalId,
    ) -> Result<(), Declined> {
        let context = originals.evaluator.context;
        *self.permissions[function].get_or_insert_with(|| {
            may_clone(
                originals.evaluator.context,
                originals.evaluator.references,
                function,
                originals.body(function),
            )?;
            let wants_small =
                context.attributes.has_any(context[function].attrs, &[AttrKind::MinSize, AttrKind::OptSize]);
            match originals.policy.wish(function) {
                Some(Wish::Never) => Err(Declined::Never),
                _ if wants_small && !originals.policy.forces(function) => Err(Declined::OptimizedForSize),
                _ => Ok(()),
            }
        })
    }

    /// Works out the savings of `wanted`, as far as the budget allows, trying no signature twice.
    ///
    /// A chain of wrappers gains nothing until its last link, so the signatures that they lead to are tried too.
    pub(super) fn evaluate(
        &mut self,
        originals: &Originals<'_>,
        wanted: &[CandidateId],
        budget: &mut Budget,
        result_of: impl Fn(GlobalId) -> Fact + Sync,
    ) {
        let mut wave = wanted.to_vec();
        while !wave.is_empty() {
            wave.retain(|&id| {
                self.all[id].trial.is_none() && budget.buy_work(originals.size(self.all[id].callee))
            });
            let work = wave.iter().map(|&id| originals.body(self.all[id].callee).inst_count()).sum();
            let trials = originals.module.workers.map(wave, work, |id| {
                let Candidate { callee, known, .. } = &self.all[id];
                (id, originals.trial(*callee, known, |_, callee| result_of(callee)))
            });
            let mut next = Vec::new();
            for (id, trial) in trials {
                self.trial_count += 1;
                if !originals.policy.force {
                    self.all[id].onward = self.look_ahead(originals, id, &trial, &mut next);
                }
                self.all[id].trial = Some(trial);
            }
            wave = next.into_iter().unique().collect();
        }
        wanted.iter().for_each(|&id| self.sum_savings(originals, id));
    }

    fn look_ahead(
        &mut self,
        originals: &Originals<'_>,
        id: CandidateId,
        trial: &Trial,
        next: &mut Vec<CandidateId>,
    ) -> Vec<(CandidateId, u64)> {
        let mut onward = Vec::new();
        for call in trial
            .calls
            .iter()
            .filter(|call| call.learned && !call.known.is_empty() && call.obstacle.is_none())
        {
            if self.permission(originals, call.callee).is_err() {
                continue;
            }
            let target = self.intern(originals, call.callee, &call.known);
            if target != id
                && self.all[target].trial.is_none()
                && self.lookaheads[call.callee] < LOOKAHEAD_EACH
            {
                self.lookaheads[call.callee] += 1;
                next.push(target);
            }
            onward.push((target, call.frequency));
        }
        onward
    }

    /// Adds up savings from the callees upwards. A call that closes a cycle multiplies them instead.
    fn sum_savings(&mut self, originals: &Originals<'_>, start: CandidateId) {
        let mut open = ahash::AHashSet::new();
        let mut stack = vec![(start, 0)];
        while let Some((id, next)) = stack.pop() {
            let candidate = &self.all[id];
            let Some(trial) = candidate.trial.as_ref().filter(|_| candidate.savings.is_none()) else {
                continue;
            };
            open.insert(id);
            if let Some(&(target, _)) = candidate.onward.get(next) {
                stack.push((id, next + 1));
                stack.extend((!open.contains(&target)).then_some((target, 0)));
                continue;
            }
            let mut savings = trial.savings;
            if originals.evaluator.context.has_attr(candidate.callee, AttrKind::AlwaysInline) {
                savings = Savings { saved: 0, time: 0, ..savings };
            }
            savings.demanded = originals.policy.wish(candidate.callee) == Some(Wish::Always);
            // What one more level of a recursion on a changing constant gains is no reason to enter it.
            let others =
                candidate.onward.iter().filter(|(target, _)| self.all[*target].callee != candidate.callee);
            for (callee, frequency) in
                others.filter_map(|&(target, frequency)| Some((self.all[target].savings?, frequency)))
            {
                savings.add_callee(callee, frequency);
            }
            if candidate.onward.iter().any(|(target, _)| open.contains(target)) {
                (savings.saved, savings.time) =
                    (savings.saved.saturating_mul(TRIPS), savings.time.saturating_mul(TRIPS));
            }
            open.remove(&id);
            self.all[id].savings = Some(savings);
        }
    }
}
