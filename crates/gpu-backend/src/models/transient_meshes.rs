//! Transient meshes, which are valid for one view. They are uploaded in one write that replaces
//! those of the previous view.

use std::sync::Arc;

use draw_list::{ModelDraw, ModelMesh};

use crate::Gpu;
use crate::meshes::{MeshCache, MeshHandle};

#[derive(Default)]
pub(super) struct TransientMeshes {
    /// The most recently uploaded meshes, each with the index of its draw.
    uploaded: Vec<(usize, Arc<ModelMesh>)>,
    /// The handle of each uploaded mesh. Empty if together they exceeded the maximum buffer size.
    handles: Vec<MeshHandle>,
}

impl TransientMeshes {
    /// Uploads the transient meshes of `models`, unless they equal the previous upload.
    pub(super) fn upload(&mut self, gpu: &Gpu, meshes: &mut MeshCache, models: &[ModelDraw]) {
        let all = models.iter().map(|model| &model.mesh).enumerate();
        let requested = all.filter(|(_, mesh)| mesh.is_transient());
        let uploaded =
            self.uploaded.iter().map(|(draw_index, mesh)| (*draw_index, Arc::as_ptr(mesh)));
        if uploaded.eq(requested.clone().map(|(draw_index, mesh)| (draw_index, Arc::as_ptr(mesh))))
        {
            return;
        }
        self.uploaded.clear();
        self.uploaded.extend(requested.map(|(draw_index, mesh)| (draw_index, Arc::clone(mesh))));
        self.handles.clear();
        let geometry = self.uploaded.iter().map(|(_, mesh)| (mesh.vertices(), mesh.indices()));
        meshes.upload_transient(gpu, geometry, &mut self.handles);
    }

    pub(super) fn get_mesh(&self, draw_index: usize) -> Option<MeshHandle> {
        self.handles
            .get(self.uploaded.binary_search_by_key(&draw_index, |uploaded| uploaded.0).ok()?)
            .cloned()
    }
}
