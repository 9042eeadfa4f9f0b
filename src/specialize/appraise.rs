//! Adds to what a clone saves by itself what it saves in the functions that it passes constants to.
//!
//! A chain of wrappers gains nothing until its last link, so the signatures that they lead to are tried too.

use ahash::{AHashMap, AHashSet};

use super::benefit::Savings;
use super::candidates::{CandidateId, Candidates, Onward, Standing};
use super::trial::Originals;
use super::{Declined, Directive};
use crate::analysis::{RECURSION, TRIPS};
use crate::ir::{AttrKind, GlobalId};

#[derive(Debug, Clone, Default)]
pub(super) struct Appraisal {
    /// In one call, without the calls that come back to the function.
    pub(super) savings: Savings,
    /// Whether a call comes back to the function with a signature.
    pub(super) is_recursive: bool,
    /// The signatures other than its own that those calls have.
    pub(super) drift: Vec<Onward>,
    /// The clones whose gain is counted in this one's.
    pub(super) needs: Vec<CandidateId>,
    /// The size of this clone and of those. One that is needed twice counts twice.
    size: u64,
    /// Why the back end gets all the gain without a clone.
    pub(super) inlined: Option<Declined>,
    /// The inliner gets the gain wherever it sees the stores, as it does in an original.
    pub(super) is_trivial: bool,
    /// The user asked for this clone, or for one that it carries constants to.
    pub(super) is_demanded: bool,
}

impl Appraisal {
    /// How many calls one call from outside leads to.
    pub(super) fn calls(&self) -> f64 {
        if self.is_recursive { RECURSION } else { 1.0 }
    }

    pub(super) fn total(&self) -> Savings {
        self.savings.times(self.calls())
    }
}

/// A candidate whose callees are being appraised.
struct Frame {
    id: CandidateId,
    next: usize,
    appraisal: Appraisal,
}

impl Candidates {
    /// `None` if the work has run out.
    pub(super) fn appraise(
        &mut self,
        originals: &mut Originals<'_>,
        start: CandidateId,
    ) -> Option<&Appraisal> {
        let mut stack: Vec<Frame> = Vec::new();
        let mut open: AHashMap<GlobalId, usize> = AHashMap::new();
        let mut entering = Some(start);
        loop {
            if let Some(id) =
                entering.take().filter(|&id| self[id].appraisal.is_none() && self.try_once(originals, id))
            {
                open.insert(self[id].callee, stack.len());
                stack.push(Frame { id, next: 0, appraisal: Appraisal::default() });
            }
            let Some(frame) = stack.last_mut() else { return self[start].appraisal.as_ref() };
            let (id, step) = (frame.id, frame.next);
            frame.next += 1;
            // Each call takes two steps: for its signature in the clone, and for that in the original.
            let Some(&call) = self.onward(id).get(step / 2) else {
                let frame = stack.pop().expect("there is a frame");
                open.remove(&self[id].callee);
                let appraisal = self.sum_up(originals, frame, &open);
                let is_gainful = appraisal.inlined.is_none() && appraisal.total().gains_in_each_call();
                originals.trials[self[id].callee].gainful += u64::from(is_gainful);
                self[id].appraisal = Some(appraisal);
                continue;
            };
            match open.get(&self[call.target].callee) {
                None => entering = if step % 2 == 0 { Some(call.target) } else { call.before },
                Some(&outer) if step % 2 == 0 => {
                    let outer = &mut stack[outer];
                    outer.appraisal.is_recursive = true;
                    outer.appraisal.drift.extend((call.target != outer.id).then_some(call));
                }
                Some(_) => {}
            }
        }
    }

    fn onward(&self, id: CandidateId) -> &[Onward] {
        self[id].trial.as_ref().map_or(&[], |trial| &trial.onward)
    }

    fn sum_up(&self, originals: &Originals<'_>, frame: Frame, open: &AHashMap<GlobalId, usize>) -> Appraisal {
        let Frame { id, mut appraisal, .. } = frame;
        let (function, context) = (self[id].callee, &originals.module.context);
        let measure = &self[id].trial.as_ref().expect("a frame has a trial").measure;
        (appraisal.savings, appraisal.size) = (measure.savings, self[id].size());
        appraisal.is_demanded = originals.policy.directive(function) == Some(Directive::Always);
        let mut carries = false;
        for call in self.onward(id).iter().filter(|call| self[call.target].callee != function) {
            let target = &self[call.target];
            if open.contains_key(&target.callee) {
                // Without this clone, the recursion would fall back into the originals.
                let outer = target.trial.as_ref().map(|trial| trial.measure.savings);
                appraisal.savings.add(outer.unwrap_or_default(), call.frequency);
                carries = true;
                continue;
            }
            let Some(callee) = &target.appraisal else { continue };
            let before = call.before.and_then(|before| self[before].appraisal.as_ref());
            let had = before.filter(|it| it.inlined.is_some() || it.total().gains_in_each_call());
            let mut gain = callee.total();
            gain.saved *= 1.0 - had.map_or(0.0, |had| had.savings.share() / gain.share()).min(1.0);
            appraisal.is_demanded |= callee.is_demanded;
            if callee.inlined.is_some() {
                appraisal.savings.add(gain, call.frequency);
            } else if callee.total().gains_in_each_call()
                && gain.judge(call.frequency * TRIPS * TRIPS, callee.size).is_ok()
            {
                appraisal.savings.add(gain, call.frequency);
                carries = true;
                if !appraisal.needs.contains(&call.target) {
                    appraisal.needs.push(call.target);
                    appraisal.size = appraisal.size.saturating_add(callee.size).min(originals.size);
                }
            }
        }
        let may_inline = !carries && !appraisal.is_recursive && originals.graph.may_inline(context, function);
        // The inliner does not always come back to a call that it has made direct.
        appraisal.is_trivial = may_inline && measure.is_small() && measure.folded.direct_calls.is_empty();
        appraisal.inlined = match carries {
            false if context.has_attr(function, AttrKind::AlwaysInline) => Some(Declined::AlwaysInlined),
            _ => (appraisal.is_trivial && self[id].entry.objects == 0).then_some(Declined::Inlined),
        };
        appraisal
    }

    /// `roots`, and the clones that they need in turn, as far as they have not been paid for.
    pub(super) fn unpaid(&self, roots: &[CandidateId]) -> Vec<CandidateId> {
        let (mut found, mut seen, mut pending) = (Vec::new(), AHashSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if self[id].standing == Standing::Unpaid && self[id].leader.is_none() && seen.insert(id) {
                found.push(id);
                let needs = self[id].appraisal.iter().flat_map(|it| &it.needs);
                pending.extend(needs);
            }
        }
        found
    }
}
