//! Converts glTF animations.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use scene_graph::{Animation, Channel, Interpolation, NodeId, Track};

use super::data::get_item;
use super::{Builder, schema};
use crate::error::Result;

impl Builder<'_> {
    /// Adds the animations to the scene. Each plays unless an earlier playing animation targets one
    /// of its channels. `shapes` lists the shape nodes of each glTF node.
    pub(super) fn add_animations(&mut self, shapes: &[Vec<NodeId>]) -> Result<()> {
        let mut animated_channels = FxHashSet::default();
        for source in &self.root.animations {
            let mut animation = Animation::looping(self.build_tracks(source, shapes)?);
            animation.name.clone_from(&source.name);
            let channels = animation.tracks.iter().map(|track| (track.node, track.channel));
            if channels.clone().any(|channel| animated_channels.contains(&channel)) {
                animation.playback = None;
            } else {
                animated_channels.extend(channels);
            }
            self.model.scene.add_animation(animation)?;
        }
        Ok(())
    }

    fn build_tracks(
        &mut self,
        source: &schema::Animation,
        shapes: &[Vec<NodeId>],
    ) -> Result<Vec<Track>> {
        let mut tracks = Vec::new();
        for schema::Channel { sampler, target } in &source.channels {
            let Some(index) = target.node else { continue };
            let node = *get_item(&self.node_ids, index, "node")?;
            let node = node.as_slice();
            let (channel, nodes) = match &*target.path {
                "translation" => (Channel::Translation, node),
                "rotation" => (Channel::Rotation, node),
                "scale" => (Channel::Scale, node),
                "weights" => (Channel::Weights, &shapes[index][..]),
                path => {
                    self.reader.skip(format!("the animation of {path}"));
                    continue;
                }
            };
            let keys = get_item(&source.samplers, *sampler, "sampler")?;
            let interpolation = match &*keys.interpolation {
                "STEP" => Interpolation::Step,
                "CUBICSPLINE" => Interpolation::Cubic,
                _ => Interpolation::Linear,
            };
            let (times, values) =
                (self.read_keyframes(keys.input)?, self.read_keyframes(keys.output)?);
            let track = Track { node: NodeId::default(), channel, interpolation, times, values };
            if track.is_valid() {
                self.reader.charge_vertices(nodes.len().saturating_mul(track.values.len()))?;
                tracks.extend(nodes.iter().map(|&node| Track { node, ..track.clone() }));
            } else {
                self.reader.skip("keyframes with invalid times or values");
            }
        }
        Ok(tracks)
    }

    fn read_keyframes(&mut self, accessor: usize) -> Result<Arc<[f64]>> {
        let (numbers, _) = self.data.read_accessor::<f32>(accessor, self.reader)?;
        Ok(numbers.into_iter().map(f64::from).collect())
    }
}
