//! Labels for the features of a file.

use geo_math::glam::DVec2;
use geo_math::{Location, Rect, distance_to_segment};
use globe::{Altitude, Extrusion, Label, Layer, Placemark};
use shape_tess::{Clipped, Dimension, ShapeCollection, ShapeId, Width, Window};
use vector_io::Column;

use crate::VectorFile;

/// Selects the text that labels a file's features.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Labels {
    /// The simplestyle property `title`.
    #[default]
    Titles,
    /// The property of this name.
    Property(String),
    /// No labels.
    None,
}

impl VectorFile {
    /// Labels each feature once. Returns a warning if the requested property does not exist.
    pub(crate) fn label_all(&mut self, layer: &mut Layer) -> Option<String> {
        let Some(column) = self.label_column() else {
            let Labels::Property(name) = &self.options.labels else { return None };
            let columns = self.dataset.properties().columns();
            let names = Vec::from_iter(columns.iter().take(20).map(|column| column.name()));
            let warning = format!(
                "{}: has no property {name:?} to take labels from; it has {names:?}",
                self.dataset.name()
            );
            return (!self.dataset.is_empty()).then_some(warning);
        };
        let mut clipped = Clipped::default();
        for feature in Vec::from_iter(column.iter().map(|(feature, _)| feature)) {
            self.label(feature, layer, &mut clipped);
        }
        None
    }

    fn label_column(&self) -> Option<&Column> {
        match &self.options.labels {
            Labels::None => None,
            Labels::Titles => self.dataset.properties().column("title"),
            Labels::Property(name) => self.dataset.properties().find(name),
        }
    }

    /// Replaces the label of `feature` with one at the current position of its shapes.
    pub(crate) fn label(&mut self, feature: usize, layer: &mut Layer, clipped: &mut Clipped) {
        if let Some(old) = self.label_ids.remove(&feature) {
            layer.placemarks.remove(old);
        }
        let value = self.label_column().and_then(|column| column.get(feature));
        let Some(value) = value.filter(|value| !value.to_json().is_null()) else { return };
        let visible_ids =
            self.features.shapes_of(feature).iter().filter(|&&id| layer.shapes().is_visible(id));
        let anchors = visible_ids.filter_map(|&id| {
            let (at, size) = find_label_anchor(layer.shapes(), id, clipped)?;
            Some((id, at, size))
        });
        let Some((id, at, size)) = anchors.max_by(|a, b| a.2.total_cmp(&b.2)) else { return };
        let clearance = match layer.shapes().style(id).and_then(|style| style.marker) {
            Some(shape_tess::Marker { diameter: Width::Pixels(diameter), .. }) => {
                diameter / 2.0 + 0.5
            }
            _ => 0.0,
        };
        let label =
            Label { priority: size as f32, clearance, ..value.to_label().into_owned().into() };
        let placemark = Placemark::at(Location::clamped(at.x, at.y)).with_label(label);
        let altitude = find_top_altitude(layer, id, at).unwrap_or(Altitude::GROUND);
        self.label_ids.insert(feature, layer.placemarks.insert(placemark.with_altitude(altitude)));
    }
}

/// Returns the label anchor of shape `id`, and its size in degrees, which is the label's priority.
fn find_label_anchor(
    shapes: &ShapeCollection,
    id: ShapeId,
    clipped: &mut Clipped,
) -> Option<(DVec2, f64)> {
    let footprint = shapes.summary(id)?;
    let size = if footprint.dimension == Dimension::Area {
        footprint.area.sqrt()
    } else {
        footprint.size.length()
    };
    shapes.clip(id, &Window::new(Rect::WORLD, size / 64.0), clipped);
    let axis_scale = DVec2::new(footprint.center.y.to_radians().cos(), 1.0);
    match footprint.dimension {
        Dimension::Points => Some((*clipped.points.first()?, 0.0)),
        Dimension::Lines => {
            let length = |[from, to]: [DVec2; 2]| ((to - from) * axis_scale).length();
            let mut remaining_length = clipped.edges().map(length).sum::<f64>() / 2.0;
            let halfway = clipped.edges().find_map(|edge| {
                remaining_length -= length(edge);
                (remaining_length < 0.0)
                    .then(|| edge[1].lerp(edge[0], -remaining_length / length(edge)))
            });
            Some((halfway?, size))
        }
        Dimension::Area => {
            // The candidates are the centroid and the centres of the largest triangles. The
            // farthest from any edge is selected.
            let weighted_center =
                |[a, b, c]: [DVec2; 3]| ((b - a).perp_dot(c - a).abs(), (a + b + c) / 3.0);
            let mut parts = Vec::from_iter(clipped.triangles().map(weighted_center));
            parts.sort_by(|a, b| b.0.total_cmp(&a.0));
            let area: f64 = parts.iter().map(|part| part.0).sum();
            let centroid = parts.iter().map(|part| part.1 * part.0).sum::<DVec2>() / area;
            let is_inside = centroid.is_finite()
                && shapes.contains(id, Location::clamped(centroid.x, centroid.y));
            let edge_clearance = |at: DVec2| {
                let edge_distance = |[from, to]: [DVec2; 2]| {
                    distance_to_segment(at * axis_scale, [from, to].map(|end| end * axis_scale))
                };
                clipped.edges().map(edge_distance).fold(180.0, f64::min)
            };
            let others = parts.iter().take(16).map(|part| (edge_clearance(part.1), part.1));
            let choices =
                others.chain(is_inside.then(|| (1.5 * edge_clearance(centroid), centroid)));
            Some((choices.max_by(|a, b| a.0.total_cmp(&b.0))?.1, size * axis_scale.x.sqrt()))
        }
    }
}

/// Returns the altitude of the top of shape `id` near `at`.
fn find_top_altitude(layer: &Layer, id: ShapeId, at: DVec2) -> Option<Altitude> {
    if let Some([_, ceiling]) = layer.shapes().extrusion(id).and_then(Extrusion::limits) {
        return ceiling.altitudes().first().copied();
    }
    let shape = layer.shapes().get(id)?;
    let vertices = shape.coordinates.iter().zip(shape.heights);
    let (_, &height) = vertices
        .min_by(|a, b| at.distance((*a.0).into()).total_cmp(&at.distance((*b.0).into())))?;
    Some(shape.altitude.to_altitude(geo_math::Meters(height)))
}
