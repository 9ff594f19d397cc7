//! State that the requests of one client share: concurrency slots, pauses and stalls.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::error::ResourceError;
use crate::sync::{POLL_INTERVAL, lock};

pub(super) const MAX_CONCURRENT_REQUESTS: usize = 6;

/// The longest total time that one request waits because of `Retry-After`. A longer pause is an
/// error, and is remembered only for this long.
pub(super) const MAX_PAUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct RateLimiter {
    state: Mutex<State>,
    slot_released: Condvar,
}

#[derive(Default)]
struct State {
    active_count: usize,
    pause: Option<Pause>,
    last_stall: Option<Instant>,
    last_progress_report: Option<Instant>,
}

/// A server's `Retry-After`, which applies to every request.
#[derive(Clone, Copy)]
pub(super) struct Pause {
    start: Instant,
    delay: Duration,
    status: u16,
}

impl Pause {
    pub(super) fn get_remaining(self) -> Duration {
        self.delay.saturating_sub(self.start.elapsed())
    }

    pub(super) fn to_error(self) -> ResourceError {
        ResourceError::RateLimited { status: self.status, delay: self.delay }
    }
}

/// The permission to have one request in flight. Dropping it releases it.
pub(super) struct Slot<'a>(&'a RateLimiter);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).active_count -= 1;
        self.0.slot_released.notify_one();
    }
}

impl RateLimiter {
    /// Returns a slot, or `None` if none became free within [`POLL_INTERVAL`].
    pub(super) fn try_acquire_slot(&self) -> Option<Slot<'_>> {
        let is_full = |state: &mut State| state.active_count >= MAX_CONCURRENT_REQUESTS;
        let waited =
            self.slot_released.wait_timeout_while(lock(&self.state), POLL_INTERVAL, is_full);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        (!is_full(&mut state)).then(|| {
            state.active_count += 1;
            Slot(self)
        })
    }

    pub(super) fn start_pause(&self, status: u16, delay: Duration) {
        if self.get_pause().is_none_or(|pause| pause.get_remaining() < delay) {
            lock(&self.state).pause = Some(Pause { start: Instant::now(), delay, status });
        }
    }

    pub(super) fn get_pause(&self) -> Option<Pause> {
        lock(&self.state).pause.filter(|pause| pause.start.elapsed() < pause.delay.min(MAX_PAUSE))
    }

    /// Records that a request has failed after a long wait.
    pub(super) fn record_stall(&self) {
        lock(&self.state).last_stall = Some(Instant::now());
    }

    pub(super) fn has_stalled_within(&self, interval: Duration) -> bool {
        lock(&self.state).last_stall.is_some_and(|time| time.elapsed() < interval)
    }

    /// Returns `true` at most once per `interval`.
    pub(super) fn claim_progress_report(&self, interval: Duration) -> bool {
        let last_report = &mut lock(&self.state).last_progress_report;
        let is_due = last_report.is_none_or(|time| time.elapsed() >= interval);
        if is_due {
            *last_report = Some(Instant::now());
        }
        is_due
    }
}
