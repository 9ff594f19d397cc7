//! One tile of quantized mesh.

use geo_math::glam::{Vec2, Vec3};

use crate::error::{RasterErrorKind, Result};

/// The maximum quantized coordinate in a tile. The minimum is 0.
const MAX_COORDINATE: f32 = 32767.0;
const HEADER_BYTES: usize = 88;
/// The byte offset in the header of the minimum height, which the maximum height follows.
const HEIGHT_RANGE_OFFSET: usize = 24;

/// The triangles of one tile, indexed by a square grid of cells.
pub(super) struct Mesh {
    /// The quantized east and north coordinates, and the height in metres, of each vertex.
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    cells_per_side: usize,
    /// Sorted pairs of a cell index and the index of a triangle that may intersect the cell.
    cell_triangles: Vec<[u32; 2]>,
    /// The start index of each cell in `cell_triangles`, followed by the length of
    /// `cell_triangles`.
    cell_starts: Vec<u32>,
}

impl Mesh {
    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let (vertices, triangles) =
            parse(bytes).ok_or_else(|| malformed_error("it is cut short"))?;
        if triangles.as_flattened().iter().any(|&index| index as usize >= vertices.len()) {
            return Err(malformed_error("a triangle names a vertex that is not there"));
        }
        let cells_per_side = (triangles.len() / 2).isqrt().clamp(1, 128);
        let mut cell_triangles = Vec::new();
        for (index, triangle) in (0..).zip(&triangles) {
            let [a, b, c] = triangle.map(|vertex| vertices[vertex as usize].truncate());
            let ([left, bottom], [right, top]) = (
                find_cell(a.min(b).min(c), cells_per_side),
                find_cell(a.max(b).max(c), cells_per_side),
            );
            cell_triangles.extend((bottom..=top).flat_map(|y| {
                (left..=right).map(move |x| [(y * cells_per_side + x) as u32, index])
            }));
            if cell_triangles.len() > 1 << 24 {
                return Err(malformed_error("its triangles overlap many times over"));
            }
        }
        cell_triangles.sort_unstable();
        let cell_starts = (0..=(cells_per_side * cells_per_side) as u32)
            .map(|cell| cell_triangles.partition_point(|pair| pair[0] < cell) as u32)
            .collect();
        Ok(Self { vertices, triangles, cells_per_side, cell_triangles, cell_starts })
    }

    pub(super) fn byte_size(&self) -> usize {
        size_of_val(&self.vertices[..])
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.cell_triangles[..])
            + size_of_val(&self.cell_starts[..])
    }

    /// Returns the height at `fraction` of the tile's extent east and north, or NaN outside all
    /// triangles.
    pub(super) fn height_at(&self, fraction: Vec2) -> f32 {
        let point = fraction * MAX_COORDINATE;
        let [x, y] = find_cell(point, self.cells_per_side);
        let index = y * self.cells_per_side + x;
        let cell_triangles = &self.cell_triangles
            [self.cell_starts[index] as usize..self.cell_starts[index + 1] as usize];
        let height_in = |&[_, triangle]: &[u32; 2]| {
            let vertices =
                self.triangles[triangle as usize].map(|vertex| self.vertices[vertex as usize]);
            let [a, b, c] = vertices.map(|vertex| vertex.truncate() - point);
            let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let weights = areas / areas.element_sum();
            weights
                .cmpge(Vec3::splat(-1e-3))
                .all()
                .then(|| weights.dot(Vec3::from(vertices.map(|vertex| vertex.z))))
        };
        cell_triangles.iter().find_map(height_in).unwrap_or(f32::NAN)
    }
}

fn malformed_error(cause: &str) -> RasterErrorKind {
    RasterErrorKind::malformed(format!("damaged quantized mesh: {cause}"))
}

/// Parses the vertices and triangles. The edge lists and extensions that follow them are ignored.
fn parse(bytes: &[u8]) -> Option<(Vec<Vec3>, Vec<[u32; 3]>)> {
    let read_u32 = |offset: usize| Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?));
    let read_array = |offset: usize, count: u32, size: usize| {
        bytes.get(offset..)?.get(..size.checked_mul(count as usize)?)
    };
    let (low, high) = (
        f32::from_bits(read_u32(HEIGHT_RANGE_OFFSET)?),
        f32::from_bits(read_u32(HEIGHT_RANGE_OFFSET + 4)?),
    );
    let count = read_u32(HEADER_BYTES)?;
    let columns = read_array(HEADER_BYTES + 4, count, 6)?;
    let [east, north, up] = [0, 1, 2].map(|axis| {
        let deltas = columns.as_chunks().0.iter().skip(axis * count as usize).take(count as usize);
        deltas.scan(0u16, |value, &delta| {
            // Deltas are zigzag-encoded: the lowest bit is the sign.
            let delta = u16::from_le_bytes(delta);
            *value = value.wrapping_add(delta >> 1 ^ (delta & 1).wrapping_neg());
            Some(f32::from(*value))
        })
    });
    let vertex =
        |((east, north), up)| Vec3::new(east, north, low + (high - low) * up / MAX_COORDINATE);
    let vertices = east.zip(north).zip(up).map(vertex).collect();

    let (size, mask) = if count > 1 << 16 { (4, u32::MAX) } else { (2, 0xffff) };
    let start = (HEADER_BYTES + 4 + columns.len()).next_multiple_of(size);
    // High-water-mark encoding: each code is subtracted from the index of the first unused vertex.
    let mut high_water_mark = 0u32;
    let mut index = |code: &[u8]| {
        let code = code.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte));
        let index = high_water_mark.wrapping_sub(code) & mask;
        high_water_mark += u32::from(code == 0);
        index
    };
    let triangles = read_array(start + 4, read_u32(start)?, 3 * size)?.chunks_exact(3 * size);
    let triangles =
        triangles.map(|codes| [0, 1, 2].map(|vertex| index(&codes[vertex * size..][..size])));
    Some((vertices, triangles.collect()))
}

fn find_cell(point: Vec2, cells_per_side: usize) -> [usize; 2] {
    point.to_array().map(|value| {
        ((value / MAX_COORDINATE * cells_per_side as f32) as usize).min(cells_per_side - 1)
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn indices_widen_and_align_only_past_65536_vertices() {
        for (count, padding, size) in [(65_536u32, 0, 2), (65_537, 2, 4)] {
            let mut bytes = vec![0; HEADER_BYTES];
            bytes.extend(count.to_le_bytes());
            bytes.resize(bytes.len() + 6 * count as usize + padding, 0);
            bytes.extend(2u32.to_le_bytes());
            bytes.extend(
                [0u32, 0, 0, 3, 1, 0].map(|code| code.to_le_bytes()[..size].to_vec()).concat(),
            );
            assert_eq!(Mesh::decode(&bytes).unwrap().triangles, [[0, 1, 2], [0, 2, 3]]);
            assert!(Mesh::decode(&bytes[..bytes.len() - 1]).is_err());
        }
    }

    #[test]
    #[ignore = "needs GEODRAPE_TEST_DATA"]
    fn external_tiles_decode_and_cover_their_extent() {
        let data = std::env::var_os("GEODRAPE_TEST_DATA").expect("GEODRAPE_TEST_DATA must be set");
        for (name, counts, [low, high]) in [
            ("9_533_383.terrain", [103, 127], [206.3, 787.9]),
            ("10_1563_590_light_watermask.terrain.gz", [4, 2], [-52.1, -51.1]),
            ("tile.octvertexnormals.watermask.terrain", [218, 400], [-311.3, 4352.2]),
            ("crater-lake/10/164/647.terrain", [26631, 51940], [949.2, 2703.2]),
        ] {
            let bytes =
                std::fs::read(Path::new(&data).join("tiles/quantized-mesh").join(name)).unwrap();
            let mesh = Mesh::decode(&resource_io::decompress_gzip(bytes).unwrap()).unwrap();
            assert_eq!([mesh.vertices.len(), mesh.triangles.len()], counts);
            for step in 0..41 * 41 {
                let height =
                    mesh.height_at(Vec2::new((step % 41) as f32, (step / 41) as f32) / 40.0);
                assert!((low - 0.1..high + 0.1).contains(&height), "{name}: {height} at {step}");
            }
        }
    }
}
