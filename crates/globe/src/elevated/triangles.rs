//! A batch of triangles in view space: metres to the right of, below and ahead of the eye.

use std::ops::Range;

use draw_list::{ModelDraw, ModelVertex};
use geo_math::Color;
use geo_math::glam::{DVec3, Vec3};
use shape_tess::ShapeId;

use crate::layer::LayerId;

#[derive(Default)]
pub(super) struct TriangleBatch {
    pub(super) vertices: Vec<ModelVertex>,
    pub(super) indices: Vec<u32>,
    pub(super) shape_ranges: Vec<ShapeRange>,
    /// The draw into which the vertices and indices were last moved.
    pub(super) draw: Option<ModelDraw>,
}

/// The part of a mesh's indices that draws one shape.
pub(crate) struct ShapeRange {
    pub(crate) layer: LayerId,
    pub(crate) shape: ShapeId,
    pub(crate) indices: Range<usize>,
}

impl TriangleBatch {
    /// Assigns to `shape` the indices that were added since the previous call.
    pub(super) fn end_shape(&mut self, layer: LayerId, shape: ShapeId) {
        let indices =
            self.shape_ranges.last().map_or(0, |range| range.indices.end)..self.indices.len();
        self.shape_ranges.extend((!indices.is_empty()).then_some(ShapeRange {
            layer,
            shape,
            indices,
        }));
    }

    /// Adds `positions`, and the triangles `indices` among them, each wound to face the eye.
    #[inline]
    pub(super) fn add_triangles(
        &mut self,
        positions: impl Iterator<Item = DVec3>,
        indices: &[u32],
        color: Color,
    ) {
        let (first_index, color) = (self.vertices.len(), color.to_array());
        self.vertices.extend(
            positions.map(|position| ModelVertex {
                color,
                ..ModelVertex::at(position.as_vec3().into())
            }),
        );
        for &[a, b, c] in indices.as_chunks().0 {
            let [p, q, r] = [a, b, c]
                .map(|index| Vec3::from(self.vertices[first_index + index as usize].position));
            let triangle = if (q - p).cross(r - p).dot(p) < 0.0 { [a, b, c] } else { [a, c, b] };
            self.indices.extend(triangle.map(|index| first_index as u32 + index));
        }
    }
}
