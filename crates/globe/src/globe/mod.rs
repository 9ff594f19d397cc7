//! The document of a globe, and the state of each of its views.

mod frame;
mod pick;

use std::fmt;

use geo_math::{Color, Ground, Sector, View, World};
use label_layout::VectorGraphic;
use scene_graph::{LookAt, Scene, SceneError};
use shape_drape::Pace;
use shape_tess::ShapeId;
use terrain_lod::{LoadError, MemoryBudget, Stack, Terrain};

pub use self::frame::Frame;
use self::frame::Viewport;
pub use self::pick::{Hit, PickResult};
use crate::layer::{LayerId, Layers};
use crate::overlay::Overlays;
use crate::sprite_layout::{PlacedSprite, SpriteOwner};
use crate::view_state::ViewId;

/// Render settings: the atmosphere, the background and the wireframe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Appearance {
    /// Whether a globe has a sky and haze. The default is `true`.
    pub atmosphere: bool,
    /// The colour where there is no ground. The default is black.
    pub background: Color,
    /// The colour in which the edges of the terrain's triangles are drawn, if they are.
    pub wireframe: Option<Color>,
}

impl Default for Appearance {
    fn default() -> Self {
        Self { atmosphere: true, background: Color::BLACK, wireframe: None }
    }
}

/// Terrain with layers and a scene on it.
///
/// The layers and the scene are the document. What a view caches about them is separate, so one
/// globe can serve several [views](Self::select_view).
pub struct Globe {
    /// The render settings.
    pub appearance: Appearance,
    /// The screen-space overlays.
    pub screen: Overlays,
    layers: Layers,
    scene: Scene,
    /// Incremented by every method that may edit the terrain, the layers or the scene.
    document_revision: u64,
    budget: Option<MemoryBudget>,
    mesh_tolerance: Option<f64>,
    /// The selected view.
    viewport: Viewport,
    other_viewports: Vec<Viewport>,
    frame_count: u64,
    /// The document revision and the revision of the heights for which the scene was last updated.
    scene_key: Option<(u64, u64)>,
    /// Whether a pick may wait for terrain, and how. It follows the last frame.
    pub(crate) pick_pace: Pace,
}

impl fmt::Debug for Globe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Globe")
            .field("terrain", self.terrain())
            .field("layers", &self.layers)
            .field("scene", &self.scene)
            .finish_non_exhaustive()
    }
}

impl Default for Globe {
    fn default() -> Self {
        Self::new(World::default(), Stack::default())
    }
}

impl Globe {
    /// Creates a globe or a flat map with the terrain sources `stack`, and no layers.
    pub fn new(world: World, stack: Stack) -> Self {
        Self {
            appearance: Appearance::default(),
            screen: Overlays::default(),
            layers: Layers::default(),
            scene: Scene::new(world.ellipsoid()),
            document_revision: 0,
            budget: None,
            mesh_tolerance: None,
            viewport: Viewport::new(ViewId::default(), Terrain::new(world, stack)),
            other_viewports: Vec::new(),
            frame_count: 0,
            scene_key: None,
            pick_pace: Pace::Still,
        }
    }

    /// Makes `id` the view that frames, picks and [`terrain`](Self::terrain) refer to, and returns
    /// the previous one. A globe starts with `ViewId(0)`.
    ///
    /// Each view has its own terrain patches, tiles and label layout, under its own memory budget.
    /// Give each camera its own view, and alternating between them redraws nothing.
    pub fn select_view(&mut self, id: ViewId) -> ViewId {
        let previous_id = self.viewport.id;
        if id != previous_id {
            let index = self.other_viewports.iter().position(|viewport| viewport.id == id);
            let index = index.unwrap_or_else(|| {
                let mut terrain =
                    Terrain::new(self.world().clone(), self.terrain().sources().clone());
                self.budget.into_iter().for_each(|budget| terrain.set_budget(budget));
                self.mesh_tolerance
                    .into_iter()
                    .for_each(|pixels| terrain.set_mesh_tolerance(pixels));
                self.other_viewports.push(Viewport::new(id, terrain));
                self.other_viewports.len() - 1
            });
            std::mem::swap(&mut self.viewport, &mut self.other_viewports[index]);
        }
        previous_id
    }

    /// Frees the caches of the view `id`, unless it is the selected one.
    pub fn release_view(&mut self, id: ViewId) {
        self.other_viewports.retain(|viewport| viewport.id != id);
    }

    /// Returns the globe or the flat map on which locations are laid out.
    pub fn world(&self) -> &World {
        self.terrain().world()
    }

    /// Switches to another globe or flat map. No shape is triangulated again.
    pub fn set_world(&mut self, world: World) {
        self.edit_viewports().for_each(|viewport| viewport.state.set_world(world.clone()));
    }

    /// Replaces the sources of heights and imagery.
    pub fn set_stack(&mut self, stack: Stack) {
        let world = self.world().clone();
        self.edit_viewports()
            .for_each(|viewport| viewport.state.replace_terrain(world.clone(), stack.clone()));
    }

    /// Returns the terrain, with the patches of the selected view.
    pub fn terrain(&self) -> &Terrain {
        &self.viewport.state.terrain
    }

    /// Limits the memory of each view's tiles.
    pub fn set_budget(&mut self, budget: MemoryBudget) {
        self.budget = Some(budget);
        self.edit_viewports().for_each(|viewport| viewport.state.terrain.set_budget(budget));
    }

    /// Sets the screen-space error of the terrain's mesh in pixels. The default is 2.
    pub fn set_mesh_tolerance(&mut self, pixels: f64) {
        self.mesh_tolerance = Some(pixels);
        self.edit_viewports()
            .for_each(|viewport| viewport.state.terrain.set_mesh_tolerance(pixels));
    }

    /// Returns the layers.
    pub fn layers(&self) -> &Layers {
        &self.layers
    }

    /// Returns the layers for editing.
    pub fn layers_mut(&mut self) -> &mut Layers {
        self.document_revision += 1;
        &mut self.layers
    }

    /// Returns the scene graph of models, lights and cameras.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Returns the scene graph for editing. The next frame updates it.
    pub fn scene_mut(&mut self) -> &mut Scene {
        self.scene_on_ground().0
    }

    /// Returns the scene graph for editing, with the terrain that its clock and its predictions need.
    pub fn scene_on_ground(&mut self) -> (&mut Scene, &dyn Ground) {
        self.document_revision += 1;
        (&mut self.scene, &self.viewport.state.terrain)
    }

    /// Advances the scene's clock to `seconds`.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Scene::advance_to`].
    pub fn advance_to(&mut self, seconds: f64) -> Result<(), SceneError> {
        let (scene, ground) = self.scene_on_ground();
        scene.advance_to(seconds, ground)
    }

    /// Returns the bounds of all visible layers.
    pub fn extent(&self) -> Sector {
        let layers = self.layers.iter().filter(|(_, layer)| layer.is_rendered());
        layers.fold(Sector::EMPTY, |extent, (_, layer)| extent.union(layer.extent()))
    }

    /// Returns the view of `camera` in an image of `size`. It may wait for the terrain's height;
    /// [`LookAt::view`] with [`terrain`](Self::terrain) does not.
    ///
    /// # Errors
    ///
    /// If a source of heights fails.
    pub fn view(&self, camera: &LookAt, size: [u32; 2]) -> Result<View, LoadError> {
        let height = match camera.height {
            None if !self.world().is_flat() => {
                Some(self.terrain().sources().read_rendered_height(camera.location)?)
            }
            height => height,
        };
        Ok(LookAt { height, ..*camera }.view(self.world(), self.terrain(), size))
    }

    /// Returns the number of frames that the selected view has built. A change tells one renderer
    /// that another has drawn that view.
    pub fn frame_count(&self) -> u64 {
        self.viewport.frame_count
    }

    /// Returns the filled shapes and volumes in the last frame's view that were wholly below the
    /// terrain. Only their outlines were drawn.
    pub fn buried_shapes(&self) -> &[(LayerId, ShapeId)] {
        self.viewport.state.mesh_draws.buried_shapes()
    }

    /// Returns the symbols, labels and overlays of the last frame, bottom first, with one entry for
    /// each copy of the world.
    pub fn placed(&self) -> &[PlacedSprite] {
        self.viewport.state.sprite_layout.placed_sprites()
    }

    /// Returns the number of frames in which symbols and labels were laid out again.
    pub fn label_layout_count(&self) -> u64 {
        self.viewport.state.sprite_layout.layout_count
    }

    /// Returns a symbol, a label or an overlay of the last frame as a vector graphic.
    pub fn create_graphic(&mut self, item: SpriteOwner) -> Option<VectorGraphic> {
        self.viewport.state.sprite_layout.build_graphic(item, &self.layers)
    }

    /// Returns the metres on the ground per pixel of a style at the centre of `view`, across the line
    /// of sight.
    pub fn meters_per_pixel(&self, view: &View) -> f64 {
        self.viewport.state.measure_pixel_size(view)
    }

    fn edit_viewports(&mut self) -> impl Iterator<Item = &mut Viewport> {
        self.document_revision += 1;
        self.other_viewports.iter_mut().chain([&mut self.viewport])
    }
}
