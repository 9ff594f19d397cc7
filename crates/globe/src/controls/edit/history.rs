//! The undo and redo stacks of an editor.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use shape_tess::{DetachedShape, Shape, ShapeCollection, ShapeId};

use crate::globe::Globe;
use crate::layer::LayerId;

/// A shape and its layer.
pub(super) type Target = (LayerId, ShapeId);

/// An operation on one shape.
enum Operation {
    Replace(Shape),
    Remove,
    Restore(Box<DetachedShape>),
}

impl Operation {
    /// Applies the operation and returns its inverse, or `None` if other code removed the shape.
    fn apply(&self, shapes: &mut ShapeCollection, id: ShapeId) -> Option<Self> {
        match self {
            Self::Replace(shape) => {
                let previous = shapes.shape(id)?;
                shapes.replace(id, shape).then_some(Self::Replace(previous))
            }
            Self::Remove => Some(Self::Restore(shapes.detach(id)?.into())),
            Self::Restore(detached) => shapes.reattach(detached).then_some(Self::Remove),
        }
    }
}

struct Edit {
    serial: u64,
    target: Target,
    /// Undoes the edit if it is on the undo stack, and redoes it if it is on the redo stack.
    operation: Operation,
}

/// The undo and redo stacks of an [`Editor`](crate::Editor), and the saved state of each layer.
#[derive(Default)]
pub struct History {
    undo_stack: Vec<Edit>,
    redo_stack: Vec<Edit>,
    last_serial: u64,
    changed_shapes: Vec<Target>,
    /// The serial of each layer's latest edit when the layer was saved.
    saved_serials: Mutex<FxHashMap<LayerId, u64>>,
}

impl fmt::Debug for History {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("History")
            .field("undo_count", &self.undo_stack.len())
            .field("redo_count", &self.redo_stack.len())
            .finish_non_exhaustive()
    }
}

impl History {
    /// Returns `true` if the undo stack is not empty.
    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    /// Returns `true` if the redo stack is not empty.
    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    /// Returns `true` if the editor has changed `layer` since it was opened or
    /// [marked as saved](Self::mark_saved). Undoing back to that state clears it.
    pub fn has_unsaved_edits(&self, layer: LayerId) -> bool {
        self.lock_saved_serials().get(&layer).copied() != self.find_latest_serial(layer)
    }

    /// Records the current state of `layer` as the saved one.
    pub fn mark_saved(&self, layer: LayerId) {
        match self.find_latest_serial(layer) {
            Some(serial) => self.lock_saved_serials().insert(layer, serial),
            None => self.lock_saved_serials().remove(&layer),
        };
    }

    pub(super) fn take_changed_shapes(&mut self) -> Vec<Target> {
        std::mem::take(&mut self.changed_shapes)
    }

    pub(super) fn remove_layer(&mut self, layer: LayerId) {
        for stack in [&mut self.undo_stack, &mut self.redo_stack] {
            stack.retain(|edit| edit.target.0 != layer);
        }
        self.lock_saved_serials().remove(&layer);
    }

    /// Replaces the geometry of `target` with `shape`, or removes it if `shape` is `None`.
    pub(super) fn apply_edit(&mut self, globe: &mut Globe, target: Target, shape: Option<Shape>) {
        let operation = shape.map_or(Operation::Remove, Operation::Replace);
        if let Some(inverse) = execute_operation(globe, target, &operation) {
            self.push_edit(target, inverse);
        }
    }

    /// Records that the editor has inserted `target`.
    pub(super) fn record_insertion(&mut self, target: Target) {
        self.push_edit(target, Operation::Remove);
    }

    pub(super) fn undo(&mut self, globe: &mut Globe) {
        let target = transfer_edit(globe, &mut self.undo_stack, &mut self.redo_stack);
        self.changed_shapes.extend(target);
    }

    pub(super) fn redo(&mut self, globe: &mut Globe) {
        let target = transfer_edit(globe, &mut self.redo_stack, &mut self.undo_stack);
        self.changed_shapes.extend(target);
    }

    fn push_edit(&mut self, target: Target, inverse: Operation) {
        self.last_serial += 1;
        self.redo_stack.clear();
        self.undo_stack.push(Edit { serial: self.last_serial, target, operation: inverse });
        self.changed_shapes.push(target);
    }

    fn find_latest_serial(&self, layer: LayerId) -> Option<u64> {
        self.undo_stack.iter().rfind(|edit| edit.target.0 == layer).map(|edit| edit.serial)
    }

    fn lock_saved_serials(&self) -> MutexGuard<'_, FxHashMap<LayerId, u64>> {
        self.saved_serials.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn execute_operation(
    globe: &mut Globe,
    (layer, id): Target,
    operation: &Operation,
) -> Option<Operation> {
    operation.apply(globe.layers_mut().get_mut(layer)?.shapes_mut(), id)
}

/// Executes the top edit of `source` and pushes its inverse on `destination`. Edits of shapes that
/// other code has removed are discarded.
fn transfer_edit(
    globe: &mut Globe,
    source: &mut Vec<Edit>,
    destination: &mut Vec<Edit>,
) -> Option<Target> {
    loop {
        let edit = source.pop()?;
        if let Some(operation) = execute_operation(globe, edit.target, &edit.operation) {
            destination.push(Edit { operation, ..edit });
            return Some(edit.target);
        }
    }
}
