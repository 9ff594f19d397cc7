//! The built-in EPSG and ESRI systems. `cargo xtask assets systems` generates the tables.
//!
//! Each table is sorted by its first column: an EPSG code, an ESRI code plus [`ESRI_OFFSET`], or
//! an arbitrary number for an object without a code. Lengths are in metres, and angles in degrees.

use std::sync::LazyLock;

use super::definition::{Axes, Datum, Definition, Ellipsoid, ShiftSource};
use super::parameters::Parameters;
use super::{Result, normalize_name};

/// Added to an ESRI code to give its table key.
pub(super) const ESRI_OFFSET: u32 = 1_000_000;

/// The lines of a CSV file, indexed on first use.
type Table = LazyLock<Vec<&'static str>>;

macro_rules! include_table {
    ($file:literal) => {
        LazyLock::new(|| include_str!($file).lines().collect())
    };
}

/// `datum,coordinate system`, then `conversion` for a projected system. A compound system has
/// only the key of its horizontal part.
static SYSTEMS: Table = include_table!("tables/systems.csv");
/// `normalized name`, for the systems whose axes or spherical formulas WKT1 may leave out.
static SYSTEM_NAMES: Table = include_table!("tables/system_names.csv");
/// `unit size,first axis direction,second axis direction`.
static COORDINATE_SYSTEMS: Table = include_table!("tables/coordinate_systems.csv");
/// `method`, then the value of each of its parameters.
static CONVERSIONS: Table = include_table!("tables/conversions.csv");
/// `name`, then the name of each parameter.
static METHODS: Table = include_table!("tables/methods.csv");
/// `ellipsoid,prime meridian`.
static DATUMS: Table = include_table!("tables/datums.csv");
/// `semi-major axis,inverse flattening`.
static ELLIPSOIDS: Table = include_table!("tables/ellipsoids.csv");
/// `normalized name`, for each name and alias of each datum that has shifts.
static DATUM_NAMES: Table = include_table!("tables/datum_names.csv");
/// `west,south,east,north,accuracy,longitude offset,latitude offset`, then optionally an
/// ellipsoid and 3 or 7 Helmert parameters. Offsets and rotations are in arc seconds. Each datum's most accurate row is first.
static SHIFTS: Table = include_table!("tables/shifts.csv");

/// The names and longitudes of EPSG's prime meridians, from code 8901 on.
pub(super) const PRIME_MERIDIANS: [(&str, f64); 14] = [
    ("greenwich", 0.0),
    ("lisbon", -9.131_906_111_11),
    ("paris", 2.337_229_17),
    ("bogota", -74.080_916_666_7),
    ("madrid", -3.687_375),
    ("rome", 12.452_333_333_3),
    ("bern", 7.439_583_333_33),
    ("jakarta", 106.807_719_444),
    ("ferro", -17.666_666_666_7),
    ("brussels", 4.367_975),
    ("stockholm", 18.058_277_777_8),
    ("athens", 23.716_337_5),
    ("oslo", 10.722_916_666_7),
    ("parisrgs", 2.337_208_333_33),
];

/// Returns `None` for an unknown key, and an error for a method that is not implemented.
pub(super) fn find_system(key: u32) -> Option<Result<Definition>> {
    let cells: Vec<u32> = parse_cells(find_row(&SYSTEMS, key)?).collect();
    let [datum, coordinate_system, ..] = cells[..] else { return find_system(*cells.first()?) };
    let datum = find_datum(datum)?;
    let (unit, axes) = find_coordinate_system(coordinate_system)?;
    Some(match cells.get(2) {
        None => axes.map(|axes| Definition { datum, projection: None, unit, axes }),
        Some(&conversion) => find_conversion(conversion)?.and_then(|(method, parameters)| {
            Definition::new_projected(datum, method, parameters, unit, axes?)
        }),
    })
}

/// Returns the method and the axes of the projected system with this name, if WKT1 may leave out
/// that its formulas are spherical or that its axes run south or west.
pub(super) fn find_implied_details(name: &str) -> Option<(&'static str, Axes)> {
    let key = find_key_by_name(&SYSTEM_NAMES, name.trim_suffix(" (deprecated)"))?;
    let cells: Vec<u32> = parse_cells(find_row(&SYSTEMS, key)?).collect();
    let [_, coordinate_system, conversion] = cells[..] else { return None };
    let (method, _) = find_conversion(conversion)?.ok()?;
    Some((method, find_coordinate_system(coordinate_system)?.1.ok()?))
}

/// Returns the size of the unit, and the axes.
fn find_coordinate_system(key: u32) -> Option<(f64, Result<Axes>)> {
    let mut cells = find_row(&COORDINATE_SYSTEMS, key)?.split(',');
    Some((cells.next()?.parse().ok()?, Axes::parse([cells.next()?, cells.next()?])))
}

/// Returns the datum of the system with this key.
pub(super) fn find_system_datum(key: u32) -> Option<Datum> {
    find_datum(parse_cells(find_row(&SYSTEMS, key).filter(|row| row.contains(','))?).next()?)
}

/// Returns the method's name and the parameters of the conversion with this key.
pub(super) fn find_conversion(key: u32) -> Option<Result<(&'static str, Parameters)>> {
    let (method, values) = find_row(&CONVERSIONS, key)?.split_once(',')?;
    let mut names = find_row(&METHODS, method.parse().ok()?)?.split(',');
    let (method, mut parameters) = (names.next()?, Parameters::default());
    let inserted =
        names.zip(parse_cells(values)).try_for_each(|(name, value)| parameters.insert(name, value));
    Some(inserted.map(|()| (method, parameters)))
}

pub(super) fn find_datum(key: u32) -> Option<Datum> {
    let (ellipsoid, prime_meridian) = find_row(&DATUMS, key)?.split_once(',')?;
    Some(Datum {
        ellipsoid: find_ellipsoid(ellipsoid.parse().ok()?)?,
        prime_meridian: prime_meridian.parse().ok()?,
        shift: ShiftSource::Table(key),
    })
}

pub(super) fn find_ellipsoid(key: u32) -> Option<Ellipsoid> {
    let mut numbers = parse_cells(find_row(&ELLIPSOIDS, key)?);
    Some(Ellipsoid::new(numbers.next()?, numbers.next()?))
}

/// Returns the datum with this name in EPSG's, GDAL's or Esri's spelling, if it has shifts.
pub(super) fn find_datum_by_name(name: &str) -> Option<Datum> {
    find_datum(find_key_by_name(&DATUM_NAMES, name.trim_prefix("D_"))?)
}

/// Returns the numbers in each of a datum's rows of [`SHIFTS`].
pub(super) fn list_shifts(datum: u32) -> impl Iterator<Item = Vec<f64>> {
    list_rows(&SHIFTS, datum).map(|row| parse_cells(row).collect())
}

fn find_key_by_name(table: &'static Table, name: &str) -> Option<u32> {
    let suffix = format!(",{}", normalize_name(name));
    table.iter().find(|line| line.ends_with(&suffix)).map(|line| split_key(line).0)
}

fn find_row(table: &'static Table, key: u32) -> Option<&'static str> {
    list_rows(table, key).next()
}

fn list_rows(table: &'static Table, key: u32) -> impl Iterator<Item = &'static str> {
    let start = table.partition_point(|line| split_key(line).0 < key);
    let rows = table[start..].iter().map(|line| split_key(line));
    rows.take_while(move |row| row.0 == key).map(|row| row.1)
}

fn split_key(line: &str) -> (u32, &str) {
    let row = line.split_once(',').and_then(|(key, row)| Some((key.parse().ok()?, row)));
    row.expect("each table line starts with a numeric key")
}

fn parse_cells<T: std::str::FromStr>(row: &str) -> impl Iterator<Item = T> {
    row.split(',').flat_map(str::parse)
}
