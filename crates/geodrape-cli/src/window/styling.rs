//! The controls that restyle a shape layer.

use eframe::egui::{ComboBox, DragValue, Ui};
use geodrape::shapes::ShapeType;
use geodrape::vector::ColorSource;
use geodrape::{Color, Fill, LayerId, Width};

use super::{Window, theme};

impl Window {
    pub(super) fn show_style_controls(&mut self, ui: &mut Ui, layer: LayerId) {
        let Some(file) = self.document.map.vector_file(layer) else { return };
        let mut options = file.options.style.clone();
        let usual = options.get_default_style(ShapeType::Polygons);
        let fill =
            if let Some(Fill::Solid(color)) = usual.fill { color } else { Color::WHITE.faded(0.3) };
        let (stroke, width) = usual
            .stroke
            .map_or((Color::WHITE, Width::Pixels(0.0)), |stroke| (stroke.color, stroke.width));
        let properties =
            Vec::from_iter(file.dataset.properties().columns().iter().map(|column| column.name()));
        show_paint_row(ui, "Fill", &mut options.fill, fill, &properties);
        show_paint_row(ui, "Outline", &mut options.stroke, stroke, &properties);

        ui.label(theme::faint("Width"));
        let (mut amount, unit, most): (_, fn(f64) -> Width, _) =
            match options.stroke_width.unwrap_or(width) {
                Width::Pixels(pixels) => (pixels, Width::Pixels, 64.0),
                Width::Meters(meters) => (meters, Width::Meters, 1e6),
            };
        let suffix = if matches!(unit(0.0), Width::Pixels(_)) { " px" } else { " m" };
        let editor = DragValue::new(&mut amount).range(0.0..=most).clamp_existing_to_range(false);
        if ui.add(editor.speed(0.1).max_decimals(1).suffix(suffix)).changed() {
            options.stroke_width = Some(unit(amount));
        }
        ui.end_row();

        if options != file.options.style {
            self.widget.controls.editor.set_selection(&mut self.document.map, None);
            self.messages.add_warnings(self.document.map.restyle(layer, options));
            self.document.refresh_overlays();
        }
    }
}

/// Shows a row that selects a colour or a property. `usual` is the current or initial colour.
fn show_paint_row(
    ui: &mut Ui,
    name: &str,
    paint: &mut Option<ColorSource>,
    usual: Color,
    properties: &[&str],
) {
    ui.label(theme::faint(name));
    ui.horizontal(|ui| {
        let text = |paint: &Option<ColorSource>| match paint {
            None => "Its own".to_owned(),
            Some(ColorSource::None) => "None".to_owned(),
            Some(ColorSource::Color(_)) => "One colour".to_owned(),
            Some(ColorSource::Property(name)) => format!("By {name}"),
        };
        ui.allocate_ui([112.0, 24.0].into(), |ui| {
            ComboBox::from_id_salt(name)
                .width(112.0)
                .truncate()
                .selected_text(text(paint))
                .show_ui(ui, |ui| {
                    let by_property =
                        properties.iter().map(|&name| Some(ColorSource::Property(name.into())));
                    for choice in [None, Some(ColorSource::None), Some(ColorSource::Color(usual))]
                        .into_iter()
                        .chain(by_property)
                    {
                        ui.selectable_value(paint, choice.clone(), text(&choice));
                    }
                });
        });
        let mut channels = usual.to_array();
        ui.spacing_mut().interact_size.x = 36.0;
        if matches!(paint, Some(ColorSource::Color(_)))
            && ui.color_edit_button_srgba_unmultiplied(&mut channels).changed()
        {
            *paint = Some(ColorSource::Color(channels.into()));
        }
    });
    ui.end_row();
}
