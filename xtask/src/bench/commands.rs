//! Times the `geodrape` command, from start to exit, on typical command lines.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::install::GDAL;
use crate::shell::{RunCommand, new_command};
use crate::{adapter, scenes};

/// The arguments to time. `{}` is replaced by the file stem of each of [`INPUTS`].
const COMMAND_LINES: &[&str] = &[
    "--help",
    "render -o out.png",
    "render -o out.jpg",
    "render --size 3840x2160 -o out.png",
    "info {}.geojson",
    "info {}.arrow",
    "info {}.shp",
    "info {}.gpkg",
    "info {}.fgb",
    "info {}.kml",
    "info {}.csv",
    "convert {}.geojson out.geojson",
    "convert {}.geojson out.arrow",
    "measure {}.geojson",
    "pick {}.geojson --at 8,46.5",
    "pick {}.geojson --rect 0,0,1279,719",
    "pick {}.geojson --rect 0,0,1279,719 --gpu",
    "render {}.geojson --fill @color --tilt 60 -o out.png",
    "render {}.geojson --label @color -o out.png",
    "render {}.geojson --projection utm:32N -o out.svg",
    "render {}-volumes.csv --tilt 60 -o out.png",
    "render {}.wrl -o out.png",
    "render {}.wrl --place 8,46.5 -o out.png",
    "render ../countries.geojson -o out.png",
    "render ../countries.geojson --projection mercator -o out.png",
    "render ../countries.geojson --projection sinusoidal -o out.png",
    "render ../countries.geojson --projection north-polar -o out.png",
    "render ../countries.geojson --projection ups-south -o out.png",
    "render ../countries.geojson --projection gnomonic-north -o out.png",
    "render ../countries.geojson --projection transverse-mercator:20 -o out.png",
    "render ../countries.geojson --projection equirectangular -o out.svg",
];
/// For each input size: its file stem, its source scene, and its number of volumes and model parts.
const INPUTS: [(&str, &str, u32); 2] =
    [("small", "parcels10k", 1_000), ("large", "parcels", 10_000)];

pub(super) fn time_all() -> Result<()> {
    GDAL.ensure_installed("ogr2ogr")?;
    let (geodrape, directory) =
        (adapter::build_release_cli()?, scenes::generate()?.join("commands"));
    if !directory.join("large.wrl").exists() {
        write_inputs(&geodrape, &directory)?;
    }
    println!("{:>8}{:>8}  the median of three runs, in ms", "small", "large");
    for command_line in COMMAND_LINES {
        let stems = &INPUTS[..if command_line.contains("{}") { 2 } else { 1 }];
        let mut cells = String::new();
        for (stem, ..) in stems {
            let mut command = new_command(&geodrape);
            command.args(command_line.replace("{}", stem).split(' ')).current_dir(&directory);
            let mut time_run = |_| {
                let (start, output) = (Instant::now(), command.stdout(Stdio::null()).output()?);
                ensure!(
                    output.status.success(),
                    "{command_line}: {}",
                    String::from_utf8_lossy(&output.stderr)
                );
                Ok(start.elapsed())
            };
            let mut times = (0..3).map(&mut time_run).collect::<Result<Vec<_>>>()?;
            times.sort();
            write!(cells, "{:>8}", times[1].as_millis())?;
        }
        println!("{cells:16}  {}", command_line.replace("{}", "NAME"));
    }
    Ok(())
}

fn write_inputs(geodrape: &Path, directory: &Path) -> Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    fs::create_dir_all(directory)?;
    for (stem, scene, count) in INPUTS {
        let source = format!("{stem}.geojson");
        fs::copy(directory.join(format!("../{scene}.geojson")), directory.join(&source))?;
        new_command(geodrape)
            .args(["convert", &source, &format!("{stem}.arrow")])
            .current_dir(directory)
            .run()?;
        // GDAL's other KML driver takes quadratic time.
        let formats = [
            ("shp", ""),
            ("gpkg", ""),
            ("fgb", ""),
            ("kml", "-f KML"),
            ("csv", "-lco GEOMETRY=AS_WKT"),
        ];
        for (extension, options) in formats {
            let mut ogr = new_command("ogr2ogr");
            ogr.args(options.split_whitespace()).args([&format!("{stem}.{extension}"), &source]);
            ogr.current_dir(directory).run()?;
        }
        let (mut volumes, mut model) =
            (String::from("lon,lat,radius,ceiling\n"), String::from("#VRML V2.0 utf8\n"));
        for index in 0..count {
            let [x, y] = [index % count.isqrt(), index / count.isqrt()].map(f64::from);
            writeln!(volumes, "{},{},4000,{}", x / 10.0, y / 10.0, 1000 + index % 7 * 500)?;
            let shape = format!(
                "appearance Appearance {{ material Material {{}} }} geometry Cone {{ height {} }}",
                1 + index % 97
            );
            writeln!(
                model,
                "Transform {{ translation {} 0 {} children Shape {{ {shape} }} }}",
                3.0 * x,
                3.0 * y
            )?;
        }
        fs::write(directory.join(format!("{stem}-volumes.csv")), volumes)?;
        fs::write(directory.join(format!("{stem}.wrl")), model)?;
    }
    Ok(())
}
