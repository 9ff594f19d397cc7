//! Collision detection: a broad phase on bounding boxes, then a narrow phase on exact shapes.

mod broad_phase;
mod shape;
mod time_of_impact;

use std::collections::BTreeSet;
use std::hint::black_box;
use std::ops::Range;

use geo_math::glam::DAffine3;
use geo_math::{Aabb, Ground};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::tree::{Index, index_of};
use crate::{Geometry, NodeId, Scene, SceneError};
use broad_phase::BroadPhase;
use shape::Part;

const PAIR_BATCH_SIZE: usize = 64;

/// Makes a node a collision body, which consists of its shape and those of its descendants,
/// excluding subtrees with their own collider.
///
/// Cuboids, spheres, cones and cylinders are solid. A mesh collides only at its surface.
#[derive(Clone, Debug)]
pub struct Collider {
    /// The collision mask. Two bodies are tested only if their masks share a bit.
    pub flags: u32,
    /// Whether the body is also tested against the terrain.
    pub hits_ground: bool,
    /// Enables continuous collision detection between time steps, which prevents tunnelling.
    pub is_fast: bool,
    /// A proxy geometry that replaces the body's shapes, such as an aircraft's separation volume.
    pub solid: Option<Geometry>,
}

impl Collider {
    /// Creates a collider that tests the node's shapes against bodies that share a bit of `flags`.
    pub fn new(flags: u32) -> Self {
        Self { flags, hits_ground: false, is_fast: false, solid: None }
    }
}

/// The object that a body collides with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    /// Another body. Its ID is the greater of the pair.
    Node(NodeId),
    /// The terrain.
    Ground,
}

/// A contact between a body and an obstacle at a given time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    /// The node with the collider.
    pub body: NodeId,
    /// The object that the body touches.
    pub obstacle: Obstacle,
    /// The scene time in seconds.
    pub time: f64,
}

/// The start or end of a contact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CollisionEvent {
    /// The contact began. The time is the first time step with contact, or the time of impact for a
    /// fast body.
    Began(Collision),
    /// The contact ended. The time is the first time step at which the objects are separate or one
    /// has been removed.
    Ended(Collision),
}

#[derive(Default)]
pub(crate) struct Collisions {
    /// The nodes with colliders. `fast` is the subset with `is_fast` set.
    members: BTreeSet<NodeId>,
    fast: BTreeSet<NodeId>,
    /// Stored contiguously, like `parts`, to reduce memory traffic. Both are valid while
    /// `are_parts_valid` is set.
    bodies: Vec<Body>,
    parts: Vec<Part>,
    are_parts_valid: bool,
    broad_phase: BroadPhase,
    /// The current contacts, sorted.
    contacts: Vec<(NodeId, Obstacle)>,
    events: Vec<CollisionEvent>,
    /// The scene's update count at the last collision pass.
    last_update_count: Option<u64>,
}

struct Body {
    id: NodeId,
    flags: u32,
    hits_ground: bool,
    is_fast: bool,
    parts: Range<u32>,
}

impl Collisions {
    pub(crate) fn register(&mut self, id: NodeId, collider: Option<&Collider>) {
        self.invalidate_parts();
        if self.members.remove(&id) || collider.is_some() {
            self.fast.remove(&id);
            self.members.extend(collider.map(|_| id));
            self.fast.extend(collider.filter(|collider| collider.is_fast).map(|_| id));
            self.last_update_count = None;
        }
    }

    pub(crate) fn invalidate_parts(&mut self) {
        self.are_parts_valid = false;
    }

    fn parts_of(&self, body: &Body) -> &[Part] {
        &self.parts[body.parts.start as usize..body.parts.end as usize]
    }
}

impl Scene {
    /// Removes and returns the pending collision events, oldest first.
    pub fn take_collisions(&mut self) -> Vec<CollisionEvent> {
        std::mem::take(&mut self.collisions.events)
    }

    /// Returns the contacts at the last time step.
    pub fn contacts(&self) -> &[(NodeId, Obstacle)] {
        &self.collisions.contacts
    }

    /// Returns `true` if the subtrees at `first` and `second` intersect, as of the last update.
    /// Each is treated as a body; it needs no collider, and flags are ignored.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if either node has been removed.
    pub fn intersects(&self, first: NodeId, second: NodeId) -> Result<bool, SceneError> {
        let [first, second] = [self.index(first)?, self.index(second)?].map(|root| {
            let mut parts = Vec::new();
            self.visit_body_shapes(root, &mut Vec::new(), |node, geometry| {
                parts.push(Part::new(node, geometry.clone()));
            });
            parts
        });
        Ok(self.parts_intersect(&first, &second))
    }

    fn parts_intersect(&self, first: &[Part], second: &[Part]) -> bool {
        let world_of = |part: &Part| &self.worlds[part.node];
        first.iter().any(|a| second.iter().any(|b| a.intersects(world_of(a), b, world_of(b))))
    }

    /// Prefetches the data that the narrow phase reads for `members`. The short loops overlap their
    /// cache misses, which the intersection tests would incur serially.
    fn prefetch_bodies(&self, members: &[u32]) {
        let Collisions { bodies, parts, .. } = &self.collisions;
        let starts = members.iter().map(|&index| bodies[index as usize].parts.start as usize);
        let starts = SmallVec::<_, { 2 * PAIR_BATCH_SIZE }>::from_iter(starts);
        let first_parts = || starts.iter().map(|&index| &parts[index]);
        let read_cache_lines =
            |part: &Part| part.node as f64 + part.bounds.min.x + part.bounds.max.z;
        black_box(first_parts().map(read_cache_lines).sum::<f64>());
        let read_cache_lines = |world: &DAffine3| {
            world.matrix3.x_axis.x + world.matrix3.z_axis.x + world.translation.z
        };
        black_box(first_parts().map(|part| read_cache_lines(&self.worlds[part.node])).sum::<f64>());
    }

    pub(crate) fn find_collisions(&mut self, ground: &dyn Ground) {
        let updates = Some(self.work().updates);
        let is_idle = self.collisions.members.is_empty() && self.collisions.contacts.is_empty();
        if is_idle || std::mem::replace(&mut self.collisions.last_update_count, updates) == updates
        {
            return;
        }
        self.clock.stats.collision_passes += 1;
        self.gather_parts();
        let mut broad_phase = std::mem::take(&mut self.collisions.broad_phase);
        let (bodies, parts) = (&self.collisions.bodies, |body| self.collisions.parts_of(body));
        let world_of = |part: &Part| &self.worlds[part.node];
        let boxes = bodies.iter().map(|body| {
            let boxes = parts(body).iter().map(|part| part.world_bounds(world_of(part)));
            (boxes.fold(Aabb::EMPTY, Aabb::union), body.flags)
        });
        let mut contacts = Vec::new();
        for batch in broad_phase.find_overlaps(boxes).chunks(PAIR_BATCH_SIZE) {
            self.prefetch_bodies(batch.as_flattened());
            for pair in batch {
                let [first, second] = pair.map(|index| &bodies[index as usize]);
                if self.parts_intersect(parts(first), parts(second)) {
                    contacts.push((first.id, Obstacle::Node(second.id)));
                }
            }
        }
        for body in bodies.iter().filter(|body| body.hits_ground) {
            let touches_ground =
                |part: &Part| part.clearance(world_of(part), &self.ellipsoid, ground) <= 0.0;
            if parts(body).iter().any(touches_ground) {
                contacts.push((body.id, Obstacle::Ground));
            }
        }
        self.collisions.broad_phase = broad_phase;
        contacts.sort_unstable();

        let (time, Collisions { contacts: previous, events, .. }) =
            (self.time(), &mut self.collisions);
        let diff_events = |source: &[(NodeId, Obstacle)],
                           excluded: &[_],
                           event: fn(_) -> _|
         -> Vec<_> {
            let mut excluded = excluded.iter().peekable();
            let difference = source.iter().filter(|pair| {
                while excluded.next_if(|other| other < pair).is_some() {}
                excluded.peek() != Some(pair)
            });
            difference.map(|&(body, obstacle)| event(Collision { body, obstacle, time })).collect()
        };
        events.extend(diff_events(previous, &contacts, CollisionEvent::Ended));
        events.extend(diff_events(&contacts, previous, CollisionEvent::Began));
        *previous = contacts;
    }

    /// Records the impacts of fast bodies between the current time and `time`.
    pub(crate) fn sweep_fast_bodies(&mut self, time: f64, ground: &dyn Ground) {
        if self.collisions.fast.is_empty() || time <= self.time() {
            return;
        }
        for impact in self.find_impacts(time - self.time(), true, ground) {
            let Collisions { contacts, events, last_update_count, .. } = &mut self.collisions;
            if let Err(index) = contacts.binary_search(&(impact.body, impact.obstacle)) {
                contacts.insert(index, (impact.body, impact.obstacle));
                events.push(CollisionEvent::Began(impact));
                *last_update_count = None;
            }
        }
    }

    /// Rebuilds the part list of each body if it is stale, reusing the cached shapes of unchanged
    /// parts.
    fn gather_parts(&mut self) {
        if std::mem::replace(&mut self.collisions.are_parts_valid, true) {
            return;
        }
        let cached = self.collisions.parts.drain(..).filter(Part::has_cached_shape);
        let mut cached = FxHashMap::from_iter(cached.map(|part| (part.node, part)));
        let (mut parts, mut pending) = (std::mem::take(&mut self.collisions.parts), Vec::new());
        let bodies = self.collisions.members.iter().filter_map(|&id| {
            let &Collider { flags, hits_ground, is_fast, .. } = self.nodes[id].collider.as_ref()?;
            let start = parts.len() as u32;
            self.visit_body_shapes(index_of(id), &mut pending, |node, geometry| {
                let old = cached.remove(&node).filter(|old| old.geometry.is_same(geometry));
                parts.push(old.unwrap_or_else(|| Part::new(node, geometry.clone())));
            });
            Some(Body { id, flags, hits_ground, is_fast, parts: start..parts.len() as u32 })
        });
        (self.collisions.bodies, self.collisions.parts) = (bodies.collect(), parts);
    }

    /// Calls `visit` for each visible geometry in the subtree at `root`, excluding subtrees with
    /// their own collider. A collider's proxy geometry replaces its subtree.
    fn visit_body_shapes(
        &self,
        root: Index,
        pending: &mut Vec<Index>,
        mut visit: impl FnMut(Index, &Geometry),
    ) {
        pending.extend(self.is_visible(root).then_some(root));
        while let Some(index) = pending.pop() {
            let node = self.node(index);
            if node.is_hidden || (index != root && node.collider.is_some()) {
                continue;
            }
            let proxy = node.collider.as_ref().and_then(|collider| collider.solid.as_ref());
            if proxy.is_none() {
                pending.extend(self.visible_children(index, |_, _| Some(0)));
            }
            proxy.or(self.geometry(index)).into_iter().for_each(|geometry| visit(index, geometry));
        }
    }
}
