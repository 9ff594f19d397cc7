//! `MapWidget` on a device that is lost and replaced.

use std::assert_matches;

use egui_wgpu::{RenderState, WgpuConfiguration};
use geodrape::gpu::GpuError;
use geodrape::{Error, MapResponse, MapWidget, wgpu};

use crate::fixture::*;

fn create_render_state() -> RenderState {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let configuration = WgpuConfiguration::default();
    pollster::block_on(RenderState::create(&configuration, &instance, None, Default::default()))
        .unwrap()
}

fn show_widget(widget: &mut MapWidget, fixture: &mut Fixture) -> MapResponse {
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(64.0, 64.0)));
    let (input, mut response) = (egui::RawInput { screen_rect, ..Default::default() }, None);
    let mut output = egui::Context::default()
        .run_ui(input, |ui| response = Some(widget.show(ui, &mut fixture.map)));
    output.textures_delta.clear();
    response.unwrap()
}

#[test]
fn widget_reports_device_loss_and_draws_on_new_device() {
    let (state, mut fixture) = (create_render_state(), Fixture::new(camera(10.0, 45.0, 2e7)));
    let mut widget = MapWidget::new(&state, camera(10.0, 45.0, 2e7));
    let before = show_widget(&mut widget, &mut fixture);
    assert_matches!(before.error, None);

    state.device.destroy();
    assert_matches!(
        show_widget(&mut widget, &mut fixture).error,
        Some(Error::Gpu(GpuError::DeviceLost))
    );

    widget.set_render_state(&create_render_state());
    let after = show_widget(&mut widget, &mut fixture);
    assert_matches!(after.error, None);
    assert_eq!(after.view, before.view);
    assert!(widget.renderer.stats().terrain_triangles > 0);
}
