//! Property tests of the meshes, culling and queries, on procedural terrain.

use std::collections::HashMap;
use std::sync::Arc;

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Angle, Ellipsoid, Ground, Location, Meters, Point, Ray, Rect, View, World};
use proptest::prelude::*;
use terrain_lod::{
    Cancel, Grid, HeightGrid, MemoryBudget, Source, SourceError, Stack, Strips, Terrain,
};

const EARTH: Ellipsoid = Ellipsoid::WGS84;

/// Returns a height from 0 to 4,000 m that is smooth across the poles and the antimeridian.
fn compute_hill_height(position: DVec2) -> f64 {
    let point = EARTH.to_cartesian(Location::clamped(position.x, position.y).at(Meters(0.0))).0;
    2000.0
        + 1500.0 * (point.dot(DVec3::new(1.0, 0.6, 0.8)) / 9e3).sin()
        + 500.0 * (point.dot(DVec3::new(-0.5, 1.0, 0.7)) / 2e3).cos()
}

struct Hills {
    /// Reads with a smaller grid spacing, in degrees, fail.
    min_spacing: f64,
}

impl Source<f32> for Hills {
    fn resolution(&self, _: Rect) -> Option<f64> {
        Some(1e-3)
    }

    fn read(&self, grid: &Grid, heights: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        if grid.spacing().y < self.min_spacing {
            return Err("resolution unavailable".into());
        }
        heights
            .iter_mut()
            .zip(grid.places())
            .for_each(|(height, position)| *height = compute_hill_height(position) as f32);
        Ok(())
    }
}

fn create_terrain(min_spacing: f64) -> Terrain {
    Terrain::new(
        World::default(),
        Stack {
            heights: vec![Arc::new(Hills { min_spacing })],
            shading: false,
            ..Stack::default()
        },
    )
}

fn create_view(location: Location, range: f64, tilt: f64, heading: f64) -> View {
    let frame = EARTH.local_frame(location.at(Meters(4100.0)));
    let horizontal = DVec3::new(heading.sin(), heading.cos(), 0.0);
    let forward = frame.to_world_vector(horizontal * tilt.sin() - DVec3::Z * tilt.cos());
    View::new(
        frame.origin - forward * range,
        forward,
        frame.to_world_vector(horizontal + DVec3::Z),
        Angle::from_degrees(45.0),
        [480, 320],
    )
}

/// If `is_large`, returns `view` centred in an image that uses large tiles; otherwise returns it
/// unchanged.
fn enlarge_if(view: View, is_large: bool) -> View {
    let fov = Angle::from_radians(2.0 * (500.0 / view.focal_length()).atan());
    if is_large {
        View::new(view.eye(), view.forward(), view.up(), fov, [1500, 1000])
    } else {
        view
    }
}

fn any_view() -> impl Strategy<Value = View> {
    let lon = prop_oneof![-180.0..180.0, Just(180.0)];
    let lat = prop_oneof![-90.0..90.0, 89.99..90.0, Just(-90.0)];
    (lon, lat, 2.0..7.5, 0.0..1.55, 0.0..6.3).prop_map(|(lon, lat, magnitude, tilt, heading)| {
        create_view(Location::clamped(lon, lat), 10f64.powf(magnitude), tilt, heading)
    })
}

fn sample_pixels() -> impl Iterator<Item = DVec2> {
    (0..144).map(|index| {
        DVec2::new(f64::from(index % 12) * 43.5 + 0.5, f64::from(index / 12) * 29.0 + 0.5)
    })
}

/// Returns the first intersection of `ray` with the analytic height function.
fn find_reference_hit(ray: Ray) -> Option<Point> {
    let (enter, exit) = EARTH.intersect_line(ray, Meters(4001.0))?;
    let mut distance = enter.max(0.0);
    while distance < exit {
        let position = EARTH.to_geodetic(ray.point_at(distance));
        let clearance = position.height.0 - compute_hill_height(position.location.degrees());
        if clearance < 0.01 {
            return Some(ray.point_at(distance));
        }
        distance += clearance * 0.6;
    }
    None
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn visible_edges_join_two_triangles(view in any_view(), is_large in prop::bool::weighted(0.25)) {
        let mut terrain = create_terrain(0.0);
        terrain.settle(&[enlarge_if(view, is_large)]).unwrap();
        let mut edges = HashMap::new();
        for mesh in terrain.patches().iter().map(|patch| &patch.mesh) {
            for triangle in mesh.indices.as_chunks::<3>().0 {
                let vertices = triangle.map(|index| mesh.vertices[index as usize].point());
                for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                    let [a, b] = [from, to].map(|index| (vertices[index].0 + 0.0).to_array().map(f64::to_bits));
                    edges.entry((a.min(b), a.max(b))).or_insert((0, vertices[from].lerp(vertices[to], 0.5))).0 += a.cmp(&b) as i32;
                }
            }
        }
        // An open edge must lie on the boundary of the selection: no patch is on its other side.
        for (_, midpoint) in edges.values().filter(|(balance, _)| *balance != 0) {
            let position = EARTH.to_geodetic(*midpoint).location.degrees();
            let is_covered = |position: DVec2| terrain.patches().iter().any(|patch| patch.id.rect().contains(Location::clamped(position.x, position.y).degrees()));
            let size = terrain.patches().iter().map(|patch| patch.id.rect()).filter(|rect| rect.expanded(rect.size() / 20.0).contains(position)).map(Rect::size).fold(DVec2::ZERO, DVec2::max);
            let probes = (1..40).flat_map(|k| [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y].map(|axis| position + axis * size / 20.0 * 0.7f64.powi(k)));
            prop_assert!(size == DVec2::ZERO || !probes.into_iter().all(is_covered), "a crack at {position}");
        }
    }

    #[test]
    fn rendered_terrain_matches_reference_ray_march(view in any_view(), is_large: bool) {
        let mut terrain = create_terrain(0.0);
        terrain.settle(&[enlarge_if(view, is_large)]).unwrap();
        let culler = Strips::new(&view, EARTH, [Meters(0.0), Meters(4000.0)]);
        for pixel in sample_pixels() {
            let Some(point) = find_reference_hit(view.ray(pixel)) else { continue };
            let geodetic = EARTH.to_geodetic(point);
            let position = geodetic.location.degrees();
            let is_in_bands = culler.may_be_visible(Rect { min: position, max: position }, [geodetic.height; 2]);
            prop_assert!(is_in_bands);
            prop_assert!(terrain.patches().iter().any(|patch| patch.id.rect().contains(position)));
            let frame = EARTH.local_frame(geodetic);
            let rendered = terrain.hit(Ray { origin: frame.origin + frame.up * 5e3, direction: -frame.up }).unwrap();
            let error = view.project(EARTH.to_cartesian(rendered)).unwrap().distance(pixel);
            // At long range the hills are finer than the height samples, so the error between
            // samples is unbounded.
            prop_assert!(error < 2.5 || point.distance(view.eye()) > 1e5, "{error} px");
        }
    }

    #[test]
    fn line_of_sight_ends_at_ray_hit(view in any_view()) {
        let mut terrain = create_terrain(0.0);
        terrain.settle(&[view]).unwrap();
        for ray in sample_pixels().map(|pixel| view.ray(pixel)) {
            let Some(distance) = terrain.find_hit_distance(ray) else {
                prop_assert!(EARTH.intersect_line(ray, Meters(0.0)).is_none_or(|(enter, _)| enter < 0.0));
                continue;
            };
            let [eye, before, behind] = [0.0, 0.99, 1.01].map(|fraction| EARTH.to_geodetic(ray.point_at(distance * fraction)));
            prop_assert!(terrain.has_line_of_sight(eye, before) && !terrain.has_line_of_sight(eye, behind));
        }
    }
}

#[test]
fn latitude_bands_cull_tiles_outside_view() {
    let culler = Strips::new(
        &create_view(Location::clamped(180.0, 40.0), 1e5, 0.0, 0.0),
        EARTH,
        [Meters(0.0); 2],
    );
    let is_visible = |lon: f64, lat: f64| {
        culler.may_be_visible(Rect::new(lon, lat, lon + 0.1, lat + 0.1), [Meters(0.0); 2])
    };
    assert!(is_visible(179.8, 40.0) && is_visible(-179.8, 40.0));
    assert!(!is_visible(175.0, 40.0) && !is_visible(179.8, 45.0) && !is_visible(0.0, 40.0));
}

#[test]
fn load_error_fails_blocking_update_and_falls_back_otherwise() {
    let (mut terrain, view) =
        (create_terrain(0.01), create_view(Location::default(), 2e4, 0.5, 0.0));
    assert_eq!(terrain.settle(&[view]).unwrap_err().to_string(), "resolution unavailable");
    while !terrain.is_complete() {
        terrain.update(&[view]);
    }
    assert!(terrain.failure().is_some());
    assert!(
        (terrain.height_at(Location::default()).0 - compute_hill_height(DVec2::ZERO)).abs() < 100.0
    );
}

#[test]
fn memory_usage_stays_within_small_budget() {
    let mut terrain = Terrain::new(
        World::default(),
        Stack { shading: true, ..create_terrain(0.0).sources().clone() },
    );
    terrain.set_budget(MemoryBudget { cpu: 10 << 20, gpu: 10 << 20 });
    for step in 0..8 {
        terrain
            .settle(&[create_view(Location::clamped(f64::from(step), 10.0), 5e3, 1.4, 0.0)])
            .unwrap();
        assert!(terrain.bytes() <= 10 << 20, "{} bytes", terrain.bytes());
        assert!(!terrain.patches().is_empty());
    }
}

#[test]
fn finest_source_has_priority_and_gaps_blend_smoothly() {
    let coarse = HeightGrid::new(Rect::new(-2.0, -2.0, 2.0, 2.0), [2, 2], vec![100.0; 4]).unwrap();
    let plateau =
        (0..101 * 101).map(|index| if index == 50 * 101 + 50 { f32::NAN } else { 600.0 }).collect();
    let fine = HeightGrid::new(Rect::new(0.0, 0.0, 0.1, 0.1), [101, 101], plateau).unwrap();
    let stack = Stack { heights: vec![Arc::new(fine), Arc::new(coarse)], ..Stack::default() };
    let path = [0.02, 0.05, 1.0, 3.0].map(|lon| Location::clamped(lon, 0.05));
    let heights = stack
        .profile(path)
        .unwrap()
        .into_iter()
        .map(|height| height.map(|height| height.0.round()));
    assert_eq!(Vec::from_iter(heights), [Some(600.0), Some(100.0), Some(100.0), None]);

    let get_height = |step: i32| {
        stack.read_rendered_height(Location::clamped(f64::from(step) * 1e-3, 0.05)).unwrap().0
    };
    assert!((get_height(50) - 600.0).abs() < 1.0 && (get_height(230) - 100.0).abs() < 1.0);
    assert!((0..230).all(|step| (get_height(step + 1) - get_height(step)).abs() < 60.0));
}

#[test]
fn lod_change_shifts_terrain_by_at_most_two_pixels() {
    let (mut terrain, mut max_shift, mut change_count) = (create_terrain(0.0), 0.0f64, 0);
    let (mut rendered, mut meshes) = (Vec::<Point>::new(), Vec::new());
    for step in 0..200 {
        let view = create_view(Location::clamped(10.0, 45.0), 6e4 * 0.98f64.powi(step), 1.1, 0.5);
        terrain.settle(&[view]).unwrap();
        // Compare the previous and the current frame's terrain, both projected with the current
        // view.
        for &before in &rendered {
            let up = EARTH.local_frame(EARTH.to_geodetic(before)).up;
            let current = terrain.hit(Ray { origin: before + up * 5e3, direction: -up });
            let current = current.and_then(|current| view.project(EARTH.to_cartesian(current)));
            let pixels =
                current.zip(view.project(before)).map(|(current, before)| current.distance(before));
            max_shift = max_shift.max(pixels.unwrap_or(0.0));
        }
        let hits = sample_pixels().filter_map(|pixel| terrain.hit(view.ray(pixel)));
        rendered = hits.map(|hit| EARTH.to_cartesian(hit)).collect();
        let current: Vec<_> =
            terrain.patches().iter().map(|patch| patch.mesh.indices.len()).collect();
        change_count += usize::from(std::mem::replace(&mut meshes, current) != meshes);
    }
    assert!(change_count > 50 && max_shift > 0.0, "{change_count} changes");
    assert!(max_shift <= 2.0, "{max_shift} px");
}

#[test]
fn heights_persist_across_tile_size_change() {
    let (location, mut terrain) = (Location::clamped(10.0, 45.0), create_terrain(0.0));
    let view = create_view(location, 2e4, 0.5, 0.0);
    terrain.settle(&[view]).unwrap();
    let before = terrain.height_at(location).0;
    terrain.update(&[enlarge_if(view, true)]);
    assert!(terrain.patches().iter().all(|patch| patch.id.size().texels() == 512));
    assert!((terrain.height_at(location).0 - before).abs() < 5.0, "{before}");

    let mut reference = Terrain::new(World::default(), terrain.sources().clone());
    let [resized, reference] = [&mut terrain, &mut reference].map(|terrain| {
        terrain.settle(&[enlarge_if(view, true)]).unwrap();
        Vec::from_iter(terrain.patches().iter().map(|patch| patch.mesh.clone()))
    });
    assert!(resized == reference);
}

fn collect_meshes(terrain: &Terrain) -> Vec<Arc<impl PartialEq + use<>>> {
    terrain.patches().iter().map(|patch| patch.mesh.clone()).collect()
}

fn assert_converges_to_new_terrain(terrain: &mut Terrain, view: View) {
    terrain.update(&[view]);
    while !terrain.is_complete() {
        terrain.update(&[view]);
    }
    let mut reference = Terrain::new(World::default(), terrain.sources().clone());
    reference.set_budget(terrain.budget());
    reference.settle(&[view]).unwrap();
    assert!(collect_meshes(terrain) == collect_meshes(&reference));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn reused_selection_covers_view_of_slow_camera(
        start in any_view(),
        direction in prop::array::uniform3(-1.0..1.0f64),
        rotation in prop::array::uniform2(-0.005..0.005f64),
    ) {
        let (mut terrain, mut view) = (create_terrain(0.0), start);
        terrain.settle(&[view]).unwrap();
        let nearest = terrain.patches()[0].metrics.distance;
        for _ in 0..24 {
            let eye = view.eye() + geo_math::Vector(DVec3::from(direction) * nearest * 0.003);
            let forward = view.forward() + view.right() * rotation[0] + view.up() * rotation[1];
            view = View::new(eye, forward, view.up(), Angle::from_degrees(45.0), view.size());
            terrain.follow(&[view]).unwrap();
            let border = (0..=40).map(|step| f64::from(step) / 40.0).flat_map(|t| [[t, 0.0], [t, 1.0], [0.0, t], [1.0, t]]);
            for point in border.filter_map(|position| find_reference_hit(view.ray(view.bounds().lerp(position.into())))) {
                let position = EARTH.to_geodetic(point).location.degrees();
                prop_assert!(terrain.patches().iter().any(|patch| patch.id.rect().contains(position)), "no patch at {position}");
            }
        }
        assert_converges_to_new_terrain(&mut terrain, view);
    }
}

#[test]
fn only_slow_camera_reuses_tile_selection() {
    let view_with_heading =
        |heading: f64| create_view(Location::clamped(10.0, 45.0), 2e4, 0.8, heading);
    let mut terrain = Terrain::new(World::default(), Stack::default());
    (0..80).for_each(|step| terrain.follow(&[view_with_heading(f64::from(step) * 1e-3)]).unwrap());
    assert!((8..=14).contains(&terrain.revision()), "{}", terrain.revision());
    assert!(!terrain.is_complete());
    terrain.follow(&[view_with_heading(1.0)]).unwrap();
    assert!(terrain.is_complete());
}

#[test]
fn reduced_detail_recovers_when_budget_allows() {
    let view_with_tilt = |tilt: f64| create_view(Location::clamped(10.0, 45.0), 2e4, tilt, 0.0);
    let mut terrain = create_terrain(0.0);
    terrain.set_budget(MemoryBudget { cpu: 9 << 20, gpu: 9 << 20 });
    let get_full_detail_metrics = |tilt: f64| {
        let mut unlimited = create_terrain(0.0);
        unlimited.settle(&[view_with_tilt(tilt)]).unwrap();
        unlimited.patches().iter().map(|patch| patch.metrics).collect::<Vec<_>>()
    };
    terrain.follow(&[view_with_tilt(1.4)]).unwrap();
    assert!(terrain.patches().len() < get_full_detail_metrics(1.4).len());
    assert_converges_to_new_terrain(&mut terrain, view_with_tilt(1.39));
    (0..14)
        .rev()
        .for_each(|step| terrain.follow(&[view_with_tilt(f64::from(step) * 0.1)]).unwrap());
    assert!(terrain.patches().iter().map(|patch| patch.metrics).eq(get_full_detail_metrics(0.0)));
    assert_converges_to_new_terrain(&mut terrain, view_with_tilt(0.0));
}

#[test]
fn default_budget_scales_with_image_size() {
    let view = create_view(Location::clamped(10.0, 45.0), 2e4, 0.0, 0.0);
    let view_with_size =
        |size| View::new(view.eye(), view.forward(), view.up(), Angle::from_degrees(45.0), size);
    let mut terrain = Terrain::new(World::default(), Stack::default());
    for (size, megabytes) in [([3840, 2160], 512), ([1920, 1080], 256), ([15_360, 8640], 1024)] {
        terrain.update(&[view_with_size(size)]);
        assert_eq!(terrain.budget().gpu >> 20, megabytes);
    }
    terrain.set_budget(MemoryBudget::default());
    terrain.update(&[view_with_size([3840, 2160])]);
    assert_eq!(terrain.budget().cpu >> 20, 256);
}
