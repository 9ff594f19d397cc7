//! Tests of drawing, selecting and editing shapes.

use geo_math::glam::DVec2;
use geo_math::{Color, Location};
use globe::{Brush, Button, EditHandle, Hit, Input, Stencil, Tool};
use path_interp::PathType;
use shape_tess::{Shape, ShapeId, ShapeType, Stroke, Style, Width};

use crate::fixture::{CENTER, Fixture, create_camera};

const TRIANGLE: [[f64; 2]; 3] = [[250.0, 150.0], [400.0, 160.0], [320.0, 280.0]];
const SHAPE_TYPES: [Stencil; 7] = [
    Stencil::Polyline,
    Stencil::Polygon,
    Stencil::Circle,
    Stencil::Ellipse,
    Stencil::Quad,
    Stencil::Square,
    Stencil::Sector,
];

fn create_style() -> Style {
    Style::filled(Color::WHITE).with_stroke(Stroke::new(Color::BLACK, Width::Pixels(2.0)))
}

impl Fixture {
    fn draw_shape(&mut self, shape_type: Stencil) -> ShapeId {
        let draw_tool = Brush {
            stencil: shape_type,
            layer: self.layer,
            style: create_style(),
            path: PathType::Linear,
        };
        self.controls.editor.set_tool(&mut self.globe, Tool::Draw(draw_tool));
        match shape_type {
            Stencil::Polyline | Stencil::Polygon => TRIANGLE
                .into_iter()
                .chain([TRIANGLE[2]])
                .for_each(|pixel| drop(self.click_at(pixel))),
            Stencil::Quad | Stencil::Sector => self.drag_pointer([250.0, 150.0], [390.0, 250.0]),
            _ => [CENTER, [390.0, 200.0]].into_iter().for_each(|pixel| drop(self.click_at(pixel))),
        }
        self.controls.editor.selection().expect("a finished drawing is selected").1
    }

    fn get_drawn_shape(&self, id: ShapeId) -> Option<Shape> {
        let shapes = self.globe.layers()[self.layer].shapes();
        shapes.shape(id).filter(|_| shapes.is_drawn(id))
    }

    /// Returns the pixel of the first handle that satisfies `predicate`.
    fn find_handle(&mut self, predicate: impl Fn(EditHandle) -> bool) -> Option<[f64; 2]> {
        let pixels =
            Vec::from_iter(self.globe.placed().iter().map(|sprite| sprite.bounds.center()));
        let is_match = |&pixel: &DVec2| {
            self.send_input(Input::Moved(pixel)).is_none()
                && self.controls.editor.active_handle().is_some_and(&predicate)
        };
        pixels.into_iter().find(is_match).map(Into::into)
    }

    fn is_hit_at(&mut self, id: ShapeId, pixel: [f64; 2]) -> bool {
        self.globe
            .pick_pixel(&self.view, pixel.into(), 1.0)
            .hits
            .contains(&Hit::Shape(self.layer, id))
    }
}

#[test]
fn every_shape_type_supports_draw_move_resize_rotate_and_undo() {
    for (world, lon, lat) in [("globe", 179.99, 50.0), ("mercator", -180.0, -20.0)] {
        for shape_type in SHAPE_TYPES {
            let mut fixture = Fixture::new(world, create_camera(lon, lat, 2e4));
            let (id, case) = (fixture.draw_shape(shape_type), (world, shape_type));
            let mut states = vec![None, fixture.get_drawn_shape(id)];
            let get_length = |fixture: &Fixture| fixture.get_drawn_shape(id).unwrap().length().0;
            let (drawn_length, body) = (
                get_length(&fixture),
                if shape_type == Stencil::Polyline { [287.5, 152.5] } else { CENTER },
            );
            assert!(fixture.is_hit_at(id, body), "{case:?}");

            let moved = [body[0] - 170.0, body[1] + 20.0];
            fixture.drag_pointer(body, moved);
            assert!(fixture.is_hit_at(id, moved) && !fixture.is_hit_at(id, body), "{case:?}");
            assert!((get_length(&fixture) / drawn_length - 1.0).abs() < 1e-3, "{case:?}");
            states.push(fixture.get_drawn_shape(id));

            let pixel = fixture
                .find_handle(|handle| {
                    matches!(handle, EditHandle::Scale | EditHandle::Width | EditHandle::Corner(1))
                })
                .unwrap();
            fixture.drag_pointer(pixel, [pixel[0] + 20.0, pixel[1] + 20.0]);
            let resized_length = get_length(&fixture);
            assert!(
                (1.05..1.5).contains(&(resized_length / drawn_length)),
                "{case:?}: {}",
                resized_length / drawn_length
            );
            states.push(fixture.get_drawn_shape(id));

            let rotate_handle = fixture.find_handle(|handle| handle == EditHandle::Rotate);
            assert_eq!(
                rotate_handle.is_none(),
                matches!(shape_type, Stencil::Circle | Stencil::Sector)
            );
            if let Some(pixel) = rotate_handle {
                fixture.drag_pointer(pixel, [pixel[0] + 60.0, pixel[1] - 60.0]);
                assert!(
                    (get_length(&fixture) / resized_length - 1.0).abs() < 1e-3
                        && fixture.get_drawn_shape(id) != states[3],
                    "{case:?}"
                );
                states.push(fixture.get_drawn_shape(id));
            }
            fixture.send_input(Input::Moved([5.0, 5.0].into()));
            fixture.send_input(Input::Delete);
            states.push(None);

            for state in states.iter().rev() {
                assert_eq!(fixture.get_drawn_shape(id), *state, "{case:?}");
                fixture.send_input(Input::Undo);
            }
            assert!(!fixture.controls.editor.history().has_unsaved_edits(fixture.layer));
            for state in &states[1..] {
                fixture.send_input(Input::Redo);
                assert_eq!(fixture.get_drawn_shape(id), *state, "{case:?}");
            }
            let start = Location::clamped(lon, lat).at(Default::default());
            assert!(fixture.measure_pixel_error(start, CENTER) < 1e-3, "{case:?} moved the camera");
        }
    }
}

#[test]
fn rotate_handle_follows_pointer() {
    let mut fixture = Fixture::new("globe", create_camera(0.0, 0.0, 2e4));
    let id = fixture.draw_shape(Stencil::Quad);
    let pixel = fixture.find_handle(|handle| handle == EditHandle::Rotate).unwrap();
    fixture.drag_pointer(pixel, [420.0, 200.0]);
    let ShapeType::Quad { heading, .. } = fixture.get_drawn_shape(id).unwrap().view().shape_type
    else {
        panic!("expected a quad")
    };
    assert!((heading.degrees() - 90.0).abs() < 0.1, "{heading:?}");
}

#[test]
fn vertex_edits_preserve_other_vertices_exactly() {
    let mut fixture = Fixture::new("globe", create_camera(5.0, 5.0, 2e4));
    let [a, b, c] = TRIANGLE.map(|pixel| fixture.pick_ground(pixel).location.degrees().to_array());
    let closed =
        Shape::polygon([[a, b, c, a]]).unwrap().with_heights(vec![1.0, 3.0, 5.0, 1.0]).unwrap();
    let id =
        fixture.globe.layers_mut()[fixture.layer].shapes_mut().insert(&closed, &create_style());
    fixture.controls.editor.set_tool(&mut fixture.globe, Tool::Edit);
    fixture.click_at(CENTER);
    let get_ring = |fixture: &Fixture| {
        (
            fixture.get_drawn_shape(id).unwrap().view().coordinates.to_vec(),
            fixture.get_drawn_shape(id).unwrap().view().heights.to_vec(),
        )
    };

    fixture.drag_pointer(TRIANGLE[0], [200.0, 100.0]);
    let a = fixture.pick_ground([200.0, 100.0]).location.degrees().to_array();
    assert_eq!(get_ring(&fixture).0, [a, b, c, a]);
    fixture.drag_pointer([360.0, 220.0], [450.0, 260.0]);
    let added = fixture.pick_ground([450.0, 260.0]).location.degrees().to_array();
    assert_eq!(get_ring(&fixture), (vec![a, b, added, c, a], vec![1.0, 3.0, 4.0, 5.0, 1.0]));
    fixture.click_button(Button::Secondary, [200.0, 100.0]);
    assert_eq!(get_ring(&fixture), (vec![b, added, c, b], vec![3.0, 4.0, 5.0, 3.0]));
    fixture.send_input(Input::Moved(TRIANGLE[2].into()));
    fixture.send_input(Input::Delete);
    assert_eq!(get_ring(&fixture).0.len(), 4, "a vertex of a triangle must not be deletable");
}

#[test]
fn dragged_shape_uses_overlay_layer_and_keeps_z_order() {
    let mut fixture = Fixture::new("globe", create_camera(5.0, 5.0, 2e4));
    let [lower_id, upper_id] =
        [Stencil::Quad, Stencil::Circle].map(|shape_type| fixture.draw_shape(shape_type));
    fixture.click_at([255.0, 155.0]);
    let (layer, before) = (fixture.layer, fixture.get_drawn_shape(lower_id));
    for final_input in [Input::Cancel, Input::Released] {
        fixture.begin_drag([255.0, 155.0], [275.0, 165.0]);
        let (_, top) = fixture.globe.layers().iter().next_back().unwrap();
        assert_eq!((fixture.get_drawn_shape(lower_id), top.shapes().len()), (None, 1));
        let revision = fixture.globe.layers()[layer].shapes().revision();
        fixture.controls.handle(&mut fixture.globe, Input::Moved([280.0, 170.0].into()));
        assert_eq!(fixture.globe.layers()[layer].shapes().revision(), revision);
        fixture.send_input(final_input);
        fixture.send_input(Input::Released);
        assert_eq!(fixture.get_drawn_shape(lower_id) == before, final_input == Input::Cancel);
        assert_eq!(
            fixture.globe.pick_pixel(&fixture.view, CENTER.into(), 0.0).hits,
            [upper_id, lower_id].map(|id| Hit::Shape(layer, id))
        );
    }
}

#[test]
fn browse_tool_highlights_and_selects_without_editing() {
    let mut fixture = Fixture::new("globe", create_camera(5.0, 5.0, 2e4));
    let id = fixture.draw_shape(Stencil::Circle);
    let (layer, before) = (fixture.layer, fixture.get_drawn_shape(id));
    let get_stroke = |fixture: &Fixture| {
        fixture.globe.layers()[layer].shapes().style(id).unwrap().stroke.clone()
    };
    [Input::Cancel, Input::Cancel, Input::Moved([5.0, 5.0].into())]
        .into_iter()
        .for_each(|input| drop(fixture.send_input(input)));
    assert_eq!(
        (fixture.controls.editor.tool(), get_stroke(&fixture)),
        (&Tool::Browse, create_style().stroke)
    );
    fixture.send_input(Input::Moved(CENTER.into()));
    assert_ne!(get_stroke(&fixture), create_style().stroke);
    assert_eq!(fixture.click_at(CENTER).unwrap().hits, [Hit::Shape(layer, id)]);
    fixture.drag_pointer(CENTER, [400.0, 200.0]);
    fixture.send_input(Input::Delete);
    assert!(
        fixture.get_drawn_shape(id) == before && fixture.camera().location.lon().degrees() < 5.0
    );
}

#[test]
fn small_polygon_hides_vertex_handles_and_drags_by_body() {
    let mut fixture = Fixture::new("globe", create_camera(5.0, 5.0, 2e4));
    let offsets = [[-8.0, -8.0], [8.0, -8.0], [8.0, 8.0], [0.0, 4.0], [-8.0, 8.0]];
    let ring = offsets
        .map(|[x, y]| fixture.pick_ground([CENTER[0] + x, CENTER[1] + y]).location.degrees());
    let (layer, end) = (fixture.layer, [CENTER[0] + 60.0, CENTER[1]]);
    let id = fixture.globe.layers_mut()[layer]
        .shapes_mut()
        .insert(&Shape::polygon([ring]).unwrap(), &create_style());
    fixture.controls.editor.set_tool(&mut fixture.globe, Tool::Edit);
    fixture.click_at(CENTER);
    assert!(fixture.controls.editor.are_handles_hidden());
    fixture.drag_pointer(CENTER, end);
    assert!(fixture.is_hit_at(id, end) && !fixture.is_hit_at(id, [CENTER[0] - 4.0, CENTER[1]]));
}
