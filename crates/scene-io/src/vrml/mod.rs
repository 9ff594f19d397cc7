//! Converts VRML97 nodes to a scene.

mod extrusion;
mod geometry;
mod keyframes;
mod morphs;
mod routes;
mod shapes;

use std::f64::consts::FRAC_PI_4;

use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Angle, Color, Point, SeaLevel, Vector};
use scene_graph::{
    Binder, Camera, ChildSelection, Fog, Light, LightKind, Node, NodeId, mean_scale,
};

use crate::Model;
use crate::error::Result;
use crate::reader::Reader;
use crate::syntax::{Document, Element, Id};
use crate::{mesh_builder, properties};
use routes::RouteTable;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader, model: &mut Model) -> Result<()> {
    let document = &Document::parse(bytes, model.format, reader)?;
    let (routes, root) = (RouteTable::new(document), model.root);
    let cache = Default::default();
    let mut builder =
        Builder { document, reader, model, routes, cache, has_headlight: None, inline_depth: 0 };
    for &id in &document.roots {
        builder.visit(id, root)?;
    }
    // A disabled headlight is added with zero intensity, since a scene without lights gets a
    // default one.
    let intensity = if builder.has_headlight == Some(false) { 0.0 } else { 1.0 };
    let headlight = Node::default().with_light(Light::new(LightKind::Headlight, [intensity; 3]));
    builder.model.scene.add(Some(root), headlight)?;
    builder.routes.animate(builder.reader, &mut builder.model.scene)
}

struct Builder<'a> {
    document: &'a Document,
    reader: &'a mut Reader,
    model: &'a mut Model,
    routes: RouteTable<'a>,
    cache: shapes::InstanceCache,
    has_headlight: Option<bool>,
    /// The number of `Inline` ancestors of the current node.
    inline_depth: usize,
}

impl Builder<'_> {
    /// Adds exactly one child to `parent`, so that the child indices of a switch stay valid.
    fn visit(&mut self, source_id: Id, parent: NodeId) -> Result<()> {
        let (id, element) = self.document.resolve(source_id);
        let name = self.document.elements[source_id].name.as_deref().or(element.name.as_deref());
        let had_fog = self.model.scene.get(self.model.root)?.fog.is_some();
        let node_id = self.add(element, name.map_or_default(Node::named), parent)?;
        let is_bound_fog = !had_fog && self.model.scene.get(self.model.root)?.fog.is_some();
        self.routes.register_node(id, if is_bound_fog { self.model.root } else { node_id });
        let inline = usize::from(&*element.kind == "Inline");
        self.inline_depth += inline;
        let is_group = matches!(
            &*element.kind,
            "Transform" | "Group" | "Anchor" | "Billboard" | "Collision" | "Switch" | "LOD"
        );
        let fields = ["children", "choice", "level"].into_iter().filter(|_| is_group);
        for &child in fields.flat_map(|field| element.elements(field)).chain(&element.children) {
            self.visit(child, node_id)?;
        }
        self.inline_depth -= inline;
        Ok(())
    }

    fn add(&mut self, element: &Element, mut node: Node, parent: NodeId) -> Result<NodeId> {
        let (mut transform, root) = (DAffine3::IDENTITY, self.model.root);
        match &*element.kind {
            "Transform" => {
                let node_id = self.model.scene.add(Some(parent), node)?;
                self.model.scene.set_pose(node_id, properties::read_pose(element, "scale"))?;
                return Ok(node_id);
            }
            "Shape" => return self.add_shape(element, node, parent),
            "Switch" => {
                let choice = element.number("whichChoice", -1.0);
                node.children = ChildSelection::One((choice >= 0.0).then_some(choice as usize));
            }
            "LOD" => {
                let center = Point(element.vector("center", DVec3::ZERO));
                node.children = ChildSelection::ByDistance {
                    center,
                    ranges: element.numbers("range").to_vec(),
                };
            }
            "Billboard" => {
                let axis = element.vector("axisOfRotation", DVec3::Y).try_normalize().map(Vector);
                node.binder = Some(axis.map_or(Binder::FaceViewer, Binder::FaceViewerAbout));
            }
            "DirectionalLight" | "PointLight" | "SpotLight" => {
                if let Some((mut light, light_transform)) =
                    properties::read_light(element, DVec3::ZERO)
                {
                    if light.kind != LightKind::Directional {
                        (light.scope, light.range) = (Some(root), element.number("radius", 100.0));
                        light.attenuation = element.tuple("attenuation", light.attenuation);
                    }
                    (node.light, transform) = (Some(light), light_transform);
                }
            }
            "Viewpoint" => {
                let fov = Angle::from_radians(element.number("fieldOfView", FRAC_PI_4));
                node.name = node.name.or(element.word("description").map(String::from));
                node.camera = Some(Camera::Fitted { fov });
                let position = element.vector("position", DVec3::Z * 10.0);
                transform =
                    DAffine3::from_rotation_translation(element.rotation("orientation"), position);
            }
            "Group" | "Anchor" | "Collision" | "Inline" | "WorldInfo" | "TimeSensor" | "" => {}
            kind if kind.ends_with("Interpolator") => {}
            _ => self.apply_bindable(element, parent)?,
        }
        let is_camera = node.camera.is_some();
        let node_id = self.model.scene.add_at(Some(parent), transform, node)?;
        self.model.viewpoints.extend(is_camera.then_some(node_id));
        if let Some(light) = self.model.scene.get(node_id)?.light
            && let intensity @ 1e-6.. = element.number("ambientIntensity", 0.0) as f32
        {
            let color = element.color("color", 1.0).map(|channel| channel * intensity);
            let ambient_light = Light {
                kind: LightKind::Ambient,
                color,
                scope: light.scope.or(Some(parent)),
                ..light
            };
            self.model.scene.add(Some(node_id), Node::default().with_light(ambient_light))?;
        }
        Ok(node_id)
    }

    /// Applies a bindable node, or records an unsupported node as skipped. The first bindable node
    /// of each type in the main file takes effect.
    fn apply_bindable(&mut self, element: &Element, parent: NodeId) -> Result<()> {
        match &*element.kind {
            "NavigationInfo" | "Background" | "Fog" if self.inline_depth > 0 => {}
            "NavigationInfo" => {
                _ = self.has_headlight.get_or_insert(element.flag("headlight", true))
            }
            "Background" => {
                let sky = Color::from(mesh_builder::rgba(element.tuple("skyColor", [0.0; 3]), 1.0));
                self.model.background.get_or_insert(sky);
                if element
                    .fields
                    .iter()
                    .any(|(name, _)| name.ends_with("Url") || name.ends_with("Angle"))
                {
                    self.reader.skip("a Background's gradient and images");
                }
            }
            "Fog" => {
                let transform =
                    self.model.scene.world_transform_at(parent, 0.0, &SeaLevel::default())?;
                let visibility = element.number("visibilityRange", 0.0) * mean_scale(&transform);
                let color = element.color("color", 1.0);
                let fog = Fog {
                    color,
                    visibility,
                    is_exponential: element.word("fogType") == Some("EXPONENTIAL"),
                };
                self.model.scene.edit(self.model.root, |root| _ = root.fog.get_or_insert(fog))?;
            }
            "Script" => self.reader.skip("Script nodes, which are never run"),
            kind => self.reader.skip(format!("{kind} nodes")),
        }
        Ok(())
    }
}
