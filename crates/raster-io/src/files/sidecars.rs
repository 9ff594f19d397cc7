//! Reads the georeference and band metadata of an image from its sidecar files.

use geo_math::ReferenceSystem;
use geo_math::glam::{DAffine2, DVec2};
use resource_io::uri::{is_url, strip_query};
use roxmltree::Document;

use super::band_roles::BandRoles;
use super::gdal_metadata::GdalMetadata;
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::geotransform::GeoTransform;
use crate::raster::RasterInfo;
use crate::xml;

/// The georeference that a file declares. An error in a field is reported only if that field is
/// used.
#[derive(Default)]
pub(super) struct Georeference {
    /// The transform from pixel to map coordinates. Pixel `0,0` is the outer corner of the first
    /// pixel.
    pub(super) to_map: Option<Result<DAffine2>>,
    /// The reference system, and the factor from map coordinates to the units of that system.
    pub(super) system: Option<Result<(ReferenceSystem, f64)>>,
}

/// Resolves the georeference of an image from the user's settings, its sidecars and `declared`.
pub(super) fn resolve_georeference(
    context: &OpenContext<'_>,
    format: &'static str,
    size: [usize; 2],
    declared: Georeference,
) -> Result<(RasterInfo, GeoTransform)> {
    let mut warnings = Vec::new();
    let (system, to_map) = if let Some(bounds) = context.spec.bounds {
        let step = bounds.size() / DVec2::new(size[0] as f64, -(size[1] as f64));
        let north_west = DVec2::new(bounds.min.x, bounds.max.y);
        (ReferenceSystem::wgs84(), DAffine2::from_scale_angle_translation(step, 0.0, north_west))
    } else {
        let declared = override_from_aux_xml(context, format, declared, &mut warnings);
        let to_map = declared.to_map.unwrap_or_else(|| read_sidecar_transform(context))?;
        let (system, unit) = choose_system(context, declared.system)?;
        (system, DAffine2::from_scale(DVec2::splat(unit)) * to_map)
    };
    let mut info = RasterInfo::new(format, size, &system);
    let geotransform = GeoTransform::new(system.clone(), to_map, size)?;
    let notice = system.datum_notice(&[geotransform.bounds.center().into()]);
    info.warnings
        .extend(warnings.into_iter().chain(notice).map(|text| format!("{}: {text}", context.name)));
    Ok((info, geotransform))
}

/// Replaces the parts of `declared` that a local `.aux.xml` file gives, as GDAL does. QGIS and ArcGIS
/// write a corrected georeference there, and leave the image unchanged.
fn override_from_aux_xml(
    context: &OpenContext<'_>,
    format: &str,
    mut declared: Georeference,
    warnings: &mut Vec<String>,
) -> Georeference {
    if is_url(&context.spec.address) {
        return declared;
    }
    // GDAL prefers the world file of a PNG, and ignores a corrupt `.aux.xml` file.
    if format != "PNG"
        && let Ok(Some(to_map)) = read_aux_transform(context)
    {
        declared.to_map = Some(Ok(to_map));
    }
    match read_aux_element(context, "SRS")
        .ok()
        .flatten()
        .map(|text| text.parse::<ReferenceSystem>())
    {
        Some(Ok(system)) => declared.system = Some(Ok((system, 1.0))),
        Some(Err(error))
            if matches!(declared.system, Some(Ok(_))) && context.spec.crs.is_none() =>
        {
            warnings.push(format!(
                "its own reference system is used, since in its .aux.xml file {error}"
            ));
        }
        _ => {}
    }
    declared
}

fn choose_system(
    context: &OpenContext<'_>,
    declared: Option<Result<(ReferenceSystem, f64)>>,
) -> Result<(ReferenceSystem, f64)> {
    let with_unit_scale = |system| (system, 1.0);
    if let Some(system) = context.spec.crs.clone() {
        return Ok(with_unit_scale(system));
    }
    let found =
        declared.or_else(|| Some(read_sidecar_system(context).transpose()?.map(with_unit_scale)));
    match (found, context.options.crs.clone()) {
        (None | Some(Err(_)), Some(fallback)) => Ok(with_unit_scale(fallback)),
        (Some(found), _) => found,
        (None, None) => Ok(with_unit_scale(ReferenceSystem::wgs84())),
    }
}

/// Reads the sidecar whose name is the image's with `extension`. Returns `None` if it does not
/// exist.
fn read_sidecar(context: &OpenContext<'_>, extension: &str) -> Result<Option<String>> {
    let address = &context.spec.address;
    let path = strip_query(address);
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let read = |extension: &str| {
        let sidecar = format!("{stem}.{extension}{}", &address[path.len()..]);
        let text = context.fetcher.read_text(&sidecar)?;
        Ok(text.inspect(|_| context.inputs.borrow_mut().add_file(&sidecar)))
    };
    match read(extension) {
        Ok(None) if !is_url(address) => read(&extension.to_ascii_uppercase()),
        // Object stores return 403 for missing objects.
        Err(RasterErrorKind::HttpStatus { status: 403, .. }) => Ok(None),
        result => result,
    }
}

fn get_image_extension<'a>(context: &OpenContext<'a>) -> &'a str {
    strip_query(&context.spec.address).rsplit('.').next().unwrap_or_default()
}

/// Parses the `.aux.xml` sidecar, in which GDAL stores metadata that a format cannot contain, and
/// calls `find` on it.
fn find_in_aux_xml<T>(
    context: &OpenContext<'_>,
    find: impl FnOnce(&Document<'_>) -> Option<T>,
) -> Result<Option<T>> {
    let Some(text) = read_sidecar(context, &format!("{}.aux.xml", get_image_extension(context)))?
    else {
        return Ok(None);
    };
    let document = xml::parse(&text)
        .map_err(|error| RasterErrorKind::malformed(format!("its .aux.xml file: {error}")))?;
    Ok(find(&document))
}

fn read_aux_element(context: &OpenContext<'_>, name: &str) -> Result<Option<String>> {
    find_in_aux_xml(context, |document| {
        let element = document.root_element().children().find(|child| child.has_tag_name(name))?;
        element.text().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    })
}

/// Returns the geotransform in the `.aux.xml` file, if it has one.
fn read_aux_transform(context: &OpenContext<'_>) -> Result<Option<DAffine2>> {
    let numbers = read_aux_element(context, "GeoTransform")?
        .and_then(|text| parse_six_numbers(&text.replace(',', " ")));
    // GDAL writes the identity for an image that has no georeference.
    Ok(numbers
        .map(|[x, xx, xy, y, yx, yy]| DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y]))
        .filter(|&to_map| to_map != DAffine2::IDENTITY))
}

/// Sets the `roles` that a local `.aux.xml` file states.
pub(super) fn read_band_roles(context: &OpenContext<'_>, roles: &mut BandRoles) {
    if is_url(&context.spec.address) {
        return;
    }
    // GDAL ignores a corrupt file.
    _ = find_in_aux_xml(context, |document| {
        for element in xml::find_elements(document, "ColorInterp") {
            let number = element.parent()?.attribute("band")?.parse::<usize>().ok()?;
            roles.set(number.checked_sub(1)?, element.text()?);
        }
        Some(())
    });
}

/// Returns the metres per unit of the vertical system in a local `.aux.xml` or `.prj` file.
pub(super) fn read_vertical_unit(context: &OpenContext<'_>) -> Option<f64> {
    if is_url(&context.spec.address) {
        return None;
    }
    let wkt = read_system_text(context).ok()??.to_ascii_uppercase();
    let start = ["VERT_CS[", "VERTCS[", "VERTCRS["].iter().find_map(|keyword| wkt.find(keyword))?;
    let (_, unit) = wkt[start..].split_once("UNIT[")?;
    unit.split([',', ']']).nth(1)?.trim().parse().ok().filter(|&meters| meters > 0.0)
}

/// Reads the band metadata in a local `.aux.xml` file. For a remote image it does not justify a
/// request.
pub(super) fn read_gdal_metadata(context: &OpenContext<'_>) -> GdalMetadata {
    if is_url(&context.spec.address) {
        return GdalMetadata::default();
    }
    let number = (context.spec.get_first_band() + 1).to_string();
    let metadata = find_in_aux_xml(context, |document| {
        let band = xml::find_elements(document, "PAMRasterBand")
            .find(|band| band.attribute("band").is_none_or(|attribute| attribute == number))?;
        let text = |name| band.children().find(|child| child.has_tag_name(name))?.text();
        Some(GdalMetadata::parse(["NoDataValue", "Scale", "Offset", "UnitType"].map(text)))
    });
    // GDAL writes such files just to store statistics, and ignores a corrupt one.
    metadata.ok().flatten().unwrap_or_default()
}

fn read_sidecar_transform(context: &OpenContext<'_>) -> Result<DAffine2> {
    let image_extension = get_image_extension(context).to_ascii_lowercase();
    let short_extension: String = image_extension
        .chars()
        .take(1)
        .chain(image_extension.chars().last())
        .chain(['w'])
        .collect();
    for extension in [&short_extension, &format!("{image_extension}w"), "wld"] {
        if let Some(text) = read_sidecar(context, extension)? {
            // Some locales write a decimal comma.
            let columns = parse_six_numbers(&text.replace(',', "."));
            let columns = columns.ok_or_else(|| {
                RasterErrorKind::malformed(format!(
                    "its .{extension} file should hold six numbers, one to a line"
                ))
            })?;
            // A world file gives the centre of the first pixel.
            return Ok(DAffine2::from_cols_array(&columns)
                * DAffine2::from_translation(DVec2::splat(-0.5)));
        }
    }
    read_aux_transform(context)?.ok_or_else(|| {
        RasterErrorKind::Usage(format!(
            "nothing says where it lies; put a world file (.{short_extension}) beside it, or add #bounds=W,S,E,N"
        ))
    })
}

fn parse_six_numbers(text: &str) -> Option<[f64; 6]> {
    text.split_whitespace()
        .take(6)
        .map(|token| token.parse().ok())
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

/// Returns the text of the `.prj` file, or else of the system in the `.aux.xml` file.
fn read_system_text(context: &OpenContext<'_>) -> Result<Option<String>> {
    match read_sidecar(context, "prj")? {
        None => read_aux_element(context, "SRS"),
        text => Ok(text),
    }
}

fn read_sidecar_system(context: &OpenContext<'_>) -> Result<Option<ReferenceSystem>> {
    read_system_text(context)?
        .map(|text| text.parse().map_err(RasterErrorKind::malformed))
        .transpose()
}
