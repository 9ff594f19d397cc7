//! The toolbar and the status bar.

use eframe::egui::{
    Align, Button, ComboBox, Key, Label, Layout, Margin, Modifiers, Panel, TextEdit, Ui,
};
use geodrape::math::Ground;
use geodrape::{Input, LookAt, Meters, World};

use super::prompts::Prompt;
use super::{Window, figures, icons, theme, typed};

/// The maximum camera range after a flight to a typed position, in metres.
const MAX_ARRIVAL_RANGE: f64 = 60e3;

const PROJECTIONS: [(&str, &str); 10] = [
    ("globe", "Globe"),
    ("equirectangular", "Equirectangular"),
    ("mercator", "Mercator"),
    ("sinusoidal", "Sinusoidal"),
    ("north-polar", "North polar"),
    ("south-polar", "South polar"),
    ("ups-north", "UPS north"),
    ("ups-south", "UPS south"),
    ("gnomonic-north", "Gnomonic north"),
    ("gnomonic-south", "Gnomonic south"),
];

impl Window {
    pub(super) fn show_toolbar(&mut self, ui: &mut Ui) {
        let panel = Panel::top("top")
            .exact_size(46.0)
            .frame(theme::create_bar_frame(Margin::symmetric(12, 0)));
        panel.show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                self.show_file_buttons(ui);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if ui
                        .button("Copy command")
                        .on_hover_text("The `geodrape render` command for this view  (Ctrl+R)")
                        .clicked()
                    {
                        self.copy_command(ui.ctx(), false);
                    }
                    if ui.button("Save picture…").on_hover_text("Ctrl+P").clicked() {
                        self.prompt = Some(Prompt::for_image());
                    }
                    self.show_projection_menu(ui);
                    if self.document.map.scene().is_moving() {
                        let (icon, name) = if self.is_playing {
                            (icons::PAUSE, "Pause  (Space)")
                        } else {
                            (icons::PLAY, "Play  (Space)")
                        };
                        self.is_playing ^=
                            icons::show_button(ui, icon, name, 28.0, false).clicked();
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        self.show_address_box(ui)
                    });
                });
            });
        });
    }

    fn show_file_buttons(&mut self, ui: &mut Ui) {
        if ui.button("Open…").on_hover_text("Ctrl+O").clicked() {
            self.loading.open_file_dialog();
        }
        let history = self.widget.controls.editor.history();
        let steps = [
            (icons::UNDO, "Undo  (Ctrl+Z)", history.can_undo(), Input::Undo),
            (icons::REDO, "Redo  (Ctrl+Shift+Z)", history.can_redo(), Input::Redo),
        ];
        let is_unsaved = !self.list_unsaved().is_empty();
        if ui.add_enabled(is_unsaved, Button::new("Save")).on_hover_text("Ctrl+S").clicked() {
            self.save(false);
        }
        for (icon, name, is_enabled, input) in steps {
            if ui
                .add_enabled_ui(is_enabled, |ui| icons::show_button(ui, icon, name, 28.0, false))
                .inner
                .clicked()
            {
                self.widget.controls.handle(&mut self.document.map, input);
            }
        }
        ui.add_space(32.0);
    }

    fn show_address_box(&mut self, ui: &mut Ui) {
        let editor = TextEdit::singleline(&mut self.address_text)
            .hint_text(theme::faint("Go to LON, LAT, or open a path or URL"));
        let response = ui.add(
            editor
                .desired_width((ui.available_width() - 24.0).min(320.0))
                .margin(Margin::symmetric(8, 5)),
        );
        if self.prompt.is_none()
            && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::L))
        {
            response.request_focus();
        }
        let is_entered = response.lost_focus()
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        let text = typed::parse_path(&self.address_text).to_string_lossy().into_owned();
        if !is_entered || text.is_empty() {
            return;
        }
        match typed::parse_position(&text) {
            Some(Err(advice)) => return self.messages.add_warning(advice),
            Some(Ok((location, range))) => {
                let camera = self.camera();
                let range = range.unwrap_or(Meters(camera.range.0.min(MAX_ARRIVAL_RANGE)));
                self.widget.controls.navigator.fly_to(LookAt {
                    location,
                    range,
                    height: None,
                    ..camera
                });
            }
            None => self.open(text),
        }
        self.address_text.clear();
    }

    fn show_projection_menu(&mut self, ui: &mut Ui) {
        let camera = self.camera();
        let at = camera.location.degrees();
        let zone = format!(
            "{}{}",
            (((at.x + 180.0) / 6.0) as u8 + 1).min(60),
            if at.y < 0.0 { 'S' } else { 'N' }
        );
        let (utm, utm_title) = (format!("utm:{zone}"), format!("UTM {zone}"));
        let choices =
            Vec::from_iter(PROJECTIONS.into_iter().chain([(utm.as_str(), utm_title.as_str())]));
        let title = choices
            .iter()
            .find(|(name, _)| *name == self.projection)
            .map_or(self.projection.as_str(), |(_, title)| title);
        let mut chosen = None;
        ComboBox::from_id_salt("projection")
            .width(132.0)
            .height(400.0)
            .selected_text(title)
            .show_ui(ui, |ui| {
                for (name, title) in choices {
                    chosen = ui
                        .selectable_label(name == self.projection, title)
                        .clicked()
                        .then_some(name)
                        .or(chosen);
                }
            });
        let Some((name, Ok(world))) = chosen.map(|name| (name, name.parse::<World>())) else {
            return;
        };
        let level = LookAt { height: None, ..camera }.with_tilt(0.0).with_heading(0.0);
        let is_on_it = world.domain().contains(camera.location);
        let camera = if is_on_it {
            level
        } else {
            level.framing(world.domain(), &world, self.view().size(), 0.95)
        };
        self.document.map.set_world(world);
        self.widget.controls.navigator.jump_to(camera);
        self.projection = name.into();
    }

    pub(super) fn show_status_bar(&mut self, ui: &mut Ui) {
        let panel = Panel::bottom("status")
            .exact_size(28.0)
            .frame(theme::create_bar_frame(Margin::symmetric(12, 0)));
        panel.show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let (terrain, view) = (self.document.map.terrain(), self.view());
                if let Some(ground) =
                    self.widget.controls.pointer().and_then(|pixel| terrain.hit(view.ray(pixel)))
                {
                    let height =
                        terrain.height_at(ground.location).0 / terrain.sources().exaggeration;
                    let height = if terrain.world().is_flat() {
                        String::new()
                    } else {
                        format!("   {height:.0} m")
                    };
                    ui.label(
                        theme::faint(figures::format_location(ground.location) + &height)
                            .size(12.0),
                    );
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(theme::faint(self.get_hint()).size(12.0)).truncate());
                });
            });
        });
    }
}
