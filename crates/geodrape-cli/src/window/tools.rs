//! The tool palette, and the hint for each tool.

use eframe::egui::{Area, Context, Id, Key, Modifiers, Rect, Ui, vec2};
use geodrape::globe::{Brush, EditHandle, Stencil, Tool};
use geodrape::shapes::ShapeType;
use geodrape::{Color, PathType, Stroke, Style, Width};

use super::icons::{self, Icon};
use super::{Window, theme};

const RULER: Color = Color::rgb(255, 214, 92);

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Browse,
    Edit,
    Draw(Stencil),
    Measure(Stencil),
}

const GROUPS: [&[(Choice, Icon, &str, Key)]; 3] = [
    &[
        (Choice::Browse, icons::POINTER, "Browse", Key::V),
        (Choice::Edit, icons::RESHAPE, "Edit shapes", Key::E),
    ],
    &[
        (Choice::Draw(Stencil::Polyline), icons::POLYLINE, "Draw a line", Key::Num1),
        (Choice::Draw(Stencil::Polygon), icons::POLYGON, "Draw a polygon", Key::Num2),
        (Choice::Draw(Stencil::Circle), icons::CIRCLE, "Draw a circle", Key::Num3),
        (Choice::Draw(Stencil::Ellipse), icons::ELLIPSE, "Draw an ellipse", Key::Num4),
        (Choice::Draw(Stencil::Quad), icons::QUAD, "Draw a rectangle", Key::Num5),
        (Choice::Draw(Stencil::Square), icons::SQUARE, "Draw a square", Key::Num6),
        (
            Choice::Draw(Stencil::Sector),
            icons::SECTOR,
            "Draw a box of longitude and latitude",
            Key::Num7,
        ),
    ],
    &[
        (
            Choice::Measure(Stencil::Polyline),
            icons::RULER,
            "Measure a distance and a profile",
            Key::D,
        ),
        (Choice::Measure(Stencil::Polygon), icons::SET_SQUARE, "Measure an area", Key::A),
    ],
];

impl Window {
    pub(super) fn show_tool_palette(&mut self, context: &Context, map: Rect) {
        Area::new(Id::unique("tools")).fixed_pos(map.min + vec2(10.0, 10.0)).show(context, |ui| {
            theme::create_card_frame(4).show(ui, |ui| {
                ui.set_width(32.0);
                ui.spacing_mut().item_spacing.y = 2.0;
                for (index, group) in GROUPS.into_iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    for &(choice, icon, name, key) in group {
                        let name = format!("{name}  ({})", key.symbol_or_name());
                        if icons::show_button(
                            ui,
                            icon,
                            &name,
                            32.0,
                            self.get_selected_tool() == choice,
                        )
                        .clicked()
                        {
                            self.select_tool(choice);
                        }
                    }
                }
            });
        });
    }

    pub(super) fn handle_tool_keys(&mut self, ui: &Ui) {
        for &(choice, .., key) in GROUPS.into_iter().flatten() {
            if ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)) {
                self.select_tool(choice);
            }
        }
    }

    fn get_selected_tool(&self) -> Choice {
        match self.widget.controls.editor.tool() {
            Tool::Browse => Choice::Browse,
            Tool::Edit => Choice::Edit,
            Tool::Draw(brush) if self.document.is_for_measuring(brush.layer) => {
                Choice::Measure(brush.stencil)
            }
            Tool::Draw(brush) => Choice::Draw(brush.stencil),
        }
    }

    fn select_tool(&mut self, choice: Choice) {
        let tool = match choice {
            Choice::Browse => Tool::Browse,
            Choice::Edit => Tool::Edit,
            Choice::Draw(stencil) => {
                let Some((layer, options)) =
                    self.messages.report(self.document.ensure_drawing_layer())
                else {
                    return;
                };
                let style = options.get_default_style(if stencil == Stencil::Polyline {
                    ShapeType::Lines
                } else {
                    ShapeType::Polygons
                });
                Tool::Draw(Brush { stencil, layer, style, path: PathType::Linear })
            }
            Choice::Measure(stencil) => {
                let style = Style::filled(RULER.faded(0.18))
                    .with_stroke(Stroke::new(RULER, Width::Pixels(2.5)));
                let (style, layer) =
                    (style.clone().with_highlight(style), self.document.ensure_measurement_layer());
                Tool::Draw(Brush { stencil, layer, style, path: PathType::Geodesic })
            }
        };
        self.widget.controls.editor.set_tool(&mut self.document.map, tool);
    }

    pub(super) fn get_hint(&self) -> &'static str {
        let editor = &self.widget.controls.editor;
        match (self.get_selected_tool(), editor.active_handle()) {
            (Choice::Browse, _) => {
                "Drag to move. Scroll to zoom. Right-drag to turn and tilt. Click for properties."
            }
            (Choice::Draw(stencil) | Choice::Measure(stencil), _) => match stencil {
                Stencil::Polyline | Stencil::Polygon => {
                    "Click each point. Double-click or press Enter to finish. Esc cancels."
                }
                Stencil::Quad | Stencil::Sector => {
                    "Drag from one corner to the opposite one. Esc cancels."
                }
                _ => "Drag from the centre to the edge. Esc cancels.",
            },
            (_, Some(EditHandle::Body)) => "Drag to move it. Delete removes it.",
            (_, Some(EditHandle::Rotate)) => "Drag to rotate it.",
            (_, Some(EditHandle::Vertex(_))) => {
                "Drag to move this vertex. Right-click or Delete removes it."
            }
            (_, Some(EditHandle::Edge(_))) => "Drag to add a vertex here.",
            (_, Some(_)) => "Drag to resize it.",
            _ if editor.are_handles_hidden() => "Zoom in to edit its vertices.",
            _ if editor.selection().is_some() => "Drag the shape or its handles. Esc deselects.",
            _ => "Click a shape to edit it.",
        }
    }
}
