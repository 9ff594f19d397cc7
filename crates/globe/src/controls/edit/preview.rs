//! The editor's visual feedback: highlights, handles and the preview of the shape being edited.

use geo_math::glam::DVec2;
use geo_math::{Color, Location, View};
use shape_tess::{Extrusion, Shape, ShapeId, Stroke, Style, Width};

use super::handles::build_handle_placemark;
use super::history::Target;
use super::transform::EditHandle;
use crate::globe::Globe;
use crate::layer::{Layer, LayerId};
use crate::placemarks::PlacemarkId;
use crate::sprite_layout::SpriteOwner;

/// The hit-test tolerance around a handle, in logical pixels.
const HANDLE_TOLERANCE: f64 = 4.0;
const HIGHLIGHT_COLOR: Color = Color::rgb(255, 255, 255);

#[derive(Default)]
pub(super) struct EditPreview {
    /// The overlay layer. It has its own drape tiles, so a drag invalidates no other layer's.
    layer_id: Option<LayerId>,
    /// The preview shape in the overlay layer.
    shape_id: Option<ShapeId>,
    handles: Vec<(PlacemarkId, EditHandle, Location)>,
    highlights: Vec<Target>,
}

impl EditPreview {
    /// Sets the preview's geometry. `style` and `extrusion` apply only if there is no preview yet.
    pub(super) fn set_shape(
        &mut self,
        globe: &mut Globe,
        shape: &Shape,
        style: &Style,
        extrusion: Option<Extrusion>,
    ) {
        let layer_id = self.ensure_layer(globe);
        let layer = &mut globe.layers_mut()[layer_id];
        if !self.shape_id.is_some_and(|id| layer.shapes_mut().replace(id, shape)) {
            let id = *self.shape_id.insert(layer.shapes_mut().insert(shape, style));
            layer.extrude(id, extrusion);
        }
    }

    pub(super) fn clear_shape(&mut self, globe: &mut Globe) {
        if let Some(id) = self.shape_id.take() {
            let layer_id = self.ensure_layer(globe);
            globe.layers_mut()[layer_id].shapes_mut().remove(id);
        }
    }

    /// Replaces the displayed handles. Does not modify `globe` if they are unchanged.
    pub(super) fn set_handles(&mut self, globe: &mut Globe, handles: &[(EditHandle, Location)]) {
        let current_handles = self.handles.iter().map(|&(_, handle, location)| (handle, location));
        if current_handles.eq(handles.iter().copied()) {
            return;
        }
        let layer_id = self.ensure_layer(globe);
        let placemarks = &mut globe.layers_mut()[layer_id].placemarks;
        // Draw order is slot order, and only a new collection assigns slots in insertion order.
        *placemarks = Default::default();
        self.handles = Vec::from_iter(handles.iter().map(|&(handle, location)| {
            (placemarks.insert(build_handle_placemark(handle, location)), handle, location)
        }));
    }

    /// Returns the nearest handle within the tolerance of `pixel`, and its location.
    pub(super) fn pick_handle(
        &self,
        globe: &mut Globe,
        view: &View,
        pixel: DVec2,
    ) -> Option<(EditHandle, Location)> {
        self.handles.first()?;
        globe.update_if_stale(view);
        let hits = globe.placed().iter().filter_map(|sprite| {
            let SpriteOwner::Symbol(layer, id) = sprite.owner else { return None };
            let bounds =
                sprite.bounds.expanded(DVec2::splat(HANDLE_TOLERANCE * view.pixel_ratio()));
            (Some(layer) == self.layer_id && bounds.contains(pixel))
                .then(|| (sprite.bounds.center().distance(pixel), id))
        });
        let (_, nearest_id) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let &(_, handle, location) = self.handles.iter().find(|&&(id, ..)| id == nearest_id)?;
        Some((handle, location))
    }

    /// Highlights exactly `targets`. A style that has no highlight style gets a white outline.
    pub(super) fn set_highlights(&mut self, globe: &mut Globe, targets: Vec<Target>) {
        if self.highlights == targets {
            return;
        }
        let previous_targets = std::mem::replace(&mut self.highlights, targets.clone());
        for target @ (layer, id) in previous_targets.into_iter().chain(targets) {
            let Some(layer) = globe.layers_mut().get_mut(layer) else { continue };
            let (shapes, is_highlighted) = (layer.shapes_mut(), self.highlights.contains(&target));
            let needs_highlight_style = |style: &&Style| {
                is_highlighted && !shapes.is_highlighted(id) && style.highlight.is_none()
            };
            if let Some(style) = shapes.style(id).filter(needs_highlight_style) {
                shapes.restyle(id, &style.clone().with_highlight(build_highlight_style(style)));
            }
            shapes.set_highlighted(id, is_highlighted);
        }
    }

    /// Creates the overlay layer if it is missing, moves it to the top and returns its ID.
    fn ensure_layer(&mut self, globe: &mut Globe) -> LayerId {
        let layers = globe.layers_mut();
        let existing_id = self.layer_id.filter(|&id| layers.get(id).is_some());
        let id = *self.layer_id.insert(existing_id.unwrap_or_else(|| {
            let mut layer = Layer::new("edit preview");
            (layer.is_pickable, layer.is_overlay) = (false, true);
            layers.push(layer)
        }));
        layers.move_to(id, usize::MAX);
        id
    }
}

fn build_highlight_style(style: &Style) -> Style {
    let stroke = style.stroke.clone().unwrap_or(Stroke::new(HIGHLIGHT_COLOR, Width::Pixels(1.0)));
    let width = match stroke.width {
        Width::Pixels(pixels) => Width::Pixels(pixels.max(1.0) + 1.0),
        meters => meters,
    };
    style.clone().with_stroke(Stroke { color: HIGHLIGHT_COLOR, width, ..stroke })
}
