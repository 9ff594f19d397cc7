use geo_math::{Angle, Location, Meters, Sector};
use path_interp::PathType;
use smallvec::SmallVec;

use crate::{
    AltitudeMode, FillRule, Interior, PlanarGeometry, RingRules, ShapeError, ShapeType, ShapeView,
    normalized::NormalizedShape,
};

type Offsets = SmallVec<u32, 4>;

/// A validated shape on the surface of the Earth.
///
/// Coordinates are longitude and latitude in degrees, and [`view`](Self::view) returns them
/// unchanged. Edges are linear unless set by [`with_path`](Self::with_path), and take the shorter
/// direction across the antimeridian.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    form: ShapeType,
    coordinates: Vec<[f64; 2]>,
    heights: Vec<f64>,
    rings: Offsets,
    parts: Offsets,
    path: PathType,
    altitude: AltitudeMode,
    rules: RingRules,
}

impl Shape {
    /// Creates a shape of one or more points.
    ///
    /// # Errors
    ///
    /// Fails if a coordinate is not finite, a latitude is outside ±90 degrees, or a longitude is
    /// outside ±100,000 degrees.
    pub fn points(points: impl IntoIterator<Item: Into<[f64; 2]>>) -> Result<Self, ShapeError> {
        Self::new(ShapeType::Points, PathType::Linear).with_part([points]).into_validated()
    }

    /// Creates an open line.
    ///
    /// # Errors
    ///
    /// Fails if a coordinate is not finite, a latitude is outside ±90 degrees, or a longitude is
    /// outside ±100,000 degrees.
    pub fn polyline(line: impl IntoIterator<Item: Into<[f64; 2]>>) -> Result<Self, ShapeError> {
        Self::polylines([line])
    }

    /// Creates one shape from several open lines.
    ///
    /// # Errors
    ///
    /// Fails if a coordinate is not finite, a latitude is outside ±90 degrees, or a longitude is
    /// outside ±100,000 degrees.
    pub fn polylines(
        lines: impl IntoIterator<Item: IntoIterator<Item: Into<[f64; 2]>>>,
    ) -> Result<Self, ShapeError> {
        Self::new(ShapeType::Lines, PathType::Linear).with_part(lines).into_validated()
    }

    /// Creates a polygon with the non-zero fill rule, so a hole must wind opposite to its outer
    /// ring.
    ///
    /// Each ring encloses its smaller side; see [`with_interior`](Self::with_interior) and
    /// [`with_fill_rule`](Self::with_fill_rule).
    ///
    /// # Errors
    ///
    /// Fails if a coordinate is not finite, a latitude is outside ±90 degrees, or a longitude is
    /// outside ±100,000 degrees.
    pub fn polygon(
        rings: impl IntoIterator<Item: IntoIterator<Item: Into<[f64; 2]>>>,
    ) -> Result<Self, ShapeError> {
        Self::polygons([rings])
    }

    /// Creates the union of several polygons.
    ///
    /// # Errors
    ///
    /// Fails if a coordinate is not finite, a latitude is outside ±90 degrees, or a longitude is
    /// outside ±100,000 degrees.
    pub fn polygons(
        parts: impl IntoIterator<Item: IntoIterator<Item: IntoIterator<Item: Into<[f64; 2]>>>>,
    ) -> Result<Self, ShapeError> {
        parts
            .into_iter()
            .fold(Self::new(ShapeType::Polygons, PathType::Linear), Self::with_part)
            .into_validated()
    }

    /// Creates the area within the geodesic distance `radius` of `center`.
    ///
    /// # Errors
    ///
    /// Fails if `radius` is negative or not finite.
    pub fn circle(center: Location, radius: Meters) -> Result<Self, ShapeError> {
        Self::new(ShapeType::Circle { center, radius }, PathType::Geodesic).into_validated()
    }

    /// Creates an ellipse whose major axis has the azimuth `heading`, clockwise from north.
    ///
    /// # Errors
    ///
    /// Fails if a size is negative, an argument is not finite, or the shape extends over 19,970 km
    /// from `center`.
    pub fn ellipse(
        center: Location,
        major_radius: Meters,
        minor_radius: Meters,
        heading: Angle,
    ) -> Result<Self, ShapeError> {
        let form = ShapeType::Ellipse { center, major_radius, minor_radius, heading };
        Self::new(form, PathType::Geodesic).into_validated()
    }

    /// Creates a rectangle whose height axis has the azimuth `heading`, clockwise from north.
    ///
    /// # Errors
    ///
    /// Fails if a size is negative, an argument is not finite, or the shape extends over 19,970 km
    /// from `center`.
    pub fn quad(
        center: Location,
        half_width: Meters,
        half_height: Meters,
        heading: Angle,
    ) -> Result<Self, ShapeError> {
        let form = ShapeType::Quad { center, half_width, half_height, heading };
        Self::new(form, PathType::Geodesic).into_validated()
    }

    /// Creates a square whose sides are `half_size` from `center`.
    ///
    /// # Errors
    ///
    /// Fails if a size is negative, an argument is not finite, or the shape extends over 19,970 km
    /// from `center`.
    pub fn square(center: Location, half_size: Meters, heading: Angle) -> Result<Self, ShapeError> {
        Self::new(ShapeType::Square { center, half_size, heading }, PathType::Geodesic)
            .into_validated()
    }

    /// Creates the area of a longitude and latitude range, which may be wider than 180 degrees.
    pub fn sector(sector: Sector) -> Self {
        Self::new(ShapeType::Sector(sector), PathType::Linear)
    }

    /// Sets the path type of the edges. It has no effect on circles and ellipses.
    ///
    /// # Errors
    ///
    /// Fails if a great-circle edge would join antipodal points.
    pub fn with_path(self, path: PathType) -> Result<Self, ShapeError> {
        Self { path, ..self }.into_validated()
    }

    /// Sets the height of each coordinate in metres. Heights take effect once
    /// [`with_altitude`](Self::with_altitude) sets their reference.
    ///
    /// # Errors
    ///
    /// Fails unless `heights` is empty or has one finite value for each coordinate.
    pub fn with_heights(self, heights: Vec<f64>) -> Result<Self, ShapeError> {
        Self { heights, ..self }.into_validated()
    }

    /// Sets the reference from which heights are measured.
    pub fn with_altitude(self, altitude: AltitudeMode) -> Self {
        Self { altitude, ..self }
    }

    /// Sets how a polygon's rings combine.
    pub fn with_fill_rule(self, fill: FillRule) -> Self {
        Self { rules: RingRules { fill, ..self.rules }, ..self }
    }

    /// Sets which side of a polygon's outline is the interior.
    pub fn with_interior(self, interior: Interior) -> Self {
        Self { rules: RingRules { interior, ..self.rules }, ..self }
    }

    /// Borrows the geometry, exactly as it was supplied.
    pub fn view(&self) -> ShapeView<'_> {
        ShapeView {
            shape_type: self.form,
            coordinates: &self.coordinates,
            heights: &self.heights,
            rings: &self.rings,
            parts: &self.parts,
            path: self.path,
            altitude: self.altitude,
            rules: self.rules,
        }
    }

    /// Returns the total length of the lines or rings, along the shape's path type.
    ///
    /// It is measured on WGS 84, or for a great circle on a sphere of 6,378,137 m.
    pub fn length(&self) -> Meters {
        self.normalize().view().length()
    }

    /// Returns the filled area in square metres, on the same surface as [`length`](Self::length).
    pub fn area(&self) -> f64 {
        self.normalize().view().area()
    }

    /// Returns the bounding sector, which includes the curvature of edges and any filled pole.
    pub fn bounds(&self) -> Sector {
        self.normalize().bounds.into()
    }

    /// Returns `true` if `location` is in the interior. A collection is faster for repeated tests.
    pub fn contains(&self, location: Location) -> bool {
        self.normalize().view().contains(location.degrees())
    }

    /// Converts the shape to valid RFC 7946 geometry: straight edges within `tolerance` degrees of
    /// the exact ones, split at the antimeridian.
    pub fn to_planar(&self, tolerance: f64) -> PlanarGeometry {
        self.normalize().into_planar(&self.view(), tolerance)
    }

    fn normalize(&self) -> NormalizedShape {
        NormalizedShape::new(&self.view())
    }

    fn new(form: ShapeType, path: PathType) -> Self {
        let offsets = || if form.has_coordinates() { Offsets::inline([0]) } else { Offsets::new() };
        let empty =
            Self::from_validated(&ShapeView { shape_type: form, path, ..ShapeView::default() });
        Self { rings: offsets(), parts: offsets(), ..empty }
    }

    fn with_part(
        mut self,
        rings: impl IntoIterator<Item: IntoIterator<Item: Into<[f64; 2]>>>,
    ) -> Self {
        for ring in rings {
            self.coordinates.extend(ring.into_iter().map(Into::into));
            self.rings.push(self.coordinates.len() as u32);
        }
        self.parts.push(self.rings.len() as u32 - 1);
        self
    }

    fn into_validated(self) -> Result<Self, ShapeError> {
        self.view().check().map(|()| self)
    }

    /// Copies a validated view.
    pub(crate) fn from_validated(view: &ShapeView<'_>) -> Self {
        let from_zero =
            |offsets: &[u32]| offsets.iter().map(|offset| offset - offsets[0]).collect();
        Self {
            form: view.shape_type,
            coordinates: view.coordinates.to_vec(),
            heights: view.heights.to_vec(),
            rings: from_zero(view.rings),
            parts: from_zero(view.parts),
            path: view.path,
            altitude: view.altitude,
            rules: view.rules,
        }
    }
}

impl ShapeView<'_> {
    /// Validates the view and copies it into a [`Shape`].
    ///
    /// # Errors
    ///
    /// Returns the error of [`check`](Self::check).
    pub fn to_shape(&self) -> Result<Shape, ShapeError> {
        self.check().map(|()| Shape::from_validated(self))
    }
}
