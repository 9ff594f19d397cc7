//! Parses the text of the address box.

use std::path::{Path, PathBuf};

use geodrape::{Location, Meters};

/// Parses `LON,LAT` with an optional range in metres, or two numbers marked N, S, E or W in either
/// order. Returns `None` if `text` is not numeric.
pub(super) fn parse_position(text: &str) -> Option<Result<(Location, Option<Meters>), String>> {
    let text = text.to_uppercase().replace('°', " ").replace('−', "-");
    let mut numbers: Vec<(f64, Option<char>)> = Vec::new();
    for word in text.split([',', ';', ' ', '\t']).filter(|word| !word.is_empty()) {
        let digits = word.trim_end_matches(['N', 'S', 'E', 'W']);
        if !digits.is_empty() {
            numbers.push((digits.parse().ok().filter(|number: &f64| number.is_finite())?, None));
        }
        if let Some(side) = word[digits.len()..].chars().next() {
            numbers.last_mut()?.1 = Some(side);
        }
    }
    let (first, second, range) = match numbers[..] {
        [first, second] => (first, second, None),
        [first, second, (range, None)] if range > 0.0 => {
            (first, second, Some(Meters(range.min(8e7))))
        }
        _ => {
            return Some(Err(
                "Type a position as LON, LAT, such as -119.25, 37.45 or 37.45N 119.25W.".into(),
            ));
        }
    };
    let is_lat_first = matches!(first.1, Some('N' | 'S')) || matches!(second.1, Some('E' | 'W'));
    let [lon, lat] =
        if is_lat_first { [second, first] } else { [first, second] }.map(|(degrees, side)| {
            if matches!(side, Some('S' | 'W')) { -degrees.abs() } else { degrees }
        });
    let location = Location::from_degrees(lon, lat)
        .map_err(|error| format!("{error}. Longitude comes first."));
    Some(location.map(|location| (location, range)))
}

/// Parses a path: strips the quotes that file managers add, and expands `~`.
pub(super) fn parse_path(text: &str) -> PathBuf {
    let path = Path::new(text.trim().trim_matches(['"', '\'']));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::figures::format_location;

    #[test]
    fn parses_common_position_notations() {
        let wanted = Location::clamped(-119.25, 37.5);
        for text in [
            "-119.25,37.5",
            " -119.25  37.5 ",
            "37.5N 119.25W",
            "119.25w, 37.5n",
            &format_location(wanted),
        ] {
            assert_eq!(parse_position(text), Some(Ok((wanted, None))), "{text}");
        }
        assert_eq!(parse_position("-119.25, 37.5, 900"), Some(Ok((wanted, Some(Meters(900.0))))));
        assert!(
            parse_position("37.5, -119.25").unwrap().unwrap_err().contains("Longitude comes first")
        );
        assert_eq!(parse_position("parks.geojson"), None);
    }

    #[test]
    fn parses_quoted_and_home_paths() {
        assert_eq!(
            parse_path(" \"~/my maps/a.kml\" "),
            std::env::home_dir().unwrap().join("my maps/a.kml")
        );
        assert_eq!(parse_path("~a/~.kml"), Path::new("~a/~.kml"));
    }
}
