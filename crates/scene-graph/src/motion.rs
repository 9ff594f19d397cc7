//! Constant-velocity motion of nodes.

use geo_math::glam::{DAffine3, DMat3, DQuat};
use geo_math::{Ground, Meters, Vector};
use indexmap::IndexMap;
use path_interp::{Geodesy, PathType};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::tree::{ANIMATED, CONSTRAINED, Index, ROOT, index_of};
use crate::{Altitude, Anchor, NodeId, Scene, SceneError};

/// A constant-velocity motion. It is evaluated from its initial state, so the result is independent
/// of the step size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Motion {
    /// Constant linear and angular velocity in the space of the node's parent or anchor.
    Inertial {
        /// The linear velocity in metres per second.
        linear: Vector,
        /// The angular velocity about the node's origin, as a right-handed axis scaled by radians
        /// per second.
        angular: Vector,
    },
    /// Moves the node's anchor along the great circle of its initial heading, and aligns its
    /// heading with the path.
    Cruise {
        /// The horizontal speed at sea level, in metres per second.
        speed: f64,
        /// The rate of climb in metres per second.
        climb: f64,
    },
}

impl Motion {
    /// Creates a motion with the velocity `linear` and no rotation.
    pub fn linear(linear: Vector) -> Self {
        Self::Inertial { linear, angular: Vector::ZERO }
    }

    /// Creates a motion with the angular velocity `angular` and no translation.
    pub fn angular(angular: Vector) -> Self {
        Self::Inertial { linear: Vector::ZERO, angular }
    }

    pub(crate) fn is_finite(self) -> bool {
        match self {
            Self::Inertial { linear, angular } => linear.is_finite() && angular.is_finite(),
            Self::Cruise { speed, climb } => speed.is_finite() && climb.is_finite(),
        }
    }
}

/// The state of each moving node at the start of its motion.
pub(crate) type MotionOrigins = IndexMap<NodeId, MotionOrigin, FxBuildHasher>;

pub(crate) struct MotionOrigin {
    time: f64,
    motion: Motion,
    local: DAffine3,
    anchor: Option<Box<Anchor>>,
}

impl MotionOrigin {
    fn evaluate(&self, time: f64, geodesy: &Geodesy) -> (DAffine3, Option<Anchor>) {
        let (elapsed, anchor) = (time - self.time, self.anchor.as_deref().copied());
        match self.motion {
            Motion::Inertial { linear, angular } => {
                let mut local = self.local;
                local.translation += linear.0 * elapsed;
                if angular != Vector::ZERO {
                    let rotation = DQuat::from_scaled_axis(angular.0 * elapsed);
                    local.matrix3 = DMat3::from_quat(rotation) * local.matrix3;
                }
                (local, anchor)
            }
            Motion::Cruise { speed, climb } => {
                let advance =
                    |origin| advance_anchor(origin, speed * elapsed, climb * elapsed, geodesy);
                (self.local, anchor.map(|origin| advance(origin).unwrap_or(origin)))
            }
        }
    }
}

fn advance_anchor(
    origin: Anchor,
    distance: f64,
    height_gain: f64,
    geodesy: &Geodesy,
) -> Option<Anchor> {
    let path = PathType::GreatCircle;
    let destination_at =
        |distance| geodesy.destination(path, origin.location, origin.heading, Meters(distance));
    let (location, ahead) = (destination_at(distance)?, destination_at(distance + 1e5)?);
    let altitude = match origin.altitude {
        Altitude::AboveGround(height) => Altitude::AboveGround(height + Meters(height_gain)),
        Altitude::AboveSea(height) => Altitude::AboveSea(height + Meters(height_gain)),
    };
    Some(Anchor { location, altitude, heading: geodesy.azimuth(path, location, ahead), ..origin })
}

impl Scene {
    /// Starts `motion` from the node's current transform, or stops the node if `motion` is `None`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed, or [`SceneError::NotFinite`] if `motion`
    /// is not finite.
    pub fn set_motion(&mut self, id: NodeId, motion: Option<Motion>) -> Result<(), SceneError> {
        self.index(id)?;
        if !motion.is_none_or(Motion::is_finite) {
            return Err(SceneError::NotFinite);
        }
        self.nodes[id].motion = motion;
        self.restart_motion(id);
        Ok(())
    }

    /// Computes a node's local-to-world transform at `time`, extrapolating motions and holding
    /// animations at their current values.
    ///
    /// It requires no update, so a timeout action can use it to read transforms at its own time.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn world_transform_at(
        &self,
        id: NodeId,
        time: f64,
        ground: &dyn Ground,
    ) -> Result<DAffine3, SceneError> {
        Ok(self.compute_world_at(self.index(id)?, time, ground))
    }

    pub(crate) fn compute_world_at(&self, root: Index, time: f64, ground: &dyn Ground) -> DAffine3 {
        let local_state = |index: Index| match self.motion_origins.get(&self.tree[index].id) {
            Some(origin) => origin.evaluate(time, &self.clock.geodesy),
            None => (self.locals[index], self.node(index).anchor),
        };
        if !self.tree.ancestors(root).any(|index| self.tree[index].has(CONSTRAINED)) {
            return self.tree.ancestors(root).fold(DAffine3::IDENTITY, |accumulated, ancestor| {
                local_state(ancestor).0 * accumulated
            });
        }
        let mut resolved = FxHashMap::from_iter([(ROOT, DAffine3::IDENTITY)]);
        let mut pending = vec![root];
        while let Some(&index) = pending.last() {
            let parent = self.node(index).anchor.is_none().then(|| self.tree[index].parent());
            let mut sources = parent.into_iter().chain(self.target(index));
            if let Some(source) = sources.find(|source| !resolved.contains_key(source)) {
                pending.push(source);
            } else {
                resolved.insert(
                    index,
                    self.compute_world_transform(index, local_state(index), ground, |other| {
                        resolved[&other]
                    }),
                );
                pending.pop();
            }
        }
        resolved[&root]
    }

    pub(crate) fn restart_motion(&mut self, id: NodeId) {
        let (node, index) = (&self.nodes[id], index_of(id));
        match node.motion {
            Some(motion) => {
                let (time, local) = (self.time(), self.locals[index]);
                self.motion_origins.insert(
                    id,
                    MotionOrigin { time, motion, local, anchor: node.anchor.map(Box::new) },
                );
                self.tree[index].flags |= ANIMATED;
            }
            None => drop(self.motion_origins.swap_remove(&id)),
        }
    }

    pub(crate) fn apply_motions(&mut self) {
        let motion_origins = std::mem::take(&mut self.motion_origins);
        for (&id, origin) in &motion_origins {
            let (local, anchor) = origin.evaluate(self.time(), &self.clock.geodesy);
            self.locals[index_of(id)] = local;
            if anchor.is_some() {
                self.nodes[id].anchor = anchor;
            }
            self.mark_dirty(index_of(id));
        }
        self.motion_origins = motion_origins;
    }
}
