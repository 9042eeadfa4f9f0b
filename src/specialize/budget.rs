//! The limits on clones, growth and work. They count instructions, never seconds.

use super::{Declined, Policy};

/// The default for the clones of one function, as a rule and where some form a chain.
const CLONES: u32 = 8;
const CHAINED_CLONES: u32 = 32;
/// The default growth in percent, as a rule and under `force`.
const GROWTH: [u64; 2] = [5, 100];
/// By default a module may grow by this many instructions, however small it is.
const LEAST_GROWTH: [u64; 2] = [3_000, 10_000];
/// The instructions that may be solved for each one in the module, and besides.
const WORK_FACTOR: u64 = 20;
const LEAST_WORK: u64 = 1_000_000;

/// A function's signatures are tried until they come to this many instructions, and to twice its clones.
const TRIED_EACH: u64 = 20_000;

pub(super) fn may_try(policy: &Policy, trials: u64, size: u64) -> bool {
    trials * size < TRIED_EACH || trials < 2 * u64::from(policy.max_clones.unwrap_or(CLONES))
}

pub(super) fn work_for(module_size: u64) -> u64 {
    LEAST_WORK + module_size * WORK_FACTOR
}

#[derive(Debug)]
pub(super) struct Budget {
    max_clones: Option<u32>,
    /// The growth allowed as a rule, and for clones that the user asked for.
    growth: [u64; 2],
    grown: u64,
}

impl Budget {
    pub(super) fn new(policy: &Policy, module_size: u64) -> Self {
        let growth = [usize::from(policy.force), 1].map(|mode| match policy.max_growth {
            Some(percent) => module_size * u64::from(percent) / 100,
            None => (module_size * GROWTH[mode] / 100).max(LEAST_GROWTH[mode]),
        });
        Self { max_clones: policy.max_clones, growth, grown: 0 }
    }

    /// Whether a function may have this many clones.
    pub(super) fn allows(&self, clones: u32, is_chain: bool) -> Result<(), Declined> {
        let limit = self.max_clones.unwrap_or(if is_chain { CHAINED_CLONES } else { CLONES });
        if clones > limit { Err(Declined::TooManyClones { limit }) } else { Ok(()) }
    }

    pub(super) fn buy(&mut self, cost: u64, is_demanded: bool) -> Result<(), Declined> {
        let remaining = self.growth[usize::from(is_demanded)].saturating_sub(self.grown);
        if cost > remaining {
            return Err(Declined::OverBudget { remaining });
        }
        self.grown += cost;
        Ok(())
    }
}
