//! Flattens a normalised shape to a tolerance, which applies only inside a window.

use std::ops::Range;

use geo_math::{Rect, glam::DVec2};
use path_interp::{
    CurveSegment, Edge, Geodesy, PathType, cut_ring, flatten, intersects_wrapped, winding,
};

use super::{Component, NormalizedView, simplify::KnotRange};
use crate::{Dimension, FillRule, triangulate::Region};

/// About 0.03 mm, in degrees.
pub(crate) const MIN_TOLERANCE: f64 = 1.0 / (1u64 << 32) as f64;

/// A polyline that approximates a component.
#[derive(Debug, Default)]
pub(super) struct Chain {
    pub(super) points: Vec<DVec2>,
    /// The parameter of each point: the index of a knot, plus a fraction of the next edge.
    pub(super) parameters: Vec<f64>,
}

/// A line, or the part of a ring between two cuts.
#[derive(Clone, Debug)]
pub(crate) struct Border {
    pub(crate) points: Range<usize>,
    /// Whether the last point repeats the first.
    pub(crate) closed: bool,
    /// Whether the endpoints are those of a line, and so have caps.
    pub(crate) capped: bool,
}

/// The borders of a shape as polylines, without cuts.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub(crate) points: Vec<DVec2>,
    /// The distance in metres from the start of the line or ring to each point, if requested.
    pub(crate) along: Vec<f64>,
    pub(crate) borders: Vec<Border>,
}

struct Flattener<'a> {
    normalized: NormalizedView<'a>,
    tolerance: f64,
    window: Option<Rect>,
    chain: &'a mut Chain,
}

impl Flattener<'_> {
    /// Appends the points of `knot_range` after its first. The top `forced_depth` levels always
    /// split.
    fn walk(&mut self, knot_range: KnotRange, forced_depth: u32) {
        let (normalized, KnotRange { first, last, .. }) = (self.normalized, knot_range);
        if last - first > 1 {
            let split = normalized.split(knot_range);
            let error = f64::from(split.error);
            if (error > self.tolerance || split.pinned || forced_depth > 0)
                && self.intersects_window(knot_range, error)
            {
                let [before, after] = knot_range.halves(split);
                self.walk(before, forced_depth.saturating_sub(1));
                return self.walk(after, forced_depth.saturating_sub(1));
            }
        } else if let Some(sag) = normalized.sags.get(first).copied().map(f64::from)
            && sag > self.tolerance
            && self.intersects_window(knot_range, sag)
        {
            let Chain { points, parameters } = &mut *self.chain;
            normalized.flatten_edge(first, self.tolerance, self.window, &mut |run, start, step| {
                points.extend_from_slice(run);
                parameters
                    .extend((0..run.len()).map(|index| first as f64 + start + step * index as f64));
            });
            points.pop();
            parameters.pop();
        }
        self.add(last);
    }

    fn intersects_window(&self, knot_range: KnotRange, error: f64) -> bool {
        self.window.is_none_or(|window| {
            let (from, to) =
                (self.normalized.knots[knot_range.first], self.normalized.knots[knot_range.last]);
            intersects_wrapped(
                Rect { min: from.min(to) - error, max: from.max(to) + error },
                window,
            )
        })
    }

    fn add(&mut self, knot: usize) {
        self.chain.points.push(self.normalized.knots[knot]);
        self.chain.parameters.push(knot as f64);
    }
}

impl NormalizedView<'_> {
    /// Flattens the edge after a knot, with parameters as fractions of that edge.
    pub(super) fn flatten_edge(
        &self,
        edge: usize,
        tolerance: f64,
        window: Option<Rect>,
        mut emit: &mut dyn FnMut(&[DVec2], f64, f64),
    ) {
        let (from, to) = (self.knots[edge], self.knots[edge + 1]);
        let Some(radial) = &self.radial else {
            let curve = Edge::new(Geodesy::wgs84(), self.path, from, to);
            return flatten(
                &curve,
                CurveSegment::from_endpoints(from, to),
                tolerance,
                window,
                &mut emit,
            );
        };
        let span = radial.span(edge, from, to);
        let width = span.end - span.start;
        flatten(radial, span, tolerance, window, &mut |points, start, step| {
            emit(points, (start - span.start) / width, step / width);
        });
    }

    /// Replaces `chain` with `component`, flattened to `tolerance` inside `window`.
    pub(super) fn flatten_component(
        &self,
        component: &Component,
        tolerance: f64,
        window: Option<Rect>,
        chain: &mut Chain,
    ) {
        let mut flattener = Flattener { normalized: *self, tolerance, window, chain };
        // A ring that would collapse to a line retains a few vertices, so that it stays visible.
        let min_point_count =
            if self.knots[component.knots.start] == self.knots[component.knots.end - 1] {
                4
            } else {
                0
            };
        for forced_depth in [0, 2] {
            flattener.chain.points.clear();
            flattener.chain.parameters.clear();
            flattener.add(component.knots.start);
            flattener.walk(KnotRange::whole(&component.knots), forced_depth);
            if flattener.chain.points.len() >= min_point_count {
                break;
            }
        }
    }

    /// Returns a ring's constant winding number in `window`, or `None` if its bounds intersect
    /// `window`.
    fn get_constant_winding(component: &Component, window: Rect) -> Option<i32> {
        let is_south = window.max.y < component.bounds.min.y;
        (!intersects_wrapped(component.bounds, window))
            .then(|| component.north - if is_south { component.turns } else { 0 })
    }

    /// Returns `true` if `point`, in degrees, is in the interior.
    pub(crate) fn contains(&self, point: DVec2) -> bool {
        let (window, mut chain) = (Rect { min: point, max: point }, Chain::default());
        let mut winding_of = |component: &Component| {
            Self::get_constant_winding(component, window).unwrap_or_else(|| {
                self.flatten_component(component, MIN_TOLERANCE, Some(window), &mut chain);
                winding(&chain.points, component.north, point)
            })
        };
        self.kind() == Dimension::Area
            && self.parts().any(|part| self.fill.fills(part.iter().map(&mut winding_of)))
    }

    /// Replaces `region` with the part of the shape in `window`, as polygons in the plane.
    pub(crate) fn region(&self, tolerance: f64, window: Rect, region: &mut Region) {
        region.clear();
        let mut chain = Chain::default();
        for part in self.parts() {
            let before = region.contours.len();
            for component in part {
                let add = |outline: &[DVec2]| {
                    region.push(outline.iter().copied(), component.part, component.ring)
                };
                match Self::get_constant_winding(component, window) {
                    Some(0) => {}
                    Some(winding) => cut_ring(&[], winding, window, add),
                    None => {
                        self.flatten_component(component, tolerance, Some(window), &mut chain);
                        cut_ring(&chain.points, component.north, window, add);
                    }
                }
                if self.fill == FillRule::Holes && region.contours.len() == before {
                    break;
                }
            }
        }
    }

    /// Replaces `outline` with the borders, flattened to `tolerance` inside `window`.
    pub(crate) fn outline(
        &self,
        tolerance: f64,
        window: Option<Rect>,
        measured: bool,
        outline: &mut Outline,
    ) {
        outline.points.clear();
        outline.along.clear();
        outline.borders.clear();
        let (mut chain, capped) = (Chain::default(), self.kind() == Dimension::Lines);
        for component in self.components.iter().filter(|component| {
            window.is_none_or(|window| intersects_wrapped(component.bounds, window))
        }) {
            self.flatten_component(component, tolerance, window, &mut chain);
            if measured && self.path == PathType::Linear {
                chain = chain.subdivide_long_edges();
            }
            let (base, edges) = (outline.points.len(), chain.points.len() - 1);
            outline.points.extend_from_slice(&chain.points);
            if measured {
                outline
                    .along
                    .extend(chain.parameters.iter().map(|&parameter| self.distance_to(parameter)));
            }
            let is_cut = |edge: usize| {
                self.is_cut(
                    component,
                    (chain.parameters[edge] as usize).min(component.knots.end - 2),
                )
            };
            let mut start = 0;
            for end in (0..edges).filter(|&edge| is_cut(edge)).chain([edges]) {
                if end > start {
                    let closed = !capped && end - start == edges;
                    outline.borders.push(Border {
                        points: base + start..base + end + 1,
                        closed,
                        capped,
                    });
                }
                start = end + 1;
            }
        }
    }
}

impl Chain {
    /// Subdivides long linear edges, along which the length of a degree varies.
    fn subdivide_long_edges(&self) -> Self {
        let mut divided =
            Self { points: vec![self.points[0]], parameters: vec![self.parameters[0]] };
        for (points, parameters) in self.points.windows(2).zip(self.parameters.windows(2)) {
            let slanted = parameters[1] - parameters[0] == 1.0 && points[0].x != points[1].x;
            let steps = if slanted { (points[1].y - points[0].y).abs().ceil() } else { 1.0 };
            for fraction in (1..steps as u32).map(|step| f64::from(step) / steps) {
                divided.points.push(points[0] + (points[1] - points[0]) * fraction);
                divided.parameters.push(parameters[0] + fraction);
            }
            divided.points.push(points[1]);
            divided.parameters.push(parameters[1]);
        }
        divided
    }
}
