//! Enforces the deadline of one request, and reports its progress.
//!
//! A request accumulates *delay* while it is in flight, and each byte received removes some. It
//! fails when its delay exceeds twice the timeout, so a silent or trickling server ends in an error
//! and a download above [`MIN_BYTES_PER_SECOND`] never does.
//!
//! After one request has failed like that, the client is *stalled* for the duration of the timeout,
//! and its other requests get only [`STALLED_DEADLINE`]. Otherwise each group of queued requests
//! would wait for a whole deadline in turn.

use std::cell::Cell;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tile_cache::Cancel;

use super::rate_limiter::{MAX_PAUSE, RateLimiter, Slot};
use crate::error::{ResourceError, Result};
use crate::options::{ClientOptions, NetworkEvent, NetworkObserver};
use crate::sync::POLL_INTERVAL;

const MIN_BYTES_PER_SECOND: f64 = 1000.0;
const STALLED_DEADLINE: Duration = Duration::from_secs(1);

/// What a request is doing when it is polled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// Waiting for a slot, for a backoff or for `Retry-After`, which adds no delay.
    Queued,
    InFlight,
}

pub(super) struct RequestMonitor {
    redacted_url: String,
    cancel: Cancel,
    timeout: Duration,
    observer: Option<NetworkObserver>,
    limiter: Arc<RateLimiter>,
    start: Instant,
    last_poll: Cell<Instant>,
    delay: Cell<Duration>,
    total_pause: Cell<Duration>,
    received_bytes: Cell<u64>,
    total_bytes: Cell<Option<u64>>,
    is_stalled: Cell<bool>,
}

impl RequestMonitor {
    pub(super) fn new(
        redacted_url: String,
        cancel: &Cancel,
        options: &ClientOptions,
        limiter: &Arc<RateLimiter>,
    ) -> Self {
        let start = Instant::now();
        Self {
            redacted_url,
            cancel: cancel.clone(),
            timeout: options.timeout,
            observer: options.observer.clone(),
            limiter: Arc::clone(limiter),
            start,
            last_poll: start.into(),
            delay: Cell::default(),
            total_pause: Cell::default(),
            received_bytes: Cell::default(),
            total_bytes: Cell::default(),
            is_stalled: Cell::default(),
        }
    }

    /// Attributes the time since the last poll to `phase`, and reports progress if that is due.
    ///
    /// # Errors
    ///
    /// If the request was cancelled, or has passed its deadline.
    pub(super) fn poll(&self, phase: Phase) -> Result<()> {
        let interval = self.last_poll.replace(Instant::now()).elapsed();
        if self.cancel.is_cancelled() {
            return Err(ResourceError::Cancelled);
        }
        self.is_stalled.set(self.limiter.has_stalled_within(self.timeout));
        if phase == Phase::InFlight || self.is_stalled.get() {
            self.delay.update(|delay| delay + interval);
        }
        let elapsed = self.start.elapsed();
        let received_bytes = self.received_bytes.get();
        if self.get_remaining().is_zero() {
            return Err(ResourceError::DeadlineExceeded { elapsed, received_bytes });
        }
        let report_interval = self.timeout / 3;
        if elapsed >= report_interval && self.limiter.claim_progress_report(report_interval) {
            self.report(match self.limiter.get_pause().filter(|_| phase == Phase::Queued) {
                Some(pause) => NetworkEvent::Paused { remaining: pause.get_remaining() },
                None => {
                    let total_bytes = self.total_bytes.get();
                    NetworkEvent::Progress { elapsed, received_bytes, total_bytes }
                }
            });
        }
        Ok(())
    }

    /// Returns the time until the deadline, if nothing more is received.
    pub(super) fn get_remaining(&self) -> Duration {
        let mut deadline = self.timeout.saturating_mul(2);
        if self.is_stalled.get() {
            deadline = deadline.min(STALLED_DEADLINE);
        }
        deadline.saturating_sub(self.delay.get())
    }

    pub(super) fn report(&self, event: NetworkEvent) {
        self.observer.iter().for_each(|observer| observer(&self.redacted_url, event));
    }

    pub(super) fn start_body(&self, total_bytes: Option<u64>) {
        self.received_bytes.set(0);
        self.total_bytes.set(total_bytes);
    }

    pub(super) fn add_received_bytes(&self, byte_count: usize) {
        self.received_bytes.update(|total| total + byte_count as u64);
        let credit = Duration::from_secs_f64(byte_count as f64 / MIN_BYTES_PER_SECOND);
        self.delay.update(|delay| delay.saturating_sub(credit));
    }

    /// Marks the client as stalled if this request, which has failed, waited for long.
    pub(super) fn record_failure(&self) {
        if self.delay.get() + self.total_pause.get() > self.timeout && !self.is_stalled.get() {
            self.limiter.record_stall();
        }
    }

    /// Sleeps for `duration`. Fails as [`poll`](Self::poll) does.
    pub(super) fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < duration {
            thread::sleep(POLL_INTERVAL);
            self.poll(Phase::Queued)?;
        }
        Ok(())
    }

    /// Waits for a slot, unless `slot` is one, and then for the end of the server's pause.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`poll`](Self::poll), or [`ResourceError::RateLimited`] if the pause is too long.
    pub(super) fn wait_for_slot<'a>(&'a self, mut slot: Option<Slot<'a>>) -> Result<Slot<'a>> {
        loop {
            if let Some(pause) = self.limiter.get_pause() {
                let max_pause = if self.is_stalled.get() { STALLED_DEADLINE } else { MAX_PAUSE };
                if self.total_pause.get().saturating_add(pause.get_remaining()) > max_pause {
                    return Err(pause.to_error());
                }
                let start = Instant::now();
                thread::sleep(POLL_INTERVAL);
                self.total_pause.update(|total| total + start.elapsed());
            } else if let Some(slot) = slot {
                return self.poll(Phase::Queued).map(|()| slot);
            } else {
                slot = self.limiter.try_acquire_slot();
            }
            self.poll(Phase::Queued)?;
        }
    }
}
