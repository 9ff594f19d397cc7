//! Computes the damage rectangle: the screen area in which two draw lists differ.

use std::sync::Arc;

use geo_math::glam::{DMat2, DMat3, DVec2, DVec3, Vec2};
use geo_math::{Aabb, Frustum, Point, Rect, Vector, View};

use crate::frame::{DrawList, PatchDraw, TextureWindow};
use crate::model::ModelDraw;
use crate::sprite::Sprite;
use crate::tile::Tile;

/// The radius, in texels or pixels, that texture filtering and multisampling may read.
const FILTER_RADIUS: f64 = 2.0;
const UNBOUNDED: Rect = Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX);
const FULL_PATCH: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);

impl DrawList {
    /// Returns a pixel-aligned rectangle outside which this list renders the same image as
    /// `earlier`. The rectangle may be empty.
    pub fn damage_since(&self, earlier: &Self) -> Rect {
        let image = self.view.bounds();
        let get_global_state = |list: &Self| {
            (list.view, list.background, list.atmosphere, list.wireframe, list.patches.len())
        };
        if get_global_state(self) != get_global_state(earlier)
            || self.orthographic.or(earlier.orthographic).is_some()
        {
            return image;
        }
        let patches = self.patches.iter().zip(&earlier.patches);
        let patch_damage =
            patches.map(|(current, previous)| compute_patch_damage(current, previous, &self.view));
        let models = diff_slices(&self.models, &earlier.models, is_same_model);
        let [current, previous] = [self, earlier].map(Self::sprite_batches);
        let [current, previous] = [current, previous].map(|batches| {
            let batches = batches.iter().filter(|_| !std::ptr::eq(current, previous));
            Vec::from_iter(batches.flat_map(|batch| {
                batch.sprites.iter().map(|sprite| (Arc::as_ptr(&batch.atlas_page), sprite))
            }))
        });
        let damage = patch_damage
            .chain(models.map(|model| compute_model_bounds(model, &self.view)))
            .chain(
                diff_slices(&current, &previous, PartialEq::eq)
                    .map(|(_, sprite)| compute_sprite_bounds(sprite)),
            )
            .fold(Rect::EMPTY, Rect::union)
            .expanded(DVec2::splat(FILTER_RADIUS));
        Rect { min: damage.min.floor(), max: damage.max.ceil() }.intersection(image)
    }
}

impl PatchDraw {
    /// Returns `false` only if the patch is entirely outside the image of `view`. `frustum` must be
    /// the frustum of `view`.
    pub fn may_be_visible_in(&self, view: &View, frustum: &Frustum) -> bool {
        let shift = Vector::new(self.shift, 0.0, 0.0);
        let Aabb { min, max } = self.mesh.bounds;
        let vertex_bounds =
            self.mesh.vertices.iter().map(|vertex| project_bounds([vertex.point() + shift], view));
        frustum.may_intersect_box(Aabb { min: min + shift, max: max + shift })
            && vertex_bounds.fold(Rect::EMPTY, Rect::union).intersects(view.bounds())
    }
}

/// Iterates over the items of `a` and `b` that remain after removing their common prefix and
/// suffix.
fn diff_slices<'a, T>(
    a: &'a [T],
    b: &'a [T],
    is_same: impl Fn(&T, &T) -> bool,
) -> impl Iterator<Item = &'a T> {
    let start = a.iter().zip(b).take_while(|(a, b)| is_same(a, b)).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| is_same(a, b)).count();
    a[..a.len() - end].iter().chain(&b[..b.len() - end])
}

fn compute_patch_damage(current: &PatchDraw, previous: &PatchDraw, view: &View) -> Rect {
    if !Arc::ptr_eq(&current.mesh, &previous.mesh) || current.shift != previous.shift {
        return UNBOUNDED;
    }
    let has_same_texture = Arc::ptr_eq(&current.picture.0, &previous.picture.0)
        && current.picture.1 == previous.picture.1;
    let dirty_uv = match has_same_texture {
        true => compute_tile_damage(current.shapes, previous.shapes)
            .union(compute_tile_damage(current.lifted, previous.lifted)),
        false => FULL_PATCH,
    };
    let triangles = if dirty_uv.is_empty() { &[] } else { current.mesh.indices.as_chunks::<3>().0 };
    let screen_rects = triangles.iter().filter_map(|triangle| {
        let vertices = triangle.map(|index| &current.mesh.vertices[index as usize]);
        let uv = vertices.map(|vertex| Vec2::from(vertex.uv).as_dvec2());
        let clipped_uv =
            Some(Rect::from_points(uv).intersection(dirty_uv)).filter(|rect| !rect.is_empty())?;
        let [origin, b, c] =
            vertices.map(|vertex| vertex.point() + Vector::new(current.shift, 0.0, 0.0));
        let to_weights = DMat2::from_cols(uv[1] - uv[0], uv[2] - uv[0]).inverse();
        let edges = DMat3::from_cols((b - origin).0, (c - origin).0, DVec3::ZERO);
        // One triangle of flat terrain may fill the screen, so only its plane within `dirty_uv` is
        // projected.
        let uv_to_point = |coordinates: DVec2| {
            origin + Vector(edges * (to_weights * (coordinates - uv[0])).extend(0.0))
        };
        let box_corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE];
        Some(project_bounds(
            box_corners.map(|fraction| uv_to_point(clipped_uv.lerp(fraction))),
            view,
        ))
    });
    screen_rects.fold(Rect::EMPTY, Rect::union)
}

/// Returns the rectangle, in patch UV coordinates from 0 to 1, in which two tiles differ.
fn compute_tile_damage(
    current: Option<(Tile, TextureWindow)>,
    previous: Option<(Tile, TextureWindow)>,
) -> Rect {
    let get_layout = |binding: Option<(Tile, _)>| {
        binding.map(|(tile, uv_transform)| (tile.key, tile.size, uv_transform))
    };
    match (current, previous) {
        _ if get_layout(current) != get_layout(previous) => FULL_PATCH,
        (Some((current, uv_transform)), Some((previous, _)))
            if current.revision != previous.revision =>
        {
            let changed =
                current.since.filter(|&(base_revision, _)| base_revision == previous.revision);
            changed.map_or(FULL_PATCH, |(_, region)| {
                let [origin, extent, size] = [region.origin, region.size, current.size]
                    .map(|pair| DVec2::from(pair.map(f64::from)));
                let [offset, scale] = [uv_transform.offset, uv_transform.scale]
                    .map(|pair| Vec2::from(pair).as_dvec2());
                Rect::from_points(
                    [origin - FILTER_RADIUS, origin + extent + FILTER_RADIUS]
                        .map(|texel| (texel / size - offset) / scale),
                )
            })
        }
        _ => Rect::EMPTY,
    }
}

fn is_same_model(a: &ModelDraw, b: &ModelDraw) -> bool {
    Arc::ptr_eq(&a.mesh, &b.mesh)
        && (&a.material, &a.lighting, &a.instances) == (&b.material, &b.lighting, &b.instances)
}

fn compute_model_bounds(model: &ModelDraw, view: &View) -> Rect {
    let bounds = Some(model.mesh.bounds()).filter(|bounds| !bounds.is_empty());
    let screen_rects = bounds.into_iter().flat_map(|bounds| {
        let corners: [_; 8] = std::array::from_fn(|index| {
            DVec3::select([1, 2, 4].map(|bit| index & bit != 0).into(), bounds.max.0, bounds.min.0)
        });
        model.instances.iter().map(move |transform| {
            project_bounds(corners.map(|corner| Point(transform.transform_point3(corner))), view)
        })
    });
    let width = f64::from(model.material.width) * view.pixel_ratio();
    screen_rects.fold(Rect::EMPTY, Rect::union).expanded(DVec2::splat(width))
}

fn compute_sprite_bounds(sprite: &Sprite) -> Rect {
    let min = DVec2::from(sprite.pixel.map(f64::from));
    Rect { min, max: min + DVec2::from(sprite.size.map(f64::from)) }
}

/// Returns a screen rectangle that contains the projection of the convex hull of `corners`.
fn project_bounds<const N: usize>(corners: [Point; N], view: &View) -> Rect {
    let pixels = corners.map(|corner| view.project(corner).filter(|pixel| pixel.is_finite()));
    if pixels.contains(&None) { UNBOUNDED } else { Rect::from_points(pixels.into_iter().flatten()) }
}
