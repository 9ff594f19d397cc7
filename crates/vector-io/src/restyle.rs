//! Styles shapes that are already in a collection, or that are not from a file.

use shape_tess::{ShapeCollection, ShapeType, Style};

use crate::{Dataset, FeatureMap, Legend, StyleOptions, styling::Styler};

impl StyleOptions {
    /// Returns the style of a shape of `form` that has no properties.
    pub fn get_default_style(&self, form: ShapeType) -> Style {
        Styler::new(&Dataset::empty(""), self, std::iter::empty()).resolve_style(0, form)
    }
}

impl Dataset {
    /// Applies `options` to every shape in `collection`, including those added after it was created
    /// from this dataset. Ground overlays keep their images. Returns the legends and the warnings.
    pub fn restyle(
        &self,
        collection: &mut ShapeCollection,
        features: &FeatureMap,
        options: &StyleOptions,
    ) -> (Vec<Legend>, Vec<String>) {
        let shapes = &*collection;
        let visible_shapes = shapes.ids().filter(|&id| shapes.is_visible(id));
        let visible_shapes = visible_shapes
            .filter_map(|id| Some((features.feature_of(id)?, shapes.get(id)?.shape_type)));
        let styler = Styler::new(self, options, visible_shapes);
        for id in Vec::from_iter(collection.ids()) {
            let Some(form) = collection.get(id).map(|shape| shape.shape_type) else { continue };
            let style = match features.feature_of(id) {
                Some(feature) if self.find_overlay(feature).is_some() => continue,
                Some(feature) => styler.resolve_style(feature, form),
                None => options.get_default_style(form),
            };
            collection.restyle(id, &style);
        }
        (styler.legends, styler.notices)
    }
}
