//! Definitions in well-known text, PROJJSON and PROJ strings.

use super::{ESRI_BRITISH_GRID, REFERENCE_POINTS, measure_distance};
use crate::ReferenceSystem;

/// Esri WKT, with a position and its WGS 84 coordinates from PROJ 9.7's `cs2cs`.
const PRJ_FILES: [(&str, [f64; 2], [f64; 2]); 7] = [
    (include_str!("prj/behrmann-45.prj"), [788468.351, 5760142.966], [10.000, 40.000]),
    (include_str!("prj/atf-paris.prj"), [446099.554, 244695.274], [7.000, 49.000]),
    (include_str!("prj/us-atlas.prj"), [850053.705, -504361.235], [-90.000, 40.000]),
    (include_str!("prj/miller.prj"), [1111950.520, 4698879.749], [10.000, 40.000]),
    (include_str!("prj/gusterberg.prj"), [-152553.341, -57198.217], [14.926, 49.408]),
    (include_str!("prj/compound.prj"), [128410.085, 445806.509], [5.000, 52.000]),
    (include_str!("prj/nzmg.prj"), [2678229.702, 6021033.067], [175.000, -41.000]),
];

#[track_caller]
fn assert_converts(text: &str, position: [f64; 2], expected: [f64; 2]) {
    let system: ReferenceSystem = text.parse().unwrap();
    let error = measure_distance(system.to_wgs84(position).unwrap(), expected);
    assert!(error < 1.0, "{system} is {error} m out");
}

fn get_error(text: &str) -> String {
    text.parse::<ReferenceSystem>().unwrap_err().to_string()
}

#[test]
fn prj_files_match_proj() {
    for (wkt, position, expected) in PRJ_FILES {
        assert_converts(wkt, position, expected);
    }
}

#[test]
fn whitespace_case_and_brackets_do_not_change_result() {
    let (_, position, expected, _) = REFERENCE_POINTS[0];
    for text in [
        format!("\u{feff}{ESRI_BRITISH_GRID}\r\n\0"),
        ESRI_BRITISH_GRID.replace(',', " ,\r\n\t"),
        ESRI_BRITISH_GRID.to_lowercase().replace("d_osgb", "D_osgb"),
        ESRI_BRITISH_GRID.replace('[', "(").replace(']', ")"),
        ESRI_BRITISH_GRID.replace("British_National_Grid", "Grid \"\"A\"\" [1]"),
        "\u{feff}27700\r\n".to_owned(),
    ] {
        assert_converts(&text, position, expected);
    }
}

#[test]
fn unused_parameter_is_refused_unless_it_has_no_effect() {
    let add_parameter = |parameter: &str| {
        ESRI_BRITISH_GRID.replace("UNIT[\"Meter", &format!("PARAMETER[{parameter}],UNIT[\"Meter"))
    };
    let (_, position, expected, _) = REFERENCE_POINTS[0];
    assert_converts(&add_parameter("\"Azimuth\",0.0"), position, expected);
    assert!(get_error(&add_parameter("\"Azimuth\",10.0")).contains("Azimuth = 10"));
    assert!(get_error(&add_parameter("\"Shear\",2.0")).contains("Shear = 2"));
    assert!(get_error(&add_parameter("\"Longitude_Of_Center\",3.0")).contains("conflict"));
    assert!(get_error("+proj=tmerc +lon0=9 +datum=WGS84").contains("+lon0=9"));
    assert!(get_error("+proj=tmerc +lat_0=1 lon_0=9").contains("lon_0=9"));
}

#[test]
fn unimplemented_method_is_refused_by_name() {
    assert!(
        get_error(&ESRI_BRITISH_GRID.replace("Transverse_Mercator", "Fuller")).contains("Fuller")
    );
    assert!(get_error("+proj=eck4").contains("+proj=eck4"));
    assert!(get_error("EPSG:22700").contains("Lambert Conic Near-Conformal"));
    assert!(get_error("LOCAL_CS[\"Site\",UNIT[\"metre\",1]]").contains("LOCAL_CS"));
}

#[test]
fn negative_scale_factor_reverses_both_axes() {
    let (_, [x, y], expected, _) = REFERENCE_POINTS[0];
    let reversed = ESRI_BRITISH_GRID.replace("0.9996012717", "-0.9996012717");
    assert_converts(&reversed, [800_000.0 - x, -200_000.0 - y], expected);
}

#[test]
fn web_mercator_described_as_mercator_is_spherical() {
    let wkt = r#"PROJCS["WGS_84_Pseudo_Mercator",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["Degree",0.017453292519943295]],PROJECTION["Mercator"],PARAMETER["central_meridian",0],PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["Meter",1],PARAMETER["standard_parallel_1",0.0]]"#;
    let (_, position, expected, _) = REFERENCE_POINTS[3];
    assert_converts(wkt, position, expected);
}

#[test]
fn geographic_system_uses_its_unit_meridian_and_axis_directions() {
    let format_wkt = |meridian: &str, unit: f64, axes: &str| {
        let datum = r#"DATUM["Local",SPHEROID["GRS 80",6378137,298.257222101]]"#;
        format!(
            "GEOGCS[\"Local\",{datum},PRIMEM[{meridian}],UNIT[\"\",{}]{axes}]",
            unit.to_radians()
        )
    };
    let greenwich = "\"Greenwich\",0";
    assert_converts(&format_wkt(greenwich, 1.0 / 60.0, ""), [600.0, 3000.0], [10.0, 50.0]);
    let westward = r#",AXIS["Lon",WEST],AXIS["Lat",NORTH]"#;
    assert_converts(&format_wkt(greenwich, 1.0, westward), [10.0, 50.0], [-10.0, 50.0]);
    for paris in ["\"Paris\",2.33722917", "\"Paris\",2.5969213"] {
        assert_converts(&format_wkt(paris, 0.9, ""), [10.0, 50.0], [11.337_229, 45.0]);
    }
}

#[test]
fn projjson_keeps_units_and_axis_directions() {
    let system = serde_json::json!({
        "type": "ProjectedCRS",
        "base_crs": {"datum": {"name": "Local", "ellipsoid": {"radius": 6_000_000}}},
        "conversion": {
            "method": {"name": "Equidistant Cylindrical"},
            "parameters": [{"name": "Longitude of natural origin", "value": 10, "unit": "degree"}],
        },
        "coordinate_system": {"axis": [
            {"direction": "south", "unit": {"type": "LinearUnit", "conversion_factor": 1000}},
            {"direction": "west", "unit": {"type": "LinearUnit", "conversion_factor": 1000}},
        ]},
    });
    let kilometers = [-50f64, 4.0].map(|degrees| degrees.to_radians() * 6000.0);
    assert_converts(&system.to_string(), kilometers, [6.0, 50.0]);
}

#[test]
fn truncated_or_deeply_nested_text_is_refused() {
    assert!(get_error(&"A[".repeat(100_000)).contains("nested"));
    assert!(get_error(&"{\"source_crs\":".repeat(100_000)).contains("invalid JSON"));
    for length in 0..ESRI_BRITISH_GRID.len() {
        assert!(ESRI_BRITISH_GRID[..length].parse::<ReferenceSystem>().is_err());
    }
}

#[test]
fn extreme_numbers_do_not_panic() {
    for (wkt, position, wgs84) in PRJ_FILES {
        let pieces: Vec<_> = wkt.split_inclusive([',', ']']).collect();
        let is_number =
            |index: &usize| pieces[*index].trim_end_matches([',', ']']).parse::<f64>().is_ok();
        for index in (0..pieces.len()).filter(is_number) {
            for value in ["0", "-1", "90", "1e308", "1e-320", "NaN"] {
                let piece = format!("{value}{}", &pieces[index][pieces[index].len() - 1..]);
                let text = [&pieces[..index], &[&piece], &pieces[index + 1..]].concat().concat();
                let Ok(system) = text.parse::<ReferenceSystem>() else { continue };
                let results = [system.to_wgs84(position), system.to_own(wgs84)];
                assert!(!results.into_iter().flatten().flatten().any(f64::is_nan), "{text}");
            }
        }
    }
}
