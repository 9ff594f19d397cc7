//! A camera defined by its target.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{
    Angle, Ground, LocalFrame, Location, Meters, Rect, SeaLevel, Sector, Vector, View, World,
};

/// A camera defined by a geographic target, range, heading and tilt. The default shows the whole
/// Earth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LookAt {
    /// The target location, at the centre of the image.
    pub location: Location,
    /// The height of the target. `None` puts the target on the terrain surface.
    pub height: Option<Meters>,
    /// The distance from the eye to the target.
    pub range: Meters,
    /// The view direction, clockwise from north.
    pub heading: Angle,
    /// The angle from the nadir: 0 degrees is straight down and 90 is horizontal.
    pub tilt: Angle,
    /// The vertical field of view.
    pub fov: Angle,
}

impl Default for LookAt {
    fn default() -> Self {
        Self::new(Location::default(), Meters(12e6))
    }
}

impl LookAt {
    /// The range used to fit a sector of zero size.
    const POINT_RANGE: Meters = Meters(5000.0);

    /// Creates a top-down, north-up camera that targets the terrain surface, with a field of view
    /// of 45 degrees.
    pub fn new(location: Location, range: Meters) -> Self {
        let fov = Angle::from_degrees(45.0);
        Self { location, height: None, range, heading: Angle::ZERO, tilt: Angle::ZERO, fov }
    }

    /// Returns the camera with its heading set to `degrees` clockwise from north.
    pub fn with_heading(self, degrees: f64) -> Self {
        Self { heading: Angle::from_degrees(degrees), ..self }
    }

    /// Returns the camera with its tilt set to `degrees` from the nadir.
    pub fn with_tilt(self, degrees: f64) -> Self {
        Self { tilt: Angle::from_degrees(degrees), ..self }
    }

    /// Returns the view for an image of `size` pixels. On a flat map the location and scale are
    /// preserved, and the heading is relative to the top of the map.
    pub fn view(&self, world: &World, ground: &dyn Ground, size: [u32; 2]) -> View {
        let (frame, range) = if world.is_flat() {
            let [east, north, up] = DVec3::AXES.map(Vector);
            let location = clamp_to_domain(world.domain(), self.location);
            (
                LocalFrame {
                    origin: world.to_cartesian(location.at(Meters(0.0))),
                    east,
                    north,
                    up,
                },
                self.range * world.scale_factor(location),
            )
        } else {
            (
                world.tangent_frame(
                    self.location
                        .at(self.height.unwrap_or_else(|| ground.height_at(self.location))),
                ),
                self.range,
            )
        };
        let (east, north) = self.heading.sin_cos();
        let (sin_tilt, cos_tilt) = self.tilt.sin_cos();
        let forward =
            frame.to_world_vector(DVec3::new(east * sin_tilt, north * sin_tilt, -cos_tilt));
        let up = frame.to_world_vector(DVec3::new(east * cos_tilt, north * cos_tilt, sin_tilt));
        View::new(frame.origin + forward * -range.0, forward, up, self.fov, size)
    }

    /// Returns the camera centred on `sector`, at the smallest range that fits it in an image of
    /// `size` pixels, up to the range that fits the whole globe. Heading, tilt and field of view
    /// are unchanged.
    ///
    /// `fill` is the fraction of the image's width and height that the sector may cover, such as
    /// 0.9. An empty sector fits the whole globe above the current location.
    pub fn framing(self, sector: Sector, world: &World, size: [u32; 2], fill: f64) -> Self {
        let World::Globe(ellipsoid) = world else {
            return self.fit_rect(
                unwrap_sector(if sector.is_empty() { world.domain() } else { sector }),
                world,
                size,
                fill,
            );
        };
        let half = DVec2::from(size.map(f64::from)) / 2.0;
        let slope = (self.fov.radians() / 2.0).tan() * fill * half.min_element() / half.y;
        let globe_range = ellipsoid.equatorial_radius() * (1.0 / slope.atan().sin() - 1.0);
        if sector.is_empty() {
            return Self { height: None, range: globe_range, ..self };
        }
        let with_range =
            |range| Self { location: compute_target(sector), height: None, range, ..self };
        let samples: Vec<_> = sample_grid(unwrap_sector(sector))
            .map(|degrees| Location::clamped(degrees.x, degrees.y))
            .map(|sample| ellipsoid.local_frame(sample.at(Meters(0.0))))
            .collect();
        if samples.iter().all(|sample| sample.origin == samples[0].origin) {
            return with_range(Self::POINT_RANGE);
        }
        let contains_samples = |range| {
            let view = with_range(range).view(world, &SeaLevel(*ellipsoid), size);
            // Test the horizon from directly above: at a high tilt, no range would pass the test.
            let overhead = ellipsoid.to_cartesian(compute_target(sector).at(range));
            let is_inside = |pixel: DVec2| (pixel - half).abs().cmple(half * fill).all();
            samples.iter().all(|sample| {
                (overhead - sample.origin).dot(sample.up) > 0.0
                    && view.project(sample.origin).is_some_and(is_inside)
            })
        };
        let (mut near, mut far) = (Meters(1.0), globe_range);
        while far.0 > near.0 * 1.0001 {
            let midpoint = Meters((near.0 * far.0).sqrt());
            if contains_samples(midpoint) { far = midpoint } else { near = midpoint }
        }
        with_range(far)
    }

    /// Like [`framing`](Self::framing), for a `rect` in degrees that may span more than 360 degrees
    /// on a wrapping map. On a flat map, a `rect` with the image's aspect ratio fills the image
    /// exactly when `fill` is 1.
    pub fn fit_rect(self, rect: Rect, world: &World, size: [u32; 2], fill: f64) -> Self {
        let World::Flat(projection) = world else {
            return self.framing(rect.into(), world, size, fill);
        };
        let project = |degrees: DVec2| {
            let location = clamp_to_domain(world.domain(), Location::clamped(degrees.x, degrees.y));
            let wrap_count = ((degrees.x - location.lon().degrees()) / 360.0).round();
            projection.forward(location) + DVec2::X * wrap_count * world.period().unwrap_or(0.0)
        };
        let rotation = DVec2::from_angle(self.heading.radians());
        let extent =
            Rect::from_points(sample_grid(rect).map(|degrees| rotation.rotate(project(degrees))));
        let center =
            projection.inverse(DVec2::new(rotation.x, -rotation.y).rotate(extent.center()));
        let location =
            center.unwrap_or_else(|| clamp_to_domain(world.domain(), Sector::from(rect).center()));
        let image = DVec2::from(size.map(f64::from));
        let height = (extent.size() / image).max_element() * image.y / fill;
        let range =
            Meters(height / 2.0 / (self.fov.radians() / 2.0).tan() / world.scale_factor(location));
        Self {
            location,
            height: None,
            range: if range.0 > 0.0 { range } else { Self::POINT_RANGE },
            ..self
        }
    }
}

/// Returns the centre of `sector`, or the pole if `sector` encircles one.
fn compute_target(sector: Sector) -> Location {
    let [lon, lat] = sector.center().degrees().to_array();
    let in_one_hemisphere = sector.south().degrees() * sector.north().degrees() > 0.0;
    let circles_pole = sector.lon().span().degrees() > 300.0 && in_one_hemisphere;
    Location::clamped(lon, if circles_pole { 90f64.copysign(lat) } else { lat })
}

/// Converts `sector` to a rectangle whose east edge may exceed 180 degrees.
fn unwrap_sector(sector: Sector) -> Rect {
    let west = sector.lon().west().degrees();
    Rect::new(
        west,
        sector.south().degrees(),
        west + sector.lon().span().degrees(),
        sector.north().degrees(),
    )
}

fn clamp_to_domain(domain: Sector, location: Location) -> Location {
    let (degrees, lon) = (location.degrees(), domain.lon());
    let half_span = lon.span().degrees() / 2.0;
    let east =
        geo_math::wrap_longitude(degrees.x - lon.center().degrees()).clamp(-half_span, half_span);
    let lon = if lon.contains(location.lon()) { degrees.x } else { lon.center().degrees() + east };
    Location::clamped(lon, degrees.y.clamp(domain.south().degrees(), domain.north().degrees()))
}

fn sample_grid(rect: Rect) -> impl Iterator<Item = DVec2> {
    const STEPS: u32 = 32;
    let steps = (0..=STEPS).flat_map(|y| (0..=STEPS).map(move |x| [x, y]));
    steps.map(move |step| rect.lerp(DVec2::from(step.map(f64::from)) / f64::from(STEPS)))
}
