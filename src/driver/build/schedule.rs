//! Runs the jobs of a graph in parallel, each after those that it needs.

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;

enum State<T, E> {
    Waiting,
    Running,
    Done(Arc<T>),
    /// Without an error, it has been reported or the job never ran.
    Failed(Option<E>),
}

/// `needs` lists, for each job, earlier jobs. Those that need a failed job are skipped and all others run,
/// and `report` hears of them in their own order, so what is said never depends on timing. `progress` gets
/// the number of jobs that have ended, and those that are running.
///
/// Gives every result, or `None` if a job failed.
pub fn run<T: Send + Sync, E: Send>(
    needs: &[&[usize]],
    threads: NonZeroUsize,
    work: impl Fn(usize, &[Arc<T>]) -> Result<T, E> + Sync,
    mut report: impl FnMut(usize, Result<&T, E>),
    mut progress: impl FnMut(usize, &[usize]),
) -> Option<Vec<Arc<T>>> {
    let mut states: Vec<State<T, E>> = needs.iter().map(|_| State::Waiting).collect();
    let (mut running, mut ended, mut reported) = (Vec::new(), 0, 0);
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        loop {
            for job in reported..needs.len() {
                if !matches!(states[job], State::Waiting) {
                    continue;
                }
                if needs[job].iter().any(|&need| matches!(states[need], State::Failed(_))) {
                    states[job] = State::Failed(None);
                } else if running.len() < threads.get()
                    && let Some(inputs) = results_of(needs[job].iter().map(|&need| &states[need]))
                {
                    states[job] = State::Running;
                    running.push(job);
                    let (sender, work) = (sender.clone(), &work);
                    // A panic is handed on, or the loop would wait for ever.
                    scope.spawn(move || {
                        let _ =
                            sender.send((job, panic::catch_unwind(AssertUnwindSafe(|| work(job, &inputs)))));
                    });
                }
            }
            while let Some(state) = states.get_mut(reported) {
                match state {
                    State::Waiting | State::Running => break,
                    State::Done(result) => report(reported, Ok(result)),
                    State::Failed(error) => error.take().into_iter().for_each(|it| report(reported, Err(it))),
                }
                reported += 1;
            }
            if running.is_empty() {
                break;
            }
            progress(ended, &running);
            let (job, result) = results.recv().expect("a sender is held here");
            running.retain(|&other| other != job);
            ended += 1;
            states[job] = match result.unwrap_or_else(|cause| panic::resume_unwind(cause)) {
                Ok(result) => State::Done(Arc::new(result)),
                Err(error) => State::Failed(Some(error)),
            };
        }
    });
    results_of(states.iter())
}

fn results_of<'a, T: 'a, E: 'a>(states: impl Iterator<Item = &'a State<T, E>>) -> Option<Vec<Arc<T>>> {
    states.map(|state| if let State::Done(result) = state { Some(result.clone()) } else { None }).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    const TWO: NonZeroUsize = NonZeroUsize::new(2).unwrap();

    #[test]
    fn independent_jobs_run_together_up_to_the_limit() {
        // Each of the first four waits for another, so they cannot run one at a time.
        let (pair, mut most, mut order) = (Barrier::new(2), 0, Vec::new());
        let work = |job, inputs: &[Arc<usize>]| {
            if inputs.is_empty() {
                pair.wait();
            }
            Ok::<_, ()>(job + inputs.iter().map(|input| **input).sum::<usize>())
        };
        let needs: [&[usize]; 5] = [&[], &[], &[], &[], &[1, 2, 3, 3]];
        let results =
            run(&needs, TWO, work, |job, _| order.push(job), |_, running| most = most.max(running.len()));
        assert_eq!((*results.unwrap()[4], most, order), (13, 2, vec![0, 1, 2, 3, 4]));
    }

    #[test]
    fn a_failure_stops_only_the_jobs_that_need_it() {
        let mut heard = Vec::new();
        let work = |job, _: &[Arc<()>]| if job == 0 { Err(()) } else { Ok(()) };
        let needs: [&[usize]; 5] = [&[], &[], &[0, 1], &[2], &[1]];
        assert!(run(&needs, TWO, work, |job, result| heard.push((job, result.is_ok())), |_, _| ()).is_none());
        assert_eq!(heard, [(0, false), (1, true), (4, true)]);
    }
}
