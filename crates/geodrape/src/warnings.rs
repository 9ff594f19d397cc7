//! Warnings that only a rendered frame can reveal.

use crate::Map;

impl Map {
    /// Returns a warning for each file with a volume or a filled shape that was wholly under the
    /// terrain in the last frame. The usual cause is a height above the ground that the file gives
    /// as a plain number, which means above sea level.
    pub fn describe_buried_shapes(&self) -> Vec<String> {
        let describe_layer = |&layer| {
            let file = self.vector_file(layer)?;
            let shapes = self.buried_shapes().iter().filter(|shape| shape.0 == layer);
            let features = shapes.filter_map(|shape| file.features.feature_of(shape.1));
            let (first, count) = (features.clone().min()?, features.count());
            let subject = match count {
                1 => format!("feature {first} is"),
                _ => format!("feature {first} and {} more are", count - 1),
            };
            Some(format!(
                "{}: {subject} under the ground, so only the outline is drawn; for heights above \
                 the ground, set the property altitude-mode to relative",
                file.dataset.name()
            ))
        };
        self.layers().ids().iter().filter_map(describe_layer).collect()
    }
}
