//! Parsers for option values.

use geodrape::math::glam::DVec2;
use geodrape::{Angle, Location, Meters, Rect, Sector, Width};

type ParseResult<T> = Result<T, String>;

/// The eye's position is stored as whole metres in 32 bits, so the sum of these two limits must
/// fit.
const MAX_RANGE: f64 = 1.5e9;
const MAX_HEIGHT: f64 = 5e8;

/// A location with an optional height.
#[derive(Clone, Copy)]
pub(crate) struct PositionArg {
    pub(crate) location: Location,
    pub(crate) height: Option<Meters>,
}

pub(crate) fn parse_number(text: &str) -> ParseResult<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| format!("{text:?} is not a number"))
}

fn parse_numbers(text: &str) -> ParseResult<Vec<f64>> {
    text.split(',').map(parse_number).collect()
}

pub(crate) fn parse_positive(text: &str) -> ParseResult<f64> {
    Some(parse_number(text)?)
        .filter(|&number| number > 0.0)
        .ok_or_else(|| "it must be more than 0".into())
}

pub(crate) fn parse_location(text: &str) -> ParseResult<Location> {
    let [lon, lat] = parse_numbers(text)?[..] else {
        return Err("write it as LON,LAT in degrees".into());
    };
    Location::from_degrees(lon, lat).map_err(|error| error.to_string())
}

pub(crate) fn parse_pixel(text: &str) -> ParseResult<DVec2> {
    let [x, y] = parse_numbers(text)?[..] else { return Err("write it as X,Y".into()) };
    Ok(DVec2::new(x, y))
}

pub(crate) fn parse_pixel_rect(text: &str) -> ParseResult<Rect> {
    let [x, y, other_x, other_y] = parse_numbers(text)?[..] else {
        return Err("write it as X,Y,X,Y".into());
    };
    Ok(Rect::from_points([DVec2::new(x, y), DVec2::new(other_x, other_y)]))
}

pub(crate) fn parse_position(text: &str) -> ParseResult<PositionArg> {
    let (lon, lat, height) = match parse_numbers(text)?[..] {
        [lon, lat] => (lon, lat, None),
        [lon, lat, height] => (lon, lat, Some(check_height(height)?)),
        _ => return Err("write it as LON,LAT or LON,LAT,HEIGHT".into()),
    };
    Ok(PositionArg {
        location: Location::from_degrees(lon, lat).map_err(|error| error.to_string())?,
        height,
    })
}

/// Parses `W,S,E,N`. If `E` is less than `W`, the box crosses the antimeridian.
pub(crate) fn parse_bbox(text: &str) -> ParseResult<Rect> {
    let [west, south, east, north] = parse_numbers(text)?[..] else {
        return Err("write it as W,S,E,N in degrees".into());
    };
    Sector::from_degrees(west, south, east, north).map_err(|error| error.to_string())?;
    if south > north {
        return Err("its south side is north of its north side; the order is W,S,E,N".into());
    }
    Ok(Rect::new(
        west,
        south,
        if east < west { west + (east - west).rem_euclid(360.0) } else { east },
        north,
    ))
}

pub(crate) fn parse_size(text: &str) -> ParseResult<[u32; 2]> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.trim().parse().ok().zip(height.trim().parse().ok()));
    let size = sides.ok_or("write it as WxH, such as 1920x1080")?.into();
    geodrape::gpu::Backend::check_size(size).map_err(|error| error.to_string())
}

pub(crate) fn parse_width(text: &str) -> ParseResult<Width> {
    let (amount, unit): (_, fn(f64) -> Width) = match text.trim().strip_suffix('m') {
        Some(meters) => (meters, Width::Meters),
        None => (text.trim().trim_end_matches("px"), Width::Pixels),
    };
    let amount = parse_number(amount)
        .map_err(|_| "write it as pixels, such as 2, or as metres, such as 50m")?;
    (amount >= 0.0).then(|| unit(amount)).ok_or_else(|| "it cannot be negative".into())
}

pub(crate) fn parse_range(text: &str) -> ParseResult<Meters> {
    check_range(parse_number(text)?)
}

pub(crate) fn parse_tilt(text: &str) -> ParseResult<Angle> {
    check_tilt(parse_number(text)?)
}

pub(crate) fn parse_fov(text: &str) -> ParseResult<Angle> {
    check_fov(parse_number(text)?)
}

pub(crate) fn check_range(meters: f64) -> ParseResult<Meters> {
    (meters > 0.0 && meters <= MAX_RANGE)
        .then_some(Meters(meters))
        .ok_or_else(|| format!("a range must be more than 0 and at most {MAX_RANGE:e} metres"))
}

pub(crate) fn check_height(meters: f64) -> ParseResult<Meters> {
    (meters.abs() <= MAX_HEIGHT)
        .then_some(Meters(meters))
        .ok_or_else(|| format!("a height must be within {MAX_HEIGHT:e} metres of sea level"))
}

pub(crate) fn check_tilt(degrees: f64) -> ParseResult<Angle> {
    (0.0..=180.0)
        .contains(&degrees)
        .then(|| Angle::from_degrees(degrees))
        .ok_or_else(|| "a tilt must be from 0 (straight down) to 180 degrees".into())
}

pub(crate) fn check_fov(degrees: f64) -> ParseResult<Angle> {
    (0.001..=170.0)
        .contains(&degrees)
        .then(|| Angle::from_degrees(degrees))
        .ok_or_else(|| "a field of view must be from 0.001 to 170 degrees".into())
}
