//! The scene clock and its timeouts.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use geo_math::{Ellipsoid, Ground};
use path_interp::Geodesy;

use crate::{Scene, SceneError};

type Action = Box<dyn FnOnce(&mut Scene) + Send + Sync>;

/// Identifies a timeout for [`Scene::cancel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeoutId {
    /// The bits of the due time, encoded so that integer order equals time order.
    sort_key: i64,
    serial: u64,
}

impl TimeoutId {
    fn time(self) -> f64 {
        f64::from_bits(flip_negative_bits(self.sort_key) as u64)
    }
}

fn flip_negative_bits(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Counters of the work that a scene has done since its creation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneStats {
    /// The number of time steps processed.
    pub time_steps: u64,
    /// The number of updates that found a change. The scene's appearance changes only when this
    /// does.
    pub updates: u64,
    /// The number of collision detection passes.
    pub collision_passes: u64,
}

pub(crate) struct Clock {
    now: f64,
    /// Whether the update and the collision pass have run for `now`.
    is_time_processed: bool,
    is_running: bool,
    serial: u64,
    preferred: BTreeMap<TimeoutId, Action>,
    exact: BTreeMap<TimeoutId, Action>,
    idle: VecDeque<(TimeoutId, Action)>,
    pub(crate) stats: SceneStats,
    pub(crate) geodesy: Geodesy,
}

impl Clock {
    pub(crate) fn new(ellipsoid: Ellipsoid) -> Self {
        Self {
            now: 0.0,
            is_time_processed: false,
            is_running: false,
            serial: 0,
            preferred: BTreeMap::new(),
            exact: BTreeMap::new(),
            idle: VecDeque::new(),
            stats: SceneStats::default(),
            geodesy: Geodesy::new(ellipsoid),
        }
    }

    fn next_id(&mut self, time: f64) -> Result<TimeoutId, SceneError> {
        self.serial += 1;
        let id =
            TimeoutId { sort_key: flip_negative_bits(time.to_bits() as i64), serial: self.serial };
        if time.is_finite() { Ok(id) } else { Err(SceneError::NotFinite) }
    }

    /// Removes and returns the earliest due action among the exact timeouts and `due_ids`, the
    /// preferred timeouts in descending order.
    fn pop_due(&mut self, due_ids: &mut Vec<TimeoutId>) -> Option<Action> {
        loop {
            let exact = self.exact.first_entry().filter(|entry| entry.key().time() <= self.now);
            match (exact, due_ids.last()) {
                (Some(exact), first) if first.is_none_or(|first| exact.key() < first) => {
                    return Some(exact.remove());
                }
                _ => {
                    if let Some(action) = self.preferred.remove(&due_ids.pop()?) {
                        return Some(action);
                    }
                }
            }
        }
    }
}

impl Scene {
    /// Returns the scene time in seconds. It starts at 0.
    pub fn time(&self) -> f64 {
        self.clock.now
    }

    /// Returns the counters of time steps, updates and collision passes.
    pub fn work(&self) -> SceneStats {
        self.clock.stats
    }

    /// Returns `true` if a motion, an animation or a pending timeout could change the scene as the
    /// clock advances.
    pub fn is_moving(&self) -> bool {
        let Clock { preferred, exact, .. } = &self.clock;
        !(self.motion_origins.is_empty() && preferred.is_empty() && exact.is_empty())
            || self.animations.is_running(self.time())
    }

    /// Advances the clock to `time`, with an intermediate time step at each exact timeout.
    ///
    /// Each step applies motions and animations, runs the due timeouts in time order, then runs one
    /// update and one collision pass. A time that has been processed is not processed again, and a
    /// call from a timeout action has no effect.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if `time` is not finite, or [`SceneError::Past`] if it is before
    /// the current time.
    pub fn advance_to(&mut self, time: f64, ground: &dyn Ground) -> Result<(), SceneError> {
        if !time.is_finite() {
            return Err(SceneError::NotFinite);
        }
        if time < self.time() {
            return Err(SceneError::Past { time, now: self.time() });
        }
        while !self.clock.is_running && (self.time() < time || !self.clock.is_time_processed) {
            let exact = self.clock.exact.keys().next().map_or(time, |id| id.time());
            self.run_time_step(exact.min(time), exact >= time, ground);
        }
        Ok(())
    }

    /// Advances the clock by `seconds`, as [`advance_to`](Self::advance_to) does.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if the new time is not finite, or [`SceneError::Past`] if it is
    /// before the current time.
    pub fn step(&mut self, seconds: f64, ground: &dyn Ground) -> Result<(), SceneError> {
        self.advance_to(self.time() + seconds, ground)
    }

    /// Sets the clock to `time`, forwards or backwards, and applies motions and animations for the
    /// next update.
    ///
    /// No timeout runs. A skipped exact timeout runs at its own time during the next advance.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if `time` is not finite.
    pub fn seek(&mut self, time: f64) -> Result<(), SceneError> {
        if !time.is_finite() {
            return Err(SceneError::NotFinite);
        }
        self.clock.is_time_processed &= time == self.clock.now;
        self.set_time(time);
        Ok(())
    }

    /// Schedules `action` for the end of the first advance that reaches `time`. The clock is then
    /// at that advance's target time.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if `time` is not finite.
    pub fn preferred_timeout(
        &mut self,
        time: f64,
        action: impl FnOnce(&mut Self) + Send + Sync + 'static,
    ) -> Result<TimeoutId, SceneError> {
        let id = self.clock.next_id(time)?;
        self.clock.preferred.insert(id, Box::new(action));
        Ok(id)
    }

    /// Schedules `action` to run with the clock at exactly `time`.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if `time` is not finite, or [`SceneError::Past`] if it is not
    /// after the current time.
    pub fn exact_timeout(
        &mut self,
        time: f64,
        action: impl FnOnce(&mut Self) + Send + Sync + 'static,
    ) -> Result<TimeoutId, SceneError> {
        let id = self.clock.next_id(time)?;
        if time <= self.time() {
            return Err(SceneError::Past { time, now: self.time() });
        }
        self.clock.exact.insert(id, Box::new(action));
        Ok(id)
    }

    /// Queues `action` for [`run_idle`](Self::run_idle).
    pub fn idle_timeout(
        &mut self,
        action: impl FnOnce(&mut Self) + Send + Sync + 'static,
    ) -> TimeoutId {
        self.clock.serial += 1;
        let id = TimeoutId { sort_key: 0, serial: self.clock.serial };
        self.clock.idle.push_back((id, Box::new(action)));
        id
    }

    /// Runs the queued idle timeouts, oldest first, while `has_time` returns `true`. Returns the
    /// number that ran.
    pub fn run_idle(&mut self, mut has_time: impl FnMut() -> bool) -> usize {
        let (last, mut count) = (self.clock.serial, 0);
        while let Some((_, action)) =
            self.clock.idle.pop_front_if(|(id, _)| id.serial <= last && has_time())
        {
            action(self);
            count += 1;
        }
        count
    }

    /// Cancels a timeout. Returns `true` if it was pending.
    pub fn cancel(&mut self, id: TimeoutId) -> bool {
        let Clock { preferred, exact, idle, .. } = &mut self.clock;
        let idle_index = idle.iter().position(|(other, _)| *other == id);
        let idle = idle_index.and_then(|position| idle.remove(position)).map(|(_, action)| action);
        idle.or_else(|| preferred.remove(&id)).or_else(|| exact.remove(&id)).is_some()
    }

    fn set_time(&mut self, time: f64) {
        self.clock.now = time;
        self.apply_motions();
        self.apply_animations();
    }

    fn run_time_step(&mut self, time: f64, is_last: bool, ground: &dyn Ground) {
        #[cfg(feature = "collisions")]
        self.sweep_fast_bodies(time, ground);
        self.set_time(time);
        let is_due = |id: &TimeoutId| is_last && id.time() <= time;
        let mut due_ids = Vec::from_iter(self.clock.preferred.keys().copied().take_while(is_due));
        due_ids.reverse();
        self.clock.is_running = true;
        while let Some(action) = self.clock.pop_due(&mut due_ids) {
            action(self);
        }
        (self.clock.is_running, self.clock.is_time_processed) = (false, true);
        self.clock.stats.time_steps += 1;
        self.update(ground);
        #[cfg(feature = "collisions")]
        self.find_collisions(ground);
    }
}

/// Advances a scene's clock by elapsed wall-clock time.
#[derive(Clone, Copy, Debug)]
pub struct RealClock {
    /// Scene seconds per wall-clock second. 0 pauses the scene.
    pub rate: f64,
    last: Instant,
}

impl Default for RealClock {
    fn default() -> Self {
        Self { rate: 1.0, last: Instant::now() }
    }
}

impl RealClock {
    /// Advances `scene` by `rate` times the time since the last tick, or since this clock's
    /// creation.
    ///
    /// # Errors
    ///
    /// [`SceneError::NotFinite`] if `rate` is not finite, or [`SceneError::Past`] if a negative
    /// `rate` would move the clock backwards.
    pub fn tick(&mut self, scene: &mut Scene, ground: &dyn Ground) -> Result<(), SceneError> {
        let previous_tick = std::mem::replace(&mut self.last, Instant::now());
        scene.step((self.last - previous_tick).as_secs_f64() * self.rate, ground)
    }
}
