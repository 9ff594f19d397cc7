//! Culls the scene against a view and batches the visible shapes into instanced draws.

use std::sync::{Arc, PoisonError};

use draw_list::{DrawList, Lighting, Material, ModelDraw, Spares};
use geo_math::glam::{DAffine3, DMat3, DVec3, DVec4};
use geo_math::{Aabb, Frustum, Plane, Point, Vector, View, World};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::lighting::{LightingCache, LightingContext, LitGroups, Scope};
use crate::transform::{orient_towards, transform_aabb};
use crate::tree::{Index, ROOT};
use crate::{Altitude, Binder, Geometry, NodeId, Primitive, Scene};

/// The culling margin around the image, in pixels, which allows for wide lines and points.
const MARGIN: f64 = 16.0;

/// A shape that is visible in one view and one world copy.
#[derive(Clone, Copy, Debug)]
pub struct VisibleInstance<'a> {
    /// The node that owns the shape.
    pub node: NodeId,
    /// The geometry as drawn, after morphing and skinning.
    pub geometry: &'a Geometry,
    /// The transform from the geometry's local space to the view's world space.
    pub transform: DAffine3,
    pub(crate) scope: Scope,
    /// The `x` offset of the instance's world copy.
    pub(crate) world_offset: f64,
}

/// A node to visit, the correction to its world transform from a flat map or an ancestor billboard,
/// and its inherited lighting.
type PendingNode = (Index, Option<DAffine3>, Scope);

/// The state that the instances of one draw call share.
type Batch = (Geometry, Arc<Material>, Arc<Lighting>);

/// Scratch buffers, retained between frames to avoid allocation.
#[derive(Default)]
pub(crate) struct DrawScratch {
    lit: LitGroups,
    lights: LightingCache,
    pending: Vec<PendingNode>,
    /// The batches, keyed by the addresses of their geometry, material and lighting.
    batches: IndexMap<(usize, [usize; 2]), Batch, FxBuildHasher>,
    /// The instance transforms of each batch.
    transforms: Vec<Vec<DAffine3>>,
    pool: Spares<Vec<DAffine3>>,
}

impl Scene {
    /// Appends the shapes visible in `list.view` to `list.models`, as of the last update. Subtrees
    /// outside the frustum are skipped. Returns the number of nodes visited.
    ///
    /// On a flat map, each anchored node is drawn at the local map scale in every world copy.
    pub fn draw(&self, list: &mut DrawList, world: &World) -> usize {
        self.draw_culled(list, world, |_| false)
    }

    /// Like [`draw`](Self::draw), but also skips each subtree for whose bounding box `is_hidden`
    /// returns `true`. The box is in the view's world space.
    pub fn draw_culled(
        &self,
        list: &mut DrawList,
        world: &World,
        is_hidden: impl Fn(Aabb) -> bool,
    ) -> usize {
        if self.roots().next().is_none() {
            return 0;
        }
        let mut scratch = self.draw_scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let DrawScratch { lit, lights, pending, batches, transforms, pool } = &mut *scratch;
        lit.gather(self);
        lights.next_frame(&list.view);
        pool.next_frame();
        let context = LightingContext { scene: self, lit, world };
        let (frustum, mut last) = (frustum(list), None);
        let is_visible = |aabb| frustum.may_intersect_box(aabb) && !is_hidden(aabb);
        let count = self.walk((&list.view, is_visible), context, pending, |instance| {
            let Some(shape) = &self.nodes[instance.node].shape else { return };
            let parts = (instance.geometry.address(), Arc::as_ptr(&shape.material));
            let batch_key = (parts, instance.scope, instance.world_offset, shape.ambient);
            if let Some((_, index)) = last.filter(|&(previous_key, _)| previous_key == batch_key) {
                return Vec::push(&mut transforms[index], instance.transform);
            }
            let (material, lighting) =
                (&shape.material, lights.resolve(context, &instance, shape.ambient));
            let addresses = [Arc::as_ptr(material).addr(), Arc::as_ptr(lighting).addr()];
            let batch = batches.entry((instance.geometry.address(), addresses));
            let index = batch.index();
            batch
                .or_insert_with(|| (instance.geometry.clone(), material.clone(), lighting.clone()));
            transforms.resize_with(transforms.len().max(index + 1), Vec::new);
            transforms[index].push(instance.transform);
            last = lights.is_position_independent().then_some((batch_key, index));
        });
        transforms.truncate(batches.len());
        for ((_, (geometry, material, lighting)), transforms) in batches.drain(..).zip(transforms) {
            let mesh = if geometry.primitive() == Primitive::Mesh {
                geometry.to_mesh()
            } else {
                let radius = geometry.bounds().max.0.length();
                let sizes =
                    transforms.iter().map(|transform| pixels_per_unit(radius, transform, list));
                let (mesh, scale) = geometry.select_mesh(sizes.fold(0.0, f64::max));
                transforms.iter_mut().for_each(|transform| *transform *= scale);
                mesh
            };
            let instances = pool.acquire(|buffer| {
                buffer.clear();
                std::mem::swap(buffer, transforms);
            });
            list.models.push(ModelDraw { mesh: mesh.clone(), material, lighting, instances });
        }
        count
    }

    /// Calls `visit` for each shape that may be visible in `view`, with the transform that
    /// [`draw`](Self::draw) uses.
    pub fn visit<'a>(&'a self, view: &View, world: &World, visit: impl FnMut(VisibleInstance<'a>)) {
        let context = LightingContext { scene: self, lit: &LitGroups::default(), world };
        let frustum = view.frustum();
        self.walk((view, |aabb| frustum.may_intersect_box(aabb)), context, &mut Vec::new(), visit);
    }

    fn walk<'a>(
        &'a self,
        (view, is_visible): (&View, impl Fn(Aabb) -> bool),
        LightingContext { lit, world, .. }: LightingContext,
        pending: &mut Vec<PendingNode>,
        mut visit: impl FnMut(VisibleInstance<'a>),
    ) -> usize {
        let mut count = 0;
        for world_offset in world.wrap_offsets(view) {
            let top = Scope { lit_by: lit.is_lit(ROOT).then_some(ROOT), fog: None };
            let mut roots = self.tree.children(ROOT).map(|root| (root, None, top));
            while let Some((index, mut correction, mut scope)) =
                pending.pop().or_else(|| roots.next())
            {
                count += 1;
                let bounds = self.boxes[index];
                // Cull before reading the `Node`, which avoids a cache miss for most invisible
                // nodes.
                if bounds.is_empty()
                    || correction.is_none() && !world.is_flat() && !is_visible(bounds)
                {
                    continue;
                }
                let node = self.node(index);
                if world.is_flat()
                    && (node.anchor.is_some() || correction.is_none() && node.shape.is_some())
                {
                    let Some(to_map) = self.globe_to_map(index, world, world_offset) else {
                        continue;
                    };
                    correction = Some(to_map);
                }
                if correction
                    .is_some_and(|correction| !is_visible(transform_aabb(bounds, &correction)))
                {
                    continue;
                }
                let mut transform = correction
                    .map_or(self.worlds[index], |correction| correction * self.worlds[index]);
                if node.faces_viewer() && (correction.is_some() || !world.is_flat()) {
                    transform = orient_billboard(transform, node.binder, view);
                    correction = Some(transform * self.worlds[index].inverse());
                }
                scope.lit_by = lit.is_lit(index).then_some(index).or(scope.lit_by);
                scope.fog = node.fog.map(|_| index).or(scope.fog);
                let drawn_as =
                    node.shape.as_ref().and_then(|shape| shape.display_geometry.as_ref());
                if let Some(geometry) = drawn_as.or(self.geometry(index)) {
                    visit(VisibleInstance {
                        node: self.tree[index].id,
                        geometry,
                        transform,
                        scope,
                        world_offset,
                    });
                }
                let level = |center: Point, ranges: &[f64]| {
                    let transform = match correction {
                        None if world.is_flat() => {
                            self.globe_to_map(index, world, world_offset)? * transform
                        }
                        _ => transform,
                    };
                    let distance =
                        transform.inverse().transform_point3(view.eye().0).distance(center.0);
                    Some(ranges.partition_point(|&range| range <= distance))
                };
                let start = pending.len();
                pending.extend(
                    self.visible_children(index, level).map(|child| (child, correction, scope)),
                );
                pending[start..].reverse();
            }
        }
        count
    }

    /// Returns the transform from the globe to the flat `map` near a node, or `None` if the node is
    /// outside the map's domain.
    pub(crate) fn globe_to_map(
        &self,
        index: Index,
        map: &World,
        world_offset: f64,
    ) -> Option<DAffine3> {
        let (origin, anchor) = (Point(self.worlds[index].translation), self.node(index).anchor);
        let mut position = self.ellipsoid.to_geodetic(origin);
        if let Some(Altitude::AboveGround(height)) = anchor.map(|anchor| anchor.altitude) {
            position.height = height;
        }
        let frame = self.ellipsoid.local_frame(position);
        let from_globe = DAffine3 { translation: origin.0, ..frame.to_affine() }.inverse();
        let flat = map.domain().contains(position.location).then(|| map.tangent_frame(position))?;
        // Raise a node with positive altitude by the minimum that keeps its bounds above the map
        // plane.
        let depth = -transform_aabb(self.boxes[index], &from_globe).min.z;
        let up = flat.up.0 * flat.east.cross(flat.north).length().sqrt();
        let offset = up * position.height.0.min(depth).max(0.0) + DVec3::X * world_offset;
        Some(
            DAffine3::from_cols(flat.east.0, flat.north.0, up, flat.origin.0 + offset) * from_globe,
        )
    }
}

fn orient_billboard(transform: DAffine3, binder: Option<Binder>, view: &View) -> DAffine3 {
    let back = view.eye().0 - transform.translation;
    let Some(Binder::FaceViewerAbout(axis)) = binder else {
        return orient_towards(transform, back, view.up().0);
    };
    let axis = axis.normalize_or(DVec3::Y);
    let [from, to] = [DVec3::Z, transform.matrix3.inverse() * back]
        .map(|direction| direction - axis * direction.dot(axis));
    let angle = from.cross(to).dot(axis).atan2(from.dot(to));
    transform * DAffine3::from_mat3(DMat3::from_axis_angle(axis, angle))
}

/// Returns an upper bound on the pixels per local unit within `radius` of a geometry's origin.
#[inline]
fn pixels_per_unit(radius: f64, transform: &DAffine3, list: &DrawList) -> f64 {
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    let scale =
        x_axis.length_squared().max(y_axis.length_squared()).max(z_axis.length_squared()).sqrt();
    let depth = (Point(transform.translation) - list.view.eye()).dot(list.view.forward());
    let nearest = depth - scale * radius;
    scale * list.view.focal_length()
        / list.orthographic.map_or(nearest.max(0.0), |projection| projection.focus)
}

fn frustum(list: &DrawList) -> Frustum {
    let clip = list.clip_from_eye_offset(&list.view);
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip.row(row));
    let [padded_x, padded_y] =
        list.view.size().map(|side| w * (1.0 + 2.0 * MARGIN / f64::from(side)));
    let plane = |side: DVec4| {
        let side = side / side.truncate().length();
        Plane {
            normal: Vector(side.truncate()),
            offset: side.w - side.truncate().dot(list.view.eye().0),
        }
    };
    Frustum { planes: [padded_x + x, padded_x - x, padded_y + y, padded_y - y, w - z].map(plane) }
}
