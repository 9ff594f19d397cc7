//! Converts a dataset's features to a collection of styled shapes.

use std::{borrow::Borrow, cell::LazyCell, sync::OnceLock};

use geo_math::{Image, Location};
use shape_tess::{IdSpace, ShapeCollection, ShapeId, Style};

use crate::{
    Dataset, FeatureShapes, Geometry, GroundOverlay, Legend, ShapeOptions, StyleOptions,
    error::Result,
    message::{format_count, quote_text},
    styling::Styler,
};

/// A dataset converted to styled shapes for rendering and picking.
#[derive(Debug)]
#[non_exhaustive]
pub struct StyledShapes {
    /// The shapes, with later features on top and ground overlays at the bottom.
    pub collection: ShapeCollection,
    /// The mapping between shape ids and feature indices.
    pub features: FeatureMap,
    /// A legend for each property that is styled with a colour map.
    pub legends: Vec<Legend>,
    /// Single-line warnings from reading, shape conversion and styling, to be displayed once.
    pub notices: Vec<String>,
}

/// A two-way mapping between shape ids and feature indices.
#[derive(Clone, Debug, Default)]
pub struct FeatureMap {
    /// Identifies the collection to which `ids` belong.
    id_space: IdSpace,
    ids: Vec<ShapeId>,
    features: Vec<u32>,
    /// Indices into `ids`, sorted by id. Built on the first lookup by id.
    indices_by_id: OnceLock<Vec<u32>>,
}

impl FeatureMap {
    /// Returns `true` if the map's shape ids refer to `collection`: it is the collection that was
    /// created with the map, or a clone of it.
    pub fn refers_to(&self, collection: &ShapeCollection) -> bool {
        self.id_space == collection.id_space()
    }

    /// Returns the feature index of `shape`, or `None` if `shape` is not from the dataset.
    pub fn feature_of(&self, shape: ShapeId) -> Option<usize> {
        let id_at = |&index: &u32| self.ids[index as usize];
        let indices_by_id = self.indices_by_id.get_or_init(|| {
            let mut indices: Vec<u32> = (0..self.ids.len() as u32).collect();
            indices.sort_unstable_by_key(id_at);
            indices
        });
        let index = indices_by_id[indices_by_id.binary_search_by_key(&shape, id_at).ok()?];
        Some(self.features[index as usize] as usize)
    }

    /// Returns the shape ids of `feature`: none if its geometry is null or empty, several if it is
    /// a collection.
    pub fn shapes_of(&self, feature: usize) -> &[ShapeId] {
        let start =
            |feature: usize| self.features.partition_point(|&other| (other as usize) < feature);
        &self.ids[start(feature)..start(feature + 1)]
    }
}

/// Computes a style on first use. Bulk insertion requests each shape several times, but reads its
/// style only once.
struct LazyStyle<F>(LazyCell<Style, F>);

impl<F: FnOnce() -> Style> Borrow<Style> for LazyStyle<F> {
    fn borrow(&self) -> &Style {
        &self.0
    }
}

impl Dataset {
    /// Converts all features to styled shapes in one parallel bulk insertion. The shapes of a
    /// feature whose `visibility` property is `false` are hidden.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed), with the feature index, if a geometry is not a
    /// valid shape, such as a great-circle edge between antipodes.
    pub fn to_collection(
        &self,
        options: &ShapeOptions,
        style: &StyleOptions,
    ) -> Result<StyledShapes> {
        let shapes = self.shapes(options);
        let (mut features, mut geometry_indices) =
            (Vec::with_capacity(self.len()), Vec::with_capacity(self.len()));
        for feature in 0..self.len() {
            for geometry in shapes.iter_geometries(feature) {
                features.push(feature as u32);
                geometry_indices.push(geometry.index as u32);
            }
        }
        let get_geometry = |index: usize| Geometry {
            table: self.geometries(),
            index: geometry_indices[index] as usize,
        };
        let visible_shapes = (0..geometry_indices.len())
            .map(|index| (features[index] as usize, get_geometry(index)))
            .filter(|&(feature, _)| !shapes.properties.is_hidden(feature))
            .map(|(feature, geometry)| (feature, shapes.view(feature, geometry).shape_type));
        let styler = Styler::new(self, style, visible_shapes);
        let mut collection = self.geometries().coordinates.create_collection();
        let shape = |index: usize| {
            let (feature, styler) = (features[index] as usize, &styler);
            let view = shapes.view(feature, get_geometry(index));
            (view, LazyStyle(LazyCell::new(move || styler.resolve_style(feature, view.shape_type))))
        };
        let (ids, shape_notices) = rayon::join(
            || collection.insert_all(geometry_indices.len(), shape),
            || shapes.notices(),
        );
        let ids = ids.map_err(|error| {
            shapes.convert_shape_error(features[error.index] as usize, error.source)
        })?;
        let mut notices = [self.notices(), &shape_notices, &styler.notices].concat();
        notices.extend(describe_invalid_limits(&shapes));
        for (index, &id) in ids.iter().enumerate() {
            let feature = features[index] as usize;
            if let Some(extrusion) = shapes.properties.read_extrusion(feature, get_geometry(index))
            {
                collection.set_extrusion(id, Some(extrusion));
            }
            if shapes.properties.is_hidden(feature) {
                collection.set_visible(id, false);
            }
        }
        notices.extend(describe_hidden_features(&shapes));
        let id_space = collection.id_space();
        let features = FeatureMap { id_space, ids, features, indices_by_id: OnceLock::new() };
        let mut overlays = Vec::from_iter(self.overlays());
        overlays.sort_by_key(|overlay| overlay.draw_order);
        for &id in overlays.iter().rev().flat_map(|overlay| features.shapes_of(overlay.feature)) {
            collection.send_to_back(id);
        }
        Ok(StyledShapes { collection, features, legends: styler.legends, notices })
    }
}

/// Returns a warning if any feature is hidden by its `visibility` property.
fn describe_hidden_features(shapes: &FeatureShapes<'_>) -> Option<String> {
    let count =
        (0..shapes.dataset.len()).filter(|&feature| shapes.properties.is_hidden(feature)).count();
    (count > 0).then(|| {
        shapes.dataset.format_notice(format_args!(
            "hid {} whose visibility is false; --no-shape-properties shows all",
            format_count(count, "feature")
        ))
    })
}

/// Returns a warning if any volume has a floor or a ceiling that does not parse.
fn describe_invalid_limits(shapes: &FeatureShapes<'_>) -> Option<String> {
    let mut invalid_limits = (0..shapes.dataset.len())
        .filter_map(|feature| Some((feature, shapes.properties.find_invalid_limit(feature)?)));
    let (feature, (name, text)) = invalid_limits.next()?;
    Some(shapes.dataset.format_notice(format_args!(
        "ignored a floor or ceiling that is not an altitude in {}; the first is the {name} {} of \
         feature {feature}",
        format_count(1 + invalid_limits.count(), "feature"),
        quote_text(text),
    )))
}

impl GroundOverlay {
    /// Returns the style that drapes the decoded `image` on the shape of the overlay's feature.
    pub fn create_style(&self, image: Image) -> Style {
        let corners = self.corners.map(|[lon, lat]| Location::clamped(lon, lat));
        Style::filled(shape_tess::Fill::Draped {
            image,
            corners: corners.into(),
            opacity: self.opacity,
        })
    }
}
