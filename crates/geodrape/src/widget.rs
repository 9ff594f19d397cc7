//! An egui widget that displays a map.

use std::fmt;
use std::time::Duration;

use egui::{CursorIcon, Event, Key, Modifiers, MouseWheelUnit, PointerButton, Response, Sense, Ui};
use egui_wgpu::RenderState;
use geo_math::View;
use geo_math::glam::DVec2;
use globe::{Button, Controls, EditHandle, Input, Pace, PickResult, Tool};
use gpu_backend::{Gpu, wgpu};
use scene_graph::LookAt;

use crate::{Error, Map, Renderer};

/// The only texture format that egui displays.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// The minimum and maximum time per frame for new tiles, in seconds.
const TILE_SECONDS: [f32; 2] = [0.008, 0.08];
/// The delay before a repaint while tiles are loading.
const REPAINT_DELAY: Duration = Duration::from_millis(30);

/// Displays a [`Map`] on egui's device, and handles navigation and editing input.
///
/// The widget redraws only after a change, and requests repaints only until the map is settled.
pub struct MapWidget {
    /// The camera and the editor.
    pub controls: Controls,
    /// The widget's renderer. It can also render still images and GPU picks.
    pub renderer: Renderer,
    state: RenderState,
    target: Option<(wgpu::TextureView, egui::TextureId)>,
    /// The view and the frame number in `target`, if that frame is settled.
    settled_frame: Option<(View, u64)>,
}

impl fmt::Debug for MapWidget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MapWidget")
            .field("controls", &self.controls)
            .finish_non_exhaustive()
    }
}

/// The result of [`MapWidget::show`].
#[derive(Debug)]
#[non_exhaustive]
pub struct MapResponse {
    /// egui's response, with the widget's rectangle.
    pub response: Response,
    /// The view that was displayed.
    pub view: View,
    /// The pick at the pointer, if there was a click.
    pub clicked: Option<PickResult>,
    /// The error that prevented drawing. After
    /// [`GpuError::DeviceLost`](gpu_backend::GpuError::DeviceLost), pass a new device to
    /// [`MapWidget::set_render_state`].
    pub error: Option<Error>,
}

impl MapWidget {
    /// Creates a widget that starts at `camera`. `state` is eframe's `wgpu_render_state`.
    pub fn new(state: &RenderState, camera: LookAt) -> Self {
        Self {
            controls: Controls::new(camera),
            renderer: create_renderer(state),
            state: state.clone(),
            target: None,
            settled_frame: None,
        }
    }

    /// Moves the widget to the device of `state`, for example after the previous device was lost. It
    /// keeps its camera, its editor with the undo history, and its custom renderables.
    pub fn set_render_state(&mut self, state: &RenderState) {
        self.free_target();
        let renderables = self.renderer.set_renderables(Vec::new());
        (self.renderer, self.state, self.settled_frame) =
            (create_renderer(state), state.clone(), None);
        self.renderer.set_renderables(renderables);
    }

    /// Displays `map` in the remaining space of `ui`.
    pub fn show(&mut self, ui: &mut Ui, map: &mut Map) -> MapResponse {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let (ratio, max_side) =
            (ui.pixels_per_point(), self.state.device.limits().max_texture_dimension_2d);
        let size = [rect.width(), rect.height()]
            .map(|side| ((side * ratio).round() as u32).clamp(1, max_side));
        self.controls.navigator.set_image(size, ratio.into());

        let mut clicked = None;
        let is_browsing = *self.controls.editor.tool() == Tool::Browse;
        for input in collect_inputs(ui, &response, is_browsing) {
            clicked = self.controls.handle(map, input).or(clicked);
        }
        for (layer, shape) in self.controls.editor.take_changed_shapes() {
            map.update_label(layer, shape);
        }
        let seconds = ui.input(|input| input.unstable_dt);
        let view = self.controls.advance(map, seconds.into());
        // With a fixed budget, slow frames would take long to reach full quality.
        let time_fraction = if self.controls.navigator.is_moving() { 0.35 } else { 0.75 };
        let tile_budget = Duration::from_secs_f32(
            (seconds * time_fraction).clamp(TILE_SECONDS[0], TILE_SECONDS[1]),
        );
        let error = self.draw(map, &view, Pace::Interactive(tile_budget)).err();
        if let Some((_, texture)) = self.target {
            let uv_rect = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            ui.painter().image(texture, rect, uv_rect, egui::Color32::WHITE);
        }
        if self.controls.navigator.is_moving()
            || (map.terrain().is_complete() && self.controls.needs_frame(map) && error.is_none())
        {
            ui.ctx().request_repaint();
        } else if !map.terrain().is_complete() {
            ui.ctx().request_repaint_after(REPAINT_DELAY);
        } else if let Some(delay) = map.terrain().next_retry_delay() {
            ui.ctx().request_repaint_after(delay);
        }
        let response = response.on_hover_cursor(self.cursor());
        MapResponse { response, view, clicked, error }
    }

    fn draw(&mut self, map: &mut Map, view: &View, pace: Pace) -> Result<(), Error> {
        self.renderer.gpu().check_device()?;
        if self.settled_frame == Some((*view, map.frame_count())) && !map.needs_frame(view) {
            return Ok(());
        }
        let has_view_size = |(target, _): &(wgpu::TextureView, _)| {
            [target.texture().width(), target.texture().height()] == view.size()
        };
        if !self.target.as_ref().is_some_and(has_view_size) {
            self.free_target();
        }
        let (target, _) = self.target.get_or_insert_with(|| {
            let target = self.renderer.gpu().create_target(view.size(), FORMAT);
            let mut renderer = self.state.renderer.write();
            let id = renderer.register_native_texture(
                &self.state.device,
                &target,
                wgpu::FilterMode::Nearest,
            );
            (target, id)
        });
        self.settled_frame = self
            .renderer
            .update(map, view, pace, target, FORMAT)?
            .then_some((*view, map.frame_count()));
        Ok(())
    }

    fn free_target(&mut self) {
        if let Some((_, id)) = self.target.take() {
            self.state.renderer.write().free_texture(&id);
        }
    }

    fn cursor(&self) -> CursorIcon {
        let editor = &self.controls.editor;
        match (editor.tool(), editor.active_handle(), editor.hovered_hit()) {
            (Tool::Draw(_), ..) => CursorIcon::Crosshair,
            (_, Some(EditHandle::Body), _) => CursorIcon::Move,
            (_, Some(EditHandle::Edge(_)), _) => CursorIcon::Copy,
            (_, Some(_), _) => CursorIcon::Grab,
            (.., Some(_)) => CursorIcon::PointingHand,
            _ => CursorIcon::Default,
        }
    }
}

impl Drop for MapWidget {
    fn drop(&mut self) {
        self.free_target();
    }
}

fn create_renderer(state: &RenderState) -> Renderer {
    Renderer::on(Gpu::shared(state.device.clone(), state.queue.clone()))
}

/// Converts this frame's egui events to the input of [`Controls`].
fn collect_inputs(ui: &Ui, response: &Response, is_browsing: bool) -> Vec<Input> {
    let ratio = f64::from(ui.pixels_per_point());
    let pixels = |points: egui::Vec2| DVec2::new(points.x.into(), points.y.into()) * ratio;
    let moved = |at: egui::Pos2| Input::Moved(pixels(at - response.rect.min));
    let is_uncovered = |at| {
        response.rect.contains(at)
            && ui.ctx().layer_id_at(at).is_none_or(|layer| layer == ui.layer_id())
    };
    let has_keyboard_focus =
        !ui.ctx().text_edit_focused() && ui.memory(|memory| memory.top_modal_layer().is_none());
    let is_pointed_at = response.contains_pointer();
    let mut inputs = Vec::new();
    for event in ui.input(|input| input.events.clone()) {
        match event {
            Event::PointerMoved(at) => inputs
                .extend([moved(at)].into_iter().chain((!is_uncovered(at)).then_some(Input::Left))),
            Event::PointerGone => inputs.push(Input::Left),
            Event::PointerButton { pressed: false, .. } => inputs.push(Input::Released),
            Event::PointerButton { pos, button, modifiers, .. } if is_uncovered(pos) => {
                let is_primary =
                    button == PointerButton::Primary && !modifiers.shift && !modifiers.ctrl;
                inputs.extend([
                    moved(pos),
                    Input::Pressed(if is_primary { Button::Primary } else { Button::Secondary }),
                ]);
            }
            Event::MouseWheel { unit, delta, modifiers, .. } if is_pointed_at => {
                inputs.push(match unit {
                    MouseWheelUnit::Point if modifiers.shift => {
                        Input::Orbit(pixels(delta) / ratio * 0.2)
                    }
                    MouseWheelUnit::Point if !modifiers.command => Input::Pan(pixels(delta)),
                    MouseWheelUnit::Point => Input::Zoom((f64::from(delta.y) / 150.0).exp()),
                    _ => Input::Zoom(1.35f64.powf(delta.y.into())),
                })
            }
            Event::Zoom(factor) if is_pointed_at => inputs.push(Input::Zoom(factor.into())),
            Event::Rotate(radians) if is_pointed_at => {
                inputs.push(Input::Orbit(DVec2::NEG_X * f64::from(radians.to_degrees())))
            }
            Event::Key { key, pressed: true, modifiers, .. } if has_keyboard_focus => {
                inputs.extend(convert_key(key, modifiers, ratio))
            }
            _ => {}
        }
    }
    inputs.extend((is_browsing && response.double_clicked()).then_some(Input::Zoom(2.5)));
    inputs
}

fn convert_key(key: Key, modifiers: Modifiers, ratio: f64) -> Option<Input> {
    let arrow = |toward: DVec2| match modifiers.shift {
        true => Input::Orbit(toward * DVec2::new(10.0, -6.0)),
        false => Input::Pan(toward * -80.0 * ratio),
    };
    Some(match key {
        Key::Z if modifiers.command && modifiers.shift => Input::Redo,
        Key::Z if modifiers.command => Input::Undo,
        Key::Y if modifiers.command => Input::Redo,
        _ if modifiers.command => return None,
        Key::ArrowLeft => arrow(DVec2::NEG_X),
        Key::ArrowRight => arrow(DVec2::X),
        Key::ArrowUp => arrow(DVec2::NEG_Y),
        Key::ArrowDown => arrow(DVec2::Y),
        Key::Plus | Key::Equals => Input::Zoom(1.6),
        Key::Minus => Input::Zoom(1.0 / 1.6),
        Key::Enter => Input::Confirm,
        Key::Escape => Input::Cancel,
        Key::Delete | Key::Backspace => Input::Delete,
        _ => return None,
    })
}
