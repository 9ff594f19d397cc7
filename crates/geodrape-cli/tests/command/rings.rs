//! Ambiguous rings, on which `pick`, `render`, `measure` and `convert` must agree.

use crate::support::TestDirectory;

const STYLE: &str =
    "--plain --terrain none --imagery black --fill red --stroke white --stroke-width 4";

struct Case {
    name: &'static str,
    contents: &'static [u8],
    /// A longitude and latitude that the shape fills, and one that it does not.
    inside_and_outside: [&'static str; 2],
    /// In square metres on WGS 84, integrated numerically over the intended rings.
    expected_area: f64,
}

const CASES: [Case; 4] = [
    Case {
        name: "mask-hole-across-180.geojson",
        contents: include_bytes!("rings/mask-hole-across-180.geojson"),
        inside_and_outside: ["0,55", "179,55"],
        expected_area: 5.084_322e14,
    },
    Case {
        name: "clockwise-footprint.geojson",
        contents: include_bytes!("rings/clockwise-footprint.geojson"),
        inside_and_outside: ["180,-16.5", "0,-16.5"],
        expected_area: 2.481_106e10,
    },
    Case {
        name: "mask-seam.geojson",
        contents: include_bytes!("rings/mask-seam.geojson"),
        inside_and_outside: ["0,0", "110,20"],
        expected_area: 5.054_548e14,
    },
    Case {
        name: "shapefile-hole.shp",
        contents: include_bytes!("rings/shapefile-hole.shp"),
        inside_and_outside: ["10.01,50.01", "10.03,50.02"],
        expected_area: 1.115_912e7,
    },
];

#[test]
fn pick_and_measure_agree_before_and_after_convert() {
    for Case { name, contents, inside_and_outside: [inside, outside], expected_area } in CASES {
        let directory = TestDirectory::new();
        directory.write(name, contents);
        directory.run_with_messages(&format!("convert {name} converted.geojson"));
        for input in [name, "converted.geojson --antimeridian planar"] {
            let (picks, _) = directory.run_with_messages(&format!(
                "pick {input} --terrain none --at {inside} --at {outside}"
            ));
            let hit_counts =
                Vec::from_iter(picks.iter().map(|pick| pick["hits"].as_array().unwrap().len()));
            assert_eq!(hit_counts, [1, 0], "{name}: {input}");
            let area = directory.run_with_messages(&format!("measure {input}")).0[0]["area"]
                .as_f64()
                .unwrap();
            assert!((area / expected_area - 1.0).abs() < 1e-5, "{name}: {input}: {area}");
        }
    }
}

#[test]
fn render_fills_inside_without_seam_and_leaves_outside_empty() {
    for Case { name, contents, inside_and_outside, .. } in CASES {
        let directory = TestDirectory::new();
        directory.write(name, contents);
        for (center, expected) in inside_and_outside.into_iter().zip([[255, 0, 0], [0; 3]]) {
            directory.run_with_messages(&format!(
                "render {name} {STYLE} --size 16x16 --look-at {center} --range 300 -o out.png"
            ));
            assert_eq!(
                directory.picture("out.png").get_pixel(8, 8).0,
                expected,
                "{name} at {center}"
            );
        }
    }
}

#[test]
fn svg_of_wide_mask_strokes_only_its_hole() {
    let directory = TestDirectory::new();
    directory.write("mask.geojson", include_bytes!("rings/mask-seam.geojson"));
    directory.run(&format!(
        "render mask.geojson {STYLE} --size 400x200 --projection equirectangular -o out.svg"
    ));
    let svg = directory.read("out.svg");
    let strokes = svg.lines().filter(|line| line.contains(r#"fill="none""#));
    // The world is 360 pixels wide, with its centre at 200,100.
    let path_data = Vec::from_iter(strokes.filter_map(|line| line.split('"').nth(1)));
    assert_eq!(path_data, ["M300 90L300 70L320 70L320 90Z"]);
}
