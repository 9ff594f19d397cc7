//! The editor's handlers for hover, press, drag and click events.

use geo_math::glam::DVec2;
use geo_math::{Ground, Location, View};
use shape_tess::Dimension;

use super::draw_tool::Stencil;
use super::transform::{EditHandle, apply_drag};
use super::{Drag, Editor, Tool, to_shape_target};
use crate::globe::Globe;
use crate::globe::{Hit, PickResult};

/// The hit-test tolerance around a shape, in logical pixels.
const PICK_TOLERANCE: f64 = 3.0;

impl Editor {
    /// Handles a primary button press. Returns `true` if the editor captures a drag from `pixel`.
    pub(crate) fn handle_press(&mut self, globe: &mut Globe, view: &View, pixel: DVec2) -> bool {
        self.update_hover(globe, view, Some(pixel));
        if let Tool::Draw(draw_tool) = &self.tool {
            return !draw_tool.stencil.has_vertices() && self.cursor_location.is_some();
        }
        let handle_location = self.preview.pick_handle(globe, view, pixel).map(|(_, it)| it);
        let start_location = handle_location.or(pick_ground(globe, view, pixel));
        self.drag = start_location.and_then(|start_location| {
            let (target, handle) = (self.selection?, self.hovered_handle?);
            let original_shape = self.clone_selected_shape(globe)?;
            Some(Drag { target, handle, original_shape, start_location })
        });
        self.drag.is_some()
    }

    /// Updates the draft shape for a captured drag that has reached `pixel`.
    pub(crate) fn handle_drag(&mut self, globe: &mut Globe, view: &View, pixel: DVec2) {
        let Some(location) = pick_ground(globe, view, pixel) else { return };
        let Some(drag) = &self.drag else {
            if matches!(self.tool, Tool::Draw(_)) {
                let first_point = self.cursor_location.filter(|_| self.drawn_points.is_empty());
                self.drawn_points.extend(first_point);
                self.cursor_location = Some(location);
                self.update_draft(globe);
            }
            return;
        };
        let (layer_id, id) = drag.target;
        let shape = apply_drag(&drag.original_shape, drag.handle, [drag.start_location, location]);
        let Some((shape, layer)) = shape.zip(globe.layers_mut().get_mut(layer_id)) else { return };
        let style = layer.shapes().style(id).cloned().unwrap_or_default();
        let extrusion = layer.shapes().extrusion(id);
        layer.shapes_mut().set_dragged(id, true);
        self.preview.set_shape(globe, &shape, &style, extrusion);
        (self.draft_shape, self.handles_view) = (Some(shape), None);
    }

    /// Commits the draft shape of a captured drag.
    pub(crate) fn handle_drag_end(&mut self, globe: &mut Globe) {
        match (&self.drag, self.draft_shape.clone()) {
            (Some(_), Some(shape)) => self.replace_selection(globe, Some(shape)),
            (None, Some(shape)) => self.finish_drawing(globe, shape),
            (_, None) => self.reset_gesture(globe),
        }
    }

    /// Handles a primary click. Returns the pick result, unless the click drew or hit a handle.
    pub(crate) fn handle_click(
        &mut self,
        globe: &mut Globe,
        view: &View,
        pixel: DVec2,
    ) -> Option<PickResult> {
        let handle = self.preview.pick_handle(globe, view, pixel);
        let Tool::Draw(draw_tool) = &self.tool else {
            self.reset_gesture(globe);
            if let Some((edge @ EditHandle::Edge(_), location)) = handle {
                let shape = apply_drag(&self.clone_selected_shape(globe)?, edge, [location; 2])?;
                self.replace_selection(globe, Some(shape));
            }
            let pick = handle.is_none().then(|| pick_with_tolerance(globe, view, pixel))?;
            self.selection = pick.hits.iter().find_map(|&hit| to_shape_target(hit));
            self.handles_view = None;
            return Some(pick);
        };
        let is_terminal_vertex = |index| {
            index + 1 == self.drawn_points.len()
                || (index == 0 && draw_tool.stencil == Stencil::Polygon)
        };
        let has_vertices = draw_tool.stencil.has_vertices();
        if matches!(handle, Some((EditHandle::Vertex(index), _)) if is_terminal_vertex(index)) {
            self.handle_confirm(globe);
            return None;
        }
        self.drawn_points.push(pick_ground(globe, view, pixel)?);
        self.cursor_location = None;
        self.update_draft(globe);
        self.update_preview(globe, view);
        if !has_vertices {
            self.handle_confirm(globe);
            self.drawn_points.truncate(1);
        }
        None
    }

    pub(crate) fn delete_vertex_at(&mut self, globe: &mut Globe, view: &View, pixel: DVec2) {
        if let Some((EditHandle::Vertex(index), _)) = self.preview.pick_handle(globe, view, pixel) {
            self.delete_vertex(globe, index);
        }
    }

    /// Updates the hovered handle and object, or the draw tool's cursor, for a pointer at `pixel`.
    pub(crate) fn update_hover(&mut self, globe: &mut Globe, view: &View, pixel: Option<DVec2>) {
        (self.hovered_hit, self.hovered_handle) = (None, None);
        if matches!(self.tool, Tool::Draw(_)) {
            let location = pixel.and_then(|pixel| pick_ground(globe, view, pixel));
            if std::mem::replace(&mut self.cursor_location, location) != location {
                self.update_draft(globe);
            }
        } else if let Some(pixel) = pixel {
            self.update_handles(globe, view);
            self.hovered_handle = self.preview.pick_handle(globe, view, pixel).map(|(it, _)| it);
            if self.hovered_handle.is_none() {
                let hits = pick_with_tolerance(globe, view, pixel).hits;
                let is_over_selection = self.tool == Tool::Edit
                    && self.selection.is_some()
                    && hits.iter().any(|&hit| to_shape_target(hit) == self.selection);
                self.hovered_handle = is_over_selection.then_some(EditHandle::Body);
                self.hovered_hit = hits.first().copied().filter(|_| !is_over_selection);
            }
        }
    }
}

fn pick_ground(globe: &Globe, view: &View, pixel: DVec2) -> Option<Location> {
    Some(globe.terrain().hit(view.ray(pixel))?.location)
}

/// Picks within the tolerance of `pixel`. Areas that do not contain `pixel` are sorted last.
fn pick_with_tolerance(globe: &mut Globe, view: &View, pixel: DVec2) -> PickResult {
    let mut pick = globe.pick_pixel(view, pixel, PICK_TOLERANCE * view.pixel_ratio());
    if pick.hits.len() > 1 {
        let exact_hits = globe.pick_pixel(view, pixel, 0.0).hits;
        let is_area = |hit: Hit| {
            let summary = to_shape_target(hit)
                .and_then(|(layer, id)| globe.layers()[layer].shapes().summary(id));
            summary.is_some_and(|summary| summary.dimension == Dimension::Area)
        };
        // Lines and points keep their order, or one on top of an area would need an exact hit.
        pick.hits.sort_by_key(|&hit| is_area(hit) && !exact_hits.contains(&hit));
    }
    pick
}
