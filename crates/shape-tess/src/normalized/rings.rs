//! Converts input lines, rings and sectors to components, and determines the interior of each ring.

use geo_math::{Rect, Sector, glam::DVec2};
use path_interp::{Geodesy, PathType};

use super::{Component, NormalizedShape};
use crate::{
    Antimeridian, FillRule, Interior, RingRules, ShapeView, ring_rules::unwrap_longitudes,
};

impl NormalizedShape {
    pub(super) fn add_lines(&mut self, view: &ShapeView<'_>) {
        let mut line = Vec::new();
        for (part, range) in view.ring_ranges().enumerate() {
            view.rules.clean_points(&view.coordinates[range], false, &mut line);
            let start = self.own_knots.len();
            unwrap_longitudes(&line, false, self.path, self.is_planar(view), &mut self.own_knots);
            if self.own_knots.len() - start < 2 {
                self.own_knots.truncate(start);
            } else {
                self.add_component(start, part as u32, 0);
            }
        }
    }

    pub(super) fn add_polygons(&mut self, view: &ShapeView<'_>) {
        let (rules, mut ring) = (view.rules, Vec::new());
        for (part, mut rings) in view.part_ranges().enumerate() {
            // If the first ring consists only of the pole, the second ring is the outer ring.
            let on_pole =
                |ring: &[[f64; 2]]| ring.iter().all(|p| p[1].abs() == 90.0 && p[1] == ring[0][1]);
            if rings.len() > 1 && rules.fill == FillRule::Holes && on_pole(view.ring(rings.start)) {
                rings.start += usize::from(!view.ring(rings.start).is_empty());
            }
            let first = self.components.len();
            let shell = self.shell_as_written(view, rings.clone(), &mut ring);
            for index in rings {
                rules.clean_points(view.ring(index), true, &mut ring);
                let as_written =
                    self.is_planar(view) || RingRules::is_ring_as_written(&ring, shell);
                let number = (self.components.len() - first) as u32;
                if !self.add_ring(&ring, as_written, part as u32, number)
                    && number == 0
                    && rules.fill == FillRule::Holes
                {
                    break;
                }
            }
            if rules.fill == FillRule::Holes {
                self.fill_between_winding_rings(first);
            }
            if rules.interior == Interior::Left && first < self.components.len() {
                let end =
                    if rules.fill == FillRule::Holes { first + 1 } else { self.components.len() };
                let area_fraction: f64 = self.components[first..end]
                    .iter()
                    .map(|component| self.area_fraction(component))
                    .sum();
                self.components[first].north -= area_fraction.floor() as i32;
            }
        }
    }

    pub(super) fn add_sector(&mut self, sector: Sector) {
        let (west, width) = (sector.lon().west().degrees(), sector.lon().span().degrees());
        let (south, north) = (sector.south().degrees(), sector.north().degrees());
        if sector.is_empty() || width == 0.0 || south == north {
            return;
        }
        // The shortest path has the intended direction only for an edge under 180 degrees wide.
        let shortest = matches!(self.path, PathType::GreatCircle | PathType::Geodesic);
        let steps = if shortest && width > 179.0 { (width / 90.0).ceil() as u32 } else { 1 };
        let east =
            sector.lon().east().degrees() + 360.0 * f64::from(sector.lon().crosses_antimeridian());
        let lon = |step| {
            if step == steps { east } else { west + width * f64::from(step) / f64::from(steps) }
        };
        self.own_knots.extend((0..=steps).map(|step| DVec2::new(lon(step), south)));
        self.own_knots.extend((0..=steps).rev().map(|step| DVec2::new(lon(step), north)));
        self.own_knots.push(self.own_knots[0]);
        self.add_component(0, 0, 0);
    }

    fn is_planar(&self, view: &ShapeView<'_>) -> bool {
        self.path == PathType::Linear && view.rules.antimeridian == Antimeridian::Planar
    }

    /// Returns the outer ring's bounds if the polygon has long edges and is valid with them as
    /// written.
    fn shell_as_written(
        &self,
        view: &ShapeView<'_>,
        mut rings: std::ops::Range<usize>,
        outer: &mut Vec<DVec2>,
    ) -> Option<Rect> {
        let first = rings.start;
        if self.path != PathType::Linear
            || !rings.any(|ring| view.rules.has_long_edge(view.ring(ring)))
        {
            return None;
        }
        view.rules.clean_points(view.ring(first), true, outer);
        view.rules.get_planar_shell_bounds(outer)
    }

    /// Adds a cleaned `ring` that encloses its smaller side. Returns `false` if it is degenerate.
    pub(super) fn add_ring(
        &mut self,
        ring: &[DVec2],
        as_written: bool,
        part: u32,
        number: u32,
    ) -> bool {
        let start = self.own_knots.len();
        let was_wrapped = unwrap_longitudes(ring, true, self.path, as_written, &mut self.own_knots);
        if self.is_degenerate(&self.own_knots[start..]) {
            self.own_knots.truncate(start);
            return false;
        }
        let planar = self.path == PathType::Linear && !was_wrapped;
        let component = self.add_component(start, part, number).clone();
        if !planar && component.bounds.size().x >= 180.0 {
            self.select_interior(self.components.len() - 1, 0.0);
        }
        true
    }

    fn is_degenerate(&self, chain: &[DVec2]) -> bool {
        let [first, second, _, ..] = *chain else { return true };
        let in_line = |&point: &DVec2| (second - first).perp_dot(point - first) == 0.0;
        let on_pole = |point: &DVec2| point.y == first.y && point.y.abs() == 90.0;
        let closed = chain.last() == Some(&first);
        chain.iter().all(on_pole)
            || (closed
                && (chain.len() < 4
                    || (self.path == PathType::Linear && chain.iter().all(in_line))))
    }

    /// Returns the fraction of the globe that a ring encloses, weighted by winding number.
    fn area_fraction(&self, component: &Component) -> f64 {
        let earth = Geodesy::wgs84();
        earth.ring_area(self.path, &self.own_knots[component.knots.clone()], component.north)
            / earth.total_area(self.path)
    }

    /// Selects the ring's interior whose signed fraction of the globe is nearest to `expected`.
    pub(super) fn select_interior(&mut self, component: usize, expected: f64) {
        self.components[component].north +=
            (expected - self.area_fraction(&self.components[component])).round() as i32;
    }

    /// If the outer ring and a hole both wind round the globe, both enclose the pole on the hole's side.
    fn fill_between_winding_rings(&mut self, first: usize) {
        let winds = |component: &Component| component.turns != 0;
        let Some((outer, holes)) =
            self.components[first..].split_first().filter(|(outer, _)| winds(outer))
        else {
            return;
        };
        let Some(hole) = holes.iter().find(|hole| winds(hole)) else { return };
        let get_northern_fraction = |component: &Component| {
            self.area_fraction(&Component { north: component.turns, ..component.clone() })
                / f64::from(component.turns)
        };
        let northward = get_northern_fraction(hole) < get_northern_fraction(outer);
        for component in self.components[first..].iter_mut().filter(|component| winds(component)) {
            component.north = if northward { component.turns } else { 0 };
        }
    }
}
