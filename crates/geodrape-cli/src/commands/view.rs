use anyhow::{Result, anyhow, ensure};
use eframe::egui::ViewportBuilder;
use winit::event_loop::EventLoop;

use crate::options::{CameraOptions, SceneOptions, values};
use crate::window::{Window, run_event_loop};

const HEADLESS_HINT: &str = "`geodrape render FILE -o OUT.png` draws a picture without one";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The window's size
    #[arg(long, value_name = "WxH", default_value = "1280x800", value_parser = values::parse_size)]
    size: [u32; 2],
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    camera: CameraOptions,
}

impl Arguments {
    /// Opens the window. `matches` supplies the options of the `render` command that the window
    /// copies.
    pub(crate) fn run(self, matches: &clap::ArgMatches) -> Result<()> {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let has_display = cfg!(any(windows, target_os = "macos"))
            || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set);
        ensure!(has_display, "there is no display to open a window on; {HEADLESS_HINT}");

        let map = self.scene.create_base_map()?;
        let viewport = ViewportBuilder::default()
            .with_app_id("geodrape")
            .with_inner_size(self.size.map(|side| side.min(8192) as f32))
            .with_min_inner_size([760.0, 560.0]);
        let event_loop = EventLoop::with_user_event().build().map_err(|cause| {
            anyhow!("cannot open a window on this display ({cause}); {HEADLESS_HINT}")
        })?;
        run_event_loop(event_loop, viewport, |context| {
            Window::new(context, map, self.scene, self.camera, matches)
        })
    }
}
