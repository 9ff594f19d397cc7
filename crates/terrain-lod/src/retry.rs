//! Failed tile loads and their exponential backoff.

use std::hash::Hash;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::source::LoadError;

/// The delay before the first retry. It doubles after each further failure.
const INITIAL_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(30);

struct Failure {
    error: LoadError,
    delay: Duration,
    retry_time: Instant,
    /// Whether the current tile selection needs this load.
    is_needed: bool,
}

/// The loads whose last attempt failed, and the time at which each may be attempted again.
pub(crate) struct RetrySchedule<K> {
    failures: FxHashMap<K, Failure>,
    /// The earliest retry time of the needed loads that are not running.
    next_retry_time: Option<Instant>,
}

impl<K> Default for RetrySchedule<K> {
    fn default() -> Self {
        Self { failures: FxHashMap::default(), next_retry_time: None }
    }
}

impl<K: Eq + Hash> RetrySchedule<K> {
    /// Records that the load of `key` failed at `now`, and doubles its delay.
    pub(crate) fn record_failure(&mut self, key: K, error: LoadError, now: Instant) {
        let previous = self.failures.get(&key);
        let delay = previous.map_or(INITIAL_DELAY, |failure| (failure.delay * 2).min(MAX_DELAY));
        let failure = Failure { error, delay, retry_time: now + delay, is_needed: true };
        self.failures.insert(key, failure);
    }

    /// Removes the failure of `key`, if it has one.
    pub(crate) fn record_success(&mut self, key: &K) {
        self.failures.remove(key);
    }

    /// Starts a tile selection. Drops the expired failures that the previous one did not need.
    pub(crate) fn begin_selection(&mut self) {
        self.next_retry_time = None;
        self.failures.retain(|_, failure| {
            std::mem::take(&mut failure.is_needed) || Instant::now() < failure.retry_time
        });
    }

    /// Marks `key` as needed by the current selection. If its last load failed, returns the error
    /// and whether its retry is due.
    pub(crate) fn mark_needed(&mut self, key: &K) -> Option<(&LoadError, bool)> {
        let failure = self.failures.get_mut(key)?;
        failure.is_needed = true;
        let is_due = Instant::now() >= failure.retry_time;
        if !is_due && self.next_retry_time.is_none_or(|time| failure.retry_time < time) {
            self.next_retry_time = Some(failure.retry_time);
        }
        Some((&failure.error, is_due))
    }

    /// Returns the time until the next retry of a needed load; zero if it is overdue.
    pub(crate) fn next_delay(&self) -> Option<Duration> {
        self.next_retry_time.map(|time| time.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.failures.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::SourceError;

    #[test]
    fn delay_doubles_up_to_maximum_and_resets_after_success() {
        let (mut schedule, now) = (RetrySchedule::default(), Instant::now());
        let fail = |schedule: &mut RetrySchedule<u8>| {
            schedule.record_failure(0, SourceError::from("unavailable").into(), now);
            (schedule.failures[&0].retry_time - now).as_millis()
        };
        let delays = [(); 8].map(|()| fail(&mut schedule));
        assert_eq!(delays, [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
        schedule.record_success(&0);
        assert_eq!(fail(&mut schedule), 500);
    }
}
