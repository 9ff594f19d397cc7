//! The ring rules for files, and planar export.

use geo_math::Rect;
use shape_tess::*;

use crate::support::*;

#[test]
fn wide_box_interpretation_follows_ring_rules() {
    let counter_clockwise = Shape::polygon([box_ring(-160.0, -10.0, 150.0, 10.0)]).unwrap();
    for (winding, antimeridian, as_written, reported) in [
        (Winding::CounterClockwise, Antimeridian::Auto, true, Some(EdgeInterpretation::AsWritten)),
        (Winding::Clockwise, Antimeridian::Auto, false, Some(EdgeInterpretation::ShortWay)),
        (Winding::Spherical, Antimeridian::Auto, false, None),
        (Winding::CounterClockwise, Antimeridian::Short, false, None),
        (Winding::Clockwise, Antimeridian::Planar, true, None),
    ] {
        let shape = with_rules(&counter_clockwise, RingRules::file(winding, antimeridian));
        assert_eq!(
            [at(0.0, 0.0), at(180.0, 0.0)].map(|place| shape.contains(place)),
            [as_written, !as_written]
        );
        assert_eq!(shape.view().find_ambiguity(), reported);
    }
}

#[test]
fn full_width_band_seam_is_not_stroked() {
    let band = with_rules(&Shape::polygon([box_ring(0.0, 34.0, 360.0, 56.0)]).unwrap(), GEOJSON);
    let (shapes, id) = create_collection(&band, Tessellator::Auto);
    let clipped = clip(&shapes, id, Rect::WORLD, 0.1);
    assert!(clipped.edges().all(|[a, b]| a.y == b.y));
    assert_eq!(clipped.edges().map(|[a, b]| a.distance(b)).sum::<f64>(), 720.0);
}

#[test]
fn planar_export_preserves_vertices_bitwise() {
    let ring =
        vec![[170.1, 0.3], [175.1, 0.3], [178.7, 0.3], [-170.1, 1.7], [-171.3, 9.1], [171.9, 8.3]];
    let PlanarGeometry::Polygons(polygons) = Shape::polygon([ring.clone()]).unwrap().to_planar(1.0)
    else {
        panic!()
    };
    assert_eq!(polygons.len(), 2);
    assert!(ring.iter().all(|point| polygons.iter().any(|polygon| polygon[0].contains(point))));
    let PlanarGeometry::Lines(lines) = Shape::polyline(ring.clone()).unwrap().to_planar(1.0) else {
        panic!()
    };
    assert_eq!(
        lines.concat().into_iter().filter(|point| point[0].abs() != 180.0).collect::<Vec<_>>(),
        ring
    );
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn splitting_matches_antimeridian_package() {
    let directory = test_data("vector/antimeridian");
    let mut compared = 0;
    for file in std::fs::read_dir(&directory)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
    {
        let Some(name) = file.strip_suffix(".cut.geojson") else { continue };
        let [whole, cut] = [format!("{name}.geojson"), file.clone()]
            .map(|file| from_geojson(&read_json(&directory.join(file)), &serde_json::Value::Null));
        let cut = with_rules(&cut, RingRules { antimeridian: Antimeridian::Planar, ..GEOJSON });
        for step in 0..2000 {
            let place = at(f64::from(step) * 137.507_764, f64::from(step) * 0.089_9 - 89.91);
            assert_eq!(whole.contains(place), cut.contains(place), "{name} at {place:?}");
        }
        compared += 1;
    }
    assert!(compared >= 9);
}

#[test]
fn self_intersecting_ring_is_not_simple() {
    let mut ring = box_ring(0.0, 0.0, 1.0, 1.0);
    assert!(Shape::polygon([ring.clone()]).unwrap().view().has_simple_rings());
    ring.swap(0, 1);
    assert!(!Shape::polygon([ring]).unwrap().view().has_simple_rings());
}
