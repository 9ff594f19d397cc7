use std::{fmt, str::FromStr};

/// The triangulation algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tessellator {
    /// A direct method for convex rings, ear clipping for simple ones, and a sweep for all others.
    #[default]
    Auto,
    /// The GLU tessellator, on rings that are first snapped to a millionth of their size and cleaned.
    #[cfg(feature = "glu")]
    Glu,
}

/// The error from parsing a name that is not a [`Tessellator`] of this build.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a tessellator; use auto{glu}", glu = if cfg!(feature = "glu") { " or glu" } else { "" })]
pub struct ParseTessellatorError(String);

impl fmt::Display for Tessellator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Auto => "auto",
            #[cfg(feature = "glu")]
            Self::Glu => "glu",
        })
    }
}

impl FromStr for Tessellator {
    type Err = ParseTessellatorError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            #[cfg(feature = "glu")]
            "glu" => Ok(Self::Glu),
            _ => Err(ParseTessellatorError(name.to_owned())),
        }
    }
}
