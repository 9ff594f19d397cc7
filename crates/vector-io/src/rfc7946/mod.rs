//! Normalises geometry to RFC 7946, so that other programs interpret it identically: edges are
//! linear in longitude and latitude and cut at the antimeridian, and rings are closed and wound
//! counter-clockwise.

mod heights;
mod lines;
mod vertical_faces;

use std::ops::Range;

use geo_math::wrap_longitude;
use rayon::prelude::*;
use shape_tess::{PathType, PlanarGeometry, ShapeError, ShapeType, ShapeView};

use self::vertical_faces::Projections;
use crate::{FeatureShapes, Geometries, Geometry, GeometryKind, error::Result};

/// The maximum distance in degrees between a chord and its curve: about a metre.
const TOLERANCE: f64 = 1e-5;
/// The maximum chord error as a fraction of the shape's size, which applies to small shapes.
const RELATIVE_TOLERANCE: f64 = 1e-4;
const BATCH_SIZE: usize = 1024;

/// A vertex of normalised geometry.
#[derive(Clone, Copy)]
struct Vertex {
    position: [f64; 2],
    height: Option<f64>,
    /// The index of the source vertex in the dataset, or `None` if the vertex is new.
    source: Option<usize>,
}

/// Normalised geometry. Each geometry has the same index as in the dataset.
#[derive(Default)]
pub(crate) struct NormalizedGeometry {
    pub(crate) geometries: Geometries,
    /// If requested, the dataset's index of each vertex of a line, and `None` for a new vertex.
    pub(crate) source_vertices: Option<Vec<Option<u32>>>,
}

/// Returns the normalised geometry, and the features that needed more than closing and rewinding.
pub(crate) fn normalize(
    shapes: &FeatureShapes<'_>,
    tracks_sources: bool,
) -> Result<(NormalizedGeometry, Vec<usize>)> {
    let count = shapes.dataset.len();
    let create_empty = || NormalizedGeometry {
        source_vertices: tracks_sources.then(Vec::new),
        ..NormalizedGeometry::default()
    };
    let normalize_batch = |first: usize| {
        let (mut output, mut modified_features) = (create_empty(), Vec::new());
        for feature in first..count.min(first + BATCH_SIZE) {
            if let Some(geometry) = shapes.dataset.geometries().get(feature)
                && output
                    .add_geometry(shapes, feature, geometry)
                    .map_err(|error| shapes.convert_shape_error(feature, error))?
            {
                modified_features.push(feature);
            }
            output.geometries.end_feature()?;
        }
        Ok((output, modified_features))
    };
    let batches: Vec<Result<_>> =
        (0..count).into_par_iter().step_by(BATCH_SIZE).map(normalize_batch).collect();
    let (mut merged, mut modified_features) = (create_empty(), Vec::new());
    for batch in batches {
        let (output, features) = batch?;
        merged.geometries.append(&output.geometries)?;
        if let Some(source_vertices) = &mut merged.source_vertices {
            source_vertices.extend(output.source_vertices.into_iter().flatten());
        }
        modified_features.extend(features);
    }
    Ok((merged, modified_features))
}

/// Appends one `geometry` of `feature` to `output`, normalised.
pub(crate) fn append_normalized(
    shapes: &FeatureShapes<'_>,
    feature: usize,
    geometry: Geometry<'_>,
    output: &mut Geometries,
) -> Result<()> {
    let mut normalized =
        NormalizedGeometry { geometries: std::mem::take(output), source_vertices: None };
    let result = normalized.add_geometry(shapes, feature, geometry);
    *output = normalized.geometries;
    result.map(drop).map_err(|error| shapes.convert_shape_error(feature, error))
}

type ShapeResult<T> = std::result::Result<T, ShapeError>;

impl NormalizedGeometry {
    /// Adds a geometry, and returns whether it was cut, densified or split at self-intersections.
    fn add_geometry(
        &mut self,
        shapes: &FeatureShapes<'_>,
        feature: usize,
        geometry: Geometry<'_>,
    ) -> ShapeResult<bool> {
        let (kind, table) = (geometry.kind(), geometry.table);
        if kind == GeometryKind::Collection {
            let (first, mut is_modified) = (self.geometries.kinds.len(), false);
            for member in geometry.members() {
                is_modified |= self.add_geometry(shapes, feature, member)?;
            }
            self.geometries.end_collection(first);
            return Ok(is_modified);
        }
        let view = (!geometry.vertices().is_empty()).then(|| shapes.view(feature, geometry));
        let is_unchanged = |view: &ShapeView<'_>| {
            has_planar_edges(view, table, geometry.parts().flatten()) && view.has_simple_rings()
        };
        let Some(view) = view.filter(|view| !is_unchanged(view)) else {
            geometry.parts().for_each(|part| self.copy_part(table, part, kind.to_single()));
            self.geometries.end_geometry(kind);
            return Ok(false);
        };
        let shape = view.to_shape()?;
        let bounds = shape.bounds();
        let size =
            bounds.lon().span().degrees().max(bounds.north().degrees() - bounds.south().degrees());
        let tolerance = (size * RELATIVE_TOLERANCE).clamp(1e-9, TOLERANCE);
        let part_kind = if view.shape_type == ShapeType::Lines {
            GeometryKind::LineString
        } else {
            GeometryKind::Polygon
        };
        let first_height = table.height(geometry.vertices().start);
        let has_constant_height =
            geometry.vertices().all(|vertex| table.height(vertex) == first_height);
        let mut is_modified = false;
        // The faces of a solid overlap on the map, so each is normalised separately and none is merged.
        if view.shape_type == ShapeType::Lines
            || view.shape_type == ShapeType::Polygons && !has_constant_height
        {
            for (index, part) in geometry.parts().enumerate() {
                let rings = Vec::from_iter(part.clone().filter(|ring| !ring.is_empty()));
                let part_view = shapes.create_part_view(feature, geometry, index);
                if self.add_part(table, &rings, &part_view, tolerance)? {
                    is_modified = true;
                } else {
                    self.copy_part(table, part, part_kind);
                }
            }
        } else {
            let rings = Vec::from_iter(geometry.parts().flatten());
            is_modified = self.add_polygons(shape.to_planar(tolerance), table, &rings);
            // A ring that has zero area is not simple, but it is still the feature's geometry.
            if !is_modified {
                geometry.parts().for_each(|part| self.copy_part(table, part, kind.to_single()));
                self.geometries.end_geometry(kind);
                return Ok(false);
            }
        }
        let part_count = self.geometries.count_open_parts();
        self.geometries.end_geometry(if kind == kind.to_single() {
            part_kind.for_part_count(part_count)
        } else {
            part_kind.to_multi()
        });
        Ok(is_modified)
    }

    /// Adds one line or polygon, cut and densified. Returns `false`, and adds nothing, if it is to
    /// be copied instead: it needs no change, or nothing of it would remain.
    fn add_part(
        &mut self,
        table: &Geometries,
        rings: &[Range<usize>],
        view: &ShapeView<'_>,
        tolerance: f64,
    ) -> ShapeResult<bool> {
        let has_planar_edges = has_planar_edges(view, table, rings.iter().cloned());
        if rings.is_empty() || has_planar_edges && view.has_simple_rings() {
            return Ok(false);
        }
        let old_part_count = self.geometries.parts.len();
        if view.shape_type == ShapeType::Lines {
            for piece in
                lines::normalize(table, &Vec::from_iter(rings[0].clone()), view, tolerance)?
            {
                piece.into_iter().for_each(|vertex| self.push(vertex));
                self.geometries.end_path();
            }
        } else if !rings.iter().any(|ring| vertical_faces::is_vertical(table, ring.clone())) {
            self.add_polygons(view.to_shape()?.to_planar(tolerance), table, rings);
        } else if !has_planar_edges {
            for polygon in vertical_faces::normalize(table, rings, view, tolerance)? {
                for ring in polygon {
                    ring.iter().chain(ring.first()).for_each(|&vertex| self.push(vertex));
                    self.geometries.end_ring();
                }
                self.geometries.end_part();
            }
        }
        Ok(self.geometries.parts.len() > old_part_count)
    }

    /// Adds the polygons of `planar` with the heights of `source_rings`. Returns whether it has any.
    fn add_polygons(
        &mut self,
        planar: PlanarGeometry,
        table: &Geometries,
        source_rings: &[Range<usize>],
    ) -> bool {
        let PlanarGeometry::Polygons(polygons) = planar else { return false };
        let positions: Vec<_> = polygons.iter().flatten().flatten().copied().collect();
        let mut heights =
            heights::compute_ring_heights(&positions, table, source_rings).into_iter();
        for polygon in &polygons {
            for ring in polygon {
                let first = heights.as_slice().first().copied();
                for (count, &position) in (1..).zip(ring) {
                    // A ring must end on exactly the position that it starts from.
                    let vertex_height = heights.next();
                    let height = if count == ring.len() { first } else { vertex_height };
                    self.push(Vertex { position, height, source: None });
                }
                self.geometries.end_ring();
            }
            self.geometries.end_part();
        }
        !polygons.is_empty()
    }

    /// Copies a part of the kind `part_kind` with its rings closed and wound, unless it is empty.
    fn copy_part(
        &mut self,
        table: &Geometries,
        part: impl Iterator<Item = Range<usize>> + Clone,
        part_kind: GeometryKind,
    ) {
        if part.clone().next().is_none_or(|ring| ring.is_empty()) {
            return;
        }
        for (index, ring) in part.filter(|ring| !ring.is_empty()).enumerate() {
            let start = self.geometries.coordinates.len();
            let push = |output: &mut Self, vertex: usize| {
                let [lon, lat] = table.coordinates[vertex];
                let lon = if lon.abs() > 180.0 { wrap_longitude(lon) } else { lon };
                output.push(Vertex {
                    position: [lon, lat],
                    height: table.height(vertex),
                    source: Some(vertex),
                });
            };
            push(self, ring.start);
            let mut remaining_vertices = ring.start + 1..ring.end;
            let mut min_vertex_count = if part_kind == GeometryKind::Point { 1 } else { 2 };
            let mut is_reversed = false;
            if part_kind == GeometryKind::Polygon {
                remaining_vertices.end = trim_closing_vertex(table, ring.clone()).end;
                let area = twice_signed_area(&table.coordinates[ring.clone()]);
                is_reversed = area != 0.0
                    && (area > 0.0) != (index == 0)
                    && Projections::measure(table, ring.clone()).has_winding();
                min_vertex_count = (remaining_vertices.len() + 2).max(4);
            }
            match is_reversed {
                true => remaining_vertices.rev().for_each(|vertex| push(self, vertex)),
                false => remaining_vertices.for_each(|vertex| push(self, vertex)),
            }
            // This closes a ring, and gives it four positions and a line two.
            while self.geometries.coordinates.len() - start < min_vertex_count {
                push(self, ring.start);
            }
            self.geometries.end_ring();
        }
        self.geometries.end_part();
    }

    #[inline]
    fn push(&mut self, vertex: Vertex) {
        self.geometries.push(vertex.position, vertex.height);
        if let Some(source_vertices) = &mut self.source_vertices {
            source_vertices.push(vertex.source.map(|source| source as u32));
        }
    }
}

/// Returns the non-empty `ring` without its last vertex, if that repeats the first in all dimensions.
fn trim_closing_vertex(table: &Geometries, ring: Range<usize>) -> Range<usize> {
    let last = ring.end - 1;
    let is_closed = last > ring.start
        && table.coordinates[last] == table.coordinates[ring.start]
        && table.height(last).is_none_or(|height| Some(height) == table.height(ring.start));
    ring.start..ring.end - usize::from(is_closed)
}

/// Returns whether every program joins the vertices of `rings` as `view` does.
fn has_planar_edges(
    view: &ShapeView<'_>,
    table: &Geometries,
    rings: impl Iterator<Item = Range<usize>>,
) -> bool {
    let coordinates = table.coordinates();
    let is_short = |a: &[f64; 2], b: &[f64; 2]| a[0].abs() <= 180.0 && (a[0] - b[0]).abs() <= 180.0;
    let mut rings = rings.map(|ring| &coordinates[ring]).filter(|ring| !ring.is_empty());
    let all_short = |ring: &[[f64; 2]], last: &[f64; 2]| {
        ring.iter().zip(ring[1..].iter().chain([last])).all(|(a, b)| is_short(a, b))
    };
    match view.shape_type {
        ShapeType::Points => true,
        _ if view.path != PathType::Linear => false,
        ShapeType::Lines => rings.all(|line| all_short(line, &line[line.len() - 1])),
        ShapeType::Polygons => rings.all(|ring| all_short(ring, &ring[0])),
        _ => false,
    }
}

/// Returns twice the area of `ring`, which may be closed or open. Positive if it is
/// counter-clockwise.
pub(crate) fn twice_signed_area(ring: &[[f64; 2]]) -> f64 {
    let Some(&[x, y]) = ring.first() else { return 0.0 };
    ring.windows(2)
        .map(|edge| (edge[0][0] - x) * (edge[1][1] - y) - (edge[1][0] - x) * (edge[0][1] - y))
        .sum()
}
