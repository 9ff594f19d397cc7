//! Positions the overlays, and rasterises each only when its content changes.

use std::sync::Arc;

use draw_list::{Sprite, SpriteAtlasPage};
use geo_math::glam::DVec2;
use geo_math::{Color, Rect};
use label_layout::{Fonts, TextLayout, VectorGraphic};
use shape_drape::Pace;

use super::model::{Overlays, ScreenThing};
use super::panels::{build_attribution, build_legend};
use super::widgets::OverlayValue;
use crate::visibility::VisibilityContext;

/// The distance from the edge of the image to an overlay, in logical pixels.
const MARGIN: f64 = 10.0;
/// The distance between stacked overlays, in logical pixels.
const GAP: f64 = 6.0;

/// An overlay with its graphic, its texture and its position in the latest frame.
pub(crate) struct CachedOverlay {
    overlay: ScreenThing,
    inputs: OverlayInputs,
    /// Empty if the overlay has no content.
    pub(crate) graphic: VectorGraphic,
    /// The rasterised graphic. It is outside the atlas because it may change in every frame.
    texture: Option<Arc<SpriteAtlasPage>>,
    /// The bounds in physical pixels.
    pub(crate) bounds: Rect,
}

/// The view-dependent inputs of an overlay's graphic.
#[derive(Clone, Copy, PartialEq)]
struct OverlayInputs {
    value: Option<OverlayValue>,
    /// The size of the image inside the margins, in logical pixels.
    available_size: DVec2,
    pixel_ratio: f64,
    /// The corner: 0 for left or top, and 1 for right or bottom.
    alignment: DVec2,
}

impl CachedOverlay {
    fn new(
        overlay: &ScreenThing,
        inputs: OverlayInputs,
        visibility: &VisibilityContext,
        fonts: &mut Fonts,
    ) -> Self {
        let OverlayInputs { value, available_size, pixel_ratio, alignment } = inputs;
        let max_width = available_size.x.min(2000.0 / pixel_ratio) * 0.6;
        let layout = TextLayout { max_width, alignment: alignment.x };
        let graphic = match overlay {
            ScreenThing::Compass | ScreenThing::ScaleBar | ScreenThing::Readout => {
                value.map(|value| value.to_graphic(fonts))
            }
            ScreenThing::Attribution => {
                build_attribution(&visibility.terrain.sources().attributions(), layout, fonts)
            }
            ScreenThing::Legend(legend) => {
                Some(build_legend(legend, available_size.y * 0.6, fonts))
            }
            ScreenThing::Text(text, style) => {
                Some(VectorGraphic::from_text(text, *style, layout, fonts))
            }
            ScreenThing::Image(image, width) => Some(VectorGraphic::from_image(image, *width)),
        };
        let graphic = graphic.filter(|graphic| !graphic.primitives.is_empty());
        let texture = graphic.as_ref().map(|graphic| graphic.rasterize(pixel_ratio, fonts).into());
        let graphic = graphic.unwrap_or_default();
        Self { overlay: overlay.clone(), inputs, graphic, texture, bounds: Rect::EMPTY }
    }

    /// Returns the overlay's texture and sprite, or `None` if it has no content.
    pub(crate) fn to_sprite(&self) -> Option<(&Arc<SpriteAtlasPage>, Sprite)> {
        let texture = self.texture.as_ref()?;
        let pixel = self.bounds.min.to_array().map(|coordinate| coordinate as i32);
        let (size, tint) = (texture.size.map(|side| side as u16), Color::WHITE.to_premultiplied());
        Some((texture, Sprite { pixel, texel: [0; 2], size, tint }))
    }
}

/// Updates `cache` to hold one positioned entry for each overlay of `screen`, in the same order.
pub(crate) fn update_overlays(
    cache: &mut Vec<CachedOverlay>,
    screen: &Overlays,
    visibility: &VisibilityContext,
    fonts: &mut Fonts,
    pace: Pace,
) {
    let pixel_ratio = visibility.view.pixel_ratio();
    let available_size = visibility.size / pixel_ratio - 2.0 * MARGIN;
    let mut stack_heights = [0.0; 4];
    cache.truncate(screen.things.len());
    for (index, &(corner, ref overlay)) in screen.things.iter().enumerate() {
        let alignment = DVec2::new(f64::from(corner as u8 % 2), f64::from(corner as u8 / 2));
        let value = match overlay {
            ScreenThing::Compass => OverlayValue::measure_north(visibility),
            ScreenThing::ScaleBar => OverlayValue::measure_scale(visibility),
            ScreenThing::Readout => {
                OverlayValue::measure_position(visibility, screen.pointer, pace)
            }
            _ => None,
        };
        let inputs = OverlayInputs { value, available_size, pixel_ratio, alignment };
        match cache.get_mut(index) {
            Some(cached) if cached.inputs == inputs && cached.overlay == *overlay => {}
            Some(cached) => *cached = CachedOverlay::new(overlay, inputs, visibility, fonts),
            None => cache.push(CachedOverlay::new(overlay, inputs, visibility, fonts)),
        }
        if let CachedOverlay { graphic, texture: Some(_), bounds, .. } = &mut cache[index] {
            let size = graphic.raster_size(pixel_ratio);
            let stack_height = &mut stack_heights[corner as usize];
            let inset = DVec2::new(MARGIN, MARGIN + *stack_height) * pixel_ratio;
            *stack_height += graphic.size.y + GAP;
            let min = (inset + alignment * (visibility.size - size - 2.0 * inset)).round();
            *bounds = Rect { min, max: min + size };
        }
    }
}
