//! `render` and `fly`.

use serde_json::json;

use crate::support::{BARE, BOXES, TestDirectory};

#[test]
fn plain_colors_are_exact_and_options_override_file_styles() {
    let directory = TestDirectory::new();
    directory.run(&format!("render boxes.geojson {BARE} --look-at 0,0 --range 12e6 -o own.png"));
    let picture = directory.picture("own.png");
    assert_eq!(
        [(80, 60), (60, 62), (120, 60), (0, 0)].map(|(x, y)| picture[(x, y)].0),
        [[0, 255, 0], [255, 0, 0], [0, 24, 56], [0, 0, 0]]
    );
    directory.run(&format!(
        "render boxes.geojson {BARE} --look-at -10,-5 --range 1e5 --fill #ffffff80 -o half.jpg"
    ));
    assert!(
        directory.picture("half.jpg")[(80, 60)]
            .0
            .iter()
            .zip([128, 140, 156])
            .all(|(got, expected)| got.abs_diff(expected) <= 2)
    );
}

#[test]
fn default_camera_frames_data() {
    let directory = TestDirectory::new();
    directory.run(&format!("render boxes.geojson {BARE} --stroke none -o framed.png"));
    let picture = directory.picture("framed.png");
    let is_red = |x| picture[(x, 80)].0 == [255, 0, 0];
    assert!(is_red(16) && is_red(144) && !is_red(2) && !is_red(157));
}

#[test]
fn fly_writes_frames_and_idle_camera_redraws_no_tile() {
    let directory = TestDirectory::new();
    let camera = |lon: f64| json!({"lon": lon, "lat": 0, "range": 4e6, "tilt": 20, "heading": 0});
    directory.write(
        "path.json",
        format!(
            "\u{feff}{}\r\n",
            json!({"cameras": [camera(-9.0), camera(0.0), camera(0.0), camera(0.0)]})
        ),
    );
    let frames =
        directory.run(&format!("fly boxes.geojson {BARE} --cameras path.json --stats -o frames"));
    assert_eq!(frames.len(), 4);
    assert!(
        frames[0]["tiles_drawn"].as_u64() > Some(0)
            && frames[0]["triangles"].as_u64() > Some(0)
            && frames[0]["ms"].is_f64()
    );
    for frame in &frames[2..] {
        assert_eq!(
            (&frame["tiles_drawn"], &frame["triangulations"]),
            (&json!(0), &frames[1]["triangulations"])
        );
    }
    directory.run(&format!(
        "render boxes.geojson {BARE} --look-at 0,0 --range 4e6 --tilt 20 -o still.png"
    ));
    assert_eq!(
        directory.picture("frames/00003.png")[(80, 60)],
        directory.picture("still.png")[(80, 60)]
    );
}

#[test]
fn terrarium_directory_provides_terrain() {
    let directory = TestDirectory::new();
    directory.save(
        "tiles/0/0/0.png",
        image::RgbImage::from_pixel(256, 256, image::Rgb([128 + 7, 208, 0])),
    );
    let terrain = "--terrain terrarium:tiles/{z}/{x}/{y}.png";
    assert_eq!(
        directory.run(&format!("pick boxes.geojson {terrain} --at 0,0"))[0]["height"],
        2000.0
    );
    // At 45 degrees, ground that is 2 km up hides sea level 2 km further north: across the box's edge.
    for (terrain, color) in [("--terrain none", [255, 0, 0]), (terrain, [0, 255, 0])] {
        directory.run(&format!("render boxes.geojson --plain --size 32x32 {terrain} --look-at 0,2.01,0 --range 9000 --tilt 45 --stroke none -o up.png"));
        assert_eq!(directory.picture("up.png")[(16, 16)].0, color);
    }
}

#[test]
fn invalid_input_prints_one_line_and_preserves_output() {
    let directory = TestDirectory::new();
    directory.write("empty.geojson", "");
    directory.write("cut.geojson", &BOXES[..200]);
    directory.write("out.png", "the old picture");
    for (file, cause) in
        [("missing.geojson", "such file"), ("empty.geojson", "empty"), ("cut.geojson", "line 3")]
    {
        let message = directory.run_expecting_error(&format!("render {file} -o out.png"), 1);
        assert!(message.contains(file) && message.contains(cause), "{message}");
    }
    assert_eq!(directory.read("out.png"), "the old picture");
    assert!(
        directory
            .run_expecting_error(&format!("render boxes.geojson {BARE} -o nowhere/out.png"), 1)
            .contains("nowhere/out.png")
    );
    directory.write("path.json", r#"{"cameras": [{"lon": 0, "lat": 95, "range": 1}]}"#);
    assert!(
        directory
            .run_expecting_error("fly --cameras path.json", 1)
            .contains("path.json: camera 0: latitude 95")
    );
}

#[test]
fn usage_error_exits_with_status_2() {
    let directory = TestDirectory::new();
    for options in [
        "--size 0x10",
        "--size 99999x99999",
        "--look-at 1",
        "--look-at 0,91",
        "--look-at 0,0,1e30",
        "--range -5",
        "--stroke-width 5km",
        "--fov 180",
        "--tilt nan",
        "--fill blurple",
        "--projection peters",
    ] {
        assert!(
            directory
                .run_expecting_error(&format!("render -o a.png {options}"), 2)
                .contains(options.split(' ').next().unwrap())
        );
    }
    assert!(directory.run_expecting_error("render -o a.bmp", 2).contains(".png"));
    assert!(directory.run_expecting_error("fly --cameras a.json --fov 400", 2).contains("--fov"));
}

#[test]
fn missing_adapter_has_install_hint_and_cpu_pick_works() {
    let directory = TestDirectory::new();
    let without =
        |arguments| directory.command(arguments).env("WGPU_BACKEND", "noop").output().unwrap();
    let refused = without("render boxes.geojson -o a.png");
    assert!(
        refused.status.code() == Some(1)
            && String::from_utf8(refused.stderr).unwrap().contains("mesa-vulkan-drivers")
    );
    assert!(without("pick boxes.geojson --at 0,0").status.success());
}

#[test]
fn extreme_cameras_render() {
    let directory = TestDirectory::new();
    for view in
        ["0,90 --range 10", "0,0 --range 3.8e8", "180,0 --range 0.01", "0,0 --range 9 --tilt 90"]
    {
        directory.run(&format!("render boxes.geojson {BARE} --look-at {view} -o odd.png"));
        assert_eq!(directory.picture("odd.png").dimensions(), (160, 120));
    }
}

#[test]
fn eye_below_terrain_is_rejected() {
    let directory = TestDirectory::new();
    directory.write(
        "path.json",
        r#"{"cameras": [{"lon": 87.5, "lat": 30.5, "height": 0, "range": 600}]}"#,
    );
    directory.write("N30E087.hgt", [2000i16.to_be_bytes(); 9].as_flattened());
    for (arguments, depth) in [
        ("render --terrain none --look-at 0,0,-500 --range 100 -o odd.png", "400.00"),
        ("render --projection mercator --look-at 0,0 --range 70 --tilt 180 -o odd.png", "70.00"),
        ("pick --terrain none --look-at 0,0,-500 --range 100 --pixel 1,1", "400.00"),
        (
            "fly --terrain N30E087.hgt --cameras path.json --stats -o .",
            "camera 0: the eye is 1400.00",
        ),
    ] {
        let message =
            directory.run_expecting_error(&format!("{arguments} --size 32x32 boxes.geojson"), 1);
        assert!(message.contains(&format!("{depth} m under the ground")), "{message}");
    }
    assert!(!directory.path("odd.png").exists() && !directory.path("00000.png").exists());
}

#[test]
fn unused_options_produce_warnings() {
    let directory = TestDirectory::new();
    directory
        .write("path.json", r#"{"cameras": [{"lon": 0, "lat": 0, "range": 1e6, "headng": 9}]}"#);
    for (arguments, said) in [
        ("fly --cameras path.json", "ignored \"headng\""),
        ("render --compass --title Hi -o a.png", "left out --compass, --title"),
    ] {
        assert!(
            directory
                .run_with_messages(&format!("{arguments} boxes.geojson {BARE}"))
                .1
                .contains(said)
        );
    }
    assert!(
        directory
            .run_expecting_error("render --imagery blurple -o a.png", 1)
            .contains("not a CSS colour")
    );
}

#[test]
fn output_cannot_overwrite_input() {
    let directory = TestDirectory::new();
    directory.save("a.png", image::RgbImage::new(4, 4));
    directory.write("a.pgw", "0.01\n0\n0\n-0.01\n10\n45\n");
    let original = std::fs::read(directory.path("a.png")).unwrap();
    for input in ["a.png", "imagery:./a.png", "--imagery a.png#opacity=0.5", "--logo a.png"] {
        assert!(
            directory
                .run_expecting_error(&format!("render {input} -o a.png"), 1)
                .contains("one of the inputs")
        );
    }
    assert_eq!(std::fs::read(directory.path("a.png")).unwrap(), original);
}

#[test]
fn svg_embeds_logo_and_omits_input_directory() {
    let directory = TestDirectory::new();
    directory.write("private/plots.geojson", BOXES);
    directory.save("logo.png", image::RgbImage::new(24, 10));
    directory.run(
        "render private/plots.geojson --terrain none --imagery navy --logo logo.png -o map.svg",
    );
    let svg = directory.read("map.svg");
    assert!(svg.contains("<title>plots.geojson</title>") && !svg.contains("private"));
    assert!(svg.contains(r#"width="24" height="10" href="data:image/png"#));
}

#[test]
fn svg_has_labels_and_legend_unless_plain() {
    let directory = TestDirectory::new();
    let svg = |options: &str| {
        directory.run(&format!(
            "render boxes.geojson --terrain none --imagery navy --fill @name {options} -o map.svg"
        ));
        directory.read("map.svg")
    };
    let counts = ["--compass", "--label @name", "--label @name --plain", "--no-legend"]
        .map(|options| svg(options).matches(">road</text>").count());
    assert_eq!(counts, [1, 2, 1, 0]);
    assert!(
        directory
            .run_expecting_error("render boxes.geojson --projection globe -o map.svg", 1)
            .contains("flat map")
    );
}
