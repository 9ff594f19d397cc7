//! Finds the nearest point on a shape's outline.

use geo_math::{
    Angle, Location, Rect,
    glam::{DVec2, DVec3},
};
use path_interp::cut_line;

use super::{MIN_TOLERANCE, NormalizedView, Outline};
use crate::Dimension;

/// Returns a point on the unit sphere, and its derivatives by longitude and latitude in radians.
fn to_sphere_frame(point: DVec2) -> [DVec3; 3] {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] =
        point.to_array().map(|degrees| Angle::from_degrees(degrees).sin_cos());
    [
        DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat),
        DVec3::new(-cos_lat * sin_lon, cos_lat * cos_lon, 0.0),
        DVec3::new(-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat),
    ]
}

/// The nearest point so far, and the squared chord length to it.
struct Nearest {
    target: DVec3,
    best: Option<(f64, DVec2)>,
}

impl Nearest {
    fn try_point(&mut self, point: DVec2) -> [DVec3; 3] {
        let frame = to_sphere_frame(point);
        let distance = frame[0].distance_squared(self.target);
        if self.best.is_none_or(|(best, _)| distance < best) {
            self.best = Some((distance, point));
        }
        frame
    }

    /// Tests an edge that is linear on the map, in steps that are nearly straight in 3D.
    fn try_edge(&mut self, [from, to]: [DVec2; 2]) {
        let steps = ((to - from).abs().max_element() / 4.0).ceil().max(1.0);
        let step = (to - from) / steps;
        for start in (0..steps as u32).map(|index| from + step * f64::from(index)) {
            let mut fraction = 0.5;
            for _ in 0..5 {
                let [point, east, north] = self.try_point(start + step * fraction);
                let velocity = east * step.x.to_radians() + north * step.y.to_radians();
                let correction =
                    (self.target - point).dot(velocity) / velocity.length_squared().max(1e-300);
                let next = (fraction + correction).clamp(0.0, 1.0);
                if (next - fraction).abs() * step.abs().max_element() < 1e-11 {
                    break;
                }
                fraction = next;
            }
        }
    }
}

impl NormalizedView<'_> {
    /// Returns the point of the borders, or of a point shape, that is nearest to `target` on the
    /// sphere.
    pub(crate) fn nearest(&self, target: Location) -> Option<Location> {
        let mut nearest = Nearest { target: to_sphere_frame(target.degrees())[0], best: None };
        if self.kind() == Dimension::Points {
            self.knots.iter().for_each(|&point| _ = nearest.try_point(point));
            return nearest.best.map(|(_, point)| Location::clamped(point.x, point.y));
        }
        let within = |degrees| Rect::from_circle(target, Angle::from_degrees(degrees));
        // Each pass bounds the distance, so the next uses a smaller window and tolerance.
        let (mut outline, mut window) = (Outline::default(), within(180.0));
        let is_small = self.sags.is_empty() && self.knots.len() <= 64;
        let mut tolerance = if is_small { 0.0 } else { self.bounds.size().max_element() / 32.0 };
        loop {
            self.outline(tolerance, Some(window), false, &mut outline);
            let coarser = nearest.best.take();
            for border in &outline.borders {
                cut_line(&outline.points[border.points.clone()], window, |piece| {
                    nearest.try_edge(piece.ends)
                });
            }
            let (chord_squared, point) = nearest.best.or(coarser)?;
            let degrees = 2.0 * (chord_squared.sqrt() / 2.0).min(1.0).asin().to_degrees();
            if tolerance <= (degrees * 1e-6).max(MIN_TOLERANCE) {
                return Some(Location::clamped(point.x, point.y));
            }
            window = within(degrees + 2.0 * tolerance);
            tolerance /= 32.0;
        }
    }
}
