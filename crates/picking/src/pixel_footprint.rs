//! The ground-to-screen Jacobian at one pixel.

use std::cell::OnceCell;

use geo_math::glam::{DMat2, DVec2};
use geo_math::{
    Location, Meters, Position, Stretch, SurfacePoint, Vector, World, distance_to_segment,
    nearest_point_on_segment,
};
use shape_tess::Width;

use crate::context::Viewing;
use crate::region::{PickRegion, compute_pixels_per_degree};
use crate::tangent_plane::{TangentPlane, split_edge};

/// The radius in pixels within which the terrain is treated as planar.
const PLANAR_RADIUS: f64 = 2.0;
/// The approximate radius in pixels over which drape tiles sample the slope.
const SLOPE_SAMPLE_RADIUS: f64 = 8.0;

/// A disc around one pixel.
pub(crate) struct PixelRegion<'a> {
    context: Viewing<'a>,
    pixel: DVec2,
    position: Position,
    /// The radius of the disc, in pixels.
    tolerance: f64,
    /// Computed on demand, because it samples the terrain and a test of a fill does not need it.
    footprint: OnceCell<PixelFootprint<'a>>,
}

impl<'a> PixelRegion<'a> {
    /// Creates the region around `pixel`, whose ray intersects the terrain at `position`.
    pub(crate) fn new(
        context: Viewing<'a>,
        pixel: DVec2,
        position: Position,
        tolerance: f64,
    ) -> Self {
        Self { context, pixel, position, tolerance, footprint: OnceCell::new() }
    }

    fn footprint(&self) -> &PixelFootprint<'a> {
        self.footprint.get_or_init(|| PixelFootprint::new(self.context, self.pixel, self.position))
    }
}

impl PickRegion for PixelRegion<'_> {
    fn center(&self) -> Location {
        self.position.location
    }

    fn tangent_plane(&self) -> &TangentPlane {
        &self.footprint().plane
    }

    fn has_area(&self) -> bool {
        self.tolerance > 0.0
    }

    fn min_meters_per_pixel(&self) -> f64 {
        self.footprint().min_meters_per_pixel()
    }

    fn pixels_per_degree(&self) -> DVec2 {
        let PixelFootprint { pixels_per_degree, plane, to_pixels, .. } = self.footprint();
        *pixels_per_degree.get_or_init(|| {
            compute_pixels_per_degree(plane, *to_pixels, self.context.world.is_flat())
        })
    }

    fn ground_radius(&self, pixels: f64) -> Meters {
        match pixels + self.tolerance {
            0.0 => Meters(0.0),
            pixels => self.footprint().ground_radius(pixels),
        }
    }

    fn intersects_edge(&self, edge: [DVec2; 2], pixels: f64, meters: Meters) -> bool {
        self.footprint().is_near_edge(edge, pixels + self.tolerance, meters)
    }

    fn stroke_transform(&self, anchor: DVec2, pixels: f64) -> DMat2 {
        let footprint = self.footprint();
        if pixels + self.tolerance > PLANAR_RADIUS {
            footprint.to_pixels_at(anchor)
        } else {
            footprint.to_pixels
        }
    }

    fn project_vertex(&self, location: Location, transform: DMat2, width: Width) -> Option<DVec2> {
        if self.context.world.is_flat() && matches!(width, Width::Pixels(_)) {
            self.footprint().project_on_map([location; 2]).map(|[offset, _]| offset)
        } else {
            Some(transform * self.tangent_plane().to_local(location))
        }
    }

    fn intersects_segment(&self, segment: [DVec2; 2]) -> bool {
        // The minimum keeps a pixel on an edge between two triangles from missing both.
        distance_to_segment(DVec2::ZERO, segment) <= self.tolerance.max(1e-6)
    }
}

/// The linear approximation of the mapping from the terrain to the screen, at one pixel.
struct PixelFootprint<'a> {
    context: Viewing<'a>,
    pixel: DVec2,
    plane: TangentPlane,
    /// The transform from metres east and north to pixels.
    to_pixels: DMat2,
    /// The minimum and the maximum pixels per metre, over all directions.
    scales: [f64; 2],
    /// The size of a pixel in metres, perpendicular to the view ray.
    pixel_size: f64,
    pixels_per_degree: OnceCell<DVec2>,
}

impl<'a> PixelFootprint<'a> {
    /// Creates the footprint of `pixel`, whose ray intersects the terrain at `position`.
    fn new(context: Viewing<'a>, pixel: DVec2, position: Position) -> Self {
        let distance = context.distance_to(position, pixel);
        let pixel_size = context.view.pixel_size_at(distance);
        let surface = SurfacePoint {
            point: context.view.ray(pixel).point_at(distance),
            ..sample_surface(context, position, pixel_size)
        };
        let metric = Stretch::from_surface(&surface, context.view, f64::INFINITY);
        let (plane, (max_scale, min_scale)) = (
            TangentPlane::new(context.world.ellipsoid(), position.location),
            metric.singular_values(),
        );
        Self {
            context,
            pixel,
            plane,
            to_pixels: metric.0,
            scales: [min_scale, max_scale],
            pixel_size,
            pixels_per_degree: OnceCell::new(),
        }
    }

    /// Returns the minimum ground size of a pixel in metres, over all directions.
    fn min_meters_per_pixel(&self) -> f64 {
        1.0 / self.scales[1]
    }

    /// Returns an upper bound on the ground distance that `pixels` span.
    fn ground_radius(&self, pixels: f64) -> Meters {
        let clamped_min_scale = self.scales[1] / Stretch::MAX_ANISOTROPY;
        Meters(
            pixels
                / match self.context.world {
                    // The scale of the map may differ by a factor of 1.5 at that distance.
                    World::Flat(_) => self.scales[0] / 1.5,
                    World::Globe(_) if pixels > PLANAR_RADIUS => clamped_min_scale,
                    World::Globe(_) => self.scales[0].max(clamped_min_scale),
                },
        )
    }

    /// Returns `true` if `edge`, linear in degrees and buffered by `meters`, is within `pixels` of
    /// the pixel.
    fn is_near_edge(&self, edge: [DVec2; 2], pixels: f64, meters: Meters) -> bool {
        split_edge(edge).any(|segment| {
            if self.context.world.is_flat() && meters.0 <= 0.0 {
                return self
                    .project_on_map(segment)
                    .is_some_and(|ends| distance_to_segment(DVec2::ZERO, ends) <= pixels);
            }
            let ends = segment.map(|end| self.plane.to_local(end));
            let on_ground = nearest_point_on_segment(DVec2::ZERO, ends);
            let beyond_band = on_ground - on_ground.clamp_length_max(meters.0.max(0.0));
            beyond_band.length() <= self.ground_radius(pixels).0 && {
                let to_pixels = if pixels > PLANAR_RADIUS {
                    self.to_pixels_at(on_ground)
                } else {
                    self.to_pixels
                };
                let on_screen =
                    nearest_point_on_segment(DVec2::ZERO, ends.map(|end| to_pixels * end));
                on_screen.length().min((to_pixels * beyond_band).length()) <= pixels
                    && (pixels <= PLANAR_RADIUS
                        || meters.0 > 0.0
                        || self.projects_within(to_pixels.inverse() * on_screen, pixels))
            }
        })
    }

    /// Returns `true` if the terrain at `local` projects to within `pixels` of the pixel. The
    /// planar approximation alone extends too far up the opposite side of a valley.
    fn projects_within(&self, local: DVec2, pixels: f64) -> bool {
        let (Viewing { view, world, ground }, location) =
            (self.context, self.plane.to_location(local));
        let projected = view.project(world.to_cartesian(location.at(ground.height_at(location))));
        projected.is_none_or(|projected| projected.distance(self.pixel) <= pixels + PLANAR_RADIUS)
    }

    /// Returns the ground-to-screen transform at `local`. A stroke's width depends on the slope at
    /// its centre line, not at its edge.
    fn to_pixels_at(&self, local: DVec2) -> DMat2 {
        let (context, location) = (self.context, self.plane.to_location(local));
        if context.world.is_flat() {
            return self.to_pixels;
        }
        let surface = sample_surface(
            context,
            location.at(context.ground.height_at(location)),
            SLOPE_SAMPLE_RADIUS * self.pixel_size,
        );
        // The east axis at `location` differs from that of the plane, especially near a pole.
        let east = context.world.tangent_frame(location.at(Meters(0.0))).east;
        let rotation =
            DVec2::new(east.dot(self.plane.frame.east), -east.dot(self.plane.frame.north))
                .normalize_or(DVec2::X);
        Stretch::from_surface(&surface, context.view, f64::INFINITY)
            .clamp_anisotropy(Stretch::MAX_ANISOTROPY)
            .0
            * DMat2::from_cols(rotation, rotation.perp())
    }

    /// Returns the pixel offsets to the end points of `segment`, in the nearest copy of a flat map.
    fn project_on_map(&self, segment: [Location; 2]) -> Option<[DVec2; 2]> {
        let Viewing { view, world, .. } = self.context;
        segment.iter().all(|&end| world.domain().contains(end)).then_some(())?;
        let (ray, mut reference_x) = (view.ray(self.pixel), None);
        let [from, to] = segment.map(|end| {
            let mut point = world.to_cartesian(end.at(Meters(0.0)));
            if let Some(period) = world.period() {
                let reference_x =
                    reference_x.unwrap_or(ray.point_at(-ray.origin.z / ray.direction.z).x);
                point.0.x += ((reference_x - point.x) / period).round() * period;
            }
            reference_x = Some(point.x);
            view.project(point)
        });
        Some([from? - self.pixel, to? - self.pixel])
    }
}

/// Returns the surface at `position`, with its slope sampled `pixel_size` metres to each side.
fn sample_surface(
    Viewing { world, ground, .. }: Viewing<'_>,
    position: Position,
    pixel_size: f64,
) -> SurfacePoint {
    let tangents = world.tangent_frame(position);
    let slope = |direction: Vector| {
        let height = |offset: f64| {
            ground
                .height_at(
                    world.ellipsoid().to_geodetic(tangents.origin + direction * offset).location,
                )
                .0
        };
        if world.is_flat() {
            0.0
        } else {
            (height(pixel_size) - height(-pixel_size)) / (2.0 * pixel_size)
        }
    };
    let [east, north] =
        [tangents.east, tangents.north].map(|direction| direction + tangents.up * slope(direction));
    SurfacePoint { point: tangents.origin, east, north }
}
