//! The `geodrape` command. Each subcommand is a thin caller of the `geodrape` library.

mod commands;
mod options;
mod output;
#[cfg(unix)]
mod signals;
#[cfg(feature = "window")]
mod window;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Drapes vector shapes on a terrain globe or a flat map.
#[derive(Parser)]
#[command(name = "geodrape", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  geodrape view parks.geojson
  geodrape render -o showcase.png
  geodrape render parks.geojson --fill @owner --tilt 60 -o parks.png
  geodrape pick countries.geojson --at -3.7,40.4";

#[derive(Subcommand)]
enum Command {
    /// Render files to an image
    #[command(after_help = "Examples:
  geodrape render parks.geojson --fill @owner --tilt 60 -o parks.png
  geodrape render routes.gpx heights.tif --imagery tint -o walk.jpg
  geodrape render zones.kml --projection mercator -o zones.svg")]
    Render(commands::render::Arguments),
    /// Open a window to view and edit files
    #[cfg(feature = "window")]
    #[command(after_help = "Examples:
  geodrape view
  geodrape view parks.geojson heights.tif --tilt 60")]
    View(commands::view::Arguments),
    /// Render a frame for each camera in a list
    #[command(after_help = "Example:
  geodrape fly parks.geojson --cameras tour.json -o frames")]
    Fly(commands::fly::Arguments),
    /// List the features at locations or pixels
    #[command(after_help = "Examples:
  geodrape pick countries.geojson --at -3.7,40.4
  geodrape pick countries.geojson --pixel 640,360 --rect 0,0,200,100")]
    Pick(commands::pick::Arguments),
    /// Print each feature's length and area
    #[command(after_help = "Example:
  geodrape measure parks.geojson")]
    Measure(commands::measure::Arguments),
    /// Describe a file
    #[command(after_help = "Example:
  geodrape info heights.tif --json")]
    Info(commands::info::Arguments),
    /// Write a vector file as GeoJSON or GeoArrow
    #[command(after_help = "Example:
  geodrape convert roads.shp roads.geojson")]
    Convert(commands::convert::Arguments),
    /// Print the terrain height at locations
    #[command(after_help = "Example:
  geodrape height --terrain heights.tif --at -119.25,37.45")]
    Height(commands::height::Arguments),
    /// Print the name of the graphics adapter that would be used
    Adapter,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:
  source <(geodrape completions bash)")]
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    suppress_mesa_error();
    // Mesa's software driver frees megabytes after each frame, which glibc returns to the system and
    // faults in again. Freeing one large block raises glibc's trim threshold to that size.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
    // Without the handler, the command still works, but an interrupted write leaves a temporary file.
    #[cfg(unix)]
    let _ = signals::install_cleanup_handler();
    let matches = Arguments::command()
        .try_get_matches()
        .unwrap_or_else(|error| output::exit_with_usage_error(&error));
    let arguments = Arguments::from_arg_matches(&matches)
        .unwrap_or_else(|error| output::exit_with_usage_error(&error));
    let subcommand_matches =
        matches.subcommand().map_or(&matches, |(_, subcommand_matches)| subcommand_matches);
    let result = match arguments.command {
        Command::Render(arguments) => arguments.run(),
        #[cfg(feature = "window")]
        Command::View(arguments) => arguments.run(subcommand_matches),
        Command::Fly(arguments) => arguments.run(),
        Command::Pick(arguments) => arguments.run(subcommand_matches),
        Command::Measure(arguments) => arguments.run(),
        Command::Info(arguments) => arguments.run(),
        Command::Convert(arguments) => arguments.run(),
        Command::Height(arguments) => arguments.run(),
        Command::Adapter => commands::adapter::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "geodrape", &mut script);
            output::print_result(String::from_utf8_lossy(&script))
        }
    };
    match result {
        Err(error) if !error.is::<output::BrokenPipe>() => {
            output::print_message(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Sets `XDG_RUNTIME_DIR` if it is unset, since Mesa then prints a spurious Wayland error.
#[expect(unsafe_code, reason = "the driver reads only the environment")]
fn suppress_mesa_error() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has started, so nothing reads the environment meanwhile.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
}
