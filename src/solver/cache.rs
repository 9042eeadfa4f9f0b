//! What queries share. It only saves time: whatever is in it is what solving again would give.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::calculator::{Args, Evaluation};
use super::objects::{EntryState, Summary};
use crate::cost::limits::Limit;
use crate::ir::{Context, GlobalId};
use crate::support::Table;

#[derive(Debug, Clone)]
pub(super) struct SharedSummary {
    pub(super) summary: Arc<Summary>,
    /// What an asker pays for it.
    pub(super) steps: u64,
}

#[derive(Debug, Clone)]
pub(super) struct Evaluated {
    pub(super) summary: Result<Arc<Summary>, Limit>,
    pub(super) steps: u64,
}

/// Valid for one module, one lattice and one setting of the memory model.
#[derive(Debug)]
pub(crate) struct QueryCache {
    summaries: Table<GlobalId, Mutex<AHashMap<EntryState, SharedSummary>>>,
    evaluations: Mutex<AHashMap<(GlobalId, Args), Evaluation>>,
    start_ups: Mutex<AHashMap<(GlobalId, EntryState), Evaluated>>,
}

impl QueryCache {
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            summaries: context.global_table_with(Mutex::default),
            evaluations: Mutex::default(),
            start_ups: Mutex::default(),
        }
    }

    pub(super) fn start_up(
        &self,
        function: GlobalId,
        entry: &EntryState,
        run: impl FnOnce() -> Evaluated,
    ) -> Evaluated {
        cached(&self.start_ups, &(function, entry.clone()), run)
    }

    pub(super) fn summary(
        &self,
        function: GlobalId,
        entry: &EntryState,
        solve: impl FnOnce() -> SharedSummary,
    ) -> SharedSummary {
        cached(&self.summaries[function], entry, solve)
    }

    pub(super) fn evaluation(
        &self,
        function: GlobalId,
        args: Args,
        run: impl FnOnce() -> Evaluation,
    ) -> Evaluation {
        cached(&self.evaluations, &(function, args), run)
    }
}

/// Two threads may both `work_out` a value, and then find the same.
fn cached<K: Hash + Eq + Clone, V: Clone>(
    map: &Mutex<AHashMap<K, V>>,
    key: &K,
    work_out: impl FnOnce() -> V,
) -> V {
    let lock = || map.lock().expect("nothing panics under the lock");
    if let Some(known) = lock().get(key) {
        return known.clone();
    }
    let value = work_out();
    lock().insert(key.clone(), value.clone());
    value
}
