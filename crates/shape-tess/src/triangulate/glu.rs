//! The GLU tessellator, in a Rust port of libtess2. Its sweep is not robust on crossing rings, so it
//! sees only clean outlines on a grid of small integers.

use tess2_rust::{ElementType, TessellatorApi, WindingRule};

use super::{Contour, FillRule, Grid, IntersectionResolver, Mesh, Region};

const GRID_BITS: i32 = 20;

pub(super) fn fill(
    resolver: &mut IntersectionResolver,
    region: &Region,
    contours: &[Contour],
    rule: FillRule,
    mesh: &mut Mesh,
) {
    let grid = Grid::new(region.bounds_of(contours), GRID_BITS);
    let before = (mesh.vertices.len(), mesh.indices.len());
    for polygon in resolver.outlines(region, contours, rule, &grid) {
        let mut tessellator = TessellatorApi::new();
        for ring in polygon {
            let coordinates = ring.iter().flat_map(|point| [point.x, point.y].map(f64::from));
            tessellator.add_contour(2, &Vec::from_iter(coordinates));
        }
        let normal = Some([0.0, 0.0, 1.0]);
        if !tessellator.tessellate(WindingRule::NonZero, ElementType::Polygons, 3, 2, normal) {
            // The GLU tessellator failed; falls back to the sweep.
            mesh.vertices.truncate(before.0);
            mesh.indices.truncate(before.1);
            return resolver.fill(region, contours, rule, mesh);
        }
        let vertices = tessellator.vertices().as_chunks().0.iter();
        mesh.append(vertices.map(|&[x, y]| grid.point(x, y)), tessellator.elements());
    }
}
