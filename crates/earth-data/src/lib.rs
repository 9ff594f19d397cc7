#![doc = include_str!("../README.md")]
#![no_std]

use core::fmt;

/// NASA's Blue Marble as a JPEG: 5400 by 2700 pixels, equirectangular, with its outer pixel edges
/// at 180 degrees of longitude and 90 of latitude.
pub static IMAGERY_JPEG: &[u8] = include_bytes!("../data/imagery.jpg");

/// ETOPO5 heights above sea level, at a spacing of 1/12 degree. Negative heights are clamped to 0.
pub static WORLD_HEIGHTS: HeightData =
    HeightData { png: include_bytes!("../data/world.png"), ..GLOBAL_GRID };

/// Heights of the San Joaquin canyon in the Sierra Nevada, at a spacing of about 30 m. The corners
/// have no data.
pub static MOUNTAIN_HEIGHTS: HeightData = HeightData {
    png: include_bytes!("../data/mountain.png"),
    west: -119.475,
    south: 37.265,
    east: -119.015,
    north: 37.625,
    ..GLOBAL_GRID
};

/// The EGM96 geoid: the height of sea level above the WGS 84 ellipsoid, at a spacing of half a
/// degree and a resolution of 0.1 m.
pub static GEOID: HeightData = HeightData {
    png: include_bytes!("../data/geoid.png"),
    meters_per_level: 0.1,
    zero_level: 2000,
    ..GLOBAL_GRID
};

/// Natural Earth's countries at 1:50 million as GeoJSON, split at the antimeridian.
///
/// Each feature has a `name`, and a colour index `tint` from 0 to 6 that differs between adjacent
/// countries.
pub static COUNTRIES_GEOJSON: &[u8] = include_bytes!("../data/countries.geojson");

/// Natural Earth's capitals and largest cities as GeoJSON points with a `name` property.
pub static CITIES_GEOJSON: &[u8] = include_bytes!("../data/cities.geojson");

const GLOBAL_GRID: HeightData = HeightData {
    png: &[],
    west: -180.0,
    south: -90.0,
    east: 180.0,
    north: 90.0,
    meters_per_level: 1.0,
    zero_level: 1000,
};

/// A regular grid of heights in WGS 84 longitude and latitude.
///
/// The bounds are the coordinates of the outermost nodes, so the last column of a global grid
/// repeats the first.
#[derive(Clone, Copy)]
pub struct HeightData {
    /// A 16-bit greyscale PNG with one pixel per node, north row first. [`HeightData::meters`]
    /// decodes a sample.
    pub png: &'static [u8],
    /// Longitude of the first column, in degrees.
    pub west: f64,
    /// Latitude of the last row, in degrees.
    pub south: f64,
    /// Longitude of the last column, in degrees.
    pub east: f64,
    /// Latitude of the first row, in degrees.
    pub north: f64,
    /// The metres per unit of a sample value.
    pub meters_per_level: f32,
    /// The sample value that encodes a height of 0.
    pub zero_level: u16,
}

impl fmt::Debug for HeightData {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HeightData")
            .field("west", &self.west)
            .field("south", &self.south)
            .field("east", &self.east)
            .field("north", &self.north)
            .field("meters_per_level", &self.meters_per_level)
            .field("zero_level", &self.zero_level)
            .finish_non_exhaustive()
    }
}

impl HeightData {
    /// Decodes the sample value `level` to metres. Returns `None` for 0, the no-data value.
    #[inline]
    pub fn meters(&self, level: u16) -> Option<f32> {
        (level != 0)
            .then(|| (f32::from(level) - f32::from(self.zero_level)) * self.meters_per_level)
    }
}
