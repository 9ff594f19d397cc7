//! Animation playback on the scene clock.

use std::sync::Arc;

use geo_math::Angle;
use geo_math::glam::DVec3;
use slotmap::{SecondaryMap, SlotMap};

use crate::track::to_unit_quaternion;
use crate::tree::{ANIMATED, SIMPLE_BOUNDS, index_of};
use crate::{Camera, Channel, ChildSelection, MorphTarget, NodeId, Pose, Scene, SceneError, Track};

slotmap::new_key_type! {
    /// Identifies an animation in a scene.
    pub struct AnimationId;
}

/// A set of tracks that play together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    /// The name that [`Scene::find_animations`] matches.
    pub name: Option<String>,
    /// The duration of one cycle, in seconds.
    pub duration: f64,
    /// The keyframe tracks.
    pub tracks: Vec<Track>,
    /// The playback settings. With `None` the animation is stopped and does not modify its nodes.
    pub playback: Option<Playback>,
}

/// The start time, speed and looping mode of an animation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    /// The scene time at which playback starts. The animation has no effect before then.
    pub start: f64,
    /// Animation seconds per scene second.
    pub speed: f64,
    /// Whether the animation loops; otherwise it holds its final values. At the boundary between
    /// two cycles the final values apply, as in VRML.
    pub repeats: bool,
}

impl Playback {
    /// Plays one cycle from the scene time `start`.
    pub fn once(start: f64) -> Self {
        Self { start, speed: 1.0, repeats: false }
    }

    /// Loops from the scene time `start`.
    pub fn looping(start: f64) -> Self {
        Self { repeats: true, ..Self::once(start) }
    }
}

impl Animation {
    /// Creates an animation that loops from time 0 and lasts until the latest keyframe of `tracks`.
    pub fn looping(tracks: Vec<Track>) -> Self {
        let ends = tracks.iter().filter_map(|track| track.times.last().copied());
        let (duration, playback) = (ends.fold(0.0, f64::max), Some(Playback::looping(0.0)));
        Self { name: None, duration, tracks, playback }
    }

    /// Returns the animation time at the scene time `now`, or `None` if playback has not started.
    fn local_time(&self, now: f64) -> Option<f64> {
        let playback = self.playback.filter(|playback| playback.start <= now)?;
        let elapsed = (now - playback.start) * playback.speed;
        if !(playback.repeats && self.duration > 0.0) {
            return Some(elapsed.min(self.duration).max(0.0));
        }
        let local_time = elapsed.rem_euclid(self.duration);
        Some(if local_time == 0.0 && elapsed > 0.0 { self.duration } else { local_time })
    }

    fn is_running(&self, now: f64) -> bool {
        self.playback.is_some_and(|Playback { start, speed, repeats }| {
            let continues = match repeats {
                true => speed != 0.0 && self.duration > 0.0,
                false => speed > 0.0 && (now - start) * speed < self.duration,
            };
            now < start || continues
        })
    }
}

#[derive(Default)]
pub(crate) struct Animations {
    /// Each animation, with the animation time at which it was last applied.
    all: SlotMap<AnimationId, (Animation, Option<f64>)>,
    pub(crate) poses: SecondaryMap<NodeId, Pose>,
}

impl Animations {
    pub(crate) fn is_running(&self, now: f64) -> bool {
        self.all.values().any(|(animation, _)| animation.is_running(now))
    }
}

impl Scene {
    /// Sets a node's local transform from `pose`, and stores the components so that tracks need not
    /// decompose the matrix.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed, or [`SceneError::NotFinite`] if `pose`
    /// is not finite.
    pub fn set_pose(&mut self, id: NodeId, pose: Pose) -> Result<(), SceneError> {
        self.set_transform(id, pose.to_affine())?;
        self.animations.poses.insert(id, pose);
        self.tree[index_of(id)].flags |= ANIMATED;
        Ok(())
    }

    /// Adds an animation. It is first applied when the clock is next advanced or set.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if a track's node has been removed, or
    /// [`SceneError::InvalidTrack`] if a track's keyframes are invalid.
    pub fn add_animation(&mut self, animation: Animation) -> Result<AnimationId, SceneError> {
        for (track_index, track) in animation.tracks.iter().enumerate() {
            self.index(track.node)?;
            if !track.is_valid() {
                return Err(SceneError::InvalidTrack(track_index));
            }
        }
        Ok(self.animations.all.insert((animation, None)))
    }

    /// Removes and returns an animation. Its nodes keep their current values.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleAnimation`] if `id` has been removed.
    pub fn remove_animation(&mut self, id: AnimationId) -> Result<Animation, SceneError> {
        Ok(self.animations.all.remove(id).ok_or(SceneError::StaleAnimation(id))?.0)
    }

    /// Starts an animation, or stops it at its current values if `playback` is `None`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleAnimation`] if `id` has been removed.
    pub fn play(&mut self, id: AnimationId, playback: Option<Playback>) -> Result<(), SceneError> {
        let entry = self.animations.all.get_mut(id).ok_or(SceneError::StaleAnimation(id))?;
        (entry.0.playback, entry.1) = (playback, None);
        Ok(())
    }

    /// Iterates over all animations. If two running animations change the same property, the later
    /// one in this order takes precedence.
    pub fn animations(&self) -> impl ExactSizeIterator<Item = (AnimationId, &Animation)> {
        self.animations.all.iter().map(|(id, (animation, _))| (id, animation))
    }

    /// Iterates over the animations named `name`.
    pub fn find_animations(&self, name: &str) -> impl Iterator<Item = AnimationId> {
        let named =
            self.animations().filter(move |(_, animation)| animation.name.as_deref() == Some(name));
        named.map(|(id, _)| id)
    }

    pub(crate) fn apply_animations(&mut self) {
        let mut all = std::mem::take(&mut self.animations.all);
        for (animation, applied) in all.values_mut() {
            let local_time = animation.local_time(self.time());
            if let Some(time) = local_time.filter(|_| local_time != *applied) {
                for track in &animation.tracks {
                    self.apply_track(track, time);
                }
            }
            *applied = local_time;
        }
        self.animations.all = all;
    }

    fn apply_track(&mut self, track: &Track, time: f64) -> Option<()> {
        let (id, index, value) = (track.node, self.index(track.node).ok()?, track.sample(time)?);
        let (node, rgb) =
            (&mut self.nodes[id], || [0, 1, 2].map(|component| value[component] as f32));
        match track.channel {
            Channel::Translation
            | Channel::Rotation
            | Channel::Scale
            | Channel::ScaleAxes
            | Channel::Pivot => {
                let stored = self.animations.poses.get(id).copied();
                let mut pose = stored.unwrap_or_else(|| Pose::from_affine(self.locals[index]));
                match track.channel {
                    Channel::Translation => pose.translation = DVec3::from_slice(&value),
                    Channel::Rotation => pose.rotation = to_unit_quaternion(&value),
                    Channel::ScaleAxes => pose.scale_axes = to_unit_quaternion(&value),
                    Channel::Pivot => pose.pivot = DVec3::from_slice(&value),
                    _ => pose.scale = DVec3::from_slice(&value),
                }
                return self.set_pose(id, pose).ok();
            }
            Channel::Weights => {
                let morph = node.shape.as_mut()?.morph.as_mut()?;
                morph.weights = value.iter().map(|&weight| weight as f32).collect();
            }
            Channel::Target => {
                let morph = node.shape.as_mut()?.morph.as_mut()?;
                let weight =
                    |target: usize| (1.0 - (value[0] - target as f64).abs()).max(0.0) as f32;
                let has_positions = |target: &MorphTarget| !target.positions.is_empty();
                let kind = morph.targets.get(value[0] as usize).map(has_positions);
                morph.weights.resize(morph.targets.len(), 0.0);
                for (target_index, target) in morph.targets.iter().enumerate() {
                    if kind.is_none_or(|kind| kind == has_positions(target)) {
                        morph.weights[target_index] = weight(target_index);
                    }
                }
            }
            Channel::Color
            | Channel::Emissive
            | Channel::Specular
            | Channel::Shininess
            | Channel::Opacity => {
                let material = Arc::make_mut(&mut node.shape.as_mut()?.material);
                match track.channel {
                    Channel::Color => material.color[..3].copy_from_slice(&rgb()),
                    Channel::Emissive => material.emissive = rgb(),
                    Channel::Specular => material.specular = rgb(),
                    Channel::Shininess => material.shininess = value[0] as f32,
                    _ => material.color[3] = value[0] as f32,
                }
            }
            Channel::LightColor => node.light.as_mut()?.color = rgb(),
            Channel::FieldOfView => match node.camera.as_mut()? {
                Camera::Perspective { fov } | Camera::Fitted { fov } => {
                    *fov = Angle::from_radians(value[0])
                }
                Camera::Orthographic { .. } => return None,
            },
            Channel::FogColor => node.fog.as_mut()?.color = rgb(),
            Channel::FogVisibility => node.fog.as_mut()?.visibility = value[0],
            Channel::ActiveChild => {
                node.children = ChildSelection::One((value[0] >= 0.0).then_some(value[0] as usize));
                self.tree[index].set(SIMPLE_BOUNDS, false);
                self.invalidate_collision_parts();
            }
        }
        self.mark_dirty(index);
        Some(())
    }
}
