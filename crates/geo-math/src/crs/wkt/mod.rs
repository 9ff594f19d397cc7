//! Reads well-known text: WKT2 (ISO 19162), and WKT1 as GDAL and Esri write it.
//!
//! A datum, an ellipsoid, a prime meridian or a conversion that has only an EPSG identifier is
//! looked up in the built-in tables.

mod datum;
mod syntax;

use syntax::Node;

use super::definition::{Axes, Definition, ShiftSource};
use super::parameters::{Parameters, Role};
use super::{Result, normalize_name, proj_string, tables};

const GEOGRAPHIC: &str = "GEOGCS GEOGCRS GEOGRAPHICCRS GEODCRS GEODETICCRS BASEGEOGCRS BASEGEODCRS";
const PROJECTED: &str = "PROJCS PROJCRS PROJECTEDCRS";
/// Nodes whose first nested system is the horizontal one.
const CONTAINER: &str = "COMPD_CS COMPOUNDCRS HVCOORDSYS COORDINATEMETADATA SOURCECRS TARGETCRS";
const UNIT: &str = "UNIT LENGTHUNIT ANGLEUNIT SCALEUNIT";

/// Parts of the names under which WKT1 writers describe Web Mercator as an ordinary Mercator.
const WEB_MERCATOR_NAMES: [&str; 5] =
    ["pseudomercator", "webmercator", "popularvisuali", "googlemaps", "googlemercator"];

pub(super) fn parse(text: &str) -> Result<Definition> {
    read_system(&Node::parse_list(text)?[0])
}

fn read_system(node: &Node<'_>) -> Result<Definition> {
    if node.has_keyword(CONTAINER) {
        let first = node.children.iter().find(|child| !child.children.is_empty());
        return read_system(first.ok_or_else(|| format!("{} is empty", node.text))?);
    }
    if node.has_keyword("BOUNDCRS") {
        return read_bound_system(node);
    }
    if let Some(terms) = find_proj_string(node) {
        let base = node.find_child(GEOGRAPHIC).unwrap_or(node);
        return proj_string::parse(terms, datum::read_datum(base).ok());
    }
    if node.has_keyword(PROJECTED) {
        return read_projected_system(node);
    }
    let kind = node.find_child("CS").map_or("ellipsoidal", |system| system.get_text(0));
    if !node.has_keyword(GEOGRAPHIC) || !kind.eq_ignore_ascii_case("ellipsoidal") {
        return Err(format!("this {} is neither a geographic nor a projected system", node.text));
    }
    if let Some(conversion) = node.find_child("DERIVINGCONVERSION") {
        return Err(format!("the deriving conversion {} is not supported", conversion.get_text(0)));
    }
    let (datum, unit) = (datum::read_datum(node)?, read_angular_unit(node)?);
    Ok(Definition { datum, projection: None, unit, axes: read_axes(node)? })
}

/// Reads a system with a transformation attached, which is used if it is a Helmert
/// transformation to WGS 84 or to a datum that is within a few metres of it.
fn read_bound_system(node: &Node<'_>) -> Result<Definition> {
    let mut definition = read_system(get_child(node, "SOURCECRS")?)?;
    let target = read_system(get_child(node, "TARGETCRS")?)?.datum;
    let is_shifted = matches!(target.shift, ShiftSource::Table(key) if tables::list_shifts(key).next().is_some());
    if target.ellipsoid.is_grs80()
        && !is_shifted
        && let Some(shift) = datum::read_helmert(get_child(node, "ABRIDGEDTRANSFORMATION")?)?
    {
        definition.datum.shift = shift;
    }
    Ok(definition)
}

fn read_projected_system(node: &Node<'_>) -> Result<Definition> {
    let base = get_child(node, GEOGRAPHIC)?;
    let unit = find_unit(node).map_or(Ok(1.0), |unit| unit.get_number(1))?;
    // WKT1 has no conversion node: the method and the parameters are children of the system.
    let conversion = node.find_child("CONVERSION").unwrap_or(node);
    let implied =
        tables::find_implied_details(node.get_text(0)).filter(|_| node.has_keyword("PROJCS"));
    let axes = match (implied, node.find_child("AXIS")) {
        (Some((_, axes)), None) => axes,
        _ => read_axes(node)?,
    };
    let (method, parameters) =
        match (conversion.find_child("PROJECTION METHOD"), get_key(conversion)) {
            (Some(method), _) => {
                let method =
                    resolve_method(method.get_text(0), node, implied.map(|details| details.0));
                (method, read_parameters(conversion, method, unit, read_angular_unit(base)?)?)
            }
            (None, Some(key)) if conversion.has_keyword("CONVERSION") => {
                tables::find_conversion(key)
                    .ok_or_else(|| format!("the projection {key} is unknown"))??
            }
            (None, _) => return Err(format!("{} has no projection method", node.text)),
        };
    Definition::new_projected(datum::read_datum(base)?, method, parameters, unit, axes)
}

/// Returns EPSG's name for a WKT1 method whose meaning depends on the rest of `system`.
/// `implied` is the method of the built-in system with the same name.
fn resolve_method<'a>(method: &'a str, system: &Node<'_>, implied: Option<&'a str>) -> &'a str {
    let name = normalize_name(system.get_text(0));
    let has_parameter = |name: &str| {
        system.filter_children("PARAMETER").any(|node| node.get_text(0).eq_ignore_ascii_case(name))
    };
    match &*normalize_name(method) {
        "mercator" | "mercator1sp" | "mercator2sp"
            if WEB_MERCATOR_NAMES.iter().any(|part| name.contains(part))
                || matches!(get_key(system), Some(3857 | 900_913)) =>
        {
            "Popular Visualisation Pseudo Mercator"
        }
        // Only Esri names this parameter so, and its formulas are spherical.
        "orthographic" if has_parameter("Longitude_Of_Center") => "Orthographic (Spherical)",
        stated => {
            let is_spherical_form =
                |implied: &&str| normalize_name(implied).ends_with(&format!("{stated}spherical"));
            implied.filter(is_spherical_form).unwrap_or(method)
        }
    }
}

/// Reads a conversion's parameters. Those without a unit are in `linear_unit` metres or
/// `angular_unit` degrees.
fn read_parameters(
    conversion: &Node<'_>,
    method: &str,
    linear_unit: f64,
    angular_unit: f64,
) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for node in conversion.filter_children("PARAMETER") {
        let (name, code) = (node.get_text(0), get_key(node).map(|code| code.to_string()));
        // Some writers state Web Mercator's sphere in this way.
        if method.starts_with("Popular") && normalize_name(name).starts_with("semim") {
            continue;
        }
        let name = code.as_deref().filter(|_| Role::find(name).is_none()).unwrap_or(name);
        let factor = match (Role::find(name), node.find_child(UNIT)) {
            (Some(role), Some(unit)) if role.is_angle() => read_degrees_per_unit(unit)?,
            (_, Some(unit)) => unit.get_number(1)?,
            (Some(role), None) if role.is_angle() => angular_unit,
            (Some(role), None) if role.is_length() => linear_unit,
            (_, None) => 1.0,
        };
        parameters.insert(name, node.get_number(1)? * factor)?;
    }
    Ok(parameters)
}

fn read_axes(system: &Node<'_>) -> Result<Axes> {
    let mut directions = system.filter_children("AXIS").map(|axis| axis.get_text(1));
    match [directions.next(), directions.next()] {
        // GDAL 2 wrote this placeholder for the axes of polar systems.
        [Some("UNKNOWN" | "OTHER"), _] | [None, _] | [_, None] => Ok(Axes::EAST_NORTH),
        [Some(first), Some(second)] => Axes::parse([first, second]),
    }
}

/// Returns the PROJ string that GDAL embeds where WKT cannot express the system.
fn find_proj_string<'a>(system: &Node<'a>) -> Option<&'a str> {
    let extension = system.filter_children("EXTENSION").find(|node| node.get_text(0) == "PROJ4");
    let remark = || system.find_child("REMARK")?.get_text(0).strip_prefix("PROJ CRS string: ");
    extension.map(|node| node.get_text(1)).or_else(remark)
}

/// Returns the unit of a system's first axis, or else the unit of the system.
fn find_unit<'a>(system: &'a Node<'a>) -> Option<&'a Node<'a>> {
    system.find_child("AXIS").and_then(|axis| axis.find_child(UNIT)).or(system.find_child(UNIT))
}

/// Returns the degrees in one unit of a geographic system.
fn read_angular_unit(system: &Node<'_>) -> Result<f64> {
    find_unit(system).map_or(Ok(1.0), read_degrees_per_unit)
}

fn read_degrees_per_unit(unit: &Node<'_>) -> Result<f64> {
    let degrees = unit.get_number(1)?.to_degrees();
    // Writers round the size in radians of the degree and the grad.
    Ok([1.0, 0.9].into_iter().find(|exact| (degrees - exact).abs() < 1e-5).unwrap_or(degrees))
}

fn get_child<'a>(node: &'a Node<'a>, keywords: &'static str) -> Result<&'a Node<'a>> {
    let keyword = keywords.split(' ').next().unwrap_or_default();
    node.find_child(keywords).ok_or_else(|| format!("{} has no {keyword}", node.text))
}

/// Returns the table key for a node's EPSG or ESRI identifier.
fn get_key(node: &Node<'_>) -> Option<u32> {
    node.filter_children("AUTHORITY ID").find_map(|id| {
        let code = id.get_text(1).parse().ok().filter(|&code: &u32| code < tables::ESRI_OFFSET)?;
        match &*normalize_name(id.get_text(0)) {
            "epsg" => Some(code),
            "esri" => Some(code + tables::ESRI_OFFSET),
            _ => None,
        }
    })
}
