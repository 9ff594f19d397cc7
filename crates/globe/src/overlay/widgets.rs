//! The overlays that depend on the view: the compass, the scale bar and the coordinate readout.

use geo_math::glam::DVec2;
use geo_math::{Color, Ground, Rect};
use label_layout::{Fonts, GraphicPrimitive, TextLayout, TextStyle, VectorGraphic};
use path_interp::{Geodesy, PathType};
use shape_drape::Pace;

use super::panels::{PANEL_COLOR, build_panel, create_panel_style};
use crate::visibility::VisibilityContext;

/// The maximum length of the scale bar, in logical pixels.
const MAX_BAR_LENGTH: f64 = 160.0;

/// The value that a widget displays, quantised so that a small camera movement does not change it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OverlayValue {
    /// The unit vector towards north in the image.
    Compass { north: DVec2 },
    /// A round distance in metres, and its length in logical pixels.
    ScaleBar { meters: f64, length: f64 },
    /// The longitude and latitude in degrees, and the terrain height in metres.
    Readout { degrees: DVec2, height: Option<f64> },
}

impl OverlayValue {
    /// Returns the compass value at the centre of the image, or below the eye if the centre is sky.
    pub(super) fn measure_north(visibility: &VisibilityContext) -> Option<Self> {
        let (view, world) = (visibility.view, visibility.terrain.world());
        let position = visibility
            .pick_terrain(visibility.size / 2.0)
            .or_else(|| world.to_geodetic(view.eye()))?;
        let frame = world.tangent_frame(position);
        let backward = view.right().cross(frame.up);
        let north = DVec2::new(frame.north.dot(view.right()), frame.north.dot(backward));
        Some(Self::Compass { north: (north.try_normalize()? * 256.0).round().normalize() })
    }

    /// Returns the scale bar value at the centre of the image, or `None` if the centre is sky.
    pub(super) fn measure_scale(visibility: &VisibilityContext) -> Option<Self> {
        let (view, world) = (visibility.view, visibility.terrain.world());
        let center = visibility.size / 2.0;
        let meters_per_physical_pixel = if world.is_flat() {
            let [left, right] =
                [-0.01, 0.01].map(|x| visibility.pick_terrain(center + DVec2::X * x));
            Geodesy::wgs84().distance(PathType::Geodesic, left?.location, right?.location).0 / 0.02
        } else {
            view.pixel_size_at(
                world.to_cartesian(visibility.pick_terrain(center)?).distance(view.eye()),
            )
        };
        let meters_per_pixel = view.pixel_ratio() * meters_per_physical_pixel;
        let max_meters =
            meters_per_pixel * MAX_BAR_LENGTH.min(visibility.size.x / view.pixel_ratio() / 3.0);
        let magnitude = 10f64.powi(max_meters.log10().floor() as i32);
        let mut distances = [5.0, 2.0, 1.0].into_iter().map(|digit| digit * magnitude);
        let meters = distances.find(|&meters| meters <= max_meters && meters.is_normal())?;
        Some(Self::ScaleBar { meters, length: (meters / meters_per_pixel * 16.0).round() / 16.0 })
    }

    /// Returns the readout value at `pointer`, or `None` if that pixel is sky. An interactive frame
    /// uses the loaded heights, and other frames read the source.
    pub(super) fn measure_position(
        visibility: &VisibilityContext,
        pointer: Option<DVec2>,
        pace: Pace,
    ) -> Option<Self> {
        let location = visibility.pick_terrain(pointer.unwrap_or(visibility.size / 2.0))?.location;
        let (terrain, sources) = (visibility.terrain, visibility.terrain.sources());
        let height = match pace {
            Pace::Interactive(_) if sources.heights.is_empty() => None,
            Pace::Interactive(_) => Some(terrain.height_at(location) / sources.exaggeration),
            Pace::Still | Pace::Moving => sources.height(location).ok().flatten(),
        };
        let degrees = (location.degrees() * 1e4).round() / 1e4;
        // Adding zero converts -0 to 0.
        Some(Self::Readout { degrees, height: height.map(|height| height.0.round() + 0.0) })
    }

    pub(super) fn to_graphic(self, fonts: &mut Fonts) -> VectorGraphic {
        match self {
            Self::Compass { north } => build_compass(north, fonts),
            Self::ScaleBar { meters, length } => build_scale_bar(meters, length, fonts),
            Self::Readout { degrees, height } => build_readout(degrees, height, fonts),
        }
    }
}

fn build_compass(north: DVec2, fonts: &mut Fonts) -> VectorGraphic {
    let center = DVec2::splat(26.0);
    let build_needle = |direction: DVec2, color| {
        let [tip, side] = [direction * 11.0, direction.perp() * 4.5];
        GraphicPrimitive::Polygon(vec![center + tip, center + side, center - side], color)
    };
    let primitives = vec![
        GraphicPrimitive::Disc { center, radius: 25.5, color: PANEL_COLOR },
        build_needle(north, Color::rgb(255, 92, 80)),
        build_needle(-north, Color::rgb(232, 236, 242)),
    ];
    let mut graphic = VectorGraphic { size: center * 2.0, primitives };
    let label = VectorGraphic::from_text("N", create_panel_style(10), TextLayout::NO_WRAP, fonts);
    let offset = center + north * 17.5 - label.size / 2.0;
    graphic.append_graphic(label, offset);
    VectorGraphic { size: center * 2.0, ..graphic }
}

fn build_scale_bar(meters: f64, length: f64, fonts: &mut Fonts) -> VectorGraphic {
    let text = match meters {
        1000.0.. => format!("{:.0} km", meters / 1000.0),
        _ => format!("{meters:.*} m", (-meters.log10() - 1e-9).ceil().max(0.0) as usize),
    };
    let mut graphic =
        VectorGraphic::from_text(&text, TextStyle::default(), TextLayout::NO_WRAP, fonts);
    let min = DVec2::new(2.0, graphic.size.y + 1.0);
    let bar = Rect { min, max: min + DVec2::new(length, 3.0) };
    let build_rect = |rect: Rect, color| {
        let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
        GraphicPrimitive::Polygon(corners.map(|corner| rect.lerp(corner)).into(), color)
    };
    let outline = build_rect(bar.expanded(DVec2::ONE), PANEL_COLOR);
    graphic.primitives.extend([outline, build_rect(bar, Color::WHITE)]);
    VectorGraphic { size: graphic.size.max(bar.max + 2.0), ..graphic }
}

fn build_readout(degrees: DVec2, height: Option<f64>, fonts: &mut Fonts) -> VectorGraphic {
    let format_angle = |degrees: f64, [positive, negative]: [char; 2]| {
        format!("{:.4}° {}", degrees.abs(), if degrees < 0.0 { negative } else { positive })
    };
    let mut text =
        format!("{}, {}", format_angle(degrees.y, ['N', 'S']), format_angle(degrees.x, ['E', 'W']));
    text.extend(height.map(|height| format!(" · {height} m")));
    let content =
        VectorGraphic::from_text(&text, create_panel_style(11), TextLayout::NO_WRAP, fonts);
    build_panel(content, DVec2::new(5.0, 2.0))
}
