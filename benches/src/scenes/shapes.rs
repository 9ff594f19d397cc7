//! The vector scenes, with the motion, edit and pick that each scene description specifies.

use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use geodrape::math::glam::DVec2;
use geodrape::vector::{self, ColorSource, StyleOptions};
use geodrape::{
    Image, LayerId, Location, LookAt, Meters, OpenOptions, Opened, Shape, ShapeId, VectorFile,
    Width,
};

use crate::harness::Harness;
use crate::report::{Report, Sample, elapsed_ms, read_memory_mb};
use crate::scene::{Motion, Scene};

/// Returns the milliseconds from GeoJSON in memory to the first frame that renders it.
pub(crate) fn measure_load(harness: &mut Harness, geojson: Vec<u8>, scene: &Scene) -> Result<f64> {
    let parse_coloring =
        |text: &str| text.parse::<ColorSource>().map_err(|error| anyhow!("{error}"));
    let lines = scene.line_width.map(|width| ("@color", width));
    let stroke = scene.outline.as_ref().map(|outline| (&*outline.color, outline.width)).or(lines);
    let style = StyleOptions {
        fill: Some(parse_coloring("@color")?),
        stroke: Some(parse_coloring(stroke.map_or("none", |(color, _)| color))?),
        stroke_width: stroke.map(|(_, width)| Width::Pixels(width)),
        ..StyleOptions::default()
    };
    let options = OpenOptions { style, ..OpenOptions::default() };
    let frame = harness.measure_frame(|harness| {
        harness
            .map
            .add_dataset(vector::read(geojson, "scene.geojson", &options.read)?, &options)?;
        Ok(())
    })?;
    ensure!(
        frame.is_valid || get_vector_file(harness)?.dataset.is_empty(),
        "the shapes are not visible after loading"
    );
    Ok(frame.ms)
}

pub(crate) fn measure(harness: &mut Harness, scene: &Scene, report: &mut Report) -> Result<()> {
    report.frames = harness.measure_path(&scene.cameras[1..])?;
    let count = get_vector_file(harness)?.dataset.len();
    if let Some(Motion { radius, step, frames }) = scene.motion {
        let snapshots = (0..count)
            .map(|feature| RingSnapshot::from_feature(harness, feature))
            .collect::<Result<Vec<_>>>()?;
        for frame in 0..frames {
            let offset = DVec2::from_angle(step * f64::from(frame)) * radius;
            report.frames.push(harness.measure_frame(|harness| {
                snapshots.iter().try_for_each(|snapshot| snapshot.translate(harness, offset))
            })?);
        }
    }
    if scene.edit.is_some() || scene.pick.is_some() {
        harness.measure_path(&scene.cameras[..1])?;
    }
    if let Some(edit) = &scene.edit {
        let snapshot = RingSnapshot::from_feature(harness, count - 1)?;
        for direction in [1.0, -1.0, 1.0, -1.0, 1.0] {
            let before = find_marker(&harness.last_frame)?;
            report.edits.push(harness.measure_frame(|harness| {
                snapshot.translate(harness, DVec2::X * edit.step_lon * direction)
            })?);
            let moved = (find_marker(&harness.last_frame)?.x - before.x) * direction
                / f64::from(harness.size[1]);
            ensure!(moved > 20.0 / 720.0, "the edit did not move the marker");
        }
        report.picks = measure_picks(harness, find_marker(&harness.last_frame)?, count - 1)?;
    } else if let Some(expected) = &scene.pick {
        report.picks =
            measure_picks(harness, DVec2::from(harness.size.map(f64::from)) / 2.0, expected.id)?;
    } else {
        report.picks = measure_scattered_picks(harness)?;
    }
    Ok(())
}

/// Renders 10,000 frames, varying every camera parameter and moving a different parcel in each.
pub(crate) fn measure_endurance(harness: &mut Harness, report: &mut Report) -> Result<()> {
    let (count, start) = (get_vector_file(harness)?.dataset.len(), harness.camera);
    for frame in 1..=10_000 {
        let wave = |period: f64| (frame as f64 * std::f64::consts::TAU / period).sin();
        let camera = LookAt {
            location: Location::clamped(8.0 + 0.4 * wave(1700.0), 46.5 + 0.4 * wave(2300.0)),
            range: Meters(25_000.0 * 2f64.powf(wave(700.0))),
            ..start.with_heading(180.0 * wave(3100.0)).with_tilt(35.0 + 25.0 * wave(1100.0))
        };
        let snapshot = RingSnapshot::from_feature(harness, frame * 7919 % count)?;
        report.frames.push(harness.measure_frame(|harness| {
            harness.camera = camera;
            snapshot.translate(harness, DVec2::from_angle(frame as f64) * 5e-4)
        })?);
        report.resident_mb.extend((frame % 1000 == 0).then(|| read_memory_mb("VmRSS")).flatten());
    }
    Ok(())
}

pub(crate) fn get_vector_file(harness: &Harness) -> Result<&VectorFile> {
    match harness.map.files() {
        [Opened::Vector(file)] => Ok(file),
        _ => bail!("the scene is not loaded"),
    }
}

/// A copy of the coordinates of a feature that has a single ring.
struct RingSnapshot {
    layer: LayerId,
    id: ShapeId,
    ring: Vec<[f64; 2]>,
}

impl RingSnapshot {
    fn from_feature(harness: &Harness, feature: usize) -> Result<Self> {
        let VectorFile { layer, features, .. } = get_vector_file(harness)?;
        let id = features.shapes_of(feature)[0];
        let shape = harness.map.layers()[*layer].shapes().get(id).context("shape not found")?;
        Ok(Self { layer: *layer, id, ring: shape.coordinates.to_vec() })
    }

    fn translate(&self, harness: &mut Harness, offset: DVec2) -> Result<()> {
        let shape = Shape::polygon([self.ring.iter().map(|&point| DVec2::from(point) + offset)])?;
        let layer = harness.map.layers_mut().get_mut(self.layer).context("layer not found")?;
        layer.shapes_mut().replace(self.id, &shape);
        Ok(())
    }
}

/// Returns the centroid of the magenta pixels in `image`.
fn find_marker(image: &Image) -> Result<DVec2> {
    let pixels = (0u32..).zip(image.rgba().as_chunks().0);
    let magenta = pixels.filter(|&(_, &[r, g, b, _])| r > 220 && g < 40 && b > 220);
    let positions = Vec::from_iter(magenta.map(|(index, _)| {
        DVec2::new((index % image.width()).into(), (index / image.width()).into())
    }));
    ensure!(!positions.is_empty(), "the marker is not visible");
    Ok(positions.iter().sum::<DVec2>() / positions.len() as f64)
}

/// Times a pick at each of 7x3 pixels around `center`. Fails unless each hits `feature`.
fn measure_picks(harness: &mut Harness, center: DVec2, feature: usize) -> Result<Vec<Sample>> {
    let (view, map) = (harness.view()?, &mut harness.map);
    let time_pick = |index: i32| {
        let (pixel, start) =
            (center + DVec2::new((index % 7 - 3).into(), (index / 7 - 1).into()), Instant::now());
        let found =
            map.pick_pixel(&view, pixel, 0.0).hits.first().and_then(|&hit| map.feature_of(hit));
        let ms = elapsed_ms(start);
        ensure!(
            found == Some(feature),
            "expected the pick to hit feature {feature}, found {found:?}"
        );
        Ok(Sample { ms })
    };
    (0..21).map(time_pick).collect()
}

/// Times picks at up to 200 pixels that shapes cover, far apart so that each reads different data.
fn measure_scattered_picks(harness: &mut Harness) -> Result<Vec<Sample>> {
    let (view, [width, height]) = (harness.view()?, harness.size);
    let Harness { last_frame: image, map, .. } = harness;
    let pixels = (0..20_000).map(|index| [index * 389 % width, index * 211 % height]);
    let time_pick = |pixel: [u32; 2]| {
        let (pixel, start) = (DVec2::from(pixel.map(f64::from)) + 0.5, Instant::now());
        let has_hit = map.pick_pixel(&view, pixel, 0.0).top().is_some();
        let ms = elapsed_ms(start);
        // A shape may cover part of the pixel without covering its center.
        let has_hit = has_hit || map.pick_pixel(&view, pixel, 2.0).top().is_some();
        ensure!(has_hit, "a pick at {pixel} found nothing");
        Ok(Sample { ms })
    };
    pixels.filter(|&[x, y]| image.pixel(x, y).r > 64).take(200).map(time_pick).collect()
}
