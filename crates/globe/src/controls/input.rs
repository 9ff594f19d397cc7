//! Toolkit-independent input events.

use geo_math::glam::DVec2;

/// An input event. Positions are physical pixels from the top left corner of the image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// The pointer moved to this pixel.
    Moved(DVec2),
    /// The pointer left the image (a pointer-leave event, not the left button).
    Left,
    /// A pointer button was pressed.
    Pressed(Button),
    /// The pressed button was released.
    Released,
    /// Zooms about the pointer by this factor, from a wheel, a pinch or a key. Above 1 zooms in.
    Zoom(f64),
    /// Pans the ground by this many pixels, from a two-finger gesture or an arrow key.
    Pan(DVec2),
    /// Changes the heading by `x` degrees and the tilt by `y` degrees.
    Orbit(DVec2),
    /// Finishes the polyline or polygon that is being drawn.
    Confirm,
    /// Cancels the current drag or drawing. If there is none, clears the selection.
    Cancel,
    /// Deletes the last point drawn, or else the vertex under the pointer or the selected shape.
    Delete,
    /// Undoes the last edit.
    Undo,
    /// Redoes the last undone edit.
    Redo,
}

/// A pointer button.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    /// A drag moves the ground or a shape. A click selects or draws.
    Primary,
    /// A drag orbits the camera. A click deletes a vertex.
    Secondary,
}
