//! Time saved, and whether that pays for code.

use super::limits;

/// Of one call to a function.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Savings {
    /// Less what is lost, so it may be negative.
    pub(crate) saved: f64,
    /// What the code that can still run takes in the original.
    pub(crate) time: f64,
}

impl Savings {
    /// Of code that goes altogether.
    pub(crate) fn whole(time: f64) -> Self {
        Self { saved: time, time }
    }

    pub(crate) fn add(&mut self, other: Self, frequency: f64) {
        let highest = limits::TIME_OF_ONE_CALL.real();
        self.saved += other.saved * frequency;
        self.time += other.time * frequency;
        if self.time > highest {
            *self = Self { saved: highest * self.share(), time: highest };
        }
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { saved: self.saved * factor, time: self.time * factor }
    }

    pub(crate) fn share(self) -> f64 {
        self.saved / self.time.max(1.0)
    }

    /// Whether the gain stands out from the errors of the model.
    pub(crate) fn is_gain(self) -> bool {
        self.saved >= limits::LEAST_GAIN.real()
    }

    /// The time saved over this many calls, as far as their number can be believed.
    ///
    /// A gain that is a small part of a call is often one branch in a guessed loop, and so earns less trust.
    pub(crate) fn benefit(self, calls: f64) -> f64 {
        self.saved * calls.min((limits::TRUSTED_CALLS.real() * self.share()).max(1.0))
    }

    /// Whether it pays to add `cost` instructions for this many calls.
    pub(crate) fn pays(self, calls: f64, cost: u64) -> bool {
        self.is_gain() && self.benefit(calls) >= cost as f64 * limits::LEAST_RETURN.real()
    }
}
