//! Replaces sources that are adjacent tiles of one raster with a single source.

use std::sync::Arc;

use crate::source::{HeightSource, ImageryLayer, Mosaic, Source};

/// Returns the mosaics among `sources`. Calls [`Source::find_mosaics`] once for each source type.
pub(crate) fn find_mosaics<T>(sources: &[Arc<dyn Source<T>>]) -> Vec<Mosaic<T>> {
    let (mut type_ids, mut mosaics) = (Vec::new(), Vec::new());
    for source in sources {
        if let Some(type_id) = source.as_any().map(<dyn std::any::Any>::type_id)
            && !type_ids.contains(&type_id)
        {
            type_ids.push(type_id);
            mosaics.extend(source.find_mosaics(sources));
        }
    }
    mosaics
}

/// Returns `sources` with each mosaic at the index of its last tile.
pub(crate) fn merge_heights(sources: &[Arc<HeightSource>]) -> Vec<Arc<HeightSource>> {
    let mut merged = Vec::from_iter(sources.iter().cloned().map(Some));
    for Mosaic { source, tiles } in find_mosaics(sources) {
        let Some(&(last_index, _)) = tiles.last() else { continue };
        tiles.iter().for_each(|&(index, _)| merged[index] = None);
        merged[last_index] = Some(source);
    }
    merged.into_iter().flatten().collect()
}

/// Returns `layers` with each mosaic at the index of its last tile. Tiles stay separate if their
/// opacities differ, or if merging would move one above another layer that overlaps it.
pub(crate) fn merge_imagery(layers: &[ImageryLayer]) -> Vec<ImageryLayer> {
    let sources = Vec::from_iter(layers.iter().map(|layer| Arc::clone(&layer.source)));
    let mut merged = Vec::from_iter(layers.iter().cloned().map(Some));
    for Mosaic { source, tiles } in find_mosaics(&sources) {
        let Some(&(last_index, _)) = tiles.last() else { continue };
        let opacity = layers[last_index].opacity;
        let is_tile = |index| tiles.binary_search_by_key(&index, |tile| tile.0).is_ok();
        let others = Vec::from_iter((tiles[0].0..last_index).filter(|&index| !is_tile(index)));
        let can_merge = tiles.iter().all(|(index, tile)| {
            let covers_tile = |&other: &usize| {
                other > *index && sources[other].resolution(tile.bounds()).is_some()
            };
            layers[*index].opacity == opacity && !others.iter().any(covers_tile)
        });
        for (index, source) in tiles {
            merged[index] = (!can_merge).then(|| ImageryLayer { source, ..layers[index] });
        }
        if can_merge {
            merged[last_index] = Some(ImageryLayer { source, opacity });
        }
    }
    merged.into_iter().flatten().collect()
}
