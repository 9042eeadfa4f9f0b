//! Runs independent jobs on several threads, with results in the order of the jobs.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock, mpsc};

/// Below this many instructions, waking a thread costs more than it saves.
const LEAST_SHARED_WORK: usize = 2_000;

/// Room for input that is nested as deeply as the parser allows, several times over.
const STACK_BYTES: usize = 8 << 20;

/// Enough that the threads finish at about the same time.
const BATCHES_PER_THREAD: usize = 32;

/// A thread pool that starts only when there is enough work for it. The calling thread is one of the threads.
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

    pub(crate) fn threads(&self) -> NonZeroUsize {
        self.threads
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
        let mut results = Vec::with_capacity(items.len());
        self.stream(items, work, |_| 1, scratch, job, |result| results.push(result));
        results
    }

    /// Like [`Self::map_with`], for items whose sizes differ widely. `size` estimates the instructions in one.
    pub(crate) fn map_sized<T: Send, R: Send, S>(
        &self,
        items: Vec<T>,
        size: impl Fn(&T) -> usize,
        scratch: impl Fn() -> S + Sync,
        job: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let (mut results, work) = (Vec::with_capacity(items.len()), items.iter().map(&size).sum());
        self.stream(items, work, size, scratch, job, |result| results.push(result));
        results
    }

    /// Hands each result to `take`, in order and on the calling thread, while later jobs still run.
    pub(crate) fn stream<T: Send, R: Send, S>(
        &self,
        items: Vec<T>,
        work: usize,
        size: impl Fn(&T) -> usize,
        scratch: impl Fn() -> S + Sync,
        job: impl Fn(&mut S, T) -> R + Sync,
        mut take: impl FnMut(R),
    ) {
        let worth_sharing = self.threads.get() > 1 && items.len() > 1 && work >= LEAST_SHARED_WORK;
        let Some(pool) = worth_sharing.then(|| self.pool()).flatten() else {
            let mut state = scratch();
            return items.into_iter().for_each(|item| take(job(&mut state, item)));
        };
        let batches = batches(items, size, self.threads.get() * BATCHES_PER_THREAD);
        let mut finished: Vec<Option<Vec<R>>> = batches.iter().map(|_| None).collect();
        let queue = Mutex::new(batches.into_iter());
        let run_next = &|state: &mut Option<S>| {
            let Batch { position, items, .. } =
                queue.lock().expect("nothing panics under the lock").next()?;
            let state = state.get_or_insert_with(&scratch);
            Some((position, items.into_iter().map(|item| job(state, item)).collect::<Vec<R>>()))
        };
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.threads.get().min(finished.len()) - 1) {
                scope.spawn(move |_| {
                    let mut state = None;
                    while run_next(&mut state).is_some_and(|done| sender.send(done).is_ok()) {}
                });
            }
            let (mut state, mut taken) = (None, 0);
            while taken < finished.len() {
                let done = receiver.try_recv().ok().or_else(|| run_next(&mut state));
                // With nothing left to receive, a job has panicked, and the scope passes that on.
                let Some((position, results)) = done.or_else(|| receiver.recv().ok()) else { break };
                finished[position] = Some(results);
                while let Some(results) = finished.get_mut(taken).and_then(Option::take) {
                    results.into_iter().for_each(&mut take);
                    taken += 1;
                }
            }
        });
    }

    /// `None` if the system refuses more threads; the results are the same without them.
    fn pool(&self) -> Option<&rayon::ThreadPool> {
        let builder = || rayon::ThreadPoolBuilder::new().num_threads(self.threads.get() - 1);
        self.pool.get_or_init(|| builder().stack_size(STACK_BYTES).build().ok()).as_ref()
    }
}

/// Consecutive items, which one thread takes together.
struct Batch<T> {
    position: usize,
    size: usize,
    items: Vec<T>,
}

/// About `count` batches, in order but for the very large, which must not be left until last.
fn batches<T>(items: Vec<T>, size: impl Fn(&T) -> usize, count: usize) -> Vec<Batch<T>> {
    let usual = items.iter().map(&size).sum::<usize>().div_ceil(count);
    let mut batches: Vec<Batch<T>> = Vec::with_capacity(count);
    for item in items {
        let size = size(&item);
        match batches.last_mut().filter(|last| last.size + size <= usual) {
            Some(last) => {
                last.size += size;
                last.items.push(item);
            }
            None => batches.push(Batch { position: batches.len(), size, items: vec![item] }),
        }
    }
    batches.sort_by_key(|batch| Reverse(batch.size.max(2 * usual)));
    batches
}

#[cfg(test)]
mod tests {
    use super::Workers;

    fn three_threads() -> Workers {
        Workers::new(3.try_into().unwrap())
    }

    #[test]
    fn results_keep_the_order_of_items_of_any_size() {
        let items: Vec<usize> =
            (0..500).map(|it| if it % 97 == 96 { 10_000 + it } else { it % 40 }).collect();
        assert_eq!(three_threads().map_sized(items.clone(), |&size| size, || (), |(), item| item), items);
    }

    #[test]
    #[should_panic = "the last job"]
    fn a_panic_in_a_job_reaches_the_caller() {
        three_threads().map((0..500).collect(), usize::MAX, |item| assert!(item < 499, "the last job"));
    }
}
