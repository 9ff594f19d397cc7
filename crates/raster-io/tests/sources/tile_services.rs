//! The tile URLs of tile maps and map services, and the state of the cache after a failure.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use geo_math::{Location, Rect};
use raster_io::ReadOptions;

use crate::common::*;
use crate::server::*;

const ORANGE: [u8; 4] = [200, 100, 40, 255];

fn respond_with(body: impl Into<Vec<u8>>) -> Response {
    (200, "Cache-Control: max-age=600".into(), body.into())
}

fn create_orange_tile() -> Vec<u8> {
    encode_png(16, |_, _| ORANGE)
}

/// Serves the files under `root`, and answers `missing_status` for others.
fn serve_directory(root: &Path, missing_status: u16) -> Server {
    let root = root.to_owned();
    Server::new(move |request| {
        std::fs::read(root.join(&request.url[1..]))
            .map_or(status_response(missing_status, ""), respond_with)
    })
}

fn format_tile_map(
    profile: &str,
    [west, south, east, north]: [f64; 4],
    hrefs: &[(u32, String)],
) -> String {
    let format_set = |(order, href): &(u32, String)| {
        format!(
            r#"<TileSet href="{href}" units-per-pixel="{}" order="{order}"/>"#,
            0.703125 / f64::from(1 << order)
        )
    };
    let sets = String::from_iter(hrefs.iter().map(format_set));
    format!(
        r#"<?xml version="1.0"?><TileMap><BoundingBox minx="{west}" miny="{south}" maxx="{east}" maxy="{north}"/>
        <TileFormat width="256" extension="png"/><TileSets profile="{profile}">{sets}</TileSets></TileMap>"#
    )
}

/// Writes a set as `gdal2tiles -p geodetic` does, with `root_size` degrees to a tile of order 0.
/// Red is the longitude from 180 west and green the latitude from the south pole, both halved.
fn write_geodetic_set(root: &Path, bounds: [f64; 4], orders: [u32; 2], root_size: f64) {
    let hrefs = Vec::from_iter((orders[0]..=orders[1]).map(|order| (order, order.to_string())));
    write_file(root, "tilemapresource.xml", format_tile_map("geodetic", bounds, &hrefs));
    for (order, _) in hrefs {
        let size = root_size / f64::from(1 << order);
        let list_indices = |min: f64, max: f64| (min / size) as u32..(max / size).ceil() as u32;
        for column in list_indices(bounds[0] + 180.0, bounds[2] + 180.0) {
            for row in list_indices(bounds[1] + 90.0, bounds[3] + 90.0) {
                let encode = |index: u32, pixel: u32| {
                    ((f64::from(index) + (f64::from(pixel) + 0.5) / 16.0) * size / 2.0).round()
                        as u8
                };
                let tile = encode_png(16, |x, y| [encode(column, x), encode(row, 15 - y), 0, 255]);
                write_file(root, &format!("{order}/{column}/{row}.png"), tile);
            }
        }
    }
}

#[test]
fn geodetic_sets_with_either_root_are_georeferenced_on_disk_and_over_http() {
    for (bounds, orders) in [
        ([-100.0, 40.0, -90.0, 50.0], [0, 5]),
        ([10.0, 40.0, 20.0, 50.0], [0, 5]),
        ([-75.0, -40.0, -65.0, -30.0], [4, 5]),
        ([-179.0, -89.0, -170.0, -80.0], [0, 6]),
        ([-180.0, -90.0, 180.0, 90.0], [0, 2]),
    ] {
        for root_size in [180.0, 360.0] {
            let directory = tempfile::tempdir().unwrap();
            write_geodetic_set(directory.path(), bounds, orders, root_size);
            let urls = [404, 403].map(|status| {
                serve_directory(directory.path(), status).address + "/tilemapresource.xml"
            });
            for source in [directory.path().to_str().unwrap(), &urls[0], &urls[1]] {
                let raster = open(source);
                let [west, south, east, north] = bounds;
                assert_eq!(
                    raster.info.bounds,
                    Rect::new(west, south, east, north).into(),
                    "{source}"
                );
                let (lon, lat) = (0.4 * west + 0.6 * east, 0.4 * south + 0.6 * north);
                let expected = [((lon + 180.0) / 2.0) as u8, ((lat + 90.0) / 2.0) as u8, 0, 255];
                let actual = sample_color(&raster, lon, lat);
                assert!(
                    is_near(actual, expected, 1),
                    "{bounds:?} {root_size} {source}: {actual:?}"
                );
            }
        }
    }
}

#[test]
fn tile_set_hrefs_are_followed_unless_stale() {
    let server = Server::new(|request| {
        let host = request.header("host").unwrap();
        let create_map = |href: String| {
            respond_with(format_tile_map("mercator", [-180.0, -85.0, 180.0, 85.0], &[(0, href)]))
        };
        match request.url.as_str() {
            "/1.0.0/absolute?key=1" => create_map(format!("http://{host}/levels/top")),
            "/1.0.0/relative?key=1" => create_map("../levels/top/".into()),
            "/moved/tilemapresource.xml?key=1" => create_map(format!("http://{host}/old/0")),
            "/levels/top/0/0.png?key=1" | "/moved/0/0/0.png?key=1" => {
                respond_with(create_orange_tile())
            }
            _ => status_response(404, ""),
        }
    });
    for path in ["1.0.0/absolute", "1.0.0/relative", "moved/tilemapresource.xml"] {
        let server_url = &server.address;
        assert_eq!(
            sample_color(&open(&format!("imagery:{server_url}/{path}?key=1")), 0.0, 0.0),
            ORANGE,
            "{path}"
        );
    }
}

#[test]
fn tiles_are_relative_to_the_redirected_index_on_every_run() {
    let server = Server::new(|request| match request.url.as_str() {
        "/old/tiles.json?key=1" => status_response(302, "Location: ../new/index/tiles.json"),
        "/new/index/tiles.json" => respond_with(r#"{"maxzoom":0,"tiles":["../{z}/{x}/{y}.png"]}"#),
        "/new/0/0/0.png?key=1" => respond_with(create_orange_tile()),
        _ => status_response(404, ""),
    });
    let directory = tempfile::tempdir().unwrap();
    let options =
        ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
    for _ in 0..2 {
        let raster = raster_io::open(&format!("{}/old/tiles.json?key=1", server.address), &options);
        assert_eq!(sample_color(&raster.unwrap(), 0.0, 0.0), ORANGE);
    }
}

#[test]
fn get_map_goes_to_the_online_resource_unless_that_fails() {
    let server = Server::new(|request| {
        let (path, query) = request.url.split_once('?').unwrap();
        if query.contains("GetCapabilities") {
            let target = if path == "/stale" { "gone" } else { "maps" };
            return respond_with(format!(
                r#"<WMS_Capabilities xmlns:xlink="http://www.w3.org/1999/xlink"><GetMap><DCPType><HTTP><Get>
                <OnlineResource xlink:href="http://{}/{target}?map=m&amp;SERVICE=WMS&amp;"/></Get></HTTP></DCPType>
                </GetMap><Layer><Name>a</Name></Layer></WMS_Capabilities>"#,
                request.header("host").unwrap()
            ));
        }
        let is_served =
            path == "/stale" || path == "/maps" && query.starts_with("map=m&key=1&SERVICE=WMS&V");
        if is_served { respond_with(create_orange_tile()) } else { status_response(404, "") }
    });
    for source in ["capabilities?key=1", "capabilities?key=1#layers=a", "stale"] {
        assert_eq!(
            sample_color(&open(&format!("wms:{}/{source}", server.address)), 10.0, 10.0),
            ORANGE,
            "{source}"
        );
    }
}

#[test]
fn bucket_without_its_first_tile_opens() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "3/4/2.png", create_orange_tile());
    let template = serve_directory(directory.path(), 403).address + "/{z}/{x}/{y}.png";
    for settings in ["", "#zoom=3-5"] {
        assert_eq!(sample_color(&open(&format!("{template}{settings}")), 15.0, 50.0), ORANGE);
    }
    assert!(get_open_error(&template.replace(".png", ".jpg")).contains("403 Forbidden"));
}

#[test]
fn bad_200_response_does_not_outlive_the_outage() {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    let noise = image::RgbImage::from_fn(64, 64, |x, y| image::Rgb([(x * y * 37) as u8, 0, 0]));
    noise.write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let halve = |bytes: &[u8]| bytes[..bytes.len() / 2].to_vec();
    let bad_bodies = [
        br#"{"error":"quota"}"#.to_vec(),
        b"busy".to_vec(),
        Vec::new(),
        halve(&create_orange_tile()),
        halve(jpeg.get_ref()),
    ];
    for bad_body in bad_bodies {
        // Each source, and the file of it that is bad.
        for (source, bad_path) in [
            ("{z}/{x}/{y}.png#zoom=0-1", "/1/1/0.png"),
            ("tiles.json", "/tiles.json"),
            ("a.png", "/a.png"),
            ("a.png", "/a.pgw"),
        ] {
            let is_healthy = Arc::new(AtomicBool::new(false));
            let (has_recovered, body) = (Arc::clone(&is_healthy), bad_body.clone());
            let server = Server::new(move |request| match request.url.as_str() {
                path if path == bad_path && !has_recovered.load(Ordering::Relaxed) => {
                    respond_with(body.clone())
                }
                "/tiles.json" => respond_with(r#"{"maxzoom":1,"tiles":["{z}/{x}/{y}.png"]}"#),
                "/a.pgw" => respond_with("1 0 0 -1 0.5 15.5"),
                "/1/1/0.png" | "/a.png" => respond_with(create_orange_tile()),
                _ => status_response(404, ""),
            });
            let directory = tempfile::tempdir().unwrap();
            let options =
                ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
            let read_color = || {
                let raster = raster_io::open(&format!("{}/{source}", server.address), &options)?;
                raster.color_at(Location::clamped(8.0, 8.0)).map(|color| color.to_array())
            };
            // An empty tile counts as a missing one.
            assert!(
                read_color().ok().is_none_or(|color| bad_body.is_empty() && color == [0; 4]),
                "{bad_path}"
            );
            is_healthy.store(true, Ordering::Relaxed);
            assert_eq!(read_color().unwrap(), ORANGE, "{bad_path} {bad_body:?}");
        }
    }
}

#[test]
fn corrupt_overviews_and_unpacked_images_are_rebuilt() {
    let directory = tempfile::tempdir().unwrap();
    let options =
        ReadOptions { cache_directory: Some(directory.path().join("cache")), ..default_options() };
    let rect = Rect::new(0.0, 0.0, 4.1, 4.1);
    let dem = write_file(directory.path(), "a.tif", encode_geotiff(rect, [4100; 2], |_, _| 7));
    let image =
        write_file(directory.path(), "a.png", encode_png(2100, |_, _| ORANGE)) + "#bounds=0,0,1,1";
    for _ in 0..2 {
        let [dem, image] = [&dem, &image].map(|source| raster_io::open(source, &options).unwrap());
        assert_eq!(read_heights(&dem, Rect::new(1.0, 1.0, 3.0, 3.0), [9, 9]), [7.0; 81]);
        assert_eq!(sample_color(&image, 0.5, 0.5), ORANGE);
        let entries = Vec::from_iter(
            std::fs::read_dir(directory.path().join("cache/overviews")).unwrap().flatten(),
        );
        assert_eq!(entries.len(), 2);
        for entry in entries {
            std::fs::write(entry.path(), vec![0; entry.metadata().unwrap().len() as usize])
                .unwrap();
        }
    }
}
