//! Expected heights were read from the source files with `gdallocationinfo`.

use std::io::Cursor;

use earth_data::*;
use serde_json::Value;

fn create_nearest_sampler(grid: &HeightData) -> impl Fn(f64, f64) -> Option<f32> {
    let mut reader = png::Decoder::new(Cursor::new(grid.png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    move |lon, lat| {
        let x = (lon - grid.west) / (grid.east - grid.west) * f64::from(frame.width - 1);
        let y = (grid.north - lat) / (grid.north - grid.south) * f64::from(frame.height - 1);
        let node = y.round() as usize * frame.width as usize + x.round() as usize;
        grid.meters(u16::from_be_bytes(bytes.as_chunks().0[node]))
    }
}

#[test]
fn world_heights_match_source_and_wrap_at_antimeridian() {
    let sample = create_nearest_sampler(&WORLD_HEIGHTS);
    assert_eq!(
        [sample(87.0, 30.0), sample(-70.0, -20.0), sample(10.0, 46.5)],
        [5639.0, 1143.0, 2558.0].map(Some)
    );
    assert_eq!(sample(-30.0, 0.0), Some(0.0));
    assert!(
        sample(20.0, -81.25) > Some(3000.0),
        "the corrupt row of the source must be interpolated"
    );
    assert!((-90..=90).map(f64::from).all(|lat| sample(-180.0, lat) == sample(180.0, lat)));
}

#[test]
fn geoid_matches_source_within_quantization_error() {
    let sample = create_nearest_sampler(&GEOID);
    for (lon, lat, expected) in [(0.0, 0.0, 17.16), (79.0, 5.0, -106.59), (147.5, -8.0, 83.08)] {
        assert!((sample(lon, lat).unwrap() - expected).abs() < 0.06);
    }
}

#[test]
fn mountain_heights_match_source_and_corners_have_no_data() {
    let sample = create_nearest_sampler(&MOUNTAIN_HEIGHTS);
    for (lon, lat, expected) in
        [(-119.246, 37.445, 1386.0), (-119.3, 37.5, 2185.0), (-119.2, 37.35, 2022.0)]
    {
        // The source's nearest cell is up to 21 m away, on a slope.
        assert!((sample(lon, lat).unwrap() - expected).abs() < 10.0);
    }
    assert_eq!(sample(MOUNTAIN_HEIGHTS.west, MOUNTAIN_HEIGHTS.north), None);
}

fn find_properties(geojson: &[u8], name: &str) -> Value {
    let collection: Value = serde_json::from_slice(geojson).unwrap();
    let mut features =
        collection["features"].as_array().unwrap().iter().map(|feature| &feature["properties"]);
    features.find(|properties| properties["name"] == name).unwrap().clone()
}

#[test]
fn adjacent_countries_have_different_tints() {
    let tint = |name| find_properties(COUNTRIES_GEOJSON, name)["tint"].as_u64().unwrap();
    for neighbour in ["Russia", "India", "Mongolia", "Nepal", "Vietnam", "Kazakhstan", "Laos"] {
        assert!(tint(neighbour) != tint("China") && tint(neighbour) < 7);
    }
}

#[test]
fn city_names_preserve_diacritics() {
    assert_eq!(find_properties(CITIES_GEOJSON, "São Paulo")["name"], "São Paulo");
}
