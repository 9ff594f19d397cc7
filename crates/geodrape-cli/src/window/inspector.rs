//! The panel that describes the selected shape, or the one that is being drawn.

use eframe::egui::{
    Align, Align2, Area, ComboBox, Context, Id, Label, Layout, Rect, RichText, ScrollArea, Ui, vec2,
};
use geodrape::globe::{Editor, Tool};
use geodrape::shapes::{ShapeType, ShapeView};
use geodrape::{Hit, Map, PathType, PickResult, Shape};
use serde_json::Value;

use super::profile::ProfilePlot;
use super::{figures, icons, theme};

const WIDTH: f32 = 276.0;
/// A shape with more vertices is not measured again during a drag.
const MAX_LIVE_VERTEX_COUNT: usize = 5000;
const PATHS: [(PathType, &str); 4] = [
    (PathType::Linear, "Straight on a map"),
    (PathType::Geodesic, "Geodesic"),
    (PathType::GreatCircle, "Great circle"),
    (PathType::Rhumb, "Rhumb line"),
];

#[derive(Default)]
pub(super) struct Inspector {
    /// The model node that was clicked.
    node: Option<Hit>,
    /// The shape that `figures` describes.
    measured: Option<Shape>,
    figures: Vec<(&'static str, String)>,
    profile: ProfilePlot,
}

impl Inspector {
    pub(super) fn handle_click(&mut self, pick: &PickResult, map: &mut Map, editor: &mut Editor) {
        self.profile = ProfilePlot::default();
        self.node = pick.top().filter(|hit| matches!(hit, Hit::Node(_)));
        let labelled = pick.top().and_then(|hit| {
            let Hit::Label(layer, _) = hit else { return None };
            Some((
                layer,
                *map.vector_file(layer)?.features.shapes_of(map.feature_of(hit)?).first()?,
            ))
        });
        if labelled.is_some() || self.node.is_some() {
            editor.set_selection(map, labelled);
        }
    }

    pub(super) fn show(
        &mut self,
        context: &Context,
        area: Rect,
        map: &mut Map,
        editor: &mut Editor,
    ) {
        self.update_measurements(context, map, editor);
        if self.measured.is_none() && self.node.is_none() {
            return;
        }
        let hit = editor.selection().map(|(layer, shape)| Hit::Shape(layer, shape));
        let properties = hit.map_or_default(|hit| map.properties_of(hit));
        let is_name =
            |key: &str| ["name", "title"].iter().any(|name| key.eq_ignore_ascii_case(name));
        let named =
            properties.iter().find_map(|(key, value)| value.as_str().filter(|_| is_name(key)));
        let title = match (&self.measured, self.node) {
            (Some(shape), _) => named.unwrap_or(get_form_name(shape.view().shape_type)).to_owned(),
            (_, Some(node)) => map.node_name(node).unwrap_or("Model").to_owned(),
            _ => String::new(),
        };
        // The panel is below the compass.
        let card = Area::new(Id::unique("inspector"))
            .pivot(Align2::RIGHT_TOP)
            .fixed_pos(area.right_top() + vec2(-10.0, 76.0));
        // While a shape is being drawn, clicks pass through to the map.
        let is_drawing = matches!(editor.tool(), Tool::Draw(_));
        card.interactable(!is_drawing).show(context, |ui| {
            theme::create_card_frame(12).show(ui, |ui| {
                ui.set_width(WIDTH);
                ui.horizontal(|ui| {
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        if !is_drawing
                            && icons::show_button(ui, icons::CLOSE, "Deselect  (Esc)", 22.0, false)
                                .clicked()
                        {
                            editor.set_selection(map, None);
                            self.node = None;
                        }
                        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                            ui.add(Label::new(RichText::new(title).heading()).truncate());
                        });
                    });
                });
                theme::show_table(
                    ui,
                    "figures",
                    self.figures.iter().map(|(name, value)| (*name, value.clone())),
                );
                self.profile.show(ui);
                if *editor.tool() == Tool::Edit && hit.is_some() {
                    ui.horizontal(|ui| self.show_edit_buttons(ui, map, editor));
                }
                if !properties.is_empty() {
                    ui.separator();
                    let height = (area.height() - 330.0).clamp(80.0, 320.0);
                    ScrollArea::vertical()
                        .max_height(height)
                        .min_scrolled_height(height)
                        .auto_shrink([false, true])
                        .show(ui, |ui| {
                            theme::show_table(
                                ui,
                                "properties",
                                properties
                                    .iter()
                                    .map(|(name, value)| (name.as_str(), format_value(value))),
                            );
                        });
                }
            });
        });
    }

    /// Measures the dragged or else the selected shape, if it has changed.
    fn update_measurements(&mut self, context: &Context, map: &Map, editor: &Editor) {
        let selected =
            editor.selection().and_then(|(layer, id)| map.layers().get(layer)?.shapes().get(id));
        let draft = editor
            .draft_shape()
            .map(Shape::view)
            .filter(|draft| draft.coordinates.len() < MAX_LIVE_VERTEX_COUNT);
        let shape = draft.or(selected);
        let essence = |shape: ShapeView<'_>| (shape.shape_type, shape.path);
        let measured = self.measured.as_ref().map(Shape::view);
        if shape.map(|shape| (essence(shape), shape.coordinates))
            != measured.map(|shape| (essence(shape), shape.coordinates))
        {
            self.measured = shape.and_then(|shape| shape.to_shape().ok());
            self.figures = self.measured.as_ref().map_or_default(figures::format_dimensions);
            self.node = self.node.filter(|_| self.measured.is_none());
        }
        let line =
            self.measured.as_ref().filter(|shape| shape.view().shape_type == ShapeType::Lines);
        self.profile.update(context, line, map.terrain().sources());
    }

    fn show_edit_buttons(&self, ui: &mut Ui, map: &mut Map, editor: &mut Editor) {
        if let Some(shape) = self.measured.as_ref().filter(|shape| {
            matches!(shape.view().shape_type, ShapeType::Lines | ShapeType::Polygons)
        }) {
            let mut path = shape.view().path;
            let name = PATHS.iter().find(|(other, _)| *other == path).map_or("", |(_, name)| name);
            ComboBox::from_id_salt("path").width(160.0).selected_text(name).show_ui(ui, |ui| {
                PATHS
                    .into_iter()
                    .for_each(|(choice, name)| _ = ui.selectable_value(&mut path, choice, name));
            });
            if path != shape.view().path
                && let Ok(shape) = shape.clone().with_path(path)
            {
                editor.replace_selection(map, Some(shape));
            }
        }
        if ui.button("Delete").clicked() {
            editor.replace_selection(map, None);
        }
    }
}

fn format_value(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.chars().take(2000).collect()
}

fn get_form_name(form: ShapeType) -> &'static str {
    match form {
        ShapeType::Points => "Point",
        ShapeType::Lines => "Line",
        ShapeType::Polygons => "Polygon",
        ShapeType::Circle { .. } => "Circle",
        ShapeType::Ellipse { .. } => "Ellipse",
        ShapeType::Quad { .. } => "Rectangle",
        ShapeType::Square { .. } => "Square",
        ShapeType::Sector(_) => "Sector",
    }
}
