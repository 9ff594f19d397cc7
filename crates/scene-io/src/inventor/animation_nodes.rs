//! Converts `Rotor`, `Shuttle`, `Pendulum` and `Blinker` nodes to animations.

use std::f64::consts::TAU;

use geo_math::Vector;
use geo_math::glam::DVec3;
use scene_graph::{Animation, Channel, Interpolation, Motion, NodeId, Track};

use super::{Builder, InsertionPoint, create_named_node, local_transform};
use crate::error::Result;
use crate::syntax::Element;

impl Builder<'_> {
    pub(super) fn add_rotor(
        &mut self,
        element: &Element,
        insertion: &mut InsertionPoint,
    ) -> Result<()> {
        let [x, y, z, _] = element.tuple("rotation", [0.0; 4]);
        let angular_velocity =
            DVec3::new(x, y, z).normalize_or(DVec3::Z) * TAU * element.number("speed", 1.0);
        let mut node = create_named_node(element);
        node.motion = element.flag("on", true).then_some(Motion::angular(Vector(angular_velocity)));
        self.enter_animated(insertion, local_transform(element), node).map(drop)
    }

    /// Adds a `Shuttle` or a `Pendulum`.
    pub(super) fn add_oscillator(
        &mut self,
        element: &Element,
        insertion: &mut InsertionPoint,
    ) -> Result<()> {
        let node =
            self.enter_animated(insertion, local_transform(element), create_named_node(element))?;
        let (channel, values) = if &*element.kind == "Shuttle" {
            let ends = ["translation0", "translation1", "translation0"];
            (Channel::Translation, ends.map(|end| element.tuple(end, [0.0; 3])).concat())
        } else {
            let ends = ["rotation0", "rotation1", "rotation0"];
            (Channel::Rotation, ends.map(|end| element.rotation(end).to_array()).concat())
        };
        self.add_loop(
            element,
            node,
            (channel, Interpolation::EaseInOut),
            vec![0.0, 0.5, 1.0],
            values,
        )
    }

    /// Animates the selection of a `Blinker`. A single child toggles on and off.
    pub(super) fn animate_blinker(&mut self, element: &Element, switch: NodeId) -> Result<()> {
        let count = element.children.len().max(2);
        let keys = (0..=count).map(|index| (index as f64 / count as f64, (index % count) as f64));
        let (fractions, choices) = keys.unzip();
        self.add_loop(
            element,
            switch,
            (Channel::ActiveChild, Interpolation::Step),
            fractions,
            choices,
        )
    }

    /// Adds a looping animation with keyframes at `fractions` of a cycle. The element's `speed` is
    /// in cycles per second.
    fn add_loop(
        &mut self,
        element: &Element,
        node: NodeId,
        (channel, interpolation): (Channel, Interpolation),
        fractions: Vec<f64>,
        values: Vec<f64>,
    ) -> Result<()> {
        let duration = element.number("speed", 1.0).abs().recip();
        if duration.is_finite() && element.flag("on", true) {
            let times = fractions.iter().map(|fraction| fraction * duration).collect();
            let track = Track { node, channel, interpolation, times, values: values.into() };
            self.model.scene.add_animation(Animation {
                name: create_named_node(element).name,
                duration,
                ..Animation::looping(vec![track])
            })?;
        }
        Ok(())
    }
}
