//! Runs independent jobs on several threads, with results in the order of the jobs.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::prelude::*;

/// Below this many instructions, waking a thread costs more than it saves.
const LEAST_SHARED_WORK: usize = 2_000;

/// Room for input that is nested as deeply as the parser allows, several times over.
const STACK_BYTES: usize = 8 << 20;

/// A thread pool that starts only when there is enough work for it.
#[derive(Debug)]
pub(crate) struct Workers {
    threads: NonZeroUsize,
    pool: OnceLock<Option<rayon::ThreadPool>>,
}

impl Default for Workers {
    fn default() -> Self {
        Self::new(NonZeroUsize::MIN)
    }
}

impl Workers {
    pub(crate) fn new(threads: NonZeroUsize) -> Self {
        Self { threads, pool: OnceLock::new() }
    }

    /// Applies `job` to each item. `work` estimates the instructions in all of them.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: usize,
        job: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        self.map_with(items, work, || (), |(), item| job(item))
    }

    /// Like [`Self::map`], with scratch state that consecutive jobs on a thread share.
    pub(crate) fn map_with<T: Send, R: Send, S>(
        &self,
        items: Vec<T>,
        work: usize,
        scratch: impl Fn() -> S + Sync,
        job: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let worth_sharing = self.threads.get() > 1 && items.len() > 1 && work >= LEAST_SHARED_WORK;
        match worth_sharing.then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map_init(&scratch, &job).collect()),
            None => {
                let mut state = scratch();
                items.into_iter().map(|item| job(&mut state, item)).collect()
            }
        }
    }

    /// `None` if the system refuses more threads; the results are the same without them.
    fn pool(&self) -> Option<&rayon::ThreadPool> {
        let builder = || rayon::ThreadPoolBuilder::new().num_threads(self.threads.get());
        self.pool.get_or_init(|| builder().stack_size(STACK_BYTES).build().ok()).as_ref()
    }
}
