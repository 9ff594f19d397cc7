#![doc = include_str!("../README.md")]

mod altitude;
mod batch;
mod bounding_volumes;
mod cartesian;
mod color;
#[cfg(feature = "crs")]
mod crs;
mod elevation;
mod ellipsoid;
mod frame;
mod image;
#[cfg(feature = "mint")]
mod interop;
mod location;
pub mod projection;
mod rect;
mod rotation;
mod screen_metric;
mod sector;
mod segment;
#[cfg(feature = "serde")]
mod serialization;
pub mod simd;
mod units;
mod view;
mod view_matrices;
mod world;
mod world_parser;

pub use altitude::Altitude;
pub use bounding_volumes::{Aabb, Frustum, Plane, Ray, Sphere};
pub use cartesian::{Point, Vector};
pub use color::{Color, ParseColorError};
#[cfg(feature = "crs")]
pub use crs::{ReferenceSystem, ReferenceSystemError};
pub use elevation::{Ground, SeaLevel};
pub use ellipsoid::Ellipsoid;
pub use frame::LocalFrame;
pub use glam;
pub use image::Image;
pub use location::{Location, LocationError, Position, wrap_longitude};
pub use projection::Projection;
pub use rect::Rect;
pub use rotation::{EulerAngles, Rotation};
pub use screen_metric::{Stretch, SurfacePoint};
pub use sector::{LonRange, Sector};
pub use segment::{
    EuclideanVector, distance_to_segment, nearest_point_on_segment, nearest_segment_parameter,
};
pub use units::{Angle, Meters};
pub use view::{View, ViewDelta};
pub use view_matrices::ViewMatrixError;
pub use world::World;
pub use world_parser::ParseWorldError;
