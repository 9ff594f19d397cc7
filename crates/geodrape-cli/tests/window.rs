//! Drives the real window on a virtual X display, and checks its pixels and the files that it saves.
#![cfg(all(target_os = "linux", feature = "window"))]

mod device;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;

const RED: Rgb<u8> = Rgb([255, 0, 0]);
const SEA: Rgb<u8> = Rgb([0, 24, 56]);
/// The map's part of a window of 960x600.
const MAP: [u32; 4] = [248, 46, 712, 526];
const VIEW: &str =
    "--plain --terrain none --imagery #001838 --size 960x600 --look-at 10,45 --range 40000";

fn survey() -> Value {
    let ring = [[9.97, 44.98], [10.03, 44.98], [10.03, 45.02], [9.97, 45.02], [9.97, 44.98]];
    json!({"type": "FeatureCollection", "features": [
        {"type": "Feature", "id": 7, "properties": {"name": "Plot", "fill": "#ff0000", "fill-opacity": 1, "stroke": "#ff0000", "tags": [1, {"a": null}]},
         "geometry": {"type": "Polygon", "coordinates": [ring]}},
        {"type": "Feature", "properties": {"name": "Far away"},
         "geometry": {"type": "LineString", "coordinates": [[0.1, 0.30000000000000004, 12.5], [1.0, 2.0, 3.0]]}},
    ]})
}

struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.0.id().to_string()).stderr(Stdio::null()).status();
        self.0.wait().unwrap();
    }
}

struct WindowFixture {
    window: Option<ChildGuard>,
    _server: ChildGuard,
    display: String,
    directory: TempDir,
}

impl WindowFixture {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -screen 0 960x600x24 -nolisten tcp -noreset -fbdir".split(' '))
            .arg(directory.path());
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = ChildGuard(
            server.expect("this needs Xvfb, xdotool and xclip, which `cargo xtask test` installs"),
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { window: None, _server: server, display: format!(":{}", number.trim()), directory }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.directory)
            .env("DISPLAY", &self.display)
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1");
        command
    }

    fn open(&mut self, file: &str) {
        self.xdotool("mousemove 100 500");
        let mut command = self.command(env!("CARGO_BIN_EXE_geodrape"));
        command
            .args(["view", file])
            .args(VIEW.split(' '))
            .stderr(fs::File::create(self.directory.path().join("log")).unwrap());
        self.window = Some(ChildGuard(command.spawn().unwrap()));
        self.until("the map shows", |fixture| fixture.count(SEA) > 10_000);
        self.xdotool("search --name Geodrape windowfocus --sync");
        self.settle();
    }

    fn xdotool(&self, words: &str) {
        assert!(
            self.command("xdotool").args(words.split(' ')).status().unwrap().success(),
            "{words}"
        );
    }

    /// Sends input, and waits until the window has done with it.
    fn act(&self, words: &str) {
        self.xdotool(words);
        self.settle();
    }

    fn click(&self, [x, y]: [i32; 2]) {
        self.act(&format!("mousemove {x} {y}"));
        self.act("click 1");
    }

    fn drag(&self, [x, y]: [i32; 2], [to_x, to_y]: [i32; 2]) {
        self.act(&format!("mousemove {x} {y} mousedown 1"));
        self.act(&format!(
            "mousemove {} {} mousemove {to_x} {to_y}",
            x.midpoint(to_x),
            y.midpoint(to_y)
        ));
        self.act("mouseup 1");
    }

    /// The window's time on the CPU, and whether any of its threads wants more.
    fn work(&self) -> Option<(u64, bool)> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.window.as_ref()?.0.id())).ok()?;
        let states =
            threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("stat")).ok());
        Some(states.fold((0, false), |(ticks, is_busy), state| {
            let fields = Vec::from_iter(state.rsplit(") ").next().unwrap().split(' '));
            (
                ticks
                    + fields[11..13].iter().map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>(),
                is_busy || matches!(fields[0], "R" | "D"),
            )
        }))
    }

    /// It returns only because an idle window uses no CPU.
    fn settle(&self) {
        self.until("the window goes idle", |fixture| {
            let before = fixture.work();
            (0..5).all(|_| {
                std::thread::sleep(Duration::from_millis(40));
                fixture.work() == before && before.is_none_or(|(_, is_busy)| !is_busy)
            })
        });
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            if start.elapsed() > Duration::from_secs(60) {
                self.keep("failed");
                panic!("still waiting until {what}; the window said: {}", self.read("log"));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Xvfb keeps its screen in a file, as an X window dump.
    fn screen(&self) -> RgbImage {
        let dump = fs::read(self.directory.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump[4 * index..][..4].try_into().unwrap());
        let (start, stride) = (field(0) + 12 * field(19), field(12));
        RgbImage::from_fn(field(4), field(5), |x, y| {
            Rgb([2, 1, 0].map(|byte| dump[(start + y * stride + 4 * x + byte) as usize]))
        })
    }

    fn keep(&self, name: &str) {
        if let Some(directory) = std::env::var_os("GEODRAPE_TEST_IMAGES") {
            self.screen()
                .save(std::path::Path::new(&directory).join(format!("window-{name}.png")))
                .unwrap();
        }
    }

    fn count(&self, color: Rgb<u8>) -> usize {
        self.screen().pixels().filter(|&&pixel| pixel == color).count()
    }

    /// The middle of what is red, and its width.
    fn plot(&self) -> ([i32; 2], i32) {
        let screen = self.screen();
        let red = || {
            screen
                .enumerate_pixels()
                .filter(|(x, _, pixel)| *x > MAP[0] && **pixel == RED)
                .map(|(x, y, _)| [x as i32, y as i32])
        };
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            [red().map(|at| at[axis]).min(), red().map(|at| at[axis]).max()]
                .map(Option::unwrap_or_default)
        });
        ([left.midpoint(right), top.midpoint(bottom)], right - left)
    }

    #[track_caller]
    fn expect_plot(&self, what: &str, (middle, width): ([i32; 2], i32)) {
        self.until(what, |fixture| {
            let ([x, y], across) = fixture.plot();
            (x - middle[0]).abs() <= 2 && (y - middle[1]).abs() <= 2 && (across - width).abs() <= 5
        });
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap_or_default()
    }

    fn has_closed(&self) -> bool {
        let state =
            fs::read_to_string(format!("/proc/{}/stat", self.window.as_ref().unwrap().0.id()))
                .unwrap();
        state.contains(") Z")
    }

    fn wait_for_close(&mut self) {
        self.until("it closes", Self::has_closed);
        assert!(self.window.as_mut().unwrap().0.wait().unwrap().success(), "{}", self.read("log"));
    }
}

#[test]
fn open_drag_zoom_click_edit_undo_save_and_reopen() {
    let mut fixture = WindowFixture::new();
    fs::write(fixture.directory.path().join("survey.geojson"), survey().to_string()).unwrap();
    fixture.open("survey.geojson");
    // It is 4,731 m wide. From 40 km, with a focal length of 635 pixels, a pixel is 63 m.
    fixture.expect_plot("the file shows", ([604, 309], 75));

    fixture.drag([500, 450], [400, 480]);
    fixture.expect_plot("the ground follows the drag", ([504, 339], 75));
    fixture.act("mousemove 504 339");
    fixture.until("hovering outlines it", |fixture| {
        fixture
            .screen()
            .enumerate_pixels()
            .filter(|(x, y, pixel)| {
                (400..600).contains(x)
                    && (280..400).contains(y)
                    && pixel.0.iter().all(|&channel| channel > 180)
            })
            .count()
            > 200
    });
    fixture.act("click 4");
    fixture.until("it grows", |fixture| fixture.plot().1 > 90);
    let width = fixture.plot().1 + 2;
    fixture.expect_plot("it grows about the pointer", ([504, 339], width));

    let card = |fixture: &WindowFixture| *fixture.screen().get_pixel(900, 130) != SEA;
    assert!(!card(&fixture));
    fixture.click([504, 339]);
    fixture.until("its properties show", card);

    fixture.act("key e");
    fixture.drag([504, 339], [444, 239]);
    fixture.expect_plot("the shape moves", ([444, 239], width));
    fixture.act("key ctrl+z");
    fixture.expect_plot("the move is undone", ([504, 339], width));
    fixture.act("key ctrl+y");
    fixture.expect_plot("the move is redone", ([444, 239], width));
    fixture.act("key 3");
    fixture.drag([560, 450], [610, 450]);
    fixture.keep("editing");

    fixture.act("key ctrl+q");
    fixture.until("it asks first", |fixture| fixture.count(SEA) == 0);
    fixture.keep("asking");
    fixture.act("key Escape");
    assert!(!fixture.has_closed());
    assert_eq!(fixture.read("survey.geojson"), survey().to_string());
    fixture.act("key ctrl+s");
    fixture.until("it is saved", |fixture| fixture.read("survey.geojson").contains("radius"));
    fixture.act("key ctrl+q");
    fixture.wait_for_close();

    let (saved, before) =
        (serde_json::from_str::<Value>(&fixture.read("survey.geojson")).unwrap(), survey());
    let [plot, far, circle] = &saved["features"].as_array().unwrap()[..] else { panic!("{saved}") };
    assert_eq!(
        (far, &plot["properties"], &plot["id"]),
        (&before["features"][1], &before["features"][0]["properties"], &json!(7))
    );
    let pixel = 4731.0 / f64::from(width);
    let radius = circle["properties"]["radius"].as_f64().unwrap();
    let north = (plot["geometry"]["coordinates"][0][0][1].as_f64().unwrap() - 44.98) * 111_130.0;
    assert!(
        (radius / pixel - 50.0).abs() < 2.0 && (north / pixel - 100.0).abs() < 4.0,
        "{radius} {north}"
    );

    fixture.open("survey.geojson");
    let shift = |pixels: f64| (pixels * pixel / 63.0).round() as i32;
    fixture.expect_plot("the saved file shows", ([604 - shift(60.0), 309 - shift(100.0)], 75));
}

#[test]
fn window_survives_invalid_file_saves_beside_csv_and_copies_command() {
    let mut fixture = WindowFixture::new();
    let table = "name,fill,fill-opacity,stroke,WKT\nPlot,#ff0000,1,#ff0000,\"POLYGON((9.97 44.98,10.03 44.98,10.03 45.02,9.97 45.02,9.97 44.98))\"\n";
    fs::write(fixture.directory.path().join("it's a $plot.csv"), table).unwrap();
    fs::write(fixture.directory.path().join("bad.geojson"), "{\"type\": \"Feat").unwrap();
    fixture.open("it's a $plot.csv");
    fixture.expect_plot("the file shows", ([604, 309], 75));
    let enter = |fixture: &WindowFixture, text: &str| {
        fixture.click([400, 23]);
        fixture.act(&format!("type {text}"));
        fixture.act("key Return");
    };
    enter(&fixture, "10.05,45,20000");
    fixture.expect_plot("it has flown there", ([479, 309], 150));

    fixture.act("key e");
    fixture.click([479, 309]);
    fixture.drag([479, 309], [479, 259]);
    fixture.act("key ctrl+s");
    fixture.until("it is saved as GeoJSON", |fixture| {
        fixture.read("it's a $plot.geojson").contains("Plot")
    });
    assert_eq!(fixture.read("it's a $plot.csv"), table);

    fixture.act("key shift+Up shift+Left");
    fixture.act("key Escape Escape mousemove 100 500 key ctrl+r");
    let copied =
        fixture.command("xclip").args(["-o", "-selection", "clipboard"]).output().unwrap().stdout;
    let script = String::from_utf8(copied).unwrap().replacen("geodrape", "\"$0\"", 1);
    assert!(
        fixture
            .command("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_geodrape")])
            .status()
            .unwrap()
            .success(),
        "{script}"
    );
    fixture.act("key ctrl+p");
    fixture.act("key Return");
    fixture.until("the picture is saved", |fixture| {
        fixture.read("log").is_empty() && fixture.directory.path().join("view-2.png").exists()
    });
    let [rendered, saved] = ["view.png", "view-2.png"]
        .map(|name| image::open(fixture.directory.path().join(name)).unwrap().into_rgb8());
    let shown =
        image::imageops::crop_imm(&fixture.screen(), MAP[0], MAP[1], MAP[2], MAP[3]).to_image();
    for other in [saved, shown] {
        let differing = rendered
            .pixels()
            .zip(other.pixels())
            .filter(|(a, b)| (**a == RED) != (**b == RED))
            .count();
        assert!(
            rendered.dimensions() == other.dimensions() && differing < 200,
            "{differing} differ for {script}"
        );
    }

    enter(&fixture, "bad.geojson");
    fixture.until("the error shows", |fixture| {
        fixture.read("log").contains("bad.geojson") && fixture.count(Rgb([255, 138, 128])) > 20
    });
    fixture.keep("error");
    fixture.act("key ctrl+q");
    fixture.wait_for_close();
}

#[test]
fn missing_display_error_suggests_render() {
    for display in ["", "not a display"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_geodrape"));
        let output = command
            .arg("view")
            .env("DISPLAY", display)
            .env_remove("WAYLAND_DISPLAY")
            .output()
            .unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1)
                && message.contains("display")
                && message.contains("geodrape render"),
            "{message}"
        );
    }
}
