//! A thread-safe LRU cache of decoded data, in which several owners share one byte budget.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cache::Cache;

/// Bytes charged for each entry in addition to its contents, which bounds the number of empty
/// entries.
const ENTRY_OVERHEAD_BYTES: usize = 1024;

type Slot = Arc<Mutex<Option<Box<dyn Any + Send>>>>;

/// A shared LRU cache, divided into partitions ([`Shelf`]). The least recently used entry of any
/// partition is evicted first. Clones refer to the same cache.
#[derive(Clone)]
pub struct Pool(Arc<Mutex<State>>);

impl fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pool").finish_non_exhaustive()
    }
}

struct State {
    /// Keyed by partition ID and the key within the partition.
    slots: Cache<(u64, [usize; 3]), Slot>,
    budget: usize,
    partition_count: u64,
}

impl Pool {
    /// Creates a cache limited to `budget` bytes. It retains one entry even if that exceeds
    /// `budget`.
    pub fn new(budget: usize) -> Self {
        Self(Arc::new(Mutex::new(State { slots: Cache::default(), budget, partition_count: 0 })))
    }

    /// Sets the limit to `budget` bytes, and evicts the entries that no longer fit.
    pub fn set_budget(&self, budget: usize) {
        let mut state = lock(&self.0);
        state.budget = budget;
        state.slots.next_frame();
        state.slots.trim(budget);
    }

    /// Returns the total size of the entries, in bytes.
    pub fn bytes(&self) -> usize {
        lock(&self.0).slots.bytes()
    }

    /// Returns `true` if a partition was ever created in this cache.
    pub fn has_partitions(&self) -> bool {
        lock(&self.0).partition_count > 0
    }

    fn allocate_partition(&self) -> (Self, u64) {
        let mut state = lock(&self.0);
        state.partition_count += 1;
        (self.clone(), state.partition_count)
    }
}

/// A cache partition: one owner's values in a [`Pool`], keyed by three integers such as a level, a
/// column and a row.
pub struct Shelf<V> {
    partition: Mutex<(Pool, u64)>,
    values: PhantomData<fn() -> V>,
}

impl<V> fmt::Debug for Shelf<V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Shelf").finish_non_exhaustive()
    }
}

impl<V: Clone + Send + 'static> Shelf<V> {
    /// Creates an empty partition in `pool`.
    pub fn new(pool: &Pool) -> Self {
        Self { partition: Mutex::new(pool.allocate_partition()), values: PhantomData }
    }

    /// Replaces this partition with an empty one in `pool`. Does nothing if it is already in
    /// `pool`.
    pub fn move_to(&self, pool: &Pool) {
        let mut partition = lock(&self.partition);
        if !Arc::ptr_eq(&partition.0.0, &pool.0) {
            *partition = pool.allocate_partition();
        }
    }

    /// Returns the value for `key`. On a cache miss, calls `load`, which returns the value and its
    /// size in bytes.
    ///
    /// Concurrent calls with the same `key` wait for a single load.
    ///
    /// # Errors
    ///
    /// Returns the error of `load`. Errors are not cached.
    pub fn get<E>(
        &self,
        key: [usize; 3],
        load: impl FnOnce() -> Result<(V, usize), E>,
    ) -> Result<V, E> {
        let (pool, partition_id) = lock(&self.partition).clone();
        let key = (partition_id, key);
        let slot = {
            let slots = &mut lock(&pool.0).slots;
            slots.next_frame();
            let cached = slots.touch(&key).cloned();
            cached
                .unwrap_or_else(|| slots.insert(key, Arc::default(), ENTRY_OVERHEAD_BYTES).clone())
        };
        let mut contents = lock(&slot);
        if let Some(value) = contents.as_ref().and_then(|value| value.downcast_ref::<V>()) {
            return Ok(value.clone());
        }
        let (value, bytes) = load()?;
        *contents = Some(Box::new(value.clone()));

        let State { slots, budget, .. } = &mut *lock(&pool.0);
        slots.next_frame();
        slots.insert(key, slot.clone(), bytes + ENTRY_OVERHEAD_BYTES);
        if slots.bytes() > *budget {
            // Trimming sorts the entries, so free capacity for several more insertions.
            slots.trim(*budget / 8 * 7);
        }
        Ok(value)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
