//! Converts PROJJSON to WKT2, which has the same data model.

use serde_json::Value;

use super::Result;

pub(super) fn convert_to_wkt(text: &str) -> Result<String> {
    let system = serde_json::from_str(text).map_err(|error| format!("invalid JSON: {error}"))?;
    Ok(format_system(&system))
}

fn format_system(system: &Value) -> String {
    if let Some(horizontal) = system["components"].get(0) {
        return format_system(horizontal);
    }
    if let Some(source) = system.get("source_crs") {
        let (source, target) = (format_system(source), format_system(&system["target_crs"]));
        let transformation = format_operation("ABRIDGEDTRANSFORMATION", &system["transformation"]);
        return format!("BOUNDCRS[SOURCECRS[{source}],TARGETCRS[{target}]{transformation}]");
    }
    let (kind, coordinate_system) = (system["type"].as_str(), &system["coordinate_system"]);
    let (keyword, mut body) = match (kind, system.get("base_crs")) {
        (Some("ProjectedCRS") | None, Some(base)) => {
            let conversion = format_operation("CONVERSION", &system["conversion"]);
            ("PROJCRS".to_owned(), format!(",{}{conversion}", format_system(base)))
        }
        (Some("GeographicCRS" | "GeodeticCRS") | None, None) => {
            ("GEOGCRS".to_owned(), format_datum(system))
        }
        (kind, _) => {
            (kind.unwrap_or("").replace(|c: char| !c.is_alphanumeric(), ""), String::new())
        }
    };
    if let Some(subtype) = coordinate_system.get("subtype") {
        body += &format!(",CS[{}]", quote(subtype));
    }
    for axis in coordinate_system["axis"].as_array().into_iter().flatten() {
        body += &format!(",AXIS[\"\",{}{}]", quote(&axis["direction"]), format_unit(&axis["unit"]));
    }
    if let Some(remark) = system.get("remarks") {
        body += &format!(",REMARK[{}]", quote(remark));
    }
    format_node(&keyword, system, &body)
}

/// Formats `object` as a node with its name, then `body`, then its identifier.
fn format_node(keyword: &str, object: &Value, body: &str) -> String {
    let id = (object.get("id").or(object["ids"].get(0)))
        .map_or_default(|id| format!(",ID[{},{}]", quote(&id["authority"]), quote(&id["code"])));
    format!("{keyword}[{}{body}{id}]", quote(&object["name"]))
}

fn format_operation(keyword: &str, operation: &Value) -> String {
    let mut body = format!(",{}", format_node("METHOD", &operation["method"], ""));
    for parameter in operation["parameters"].as_array().into_iter().flatten() {
        let value = format!(",{}{}", quote(&parameter["value"]), format_unit(&parameter["unit"]));
        body += &format!(",{}", format_node("PARAMETER", parameter, &value));
    }
    format!(",{}", format_node(keyword, operation, &body))
}

fn format_datum(system: &Value) -> String {
    let datum = system.get("datum").unwrap_or(&system["datum_ensemble"]);
    let [radius, major, minor, inverse_flattening] =
        ["radius", "semi_major_axis", "semi_minor_axis", "inverse_flattening"]
            .map(|key| get_quantity(&datum["ellipsoid"][key]));
    let major = major.or(radius).unwrap_or(f64::NAN);
    let from_axes = minor.filter(|&minor| minor != major).map(|minor| major / (major - minor));
    let ellipsoid =
        format!(",ELLIPSOID[\"\",{major},{}]", inverse_flattening.or(from_axes).unwrap_or(0.0));
    let longitude = &datum["prime_meridian"]["longitude"];
    let (value, unit) = match longitude.get("value") {
        Some(value) => (value, &longitude["unit"]),
        None => (longitude, &"degree".into()),
    };
    let meridian = format!(",PRIMEM[\"\",{}{}]", quote(value), format_unit(unit));
    format!(
        ",{}{}",
        format_node("DATUM", datum, &ellipsoid),
        if value.is_null() { "" } else { &meridian }
    )
}

/// Returns a bare number, or a value with a unit in metres.
fn get_quantity(quantity: &Value) -> Option<f64> {
    let factor = quantity["unit"]["conversion_factor"].as_f64().unwrap_or(1.0);
    quantity.as_f64().or_else(|| Some(quantity["value"].as_f64()? * factor))
}

fn format_unit(unit: &Value) -> String {
    match unit.as_str() {
        Some("metre" | "unity") => ",UNIT[\"\",1]".into(),
        Some("degree") => format!(",UNIT[\"\",{}]", 1f64.to_radians()),
        _ if unit.is_null() => String::new(),
        name => format!(",UNIT[{},{}]", quote(&name.into()), quote(&unit["conversion_factor"])),
    }
}

/// Formats a string or a number as a WKT string, in which the reader also accepts numbers.
fn quote(value: &Value) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", text.replace('"', "'")),
        Value::Number(number) => format!("\"{number}\""),
        _ => "\"unnamed\"".into(),
    }
}
