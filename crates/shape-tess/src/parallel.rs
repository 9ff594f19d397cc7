//! The parts of rayon that bulk inserts use, with sequential equivalents for builds without it.

#[cfg(feature = "rayon")]
pub(crate) use rayon::{current_num_threads, join, prelude};
#[cfg(not(feature = "rayon"))]
pub(crate) use sequential::{current_num_threads, join, prelude};

#[cfg(not(feature = "rayon"))]
mod sequential {
    pub(crate) fn current_num_threads() -> usize {
        1
    }

    pub(crate) fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
        (first(), second())
    }

    pub(crate) mod prelude {
        pub(crate) trait SequentialIterator: IntoIterator + Sized {
            fn into_par_iter(self) -> Self::IntoIter {
                self.into_iter()
            }

            fn with_max_len(self, _max_len: usize) -> Self {
                self
            }

            fn map_init<State, Output>(
                self,
                init: impl FnOnce() -> State,
                map: impl Fn(&mut State, Self::Item) -> Output,
            ) -> impl Iterator<Item = Output> {
                let mut state = init();
                self.into_iter().map(move |item| map(&mut state, item))
            }
        }

        impl<I: IntoIterator> SequentialIterator for I {}

        pub(crate) trait SequentialSlice<T> {
            fn par_chunks(&self, size: usize) -> std::slice::Chunks<'_, T>;
        }

        impl<T> SequentialSlice<T> for [T] {
            fn par_chunks(&self, size: usize) -> std::slice::Chunks<'_, T> {
                self.chunks(size)
            }
        }
    }
}
