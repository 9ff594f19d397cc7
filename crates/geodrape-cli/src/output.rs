//! Prints results to standard output, and messages and progress to standard error.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result};
use geodrape::Meters;
use geodrape::raster::Progress;
use geodrape::resource::{NetworkObserver, Redactor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The reader of standard output closed the pipe. The command then exits with status 0.
#[derive(Debug)]
pub(crate) struct BrokenPipe;

impl Display for BrokenPipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("standard output was closed")
    }
}

impl std::error::Error for BrokenPipe {}

/// Prints one line of results.
pub(crate) fn print_result(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(BrokenPipe.into()),
        written => written.context("cannot write the results"),
    }
}

/// Rounds a height to millimetres. Heights are stored as `f32`, so further digits are noise.
pub(crate) fn round_height(Meters(height): Meters) -> f64 {
    (height * 1e3).round() / 1e3
}

/// Returns `text` without the secrets of any URL in it, or of any URL in the command's arguments.
pub(crate) fn redact(text: &str) -> String {
    static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| {
        Redactor::new(std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()))
    });
    REDACTOR.redact(text)
}

/// Prints a usage error, or the help, and exits with clap's status.
pub(crate) fn exit_with_usage_error(error: &clap::Error) -> ! {
    let text = error.render().to_string();
    let redacted = redact(&text);
    // Only clap's own printing has colour, and it quotes arguments as they were typed.
    if redacted == text || !error.use_stderr() {
        error.exit();
    }
    _ = write!(io::stderr(), "{redacted}");
    std::process::exit(error.exit_code())
}

/// Returns an observer that prints the progress of slow requests, on a terminal or not.
pub(crate) fn create_network_observer() -> NetworkObserver {
    Arc::new(|url, event| print_message(format_args!("{url}: {event}")))
}

/// Prints one message, without secrets.
pub(crate) fn print_message(message: impl Display) {
    // The message may quote a file, whose control characters must not reach the terminal.
    let message = redact(&message.to_string()).replace(char::is_control, " ");
    // A failure to write to standard error cannot be reported.
    let _ = writeln!(io::stderr(), "geodrape: {message}");
}

/// Creates a progress bar of `steps`, which is displayed only on a terminal and cleared on drop.
pub(crate) fn create_progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Returns a callback that reports the building of overviews: a message, and on a terminal a bar.
pub(crate) fn create_overview_progress() -> Progress {
    const STEPS: u64 = 1000;
    let bars = Mutex::new(HashMap::new());
    Arc::new(move |name, fraction| {
        let Ok(mut bars) = bars.lock() else { return };
        let bar = bars.entry(name.to_owned()).or_insert_with(|| {
            print_message(format_args!("{name}: building overviews, this once"));
            create_progress_bar(STEPS)
        });
        bar.set_position((fraction * STEPS as f64) as u64);
        bars.retain(|other, _| fraction < 1.0 || other != name);
    })
}
