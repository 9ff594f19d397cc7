//! Brings a table's coordinates to WGS 84, and refuses any that are not on the Earth.

use geo_math::ReferenceSystem;
use rayon::prelude::*;

use crate::{
    Geometries,
    error::{ErrorKind, Result, VectorError},
    read_context::ReadContext,
    table::FeatureTable,
};

/// Three turns of the globe; anything further is not a longitude.
const MAX_LONGITUDE: f64 = 1080.0;
/// How far past a pole rounding may carry a latitude.
const POLE_SLACK: f64 = 1e-6;
/// Vertices that one thread takes at a time.
const BATCH: usize = 1 << 15;

/// Returns the system that the coordinates were in, if the file or the options name one.
pub(crate) fn convert(
    table: &mut FeatureTable,
    reading: &mut ReadContext<'_>,
) -> Result<Option<ReferenceSystem>> {
    let system = system_of(table, reading)?;
    place_on_earth(&mut table.geometries, system.as_ref(), reading)?;
    let places = table.geometries.coordinates();
    if let Some(text) = system.as_ref().and_then(|system| system.datum_notice(places)) {
        reading.add_notice(text);
    }
    Ok(system)
}

fn system_of(
    table: &FeatureTable,
    reading: &mut ReadContext<'_>,
) -> Result<Option<ReferenceSystem>> {
    let given = reading.options.crs.as_ref();
    let inner = table.feature_crs_set.iter().filter(|_| table.layer_crs.is_none());
    let stated = table.layer_crs.iter().chain(inner).map(|text| text.parse::<ReferenceSystem>());
    let stated = match stated.collect::<std::result::Result<Vec<_>, _>>() {
        Ok(stated) => stated,
        Err(_) if given.is_some() => Vec::new(),
        Err(error) => return Err(VectorError::unsupported(format_args!("{error}, with --crs"))),
    };
    let Some(first) = stated.first() else { return Ok(given.cloned()) };
    let differs = |other: &&ReferenceSystem| {
        other.to_string() != first.to_string() && !(other.is_wgs84() && first.is_wgs84())
    };
    if let Some(other) = stated.iter().find(differs) {
        return Err(VectorError::unsupported(format_args!(
            "one layer has features in both {first} and {other}; bring them to one system first"
        )));
    }
    if given.filter(differs).is_some() {
        reading.add_notice(format_args!(
            "states its reference system, {first}, so --crs was not used"
        ));
    }
    Ok(Some(first.clone()))
}

fn place_on_earth(
    geometries: &mut Geometries,
    system: Option<&ReferenceSystem>,
    reading: &mut ReadContext<'_>,
) -> Result<()> {
    if reading.options.swap_axes {
        geometries.coordinates.to_mut().iter_mut().for_each(|position| position.swap(0, 1));
    }
    if let Some(system) = system.filter(|system| !system.is_wgs84()) {
        let positions =
            geometries.coordinates.to_mut().par_iter_mut().with_min_len(1024).enumerate();
        let failed = positions.filter_map(|(vertex, position)| match system.to_wgs84(*position) {
            Some(converted) if is_on_earth(converted) => {
                *position = converted;
                None
            }
            _ => Some(vertex),
        });
        if let Some(vertex) = failed.min() {
            let [x, y] = geometries.coordinates[vertex];
            let cause =
                format!("({x:?}, {y:?}) is nowhere on Earth in the reference system {system}");
            return Err(
                VectorError::malformed(cause).in_feature(geometries.find_feature_by_vertex(vertex))
            );
        }
    }
    if let Some(vertex) = geometries.heights.iter().position(|height| height.is_infinite()) {
        return Err(VectorError::malformed("a height is infinite")
            .in_feature(geometries.find_feature_by_vertex(vertex)));
    }
    // No branch for each vertex, so that this runs as fast as memory can be read.
    let all_on_earth =
        |batch: &[[f64; 2]]| batch.iter().fold(true, |all, &position| all & is_on_earth(position));
    if geometries.coordinates.par_chunks(BATCH).all(all_on_earth) {
        return Ok(());
    }
    let is_stray = |&[x, y]: &[f64; 2]| !is_on_earth([x, (y.abs() - POLE_SLACK).abs()]);
    if let Some(vertex) = geometries.coordinates.iter().position(is_stray) {
        return Err(off_earth(geometries, vertex, system)
            .in_feature(geometries.find_feature_by_vertex(vertex)));
    }
    geometries.coordinates.to_mut().iter_mut().for_each(|[_, y]| *y = y.clamp(-90.0, 90.0));
    reading.add_notice("moved latitudes that rounding had left just past a pole onto it");
    Ok(())
}

#[inline]
fn is_on_earth([x, y]: [f64; 2]) -> bool {
    (x.abs() <= MAX_LONGITUDE) & (y.abs() <= 90.0)
}

fn off_earth(
    geometries: &Geometries,
    vertex: usize,
    system: Option<&ReferenceSystem>,
) -> VectorError {
    let [x, y] = geometries.coordinates[vertex];
    let cause = if !(x.is_finite() && y.is_finite()) {
        return VectorError::malformed(format_args!("the position ({x}, {y}) is not finite"));
    } else if x.abs() <= 90.0 && y.abs() <= 360.0 {
        format!("latitude {y:?} is past a pole; if the file gives latitude first, add --swap-axes")
    } else if let Some(system) = system {
        return VectorError::malformed(format_args!(
            "({x:?}, {y:?}) is not a longitude and a latitude, though {system} has those"
        ));
    } else {
        format!(
            "({x:?}, {y:?}) is not a longitude and a latitude, and the file names no reference system; \
             if it is projected, give one with --crs, such as --crs EPSG:32633"
        )
    };
    VectorError::new(ErrorKind::Ambiguous, cause)
}

/// Returns `code` if it is built in or `text` is neither WKT nor PROJJSON, and otherwise `text`.
pub(crate) fn code_or_text(code: String, text: String) -> String {
    if code.parse::<ReferenceSystem>().is_ok() || !text.contains(['[', '{']) { code } else { text }
}
