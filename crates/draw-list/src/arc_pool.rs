//! A pool that reuses the allocations of per-frame shared values.

use std::sync::Arc;

/// A double-buffered pool of `Arc`s for a [`DrawList`](crate::DrawList). Each is reused two frames
/// later, since a back end may retain those of the previous frame. An `Arc` that is still
/// referenced then is not modified.
#[derive(Debug, Default)]
pub struct Spares<T> {
    /// The current frame's `used_count` values, followed by those available for reuse.
    current: Vec<Arc<T>>,
    used_count: usize,
    previous: Vec<Arc<T>>,
}

impl<T: Default> Spares<T> {
    /// Starts a new frame, and frees the values that the previous frame did not use.
    pub fn next_frame(&mut self) {
        self.current.truncate(std::mem::take(&mut self.used_count));
        std::mem::swap(&mut self.current, &mut self.previous);
    }

    /// Calls `rewrite` on a recycled value, or on the default if none is available, and returns the
    /// result.
    pub fn acquire(&mut self, rewrite: impl FnOnce(&mut T)) -> Arc<T> {
        if self.used_count == self.current.len() {
            self.current.push(Arc::default());
        }
        let slot = &mut self.current[self.used_count];
        self.used_count += 1;
        match Arc::get_mut(slot) {
            Some(value) => rewrite(value),
            None => {
                let mut value = T::default();
                rewrite(&mut value);
                *slot = Arc::new(value);
            }
        }
        Arc::clone(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reuses_only_unreferenced_values() {
        let mut pool = Spares::<Vec<u8>>::default();
        let mut run_frame = |number| {
            pool.next_frame();
            pool.acquire(|numbers| numbers.push(number))
        };
        let retained = run_frame(1);
        drop(run_frame(2));
        assert_eq!(*run_frame(3), [3]);
        assert_eq!(*run_frame(4), [2, 4]);
        assert_eq!(*retained, [1]);
    }
}
