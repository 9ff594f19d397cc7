//! Compares third-party models with the statistics that Coin and trimesh report for them.

use std::path::PathBuf;

use scene_io::{Model, ReadOptions};

/// Returns the sum of the numbers that precede `suffix` in `statistics`.
fn sum_counts(statistics: &str, suffix: &str) -> usize {
    let numbers = statistics
        .match_indices(suffix)
        .filter_map(|(index, _)| statistics[..index].rsplit(' ').next()?.parse::<usize>().ok());
    numbers.sum()
}

#[test]
#[ignore = "needs the third-party models in GEODRAPE_TEST_DATA"]
fn external_models_match_reference_statistics() {
    let data_directory = std::env::var_os("GEODRAPE_TEST_DATA")
        .map(PathBuf::from)
        .expect("GEODRAPE_TEST_DATA must name the test data directory");
    let table = std::fs::read_to_string(data_directory.join("README.md")).unwrap();
    let rows = Vec::from_iter(table.lines().filter(|row| row.starts_with("| `models/")));
    assert!(rows.len() >= 31);
    for row in rows {
        let (name, statistics) = (row.split('`').nth(1).unwrap(), row.rsplit('|').nth(1).unwrap());
        let model = Model::open(data_directory.join(name), &ReadOptions::default())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let summary = model.scene.rest_pose_summary();
        let primitives = [" Box", " Cube", " Cone", " Cylinder", " Sphere"]
            .map(|kind| sum_counts(statistics, kind));
        let expected = [
            sum_counts(statistics, " triangles"),
            primitives.iter().sum(),
            sum_counts(statistics, " line segments"),
        ];
        assert_eq!([summary.triangles, summary.primitives, summary.lines], expected, "{name}");
        if statistics.contains(" mesh(es)") {
            assert_eq!(summary.meshes, sum_counts(statistics, " mesh(es)"), "{name}");
        }
        if name.contains("gltf") {
            assert_eq!(
                model.scene.animations().len(),
                sum_counts(statistics, " animation(s)"),
                "{name}"
            );
        }
        let Some((_, bounds)) = statistics.split_once("box ") else { continue };
        let actual = [summary.bounds.min.to_array(), summary.bounds.max.to_array()].concat();
        // Coin's spheres have coarser meshes, whose bounds are smaller by up to 3% of the radius.
        let tolerance = if bounds.starts_with('~') { 0.03 } else { 1e-4 };
        for (actual, expected) in actual.iter().zip(bounds.split(' ')) {
            let expected: f64 = expected.trim_matches(['~', ',']).parse().unwrap();
            assert!(
                (actual - expected).abs() <= tolerance + 5e-4 * expected.abs(),
                "{name}: expected {expected}, found {actual}"
            );
        }
    }
}
