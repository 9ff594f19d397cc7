//! The results of picks, and the measurement of a hit.

use geo_math::{Ellipsoid, Location, Meters, Position};
use path_interp::{Geodesy, PathType};
use shape_tess::{ShapeCollection, ShapeId};

/// A shape that a pick found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeHit {
    /// The index of the shape's layer, where 0 is the bottom layer.
    pub layer: usize,
    /// The ID of the shape in that layer.
    pub shape: ShapeId,
}

/// The result of a pick at a pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct ShapePick {
    /// The terrain position at the pixel.
    pub position: Position,
    /// The shapes at the pixel, topmost first.
    pub hits: Vec<ShapeHit>,
}

/// The parts of a shape that are nearest to a location. Distances are geodesic, on WGS 84, and
/// ignore heights and stroke widths.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proximity {
    /// The distance to `nearest_point`. Inside an area it is the distance to the boundary, not 0.
    pub distance: Meters,
    /// The nearest point on the shape's lines or boundary, or the nearest of its points.
    pub nearest_point: Location,
    /// The nearest input vertex, or `None` for a shape without vertices, such as a circle.
    pub nearest_vertex: Option<NearestVertex>,
    /// `true` if the shape is an area that contains the location.
    pub is_inside: bool,
}

/// The vertex of a shape that is nearest to a location.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearestVertex {
    /// The index in [`ShapeView::coordinates`](shape_tess::ShapeView::coordinates), which counts
    /// through all rings. Of equidistant vertices, it is the first.
    pub index: usize,
    /// The location of the vertex.
    pub location: Location,
    /// The geodesic distance to the vertex.
    pub distance: Meters,
}

impl ShapeHit {
    /// Measures the distance, the nearest point and the nearest vertex from `location` to this
    /// shape. `shapes` is the collection of its [`layer`](Self::layer).
    ///
    /// This takes time linear in the vertex count, which is why a pick does not include it. Returns
    /// `None` if the shape is not in `shapes`, or has no boundary.
    pub fn measure_proximity(
        &self,
        shapes: &ShapeCollection,
        location: Location,
    ) -> Option<Proximity> {
        let nearest_point = shapes.nearest_on_outline(self.shape, location)?;
        Some(Proximity {
            distance: Geodesy::wgs84().distance(PathType::Geodesic, location, nearest_point),
            nearest_point,
            nearest_vertex: find_nearest_vertex(shapes.get(self.shape)?.coordinates, location),
            is_inside: shapes.contains(self.shape, location),
        })
    }
}

fn find_nearest_vertex(coordinates: &[[f64; 2]], query: Location) -> Option<NearestVertex> {
    /// An upper bound on the rounding error of a chord or a geodesic, in metres.
    const ROUNDING_ERROR: f64 = 1e-6;

    let to_cartesian = |location: Location| Ellipsoid::WGS84.to_cartesian(location.at(Meters(0.0)));
    let get_vertex = |index: usize| Location::clamped(coordinates[index][0], coordinates[index][1]);
    let measure_vertex = |index: usize| {
        let location = get_vertex(index);
        NearestVertex {
            index,
            location,
            distance: Geodesy::wgs84().distance(PathType::Geodesic, query, location),
        }
    };
    // A chord is a cheap lower bound on a geodesic, so few vertices need the exact distance.
    let origin = to_cartesian(query);
    let chords = (0..coordinates.len())
        .map(|index| (index, to_cartesian(get_vertex(index)).distance(origin)));
    let (estimate, _) = chords.clone().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let max_chord = measure_vertex(estimate).distance.0 + ROUNDING_ERROR;
    chords
        .filter(|&(_, chord)| chord <= max_chord)
        .map(|(index, _)| measure_vertex(index))
        .min_by(|a, b| a.distance.0.total_cmp(&b.distance.0))
}
