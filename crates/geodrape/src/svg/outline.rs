//! Projects shapes to paths in image coordinates.

use std::collections::BTreeMap;
use std::fmt::Write;

use geo_math::glam::DVec2;
use geo_math::{Location, Meters, Rect, Sector, Vector, View, World};
use globe::Globe;
use shape_tess::{Clipped, Window};

use super::Pair;

/// The maximum deviation of a path, in pixels.
const TOLERANCE: f64 = 0.08;
pub(super) const METERS_PER_DEGREE: f64 = 111_320.0;

/// Longitudes and latitudes, and whether the last joins the first.
pub(super) type Line = (Vec<DVec2>, bool);

#[derive(Default)]
pub(super) struct Path {
    /// The value of the SVG attribute `d`.
    pub(super) data: String,
    /// The bounding box in pixels; `None` if the path is empty.
    pub(super) bounds: Option<Rect>,
}

/// The projection of a flat map into one view.
pub(super) struct MapProjector {
    world: World,
    pub(super) view: View,
    pub(super) shifts: Vec<f64>,
    /// Contains every visible location.
    region: Rect,
    /// In degrees.
    tolerance: f64,
    /// Metres per style pixel at the image's centre.
    meters_per_pixel: f64,
}

impl MapProjector {
    pub(super) fn new(globe: &Globe, view: &View) -> Self {
        let (world, meters_per_pixel) = (globe.world().clone(), globe.meters_per_pixel(view));
        let tiles = globe.terrain().patches().iter().map(|patch| patch.id.rect());
        Self {
            shifts: world.wrap_offsets(view).collect(),
            view: *view,
            region: tiles.fold(Rect::EMPTY, Rect::union),
            tolerance: TOLERANCE * meters_per_pixel / view.pixel_ratio() / METERS_PER_DEGREE,
            meters_per_pixel,
            world,
        }
    }

    /// Returns the clip windows for shapes whose strokes extend by the given pixels and metres.
    pub(super) fn windows(&self, (pixels, meters): (f64, Meters)) -> Vec<Window> {
        let reach = 4.0 * (pixels * self.meters_per_pixel + meters.0) / METERS_PER_DEGREE;
        let parts = Sector::rects(self.world.domain())
            .map(|part| part.intersection(self.region.expanded(DVec2::splat(reach))));
        parts
            .filter(|part| !part.is_empty())
            .map(|part| Window::new(part, self.tolerance))
            .collect()
    }

    /// Returns the path data of the boundary of the visible part of the map.
    pub(super) fn edge(&self) -> String {
        let parts = self.windows((4.0, Meters(0.0))).into_iter().filter_map(|window| window.fill);
        let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
        let rings = Vec::from_iter(
            parts.map(|part| (corners.map(|corner| part.lerp(corner)).into(), true)),
        );
        self.path(&rings, 0.0).data
    }

    /// Returns the image's rectangle, in pixels.
    pub(super) fn page(&self) -> Rect {
        self.view.bounds()
    }

    /// Returns the longitude and latitude at `pixel`, or `None` if it is outside the map.
    pub(super) fn unproject(&self, pixel: DVec2) -> Option<DVec2> {
        self.world.intersect_ray(self.view.ray(pixel)).map(|position| position.location.degrees())
    }

    pub(super) fn pixel(&self, at: DVec2, shift: f64) -> DVec2 {
        let point = self.world.to_cartesian(Location::clamped(at.x, at.y).at(Meters(0.0)));
        self.view.project(point + Vector::new(shift, 0.0, 0.0)).unwrap_or_default()
    }

    /// Returns the pixels per metre of ground at `at`.
    pub(super) fn pixels_per_meter(&self, at: DVec2) -> f64 {
        self.world.scale_factor(Location::clamped(at.x, at.y))
            / self.view.pixel_size_at(self.view.eye().z)
    }

    /// Returns a path through `lines`, omitting those more than `margin` pixels outside the image.
    /// The path includes every copy of the map, so that no seam shows between copies.
    pub(super) fn path(&self, lines: &[Line], margin: f64) -> Path {
        let (mut path, mut pixels) = (Path::default(), Vec::new());
        for &shift in &self.shifts {
            for line @ (_, is_closed) in lines.iter().filter(|(locations, _)| !locations.is_empty())
            {
                self.trace(line, shift, margin, &mut pixels);
                let bounds = Rect::from_points(pixels.iter().copied());
                if !bounds.expanded(DVec2::splat(margin)).intersects(self.page()) {
                    continue;
                }
                path.bounds = Some(path.bounds.map_or(bounds, |rest| rest.union(bounds)));
                for (index, &pixel) in pixels.iter().enumerate() {
                    let _ =
                        write!(path.data, "{}{}", if index == 0 { 'M' } else { 'L' }, Pair(pixel));
                }
                path.data.extend(is_closed.then_some('Z'));
            }
        }
        path
    }

    /// Replaces `pixels` with the projection of a non-empty line.
    fn trace(
        &self,
        (locations, is_closed): &Line,
        shift: f64,
        margin: f64,
        pixels: &mut Vec<DVec2>,
    ) {
        pixels.splice(.., [self.pixel(locations[0], shift)]);
        let ends = locations[1..].iter().chain(is_closed.then_some(&locations[0]));
        for (&from, &to) in locations.iter().zip(ends) {
            self.subdivide_edge([from, to], shift, 12, pixels);
        }
        if *is_closed {
            pixels.pop();
        } else if pixels.len() > 1 {
            for [end, inner] in [[0, 1], [pixels.len() - 1, pixels.len() - 2]] {
                // A line that leaves the map is extended, so that the map's boundary clips it.
                let outward = (pixels[end] - pixels[inner]).normalize_or_zero();
                if self.unproject(pixels[end] + outward / 4.0).is_none() {
                    pixels[end] += outward * margin;
                }
            }
        }
    }

    /// Subdivides an edge that is linear in longitude and latitude, and appends its pixels except
    /// the first.
    fn subdivide_edge(
        &self,
        [from, to]: [DVec2; 2],
        shift: f64,
        depth: u32,
        pixels: &mut Vec<DVec2>,
    ) {
        let (start, end) = (pixels[pixels.len() - 1], self.pixel(to, shift));
        let along = (end - start).try_normalize();
        let strays = |share: f64| {
            let offset = self.pixel(from.lerp(to, share), shift) - start;
            along.map_or(offset.length(), |along| along.perp_dot(offset).abs()) > TOLERANCE
        };
        // An edge that is short in pixels and in degrees has no visible curvature.
        let is_tiny = start.distance(end) < 4.0 && from.distance(to) < 0.01;
        if depth > 0 && !is_tiny && (strays(0.5) || strays(0.25)) {
            self.subdivide_edge([from, from.midpoint(to)], shift, depth - 1, pixels);
            self.subdivide_edge([from.midpoint(to), to], shift, depth - 1, pixels);
        } else {
            pixels.push(end);
        }
    }
}

/// Returns the boundary rings of the triangles of `clipped`: the edges that only one triangle has.
pub(super) fn rings(clipped: &Clipped) -> Vec<Line> {
    let mut next = BTreeMap::<[u64; 2], Vec<[u64; 2]>>::new();
    for [a, b, c] in clipped.triangles() {
        let corners = if (b - a).perp_dot(c - a) < 0.0 { [a, c, b] } else { [a, b, c] };
        let [a, b, c] = corners.map(|at| (at + 0.0).to_array().map(f64::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to) {
            let back = next.entry(to).or_default();
            match back.iter().position(|&other| other == from) {
                Some(place) => _ = back.swap_remove(place),
                None => next.entry(from).or_default().push(to),
            }
        }
    }
    let mut rings = Vec::new();
    for mut at in Vec::from_iter(next.keys().copied()) {
        let mut ring = Vec::new();
        while let Some(to) = next.get_mut(&at).and_then(Vec::pop) {
            ring.push(at.map(f64::from_bits).into());
            at = to;
        }
        rings.extend((ring.len() > 2).then_some((ring, true)));
    }
    rings
}

/// Returns the lines and outlines of `clipped`, each with `true` if it is closed.
pub(super) fn runs(clipped: &Clipped) -> impl Iterator<Item = Line> {
    clipped.runs.iter().map(|run| {
        let indices = &clipped.outline[run.range.start as usize..run.range.end as usize];
        (indices.iter().map(|&index| clipped.vertices[index as usize]).collect(), run.closed)
    })
}
