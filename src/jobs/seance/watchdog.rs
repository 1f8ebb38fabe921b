//! Runs many jobs on a few threads, and gives up on any that takes too long.
//!
//! A read from a dead network mount, or from a pipe where a file should be, cannot be
//! interrupted. So the thread that is stuck in it is left behind and another takes its place.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;

const POLL: Duration = Duration::from_millis(50);

struct JobQueue<J, F> {
    jobs: Vec<J>,
    work: F,
    next: AtomicUsize,
    /// When each job now running began. Whoever removes an entry settles that job.
    running: Mutex<BTreeMap<usize, Instant>>,
}

/// The result of each job, in order; none for a job that took longer than `limit`.
pub fn run<J, T, F>(
    context: &Context,
    jobs: Vec<J>,
    limit: Duration,
    work: F,
    mut on_result: impl FnMut(&T),
) -> Result<Vec<Option<T>>>
where
    J: Send + Sync + 'static,
    T: Send + 'static,
    F: Fn(&J) -> T + Send + Sync + 'static,
{
    let total = jobs.len();
    let shared = Arc::new(JobQueue {
        jobs,
        work,
        next: AtomicUsize::new(0),
        running: Mutex::default(),
    });
    let (sender, receiver) = mpsc::channel();
    let hire = || {
        let (shared, sender) = (Arc::clone(&shared), sender.clone());
        let worker = move || {
            loop {
                let index = shared.next.fetch_add(1, Ordering::Relaxed);
                let Some(job) = shared.jobs.get(index) else {
                    return;
                };
                lock(&shared.running).insert(index, Instant::now());
                let result = (shared.work)(job);
                let was_awaited = lock(&shared.running).remove(&index).is_some();
                if !was_awaited || sender.send((index, result)).is_err() {
                    return;
                }
            }
        };
        let hired = thread::Builder::new().spawn(worker).map(drop);
        hired.map_err(|cause| Error::system("start a thread", &cause))
    };
    let threads = thread::available_parallelism()
        .map_or(2, usize::from)
        .clamp(2, 8);
    (0..threads.min(total)).try_for_each(|_| hire())?;

    let mut results: Vec<Option<T>> = std::iter::repeat_with(|| None).take(total).collect();
    let mut settled = 0;
    while settled < total {
        context.cancel.check()?;
        if let Ok((index, result)) = receiver.recv_timeout(POLL) {
            on_result(&result);
            results[index] = Some(result);
            settled += 1;
            context
                .notices
                .progress(&format!("reading repositories: {settled} of {total}"));
        }
        let overdue = lock(&shared.running)
            .extract_if(.., |_, began| began.elapsed() > limit)
            .count();
        settled += overdue;
        (0..overdue).try_for_each(|_| hire())?;
    }
    Ok(results)
}
