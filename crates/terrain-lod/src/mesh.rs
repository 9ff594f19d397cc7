//! Builds crack-free terrain meshes.
//!
//! A patch's border contains the vertices of its own grid and of every neighbour's grid. The finest
//! patch determines the height of a shared vertex. Cells with extra border vertices become triangle
//! fans. A block of 2x2 cells whose error is within the tolerance is merged into one cell.

use draw_list::{GroundMesh, GroundVertex};
use geo_math::glam::DVec2;
use geo_math::{Angle, Location, Meters, Rect, World};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::heights::to_uv;
use crate::patch::Patch;
use crate::triangle_index::TriangleIndex;

/// Returns, for each patch, the indices of the adjacent patches, each with the longitude offset (0
/// or ±360 degrees) that makes it adjacent.
pub(crate) fn find_neighbours(patches: &[Patch]) -> Vec<SmallVec<(usize, f64), 12>> {
    let mut sorted: Vec<(Rect, usize)> = patches.iter().map(|patch| patch.rect).zip(0..).collect();
    sorted.sort_unstable_by(|a, b| {
        a.0.min.y.total_cmp(&b.0.min.y).then(a.0.min.x.total_cmp(&b.0.min.x))
    });
    let mut adjacency = vec![SmallVec::new(); patches.len()];
    for (rank, &(rect, index)) in sorted.iter().enumerate() {
        for &(other, neighbour) in
            sorted[rank + 1..].iter().take_while(|(other, _)| other.min.y <= rect.max.y)
        {
            let touches = |longitude_offset: &f64| {
                other.min.x + longitude_offset <= rect.max.x
                    && rect.min.x <= other.max.x + longitude_offset
            };
            let shares_pole = || {
                patches[index]
                    .id
                    .pole_sign()
                    .is_some_and(|pole| patches[neighbour].id.pole_sign() == Some(pole))
            };
            if let Some(longitude_offset) = [0.0, -360.0, 360.0]
                .into_iter()
                .find(touches)
                .or_else(|| shares_pole().then_some(0.0))
            {
                adjacency[index].push((neighbour, longitude_offset));
                adjacency[neighbour].push((index, -longitude_offset));
            }
        }
    }
    adjacency
}

/// Returns the heights on the border of `patch`, keyed by the bits of their UV coordinates. These
/// are exact, since every vertex lies at a binary fraction of the globe.
fn collect_border_heights(patch: &Patch, neighbours: &[(&Patch, f64)]) -> FxHashMap<[u64; 2], f32> {
    let mut adjacent: SmallVec<_, 16> = neighbours.iter().copied().chain([(patch, 0.0)]).collect();
    adjacent.sort_unstable_by_key(|(patch, _)| patch.id);
    let mut heights = FxHashMap::default();
    for &(other, longitude_offset) in &adjacent {
        let rect = other.rect.translated(DVec2::new(longitude_offset, 0.0));
        let Rect { min, max } = patch.rect;
        for side in [
            (min, min.with_x(max.x)),
            (min, min.with_y(max.y)),
            (max.with_x(min.x), max),
            (max.with_y(min.y), max),
        ] {
            let shared = rect.intersection(Rect { min: side.0, max: side.1 });
            if shared.is_empty() {
                continue;
            }
            let to_grid = |position: DVec2| to_uv(rect, position) * other.cells as f64;
            let (first, last) = (
                to_grid(shared.min.with_y(shared.max.y)).ceil(),
                to_grid(shared.max.with_y(shared.min.y)).floor(),
            );
            for row in first.y as usize..=last.y as usize {
                for column in first.x as usize..=last.x as usize {
                    let offset =
                        DVec2::new(column as f64, -(row as f64)) / other.cells as f64 * rect.size();
                    let uv = to_uv(patch.rect, rect.min.with_y(rect.max.y) + offset);
                    heights.insert(to_key(uv), other.heights.get_sample(column, row, other.cells));
                }
            }
        }
    }
    if let Some(pole) = patch.id.pole_sign() {
        // The entire edge collapses to the pole.
        let (pole_v, row) = if pole > 0.0 { (0.0, 0) } else { (1.0, 1) };
        let finest = adjacent
            .iter()
            .rfind(|(other, _)| other.id.pole_sign() == Some(pole))
            .map_or(patch, |adjacency| adjacency.0);
        let at_pole = heights.iter_mut().filter(|(bits, _)| f64::from_bits(bits[1]) == pole_v);
        at_pole.for_each(|(_, height)| *height = finest.heights.get_sample(0, row, 1));
    }
    heights
}

fn to_key(uv: DVec2) -> [u64; 2] {
    (uv + 0.0).to_array().map(f64::to_bits)
}

/// Appends the triangles of a merged block of 2x2 cells to `indices`. `has_midpoint` selects which
/// edge midpoints they use: west, south, east and north.
fn triangulate_block(
    get_vertex_index: impl Fn(usize, usize) -> u32,
    has_midpoint: [bool; 4],
    indices: &mut Vec<u32>,
) {
    let halves =
        [[(0, 0), (0, 1), (0, 2), (1, 2), (2, 2)], [(2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]];
    for (half, sides) in halves.into_iter().zip(has_midpoint.as_chunks::<2>().0) {
        let [start, first, corner, second, end] =
            half.map(|(column, row)| get_vertex_index(column, row));
        match sides {
            [false, false] => indices.extend([start, corner, end]),
            [true, false] => indices.extend([start, first, end, first, corner, end]),
            [false, true] => indices.extend([start, corner, second, start, second, end]),
            [true, true] => {
                indices.extend([first, corner, second, start, first, second, start, second, end])
            }
        }
    }
}

pub(crate) fn build_mesh(
    world: &World,
    patch: &Patch,
    neighbours: &[(&Patch, f64)],
) -> (GroundMesh, TriangleIndex) {
    let (rect, cells, mut border) =
        (patch.rect, patch.cells, collect_border_heights(patch, neighbours));
    let clipped = world.domain().clip(rect).unwrap_or(rect);
    let to_degrees = |uv: DVec2| rect.lerp(uv.with_y(1.0 - uv.y)).clamp(clipped.min, clipped.max);
    let create_vertex = |uv: DVec2, height: f32| {
        let position = to_degrees(uv);
        let point =
            world.to_cartesian(Location::clamped(position.x, position.y).at(Meters(height.into())));
        GroundVertex::new(point, to_uv(rect, position).as_vec2().into())
    };

    let mut vertices = Vec::with_capacity((cells + 1).pow(2));
    let mut indices = Vec::with_capacity(cells * cells * 6);
    let mut heights = Vec::with_capacity(vertices.capacity());
    let to_fraction = |index: usize| index as f64 / cells as f64;
    let sin_cos = |axis: usize, index: usize| {
        Angle::from_degrees(to_degrees(DVec2::splat(to_fraction(index)))[axis]).sin_cos()
    };
    let meridians: Vec<_> = (0..=cells).map(|column| sin_cos(0, column)).collect();
    for row in 0..=cells {
        let parallel = sin_cos(1, row);
        for (column, &meridian) in meridians.iter().enumerate() {
            let uv = DVec2::new(to_fraction(column), to_fraction(row));
            let border_height = (row % cells == 0 || column % cells == 0)
                .then(|| border.remove(&to_key(uv)))
                .flatten();
            let height =
                border_height.unwrap_or_else(|| patch.heights.get_sample(column, row, cells));
            heights.push(height);
            vertices.push(match world {
                World::Globe(globe) => GroundVertex::new(
                    globe.point_from_sin_cos(meridian, parallel, Meters(height.into())),
                    uv.as_vec2().into(),
                ),
                World::Flat(_) => create_vertex(uv, height),
            });
        }
    }

    // The remaining border vertices belong to neighbours. Sort them by cell, then by position along
    // the cell's perimeter.
    let mut extra_vertices: Vec<(usize, f64, DVec2, f32)> =
        Vec::from_iter(border.into_iter().map(|(bits, height)| {
            let uv = DVec2::from(bits.map(f64::from_bits));
            let cell = (uv * cells as f64).floor().min(DVec2::splat((cells - 1) as f64));
            let within = uv * cells as f64 - cell;
            let perimeter_position = if uv.x == 0.0 || uv.y == 1.0 {
                within.element_sum()
            } else {
                4.0 - within.element_sum()
            };
            (cell.y as usize * cells + cell.x as usize, perimeter_position, uv, height)
        }));
    extra_vertices.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (block_size, blocks) = (cells.min(2), cells.div_ceil(2));
    let mut is_merged = match patch.merge_tolerance {
        Some(tolerance) => patch
            .heights
            .compute_cell_errors(blocks)
            .into_iter()
            .map(|error| error <= tolerance)
            .collect(),
        None => vec![false; blocks * blocks],
    };
    extra_vertices.iter().for_each(|&(cell, ..)| {
        is_merged[cell / cells / block_size * blocks + cell % cells / block_size] = false
    });

    let get_vertex_index = |column: usize, row: usize| (row * (cells + 1) + column) as u32;
    let mut block_offsets = Vec::with_capacity(blocks * blocks + 1);
    for block in 0..blocks * blocks {
        block_offsets.push(indices.len() as u32);
        let (x, y) = (block % blocks, block / blocks);
        if is_merged[block] {
            let adjacent_blocks =
                [(x.wrapping_sub(1), y), (x, y + 1), (x + 1, y), (x, y.wrapping_sub(1))];
            let has_midpoint = adjacent_blocks
                .map(|(x, y)| x >= blocks || y >= blocks || !is_merged[y * blocks + x]);
            triangulate_block(
                |column, row| get_vertex_index(2 * x + column, 2 * y + row),
                has_midpoint,
                &mut indices,
            );
            continue;
        }
        for (column, row) in (0..block_size * block_size).map(|offset| {
            (x * block_size + offset % block_size, y * block_size + offset / block_size)
        }) {
            let [nw, sw, se, ne] = [(0, 0), (0, 1), (1, 1), (1, 0)]
                .map(|(east, south)| get_vertex_index(column + east, row + south));
            let cell = row * cells + column;
            let mut extra_vertices = extra_vertices
                [extra_vertices.partition_point(|extra| extra.0 < cell)..]
                .iter()
                .take_while(|extra| extra.0 == cell)
                .peekable();
            if extra_vertices.peek().is_none() {
                indices.extend([nw, sw, se, nw, se, ne]);
                continue;
            }
            let mut push = |uv: DVec2, height: f32| {
                heights.push(height);
                vertices.push(create_vertex(uv, height));
                heights.len() as u32 - 1
            };
            let mut ring: SmallVec<u32, 16> = SmallVec::new();
            for (corner, next) in [nw, sw, se, ne].into_iter().zip([1.0, 2.0, 3.0, 4.0]) {
                ring.push(corner);
                while let Some(&(_, _, uv, height)) = extra_vertices.next_if(|extra| extra.1 < next)
                {
                    ring.push(push(uv, height));
                }
            }
            let center = DVec2::new(to_fraction(column), to_fraction(row)) + to_fraction(1) / 2.0;
            let center_index = push(center, patch.heights.sample_mesh(center, cells));
            indices.extend(
                (0..ring.len())
                    .flat_map(|index| [center_index, ring[index], ring[(index + 1) % ring.len()]]),
            );
        }
    }
    block_offsets.push(indices.len() as u32);
    vertices.shrink_to_fit();
    indices.shrink_to_fit();
    let max_height = heights.iter().copied().fold(f32::MIN, f32::max);
    (
        GroundMesh::new(vertices, indices),
        TriangleIndex { heights, block_offsets, blocks, max_height },
    )
}
