//! An animation between two cameras, which zooms out as needed to keep a constant speed on screen.
//!
//! The curve is van Wijk and Nuij's, from "Smooth and efficient zooming and panning" (2003).

use geo_math::{Angle, Meters, Point, wrap_longitude};
use path_interp::{Geodesy, PathType};
use scene_graph::LookAt;

use super::camera_ops::CameraContext;

const PATH: PathType = PathType::GreatCircle;

pub(super) struct Flight {
    start_camera: LookAt,
    pub(super) end_camera: LookAt,
    /// The ground distance between the two targets, in metres.
    distance: f64,
    /// The curve parameter at the start and at the end.
    parameter_range: [f64; 2],
    duration_seconds: f64,
    elapsed_seconds: f64,
}

impl Flight {
    pub(super) fn new(start_camera: LookAt, end_camera: LookAt) -> Self {
        let [start_range, end_range] = [start_camera.range.0, end_camera.range.0];
        let distance = Geodesy::wgs84().distance(PATH, start_camera.location, end_camera.location);
        // The curve is singular at zero distance, so a pure zoom uses a very small one.
        let distance = distance.0.max(start_range.min(end_range) * 1e-4);
        let compute_parameter = |range: f64, sign: f64| {
            let numerator = end_range * end_range - start_range * start_range
                + sign * 4.0 * distance * distance;
            -(numerator / (4.0 * range * distance)).asinh()
        };
        let parameter_range @ [first, last] =
            [compute_parameter(start_range, 1.0), compute_parameter(end_range, -1.0)];
        let (duration_seconds, elapsed_seconds) = ((0.5 + 0.22 * (last - first)).min(3.5), 0.0);
        Self {
            start_camera,
            end_camera,
            distance,
            parameter_range,
            duration_seconds,
            elapsed_seconds,
        }
    }

    /// Advances the flight by `seconds` and returns its camera, or `None` once it has ended.
    pub(super) fn advance(&mut self, seconds: f64, context: CameraContext<'_>) -> Option<LookAt> {
        self.elapsed_seconds += seconds;
        let t = Some(self.elapsed_seconds / self.duration_seconds).filter(|&t| t < 1.0)?;
        let eased_t = t * t * (3.0 - 2.0 * t);
        let (start, end, distance) = (&self.start_camera, &self.end_camera, self.distance);
        let [first, last] = self.parameter_range;
        let step = (last - first) * eased_t;
        let range = start.range * (first.cosh() / (first + step).cosh());
        let distance_fraction = (start.range.0 / (2.0 * distance) * step.sinh()
            / (first + step).cosh())
        .clamp(0.0, 1.0);
        let lerp = |a: f64, b: f64| a + (b - a) * eased_t;
        let [start_heading, end_heading] = [start, end].map(|camera| camera.heading.degrees());
        let lerped_heading =
            lerp(start_heading, start_heading + wrap_longitude(end_heading - start_heading));

        let (geodesy, world) = (Geodesy::wgs84(), context.world);
        let (location, heading) = if world.is_flat() {
            let [start_point, mut end_point] =
                [start, end].map(|camera| world.to_cartesian(camera.location.at(Meters(0.0))).0);
            if let Some(period) = world.period() {
                end_point.x -= ((end_point.x - start_point.x) / period).round() * period;
            }
            let position = world.to_geodetic(Point(start_point.lerp(end_point, distance_fraction)));
            (position.map_or(end.location, |position| position.location), lerped_heading)
        } else if distance < start.range.0.min(end.range.0) * 1e-3 {
            (end.location, lerped_heading)
        } else {
            // Heading is interpolated relative to the course, because north reverses across a pole.
            let start_course = geodesy.azimuth(PATH, start.location, end.location);
            let traveled = Meters(distance * distance_fraction);
            let location = geodesy.destination(PATH, start.location, start_course, traveled)?;
            let arrival_course =
                |location| geodesy.azimuth(PATH, location, start.location).degrees() + 180.0;
            let course = if distance_fraction < 0.5 {
                geodesy.azimuth(PATH, location, end.location).degrees()
            } else {
                arrival_course(location)
            };
            let start_offset = start_heading - start_course.degrees();
            let end_offset = end_heading - arrival_course(end.location);
            let rotation =
                wrap_longitude(end_offset - start_offset) * (distance_fraction + eased_t) / 2.0;
            (location, course + start_offset + rotation)
        };
        let [start_height, end_height] = [start, end].map(|camera| context.target_height(camera).0);
        // The tilt tends to zero when the range is much greater than at both ends.
        let tilt_scale = (start.range.0.max(end.range.0) / range.0).min(1.0);
        Some(LookAt {
            location,
            height: Some(Meters(start_height + (end_height - start_height) * distance_fraction)),
            range,
            heading: Angle::from_degrees(wrap_longitude(heading)),
            tilt: Angle::from_degrees(lerp(start.tilt.degrees(), end.tilt.degrees()) * tilt_scale),
            fov: Angle::from_degrees(lerp(start.fov.degrees(), end.fov.degrees())),
        })
    }
}
