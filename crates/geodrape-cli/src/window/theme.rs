//! Colours, fonts and spacing.

use eframe::egui::{
    self, Align, Color32, Context, FontFamily, FontId, Frame, Grid, Label, Layout, Margin,
    RichText, Stroke, TextStyle, Ui, vec2,
};
use eframe::epaint::text::{FontData, FontInsert, FontPriority, InsertFontFamily};

const PANEL: Color32 = Color32::from_rgb(27, 30, 37);
const RAISED: Color32 = Color32::from_rgb(43, 48, 59);
const LINE: Color32 = Color32::from_rgb(52, 57, 69);
pub(super) const TEXT: Color32 = Color32::from_rgb(222, 226, 234);
const FAINT: Color32 = Color32::from_rgb(146, 154, 170);
pub(super) const ACCENT: Color32 = Color32::from_rgb(54, 112, 204);
pub(super) const ALARM: Color32 = Color32::from_rgb(255, 138, 128);

pub(super) fn apply(context: &Context) {
    let family =
        InsertFontFamily { family: FontFamily::Proportional, priority: FontPriority::Highest };
    let face = FontData::from_static(geodrape::globe::BUILT_IN_FONT);
    context.add_font(FontInsert::new("labels", face, vec![family]));
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        for (kind, size) in [
            (TextStyle::Body, 13.0),
            (TextStyle::Button, 13.0),
            (TextStyle::Small, 11.0),
            (TextStyle::Heading, 16.0),
        ] {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(10.0, 4.0);
        style.spacing.interact_size.y = 24.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (PANEL, PANEL);
        visuals.window_stroke = Stroke::new(1.0, LINE);
        visuals.extreme_bg_color = Color32::from_rgb(17, 19, 24);
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        // A blinking cursor would repaint an idle window.
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = LINE;
        let states = [
            (&mut widgets.noninteractive, PANEL),
            (&mut widgets.inactive, RAISED),
            (&mut widgets.open, RAISED),
            (&mut widgets.hovered, Color32::from_rgb(58, 65, 80)),
            (&mut widgets.active, Color32::from_rgb(70, 78, 96)),
        ];
        for (state, fill) in states {
            (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, TEXT);
            (state.corner_radius, state.expansion) = (5.into(), 0.0);
        }
    });
}

pub(super) fn create_bar_frame(margin: Margin) -> Frame {
    Frame::new().fill(PANEL).inner_margin(margin)
}

/// Returns the frame of a panel that floats over the map.
pub(super) fn create_card_frame(margin: i8) -> Frame {
    create_bar_frame(Margin::same(margin)).stroke(Stroke::new(1.0, LINE)).corner_radius(8)
}

pub(super) fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).color(FAINT)
}

/// Shows `rows` as two columns of names and values.
pub(super) fn show_table<'a>(
    ui: &mut Ui,
    id: &str,
    rows: impl IntoIterator<Item = (&'a str, String)>,
) {
    Grid::new(id).num_columns(2).min_row_height(16.0).min_col_width(96.0).spacing([8.0, 4.0]).show(
        ui,
        |ui| {
            for (name, value) in rows {
                let layout = Layout::left_to_right(Align::Center);
                ui.allocate_ui_with_layout(vec2(96.0, 16.0), layout, |ui| {
                    ui.add(Label::new(faint(name)).truncate())
                });
                ui.add(Label::new(value).truncate().selectable(true));
                ui.end_row();
            }
        },
    );
}
