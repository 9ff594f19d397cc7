//! Texture coordinates for fills with an image or a hatch.

use std::sync::{Mutex, PoisonError};

use draw_list::Paint;
use geo_math::glam::{DMat2, DVec2};
use geo_math::{Angle, Color, Ellipsoid, Image, Rect, wrap_longitude};
use rustc_hash::FxHashMap;
use shape_tess::{Fill, Hatch, ImageQuad, Width};

/// Texels across one line of a hatch and its gap.
const HATCH_TEXEL_COUNT: u32 = 64;
const MAX_CACHED_HATCH_COUNT: usize = 4096;

/// Holds one image for each distinct hatch, so that a back end uploads it once.
#[derive(Debug, Default)]
pub struct HatchCache(Mutex<FxHashMap<(Color, Color, u32), Image>>);

impl HatchCache {
    fn get_image(&self, hatch: &Hatch) -> Image {
        let line_width = (hatch.coverage * HATCH_TEXEL_COUNT as f32).round() as u32;
        let mut images = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if images.len() > MAX_CACHED_HATCH_COUNT {
            images.clear();
        }
        let create_image = || {
            Image::from_fn(HATCH_TEXEL_COUNT, 1, |x, _| {
                if x < line_width { hatch.color } else { hatch.background }
            })
        };
        images
            .entry((hatch.color, hatch.background, line_width))
            .or_insert_with(create_image)
            .clone()
    }
}

/// Maps the image or the hatch of a fill onto the ground.
#[derive(Clone, Debug)]
pub struct TextureMapping {
    /// The image, and whether it repeats.
    pub paint: Paint,
    /// Multiplies the image.
    pub tint: Color,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Repeating { origin: DVec2, origin_uv: DVec2, uv_per_degree: DMat2 },
    Quad(ImageQuad),
}

impl TextureMapping {
    /// Maps `fill` onto a shape that is centred on `center`. Returns `None` for a solid colour.
    ///
    /// Texture coordinates are smallest, and so most precise, near `origin`. `get_pattern_scale`
    /// returns metres per pixel, and is called only for a fill that is sized in pixels.
    pub fn new(
        fill: &Fill,
        center: DVec2,
        origin: DVec2,
        ellipsoid: &Ellipsoid,
        get_pattern_scale: impl FnOnce() -> f64,
        hatches: &HatchCache,
    ) -> Option<Self> {
        let to_meters = |width| match width {
            Width::Pixels(pixels) => pixels * get_pattern_scale(),
            Width::Meters(meters) => meters,
        };
        let (image, meters_per_uv) = match fill {
            Fill::Solid(_) => return None,
            Fill::Hatch(hatch) => (
                hatches.get_image(hatch),
                DMat2::from_angle(-hatch.azimuth.radians()) * to_meters(hatch.spacing),
            ),
            Fill::Pattern { image, width } => {
                let aspect_ratio = f64::from(image.height()) / f64::from(image.width());
                (
                    image.clone(),
                    DMat2::from_diagonal(DVec2::new(1.0, -aspect_ratio) * to_meters(*width)),
                )
            }
            Fill::Draped { image, corners, opacity } => {
                let (paint, layout) =
                    (Paint::Image(image.clone()), Layout::Quad(ImageQuad::new(corners)));
                return Some(Self { paint, tint: Color::WHITE.faded(*opacity), layout });
            }
        };
        let center = center.with_x(origin.x + wrap_longitude(center.x - origin.x));
        let meters_per_degree =
            ellipsoid.meters_per_degree(Angle::from_degrees(center.y)).max(DVec2::ONE);
        let uv_per_degree = meters_per_uv.inverse() * DMat2::from_diagonal(meters_per_degree);
        // Whole repeats are removed here, in `f64`.
        let origin_uv = (uv_per_degree * (origin - center)).fract();
        let layout = Layout::Repeating { origin, origin_uv, uv_per_degree };
        Some(Self { paint: Paint::Pattern(image), tint: Color::WHITE, layout })
    }

    /// Returns the texture coordinates at `degrees`. An image that does not repeat is taken from the
    /// copy of the world that is nearest to `reference_longitude`.
    pub fn to_uv(&self, degrees: DVec2, reference_longitude: f64) -> DVec2 {
        let uv = match self.layout {
            Layout::Repeating { origin, origin_uv, uv_per_degree } => {
                origin_uv + uv_per_degree * (degrees - origin)
            }
            Layout::Quad(quad) => quad.to_uv(degrees, reference_longitude),
        };
        if uv.is_finite() { uv } else { DVec2::ZERO }
    }

    /// Returns the number of cells per side into which a tile over `area` must be cut, so that the
    /// mapping is affine in each to within a fifth of a texel.
    pub(crate) fn count_subdivisions(&self, area: Rect, degrees_per_texel: DVec2) -> u32 {
        let Layout::Quad(quad) = self.layout else { return 1 };
        let fraction = (quad.axes.inverse() * area.size()).abs().max_element().min(1.0);
        let error = (quad.twist / degrees_per_texel).length() * fraction * fraction / 4.0;
        ((error / 0.2).sqrt().ceil() as u32).clamp(1, 16)
    }
}
