//! Lays out text and triangulates its glyphs into a planar mesh.

use geo_math::glam::DVec2;
use read_fonts::model::Font;
use read_fonts::model::glyph::outline::PathSink;
use read_fonts::types::GlyphId;
use rustc_hash::FxHashMap;
use scene_graph::{Geometry, ModelMesh, ModelVertex, Topology};
use shape_tess::{FillRule, Mesh, Triangulator};

use crate::error::Result;
use crate::mesh_builder::uv;
use crate::reader::Reader;

/// The number of line segments that approximate each curve of a glyph.
const CURVE_SEGMENTS: u32 = 4;

/// The fraction of the line height that is above the baseline.
const ASCENT: f64 = 0.8;

/// Lines of text in the XY plane.
pub(crate) struct Text<'a> {
    pub(crate) lines: Vec<&'a str>,
    /// The line height.
    pub(crate) size: f64,
    /// The distance between consecutive lines, as a multiple of `size`.
    pub(crate) spacing: f64,
    /// The length to which each line is scaled. 0 keeps the natural length.
    pub(crate) widths: &'a [f64],
    /// The maximum line length. If a line exceeds it, all lines are compressed. 0 is no limit.
    pub(crate) max_length: f64,
    /// The fraction of each line that precedes the origin.
    pub(crate) major_alignment: f64,
    /// The fraction of the block of lines that precedes the origin. `None` puts the first baseline
    /// at the origin.
    pub(crate) minor_alignment: Option<f64>,
    pub(crate) direction: TextDirection,
}

/// The directions in which characters and lines advance. The default is horizontal, left to right
/// and top to bottom.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextDirection {
    pub(crate) is_vertical: bool,
    pub(crate) is_leftward: bool,
    pub(crate) is_upward: bool,
}

/// Returns the fraction of the text that precedes the origin for the justification keyword `word`.
pub(crate) fn parse_justification(word: &str) -> Option<f64> {
    match word {
        "BEGIN" | "LEFT" => Some(0.0),
        "MIDDLE" | "CENTER" => Some(0.5),
        "END" | "RIGHT" => Some(1.0),
        _ => None,
    }
}

impl Text<'_> {
    pub(crate) fn build_mesh(&self, reader: &mut Reader) -> Result<Option<Geometry>> {
        let Some(face) = reader.options.font.and_then(|font| Font::new(font, 0)) else {
            reader.skip("text nodes, because no font is set");
            return Ok(None);
        };
        let unit = self.size / f64::from(face.units_per_em());
        let glyph = |character| face.charmap().map_unicode(character).unwrap_or_default();
        let advance = |character| f64::from(face.glyph_metrics().h_advance(glyph(character)));
        let TextDirection { is_vertical, is_leftward, is_upward } = self.direction;
        let step =
            |character| if is_vertical { face.units_per_em().into() } else { advance(character) };
        let natural_width = |row: usize| self.lines[row].chars().map(step).sum::<f64>();
        let width = |row| {
            self.widths
                .get(row)
                .copied()
                .filter(|&length| length > 0.0)
                .unwrap_or_else(|| natural_width(row) * unit)
        };
        let longest = (0..self.lines.len()).map(width).fold(0.0, f64::max);
        let compression =
            if self.max_length > 0.0 { (self.max_length / longest).min(1.0) } else { 1.0 };
        let height = self.size * (1.0 + self.spacing * (self.lines.len() as f64 - 1.0));
        let first_offset = match (is_vertical, is_upward) {
            (true, _) => 0.0,
            (false, true) => 1.0 - ASCENT,
            (false, false) => ASCENT,
        };
        let block_offset = self
            .minor_alignment
            .map_or(first_offset * self.size, |minor_alignment| minor_alignment * height);

        let (mut glyph_meshes, mut vertices, mut indices) =
            (FxHashMap::default(), Vec::new(), Vec::new());
        for (row, line) in self.lines.iter().enumerate() {
            let stretch = width(row) * compression / natural_width(row).max(1.0);
            let mut major_offset = -self.major_alignment * width(row) * compression;
            let minor_offset = row as f64 * self.spacing * self.size - block_offset;
            for character in line.chars() {
                // The offset and size of the glyph's cell, along and across the writing direction.
                let mut cell =
                    [[major_offset, step(character) * stretch], [minor_offset, self.size]];
                let (mut scale, mut inset) = (DVec2::new(stretch, unit), 0.0);
                major_offset += step(character) * stretch;
                if is_vertical {
                    cell.reverse();
                    (scale, inset) =
                        (DVec2::new(unit, stretch), (self.size - advance(character) * unit) / 2.0);
                }
                let [[x, cell_width], [y, cell_height]] = cell;
                let (left, top) = (
                    if is_leftward { -x - cell_width } else { x },
                    if is_upward { y + cell_height } else { -y },
                );
                let pen = DVec2::new(left + inset, top - ASCENT * cell_height);
                let mesh = glyph_meshes
                    .entry(character)
                    .or_insert_with(|| triangulate_glyph(&face, glyph(character)));
                reader.charge_vertices(mesh.indices.len())?;
                indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
                vertices.extend(mesh.vertices.iter().map(|&vertex| pen + vertex * scale).map(
                    |position| ModelVertex {
                        uv: uv((position / self.size).into()),
                        ..ModelVertex::at(position.extend(0.0).as_vec3().into())
                    },
                ));
            }
        }
        Ok(ModelMesh::new(Topology::Triangles, vertices, indices).map(Geometry::mesh))
    }
}

/// Triangulates `glyph` into counter-clockwise triangles, in font units.
fn triangulate_glyph(face: &Font, glyph: GlyphId) -> Mesh {
    let (mut outline, mut mesh) = (Outline { points: Vec::new(), rings: vec![0] }, Mesh::default());
    let outline_glyph = face.outline_glyphs().get(glyph);
    if outline_glyph.is_some_and(|glyph| {
        glyph.draw(&Default::default(), Default::default(), &mut outline).is_ok()
    }) {
        // A glyph with an invalid outline stays blank.
        _ = Triangulator::default().triangulate(
            &outline.points,
            &outline.rings,
            FillRule::NonZero,
            &mut mesh,
        );
    }
    for triangle in mesh.indices.as_chunks_mut::<3>().0 {
        let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize]);
        if (b - a).perp_dot(c - a) < 0.0 {
            triangle.reverse();
        }
    }
    mesh
}

struct Outline {
    points: Vec<[f64; 2]>,
    rings: Vec<u32>,
}

impl Outline {
    /// Appends a flattened Bézier curve that starts at the last point.
    fn push_curve(&mut self, controls: &[[f32; 2]]) {
        let start = self.points.last().copied().unwrap_or_default();
        let controls = controls.iter().map(|control| control.map(f64::from));
        let hull = Vec::from_iter([start].into_iter().chain(controls).map(DVec2::from));
        self.points.extend((1..=CURVE_SEGMENTS).map(|segment| {
            let mut points = hull.clone();
            while points.len() > 1 {
                let interpolate = |pair: &[DVec2]| {
                    pair[0].lerp(pair[1], f64::from(segment) / f64::from(CURVE_SEGMENTS))
                };
                points = points.windows(2).map(interpolate).collect();
            }
            points[0].to_array()
        }));
    }
}

impl PathSink for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.line_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.points.push([x.into(), y.into()]);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.push_curve(&[[x1, y1], [x, y]]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.push_curve(&[[x1, y1], [x2, y2], [x, y]]);
    }

    fn close(&mut self) {
        self.rings.push(self.points.len() as u32);
    }
}
