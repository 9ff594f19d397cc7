//! Finds what is at a location, a pixel, a ray or a rectangle of pixels.

use draw_list::{DrawList, PickDrawList, PickTriangle};
use geo_math::glam::DVec2;
use geo_math::{Location, Meters, Position, Ray, Rect, View};
use label_layout::Symbol;
use picking::{Badge, IdTable, Picker, Solid, Viewing};
use scene_graph::NodeId;
use shape_tess::{ShapeCollection, ShapeId};
use slotmap::KeyData;

use super::Globe;
use crate::draping::{TerrainSurface, list_drape_layers};
use crate::layer::{Layer, LayerId};
use crate::placemarks::PlacemarkId;
use crate::sprite_layout::{PlacedSprite, SpriteOwner};
use crate::view_state::{WorldCopies, create_patch_draw};

/// Pixels outside a pick from which a model's wide line or point may extend into it.
const MODEL_MARGIN: f64 = 16.0;

/// An object that a pick found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hit {
    /// A draped or elevated shape.
    Shape(LayerId, ShapeId),
    /// A placemark's symbol.
    Symbol(LayerId, PlacemarkId),
    /// A placemark's label.
    Label(LayerId, PlacemarkId),
    /// The mesh at this index in [`Layer::meshes`].
    Mesh(LayerId, usize),
    /// A node of the scene.
    Node(NodeId),
    /// The overlay at this index in [`Screen::things`](crate::Overlays::things).
    Screen(usize),
    /// The back end's custom renderable with this index. Only a GPU pick finds it.
    Custom(usize),
}

impl Hit {
    /// Returns the object's layer, if it is in one.
    pub fn layer(self) -> Option<LayerId> {
        match self {
            Self::Shape(layer, _) | Self::Mesh(layer, _) => Some(layer),
            Self::Symbol(layer, _) | Self::Label(layer, _) => Some(layer),
            Self::Node(_) | Self::Screen(_) | Self::Custom(_) => None,
        }
    }
}

/// The result of a pick: the terrain at a pixel, and every object there, covered ones included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PickResult {
    /// The position on the terrain; `None` if the pixel is off the globe.
    pub position: Option<Position>,
    /// The objects, topmost first: sprites, then meshes and elevated shapes, then draped shapes.
    pub hits: Vec<Hit>,
}

impl PickResult {
    /// Returns the topmost hit.
    pub fn top(&self) -> Option<Hit> {
        self.hits.first().copied()
    }
}

/// No pick needs a GPU. A pick waits for the terrain of its view, unless the last frame was
/// [interactive](crate::Pace::Interactive): it then uses the terrain that is loaded.
impl Globe {
    /// Returns the shapes at or above `location`, topmost first: areas that contain it, and lines
    /// and points `within` that distance, regardless of their styles.
    pub fn pick_location(&self, location: Location, within: Meters) -> Vec<Hit> {
        let hits = Picker::default().at_location(self.list_pickable_shapes(), location, within);
        let hit = |hit: picking::ShapeHit| {
            Some(Hit::Shape(self.list_pickable_layers().nth(hit.layer)?.0, hit.shape))
        };
        hits.into_iter().filter_map(hit).collect()
    }

    /// Returns what `view` shows at `pixel`, or within `tolerance` pixels of it.
    pub fn pick_pixel(&mut self, view: &View, pixel: DVec2, tolerance: f64) -> PickResult {
        self.update_if_stale(view);
        let rect = Rect::from_points([pixel]).expanded(DVec2::splat(tolerance));
        let mut pick = self.pick_meshes_and_terrain(view, pixel, tolerance);
        pick.hits.splice(..0, self.find_sprites_in(rect).rev().map(|(hit, _)| hit));
        pick
    }

    /// Returns the objects in `view` that `ray` intersects. Widths in pixels are as seen from the
    /// ray's origin. Labels, symbols and overlays are ignored.
    pub fn pick_ray(&mut self, view: &View, ray: Ray) -> PickResult {
        self.update_if_stale(view);
        let (ray_view, pixel) = picking::view_along(ray, view);
        self.pick_meshes_and_terrain(&ray_view, pixel, 0.0)
    }

    /// Returns each object that `view` shows in the pixels of `rect`, topmost first.
    pub fn pick_rect(&mut self, view: &View, rect: Rect) -> Vec<Hit> {
        self.update_if_stale(view);
        let rect = rect.intersection(view.bounds());
        if rect.is_empty() {
            return Vec::new();
        }
        let mut hits = Vec::from_iter(self.find_sprites_in(rect).rev().map(|(hit, _)| hit));
        hits.extend(self.find_meshes_in(view, rect));
        let draped = self.create_picker().in_rect(
            self.list_pickable_shapes(),
            self.create_pick_context(view),
            rect,
        );
        hits.extend(self.retain_draped_hits(draped));
        remove_duplicates(hits)
    }

    /// Sorts the hits of a GPU pick as other picks are ordered, except by distance: sprites, meshes
    /// and elevated shapes retain their order within their own group.
    pub fn sort_topmost_first(&self, hits: &mut [Hit]) {
        hits.sort_by_cached_key(|&hit| {
            std::cmp::Reverse(match hit {
                Hit::Shape(id, shape) => match self.layers().get(id) {
                    Some(layer) if !self.is_elevated(id, shape) => {
                        (0, self.layers().index_of(id), layer.shapes().order(shape))
                    }
                    _ => (1, None, None),
                },
                Hit::Mesh(..) | Hit::Node(_) | Hit::Custom(_) => (1, None, None),
                Hit::Symbol(..) | Hit::Label(..) | Hit::Screen(_) => (2, None, None),
            })
        });
    }

    /// Returns the draw list of a GPU pick of `size` pixels from `corner`, and the meaning of its ids.
    pub fn build_pick_list(
        &mut self,
        view: &View,
        corner: [u32; 2],
        size: [u32; 2],
    ) -> (PickDrawList, IdTable<Hit>) {
        self.update_if_stale(view);
        let (mut table, mut facets) = (IdTable::default(), Vec::new());
        let (state, copies) = (&self.viewport.state, WorldCopies::new(self.world(), view));
        let mut ground =
            DrawList { world: self.world().clone(), ..DrawList::new(view.cropped(corner, size)) };
        let mut tiles = Vec::new();
        let frusta =
            Vec::from_iter(copies.views.iter().map(|view| view.cropped(corner, size).frustum()));
        let layers = list_drape_layers(self.layers(), &state.mesh_draws, Layer::accepts_picks);
        for (index, patch) in self.terrain().patches().iter().enumerate() {
            let offsets = copies.offsets.iter().zip(&frusta);
            let mut offsets = offsets
                .filter(|(_, frustum)| patch.bounding_volume.may_intersect(frustum))
                .peekable();
            if offsets.peek().is_some() {
                let assign_id =
                    |key, shape| table.add(Hit::Shape(KeyData::from_ffi(key).into(), shape));
                let surface = TerrainSurface(self.terrain());
                let (tile, window, batch) = state.base_draper.build_id_tile(
                    &layers,
                    &surface,
                    index,
                    &copies.views,
                    assign_id,
                );
                tiles.push((tile.key, batch));
                ground
                    .patches
                    .extend(offsets.map(|(&offset, _)| {
                        create_patch_draw(patch, offset, Some((tile, window)))
                    }));
            }
        }
        let [min, extent] = [corner, size].map(|pair| DVec2::from(pair.map(f64::from)));
        let rect = Rect { min, max: min + extent };
        self.for_each_mesh(view, rect, |hit, solid| {
            let mut id = None;
            solid.for_each_triangle(view, rect, |corners| {
                facets.push(PickTriangle {
                    vertices: corners,
                    id: *id.get_or_insert_with(|| table.add(hit)),
                });
            });
        });
        for (hit, sprite) in self.find_sprites_in(rect) {
            let id = table.add(hit);
            facets.extend(
                sprite.triangles(view).map(|corners| PickTriangle { vertices: corners, id }),
            );
        }
        (
            PickDrawList {
                terrain: ground,
                tiles,
                triangles: facets,
                first_custom_id: table.next_id(),
            },
            table,
        )
    }

    fn pick_meshes_and_terrain(&self, view: &View, pixel: DVec2, tolerance: f64) -> PickResult {
        let rect = Rect::from_points([pixel]).expanded(DVec2::splat(tolerance));
        let mut hits = self.find_meshes_in(view, rect);
        let draped = self.create_picker().at_pixel(
            self.list_pickable_shapes(),
            self.create_pick_context(view),
            pixel,
            tolerance,
        );
        let (position, draped) = draped.map(|pick| (pick.position, pick.hits)).unzip();
        hits.extend(self.retain_draped_hits(draped.unwrap_or_default()));
        PickResult { position, hits }
    }

    /// Returns a picker whose dashes have the lengths of the rendered ones.
    fn create_picker(&self) -> Picker {
        Picker::default()
            .with_pattern_scale(Meters(self.viewport.state.base_draper.pattern_scale()))
    }

    fn create_pick_context<'a>(&'a self, view: &'a View) -> Viewing<'a> {
        Viewing { view, world: self.world(), ground: self.terrain() }
    }

    fn is_elevated(&self, layer: LayerId, shape: ShapeId) -> bool {
        self.viewport.state.mesh_draws.is_elevated(layer, shape)
    }

    fn list_pickable_layers(&self) -> impl Iterator<Item = (LayerId, &Layer)> {
        self.layers().iter().filter(|(_, layer)| layer.accepts_picks())
    }

    fn list_pickable_shapes(&self) -> impl Iterator<Item = &ShapeCollection> {
        self.list_pickable_layers().map(|(_, layer)| layer.shapes())
    }

    /// Omits elevated shapes, which draw nothing on the terrain.
    fn retain_draped_hits(&self, hits: Vec<picking::ShapeHit>) -> impl Iterator<Item = Hit> {
        hits.into_iter().filter_map(|hit| {
            let (id, _) = self.list_pickable_layers().nth(hit.layer)?;
            (!self.is_elevated(id, hit.shape)).then_some(Hit::Shape(id, hit.shape))
        })
    }

    /// Returns the sprites that intersect `rect`, bottom first.
    fn find_sprites_in(&self, rect: Rect) -> impl DoubleEndedIterator<Item = (Hit, Badge)> {
        let candidates = self.placed().iter().filter(move |placed| placed.bounds.intersects(rect));
        candidates.filter_map(move |&PlacedSprite { owner: item, bounds }| {
            let (hit, is_round) = match item {
                SpriteOwner::Symbol(layer, id) => {
                    let symbol = &self.layers().get(layer)?.placemarks.get(id)?.symbol;
                    (Hit::Symbol(layer, id), matches!(symbol, Some(Symbol::Disc { .. })))
                }
                SpriteOwner::Label(layer, id) => (Hit::Label(layer, id), false),
                SpriteOwner::Overlay(index) => (Hit::Screen(index), false),
            };
            let sprite = Badge { bounds, is_round };
            let accepts_picks =
                hit.layer().is_none_or(|layer| self.layers()[layer].accepts_picks());
            (accepts_picks && sprite.intersects(rect)).then_some((hit, sprite))
        })
    }

    /// Returns the meshes and elevated shapes in `rect`, nearest first.
    fn find_meshes_in(&self, view: &View, rect: Rect) -> Vec<Hit> {
        let mut found = Vec::new();
        self.for_each_mesh(view, rect, |hit, solid| {
            found.extend(
                solid
                    .distance_in(self.create_pick_context(view), rect)
                    .map(|distance| (distance, hit)),
            );
        });
        // Of two that are equally near, the later is drawn over the earlier.
        found.reverse();
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        remove_duplicates(found.into_iter().map(|(_, hit)| hit).collect())
    }

    fn for_each_mesh(&self, view: &View, rect: Rect, mut visit: impl FnMut(Hit, Solid<'_>)) {
        let scene = self.scene();
        if scene.roots().next().is_some() {
            let padded_rect = rect.expanded(DVec2::splat(MODEL_MARGIN));
            let [corner, size] = [padded_rect.min, padded_rect.size() + 1.0]
                .map(|pair| pair.to_array().map(|at| at as u32));
            scene.visit(&view.cropped(corner, size), self.world(), |seen| {
                if let Some(shape) = scene.get(seen.node).ok().and_then(|node| node.shape.as_ref())
                {
                    let (mesh, scale) = seen.geometry.shared_mesh();
                    visit(
                        Hit::Node(seen.node),
                        Solid::new(mesh, seen.transform * scale, &shape.material),
                    );
                }
            });
        }
        for (id, layer) in self.list_pickable_layers() {
            for (index, mesh) in layer.meshes.iter().enumerate() {
                for transform in mesh.compute_transforms(view, self.terrain()) {
                    visit(Hit::Mesh(id, index), Solid::new(&mesh.mesh, transform, &mesh.material));
                }
            }
        }
        for (draw, shape_ranges) in self.viewport.state.mesh_draws.elevated_draws() {
            for range in
                shape_ranges.iter().filter(|range| self.layers()[range.layer].accepts_picks())
            {
                let hit_shape = Solid::new(&draw.mesh, draw.instances[0], &draw.material);
                visit(
                    Hit::Shape(range.layer, range.shape),
                    Solid { indices: range.indices.clone(), ..hit_shape },
                );
            }
        }
    }
}

fn remove_duplicates(mut hits: Vec<Hit>) -> Vec<Hit> {
    let mut seen = rustc_hash::FxHashSet::default();
    hits.retain(|&hit| seen.insert(hit));
    hits
}
