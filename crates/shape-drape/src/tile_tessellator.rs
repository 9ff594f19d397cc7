//! Tessellates the shapes of one tile.

use std::hash::{Hash, Hasher};

use draw_list::{Batch, BatchSink, Paint, Region, Tile, TileKey};
use geo_math::glam::DVec2;
use geo_math::{Color, Rect};
use rustc_hash::FxHasher;
use shape_tess::{
    Clipped, Dimension, Fill, ShapeCollection, ShapeId, ShapeSummary, StrokeExtent, Style, Width,
    Window,
};
use smallvec::SmallVec;
use tile_cache::TileId;

use crate::DrapeLayer;
use crate::batch_builder::BatchBuilder;
use crate::change_tracker::ChangeTracker;
use crate::polar::PolarPlane;
use crate::texture_mapping::{HatchCache, TextureMapping};
use crate::tile_state::{DrapeEntry, ViewDependencies, compute_margin};
use crate::tile_stroker::{StrokeSpace, TileStroker};
use crate::tile_transform::{TileTransform, split_at_antimeridian};

/// Texels by which simplification may move an edge.
const TOLERANCE: f64 = 0.35;
/// An area that spans at most this many texels is drawn as a quad of equal area.
const MAX_SUBPIXEL_SIZE: f64 = 1.5;
const QUAD_INDICES: [u32; 6] = [0, 1, 2, 0, 2, 3];
/// The low bits of [`TileKey::part`] hold the draper's namespace. The others number the group from 1.
const NAMESPACE_BITS: u32 = u16::BITS;

/// A subset of one layer's shapes that is drawn into a texture of its own within a tile.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// All shapes, because the layer is translucent.
    Layer,
    /// The shapes below all dynamic ones.
    Below,
    /// The shapes above all dynamic ones.
    Above,
}

impl Group {
    const ALL: [Self; 3] = [Self::Layer, Self::Below, Self::Above];
}

/// Returns the key of the texture that the patch `id` shows.
pub(crate) fn create_key(id: TileId, namespace: u16) -> TileKey {
    TileKey { place: id.to_bits(), part: namespace.into() }
}

/// Returns `true` if `key` is that of a group within a tile.
pub(crate) fn is_group(key: TileKey) -> bool {
    key.part >> NAMESPACE_BITS != 0
}

/// Everything that the triangles of a tile depend on.
#[derive(Clone, Copy)]
pub(crate) struct TileInputs<'a> {
    pub(crate) layers: &'a [DrapeLayer<'a>],
    pub(crate) tracker: &'a ChangeTracker,
    pub(crate) hatches: &'a HatchCache,
    pub(crate) entry: &'a DrapeEntry,
    pub(crate) tile: &'a Tile,
}

/// Tessellates the shapes that touch `region`. Full batches are offered to `sink` until it declines;
/// the rest are returned.
pub(crate) fn tessellate_tile<'a>(
    inputs: TileInputs<'a>,
    region: Region,
    sink: BatchSink<'a>,
) -> (Vec<Batch>, ViewDependencies) {
    let mut job = TileJob::new(inputs, region);
    job.sink = Some(sink);
    match ((inputs.tile.key.part >> NAMESPACE_BITS) as usize).checked_sub(1) {
        None => (0..inputs.tracker.snapshots().len()).for_each(|index| job.add_layer(index, None)),
        Some(index) => {
            job.add_layer(index / Group::ALL.len(), Some(Group::ALL[index % Group::ALL.len()]))
        }
    }
    job.dependencies.pattern_scale |= job.stroker.uses_pattern_scale;
    (job.builder.batches, job.dependencies)
}

/// Tessellates a whole tile with the ids from `assign_id` as colours, and with solid fills.
pub(crate) fn tessellate_ids(
    inputs: TileInputs<'_>,
    mut assign_id: impl FnMut(u64, ShapeId) -> u32,
) -> Batch {
    let mut job = TileJob::new(inputs, Region { origin: [0; 2], size: inputs.tile.size });
    let mut ids = Vec::new();
    for layer in inputs.layers.iter().filter(|layer| layer.opacity > 0.0) {
        let (shapes, extent) = (layer.shapes, layer.shapes.max_stroke_extent());
        shapes
            .query_rect(inputs.entry.area.expanded(compute_margin(inputs.entry, extent)), &mut ids);
        layer.retain_draped(&mut ids);
        let clip_rects = job.compute_clip_rects(extent);
        for &id in &ids {
            let Some((style, footprint)) = shapes.style(id).zip(shapes.summary(id)) else {
                continue;
            };
            let solid_style = Style {
                fill: style.fill.as_ref().map(|_| Color::WHITE.into()),
                stroke: style.stroke.clone(),
                marker: style.marker,
                highlight: None,
            };
            job.builder.pick_id = Some(assign_id(layer.key, id));
            job.add_shape(shapes, id, &solid_style, &footprint, &clip_rects);
        }
    }
    job.builder.batches.pop().unwrap_or_default()
}

struct TileJob<'a> {
    inputs: TileInputs<'a>,
    transform: &'a TileTransform,
    /// The bounds of the requested region.
    region_rect: Rect,
    builder: BatchBuilder,
    clipped: Clipped,
    stroker: TileStroker<'a>,
    dependencies: ViewDependencies,
    /// `None` once it has declined.
    sink: Option<BatchSink<'a>>,
}

/// The rectangles to which the shapes of one layer are clipped. They do not depend on the requested
/// region, so a region has the same texels as it has in the whole tile.
struct ClipRects<'a> {
    /// Each with the longitude offset that moves it into the tile.
    fill: SmallVec<(Rect, f64), 3>,
    outline: SmallVec<(Rect, StrokeSpace<'a>), 4>,
    /// In degrees.
    tolerance: f64,
}

impl<'a> TileJob<'a> {
    fn new(inputs: TileInputs<'a>, region: Region) -> Self {
        let transform = &inputs.entry.content.transform;
        Self {
            inputs,
            transform,
            region_rect: transform.to_rect(region),
            builder: BatchBuilder::default(),
            clipped: Clipped::default(),
            stroker: TileStroker::new(transform),
            dependencies: ViewDependencies::default(),
            sink: None,
        }
    }

    /// Adds the visible layer at `index`, or only its `group`.
    fn add_layer(&mut self, index: usize, group: Option<Group>) {
        let TileInputs { layers, tracker, entry, .. } = self.inputs;
        let snapshot = &tracker.snapshots()[index];
        let (layer, extent) = (&layers[snapshot.index], snapshot.stroke_extent);
        let is_translucent = group.is_none() && snapshot.opacity < 1.0;
        // A group's revision is a hash of its shapes, so it needs those of the whole tile.
        let rect =
            if is_translucent || entry.content.is_split { entry.area } else { self.region_rect };
        let mut ids = Vec::new();
        layer.shapes.query_rect(rect.expanded(compute_margin(entry, extent)), &mut ids);
        layer.retain_draped(&mut ids);
        if is_translucent {
            return self.add_group(index, Group::Layer, &ids);
        }
        let is_dynamic = |&id: &ShapeId| tracker.is_dynamic(snapshot, id);
        let direct_range = match entry.content.is_split {
            true => {
                let (first, last) =
                    (ids.iter().position(is_dynamic), ids.iter().rposition(is_dynamic));
                first.zip(last).map_or(0..0, |(first, last)| first..last + 1)
            }
            false => 0..ids.len(),
        };
        let (below, above) = (&ids[..direct_range.start], &ids[direct_range.end..]);
        match group {
            Some(Group::Below) => self.add_shapes(layer.shapes, below, extent),
            Some(Group::Above) => self.add_shapes(layer.shapes, above, extent),
            Some(Group::Layer) | None => {
                self.add_group(index, Group::Below, below);
                self.add_shapes(layer.shapes, &ids[direct_range], extent);
                self.add_group(index, Group::Above, above);
            }
        }
    }

    /// Adds a quad with the texture of the shapes `ids`, whose revision changes only when they do.
    fn add_group(&mut self, layer_index: usize, group: Group, ids: &[ShapeId]) {
        if ids.is_empty() {
            return;
        }
        let TileInputs { tracker, entry, tile, .. } = self.inputs;
        let (snapshot, mut hasher) = (&tracker.snapshots()[layer_index], FxHasher::default());
        snapshot.hash_shapes(ids, &mut hasher);
        (self.transform.revision, entry.content.is_split).hash(&mut hasher);
        let group_number = (1 + layer_index * Group::ALL.len() + group as usize) as u32;
        let key = TileKey {
            part: group_number << NAMESPACE_BITS | u32::from(tile.key.part as u16),
            ..tile.key
        };
        let texture = Tile { key, revision: hasher.finish(), size: tile.size, since: None };
        let size = DVec2::from(tile.size.map(f64::from));
        let vertices = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(|uv| (uv * size, uv));
        let tint = Color::WHITE.faded(if group == Group::Layer { snapshot.opacity } else { 1.0 });
        self.builder.advance_z_index();
        self.builder.add_textured(Paint::Group(texture), vertices.into_iter(), &QUAD_INDICES, tint);
    }

    fn add_shapes(&mut self, shapes: &ShapeCollection, ids: &[ShapeId], extent: StrokeExtent) {
        let clip_rects = self.compute_clip_rects(extent);
        for &id in ids {
            if let Some((style, footprint)) = shapes.style(id).zip(shapes.summary(id)) {
                self.add_shape(shapes, id, style, &footprint, &clip_rects);
            }
            if self.builder.is_full() {
                self.sink.take_if(|sink| !self.builder.flush(sink));
            }
        }
    }

    fn compute_clip_rects(&self, extent: StrokeExtent) -> ClipRects<'a> {
        let area = self.transform.area.expanded(self.transform.degrees_per_texel);
        let mut outline_area = area.expanded(compute_margin(self.inputs.entry, extent));
        let polar_cap = PolarPlane::new(self.transform)
            .map(|plane| (plane.compute_cap(extent), StrokeSpace::Polar(plane)));
        if let Some((cap, _)) = polar_cap {
            // Outside the cap, a stroke spans at most an eighth of a radian of longitude.
            let overlap = cap.size().y / 8.0;
            let (south, north) = if cap.max.y == 90.0 {
                (-90.0, cap.min.y + overlap)
            } else {
                (cap.max.y - overlap, 90.0)
            };
            outline_area = outline_area.intersection(Rect::new(
                area.min.x - 12.0,
                south,
                area.max.x + 12.0,
                north,
            ));
        }
        let outline = split_at_antimeridian(outline_area).into_iter();
        let outline = outline
            .map(|(rect, longitude_offset)| (rect, StrokeSpace::Texels { longitude_offset }));
        ClipRects {
            fill: split_at_antimeridian(area),
            outline: outline.chain(polar_cap).collect(),
            tolerance: self.transform.degrees_per_texel.min_element() * TOLERANCE,
        }
    }

    fn add_shape(
        &mut self,
        shapes: &ShapeCollection,
        id: ShapeId,
        style: &Style,
        footprint: &ShapeSummary,
        clip_rects: &ClipRects<'a>,
    ) {
        if let Some(fill) = style.fill.as_ref().filter(|_| footprint.dimension == Dimension::Area) {
            self.builder.advance_z_index();
            match fill {
                Fill::Solid(color) => {
                    self.add_solid_fill(shapes, id, *color, footprint, clip_rects)
                }
                _ => self.add_textured_fill(shapes, id, fill, footprint, clip_rects),
            }
        }
        let Self { transform, builder, clipped, stroker, dependencies, .. } = self;
        let create_window = |rect, measured| Window {
            fill: None,
            computes_distances: measured,
            ..Window::new(rect, clip_rects.tolerance)
        };
        let marker = style.marker.as_ref().filter(|_| footprint.dimension == Dimension::Points);
        if let Some(marker) = marker {
            dependencies.screen_metric |= matches!(marker.diameter, Width::Pixels(_));
            builder.advance_z_index();
            for &(rect, space) in &clip_rects.outline {
                shapes.clip(id, &create_window(rect, false), clipped);
                stroker.fill_markers(&clipped.points, marker, space, builder);
            }
        }
        let Some(stroke) = &style.stroke else { return };
        dependencies.screen_metric |= matches!(stroke.width, Width::Pixels(_));
        let measure_size = || transform.measure_size_in_pixels(footprint.center, footprint.size);
        let Some(width) = style.effective_stroke_width(footprint.dimension, measure_size) else {
            return;
        };
        builder.advance_z_index();
        for &(rect, space) in &clip_rects.outline {
            shapes.clip(id, &create_window(rect, !stroke.dashes.is_empty()), clipped);
            match marker {
                Some(marker) => {
                    stroker.stroke_markers(&clipped.points, marker, stroke, space, builder)
                }
                None if clipped.runs.is_empty() => {}
                None => stroker.stroke_outline(clipped, stroke, width, space, builder),
            }
        }
    }

    fn add_solid_fill(
        &mut self,
        shapes: &ShapeCollection,
        id: ShapeId,
        color: Color,
        footprint: &ShapeSummary,
        clip_rects: &ClipRects<'_>,
    ) {
        let Self { transform, builder, clipped, .. } = self;
        for &(rect, longitude_offset) in &clip_rects.fill {
            let to_texels =
                |&degrees: &DVec2| transform.to_texels(degrees + DVec2::new(longitude_offset, 0.0));
            if (footprint.size / transform.degrees_per_texel).max_element() > MAX_SUBPIXEL_SIZE {
                shapes.clip(
                    id,
                    &Window { outline: None, ..Window::new(rect, clip_rects.tolerance) },
                    clipped,
                );
                builder.add_solid(clipped.vertices.iter().map(to_texels), &clipped.fill, color);
            } else if rect.contains(footprint.center) {
                builder.add_solid(
                    create_subpixel_quad(footprint).iter().map(to_texels),
                    &QUAD_INDICES,
                    color,
                );
            }
        }
    }

    fn add_textured_fill(
        &mut self,
        shapes: &ShapeCollection,
        id: ShapeId,
        fill: &Fill,
        footprint: &ShapeSummary,
        clip_rects: &ClipRects<'_>,
    ) {
        let Self { inputs, transform, builder, clipped, dependencies, .. } = self;
        let get_pattern_scale = || {
            dependencies.pattern_scale = true;
            transform.pattern_scale
        };
        let (center, origin) = (footprint.center, transform.area.center());
        let mapping = TextureMapping::new(
            fill,
            center,
            origin,
            &transform.ellipsoid,
            get_pattern_scale,
            inputs.hatches,
        );
        let Some(mapping) = mapping else { return };
        let cell_count = mapping.count_subdivisions(transform.area, transform.degrees_per_texel);
        for &(rect, longitude_offset) in &clip_rects.fill {
            for index in 0..cell_count * cell_count {
                let [min, max] = [0, 1].map(|step| {
                    let node = [index % cell_count + step, index / cell_count + step];
                    rect.lerp(DVec2::from(node.map(f64::from)) / f64::from(cell_count))
                });
                let window = Window {
                    outline: None,
                    ..Window::new(Rect { min, max }, clip_rects.tolerance)
                };
                shapes.clip(id, &window, clipped);
                let vertices = clipped.vertices.iter().map(|&vertex| {
                    let degrees = vertex + DVec2::new(longitude_offset, 0.0);
                    (
                        transform.to_texels(degrees),
                        mapping.to_uv(degrees, rect.center().x + longitude_offset),
                    )
                });
                builder.add_textured(mapping.paint.clone(), vertices, &clipped.fill, mapping.tint);
            }
        }
    }
}

/// Returns a quad with the area and the aspect ratio of a shape. Rectangles that tile the ground
/// still do.
fn create_subpixel_quad(footprint: &ShapeSummary) -> [DVec2; 4] {
    let scale = (footprint.area / footprint.size.element_product().max(f64::MIN_POSITIVE)).sqrt();
    let half_size = footprint.size * scale / 2.0;
    [-half_size, half_size.with_y(-half_size.y), half_size, half_size.with_x(-half_size.x)]
        .map(|offset| footprint.center + offset)
}
