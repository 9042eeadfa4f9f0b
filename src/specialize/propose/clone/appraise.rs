//! Adds to what a clone saves by itself what it saves in the functions that it passes constants to.
//!
//! A chain of wrappers gains nothing until its last link, so the signatures that they lead to are tried too.

use ahash::AHashMap;

use super::Cloner;
use super::trials::Onward;
use crate::cost::{Savings, limits, prices};
use crate::ir::{AttrKind, GlobalId};
use crate::specialize::candidates::CandidateId;
use crate::specialize::propose::Draft;
use crate::specialize::{Declined, Directive};

#[derive(Debug, Clone, Default)]
pub(super) struct Appraisal {
    /// In one call, without the calls that come back to the function.
    pub(super) savings: Savings,
    /// Whether a call comes back to the function with a signature.
    is_recursive: bool,
    /// The signatures other than its own that those calls have.
    pub(super) drift: Vec<Onward>,
    /// The clones whose gain is counted in this one's.
    pub(super) needs: Vec<CandidateId>,
    /// The size of this clone and of those. One that is needed twice counts twice.
    size: u64,
    /// Why LLVM gets all the gain without a clone.
    pub(super) inlined: Option<Declined>,
    /// The inliner gets the gain wherever it sees the stores, as it does in an original.
    pub(super) is_trivial: bool,
    /// The user asked for this clone, or for one that it carries constants to.
    pub(super) is_forced: bool,
    /// The time that each call loses if the original stays, since its helpers then have two callers.
    pub(super) lost_beside_original: f64,
}

impl Appraisal {
    /// How many calls one call from outside leads to.
    pub(super) fn calls(&self) -> f64 {
        if self.is_recursive { limits::GUESSED_TRIPS.real() } else { 1.0 }
    }

    pub(super) fn total(&self) -> Savings {
        self.savings.times(self.calls())
    }

    /// Whether it takes a clone to get a gain.
    pub(super) fn is_gainful(&self) -> bool {
        self.inlined.is_none() && self.total().is_gain()
    }
}

/// A candidate whose callees are being appraised.
struct Frame {
    id: CandidateId,
    next: usize,
    appraisal: Appraisal,
}

impl Cloner<'_> {
    /// `None` if the function's budget has run out.
    pub(super) fn appraise(&mut self, draft: &mut Draft<'_>, start: CandidateId) -> Option<&Appraisal> {
        let mut stack: Vec<Frame> = Vec::new();
        let mut open: AHashMap<GlobalId, usize> = AHashMap::new();
        let mut entering = Some(start);
        loop {
            if let Some(id) =
                entering.take().filter(|&id| !self.appraisals.contains_key(id) && self.try_once(draft, id))
            {
                open.insert(draft.candidates[id].callee, stack.len());
                stack.push(Frame { id, next: 0, appraisal: Appraisal::default() });
            }
            let Some(frame) = stack.last_mut() else { return self.appraisals.get(start) };
            let (id, step) = (frame.id, frame.next);
            frame.next += 1;
            // Each call takes two steps: for its signature in the clone, and for that in the original.
            let Some(&call) = self.trials[id].onward.get(step / 2) else {
                let (frame, function) = (stack.pop().expect("there is a frame"), draft.candidates[id].callee);
                open.remove(&function);
                let appraisal = self.sum_up(draft, frame, &open);
                let could_pay = appraisal.total().pays(limits::TRUSTED_CALLS.real(), appraisal.size);
                self.spent[function].gainful += u64::from(appraisal.is_gainful() && could_pay);
                self.appraisals.insert(id, appraisal);
                continue;
            };
            match open.get(&draft.candidates[call.target].callee) {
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

    fn sum_up(&self, draft: &Draft<'_>, frame: Frame, open: &AHashMap<GlobalId, usize>) -> Appraisal {
        let (Frame { id, mut appraisal, .. }, Draft { originals, candidates, .. }) = (frame, draft);
        let (function, graph) = (candidates[id].callee, &originals.graph);
        let measure = candidates[id].measure.as_ref().expect("a frame has been tried");
        (appraisal.savings, appraisal.size) = (measure.savings, candidates[id].size());
        appraisal.is_forced = originals.policy.directive(function) == Some(Directive::Always);
        let (mut carries, mut only_calls) = (false, measure.only_calls);
        for call in self.trials[id].onward.iter().filter(|call| candidates[call.target].callee != function) {
            let target = &candidates[call.target];
            if open.contains_key(&target.callee) {
                // Without this clone, the recursion would fall back into the originals.
                let outer = target.measure.as_ref().map(|measure| measure.savings);
                appraisal.savings.add(outer.unwrap_or_default(), call.frequency);
                carries = true;
                continue;
            }
            let Some(callee) = self.appraisals.get(call.target) else { continue };
            let before = call.before.and_then(|before| self.appraisals.get(before));
            let had = before.filter(|before| before.inlined.is_some() || before.total().is_gain());
            let mut gain = callee.total();
            gain.saved *= 1.0 - had.map_or(0.0, |had| had.savings.share() / gain.share()).clamp(0.0, 1.0);
            gain.saved = gain.saved.max(0.0);
            appraisal.is_forced |= callee.is_forced;
            if callee.inlined.is_some() {
                appraisal.savings.add(gain, call.frequency);
            } else if gain.pays(call.frequency * limits::TRUSTED_CALLS.real(), callee.size)
                || (gain.saved > 0.0
                    && target.entry.has_distant_facts()
                    && graph.inlines(target.callee, callee.size))
            {
                appraisal.savings.add(gain, call.frequency);
                carries = true;
                // The clone gets a helper of its own.
                only_calls -= if graph.has_only_call(target.callee) { call.frequency } else { 0.0 };
                if !appraisal.needs.contains(&call.target) {
                    appraisal.needs.push(call.target);
                    appraisal.size = appraisal.size.saturating_add(callee.size);
                }
            }
        }
        let (is_inlined, inlining) = (graph.inlines(function, measure.size), prices::CALL + prices::INLINING);
        appraisal.lost_beside_original = only_calls.max(0.0) * inlining;
        let entry = &candidates[id].entry;
        // The inliner judges a call by its constant arguments, and by nothing else that we know.
        let needs_clone_to_inline =
            !entry.is_literal() && !graph.is_inlined(function) && !graph.has_only_call(function);
        if graph.is_inlined(function) && !is_inlined {
            appraisal.savings.saved -= inlining;
        } else if is_inlined && needs_clone_to_inline {
            appraisal.savings.add(Savings::whole(inlining), 1.0);
        }
        // The inliner does not always come back to a call that it has made direct.
        appraisal.is_trivial = is_inlined
            && !carries
            && !appraisal.is_recursive
            && measure.folded.direct_calls.is_empty()
            && !needs_clone_to_inline
            && !entry.has_distant_facts();
        appraisal.inlined = match carries {
            false if originals.module.context.has_attr(function, AttrKind::AlwaysInline) => {
                Some(Declined::AlwaysInlined)
            }
            _ => (appraisal.is_trivial && entry.is_literal()).then_some(Declined::Inlined),
        };
        appraisal
    }
}
