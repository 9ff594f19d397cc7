//! Writes the tables that `crates/geo-math/src/crs/tables.rs` reads, and whose columns it documents.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use super::ffi::{Format, Object, Proj};
use super::{Installation, shift};
use crate::shell::workspace_root;

/// Added to a code of the ESRI authority, so that one key column serves both authorities.
const ESRI_OFFSET: u32 = 1_000_000;
/// The semi-major axes of the Earth's ellipsoids and spheres, in metres.
const EARTH_RADII: std::ops::Range<f64> = 6.3e6..6.4e6;

/// Rows without their first column, by that column.
type Table = BTreeMap<u32, String>;

#[derive(Default)]
struct Tables {
    systems: Table,
    coordinate_systems: Table,
    conversions: Table,
    methods: Table,
    datums: Table,
    ellipsoids: Table,
    /// The code, or else the WKT, of one geographic system on each datum, by the datum's key.
    geographic_codes: Table,
    /// The EPSG code of each system's conversion, which PROJJSON leaves out, by the system's key.
    conversion_codes: BTreeMap<u32, u32>,
    /// Datum keys with their official names.
    datum_names: BTreeSet<(u32, String)>,
    /// The keys and names of the systems whose axes or spherical formulas WKT1 may leave out.
    system_names: BTreeSet<(u32, String)>,
}

pub(crate) fn rebuild_systems() -> Result<()> {
    let installation = Installation::install()?;
    let proj = Proj::load(&installation)?;
    let mut tables = Tables::default();
    for (code, name) in
        installation.query_pairs("SELECT code, name FROM ellipsoid WHERE auth_name = 'EPSG'")?
    {
        let ellipsoid = proj.parse(&format!("urn:ogc:def:ellipsoid:EPSG::{code}"));
        let ellipsoid = to_json(&ellipsoid.context(name)?)?;
        tables.ellipsoids.insert(code.parse()?, format_ellipsoid(&ellipsoid)?);
    }
    for (code, conversion) in installation.query_pairs(
        "SELECT auth_name || ':' || code, conversion_code FROM projected_crs
         WHERE auth_name IN ('EPSG', 'ESRI') AND conversion_auth_name = 'EPSG'",
    )? {
        tables.conversion_codes.insert(parse_key(&code)?, conversion.parse()?);
    }
    for code in installation.list_codes()? {
        tables.add_system(&proj, &code).with_context(|| code)?;
    }
    for (code, horizontal) in installation.query_pairs(
        "SELECT auth_name || ':' || code, horiz_crs_auth_name || ':' || horiz_crs_code
         FROM compound_crs WHERE auth_name IN ('EPSG', 'ESRI')",
    )? {
        tables.systems.insert(parse_key(&code)?, parse_key(&horizontal)?.to_string());
    }

    let mut shifts = Vec::new();
    for (&datum, code) in &tables.geographic_codes {
        let definition = proj.parse(code).and_then(|system| system.get_datum());
        let definition = to_json(&definition.context("the system has no datum")?)?;
        let is_on_grs80 =
            format_ellipsoid(&definition["ellipsoid"])?.starts_with("6378137,298.257");
        let meridian = get_prime_meridian(&definition);
        for shift in shift::list_shifts(&installation, code, meridian, is_on_grs80)? {
            let ellipsoid_key = (shift.ellipsoid_terms.as_deref()).map(|terms| {
                find_ellipsoid_key(&proj, &tables.ellipsoids, terms).context(terms.to_owned())
            });
            shifts.push((datum, shift.format_row(ellipsoid_key.transpose()?)));
        }
    }
    let shifted_datums = shifts.iter().map(|row| row.0).collect();
    write_table("datum_names", list_datum_names(&installation, &tables, &shifted_datums)?)?;
    write_table("shifts", shifts)?;
    write_table("system_names", tables.system_names)?;
    write_table("systems", tables.systems)?;
    write_table("coordinate_systems", tables.coordinate_systems)?;
    write_table("conversions", tables.conversions)?;
    write_table("methods", tables.methods)?;
    write_table("datums", tables.datums)?;
    write_table("ellipsoids", tables.ellipsoids)
}

impl Tables {
    /// Adds the system with this code, unless it is compound or on another celestial body.
    fn add_system(&mut self, proj: &Proj, code: &str) -> Result<()> {
        let system = proj.parse(code).context("PROJ cannot parse the code")?;
        let (key, definition) = (parse_key(code)?, to_json(&system)?);
        if definition["type"] == "CompoundCRS" {
            return Ok(());
        }
        let datum = to_json(&system.get_datum().context("the system has no datum")?)?;
        let ellipsoid = format_ellipsoid(&datum["ellipsoid"])?;
        if !EARTH_RADII.contains(&ellipsoid.split(',').next().unwrap_or_default().parse()?) {
            return Ok(());
        }
        let ellipsoid = intern(&mut self.ellipsoids, ellipsoid, key);
        let datum_row = format!("{ellipsoid},{}", format_number(get_prime_meridian(&datum)));
        // Some Esri systems define a datum inline, or combine a coded one with another meridian.
        let datum_key = get_key(&datum)
            .filter(|key| self.datums.get(key).is_none_or(|row| *row == datum_row))
            .unwrap_or(key + ESRI_OFFSET);
        self.datums.insert(datum_key, datum_row);
        self.datum_names.insert((datum_key, get_name(&datum).to_owned()));
        if datum_key > 2 * ESRI_OFFSET {
            let base = system.get_geographic_system().and_then(|base| base.export(Format::Wkt2));
            let coded = get_key(&datum).and_then(|key| self.geographic_codes.get(&key).cloned());
            self.geographic_codes
                .insert(datum_key, coded.or(base).context("no geographic system")?);
        } else if definition["type"] == "GeographicCRS"
            && definition["coordinate_system"]["axis"].get(2).is_none()
        {
            self.geographic_codes.entry(datum_key).or_insert_with(|| code.to_owned());
        }

        let axes = &definition["coordinate_system"]["axis"];
        let [first, second] = [0, 1].map(|index| axes[index]["direction"].as_str().unwrap_or(""));
        let is_reversed = first != second
            && [first, second].iter().any(|direction| ["south", "west"].contains(direction));
        if is_reversed || get_name(&definition["conversion"]["method"]).ends_with("(Spherical)") {
            let esri_wkt = system.export(Format::EsriWkt1).unwrap_or_default();
            let names = esri_wkt.split('"').nth(1).into_iter().chain([get_name(&definition)]);
            self.system_names.extend(names.map(|name| (key, normalize_name(name))));
        }
        let unit = format_number(get_unit_factor(&axes[0]["unit"]));
        let next_index = self.coordinate_systems.len() as u32;
        let axes =
            intern(&mut self.coordinate_systems, format!("{unit},{first},{second}"), next_index);
        let mut row = format!("{datum_key},{axes}");
        if let Some(conversion) = definition.get("conversion") {
            row += &format!(",{}", self.add_conversion(conversion, key)?);
        }
        self.systems.insert(key, row);
        Ok(())
    }

    /// Returns the conversion's key: its EPSG code, or an unused number for a new one without a code.
    fn add_conversion(&mut self, conversion: &Value, system_key: u32) -> Result<u32> {
        let parameters = conversion["parameters"].as_array().map_or(&[][..], Vec::as_slice);
        let names = [&conversion["method"]].into_iter().chain(parameters).map(get_name);
        let names: Vec<_> = names.map(|name| name.replace(',', "")).collect();
        let next_index = self.methods.len() as u32;
        let mut row = intern(&mut self.methods, names.join(","), next_index).to_string();
        for parameter in parameters {
            row += &format!(",{}", format_number(get_quantity(parameter).context("no value")?));
        }
        Ok(match self.conversion_codes.get(&system_key).copied() {
            Some(key) => {
                self.conversions.insert(key, row);
                key
            }
            None => intern(&mut self.conversions, row, system_key + ESRI_OFFSET),
        })
    }
}

/// Returns the key in `ellipsoids` of the one that is within 2 mm of the PROJ terms `terms`.
fn find_ellipsoid_key(proj: &Proj, ellipsoids: &Table, terms: &str) -> Option<u32> {
    let parse_axes = |row: &str| {
        let (major, inverse_flattening) = row.split_once(',')?;
        let [major, inverse_flattening] =
            [major.parse::<f64>().ok()?, inverse_flattening.parse().ok()?];
        Some([major, if inverse_flattening == 0.0 { 0.0 } else { major / inverse_flattening }])
    };
    let datum = proj.parse(&format!("+proj=longlat {terms} +type=crs"))?.get_datum()?;
    let expected = parse_axes(&format_ellipsoid(&to_json(&datum).ok()?["ellipsoid"]).ok()?)?;
    let is_match = |axes: [f64; 2]| (axes[0] - expected[0]).hypot(axes[1] - expected[1]) < 2e-3;
    ellipsoids.iter().find(|entry| parse_axes(entry.1).is_some_and(is_match)).map(|entry| *entry.0)
}

/// Lists the names and aliases of `shifted_datums`, normalized and without Esri's
/// `D_` prefix. A name that several datums share goes to the one for which it is official or
/// Esri's, and otherwise to none.
fn list_datum_names(
    installation: &Installation,
    tables: &Tables,
    shifted_datums: &BTreeSet<u32>,
) -> Result<BTreeSet<(u32, String)>> {
    let normalize = |name: &str| normalize_name(name.trim_prefix("D_"));
    let query_aliases = |condition: &str| {
        let rows = installation.query_pairs(&format!(
            "SELECT auth_name || ':' || code, alt_name
             FROM alias_name JOIN geodetic_datum USING (auth_name, code)
             WHERE table_name = 'geodetic_datum' AND auth_name = 'EPSG' AND {condition}
             ORDER BY deprecated, code + 0"
        ))?;
        rows.into_iter().map(|(code, name)| Ok((parse_key(&code)?, name))).collect()
    };
    let (esri_aliases, other_aliases): (Result<Vec<_>>, Result<Vec<_>>) =
        (query_aliases("source = 'ESRI'"), query_aliases("source IS NOT 'ESRI'"));
    let mut keys_by_alias = BTreeMap::<_, BTreeSet<_>>::new();
    for (key, name) in other_aliases? {
        keys_by_alias.entry(normalize(&name)).or_default().insert(key);
    }
    let unique_aliases = (keys_by_alias.into_iter().filter(|(_, keys)| keys.len() == 1))
        .filter_map(|(name, keys)| Some((*keys.first()?, name)));
    // A deprecated datum has no shifts, and may have the name of its replacement.
    let mut official_names = Vec::from_iter(tables.datum_names.iter().cloned());
    official_names.sort_by_key(|(key, _)| (*key >= ESRI_OFFSET, !shifted_datums.contains(key)));
    let mut keys_by_name = BTreeMap::new();
    for (key, name) in [esri_aliases?, official_names].concat().into_iter().chain(unique_aliases) {
        keys_by_name.entry(normalize(&name)).or_insert(key);
    }
    let rows = keys_by_name.into_iter().map(|(name, key)| (key, name));
    Ok(rows.filter(|(key, name)| shifted_datums.contains(key) && !name.is_empty()).collect())
}

fn normalize_name(name: &str) -> String {
    name.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect()
}

fn write_table(name: &str, rows: impl IntoIterator<Item = (u32, String)>) -> Result<()> {
    let text: String = rows.into_iter().map(|(key, row)| format!("{key},{row}\n")).collect();
    Ok(fs::write(
        workspace_root().join(format!("crates/geo-math/src/crs/tables/{name}.csv")),
        text,
    )?)
}

/// Returns the key of `row` in `table`, after inserting it under `new_key` if it is absent.
fn intern(table: &mut Table, row: String, new_key: u32) -> u32 {
    let key = table.iter().find(|entry| *entry.1 == row).map_or(new_key, |entry| *entry.0);
    table.insert(key, row);
    key
}

fn to_json(object: &Object<'_>) -> Result<Value> {
    Ok(serde_json::from_str(&object.export(Format::ProjJson).context("no PROJJSON export")?)?)
}

fn parse_key(code: &str) -> Result<u32> {
    match code.strip_prefix("ESRI:") {
        Some(number) => Ok(number.parse::<u32>()? + ESRI_OFFSET),
        None => Ok(code.trim_prefix("EPSG:").parse()?),
    }
}

fn get_key(object: &Value) -> Option<u32> {
    parse_key(&format!("{}:{}", object["id"]["authority"].as_str()?, object["id"]["code"])).ok()
}

fn get_name(object: &Value) -> &str {
    object["name"].as_str().unwrap_or_default()
}

/// Returns the size of a PROJJSON unit in metres or degrees, or 1 for a scale.
fn get_unit_factor(unit: &Value) -> f64 {
    match unit["conversion_factor"].as_f64() {
        Some(radians) if unit["type"] == "AngularUnit" => radians.to_degrees(),
        factor => factor.unwrap_or(1.0),
    }
}

/// Returns a PROJJSON number, or a value with a unit, in metres or degrees.
fn get_quantity(quantity: &Value) -> Option<f64> {
    quantity
        .as_f64()
        .or_else(|| Some(quantity["value"].as_f64()? * get_unit_factor(&quantity["unit"])))
}

fn get_prime_meridian(datum: &Value) -> f64 {
    get_quantity(&datum["prime_meridian"]["longitude"]).unwrap_or(0.0)
}

/// Formats the semi-major axis and the inverse flattening, which is 0 for a sphere.
fn format_ellipsoid(ellipsoid: &Value) -> Result<String> {
    let [radius, major, minor, inverse_flattening] =
        ["radius", "semi_major_axis", "semi_minor_axis", "inverse_flattening"]
            .map(|key| get_quantity(&ellipsoid[key]));
    let major = major.or(radius).context("the ellipsoid has no size")?;
    let from_axes = minor.filter(|&minor| minor != major).map(|minor| major / (major - minor));
    let inverse_flattening = inverse_flattening.or(from_axes).unwrap_or(0.0);
    Ok(format!("{},{}", format_number(major), format_number(inverse_flattening)))
}

/// Rounds to 12 significant digits, which is under 0.2 mm on the ground.
fn format_number(number: f64) -> String {
    (format!("{number:.11e}").parse::<f64>().unwrap_or(number) + 0.0).to_string()
}
