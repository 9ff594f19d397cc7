//! Finds the delimiter, the header row and the columns that hold geometry.

use csv::StringRecord;

use super::{cell, rows};
use crate::{
    error::{ErrorKind, Result, VectorError},
    message::quote_text,
};

/// Maximum number of rows searched for the header, which may follow a title and notes.
const MAX_HEADER_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;

/// Column names for x and y, in order of priority.
const AXIS_NAMES: [[&[&str]; 2]; 3] = [
    [
        &[
            "longitude",
            "lon",
            "lng",
            "long",
            "longitud",
            "longitudine",
            "längengrad",
            "länge",
            "laenge",
        ],
        &["latitude", "lat", "latitud", "latitudine", "breitengrad", "breite"],
    ],
    [
        &["x", "xcoord", "xcoordinate", "coordx", "pointx"],
        &["y", "ycoord", "ycoordinate", "coordy", "pointy"],
    ],
    [&["easting", "eastings", "east"], &["northing", "northings", "north"]],
];
const GEOMETRY_NAMES: [&str; 9] =
    ["wkt", "ewkt", "wkb", "geometry", "geom", "thegeom", "shape", "geometria", "geography"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum GeometrySource {
    Axes([usize; 2]),
    WellKnown(usize),
}

pub(super) struct Header {
    pub(super) delimiter: u8,
    /// The number of rows up to and including the header.
    pub(super) row_count: usize,
    pub(super) names: Vec<String>,
    pub(super) source: GeometrySource,
}

/// Detects the header of `text`. `requested` names the geometry columns, or is empty to detect
/// them.
pub(super) fn detect(text: &str, requested: &[String]) -> Result<Header> {
    let sample = &text.as_bytes()[..text.floor_char_boundary(SAMPLE_BYTES)];
    let mut candidates = Vec::new();
    for delimiter in *b",;\t|" {
        let rows: Vec<StringRecord> = rows::create_reader(sample, delimiter)
            .into_records()
            .take(MAX_HEADER_ROWS)
            .map_while(std::result::Result::ok)
            .collect();
        for (index, row) in rows.iter().enumerate() {
            let Some(source) = find_geometry_source(row, &rows[index + 1..], requested) else {
                continue;
            };
            let names = row.iter().map(|name| name.trim().to_owned()).collect();
            // A title may also contain "latitude" and "longitude", but no coordinates follow it.
            let next = rows[index + 1..]
                .iter()
                .find(|row| !rows::is_blank(row) && !rows::is_unit_row(row, source));
            let has_coordinates_below = next.is_none_or(|next| match source {
                GeometrySource::Axes(axes) => axes.iter().all(|&axis| {
                    next.get(axis).is_some_and(|text| {
                        cell::parse_coordinate(text.trim(), axis == axes[0]).is_ok()
                    })
                }),
                GeometrySource::WellKnown(_) => true,
            });
            candidates.push((
                (!has_coordinates_below, index, std::cmp::Reverse(row.len())),
                Header { delimiter, row_count: index + 1, names, source },
            ));
        }
    }
    let best = candidates.into_iter().min_by_key(|(rank, _)| *rank);
    best.map(|(_, header)| header).ok_or_else(|| header_not_found_error(text, requested))
}

fn header_not_found_error(text: &str, requested: &[String]) -> VectorError {
    let first_line =
        quote_text(text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default());
    if requested.is_empty() {
        let cause = format!(
            "not a known vector format, nor CSV with longitude and latitude or WKT columns \
             (it starts {first_line}); --columns LON,LAT names them"
        );
        return VectorError::new(ErrorKind::UnknownFormat, cause);
    }
    let names = requested.join(" and ");
    let cause = format!("no row names the columns {names} (the file starts {first_line})");
    VectorError::new(ErrorKind::BadOption, cause)
}

/// Finds the geometry columns if `row` is a header. `following_rows` are sampled for WKT or WKB.
fn find_geometry_source(
    row: &StringRecord,
    following_rows: &[StringRecord],
    requested: &[String],
) -> Option<GeometrySource> {
    let find_column = |name: &String| {
        row.iter().position(|cell| cell.trim().to_lowercase() == name.trim().to_lowercase())
    };
    match requested {
        [] => {}
        [text] => return find_column(text).map(GeometrySource::WellKnown),
        [x, y, ..] => return Some(GeometrySource::Axes([find_column(x)?, find_column(y)?])),
    }
    let names: Vec<Vec<String>> = row.iter().map(split_words).collect();
    let match_name =
        |known: &[&str]| names.iter().position(|words| known.contains(&&*words.concat()));
    // Matches names such as stop_lat or decimalLatitude, if exactly one column has the word.
    let match_word = |known: &[&str]| {
        let mut matching = (0..names.len()).filter(|&column| {
            names[column].len() <= 3 && names[column].iter().any(|word| known.contains(&&**word))
        });
        matching.next().filter(|_| matching.next().is_none())
    };
    let contains_geometry = |&column: &usize| {
        following_rows
            .iter()
            .filter(|row| !rows::is_unit_row(row, GeometrySource::WellKnown(column)))
            .filter_map(|row| row.get(column))
            .find(|text| !cell::is_missing(text.trim()))
            .map(cell::is_geometry)
    };
    let geometry_candidates = (0..names.len()).filter(|&column| {
        GEOMETRY_NAMES.contains(&&*names[column].concat())
            || names[column].iter().any(|word| word == "wkt")
    });
    let axes = |find: &dyn Fn(&[&str]) -> Option<usize>, [x, y]: [&[&str]; 2]| {
        Some([find(x)?, find(y)?]).filter(|[x, y]| x != y).map(GeometrySource::Axes)
    };
    (geometry_candidates
        .clone()
        .find(|column| contains_geometry(column) == Some(true))
        .map(GeometrySource::WellKnown))
    .or_else(|| axes(&match_name, AXIS_NAMES[0]).or_else(|| axes(&match_word, AXIS_NAMES[0])))
    .or_else(|| AXIS_NAMES[1..].iter().find_map(|&pair| axes(&match_name, pair)))
    .or_else(|| {
        geometry_candidates
            .clone()
            .find(|column| contains_geometry(column).is_none() || names[*column] == ["wkt"])
            .map(GeometrySource::WellKnown)
    })
}

/// Splits a column name into lowercase words, ignoring any unit in brackets.
fn split_words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut was_lower = false;
    for character in name.chars().take(64).take_while(|character| !matches!(character, '(' | '[')) {
        if !character.is_alphanumeric() || was_lower && character.is_uppercase() {
            words.push(String::new());
        }
        was_lower = character.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
