//! Chooses among what the proposers offer: one test of what pays, one ranking and one budget.

use ahash::AHashMap;

use super::{Declined, Estimate, Policy};
use crate::cost::Savings;
use crate::cost::limits::{self, Limit};
use crate::ir::GlobalId;

/// A clone, an unfolding or a guard, with what it would save and cost.
#[derive(Debug)]
pub(super) struct Offer<P> {
    pub(super) proposal: P,
    /// In one call.
    pub(super) savings: Savings,
    /// How often the calls that gain are made, in one run of the program.
    pub(super) calls: f64,
    /// So many of them count towards its benefit, however small a part of a call it saves.
    pub(super) trusted_calls: f64,
    /// The instructions that it adds.
    pub(super) cost: u64,
    pub(super) priority: Priority,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// It is taken only if it pays.
    ByGain,
    /// Another offer was taken for what this one gains, and has paid for both.
    Prepaid,
    /// The user asked for it.
    Forced,
    /// It is forced, and catches a recursion once the clones for its changing constants run out.
    ClosesRecursion,
}

impl<P> Offer<P> {
    /// For what saves this much over the whole of the training runs.
    pub(super) fn counted(proposal: P, policy: &Policy, function: GlobalId, saved: f64, cost: u64) -> Self {
        let priority = if policy.forces(function) { Priority::Forced } else { Priority::ByGain };
        let savings = Savings::whole(saved * policy.trust.unwrap_or(1.0));
        Self { proposal, savings, calls: 1.0, trusted_calls: 1.0, cost, priority }
    }

    pub(super) fn judge(&self) -> Result<(), Declined> {
        match self.priority {
            Priority::ByGain if !self.savings.is_gain() => Err(Declined::SmallGain),
            Priority::ByGain if self.benefit() < self.cost as f64 * limits::LEAST_RETURN.real() => {
                Err(Declined::CostExceedsBenefit)
            }
            _ => Ok(()),
        }
    }

    fn benefit(&self) -> f64 {
        self.savings.benefit(self.calls).max(self.savings.saved * self.calls.min(self.trusted_calls))
    }

    pub(super) fn estimate(&self) -> Estimate {
        let whole = |time: f64| time.round() as u64;
        Estimate {
            saved_per_call: whole(self.savings.saved),
            time_per_call: whole(self.savings.time),
            benefit: whole(self.benefit()),
            cost: self.cost,
        }
    }

    pub(super) fn map<Q>(self, wrap: impl FnOnce(P) -> Q) -> Offer<Q> {
        let Self { proposal, savings, calls, trusted_calls, cost, priority } = self;
        Offer { proposal: wrap(proposal), savings, calls, trusted_calls, cost, priority }
    }

    /// The time saved for each instruction added. All calls count, since only the order matters here.
    fn rate(&self) -> f64 {
        self.savings.saved * self.calls / self.cost.max(1) as f64
    }
}

/// Best first. Equal offers keep their order.
pub(super) fn rank<P>(offers: &mut [Offer<P>]) {
    offers.sort_by(|a, b| {
        b.priority.cmp(&a.priority).then(b.rate().total_cmp(&a.rate())).then(b.calls.total_cmp(&a.calls))
    });
}

/// How a clone's body came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum CloneKind {
    Unfolded,
    Copied,
}

/// What one run of `specialize` may add to a module, and what it has added.
#[derive(Debug)]
pub(super) struct Budget {
    module_size: u64,
    max_growth: Option<u32>,
    max_clones: Option<u32>,
    force: bool,
    grown: u64,
    /// The cost of the offers that found no room.
    refused: u64,
    clones: AHashMap<(GlobalId, CloneKind), u32>,
}

impl Budget {
    pub(super) fn new(policy: &Policy, module_size: u64) -> Self {
        let &Policy { max_growth, max_clones, force, .. } = policy;
        Self { module_size, max_growth, max_clones, force, grown: 0, refused: 0, clones: AHashMap::new() }
    }

    /// Whether a function may have `more` clones. `default` is for those of their kind, and the user's limit for all.
    pub(super) fn allows_clones(
        &self,
        function: GlobalId,
        kind: CloneKind,
        more: usize,
        default: Limit,
    ) -> Result<(), Declined> {
        let made = |kind| self.clones.get(&(function, kind)).copied().unwrap_or(0);
        let all = made(CloneKind::Copied) + made(CloneKind::Unfolded);
        let limit = self.max_clones.unwrap_or(default.get() as u32 + all - made(kind));
        if all as usize + more > limit as usize { Err(Declined::TooManyClones { limit }) } else { Ok(()) }
    }

    pub(super) fn count_clone(&mut self, function: GlobalId, kind: CloneKind) {
        *self.clones.entry((function, kind)).or_default() += 1;
    }

    /// For what was granted, and then not made.
    pub(super) fn refund(&mut self, cost: u64) {
        self.grown = self.grown.saturating_sub(cost);
    }

    pub(super) fn grow(&mut self, cost: u64, priority: Priority) -> Result<(), Declined> {
        let default =
            if self.force || priority >= Priority::Forced { limits::FORCED_GROWTH } else { limits::GROWTH };
        let allowed = match self.max_growth {
            Some(percent) => self.module_size * u64::from(percent) / 100,
            None => (self.module_size * default.get() / 100).max(limits::LEAST_GROWTH.get()),
        };
        let remaining = allowed.saturating_sub(self.grown);
        if cost > remaining {
            // With more room, the better offers that were refused would be taken first.
            self.refused += cost;
            let needed_percent = (100 * (self.grown + self.refused)).div_ceil(self.module_size.max(1));
            return Err(Declined::OverBudget { remaining, needed_percent });
        }
        self.grown += cost;
        Ok(())
    }
}
