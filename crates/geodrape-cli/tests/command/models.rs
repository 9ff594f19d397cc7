//! Models, alone and on the globe, as users ask for them.

use serde_json::json;

use crate::support::TestDirectory;

/// A red cube of side 100, which moves 100 along `x` each second.
const CUBE: &str = "#VRML V2.0 utf8
Viewpoint { description \"Front\" position 0 0 550 fieldOfView 0.927295 }
DEF Cube Transform { children Shape {
  appearance Appearance { material Material { diffuseColor 0 0 0 emissiveColor 1 0 0 } }
  geometry Box { size 100 100 100 } } }
DEF Clock TimeSensor { cycleInterval 10 loop TRUE }
DEF Path PositionInterpolator { key [0 1] keyValue [0 0 0, 1000 0 0] }
ROUTE Clock.fraction_changed TO Path.set_fraction ROUTE Path.value_changed TO Cube.translation
Sound {} Sound {}";
const BARE: &str = "--plain --terrain none --imagery #001838 --size 200x200 -o out.png";

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("cube.wrl", CUBE);
    directory
}

/// The left, top, right and bottom edges of the red pixels.
#[track_caller]
fn assert_red(options: &str, expected: [u32; 4]) {
    let directory = create_directory();
    let (_, messages) = directory.run_with_messages(&format!("render cube.wrl {BARE} {options}"));
    assert_eq!(messages, "geodrape: cube.wrl: skipped Sound nodes\n");
    let picture = directory.picture("out.png");
    let red = picture.enumerate_pixels().filter(|(_, _, pixel)| pixel[0] > 127);
    let found = red.fold([u32::MAX, u32::MAX, 0, 0], |[left, top, right, bottom], (x, y, _)| {
        [left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)]
    });
    assert!(
        (0..4).all(|side| found[side].abs_diff(expected[side]) <= 1),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn standalone_model_is_framed_and_animated() {
    assert_red("--heading 0 --tilt 90", [10, 10, 190, 190]);
    assert_red("--viewpoint Front", [80, 80, 120, 120]);
    assert_red("--viewpoint 0 --time 1", [117, 80, 160, 120]);
}

#[test]
fn placed_model_is_upright_at_its_location() {
    let above = "--look-at -70,60 --fov 90 --range 600";
    assert_red(&format!("--place -70,60 {above}"), [90, 90, 110, 110]);
    assert_red(&format!("--place -70,60,250 {above}"), [80, 80, 120, 120]);
    assert_red(&format!("--place -70,60 --time 2 {above}"), [125, 90, 150, 110]);
    assert_red(&format!("--place -70,60 --projection mercator {above}"), [90, 90, 110, 110]);
    assert_red(
        "--place -70,60 --look-at -70,60,0 --tilt 90 --fov 90 --range 300 --imagery none",
        [80, 60, 120, 100],
    );
}

#[test]
fn camera_for_model_on_steep_slope_is_above_terrain() {
    // The ground rises to the south, where the eye is, at 36 degrees.
    let directory = create_directory();
    let heights = [[0i16; 3], [4000; 3], [8000; 3]].map(|row| row.map(i16::to_be_bytes));
    directory.write("N00E000.hgt", heights.as_flattened().as_flattened());
    let render =
        format!("render cube.wrl {BARE} --terrain N00E000.hgt --exaggeration 10 --place 0.5,0.5");
    directory.run_with_messages(&render);
    assert_eq!(directory.picture("out.png")[(100, 90)].0, [255, 0, 0]);
    let (_, warnings) = directory.run_with_messages(&format!("{render} --tilt 70"));
    assert!(warnings.contains("lowered the tilt from 70 to "), "{warnings}");
    assert_eq!(directory.picture("out.png")[(100, 90)].0, [255, 0, 0]);
}

#[test]
fn info_describes_a_model() {
    let facts = create_directory().run_with_messages("info cube.wrl --json").0.remove(0);
    let found = ["kind", "format", "primitives", "box", "animations"].map(|name| &facts[name]);
    assert_eq!(
        json!(found),
        json!(["model", "vrml97", 1, [-50.0, -50.0, -50.0, 50.0, 50.0, 50.0], ["Clock"]])
    );
}

#[test]
fn model_text_is_centered_and_scaled_to_length() {
    let directory = TestDirectory::new();
    directory.write("word.wrl", "#VRML V2.0 utf8\nShape { geometry Text { string \"oxo\" length 8 fontStyle FontStyle { justify \"MIDDLE\" } } }");
    let facts = directory.run("info word.wrl --json").remove(0);
    let [left, bottom, right, top] = [0, 1, 3, 4].map(|at| facts["box"][at].as_f64().unwrap());
    assert!((-4.0..-3.6).contains(&left) && (3.6..4.0).contains(&right), "{facts}");
    assert!(bottom.abs() < 0.02 && (0.4..0.7).contains(&top), "{facts}");
}

#[test]
fn model_errors_name_their_cause() {
    let directory = create_directory();
    directory.write("bad.wrl", "#VRML V2.0 utf8\nBox }");
    for (arguments, cause) in [
        ("render cube.wrl -o out.svg", "SVG cannot show a model"),
        ("info bad.wrl", "bad.wrl: line 2, column 5: expected `{`, but found `}`"),
        ("render cube.wrl --look-at 1,2 -o out.png", "add --place LON,LAT"),
        ("render cube.wrl --animation Run -o out.png", r#"no animation "Run", only ["Clock"]"#),
    ] {
        let [_, messages] = directory.printed(arguments, 1);
        assert!(messages.contains(cause), "{messages}");
    }
}
