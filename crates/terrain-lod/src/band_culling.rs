use geo_math::glam::{DVec2, DVec3};
use geo_math::{Angle, Ellipsoid, LonRange, Meters, Rect, View};
use smallvec::SmallVec;

const BAND_COUNT: usize = 16;

/// A latitude-band culler: the potentially visible part of a globe, as bands from south to north,
/// each with a longitude range.
///
/// The view frustum is clipped to the terrain's bounds and to the near side of the horizon, then
/// sliced by planes of constant latitude.
#[derive(Clone, Debug)]
pub struct Strips {
    ellipsoid: Ellipsoid,
    /// The start of the first band along the polar axis, in polar radii. Each band is `thickness`
    /// thick.
    south: f64,
    thickness: f64,
    longitudes: [LonRange; BAND_COUNT],
}

impl Strips {
    /// Creates the culler of `view` for terrain between the heights `low` and `high`.
    pub fn new(view: &View, ellipsoid: Ellipsoid, [low, high]: [Meters; 2]) -> Self {
        // Scaling the ellipsoid to the unit sphere preserves longitudes and planes.
        let radii = ellipsoid.radii();
        let (min_radius, max_radius) =
            (1.0 + low.0.min(0.0) / radii.z - 1e-9, 1.0 + high.0.max(0.0) / radii.z + 1e-9);
        let eye = view.eye().0 / radii;
        let rays = view.corner_rays().map(|ray| ray.direction);
        let depth = (view.eye().length() + max_radius * radii.x) / view.min_corner_cosine();
        let mut polyhedron =
            ConvexPolyhedron::pyramid(eye, rays.map(|ray| eye + ray.0 * depth / radii));
        let up = eye.normalize_or(DVec3::Z);
        let get_dip_angle = |radius: f64| (min_radius / radius).min(1.0).acos();
        let horizon = (get_dip_angle(eye.length()) + get_dip_angle(max_radius)).cos();
        polyhedron.clip(-up, -(horizon * min_radius).min(horizon * max_radius));
        let (side, other_side) = up.any_orthonormal_pair();
        for outward in [up, side, -side, other_side, -other_side] {
            polyhedron.clip(outward, max_radius);
        }

        let (south, north) = polyhedron
            .edges()
            .fold((f64::MAX, f64::MIN), |(s, n), (from, _)| (s.min(from.z), n.max(from.z)));
        let thickness = (north - south) / BAND_COUNT as f64;
        let longitudes = std::array::from_fn(|band| {
            let [low, high] = [band, band + 1].map(|side| south + thickness * side as f64);
            get_hull_longitudes(
                polyhedron
                    .edges()
                    .filter_map(|edge| clip_edge_to_slab(edge, low - 1e-12, high + 1e-12))
                    .flatten(),
            )
        });
        Self { ellipsoid, south, thickness, longitudes }
    }

    /// Returns `false` only if no terrain in `rect` within the range `heights` is visible.
    pub fn may_be_visible(&self, rect: Rect, heights: [Meters; 2]) -> bool {
        let to_band = |lat: f64, select: fn(f64, f64) -> f64| {
            let lat = Angle::from_degrees(lat).sin_cos();
            let [a, b] =
                heights.map(|height| self.ellipsoid.point_from_sin_cos((0.0, 1.0), lat, height).z);
            (select(a, b) / self.ellipsoid.polar_radius().0 - self.south) / self.thickness
        };
        let (first, last) = (to_band(rect.min.y, f64::min), to_band(rect.max.y, f64::max));
        let longitudes =
            LonRange::new(Angle::from_degrees(rect.min.x), Angle::from_degrees(rect.max.x));
        let mut overlapping =
            self.longitudes.iter().take((last + 1.0) as usize).skip(first as usize);
        overlapping.any(|band| band.intersects(longitudes))
    }
}

/// Clips an edge to the slab from `low` to `high` along the polar axis, and projects it onto the
/// equatorial plane.
fn clip_edge_to_slab((from, to): (DVec3, DVec3), low: f64, high: f64) -> Option<[DVec2; 2]> {
    let clamp_endpoint = |end: DVec3| {
        let z = end.z.clamp(low, high);
        if z == end.z { end } else { from.lerp(to, (z - from.z) / (to.z - from.z)) }.truncate()
    };
    (from.z.min(to.z) <= high && from.z.max(to.z) >= low)
        .then(|| [clamp_endpoint(from), clamp_endpoint(to)])
}

/// Returns the longitude range of the convex hull of `points`: the full range if the hull may
/// contain the polar axis.
fn get_hull_longitudes(mut points: impl Iterator<Item = DVec2>) -> LonRange {
    let Some(first) = points.next() else { return LonRange::EMPTY };
    let (mut west, mut east) = (first, first);
    for point in points {
        match (west.perp_dot(point) < 0.0, east.perp_dot(point) > 0.0) {
            (true, false) => west = point,
            (false, true) => east = point,
            (false, false) if point.dot(west + east) > 0.0 => {}
            _ => return LonRange::FULL,
        }
    }
    let (start, span) = (west.to_angle(), west.angle_to(east).abs());
    LonRange::new(Angle::from_radians(start - 1e-9), Angle::from_radians(start + span + 1e-9))
}

/// A convex polyhedron. Faces share their vertices, so rounding errors cannot open gaps between
/// them.
struct ConvexPolyhedron {
    vertices: SmallVec<DVec3, 64>,
    faces: SmallVec<Face, 12>,
}

type Face = SmallVec<usize, 12>;

/// A small association list from keys to vertex indices.
type SmallMap<K> = SmallVec<(K, usize), 12>;

fn find_value<K: PartialEq>(map: &SmallMap<K>, key: K) -> Option<usize> {
    map.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
}

impl ConvexPolyhedron {
    fn pyramid(apex: DVec3, base: [DVec3; 4]) -> Self {
        let side_faces = (0..4).map(|corner| Face::inline([4, corner, (corner + 1) % 4]));
        Self {
            vertices: base.into_iter().chain([apex]).collect(),
            faces: side_faces.chain([Face::inline([3, 2, 1, 0])]).collect(),
        }
    }

    /// Iterates over all edges, once in each direction.
    fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        self.faces
            .iter()
            .flat_map(|face| get_face_edges(face))
            .map(|(from, to)| (self.vertices[from], self.vertices[to]))
    }

    /// Clips to the half-space in which the dot product with `outward` is at most `limit`.
    fn clip(&mut self, outward: DVec3, limit: f64) {
        let signed_distances: SmallVec<f64, 64> =
            self.vertices.iter().map(|vertex| vertex.dot(outward) - limit).collect();
        let (mut cuts, mut cap_edges) = (SmallMap::new(), SmallMap::new());
        for face in &mut self.faces {
            let mut clipped = Face::new();
            let (mut exit, mut entry) = (None, None);
            for (from, to) in get_face_edges(face) {
                clipped.extend((signed_distances[from] <= 0.0).then_some(from));
                if (signed_distances[from] <= 0.0) != (signed_distances[to] <= 0.0) {
                    let edge = (from.min(to), from.max(to));
                    let cut = find_value(&cuts, edge).unwrap_or_else(|| {
                        cuts.push((edge, self.vertices.len()));
                        let t = signed_distances[from]
                            / (signed_distances[from] - signed_distances[to]);
                        self.vertices.push(self.vertices[from].lerp(self.vertices[to], t));
                        self.vertices.len() - 1
                    });
                    clipped.push(cut);
                    *(if signed_distances[from] <= 0.0 { &mut exit } else { &mut entry }) =
                        Some(cut);
                }
            }
            cap_edges.extend(entry.zip(exit));
            *face = clipped;
        }
        let cap_vertices = std::iter::successors(cap_edges.first().map(|pair| pair.0), |&vertex| {
            find_value(&cap_edges, vertex)
        });
        self.faces.push(cap_vertices.take(cap_edges.len()).collect());
        self.faces.retain(|face| !face.is_empty());
    }
}

fn get_face_edges(face: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    face.iter().copied().zip(face.iter().copied().cycle().skip(1))
}
