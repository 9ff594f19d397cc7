//! A long-running task that progresses only while a thread waits for its result.
//!
//! Tiles enter and leave the view far faster than a large file is read. A task that restarted after
//! each cancellation would never finish, so it pauses, and the next waiter resumes it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use terrain_lod::Cancel;

use crate::error::{RasterErrorKind, Result};

/// The interval at which a waiting thread checks for the result and for cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A decoding error is cached for this multiple of the time that the task took to fail, so that
/// retries neither keep a core busy nor miss that a server has recovered.
const FAILURE_RETENTION_FACTOR: u32 = 4;
const MAX_FAILURE_RETENTION: Duration = Duration::from_secs(300);

/// A task that starts on its own thread at the first wait. Dropping the value cancels the task.
pub(crate) struct BackgroundTask<T> {
    pause_control: Arc<PauseControl>,
    task_state: Mutex<TaskState<T>>,
}

enum TaskState<T> {
    Idle,
    Running(JoinHandle<(Result<T>, Duration)>),
    Done(Arc<T>),
    /// The data was malformed. The task is not retried before `expiry`.
    Failed {
        cause: String,
        expiry: Instant,
    },
}

/// Blocks the steps of a task while no thread waits for its result.
#[derive(Default)]
pub(crate) struct PauseControl {
    state: Mutex<WaiterState>,
    changed: Condvar,
}

#[derive(Default)]
struct WaiterState {
    waiter_count: usize,
    is_closed: bool,
    /// The cancellation token of the steps in progress.
    cancel: Cancel,
}

impl<T> Default for BackgroundTask<T> {
    fn default() -> Self {
        Self { pause_control: Arc::default(), task_state: Mutex::new(TaskState::Idle) }
    }
}

impl<T: Send + 'static> BackgroundTask<T> {
    /// Blocks until the result is ready or `cancel` is set. If the task has not started, calls
    /// `prepare` to create it.
    pub(crate) fn wait<W>(&self, cancel: &Cancel, prepare: impl Fn() -> W) -> Result<Arc<T>>
    where
        W: FnOnce(&PauseControl) -> Result<T> + Send + 'static,
    {
        self.pause_control.update_state(|state| state.waiter_count += 1);
        let result = loop {
            match self.poll(&prepare) {
                Some(result) => break result,
                None if cancel.is_cancelled() => break Err(RasterErrorKind::Cancelled),
                None => thread::sleep(POLL_INTERVAL),
            }
        };
        self.pause_control.update_state(|state| state.waiter_count -= 1);
        result
    }

    /// Discards `result` if it is the current one, so that the next wait reruns the task.
    pub(crate) fn invalidate(&self, result: &Arc<T>) {
        let mut task_state = lock(&self.task_state);
        if matches!(&*task_state, TaskState::Done(current) if Arc::ptr_eq(current, result)) {
            *task_state = TaskState::Idle;
        }
    }

    fn poll<W>(&self, prepare: impl Fn() -> W) -> Option<Result<Arc<T>>>
    where
        W: FnOnce(&PauseControl) -> Result<T> + Send + 'static,
    {
        let mut task_state = lock(&self.task_state);
        *task_state = match std::mem::replace(&mut *task_state, TaskState::Idle) {
            TaskState::Idle => {
                let (task, pause_control) = (prepare(), self.pause_control.clone());
                let start = Instant::now();
                TaskState::Running(thread::spawn(move || (task(&pause_control), start.elapsed())))
            }
            TaskState::Running(thread) if thread.is_finished() => {
                match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    (Ok(value), _) => TaskState::Done(Arc::new(value)),
                    (Err(RasterErrorKind::Malformed(cause)), duration) => {
                        let retention =
                            (duration * FAILURE_RETENTION_FACTOR).min(MAX_FAILURE_RETENTION);
                        TaskState::Failed { cause, expiry: Instant::now() + retention }
                    }
                    (Err(kind), _) => return Some(Err(kind)),
                }
            }
            TaskState::Failed { expiry, .. } if Instant::now() >= expiry => TaskState::Idle,
            unchanged => unchanged,
        };
        match &*task_state {
            TaskState::Done(value) => Some(Ok(value.clone())),
            TaskState::Failed { cause, .. } => Some(Err(RasterErrorKind::Malformed(cause.clone()))),
            _ => None,
        }
    }
}

impl<T> Drop for BackgroundTask<T> {
    fn drop(&mut self) {
        self.pause_control.update_state(|state| state.is_closed = true);
    }
}

impl PauseControl {
    /// Runs `step` once there is a waiter. Retries it if it was cancelled because the last waiter
    /// left.
    pub(crate) fn run_step<T>(&self, mut step: impl FnMut(&Cancel) -> Result<T>) -> Result<T> {
        loop {
            let is_paused = |state: &mut WaiterState| state.waiter_count == 0 && !state.is_closed;
            let state = self.changed.wait_while(lock(&self.state), is_paused);
            let state = state.unwrap_or_else(PoisonError::into_inner);
            if state.is_closed {
                return Err(RasterErrorKind::Cancelled);
            }
            let cancel = state.cancel.clone();
            drop(state);
            match step(&cancel) {
                Err(_) if cancel.is_cancelled() => {}
                result => return result,
            }
        }
    }

    fn update_state(&self, update: impl FnOnce(&mut WaiterState)) {
        let mut state = lock(&self.state);
        update(&mut state);
        if state.waiter_count == 0 {
            std::mem::take(&mut state.cancel).cancel();
        }
        self.changed.notify_all();
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
