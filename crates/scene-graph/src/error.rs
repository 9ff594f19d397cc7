use crate::{AnimationId, NodeId};

/// The error returned by a [`Scene`](crate::Scene) method. The failed call leaves the scene
/// unchanged.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The ID refers to a node that has been removed.
    #[error("{0:?} has been removed from the scene")]
    StaleNode(NodeId),
    /// The ID refers to an animation that has been removed.
    #[error("{0:?} has been removed from the scene")]
    StaleAnimation(AnimationId),
    /// The new parent or binder target is the node itself, or its transform depends on the node.
    #[error("{0:?} cannot depend on itself through a parent or a binder target")]
    Cycle(NodeId),
    /// The node has no camera.
    #[error("{0:?} has no camera")]
    NotACamera(NodeId),
    /// A transform, anchor, motion or time contains a NaN or an infinity.
    #[error("a transform, anchor, motion or time is NaN or infinite")]
    NotFinite,
    /// The clock was asked to run backwards, or an exact timeout is not in the future.
    #[error("time {time} s is not after the current scene time {now} s")]
    Past {
        /// The requested time, in seconds.
        time: f64,
        /// The current scene time, in seconds.
        now: f64,
    },
    /// The track at this index has decreasing times, a non-finite number, or a value count that
    /// does not match its times and channel.
    #[error(
        "animation track {0} has decreasing times, a non-finite number or the wrong value count"
    )]
    InvalidTrack(usize),
}
