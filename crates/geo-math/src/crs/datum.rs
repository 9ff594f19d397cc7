//! Shifts longitude and latitude between a datum and WGS 84.

use glam::DVec2;
use proj4rs::Proj;

use super::definition::{Datum, Ellipsoid, ShiftSource};
use super::transform::{convert, create_proj};
use super::{Result, tables};
use crate::Rect;

/// The accuracy that EPSG records when it is not known.
const UNKNOWN_ACCURACY: f64 = 999.0;
/// A shift's accuracy holds this many degrees outside its region, which features overhang.
const REGION_MARGIN: f64 = 1.0;
/// A shift is an alternative to another if its error is at most this many times as large, or
/// at most [`SIMILAR_ACCURACY_METERS`].
const SIMILAR_ACCURACY_FACTOR: f64 = 3.0;
const SIMILAR_ACCURACY_METERS: f64 = 10.0;
/// The number of positions at which alternatives are compared. Their difference varies slowly.
const MAX_DISAGREEMENT_SAMPLE_COUNT: usize = 64;
/// The length of a degree of latitude at a pole, rounded up.
const MAX_METERS_PER_DEGREE: f64 = 111_700.0;

/// Up to this many arc seconds, negating a rotation inverts it to within about 0.1 m.
const SMALL_ROTATION: f64 = 30.0;

/// The transformations from one datum to WGS 84.
#[derive(Clone)]
pub(super) struct DatumShift {
    /// Sorted with the most accurate first. If it is empty, positions pass unchanged.
    operations: Vec<Operation>,
    /// Whether unchanged positions are within a few metres of WGS 84.
    is_near_wgs84: bool,
}

/// A geographic offset followed by a Helmert transformation, with its region of validity.
#[derive(Clone)]
struct Operation {
    region: Rect,
    /// In metres.
    accuracy: f64,
    /// Degrees added to longitude and latitude.
    offset: DVec2,
    /// The source system, with the Helmert parameters, and WGS 84.
    helmert: Option<Box<[Proj; 2]>>,
    /// Whether a rotation exceeds [`SMALL_ROTATION`].
    has_large_rotation: bool,
}

impl DatumShift {
    pub(super) const IDENTITY: Self = Self { operations: Vec::new(), is_near_wgs84: true };

    pub(super) fn new(datum: &Datum) -> Result<Self> {
        let ellipsoid = datum.ellipsoid;
        if !(ellipsoid.semi_minor > 0.0 && ellipsoid.semi_minor <= ellipsoid.semi_major) {
            let (major, minor) = (ellipsoid.semi_major, ellipsoid.semi_minor);
            return Err(format!("the ellipsoid's semi-axes, {major} and {minor}, are invalid"));
        }
        // A datum on GRS 80 without a shift is geocentric, and a map on a sphere uses WGS 84's
        // longitudes and latitudes unchanged.
        let is_near_wgs84 = ellipsoid.is_grs80() || ellipsoid.semi_major == ellipsoid.semi_minor;
        let operations = match datum.shift {
            ShiftSource::Identity => return Ok(Self::IDENTITY),
            ShiftSource::Table(key) => tables::list_shifts(key)
                .map(|row| Operation::from_row(&row))
                .collect::<Result<_>>()?,
            ShiftSource::Helmert(parameters) if !(is_near_wgs84 && parameters == [0.0; 7]) => {
                let region = Rect::new(-180.0, -90.0, 180.0, 90.0);
                let helmert = Some(create_helmert(ellipsoid, &parameters)?);
                vec![Operation {
                    region,
                    accuracy: 0.0,
                    offset: DVec2::ZERO,
                    helmert,
                    has_large_rotation: has_large_rotation(&parameters),
                }]
            }
            ShiftSource::Helmert(_) | ShiftSource::Unknown => Vec::new(),
        };
        Ok(Self { operations, is_near_wgs84 })
    }

    pub(super) fn is_identity(&self) -> bool {
        self.operations.is_empty()
    }

    pub(super) fn to_wgs84(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let Some((operation, _)) = self.select_operation(position) else { return Some(position) };
        operation.apply(position)
    }

    pub(super) fn to_source(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let Some((operation, _)) = self.select_operation(position) else { return Some(position) };
        let position = match operation.helmert.as_deref() {
            Some([source, wgs84]) if operation.has_large_rotation => {
                let estimate = convert(wgs84, source, position)?;
                let mut error =
                    DVec2::from(convert(source, wgs84, estimate)?) - DVec2::from(position);
                error.x = crate::wrap_longitude(error.x);
                (DVec2::from(estimate) - error).into()
            }
            Some([source, wgs84]) => convert(wgs84, source, position)?,
            None => position,
        };
        Some((DVec2::from(position) - operation.offset).into())
    }

    /// Returns the largest error in metres at any of `positions`, or `None` if one is unknown.
    pub(super) fn get_worst_accuracy(&self, positions: &[[f64; 2]]) -> Option<f64> {
        if self.is_identity() {
            return (self.is_near_wgs84 || positions.is_empty()).then_some(0.0);
        }
        let stride = positions.len().div_ceil(MAX_DISAGREEMENT_SAMPLE_COUNT);
        positions.iter().enumerate().try_fold(0.0, |worst: f64, (index, &position)| {
            let (operation, distance) = self.select_operation(position)?;
            let is_known = distance < REGION_MARGIN && operation.accuracy < UNKNOWN_ACCURACY;
            let disagreement = match index % stride {
                0 => self.measure_disagreement(operation, position),
                _ => 0.0,
            };
            is_known.then_some(worst.max(operation.accuracy).max(disagreement))
        })
    }

    /// Returns the greatest distance, rounded up to metres, between the results at `position` of `selected` and
    /// of the other operations of similar accuracy whose regions contain it. A region is only a
    /// bounding box, so any of them may be the one that applies.
    fn measure_disagreement(&self, selected: &Operation, position: [f64; 2]) -> f64 {
        let Some(expected) = selected.apply(position) else { return 0.0 };
        let max_accuracy =
            (SIMILAR_ACCURACY_FACTOR * selected.accuracy).max(SIMILAR_ACCURACY_METERS);
        let alternatives = self.operations.iter().filter(|operation| {
            operation.accuracy <= max_accuracy && operation.measure_region_distance(position) <= 0.0
        });
        let distances = alternatives.filter_map(|operation| {
            let [lon, lat] = operation.apply(position)?;
            let east = crate::wrap_longitude(lon - expected[0]) * lat.to_radians().cos();
            Some(east.hypot(lat - expected[1]) * MAX_METERS_PER_DEGREE)
        });
        distances.fold(0.0, f64::max).ceil()
    }

    /// Returns the most accurate operation whose region contains `position`, or else the nearest,
    /// with the distance to its region in degrees.
    fn select_operation(&self, position: [f64; 2]) -> Option<(&Operation, f64)> {
        let mut nearest = None;
        for operation in &self.operations {
            let distance = operation.measure_region_distance(position);
            if distance <= 0.0 {
                return Some((operation, 0.0));
            }
            nearest =
                nearest.filter(|&(_, least)| least <= distance).or(Some((operation, distance)));
        }
        nearest
    }
}

impl Operation {
    /// Converts `position` from the source datum to WGS 84.
    fn apply(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let position = (DVec2::from(position) + self.offset).into();
        let Some([source, wgs84]) = self.helmert.as_deref() else { return Some(position) };
        convert(source, wgs84, position)
    }

    /// Returns the degrees by which `position` is outside the region; negative if it is inside.
    fn measure_region_distance(&self, position: [f64; 2]) -> f64 {
        let offset = DVec2::from(position) - self.region.center();
        let offset = offset.with_x(offset.x - 360.0 * (offset.x / 360.0).round());
        (offset.abs() - self.region.size() / 2.0).max_element()
    }

    /// Reads a row of the built-in table of shifts.
    fn from_row(row: &[f64]) -> Result<Self> {
        let (&[west, south, east, north, accuracy, lon, lat], rest) =
            row.split_first_chunk().expect("a shift row has at least 7 numbers");
        let helmert = rest.split_first().map(|(&key, parameters)| {
            let ellipsoid = tables::find_ellipsoid(key as u32).expect("a shift's ellipsoid exists");
            create_helmert(ellipsoid, parameters)
        });
        let (region, offset) = (Rect::new(west, south, east, north), DVec2::new(lon, lat) / 3600.0);
        Ok(Self {
            region,
            accuracy,
            offset,
            helmert: helmert.transpose()?,
            has_large_rotation: has_large_rotation(rest.get(1..).unwrap_or_default()),
        })
    }
}

fn has_large_rotation(parameters: &[f64]) -> bool {
    parameters.iter().skip(3).take(3).any(|rotation| rotation.abs() > SMALL_ROTATION)
}

fn create_helmert(ellipsoid: Ellipsoid, parameters: &[f64]) -> Result<Box<[Proj; 2]>> {
    let parameters: Vec<_> = parameters.iter().map(f64::to_string).collect();
    let source =
        format!("+proj=longlat {} +towgs84={}", ellipsoid.format_terms(1.0), parameters.join(","));
    Ok(Box::new([create_proj(&source)?, create_proj("+proj=longlat +datum=WGS84")?]))
}
