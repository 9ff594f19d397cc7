//! Placemarks and their labels.

use std::collections::{HashMap, HashSet};

use geodrape::globe::{Altitude, Graticule, Label, Placemark, PlacemarkId, SpriteOwner};
use geodrape::math::Ground;
use geodrape::math::glam::DVec2;
use geodrape::{Color, Image, Labels, Layer, Location, Meters, OpenOptions, Pace, Rect, World};

use crate::fixture::*;
use crate::maps::framed;

fn add(fixture: &mut Fixture, placemark: Placemark) -> PlacemarkId {
    fixture.map.layers_mut()[fixture.layer].placemarks.insert(placemark)
}

fn at(lon: f64, lat: f64) -> Placemark {
    Placemark::at(Location::clamped(lon, lat))
}

/// The text and the box of each label that showed.
fn labels(fixture: &Fixture) -> Vec<(String, Rect)> {
    let labels = fixture.map.placed().iter().filter_map(|placed| {
        let SpriteOwner::Label(layer, id) = placed.owner else { return None };
        Some((fixture.map.layers()[layer].placemarks.get(id)?.label.clone()?.text, placed.bounds))
    });
    labels.collect()
}

fn crowd(fixture: &mut Fixture) {
    for index in 0..2000 {
        let [lon, lat] =
            [0.754_877_666, 0.569_840_291].map(|step| (f64::from(index) * step).fract());
        let label = Label::from(format!("Place {index}")).with_priority((index % 3) as f32);
        add(
            fixture,
            at(lon * 20.0 - 10.0, lat * 12.0 - 6.0).with_disc(Color::WHITE, 4.0).with_label(label),
        );
    }
}

#[test]
fn symbols_render_in_every_world_copy() {
    let mut fixture = framed("equirectangular", Rect::new(-540.0, -90.0, 540.0, 90.0), [1080, 180]);
    let flag =
        Image::from_fn(
            40,
            20,
            |x, _| if x < 20 { Color::rgb(0, 255, 0) } else { Color::rgb(0, 0, 255) },
        );
    add(&mut fixture, at(100.0, 30.0).with_disc(Color::rgb(255, 0, 0), 12.0));
    add(&mut fixture, at(-60.0, -40.0).with_icon(flag, 20.0).with_label("Flag"));
    let image = fixture.draw();
    for copy in [0, 360, 720] {
        assert_eq!(image.pixel(copy + 280, 60), Color::rgb(255, 0, 0));
        let row = [109, 110, 119, 120, 129].map(|x| image.pixel(copy + x, 130).to_array());
        assert_eq!(
            row,
            [
                [0, 0, 0, 255],
                [0, 255, 0, 255],
                [0, 255, 0, 255],
                [0, 0, 255, 255],
                [0, 0, 255, 255]
            ]
        );
    }
    assert_near(
        sums(&rows(&image, 270..290, 50..70)).iter().sum(),
        25.0 * std::f64::consts::PI,
        1.0,
        "disc",
    );
    assert_eq!(labels(&fixture).len(), 3);
}

#[test]
fn label_has_halo_within_its_bounds() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e6));
    let mut label = Label::from("Ågy jø Þ");
    (label.style.size, label.style.halo) = (24, Color::rgb(255, 0, 0));
    add(&mut fixture, at(0.0, 0.0).with_label(label));
    let (image, bounds) = (fixture.draw(), labels(&fixture)[0].1);
    assert!(bounds.center().distance(DVec2::new(320.0, 180.0)) < 1.0);
    let [min, max] = [bounds.min, bounds.max].map(|corner| [corner.x as u32, corner.y as u32]);
    assert_near(
        sums(&rows(&image, min[0]..max[0], min[1]..max[1])).iter().sum(),
        sum_coverage(&image),
        1e-6,
        "box",
    );
    let letters = (1..639).flat_map(|x| (1..359).map(move |y| (x, y)));
    let letters = Vec::from_iter(letters.filter(|&(x, y)| image.pixel(x, y).g > 200));
    assert!(letters.len() > 200);
    for (x, y) in letters {
        assert!(
            [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
                .iter()
                .all(|&(x, y)| image.pixel(x, y).r > 250)
        );
    }
}

#[test]
fn labels_are_placed_by_priority_without_overlap() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1.5e6));
    crowd(&mut fixture);
    add(&mut fixture, at(0.0, 0.0).with_label(Label::from("Second").with_priority(8.0)));
    add(&mut fixture, at(0.0, 0.0).with_label(Label::from("First").with_priority(9.0)));
    fixture.draw();
    let shown = labels(&fixture);
    assert!(shown.len() > 50);
    assert!(
        shown.iter().any(|label| label.0 == "First")
            && shown.iter().all(|label| label.0 != "Second")
    );
    for (index, (_, bounds)) in shown.iter().enumerate() {
        let inner = bounds.expanded(DVec2::splat(-0.1));
        assert!(shown[..index].iter().all(|(_, other)| !inner.intersects(*other)));
    }
}

#[test]
fn label_layout_is_stable_under_jitter_and_cached_when_idle() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1.5e6));
    crowd(&mut fixture);
    fixture.draw();
    let (first, mut changes) = (labels(&fixture), HashMap::<String, u32>::new());
    let mut before = HashSet::<String>::from_iter(first.iter().map(|label| label.0.clone()));
    for frame in 0..30 {
        fixture.look(camera(
            0.02 * f64::from(frame).sin(),
            0.02 * f64::from(frame * 2).cos(),
            1.5e6,
        ));
        fixture.map.frame(&fixture.view, Pace::Moving).unwrap();
        let now = HashSet::from_iter(labels(&fixture).into_iter().map(|label| label.0));
        now.symmetric_difference(&before)
            .for_each(|text| *changes.entry(text.clone()).or_default() += 1);
        before = now;
    }
    assert!(changes.values().all(|&count| count <= 2), "{changes:?}");
    let placements = fixture.map.label_layout_count();
    fixture.draw_at(Pace::Moving);
    assert_eq!(fixture.map.label_layout_count(), placements);
    fixture.look(camera(0.0, 0.0, 1.5e6));
    fixture.draw();
    assert_eq!(
        HashSet::<String>::from_iter(labels(&fixture).into_iter().map(|label| label.0)),
        HashSet::from_iter(first.into_iter().map(|label| label.0))
    );
}

#[test]
fn horizon_occludes_low_placemarks() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 3e7));
    add(&mut fixture, at(70.0, 0.0).with_label("near"));
    add(&mut fixture, at(-100.0, 0.0).with_disc(Color::WHITE, 9.0).with_label("far"));
    add(
        &mut fixture,
        at(0.0, 90.0).with_altitude(Altitude::AboveSea(Meters(2e6))).with_label("high"),
    );
    fixture.draw();
    assert_eq!(Vec::from_iter(labels(&fixture).into_iter().map(|label| label.0)), ["near", "high"]);
    assert_eq!(fixture.map.placed().len(), 2);
}

#[test]
fn placemark_below_sea_level_is_not_occluded() {
    let mut fixture =
        Fixture::on(World::default(), Some(WavyTerrain(-400.0, 1e8)), camera(0.0, 0.0, 1e4), SIZE);
    let depth = -fixture.map.terrain().height_at(Location::clamped(0.0, 0.0)).0;
    assert!(depth > 200.0);
    // From a metre above the sea, whose own horizon is under 4 km away.
    fixture.look(camera(0.0, 0.0, (depth + 1.0) / 87f64.to_radians().cos()).with_tilt(87.0));
    add(&mut fixture, at(0.0, 0.1).with_disc(Color::WHITE, 9.0));
    fixture.draw();
    assert_eq!(fixture.map.placed().len(), 1);
}

#[test]
fn slow_camera_positions_symbols_and_converges_to_still_image() {
    let [mut moving, mut still] = [(); 2].map(|()| Fixture::new(camera(0.0, 0.0, 1e6)));
    [&mut moving, &mut still].into_iter().for_each(crowd);
    let symbols = |fixture: &Fixture| {
        let placed = fixture.map.placed().iter();
        let symbols = placed.filter(|placed| matches!(placed.owner, SpriteOwner::Symbol(..)));
        Vec::from_iter(symbols.map(|placed| placed.bounds))
    };
    let pace = Pace::Interactive(std::time::Duration::MAX);
    for frame in 0..60 {
        let step = f64::from(frame);
        let view = camera(0.04 * step, 0.0, 1e6 + 2e3 * step).with_heading(0.1 * step);
        for (fixture, pace) in [(&mut moving, pace), (&mut still, Pace::Still)] {
            fixture.look(view);
            fixture.map.frame(&fixture.view, pace).unwrap();
        }
        assert_eq!(symbols(&moving), symbols(&still), "{frame}");
        let shown = labels(&moving);
        assert!(shown.len() * 10 > labels(&still).len() * 9, "{frame}");
        for (index, (_, bounds)) in shown.iter().enumerate() {
            let inner = bounds.expanded(DVec2::splat(-0.1));
            assert!(shown[..index].iter().all(|(_, other)| !inner.intersects(*other)));
        }
    }
    assert!(moving.map.needs_frame(&moving.view));
    assert!((0..3).any(|_| moving.map.frame(&moving.view, pace).unwrap().is_complete));
    assert_eq!(moving.draw(), still.draw());
}

#[test]
fn slow_camera_updates_terrain_occlusion() {
    let view = |tilt| camera(20.0, 0.0, 1.2e4).with_tilt(tilt);
    let mut fixture =
        Fixture::on(World::default(), Some(WavyTerrain(700.0, 4000.0)), view(78.0), SIZE);
    for step in 0..4000 {
        add(&mut fixture, at(20.0, f64::from(step) * 2.5e-5).with_disc(Color::WHITE, 5.0));
    }
    let mut counts = |pace| {
        Vec::from_iter((0..60).map(|frame| {
            fixture.look(view(78.0 - 0.004 * f64::from(frame)));
            fixture.map.frame(&fixture.view, pace).unwrap();
            fixture.map.placed().len()
        }))
    };
    let (still, moving) = (counts(Pace::Still), counts(Pace::Moving));
    assert!(still[59] > still[0] + 10, "{still:?}");
    for frame in 8..60 {
        assert!(still[frame - 8..=frame].contains(&moving[frame]), "{still:?} {moving:?}");
    }
}

#[test]
fn terrain_occludes_placemarks() {
    let view = camera(20.0, 0.0, 1.2e4).with_tilt(78.0);
    let mut fixture = Fixture::on(World::default(), Some(WavyTerrain(700.0, 4000.0)), view, SIZE);
    let places =
        Vec::from_iter((0..200).map(|step| Location::clamped(20.0, f64::from(step) * 5e-4)));
    let ids = Vec::from_iter(
        places
            .iter()
            .map(|&place| add(&mut fixture, Placemark::at(place).with_disc(Color::WHITE, 5.0))),
    );
    fixture.draw();
    let (world, terrain, mut counts) = (fixture.map.world(), fixture.map.terrain(), [0, 0]);
    for (place, id) in places.into_iter().zip(ids) {
        // How far the ground rises over the line of sight, found by walking along it.
        let (point, eye) =
            (world.to_cartesian(place.at(terrain.height_at(place))), fixture.view.eye());
        let walk = (2..100).map(|step| {
            world.to_geodetic(point + (eye - point) * (f64::from(step) / 100.0)).unwrap()
        });
        let rise =
            walk.map(|at| (terrain.height_at(at.location) - at.height).0).fold(f64::MIN, f64::max);
        if !(-10.0..200.0).contains(&rise) {
            let shows = fixture
                .map
                .placed()
                .iter()
                .any(|placed| placed.owner == SpriteOwner::Symbol(fixture.layer, id));
            assert_eq!(shows, rise < 0.0, "{place:?} {rise}");
            counts[usize::from(shows)] += 1;
        }
    }
    assert!(counts[0] > 10 && counts[1] > 10, "{counts:?}");
}

#[test]
fn file_labels_use_title_or_property_and_lie_inside_areas() {
    let text = r#"{"type": "Feature", "properties": {"title": "Bay", "depth": 12.5}, "geometry": {"type": "Polygon",
      "coordinates": [[[-6, -4], [6, -4], [6, 4], [3, 4], [3, -2], [-3, -2], [-3, 4], [-6, 4], [-6, -4]]]}}"#;
    for (choice, expected) in [(Labels::Titles, "Bay"), (Labels::Property("depth".into()), "12.5")]
    {
        let mut fixture = Fixture::new(camera(0.0, 0.0, 1.5e6));
        let dataset =
            geodrape::vector::read(text.as_bytes(), "bay.geojson", &Default::default()).unwrap();
        fixture
            .map
            .add_dataset(dataset, &OpenOptions { labels: choice, ..Default::default() })
            .unwrap();
        fixture.draw();
        let [(text, bounds)] = &labels(&fixture)[..] else { panic!() };
        let [lon, lat] = fixture.ground(bounds.center().into());
        assert_eq!(
            (
                text.as_str(),
                fixture.map.pick_location(Location::clamped(lon, lat), Meters(0.0)).len()
            ),
            (expected, 1)
        );
    }
}

#[test]
fn graticule_has_round_steps_and_correct_labels() {
    let mut fixture = framed("equirectangular", Rect::new(161.0, -9.0, 197.0, 9.0), [720, 360]);
    fixture.map.layers_mut().push(Layer::with_renderable("graticule", Graticule::default()));
    let image = fixture.draw();
    for (x, coverage) in (0..).zip(&rows(&image, 0..720, 20..21)[0]) {
        // A line every 5 degrees is one every 100 pixels, from longitude 165.
        assert_eq!(*coverage > 0.1, matches!(x % 100, 79 | 80), "{x}");
    }
    let middle =
        |name: &str| labels(&fixture).iter().find(|label| label.0 == name).unwrap().1.center();
    assert_near(middle("175°W").x, 480.0, 1.0, "a meridian");
    assert_near(middle("180°").x, 380.0, 1.0, "the antimeridian");
    assert_near(middle("5°S").y, 280.0, 1.0, "a parallel");
}

#[test]
fn dense_symbols_match_sparse_rendering() {
    let [few, many] = [0, 3000].map(|unseen| {
        let mut fixture = framed("equirectangular", Rect::new(-32.0, -18.0, 32.0, 18.0), SIZE);
        for (lon, lat) in [(-32.0, 18.0), (32.0, -18.0), (0.0, 0.0), (0.6, 0.3)] {
            add(
                &mut fixture,
                at(lon, lat).with_disc(Color::rgba(255, 160, 0, 180), 20.0).with_label("Here"),
            );
        }
        for _ in 0..unseen {
            add(&mut fixture, at(10.0, 10.0).with_disc(Color::TRANSPARENT, 4.0));
        }
        fixture.draw()
    });
    assert!(sum_coverage(&few) > 300.0 && difference(&few, &many) <= 2);
}

#[test]
fn culling_retains_every_visible_symbol() {
    let views = [(2e7, 0.0), (3e6, 60.0), (4e5, 80.0)];
    for (world, (range, tilt)) in
        ["globe", "mercator"].into_iter().flat_map(|world| views.map(|view| (world, view)))
    {
        let mut fixture = Fixture::on(
            world.parse().unwrap(),
            None,
            camera(175.0, 50.0, range).with_tilt(tilt),
            SIZE,
        );
        let mut expected = HashSet::new();
        for index in 0..40_000 {
            let [x, y] =
                [0.754_877_666, 0.569_840_291].map(|step| (f64::from(index) * step).fract());
            let placemark = at(x * 360.0 - 180.0, y * 160.0 - 80.0).with_disc(Color::WHITE, 20.0);
            let (world, view) = (fixture.map.world(), fixture.view);
            let ground = world.tangent_frame(placemark.location.at(Meters(0.0)));
            let shows = world.wrap_offsets(&view).any(|shift| {
                let point = ground.origin + geodrape::math::Vector::new(shift, 0.0, 0.0);
                let faces = (view.eye() - point).normalize_or_zero().dot(ground.up) > 1e-3;
                faces
                    && view
                        .project(point)
                        .is_some_and(|at| view.bounds().expanded(DVec2::splat(9.9)).contains(at))
            });
            let id = add(&mut fixture, placemark);
            expected.extend(shows.then_some(SpriteOwner::Symbol(fixture.layer, id)));
        }
        fixture.map.frame(&fixture.view, Pace::Still).unwrap();
        let placed = HashSet::from_iter(fixture.map.placed().iter().map(|placed| placed.owner));
        assert!(expected.len() > 20 && expected.is_subset(&placed), "{world} from {range}");
    }
}
