use serde_json::json;
use vector_io::{Dataset, ReadOptions, Value};

use crate::support::*;

#[test]
fn geopackage_layers_and_primary_keys_are_read() {
    let mut bytes = decompress_fixture("plots.gpkg.gz");
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("plots.DAT");
    // Rollback journal mode, as generated, and write-ahead log mode, as QGIS saves it.
    for mode in [1, 2] {
        bytes[18..20].fill(mode);
        std::fs::write(&path, &bytes).unwrap();
        let dataset = vector_io::open(&path, &ReadOptions::default()).unwrap();
        assert_eq!((dataset.len(), dataset.id(3)), (4, Some(Value::Integer(2))));
        assert_eq!(dataset.layers()[1].crs.as_deref(), Some("EPSG:27700"));
        assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 1);
    }
}

/// Runs `sql` on a copy of the fixture, and reads `layer` from it.
fn read_modified_layer(sql: &str, layer: &str) -> Dataset {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, decompress_fixture("plots.gpkg.gz")).unwrap();
    rusqlite::Connection::open(&file).unwrap().execute_batch(sql).unwrap();
    vector_io::open(&file, &ReadOptions { layer: Some(layer.into()), ..ReadOptions::default() })
        .unwrap()
}

#[test]
fn id_is_single_primary_key_or_first_view_column() {
    let read_first_feature = |create_sql: &str| {
        let register_sql =
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('t', 'features');
            INSERT INTO gpkg_geometry_columns VALUES ('t', 'geom', 'GEOMETRY', 4326, 0, 0)";
        let feature =
            to_json_features(&read_modified_layer(&format!("{create_sql}; {register_sql}"), "t"))
                [0]
            .take();
        json!([feature["id"], feature["properties"]])
    };
    assert_eq!(read_first_feature("CREATE VIEW t AS SELECT fid, geom FROM plots"), json!([1, {}]));
    let table =
        "CREATE TABLE t (a INTEGER, b INTEGER, c INTEGER AS (a + b), geom, PRIMARY KEY (a, b));
        INSERT INTO t VALUES (3, 4, NULL)";
    assert_eq!(read_first_feature(table), json!([null, {"a": 3, "b": 4, "c": 7}]));
}

#[test]
fn crs_is_read_from_wkt2_extension() {
    let sql = "ALTER TABLE gpkg_spatial_ref_sys ADD definition_12_063;
        UPDATE gpkg_spatial_ref_sys SET definition_12_063 = definition, definition = 'undefined', organization = 'NONE'";
    let [actual, expected] =
        [sql, ""].map(|sql| read_modified_layer(sql, "grid").geometries().coordinates()[0]);
    assert!(
        (actual[0] - expected[0]).hypot(actual[1] - expected[1]) < 1e-6,
        "{actual:?} {expected:?}"
    );
}
