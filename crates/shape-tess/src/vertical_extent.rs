//! The vertical extent of a shape.

use geo_math::{Altitude, Meters};

/// Extends a shape vertically, which gives it walls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extrusion {
    /// Walls from the shape's own heights down to the ground. A clamped shape is unaffected.
    ToGround,
    /// The space between two altitudes. The shape's own heights are ignored.
    Volume {
        /// Altitude of the bottom face.
        floor: Altitude,
        /// Altitude of the top face. Where it is below `floor`, the volume has zero thickness.
        ceiling: Altitude,
    },
    /// A volume with a limit that depends on both sea level and the terrain, as some airspaces have.
    CompoundVolume {
        /// Limit of the bottom face.
        floor: VerticalLimit,
        /// Limit of the top face.
        ceiling: VerticalLimit,
    },
}

impl Extrusion {
    /// Creates a [`Volume`](Self::Volume) if both limits are single altitudes, and otherwise a
    /// [`CompoundVolume`](Self::CompoundVolume).
    pub fn from_limits(floor: VerticalLimit, ceiling: VerticalLimit) -> Self {
        match (floor, ceiling) {
            (VerticalLimit::Single(floor), VerticalLimit::Single(ceiling)) => {
                Self::Volume { floor, ceiling }
            }
            _ => Self::CompoundVolume { floor, ceiling },
        }
    }

    /// Returns `[floor, ceiling]` of a volume, or `None` for [`ToGround`](Self::ToGround).
    pub fn limits(self) -> Option<[VerticalLimit; 2]> {
        match self {
            Self::ToGround => None,
            Self::Volume { floor, ceiling } => Some([floor.into(), ceiling.into()]),
            Self::CompoundVolume { floor, ceiling } => Some([floor, ceiling]),
        }
    }
}

/// The floor or the ceiling of a volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VerticalLimit {
    /// One altitude.
    Single(Altitude),
    /// At each location the higher of two altitudes, as in "FL130, but at least 1000 ft AGL".
    Higher([Altitude; 2]),
    /// At each location the lower of two altitudes.
    Lower([Altitude; 2]),
}

impl From<Altitude> for VerticalLimit {
    fn from(altitude: Altitude) -> Self {
        Self::Single(altitude)
    }
}

impl VerticalLimit {
    /// The terrain's surface.
    pub const GROUND: Self = Self::Single(Altitude::GROUND);

    /// Returns the one or two altitudes that define the limit.
    pub fn altitudes(&self) -> &[Altitude] {
        match self {
            Self::Single(altitude) => std::slice::from_ref(altitude),
            Self::Higher(altitudes) | Self::Lower(altitudes) => altitudes,
        }
    }

    /// Returns the altitude that applies where the terrain's height is `ground_height()`, which is
    /// called only for a compound limit.
    #[inline]
    pub fn select_altitude(self, ground_height: impl FnOnce() -> Meters) -> Altitude {
        let [first, second] = match self {
            Self::Single(altitude) => return altitude,
            Self::Higher(altitudes) | Self::Lower(altitudes) => altitudes,
        };
        let ground_height = ground_height();
        let is_first_higher =
            first.resolve_height(|| ground_height).0 > second.resolve_height(|| ground_height).0;
        if is_first_higher == matches!(self, Self::Higher(_)) { first } else { second }
    }

    /// Returns the height above sea level where the terrain's height is `ground_height()`, which is
    /// called only if the limit depends on it.
    #[inline]
    pub fn resolve_height(self, mut ground_height: impl FnMut() -> Meters) -> Meters {
        self.select_altitude(&mut ground_height).resolve_height(ground_height)
    }

    /// Returns `true` if the limit depends on the terrain's height.
    pub fn follows_ground(self) -> bool {
        self.altitudes().iter().any(|altitude| altitude.is_terrain_relative())
    }
}
