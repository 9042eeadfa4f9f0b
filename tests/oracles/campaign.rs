//! Runs one random case for each seed, and counts what became of them.

use std::collections::BTreeMap;
use std::env;
use std::panic::{self, AssertUnwindSafe};

use crate::folder::Folder;

const REPORT_EVERY: u64 = 100;

/// How many cases had each outcome.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    pub fn note(&mut self, outcome: &'static str) {
        *self.0.entry(outcome).or_default() += 1;
    }

    pub fn count(&self, outcome: &str) -> u64 {
        self.0.get(outcome).copied().unwrap_or(0)
    }

    /// Guards against a test that passes because it tries nothing. A few seeds prove nothing either way.
    #[track_caller]
    pub fn assert_share(&self, outcome: &str, percent: u64) {
        let cases = self.count("seeds");
        let is_enough = cases < 10 || self.count(outcome) * 100 >= cases * percent;
        assert!(is_enough, "under {percent}% of the cases are `{outcome}`: {:?}", self.0);
    }
}

/// Goes on after a failure, so that a long run finds all that it can.
pub fn run(name: &str, default_count: u64, case: impl Fn(u64, &Folder, &mut Tally)) -> Tally {
    let (first, count) = (setting("FNSPEC_ORACLE_SEED", 1), setting("FNSPEC_ORACLE_COUNT", default_count));
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for (done, seed) in (1..=count).zip(first..) {
        tally.note("seeds");
        let attempt = || case(seed, &Folder::new(&format!("{name}-seed-{seed}")), &mut tally);
        if panic::catch_unwind(AssertUnwindSafe(attempt)).is_err() {
            failed.push(seed);
        }
        if done % REPORT_EVERY == 0 || done == count {
            println!("{name}, seeds {first} to {seed}: {} failed, {:?}", failed.len(), tally.0);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    tally
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}
