//! Times whole scenes through the public API, each in a separate process to isolate its peak memory.
//! `cargo xtask bench scenes` generates the scenes and runs this program. It needs only the scene
//! directory, so both can be copied to another machine.
//!
//! `benches/peers/README.md` describes the method.

mod device;
mod drag;
mod harness;
mod host_pass;
mod imagery;
mod overlays;
mod report;
mod scene;
mod shapes;
mod timestamps;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use geodrape::{MemoryBudget, Pace};

use harness::Harness;
use report::Report;
use scene::Scene;

const DEFAULT_SCENES: &[&str] = &[
    "empty",
    "countries",
    "parcels",
    "moving",
    "descent",
    "turn",
    "lines",
    "flat",
    "drag",
    "photo-6k",
    "photo-60k",
    "above",
];
const SCALE_SCENES: &[&str] = &["polygons-100k", "polygons-1m", "ring-1m", "ring-10m"];

/// Times whole scenes.
#[derive(Parser)]
struct Options {
    /// The directory that `cargo xtask scenes` generates, or a copy of it
    scene_directory: PathBuf,
    /// The scenes to run. `scale` is 100,000 and 1,000,000 polygons and rings of 1 and 10 million vertices;
    /// `endurance` moves the camera and edits for 10,000 frames. The default is all other scenes
    scenes: Vec<String>,
    /// The image size
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = parse_size)]
    size: [u32; 2],
    /// Print every sample, as a line of JSON for each scene
    #[arg(long)]
    json: bool,
    /// Record GPU timestamps even on a software adapter
    #[arg(long)]
    timestamps: bool,
    /// Run only this scene, in this process, and print only its row
    #[arg(long, hide = true)]
    child: Option<String>,
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    let (width, height) =
        text.split_once('x').context("expected WIDTHxHEIGHT, such as 3840x2160")?;
    Ok([width.parse()?, height.parse()?])
}

fn main() -> Result<()> {
    // Raises glibc's trim threshold, as the `geodrape` command does.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    let options = Options::parse();
    match options.child.as_deref() {
        Some("above") => return Ok(overlays::run(options.size)?),
        Some(name) => return run_scene(name, &options),
        None => {}
    }
    let requested = options
        .scenes
        .iter()
        .flat_map(|name| if name == "scale" { SCALE_SCENES.into() } else { vec![&**name] });
    let names =
        if options.scenes.is_empty() { DEFAULT_SCENES.into() } else { Vec::from_iter(requested) };
    if !options.json {
        println!("{}", geodrape::Gpu::headless()?.adapter_info().name);
        report::print_header();
    }
    for name in names {
        let mut child = Command::new(std::env::current_exe()?);
        let status = child.args(std::env::args_os().skip(1)).args(["--child", name]).status()?;
        ensure!(status.success(), "the scene {name} failed");
    }
    eprintln!("The last frame of each scene is SCENE.png in {}", options.scene_directory.display());
    Ok(())
}

fn run_scene(name: &str, options: &Options) -> Result<()> {
    let imagery_size = name.strip_prefix("photo-");
    let stem = options.scene_directory.join(if ["endurance", "drag"].contains(&name) {
        "parcels"
    } else {
        name
    });
    let scene = match imagery_size {
        Some(_) => Scene::from_cameras(imagery::create_camera_path()),
        None => Scene::read(&stem.with_extension("json"))?,
    };
    let imagery =
        imagery_size.map(|side| imagery::create_tiled_source(if side == "60k" { 10 } else { 1 }));
    let mut harness = Harness::new(&scene, imagery, options)?;
    let mut report = Report::new(name, harness.renderer.gpu().adapter_info().name);
    if imagery_size.is_some() {
        harness.map.set_budget(MemoryBudget { cpu: 128 << 20, gpu: 128 << 20 });
        report.frames = harness.measure_path(&scene.cameras[1..])?;
        let cached_bytes = harness.map.terrain().bytes() + harness.renderer.stats().resident_bytes;
        ensure!(
            cached_bytes <= 256 << 20,
            "the caches use {cached_bytes} bytes; the budget is 256 MiB"
        );
    } else {
        let geojson = std::fs::read(stem.with_extension("geojson"))?;
        report.load_ms = Some(shapes::measure_load(&mut harness, geojson, &scene)?);
        match name {
            "endurance" => shapes::measure_endurance(&mut harness, &mut report)?,
            "drag" => drag::measure(&mut harness, &mut report)?,
            _ => shapes::measure(&mut harness, &scene, &mut report)?,
        }
    }
    let invalid_count = report.frames.iter().filter(|frame| !frame.is_valid).count();
    ensure!(
        invalid_count == 0 || name == "empty",
        "{invalid_count} frames were blank or unchanged"
    );
    report.peak_mb = report::read_memory_mb("VmHWM");

    // A tiny change of heading moves the camera without invalidating any tile.
    let (start, degrees) = (harness.camera, harness.camera.heading.degrees());
    let jittered_cameras =
        (1..=15).map(|step| start.with_heading(degrees + 1e-3 * f64::from(step)));
    report.cached = harness.measure_path(&Vec::from_iter(jittered_cameras))?;
    report.draw_calls = harness.renderer.stats().draw_calls;
    report.turning_ms = harness.measure_heading_sweep()?;
    report.gpu_ms = timestamps::time_frames(&mut harness, 15)?;
    report.print(options.json)?;

    let view = harness.view()?;
    let image = harness.renderer.render_view(&mut harness.map, &view, Pace::Moving)?;
    Ok(geodrape::save_image(&image, options.scene_directory.join(format!("{name}.png")))?)
}
