//! Converts the keyframes of animated coordinates, spines and normals to morph targets.

use geo_math::glam::DVec3;
use scene_graph::{Morph, MorphTarget};

use super::extrusion;
use super::routes::{MorphRoutes, RouteTable, is_morph_field};
use crate::error::Result;
use crate::mesh_builder::BuiltMesh;
use crate::reader::Reader;
use crate::syntax::{Element, Id};

impl RouteTable<'_> {
    /// Builds one morph target for each key of each interpolator that drives the geometry `id`.
    pub(super) fn build_morph(
        &self,
        id: Id,
        built: &BuiltMesh,
        normal_indices: Option<&[u32]>,
        reader: &mut Reader,
    ) -> Result<(Option<Box<Morph>>, MorphRoutes)> {
        let (document, mut targets, mut morph_routes) =
            (self.document, Vec::new(), MorphRoutes::new());
        let geometry = &document.elements[id];
        let (points, normals) =
            (document.get_child(geometry, "coord"), document.get_child(geometry, "normal"));
        for (id, list) in [Some((id, geometry)), points, normals].into_iter().flatten() {
            for route in
                self.get_routes(id).iter().filter(|route| is_morph_field(&list.kind, &route.field))
            {
                let interpolator = &document.elements[route.interpolator];
                let (keys, values) =
                    (interpolator.numbers("key").len(), interpolator.tuples("keyValue"));
                reader.charge_vertices(keys.saturating_mul(built.sources.len()))?;
                morph_routes.push((route.clone(), targets.len()));
                targets.extend((0..keys).map(|key| {
                    let key_values = &values[key * (values.len() / keys)..][..values.len() / keys];
                    build_target(
                        list,
                        key_values,
                        &built.sources,
                        normal_indices.unwrap_or_default(),
                    )
                }));
            }
        }
        let renews_normals = normals.is_none();
        let morph = (!targets.is_empty()).then(|| {
            Box::new(Morph {
                targets: targets.into(),
                weights: Vec::new(),
                recomputes_normals: renews_normals,
            })
        });
        Ok((morph, morph_routes))
    }
}

/// Returns the per-vertex deltas when `list` has the values `key_values`.
fn build_target(
    list: &Element,
    key_values: &[[f64; 3]],
    points: &[u32],
    normals: &[u32],
) -> MorphTarget {
    let compute_deltas = |rest: &[[f64; 3]], key_values: &[[f64; 3]], indices: &[u32]| {
        let delta = |&index: &u32| {
            let from = DVec3::from(rest.get(index as usize).copied().unwrap_or_default());
            let to = key_values.get(index as usize).map_or(from, |&to| to.into());
            (to - from).as_vec3().to_array()
        };
        indices.iter().map(delta).collect()
    };
    let mut target = MorphTarget::default();
    match &*list.kind {
        "Normal" => target.normals = compute_deltas(list.tuples("vector"), key_values, normals),
        "Coordinate" => target.positions = compute_deltas(list.tuples("point"), key_values, points),
        _ => {
            let rest = extrusion::spine(list);
            let spines = [rest, &key_values[..key_values.len().min(rest.len())]];
            let [rest, key_values] = spines.map(|spine| extrusion::sweep(list, spine));
            target.positions = compute_deltas(&rest, &key_values, points);
        }
    }
    target
}
