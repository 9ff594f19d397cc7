//! The planar triangulator.

use geo_math::{Rect, glam::DVec2};
use proptest::{collection::vec, prelude::*, sample::select};
use shape_tess::*;

use crate::support::*;

fn mesh(
    rings: &[Vec<[f64; 2]>],
    rule: FillRule,
    tessellator: Tessellator,
) -> Result<Mesh, ShapeError> {
    let ends = rings.iter().scan(0, |end, ring| {
        *end += ring.len() as u32;
        Some(*end)
    });
    let (offsets, mut mesh): (Vec<_>, _) = ([0].into_iter().chain(ends).collect(), Mesh::default());
    Triangulator::new(tessellator)
        .triangulate(&rings.concat(), &offsets, rule, &mut mesh)
        .map(|()| mesh)
}

fn edges(ring: &[[f64; 2]]) -> impl Iterator<Item = [DVec2; 2]> {
    (0..ring.len()).map(|index| [ring[index].into(), ring[(index + 1) % ring.len()].into()])
}

/// Computes the winding number by summing angles, independently of the triangulator.
fn is_inside(rings: &[Vec<[f64; 2]>], rule: FillRule, point: DVec2) -> bool {
    let angle =
        |[a, b]: [DVec2; 2]| (a - point).perp_dot(b - point).atan2((a - point).dot(b - point));
    let winding = |ring: &Vec<_>| {
        (edges(ring).map(angle).sum::<f64>() / std::f64::consts::TAU).round() as i32
    };
    let windings: Vec<_> = rings.iter().map(winding).collect();
    match rule {
        FillRule::NonZero => windings.iter().sum::<i32>() != 0,
        FillRule::EvenOdd => windings.iter().sum::<i32>() % 2 != 0,
        FillRule::Holes => windings[0] != 0 && windings[1..].iter().all(|&hole| hole == 0),
    }
}

fn assert_covers(
    rings: &[Vec<[f64; 2]>],
    rule: FillRule,
    mesh: &Mesh,
    spots: impl Iterator<Item = DVec2>,
    name: &str,
) {
    let bounds = Rect::from_points(rings.iter().flatten().map(|&point| point.into()));
    for point in spots.map(|spot| bounds.lerp(spot)) {
        if distance_to(rings.iter().flat_map(|ring| edges(ring)), point)
            > 1e-5 * bounds.size().length()
        {
            assert_eq!(
                count_covering_triangles(mesh.triangles(), point),
                usize::from(is_inside(rings, rule, point)),
                "{name} at {point}"
            );
        }
    }
}

fn cross(rings: &[Vec<[f64; 2]>]) -> bool {
    let all: Vec<_> = rings.iter().flat_map(|ring| edges(ring)).collect();
    let divides = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| {
        (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
    };
    (0..all.len()).any(|index| {
        all[..index].iter().any(|&other| divides(all[index], other) && divides(other, all[index]))
    })
}

fn scattered(count: u32) -> impl Iterator<Item = DVec2> {
    (1..=count).map(|index| {
        (DVec2::new(0.754_877_666_246_7, 0.569_840_290_998_1) * f64::from(index)).fract()
    })
}

proptest! {
    #![proptest_config(create_proptest_config(1500))]

    // A coarse lattice makes touching, overlapping and collinear edges common.
    #[test]
    fn arbitrary_rings_are_covered_once(
        rings in vec(vec((-5..=5, -5..=5), 0..12), 1..4),
        rule in select(vec![FillRule::NonZero, FillRule::EvenOdd, FillRule::Holes]),
        (scale, origin) in select(vec![(1.0, 0.0), (0.1, 0.0), (1e-6, 170.0), (1e9, -3e9)]),
    ) {
        let place = |&(x, y): &(i32, i32)| [x, y].map(|value| origin + scale * f64::from(value));
        let rings: Vec<Vec<_>> = rings.iter().map(|ring| ring.iter().map(place).collect()).collect();
        for &tessellator in TESSELLATORS {
            assert_covers(&rings, rule, &mesh(&rings, rule, tessellator).unwrap(), scattered(20), &format!("{tessellator:?}"));
        }
    }
}

#[test]
fn glu_fills_ring_that_aborts_raw_tessellator() {
    let rings =
        [vec![[0.0, 0.0], [-0.4, 0.0], [-0.3, -0.3], [-0.5, -0.3], [0.1, -0.1], [-0.2, -0.2]]];
    for &tessellator in TESSELLATORS {
        assert_covers(
            &rings,
            FillRule::NonZero,
            &mesh(&rings, FillRule::NonZero, tessellator).unwrap(),
            scattered(500),
            "ring",
        );
    }
}

#[test]
fn invalid_coordinate_error_has_ring_and_vertex_index() {
    for &tessellator in TESSELLATORS {
        let with = |value| {
            mesh(
                &[box_ring(0.0, 0.0, 9.0, 9.0), box_ring(1.0, 1.0, value, 2.0)],
                FillRule::Holes,
                tessellator,
            )
        };
        assert_eq!(with(f64::NAN), Err(ShapeError::NotFinite { ring: 1, vertex: 1 }));
        assert_eq!(with(1e200), Err(ShapeError::OutOfRange { ring: 1, vertex: 1, value: 1e200 }));
        assert_eq!(
            mesh(&[box_ring(0.0, 0.0, 1e-300, 1e-300)], FillRule::Holes, tessellator)
                .unwrap()
                .area(),
            0.0
        );
    }
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn earcut_fixtures_have_expected_area() {
    let directory = test_data("vector/earcut");
    let expected = read_json(&directory.join("expected.json"));
    let names = expected["triangles"].as_object().unwrap();
    assert_eq!(names.len(), 59);
    let mut measured = 0;
    for (name, triangles) in names {
        let rings = rings(&read_json(&directory.join(format!("{name}.json"))));
        let area = |ring: &Vec<_>| edges(ring).map(|[a, b]| a.perp_dot(b) / 2.0).sum::<f64>().abs();
        let nominal = area(&rings[0]) - rings[1..].iter().map(area).sum::<f64>();
        let length: f64 =
            rings.iter().flat_map(|ring| edges(ring)).map(|[a, b]| a.distance(b)).sum();
        let size =
            Rect::from_points(rings.iter().flatten().map(|&point| point.into())).size().length();
        // Rings that cross, or on which earcut records an error, do not enclose their nominal area.
        let valid = expected["errors"][name].as_f64().is_none_or(|error| error < 1e-10)
            && *triangles != 0
            && !cross(&rings);
        measured += usize::from(valid);
        for &tessellator in TESSELLATORS {
            let mesh = mesh(&rings, FillRule::Holes, tessellator).unwrap();
            assert_covers(&rings, FillRule::Holes, &mesh, scattered(150), name);
            if valid {
                let grid = if tessellator == Tessellator::Auto { 1e-9 } else { 1e-6 };
                assert!(
                    (mesh.area() - nominal).abs() <= grid * size * length,
                    "{name}: {} {nominal}",
                    mesh.area()
                );
            }
        }
    }
    assert!(measured >= 40, "{measured}");
}

#[test]
fn simple_ring_has_n_minus_two_triangles() {
    for count in 3..80 {
        let on_arc =
            |step: u32, turn: f64| DVec2::from_angle(turn * f64::from(step) / f64::from(count));
        let convex =
            (0..count).map(|step| on_arc(step, std::f64::consts::TAU).to_array()).collect();
        let bent = (0..count).map(|step| {
            on_arc(step.min(count - step), 9.0) * if 2 * step <= count { 2.0 } else { 1.0 }
        });
        for ring in [
            convex,
            create_noisy_ring(DVec2::ZERO, 1.0, count as usize),
            bent.map(|point| point.to_array()).collect(),
        ] {
            let rings = [ring];
            let mesh = mesh(&rings, FillRule::NonZero, Tessellator::Auto).unwrap();
            assert_covers(&rings, FillRule::NonZero, &mesh, scattered(100), "ring");
            assert!(cross(&rings) || mesh.triangles().count() == count as usize - 2, "{count}");
        }
    }
}

#[test]
fn tessellator_names_round_trip() {
    for &tessellator in TESSELLATORS {
        assert_eq!(tessellator.to_string().to_uppercase().parse(), Ok(tessellator));
    }
    assert!("earcut".parse::<Tessellator>().is_err());
}
