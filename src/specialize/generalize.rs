//! Gives up the constants that matter little, so that a recursion closes and more calls share a clone.

use itertools::Itertools;

use super::appraise::Appraisal;
use super::benefit::Savings;
use super::candidates::{CandidateId, Candidates, Onward};
use super::stack::Position;
use super::trial::Originals;
use crate::analysis::MOST_CALLS;
use crate::ir::Call;
use crate::support::components;

/// The most clones in one chain.
const LONGEST_CHAIN: usize = 16;
/// How many groups of its function a signature is compared with.
const MOST_COMPARED: usize = 8;
/// How much of its gain, and of its share of the time, a signature keeps when it joins a group.
const KEPT_GAIN: f64 = 0.8;
const KEPT_SHARE: f64 = 0.9;

/// Clones for all the signatures that a recursion passes through.
#[derive(Debug)]
pub(super) struct Chain {
    pub(super) links: Vec<CandidateId>,
    /// For one call of the first link.
    pub(super) savings: Savings,
}

impl Candidates {
    /// The signature that binds what both do. `None` if that is nothing.
    fn common(&mut self, originals: &Originals<'_>, a: CandidateId, b: CandidateId) -> Option<CandidateId> {
        let entry = self[a].entry.common(originals.model, &self[b].entry);
        (!entry.is_empty()).then(|| self.intern(originals, self[a].callee, &entry))
    }

    /// The part of a signature that its recursion does not change. `None` if that is nothing.
    pub(super) fn invariant(
        &mut self,
        originals: &mut Originals<'_>,
        mut id: CandidateId,
    ) -> Option<CandidateId> {
        loop {
            let drift = self.appraise(originals, id)?.drift.clone();
            match drift.iter().try_fold(id, |all, call| self.common(originals, all, call.target))? {
                same if same == id => return Some(id),
                weaker => id = weaker,
            }
        }
    }

    /// `None` unless the recursion ends soon, and its chain gains clearly more than one clone for `invariant`.
    pub(super) fn chain(
        &mut self,
        originals: &mut Originals<'_>,
        first: CandidateId,
        invariant: Option<CandidateId>,
    ) -> Option<Chain> {
        let (mut links, mut savings) = (vec![(first, 1.0)], Savings::default());
        for next in 0.. {
            let Some(&(link, calls)) = links.get(next) else { break };
            let appraisal = self.appraise(originals, link).filter(|_| next < LONGEST_CHAIN)?;
            savings.add(appraisal.savings, calls);
            for call in &appraisal.drift {
                let more = MOST_CALLS.min(calls * call.frequency);
                match links.iter_mut().find(|(known, _)| *known == call.target) {
                    Some((_, calls)) => *calls += more,
                    None => links.push((call.target, more)),
                }
            }
        }
        if self.would_stack_up(originals, &links.iter().map(|&(link, _)| link).collect_vec()) {
            return None;
        }
        let calls: f64 = links.iter().map(|&(_, calls)| calls).sum();
        let otherwise =
            invariant.and_then(|id| self[id].appraisal.as_ref()).map_or(0.0, |it| it.savings.saved * calls);
        let pays = Savings { saved: savings.saved - otherwise, ..savings }.gains_in_each_call();
        pays.then(|| Chain { links: links.into_iter().map(|(link, _)| link).collect(), savings })
    }

    /// Whether appraised links go round in tail position. That cycle would be cut, and they would serve one trip.
    fn would_stack_up(&self, originals: &Originals<'_>, links: &[CandidateId]) -> bool {
        let mut edges = Vec::new();
        for (from, &link) in (0..).zip(links) {
            for &Onward { target, place: (function, call), .. } in
                self[link].appraisal.iter().flat_map(|it| &it.drift)
            {
                let is_guaranteed = |it: &Call| it.is_guaranteed_tail(&originals.module.context);
                if originals.positions.of(function, call) != Position::Inner
                    && !originals.body(function)[call].as_call().is_some_and(is_guaranteed)
                {
                    edges.extend(links.iter().position(|&it| it == target).map(|to| (from, to as u32)));
                }
            }
        }
        !components(links.len(), &edges).iter().all_unique()
    }

    fn is_as_good(&mut self, originals: &mut Originals<'_>, weaker: CandidateId, than: Savings) -> bool {
        let savings =
            self.appraise(originals, weaker).filter(|it| it.inlined.is_none()).map(Appraisal::total);
        savings.is_some_and(|it| {
            it.gains_in_each_call()
                && it.saved >= KEPT_GAIN * than.saved
                && it.share() >= KEPT_SHARE * than.share()
        })
    }

    /// Groups appraised signatures of one function, and returns the heads of the groups that have no clone.
    pub(super) fn share(
        &mut self,
        originals: &mut Originals<'_>,
        clones: &[CandidateId],
        wanted: Vec<CandidateId>,
    ) -> Vec<CandidateId> {
        let savings = |all: &Self, id: CandidateId| {
            all[id].appraisal.as_ref().map(Appraisal::total).unwrap_or_default()
        };
        // Each head, and the most that a member would gain alone.
        let mut groups: Vec<(CandidateId, Savings)> = Vec::new();
        'wanted: for id in wanted {
            let own = savings(self, id);
            for &clone in clones.iter().take(MOST_COMPARED) {
                if self[id].entry.implies(originals.model, &self[clone].entry)
                    && self.is_as_good(originals, clone, own)
                {
                    self.follow(id, clone);
                    continue 'wanted;
                }
            }
            for (head, best) in groups.iter_mut().take(MOST_COMPARED) {
                let higher = if own.saved > best.saved { own } else { *best };
                if let Some(common) =
                    self.common(originals, *head, id).filter(|&it| self[it].leader.is_none())
                    // A head that has a clone already keeps it.
                    && (common == *head || self[*head].clone_version().is_none())
                    && self.is_as_good(originals, common, own)
                    && self.is_as_good(originals, common, *best)
                {
                    self.follow(*head, common);
                    self.follow(id, common);
                    (*head, *best) = (common, higher);
                    continue 'wanted;
                }
            }
            groups.push((id, own));
        }
        let heads = groups.into_iter().map(|(head, _)| self.head(head)).unique();
        heads.filter(|&head| self[head].clone_version().is_none()).collect()
    }
}
