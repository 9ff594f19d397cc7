//! Line icons and icon buttons.

use std::f32::consts::TAU;

use eframe::egui::{
    Color32, Pos2, Response, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2,
};

use super::theme;

/// The parts of an icon, on a grid of 20 by 20.
pub(super) type Icon = &'static [Part];

pub(super) enum Part {
    Line(&'static [[i8; 2]]),
    Loop(&'static [[i8; 2]]),
    /// An ellipse, by its centre and radii.
    Oval([i8; 2], [f32; 2]),
}

use Part::{Line, Loop, Oval};

pub(super) const POINTER: Icon = &[Loop(&[[5, 2], [16, 11], [10, 12], [6, 17]])];
pub(super) const RESHAPE: Icon = &[
    Line(&[[5, 14], [7, 6]]),
    Line(&[[10, 5], [14, 7]]),
    Line(&[[15, 11], [7, 15]]),
    Oval([4, 16], [2.2, 2.2]),
    Oval([8, 4], [2.2, 2.2]),
    Oval([16, 9], [2.2, 2.2]),
];
pub(super) const POLYLINE: Icon = &[Line(&[[2, 16], [7, 6], [12, 13], [18, 4]])];
pub(super) const POLYGON: Icon = &[Loop(&[[3, 8], [10, 2], [18, 7], [15, 17], [5, 16]])];
pub(super) const CIRCLE: Icon = &[Oval([10, 10], [7.5, 7.5])];
pub(super) const ELLIPSE: Icon = &[Oval([10, 10], [8.5, 5.0])];
pub(super) const QUAD: Icon = &[Loop(&[[2, 5], [18, 5], [18, 15], [2, 15]])];
pub(super) const SQUARE: Icon = &[Loop(&[[3, 3], [17, 3], [17, 17], [3, 17]])];
pub(super) const SECTOR: Icon =
    &[Loop(&[[6, 4], [10, 5], [14, 4], [18, 15], [14, 17], [6, 17], [2, 15]])];
pub(super) const RULER: Icon = &[
    Loop(&[[1, 14], [14, 1], [19, 6], [6, 19]]),
    Line(&[[5, 10], [7, 12]]),
    Line(&[[8, 7], [10, 9]]),
    Line(&[[11, 4], [13, 6]]),
];
pub(super) const SET_SQUARE: Icon =
    &[Loop(&[[3, 2], [18, 17], [3, 17]]), Loop(&[[6, 10], [10, 14], [6, 14]])];
pub(super) const UNDO: Icon = &[
    Line(&[[7, 3], [3, 7], [7, 11]]),
    Line(&[[3, 7], [13, 7], [16, 9], [17, 12], [16, 14], [13, 16], [8, 16]]),
];
pub(super) const REDO: Icon = &[
    Line(&[[13, 3], [17, 7], [13, 11]]),
    Line(&[[17, 7], [7, 7], [4, 9], [3, 12], [4, 14], [7, 16], [12, 16]]),
];
pub(super) const UP: Icon = &[Line(&[[5, 13], [10, 7], [15, 13]])];
pub(super) const DOWN: Icon = &[Line(&[[5, 7], [10, 13], [15, 7]])];
pub(super) const CLOSE: Icon = &[Line(&[[6, 6], [14, 14]]), Line(&[[14, 6], [6, 14]])];
pub(super) const TARGET: Icon = &[
    Oval([10, 10], [4.5, 4.5]),
    Line(&[[10, 2], [10, 6]]),
    Line(&[[10, 14], [10, 18]]),
    Line(&[[2, 10], [6, 10]]),
    Line(&[[14, 10], [18, 10]]),
];
pub(super) const PLAY: Icon = &[Loop(&[[6, 4], [16, 10], [6, 16]])];
pub(super) const PAUSE: Icon = &[Line(&[[7, 4], [7, 16]]), Line(&[[13, 4], [13, 16]])];

/// Shows a square button of `side` points, with the tooltip `name`.
pub(super) fn show_button(ui: &mut Ui, icon: Icon, name: &str, side: f32, is_on: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_on, name));
    if is_on || response.hovered() {
        let fill = if is_on { theme::ACCENT } else { ui.visuals().widgets.hovered.bg_fill };
        ui.painter().rect_filled(rect, 5, fill);
    }
    let stroke = Stroke::new(1.5, if is_on { Color32::WHITE } else { theme::TEXT });
    let at = |[x, y]: [i8; 2]| rect.center() + vec2(f32::from(x) - 10.0, f32::from(y) - 10.0) * 0.9;
    let points = |corners: &[[i8; 2]]| Vec::<Pos2>::from_iter(corners.iter().copied().map(at));
    ui.painter().extend(icon.iter().map(|part| match *part {
        Line(corners) => Shape::line(points(corners), stroke),
        Loop(corners) => Shape::closed_line(points(corners), stroke),
        Oval(center, radii) => {
            let around = |step: u8| {
                at(center) + Vec2::angled(TAU * f32::from(step) / 24.0) * Vec2::from(radii) * 0.9
            };
            Shape::closed_line((0..24).map(around).collect(), stroke)
        }
    }));
    response.on_hover_text(name)
}
