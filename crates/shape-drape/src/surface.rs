//! The surface that shapes are draped on.

use std::sync::Arc;

use draw_list::GroundMesh;
use geo_math::glam::DVec2;
use geo_math::{Location, Meters, SurfacePoint, View, World};
use tile_cache::{Selection, TileBoundingVolume, TileId, TileMetrics, TileSurface};

/// The patches of ground that a frame shows.
pub trait Surface {
    /// Returns the globe or the flat map.
    fn world(&self) -> &World;

    /// Returns a value that changes whenever the patches may have.
    fn revision(&self) -> u64;

    /// Returns the number of patches.
    fn patch_count(&self) -> usize;

    /// Returns the patch at `index`, which is below [`patch_count`](Self::patch_count).
    fn get_patch(&self, index: usize) -> SurfacePatch<'_>;

    /// Returns the position and the tangents of the patch at `index` at `degrees` of longitude and
    /// latitude. The slope is averaged over `slope_radius`, a fraction of the patch's side.
    fn sample_patch(&self, index: usize, degrees: DVec2, slope_radius: f64) -> SurfacePoint;
}

/// One patch of a [`Surface`].
#[derive(Clone, Copy, Debug)]
pub struct SurfacePatch<'a> {
    /// The patch's address, which gives its bounds.
    pub id: TileId,
    /// The patch's size on the screen, and the texture size that it needs.
    pub metrics: &'a TileMetrics,
    /// Encloses the patch.
    pub bounding_volume: &'a TileBoundingVolume,
    /// The patch's mesh, if its heights can change. Only the pointer is used, to detect a change.
    pub mesh: Option<&'a Arc<GroundMesh>>,
}

/// Level ground at height 0, in the patches that some views need.
#[derive(Debug)]
pub struct EllipsoidSurface {
    world: World,
    revision: u64,
    patches: Vec<(TileId, TileMetrics, TileBoundingVolume)>,
}

impl EllipsoidSurface {
    /// Selects the patches of `world` that `views` show.
    pub fn new(mut world: World, views: &[View]) -> Self {
        let selected = Selection::new(views, &world).run(&mut world).into_iter();
        let patches = selected.filter_map(|(id, metrics)| {
            Some((id, metrics, world.bounding_volume(id)?.into_owned()))
        });
        Self { patches: patches.collect(), world, revision: crate::generate_revision() }
    }
}

impl Surface for EllipsoidSurface {
    fn world(&self) -> &World {
        &self.world
    }

    fn revision(&self) -> u64 {
        self.revision
    }

    fn patch_count(&self) -> usize {
        self.patches.len()
    }

    fn get_patch(&self, index: usize) -> SurfacePatch<'_> {
        let (id, metrics, bounding_volume) = &self.patches[index];
        SurfacePatch { id: *id, metrics, bounding_volume, mesh: None }
    }

    fn sample_patch(&self, index: usize, degrees: DVec2, _: f64) -> SurfacePoint {
        let rect = self.patches[index].0.rect();
        let rect = self.world.domain().clip(rect).unwrap_or(rect);
        let degrees = degrees.clamp(rect.min, rect.max);
        SurfacePoint::new(
            &self.world,
            Location::clamped(degrees.x, degrees.y).at(Meters(0.0)),
            DVec2::ZERO,
        )
    }
}

/// One patch, with the surface and the views of its frame.
#[derive(Clone, Copy)]
pub(crate) struct PatchContext<'a> {
    pub(crate) surface: &'a dyn Surface,
    pub(crate) index: usize,
    pub(crate) patch: SurfacePatch<'a>,
    /// One view for each copy of the world. It is not empty.
    pub(crate) views: &'a [View],
}

impl<'a> PatchContext<'a> {
    /// Cells per side of the grid on which the screen metric is sampled, in a small tile.
    const GRID_CELL_COUNT: usize = 16;

    pub(crate) fn new(surface: &'a dyn Surface, index: usize, views: &'a [View]) -> Self {
        Self { surface, index, patch: surface.get_patch(index), views }
    }

    pub(crate) fn grid_cell_count(&self) -> usize {
        Self::GRID_CELL_COUNT * self.patch.id.size().factor()
    }

    /// Returns the longitude and latitude of a node of a grid over the patch. Row 0 is the north.
    pub(crate) fn locate_node(&self, column: usize, row: usize, cell_count: usize) -> DVec2 {
        self.patch
            .id
            .rect()
            .lerp(DVec2::new(column as f64, (cell_count - row) as f64) / cell_count as f64)
    }

    pub(crate) fn sample_surface(&self, degrees: DVec2) -> SurfacePoint {
        self.surface.sample_patch(self.index, degrees, 0.5 / self.grid_cell_count() as f64)
    }

    /// Returns the view whose eye is nearest to the patch.
    pub(crate) fn find_nearest_view(&self) -> &'a View {
        if let [view] = self.views {
            return view;
        }
        let distance = |view: &View| self.patch.bounding_volume.distance_from(view.eye());
        self.views
            .iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(&self.views[0])
    }
}
