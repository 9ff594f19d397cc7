//! The robust fallback: snaps to an integer grid, resolves all intersections exactly, and sweeps.

use geo_math::{Rect, glam::DVec2};
use i_triangle::{
    i_overlay::{
        core::{fill_rule::FillRule as OverlayFill, overlay::ShapeType, overlay_rule::OverlayRule},
        i_float::int::point::IntPoint,
        i_shape::{flat::buffer::FlatContoursBuffer, int::shape::IntShapes},
    },
    int::{triangulation::IntTriangulation, triangulator::IntTriangulator},
};

use super::{Contour, Crossings, FillRule, Mesh, Region, doubled_area};

/// Returns the greatest power of two that does not exceed the positive `value`.
#[inline]
pub(crate) fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & (0x7ff << 52))
}

/// Maps a box onto integers. Steps are powers of two, so round numbers such as 180 stay exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    origin: DVec2,
    scale: DVec2,
}

impl Grid {
    /// The greatest resolution in bits that the overlay's 32-bit arithmetic allows.
    pub(crate) const MAX_BITS: i32 = 30;

    /// Creates a grid on which `bounds` spans at most `2^bits` steps.
    pub(crate) fn new(bounds: Rect, bits: i32) -> Self {
        let steps = f64::from(1 << bits);
        let scale = (steps / bounds.size().max(DVec2::splat(1e-100))).map(power_of_two_below);
        Self { origin: (bounds.center() * scale).round() / scale, scale }
    }

    #[inline]
    pub(crate) fn snap(&self, point: DVec2) -> IntPoint<i32> {
        let steps = (point - self.origin) * self.scale;
        let round = |value: f64| (value + 0.5f64.copysign(value)) as i32;
        IntPoint::new(round(steps.x), round(steps.y))
    }

    /// Returns the point at the grid coordinates `x` and `y`.
    #[inline]
    pub(crate) fn point(&self, x: impl Into<f64>, y: impl Into<f64>) -> DVec2 {
        self.origin + DVec2::new(x.into(), y.into()) * self.scale.recip()
    }
}

#[derive(Default)]
pub(crate) struct IntersectionResolver {
    sweep: IntTriangulator<i32, u32>,
    crossings: Crossings,
    /// Snapped contours that give the filled area under a single fill rule.
    snapped: FlatContoursBuffer<i32>,
    triangles: IntTriangulation<i32, u32>,
    contour: Vec<IntPoint<i32>>,
}

impl IntersectionResolver {
    /// Creates a resolver whose outlines retain collinear vertices.
    pub(crate) fn preserving_collinear() -> Self {
        let mut resolver = Self::default();
        resolver.sweep.overlay.options.preserve_input_collinear = true;
        resolver
    }

    pub(super) fn fill(
        &mut self,
        region: &Region,
        contours: &[Contour],
        rule: FillRule,
        mesh: &mut Mesh,
    ) {
        let grid = Grid::new(region.bounds_of(contours), Grid::MAX_BITS);
        self.sweep.fill_rule = self.snap(region, contours, rule, &grid);
        if !self.snapped.is_empty() {
            self.sweep.triangulate_flat_into(&mut self.snapped, &mut self.triangles);
            let vertices = self.triangles.points.iter().map(|point| grid.point(point.x, point.y));
            mesh.append(vertices, &self.triangles.indices);
        }
    }

    /// Returns the filled area as non-crossing polygons: outer rings counter-clockwise, holes
    /// clockwise.
    pub(crate) fn outlines(
        &mut self,
        region: &Region,
        contours: &[Contour],
        rule: FillRule,
        grid: &Grid,
    ) -> IntShapes<i32> {
        let fill = self.snap(region, contours, rule, grid);
        self.sweep.overlay.options.ogc = true;
        let outlines = self.resolve(0, fill);
        self.sweep.overlay.options.ogc = false;
        outlines
    }

    /// Fills `snapped`, and returns the rule under which it gives the union of the polygons.
    fn snap(
        &mut self,
        region: &Region,
        contours: &[Contour],
        rule: FillRule,
        grid: &Grid,
    ) -> OverlayFill {
        self.snapped.clear_and_reserve(0, 0);
        let (Some(first), Some(last)) = (contours.first(), contours.last()) else {
            return OverlayFill::NonZero;
        };
        let summed =
            if rule == FillRule::EvenOdd { OverlayFill::EvenOdd } else { OverlayFill::NonZero };
        let one_part = first.part == last.part;
        if one_part && (rule != FillRule::Holes || last.ring == 0) {
            contours.iter().for_each(|contour| self.add(region.points_of(contour), false, grid));
            return summed;
        }
        for part in contours.chunk_by(|a, b| a.part == b.part) {
            let start = self.snapped.ranges.len();
            if rule != FillRule::Holes {
                self.add_once(region, part, summed, false, grid);
                continue;
            }
            for ring in part.chunk_by(|a, b| a.ring == b.ring) {
                self.add_once(region, ring, summed, ring[0].ring != 0, grid);
            }
            // A hole that extends outside its shell must not be subtracted from another part.
            if !one_part && part[part.len() - 1].ring != 0 {
                self.normalize(start, OverlayFill::Positive, false);
            }
        }
        OverlayFill::Positive
    }

    /// Adds the area that `contours` fill, with winding number 1, or -1 for a hole.
    fn add_once(
        &mut self,
        region: &Region,
        contours: &[Contour],
        fill: OverlayFill,
        hole: bool,
        grid: &Grid,
    ) {
        let points = region.points_of(&contours[0]);
        let (ends, steps) = ([points.len() as u32], 4 * points.len());
        if contours.len() == 1 && self.crossings.is_simple_within(points, &ends, steps) {
            return self.add(points, (doubled_area(points) > 0.0) == hole, grid);
        }
        let start = self.snapped.ranges.len();
        contours.iter().for_each(|contour| self.add(region.points_of(contour), false, grid));
        self.normalize(start, fill, hole);
    }

    fn add(&mut self, points: &[DVec2], reversed: bool, grid: &Grid) {
        self.contour.clear();
        self.contour.extend(points.iter().map(|&point| grid.snap(point)));
        if reversed {
            self.contour.reverse();
        }
        self.snapped.add_contour(&self.contour);
    }

    /// Replaces the contours from index `start` with the outlines of their filled area.
    fn normalize(&mut self, start: usize, fill: OverlayFill, reversed: bool) {
        let Some(first) = self.snapped.ranges.get(start).map(|range| range.start) else { return };
        let outlines = self.resolve(start, fill);
        self.snapped.points.truncate(first);
        self.snapped.ranges.truncate(start);
        for mut contour in outlines.into_iter().flatten() {
            if reversed {
                contour.reverse();
            }
            self.snapped.add_contour(&contour);
        }
    }

    fn resolve(&mut self, start: usize, fill: OverlayFill) -> IntShapes<i32> {
        let overlay = &mut self.sweep.overlay;
        overlay.clear();
        for range in &self.snapped.ranges[start..] {
            overlay.add_contour(&self.snapped.points[range.clone()], ShapeType::Subject);
        }
        overlay.overlay(OverlayRule::Subject, fill)
    }
}
