//! The trait that every map projection implements.

use std::fmt::Debug;

use glam::DVec2;

use crate::{Location, Sector};

/// A map projection from longitude and latitude to metres in a plane.
///
/// An implementation must be smooth within its domain, except at the antimeridian, where 180 and
/// -180 may map to different points. It must preserve orientation: east is clockwise of north.
pub trait Projection: Debug + Send + Sync {
    /// Projects `location` to map coordinates. The result is unspecified outside the domain.
    fn forward(&self, location: Location) -> DVec2;

    /// Returns the location at map coordinates `point`, or `None` outside the domain.
    fn inverse(&self, point: DVec2) -> Option<Location>;

    /// Returns the region in which the projection is defined. It spans either all longitudes or at
    /// most 270 degrees.
    fn domain(&self) -> Sector {
        Sector::FULL
    }

    /// Returns the distance along `x` after which the map repeats, or `None` if it does not wrap.
    fn period(&self) -> Option<f64> {
        None
    }
}
