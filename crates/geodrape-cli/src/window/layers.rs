//! The layer list, and the settings of the selected layer.

use eframe::egui::{self, Button, Grid, Margin, Panel, ScrollArea, Slider, Ui};
use geodrape::raster::RasterKind;

use super::document::Content;
use super::prompts::Prompt;
use super::{Window, icons, theme};

const WIDTH: f32 = 248.0;
const HEADINGS: [&str; 3] = ["SHAPES", "MODELS", "GROUND"];

impl Window {
    pub(super) fn show_layer_list(&mut self, ui: &mut Ui) {
        let panel = Panel::left("layers").exact_size(WIDTH).resizable(false);
        panel.frame(theme::create_bar_frame(Margin::same(12))).show(ui, |ui| {
            self.loading.show(ui);
            if self.document.entries.is_empty() && self.loading.is_idle() {
                ui.label(theme::faint(
                    "Drop files here to open them: shapes, heights, imagery or models.",
                ));
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for heading in HEADINGS {
                    self.show_layer_group(ui, heading);
                }
            });
        });
    }

    fn show_layer_group(&mut self, ui: &mut Ui, heading: &str) {
        let (entries, count) = (&self.document.entries, self.document.entries.len());
        let is_under = |&index: &usize| get_heading(&entries[index].content) == heading;
        let indices = Vec::from_iter((0..count).rev().filter(is_under));
        if indices.is_empty() {
            return;
        }
        ui.label(theme::faint(heading).small());
        for index in indices {
            // Closing an entry changes the indices of the others.
            if self.document.entries.len() == count {
                ui.push_id(index, |ui| self.show_layer_row(ui, index));
            }
        }
        ui.add_space(10.0);
    }

    fn show_layer_row(&mut self, ui: &mut Ui, index: usize) {
        let is_chosen = self.document.selected_index == Some(index);
        let is_unsaved = self.list_unsaved().contains(&index);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let entry = &self.document.entries[index];
            let (mut shows, name) = (
                self.document.is_visible(entry),
                format!("{}{}", if is_unsaved { "* " } else { "" }, entry.name),
            );
            if ui.checkbox(&mut shows, "").on_hover_text("Show").changed() {
                self.document.set_visible(index, shows);
            }
            let button = Button::selectable(is_chosen, (name, egui::Atom::grow())).truncate();
            let row = ui.add_sized([ui.available_width(), 24.0], button);
            if row.double_clicked() {
                self.document.selected_index = Some(index);
                self.fly_to_entry(index);
            } else if row.clicked() {
                self.document.selected_index = (!is_chosen).then_some(index);
            }
        });
        if is_chosen {
            Grid::new("settings")
                .num_columns(2)
                .min_col_width(56.0)
                .show(ui, |ui| self.show_layer_settings(ui, index));
            ui.horizontal(|ui| self.show_layer_buttons(ui, index, is_unsaved));
            ui.separator();
        }
    }

    fn show_layer_settings(&mut self, ui: &mut Ui, index: usize) {
        let slider = |ui: &mut Ui, opacity: &mut f32| {
            ui.label(theme::faint("Opacity"));
            ui.spacing_mut().slider_width = 156.0;
            let response = ui.add(Slider::new(opacity, 0.0..=1.0).show_value(false));
            ui.end_row();
            response
        };
        match &mut self.document.entries[index].content {
            Content::Shapes(shapes) => {
                let layer = shapes.layer;
                let mut opacity = self.document.map.layers()[layer].opacity;
                if slider(ui, &mut opacity).changed() {
                    self.document.map.layers_mut()[layer].opacity = opacity;
                }
                self.show_style_controls(ui, layer);
            }
            Content::Raster { raster, opacity, .. } if raster.kind() == RasterKind::Imagery => {
                let response = slider(ui, opacity);
                // This rebuilds every terrain texture, so it waits for the end of a drag.
                if response.drag_stopped() || (response.changed() && !response.dragged()) {
                    self.document.restack_ground();
                }
            }
            _ => {}
        }
    }

    fn show_layer_buttons(&mut self, ui: &mut Ui, index: usize, is_unsaved: bool) {
        ui.spacing_mut().item_spacing.x = 2.0;
        if icons::show_button(ui, icons::TARGET, "Fly to it", 26.0, false).clicked() {
            self.fly_to_entry(index);
        }
        for (icon, name, is_above) in
            [(icons::UP, "Move up", true), (icons::DOWN, "Move down", false)]
        {
            let other = self.document.find_neighbor(index, is_above);
            let button = ui.add_enabled_ui(other.is_some(), |ui| {
                icons::show_button(ui, icon, name, 26.0, false)
            });
            if let Some(other) = other.filter(|_| button.inner.clicked()) {
                self.document.swap(index, other);
            }
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if icons::show_button(ui, icons::CLOSE, "Close this layer", 26.0, false).clicked() {
                match is_unsaved {
                    true => self.prompt = Some(Prompt::Close(index)),
                    false => self.document.close(index, &mut self.widget.controls.editor),
                }
            } else if self.document.entries[index].layer().is_some()
                && ui.button("Save as…").clicked()
            {
                self.prompt = Some(self.save_as(index, false));
            }
        });
    }
}

fn get_heading(content: &Content) -> &'static str {
    let [shapes, models, ground] = HEADINGS;
    match content {
        Content::Shapes(_) => shapes,
        Content::Model(_) => models,
        Content::Raster { .. } => ground,
    }
}
