//! Converts a shape to planar geometry in longitude and latitude.

use geo_math::{Rect, glam::DVec2, wrap_longitude};
use path_interp::{PathType, cut_line};
use rustc_hash::FxHashMap;

use super::{MIN_TOLERANCE, NormalizedShape, NormalizedView, Outline};
use crate::{
    Dimension, ShapeView,
    triangulate::{Grid, IntersectionResolver, Region},
};

/// Geometry that is valid in RFC 7946: straight edges, and longitudes within 180 degrees.
#[derive(Clone, Debug, PartialEq)]
pub enum PlanarGeometry {
    /// Points.
    Points(Vec<[f64; 2]>),
    /// Lines, split where they cross the antimeridian.
    Lines(Vec<Vec<[f64; 2]>>),
    /// Polygons that do not overlap. Each has a counter-clockwise ring and then its clockwise
    /// holes, and each ring ends with its first point.
    Polygons(Vec<Vec<Vec<[f64; 2]>>>),
}

impl NormalizedShape {
    pub(crate) fn into_planar(mut self, view: &ShapeView<'_>, tolerance: f64) -> PlanarGeometry {
        // With every knot pinned, the tolerance adds points and never drops one.
        self.pin_all_knots();
        let tolerance = tolerance.max(MIN_TOLERANCE);
        let mut planar = match self.kind() {
            Dimension::Points => {
                let wrapped = self.own_knots.iter().map(|point| [wrap_longitude(point.x), point.y]);
                return PlanarGeometry::Points(wrapped.collect());
            }
            Dimension::Lines => self.view().lines(tolerance),
            Dimension::Area => self.view().polygons(tolerance),
        };
        // Adding and subtracting 360 may have changed the lowest bits of a longitude.
        let key = |[lon, lat]: [f64; 2]| ((lon * 1e9).round() as i64, lat.to_bits());
        if !Rect::WORLD.contains_rect(Rect::from_points(self.own_knots.iter().copied())) {
            let written = view.coordinates.iter().filter(|point| point[0].abs() < 180.0);
            let written: FxHashMap<_, _> = written.map(|&point| (key(point), point)).collect();
            let restore = |point: &mut [f64; 2]| {
                if point[0].abs() != 180.0 {
                    *point = written.get(&key(*point)).copied().unwrap_or(*point);
                }
            };
            match &mut planar {
                PlanarGeometry::Lines(lines) => lines.iter_mut().flatten().for_each(restore),
                PlanarGeometry::Polygons(polygons) => {
                    polygons.iter_mut().flatten().flatten().for_each(restore)
                }
                PlanarGeometry::Points(_) => {}
            }
        }
        planar
    }
}

impl NormalizedView<'_> {
    fn lines(&self, tolerance: f64) -> PlanarGeometry {
        let (mut outline, mut lines) = (Outline::default(), Vec::<Vec<DVec2>>::new());
        self.outline(tolerance, None, false, &mut outline);
        for border in outline.borders {
            cut_line(&outline.points[border.points], Rect::WORLD, |piece| match lines.last_mut() {
                Some(line) if piece.is_connected => line.push(piece.ends[1]),
                _ => lines.push(piece.ends.to_vec()),
            });
        }
        PlanarGeometry::Lines(lines.into_iter().map(split_long_edges).collect())
    }

    pub(super) fn polygons(&self, tolerance: f64) -> PlanarGeometry {
        let (mut region, mut resolver, mut polygons) =
            (Region::default(), IntersectionResolver::preserving_collinear(), Vec::new());
        let tolerance = if self.path == PathType::Linear { 0.0 } else { tolerance };
        // Each side of the antimeridian has its own grid, so a small shape across it keeps its
        // precision.
        let crosses_antimeridian = self.bounds.max.x > 180.0 && self.bounds.size().x < 360.0;
        let split_longitude = (self.bounds.max.x - 360.0).midpoint(self.bounds.min.x);
        let halves = [
            Rect::new(split_longitude, -90.0, 180.0, 90.0),
            Rect::new(-180.0, -90.0, split_longitude, 90.0),
        ];
        for &window in if crosses_antimeridian { &halves[..] } else { &[Rect::WORLD] } {
            self.region(tolerance, window, &mut region);
            for group in region.independent_groups().iter().filter(|group| !group.is_empty()) {
                let grid = Grid::new(region.bounds_of(group), Grid::MAX_BITS);
                let snapped = |&point: &DVec2| ((grid.snap(point).x, grid.snap(point).y), point);
                let exact: FxHashMap<_, _> = group
                    .iter()
                    .flat_map(|contour| region.points_of(contour))
                    .map(snapped)
                    .collect();
                for polygon in resolver.outlines(&region, group, self.fill, &grid) {
                    let rings = polygon.iter().map(|ring| {
                        let closed = ring.iter().chain(ring.first());
                        let points = closed.map(|at| {
                            exact
                                .get(&(at.x, at.y))
                                .copied()
                                .unwrap_or_else(|| grid.point(at.x, at.y))
                        });
                        split_long_edges(points)
                    });
                    polygons.push(rings.collect());
                }
            }
        }
        PlanarGeometry::Polygons(polygons)
    }
}

/// Bisects edges over 180 degrees wide, which a reader might wrap across the antimeridian.
fn split_long_edges(points: impl IntoIterator<Item = DVec2>) -> Vec<[f64; 2]> {
    let mut divided: Vec<[f64; 2]> = Vec::new();
    for point in points {
        let far = divided.last().filter(|last| (point.x - last[0]).abs() > 180.0);
        divided.extend(far.map(|&last| point.midpoint(last.into()).to_array()));
        divided.push(point.to_array());
    }
    divided
}
