use crate::{Angle, Location, LocationError, Rect, wrap_longitude};

/// A closed range of longitudes, measured eastward. It may cross the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LonRange {
    west: f64,
    east: f64,
}

impl LonRange {
    /// The range that contains no longitude.
    pub const EMPTY: Self = Self { west: f64::INFINITY, east: f64::NEG_INFINITY };
    /// The range that contains every longitude.
    pub const FULL: Self = Self { west: -180.0, east: 180.0 };

    /// Creates the range from `west` eastward to `east`. The range is full if `east - west` is at
    /// least 360 degrees, and empty if a bound is not finite.
    pub fn new(west: Angle, east: Angle) -> Self {
        let (west, east) = (west.degrees(), east.degrees());
        if !(west.is_finite() && east.is_finite()) {
            Self::EMPTY
        } else if east - west >= 360.0 {
            Self::FULL
        } else {
            Self { west: wrap_longitude(west), east: wrap_longitude(east) }
        }
    }

    /// Returns the western bound.
    pub const fn west(self) -> Angle {
        Angle::from_degrees(self.west)
    }

    /// Returns the eastern bound, which is less than the western bound if the range crosses the
    /// antimeridian.
    pub const fn east(self) -> Angle {
        Angle::from_degrees(self.east)
    }

    /// Returns `true` if the range contains no longitude.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// Returns `true` if the range crosses longitude 180.
    pub fn crosses_antimeridian(self) -> bool {
        !self.is_empty() && self.east < self.west
    }

    /// Returns the width of the range, from 0 to 360 degrees.
    pub fn span(self) -> Angle {
        let wrap_offset = if self.east < self.west { 360.0 } else { 0.0 };
        Angle::from_degrees((self.east - self.west + wrap_offset).max(0.0))
    }

    /// Returns the longitude at the centre of the range.
    pub fn center(self) -> Angle {
        Angle::from_degrees(wrap_longitude(self.west + self.span().degrees() / 2.0))
    }

    /// Returns `true` if the range contains `lon`. 180 and -180 are the same longitude.
    pub fn contains(self, lon: Angle) -> bool {
        let is_in_range = |lon: f64| match self.crosses_antimeridian() {
            true => lon >= self.west || lon <= self.east,
            false => lon >= self.west && lon <= self.east,
        };
        let lon = wrap_longitude(lon.degrees());
        is_in_range(lon) || (lon.abs() == 180.0 && is_in_range(-lon))
    }

    /// Returns `true` if the ranges have a longitude in common.
    pub fn intersects(self, other: Self) -> bool {
        self.contains(other.west()) || other.contains(self.west())
    }

    /// Returns the narrowest range that contains `self` and `other`.
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let union_starting_at = |first: Self, second: Self| {
            let span = (second.west - first.west).rem_euclid(360.0) + second.span().degrees();
            match span > first.span().degrees() {
                true => (span, Self { west: first.west, east: second.east }),
                false => (first.span().degrees(), first),
            }
        };
        let (a, b) = (union_starting_at(self, other), union_starting_at(other, self));
        let (span, range) = if a.0 <= b.0 { a } else { b };
        if span >= 360.0 { Self::FULL } else { range }
    }
}

/// A region between two meridians and two parallels. It may cross the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sector {
    lon: LonRange,
    south: f64,
    north: f64,
}

impl Sector {
    /// The sector that contains no location.
    pub const EMPTY: Self = Self { lon: LonRange::EMPTY, south: 90.0, north: -90.0 };
    /// The sector that contains every location.
    pub const FULL: Self = Self { lon: LonRange::FULL, south: -90.0, north: 90.0 };

    /// Creates the sector from `west` eastward to `east`, between latitudes `south` and `north`,
    /// which may be in either order.
    ///
    /// # Errors
    ///
    /// Returns an error if a bound is not finite, or a latitude is outside -90..=90.
    pub fn from_degrees(
        west: f64,
        south: f64,
        east: f64,
        north: f64,
    ) -> Result<Self, LocationError> {
        Location::from_degrees(west, south)?;
        Location::from_degrees(east, north)?;
        let lon = LonRange::new(Angle::from_degrees(west), Angle::from_degrees(east));
        Ok(Self { lon, south: south.min(north), north: south.max(north) })
    }

    /// Returns the longitude range.
    pub const fn lon(self) -> LonRange {
        self.lon
    }

    /// Returns the minimum latitude.
    pub const fn south(self) -> Angle {
        Angle::from_degrees(self.south)
    }

    /// Returns the maximum latitude.
    pub const fn north(self) -> Angle {
        Angle::from_degrees(self.north)
    }

    /// Returns `true` if the sector contains no location.
    pub fn is_empty(self) -> bool {
        self.lon.is_empty()
    }

    /// Returns the centre of the longitude and latitude ranges.
    pub fn center(self) -> Location {
        Location::clamped(self.lon.center().degrees(), (self.south + self.north) / 2.0)
    }

    /// Returns `true` if `location` is inside the sector or on its boundary. The longitude of a
    /// pole is ignored.
    pub fn contains(self, location: Location) -> bool {
        let lat = location.lat().degrees();
        (self.south..=self.north).contains(&lat)
            && (lat.abs() == 90.0 || self.lon.contains(location.lon()))
    }

    /// Returns `true` if the sectors overlap or touch in both longitude and latitude.
    pub fn intersects(self, other: Self) -> bool {
        self.south <= other.north && other.south <= self.north && self.lon.intersects(other.lon)
    }

    /// Returns the smallest sector that contains `self` and `other`.
    pub fn union(self, other: Self) -> Self {
        Self {
            lon: self.lon.union(other.lon),
            south: self.south.min(other.south),
            north: self.north.max(other.north),
        }
    }

    /// Returns the bounding rectangle of the intersection with `rect`, or `None` if the
    /// intersection has no area.
    pub fn clip(self, rect: Rect) -> Option<Rect> {
        let parts = self.rects().map(|part| part.intersection(rect));
        parts.filter(|part| part.size().min_element() > 0.0).reduce(Rect::union)
    }

    /// Returns the sector as non-wrapping rectangles in degrees: two if it crosses the
    /// antimeridian.
    pub fn rects(self) -> impl Iterator<Item = Rect> {
        let LonRange { west, east } = self.lon;
        let spans = match self.lon.crosses_antimeridian() {
            true => [Some((west, 180.0)), Some((-180.0, east))],
            false => [(!self.is_empty()).then_some((west, east)), None],
        };
        spans
            .into_iter()
            .flatten()
            .map(move |(west, east)| Rect::new(west, self.south, east, self.north))
    }
}

impl From<Rect> for Sector {
    /// Wraps the longitudes of `rect`, and clips its latitudes to -90..=90.
    fn from(rect: Rect) -> Self {
        let (south, north) = (rect.min.y.max(-90.0), rect.max.y.min(90.0));
        if rect.is_empty() {
            return Self::EMPTY;
        }
        let (west, east) =
            if rect.size().x >= 360.0 { (-180.0, 180.0) } else { (rect.min.x, rect.max.x) };
        Self::from_degrees(west, south, east, north).unwrap_or(Self::EMPTY)
    }
}
