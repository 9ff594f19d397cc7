//! Converts features to surface shapes, using their geometry and their shape properties.

use std::{borrow::Cow, fmt};

use geo_math::Meters;
use rayon::prelude::*;
use shape_tess::{
    Antimeridian, EdgeInterpretation, PathType, RingRules, ShapeType, ShapeView, Winding,
};

use crate::{
    Dataset, Geometry, GeometryKind, VectorFormat, Volume,
    error::{Result, VectorError},
    geometry::get_range,
    message::format_count,
    shape_properties::ShapeProperties,
};

/// Options for interpreting features as shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeOptions {
    /// Whether to treat `radius`, `path`, `ceiling`, `visibility` and the other shape properties as
    /// ordinary properties.
    pub ignore_shape_properties: bool,
    /// How to interpret an edge that spans more than 180 degrees of longitude.
    pub antimeridian: Antimeridian,
}

/// The length and area of a feature on WGS 84, measured with its path type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The total length of the feature's lines and polygon perimeters.
    pub length: Meters,
    /// The area in square metres, excluding holes.
    pub area: f64,
}

/// A dataset's features as shapes, borrowed from its arrays. Created by [`Dataset::shapes`].
pub struct FeatureShapes<'a> {
    pub(crate) dataset: &'a Dataset,
    antimeridian: Antimeridian,
    /// The height of each vertex, with 0 where the file has none. Empty if no vertex has a height.
    heights: Cow<'a, [f64]>,
    pub(crate) properties: ShapeProperties<'a>,
}

impl fmt::Debug for FeatureShapes<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("FeatureShapes")
            .field("antimeridian", &self.antimeridian)
            .finish_non_exhaustive()
    }
}

impl Dataset {
    /// Returns a view of the features as shapes.
    pub fn shapes(&self, options: &ShapeOptions) -> FeatureShapes<'_> {
        let geometries = self.geometries();
        let mut heights = Cow::Borrowed(&geometries.heights[..]);
        if !heights.is_empty()
            && (heights.len() < geometries.coordinates.len()
                || heights.iter().any(|height| height.is_nan()))
        {
            heights = (0..geometries.coordinates.len())
                .map(|vertex| geometries.height(vertex).unwrap_or(0.0))
                .collect();
        }
        let properties = match options.ignore_shape_properties {
            true => ShapeProperties::default(),
            false => ShapeProperties::new(self.properties(), geometries),
        };
        FeatureShapes { dataset: self, antimeridian: options.antimeridian, heights, properties }
    }
}

impl FeatureShapes<'_> {
    /// Iterates over the shapes of `feature`: none if its geometry is null or empty, several if it
    /// is a collection.
    ///
    /// # Panics
    /// If `feature` is out of range.
    pub fn iter_shapes(&self, feature: usize) -> impl Iterator<Item = ShapeView<'_>> {
        self.iter_geometries(feature).map(move |geometry| self.view(feature, geometry))
    }

    /// Returns the volume that the `floor` and `ceiling` properties of `feature` define, if any.
    pub fn volume(&self, feature: usize) -> Option<Volume> {
        self.properties.read_volume(feature)
    }

    /// Computes the length and area of every feature.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) for the first feature whose geometry is not a
    /// valid shape.
    pub fn measure(&self) -> Result<Vec<Measurement>> {
        let measure = |feature| {
            self.iter_shapes(feature).try_fold(Measurement::default(), |sum, view| {
                let shape =
                    view.to_shape().map_err(|error| self.convert_shape_error(feature, error))?;
                Ok(Measurement {
                    length: sum.length + shape.length(),
                    area: sum.area + shape.area(),
                })
            })
        };
        // Collects all results first, so that the reported error is that of the earliest feature.
        let results: Vec<_> = (0..self.dataset.len()).into_par_iter().map(measure).collect();
        results.into_iter().collect()
    }

    /// Returns single-line warnings about assumptions made in interpreting the features as shapes,
    /// to be displayed once.
    pub fn notices(&self) -> Vec<String> {
        let count_assumptions = |feature| {
            let mut counts = [0, 0, usize::from(self.volume(feature).is_some())];
            for view in self.iter_shapes(feature) {
                if let Some(interpretation) = view.find_ambiguity() {
                    counts[usize::from(interpretation == EdgeInterpretation::ShortWay)] += 1;
                }
                if view.path != PathType::Linear || matches!(view.shape_type, ShapeType::Sector(_))
                {
                    counts[2] = 1;
                }
            }
            counts
        };
        let features = (0..self.dataset.len()).into_par_iter().with_min_len(4096);
        let [planar_count, short_edge_count, property_shape_count] = features
            .map(count_assumptions)
            .reduce(|| [0; 3], |a, b| std::array::from_fn(|index| a[index] + b[index]));
        let mut notices = Vec::new();
        if property_shape_count > 0 {
            notices.push(self.dataset.format_notice(format_args!(
                "properties such as radius, path or ceiling gave {} another shape; \
                 --no-shape-properties ignores them",
                format_count(property_shape_count, "feature")
            )));
        }
        for (count, interpretation, alternative) in [
            (planar_count, "wider than 180 degrees as written", "short goes across 180"),
            (short_edge_count, "the short way, across 180 degrees", "planar goes as written"),
        ] {
            if count > 0 && self.antimeridian == Antimeridian::Auto {
                let rings = format_count(count, "four-cornered ring");
                let text =
                    format!("took {rings} {interpretation}; --antimeridian {alternative} instead");
                notices.push(self.dataset.format_notice(text));
            }
        }
        notices
    }

    pub(crate) fn convert_shape_error(
        &self,
        feature: usize,
        cause: shape_tess::ShapeError,
    ) -> VectorError {
        VectorError::malformed(cause).in_feature(feature).in_file(self.dataset.name())
    }

    pub(crate) fn iter_geometries(&self, feature: usize) -> impl Iterator<Item = Geometry<'_>> {
        self.dataset
            .geometries()
            .flattened(feature)
            .filter(|geometry| !geometry.vertices().is_empty())
    }

    /// Returns the part at `part_index` of a line or polygon `geometry` as a shape with no heights.
    pub(crate) fn create_part_view(
        &self,
        feature: usize,
        geometry: Geometry<'_>,
        part_index: usize,
    ) -> ShapeView<'_> {
        let table = self.dataset.geometries();
        let rings = get_range(&table.parts, table.geometries[geometry.index] as usize + part_index);
        let rings = &table.rings[rings.start..=rings.end];
        let coordinates = &table.coordinates[rings[0] as usize..rings[rings.len() - 1] as usize];
        let is_polygon = geometry.kind().to_single() == GeometryKind::Polygon;
        ShapeView {
            shape_type: if is_polygon { ShapeType::Polygons } else { ShapeType::Lines },
            coordinates,
            rings,
            path: self.properties.read_path_type(feature).unwrap_or(PathType::Linear),
            rules: self.get_ring_rules(),
            ..ShapeView::default()
        }
    }

    fn get_ring_rules(&self) -> RingRules {
        let winding = match self.dataset.format() {
            VectorFormat::Shapefile => Winding::Clockwise,
            VectorFormat::TopoJson => Winding::Spherical,
            _ => Winding::CounterClockwise,
        };
        RingRules::file(winding, self.antimeridian)
    }

    pub(crate) fn view(&self, feature: usize, geometry: Geometry<'_>) -> ShapeView<'_> {
        let table = self.dataset.geometries();
        let (vertices, parts) = (geometry.vertices(), get_range(&table.geometries, geometry.index));
        let parts = &table.parts[parts.start..=parts.end];
        let rings = &table.rings[parts[0] as usize..=parts[parts.len() - 1] as usize];
        let path = self.properties.read_path_type(feature);
        let base_view = ShapeView {
            altitude: self.properties.read_altitude_mode(feature, geometry),
            rules: self.get_ring_rules(),
            path: path.unwrap_or(PathType::Linear),
            ..ShapeView::default()
        };
        if let Some(overlay) = self.dataset.find_overlay(feature) {
            return ShapeView {
                shape_type: ShapeType::Polygons,
                coordinates: &overlay.corners,
                ..base_view
            };
        }
        let coordinates = &table.coordinates[vertices.clone()];
        let vertex_view = ShapeView {
            coordinates,
            heights: self.heights.get(vertices).unwrap_or_default(),
            ..base_view
        };
        let kind = geometry.kind();
        if kind == GeometryKind::Point
            && let Some(form) = self.properties.read_centered_form(feature, coordinates[0])
        {
            return ShapeView {
                shape_type: form,
                path: path.unwrap_or(PathType::Geodesic),
                ..base_view
            };
        }
        if kind.to_single() == GeometryKind::Polygon
            && rings.len() == 2
            && let Some(sector) =
                self.properties.read_sector(feature, coordinates, &base_view.rules)
        {
            return ShapeView {
                shape_type: ShapeType::Sector(sector),
                path: PathType::Linear,
                ..base_view
            };
        }
        match kind.to_single() {
            GeometryKind::Polygon => {
                ShapeView { shape_type: ShapeType::Polygons, rings, parts, ..vertex_view }
            }
            GeometryKind::LineString => {
                ShapeView { shape_type: ShapeType::Lines, rings, ..vertex_view }
            }
            _ => ShapeView { shape_type: ShapeType::Points, path: PathType::Linear, ..vertex_view },
        }
    }
}
