//! Cuts and densifies a line, and keeps track of each of its source vertices.

use geo_math::wrap_longitude;
use shape_tess::{PlanarGeometry, ShapeError, ShapeType, ShapeView};

use super::{Vertex, heights};
use crate::Geometries;

/// Degrees within which a normalised position is that of a source vertex.
const POSITION_TOLERANCE: f64 = 1e-9;
/// The longitude tolerance in degrees next to the antimeridian, where positions are snapped to it.
const ANTIMERIDIAN_TOLERANCE: f64 = 2e-6;

/// Returns the pieces of the line through the vertices `sources` of `table`, which has the path type
/// and the rules of `view`. Chords stay within `tolerance` degrees of the line.
///
/// Every source vertex is kept, also where it repeats a position: a vertical edge, or a pause in a
/// track. The result is empty if all of them have one position.
pub(super) fn normalize(
    table: &Geometries,
    sources: &[usize],
    view: &ShapeView<'_>,
    tolerance: f64,
) -> Result<Vec<Vec<Vertex>>, ShapeError> {
    let coordinates = &Vec::from_iter(sources.iter().map(|&source| table.coordinates[source]));
    let line = ShapeView {
        shape_type: ShapeType::Lines,
        coordinates,
        heights: &[],
        rings: &[],
        parts: &[],
        ..*view
    };
    let PlanarGeometry::Lines(pieces) = line.to_shape()?.to_planar(tolerance) else {
        return Ok(Vec::new());
    };
    let mut remaining = sources.iter().copied().peekable();
    let match_sources = |piece: Vec<[f64; 2]>| {
        let mut vertices = Vec::with_capacity(piece.len());
        for position in piece {
            let old_length = vertices.len();
            while let Some(source) =
                remaining.next_if(|&source| is_same_position(table.coordinates[source], position))
            {
                vertices.push(Vertex {
                    position,
                    height: table.height(source),
                    source: Some(source),
                });
            }
            if vertices.len() == old_length {
                vertices.push(Vertex { position, height: None, source: None });
            }
        }
        vertices
    };
    let mut pieces = Vec::from_iter(pieces.into_iter().map(match_sources));
    let positions = Vec::from_iter(pieces.iter().flatten().map(|vertex| vertex.position));
    let interpolated =
        heights::interpolate(&positions, pieces.iter().flatten().map(|vertex| vertex.height));
    for (vertex, height) in pieces.iter_mut().flatten().zip(interpolated) {
        vertex.height = vertex.height.or(vertex.source.is_none().then_some(height));
    }
    Ok(pieces)
}

fn is_same_position(source: [f64; 2], normalized: [f64; 2]) -> bool {
    let is_on_antimeridian = normalized[0].abs() == 180.0;
    let tolerance = if is_on_antimeridian { ANTIMERIDIAN_TOLERANCE } else { POSITION_TOLERANCE };
    (source[1] - normalized[1]).abs() <= POSITION_TOLERANCE
        && (source[1].abs() == 90.0 || wrap_longitude(source[0] - normalized[0]).abs() <= tolerance)
}
