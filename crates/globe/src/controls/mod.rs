//! Camera navigation and shape editing, driven by toolkit-independent input events.
//!
//! This module is above [`Globe`]: nothing else in the crate imports from it.

mod edit;
mod input;
mod navigate;

use std::fmt;
use std::time::Duration;

use geo_math::View;
use geo_math::glam::DVec2;
use scene_graph::LookAt;
use shape_drape::Pace;

pub use self::edit::{Brush, EditHandle, Editor, History, Stencil, Tool};
pub use self::input::{Button, Input};
pub use self::navigate::Navigator;
use crate::globe::Globe;
use crate::globe::{Hit, PickResult};
use crate::overlay::ScreenThing;

/// A press becomes a drag when the pointer moves more than this many logical pixels.
const DRAG_THRESHOLD: f64 = 4.0;
const ORBIT_DEGREES_PER_PIXEL: f64 = 0.25;
/// Input is handled on a thread that must not wait for terrain, even before the first frame.
const NON_BLOCKING: Pace = Pace::Interactive(Duration::ZERO);

/// Dispatches input events to a camera controller and a shape editor.
pub struct Controls {
    /// The camera controller.
    pub navigator: Navigator,
    /// The shape editor, with the selection, the active tool and the undo history.
    pub editor: Editor,
    pointer: Option<DVec2>,
    press: Option<Press>,
    was_moving: bool,
}

impl fmt::Debug for Controls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Controls")
            .field("navigator", &self.navigator)
            .field("editor", &self.editor)
            .finish_non_exhaustive()
    }
}

/// A pointer button that is down.
#[derive(Clone, Copy)]
struct Press {
    button: Button,
    start_pixel: DVec2,
    is_captured_by_editor: bool,
    is_drag: bool,
}

impl Controls {
    /// Creates controls with a stationary `camera` and the [`Tool::Browse`] tool.
    pub fn new(camera: LookAt) -> Self {
        let (editor, pointer, press, was_moving) = Default::default();
        Self { navigator: Navigator::new(camera), editor, pointer, press, was_moving }
    }

    /// Returns the pointer's position in pixels, or `None` if it has left the image.
    pub fn pointer(&self) -> Option<DVec2> {
        self.pointer
    }

    /// Handles one input event. Returns the pick result of a click that did not draw or edit.
    pub fn handle(&mut self, globe: &mut Globe, input: Input) -> Option<PickResult> {
        globe.pick_pace = NON_BLOCKING;
        let view = self.navigator.view(globe.terrain());
        match input {
            Input::Moved(pixel) if pixel.is_finite() => self.handle_move(globe, &view, pixel),
            Input::Left => self.pointer = self.pointer.filter(|_| self.press.is_some()),
            Input::Pressed(button) if self.press.is_none() => {
                let start_pixel = self.pointer?;
                let is_captured_by_editor = button == Button::Primary
                    && self.editor.handle_press(globe, &view, start_pixel);
                if button == Button::Primary && !is_captured_by_editor {
                    self.navigator.begin_drag(globe.terrain(), start_pixel);
                }
                self.press =
                    Some(Press { button, start_pixel, is_captured_by_editor, is_drag: false });
            }
            Input::Released => return self.handle_release(globe, &view),
            Input::Zoom(factor) => self.navigator.zoom(globe.terrain(), factor, self.pointer),
            Input::Pan(pixels) => self.navigator.pan(globe.terrain(), pixels),
            Input::Orbit(degrees) => self.navigator.orbit(globe.terrain(), degrees),
            Input::Confirm => self.editor.handle_confirm(globe),
            Input::Cancel => self.editor.handle_cancel(globe),
            Input::Delete => self.editor.handle_delete(globe),
            Input::Undo => self.editor.undo(globe),
            Input::Redo => self.editor.redo(globe),
            Input::Moved(_) | Input::Pressed(_) => {}
        }
        None
    }

    /// Advances camera animation by `seconds`, updates the highlights and edit handles on `globe`,
    /// and returns the view to draw. Call it before each frame.
    pub fn advance(&mut self, globe: &mut Globe, seconds: f64) -> View {
        globe.pick_pace = NON_BLOCKING;
        // Time spent idle must not count towards an animation that has just started.
        let max_seconds = if self.was_moving || self.press.is_some() { 0.25 } else { 1.0 / 60.0 };
        self.navigator.advance(globe.terrain(), seconds.min(max_seconds));
        self.was_moving = self.navigator.is_moving();
        let view = self.navigator.view(globe.terrain());
        if !self.press.is_some_and(|press| press.is_drag) {
            self.editor.update_hover(globe, &view, self.pointer.filter(|_| !self.was_moving));
        }
        self.editor.update_preview(globe, &view);
        view
    }

    /// Returns `true` if another frame is needed even with no input. Call it after each frame.
    pub fn needs_frame(&self, globe: &Globe) -> bool {
        self.navigator.is_moving() || globe.needs_frame(&self.navigator.view(globe.terrain()))
    }

    fn handle_move(&mut self, globe: &mut Globe, view: &View, pixel: DVec2) {
        let previous_pixel = self.pointer.replace(pixel).unwrap_or(pixel);
        let Some(press) = &mut self.press else { return };
        press.is_drag |= press.start_pixel.distance(pixel) > DRAG_THRESHOLD * view.pixel_ratio();
        match *press {
            Press { is_drag: false, .. } => {}
            Press { is_captured_by_editor: true, .. } => {
                self.editor.handle_drag(globe, view, pixel)
            }
            Press { button: Button::Primary, .. } => self.navigator.drag_to(globe.terrain(), pixel),
            Press { button: Button::Secondary, .. } => {
                let degrees =
                    (pixel - previous_pixel) * ORBIT_DEGREES_PER_PIXEL / view.pixel_ratio();
                self.navigator.orbit(globe.terrain(), degrees.with_y(-degrees.y));
            }
        }
    }

    fn handle_release(&mut self, globe: &mut Globe, view: &View) -> Option<PickResult> {
        let Press { button, start_pixel, is_captured_by_editor, is_drag } = self.press.take()?;
        self.navigator.end_drag();
        match button {
            _ if is_drag && is_captured_by_editor => self.editor.handle_drag_end(globe),
            _ if is_drag => {}
            Button::Secondary => self.editor.delete_vertex_at(globe, view, start_pixel),
            Button::Primary => {
                let pick = self.editor.handle_click(globe, view, start_pixel)?;
                if let Some(Hit::Screen(index)) = pick.top()
                    && globe.screen.things[index].1 == ScreenThing::Compass
                {
                    let camera = self.navigator.camera(globe.terrain());
                    self.navigator.fly_to(camera.with_heading(0.0).with_tilt(0.0));
                }
                return Some(pick);
            }
        }
        None
    }
}
