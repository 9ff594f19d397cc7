//! Reads glTF 2 and GLB.

mod animations;
mod data;
mod lights;
mod materials;
mod meshes;
mod schema;

use geo_math::glam::{DAffine3, DMat4, DQuat, DVec3, Mat4};
use geo_math::{Angle, SeaLevel};
use rustc_hash::FxHashSet;
use scene_graph::{Camera, Node, NodeId, NodeShape, Pose, Skin};

use crate::Model;
use crate::error::{Result, invalid};
use crate::link::Link;
use crate::reader::{Reader, check_limit};
use data::{Data, get_item};
use schema::Root;

const EXTENSIONS: &[&str] = &[
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub(crate) fn read(bytes: &[u8], reader: &mut Reader, model: &mut Model) -> Result<()> {
    let (json, binary_chunk) = data::split_chunks(bytes)?;
    let root = &schema::parse(json)?;
    let is_unknown = |name: &&String| !EXTENSIONS.contains(&name.as_str());
    if let Some(name) = root.extensions_required.iter().find(is_unknown) {
        let name = name.escape_debug();
        return Err(invalid(format!(
            "required extension {name} is unsupported; export without it"
        )));
    }
    for name in root.extensions_used.iter().filter(is_unknown) {
        reader.skip(format!("the extension {name}"));
    }
    // An image that no material references is still a source file.
    let image_uris = root.images.iter().filter_map(|image| image.uri.as_deref());
    for uri in image_uris.filter(|uri| !uri.starts_with("data:")) {
        if let Ok(Link::File(path)) = reader.resolve(uri, reader.base_directory.as_deref()) {
            reader.source_files.insert(path);
        }
    }
    let data = Data::load(root, binary_chunk, reader)?;
    let channels = root.animations.iter().flat_map(|animation| &animation.channels);
    let scale_channels = channels.filter(|channel| channel.target.path == "scale");
    let scaled_nodes = scale_channels.filter_map(|channel| channel.target.node).collect();
    let node_ids = vec![None; root.nodes.len()];
    let mut builder = Builder { root, data, reader, model, node_ids, scaled_nodes };
    builder.add_nodes()?;
    let shapes = builder.add_shapes()?;
    builder.add_lights()?;
    builder.add_animations(&shapes)
}

struct Builder<'a> {
    root: &'a Root,
    data: Data<'a>,
    reader: &'a mut Reader,
    model: &'a mut Model,
    /// The scene node of each glTF node, or `None` if it is not in the scene.
    node_ids: Vec<Option<NodeId>>,
    /// The indices of the file's nodes whose scale is animated.
    scaled_nodes: FxHashSet<usize>,
}

impl Builder<'_> {
    fn add_nodes(&mut self) -> Result<()> {
        let root = self.root;
        check_limit(root.nodes.len(), self.reader.options.limits.nodes, "nodes")?;
        let root_indices = if root.scenes.is_empty() {
            let children = FxHashSet::from_iter(root.nodes.iter().flat_map(|node| &node.children));
            (0..root.nodes.len()).filter(|index| !children.contains(index)).collect()
        } else {
            get_item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone()
        };
        if root.scenes.len() > 1 {
            self.reader.skip("scenes other than the default");
        }
        let mut pending =
            Vec::from_iter(root_indices.into_iter().rev().map(|index| (index, self.model.root)));
        let mut cameras = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            let source = get_item(&root.nodes, index, "node")?;
            let node = source.name.as_ref().map_or_default(Node::named);
            let scene = &mut self.model.scene;
            let id = scene.add(Some(parent), node)?;
            match source.matrix.as_ref().map(DMat4::from_cols_array) {
                Some(matrix) => scene.set_transform(id, DAffine3::from_mat4(matrix))?,
                None => scene.set_pose(id, read_pose(source))?,
            }
            if self.node_ids[index].replace(id).is_some() {
                return Err(invalid(format!("node {index} has two parents or is part of a cycle")));
            }
            cameras.extend(source.camera.map(|camera| (camera, id)));
            pending.extend(source.children.iter().rev().map(|&child| (child, id)));
        }
        self.add_cameras(cameras)
    }

    /// Adds the shapes to the scene. Returns the shape nodes of each glTF node.
    fn add_shapes(&mut self) -> Result<Vec<Vec<NodeId>>> {
        let (root, converted_materials) =
            (self.root, materials::convert_materials(self.root, &self.data, self.reader)?);
        let mut meshes: Vec<Option<Vec<NodeShape>>> = vec![None; root.meshes.len()];
        let mut shape_ids = vec![Vec::new(); root.nodes.len()];
        if !root.skins.is_empty() {
            self.model.scene.update(&SeaLevel::default());
        }
        for (index, source) in root.nodes.iter().enumerate() {
            let (Some(parent), Some(mesh_index)) = (self.node_ids[index], source.mesh) else {
                continue;
            };
            let mesh = get_item(&root.meshes, mesh_index, "mesh")?;
            if meshes[mesh_index].is_none() {
                let shapes = mesh.primitives.iter().map(|primitive| {
                    meshes::convert_primitive(
                        primitive,
                        &converted_materials,
                        &self.data,
                        self.reader,
                    )
                });
                meshes[mesh_index] =
                    Some(shapes.filter_map(Result::transpose).collect::<Result<_>>()?);
            }
            let joints = source.skin.map(|skin| self.read_joints(skin)).transpose()?.flatten();
            for mut shape in meshes[mesh_index].iter().flatten().cloned() {
                self.reader.charge_vertices(shape.geometry.to_mesh().indices().len())?;
                check_limit(
                    self.model.scene.ids().len(),
                    self.reader.options.limits.nodes,
                    "nodes",
                )?;
                shape.names.extend(mesh.name.as_deref().map(Into::into));
                if let Some(morph) = &mut shape.morph {
                    morph.weights.clone_from(source.weights.as_ref().unwrap_or(&mesh.weights));
                }
                let skinned = shape.skin.take().zip(joints.as_deref());
                shape.skin =
                    skinned.map(|(skin, joints)| self.bind_skin(*skin, joints)).transpose()?;
                let is_detached = shape.skin.is_some() && self.may_be_singular(index, parent)?;
                let parent = if is_detached { self.model.root } else { parent };
                let mut node = Node::default();
                node.shape = Some(shape);
                shape_ids[index].push(self.model.scene.add(Some(parent), node)?);
            }
        }
        Ok(shape_ids)
    }

    /// Returns `true` if the world transform of the file's node `index`, which is `id` in the scene,
    /// has no inverse, or if its scale is animated. A skin cancels that transform with its inverse.
    fn may_be_singular(&self, index: usize, id: NodeId) -> Result<bool> {
        Ok(self.scaled_nodes.contains(&index)
            || !self.model.scene.world_transform(id)?.inverse().is_finite())
    }

    /// Returns the joint nodes and inverse bind matrices of skin `index`, or `None` if a joint is
    /// not in the scene.
    fn read_joints(&mut self, index: usize) -> Result<Option<Vec<(NodeId, DAffine3)>>> {
        let skin = get_item(&self.root.skins, index, "skin")?;
        let inverse_binds = self.data.read_tuples(skin.inverse_bind_matrices, self.reader)?;
        let mut joints = Vec::new();
        for (slot, &joint) in skin.joints.iter().enumerate() {
            let inverse_bind = match skin.inverse_bind_matrices {
                Some(_) => {
                    Mat4::from_cols_array(get_item(&inverse_binds, slot, "inverse bind matrix")?)
                }
                None => Mat4::IDENTITY,
            };
            let Some(joint) = *get_item(&self.node_ids, joint, "node")? else {
                self.reader.skip("a skin whose joints are not in the scene");
                return Ok(None);
            };
            joints.push((joint, DAffine3::from_mat4(inverse_bind.as_dmat4())));
        }
        Ok(Some(joints))
    }

    fn bind_skin(&mut self, skin: Skin, joints: &[(NodeId, DAffine3)]) -> Result<Box<Skin>> {
        self.reader.charge_bytes(size_of_val(joints) as u64)?;
        self.reader.charge_vertices(skin.influences.len())?;
        let used = skin.influences.iter().flat_map(|(joints, weights)| joints.iter().zip(weights));
        if let Some(&last) = used.filter(|pair| *pair.1 > 0.0).map(|pair| pair.0).max() {
            get_item(joints, last.into(), "joint")?;
        }
        Ok(Skin { joints: joints.to_vec(), ..skin }.into())
    }

    /// Attaches each glTF camera to its node. The node's scale does not affect the projection.
    fn add_cameras(&mut self, camera_nodes: Vec<(usize, NodeId)>) -> Result<()> {
        let scene = &mut self.model.scene;
        if !camera_nodes.is_empty() {
            scene.update(&SeaLevel::default());
        }
        for (index, id) in camera_nodes {
            let source = get_item(&self.root.cameras, index, "camera")?;
            let unit = scene.world_transform(id)?.matrix3.y_axis.length();
            let camera = match (&source.orthographic, &source.perspective) {
                (Some(projection), _) => Camera::Orthographic {
                    height: 2.0 * projection.ymag.abs() / unit,
                    far: projection.zfar / unit,
                },
                (_, Some(projection)) => {
                    Camera::Perspective { fov: Angle::from_radians(projection.yfov) }
                }
                _ => return Err(invalid(format!("camera {index} has no projection"))),
            };
            scene.edit(id, |node| node.camera = Some(camera))?;
            self.model.viewpoints.push(id);
        }
        Ok(())
    }
}

fn read_pose(node: &schema::Node) -> Pose {
    let rotation =
        node.rotation.map(DQuat::from_array).filter(|quaternion| quaternion.length() > 0.0);
    Pose {
        translation: node.translation.into(),
        rotation: rotation.unwrap_or_default().normalize(),
        scale: node.scale.map_or(DVec3::ONE, DVec3::from),
        ..Pose::default()
    }
}
