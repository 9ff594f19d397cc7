//! Locking and polling.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// How often a blocked thread checks for cancellation and deadlines.
#[cfg(feature = "http")]
pub(crate) const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_millis(10);

/// Locks `mutex`, ignoring poisoning: no critical section in this crate leaves its data invalid.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
