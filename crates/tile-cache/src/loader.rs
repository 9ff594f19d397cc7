use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fmt, thread};

use rustc_hash::FxHashMap;

/// A cancellation token, which signals to a running job that its result is no longer needed.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Requests cancellation of the job.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Returns `true` if cancellation was requested. The job's result is then discarded.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A thread pool that runs keyed jobs in priority order. Jobs may block.
///
/// In each frame, [`request`](Self::request) every missing value, then call
/// [`commit`](Self::commit).
pub struct Loader<K, V> {
    shared: Arc<Shared<K, V>>,
    pending: FxHashMap<K, PendingRequest<V>>,
    thread_count: usize,
    max_thread_count: usize,
}

impl<K, V> fmt::Debug for Loader<K, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Loader")
            .field("thread_count", &self.thread_count)
            .finish_non_exhaustive()
    }
}

type Job<V> = Box<dyn FnOnce(&Cancel) -> V + Send>;

struct PendingRequest<V> {
    priority: f64,
    job: Job<V>,
}

struct Shared<K, V> {
    state: Mutex<State<K, V>>,
    work_available: Condvar,
    job_finished: Condvar,
}

struct State<K, V> {
    /// Sorted so that the next job to run is last.
    queue: Vec<(K, PendingRequest<V>)>,
    running: FxHashMap<K, Cancel>,
    results: Vec<(K, thread::Result<V>)>,
    is_closed: bool,
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Send + 'static> Loader<K, V> {
    /// Creates a loader that runs at most `thread_count` jobs concurrently. Threads are spawned on
    /// demand.
    pub fn new(thread_count: usize) -> Self {
        let state = State {
            queue: Vec::new(),
            running: FxHashMap::default(),
            results: Vec::new(),
            is_closed: false,
        };
        let shared = Shared {
            state: Mutex::new(state),
            work_available: Condvar::new(),
            job_finished: Condvar::new(),
        };
        Self {
            shared: Arc::new(shared),
            pending: FxHashMap::default(),
            thread_count: 0,
            max_thread_count: thread_count.max(1),
        }
    }

    /// Requests the value for `key`. Jobs with a lower `priority` value run first. `job` is dropped
    /// if a job for `key` is already running.
    pub fn request(
        &mut self,
        key: K,
        priority: f64,
        job: impl FnOnce(&Cancel) -> V + Send + 'static,
    ) {
        self.pending.entry(key).or_insert_with(|| PendingRequest { priority, job: Box::new(job) });
    }

    /// Queues the jobs requested since the previous commit, and cancels all other jobs. Returns
    /// `true` if any job was requested.
    pub fn commit(&mut self) -> bool {
        let has_requests = !self.pending.is_empty();
        let mut state = self.shared.lock();
        state
            .running
            .retain(|key, cancel| self.pending.remove(key).ok_or_else(|| cancel.cancel()).is_ok());
        state.results.retain(|(key, _)| self.pending.remove(key).is_some());
        state.queue = self.pending.drain().collect();
        state.queue.sort_unstable_by(|a, b| b.1.priority.total_cmp(&a.1.priority));
        while self.thread_count < self.max_thread_count.min(state.queue.len() + state.running.len())
        {
            let shared = Arc::clone(&self.shared);
            thread::spawn(move || shared.run_worker());
            self.thread_count += 1;
        }
        if !state.queue.is_empty() {
            self.shared.work_available.notify_all();
        }
        has_requests
    }

    /// Returns the results of the finished jobs without blocking.
    ///
    /// # Panics
    ///
    /// Resumes the panic of a job that panicked.
    pub fn poll(&mut self) -> Vec<(K, V)> {
        let results = std::mem::take(&mut self.shared.lock().results);
        results
            .into_iter()
            .map(|(key, result)| (key, result.unwrap_or_else(|panic| resume_unwind(panic))))
            .collect()
    }

    /// Blocks until all committed jobs have finished, or `should_stop` returns `true` for a result.
    pub fn wait(&self, should_stop: impl Fn(&V) -> bool) {
        let is_busy = |state: &mut State<K, V>| {
            let is_idle = state.queue.is_empty() && state.running.is_empty();
            !is_idle
                && !state
                    .results
                    .iter()
                    .any(|(_, result)| result.as_ref().map_or(true, &should_stop))
        };
        drop(self.shared.job_finished.wait_while(self.shared.lock(), is_busy));
    }
}

impl<K, V> Shared<K, V> {
    fn lock(&self) -> MutexGuard<'_, State<K, V>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Clone + Eq + Hash, V> Shared<K, V> {
    fn run_worker(&self) {
        let mut state = self.lock();
        while !state.is_closed {
            let Some((key, PendingRequest { job, .. })) = state.queue.pop() else {
                state = self.work_available.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let cancel = Cancel::default();
            state.running.insert(key.clone(), cancel.clone());
            drop(state);
            let result = catch_unwind(AssertUnwindSafe(|| job(&cancel)));
            state = self.lock();
            if !cancel.is_cancelled() {
                state.running.remove(&key);
                state.results.push((key, result));
                self.job_finished.notify_all();
            }
        }
    }
}

impl<K, V> Drop for Loader<K, V> {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        state.is_closed = true;
        state.running.values().for_each(Cancel::cancel);
        self.shared.work_available.notify_all();
    }
}
