//! Map projections of WGS 84.

mod common;
mod cylindrical;
mod interface;
mod polar;
mod transverse;

pub use cylindrical::{Equirectangular, Mercator, Sinusoidal};
pub use interface::Projection;
pub use polar::{Hemisphere, Polar, PolarKind};
pub use transverse::TransverseMercator;
