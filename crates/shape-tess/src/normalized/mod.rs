//! The normalised form of a shape: continuous longitudes, and an explicit interior for each ring.
//!
//! Containment, triangles, outlines and measurements are all derived from it. A *knot* is a vertex
//! of the normalised form, and a *cut* is an artificial edge that only closes a ring on the map.

mod bounds;
mod export;
mod flatten;
mod junction_table;
mod junctions;
mod measure;
mod nearest;
mod radial;
mod rings;
mod seams;
mod simplify;

use std::{
    ops::{Deref, Range},
    sync::OnceLock,
};

pub(crate) use bounds::{enclose_rects, point_bounds};
pub use export::PlanarGeometry;
pub(crate) use flatten::{MIN_TOLERANCE, Outline};
use geo_math::{Rect, glam::DVec2};
pub(crate) use junction_table::{BorderVertices, JunctionTable, VertexKey};
pub(crate) use junctions::pin_junctions;
use path_interp::{CurveSegment, Edge, Geodesy, PathType, is_seam_edge};
use radial::Radial;
use simplify::Splits;

use crate::{Dimension, FillRule, ShapeType, ShapeView};

/// One ring or line of a [`NormalizedShape`].
#[derive(Clone, Debug)]
struct Component {
    /// The range of knots. A ring's last knot repeats its first, shifted by 360 degrees for each
    /// turn.
    knots: Range<usize>,
    /// The bounds of the exact curve.
    bounds: Rect,
    /// The winding number at the North Pole.
    north: i32,
    /// The number of eastward turns around the globe.
    turns: i32,
    part: u32,
    /// The index of the ring in its part.
    ring: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct NormalizedShape {
    pub(crate) form: ShapeType,
    /// The minimum longitude is within ±180 degrees; the maximum may exceed 180.
    pub(crate) bounds: Rect,
    pub(crate) fill: FillRule,
    path: PathType,
    components: Vec<Component>,
    /// Empty once [`share_knots`](Self::share_knots) finds that the knots equal the coordinates.
    own_knots: Vec<DVec2>,
    shares_knots: bool,
    /// For each knot, an upper bound on the next edge's deviation from its chord. Empty if all are
    /// 0.
    sags: Vec<f32>,
    /// The curve through the knots, for a shape that does not consist of edges.
    radial: Option<Radial>,
    /// Sorted indices of the edges that another turn of their own ring covers.
    covered_edges: Box<[u32]>,
    /// Sorted indices of the knots that simplification must retain.
    pins: Vec<u32>,
    splits: Splits,
    /// The distance in metres from the start of its component to each knot.
    distances: OnceLock<Vec<f64>>,
}

/// A normalised shape with its knots, which are either owned or shared.
#[derive(Clone, Copy)]
pub(crate) struct NormalizedView<'a> {
    normalized: &'a NormalizedShape,
    knots: &'a [DVec2],
}

impl Deref for NormalizedView<'_> {
    type Target = NormalizedShape;

    #[inline]
    fn deref(&self) -> &NormalizedShape {
        self.normalized
    }
}

impl NormalizedShape {
    /// Normalises a validated `view`.
    pub(crate) fn new(view: &ShapeView<'_>) -> Self {
        let mut normalized = Self {
            form: view.shape_type,
            bounds: Rect::EMPTY,
            fill: if view.shape_type == ShapeType::Polygons {
                view.rules.fill
            } else {
                FillRule::NonZero
            },
            path: view.path,
            components: Vec::new(),
            own_knots: Vec::with_capacity(view.coordinates.len() + view.ring_count()),
            shares_knots: false,
            sags: Vec::new(),
            radial: None,
            covered_edges: Box::default(),
            pins: Vec::new(),
            splits: Splits::default(),
            distances: OnceLock::new(),
        };
        match view.shape_type {
            ShapeType::Points => {
                normalized
                    .own_knots
                    .extend(view.coordinates.iter().map(|&point| DVec2::from(point)));
                normalized.bounds = point_bounds(view.coordinates);
                return normalized;
            }
            ShapeType::Lines => normalized.add_lines(view),
            ShapeType::Polygons => normalized.add_polygons(view),
            ShapeType::Sector(sector) => normalized.add_sector(sector),
            _ => normalized.add_radial(),
        }
        normalized.bounds = normalized.enclosing_box();
        normalized.covered_edges = normalized.view().find_covered_edges();
        normalized.pins = normalized.view().find_cut_ends();
        normalized
    }

    /// Frees the owned knots if they are bitwise equal to `coordinates`, as for most input files.
    pub(crate) fn share_knots(&mut self, coordinates: &[[f64; 2]]) {
        let own: &[u64] = bytemuck::cast_slice(&self.own_knots);
        // A feature of glam's can align its vectors more strictly than arrays.
        if align_of::<DVec2>() == align_of::<f64>()
            && own == bytemuck::cast_slice::<_, u64>(coordinates)
        {
            (self.own_knots, self.shares_knots) = (Vec::new(), true);
        }
    }

    /// Returns a view with the knots. `coordinates` are those of the source shape.
    #[inline]
    pub(crate) fn view_with<'a>(&'a self, coordinates: &'a [[f64; 2]]) -> NormalizedView<'a> {
        match self.shares_knots {
            true => NormalizedView { normalized: self, knots: bytemuck::cast_slice(coordinates) },
            false => self.view(),
        }
    }

    /// Returns a view with the owned knots. The knots must not be shared.
    #[inline]
    pub(crate) fn view(&self) -> NormalizedView<'_> {
        debug_assert!(!self.shares_knots);
        NormalizedView { normalized: self, knots: &self.own_knots }
    }

    /// Pins every knot, so that no tolerance drops one.
    pub(crate) fn pin_all_knots(&mut self) {
        let knot_count = self.components.last().map_or(0, |component| component.knots.end);
        self.pins = (0..knot_count as u32).collect();
    }

    pub(crate) fn kind(&self) -> Dimension {
        self.form.dimension()
    }

    /// Adds a component of the knots from index `start`.
    fn add_component(&mut self, start: usize, part: u32, ring: u32) -> &mut Component {
        let knots = start..self.own_knots.len();
        let turns =
            ((self.own_knots[knots.end - 1].x - self.own_knots[start].x) / 360.0).round() as i32;
        let mut bounds = Rect::from_points(self.own_knots[start..].iter().copied());
        if self.path != PathType::Linear || self.radial.is_some() {
            for edge in start..knots.end - 1 {
                let sag = self.edge_sag(edge);
                self.sags.push((sag as f32).next_up() * f32::from(sag > 0.0));
                bounds = bounds.union(self.edge_bounds(edge, sag));
            }
            self.sags.push(0.0);
        }
        self.components.push_mut(Component { knots, bounds, north: 0, turns, part, ring })
    }

    fn edge_sag(&self, edge: usize) -> f64 {
        let (from, to) = (self.own_knots[edge], self.own_knots[edge + 1]);
        if let Some(radial) = &self.radial {
            return radial.span(edge, from, to).chord_error(radial);
        }
        let (change, farthest) = ((to - from).abs(), from.y.abs().max(to.y.abs()));
        if change.x == 0.0 {
            0.0
        } else if change.max_element() < 0.01 * (90.0 - farthest) {
            // A closed-form bound for short edges avoids solving the path. It uses tan x < 1 / (90
            // - x).
            let twist = 2.0 * change.x * change.y / (90.0 - farthest);
            (twist + (0.5 * change.x * change.x + 0.02 * change.y * change.y).to_radians()) / 6.0
        } else {
            let curve = Edge::new(Geodesy::wgs84(), self.path, from, to);
            if curve.is_straight() {
                0.0
            } else {
                CurveSegment::from_endpoints(from, to).chord_error(&curve)
            }
        }
    }

    fn edge_bounds(&self, edge: usize, sag: f64) -> Rect {
        let (from, to) = (self.own_knots[edge], self.own_knots[edge + 1]);
        let (mut bounds, tolerance) = (Rect::from_points([from, to]), from.distance(to) / 256.0);
        if sag > tolerance {
            let mut include = |points: &[DVec2], _, _| {
                bounds = bounds.union(Rect::from_points(points.iter().copied()));
            };
            self.view().flatten_edge(edge, tolerance.max(MIN_TOLERANCE), None, &mut include);
        }
        bounds.expanded(DVec2::splat(sag.min(tolerance)))
    }
}

impl NormalizedView<'_> {
    /// Returns the sorted indices of the knots between a cut and a border. They are pinned, so that
    /// simplification does not merge the two into one edge.
    fn find_cut_ends(&self) -> Vec<u32> {
        let map_interior = Rect::WORLD.expanded(DVec2::splat(-1e-9));
        let mut pins = Vec::new();
        for component in
            self.components.iter().filter(|component| !map_interior.contains_rect(component.bounds))
        {
            let inner = component.knots.start + 1..component.knots.end - 1;
            let changes = inner
                .filter(|&knot| self.is_cut(component, knot - 1) != self.is_cut(component, knot));
            pins.extend(changes.map(|knot| knot as u32));
        }
        pins
    }

    /// Returns `true` if the edge after knot `edge` is a cut, and so is not stroked.
    fn is_cut(&self, component: &Component, edge: usize) -> bool {
        let (from, to) = (self.knots[edge], self.knots[edge + 1]);
        if self.kind() != Dimension::Area
            || self.radial.is_some()
            || (from.x != to.x && from.y != to.y)
        {
            return false;
        }
        let (west, east) = (component.bounds.min.x, component.bounds.max.x);
        let full_width = component.turns == 0 && (east - west - 360.0).abs() < 1e-9;
        let on_seam = full_width && from.x == to.x && (from.x == west || from.x == east);
        // A sector's side on the antimeridian is a real border, unlike a cut in a file's polygon.
        on_seam
            || (is_seam_edge(from, to) && (from.y == to.y || self.form == ShapeType::Polygons))
            || self.covered_edges.binary_search(&(edge as u32)).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knots_are_shared_only_when_they_are_the_coordinates() {
        let closed = [[0.0, 0.0], [9.0, 0.0], [9.0, 9.0], [0.0, 0.0]];
        let across = [[175.0, 0.0], [-175.0, 0.0], [-175.0, 9.0], [175.0, 0.0]];
        for (coordinates, shared) in [(&closed[..], true), (&closed[..3], false), (&across, false)]
        {
            let mut normalized =
                NormalizedShape::new(&ShapeView { coordinates, ..ShapeView::default() });
            let knots = normalized.own_knots.clone();
            normalized.share_knots(coordinates);
            assert_eq!(normalized.own_knots.capacity() == 0, shared);
            assert_eq!(normalized.view_with(coordinates).knots, knots);
        }
    }
}
