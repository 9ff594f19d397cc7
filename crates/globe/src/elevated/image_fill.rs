//! Materials for the top faces of elevated shapes that are filled with an image or a hatch.

use std::sync::Arc;

use draw_list::{Material, Texture, Wrap};
use geo_math::{Color, Image};
use rustc_hash::FxHashMap;

use super::triangles::TriangleBatch;

/// The top faces that share one image.
pub(super) struct ImageBatch {
    pub(super) triangles: TriangleBatch,
    pub(super) material: Arc<Material>,
    /// The image's mean colour, for walls and floors.
    pub(super) mean_color: Color,
    is_used: bool,
}

/// One batch for each image in use. A batch is retained between views, because creating its
/// material reads every pixel.
#[derive(Default)]
pub(super) struct ImageBatches {
    batches: Vec<ImageBatch>,
    /// Index in `batches` by the image's identity and wrap mode.
    indices: FxHashMap<(usize, Wrap), usize>,
}

impl ImageBatches {
    /// Returns the batch of `image`, and creates it if there is none.
    pub(super) fn acquire(&mut self, image: &Image, wrap: Wrap) -> &mut ImageBatch {
        let index = *self.indices.entry((image.id(), wrap)).or_insert_with(|| {
            let texture = Some(Texture::new(image.clone()).with_wrap([wrap; 2]));
            let material =
                Material { texture, is_two_sided: false, ..Material::unlit(Color::WHITE) };
            self.batches.push(ImageBatch {
                triangles: TriangleBatch::default(),
                material: Arc::new(material),
                mean_color: compute_mean_color(image),
                is_used: true,
            });
            self.batches.len() - 1
        });
        self.batches[index].is_used = true;
        &mut self.batches[index]
    }

    /// Drops the batches that were not acquired since the previous call.
    pub(super) fn evict_unused(&mut self) {
        self.batches.retain_mut(|batch| std::mem::take(&mut batch.is_used));
        self.indices.clear();
        for (index, batch) in self.batches.iter().enumerate() {
            let texture = batch.material.texture.iter();
            self.indices
                .extend(texture.map(|texture| ((texture.image().id(), texture.wrap[0]), index)));
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &ImageBatch> {
        self.batches.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut ImageBatch> {
        self.batches.iter_mut()
    }
}

/// Returns the mean of the pixels of `image`, with each colour weighted by its alpha.
fn compute_mean_color(image: &Image) -> Color {
    let pixels = image.rgba().as_chunks::<4>().0;
    let sums = pixels.iter().fold([0u64; 4], |sums, &pixel| {
        let premultiplied = Color::from(pixel).to_premultiplied();
        std::array::from_fn(|channel| sums[channel] + u64::from(premultiplied[channel]))
    });
    Color::from_premultiplied(sums.map(|sum| (sum / pixels.len() as u64) as u8))
}
