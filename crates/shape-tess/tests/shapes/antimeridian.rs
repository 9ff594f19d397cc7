//! Compact rings across the antimeridian, and masks wider than the world.

use geo_math::Rect;
use shape_tess::*;

use crate::support::*;

const SHAPEFILE: RingRules = RingRules::file(Winding::Clockwise, Antimeridian::Auto);

fn create_polygon(rings: &[Vec<[f64; 2]>], rules: RingRules) -> Shape {
    with_rules(&Shape::polygon(rings.to_vec()).unwrap(), rules)
}

/// Returns `ring` in both windings, starting from each of its vertices.
fn list_orderings(ring: &[[f64; 2]]) -> Vec<Vec<[f64; 2]>> {
    let rotations = (0..ring.len()).map(|start| [&ring[start..], &ring[..start]].concat());
    rotations.flat_map(|ring| [ring.iter().rev().copied().collect(), ring]).collect()
}

/// Returns `ring` with longitudes from 0 to 360, in which no edge is ambiguous.
fn unwrap_longitudes(ring: &[[f64; 2]]) -> Vec<[f64; 2]> {
    ring.iter().map(|&[lon, lat]| [lon.rem_euclid(360.0), lat]).collect()
}

/// Asserts that containment, triangles and export agree that `shape` fills only `inside`, and that it
/// has the area of `reference`.
#[track_caller]
fn assert_fill(shape: &Shape, inside: [f64; 2], outside: [f64; 2], reference: &Shape) {
    let (shapes, id) = create_collection(shape, Tessellator::Auto);
    let clipped = clip(&shapes, id, Rect::WORLD, 0.01);
    let PlanarGeometry::Polygons(polygons) = shape.to_planar(0.01) else {
        panic!("expected polygons")
    };
    let exported = with_rules(&Shape::polygons(polygons).unwrap(), GEOJSON);
    for ([lon, lat], expected) in [(inside, true), (outside, false)] {
        let is_drawn = count_covering_triangles(clipped.triangles(), [lon, lat].into()) == 1;
        let actual = [shape.contains(at(lon, lat)), is_drawn, exported.contains(at(lon, lat))];
        assert_eq!(actual, [expected; 3], "{lon},{lat} in {shape:?}");
    }
    assert!((shape.area() / reference.area() - 1.0).abs() < 1e-7, "{shape:?}");
}

#[test]
fn compact_ring_goes_short_way_in_any_winding() {
    for (ring, lat) in [
        (box_ring(178.6, -17.0, -179.3, -16.0), -16.51),
        (box_ring(160.1, 0.1, -159.9, 40.1), 20.01),
        (box_ring(179.0, 0.0, -179.0, 19.9), 9.01),
        (box_ring(170.0, 80.0, -170.0, 90.0), 85.01),
        (vec![[170.0, 0.0], [-170.0, 4.0], [172.0, 9.0]], 4.01),
    ] {
        let reference = create_polygon(&[unwrap_longitudes(&ring)], GEOJSON);
        for ring in list_orderings(&ring) {
            assert!(is_compact_across_antimeridian(&ring));
            for rules in [GEOJSON, SHAPEFILE] {
                let shape = create_polygon(std::slice::from_ref(&ring), rules);
                assert_fill(&shape, [179.7, lat], [0.3, lat], &reference);
                assert_eq!(
                    shape.view().find_ambiguity(),
                    (ring.len() == 4).then_some(EdgeInterpretation::ShortWay)
                );
            }
        }
    }
}

#[test]
fn valid_ring_stays_as_written_unless_compact() {
    let band =
        [[-180.0, 0.0], [180.0, 0.0], [180.0, 9.0], [170.0, 9.0], [-170.0, 9.0], [-180.0, 9.0]];
    for (reason, ring) in [
        ("too wide", box_ring(-160.0, 0.0, 159.9, 10.0)),
        ("too tall", box_ring(-170.0, 0.0, 170.0, 40.1)),
        ("sliver", box_ring(-179.0, 0.0, 179.0, 20.0)),
        ("sliver", box_ring(-179.99, 0.0, 179.99, 5.0)),
        ("full turn", band.into()),
    ] {
        assert!(!is_compact_across_antimeridian(&ring), "{reason}");
        assert!(create_polygon(&[ring], GEOJSON).contains(at(0.0, 1.0)), "{reason}");
    }
    let planar = RingRules { antimeridian: Antimeridian::Planar, ..GEOJSON };
    assert!(create_polygon(&[box_ring(-170.0, 0.0, 170.0, 9.0)], planar).contains(at(0.0, 1.0)));
}

#[test]
fn world_mask_holes_are_interpreted_independently() {
    let compact_hole = [[170.0, 48.0], [-168.0, 50.0], [-171.0, 62.0], [173.0, 60.0]];
    let [mask, wide_hole] =
        [box_ring(-180.0, -90.0, 180.0, 90.0), box_ring(-150.0, 0.0, 150.0, 9.0)];
    let rings = [mask.clone(), unwrap_longitudes(&compact_hole), wide_hole.clone()];
    let reference =
        create_polygon(&rings, RingRules { antimeridian: Antimeridian::Planar, ..GEOJSON });
    for hole in list_orderings(&compact_hole) {
        let shape = create_polygon(&[mask.clone(), hole, wide_hole.clone()], GEOJSON);
        assert_fill(&shape, [0.3, 55.01], [179.0, 55.01], &reference);
        assert_fill(&shape, [179.0, 4.01], [0.3, 4.01], &reference);
        assert_eq!(shape.view().find_ambiguity(), Some(EdgeInterpretation::ShortWay));
    }
}

/// Returns the total length of the stroked edges along meridians, in degrees.
fn measure_stroked_meridians(shape: &Shape, tolerance: f64) -> f64 {
    let (shapes, id) = create_collection(shape, Tessellator::Auto);
    let clipped = clip(&shapes, id, Rect::WORLD, tolerance);
    clipped.edges().filter(|[from, to]| from.x == to.x).map(|[from, to]| from.distance(to)).sum()
}

#[test]
fn sides_of_mask_wider_than_world_are_not_stroked() {
    let hole = box_ring(100.0, 10.0, 120.0, 30.0);
    for [west, east, lat] in [
        [-360.0, 360.0, 90.0],
        [-200.0, 200.0, 85.0],
        [-180.01, 180.01, 89.9],
        [-10.0, 1000.0, 60.0],
        [-720.0, 720.0, 90.0],
    ] {
        let reference =
            create_polygon(&[box_ring(-180.0, -lat, 180.0, lat), hole.clone()], GEOJSON);
        let mut subdivided = box_ring(west, -lat, east, lat);
        subdivided.insert(2, [east, 3.0]);
        for mask in
            [list_orderings(&box_ring(west, -lat, east, lat)), list_orderings(&subdivided)].concat()
        {
            let shape = create_polygon(&[mask, hole.clone()], GEOJSON);
            assert_fill(&shape, [0.3, 0.7], [110.3, 20.1], &reference);
            for tolerance in [1.0, 1e-3] {
                assert_eq!(measure_stroked_meridians(&shape, tolerance), 40.0, "{shape:?}");
            }
        }
    }
}

#[test]
fn uncovered_ends_of_spiral_are_stroked() {
    let south_side = (0..=4).map(|step| [100.0 * f64::from(step), 10.0 * f64::from(step)]);
    let north_side = south_side.clone().rev().map(|[lon, lat]| [lon, lat + 5.0]);
    let spiral = create_polygon(&[south_side.chain(north_side).collect()], GEOJSON);
    assert_eq!(measure_stroked_meridians(&spiral, 0.01), 10.0);
}
