#![allow(
    unsafe_code,
    reason = "geo-traits declares its accessors unsafe; these check their indices anyway"
)]

use geo_traits::{
    CoordTrait, Dimensions, GeometryTrait, GeometryType, LineStringTrait, MultiLineStringTrait,
    MultiPointTrait, MultiPolygonTrait, PointTrait, PolygonTrait, UnimplementedGeometryCollection,
    UnimplementedLine, UnimplementedRect, UnimplementedTriangle,
};

use crate::{ShapeType, ShapeView, offsets::range};

impl<'a> ShapeView<'a> {
    /// Returns the coordinates as a multi-point, multi-line or multi-polygon, with closed rings.
    ///
    /// Returns `None` if the view fails [`check`](Self::check), or is defined by parameters; for
    /// such shapes use [`Shape::to_planar`](crate::Shape::to_planar).
    pub fn as_geometry(&self) -> Option<GeometryView<'a>> {
        (self.shape_type.has_coordinates() && self.check().is_ok()).then_some(GeometryView {
            view: *self,
            level: Level::Whole,
            index: 0,
        })
    }
}

/// A shape, or one of its polygons, rings or vertices, that implements the geo-traits interfaces.
#[derive(Clone, Copy, Debug)]
pub struct GeometryView<'a> {
    view: ShapeView<'a>,
    level: Level,
    index: usize,
}

#[derive(Clone, Copy, Debug)]
enum Level {
    Whole,
    Polygon,
    Ring,
    Vertex,
}

impl GeometryView<'_> {
    fn at(&self, level: Level, index: usize) -> Self {
        Self { level, index, ..*self }
    }

    fn ring_range(&self) -> std::ops::Range<usize> {
        range(self.view.parts, self.view.ring_count(), self.index)
    }
}

macro_rules! is_self {
    ($($name:ident)*) => { $(type $name<'b> = Self where Self: 'b;)* };
}

impl GeometryTrait for GeometryView<'_> {
    type T = f64;
    is_self!(PointType LineStringType PolygonType MultiPointType MultiLineStringType MultiPolygonType);
    type GeometryCollectionType<'b>
        = UnimplementedGeometryCollection<f64>
    where
        Self: 'b;
    type RectType<'b>
        = UnimplementedRect<f64>
    where
        Self: 'b;
    type TriangleType<'b>
        = UnimplementedTriangle<f64>
    where
        Self: 'b;
    type LineType<'b>
        = UnimplementedLine<f64>
    where
        Self: 'b;

    fn dim(&self) -> Dimensions {
        if self.view.heights.is_empty() { Dimensions::Xy } else { Dimensions::Xyz }
    }

    fn as_type(
        &self,
    ) -> GeometryType<
        '_,
        Self,
        Self,
        Self,
        Self,
        Self,
        Self,
        Self::GeometryCollectionType<'_>,
        Self::RectType<'_>,
        Self::TriangleType<'_>,
        Self::LineType<'_>,
    > {
        match (self.level, self.view.shape_type) {
            (Level::Vertex, _) => GeometryType::Point(self),
            (Level::Ring, _) => GeometryType::LineString(self),
            (Level::Polygon, _) => GeometryType::Polygon(self),
            (Level::Whole, ShapeType::Points) => GeometryType::MultiPoint(self),
            (Level::Whole, ShapeType::Lines) => GeometryType::MultiLineString(self),
            (Level::Whole, _) => GeometryType::MultiPolygon(self),
        }
    }
}

impl CoordTrait for GeometryView<'_> {
    type T = f64;

    fn dim(&self) -> Dimensions {
        GeometryTrait::dim(self)
    }

    fn x(&self) -> f64 {
        self.nth_or_panic(0)
    }

    fn y(&self) -> f64 {
        self.nth_or_panic(1)
    }

    fn nth_or_panic(&self, axis: usize) -> f64 {
        if axis == 2 {
            self.view.heights[self.index]
        } else {
            self.view.coordinates[self.index][axis]
        }
    }
}

impl PointTrait for GeometryView<'_> {
    is_self!(CoordType);

    fn coord(&self) -> Option<Self> {
        Some(*self)
    }
}

impl LineStringTrait for GeometryView<'_> {
    is_self!(CoordType);

    fn num_coords(&self) -> usize {
        let ring = self.view.ring(self.index);
        ring.len()
            + usize::from(
                self.view.shape_type == ShapeType::Polygons && ring.first() != ring.last(),
            )
    }

    unsafe fn coord_unchecked(&self, index: usize) -> Self {
        let ring = range(self.view.rings, self.view.coordinates.len(), self.index);
        self.at(Level::Vertex, ring.start + index % ring.len())
    }
}

impl PolygonTrait for GeometryView<'_> {
    is_self!(RingType);

    fn exterior(&self) -> Option<Self> {
        self.ring_range().next().map(|ring| self.at(Level::Ring, ring))
    }

    fn num_interiors(&self) -> usize {
        self.ring_range().len().saturating_sub(1)
    }

    unsafe fn interior_unchecked(&self, index: usize) -> Self {
        self.at(Level::Ring, self.ring_range().start + 1 + index)
    }
}

impl MultiPointTrait for GeometryView<'_> {
    is_self!(InnerPointType);

    fn num_points(&self) -> usize {
        self.view.coordinates.len()
    }

    unsafe fn point_unchecked(&self, index: usize) -> Self {
        self.at(Level::Vertex, index)
    }
}

impl MultiLineStringTrait for GeometryView<'_> {
    is_self!(InnerLineStringType);

    fn num_line_strings(&self) -> usize {
        self.view.ring_count()
    }

    unsafe fn line_string_unchecked(&self, index: usize) -> Self {
        self.at(Level::Ring, index)
    }
}

impl MultiPolygonTrait for GeometryView<'_> {
    is_self!(InnerPolygonType);

    fn num_polygons(&self) -> usize {
        self.view.part_ranges().count()
    }

    unsafe fn polygon_unchecked(&self, index: usize) -> Self {
        self.at(Level::Polygon, index)
    }
}
