//! A single-image file as a source, and the grouping of such files into mosaics.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use geo_math::Rect;
use geo_math::glam::DVec2;
use terrain_lod::{Cancel, Grid, Mosaic, Pool, Source, SourceError};

use super::stretch::{Distribution, get_stretch_range};
use crate::background_task::lock;
use crate::pyramid::Pyramid;
use crate::pyramid::mosaic::{Composite, MosaicTile};

/// The contrast stretch of imagery whose range is computed from its values.
pub(super) struct AutoStretch<S> {
    pub(super) distribution: Distribution,
    /// Builds the file's pyramid for the values shown as black and as white.
    pub(super) build_pyramid: Box<dyn Fn([f32; 2]) -> Pyramid<S> + Send + Sync>,
}

/// The samples of one file.
pub(super) struct FileSource<S> {
    pyramid: Arc<Pyramid<S>>,
    stretch: Option<AutoStretch<S>>,
    /// The derived sources in use whose first input is this file. Reusing them retains their
    /// decoded blocks.
    derived: Mutex<Vec<Weak<DerivedSource<S>>>>,
}

/// A file with a stretch that it shares with other files, or a mosaic of files.
struct DerivedSource<S> {
    pyramid: Arc<Pyramid<S>>,
    /// The pyramids that this source reads: those of its tiles, or that of its file.
    inputs: Vec<Arc<Pyramid<S>>>,
    shared_range: Option<[f32; 2]>,
    /// The restretched tiles of a mosaic, which stay reusable while it is in use.
    _restretched_tiles: Vec<Arc<Self>>,
}

/// A file in a list of sources.
struct Candidate<'a, S> {
    index: usize,
    file: &'a FileSource<S>,
    /// The degrees added to the file's longitudes, so that a mosaic may cross the antimeridian.
    longitude_offset: f64,
    /// The file's bounds with `longitude_offset` applied, and a margin of one pixel.
    bounds: Rect,
}

impl<S: Composite> FileSource<S> {
    pub(super) fn new(pyramid: Pyramid<S>, stretch: Option<AutoStretch<S>>) -> Self {
        Self { pyramid: Arc::new(pyramid), stretch, derived: Mutex::default() }
    }

    /// Returns the source in use that reads `inputs` with `shared_range`, or else calls `build`.
    fn get_or_derive(
        &self,
        inputs: Vec<Arc<Pyramid<S>>>,
        shared_range: Option<[f32; 2]>,
        restretched_tiles: Vec<Arc<DerivedSource<S>>>,
        build: impl FnOnce() -> Option<Pyramid<S>>,
    ) -> Option<Arc<DerivedSource<S>>> {
        let mut derived = lock(&self.derived);
        derived.retain(|source| source.strong_count() > 0);
        let existing = derived.iter().filter_map(Weak::upgrade).find(|source| {
            source.shared_range == shared_range
                && source.inputs.iter().map(Arc::as_ptr).eq(inputs.iter().map(Arc::as_ptr))
        });
        existing.or_else(|| {
            let pyramid = Arc::new(build()?);
            let source = DerivedSource {
                pyramid,
                inputs,
                shared_range,
                _restretched_tiles: restretched_tiles,
            };
            let source = Arc::new(source);
            derived.push(Arc::downgrade(&source));
            Some(source)
        })
    }

    /// Returns the file with `range` as its stretch, if its stretch is automatic.
    fn restretch(&self, range: [f32; 2]) -> Option<Arc<DerivedSource<S>>> {
        let build = || Some((self.stretch.as_ref()?.build_pyramid)(range));
        self.get_or_derive(vec![Arc::clone(&self.pyramid)], Some(range), Vec::new(), build)
    }
}

impl<S: Composite> Source<S> for FileSource<S> {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        self.pyramid.resolution(rect)
    }

    fn read(&self, grid: &Grid, samples: &mut [S], cancel: &Cancel) -> Result<(), SourceError> {
        self.pyramid.read(grid, samples, cancel)
    }

    fn bounds(&self) -> Rect {
        self.pyramid.bounds()
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    /// Adjacent files share one stretch, and those on the same pixel grid are read as one raster.
    fn find_mosaics(&self, sources: &[Arc<dyn Source<S>>]) -> Vec<Mosaic<S>> {
        let candidates = list_candidates(sources);
        let mut origins = vec![DVec2::ZERO; candidates.len()];
        let groups = find_components(candidates.len(), |a, b| {
            let offset = candidates[a].get_adjacent_offset(&candidates[b]);
            offset.inspect(|&offset| origins[b] = origins[a] + offset).is_some()
        });
        let restretched = share_stretches(&candidates, &groups);
        let mut mosaics = Vec::new();
        for group in groups {
            let get_tile = |&member: &usize| {
                let index = candidates[member].index;
                let own = restretched[member].clone().map(|source| source as Arc<dyn Source<S>>);
                (index, own.unwrap_or_else(|| Arc::clone(&sources[index])))
            };
            let tiles = Vec::from_iter(group.iter().map(get_tile));
            if let Some(source) = merge_group(&group, &candidates, &origins, &restretched) {
                mosaics.push(Mosaic { source, tiles });
            } else {
                let changed =
                    tiles.into_iter().filter(|(index, tile)| !Arc::ptr_eq(tile, &sources[*index]));
                mosaics.extend(changed.map(Mosaic::from_single_tile));
            }
        }
        mosaics
    }

    fn set_cache(&self, pool: &Pool) {
        self.pyramid.set_cache(pool);
    }
}

impl<S: Composite> Source<S> for DerivedSource<S> {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        self.pyramid.resolution(rect)
    }

    fn read(&self, grid: &Grid, samples: &mut [S], cancel: &Cancel) -> Result<(), SourceError> {
        self.pyramid.read(grid, samples, cancel)
    }

    fn bounds(&self) -> Rect {
        self.pyramid.bounds()
    }

    fn set_cache(&self, pool: &Pool) {
        self.inputs.iter().chain([&self.pyramid]).for_each(|pyramid| pyramid.set_cache(pool));
    }
}

impl<S: Composite> Candidate<'_, S> {
    /// Returns the position of the first pixel of `other` in this file, if both lie on the same
    /// pixel grid, touch or overlap, and neither contains the other.
    fn get_adjacent_offset(&self, other: &Self) -> Option<DVec2> {
        if !self.bounds.intersects(other.bounds) {
            return None;
        }
        let [own, other_pyramid] = [self, other].map(|candidate| &candidate.file.pyramid);
        let longitude_offset = other.longitude_offset - self.longitude_offset;
        let offset =
            own.geotransform().get_grid_offset(other_pyramid.geotransform(), longitude_offset)?;
        let [own_rect, other_rect] =
            [(own, DVec2::ZERO), (other_pyramid, offset)].map(|(pyramid, min)| Rect {
                min,
                max: min + DVec2::from(pyramid.size().map(|count| count as f64)),
            });
        are_adjacent(own_rect, other_rect).then_some(offset)
    }
}

/// Returns whether `a` and `b` touch or overlap, and neither contains the other.
fn are_adjacent(a: Rect, b: Rect) -> bool {
    a.intersects(b) && !a.contains_rect(b) && !b.contains_rect(a)
}

/// Returns the files among `sources`.
fn list_candidates<S: Composite>(sources: &[Arc<dyn Source<S>>]) -> Vec<Candidate<'_, S>> {
    let candidates = sources.iter().enumerate().filter_map(|(index, source)| {
        let file = source.as_any()?.downcast_ref::<FileSource<S>>()?;
        let margin = file.resolution(Rect::WORLD).filter(|margin| margin.is_finite())?;
        let bounds = file.bounds().expanded(DVec2::splat(margin));
        Some(Candidate { index, file, longitude_offset: 0.0, bounds })
    });
    let mut candidates = Vec::from_iter(candidates);
    // Files that also reach the prime meridian tile the world, and are split at the antimeridian.
    let covers_longitude = |longitude: f64| {
        candidates
            .iter()
            .any(|candidate| (candidate.bounds.min.x..=candidate.bounds.max.x).contains(&longitude))
    };
    if (covers_longitude(180.0) || covers_longitude(-180.0)) && !covers_longitude(0.0) {
        for candidate in candidates.iter_mut().filter(|candidate| candidate.bounds.center().x < 0.0)
        {
            candidate.longitude_offset = 360.0;
            candidate.bounds = candidate.bounds.translated(DVec2::X * 360.0);
        }
    }
    candidates
}

/// Returns the connected components of a graph of `count` nodes, each in ascending order. The first
/// argument of `are_linked` is in a component, and the second joins it if the result is `true`.
fn find_components(
    count: usize,
    mut are_linked: impl FnMut(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let (mut unvisited, mut components) = (Vec::from_iter(0..count), Vec::new());
    while let Some(seed) = unvisited.pop() {
        let (mut component, mut next) = (vec![seed], 0);
        while let Some(&node) = component.get(next) {
            component.extend(unvisited.extract_if(.., |&mut other| are_linked(node, other)));
            next += 1;
        }
        component.sort_unstable();
        components.push(component);
    }
    components
}

/// Returns each candidate with the stretch that it shares with its adjacent files, if it has any.
/// Files are also adjacent if they are in one of the `grid_groups`.
fn share_stretches<S: Composite>(
    candidates: &[Candidate<'_, S>],
    grid_groups: &[Vec<usize>],
) -> Vec<Option<Arc<DerivedSource<S>>>> {
    let mut group_indices = vec![0; candidates.len()];
    for (group_index, group) in grid_groups.iter().enumerate() {
        group.iter().for_each(|&member| group_indices[member] = group_index);
    }
    let get_distribution =
        |index: usize| Some(&candidates[index].file.stretch.as_ref()?.distribution);
    let groups = find_components(candidates.len(), |a, b| {
        get_distribution(a).zip(get_distribution(b)).is_some_and(|(a, b)| a.is_comparable(b))
            && (group_indices[a] == group_indices[b]
                || are_adjacent(candidates[a].bounds, candidates[b].bounds))
    });
    let mut restretched = vec![None; candidates.len()];
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let range = get_stretch_range(group.iter().filter_map(|&member| get_distribution(member)));
        for member in group {
            restretched[member] = range.and_then(|range| candidates[member].file.restretch(range));
        }
    }
    restretched
}

/// Returns the mosaic of the candidates in `group`, if there are several.
fn merge_group<S: Composite>(
    group: &[usize],
    candidates: &[Candidate<'_, S>],
    origins: &[DVec2],
    restretched: &[Option<Arc<DerivedSource<S>>>],
) -> Option<Arc<DerivedSource<S>>> {
    let &[first, _, ..] = group else { return None };
    let min_origin = group.iter().map(|&member| origins[member]).reduce(DVec2::min)?;
    let get_tile = |&member: &usize| {
        let own = &candidates[member].file.pyramid;
        MosaicTile {
            pyramid: Arc::clone(restretched[member].as_ref().map_or(own, |source| &source.pyramid)),
            origin: (origins[member] - min_origin).to_array().map(|offset| offset as usize),
        }
    };
    let tiles: Arc<[_]> = group.iter().map(get_tile).collect();
    let inputs = tiles.iter().map(|tile| Arc::clone(&tile.pyramid)).collect();
    let restretched = group.iter().filter_map(|&member| restretched[member].clone()).collect();
    candidates[first]
        .file
        .get_or_derive(inputs, None, restretched, || Pyramid::from_tiles(tiles).ok())
}
