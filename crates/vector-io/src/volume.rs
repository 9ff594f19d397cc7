//! Parses and formats the floor and the ceiling of an airspace or another volume.

use geo_math::{Altitude, Meters};
use shape_tess::VerticalLimit;

use crate::Value;

const METERS_PER_FOOT: f64 = 0.3048;
/// The flight level at which an unlimited ceiling is drawn: the top of controlled airspace.
const UNLIMITED_FLIGHT_LEVEL: f64 = 660.0;

/// The vertical extent of a feature, from its `floor` and `ceiling` properties.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// The lower limit; the ground if the feature has only a ceiling.
    pub floor: VerticalLimit,
    /// The upper limit.
    pub ceiling: VerticalLimit,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Number(f64),
    Word(&'a str),
}

/// Parses metres, or text such as `4500 ft`, `1000 ft AGL`, `FL195`, `SFC`, `UNL` or
/// `FL130, but min. 1000 ft GND`.
///
/// A height that names no reference is above the ground if `is_relative`, and otherwise above sea
/// level. Of two heights the higher applies, unless the text says otherwise.
pub(crate) fn parse_limit(value: Value<'_>, is_relative: bool) -> Option<VerticalLimit> {
    if let Some(meters) = value.to_number() {
        return Some(create_altitude(meters, is_relative).into());
    }
    let text = value.as_text()?.to_ascii_uppercase();
    let tokens = split_tokens(&text)?;
    let (mut remaining, mut altitudes) = (&tokens[..], Vec::new());
    let (mut is_lower, mut is_negated) = (false, false);
    while let [token, rest @ ..] = remaining {
        if let Some((altitude, rest)) = parse_altitude(remaining, is_relative) {
            altitudes.push(altitude);
            remaining = rest;
            continue;
        }
        let Token::Word(word) = *token else { return None };
        match word {
            "NOT" | "NO" => is_negated = true,
            "MIN" | "MNM" | "MINIMUM" | "LEAST" => is_lower = false,
            "MAX" | "MAXIMUM" | "MOST" => is_lower = true,
            "HIGHER" | "HIGHEST" | "GREATER" | "ABOVE" | "MORE" => is_lower = is_negated,
            "LOWER" | "LOWEST" | "BELOW" | "LESS" => is_lower = !is_negated,
            "BUT" | "OR" | "AND" | "AT" | "IF" | "IS" | "THE" | "THAN" | "WHICHEVER" => {}
            _ => return None,
        }
        remaining = rest;
    }
    match altitudes[..] {
        [altitude] => Some(altitude.into()),
        [first, second] if is_lower => Some(VerticalLimit::Lower([first, second])),
        [first, second] => Some(VerticalLimit::Higher([first, second])),
        _ => None,
    }
}

/// Formats `limit` so that [`parse_limit`] returns it exactly.
pub(crate) fn format_limit(limit: VerticalLimit) -> String {
    let format_altitude = |altitude: Altitude| {
        let reference = if altitude.is_terrain_relative() { "AGL" } else { "AMSL" };
        format!("{} m {reference}", altitude.height().0)
    };
    let text = Vec::from_iter(limit.altitudes().iter().copied().map(format_altitude)).join(" or ");
    match limit {
        VerticalLimit::Single(_) => text,
        VerticalLimit::Higher(_) => text + ", whichever is higher",
        VerticalLimit::Lower(_) => text + ", whichever is lower",
    }
}

fn create_altitude(meters: f64, is_relative: bool) -> Altitude {
    if is_relative {
        Altitude::AboveGround(Meters(meters))
    } else {
        Altitude::AboveSea(Meters(meters))
    }
}

/// Parses one altitude from the start of `tokens`, and returns it with the remaining tokens.
fn parse_altitude<'a, 't>(
    tokens: &'a [Token<'t>],
    is_relative: bool,
) -> Option<(Altitude, &'a [Token<'t>])> {
    use Token::{Number, Word};
    let from_flight_level = |level: f64| create_altitude(level * 100.0 * METERS_PER_FOOT, false);
    let (number, rest) = match tokens {
        [Word("SFC" | "GND" | "SURFACE" | "GROUND"), rest @ ..] => {
            return Some((Altitude::GROUND, rest));
        }
        [Word("UNL" | "UNLIM" | "UNLTD" | "UNLIMITED"), rest @ ..] => {
            return Some((from_flight_level(UNLIMITED_FLIGHT_LEVEL), rest));
        }
        [Word("FL"), Number(level), Word("STD"), rest @ ..]
        | [Word("FL"), Number(level), rest @ ..]
        | [Number(level), Word("FL"), rest @ ..] => return Some((from_flight_level(*level), rest)),
        [Number(number), rest @ ..] => (number, rest),
        _ => return None,
    };
    let (unit, rest) = match rest {
        [Word("FT" | "FEET" | "F" | "'"), rest @ ..] => (METERS_PER_FOOT, rest),
        [Word("KM"), rest @ ..] => (1000.0, rest),
        [Word("M" | "METERS" | "METRES"), rest @ ..] => (1.0, rest),
        _ => (1.0, rest),
    };
    let (is_relative, rest) = match rest {
        [Word("ABOVE"), Word("GND" | "SFC" | "GROUND"), rest @ ..] => (true, rest),
        [Word(word), rest @ ..] if GROUND_REFERENCES.contains(word) => (true, rest),
        [Word(word), rest @ ..] if SEA_REFERENCES.contains(word) => (false, rest),
        _ => (is_relative, rest),
    };
    Some((create_altitude(number * unit, is_relative), rest))
}

const GROUND_REFERENCES: [&str; 5] = ["AGL", "ASFC", "SFC", "GND", "AAL"];
const SEA_REFERENCES: [&str; 5] = ["AMSL", "MSL", "ASL", "ALT", "QNH"];

/// Splits upper-case `text` into numbers and words, without punctuation. Returns `None` for any
/// other character, or for a malformed number.
fn split_tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    while let Some(character) = text.chars().next() {
        let length = match character {
            '0'..='9' | '-' | '+' => {
                let (number, length) = parse_number(text)?;
                tokens.push(Token::Number(number));
                length
            }
            'A'..='Z' => {
                let word = text.split(|character: char| !character.is_ascii_uppercase()).next()?;
                // A unit may be joined to its reference, as in `1000FTAGL`.
                let mut references = GROUND_REFERENCES.iter().chain(&SEA_REFERENCES);
                let unit = references.find_map(|reference| {
                    word.strip_suffix(reference)
                        .filter(|unit| ["FT", "FEET", "M", "KM"].contains(unit))
                });
                tokens.push(Token::Word(unit.unwrap_or(word)));
                unit.unwrap_or(word).len()
            }
            '\'' => {
                tokens.push(Token::Word("'"));
                1
            }
            '.' if text[1..].starts_with(|next: char| next.is_ascii_digit()) => {
                let (number, length) = parse_number(text)?;
                tokens.push(Token::Number(number));
                length
            }
            _ if character.is_whitespace() || ".,;:/()[]".contains(character) => {
                character.len_utf8()
            }
            _ => return None,
        };
        text = &text[length..];
    }
    Some(tokens)
}

/// Parses the number at the start of `text`, and returns it with its length in bytes. A comma or a
/// space before exactly three digits groups thousands, as on charts.
fn parse_number(text: &str) -> Option<(f64, usize)> {
    let count_digits = |start: usize| text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let mut length = usize::from(text.starts_with(['-', '+']));
    length += count_digits(length);
    loop {
        match text.as_bytes().get(length) {
            Some(b',' | b' ') if count_digits(length + 1) == 3 => length += 4,
            // A decimal comma could not be told from a separator of two limits.
            Some(b',') if count_digits(length + 1) > 0 => return None,
            Some(b'.') if count_digits(length + 1) > 0 => length += 1 + count_digits(length + 1),
            _ => return Some((text[..length].replace([',', ' '], "").parse().ok()?, length)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_text(text: &str) -> Option<VerticalLimit> {
        parse_limit(Value::Text(text), false)
    }

    fn feet(feet: f64, is_relative: bool) -> Altitude {
        create_altitude(feet * 0.3048, is_relative)
    }

    #[test]
    fn single_limits_parse_as_on_charts() {
        for (text, expected) in [
            ("UNL", feet(66_000.0, false)),
            ("unlimited", feet(66_000.0, false)),
            ("FL 095", feet(9500.0, false)),
            ("4,500ft MSL", feet(4500.0, false)),
            ("4 500 FT ALT", feet(4500.0, false)),
            ("1000ftAGL", feet(1000.0, true)),
            ("1000' GND", feet(1000.0, true)),
            ("1.5 km", create_altitude(1500.0, false)),
            ("-30 m", create_altitude(-30.0, false)),
            ("Gnd", Altitude::GROUND),
        ] {
            assert_eq!(parse_text(text), Some(expected.into()), "{text}");
        }
        for text in ["", "by NOTAM", "2nd", "1,5 km", "FL", "1 m / 2 m / 3 m", "ft"] {
            assert_eq!(parse_text(text), None, "{text}");
        }
    }

    #[test]
    fn two_part_limits_parse_and_round_trip() {
        let altitudes = [feet(13_000.0, false), feet(1000.0, true)];
        for (text, expected) in [
            ("FL130, but min. 1000ft GND", VerticalLimit::Higher(altitudes)),
            ("FL130 / 1,000 ft AGL", VerticalLimit::Higher(altitudes)),
            ("FL130 (MNM 1000 FT ASFC)", VerticalLimit::Higher(altitudes)),
            ("FL130 but not below 1000 ft AGL", VerticalLimit::Higher(altitudes)),
            ("FL130 or 1000 ft AGL, whichever is higher", VerticalLimit::Higher(altitudes)),
            ("FL130 or 1000 ft AGL, whichever is lower", VerticalLimit::Lower(altitudes)),
            ("FL130, max. 1000 ft AGL", VerticalLimit::Lower(altitudes)),
        ] {
            assert_eq!(parse_text(text), Some(expected), "{text}");
            assert_eq!(parse_text(&format_limit(expected)), Some(expected), "{text}");
        }
    }
}
