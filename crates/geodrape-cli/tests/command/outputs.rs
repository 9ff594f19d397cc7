//! An output never replaces an input, and a failed or interrupted write loses nothing.

use std::fs;

use crate::support::{BARE, TestDirectory};

const OVERLAY: &str = "<kml><GroundOverlay><Icon><href>map.png</href></Icon><LatLonBox>\
    <north>1</north><south>0</south><east>1</east><west>0</west></LatLonBox></GroundOverlay></kml>";
const TEXTURED_MODEL: &str = "#VRML V2.0 utf8\nShape { geometry Box {} \
    appearance Appearance { texture ImageTexture { url \"map.png\" } } }";

#[test]
fn linked_files_and_tiles_are_not_overwritten() {
    let directory = TestDirectory::new();
    let image = image::RgbImage::from_pixel(8, 8, [200, 100, 40].into());
    for name in ["map.png", "frames/00001.png", "tiles/0/0/0.png", "tiles/1/1/1.png"] {
        directory.save(name, image.clone());
    }
    let expected = fs::read(directory.path("map.png")).unwrap();
    directory.write("map.kml", OVERLAY);
    directory.write("box.wrl", TEXTURED_MODEL);
    directory.write(
        "cameras.json",
        r#"{"cameras": [{"lon": 0, "lat": 0, "range": 1e6}, {"lon": 1, "lat": 0, "range": 1e6}]}"#,
    );
    for (arguments, input) in [
        ("render map.kml -o map.png", "map.png"),
        ("render box.wrl -o ./map.png", "map.png"),
        ("render box.wrl --place 0,0 -o tiles/../map.png", "map.png"),
        ("render boxes.geojson --logo map.png -o map.png", "map.png"),
        ("render tiles -o tiles/0/0/0.png", "tiles/0/0/0.png"),
        (
            "render boxes.geojson --imagery tiles/{z}/{x}/{y}.png -o tiles/1/1/1.png",
            "tiles/1/1/1.png",
        ),
        (
            "fly boxes.geojson --logo frames/00001.png --cameras cameras.json -o frames",
            "frames/00001.png",
        ),
    ] {
        let [_, message] =
            directory.printed(&format!("{arguments} --terrain none --size 32x32"), 1);
        assert!(message.contains("this is one of the inputs"), "{arguments}: {message}");
        assert_eq!(fs::read(directory.path(input)).unwrap(), expected, "{arguments}");
    }
}

#[test]
fn read_only_output_is_rejected() {
    let directory = TestDirectory::new();
    for (command, output) in [
        (format!("render boxes.geojson {BARE} -o"), "out.png"),
        ("convert boxes.geojson".into(), "out.geojson"),
    ] {
        directory.write(output, "old");
        let mut permissions = directory.path(output).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(directory.path(output), permissions).unwrap();
        assert!(
            directory.run_expecting_error(&format!("{command} {output}"), 1).contains("read-only")
        );
        assert_eq!(directory.read(output), "old");
    }
}

#[cfg(unix)]
#[test]
fn terminated_write_removes_temporary_file() {
    use std::os::unix::process::ExitStatusExt;

    let directory = TestDirectory::new();
    // Densifying these circles takes seconds, all of it while the temporary file exists.
    directory.write("circles.csv", format!("lon,lat,radius\n{}", "1,2,900000\n".repeat(5000)));
    directory.write("output/out.geojson", "old");
    let count_files = || fs::read_dir(directory.path("output")).unwrap().count();
    let mut child = directory.command("convert circles.csv output/out.geojson").spawn().unwrap();
    while count_files() < 2 {
        assert!(child.try_wait().unwrap().is_none(), "the command ended before it was signalled");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    // SIGINT takes the same path, but a test runner in the background inherits it as ignored.
    let signal = std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", child.id())])
        .status();
    assert!(signal.unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!((count_files(), directory.read("output/out.geojson").as_str()), (1, "old"));
}
