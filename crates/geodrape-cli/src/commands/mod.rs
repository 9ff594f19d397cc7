//! One module for each subcommand.

pub(crate) mod adapter;
pub(crate) mod convert;
pub(crate) mod fly;
pub(crate) mod height;
pub(crate) mod info;
pub(crate) mod measure;
pub(crate) mod pick;
pub(crate) mod render;
#[cfg(feature = "window")]
pub(crate) mod view;

use anyhow::Result;
use geodrape::Renderer;

/// Runs `work` while another thread creates the renderer. An error of `work` takes precedence.
fn with_renderer<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Renderer)> {
    std::thread::scope(|scope| {
        let renderer = scope.spawn(Renderer::new);
        Ok((work()?, renderer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}
