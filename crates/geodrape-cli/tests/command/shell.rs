//! How it behaves in a shell: help, completions, pipes and terminals.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::TestDirectory;

#[test]
fn each_subcommand_has_example_and_completion() {
    let directory = TestDirectory::new();
    let printed = |arguments: &str| directory.printed(arguments, 0)[0].clone();
    let scripts = ["bash", "zsh", "fish"].map(|shell| printed(&format!("completions {shell}")));
    for name in ["render", "fly", "pick", "measure", "info", "convert", "height"] {
        assert!(
            printed(&format!("{name} --help")).contains(&format!("\n  geodrape {name} ")),
            "{name}"
        );
        assert!(scripts.iter().all(|script| script.contains(name) && script.contains("look-at")));
    }
}

#[test]
fn broken_pipe_exits_silently() {
    let directory = TestDirectory::new();
    directory.write("many.csv", format!("lon,lat\n{}", "1,2\n".repeat(50_000)));
    let mut command = directory.command("measure many.csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let rest = child.wait_with_output().unwrap();
    assert!(first.contains("length") && rest.status.success() && rest.stderr.is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn overviews_are_built_once_with_progress_bar_on_terminal() {
    let directory = TestDirectory::new();
    directory
        .save("large.png", image::GrayImage::from_fn(4200, 4200, |x, y| [(x ^ y) as u8].into()));
    directory.write("large.pgw", "0.0001\n0\n0\n-0.0001\n10\n45\n");
    let render = "render imagery:large.png --plain --terrain none --size 32x32 -o out.png";
    let on_a_terminal = || {
        // `script` runs a command on a terminal of its own, and passes on what that shows.
        let mut script = std::process::Command::new("script");
        script
            .args(["-qec", &format!("\"$GEODRAPE\" {render}"), "/dev/null"])
            .current_dir(directory.path(""));
        script.env("GEODRAPE", env!("CARGO_BIN_EXE_geodrape")).env("GEODRAPE_CACHE", "other-cache");
        let output = script.env("TERM", "xterm").env_remove("NO_COLOR").output();
        let output = output.expect("this needs `script`, which `cargo xtask test` installs");
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let shown = on_a_terminal();
    assert!(
        shown.contains("building overviews") && shown.contains('░') && shown.contains("%, "),
        "{shown}"
    );
    assert_eq!(on_a_terminal(), "");
    let (_, piped) = directory.run_with_messages(render);
    assert!(piped.contains("building overviews") && !piped.contains('%'), "{piped}");
}
