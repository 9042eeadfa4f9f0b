//! The limits on clones, growth and work. They count instructions, never seconds.

use super::benefit::Savings;
use super::{Declined, Policy};

/// The default for the clones of one function.
const CLONES: u32 = 8;
/// The default growth in percent, as a rule and under `force`.
const GROWTH: [u64; 2] = [20, 100];
/// By default a module may grow by this many instructions, however small it is.
const LEAST_GROWTH: [u64; 2] = [2_000, 10_000];
/// The instructions that may be solved for each one in the module, and besides.
const WORK_FACTOR: u64 = 20;
const LEAST_WORK: u64 = 1_000_000;

#[derive(Debug)]
pub(super) struct Budget {
    clones_each: u32,
    /// The growth allowed as a rule, and for clones that the user asked for.
    growth: [u64; 2],
    grown: u64,
    work: u64,
}

impl Budget {
    pub(super) fn new(policy: &Policy, module_size: u64) -> Self {
        let growth = [usize::from(policy.force), 1].map(|mode| match policy.max_growth {
            Some(percent) => module_size * u64::from(percent) / 100,
            None => (module_size * GROWTH[mode] / 100).max(LEAST_GROWTH[mode]),
        });
        Self {
            clones_each: policy.max_clones.unwrap_or(CLONES),
            growth,
            grown: 0,
            work: LEAST_WORK + module_size * WORK_FACTOR,
        }
    }

    /// Pays for one more clone of a function that has `clones`.
    pub(super) fn buy_clone(&mut self, clones: u32, savings: Savings) -> Result<(), Declined> {
        let remaining = self.growth[usize::from(savings.demanded)].saturating_sub(self.grown);
        let cost = savings.size.max(1);
        if clones >= self.clones_each {
            return Err(Declined::TooManyClones { limit: self.clones_each });
        } else if cost > remaining {
            return Err(Declined::OverBudget { remaining });
        }
        self.grown += cost;
        Ok(())
    }

    /// Pays for solving a body of this size, if enough is left.
    pub(super) fn buy_work(&mut self, size: u64) -> bool {
        self.work.checked_sub(size).map(|left| self.work = left).is_some()
    }
}
