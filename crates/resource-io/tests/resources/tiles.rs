//! Tile containers.

use std::sync::atomic::{AtomicBool, Ordering};

use proptest::prelude::*;
use resource_io::{
    Cancel, Client, ClientOptions, MbTiles, TemplateTiles, TileSource, TileTemplate, XyzTile,
};

use crate::server::*;

const ACCESS_DENIED: &str = "<Error><Code>AccessDenied</Code></Error>";
const MISSING_TILE: XyzTile = XyzTile { zoom: 3, column: 7, row: 7 };

fn open_template(server: &MockServer, options: ClientOptions) -> TemplateTiles {
    let template = TileTemplate::new(&format!("{}/{{z}}/{{x}}/{{y}}", server.url)).unwrap();
    TemplateTiles::new(&Client::new(options), template)
}

#[test]
fn first_403_is_a_missing_tile_only_if_another_is_served() {
    let probe_tile = XyzTile { zoom: 3, column: 0, row: 0 };
    for (served_target, denial, is_missing) in [
        ("/1/1/1", ACCESS_DENIED, true),
        ("/3/0/0", ACCESS_DENIED, true),
        ("/none", ACCESS_DENIED, false),
        ("/0/0/0", "<Error><Code>ExpiredToken</Code></Error>", false),
    ] {
        let server = MockServer::new(move |head, stream| match get_target(head) == served_target {
            true => send(stream, 200, "", "tile"),
            false => send(stream, 403, "", denial),
        });
        let tiles = open_template(&server, create_options()).with_probe_tiles(vec![probe_tile]);
        match tiles.read_tile(MISSING_TILE, &Cancel::default()) {
            Ok(tile) => assert!(is_missing && tile.is_none(), "{served_target}"),
            Err(error) => assert!(!is_missing && error.to_string().contains("403"), "{error}"),
        }
    }
}

#[test]
fn cached_tile_does_not_hide_revoked_access() {
    static IS_REVOKED: AtomicBool = AtomicBool::new(false);
    let server = MockServer::new(|_, stream| match IS_REVOKED.load(Ordering::Relaxed) {
        true => send(stream, 403, "", ACCESS_DENIED),
        false => send(stream, 200, "Cache-Control: max-age=600\r\n", "tile"),
    });
    let directory = tempfile::tempdir().unwrap();
    let options =
        ClientOptions { cache_directory: Some(directory.path().into()), ..create_options() };
    open_template(&server, options.clone()).read_tile(XyzTile::ROOT, &Cancel::default()).unwrap();
    IS_REVOKED.store(true, Ordering::Relaxed);
    let tiles = open_template(&server, options);
    assert!(tiles.read_tile(XyzTile::ROOT, &Cancel::default()).unwrap().is_some());
    assert!(tiles.read_tile(MISSING_TILE, &Cancel::default()).is_err());
}

#[test]
fn mbtiles_rows_are_converted_from_tms() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let statements = "CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data);
        INSERT INTO tiles VALUES (2, 1, 0, x'07'), (2, 1, 4, x'08')";
    rusqlite::Connection::open(&file).unwrap().execute_batch(statements).unwrap();
    let (database, tile) = (MbTiles::open(&file).unwrap(), XyzTile { zoom: 2, column: 1, row: 3 });
    assert_eq!(database.list_tiles(2, 10).unwrap(), [tile]);
    assert_eq!(database.read_tile(tile, &Cancel::default()).unwrap(), Some(vec![7]));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn listing_finds_the_tile_at_its_formatted_path(
        zoom in 0..=XyzTile::MAX_ZOOM,
        [column, row] in any::<[u32; 2]>(),
        pattern in prop::sample::select(vec!["{z}/{x}/{y}.png", "{z}/{-y}/{x}", "t_{z}_{x}_{y}{r}.pbf"]),
    ) {
        let directory = tempfile::tempdir().unwrap();
        let template = TileTemplate::new(&format!("{}/{pattern}", directory.path().display())).unwrap();
        let tile = XyzTile { zoom, column: column % (1 << zoom), row: row % (1 << zoom) };
        let path = std::path::PathBuf::from(template.format_uri(tile).unwrap());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "tile").unwrap();
        let mut listed = Vec::new();
        prop_assert!(template.list_local_tiles(zoom, 10, |tile| listed.push(tile)));
        prop_assert_eq!(listed, [tile]);
    }
}
