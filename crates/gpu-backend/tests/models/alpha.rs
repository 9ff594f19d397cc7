//! The alpha modes of glTF, on texels and colours that are nearly or fully transparent.

use draw_list::{AlphaMode, Material, Texture, Topology};
use geo_math::glam::DAffine3;
use geo_math::{Color, Image};

use crate::{assert_center_pixel, create_list, create_squares, draw, measure_red_coverage};

#[test]
fn drawn_texel_keeps_its_color_at_any_alpha() {
    let (visible, hidden) = ([200, 100, 40], [0; 3]);
    for (alpha, texel_alpha, expected) in [
        (AlphaMode::Mask(0.0), 0, visible),
        (AlphaMode::Mask(0.0), 1, visible),
        (AlphaMode::Mask(0.01), 3, visible),
        (AlphaMode::Mask(0.01), 2, hidden),
        (AlphaMode::Mask(0.5), 128, visible),
        (AlphaMode::Mask(0.5), 127, hidden),
        (AlphaMode::Mask(1.01), 255, hidden),
        (AlphaMode::Opaque, 0, visible),
        (AlphaMode::Blend, 0, hidden),
    ] {
        let image = Image::from_fn(2, 2, |_, _| Color::rgba(200, 100, 40, texel_alpha));
        let material =
            Material { alpha, texture: Some(Texture::new(image)), ..Material::unlit(Color::WHITE) };
        assert_center_pixel(vec![create_squares(Topology::Triangles, material, &[1.0])], expected);
    }
}

#[test]
fn alpha_equal_to_cutoff_is_drawn_everywhere() {
    let measure_coverage = |alpha: AlphaMode, opacity: f32| {
        let material =
            Material { alpha, color: [1.0, 1.0, 1.0, opacity], ..Material::unlit(Color::WHITE) };
        let mut square = create_squares(Topology::Triangles, material, &[1.0]);
        square.instances = vec![square.instances[0] * DAffine3::from_rotation_y(0.9)].into();
        measure_red_coverage(&draw(&create_list(vec![square])).0)
    };
    let expected = measure_coverage(AlphaMode::Opaque, 1.0);
    assert!(expected > 500.0);
    for cutoff in [0.3, 0.5, 1.0] {
        assert_eq!(measure_coverage(AlphaMode::Mask(cutoff), cutoff), expected, "{cutoff}");
    }
}
