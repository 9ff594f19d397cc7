//! Ties entries of the download cache to the result of decoding them.
//!
//! A decoder reads through several layers, such as a stream over a file over range requests, so the
//! entries that it used are recorded per thread instead of being returned through each layer.

use std::cell::RefCell;
use std::path::PathBuf;

use tile_cache::Cancel;

use crate::cache_directory::remove_entry;

#[derive(Default)]
struct Scope {
    entry_paths: Vec<PathBuf>,
    has_cache_hit: bool,
    /// Whether a request received no complete response, which says nothing about the entries.
    has_network_failure: bool,
}

thread_local! {
    /// The innermost scope of this thread.
    static CURRENT_SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

/// Calls `decode`, and keeps the responses that it reads on this thread in the download cache only
/// if it succeeds. If it fails and any of them came from the cache, calls it once more, so that
/// they are downloaded again.
///
/// Scopes nest: a response belongs to the innermost one. Nothing is evicted if `decode` fails after
/// `cancel` was signalled or after a network failure.
///
/// # Errors
///
/// The error of the last call of `decode`.
pub fn decode_or_refetch<T, E>(
    cancel: &Cancel,
    mut decode: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    let mut run_scope = || {
        let outer_scope = CURRENT_SCOPE.replace(Some(Scope::default()));
        let result = decode();
        let scope = CURRENT_SCOPE.replace(outer_scope).unwrap_or_default();
        if result.is_ok() || cancel.is_cancelled() {
            return (result, false);
        }
        if scope.has_network_failure {
            record_network_failure();
            return (result, false);
        }
        scope.entry_paths.iter().for_each(|path| remove_entry(path));
        (result, scope.has_cache_hit)
    };
    match run_scope() {
        (_, true) => run_scope().0,
        (result, false) => result,
    }
}

/// Records that this thread has read or written the cache entry at `path`.
#[cfg(feature = "http")]
pub(crate) fn record_cache_entry(path: &std::path::Path, is_cache_hit: bool) {
    update_scope(|scope| {
        if scope.entry_paths.last().is_none_or(|last| last != path) {
            scope.entry_paths.push(path.to_owned());
        }
        scope.has_cache_hit |= is_cache_hit;
    });
}

pub(crate) fn record_network_failure() {
    update_scope(|scope| scope.has_network_failure = true);
}

fn update_scope(update: impl FnOnce(&mut Scope)) {
    CURRENT_SCOPE.with_borrow_mut(|scope| scope.as_mut().map(update));
}
