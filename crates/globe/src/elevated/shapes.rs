//! The elevated shapes of one layer, with the meshes that one view has built for them.

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Ground, LocalFrame, Location, Meters, Rect};
use path_interp::unwrap_longitude;
use rustc_hash::FxHashMap;
use shape_tess::{
    Clipped, ExtrudedMesh, Extruder, Fill, Revision, ShapeCollection, ShapeId, VerticalLimit,
};

use super::buried::{BurialTest, BuriedParts};
use crate::visibility::{CachedHeight, VisibilityContext};

/// Shapes wider than this many pixels are rebuilt whenever the visible terrain changes. Smaller ones
/// are rebuilt only when the height at their centre does.
const LARGE_SHAPE_PIXELS: f64 = 64.0;

#[derive(Default)]
pub(crate) struct ElevatedShapes {
    pub(super) shapes: FxHashMap<ShapeId, ElevatedShape>,
    /// `None` on a flat map, where no shape is elevated.
    ellipsoid: Option<Ellipsoid>,
    /// The index of the last frame in which any of the shapes changed.
    pub(crate) revision: u64,
    /// Cursor into the change log of the layer's collection.
    collection_revision: Revision,
}

pub(super) struct ElevatedShape {
    /// The centre of its bounds.
    pub(super) center: Location,
    /// The local frame at `center`, at height 0.
    frame: LocalFrame,
    ground_height: CachedHeight,
    /// Metres from the frame's origin to the farthest point of its bounds.
    radius: f64,
    /// The shape's lowest and highest limit.
    extent: [VerticalLimit; 2],
    /// The lowest limit of its top face, its lines or its points.
    lowest_top: VerticalLimit,
    is_volume: bool,
    pub(super) mesh: Option<CachedMesh>,
}

/// The geometry of a shape at one level of detail.
pub(super) struct CachedMesh {
    /// The metres per pixel and the terrain state for which it was built.
    key: (f64, u64),
    pub(super) geometry: ExtrudedMesh,
    pub(super) buried_parts: BuriedParts,
    /// Longitude and latitude of each face vertex; empty unless the fill is an image or a hatch.
    pub(super) face_degrees: Vec<DVec2>,
}

/// How a shape appears in one view.
#[derive(Clone, Copy)]
pub(super) struct ScreenMetrics {
    /// Metres from the eye to the shape's centre.
    pub(super) distance: f64,
    pub(super) meters_per_pixel: f64,
    /// The shape's size in the image's pixels.
    pub(super) size: f64,
}

impl ElevatedShapes {
    pub(crate) fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    pub(crate) fn contains(&self, id: ShapeId) -> bool {
        self.shapes.contains_key(&id)
    }

    /// Applies the changes to `collection` since the previous call.
    pub(crate) fn sync(
        &mut self,
        collection: &ShapeCollection,
        ellipsoid: Option<Ellipsoid>,
        frame_index: u64,
    ) {
        let changes = collection
            .changes_since(std::mem::replace(&mut self.collection_revision, collection.revision()));
        let mut ids = Vec::from_iter(changes.shapes.iter().map(|change| change.id));
        if std::mem::replace(&mut self.ellipsoid, ellipsoid) != ellipsoid || changes.everything {
            (self.shapes, self.revision) = (FxHashMap::default(), frame_index);
            ids.extend(collection.elevated_ids());
        }
        let Some(ellipsoid) = ellipsoid else { return };
        for id in ids {
            let shape = ElevatedShape::new(collection, id, ellipsoid);
            if self.shapes.remove(&id).is_some() || shape.is_some() {
                self.revision = frame_index;
            }
            self.shapes.extend(shape.map(|shape| (id, shape)));
        }
    }
}

impl ElevatedShape {
    /// Returns `None` if the shape is draped or is not drawn.
    fn new(collection: &ShapeCollection, id: ShapeId, ellipsoid: Ellipsoid) -> Option<Self> {
        let shape = collection.get(id).filter(|_| collection.is_drawn(id))?;
        let extent = collection.vertical_extent(id)?;
        let bounds = match collection.summary(id) {
            Some(footprint) => Rect::from_points([footprint.center]).expanded(footprint.size / 2.0),
            // A vertical polygon covers no ground.
            None => {
                let first_longitude = shape.coordinates.first()?[0];
                let unwrap = |&[longitude, latitude]: &[f64; 2]| {
                    DVec2::new(unwrap_longitude(longitude, first_longitude), latitude)
                };
                Rect::from_points(shape.coordinates.iter().map(unwrap))
            }
        };
        let to_location = |degrees: DVec2| Location::clamped(degrees.x, degrees.y);
        let center = to_location(bounds.center());
        let frame = ellipsoid.local_frame(center.at(Meters(0.0)));
        let samples = (0..9)
            .map(|index| bounds.lerp(DVec2::new(f64::from(index % 3), f64::from(index / 3)) / 2.0));
        let samples =
            samples.map(|degrees| ellipsoid.to_cartesian(to_location(degrees).at(Meters(0.0))));
        let radius = samples.map(|point| point.distance(frame.origin)).fold(0.0, f64::max);
        let is_volume =
            collection.extrusion(id).is_some_and(|extrusion| extrusion.limits().is_some());
        let min_height = shape.heights.iter().copied().reduce(f64::min).filter(|_| !is_volume);
        let lowest_top = min_height
            .map_or(extent[1], |height| shape.altitude.to_altitude(Meters(height)).into());
        Some(Self {
            center,
            frame,
            ground_height: CachedHeight::default(),
            radius,
            extent,
            lowest_top,
            is_volume,
            mesh: None,
        })
    }

    /// Returns a lower bound on the distance from the eye to the shape, and whether it may be visible.
    pub(super) fn cull(&self, visibility: &VisibilityContext) -> (f64, bool) {
        let altitudes = self.extent.iter().flat_map(|limit| limit.altitudes());
        let max_offset = altitudes.map(|altitude| altitude.height().0.abs()).fold(0.0, f64::max);
        let (origin, max_height) = (self.frame.origin, max_offset + self.get_relief(visibility));
        let distance = origin.distance(visibility.view.eye()) - 1.3 * self.radius - max_height;
        (distance.max(0.0), visibility.may_be_visible(origin, 1.3 * self.radius + 2.0 * max_height))
    }

    /// Rebuilds the mesh if the view needs another level of detail, or if the terrain under it has
    /// changed. `terrain_hash` changes whenever the visible terrain does.
    pub(super) fn update_mesh(
        &mut self,
        collection: &ShapeCollection,
        id: ShapeId,
        visibility: &VisibilityContext,
        terrain_hash: u64,
        scratch: &mut Clipped,
    ) -> ScreenMetrics {
        let (view, terrain, LocalFrame { origin, up, .. }) =
            (visibility.view, visibility.terrain, self.frame);
        let has_visible_relief =
            self.get_relief(visibility) > view.pixel_size_at(origin.distance(view.eye())) / 2.0;
        let ground_height = if has_visible_relief {
            self.ground_height.get_height(self.center, terrain)
        } else {
            Meters(0.0)
        };
        let [low, high] = self.extent.map(|limit| limit.resolve_height(|| ground_height).0);
        let distance = (origin + up * low.midpoint(high)).distance(view.eye());
        let diameter = 2.0 * self.radius + (high - low).abs();
        let meters_per_pixel =
            view.pixel_size_at((distance - diameter / 2.0).max(diameter / 200.0).max(1.0));
        let metrics =
            ScreenMetrics { distance, meters_per_pixel, size: diameter / meters_per_pixel };

        let may_be_buried = self.may_be_buried(visibility, meters_per_pixel);
        let terrain_state =
            match (has_visible_relief || may_be_buried, metrics.size > LARGE_SHAPE_PIXELS) {
                (false, _) => 0,
                (true, true) => terrain_hash,
                (true, false) => !self.ground_height.get_height(self.center, terrain).0.to_bits(),
            };
        let key = (meters_per_pixel.log2().round().exp2(), terrain_state);
        if self.mesh.as_ref().is_none_or(|mesh| mesh.key != key) {
            let (ellipsoid, meters_per_pixel) = (terrain.world().ellipsoid(), key.0);
            let ground = has_visible_relief.then_some(terrain as &dyn Ground);
            let mut geometry = Extruder { ellipsoid, ground, meters_per_pixel }
                .build_mesh(collection, id, scratch);
            let test = may_be_buried.then_some(BurialTest {
                ellipsoid,
                ground: terrain,
                meters_per_pixel,
            });
            let buried_parts = test.map_or_default(|test| test.extract_buried_parts(&mut geometry));
            let fill = collection.style(id).and_then(|style| style.fill.as_ref());
            let is_textured = fill.is_some_and(|fill| !matches!(fill, Fill::Solid(_)));
            let face_degrees =
                Vec::from_iter(geometry.face_vertices.iter().filter(|_| is_textured).map(|edge| {
                    let degrees = ellipsoid.to_geodetic(edge.top).location.degrees();
                    degrees.with_x(unwrap_longitude(degrees.x, self.center.degrees().x))
                }));
            self.mesh = Some(CachedMesh { key, geometry, buried_parts, face_degrees });
        }
        metrics
    }

    /// Returns the metres by which the terrain may displace the shape.
    fn get_relief(&self, visibility: &VisibilityContext) -> f64 {
        if self.extent.iter().any(|limit| limit.follows_ground()) { visibility.relief } else { 0.0 }
    }

    /// Returns `true` if part of the top may be over `min_depth` metres below the terrain. A volume
    /// is tested at its centre only: mountains that rise through a part of it hide that part.
    fn may_be_buried(&mut self, visibility: &VisibilityContext, min_depth: f64) -> bool {
        let top = self.lowest_top;
        let is_below = |ground: Meters| (ground - top.resolve_height(|| ground)).0 > min_depth;
        is_below(Meters(visibility.relief))
            && (!self.is_volume
                || is_below(self.ground_height.get_height(self.center, visibility.terrain)))
    }
}
