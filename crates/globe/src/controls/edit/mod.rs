//! Interactive selection, drawing and editing of shapes.

mod draw_tool;
mod handles;
mod history;
mod pointer;
mod preview;
mod transform;
mod vertices;

use std::fmt;

use geo_math::{Location, View};
use shape_tess::{Shape, ShapeId};

pub use self::draw_tool::{Brush, Stencil};
use self::handles::HandleSet;
pub use self::history::History;
use self::history::Target;
use self::preview::EditPreview;
pub use self::transform::EditHandle;
use self::vertices::VertexEditor;
use crate::globe::Globe;
use crate::globe::Hit;
use crate::layer::LayerId;

/// The editor's mode, which determines what pointer input does.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Tool {
    /// Highlights and selects shapes without modifying them.
    #[default]
    Browse,
    /// Highlights and selects shapes, and drags the selected shape and its handles.
    Edit,
    /// Draws one shape, then selects it and switches to [`Edit`](Self::Edit).
    Draw(Brush),
}

/// Edits the shapes of a globe. [`Controls`](crate::Controls) sends it pointer input.
///
/// The editor adds an unpickable top layer to the globe, for its handles and its preview shape.
#[derive(Default)]
pub struct Editor {
    tool: Tool,
    selection: Option<Target>,
    hovered_hit: Option<Hit>,
    hovered_handle: Option<EditHandle>,
    drag: Option<Drag>,
    /// The points that the draw tool has placed so far.
    drawn_points: Vec<Location>,
    /// The current geometry of the shape that is being drawn or dragged.
    draft_shape: Option<Shape>,
    /// The ground location under the pointer, while the draw tool is active.
    cursor_location: Option<Location>,
    history: History,
    preview: EditPreview,
    /// The view that the handles were built for, or `None` if they are stale.
    handles_view: Option<View>,
    are_handles_hidden: bool,
}

impl fmt::Debug for Editor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Editor")
            .field("tool", &self.tool)
            .field("selection", &self.selection)
            .finish_non_exhaustive()
    }
}

/// A drag of a shape or of one of its handles.
struct Drag {
    target: Target,
    handle: EditHandle,
    original_shape: Shape,
    start_location: Location,
}

impl Editor {
    /// Returns the active tool.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// Activates `tool`, and cancels any drag or drawing in progress.
    pub fn set_tool(&mut self, globe: &mut Globe, tool: Tool) {
        self.reset_gesture(globe);
        self.selection = self.selection.filter(|_| !matches!(tool, Tool::Draw(_)));
        self.tool = tool;
    }

    /// Returns the selected shape and its layer.
    pub fn selection(&self) -> Option<(LayerId, ShapeId)> {
        self.selection
    }

    /// Selects `shape`, or clears the selection if it is `None`.
    pub fn set_selection(&mut self, globe: &mut Globe, shape: Option<(LayerId, ShapeId)>) {
        self.reset_gesture(globe);
        (self.selection, self.hovered_hit) = (shape, None);
        self.preview.set_highlights(globe, Vec::from_iter(shape));
        self.preview.set_handles(globe, &[]);
    }

    /// Returns the topmost object under the pointer, unless a press there would start an edit.
    pub fn hovered_hit(&self) -> Option<Hit> {
        self.hovered_hit
    }

    /// Returns the handle that is being dragged, or else the one under the pointer.
    pub fn active_handle(&self) -> Option<EditHandle> {
        self.drag.as_ref().map(|drag| drag.handle).or(self.hovered_handle)
    }

    /// Returns the current geometry of the shape that is being drawn or dragged.
    pub fn draft_shape(&self) -> Option<&Shape> {
        self.draft_shape.as_ref()
    }

    /// Returns `true` if vertex handles are hidden, because the selected shape is too small on
    /// screen or has too many visible vertices.
    pub fn are_handles_hidden(&self) -> bool {
        self.are_handles_hidden
    }

    /// Returns the undo history.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Returns the shapes changed by edits, undo and redo since the previous call.
    pub fn take_changed_shapes(&mut self) -> Vec<(LayerId, ShapeId)> {
        self.history.take_changed_shapes()
    }

    /// Discards the history, selection and draw tool that refer to `layer`. Call it before removing
    /// that layer from the globe.
    pub fn remove_layer(&mut self, globe: &mut Globe, layer: LayerId) {
        if matches!(&self.tool, Tool::Draw(draw_tool) if draw_tool.layer == layer) {
            self.tool = Tool::Browse;
        }
        self.set_selection(globe, self.selection.filter(|selection| selection.0 != layer));
        self.history.remove_layer(layer);
    }

    /// Replaces the selected shape's geometry with `shape`, or deletes the selected shape if `shape`
    /// is `None`. The edit can be undone.
    pub fn replace_selection(&mut self, globe: &mut Globe, shape: Option<Shape>) {
        self.reset_gesture(globe);
        if let Some(target) = self.selection {
            self.history.apply_edit(globe, target, shape);
        }
    }

    /// Removes the last point of the drawing in progress, or else undoes the last edit.
    pub fn undo(&mut self, globe: &mut Globe) {
        if self.drawn_points.pop().is_some() {
            return self.update_draft(globe);
        }
        self.reset_gesture(globe);
        self.history.undo(globe);
    }

    /// Redoes the last undone edit.
    pub fn redo(&mut self, globe: &mut Globe) {
        self.reset_gesture(globe);
        self.history.redo(globe);
    }

    /// Finishes the drawing in progress, if its points form a valid shape.
    pub(super) fn handle_confirm(&mut self, globe: &mut Globe) {
        let Tool::Draw(draw_tool) = &self.tool else { return };
        let has_enough_points =
            draw_tool.stencil != Stencil::Polygon || self.drawn_points.len() > 2;
        if let Some(shape) = draw_tool.build_shape(&self.drawn_points).filter(|_| has_enough_points)
        {
            self.finish_drawing(globe, shape);
        }
    }

    /// Cancels the gesture in progress, or else clears the selection, or else resets the tool.
    pub(super) fn handle_cancel(&mut self, globe: &mut Globe) {
        if self.drag.is_none() && self.drawn_points.is_empty() && self.selection.take().is_none() {
            self.tool = Tool::Browse;
        }
        self.reset_gesture(globe);
    }

    pub(super) fn handle_delete(&mut self, globe: &mut Globe) {
        match (&self.tool, self.hovered_handle) {
            (Tool::Draw(_), _) if !self.drawn_points.is_empty() => self.undo(globe),
            (Tool::Edit, Some(EditHandle::Vertex(index))) => self.delete_vertex(globe, index),
            (Tool::Edit, _) => self.replace_selection(globe, None),
            _ => {}
        }
    }

    /// Updates the highlights and handles. Does not modify `globe` if they are up to date.
    pub(super) fn update_preview(&mut self, globe: &mut Globe, view: &View) {
        let is_visible = |&(layer, id): &Target| {
            let layer = globe.layers().get(layer);
            layer.is_some_and(|layer| layer.is_rendered() && layer.shapes().is_visible(id))
        };
        if self.draft_shape.is_none() && self.selection.take_if(|it| !is_visible(it)).is_some() {
            self.handles_view = None;
        }
        let highlights =
            self.selection.into_iter().chain(self.hovered_hit.and_then(to_shape_target));
        self.preview.set_highlights(globe, highlights.collect());
        self.update_handles(globe, view);
    }

    fn update_handles(&mut self, globe: &mut Globe, view: &View) {
        if self.handles_view.replace(*view) == Some(*view) {
            return;
        }
        let selected_shape =
            self.selection.and_then(|(layer, id)| globe.layers().get(layer)?.shapes().get(id));
        let shape = self.draft_shape.as_ref().map(Shape::view).or(selected_shape);
        let handle_set = match (&self.tool, shape) {
            (Tool::Draw(_), _) => HandleSet {
                handles: (0..)
                    .map(EditHandle::Vertex)
                    .zip(self.drawn_points.iter().copied())
                    .collect(),
                are_vertices_hidden: false,
            },
            // While the whole shape is dragged, handles would only enlarge the damaged region.
            (Tool::Edit, _)
                if self.draft_shape.is_some() && self.active_handle() == Some(EditHandle::Body) =>
            {
                HandleSet::default()
            }
            (Tool::Edit, Some(shape)) => HandleSet::from_shape(&shape, globe, view),
            _ => HandleSet::default(),
        };
        self.are_handles_hidden = handle_set.are_vertices_hidden;
        self.preview.set_handles(globe, &handle_set.handles);
    }

    fn clone_selected_shape(&self, globe: &Globe) -> Option<Shape> {
        let (layer, id) = self.selection?;
        globe.layers().get(layer)?.shapes().shape(id)
    }

    fn delete_vertex(&mut self, globe: &mut Globe, index: usize) {
        let edit = |shape: Shape| VertexEditor::new(shape.view()).remove_vertex(index)?.to_shape();
        if let Some(shape) = self.clone_selected_shape(globe).and_then(edit) {
            self.replace_selection(globe, Some(shape));
        }
    }

    /// Rebuilds and previews the draft shape from the drawn points and the cursor.
    fn update_draft(&mut self, globe: &mut Globe) {
        let Tool::Draw(draw_tool) = &self.tool else { return };
        let cursor = self.cursor_location.filter(|cursor| self.drawn_points.last() != Some(cursor));
        let points = Vec::from_iter(self.drawn_points.iter().copied().chain(cursor));
        (self.draft_shape, self.handles_view) = (draw_tool.build_shape(&points), None);
        match &self.draft_shape {
            Some(shape) => self.preview.set_shape(globe, shape, &draw_tool.style, None),
            None => self.preview.clear_shape(globe),
        }
    }

    /// Inserts `shape` into the draw tool's layer, selects it and switches to [`Tool::Edit`].
    fn finish_drawing(&mut self, globe: &mut Globe, shape: Shape) {
        let Tool::Draw(draw_tool) = std::mem::replace(&mut self.tool, Tool::Edit) else { return };
        let Some(layer) = globe.layers_mut().get_mut(draw_tool.layer) else {
            return self.reset_gesture(globe);
        };
        let target = (draw_tool.layer, layer.shapes_mut().insert(&shape, &draw_tool.style));
        self.history.record_insertion(target);
        self.selection = Some(target);
        self.reset_gesture(globe);
    }

    /// Ends any drag or drawing without applying it, and shows the dragged shape in its layer again.
    fn reset_gesture(&mut self, globe: &mut Globe) {
        if let Some((Drag { target: (layer, id), .. }, _)) =
            self.drag.take().zip(self.draft_shape.take())
            && let Some(layer) = globe.layers_mut().get_mut(layer)
        {
            layer.shapes_mut().set_dragged(id, false);
        }
        self.preview.clear_shape(globe);
        self.drawn_points.clear();
        (self.hovered_handle, self.handles_view) = (None, None);
    }
}

fn to_shape_target(hit: Hit) -> Option<Target> {
    if let Hit::Shape(layer, shape) = hit { Some((layer, shape)) } else { None }
}
