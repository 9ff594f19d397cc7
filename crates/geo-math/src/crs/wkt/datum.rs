//! Reads a datum from well-known text: its ellipsoid, prime meridian and shift to WGS 84.

use super::syntax::Node;
use super::{UNIT, get_child, get_key, read_angular_unit, read_degrees_per_unit};
use crate::crs::definition::{Datum, Ellipsoid, ShiftSource};
use crate::crs::{Result, normalize_name, tables};

/// The EPSG code and the start of the normalized name of each Helmert parameter, in order.
const HELMERT_PARAMETERS: [(u32, &str); 7] = [
    (8605, "xaxistranslation"),
    (8606, "yaxistranslation"),
    (8607, "zaxistranslation"),
    (8608, "xaxisrotation"),
    (8609, "yaxisrotation"),
    (8610, "zaxisrotation"),
    (8611, "scaledifference"),
];

/// Reads the datum of a geographic system. What the text states takes precedence over the
/// built-in datum that it identifies by code or by name.
pub(super) fn read_datum(system: &Node<'_>) -> Result<Datum> {
    let node = get_child(system, "DATUM GEODETICDATUM TRF ENSEMBLE")?;
    let known = (get_key(node).and_then(tables::find_datum))
        .or_else(|| tables::find_system_datum(get_key(system)?))
        .or_else(|| tables::find_datum_by_name(node.get_text(0)));
    let shift = match node.find_child("TOWGS84") {
        Some(shift) => {
            let count = shift.children.len();
            let mut numbers =
                (0..count).map(|i| shift.get_number(i)).collect::<Result<Vec<_>>>()?;
            // The specification allows the scale to be left out.
            numbers.extend((count == 6).then_some(0.0));
            ShiftSource::from_helmert(&numbers)
                .ok_or_else(|| format!("TOWGS84 has {count} values; expected 3 or 7"))?
        }
        None => known.as_ref().map_or(ShiftSource::Unknown, |known| known.shift),
    };
    let (ellipsoid, default_meridian) = match (node.find_child("SPHEROID ELLIPSOID"), known) {
        (Some(ellipsoid), _) => (read_ellipsoid(ellipsoid)?, 0.0),
        (None, Some(known)) => (known.ellipsoid, known.prime_meridian),
        (None, None) => {
            return Err(format!("the datum {} is unknown and has no ellipsoid", node.get_text(0)));
        }
    };
    let meridian = system.find_child("PRIMEM PRIMEMERIDIAN");
    let prime_meridian =
        meridian.map_or(Ok(default_meridian), |node| read_prime_meridian(node, system))?;
    Ok(Datum { ellipsoid, prime_meridian, shift })
}

fn read_ellipsoid(node: &Node<'_>) -> Result<Ellipsoid> {
    if let Some(key) = get_key(node).filter(|_| node.get_number(1).is_err()) {
        return tables::find_ellipsoid(key)
            .ok_or_else(|| format!("the ellipsoid {key} is unknown"));
    }
    let unit = node.find_child(UNIT).map_or(Ok(1.0), |unit| unit.get_number(1))?;
    Ok(Ellipsoid::new(node.get_number(1)? * unit, node.get_number(2)?))
}

/// Returns the longitude of the prime meridian `node` of `system`, in degrees.
fn read_prime_meridian(node: &Node<'_>, system: &Node<'_>) -> Result<f64> {
    if let Some(key) = get_key(node).filter(|_| node.get_number(1).is_err()) {
        let known = tables::PRIME_MERIDIANS.get(key.wrapping_sub(8901) as usize);
        return known
            .map(|row| row.1)
            .ok_or_else(|| format!("the prime meridian {key} is unknown"));
    }
    let value = node.get_number(1)?;
    if let Some(unit) = node.find_child(UNIT) {
        return Ok(value * read_degrees_per_unit(unit)?);
    }
    // The specifications use the system's unit, but GDAL and Esri write WKT1 in degrees, and some
    // writers pack minutes and seconds into the decimals. A known meridian settles which it is.
    let in_system_unit = value * read_angular_unit(system)?;
    let (minutes, name) = (value.fract() * 100.0, normalize_name(node.get_text(0)));
    let unpacked = value.trunc() + minutes.trunc() / 60.0 + minutes.fract() / 36.0;
    let is_known = |degrees: f64, name: Option<&str>| {
        let mut matches =
            tables::PRIME_MERIDIANS.iter().filter(|row| (row.1 - degrees).abs() < 1e-4);
        matches.any(|row| name.is_none_or(|name| name == row.0))
    };
    Ok(if is_known(value, None) {
        value
    } else if is_known(unpacked, Some(&name)) {
        unpacked
    } else {
        in_system_unit
    })
}

/// Reads an `ABRIDGEDTRANSFORMATION`. Returns `None` unless it is a Helmert transformation.
pub(super) fn read_helmert(transformation: &Node<'_>) -> Result<Option<ShiftSource>> {
    let mut values = [0.0; 7];
    let mut parameters = transformation.filter_children("PARAMETER PARAMETERFILE").peekable();
    if parameters.peek().is_none() {
        return Ok(None);
    }
    for node in parameters {
        let name = normalize_name(node.get_text(0));
        let is_match = |row: &(u32, &str)| get_key(node) == Some(row.0) || name == row.1;
        let Some(index) = HELMERT_PARAMETERS.iter().position(is_match) else { return Ok(None) };
        // Without a unit, they are in metres and arc seconds, and the scale is a ratio near 1.
        let (value, unit) = (node.get_number(1)?, node.find_child(UNIT));
        values[index] = match (index, unit.map(|unit| unit.get_number(1)).transpose()?) {
            (6, None) => (value - 1.0) * 1e6,
            (6, Some(unit)) => value * unit * 1e6,
            (3..6, Some(unit)) => (value * unit).to_degrees() * 3600.0,
            (_, unit) => value * unit.unwrap_or(1.0),
        };
    }
    // A coordinate frame rotates in the opposite direction to a position vector.
    if normalize_name(get_child(transformation, "METHOD")?.get_text(0)).contains("coordinateframe")
    {
        values[3..6].iter_mut().for_each(|rotation| *rotation = -*rotation);
    }
    Ok(Some(ShiftSource::Helmert(values)))
}
