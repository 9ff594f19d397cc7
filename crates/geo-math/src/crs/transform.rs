//! Converts positions between a reference system and WGS 84.

use proj4rs::{Proj, adaptors::transform_xy};

use super::Result;
use super::datum::DatumShift;
use super::definition::{Axes, Definition};

/// The steps from stored coordinates to WGS 84: axes and unit, projection, prime meridian, datum.
#[derive(Clone)]
pub(super) struct Transform {
    axes: Axes,
    /// Metres in one unit of a projected system, or degrees in one unit of a geographic system.
    pub(super) unit: f64,
    /// The projection, and a geographic system without a datum for it to convert to.
    projection: Option<Box<[Proj; 2]>>,
    /// Degrees east of Greenwich.
    prime_meridian: f64,
    pub(super) datum_shift: DatumShift,
}

impl Transform {
    pub(super) const IDENTITY: Self = Self {
        axes: Axes::EAST_NORTH,
        unit: 1.0,
        projection: None,
        prime_meridian: 0.0,
        datum_shift: DatumShift::IDENTITY,
    };

    pub(super) fn new(definition: Definition) -> Result<Self> {
        let Definition { datum, projection, unit, axes } = definition;
        if !(unit.is_normal() && unit > 0.0) {
            return Err(format!("the unit's conversion factor {unit} is not positive"));
        }
        if !(-360.0..=360.0).contains(&datum.prime_meridian) {
            return Err(format!("the prime meridian {} is out of range", datum.prime_meridian));
        }
        let projection = match projection {
            Some(terms) => Some(Box::new([create_proj(&terms)?, create_proj("+proj=longlat")?])),
            None => None,
        };
        let (prime_meridian, datum_shift) = (datum.prime_meridian, DatumShift::new(&datum)?);
        Ok(Self { axes, unit, projection, prime_meridian, datum_shift })
    }

    pub(super) fn is_geographic(&self) -> bool {
        self.projection.is_none()
    }

    pub(super) fn is_identity(&self) -> bool {
        self.is_geographic()
            && (self.axes, self.unit, self.prime_meridian) == (Axes::EAST_NORTH, 1.0, 0.0)
            && self.datum_shift.is_identity()
    }

    pub(super) fn to_wgs84(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let position = self.axes.to_east_north(position).map(|value| value * self.unit);
        let [lon, lat] = match self.projection.as_deref() {
            Some([projected, geographic]) => convert(projected, geographic, position)?,
            None => position,
        };
        self.datum_shift.to_wgs84([lon + self.prime_meridian, lat])
    }

    pub(super) fn to_source(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let [lon, lat] = self.datum_shift.to_source(position)?;
        let position = [lon - self.prime_meridian, lat];
        let position = match self.projection.as_deref() {
            Some([projected, geographic]) => convert(geographic, projected, position)?,
            None => position,
        };
        Some(self.axes.to_stored(position.map(|value| value / self.unit)))
    }
}

pub(super) fn create_proj(terms: &str) -> Result<Proj> {
    Proj::from_proj_string(terms).map_err(|error| error.to_string())
}

/// Converts `position` between two systems, in degrees where a system is geographic. Returns
/// `None` if the input or the result is not finite.
pub(super) fn convert(source: &Proj, target: &Proj, position: [f64; 2]) -> Option<[f64; 2]> {
    let if_finite = |pair: [f64; 2]| (pair[0].is_finite() && pair[1].is_finite()).then_some(pair);
    let [x, y] =
        if_finite(if source.is_latlong() { position.map(f64::to_radians) } else { position })?;
    let result = if_finite(transform_xy(source, target, x, y).ok()?.into())?;
    Some(if target.is_latlong() { result.map(f64::to_degrees) } else { result })
}
