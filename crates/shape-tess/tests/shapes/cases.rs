//! Shapes that map software often draws wrongly, each with probes of known containment.

use std::path::Path;

use geo_math::{Rect, glam::DVec2};
use serde_json::Value;
use shape_tess::*;

use crate::support::*;

fn cases() -> Vec<(String, Shape, Value)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let read = |file: std::io::Result<std::fs::DirEntry>| {
        let path = file.unwrap().path();
        let case = read_json(&path);
        let feature = &case["features"][0];
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, from_geojson(&feature["geometry"], &feature["properties"]), case["expect"].clone())
    };
    let cases: Vec<_> = std::fs::read_dir(directory).unwrap().map(read).collect();
    assert!(cases.len() >= 41);
    cases
}

/// Returns each probe and its expected result.
fn probes(expect: &Value, hits: &str, misses: &str) -> Vec<(DVec2, bool)> {
    let list = |name: &str, hit| {
        expect.get(name).map_or(vec![], points).into_iter().map(move |point| (point.into(), hit))
    };
    list(hits, true).chain(list(misses, false)).collect()
}

/// Moves a probe off the map's edges, and off any diagonal between round numbers.
fn nudged(point: DVec2) -> DVec2 {
    point * DVec2::new(1.0 - 1.3e-11, 1.0 - 0.7e-11) + DVec2::new(1.1e-10, 0.3e-10)
}

#[test]
fn containment_matches_probes() {
    for (name, shape, expect) in cases() {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        for (point, inside) in probes(&expect, "inside", "outside") {
            let location = at(point.x, point.y);
            assert_eq!(shape.contains(location), inside, "{name} at {point}");
            assert_eq!(shapes.contains(id, location), inside, "{name} at {point}");
            assert!(!inside || shape.bounds().contains(location), "{name} at {point}");
        }
    }
}

#[test]
fn triangles_cover_interior_once_at_each_tolerance() {
    for (name, shape, expect) in cases() {
        let coarsest = if name.starts_with("tiny") { 1e-7 } else { 0.1 };
        for &tessellator in TESSELLATORS {
            let (shapes, id) = create_collection(&shape, tessellator);
            for (point, inside) in probes(&expect, "inside", "outside") {
                for (size, tolerance) in [(2000.0, coarsest), (10.0, coarsest / 10.0), (1e-4, 1e-7)]
                {
                    let clipped = clip(&shapes, id, window_at(point, size), tolerance);
                    let count_covering_triangles =
                        count_covering_triangles(clipped.triangles(), nudged(point));
                    assert_eq!(
                        count_covering_triangles,
                        usize::from(inside),
                        "{name} at {point}, {tessellator:?}, {size}"
                    );
                }
            }
        }
    }
}

#[test]
fn lines_pass_through_probes() {
    for (name, shape, expect) in cases() {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        for (point, on) in probes(&expect, "on", "off") {
            let meters = shapes.distance_to_outline(id, at(point.x, point.y)).unwrap().0;
            assert!(
                if on { meters < 0.2 } else { meters > 50_000.0 },
                "{name} at {point}: {meters}"
            );
            let clipped = clip(&shapes, id, window_at(point, 0.1), 1e-6);
            assert_eq!(distance_to(clipped.edges(), point) < 1e-4, on, "{name} at {point}");
        }
    }
}

#[test]
fn outlines_exclude_cuts_and_probes() {
    for (name, shape, expect) in cases().into_iter().filter(|(name, ..)| !name.starts_with("line"))
    {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        let clipped =
            clip(&shapes, id, Rect::WORLD, if name.starts_with("tiny") { 1e-6 } else { 0.01 });
        assert!(
            !clipped.runs.is_empty()
                && clipped.runs.iter().all(|run| !run.has_start_cap && !run.has_end_cap),
            "{name}"
        );
        for [a, b] in clipped.edges() {
            assert!(
                !(a.x == b.x && a.x.abs() == 180.0 || a.y == b.y && a.y.abs() == 90.0),
                "{name}: {a} {b}"
            );
        }
        for (point, _) in probes(&expect, "inside", "outside") {
            let least = if name.starts_with("tiny") { 1e-6 } else { 0.4 };
            assert!(distance_to(clipped.edges(), point) > least, "{name} at {point}");
        }
    }
}

#[test]
fn planar_export_preserves_containment() {
    for (name, shape, expect) in cases() {
        match shape.to_planar(1e-4) {
            PlanarGeometry::Polygons(polygons) => {
                let planar = RingRules::file(Winding::CounterClockwise, Antimeridian::Planar);
                let flat = with_rules(&Shape::polygons(polygons).unwrap(), planar);
                assert!(
                    flat.view().coordinates.iter().all(|point| point[0].abs() <= 180.0),
                    "{name}"
                );
                for read in [&flat, &with_rules(&flat, GEOJSON)] {
                    for (point, inside) in probes(&expect, "inside", "outside") {
                        assert_eq!(
                            read.contains(at(point.x, point.y)),
                            inside,
                            "{name} at {point}"
                        );
                    }
                }
                // A great circle's area is on a sphere.
                let slack = if shape.view().path == PathType::GreatCircle { 1e-2 } else { 1e-4 };
                let slack = if shape.view().path == PathType::Rhumb { 2e-3 } else { slack };
                assert!((flat.area() / shape.area() - 1.0).abs() < slack, "{name}");
            }
            PlanarGeometry::Lines(lines) => {
                let edges = || {
                    lines
                        .iter()
                        .flat_map(|line| line.windows(2))
                        .map(|ends| [ends[0].into(), ends[1].into()])
                };
                for (point, on) in probes(&expect, "on", "off") {
                    assert_eq!(distance_to(edges(), point) < 1e-3, on, "{name} at {point}");
                }
            }
            PlanarGeometry::Points(_) => panic!("{name} has no points"),
        }
    }
}
