//! `Dataset::source_paths` lists every local file that was read.

use std::{fs, path::Path};

use crate::support::*;

fn list_source_names(path: &Path) -> Vec<String> {
    let dataset = vector_io::open(path, &Default::default()).unwrap();
    assert_eq!(dataset.source_paths()[0], path);
    let get_name = |source: &Path| {
        assert!(source.is_file(), "{source:?}");
        source.file_name().unwrap().to_str().unwrap().to_ascii_lowercase()
    };
    Vec::from_iter(dataset.source_paths().iter().map(|source| get_name(source)))
}

#[test]
fn shapefile_lists_sidecars() {
    let directory = tempfile::tempdir().unwrap();
    let archive = fs::File::open(get_fixture_path("plots-grid.zip")).unwrap();
    zip::ZipArchive::new(archive).unwrap().extract(&directory).unwrap();
    assert_eq!(
        list_source_names(&directory.path().join("survey/plots.SHP")),
        ["plots.shp", "plots.shx", "plots.prj", "plots.dbf", "plots.cpg"]
    );
}

#[test]
fn kml_lists_overlay_images() {
    let directory = tempfile::tempdir().unwrap();
    let kml = "<kml><GroundOverlay><Icon><href>map.png</href></Icon><LatLonBox><west>0</west>\
        <east>1</east><south>0</south><north>1</north></LatLonBox></GroundOverlay></kml>";
    fs::write(directory.path().join("map.kml"), kml).unwrap();
    fs::write(directory.path().join("map.png"), "image").unwrap();
    assert_eq!(list_source_names(&directory.path().join("map.kml")), ["map.kml", "map.png"]);
    assert!(read(kml).source_paths().is_empty());
}

#[test]
fn geopackage_lists_write_ahead_log() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.gpkg");
    fs::write(&path, decompress_fixture("plots.gpkg.gz")).unwrap();
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)").unwrap();
    assert_eq!(list_source_names(&path), ["a.gpkg", "a.gpkg-wal", "a.gpkg-shm"]);
}
