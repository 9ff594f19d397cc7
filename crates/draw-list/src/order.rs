//! The order in which models are drawn.

use geo_math::View;

use crate::model::ModelDraw;

/// Sorts model instances into draw calls. Reuse one value across frames to retain its allocation.
#[derive(Clone, Debug, Default)]
pub struct ModelOrder(Vec<Entry>);

#[derive(Clone, Copy, Debug)]
struct Entry {
    distance: f64,
    /// The index of the draw, and whether the instance is mirrored.
    run_key: (usize, bool),
    instance: usize,
}

/// The instances of one [`ModelDraw`] that form one draw call.
#[derive(Clone, Copy, Debug)]
pub struct ModelRun<'a> {
    /// The index of the draw in the list of models.
    pub draw: usize,
    /// Whether the instance transforms have a negative determinant, which reverses the winding
    /// order.
    pub is_mirrored: bool,
    entries: &'a [Entry],
}

impl ModelRun<'_> {
    /// Iterates over the indices into the draw's `instances`.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = usize> {
        self.entries.iter().map(|entry| entry.instance)
    }
}

impl ModelOrder {
    /// Returns the draw calls for `models`: all opaque instances, then the translucent instances
    /// from back to front by the centre of their bounding boxes. Instances at equal distances
    /// retain their order.
    pub fn runs(
        &mut self,
        models: &[ModelDraw],
        view: &View,
    ) -> impl Iterator<Item = ModelRun<'_>> + use<'_> {
        self.0.clear();
        let non_empty =
            models.iter().enumerate().filter(|(_, model)| !model.mesh.indices().is_empty());
        for (draw, model) in non_empty {
            let (center, is_translucent) = (model.mesh.bounds().center().0, model.is_translucent());
            self.0.extend(model.instances.iter().enumerate().map(|(instance, transform)| {
                let distance = match is_translucent {
                    true => transform.transform_point3(center).distance_squared(view.eye().0),
                    false => f64::INFINITY,
                };
                Entry { distance, run_key: (draw, transform.matrix3.determinant() < 0.0), instance }
            }));
        }
        self.0.sort_unstable_by(|a, b| {
            b.distance
                .total_cmp(&a.distance)
                .then((a.run_key, a.instance).cmp(&(b.run_key, b.instance)))
        });
        self.0.chunk_by(|a, b| a.run_key == b.run_key).map(|entries| {
            let (draw, is_mirrored) = entries[0].run_key;
            ModelRun { draw, is_mirrored, entries }
        })
    }
}
