//! Chooses a camera that shows a map's data.

mod clearance;
mod height_field;

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Location, Meters, Point, Position, Rect, Sector};
use globe::Layer;
use scene_graph::LookAt;

use self::height_field::HeightField;
use crate::{Map, Opened};

/// The fraction of the image's width and height that framed data occupies.
const FILL: f64 = 0.9;
/// Heights that vary by less than this fraction of the range do not affect the framing.
const NEGLIGIBLE_HEIGHT: f64 = 0.02;
/// An upper bound on the height of any terrain, before exaggeration.
const MAX_TERRAIN_HEIGHT: f64 = 9000.0;
const MAX_RANGE: f64 = 1.5e9;
/// Cells per side of the grid on which a region's heights are sampled.
const GRID_CELL_COUNT: usize = 8;

impl Map {
    /// Returns a camera that looks straight down on all the map's data, in an image of `size`.
    /// [`framing_from`](Self::framing_from) has the details.
    pub fn framing(&self, size: [u32; 2]) -> LookAt {
        self.framing_from(LookAt::default(), size)
    }

    /// Returns a camera with the heading, tilt and field of view of `camera` that shows all the
    /// map's shapes, rasters and models at their heights, in an image of `size`.
    ///
    /// If a globe cannot show them all, it faces the side with the most shapes. The eye is above the
    /// terrain: see [`avoid_terrain`](Self::avoid_terrain). It may wait for terrain.
    pub fn framing_from(&self, camera: LookAt, size: [u32; 2]) -> LookAt {
        let extent = self.extent();
        let [framed, whole_globe] =
            [extent, Sector::EMPTY].map(|sector| camera.framing(sector, self.world(), size, FILL));
        let is_too_wide = !self.world().is_flat() && framed.range == whole_globe.range;
        let location = is_too_wide.then(|| self.find_center_of_shapes()).flatten();
        let framed = LookAt { location: location.unwrap_or(framed.location), ..framed };
        let layers =
            self.layers().iter().map(|(_, layer)| layer).filter(|layer| layer.is_rendered());
        let mut content = Content::from_layers(layers);
        content.has_ground_features |=
            self.files().iter().any(|file| !matches!(file, Opened::Vector(_)));
        self.avoid_terrain(self.fit_heights(framed, extent, &content, size))
    }

    /// Returns a camera with the heading, tilt and field of view of `camera` that shows `layer`, in
    /// an image of `size`. It waits for terrain only if the layer has elevated shapes.
    pub fn frame_layer(&self, layer: &Layer, camera: LookAt, size: [u32; 2]) -> LookAt {
        let (extent, content) = (layer.extent(), Content::from_layers([layer]));
        let framed = camera.framing(extent, self.world(), size, FILL);
        match content.elevated_extent.is_empty() {
            true => framed,
            false => self.avoid_terrain(self.fit_heights(framed, extent, &content, size)),
        }
    }

    /// Adjusts `camera`, which frames `extent` on level ground, for the heights of `content`.
    fn fit_heights(
        &self,
        camera: LookAt,
        extent: Sector,
        content: &Content,
        size: [u32; 2],
    ) -> LookAt {
        let max_relief = MAX_TERRAIN_HEIGHT * self.terrain().sources().exaggeration;
        let negligible_height = NEGLIGIBLE_HEIGHT * camera.range.0;
        if self.world().is_flat()
            || extent.is_empty()
            || max_relief + content.max_offset() < negligible_height
        {
            return camera;
        }
        let terrain = HeightField::read(self.terrain().sources(), to_rect(extent), GRID_CELL_COUNT);
        let positions = content.sample_positions(extent, &terrain);
        let heights = positions.iter().map(|position| position.height.0);
        let (min, max) =
            (heights.clone().fold(f64::MAX, f64::min), heights.fold(f64::MIN, f64::max));
        let ground_height = terrain.height_at(camera.location);
        if (max - ground_height.0).max(ground_height.0 - min) < negligible_height {
            return camera;
        }
        let is_elevated = !content.elevated_extent.is_empty()
            && max < self.world().ellipsoid().equatorial_radius().0 / 10.0;
        let camera = LookAt { height: is_elevated.then_some(Meters(min.midpoint(max))), ..camera };
        let fits = |range: f64, fill: f64| {
            let height = camera.height.or(Some(ground_height));
            let view = LookAt { height, range: Meters(range), ..camera }.view(
                self.world(),
                self.terrain(),
                size,
            );
            let center = view.bounds().center();
            let frame = Rect::from_points([center]).expanded(center * fill);
            let mut pixels =
                positions.iter().map(|&position| view.project(self.world().to_cartesian(position)));
            pixels.all(|pixel| pixel.is_some_and(|pixel| frame.contains(pixel)))
        };
        if fits(camera.range.0, FILL.midpoint(1.0)) {
            return camera;
        }
        let (mut near, mut far) = (camera.range.0, MAX_RANGE);
        while far > near * 1.001 {
            let range = (near * far).sqrt();
            if fits(range, FILL) { far = range } else { near = range }
        }
        LookAt { range: Meters(far), ..camera }
    }

    /// Returns the mean direction of the shapes, or `None` if they are not concentrated on one side
    /// of the globe.
    fn find_center_of_shapes(&self) -> Option<Location> {
        let ellipsoid = self.world().ellipsoid();
        let layers = self.layers().iter().filter(|(_, layer)| layer.is_rendered());
        let footprints = layers.flat_map(|(_, layer)| {
            let shapes = layer.shapes();
            shapes.ids().filter(|&id| shapes.is_drawn(id)).filter_map(|id| shapes.summary(id))
        });
        let (sum, count) = footprints.fold((DVec3::ZERO, 0.0), |(sum, count), footprint| {
            let center = Location::clamped(footprint.center.x, footprint.center.y);
            (sum + ellipsoid.to_cartesian(center.at(Meters(0.0))).0, count + 1.0)
        });
        // For a few shapes, the centre of their extent is the better choice.
        let is_concentrated =
            count >= 10.0 && sum.length() / count > ellipsoid.equatorial_radius().0 / 4.0;
        is_concentrated.then(|| ellipsoid.to_geodetic(Point(sum / count)).location)
    }
}

/// The vertical extent of the data that is to be framed.
struct Content {
    /// Whether anything lies on the terrain.
    has_ground_features: bool,
    elevated_extent: Sector,
    /// The least and the greatest height above sea level (index 0) and above the ground (index 1).
    height_ranges: [Option<[f64; 2]>; 2],
}

impl Content {
    fn from_layers<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Self {
        let mut content = Self {
            has_ground_features: false,
            elevated_extent: Sector::EMPTY,
            height_ranges: [None; 2],
        };
        for shapes in layers.into_iter().map(Layer::shapes) {
            let mut elevated_count = 0;
            for id in shapes.elevated_ids().filter(|&id| shapes.is_drawn(id)) {
                let Some((limits, bounds)) = shapes.vertical_extent(id).zip(shapes.bounds(id))
                else {
                    continue;
                };
                elevated_count += 1;
                content.elevated_extent = content.elevated_extent.union(bounds);
                for altitude in limits.iter().flat_map(|limit| limit.altitudes()) {
                    let height = altitude.height().0;
                    let range =
                        &mut content.height_ranges[usize::from(altitude.is_terrain_relative())];
                    let [min, max] = range.unwrap_or([height; 2]);
                    *range = Some([min.min(height), max.max(height)]);
                }
            }
            content.has_ground_features |= elevated_count < shapes.len();
        }
        content
    }

    /// Returns the greatest distance of any shape from its reference surface.
    fn max_offset(&self) -> f64 {
        self.height_ranges.iter().flatten().flatten().fold(0.0, |max, height| height.abs().max(max))
    }

    /// Returns positions that enclose the content, which lies within `extent`.
    fn sample_positions(&self, extent: Sector, terrain: &HeightField) -> Vec<Position> {
        let mut positions = Vec::new();
        if self.has_ground_features || self.elevated_extent.is_empty() {
            positions.extend(
                sample_locations(extent).map(|location| location.at(terrain.height_at(location))),
            );
        }
        for location in
            sample_locations(self.elevated_extent).filter(|_| !self.elevated_extent.is_empty())
        {
            for (range, reference) in
                self.height_ranges.iter().zip([Meters(0.0), terrain.height_at(location)])
            {
                positions.extend(
                    range.iter().flatten().map(|&height| location.at(reference + Meters(height))),
                );
            }
        }
        positions
    }
}

/// Returns `sector` as a rectangle whose east side may be beyond 180 degrees.
fn to_rect(sector: Sector) -> Rect {
    let west = sector.lon().west().degrees();
    let east = west + sector.lon().span().degrees();
    Rect::new(west, sector.south().degrees(), east, sector.north().degrees())
}

fn sample_locations(sector: Sector) -> impl Iterator<Item = Location> {
    let (rect, fractions) =
        (to_rect(sector), (0..=GRID_CELL_COUNT).map(|step| step as f64 / GRID_CELL_COUNT as f64));
    let grid = fractions
        .clone()
        .flat_map(move |y| fractions.clone().map(move |x| rect.lerp(DVec2::new(x, y))));
    grid.map(|degrees| Location::clamped(degrees.x, degrees.y))
}
