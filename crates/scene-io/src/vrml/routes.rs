//! Converts routes from time sensors through interpolators to animations.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use scene_graph::{Animation, Channel, Interpolation, NodeId, Playback, Scene, Topology, Track};

use super::keyframes;
use crate::error::Result;
use crate::reader::Reader;
use crate::syntax::{Document, Element, Id, Name, Port};

/// A route from a time sensor to an animated field.
#[derive(Clone)]
pub(super) struct Route {
    sensor: Id,
    /// An intermediate interpolator whose output is the input fraction of `interpolator`.
    timing: Option<Id>,
    /// The source of the field's values: the sensor itself if its fraction is routed directly.
    pub(super) interpolator: Id,
    pub(super) field: Name,
}

/// Each route that morphs a shape, with the index of its first morph target.
pub(super) type MorphRoutes = Vec<(Route, usize)>;

pub(super) fn is_morph_field(kind: &str, field: &str) -> bool {
    matches!((kind, field), ("Coordinate", "point") | ("Normal", "vector") | ("Extrusion", "spine"))
}

pub(super) struct RouteTable<'a> {
    pub(super) document: &'a Document,
    /// The routes and the scene nodes of each animated element.
    driven: BTreeMap<Id, (Vec<Route>, Vec<NodeId>)>,
    morphed: Vec<(NodeId, MorphRoutes)>,
    /// The material channels that vertex colours or a texture override, which are not animated.
    pub(super) overridden_channels: FxHashSet<(NodeId, Channel)>,
}

impl<'a> RouteTable<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        let mut edges = FxHashMap::<Port, Vec<Port>>::default();
        let mut connect =
            |from: &Port, to: &Port| edges.entry(from.clone()).or_default().push(to.clone());
        document.routes.iter().for_each(|[from, to]| connect(from, to));
        for (id, element) in
            document.elements.iter().enumerate().filter(|_| !document.routes.is_empty())
        {
            for (outer, inner) in &element.ports {
                connect(&(id, outer.clone()), inner);
                connect(inner, &(id, outer.clone()));
            }
        }
        let kind = |id: Id| &*document.elements[id].kind;
        let find_reachable = |start: Port| {
            let (mut pending, mut reached) = (vec![start], BTreeSet::new());
            while let Some(port) = pending.pop() {
                pending.extend(
                    edges
                        .get(&port)
                        .into_iter()
                        .flatten()
                        .filter(|&next| reached.insert(next.clone()))
                        .cloned(),
                );
            }
            reached.into_iter().filter(|(id, _)| !kind(*id).is_empty())
        };
        let mut driven = BTreeMap::<_, (Vec<_>, _)>::new();
        for sensor in (0..document.elements.len()).filter(|&id| kind(id) == "TimeSensor") {
            let mut sources = vec![(None, sensor)];
            while let Some((timing, interpolator)) = sources.pop() {
                let output = if interpolator == sensor { "fraction" } else { "value" };
                let ends = find_reachable((interpolator, output.into()));
                for (target, field) in ends.filter(|port| port.0 != interpolator) {
                    if kind(target).ends_with("Interpolator")
                        && &*field == "fraction"
                        && timing.is_none()
                    {
                        sources.push(((interpolator != sensor).then_some(interpolator), target));
                    } else {
                        driven.entry(target).or_default().0.push(Route {
                            sensor,
                            timing,
                            interpolator,
                            field,
                        });
                    }
                }
            }
        }
        Self { document, driven, morphed: Vec::new(), overridden_channels: FxHashSet::default() }
    }

    /// Records that `node` was created from the element `id`.
    pub(super) fn register_node(&mut self, id: Id, node: NodeId) {
        if let Some((_, nodes)) = self.driven.get_mut(&id) {
            nodes.push(node);
        }
    }

    pub(super) fn register_morph(&mut self, morph_routes: MorphRoutes, node: NodeId) {
        self.morphed.extend((!morph_routes.is_empty()).then_some((node, morph_routes)));
    }

    pub(super) fn get_routes(&self, id: Id) -> &[Route] {
        self.driven.get(&id).map_or(&[], |(routes, _)| routes)
    }

    pub(super) fn is_driven(&self, id: Id) -> bool {
        self.driven.contains_key(&id)
    }

    /// Builds a track with a placeholder node. Returns `None` if its keyframes are invalid.
    fn build_track(
        &self,
        route: &Route,
        (channel, values): (Channel, Vec<f64>),
        reader: &mut Reader,
    ) -> Result<Option<Track>> {
        let elements = &self.document.elements;
        let (interpolator, cycle) =
            (&elements[route.interpolator], cycle_interval(&elements[route.sensor]));
        let is_color = &*interpolator.kind == "ColorInterpolator";
        let mut track = Some(Track {
            node: NodeId::default(),
            channel,
            interpolation: if is_color { Interpolation::Hue } else { Interpolation::Linear },
            times: get_keyframes(interpolator)[0].iter().map(|key| key * cycle).collect(),
            values: values.into(),
        });
        if let Some([times, fractions]) =
            route.timing.map(|timing| get_keyframes(&elements[timing]))
        {
            reader.charge_vertices(
                times.len().saturating_mul(get_keyframes(interpolator)[0].len()),
            )?;
            let timing = times.iter().zip(fractions).map(|(time, to)| [time * cycle, to * cycle]);
            track = track
                .filter(Track::is_valid)
                .and_then(|track| track.retime(&Vec::from_iter(timing)));
        }
        let track = track.filter(Track::is_valid);
        if track.is_none() {
            reader.skip(format!("a {} whose keys and values do not match", interpolator.kind));
        }
        Ok(track)
    }

    /// Adds one animation per time sensor, named after the sensor.
    pub(super) fn animate(&self, reader: &mut Reader, scene: &mut Scene) -> Result<()> {
        let (elements, mut tracks) = (&self.document.elements, BTreeMap::<Id, Vec<Track>>::new());
        let mut add = |route: &Route,
                       keyframes_by_channel,
                       nodes: &[NodeId],
                       reader: &mut Reader|
         -> Result<()> {
            let Some(track) = self.build_track(route, keyframes_by_channel, reader)? else {
                return Ok(());
            };
            reader.charge_vertices(nodes.len().saturating_mul(track.values.len() + 64))?;
            let is_animated =
                |&&node: &&NodeId| !self.overridden_channels.contains(&(node, track.channel));
            let copies = nodes.iter().filter(is_animated).map(|&node| {
                // Lines and points render their emissive colour as the base colour.
                let is_emissive_line =
                    track.channel == Channel::Emissive && !has_faces(scene, node);
                Track {
                    node,
                    channel: if is_emissive_line { Channel::Color } else { track.channel },
                    ..track.clone()
                }
            });
            tracks.entry(route.sensor).or_default().extend(copies);
            Ok(())
        };
        for (&id, (routes, nodes)) in &self.driven {
            let target = &elements[id];
            for route in routes.iter().filter(|route| !is_morph_field(&target.kind, &route.field)) {
                let [times, values] = get_keyframes(&elements[route.interpolator]);
                match keyframes::convert_keyframes(target, &route.field, times.len(), values) {
                    Some(keyframes_by_channel) => add(route, keyframes_by_channel, nodes, reader)?,
                    None => {
                        reader.skip(format!("the animation of {}.{}", target.kind, route.field))
                    }
                }
            }
        }
        for (node, morph_routes) in &self.morphed {
            for (route, first) in morph_routes {
                let targets =
                    (*first..).take(get_keyframes(&elements[route.interpolator])[0].len());
                add(
                    route,
                    (Channel::Target, targets.map(|index| index as f64).collect()),
                    &[*node],
                    reader,
                )?;
            }
        }
        for (id, tracks) in tracks.into_iter().filter(|(_, tracks)| !tracks.is_empty()) {
            let sensor = &elements[id];
            let (name, playback) =
                (sensor.name.as_deref().map(String::from), initial_playback(sensor));
            scene.add_animation(Animation {
                name,
                duration: cycle_interval(sensor),
                tracks,
                playback,
            })?;
        }
        for [(from, event), _] in &self.document.routes {
            if &*elements[*from].kind == "TimeSensor" && &**event != "fraction" {
                reader.skip(format!("routes from TimeSensor.{event}"));
            }
        }
        Ok(())
    }
}

/// Returns the initial playback of `sensor`. Its times are absolute and in the past, so it runs
/// only if it loops and was never stopped. `startTime` determines the phase.
fn initial_playback(sensor: &Element) -> Option<Playback> {
    let [start, stop] = ["startTime", "stopTime"].map(|field| sensor.number(field, 0.0));
    let runs = sensor.flag("enabled", true) && sensor.flag("loop", false) && stop <= start;
    (runs && cycle_interval(sensor) > 0.0)
        .then(|| Playback::looping(-(-start).rem_euclid(cycle_interval(sensor))))
}

fn cycle_interval(sensor: &Element) -> f64 {
    sensor.number("cycleInterval", 1.0)
}

/// Returns the keys and values of `interpolator`. A time sensor acts as the identity interpolator.
fn get_keyframes(interpolator: &Element) -> [&[f64]; 2] {
    match &*interpolator.kind {
        "TimeSensor" => [&[0.0, 1.0]; 2],
        _ => ["key", "keyValue"].map(|field| interpolator.numbers(field)),
    }
}

fn has_faces(scene: &Scene, node: NodeId) -> bool {
    let shape = scene.get(node).ok().and_then(|node| node.shape.as_ref());
    shape.is_some_and(|shape| shape.geometry.shared_mesh().0.topology() == Topology::Triangles)
}
