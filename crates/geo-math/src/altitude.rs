use crate::Meters;

/// A height and the reference surface from which it is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Altitude {
    /// A height relative to the terrain surface.
    AboveGround(Meters),
    /// A height relative to mean sea level, independent of the terrain.
    AboveSea(Meters),
}

impl Altitude {
    /// Zero height above the terrain.
    pub const GROUND: Self = Self::AboveGround(Meters(0.0));

    /// Returns the height above the reference surface.
    pub fn height(self) -> Meters {
        let (Self::AboveGround(height) | Self::AboveSea(height)) = self;
        height
    }

    /// Returns the height above sea level. Calls `ground` for the terrain height only if the
    /// altitude is relative to the terrain.
    pub fn resolve_height(self, ground: impl FnOnce() -> Meters) -> Meters {
        match self {
            Self::AboveGround(height) => ground() + height,
            Self::AboveSea(height) => height,
        }
    }

    /// Returns `true` if the altitude is relative to the terrain.
    pub fn is_terrain_relative(self) -> bool {
        matches!(self, Self::AboveGround(_))
    }
}

impl Default for Altitude {
    fn default() -> Self {
        Self::GROUND
    }
}
