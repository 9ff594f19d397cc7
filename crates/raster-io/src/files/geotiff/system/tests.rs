use geo_math::glam::DVec2;
use geo_math::wrap_longitude;
use resource_io::Resource;
use serde_json::Value;

use super::super::tags::{self, Tags};
use super::*;

const PROJECTED_MODEL: [u32; 2] = [MODEL_TYPE, 1];

/// Builds the keys of a file, which is geographic unless `codes` has a model type.
fn build_tags(codes: &[[u32; 2]], numbers: &[(u32, f64)]) -> Tags {
    let count = 1 + (codes.len() + numbers.len()) as u32;
    let mut keys = vec![[1, 1, 0, count]];
    keys.extend(codes.iter().map(|&[key, code]| [key, 0, 1, code]));
    keys.push([MODEL_TYPE, 0, 1, 2]);
    let number_keys = (0..).zip(numbers);
    keys.extend(number_keys.map(|(index, &(key, _))| [key, tags::GEO_NUMBERS.into(), 1, index]));
    // What follows the counted keys is not a key.
    keys.push([GEOGRAPHIC_SYSTEM, 0, 1, 1]);
    let mut tags = Tags::default();
    tags.numbers.insert(tags::GEO_KEYS, keys.concat().into_iter().map(f64::from).collect());
    tags.numbers.insert(tags::GEO_NUMBERS, numbers.iter().map(|pair| pair.1).collect());
    tags
}

/// Converts `position` in a file with these keys to WGS 84, rounded to four decimals.
fn convert(
    codes: &[[u32; 2]],
    numbers: &[(u32, f64)],
    position: [f64; 2],
) -> Result<[f64; 2], String> {
    let outcome = stated(Keys(&build_tags(codes, numbers))).unwrap();
    let (system, unit) = outcome.map_err(|fault| fault.to_string())?;
    let wgs84 = system.to_wgs84(position.map(|value| value * unit)).unwrap();
    Ok(wgs84.map(|degrees| (degrees * 1e4).round() / 1e4))
}

fn convert_10_50(codes: &[[u32; 2]], numbers: &[(u32, f64)]) -> Result<[f64; 2], String> {
    convert(codes, numbers, [10.0, 50.0])
}

#[test]
fn unknown_ellipsoid_datum_or_unit_is_refused() {
    for key in [[ELLIPSOID, 7030], [DATUM, 6326], [DATUM, 1116]] {
        assert_eq!(convert_10_50(&[key], &[]), Ok([10.0, 50.0]));
    }
    for (key, expected) in [
        ([ELLIPSOID, 7999], "ellipsoid 7999"),
        ([DATUM, 2001], "datum 2001"),
        ([ANGULAR_UNIT[0], 9114], "angular unit 9114"),
        ([PRIME_MERIDIAN, 8999], "prime meridian 8999"),
    ] {
        assert!(convert_10_50(&[key], &[]).unwrap_err().contains(expected), "{key:?}");
    }
}

#[test]
fn angles_use_stated_unit_and_prime_meridian() {
    let grads = [ANGULAR_UNIT[0], 9105];
    assert_eq!(convert_10_50(&[grads], &[]), Ok([9.0, 45.0]));
    assert_eq!(convert_10_50(&[grads, [GEOGRAPHIC_SYSTEM, 4326]], &[]), Ok([9.0, 45.0]));
    assert_eq!(convert_10_50(&[], &[(ANGULAR_UNIT[1], 0.5f64.to_radians())]), Ok([5.0, 25.0]));
    assert_eq!(convert_10_50(&[[PRIME_MERIDIAN, 8909]], &[]), Ok([-7.6667, 50.0]));
    assert_eq!(convert_10_50(&[grads], &[(PRIME_MERIDIAN_LON, 10.0)]), Ok([18.0, 45.0]));
    let paris_by_gdal = (PRIME_MERIDIAN_LON, 0.036_712_782_649_544);
    assert_eq!(convert_10_50(&[grads], &[paris_by_gdal]), Ok([11.3372, 45.0]));
    let paris = [GEOGRAPHIC_SYSTEM, 4807];
    assert_eq!(convert_10_50(&[paris, grads], &[]), convert_10_50(&[paris], &[]));
    assert_eq!(convert_10_50(&[[DATUM, 6807], grads], &[]), convert_10_50(&[paris], &[]));
}

#[test]
fn ellipsoid_axes_use_ellipsoid_unit() {
    let numbers = [(SEMI_MAJOR, 6378.5), (INVERSE_FLATTENING, 297.0)];
    let in_kilometers = build_tags(&[[ELLIPSOID_UNIT[0], 9036]], &numbers);
    assert_eq!(format_ellipsoid(Keys(&in_kilometers)).unwrap().unwrap(), ",6378500,297");
}

#[test]
fn miller_uses_authalic_sphere() {
    let codes = [PROJECTED_MODEL, [GEOGRAPHIC_SYSTEM, 4326], [METHOD, 20]];
    // From `cs2cs EPSG:4326 ESRI:54003`.
    assert_eq!(convert(&codes, &[], [1_111_950.52, 4_698_879.75]), Ok([10.0, 40.0]));
}

#[test]
fn azimuth_is_in_degrees_unless_it_has_its_own_unit() {
    let convert_laborde = |unit: [u32; 2], [latitude, azimuth]: [f64; 2]| {
        let numbers = [(3089, latitude), (3094, azimuth)];
        convert(&[PROJECTED_MODEL, [METHOD, 4], unit], &numbers, [3e5, 6e5]).unwrap()
    };
    let expected = convert_laborde([ANGULAR_UNIT[0], 9102], [-18.9, 18.9]);
    assert_eq!(convert_laborde([ANGULAR_UNIT[0], 9105], [-21.0, 18.9]), expected);
    assert_eq!(convert_laborde([AZIMUTH_UNIT[0], 9105], [-18.9, 21.0]), expected);
}

#[test]
fn projection_code_replaces_method_and_parameters() {
    let british_grid = [PROJECTED_MODEL, [GEOGRAPHIC_SYSTEM, 4277], [PROJECTION, 19916]];
    assert_eq!(convert(&british_grid, &[], [325_160.297, 673_646.563]), Ok([-3.2, 55.95]));
}

#[test]
fn parameter_that_method_does_not_use_is_refused() {
    let robinson = [PROJECTED_MODEL, [METHOD, 23]];
    assert!(convert(&robinson, &[(3092, 1.0)], [0.0; 2]).is_ok());
    assert!(convert(&robinson, &[(3092, 0.9)], [0.0; 2]).unwrap_err().contains("scale_factor"));
}

/// Returns `true` if `system` is within its stated accuracy of each of PROJ's `samples`.
fn matches_samples(system: &ReferenceSystem, unit: f64, samples: &[Value]) -> bool {
    let is_match = |sample: &Value| {
        let [position, expected]: [[f64; 2]; 2] =
            ["position", "wgs84"].map(|key| serde_json::from_value(sample[key].clone()).unwrap());
        let notice = system.datum_notice(&[expected]).unwrap_or_default();
        let accuracy =
            notice.split_once("good to about ").and_then(|(_, rest)| rest.split(' ').next());
        // Where PROJ has no shift for the position, ours is that of the nearest region.
        let default = if sample["is_ballpark"] == true { 2500.0 } else { 5.0 };
        let tolerance =
            accuracy.map_or(default, |meters| meters.parse::<f64>().unwrap().max(default));
        system.to_wgs84(position.map(|value| value * unit)).is_some_and(|[lon, lat]| {
            let east = wrap_longitude(lon - expected[0]) * lat.to_radians().cos();
            DVec2::new(east, lat - expected[1]).length() * 111_320.0 <= tolerance
        })
    };
    samples.iter().all(is_match)
}

/// Each file must give PROJ's results for its code, or else for the system that GDAL reads from it.
#[test]
#[ignore = "reads the files and results that `cargo xtask sweep-crs` records"]
fn full_sweep_matches_proj() {
    let directory = std::env::var("GEODRAPE_CRS_SWEEP").expect("GEODRAPE_CRS_SWEEP is set");
    let records = std::fs::read_to_string(format!("{directory}/systems.jsonl")).unwrap();
    let (mut counts, mut failures) = (std::collections::BTreeMap::new(), Vec::new());
    for record in records.lines().filter(|line| line.contains(".tif\"")) {
        let record: Value = serde_json::from_str(record).unwrap();
        for geotiff in record["geotiffs"].as_array().unwrap() {
            let file = geotiff["file"].as_str().unwrap();
            let bytes = std::fs::read(format!("{directory}/geotiff/{file}")).unwrap();
            let resource = Resource::from_bytes(bytes);
            let tags = tags::read_directories(&resource).unwrap().remove(0);
            let mut references = [&record["samples"], &geotiff["samples"]]
                .into_iter()
                .filter_map(|samples| samples.as_array().filter(|samples| !samples.is_empty()))
                .peekable();
            let outcome = match stated(Keys(&tags)) {
                _ if references.peek().is_none() => "PROJ has no result".to_owned(),
                None => "states no system".to_owned(),
                Some(Err(fault)) => {
                    format!("refused: {}", fault.to_string().rsplit("used: ").next().unwrap())
                }
                Some(Ok((system, unit))) => {
                    let is_match =
                        references.any(|samples| matches_samples(&system, unit, samples));
                    failures.extend((!is_match).then(|| file.to_owned()));
                    if is_match { "matches PROJ" } else { "WRONG" }.to_owned()
                }
            };
            *counts.entry((geotiff["format"].to_string(), outcome)).or_insert(0) += 1;
        }
    }
    for ((format, outcome), count) in &counts {
        println!("{format:40} {count:6} {outcome}");
    }
    assert!(!counts.is_empty());
    assert!(failures.is_empty(), "{}", failures.join(" "));
}
