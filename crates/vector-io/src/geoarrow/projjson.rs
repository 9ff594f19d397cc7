//! PROJJSON, in which a GeoArrow column usually states its reference system.

use serde_json::{Value as Json, json};

use crate::wgs84::code_or_text;

/// Returns the `crs` member of a column's metadata as text that geo-math parses: its code if that
/// is built in, and otherwise its definition.
pub(super) fn system(crs: &Json) -> Option<String> {
    match crs {
        Json::Null => None,
        Json::String(text) => match serde_json::from_str(text) {
            Ok(object @ Json::Object(_)) => system(&object),
            _ => Some(text.clone()),
        },
        _ if crs["components"][0].is_object() => system(&crs["components"][0]),
        _ => {
            let code = format!("{}:{}", crs["id"]["authority"], crs["id"]["code"]).replace('"', "");
            Some(code_or_text(code, crs.to_string()))
        }
    }
}

/// Longitude and latitude on WGS 84.
pub(super) fn crs84() -> Json {
    fn axis(name: &str, short: &str, way: &str) -> Json {
        json!({"name": name, "abbreviation": short, "direction": way, "unit": "degree"})
    }
    let ellipsoid = json!({"name": "WGS 84", "semi_major_axis": 6_378_137, "inverse_flattening": 298.257_223_563});
    let axes =
        [axis("Geodetic longitude", "Lon", "east"), axis("Geodetic latitude", "Lat", "north")];
    json!({
        "type": "GeographicCRS",
        "name": "WGS 84 (CRS84)",
        "datum": {"type": "GeodeticReferenceFrame", "name": "World Geodetic System 1984", "ellipsoid": ellipsoid},
        "coordinate_system": {"subtype": "ellipsoidal", "axis": axes},
        "id": {"authority": "OGC", "code": "CRS84"},
    })
}
