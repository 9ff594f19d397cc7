//! Draws shapes that have an altitude or an extrusion. On a flat map they are draped instead.

mod batcher;
mod buried;
mod image_fill;
mod line_stroker;
mod polyline_clip;
mod renderer;
mod shapes;
mod triangles;

pub(crate) use self::renderer::ElevatedRenderer;
pub(crate) use self::shapes::ElevatedShapes;
pub(crate) use self::triangles::ShapeRange;
