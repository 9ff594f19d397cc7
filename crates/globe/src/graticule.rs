//! A renderable that draws meridians and parallels.

use geo_math::glam::DVec2;
use geo_math::{Color, Ground, Location, Rect, wrap_longitude};
use label_layout::{Label, TextStyle};
use shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};

use crate::layer::Layer;
use crate::layer::{FrameInfo, Renderable};
use crate::placemarks::Placemark;

/// The minimum distance between lines at the centre of the image, in logical pixels.
const MIN_SPACING: f64 = 70.0;
/// The maximum number of lines on each side of the centre.
const MAX_LINES_PER_SIDE: f64 = 64.0;
const METERS_PER_DEGREE: f64 = 111_320.0;

/// Labelled meridians and parallels, at a round interval that suits the view.
#[derive(Clone, Debug)]
pub struct Graticule {
    /// The stroke of the lines.
    pub stroke: Stroke,
    /// The style of the labels, or `None` for no labels.
    pub label_style: Option<TextStyle>,
    /// The grid that the layer currently contains.
    current_grid: Option<GraticuleGrid>,
}

/// The lines of a graticule. Both fields are degrees of longitude and latitude.
#[derive(Clone, Copy, Debug, PartialEq)]
struct GraticuleGrid {
    /// The interval between lines.
    step: DVec2,
    /// The intersection nearest to the centre of the image.
    origin: DVec2,
}

impl Default for Graticule {
    fn default() -> Self {
        let style =
            TextStyle { size: 10, color: Color::rgb(222, 230, 240), ..TextStyle::default() };
        let stroke = Stroke::new(Color::WHITE.faded(0.35), Width::Pixels(1.0));
        Self { stroke, label_style: Some(style), current_grid: None }
    }
}

impl Renderable for Graticule {
    fn update(&mut self, frame: &FrameInfo, layer: &mut Layer) {
        let ray = frame.view.ray(frame.view.bounds().center());
        let target = frame.terrain.hit(ray).or_else(|| frame.world().to_geodetic(frame.view.eye()));
        let center = target.map_or(frame.world().domain().center(), |it| it.location).degrees();
        let min_step = MIN_SPACING * frame.meters_per_pixel / METERS_PER_DEGREE;
        // Meridians use the step of the parallels until they converge to half the minimum spacing.
        let convergence = (2.0 * center.y.to_radians().cos()).clamp(1e-9, 1.0);
        let step = DVec2::new(round_step(min_step / convergence), round_step(min_step));
        let grid = GraticuleGrid { step, origin: (center / step).round() * step };
        if self.current_grid.replace(grid) != Some(grid) {
            self.rebuild_layer(grid, layer);
        }
    }
}

impl Graticule {
    fn rebuild_layer(&self, GraticuleGrid { step, origin }: GraticuleGrid, layer: &mut Layer) {
        let half_extent = (step * MAX_LINES_PER_SIDE).min(DVec2::splat(180.0));
        let extent = Rect { min: origin - half_extent, max: origin + half_extent };
        let (south, north) = (extent.min.y.max(-90.0), extent.max.y.min(90.0));
        let style = Style::stroked(self.stroke.clone());
        let mut shapes = ShapeCollection::new();
        layer.placemarks.clear();
        let mut add_line = |[start, end]: [DVec2; 2], label_anchor: DVec2, text: String| {
            let points = (0..=4).map(|index| start.lerp(end, f64::from(index) / 4.0));
            if let Ok(line) = Shape::polyline(points) {
                shapes.insert(&line, &style);
            }
            if let Some(style) = self.label_style {
                let label = Label { text, style, priority: f32::MIN, clearance: 0.0 };
                let placemark = Placemark::at(Location::clamped(label_anchor.x, label_anchor.y));
                layer.placemarks.insert(placemark.with_label(label));
            }
        };
        let [columns, rows] = (half_extent / step).round().to_array().map(|count| count as i32);
        // Labels lie midway between intersections, and away from the poles, where meridians converge.
        let anchor = origin + step / 2.0 * DVec2::new(1.0, -origin.y.signum());
        let max_label_lat = (90.0 - 2.5 * step.y).max(45.0);
        let anchor = anchor.with_y(anchor.y.clamp(-max_label_lat, max_label_lat));
        for lon in (-columns..columns).map(|index| origin.x + f64::from(index) * step.x) {
            // Only every third meridian extends to the poles, so that the lines stay distinct there.
            let max_lat = if (lon / step.x).round() % 3.0 == 0.0 { 90.0 } else { 90.0 - step.y };
            let ends = [south.max(-max_lat), north.min(max_lat)].map(|lat| DVec2::new(lon, lat));
            add_line(
                ends,
                anchor.with_x(lon),
                format_angle(wrap_longitude(lon), step.x, ['E', 'W']),
            );
        }
        for lat in (-rows..=rows).map(|index| origin.y + f64::from(index) * step.y) {
            if lat.abs() < 90.0 - step.y / 2.0 {
                let ends = [extent.min.x, extent.max.x].map(|lon| DVec2::new(lon, lat));
                add_line(ends, anchor.with_y(lat), format_angle(lat, step.y, ['N', 'S']));
            }
        }
        *layer.shapes_mut() = shapes;
    }
}

/// Returns the smallest round interval that is at least `min_step` degrees, up to 30.
fn round_step(min_step: f64) -> f64 {
    let steps = (-7..=0).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps.chain([10.0, 15.0]).find(|&step| step >= min_step).unwrap_or(30.0)
}

/// Formats `degrees` to the precision of `step`, with a hemisphere suffix except at 0 and 180.
fn format_angle(degrees: f64, step: f64, [positive, negative]: [char; 2]) -> String {
    let precision = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
    let mut text = format!("{:.precision$}°", degrees.abs());
    let has_suffix = degrees.abs() > step / 2.0 && degrees.abs() < 180.0 - step / 2.0;
    text.extend(has_suffix.then_some(if degrees > 0.0 { positive } else { negative }));
    text
}
