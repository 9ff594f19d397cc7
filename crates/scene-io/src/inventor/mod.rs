//! Converts Inventor and VRML 1.0 nodes to a scene. Each node modifies a traversal state that later
//! nodes inherit.

mod animation_nodes;
mod shapes;
mod state;
mod vertex_set;

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use geo_math::glam::{DAffine3, DMat4, DQuat, DVec3};
use geo_math::{Angle, Point};
use rustc_hash::FxHashMap;
use scene_graph::{
    Camera, ChildSelection, Light, LightKind, Material, Node, NodeId, NodeShape, mean_scale,
};

use crate::error::Result;
use crate::reader::{Reader, check_limit};
use crate::syntax::{Document, Element, Id, is_before_2_1};
use crate::{Model, ModelFormat, properties};
use state::{Properties, strip_name_suffix};

pub(crate) fn read(bytes: &[u8], reader: &mut Reader, model: &mut Model) -> Result<()> {
    let document = &Document::parse(bytes, model.format, reader)?;
    let headlight = Node::default().with_light(Light::new(LightKind::Headlight, [1.0; 3]));
    model.scene.add(Some(model.root), headlight)?;
    let insertion = InsertionPoint { parent: model.root, transform: DAffine3::IDENTITY, unit: 1.0 };
    let mut state =
        State { insertion, properties: Properties::default(), choice: -1.0, light_scope: None };
    let crease = if is_before_2_1(bytes) { 0.5 } else { 0.0 };
    let has_unscoped_light = find_unscoped_lights(document);
    let (shapes, materials) = Default::default();
    Builder {
        document,
        reader,
        model,
        shapes,
        materials,
        has_unscoped_light,
        crease,
        visit_count: 0,
    }
    .visit_all(&document.roots, &mut state)
}

/// The parent and relative transform of the next scene node.
#[derive(Clone, Copy)]
struct InsertionPoint {
    parent: NodeId,
    transform: DAffine3,
    /// The length of one unit of the parent, in model units.
    unit: f64,
}

impl InsertionPoint {
    fn local_unit(&self) -> f64 {
        self.unit * mean_scale(&self.transform)
    }
}

#[derive(Clone, Copy)]
struct State {
    insertion: InsertionPoint,
    properties: Properties,
    /// The `whichChild` value of the last switch, which a later switch may inherit.
    choice: f64,
    /// Inside a `TransformSeparator`, the scope for its lights: a group that also contains the
    /// following nodes.
    light_scope: Option<NodeId>,
}

struct Builder<'a> {
    document: &'a Document,
    reader: &'a mut Reader,
    model: &'a mut Model,
    /// The cache of shapes, each with the origin of its mesh.
    shapes: FxHashMap<(Id, Properties), Option<(NodeShape, DVec3)>>,
    materials: FxHashMap<(Properties, bool), Arc<Material>>,
    has_unscoped_light: Vec<bool>,
    /// The crease angle to use if `ShapeHints` specifies none, in radians.
    crease: f64,
    visit_count: usize,
}

/// Returns `true` if groups of type `kind` restore the traversal state on exit.
fn is_separator(kind: &str) -> bool {
    matches!(
        kind,
        "Separator"
            | "Annotation"
            | "Selection"
            | "WWWAnchor"
            | "WWWInline"
            | "LocateHighlight"
            | "Array"
            | "MultipleCopy"
    )
}

/// Returns, for each element, whether it is a light or contains one that no separator encloses.
fn find_unscoped_lights(document: &Document) -> Vec<bool> {
    let mut is_unscoped: Vec<bool> = Vec::with_capacity(document.elements.len());
    for Element { kind, children, .. } in &document.elements {
        let contains_light =
            !is_separator(kind) && children.iter().any(|&child| is_unscoped[child]);
        is_unscoped.push(contains_light || kind.ends_with("Light"));
    }
    is_unscoped
}

fn create_named_node(element: &Element) -> Node {
    element.name.as_deref().and_then(strip_name_suffix).map_or_default(Node::named)
}

fn local_transform(element: &Element) -> DAffine3 {
    properties::read_pose(element, "scaleFactor").to_affine()
}

fn to_affine_matrix(numbers: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(numbers))
}

impl Builder<'_> {
    fn visit_all(&mut self, ids: &[Id], state: &mut State) -> Result<()> {
        ids.iter().try_for_each(|&id| self.visit(id, state))
    }

    fn charge_visits(&mut self, visit_count: usize) -> Result<()> {
        self.visit_count = self.visit_count.saturating_add(visit_count);
        check_limit(self.visit_count, self.reader.options.limits.nodes, "nodes")
    }

    fn add(
        &mut self,
        insertion: InsertionPoint,
        transform: DAffine3,
        node: Node,
    ) -> Result<NodeId> {
        Ok(self.model.scene.add_at(
            Some(insertion.parent),
            insertion.transform * transform,
            node,
        )?)
    }

    /// Adds `node` and makes it the parent of subsequent nodes.
    fn enter(&mut self, insertion: &mut InsertionPoint, node: Node) -> Result<NodeId> {
        let parent = self.add(*insertion, DAffine3::IDENTITY, node)?;
        *insertion =
            InsertionPoint { parent, transform: DAffine3::IDENTITY, unit: insertion.local_unit() };
        Ok(parent)
    }

    /// Like `enter`, but `node` has exactly `transform` as its local transform, so that it can be
    /// animated.
    fn enter_animated(
        &mut self,
        insertion: &mut InsertionPoint,
        transform: DAffine3,
        node: Node,
    ) -> Result<NodeId> {
        self.enter(insertion, Node::default())?;
        insertion.transform = transform;
        self.enter(insertion, node)
    }

    fn visit(&mut self, id: Id, outer: &mut State) -> Result<()> {
        self.charge_visits(1)?;
        let element = &self.document.elements[id];
        let mut inner = State { light_scope: None, ..*outer };
        let state = if is_separator(&element.kind) { &mut inner } else { outer };
        if is_separator(&element.kind) && create_named_node(element).name.is_some() {
            self.enter(&mut state.insertion, create_named_node(element))?;
        }
        match &*element.kind {
            "Array" | "MultipleCopy" => self.visit_copies(element, *state),
            "Switch" | "Blinker" | "LOD" | "LevelOfDetail" => self.visit_switch(element, state),
            "TransformSeparator" => {
                let light_scope = state.light_scope;
                if light_scope.is_none() && self.has_unscoped_light[id] {
                    state.light_scope = Some(self.enter(&mut state.insertion, Node::default())?);
                }
                let insertion = state.insertion;
                self.visit_all(&element.children, state)?;
                (state.insertion, state.light_scope) = (insertion, light_scope);
                Ok(())
            }
            kind if is_separator(kind) || matches!(kind, "Group" | "File") => {
                self.visit_all(&element.children, state)
            }
            _ if state.properties.apply(id, element, self.model.format == ModelFormat::Vrml1) => {
                Ok(())
            }
            _ => self.visit_leaf(id, element, state),
        }
    }

    fn visit_copies(&mut self, element: &Element, state: State) -> Result<()> {
        let counts =
            [1, 2, 3].map(|axis| element.number(&format!("numElements{axis}"), 1.0) as usize);
        let total = counts.into_iter().fold(1, usize::saturating_mul);
        self.charge_visits(total)?;
        let origin_fraction = match element.word("origin") {
            Some("CENTER") => 0.5,
            Some("LAST") => 1.0,
            _ => 0.0,
        };
        let grid = (0..total).map(|copy| {
            let cell =
                [copy % counts[0], copy / counts[0] % counts[1], copy / counts[0] / counts[1]];
            let steps = [0, 1, 2].map(|axis| {
                let step = element.vector(&format!("separation{}", axis + 1), DVec3::AXES[axis]);
                step * (cell[axis] as f64 - origin_fraction * (counts[axis] - 1) as f64)
            });
            DAffine3::from_translation(steps.into_iter().sum())
        });
        let matrices = element.tuples("matrix");
        for (copy, transform) in matrices
            .iter()
            .map(to_affine_matrix)
            .chain(grid.filter(|_| matrices.is_empty()))
            .enumerate()
        {
            let mut state = State { choice: copy as f64, ..state };
            state.insertion.transform *= transform;
            self.visit_all(&element.children, &mut state)?;
        }
        Ok(())
    }

    fn visit_switch(&mut self, element: &Element, state: &mut State) -> Result<()> {
        let (children, is_lod) = (&element.children, element.kind.starts_with('L'));
        let (inherit, select_all) = (-2.0, -3.0);
        let choice = if is_lod { 0.0 } else { element.number("whichChild", -1.0) };
        let choice = if choice == inherit && state.choice >= 0.0 {
            state.choice % children.len() as f64
        } else {
            choice
        };
        state.choice = if choice == inherit { state.choice } else { choice };
        if state.choice == select_all {
            return self.visit_all(children, state);
        }
        let selected = (choice >= 0.0).then_some(choice as usize);
        let blinks = &*element.kind == "Blinker" && element.flag("on", true);
        let keeps_state = |&id: &Id| {
            let kind = &*self.document.elements[id].kind;
            is_separator(kind) || shapes::KINDS.contains(&kind) || kind.ends_with("Camera")
        };
        let is_dynamic =
            blinks || &*element.kind == "LOD" || create_named_node(element).name.is_some();
        // If a child modifies the state for later nodes, the selection must be static.
        if !(is_dynamic && (blinks || is_lod || children.iter().all(keeps_state))) {
            return selected
                .and_then(|index| children.get(index))
                .map_or(Ok(()), |&id| self.visit(id, state));
        }
        let rule = match &*element.kind {
            "LOD" => {
                // Inventor's ranges are in world units; the scene's are in the node's local units.
                let unit = state.insertion.local_unit();
                let ranges = element.numbers("range").iter().map(|range| range / unit).collect();
                ChildSelection::ByDistance {
                    center: Point(element.vector("center", DVec3::ZERO)),
                    ranges,
                }
            }
            _ => ChildSelection::One(selected.or(blinks.then_some(0))),
        };
        let mut switch_state = *state;
        let switch = self
            .enter(&mut switch_state.insertion, create_named_node(element).with_children(rule))?;
        for &child in children {
            let mut state = switch_state;
            self.enter(&mut state.insertion, Node::default())?;
            self.visit(child, &mut state)?;
        }
        if blinks { self.animate_blinker(element, switch) } else { Ok(()) }
    }

    fn visit_leaf(&mut self, id: Id, element: &Element, state: &mut State) -> Result<()> {
        let insertion = &mut state.insertion;
        let transform = match &*element.kind {
            "Transform" | "Translation" | "Rotation" | "Scale" => local_transform(element),
            "MatrixTransform" => element.tuples("matrix").first().map_or_default(to_affine_matrix),
            "RotationXYZ" => {
                let axis =
                    ["X", "Y", "Z"].iter().position(|&name| element.word("axis") == Some(name));
                DAffine3::from_quat(DQuat::from_axis_angle(
                    DVec3::AXES[axis.unwrap_or(0)],
                    element.number("angle", 0.0),
                ))
            }
            "Rotor" => return self.add_rotor(element, insertion),
            "Shuttle" | "Pendulum" => return self.add_oscillator(element, insertion),
            _ => return self.visit_object(id, element, state),
        };
        if create_named_node(element).name.is_some() {
            return self.enter_animated(insertion, transform, create_named_node(element)).map(drop);
        }
        insertion.transform *= transform;
        Ok(())
    }

    fn visit_object(&mut self, id: Id, element: &Element, state: &mut State) -> Result<()> {
        let mut node = create_named_node(element);
        match &*element.kind {
            "DirectionalLight" | "PointLight" | "SpotLight" => {
                if let Some((light, transform)) = properties::read_light(element, DVec3::Z) {
                    self.enter(&mut state.insertion, Node::default())?;
                    self.add(
                        state.insertion,
                        transform,
                        node.with_light(Light { scope: state.light_scope, ..light }),
                    )?;
                    if element.number("dropOffRate", 0.0) > 0.0 {
                        self.reader.skip("a SpotLight's dropOffRate");
                    }
                }
            }
            kind @ ("PerspectiveCamera" | "OrthographicCamera") => {
                let position = element.vector("position", DVec3::Z);
                let far =
                    element.number("farDistance", 0.0).max(10.0 * position.length()).max(10.0);
                node.camera = Some(match kind {
                    "OrthographicCamera" => {
                        Camera::Orthographic { height: element.number("height", 2.0), far }
                    }
                    _ => Camera::Fitted {
                        fov: Angle::from_radians(element.number("heightAngle", FRAC_PI_4)),
                    },
                });
                let transform =
                    DAffine3::from_rotation_translation(element.rotation("orientation"), position);
                let camera = self.add(state.insertion, transform, node)?;
                self.model.viewpoints.push(camera);
            }
            kind if shapes::KINDS.contains(&kind) => {
                let key = (id, state.properties);
                if !self.shapes.contains_key(&key) {
                    let shape = self.build_shape(element, state.properties)?;
                    self.shapes.insert(key, shape);
                }
                if let Some((shape, origin)) = self.shapes[&key].clone() {
                    self.reader.charge_vertices(shape.geometry.shared_mesh().0.indices().len())?;
                    node.shape = Some(shape);
                    self.add(state.insertion, DAffine3::from_translation(origin), node)?;
                }
            }
            "Info" | "Label" | "Complexity" | "PickStyle" => {}
            kind => {
                self.reader.skip(format!("{kind} nodes"));
                let fallback = element.elements("alternateRep").iter().chain(&element.children);
                self.visit_all(
                    &Vec::from_iter(fallback.copied()),
                    &mut State { light_scope: None, ..*state },
                )?;
            }
        }
        Ok(())
    }
}
