//! The window on a device that has small limits and is lost, simulated by `vulkan_shim.rs`.

// Declared so that rustfmt and clippy check it.
mod vulkan_shim;

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::{ChildGuard, RED, VIEW, WindowFixture, survey};

/// Returns the path of the Vulkan loader that wgpu uses.
fn find_vulkan_loader() -> String {
    let _gpu = geodrape::Gpu::headless().unwrap();
    let mappings = fs::read_to_string("/proc/self/maps").unwrap();
    mappings.split_whitespace().find(|word| word.contains("/libvulkan.so")).unwrap().to_owned()
}

#[test]
fn window_opens_on_small_device_and_keeps_unsaved_edits_after_device_loss() {
    let mut fixture = WindowFixture::new();
    let directory = fixture.directory.path().to_owned();
    let mut compiler = Command::new("rustc");
    compiler.args(["--edition=2024", "--crate-type=cdylib", "tests/device/vulkan_shim.rs", "-o"]);
    assert!(compiler.arg(directory.join("libvulkan.so.1")).status().unwrap().success());
    fs::write(directory.join("survey.geojson"), survey().to_string()).unwrap();
    let mut command = fixture.command(env!("CARGO_BIN_EXE_geodrape"));
    command.args(["view", "survey.geojson"]).args(VIEW.split(' '));
    command.env("LD_LIBRARY_PATH", &directory).env("SHIM_LOADER", find_vulkan_loader());
    command.stderr(fs::File::create(directory.join("log")).unwrap());
    fixture.window = Some(ChildGuard(command.spawn().unwrap()));
    fixture.expect_plot("the file is drawn", ([604, 309], 75));

    fixture.act("search --name Geodrape windowfocus --sync");
    fixture.act("key e");
    fixture.click([604, 309]);
    fixture.drag([604, 309], [504, 209]);
    fixture.expect_plot("the shape is moved", ([504, 209], 75));

    // The first replacement device is refused, as during a driver reset.
    let triggers = ["refuse-device", "lose-device"].map(|name| directory.join(name));
    triggers.iter().for_each(|trigger| fs::write(trigger, "").unwrap());
    fixture.xdotool("mousemove 800 400");
    fixture.until("the window is closed after two failures", |fixture| {
        fixture.read("log").matches("reopening the window").count() >= 2 && fixture.count(RED) == 0
    });
    triggers.iter().rev().for_each(|trigger| fs::remove_file(trigger).unwrap());
    fixture.expect_plot("the moved shape is drawn again", ([504, 209], 75));
    fixture.keep("device-replaced");

    fixture.act("search --name Geodrape windowfocus --sync");
    fixture.act("key ctrl+z");
    fixture.expect_plot("the move is undone", ([604, 309], 75));
    fixture.act("key ctrl+y");
    fixture.act("key ctrl+s");
    let original = survey().to_string();
    fixture.until("the file is saved", |fixture| fixture.read("survey.geojson") != original);
    fixture.act("key ctrl+q");
    fixture.wait_for_close();
    let saved: Value = serde_json::from_str(&fixture.read("survey.geojson")).unwrap();
    let latitude = saved["features"][0]["geometry"]["coordinates"][0][0][1].as_f64().unwrap();
    // 100 pixels of 63 m each.
    assert!(((latitude - 44.98) * 111_130.0 - 6300.0).abs() < 200.0, "{latitude}");
    assert!(!fixture.read("log").contains("panicked"), "{}", fixture.read("log"));
}
