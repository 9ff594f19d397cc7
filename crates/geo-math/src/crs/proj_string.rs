//! Reads a PROJ string, such as `+proj=utm +zone=33 +datum=WGS84`.

use super::definition::{Axes, Datum, Definition, Ellipsoid, ShiftSource};
use super::transform::create_proj;
use super::{Result, tables};

/// Keys that are passed on to the projection. As in PROJ, a method ignores those of other methods.
const PROJECTION_KEYS: &str = "proj lon_0 lat_0 x_0 y_0 k k_0 k0 lat_1 lat_2 lon_1 lon_2 lat_ts \
    lonc alpha gamma azi tilt h h_0 zone south sweep guam hyperbolic czech approx algo no_off \
    no_uoff no_rot over R_A R_V R_a R_g R_h";
const FLATTENING_KEYS: &str = "b rf f e es";
const ELLIPSOID_KEYS: &str = "ellps R a b rf f e es";
const COORDINATE_KEYS: &str = "units to_meter axis pm";
/// Keys that state the datum, or have no effect on horizontal positions.
const OTHER_KEYS: &str = "datum towgs84 nadgrids init type title no_defs wktext lon_wrap vunits \
    vto_meter geoidgrids geoid_crs";

/// The values of `+datum`, with EPSG's codes for them.
const DATUMS: [(&str, u32); 17] = [
    ("WGS84", 6326),
    ("NAD83", 6269),
    ("NAD27", 6267),
    ("GGRS87", 6121),
    ("OSGB36", 6277),
    ("beduaram", 6213),
    ("carthage", 6223),
    ("ch1903", 6149),
    ("gunung_segara", 6613),
    ("hermannskogel", 6312),
    ("ire65", 6299),
    ("nzgd49", 6272),
    ("osni52", 6188),
    ("potsdam", 6314),
    ("rassadiran", 6153),
    ("rnb72", 6313),
    ("s_jtsk", 6156),
];

/// Parses `text`. `default_datum` supplies the parts of the datum that the text leaves out.
pub(super) fn parse(text: &str, default_datum: Option<Datum>) -> Result<Definition> {
    let terms = Terms::parse(text)?;
    let datum = read_datum(&terms, default_datum)?;
    let coordinates = create_proj(&format!("+proj=tmerc {}", terms.format(COORDINATE_KEYS)))?;
    let directions = coordinates.axis().map(|letter| char::from(letter).to_string());
    let axes = Axes::parse([&directions[0], &directions[1]])?;
    let prime_meridian = match terms.get("pm") {
        Some(_) => coordinates.from_greenwich().to_degrees(),
        None => datum.prime_meridian,
    };
    let datum = Datum { prime_meridian, ..datum };

    let method = terms.get("proj").ok_or("the PROJ string has no +proj")?;
    if matches!(method, "longlat" | "latlong" | "lonlat" | "latlon") {
        if let Some(value) = terms.get("lon_0").filter(|value| value.parse() != Ok(0.0)) {
            return Err(format!("+lon_0={value} is not supported with +proj={method}; use +pm"));
        }
        return Ok(Definition { datum, projection: None, unit: 1.0, axes });
    }
    let projection =
        format!("{} {}", terms.format(PROJECTION_KEYS), datum.ellipsoid.format_terms(1.0));
    match proj4rs::Proj::from_proj_string(&projection) {
        Err(proj4rs::errors::Error::ProjectionNotFound) => {
            Err(format!("the projection method +proj={method} is not implemented"))
        }
        Ok(proj) if proj.is_geocent() || proj.is_latlong() || !proj.has_inverse() => {
            Err(format!("+proj={method} is not an invertible map projection"))
        }
        _ => Ok(Definition {
            datum,
            projection: Some(projection),
            unit: coordinates.to_meter(),
            axes,
        }),
    }
}

fn read_datum(terms: &Terms<'_>, default_datum: Option<Datum>) -> Result<Datum> {
    let grids = terms.get("nadgrids");
    let name = terms.get("datum").or((grids == Some("nzgd2kgrid0005.gsb")).then_some("nzgd49"));
    let find_named = |name: &str| {
        let known = DATUMS.iter().find(|row| row.0.eq_ignore_ascii_case(name));
        known.and_then(|row| tables::find_datum(row.1)).ok_or(format!("+datum={name} is unknown"))
    };
    let mut datum = name.map(find_named).transpose()?.or(default_datum).unwrap_or(Datum {
        ellipsoid: Ellipsoid::new(6_378_137.0, 298.257_223_563),
        prime_meridian: 0.0,
        shift: ShiftSource::Unknown,
    });

    if grids == Some("@null") {
        datum.shift = ShiftSource::Identity;
    } else if let Some(values) = terms.get("towgs84") {
        let parse_number = |value: &str| value.parse().ok().filter(|value: &f64| value.is_finite());
        let numbers: Option<Vec<_>> = values.split(',').map(parse_number).collect();
        datum.shift = (numbers.as_deref().and_then(ShiftSource::from_helmert))
            .ok_or_else(|| format!("+towgs84={values} is not a list of 3 or 7 numbers"))?;
    } else if let (Some(grids), ShiftSource::Unknown) = (grids, datum.shift) {
        return Err(format!("+nadgrids={grids} is not supported; give +datum or +towgs84"));
    }

    let mut ellipsoid = terms.format(ELLIPSOID_KEYS);
    if !ellipsoid.is_empty() {
        // `+a` alone is a sphere, and a flattening alone modifies the datum's ellipsoid.
        if terms.format("ellps R a").is_empty() && !terms.format(FLATTENING_KEYS).is_empty() {
            ellipsoid += &format!(" +a={}", datum.ellipsoid.semi_major);
        }
        let (semi_major, semi_minor) =
            create_proj(&format!("+proj=longlat {ellipsoid}"))?.ellipse_parameters();
        datum.ellipsoid = Ellipsoid { semi_major, semi_minor };
    }
    Ok(datum)
}

/// The keys and values of a PROJ string. A flag has an empty value.
struct Terms<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Terms<'a> {
    /// Fails on an unknown key, which could otherwise change the result unnoticed.
    fn parse(text: &'a str) -> Result<Self> {
        let starts_term = |&(index, _): &(usize, &str)| {
            index == 0 || text[..index].ends_with(char::is_whitespace)
        };
        let mut terms = Vec::new();
        let mut end = text.len();
        for (start, _) in text.rmatch_indices('+').filter(starts_term) {
            let term = &text[start + 1..end];
            let (key, value) = term.split_once('=').unwrap_or((term, ""));
            terms.push((key.trim(), value.trim()));
            end = start;
        }
        terms.reverse();
        let known = [PROJECTION_KEYS, ELLIPSOID_KEYS, COORDINATE_KEYS, OTHER_KEYS];
        let is_invalid = |&&(key, value): &&(&str, &str)| {
            !known.iter().any(|keys| contains_key(keys, key))
                || key != "title" && value.contains(char::is_whitespace)
        };
        match (text[..end].trim(), terms.iter().find(is_invalid)) {
            ("", None) => Ok(Self(terms)),
            ("", Some((key, ""))) => Err(format!("the term +{key} is not supported")),
            ("", Some((key, value))) => Err(format!("the term +{key}={value} is not supported")),
            (prefix, _) => Err(format!("the term {prefix} does not start with +")),
        }
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|term| term.0 == key).map(|term| term.1)
    }

    /// Formats the terms that have one of the space-separated `keys` as a PROJ string.
    fn format(&self, keys: &str) -> String {
        let format_term = |&(key, value): &(&str, &str)| match value {
            "" => format!("+{key} "),
            _ => format!("+{key}={value} "),
        };
        self.0.iter().filter(|term| contains_key(keys, term.0)).map(format_term).collect()
    }
}

fn contains_key(keys: &str, key: &str) -> bool {
    keys.split(' ').any(|known| known == key)
}
