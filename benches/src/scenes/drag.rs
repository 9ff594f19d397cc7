//! The scene `drag`: dragging one parcel among 100,000, compared with dragging it in its own layer.

use anyhow::{Context, Result, ensure};
use geodrape::globe::{Button, EditHandle, Tool};
use geodrape::math::glam::DVec2;
use geodrape::{Controls, Input, Layer};

use crate::harness::Harness;
use crate::report::{Frame, Report};

const FRAME_COUNT: u32 = 90;

/// Stores the frames with all parcels visible in `report.frames`, and those with only the dragged
/// parcel in `report.edits`.
pub(crate) fn measure(harness: &mut Harness, report: &mut Report) -> Result<()> {
    let (layer, id) = {
        let file = crate::shapes::get_vector_file(harness)?;
        (file.layer, file.features.shapes_of(file.dataset.len() - 1)[0])
    };
    let shapes = harness.map.layers()[layer].shapes();
    let (shape, style) =
        shapes.shape(id).zip(shapes.style(id).cloned()).context("the last parcel has no shape")?;
    let start = harness.camera;
    harness.camera = geodrape::LookAt { location: shape.bounds().center(), height: None, ..start };
    harness.measure_frame(|_| Ok(()))?;
    let mut isolated_layer = Layer::new("isolated");
    isolated_layer.shapes_mut().insert(&shape, &style);
    let isolated_layer = harness.map.layers_mut().push(isolated_layer);
    // The cases alternate, so that changes in machine load affect both equally.
    for _ in 0..3 {
        for (are_all_visible, frames) in [(true, &mut report.frames), (false, &mut report.edits)] {
            harness.map.layers_mut()[layer].is_visible = are_all_visible;
            harness.map.layers_mut()[isolated_layer].is_visible = !are_all_visible;
            frames.extend(measure_drag(harness)?);
        }
    }
    harness.map.layers_mut()[layer].is_visible = true;
    Ok(())
}

/// Drags the shape at the image center along a circle, then cancels the drag.
fn measure_drag(harness: &mut Harness) -> Result<Vec<Frame>> {
    let (mut controls, center) =
        (Controls::new(harness.camera), DVec2::from(harness.size.map(f64::from)) / 2.0);
    controls.navigator.set_image(harness.size, 1.0);
    let picked = harness.view().map(|view| harness.map.pick_pixel(&view, center, 0.0).top())?;
    let Some(geodrape::Hit::Shape(layer, id)) = picked else {
        anyhow::bail!("no shape at the image center")
    };
    controls.editor.set_tool(&mut harness.map, Tool::Edit);
    controls.editor.set_selection(&mut harness.map, Some((layer, id)));
    let mut send_input = |input| {
        harness.measure_frame(|harness| {
            controls.handle(&mut harness.map, input);
            controls.advance(&mut harness.map, 1.0 / 60.0);
            Ok(())
        })
    };
    send_input(Input::Moved(center))?;
    send_input(Input::Pressed(Button::Primary))?;
    let circle_offset = |frame: u32| {
        DVec2::from_angle(std::f64::consts::TAU * f64::from(frame) / f64::from(FRAME_COUNT))
            - DVec2::X
    };
    let frames = (1..FRAME_COUNT)
        .map(|frame| send_input(Input::Moved(center + circle_offset(frame) * 150.0)))
        .collect();
    let is_dragging_body = controls.editor.draft_shape().is_some()
        && controls.editor.active_handle() == Some(EditHandle::Body);
    ensure!(is_dragging_body, "the whole shape was not dragged");
    controls.editor.set_selection(&mut harness.map, None);
    frames
}
