//! Removes temporary files when a signal terminates the command.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Starts a thread that, on Ctrl-C or another request to terminate, removes the temporary files of
/// unfinished writes and then lets the signal take its default effect.
pub(crate) fn install_cleanup_handler() -> std::io::Result<()> {
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)))?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            geodrape::resource::remove_temporary_files();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Returns `true` if the parent process set `signal` to be ignored, as `nohup` does.
#[expect(unsafe_code, reason = "the standard library cannot query a signal's disposition")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
