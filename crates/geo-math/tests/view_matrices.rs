//! Compares `View::from_matrices` with direct projection through the same matrices.

use geo_math::glam::{DMat4, DQuat, DVec2, DVec3, DVec4, EulerRot};
use geo_math::{Point, View, ViewMatrixError};
use proptest::prelude::*;

const SIZE: [u32; 2] = [1600, 900];

/// Creates a perspective matrix. `z_sign` is the direction of view along the camera's `z` axis,
/// `shift` is the frustum offset, and `depth` holds the two coefficients of the depth row.
fn create_projection(scale: f64, z_sign: f64, shift: [f64; 2], depth: [f64; 2]) -> DMat4 {
    DMat4::from_cols(
        DVec4::X * scale * 9.0 / 16.0,
        DVec4::Y * scale,
        DVec4::new(shift[0], shift[1], depth[0], z_sign),
        DVec4::Z * depth[1],
    )
}

proptest! {
    #[test]
    fn view_projects_as_host_matrices_do(
        eye in [-7e6..7e6, -7e6..7e6, -7e6..7e6],
        angles in [-3.0..3.0, -3.0..3.0, -3.0..3.0],
        scale in 0.5..20.0,
        shift in [-0.5..0.5, -0.5..0.5],
        depth in prop::sample::select(vec![[-1.002, -0.2002], [-1.001, -0.1001], [0.0, 0.1]]),
        is_left_handed in any::<bool>(),
        is_single_precision in any::<bool>(),
        ndc in [-1.0..1.0, -1.0..1.0],
    ) {
        let z_sign = if is_left_handed { 1.0 } else { -1.0 };
        let rotation = DQuat::from_euler(EulerRot::XYZ, angles[0], angles[1], angles[2]);
        let camera = DMat4::from_scale_rotation_translation(DVec3::new(1.0, 1.0, -z_sign), rotation, eye.into());
        let mut projection = create_projection(scale, z_sign, shift, depth);
        if is_single_precision {
            projection = DMat4::from_cols_array(&projection.to_cols_array().map(|element| f64::from(element as f32)));
        }
        let view = View::from_matrices(camera.inverse(), projection, SIZE).unwrap();
        prop_assert!(view.eye().distance(Point(eye.into())) < 1e-6);

        let point = camera.transform_point3((DVec2::from(ndc) / scale).extend(z_sign) * 5000.0);
        let clip = (projection * camera.inverse()).project_point3(point);
        let expected = DVec2::new((clip.x + 1.0) * 800.0, (1.0 - clip.y) * 450.0);
        prop_assert!(view.project(Point(point)).unwrap().distance(expected) < 1e-3);
        prop_assert!(view.ray(expected).point_at(view.eye().distance(Point(point))).distance(Point(point)) < 1e-2);
    }
}

#[test]
fn unsupported_matrices_are_rejected_with_their_cause() {
    let projection = create_projection(2.0, -1.0, [0.0; 2], [0.0, 0.1]);
    let convert =
        |projection, size| View::from_matrices(DMat4::IDENTITY, projection, size).unwrap_err();
    let shear = DMat4 { y_axis: DVec4::new(0.1, 1.0, 0.0, 0.0), ..DMat4::IDENTITY };
    let flip_y = DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0));
    assert_eq!(convert(projection, [0, 9]), ViewMatrixError::EmptyImage([0, 9]));
    assert_eq!(convert(DMat4::NAN, SIZE), ViewMatrixError::NotFinite);
    assert_eq!(convert(DMat4::IDENTITY, SIZE), ViewMatrixError::NotPerspective);
    assert_eq!(convert(shear * projection, SIZE), ViewMatrixError::Sheared);
    assert_eq!(convert(flip_y * projection, SIZE), ViewMatrixError::Mirrored);
    assert_eq!(
        convert(projection, [800, 600]).to_string(),
        "the projection has aspect ratio 1.7778, but the image has 1.3333"
    );
}
