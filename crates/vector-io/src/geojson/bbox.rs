//! The `bbox` member (RFC 7946, section 5), which is recomputed whenever it is written.
//!
//! The reader stores a [`BboxLayout`] among an object's other members in place of the numbers. Only
//! an object with no vertices keeps its numbers, since they cannot be recomputed.

use geo_math::wrap_longitude;
use shape_tess::{PathType, ShapeView};

use crate::{FeatureShapes, Geometry, GeometryKind, Value, error::Result, json::JsonCursor};

/// The member's name.
pub(super) const BBOX: &str = "bbox";
/// Degrees within which a computed bound is taken to be a vertex's own longitude.
const SNAP_TOLERANCE: f64 = 1e-9;

/// The properties of an input `bbox` that a recomputed one preserves.
#[derive(Clone, Copy)]
pub(super) struct BboxLayout {
    has_heights: bool,
    crosses_antimeridian: bool,
}

impl BboxLayout {
    /// Returns the layout of a stored `bbox`, or `None` if it is not an array of 4 or 6 numbers.
    pub(super) fn from_stored(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Integer(flags) => {
                Some(Self { has_heights: flags & 1 != 0, crosses_antimeridian: flags & 2 != 0 })
            }
            Value::Json(text) => Self::parse(&mut JsonCursor { text: text.as_bytes(), offset: 0 }),
            _ => None,
        }
    }

    /// Reads an array of 4 or 6 numbers. Returns `None`, with `json` anywhere in it, for another value.
    fn parse(json: &mut JsonCursor<'_>) -> Option<Self> {
        let (mut numbers, mut count) = ([0.0; 6], 0);
        let read_number = |json: &mut JsonCursor<'_>| {
            numbers[count % 6] = json.read_number()?;
            count += 1;
            Ok(())
        };
        json.for_each_element(read_number).ok().filter(|()| matches!(count, 4 | 6))?;
        Some(Self {
            has_heights: count == 6,
            crosses_antimeridian: numbers[0] > numbers[count / 2],
        })
    }

    fn to_stored(self) -> Value<'static> {
        Value::Integer(i64::from(self.has_heights) | i64::from(self.crosses_antimeridian) << 1)
    }
}

/// A parsed `bbox` member, which is stored once the rest of its object has been read.
#[derive(Clone, Copy)]
pub(super) struct PendingBbox<'a> {
    start: JsonCursor<'a>,
    layout: Option<BboxLayout>,
}

impl<'a> PendingBbox<'a> {
    /// Reads the member's value.
    pub(super) fn read(json: &mut JsonCursor<'a>) -> Result<Self> {
        let start = *json;
        let layout = BboxLayout::parse(json);
        if layout.is_none() {
            *json = start;
            json.skip()?;
        }
        Ok(Self { start, layout })
    }

    /// Calls `store` with the layout if the object `has_vertices`, and otherwise with the original
    /// value.
    pub(super) fn finish(
        mut self,
        has_vertices: bool,
        store: impl FnOnce(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match self.layout {
            Some(layout) if has_vertices => store(layout.to_stored()),
            _ => self.start.read_value(store),
        }
    }
}

/// Replaces the numbers of a stored `bbox` with its layout. Other values are unchanged.
pub(super) fn discard_numbers(value: Value<'_>) -> Value<'_> {
    BboxLayout::from_stored(value).map_or(value, |layout| layout.to_stored())
}

/// The accumulated extent of some geometries.
pub(super) struct Extent {
    /// West and east of each part, within 180 degrees of longitude 0.
    longitude_ranges: Vec<[f64; 2]>,
    latitude_range: [f64; 2],
    height_range: [f64; 2],
}

const EMPTY_RANGE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn extend_range([min, max]: [f64; 2], value: f64) -> [f64; 2] {
    [min.min(value), max.max(value)]
}

impl Extent {
    pub(super) fn new() -> Self {
        Self {
            longitude_ranges: Vec::new(),
            latitude_range: EMPTY_RANGE,
            height_range: EMPTY_RANGE,
        }
    }

    /// Adds a geometry of `feature`. `shapes` resolves the direction of edges over 180 degrees
    /// long. Normalized geometry has no such edge, so a geometry with one belongs to the source
    /// dataset.
    pub(super) fn add(
        &mut self,
        geometry: Geometry<'_>,
        feature: usize,
        shapes: &FeatureShapes<'_>,
    ) {
        geometry.members().into_iter().for_each(|member| self.add(member, feature, shapes));
        let coordinates = geometry.table.coordinates();
        let heights = geometry.vertices().filter_map(|vertex| geometry.table.height(vertex));
        self.height_range = heights.fold(self.height_range, extend_range);
        let latitudes = coordinates[geometry.vertices()].iter().map(|position| position[1]);
        self.latitude_range = latitudes.fold(self.latitude_range, extend_range);
        let is_polygon = geometry.kind().to_single() == GeometryKind::Polygon;
        for (part_index, part) in geometry.parts().enumerate() {
            let has_long_edge = geometry.kind().to_single() != GeometryKind::Point
                && part.clone().any(|ring| {
                    let ring = &coordinates[ring];
                    let ends = ring.iter().skip(1).chain(ring.first().filter(|_| is_polygon));
                    ring.iter().zip(ends).any(|(start, end)| (start[0] - end[0]).abs() > 180.0)
                });
            let longitudes = part.flatten().map(|vertex| coordinates[vertex][0]);
            let view = (has_long_edge && std::ptr::eq(geometry.table, shapes.dataset.geometries()))
                .then(|| shapes.create_part_view(feature, geometry, part_index));
            let shape =
                view.and_then(|view| ShapeView { path: PathType::Linear, ..view }.to_shape().ok());
            match shape.map(|shape| shape.bounds()).filter(|bounds| !bounds.is_empty()) {
                Some(bounds) => {
                    let snap = |bound: f64| {
                        let mut candidates = longitudes.clone();
                        candidates
                            .find(|vertex_longitude| {
                                (vertex_longitude - bound).abs() < SNAP_TOLERANCE
                            })
                            .unwrap_or(bound)
                    };
                    self.add_wrapped(
                        snap(bounds.lon().west().degrees()),
                        snap(bounds.lon().east().degrees()),
                    );
                    let latitudes = [bounds.south().degrees(), bounds.north().degrees()];
                    let poles = latitudes.into_iter().filter(|latitude| latitude.abs() == 90.0);
                    self.latitude_range = poles.fold(self.latitude_range, extend_range);
                }
                None => match longitudes.fold(EMPTY_RANGE, extend_range) {
                    EMPTY_RANGE => {}
                    [west, east] if east - west >= 360.0 => self.add_wrapped(-180.0, 180.0),
                    [west, east] => {
                        let wrap =
                            |lon: f64| if lon.abs() > 180.0 { wrap_longitude(lon) } else { lon };
                        self.add_wrapped(wrap(west), wrap(east));
                    }
                },
            }
        }
    }

    /// Adds the longitudes from `west` eastward to `east`, across the antimeridian if `west > east`.
    fn add_wrapped(&mut self, west: f64, east: f64) {
        if west <= east {
            self.longitude_ranges.push([west, east]);
        } else {
            let halves = [[west, 180.0], [-180.0, east]];
            self.longitude_ranges.extend(halves.into_iter().filter(|[west, east]| west < east));
        }
    }

    /// Returns the numbers of a `bbox`, or `None` if no vertex was added.
    ///
    /// The box crosses the antimeridian if that makes it narrower, and either `layout` did or the
    /// geometry itself lies across it and within one hemisphere.
    pub(super) fn into_bbox(mut self, layout: BboxLayout) -> Option<Vec<f64>> {
        let ends = self.longitude_ranges.as_flattened().iter().copied();
        let [mut west, mut east] =
            Some(ends.fold(EMPTY_RANGE, extend_range)).filter(|range| *range != EMPTY_RANGE)?;
        if layout.crosses_antimeridian || [west, east] == [-180.0, 180.0] {
            self.longitude_ranges.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            let mut widest_gap =
                if layout.crosses_antimeridian { 360.0 - (east - west) } else { 180.0 };
            let mut covered_end = west;
            for [start, end] in self.longitude_ranges {
                if start - covered_end > widest_gap {
                    (widest_gap, west, east) = (start - covered_end, start, covered_end);
                }
                covered_end = covered_end.max(end);
            }
        }
        let ([south, north], [bottom, top]) = (self.latitude_range, self.height_range);
        Some(match layout.has_heights && bottom <= top {
            true => vec![west, south, bottom, east, north, top],
            false => vec![west, south, east, north],
        })
    }
}
