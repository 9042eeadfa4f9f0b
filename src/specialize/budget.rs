//! The limits on clones, growth and work. They count instructions, never seconds.

use ahash::AHashMap;
use itertools::Itertools;

use super::{Declined, Policy};
use crate::ir::GlobalId;

/// The default for the clones of one function, as a rule and where some form a chain.
const CLONES: u32 = 8;
const CHAINED_CLONES: u32 = 32;
/// The default growth in percent, as a rule and under `force`.
const GROWTH: [u64; 2] = [5, 100];
/// By default a module may grow by this many instructions, however small it is.
const LEAST_GROWTH: [u64; 2] = [3_000, 10_000];

/// A function's signatures are tried until they come to this many instructions, a range for [`Ease`].
const TRIED_EACH: [u64; 2] = [150, 20_000];
/// After that, twice its clones are tried, but numbers only until this many have gained nothing.
const MOST_BARREN: u64 = 2;

/// The signatures of one function that have been tried.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Trials {
    made: u64,
    pub(super) gainful: u64,
}

impl Trials {
    /// Counts one more, if it may be made.
    pub(super) fn admit(&mut self, policy: &Policy, size: u64, is_wanted: bool) -> bool {
        let is_promising =
            is_wanted || policy.max_clones.is_some() || self.made < MOST_BARREN + 2 * self.gainful;
        let allowed = if is_wanted { TRIED_EACH[1] } else { TRIED_EACH[1] };
        let is_admitted = self.made * size < allowed
            || (is_promising && self.made < 2 * u64::from(policy.max_clones.unwrap_or(CLONES)));
        self.made += u64::from(is_admitted);
        is_admitted
    }
}

/// Unfolding has its own defaults, since an interpreter's copy is as large as its program.
const UNFOLDED_CLONES: u32 = 1_024;
const LEAST_UNFOLDED_GROWTH: u64 = 30_000;
/// Unfolding starts nothing new after this many steps that gained nothing, and one for every few instructions.
const VAIN_WORK: ([u64; 2], u64) = ([2_000, 100_000], 16);
/// The same, for steps that gained.
const FRUITFUL_WORK: u64 = 10_000_000;
/// An interpreter is given up once this many more of its programs have gained nothing than have gained.
const MOST_STRIKES: i32 = 3;

/// How much more unfolding may try.
#[derive(Debug)]
pub(super) struct Patience {
    pub(super) vain: u64,
    fruitful: u64,
    strikes: AHashMap<GlobalId, i32>,
}

impl Patience {
    pub(super) fn new(module_size: u64) -> Self {
        Self {
            vain: VAIN_WORK.0[1] + module_size / VAIN_WORK.1,
            fruitful: FRUITFUL_WORK,
            strikes: AHashMap::new(),
        }
    }

    /// One that has gained before is tried even when the vain work has run out.
    pub(super) fn lasts(&self, interpreter: GlobalId, is_demanded: bool) -> bool {
        let strikes = self.strikes.get(&interpreter).copied().unwrap_or(0);
        self.fruitful > 0 && (is_demanded || strikes < if self.vain > 0 { MOST_STRIKES } else { 0 })
    }

    pub(super) fn charge(&mut self, interpreter: GlobalId, steps: u64, is_fruitful: bool) {
        self.fruitful = self.fruitful.saturating_sub(steps);
        self.vain = self.vain.saturating_sub(if is_fruitful { 0 } else { steps });
        *self.strikes.entry(interpreter).or_default() += if is_fruitful { -1 } else { 1 };
    }
}

/// What unfolding has taken. It counts against the limits that the user gives.
#[derive(Debug, Default)]
pub(crate) struct Spent {
    grown: u64,
    clones: AHashMap<GlobalId, u32>,
}

impl Spent {
    /// Pays for one clone of each of `functions`.
    pub(super) fn unfold(
        &mut self,
        policy: &Policy,
        module_size: u64,
        functions: impl Iterator<Item = GlobalId>,
        cost: u64,
    ) -> Result<(), Declined> {
        let (wanted, limit) = (functions.counts(), policy.max_clones.unwrap_or(UNFOLDED_CLONES));
        if wanted
            .iter()
            .any(|(function, &more)| self.clones.get(function).unwrap_or(&0) + more as u32 > limit)
        {
            return Err(Declined::TooManyClones { limit });
        }
        let growth = match policy.max_growth {
            Some(percent) => module_size * u64::from(percent) / 100,
            None => (module_size * GROWTH[usize::from(policy.force)] / 100).max(LEAST_UNFOLDED_GROWTH),
        };
        if cost > growth - self.grown {
            return Err(Declined::OverBudget { remaining: growth - self.grown });
        }
        self.grown += cost;
        wanted
            .into_iter()
            .for_each(|(function, more)| *self.clones.entry(function).or_default() += more as u32);
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Budget {
    max_clones: Option<u32>,
    /// The growth allowed as a rule, and for clones that the user asked for.
    growth: [u64; 2],
    grown: u64,
    /// The clones that count against `max_clones` already.
    unfolded: AHashMap<GlobalId, u32>,
}

impl Budget {
    pub(super) fn new(policy: &Policy, module_size: u64, spent: &Spent) -> Self {
        let growth = [usize::from(policy.force), 1].map(|mode| match policy.max_growth {
            Some(percent) => module_size.saturating_sub(spent.grown) * u64::from(percent) / 100,
            None => (module_size * GROWTH[mode] / 100).max(LEAST_GROWTH[mode]),
        });
        let grown = policy.max_growth.map_or(0, |_| spent.grown);
        let unfolded = policy.max_clones.map(|_| spent.clones.clone()).unwrap_or_default();
        Self { max_clones: policy.max_clones, growth, grown, unfolded }
    }

    /// Whether a function may have this many clones.
    pub(super) fn allows(&self, function: GlobalId, clones: u32, is_chain: bool) -> Result<(), Declined> {
        let limit = self.max_clones.unwrap_or(if is_chain { CHAINED_CLONES } else { CLONES });
        if clones + self.unfolded.get(&function).unwrap_or(&0) > limit {
            Err(Declined::TooManyClones { limit })
        } else {
            Ok(())
        }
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
