//! The window of `geodrape view`.

mod bars;
mod command;
mod document;
mod event_loop;
mod figures;
mod icons;
mod inspector;
mod job;
mod layers;
mod loading;
mod messages;
mod profile;
mod prompts;
mod saving;
mod styling;
mod theme;
mod tools;
mod typed;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use eframe::egui::{self, CentralPanel, Key, Modifiers, Ui, ViewportCommand};
use eframe::egui_wgpu::RenderState;
use geodrape::globe::ScreenThing;
use geodrape::gpu::GpuError;
use geodrape::{Error, Input, LookAt, Map, MapWidget, View};

use self::document::Document;
pub(crate) use self::event_loop::run_event_loop;
use self::inspector::Inspector;
use self::loading::Loading;
use self::messages::Messages;
use self::prompts::Prompt;
use crate::options::{CameraOptions, SceneOptions};

pub(crate) struct Window {
    document: Document,
    widget: MapWidget,
    loading: Loading,
    scene: Arc<SceneOptions>,
    inspector: Inspector,
    messages: Messages,
    prompt: Option<Prompt>,
    /// The camera options, which are applied once the files to frame are open.
    first_camera: Option<CameraOptions>,
    /// The command-line options, except those that the window changes.
    options: Vec<String>,
    projection: String,
    /// The text of the address box: a position, a path or a URL.
    address_text: String,
    is_playing: bool,
    has_reported_buried_shapes: bool,
    may_close: bool,
    title: String,
}

impl Window {
    pub(crate) fn new(
        context: &eframe::CreationContext<'_>,
        mut map: Map,
        scene: SceneOptions,
        camera: CameraOptions,
        matches: &clap::ArgMatches,
    ) -> Result<Self> {
        theme::apply(&context.egui_ctx);
        let state =
            context.wgpu_render_state.as_ref().context("the window has no graphics device")?;
        // An estimate of the map's size, which is unknown before the first frame.
        let size = [1000, 720];
        let showcase = scene.files.is_empty().then(|| map.add_showcase(size)).transpose()?;
        scene.add_overlays(&mut map)?;
        for thing in [ScreenThing::Compass, ScreenThing::ScaleBar] {
            if !scene.is_plain() && !map.screen.things.iter().any(|(_, shown)| *shown == thing) {
                map.screen.add(thing);
            }
        }
        let (scene, first) = (Arc::new(scene), camera.camera(&map, size, showcase));
        let mut window = Self {
            widget: MapWidget::new(state, first),
            loading: Loading::new(&context.egui_ctx, Arc::clone(&scene)),
            document: Document::new(map, Arc::clone(&scene)),
            scene: Arc::clone(&scene),
            inspector: Inspector::default(),
            messages: Messages::default(),
            prompt: None,
            first_camera: showcase.is_none().then_some(camera),
            options: command::collect_fixed_options(matches),
            projection: command::get_projection_name(matches),
            address_text: String::new(),
            is_playing: false,
            has_reported_buried_shapes: false,
            may_close: false,
            title: String::new(),
        };
        scene.files.iter().for_each(|file| window.open(file.clone()));
        Ok(window)
    }

    /// Moves the window to a new `context` and device after a device loss. The document is unchanged.
    fn replace_device(&mut self, context: &egui::Context, state: &RenderState) {
        theme::apply(context);
        self.widget.set_render_state(state);
        // The new native window receives no release for a button that was held in the old one.
        self.widget.controls.handle(&mut self.document.map, Input::Released);
        if self.loading.is_idle() {
            self.loading = Loading::new(context, Arc::clone(&self.scene));
        }
        self.title.clear();
        self.messages.add_warning("The graphics device was lost and has been replaced.");
    }

    fn open(&mut self, source: String) {
        // Without --place, a model is placed at the centre of the view.
        let place = self.camera().location;
        self.loading.open(source, place, self.document.entries.len());
    }

    fn camera(&self) -> LookAt {
        self.widget.controls.navigator.camera(self.document.map.terrain())
    }

    fn view(&self) -> View {
        self.widget.controls.navigator.view(self.document.map.terrain())
    }

    /// Returns the indices of the entries with unsaved edits.
    fn list_unsaved(&self) -> Vec<usize> {
        self.document.list_unsaved(self.widget.controls.editor.history()).collect()
    }

    fn fly_to_entry(&mut self, index: usize) {
        let camera = self.document.fit_camera(index, self.camera(), self.view().size());
        camera.into_iter().for_each(|camera| self.widget.controls.navigator.fly_to(camera));
    }

    /// Adds the files that have been read to the map, and frames them.
    fn add_loaded_files(&mut self) {
        let mut has_news = false;
        while let Some((source, loaded)) = self.loading.take() {
            let added = loaded.and_then(|loaded| self.document.add(source, loaded));
            has_news |= self.messages.report(added).is_some();
            self.messages.add_warnings(self.document.map.take_notices());
        }
        self.has_reported_buried_shapes &= !has_news;
        self.is_playing |= has_news && self.document.map.scene().is_moving();
        if let Some(asked) = self.first_camera.take_if(|_| self.loading.is_idle()) {
            let (map, size) = (&self.document.map, self.view().size());
            let camera = asked.camera(map, size, map.fit_camera_to_models(size).ok().flatten());
            self.widget.controls.navigator.jump_to(camera);
        } else if has_news && self.first_camera.is_none() {
            self.fly_to_entry(self.document.entries.len() - 1);
        }
    }

    fn handle_shortcuts(&mut self, ui: &Ui) {
        let is_pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, key));
        if is_pressed(Key::O) {
            self.loading.open_file_dialog();
        }
        if is_pressed(Key::S) {
            self.save(false);
        }
        if is_pressed(Key::P) {
            self.prompt = Some(Prompt::for_image());
        }
        if is_pressed(Key::R) {
            self.copy_command(ui.ctx(), ui.input(|input| input.modifiers.shift));
        }
        if is_pressed(Key::Q) {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        }
        if !ui.ctx().text_edit_focused() {
            self.is_playing ^= ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Space));
            self.handle_tool_keys(ui);
        }
    }

    fn show_map(&mut self, ui: &mut Ui) {
        let map = &mut self.document.map;
        if self.is_playing && map.scene().is_moving() {
            let time =
                map.scene().time() + f64::from(ui.input(|input| input.unstable_dt).min(0.25));
            self.is_playing = self.messages.report(map.advance_to(time)).is_some();
            ui.ctx().request_repaint();
        }
        let shown = self.widget.show(ui, map);
        // The event loop handles a lost device.
        let error = shown.error.filter(|error| !matches!(error, Error::Gpu(GpuError::DeviceLost)));
        error.into_iter().for_each(|error| self.messages.add_recurring_error(error));
        map.terrain()
            .failure()
            .into_iter()
            .for_each(|failure| self.messages.add_recurring_error(failure));
        if !self.has_reported_buried_shapes && map.terrain().is_complete() {
            let warnings = map.describe_buried_shapes();
            self.has_reported_buried_shapes = !warnings.is_empty();
            self.messages.add_warnings(warnings);
        }
        if let Some(pick) = shown.clicked {
            self.inspector.handle_click(&pick, map, &mut self.widget.controls.editor);
        }
        let area = shown.response.rect;
        self.show_tool_palette(ui.ctx(), area);
        self.inspector.show(
            ui.ctx(),
            area,
            &mut self.document.map,
            &mut self.widget.controls.editor,
        );
        self.messages.show(ui.ctx(), area);
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            let (painter, font) = (ui.painter(), egui::FontId::proportional(22.0));
            painter.rect_filled(area, 0, egui::Color32::from_black_alpha(150));
            painter.text(
                area.center(),
                egui::Align2::CENTER_CENTER,
                "Drop to open",
                font,
                theme::TEXT,
            );
        }
    }

    fn update_title(&mut self, context: &egui::Context) {
        let mark = if self.list_unsaved().is_empty() { "" } else { "*" };
        let file = self.document.entries.iter().rfind(|entry| entry.source.is_some());
        let title = file
            .map_or(format!("{mark}Geodrape"), |file| format!("{mark}{} - Geodrape", file.name));
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

/// eframe only borrows the window, which outlives a lost device.
impl eframe::App for &mut Window {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let dropped = ui.input(|input| {
            Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned()))
        });
        let chosen = self.messages.report(self.loading.take_selected_paths()).unwrap_or_default();
        for path in dropped.into_iter().chain(chosen) {
            self.open(path.to_string_lossy().into_owned());
        }
        if self.prompt.is_none() {
            self.handle_shortcuts(ui);
        }
        self.show_toolbar(ui);
        self.show_status_bar(ui);
        self.show_layer_list(ui);
        CentralPanel::no_frame().show(ui, |ui| self.show_map(ui));
        self.show_prompt(ui.ctx());
        // After the map, whose size the first camera needs.
        if !self.loading.is_idle() || self.first_camera.is_some() {
            self.add_loaded_files();
            let wait = Duration::from_millis(if self.loading.is_idle() { 0 } else { 120 });
            ui.ctx().request_repaint_after(wait);
        }
        self.update_title(ui.ctx());
    }

    /// This also runs while the window is hidden, so every close request prompts for unsaved edits.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if context.input(|input| input.viewport().close_requested())
            && !self.may_close
            && !self.list_unsaved().is_empty()
        {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.send_viewport_cmd(ViewportCommand::Focus);
            self.prompt = Some(Prompt::Quit);
        }
    }
}
