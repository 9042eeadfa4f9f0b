//! What a training run saw.
//!
//! [`record`] adds the code that watches a run, [`Profile`] is what that writes, and [`apply`] says what a
//! profile means for a module. Both ends look at the module as `promote` leaves it. A profile only ever
//! chooses what to test for, so nothing here has to be true.

mod apply;
mod format;
mod identity;
mod record;

use std::collections::BTreeMap;

pub use self::apply::ProfileFit;
pub(crate) use self::apply::{GuestGraph, Histogram, NodeId, Training, apply};
pub use self::format::ProfileError;
use self::format::{Kind, Observed};
use self::identity::FunctionKey;
pub use self::record::RecorderError;
pub(crate) use self::record::{IMAGE, PUBLISHER, Recorder, has_length, instrument, is_wide_branch};

/// The sum of some training runs. The order in which they are added makes no difference.
///
/// ```
/// use fnspec::{Entry, Interpreter, Module, Options, Profile};
///
/// let text = "define i32 @main() { ret i32 0 }";
/// let (mut module, mut options) = (Module::parse(text)?, Options::default());
/// options.profile_generate = Some("profiles".into());
/// module.optimize(&options)?;
/// let run = Interpreter::default().run(&module, &Entry::main());
///
/// let (mut module, mut options) = (Module::parse(text)?, Options::default());
/// options.profile_use = Some(Profile::parse(&run.profile.unwrap())?.into());
/// assert_eq!(module.optimize(&options)?.profile.unwrap().matched_functions, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Profile {
    runs: u64,
    /// Events for which a table had no room.
    dropped: u64,
    /// Also those that never ran.
    functions: BTreeMap<FunctionKey, Recorded>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Recorded {
    /// The calls, and then the edges.
    counters: Vec<u64>,
    events: BTreeMap<Event, u64>,
}

/// Something that happened at one instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    kind: Kind,
    /// Among the parameters and then the instructions of the function.
    ordinal: u32,
    /// The guest instruction that was running, or 0.
    context: u64,
    value: Observed,
    /// The guest instruction that runs from here on, and how many bytes away it is if that is near.
    next: u64,
    distance: i16,
}

impl Profile {
    /// Adds the runs of another profile, which may be of another program.
    pub fn add(&mut self, other: Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.dropped = self.dropped.saturating_add(other.dropped);
        for (key, recorded) in other.functions {
            self.functions.entry(key).or_default().add(recorded);
        }
    }
}

impl Recorded {
    fn has_run(&self) -> bool {
        self.counters.iter().any(|&count| count > 0)
    }

    fn add(&mut self, other: Self) {
        self.counters.resize(self.counters.len().max(other.counters.len()), 0);
        for (sum, count) in self.counters.iter_mut().zip(other.counters) {
            *sum = sum.saturating_add(count);
        }
        for (event, count) in other.events {
            self.count(event, count);
        }
    }

    fn count(&mut self, event: Event, count: u64) {
        let sum = self.events.entry(event).or_default();
        *sum = sum.saturating_add(count);
    }
}
