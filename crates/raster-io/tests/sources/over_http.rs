//! Retries, range requests and the download cache.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use crate::common::*;
use crate::server::*;
use geo_math::Rect;
use raster_io::{RasterData, RasterErrorKind, ReadOptions};
use terrain_lod::{Cancel, Grid};

#[test]
fn missing_tile_falls_back_to_parent_with_one_request_each() {
    let server = Server::new(|request| {
        if request.url.contains("/SECRET/2/") {
            status_response(404, "")
        } else {
            flat_tile_response(70.0, "")
        }
    });
    let raster = server.open_tiles("zoom=0-2", &default_options()).unwrap();
    assert_eq!(
        [sample_height(&raster, 40.0, 30.0), sample_height(&raster, 41.0, 30.0)],
        [Some(70.0); 2]
    );
    let log = server.take_requests();
    let paths: Vec<_> = log.iter().map(|request| &request.url[8..13]).collect();
    assert_eq!(paths, ["0/0/0", "2/2/1", "1/1/0"]);
    assert!(log[0].header("user-agent").unwrap().starts_with("geodrape/"));
}

#[test]
fn transient_error_retry_respects_retry_after() {
    let server = Server::new(|request| match request.index {
        0 => status_response(503, ""),
        1 => status_response(429, "Retry-After: 1"),
        _ => flat_tile_response(5.0, ""),
    });
    assert_eq!(
        sample_height(&server.open_tiles("zoom=0", &default_options()).unwrap(), 0.0, 0.0),
        Some(5.0)
    );
    let log = server.take_requests();
    assert!(log.len() == 3 && log[2].time - log[1].time >= Duration::from_secs(1));
}

#[test]
fn error_messages_omit_api_key() {
    let short_timeout = ReadOptions { timeout: Duration::from_millis(100), ..default_options() };
    let stall = |_: &Request| {
        thread::sleep(Duration::from_secs(5));
        status_response(200, "")
    };
    for (server, options, expected_text, request_count) in [
        (
            Server::new(|_| status_response(401, "")),
            default_options(),
            "the server answered 401 Unauthorized",
            1,
        ),
        (
            Server::new(|_| status_response(500, "")),
            default_options(),
            "500 Internal Server Error (tried 4 times)",
            4,
        ),
        (
            Server::new(|_| status_response(429, "Retry-After: 3600")),
            default_options(),
            "429 and asks for a pause of 3600 s",
            1,
        ),
        (
            Server::new(|_| (200, String::new(), b"<html>".into())),
            default_options(),
            "not a PNG",
            1,
        ),
        (Server::new(stall), short_timeout, "timed out", 0),
    ] {
        let message = server.open_tiles("", &options).unwrap_err();
        assert!(
            message.contains("tile 0/0/0: ")
                && message.contains(expected_text)
                && !message.contains("SECRET"),
            "{message}"
        );
        assert!(request_count == 0 || server.take_requests().len() == request_count, "{message}");
    }
}

#[test]
fn disk_cache_follows_cache_headers() {
    for (headers, request_count, conditional) in [
        ("Cache-Control: public, max-age=600", 0, false),
        ("Expires: Fri, 01 Jan 2100 00:00:00 GMT", 0, false),
        ("Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT", 0, false),
        ("Cache-Control: max-age=600\nAge: 601\nETag: \"a\"", 1, true),
        ("Cache-Control: no-cache\nETag: \"a\"", 1, true),
        ("Cache-Control: no-store, max-age=600\nETag: \"a\"", 1, false),
        ("Cache-Control: max-age=600\nVary: Accept, *", 1, false),
        ("", 1, false),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let options =
            ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
        let server = Server::new(|request| {
            if request.header("if-none-match") == Some("\"a\"") {
                status_response(304, "")
            } else {
                flat_tile_response(8.0, headers)
            }
        });
        for _ in 0..2 {
            assert_eq!(
                sample_height(&server.open_tiles("zoom=0", &options).unwrap(), 0.0, 0.0),
                Some(8.0)
            );
        }
        let log = server.take_requests();
        assert_eq!(
            (log.len() - 1, log.iter().any(|request| request.header("if-none-match").is_some())),
            (request_count, conditional),
            "{headers}"
        );
    }
}

#[test]
fn disk_cache_is_bounded_omits_api_key_and_recovers_from_corruption() {
    let directory = tempfile::tempdir().unwrap();
    let options = ReadOptions {
        cache_directory: Some(directory.path().into()),
        download_budget: 10_000,
        ..default_options()
    };
    let server = Server::new(|_| flat_tile_response(8.0, "Cache-Control: max-age=600"));
    let read_all = || {
        let raster = server.open_tiles("zoom=3", &options).unwrap();
        assert!(
            read_heights(&raster, Rect::new(-179.0, -84.0, 179.0, 84.0), [128, 128])
                .iter()
                .all(|&height| height == 8.0)
        );
    };
    read_all();
    let files: Vec<_> = std::fs::read_dir(directory.path().join("downloads"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let mut total = 0;
    for file in &files {
        let bytes = std::fs::read(file).unwrap();
        assert!(!format!("{file:?} {}", String::from_utf8_lossy(&bytes)).contains("SECRET"));
        total += bytes.len();
        std::fs::write(file, &bytes[..bytes.len() - 30]).unwrap();
    }
    assert!((5000..=10_000).contains(&total) && files.len() < 64, "{total} bytes");
    read_all();
}

#[test]
fn concurrency_is_bounded_and_cancelled_read_sends_no_request() {
    static ACTIVE_COUNT: AtomicUsize = AtomicUsize::new(0);
    static MAX_ACTIVE_COUNT: AtomicUsize = AtomicUsize::new(0);
    let server = Server::new(|_| {
        MAX_ACTIVE_COUNT.fetch_max(ACTIVE_COUNT.fetch_add(1, SeqCst) + 1, SeqCst);
        thread::sleep(Duration::from_millis(100));
        ACTIVE_COUNT.fetch_sub(1, SeqCst);
        flat_tile_response(1.0, "Connection: close")
    });
    let raster = server.open_tiles("zoom=0-5", &default_options()).unwrap();
    let grid = Grid { rect: Rect::new(-170.0, -80.0, 170.0, 80.0), size: [64, 64] };
    let (RasterData::Heights(source), cancel) = (&raster.data, Cancel::default()) else { panic!() };
    cancel.cancel();
    assert!(source.read(&grid, &mut [0.0; 4096], &cancel).is_err());
    assert_eq!(server.take_requests().len(), 1);
    read_heights(&raster, grid.rect, grid.size);
    assert!((2..=6).contains(&MAX_ACTIVE_COUNT.load(SeqCst)), "{MAX_ACTIVE_COUNT:?} at once");
}

#[test]
fn remote_geotiff_uses_range_requests_and_detects_change() {
    let file = encode_geotiff(Rect::new(0.0, 0.0, 1.0, 1.0), [1000, 1000], |x, _| x as i16);
    let full_body = file.clone();
    static VERSION: AtomicUsize = AtomicUsize::new(0);
    let server = Server::new(move |request| {
        range_response(&file, request, &format!("ETag: \"{VERSION:?}\""))
    });
    let raster = open(&format!("{}/dem.tif?key=1", server.address));
    assert_eq!(sample_height(&raster, 0.2505, 0.5).map(f64::round), Some(250.0));
    assert_eq!(
        server
            .take_requests()
            .iter()
            .filter_map(|request| request.header("range"))
            .collect::<Vec<_>>(),
        ["bytes=0-16383", "bytes=992256-1024255"]
    );

    VERSION.store(1, SeqCst);
    assert!(
        raster
            .height_at(geo_math::Location::clamped(0.1, 0.1))
            .unwrap_err()
            .to_string()
            .contains("changed on the server")
    );

    let server_without_ranges = Server::new(move |request| {
        if request.url == "/dem.tif" {
            (200, String::new(), full_body.clone())
        } else {
            status_response(404, "")
        }
    });
    assert_eq!(
        sample_height(&open(&format!("{}/dem.tif", server_without_ranges.address)), 0.2505, 0.5)
            .map(f64::round),
        Some(250.0)
    );
}

#[test]
fn changed_remote_file_reopens_despite_cached_header() {
    static METERS: AtomicUsize = AtomicUsize::new(1);
    let server = Server::new(|request| {
        let meters = METERS.load(SeqCst);
        let file = encode_geotiff(Rect::new(0.0, 0.0, 1.0, 1.0), [200, 200], |_, _| meters as i16);
        range_response(&file, request, &format!("ETag: \"{meters}\"\nCache-Control: max-age=600"))
    });
    let directory = tempfile::tempdir().unwrap();
    let options =
        ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
    let open = || raster_io::open(&format!("{}/höhe 1.tif", server.address), &options).unwrap();
    let old = open();
    METERS.store(2, SeqCst);
    let error = old.height_at(geo_math::Location::clamped(0.5, 0.5)).unwrap_err();
    std::assert_matches!(error.kind, RasterErrorKind::Network(_));
    assert_eq!(sample_height(&open(), 0.5, 0.5), Some(2.0));
    assert_eq!(server.take_requests()[0].url, "/h%C3%B6he%201.tif");
}
