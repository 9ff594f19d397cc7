//! What is redrawn, by the counters, and that skipping the rest changes no image.

use std::time::Duration;

use geodrape::globe::ViewId;
use geodrape::{
    Color, Location, MemoryBudget, Meters, Pace, Renderer, Shape, ShapeId, Style, World,
};
use proptest::prelude::*;

use crate::fixture::*;

fn circle(lon: f64, lat: f64, radius: f64) -> Shape {
    Shape::circle(Location::clamped(lon, lat), Meters(radius)).unwrap()
}

/// 2,400 outlined circles that fill the view, with a renderer of their own.
fn create_dense_scene() -> (Fixture, Renderer, Vec<ShapeId>) {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 4e4));
    let style = Style::filled(Color::rgb(90, 90, 200)).with_stroke(white(1.0));
    let place = |index: i32| {
        circle(f64::from(index % 60 - 30) * 0.009, f64::from(index / 60 - 20) * 0.009, 450.0)
    };
    let ids = (0..2400).map(|index| fixture.shapes().insert(&place(index), &style)).collect();
    (fixture, Renderer::new().unwrap(), ids)
}

#[test]
fn unchanged_frame_redraws_and_triangulates_nothing() {
    let (mut fixture, mut renderer, _) = create_dense_scene();
    for pace in [Pace::Still, Pace::Moving] {
        let first = fixture.draw_with(&mut renderer, pace);
        let triangulations = fixture.shapes().triangulation_count();
        assert_eq!(fixture.draw_with(&mut renderer, pace), first);
        assert_eq!((fixture.stats.tiles_drawn, fixture.stats.uploaded_bytes), (0, 0));
        assert_eq!(fixture.shapes().triangulation_count(), triangulations);
    }
    fixture.look(camera(0.001, 0.001, 4e4).with_heading(0.5));
    fixture.draw_with(&mut renderer, Pace::Moving);
    assert_eq!(fixture.stats.tiles_drawn, 0);
}

#[test]
fn alternating_views_redraw_no_tiles() {
    let (mut fixture, mut renderer, _) = create_dense_scene();
    let cameras = [camera(0.0, 0.0, 4e4), camera(0.05, 0.0, 3e4).with_tilt(50.0)];
    let mut draw_views = || {
        [0, 1].map(|index| {
            fixture.map.select_view(ViewId(index));
            fixture.look(cameras[usize::from(index)]);
            let image = fixture.draw_with(&mut renderer, Pace::Still);
            (image, fixture.stats.tiles_drawn)
        })
    };
    let (first, second) = (draw_views(), draw_views());
    for ((first_image, first_count), (image, tile_count)) in first.into_iter().zip(second) {
        assert!(first_count > 0);
        assert_eq!(tile_count, 0);
        assert_eq!(image, first_image);
    }
}

#[test]
fn only_patches_with_shapes_have_tiles() {
    let (mut fixture, mut renderer) =
        (Fixture::new(camera(0.3, 0.3, 4e4)), Renderer::new().unwrap());
    fixture.draw_with(&mut renderer, Pace::Still);
    assert_eq!(fixture.stats.tiles_drawn, 0);
    fixture.shapes().insert(&circle(0.3, 0.3, 200.0), &Style::filled(Color::WHITE));
    fixture.draw_with(&mut renderer, Pace::Still);
    assert_eq!(fixture.stats.tiles_drawn, 1);
}

#[test]
fn edit_redraws_only_dirty_region() {
    let (mut fixture, mut renderer, ids) = create_dense_scene();
    fixture.draw_with(&mut renderer, Pace::Still);
    let whole = fixture.stats;
    fixture.shapes().replace(ids[1000], &circle(-0.1, 0.1, 450.0));
    fixture.draw_with(&mut renderer, Pace::Still);
    assert!(
        (1..=whole.tiles_drawn / 2).contains(&fixture.stats.tiles_drawn),
        "{:?} of {whole:?}",
        fixture.stats
    );
    assert!(
        fixture.stats.tile_triangles * 50 < whole.tile_triangles
            && fixture.stats.uploaded_bytes * 50 < whole.uploaded_bytes
    );
}

#[test]
fn moving_shape_updates_immediately_without_redrawing_neighbors() {
    let (mut fixture, mut renderer, ids) = create_dense_scene();
    fixture.shapes().restyle(ids[1200], &Style::filled(Color::rgb(255, 0, 0)));
    fixture.draw_with(&mut renderer, Pace::Still);
    for step in 0..8 {
        let lon = 0.05 + f64::from(step) * 0.001;
        fixture.shapes().replace(ids[1200], &circle(lon, -0.05, 3000.0));
        let image = fixture.draw_with(&mut renderer, Pace::Interactive(Duration::ZERO));
        let rim = fixture.pixel([lon + 0.025, -0.05]);
        assert_eq!(image.pixel(rim.x as u32, rim.y as u32), Color::rgb(255, 0, 0));
        assert!(step < 3 || fixture.stats.tile_triangles < 150, "step {step}: {:?}", fixture.stats);
    }
}

#[test]
fn ancestor_tile_is_fallback_when_over_time_budget() {
    let (mut fixture, mut renderer) =
        (Fixture::new(camera(5.0, 5.0, 4e5)), Renderer::new().unwrap());
    fixture.shapes().insert(&circle(5.0, 5.0, 1e6), &Style::filled(Color::WHITE));
    fixture.draw_with(&mut renderer, Pace::Still);
    fixture.look(camera(5.0, 5.0, 1.2e5));
    let hurried = Pace::Interactive(Duration::ZERO);
    let mut frames = 0;
    while !renderer.draw_and_wait(&mut fixture.map, &fixture.view, hurried).unwrap() {
        assert!(renderer.stats().tiles_drawn <= 1);
        assert_eq!(sum_coverage(&fixture.draw_with(&mut renderer, hurried)), 640.0 * 360.0);
        frames += 1;
        assert!(frames < 50);
    }
    assert!(frames >= 3);
}

#[test]
fn small_budget_lowers_detail_without_thrashing() {
    let view = |step: i32| {
        camera(f64::from(step), 0.0, 3e4).with_tilt(70.0).with_heading(f64::from(step) * 40.0)
    };
    let (mut fixture, mut renderer) = (
        Fixture::on(World::default(), Some(WavyTerrain(900.0, 2e4)), view(0), [1920, 1080]),
        Renderer::new().unwrap(),
    );
    fixture.map.set_budget(MemoryBudget { cpu: 9 << 20, gpu: 9 << 20 });
    fixture
        .shapes()
        .insert(&circle(0.0, 0.0, 5e6), &Style::filled(Color::rgba(255, 255, 255, 128)));
    for step in 0..5 {
        fixture.look(view(step));
        assert_eq!(fixture.draw_with(&mut renderer, Pace::Moving).pixel(960, 900).r, 128);
        assert!(
            fixture.stats.resident_bytes <= 9 << 20 && fixture.map.terrain().bytes() <= 9 << 20,
            "{:?}",
            fixture.stats
        );
        fixture.draw_with(&mut renderer, Pace::Moving);
        assert_eq!(fixture.stats.tiles_drawn, 0);
    }
}

#[test]
fn reused_render_bundle_matches_new_one() {
    for world in ["globe", "mercator"] {
        let view = |step: u32| camera(179.9 + f64::from(step) * 2e-4, 0.0, 3e4).with_tilt(50.0);
        let mut fixture =
            Fixture::on(world.parse().unwrap(), Some(WavyTerrain(900.0, 2e4)), view(0), SIZE);
        let style = Style::filled(Color::rgb(90, 90, 200)).with_stroke(white(2.0));
        let id = fixture.shapes().insert(&circle(179.95, 0.0, 9e3), &style);
        let (mut renderer, mut cached) = (Renderer::new().unwrap(), 0);
        for step in 0..16 {
            fixture.look(view(step));
            match step {
                6 => _ = fixture.shapes().replace(id, &circle(179.9, 0.0, 5e3)),
                11 => fixture.map.appearance.wireframe = Some(Color::WHITE),
                _ => {}
            }
            // The shared renderer draws another globe in between, so it lays each frame out anew.
            Fixture::new(view(0)).draw_at(Pace::Moving);
            let image = fixture.draw_with(&mut renderer, Pace::Moving);
            cached += usize::from(fixture.stats.uploaded_bytes == 0);
            assert!(image == fixture.draw_at(Pace::Moving), "{world}, step {step}");
        }
        assert!(cached >= 8, "{cached}");
    }
}

#[derive(Clone, Debug)]
enum Step {
    Add([f64; 3], Color),
    Move(usize, [f64; 3]),
    Restyle(usize, Color),
    Hide(usize, bool),
    Remove(usize),
    Fade(f32),
    Look([f64; 3], f64),
}

fn step() -> impl Strategy<Value = Step> {
    let place = || [179.0..181.0, 59.5..60.5, 1e3..6e4];
    let color = || any::<[u8; 4]>().prop_map(Color::from);
    prop_oneof![
        3 => (place(), color()).prop_map(|(place, color)| Step::Add(place, color)),
        4 => (0..2usize, place()).prop_map(|(index, place)| Step::Move(index, place)),
        1 => (0..6usize, color()).prop_map(|(index, color)| Step::Restyle(index, color)),
        1 => (0..6usize, any::<bool>()).prop_map(|(index, shows)| Step::Hide(index, shows)),
        1 => (0..6usize).prop_map(Step::Remove),
        1 => prop_oneof![Just(1.0f32), Just(0.0), 0.1..0.9f32].prop_map(Step::Fade),
        2 => (place(), 0.0..70.0).prop_map(|(place, tilt)| Step::Look(place, tilt)),
    ]
}

/// Runs `steps`, with a frame after each if there are `paces`, and returns the settled image.
fn play(steps: &[Step], paces: &[Pace]) -> geodrape::Image {
    let mut fixture = Fixture::on(
        World::default(),
        Some(WavyTerrain(900.0, 9e4)),
        camera(180.0, 60.0, 2e5),
        [320, 200],
    );
    let style = |color: Color| {
        Style::filled(color).with_stroke(geodrape::Stroke::new(
            Color::WHITE,
            geodrape::Width::Meters(f64::from(color.r) * 20.0),
        ))
    };
    let mut ids = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let id = |index: usize| ids.get(index).copied().unwrap_or_default();
        match *step {
            Step::Add([lon, lat, radius], color) => {
                ids.push(fixture.shapes().insert(&circle(lon, lat, radius), &style(color)))
            }
            Step::Move(index, [lon, lat, radius]) => {
                _ = fixture.shapes().replace(id(index), &circle(lon, lat, radius))
            }
            Step::Restyle(index, color) => _ = fixture.shapes().restyle(id(index), &style(color)),
            Step::Hide(index, shows) => _ = fixture.shapes().set_visible(id(index), shows),
            Step::Remove(index) => _ = fixture.shapes().remove(id(index)),
            Step::Fade(opacity) => fixture.map.layers_mut()[fixture.layer].opacity = opacity,
            Step::Look([lon, lat, range], tilt) => {
                fixture.look(camera(lon, lat, 1e5 + range * 3.0).with_tilt(tilt))
            }
        }
        if !paces.is_empty() {
            fixture.draw_at(paces[index % paces.len()]);
        }
    }
    fixture.draw()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 40, ..ProptestConfig::default() })]

    #[test]
    fn settled_image_is_independent_of_edit_and_camera_history(
        steps in prop::collection::vec(step(), 4..16),
        paces in prop::collection::vec(prop::sample::select(vec![Pace::Still, Pace::Moving, Pace::Interactive(Duration::ZERO)]), 1..3),
    ) {
        prop_assert!(difference(&play(&steps, &paces), &play(&steps, &[])) <= 1);
    }
}
