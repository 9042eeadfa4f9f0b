//! The summaries that queries share. It only saves time: a summary that is in it is the one that solving would give.

use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::objects::{EntryState, Summary};
use crate::ir::{Context, GlobalId};
use crate::support::Table;

#[derive(Debug, Clone)]
pub(super) struct SharedSummary {
    pub(super) summary: Arc<Summary>,
    pub(super) steps: u64,
}

/// Valid for one module, one lattice and one setting of the memory model.
#[derive(Debug)]
pub(crate) struct SummaryCache(Table<GlobalId, Mutex<AHashMap<EntryState, SharedSummary>>>);

impl SummaryCache {
    pub(crate) fn new(context: &Context) -> Self {
        Self(context.global_table_with(Mutex::default))
    }

    /// Two threads may both `solve`, and then find the same.
    pub(super) fn get(
        &self,
        function: GlobalId,
        entry: &EntryState,
        solve: impl FnOnce() -> SharedSummary,
    ) -> SharedSummary {
        let lock = || self.0[function].lock().expect("nothing panics under the lock");
        if let Some(cached) = lock().get(entry) {
            return cached.clone();
        }
        let shared = solve();
        lock().insert(entry.clone(), shared.clone());
        shared
    }
}
