//! Gives up the constants that matter little, so that a recursion closes and more calls share a clone.

use itertools::Itertools;

use super::appraise::Appraisal;
use super::trials::Onward;
use super::{Cloner, Funding};
use crate::cost::{Savings, limits};
use crate::ir::Call;
use crate::specialize::Position;
use crate::specialize::candidates::CandidateId;
use crate::specialize::originals::Originals;
use crate::specialize::propose::Draft;
use crate::support::components;

/// Clones for all the signatures that a recursion passes through.
#[derive(Debug)]
pub(super) struct Chain {
    pub(super) links: Vec<CandidateId>,
    /// For one call of the first link.
    pub(super) savings: Savings,
}

/// Signatures that will share the clone of `head`.
struct Group {
    head: CandidateId,
    /// The most that a member would gain alone.
    best: Savings,
}

/// The signature that binds what both do. `None` if that is nothing.
fn common(draft: &mut Draft<'_>, a: CandidateId, b: CandidateId) -> Option<CandidateId> {
    let Draft { originals, candidates, .. } = draft;
    let entry = candidates[a].entry.common(originals.model, &candidates[b].entry);
    (!entry.is_empty()).then(|| candidates.intern(originals, candidates[a].callee, &entry))
}

/// Whether a clone that gains `shared` will do for calls that would gain `own` alone.
fn is_as_good(shared: Savings, own: Savings) -> bool {
    let kept = limits::KEPT_GAIN.real() / 100.0;
    // Less of the body may run under the longer signature, which makes its gain look smaller.
    shared.saved >= kept * own.saved && shared.share() >= kept * own.share()
}

impl Cloner<'_> {
    /// The part of a signature that its recursion does not change. `None` if that is nothing.
    pub(super) fn invariant(&mut self, draft: &mut Draft<'_>, mut id: CandidateId) -> Option<CandidateId> {
        loop {
            let drift = self.appraise(draft, id)?.drift.clone();
            match drift.iter().try_fold(id, |all, call| common(draft, all, call.target))? {
                same if same == id => return Some(id),
                weaker => id = weaker,
            }
        }
    }

    /// `None` unless the recursion ends soon, and its chain gains clearly more than one clone for `invariant`.
    pub(super) fn chain(
        &mut self,
        draft: &mut Draft<'_>,
        first: CandidateId,
        invariant: Option<CandidateId>,
    ) -> Option<Chain> {
        let (mut links, mut savings) = (vec![(first, 1.0)], Savings::default());
        for next in 0.. {
            let Some(&(link, calls)) = links.get(next) else { break };
            let appraisal = self.appraise(draft, link).filter(|_| next < limits::CHAIN_LINKS.count())?;
            savings.add(appraisal.savings, calls);
            for call in &appraisal.drift {
                let more = limits::CALLS_IN_ONE_RUN.real().min(calls * call.frequency);
                match links.iter_mut().find(|(known, _)| *known == call.target) {
                    Some((_, calls)) => *calls += more,
                    None => links.push((call.target, more)),
                }
            }
        }
        let (links, calls): (Vec<_>, Vec<f64>) = links.into_iter().unzip();
        let single = invariant
            .and_then(|id| self.appraisals.get(id))
            .map(|single| single.savings.times(calls.iter().sum()));
        let is_better = savings.is_gain() && !single.is_some_and(|single| is_as_good(single, savings));
        (is_better && !self.would_stack_up(draft.originals, &links)).then_some(Chain { links, savings })
    }

    /// Whether appraised links go round in tail position. That cycle would be cut, and they would serve one trip.
    fn would_stack_up(&self, originals: &Originals<'_>, links: &[CandidateId]) -> bool {
        let is_guaranteed = |call: &Call| call.is_guaranteed_tail(&originals.module.context);
        let mut edges = Vec::new();
        for (from, &link) in (0..).zip(links) {
            for &Onward { target, caller, inst, .. } in &self.appraisals[link].drift {
                if originals.positions.of(caller, inst) != Position::Inner
                    && !originals.body(caller)[inst].as_call().is_some_and(is_guaranteed)
                {
                    edges.extend(links.iter().position(|&link| link == target).map(|to| (from, to as u32)));
                }
            }
        }
        !components(links.len(), &edges).iter().all_unique()
    }

    /// Hands the sites of `follower` to a candidate whose signature it implies, and what was paid for it too.
    pub(super) fn follow(&mut self, draft: &mut Draft<'_>, follower: CandidateId, leader: CandidateId) {
        draft.candidates.follow(follower, leader);
        let head = draft.candidates.head(leader);
        if self.funding.contains_key(follower) && !self.funding.contains_key(head) {
            self.funding.insert(head, Funding::Needed);
        }
    }

    fn will_do(&mut self, draft: &mut Draft<'_>, weaker: CandidateId, than: Savings) -> bool {
        self.appraise(draft, weaker)
            .is_some_and(|weaker| weaker.is_gainful() && is_as_good(weaker.total(), than))
    }

    /// The signature that all calls of a function share, if none gains enough for a clone of its own, but all decide a
    /// branch by memory. Its clone costs nothing, as it takes the place of the original.
    pub(super) fn unanimous(&mut self, draft: &mut Draft<'_>, wanted: &[CandidateId]) -> Option<CandidateId> {
        let (originals, function) = (draft.originals, draft.candidates[wanted[0]].callee);
        let sites = wanted.iter().flat_map(|&id| draft.sites(id));
        let moved = sites.filter(|site| {
            site.call.obstacle.is_none() && draft.versions.all[site.owner].candidate.is_none()
        });
        let is_small_gain = |&id: &CandidateId| {
            self.appraisals
                .get(id)
                .is_some_and(|it| !it.is_gainful() && !it.is_trivial && it.inlined.is_none())
        };
        (moved.count() == originals.graph.callers(function)
            && !originals.model.evaluator.references.escapes(function)
            && !originals.graph.has_only_call(function)
            && wanted.iter().all(is_small_gain))
        .then_some(())?;
        let shared = wanted[1..].iter().try_fold(wanted[0], |all, &id| common(draft, all, id))?;
        let saved = self.appraise(draft, shared)?.savings.saved;
        let candidate = &draft.candidates[shared];
        (saved > 0.0
            && !candidate.entry.is_literal()
            && candidate.leader.is_none()
            && candidate.measure.as_ref()?.folded.branches > 0)
            .then_some(())?;
        wanted.iter().for_each(|&id| self.follow(draft, id, shared));
        self.funding.insert(shared, Funding::Needed);
        Some(shared)
    }

    /// Groups appraised signatures of one function, and returns the head of each group.
    pub(super) fn share(&mut self, draft: &mut Draft<'_>, wanted: Vec<CandidateId>) -> Vec<CandidateId> {
        let compared = limits::COMPARED_GROUPS.count();
        let clones = draft.candidates.cloned[draft.candidates[wanted[0]].callee]
            .iter()
            .copied()
            .take(compared)
            .collect_vec();
        let mut groups: Vec<Group> = Vec::new();
        'wanted: for id in wanted {
            let own = self.appraisals.get(id).map(Appraisal::total).unwrap_or_default();
            for &clone in &clones {
                if draft.candidates[id].entry.implies(draft.originals.model, &draft.candidates[clone].entry)
                    && self.will_do(draft, clone, own)
                {
                    self.follow(draft, id, clone);
                    continue 'wanted;
                }
            }
            for group in groups.iter_mut().take(compared) {
                if let Some(common) = common(draft, group.head, id).filter(|&common| draft.candidates[common].leader.is_none())
                    // A head that has a clone already keeps it.
                    && (common == group.head || draft.candidates[group.head].version().is_none())
                    && self.will_do(draft, common, own)
                    && self.will_do(draft, common, group.best)
                {
                    self.follow(draft, group.head, common);
                    self.follow(draft, id, common);
                    *group = Group {
                        head: common,
                        best: if own.saved > group.best.saved { own } else { group.best },
                    };
                    continue 'wanted;
                }
            }
            groups.push(Group { head: id, best: own });
        }
        groups.into_iter().map(|group| draft.candidates.head(group.head)).unique().collect()
    }
}
