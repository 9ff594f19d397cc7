//! The scene `above`: world copies, placemarks, labels, models and volumes, each compared with
//! terrain alone from the same cameras.
//!
//! The camera moves in every frame. Each camera path is rendered once untimed, to load the terrain.

use std::sync::Arc;
use std::time::Instant;

use geodrape::draw::Material;
use geodrape::globe::{Altitude, Extrusion, Label, Placemark, ScreenThing};
use geodrape::scene::{Anchor, Geometry, Node};
use geodrape::{
    Color, Error, Layer, Location, LookAt, Map, Meters, Pace, Rect, Renderer, Shape, Stroke, Style,
    Width, World,
};

use crate::device::FORMAT;
use crate::report::{elapsed_ms, mean, percentile};

/// The image size for flat maps. Three world copies fill it, and so cover as many pixels as one.
const FLAT_IMAGE_SIZE: [u32; 2] = [2160, 360];
const FRAME_COUNT: u32 = 20;

pub(crate) fn run(size: [u32; 2]) -> Result<(), Error> {
    let mut renderer = Renderer::new()?;
    let mut measure_path = |map: &mut Map, cameras: &[LookAt]| {
        let size = if map.world().is_flat() { FLAT_IMAGE_SIZE } else { size };
        measure_path(map, &mut renderer, cameras, size)
    };
    let pan_path = |lon: f64, lat: f64, range: f64, tilt: f64| {
        let location = move |frame| Location::clamped(lon + f64::from(frame) * range * 2e-8, lat);
        Vec::from_iter(
            (0..FRAME_COUNT)
                .map(|frame| LookAt::new(location(frame), Meters(range)).with_tilt(tilt)),
        )
    };
    let print_row = |name: &str, [baseline, ..]: [f64; 3], [total, submit, mean]: [f64; 3]| {
        let ratio = total / baseline;
        println!(
            "{name:<44}{total:>8.1} ms against{baseline:>6.1} ms{ratio:>7.2}x, submit{submit:>6.2} ms, mean{mean:>6.2}"
        );
    };

    let mut map = Map::earth();
    map.add_showcase(size)?;
    map.set_world(World::flat(geodrape::math::projection::Equirectangular));
    let [one_world, three_worlds] = [180.0, 540.0].map(|half_width| {
        let rect = |frame| {
            Rect::new(f64::from(frame) - half_width, -1.0, f64::from(frame) + half_width, 1.0)
        };
        Vec::from_iter((0..FRAME_COUNT).map(|frame| {
            LookAt::default().fit_rect(rect(frame), map.world(), FLAT_IMAGE_SIZE, 1.0)
        }))
    });
    print_row(
        "three worlds, against one",
        measure_path(&mut map, &one_world)?,
        measure_path(&mut map, &three_worlds)?,
    );

    let (mut map, cameras) = (Map::earth(), pan_path(86.0, 27.0, 6e5, 65.0));
    let baseline = measure_path(&mut map, &cameras)?;
    map.add_showcase(size)?;
    for overlay in [ScreenThing::Compass, ScreenThing::ScaleBar, ScreenThing::Readout] {
        map.screen.add(overlay);
    }
    print_row("the showcase with overlays, tilted", baseline, measure_path(&mut map, &cameras)?);

    for (view, cameras) in [("globe", pan_path(10.0, 30.0, 1.2e7, 0.0)), ("tilted", cameras)] {
        let mut map = Map::earth();
        let baseline = measure_path(&mut map, &cameras)?;
        for (name, count, label_interval) in
            [("100,000 placemarks", 100_000, 10), ("10,000 labels", 10_000, 1)]
        {
            let layer = map.layers_mut().push(create_placemarks(count, label_interval));
            print_row(&format!("{name}, {view}"), baseline, measure_path(&mut map, &cameras)?);
            map.layers_mut().remove(layer);
        }
    }

    for (view, cameras) in
        [("continent", pan_path(20.0, 5.0, 6e6, 0.0)), ("tilted", pan_path(20.0, 0.0, 6e5, 60.0))]
    {
        let mut map = Map::earth();
        let baseline = measure_path(&mut map, &cameras)?;
        let layer = map.layers_mut().push(create_volumes(5_000)?);
        print_row(&format!("5,000 volumes, {view}"), baseline, measure_path(&mut map, &cameras)?);
        map.layers_mut().remove(layer);
        add_models(&mut map, 5_000)?;
        print_row(&format!("5,000 models, {view}"), baseline, measure_path(&mut map, &cameras)?);
    }
    Ok(())
}

/// Renders `cameras` and returns, in milliseconds, the median frame time including the GPU, the median
/// submit time and the mean submit time.
fn measure_path(
    map: &mut Map,
    renderer: &mut Renderer,
    cameras: &[LookAt],
    size: [u32; 2],
) -> Result<[f64; 3], Error> {
    let (target, mut times) = (renderer.gpu().create_target(size, FORMAT), Vec::new());
    for camera in cameras.iter().chain(cameras) {
        let (view, start) = (map.view(camera, size)?, Instant::now());
        renderer.update(map, &view, Pace::Moving, &target, FORMAT)?;
        let submitted = elapsed_ms(start);
        renderer.gpu().wait_until_idle()?;
        times.push([elapsed_ms(start), submitted]);
    }
    let column = |index: usize| times[cameras.len()..].iter().map(move |time| time[index]);
    let statistics = [percentile(column(0), 50), percentile(column(1), 50), mean(column(1))];
    Ok(statistics.map(|statistic| statistic.unwrap_or(f64::NAN)))
}

/// Returns point `index` of a low-discrepancy sequence in the unit cube.
fn sample_unit_cube(index: u32) -> [f64; 3] {
    [0.819_172_513, 0.671_043_607, 0.549_700_478].map(|step| (f64::from(index) * step).fract())
}

/// Creates `count` discs distributed uniformly over the Earth. One in `label_interval` has a label.
fn create_placemarks(count: u32, label_interval: u32) -> Layer {
    let mut layer = Layer::new("placemarks");
    for index in 0..count {
        let [x, y, z] = sample_unit_cube(index);
        let location = Location::clamped(x * 360.0 - 180.0, (y * 2.0 - 1.0).asin().to_degrees());
        let label = (index % label_interval == 0)
            .then(|| Label::from(format!("Place {index}")).with_priority(z as f32));
        let disc = Placemark::at(location).with_disc(Color::rgb(255, (z * 255.0) as u8, 60), 6.0);
        layer.placemarks.insert(Placemark { label, ..disc });
    }
    layer
}

/// Returns a location in or near Africa, and a radius of 10 to 30 km.
fn sample_footprint(index: u32) -> (Location, Meters) {
    let [x, y, z] = sample_unit_cube(index);
    (Location::clamped(x * 50.0 - 5.0, y * 50.0 - 20.0), Meters(1e4 + z * 2e4))
}

/// Adds `count` cuboids anchored on the ground.
fn add_models(map: &mut Map, count: u32) -> Result<(), Error> {
    let (cuboid, material) = (Geometry::cuboid(2e4, 2e4, 2e4), Arc::new(Material::default()));
    for index in 0..count {
        let node = Node::default().with_shape(cuboid.clone(), material.clone());
        map.scene_mut()
            .add(None, node.with_anchor(Anchor::on_ground(sample_footprint(index).0)))?;
    }
    Ok(())
}

/// Creates `count` translucent, outlined airspace volumes. Half have their floor on the ground.
fn create_volumes(count: u32) -> Result<Layer, Error> {
    let (mut layer, blue) = (Layer::new("volumes"), Color::rgb(110, 200, 255));
    let style = Style::filled(blue.faded(0.25)).with_stroke(Stroke::new(blue, Width::Pixels(1.0)));
    for index in 0..count {
        let (location, radius) = sample_footprint(index);
        let (shape, floor) = match index % 2 {
            0 => (Shape::circle(location, radius)?, Altitude::GROUND),
            _ => (
                Shape::square(location, radius, Default::default())?,
                Altitude::AboveSea(Meters(3e3)),
            ),
        };
        let (id, ceiling) =
            (layer.shapes_mut().insert(&shape, &style), Altitude::AboveSea(Meters(6e3)));
        layer.extrude(id, Some(Extrusion::Volume { floor, ceiling }));
    }
    Ok(layer)
}
