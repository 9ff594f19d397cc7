//! Files that are decoded once into the cache directory, and the memory use of sources.

use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};

use crate::common::*;
use geo_math::{Angle, Location, Point, Rect, Vector, View, World};
use raster_io::{RasterData, ReadOptions};
use terrain_lod::{Cancel, Grid, MemoryBudget, Stack, Terrain};

const SIZE: [u32; 2] = [2300, 1901];

/// Encodes an image in which red increases eastward and green southward, by one level per ten
/// pixels.
fn encode_gradient(format: image::ImageFormat) -> Vec<u8> {
    let color = |x: u32, y: u32| image::Rgb([(x / 10) as u8, (y / 10) as u8, 90]);
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(SIZE[0], SIZE[1], color).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn create_recording_options(directory: &Path) -> (ReadOptions, Arc<Mutex<Vec<f64>>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let recorded = reports.clone();
    let progress = Arc::new(move |_: &str, fraction| recorded.lock().unwrap().push(fraction));
    let cache_folder = Some(directory.join("cache"));
    (
        ReadOptions {
            cache_directory: cache_folder,
            progress: Some(progress),
            ..default_options()
        },
        reports,
    )
}

fn increases_to_one(reports: &[f64]) -> bool {
    reports.len() > 10 && reports.is_sorted_by(|a, b| a < b) && reports.last() == Some(&1.0)
}

#[test]
fn large_image_is_decoded_once_with_progress() {
    for (name, format, tolerance) in
        [("a.png", image::ImageFormat::Png, 0), ("a.jpg", image::ImageFormat::Jpeg, 4)]
    {
        let directory = tempfile::tempdir().unwrap();
        let (options, reports) = create_recording_options(directory.path());
        let bytes = encode_gradient(format);
        write_file(directory.path(), "a.wld", "0.001 0 0 -0.001 0.0005 -0.0005");
        let path = write_file(directory.path(), name, &bytes);
        let read_samples = |options: &ReadOptions| {
            let raster = raster_io::open(&path, options).unwrap();
            for [x, y] in [[5, 5], [255, 1285], [1285, 255], [2295, 1895]] {
                let actual = sample_color(&raster, f64::from(x) / 1e3, f64::from(y) / -1e3);
                assert!(
                    is_near(actual, [(x / 10) as u8, (y / 10) as u8, 90, 255], tolerance),
                    "{actual:?}"
                );
            }
            std::mem::take(&mut *reports.lock().unwrap())
        };
        assert!(increases_to_one(&read_samples(&options)));
        assert!(read_samples(&options).is_empty());
        assert!(increases_to_one(&read_samples(&ReadOptions {
            cache_directory: None,
            ..options.clone()
        })));

        write_file(directory.path(), name, &bytes[..bytes.len() / 2]);
        let result =
            raster_io::open(&path, &options).unwrap().color_at(Location::clamped(1.0, -1.0));
        assert!(result.unwrap_err().to_string().ends_with("the file is cut short"), "{name}");
    }
}

#[test]
fn oversized_image_is_rejected_from_header() {
    let directory = tempfile::tempdir().unwrap();
    for (side, interlaced, expected_text) in
        [(10_000, true, "interlaced PNG of more than 256 MB"), (100_000, false, "16 GB")]
    {
        let (mut info, mut bytes) = (png::Info::with_size(side, side), Vec::new());
        (info.interlaced, info.color_type) = (interlaced, png::ColorType::Rgb);
        let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0]).unwrap();
        drop(writer);
        let message = get_open_error(&write_file(directory.path(), "a.png", bytes));
        assert!(message.contains(expected_text) && message.contains("gdal_translate"), "{message}");
    }
}

#[test]
fn cancelled_overview_build_pauses_and_resumes() {
    let directory = tempfile::tempdir().unwrap();
    let (mut options, reports) = create_recording_options(directory.path());
    let (cancel, (release, released)) = (Cancel::default(), mpsc::channel::<()>());
    let (record, signal, released) =
        (options.progress.unwrap(), cancel.clone(), Mutex::new(released));
    // The first report cancels the read, and blocks the task until the read has returned.
    options.progress = Some(Arc::new(move |name, fraction| {
        record(name, fraction);
        signal.cancel();
        let _ = released.lock().unwrap().recv();
    }));
    let file = encode_geotiff(Rect::new(0.0, 0.0, 4.2, 4.2), [4200; 2], |x, _| x as i16);
    let raster = raster_io::open(&write_file(directory.path(), "a.tif", file), &options).unwrap();
    let RasterData::Heights(source) = &raster.data else { panic!() };
    let grid = Grid { rect: Rect::new(1.0, 1.0, 3.0, 3.0), size: [9, 9] };
    assert!(
        source.read(&grid, &mut [0.0; 81], &cancel).unwrap_err().to_string().ends_with("cancelled")
    );
    drop(release);
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(reports.lock().unwrap().last().unwrap() < &0.5);

    assert!((read_heights(&raster, grid.rect, grid.size)[0] - 999.5).abs() < 0.01);
    assert!(increases_to_one(&reports.lock().unwrap()));
}

#[test]
fn decoded_blocks_count_against_terrain_budget() {
    let directory = tempfile::tempdir().unwrap();
    let source = |index: u32| {
        let west = f64::from(index) / 10.0 - 0.2;
        let file =
            encode_geotiff(Rect::new(west, -0.1, west + 0.1, 0.1), [1000, 2000], |x, _| x as i16);
        let RasterData::Heights(source) =
            open(&write_file(directory.path(), &format!("{index}.tif"), file)).data
        else {
            panic!()
        };
        source
    };
    let stack = Stack { heights: (0..4).map(source).collect(), ..Stack::default() };
    let (down, north) = (Vector::new(-1.0, 0.0, 0.0), Vector::new(0.0, 0.0, 1.0));
    let view =
        View::new(Point::new(6.42e6, 0.0, 0.0), down, north, Angle::from_degrees(45.0), [160, 120]);
    let measure_megabytes = |megabytes: usize| {
        let mut terrain = Terrain::new(World::default(), stack.clone());
        terrain.set_budget(MemoryBudget { cpu: megabytes << 20, ..MemoryBudget::default() });
        terrain.settle(&[view]).unwrap();
        terrain.bytes() >> 20
    };
    // The four files decode to 32 MB.
    assert!(measure_megabytes(256) > 30);
    assert!(measure_megabytes(24) < 24);
}

#[test]
fn large_tile_set_without_coarse_zooms_warns() {
    let directory = tempfile::tempdir().unwrap();
    let tile = encode_png(16, |_, _| [9; 4]);
    write_file(directory.path(), "12/2000/2000.png", &tile);
    let warnings = || open(directory.path().to_str().unwrap()).info.warnings;
    assert!(warnings().is_empty());
    write_file(directory.path(), "12/2100/2100.png", &tile);
    assert!(
        warnings()[0].ends_with("zoom 12, so it shows only in views up to about 196 km across"),
        "{:?}",
        warnings()
    );
}

#[cfg(unix)]
#[test]
fn interrupted_write_leaves_no_corrupt_overviews() {
    let read_samples = |directory: &Path| {
        let raster = raster_io::open(
            directory.join("a.tif").to_str().unwrap(),
            &create_recording_options(directory).0,
        );
        let RasterData::Heights(source) = raster.unwrap().data else { panic!() };
        let (grid, mut actual) =
            (Grid { rect: Rect::new(1.0, 1.0, 3.0, 3.0), size: [9, 9] }, [0.0; 81]);
        source.read(&grid, &mut actual, &Cancel::default()).map(|()| actual)
    };
    if let Some(directory) = std::env::var_os("SIZE_LIMITED_DIRECTORY") {
        let message = read_samples(directory.as_ref()).unwrap_err().to_string();
        return assert!(message.contains("cannot write to the cache directory"), "{message}");
    }
    let directory = tempfile::tempdir().unwrap();
    write_file(
        directory.path(),
        "a.tif",
        encode_geotiff(Rect::new(0.0, 0.0, 4.2, 4.2), [4200; 2], |_, _| 7),
    );
    run_with_file_size_limit("leaves_no_corrupt_overviews", directory.path());
    assert_eq!(read_samples(directory.path()).unwrap(), [7.0; 81]);
}

#[test]
fn overviews_are_cached_until_file_changes() {
    let (directory, reports) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let recorded = reports.clone();
    let progress = Arc::new(move |_: &str, fraction| recorded.lock().unwrap().push(fraction));
    let options = ReadOptions {
        cache_directory: Some(directory.path().join("cache")),
        progress: Some(progress),
        ..default_options()
    };
    let rect = Rect::new(0.0, 0.0, 4.203, 4.001);
    let read_coarse = |path: &str| {
        let raster = raster_io::open(path, &options).unwrap();
        let before = reports.lock().unwrap().len();
        sample_height(&raster, 2.0, 2.0).unwrap();
        assert_eq!(
            reports.lock().unwrap().len(),
            before,
            "a full-resolution read must not build overviews"
        );
        let actual = [9, 201]
            .map(|side| read_heights(&raster, Rect::new(1.0, 1.0, 3.0, 3.0), [side; 2])[0].round());
        (actual, reports.lock().unwrap().drain(..).next_back())
    };
    let path = write_file(
        directory.path(),
        "large.tif",
        encode_geotiff(rect, [4203, 4001], |x, y| (2 * x + 4 * y) as i16),
    );
    assert_eq!(read_coarse(&path), ([6001.0; 2], Some(1.0)));
    assert_eq!(read_coarse(&path), ([6001.0; 2], None));
    write_file(directory.path(), "large.tif", encode_geotiff(rect, [4203, 4001], |_, _| 7));
    assert_eq!(read_coarse(&path), ([7.0; 2], Some(1.0)));
}
