//! Runs Geodrape and its peers on the same scenes, sequentially.

mod ratios;

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::cli::PeerOptions;
use crate::install::CHROMIUM;
use crate::shell::{RunCommand, is_on_path, new_command};
use crate::{adapter, peer_harness, scenes};

pub(crate) fn compare(options: &PeerOptions) -> Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "the peers are measured only on Linux, where all can use Mesa"
    );
    if !is_on_path("chromium-browser") {
        CHROMIUM.ensure_installed("chromium")?;
    }
    let (harness, directory, scene_benchmark) =
        (peer_harness::ensure_installed()?, scenes::generate()?, adapter::build_scene_benchmark()?);
    let (mut rows, mut warnings, mut runs) = (Vec::new(), Vec::new(), Vec::new());
    for scene in options.scenes.iter().map(String::as_str) {
        let measure = |engine: &str, command: &mut std::process::Command| -> Result<Value> {
            eprintln!("{scene}: {engine}");
            // Forces Vulkan and OpenGL to use Mesa's software rasteriser, even if there is a GPU.
            command.env("VK_LOADER_DRIVERS_SELECT", "*lvp*").env("LIBGL_ALWAYS_SOFTWARE", "1");
            let mut run: Value = serde_json::from_str(&command.read_stdout()?)?;
            let renderer = run["renderer"].as_str().unwrap_or("llvmpipe");
            ensure!(
                renderer.contains("llvmpipe"),
                "{engine} rendered with {renderer}; expected llvmpipe"
            );
            (run["engine"], run["scene"]) = (engine.into(), scene.into());
            Ok(run)
        };
        let geodrape_run = measure(
            "geodrape",
            new_command(&scene_benchmark).arg(&directory).args([scene, "--json"]),
        )?;
        let measure_peer = |peer: &String| {
            let mut node = new_command("node");
            measure(
                peer,
                node.arg(harness.join("run.js")).arg(&directory).args([
                    scene,
                    peer,
                    &options.seconds.to_string(),
                ]),
            )
        };
        let peers = options.only.iter().map(measure_peer).collect::<Result<Vec<_>>>()?;
        rows.extend(ratios::compute_rows(&geodrape_run, &peers));
        warnings
            .extend(peers.iter().flat_map(|peer| ratios::collect_warnings(&geodrape_run, peer)));
        runs.extend([geodrape_run].into_iter().chain(peers));
    }
    let report = json!({ "ratios": rows.iter().map(ratios::Row::to_json).collect::<Value>(), "warnings": warnings, "runs": runs });
    fs::write(directory.join("peers.json"), report.to_string())?;
    if options.json {
        println!("{report}");
    } else {
        println!("{}", ratios::HEADER);
        rows.iter().for_each(|row| println!("{row}"));
        warnings.iter().for_each(|warning| println!("{warning}"));
    }
    eprintln!(
        "Every sample is in peers.json, and the images in SCENE.PEER.png, in {}",
        directory.display()
    );
    Ok(())
}
