mod definitions;
mod sweep;

use super::*;

/// Code, position, WGS 84 position as PROJ 9 gives it, and the tolerance in metres.
const REFERENCE_POINTS: [(u32, [f64; 2], [f64; 2], f64); 24] = [
    (27700, [325160.297, 673646.563], [-3.2, 55.95], 3.0),
    (2263, [984250.0, 194305.339], [-74.0, 40.7], 2.0),
    (32760, [766178.593, 8118746.355], [179.5, -17.0], 0.01),
    (3857, [1168854.653, 8455609.203], [10.5, 60.25], 0.01),
    (28992, [121819.365, 487013.762], [4.9, 52.37], 2.0),
    (2056, [2600865.385, 1199879.681], [7.45, 46.95], 2.0),
    (26717, [499982.879, 3872833.282], [-81.0, 35.0], 15.0),
    (27215, [300045.044, 696982.323], [173.3, -41.3], 5.0),
    (4807, [-0.3739087, 52.222284], [2.0, 47.0], 3.0),
    // One datum, with a shift of its own in Spain, in Greece and on Cyprus; another in Alaska.
    (23030, [440707.182, 4472597.435], [-3.7, 40.4], 0.1),
    (23035, [210275.438, 4211134.462], [23.7, 38.0], 0.1),
    (4230, [33.4002944, 35.1010763], [33.4, 35.1], 0.1),
    (26704, [982767.061, 6818259.181], [-150.0, 61.2], 0.1),
    // A sphere of equal area, southing first, chains, heights, and recent codes.
    (9311, [850053.705, -504361.235], [-90.0, 40.0], 0.1),
    (5513, [1041424.275, 744125.863], [14.4, 50.1], 0.1),
    (3167, [20466.1775, 17053.8339], [101.7, 3.1], 0.1),
    (7415, [121819.365, 487013.762], [4.9, 52.37], 0.1),
    (10596, [-714946.355, -505894.505], [10.0, 50.0], 0.1),
    (9498, [25807.394, 73245.465], [-58.4, -34.6], 1.0),
    (3031, [1419227.916, -819391.619], [120.0, -75.0], 0.01),
    // A datum with a longitude offset, and Cassini grids whose axes run south and west.
    (5169, [226917.99, 514836.64], [125.308, 38.136], 1.0),
    (5170, [244724.564, 333335.913], [127.5, 36.5], 1.0),
    (8044, [-152553.34, -57198.22], [14.926, 49.408], 1.0),
    (8045, [-143741.281, -45308.056], [17.0, 49.5], 0.1),
];

const ESRI_BRITISH_GRID: &str = r#"PROJCS["British_National_Grid",GEOGCS["GCS_OSGB_1936",DATUM["D_OSGB_1936",SPHEROID["Airy_1830",6377563.396,299.3249646]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",400000.0],PARAMETER["False_Northing",-100000.0],PARAMETER["Central_Meridian",-2.0],PARAMETER["Scale_Factor",0.9996012717],PARAMETER["Latitude_Of_Origin",49.0],UNIT["Meter",1.0]]"#;

/// Returns the distance in metres between two nearby WGS 84 positions.
fn measure_distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (crate::wrap_longitude(a[0] - b[0]) * a[1].to_radians().cos()).hypot(a[1] - b[1]) * 111_320.0
}

#[test]
fn codes_agree_with_proj_in_both_directions() {
    for (code, own, wgs84, tolerance) in REFERENCE_POINTS {
        let system = ReferenceSystem::from_epsg(code).unwrap();
        assert!(measure_distance(system.to_wgs84(own).unwrap(), wgs84) < tolerance, "{code}");
        let back = system.to_wgs84(system.to_own(wgs84).unwrap()).unwrap();
        assert!(measure_distance(back, wgs84) < 0.02, "{code}");
    }
}

#[test]
fn datum_identified_by_name_is_shifted() {
    let (_, own, wgs84, tolerance) = REFERENCE_POINTS[0];
    let system: ReferenceSystem = ESRI_BRITISH_GRID.parse().unwrap();
    assert_eq!(system.datum_notice(&[wgs84]), None);
    assert!(measure_distance(system.to_wgs84(own).unwrap(), wgs84) < tolerance);
    let renamed: ReferenceSystem =
        ESRI_BRITISH_GRID.replace("D_OSGB_1936", "D_Mine").parse().unwrap();
    assert!(renamed.datum_notice(&[wgs84]).unwrap().starts_with("no shift"));
}

#[test]
fn wgs84_aliases_are_identity() {
    for name in [
        "4326",
        "epsg:4326",
        "urn:ogc:def:crs:EPSG::4269",
        "urn:ogc:def:crs:OGC:1.3:CRS84",
        "http://www.opengis.net/def/crs/EPSG/0/4979",
        "WGS 84",
        "+proj=longlat +datum=WGS84",
    ] {
        assert!(name.parse::<ReferenceSystem>().unwrap().is_wgs84(), "{name}");
    }
}

#[test]
fn code_spellings_select_same_system() {
    for (text, expected) in [
        ("esri:102003", "ESRI:102003"),
        ("EPSG:102003", "ESRI:102003"),
        ("ESRI:32633", "EPSG:32633"),
        ("+init=epsg:27700", "EPSG:27700"),
        ("EPSG:28992+5709", "EPSG:28992"),
        ("urn:ogc:def:crs,crs:EPSG::28992,crs:EPSG::5709", "EPSG:28992"),
    ] {
        assert_eq!(text.parse::<ReferenceSystem>().unwrap().to_string(), expected);
    }
    let (_, position, expected, tolerance) = REFERENCE_POINTS[3];
    for code in [3785, 102_100, 102_113, 900_913] {
        let actual = ReferenceSystem::from_epsg(code).unwrap().to_wgs84(position).unwrap();
        assert!(measure_distance(actual, expected) < tolerance, "{code}");
    }
}

#[test]
fn unknown_code_or_text_is_refused() {
    assert_eq!(
        "EPSG:99".parse::<ReferenceSystem>().unwrap_err(),
        ReferenceSystemError::UnknownCode(99)
    );
    assert!("mercator".parse::<ReferenceSystem>().is_err());
}

#[test]
fn inaccurate_or_missing_shift_has_notice() {
    let notice =
        |code, position| ReferenceSystem::from_epsg(code).unwrap().datum_notice(&[position]);
    assert!(notice(4267, [-100.0, 40.0]).unwrap().contains("good to about 9 m"));
    // Several shifts of Minna overlap here. The stated accuracy covers their disagreement.
    assert!(notice(4263, [9.615, 9.465]).unwrap().contains("good to about 15 m"));
    assert!(notice(4267, [10.0, 50.0]).unwrap().starts_with("no shift"));
    assert!(notice(4610, [110.0, 35.0]).unwrap().starts_with("no shift"));
    for code in [27700, 25830, 3857, 4326] {
        assert_eq!(notice(code, [-1.0, 52.0]), None, "{code}");
    }
}

#[test]
fn with_unit_replaces_linear_unit() {
    let (_, feet, wgs84, tolerance) = REFERENCE_POINTS[1];
    let system = ReferenceSystem::from_epsg(2263).unwrap().with_unit(1.0);
    let meters = feet.map(|feet| feet * 1200.0 / 3937.0);
    assert!(measure_distance(system.to_wgs84(meters).unwrap(), wgs84) < tolerance);
}

#[test]
fn from_projection_requires_geographic_base() {
    let utm = "+proj=utm +zone=60 +south";
    let (_, own, wgs84, tolerance) = REFERENCE_POINTS[2];
    let system = ReferenceSystem::from_projection(utm, 4326).unwrap();
    assert!(measure_distance(system.to_wgs84(own).unwrap(), wgs84) < tolerance);
    let refusal = ReferenceSystem::from_projection(utm, 27700).unwrap_err();
    assert!(refusal.to_string().ends_with("EPSG:27700 is not a geographic system"));
}

#[test]
fn meters_per_unit_is_linear_unit_of_projected_system() {
    let get_system = |code| ReferenceSystem::from_epsg(code).unwrap();
    assert!((get_system(2263).meters_per_unit().unwrap() - 1200.0 / 3937.0).abs() < 1e-12);
    assert_eq!(get_system(32633).meters_per_unit(), Some(1.0));
    assert_eq!(get_system(32633).with_unit(0.3048).meters_per_unit(), Some(0.3048));
    assert_eq!(get_system(4326).meters_per_unit(), None);
}
