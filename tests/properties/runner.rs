//! Runs a property on a range of seeds, and shrinks the first case that fails.

use std::env;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use crate::case::{Case, Family};

const PROGRESS_EVERY: u64 = 10_000;

/// Which property broke, and how. A case shrinks only to one that breaks the same property.
#[derive(Debug)]
pub struct Failure {
    pub property: &'static str,
    pub detail: String,
}

pub type Checked<T = ()> = Result<T, Failure>;

pub fn failure(property: &'static str, detail: impl ToString) -> Failure {
    Failure { property, detail: detail.to_string() }
}

pub fn require(holds: bool, property: &'static str, detail: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(failure(property, detail())) }
}

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, but is `{text}`")))
}

fn seeds(default_count: u64) -> Range<u64> {
    let (first, count) = match setting("FNSPEC_SEED") {
        Some(seed) => (seed, 1),
        None => (setting("FNSPEC_FIRST_SEED").unwrap_or(0), setting("FNSPEC_CASES").unwrap_or(default_count)),
    };
    first..first.saturating_add(count)
}

/// Checks `count` cases of a family, and passes what each gives to `tally`.
pub fn for_all<T>(
    count: u64,
    family: Family,
    property: impl Fn(&Case) -> Checked<T>,
    mut tally: impl FnMut(T),
) {
    let attempt = |case: &Case| {
        panic::catch_unwind(AssertUnwindSafe(|| property(case)))
            .unwrap_or_else(|_| Err(failure("nothing panics", "see the message above")))
    };
    let (seeds, start) = (seeds(count), Instant::now());
    for (done, seed) in (1..).zip(seeds.clone()) {
        let case = Case::new(family, seed);
        match attempt(&case) {
            Ok(outcome) => tally(outcome),
            Err(failure) => {
                let (case, Failure { property, detail }) = shrink(case, failure, |case| attempt(case).err());
                panic!(
                    "FNSPEC_SEED={seed} of {family:?} breaks \"{property}\": {detail}\n\nThe case, shrunk:\n{case}"
                );
            }
        }
        if done % PROGRESS_EVERY == 0 {
            println!("seeds {} to {seed} pass, after {:.0?}", seeds.start, start.elapsed());
        }
    }
}

pub fn shrink(
    mut case: Case,
    mut failure: Failure,
    attempt: impl Fn(&Case) -> Option<Failure>,
) -> (Case, Failure) {
    let property = failure.property;
    let still_fails = |case: Case| attempt(&case).filter(|it| it.property == property).map(|it| (case, it));
    while let Some(simpler) = case.shrink().find_map(still_fails) {
        (case, failure) = simpler;
    }
    (case, failure)
}
