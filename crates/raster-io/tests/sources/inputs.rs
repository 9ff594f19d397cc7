//! `Raster::reads_file`.

use crate::common::*;

#[test]
fn file_and_sidecars_are_inputs() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gdal");
    for (name, inputs) in [
        ("colors-sidecars.tif", &["colors-sidecars.tif.ovr", "colors-sidecars.tif.msk.ovr"][..]),
        ("colors-world.png", &["colors-world.wld"]),
        ("colors-notes.png", &["colors-notes.png.aux.xml"]),
    ] {
        let raster = open(&format!("imagery:{directory}/{name}#opacity=0.5"));
        for input in inputs.iter().chain([&name]) {
            assert!(raster.reads_file(format!("{directory}/../gdal/{input}")), "{input}");
        }
        for other in ["palette.tif", "absent.tif", ""] {
            assert!(!raster.reads_file(format!("{directory}/{other}")), "{other}");
        }
    }
}

#[test]
#[cfg(unix)]
fn tiles_and_index_are_inputs_under_any_name() {
    let temporary = tempfile::tempdir().unwrap();
    let (root, tile) = (temporary.path(), encode_png(16, |_, _| [9; 4]));
    for name in ["set/0/0/0.png", "set/1/0/1.png", "blank.png", "set/out.png", "set/1/0/out.png"] {
        write_file(root, name, &tile);
    }
    std::fs::hard_link(root.join("set/0/0/0.png"), root.join("hard.png")).unwrap();
    std::os::unix::fs::symlink(root.join("set/1/0/1.png"), root.join("soft.png")).unwrap();
    std::os::unix::fs::symlink(root.join("blank.png"), root.join("set/1/0/0.png")).unwrap();
    write_file(root, "tiles.json", r#"{"tiles": ["set/{z}/{x}/{y}.png"]}"#);
    for source in ["set", "set/{z}/{x}/{y}.png", "set/{z}/{x}/{-y}{r}.png", "tiles.json"] {
        let raster = open(root.join(source).to_str().unwrap());
        for input in ["set/1/0/1.png", "hard.png", "soft.png", "blank.png"] {
            assert!(raster.reads_file(root.join(input)), "{source}: {input}");
        }
        for other in ["set/out.png", "set/1/0/out.png"] {
            assert!(!raster.reads_file(root.join(other)), "{source}: {other}");
        }
        assert_eq!(raster.reads_file(root.join("tiles.json")), source == "tiles.json");
    }
}
