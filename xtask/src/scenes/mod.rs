//! Generates the benchmark scenes: `NAME.geojson`, `NAME.json` with the cameras, and the terrain.
//!
//! `benches/peers/README.md` describes the files. A change here, even to the order in which random
//! numbers are drawn, makes figures incomparable with earlier ones.

mod terrain;

use std::f64::consts::{PI, TAU};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::shell::target_dir;
use crate::world_atlas::{self, Ring, round_point};
use terrain::CENTER;

/// The center of the camera paths over the mountains.
const FOCUS: [f64; 2] = [CENTER[0], CENTER[1] - 0.05];
/// A camera range, in meters, at which the whole Earth is visible.
const ORBIT_RANGE: f64 = 18.5e6;

/// Generates the scenes if they are missing, and returns their directory.
pub(crate) fn generate() -> Result<PathBuf> {
    generate_if_missing("heights.json", "the scenes", |directory| {
        let mut random = Random(12345);
        let countries = write_countries(directory, &mut random)?;
        write_mountain_scenes(directory, &mut random)?;
        write_cache_miss_scenes(directory, countries, &mut random)?;
        terrain::write(directory)
    })
}

/// Generates all scenes, including the largest (about 750 MB), and returns their directory.
pub(crate) fn generate_large() -> Result<PathBuf> {
    generate()?;
    generate_if_missing("ring-10m.json", "the largest scenes", |directory| {
        let mut random = Random(54321);
        for (name, blocks) in [("polygons-100k", [10, 10]), ("polygons-1m", [40, 25])] {
            let description = json!({ "cameras": create_mountain_path() });
            write_scene(directory, name, generate_parcels(blocks, 1.0, &mut random), description)?;
        }
        for (name, vertex_count) in [("ring-1m", 1_000_000), ("ring-10m", 10_000_000)] {
            let description = json!({ "outline": outline(2), "cameras": create_globe_path() });
            write_scene(directory, name, [generate_island(vertex_count)], description)?;
        }
        Ok(())
    })
}

/// Calls `write` unless `last_file`, the last file that it creates, exists in the scene directory.
fn generate_if_missing(
    last_file: &str,
    label: &str,
    write: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let directory = target_dir().join("scenes");
    if !directory.join(last_file).exists() {
        eprintln!("Generating {label}.");
        fs::create_dir_all(&directory)?;
        write(&directory)?;
    }
    Ok(directory)
}

/// The Lehmer generator MINSTD.
struct Random(u64);

impl Random {
    fn next(&mut self) -> f64 {
        self.0 = self.0 * 48271 % 2_147_483_647;
        self.0 as f64 / 2_147_483_647.0
    }

    /// Returns a random color. It is never magenta, which marks the parcel to edit.
    fn color(&mut self) -> String {
        let [r, g, b] = [(); 3].map(|()| (80.0 + 176.0 * self.next()) as u8);
        format!("#{r:02x}{g:02x}{b:02x}")
    }
}

/// The members of a GeoJSON feature other than its id. They are stored as text, since some are very large.
#[derive(Clone)]
struct Feature(String);

impl Feature {
    fn new(kind: &str, coordinates: serde_json::Result<String>, properties: Value) -> Self {
        let coordinates = coordinates.expect("coordinates are serializable");
        let geometry = format!(r#"{{"type":"{kind}","coordinates":{coordinates}}}"#);
        Self(format!(r#""type":"Feature","properties":{properties},"geometry":{geometry}"#))
    }

    fn polygon(mut ring: Ring, color: &str) -> Self {
        ring.push(ring[0]);
        ring.iter_mut().for_each(|point| *point = round_point(*point, 7));
        Self::new("Polygon", serde_json::to_string(&[ring]), json!({ "color": color }))
    }

    fn with_id(&self, id: usize) -> String {
        format!(r#"{{{},"id":{id}}}"#, self.0)
    }
}

/// Returns a camera that looks at `[lon, lat]` at sea level.
fn camera([lon, lat]: [f64; 2], range: f64, tilt: f64, heading: f64) -> Value {
    // A focal length equal to the image's width, since one peer supports no other.
    let fov = 2.0 * (360.0f64 / 1280.0).atan().to_degrees();
    json!({ "lon": lon, "lat": lat, "height": 0, "range": range, "tilt": tilt, "heading": heading, "fov": fov })
}

fn create_camera_path(cameras: u32, camera_at: impl Fn(f64) -> Value) -> Value {
    (0..cameras).map(f64::from).map(camera_at).collect()
}

fn create_globe_path() -> Value {
    create_camera_path(60, |step| camera([15.0 + step, 20.0], ORBIT_RANGE, 0.0, 0.0))
}

/// Returns a camera path along a parallel. Otherwise MapLibre's zoom drifts, and it repaints every tile at every step.
fn create_mountain_path() -> Value {
    create_camera_path(60, |step| {
        camera([FOCUS[0] - 0.06 + 0.002 * step, FOCUS[1]], 40_000.0, 60.0, 0.0)
    })
}

fn outline(pixels: u32) -> Value {
    json!({ "width": pixels, "color": "#ffffff" })
}

fn write_scene(
    directory: &Path,
    name: &str,
    features: impl IntoIterator<Item = Feature>,
    mut description: Value,
) -> Result<()> {
    let mut file = BufWriter::new(File::create(directory.join(format!("{name}.geojson")))?);
    write!(file, r#"{{"type":"FeatureCollection","features":["#)?;
    for (id, feature) in features.into_iter().enumerate() {
        write!(file, "{}{}", if id == 0 { "" } else { "," }, feature.with_id(id))?;
    }
    write!(file, "]}}")?;
    file.flush()?;
    description["view"] =
        json!({ "width": 1280, "height": 720, "focalPx": 1280, "base": "#001838" });
    Ok(fs::write(directory.join(format!("{name}.json")), description.to_string())?)
}

fn write_countries(directory: &Path, random: &mut Random) -> Result<Vec<Feature>> {
    let (mut features, mut niger) = (Vec::new(), None);
    for mut country in world_atlas::load_countries("10m", -89.9)? {
        let properties = json!({ "name": country.name, "color": random.color() });
        country.polygons.iter_mut().flatten().flatten().for_each(|p| *p = round_point(*p, 7));
        niger = niger.or((country.name == "Niger").then_some(features.len()));
        if !country.polygons.is_empty() {
            features.push(Feature::new(
                "MultiPolygon",
                serde_json::to_string(&country.polygons),
                properties,
            ));
        }
    }
    let pick = json!({ "x": 640, "y": 360, "id": niger });
    let description =
        json!({ "outline": outline(2), "cameras": create_globe_path(), "pick": pick });
    write_scene(directory, "countries", features.clone(), description)?;
    Ok(features)
}

fn write_mountain_scenes(directory: &Path, random: &mut Random) -> Result<()> {
    let cameras = create_mountain_path();
    write_scene(directory, "empty", [], json!({ "cameras": cameras }))?;

    let vertex = |k: i32| {
        let (sin, cos) = (f64::from(k) * PI / 6.0).sin_cos();
        [FOCUS[0] + 0.008 * cos, FOCUS[1] + 0.0055 * sin]
    };
    let marker = Feature::polygon((0..12).map(vertex).collect(), "#ff00ff");
    for (name, blocks) in [("parcels", [10, 10]), ("parcels10k", [2, 5])] {
        let mut features = Vec::from_iter(generate_parcels(blocks, 1.0, random));
        features.pop();
        let feature: Value = serde_json::from_str(&marker.with_id(features.len()))?;
        features.push(marker.clone());
        let description =
            json!({ "cameras": cameras, "edit": { "feature": feature, "stepLon": 0.02 } });
        write_scene(directory, name, features, description)?;
    }
    // On frame f every polygon is shifted by radius * (cos, sin)(step * f) degrees.
    let motion = json!({ "radius": 0.01, "step": 0.2, "frames": 40 });
    let description = json!({ "cameras": [cameras[0]], "motion": motion });
    write_scene(directory, "moving", generate_parcels([1, 1], 1.0, random), description)
}

/// Writes the scenes whose camera paths cause many cache misses.
fn write_cache_miss_scenes(
    directory: &Path,
    countries: Vec<Feature>,
    random: &mut Random,
) -> Result<()> {
    let cameras = create_camera_path(41, |step| {
        let mut camera =
            camera(CENTER, ORBIT_RANGE * (300.0 / ORBIT_RANGE).powf(step / 40.0), 0.0, 0.0);
        camera["height"] = terrain::height(CENTER[0], CENTER[1]).into();
        camera
    });
    let features = countries.iter().cloned().chain(generate_parcels([2, 5], 0.1, random));
    write_scene(
        directory,
        "descent",
        features,
        json!({ "outline": outline(2), "cameras": cameras }),
    )?;

    let cameras = create_camera_path(37, |step| camera(CENTER, 20_000.0, 70.0, 10.0 * step));
    let description = json!({ "outline": outline(1), "cameras": cameras });
    write_scene(directory, "turn", generate_parcels([10, 10], 1.0, random), description)?;

    let cameras = create_camera_path(41, |step| {
        camera([FOCUS[0] - 0.2 + 0.01 * step, FOCUS[1]], 25_000.0, 45.0, 0.0)
    });
    write_scene(
        directory,
        "lines",
        generate_roads(random),
        json!({ "lineWidth": 2, "cameras": cameras }),
    )?;

    let cameras = create_camera_path(41, |step| {
        camera([(300.0 + 3.0 * step) % 360.0 - 180.0, 45.0], 9e6, 0.0, 0.0)
    });
    let description = json!({ "flat": true, "outline": outline(2), "cameras": cameras });
    write_scene(directory, "flat", countries, description)
}

/// Generates star-shaped polygons on a grid `degrees` wide, in blocks of 40 by 25, outermost first.
fn generate_parcels(
    [columns, rows]: [u32; 2],
    degrees: f64,
    random: &mut Random,
) -> impl Iterator<Item = Feature> {
    let cell = [degrees / f64::from(columns * 40), degrees / f64::from(rows * 25)];
    let mut blocks: Vec<[u32; 2]> =
        (0..columns * rows).map(|i| [i % columns, i / columns]).collect();
    let distance_from_center = |&[x, y]: &[u32; 2]| {
        (2 * x + 1).abs_diff(columns).pow(2) + (2 * y + 1).abs_diff(rows).pow(2)
    };
    blocks.sort_by_key(|block| std::cmp::Reverse(distance_from_center(block)));
    let cells = blocks
        .into_iter()
        .flat_map(|[x, y]| (0..1000).map(move |i| [x * 40 + i % 40, y * 25 + i / 40]));
    cells.map(move |position| {
        let [lon, lat] = [0, 1].map(|axis| {
            CENTER[axis] - degrees / 2.0 + (f64::from(position[axis]) + 0.5) * cell[axis]
        });
        let vertex_count = 6 + (random.next() * 15.0) as u32;
        let vertex = |k: u32| {
            let angle = TAU * (f64::from(k) + 0.8 * random.next()) / f64::from(vertex_count);
            let radius = 0.25 + 0.22 * random.next();
            [lon + radius * cell[0] * angle.cos(), lat + radius * cell[1] * angle.sin()]
        };
        let ring = (0..vertex_count).map(vertex).collect();
        Feature::polygon(ring, &random.color())
    })
}

/// Generates 200,000 roads of five points, between the junctions of a jittered grid one degree wide.
fn generate_roads(random: &mut Random) -> impl Iterator<Item = Feature> {
    const SIDE: usize = 317;
    let jitter = |position: [f64; 2], cells: f64, random: &mut Random| {
        position.map(|value| value + cells * (random.next() - 0.5))
    };
    let positions =
        (0..SIDE * SIDE).map(|index| [index % SIDE, index / SIDE].map(|count| count as f64));
    let junctions = Vec::from_iter(positions.map(|position| jitter(position, 0.6, random)));
    let roads = (0..SIDE * SIDE).flat_map(|index| [[index, index + 1], [index, index + SIDE]]);
    let roads = roads.filter(|&[from, to]| to < SIDE * SIDE && to % SIDE >= from % SIDE);
    roads.take(200_000).map(move |ends| {
        let [from, to] = ends.map(|index| junctions[index]);
        let points = [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction: f64| {
            let position = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * fraction);
            let position = jitter(position, fraction * (1.0 - fraction), random);
            round_point([0, 1].map(|axis| CENTER[axis] - 0.5 + position[axis] / SIDE as f64), 7)
        });
        Feature::new(
            "LineString",
            serde_json::to_string(&points),
            json!({ "color": random.color() }),
        )
    })
}

/// Generates one fractal ring about 30 degrees wide.
fn generate_island(vertex_count: u32) -> Feature {
    let vertex = |index: u32| {
        let angle = TAU * f64::from(index) / f64::from(vertex_count);
        let wave = |octave: u32| {
            (f64::from(3 << octave) * angle + f64::from(octave)).sin() / f64::from(1 << octave)
        };
        let radius = 15.0 + 3.0 * (0..20).map(wave).sum::<f64>();
        [45.0 + radius * angle.cos(), 20.0 + radius * angle.sin()]
    };
    Feature::polygon((0..vertex_count).map(vertex).collect(), "#e0b060")
}
