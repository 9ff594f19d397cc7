use geo_math::glam::{DMat2, DVec2};
use geo_math::{Location, wrap_longitude};

/// The bilinear mapping of a [`Fill::Draped`](crate::Fill::Draped) image to longitude and latitude,
/// in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageQuad {
    /// The centre of the image. Its longitude may exceed 180.
    pub center: DVec2,
    /// The image's rightward and downward axes through its centre, as columns.
    pub axes: DMat2,
    /// The bilinear term: the bottom edge vector minus the top edge vector.
    pub twist: DVec2,
}

impl ImageQuad {
    /// Creates the mapping from the bottom left, bottom right, top right and top left `corners`.
    pub fn new(corners: &[Location; 4]) -> Self {
        let corners @ [first, second, third, fourth] = corners.map(Location::degrees);
        // A quad between two meridians extends east, at any width. Others take the shorter
        // direction.
        let is_sector = first.x == fourth.x && second.x == third.x;
        let [bottom_left, bottom_right, top_right, top_left] = match is_sector {
            true => {
                let east = first.x + 360.0 - (first.x - second.x).rem_euclid(360.0);
                [first, second.with_x(east), third.with_x(east), fourth]
            }
            false => {
                corners.map(|corner| corner.with_x(first.x + wrap_longitude(corner.x - first.x)))
            }
        };
        let (top, bottom) = (top_right - top_left, bottom_right - bottom_left);
        let (above, below) = (top_left + top / 2.0, bottom_left + bottom / 2.0);
        Self {
            center: above.midpoint(below),
            axes: DMat2::from_cols(top.midpoint(bottom), below - above),
            twist: bottom - top,
        }
    }

    /// Returns the texture coordinates of `point`, from 0 to 1 rightward and downward, in the copy
    /// of the image that is nearest to `reference_longitude`.
    pub fn to_uv(&self, point: DVec2, reference_longitude: f64) -> DVec2 {
        let turns = ((reference_longitude - self.center.x) / 360.0).round();
        let offset = point - self.center - DVec2::X * (turns * 360.0);
        // Newton's method, whose first step is exact for a parallelogram.
        let step = |estimate: DVec2, _| {
            let jacobian =
                self.axes + DMat2::from_cols(self.twist * estimate.y, self.twist * estimate.x);
            estimate
                - jacobian.inverse()
                    * (self.axes * estimate + self.twist * estimate.x * estimate.y - offset)
        };
        (0..if self.twist == DVec2::ZERO { 1 } else { 7 }).fold(DVec2::ZERO, step) + 0.5
    }
}
