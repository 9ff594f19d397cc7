//! Grouping a Shapefile's rings into polygons.

use vector_io::ShapeOptions;
use vector_io::geo_math::Location;

use crate::support::read;

type Ring = Vec<[f64; 2]>;

/// Returns a closed box, which is clockwise if `west < east`.
fn create_box(west: f64, south: f64, east: f64, north: f64) -> Ring {
    vec![[west, south], [west, north], [east, north], [east, south], [west, south]]
}

fn reverse_ring(ring: &Ring) -> Ring {
    ring.iter().rev().copied().collect()
}

/// Returns a `.shp` file with one polygon record.
fn encode_shapefile(rings: &[Ring]) -> Vec<u8> {
    let points = rings.concat();
    let starts = (0..rings.len()).map(|index| rings[..index].iter().map(Vec::len).sum());
    let integers = [5].into_iter().chain([0; 8]).chain([rings.len(), points.len()]).chain(starts);
    let mut record = Vec::from_iter(integers.flat_map(|value| (value as u32).to_le_bytes()));
    record.extend(points.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
    let word_count = record.len() as u32 / 2;
    let mut header = [0; 27];
    (header[0], header[6], header[25], header[26]) = (9994, 54 + word_count, 1, word_count);
    [header.map(u32::to_be_bytes).as_flattened(), &record].concat()
}

/// Asserts that `rings`, in their order and in reverse, fill each of `inside` and none of `outside`.
#[track_caller]
fn assert_fill(rings: &[Ring], inside: &[[f64; 2]], outside: &[[f64; 2]]) {
    for rings in [rings.to_vec(), rings.iter().rev().cloned().collect()] {
        let dataset = read(encode_shapefile(&rings));
        let shapes = dataset.shapes(&ShapeOptions::default());
        let shape = shapes.iter_shapes(0).next().unwrap().to_shape().unwrap();
        for point in inside.iter().chain(outside) {
            let is_filled = shape.contains(Location::clamped(point[0], point[1]));
            assert_eq!(is_filled, inside.contains(point), "{point:?} in {rings:?}");
        }
    }
}

#[test]
fn hole_that_crosses_its_outer_ring_is_not_filled() {
    let outer = create_box(10.0, 50.0, 10.04, 50.04);
    let one_vertex_outside = vec![
        [10.040_014, 50.02],
        [10.03, 50.03],
        [10.02, 50.02],
        [10.03, 50.01],
        [10.040_014, 50.02],
    ];
    let one_side_outside = reverse_ring(&create_box(10.02, 50.01, 10.0401, 50.03));
    let three_sides_outside = reverse_ring(&create_box(10.015, 49.9999, 10.0401, 50.0401));
    let neighbor = create_box(10.04, 50.0, 10.07, 50.04);
    for hole in [one_vertex_outside, one_side_outside, three_sides_outside] {
        assert_fill(&[outer.clone(), hole.clone()], &[[10.01, 50.01]], &[[10.03, 50.02]]);
        let rings = [outer.clone(), neighbor.clone(), hole];
        assert_fill(&rings, &[[10.01, 50.01], [10.05, 50.02]], &[[10.03, 50.02]]);
    }
}

#[test]
fn hole_that_leaves_concave_outer_ring_within_its_bounds_is_not_filled() {
    let outer =
        vec![[0.0, 0.0], [0.0, 9.0], [4.0, 9.0], [4.0, 4.0], [9.0, 4.0], [9.0, 0.0], [0.0, 0.0]];
    let hole =
        vec![[4.001, 5.0], [4.001, 6.0], [4.001, 7.0], [4.001, 8.0], [2.0, 6.0], [4.001, 5.0]];
    assert_fill(&[outer.clone(), hole], &[[1.0, 1.0]], &[[3.5, 6.0]]);
    // A counter-clockwise ring that is mostly outside is an island with the wrong winding.
    let island = reverse_ring(&create_box(3.99, 5.0, 8.0, 8.0));
    assert_fill(&[outer, island], &[[1.0, 1.0], [6.0, 6.0]], &[[6.0, 4.5]]);
}

#[test]
fn island_in_hole_keeps_its_own_hole() {
    let rings = [9.0, 7.0, 5.0, 3.0].map(|size| create_box(-size, -size, size, size));
    let rings =
        [rings[0].clone(), reverse_ring(&rings[1]), rings[2].clone(), reverse_ring(&rings[3])];
    assert_fill(&rings, &[[8.0, 0.0], [4.0, 0.0]], &[[6.0, 0.0], [0.0, 0.0]]);
}

#[test]
fn rings_across_antimeridian_nest_in_any_winding() {
    let footprint = create_box(170.0, 48.0, -168.0, 62.0);
    for footprint in [reverse_ring(&footprint), footprint] {
        let mask = create_box(-180.0, -90.0, 180.0, 90.0);
        assert_fill(&[mask, footprint.clone()], &[[0.0, 55.0]], &[[179.0, 55.0], [-175.0, 55.0]]);
        let hole = reverse_ring(&create_box(-176.0, 54.0, -174.0, 56.0));
        let island = create_box(20.0, 50.0, 21.0, 51.0);
        let inside = [[179.0, 55.0], [20.5, 50.5]];
        assert_fill(&[footprint, hole, island], &inside, &[[-175.0, 55.0], [0.0, 55.0]]);
    }
}
