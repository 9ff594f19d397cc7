//! Circles, ellipses and quads, defined in the azimuthal equidistant projection about a centre.

use geo_math::{Angle, Location, Meters, glam::DVec2};
use path_interp::{Curve, CurveSegment, Geodesy, PathType, unwrap_longitude};

use super::NormalizedShape;
use crate::ShapeType;

/// The distance in metres between the poles of WGS 84, which is the greatest geodesic distance.
const HALF_MERIDIAN: f64 = 20_003_931.458_6;
const MEAN_RADIUS: f64 = 6_371_000.0;

/// A closed, counter-clockwise curve with a parameter from 0 to 4.
#[derive(Clone, Debug)]
pub(super) struct Radial {
    center: Location,
    /// The half sizes perpendicular and parallel to the heading, in metres.
    half_sizes: DVec2,
    heading: Angle,
    /// `true` for a rectangle with a corner at each integer parameter, `false` for an ellipse.
    is_rectangle: bool,
    /// The parameter at each knot.
    parameters: Vec<f64>,
}

impl Radial {
    fn new(form: ShapeType) -> Option<Self> {
        let (center, across, along, heading) = match form {
            ShapeType::Circle { center, radius } => (center, radius, radius, Angle::ZERO),
            ShapeType::Ellipse { center, major_radius, minor_radius, heading } => {
                (center, minor_radius, major_radius, heading)
            }
            ShapeType::Quad { center, half_width, half_height, heading } => {
                (center, half_width, half_height, heading)
            }
            ShapeType::Square { center, half_size, heading } => {
                (center, half_size, half_size, heading)
            }
            _ => return None,
        };
        let is_rectangle = matches!(form, ShapeType::Quad { .. } | ShapeType::Square { .. });
        let half_sizes = DVec2::new(across.0, along.0);
        let heading = Angle::from_degrees(heading.degrees() % 360.0);
        (half_sizes.min_element() > 0.0).then(|| Self {
            center,
            half_sizes,
            heading,
            is_rectangle,
            parameters: vec![0.0],
        })
    }

    /// Returns the offset in metres, perpendicular and parallel to the heading.
    fn offset(&self, parameter: f64) -> DVec2 {
        let turned = |quarters: f64| {
            let (sin, cos) = Angle::from_degrees(90.0 * quarters).sin_cos();
            DVec2::new(cos, sin)
        };
        let side = parameter.floor();
        let on_square = || turned(side).rotate(DVec2::new(1.0, 2.0 * (parameter - side) - 1.0));
        self.half_sizes * if self.is_rectangle { on_square() } else { turned(parameter) }
    }

    pub(super) fn point(&self, parameter: f64) -> DVec2 {
        let offset = self.offset(parameter);
        let azimuth = self.heading + Angle::from_radians(offset.x.atan2(offset.y));
        let end = Geodesy::wgs84().destination(
            PathType::Geodesic,
            self.center,
            azimuth,
            Meters(offset.length()),
        );
        end.unwrap_or(self.center).degrees()
    }

    pub(super) fn span(&self, edge: usize, from: DVec2, to: DVec2) -> CurveSegment {
        CurveSegment { start: self.parameters[edge], end: self.parameters[edge + 1], from, to }
    }

    /// Returns the area in the projection plane, in square metres.
    pub(super) fn planar_area(&self) -> f64 {
        self.half_sizes.element_product()
            * if self.is_rectangle { 4.0 } else { std::f64::consts::PI }
    }

    /// Returns the approximate fraction of the globe that the curve encloses.
    fn area_fraction(&self) -> f64 {
        if self.half_sizes.length() < 1e6 {
            return 0.0;
        }
        let offsets: Vec<_> = (0..=256).map(|step| self.offset(f64::from(step) / 64.0)).collect();
        let wedge = |ends: &[DVec2]| {
            let angular_radius = ends[0].length().midpoint(ends[1].length()) / MEAN_RADIUS;
            ends[0].perp_dot(ends[1]).atan2(ends[0].dot(ends[1])) * (1.0 - angular_radius.cos())
        };
        offsets.windows(2).map(wedge).sum::<f64>() / (4.0 * std::f64::consts::PI)
    }

    /// Adds knots up to parameter `end`, close enough in longitude to determine their side of a
    /// pole.
    fn add_knots(&mut self, end: f64, point: DVec2, knots: &mut Vec<DVec2>) {
        let (start, from) = (self.parameters[knots.len() - 1], knots[knots.len() - 1]);
        let to = point.with_x(unwrap_longitude(point.x, from.x));
        if (to.x - from.x).abs() > 20.0 && end - start > 1e-13 {
            let middle = start.midpoint(end);
            self.add_knots(middle, self.point(middle), knots);
            return self.add_knots(end, point, knots);
        }
        self.parameters.push(end);
        knots.push(to);
    }
}

impl Curve for Radial {
    fn sample(&self, start: f64, step: f64, points: &mut [DVec2]) {
        for (index, point) in points.iter_mut().enumerate() {
            *point = self.point(start + step * index as f64);
        }
    }
}

impl NormalizedShape {
    pub(super) fn add_radial(&mut self) {
        let Some(mut radial) = Radial::new(self.form) else { return };
        if radial.half_sizes.min_element() >= HALF_MERIDIAN {
            self.path = PathType::Linear;
            return self.add_sector(geo_math::Sector::FULL);
        }
        let area_fraction = radial.area_fraction();
        if radial.is_rectangle && self.path != PathType::Geodesic {
            let corners = [0.0, 1.0, 2.0, 3.0].map(|corner| radial.point(corner));
            if self.add_ring(&corners, false, 0, 0) && area_fraction > 0.0 {
                self.select_interior(0, area_fraction);
            }
            return;
        }
        self.path = PathType::Geodesic;
        let (first, large) = (radial.point(0.0), radial.half_sizes.max_element() > 1e6);
        let steps = if large {
            32
        } else if radial.is_rectangle {
            4
        } else {
            8
        };
        self.own_knots.push(first);
        for step in 1..=steps {
            let end = 4.0 * f64::from(step) / f64::from(steps);
            let point = if step == steps { first } else { radial.point(end) };
            radial.add_knots(end, point, &mut self.own_knots);
        }
        self.radial = Some(radial);
        let component = self.add_component(0, 0, 0);
        if area_fraction > 0.0 || component.turns != 0 {
            self.select_interior(0, area_fraction);
        }
    }
}
