//! Coarse levels of a large file, built in one pass and cached for the next run.
//!
//! The file stores each level as uncompressed rows of samples. It omits the half-size level, which
//! would be three quarters of it and is quick to compute when needed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use resource_io::{CacheFileWriter, decode_or_refetch};
use terrain_lod::{Cancel, Sample};

use super::layout::{BlockLoader, Level, copy_window};
use crate::background_task::{PauseControl, lock};
use crate::derived_file::DerivedFile;
use crate::error::Result;
use crate::options::ReadOptions;

/// A level of fewer pixels is reduced in memory in a fraction of a second.
pub(super) const MIN_CACHED_PIXEL_COUNT: usize = 16 << 20;
/// The number of rows that are halved at once.
const BAND_HEIGHT: usize = 64;

/// The overview file of a pyramid, which is described when it is first needed.
#[derive(Default)]
pub(super) struct Overviews(OnceLock<(FileLayout, DerivedFile)>);

/// The offset of each level in the overview file.
#[derive(Clone)]
struct FileLayout {
    first_level: usize,
    /// For each level, the number of samples before it, and its width.
    levels: Vec<(usize, usize)>,
    sample_count: usize,
}

impl FileLayout {
    fn get_offset<S>(&self, level: usize, [x, y]: [usize; 2]) -> u64 {
        let (start, width) = self.levels[level - self.first_level];
        ((start + y * width + x) * size_of::<S>()) as u64
    }

    /// Writes `image`, which has rows of `width` samples, at `origin` in `level`.
    fn write_image<S: Sample>(
        &self,
        writer: CacheFileWriter<'_>,
        level: usize,
        origin: [usize; 2],
        image: &[S],
        width: usize,
    ) -> Result<()> {
        for (y, row) in (origin[1]..).zip(image.chunks(width)) {
            writer.write_all_at(
                bytemuck::cast_slice(row),
                self.get_offset::<S>(level, [origin[0], y]),
            )?;
        }
        Ok(())
    }
}

pub(super) struct OverviewReader<'a> {
    layout: &'a FileLayout,
    file: &'a DerivedFile,
    cancel: &'a Cancel,
}

impl OverviewReader<'_> {
    /// Fills `rows` from `origin` in `level`. The first call builds the file, unless it is cached.
    pub(super) fn read<'a, S: Sample>(
        &self,
        level: usize,
        origin: [usize; 2],
        rows: impl Iterator<Item = &'a mut [S]>,
    ) -> Result<()> {
        for (y, row) in (origin[1]..).zip(rows) {
            let offset = self.layout.get_offset::<S>(level, [origin[0], y]);
            self.file.read_exact_at(bytemuck::cast_slice_mut(row), offset, self.cancel)?;
        }
        Ok(())
    }
}

impl Overviews {
    /// Returns a reader of the overview file that is cached under `key`. The first call describes
    /// the file from the result of `create_builder`.
    pub(super) fn get_reader<'a, S: Sample>(
        &'a self,
        key: u64,
        cancel: &'a Cancel,
        create_builder: impl FnOnce() -> OverviewBuilder<S>,
    ) -> OverviewReader<'a> {
        let (layout, file) = self.0.get_or_init(|| {
            let builder = create_builder();
            let (layout, options) = (builder.layout.clone(), builder.options.clone());
            let length = (layout.sample_count * size_of::<S>()) as u64;
            let fill = move |writer: CacheFileWriter<'_>, pause_control: &PauseControl| {
                builder.write_levels(writer, pause_control)
            };
            (layout, DerivedFile::new(&options, Some(key), length, fill))
        });
        OverviewReader { layout, file, cancel }
    }
}

/// Writes the levels of an overview file.
pub(super) struct OverviewBuilder<S> {
    name: String,
    options: ReadOptions,
    layout: FileLayout,
    levels: Vec<Level>,
    /// The index of the coarsest level that the source stores.
    source: usize,
    load: Arc<BlockLoader<S>>,
}

impl<S: Sample> OverviewBuilder<S> {
    /// Creates a builder of the `levels` that are coarser than level `source`, which `load` reads.
    pub(super) fn new(
        name: String,
        options: ReadOptions,
        levels: Vec<Level>,
        source: usize,
        load: Arc<BlockLoader<S>>,
    ) -> Self {
        let (first_level, mut sample_count) = (source + 2, 0);
        let offsets = Vec::from_iter(levels[first_level..].iter().map(|level| {
            let start = sample_count;
            sample_count += level.size[0] * level.size[1];
            (start, level.size[0])
        }));
        let layout = FileLayout { first_level, levels: offsets, sample_count };
        Self { name, options, layout, levels, source, load }
    }

    fn write_levels(
        &self,
        writer: CacheFileWriter<'_>,
        pause_control: &PauseControl,
    ) -> Result<()> {
        self.write_quarter_size(writer, pause_control)?;
        for level in self.layout.first_level + 1..self.levels.len() {
            let [width, height] = self.levels[level - 1].size;
            for y in (0..height).step_by(BAND_HEIGHT) {
                let mut band = vec![S::EMPTY; width * BAND_HEIGHT.min(height - y)];
                let offset = self.layout.get_offset::<S>(level - 1, [0, y]);
                pause_control.run_step(|_| {
                    Ok(writer.read_exact_at(bytemuck::cast_slice_mut(&mut band), offset)?)
                })?;
                self.layout.write_image(
                    writer,
                    level,
                    [0, y / 2],
                    &S::downsample(&band, width),
                    width.div_ceil(2),
                )?;
            }
        }
        Ok(())
    }

    /// Reads each block of the coarsest stored level once, on all cores.
    fn write_quarter_size(
        &self,
        writer: CacheFileWriter<'_>,
        pause_control: &PauseControl,
    ) -> Result<()> {
        let source = self.source;
        let mut cells = self.levels[source];
        cells.block[0] *= 2048usize.div_ceil(cells.block[0]);
        // Cells are aligned to the source blocks and to the pixels of the quarter-size level.
        cells.block = cells.block.map(|side| side << 2u32.saturating_sub(side.trailing_zeros()));
        let [column_count, row_count] =
            [0, 1].map(|axis| cells.size[axis].div_ceil(cells.block[axis]));
        let (next, done) = (AtomicUsize::new(0), Mutex::new(0));
        let reduce = |index: usize| {
            let (origin, size) =
                cells.get_block_window([index % column_count, index / column_count]);
            let load = |index, cancel: &Cancel| {
                decode_or_refetch(cancel, || (self.load)(source, index, cancel))
            };
            let fetch =
                |index| Ok(pause_control.run_step(|cancel| load(index, cancel))?.map(Arc::new));
            let image = copy_window(self.levels[source].block, origin, size, S::EMPTY, fetch)?;
            let image = image.unwrap_or_else(|| vec![S::EMPTY; size[0] * size[1]]);
            let quarter = S::downsample(&S::downsample(&image, size[0]), size[0].div_ceil(2));
            self.layout.write_image(
                writer,
                source + 2,
                origin.map(|first| first / 4),
                &quarter,
                size[0].div_ceil(4),
            )?;
            let mut done = lock(&done);
            *done += 1;
            self.options.report_progress(&self.name, *done, column_count * row_count);
            Ok(())
        };
        let work = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let result: Result<()> =
                indices.take_while(|&index| index < column_count * row_count).try_for_each(reduce);
            result.inspect_err(|_| next.store(column_count * row_count, Ordering::Relaxed))
        };
        thread::scope(|scope| {
            let threads = thread::available_parallelism().map_or(1, |count| count.get().min(8));
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
