use geo_traits::{
    CoordTrait, Dimensions, GeometryCollectionTrait, GeometryTrait, GeometryType, LineStringTrait,
    LineTrait, MultiLineStringTrait, MultiPointTrait, MultiPolygonTrait, PointTrait, PolygonTrait,
    RectTrait, TriangleTrait,
};

use crate::{Antimeridian, RingRules, Shape, ShapeError, ShapeType, ShapeView, Winding};

/// Flat arrays for one shape.
#[derive(Default)]
struct Builder {
    coordinates: Vec<[f64; 2]>,
    heights: Vec<f64>,
    rings: Vec<u32>,
    parts: Vec<u32>,
}

impl Builder {
    fn ring(&mut self, coordinates: impl IntoIterator<Item: CoordTrait<T = f64>>) {
        self.rings.push(self.coordinates.len() as u32);
        for coordinate in coordinates {
            self.coordinates.push([coordinate.x(), coordinate.y()]);
            let has_height = matches!(coordinate.dim(), Dimensions::Xyz | Dimensions::Xyzm);
            self.heights.extend(coordinate.nth(2).filter(|_| has_height));
        }
    }

    fn polygon(&mut self, polygon: &impl PolygonTrait<T = f64>) {
        self.parts.push(self.rings.len() as u32);
        polygon
            .exterior()
            .into_iter()
            .chain(polygon.interiors())
            .for_each(|ring| self.ring(ring.coords()));
    }

    fn finish(mut self, form: ShapeType) -> Result<Shape, ShapeError> {
        if self.parts.is_empty() {
            self.parts.push(0);
        }
        self.parts.push(self.rings.len() as u32);
        self.rings.push(self.coordinates.len() as u32);
        let Self { coordinates, heights, rings, parts } = &self;
        let rules = RingRules::file(Winding::CounterClockwise, Antimeridian::Auto);
        ShapeView {
            shape_type: form,
            coordinates,
            heights,
            rings,
            parts,
            rules,
            ..ShapeView::default()
        }
        .to_shape()
    }
}

fn add_shapes(
    geometry: &impl GeometryTrait<T = f64>,
    shapes: &mut Vec<Shape>,
) -> Result<(), ShapeError> {
    let (mut builder, geometry) = (Builder::default(), geometry.as_type());
    let form = match geometry {
        GeometryType::Point(_) | GeometryType::MultiPoint(_) => ShapeType::Points,
        GeometryType::Line(_) | GeometryType::LineString(_) | GeometryType::MultiLineString(_) => {
            ShapeType::Lines
        }
        _ => ShapeType::Polygons,
    };
    match geometry {
        GeometryType::Point(point) => builder.ring(point.coord()),
        GeometryType::MultiPoint(points) => {
            points.points().for_each(|point| builder.ring(point.coord()));
        }
        GeometryType::Line(line) => builder.ring(line.coords()),
        GeometryType::LineString(line) => builder.ring(line.coords()),
        GeometryType::MultiLineString(lines) => {
            lines.line_strings().for_each(|line| builder.ring(line.coords()));
        }
        GeometryType::Triangle(triangle) => builder.ring(triangle.coords()),
        GeometryType::Rect(rect) => {
            let ((west, south), (east, north)) = (rect.min().x_y(), rect.max().x_y());
            builder.ring([(west, south), (east, south), (east, north), (west, north)]);
        }
        GeometryType::Polygon(polygon) => builder.polygon(polygon),
        GeometryType::MultiPolygon(polygons) => {
            polygons.polygons().for_each(|polygon| builder.polygon(&polygon))
        }
        GeometryType::GeometryCollection(all) => {
            return all.geometries().try_for_each(|member| add_shapes(&member, shapes));
        }
    }
    builder.finish(form).map(|shape| shapes.push(shape))
}

impl Shape {
    /// Converts a geometry of longitudes and latitudes to shapes, with the ring rules of GeoJSON.
    ///
    /// The result has one shape, unless `geometry` is a collection.
    ///
    /// # Errors
    ///
    /// Returns the error of [`ShapeView::check`]. Ring indices are relative to each collection
    /// member.
    pub fn from_geometry(geometry: &impl GeometryTrait<T = f64>) -> Result<Vec<Self>, ShapeError> {
        let mut shapes = Vec::new();
        add_shapes(geometry, &mut shapes).map(|()| shapes)
    }
}
