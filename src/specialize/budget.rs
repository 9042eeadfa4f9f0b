//! The limits on clones, growth and work. They count instructions, never seconds.

use super::{Declined, Settings};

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
    growth: u64,
    work: u64,
}

impl Budget {
    pub(super) fn new(settings: Settings, module_size: u64) -> Self {
        let mode = usize::from(settings.force);
        let growth = match settings.max_growth {
            Some(percent) => module_size * u64::from(percent) / 100,
            None => (module_size * GROWTH[mode] / 100).max(LEAST_GROWTH[mode]),
        };
        Self {
            clones_each: settings.max_clones.unwrap_or(CLONES),
            growth,
            work: LEAST_WORK + module_size * WORK_FACTOR,
        }
    }

    /// Pays for one more clone of a function that has `clones`.
    pub(super) fn buy_clone(&mut self, clones: u32, cost: u64) -> Result<(), Declined> {
        if clones >= self.clones_each {
            return Err(Declined::TooManyClones { limit: self.clones_each });
        }
        self.growth = self.growth.checked_sub(cost).ok_or(Declined::OverBudget { remaining: self.growth })?;
        Ok(())
    }

    /// Pays for solving a body of this size, if enough is left.
    pub(super) fn buy_work(&mut self, size: u64) -> bool {
        self.work.checked_sub(size).map(|left| self.work = left).is_some()
    }
}
