//! Selects and reads files in the background.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow};
use eframe::egui::{Context, Label, ProgressBar, Sense, Ui};
use geodrape::{Loaded, Location};

use super::job::{Dialog, Job, start_dialog};
use super::{document, icons, theme};
use crate::options::SceneOptions;

pub(super) struct Loading {
    context: Context,
    scene: Arc<SceneOptions>,
    /// The pending files. They are completed in order, so that later files are on top.
    files: VecDeque<(String, Job<Result<Loaded>>)>,
    dialog: Option<Dialog<Vec<PathBuf>>>,
    /// The name of the raster whose overviews are being built, and the completed fraction.
    overviews: Arc<Mutex<Option<(String, f64)>>>,
}

impl Loading {
    pub(super) fn new(context: &Context, scene: Arc<SceneOptions>) -> Self {
        let (files, dialog, overviews) = Default::default();
        Self { context: context.clone(), scene, files, dialog, overviews }
    }

    /// Starts to read `source`. `layers` is the number of layers below it, which selects its
    /// colour.
    pub(super) fn open(&mut self, source: String, place: Location, layers: usize) {
        let (scene, name, mut options) =
            (Arc::clone(&self.scene), source.clone(), self.scene.open_options());
        let (context, overviews) = (self.context.clone(), Arc::clone(&self.overviews));
        options.style.layer = layers + self.files.len();
        options.raster.progress = Some(Arc::new(move |name, share| {
            if let Ok(mut shown) = overviews.lock() {
                *shown = (share < 1.0).then(|| (name.to_owned(), share));
            }
            context.request_repaint_after(Duration::from_millis(200));
        }));
        let job = Job::start(&self.context, move || scene.load(&source, &options, Some(place)));
        self.files.push_back((name, job));
        self.context.request_repaint();
    }

    pub(super) fn is_idle(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns the next file, if reading it has finished or failed.
    pub(super) fn take(&mut self) -> Option<(String, Result<Loaded>)> {
        let outcome = self.files.front()?.1.poll()?;
        let (source, _) = self.files.pop_front()?;
        self.context.request_repaint();
        let outcome = outcome.unwrap_or_else(|| {
            Err(anyhow!("{}: reading it failed", document::get_display_name(&source)))
        });
        Some((source, outcome))
    }

    pub(super) fn open_file_dialog(&mut self) {
        let ask = || {
            rfd::FileDialog::new().set_title("Open shapes, heights, imagery or models").pick_files()
        };
        self.dialog.get_or_insert_with(|| start_dialog(&self.context, ask));
    }

    pub(super) fn take_selected_paths(&mut self) -> Result<Vec<PathBuf>> {
        let chosen = self.dialog.as_ref().and_then(Job::poll);
        self.dialog.take_if(|_| chosen.is_some());
        Ok(chosen.flatten().transpose()?.flatten().unwrap_or_default())
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        self.files.retain(|(source, _)| {
            let row = ui.horizontal(|ui| {
                let is_dropped =
                    icons::show_button(ui, icons::CLOSE, "Do not open it", 20.0, false).clicked();
                ui.add(
                    Label::new(theme::faint(format!(
                        "Opening {}",
                        document::get_display_name(source)
                    )))
                    .truncate(),
                );
                is_dropped
            });
            // The total is unknown, so the bar is indeterminate.
            let (track, _) =
                ui.allocate_exact_size([ui.available_width(), 4.0].into(), Sense::hover());
            let along = (0.5 - 0.5 * (ui.input(|input| input.time) * 2.0).cos()) as f32;
            let bar = track
                .with_max_x(track.left() + track.width() / 4.0)
                .translate([along * track.width() * 0.75, 0.0].into());
            ui.painter().rect_filled(track, 2, ui.visuals().extreme_bg_color);
            ui.painter().rect_filled(bar, 2, theme::ACCENT);
            !row.inner
        });
        if let Some((name, share)) = self.overviews.lock().ok().and_then(|shown| shown.clone()) {
            ui.add(
                Label::new(theme::faint(format!(
                    "Building overviews of {}",
                    document::get_display_name(&name)
                )))
                .truncate(),
            );
            ui.add(ProgressBar::new(share as f32).desired_height(4.0));
        }
    }
}
