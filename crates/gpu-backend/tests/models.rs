//! Model rendering, checked against analytically computed pixel values.

#[path = "models/alpha.rs"]
mod alpha;
#[path = "models/targets.rs"]
mod targets;

use std::sync::{Arc, LazyLock, Mutex};

use draw_list::{
    AlphaMode, Batch, DrawList, Fog, Lighting, Material, MaterialTextures, MetallicRoughness,
    ModelDraw, ModelMesh, ModelVertex, Orthographic, Painter, Region, Texture, Tile, Topology,
    WorldLight,
};
use geo_math::glam::{Affine2, DAffine3, DVec3, Vec2};
use geo_math::{Angle, Color, Image, Point, Vector, View};
use gpu_backend::{Backend, DrawStats, Gpu};

static BACKEND: LazyLock<Mutex<Backend>> =
    LazyLock::new(|| Mutex::new(Backend::new(Gpu::headless().unwrap())));

struct NoShapes;

impl Painter for NoShapes {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        Vec::new()
    }
}

/// Far from the origin, where `f32` steps by half a metre.
const EYE: DVec3 = DVec3::new(6_378_137.3, -4_000_000.7, 5_000_000.1);

/// At one metre, the 64 pixels span two metres.
fn create_list(models: Vec<ModelDraw>) -> DrawList {
    let (forward, up) = (Vector(DVec3::NEG_Z), Vector(DVec3::Y));
    let view = View::new(Point(EYE), forward, up, Angle::from_degrees(90.0), [64, 64]);
    DrawList { models, ..DrawList::new(view) }
}

fn draw(list: &DrawList) -> (Image, DrawStats) {
    let mut backend = BACKEND.lock().unwrap();
    (backend.draw_image(list, &NoShapes).unwrap(), backend.stats())
}

/// Returns a unit square, its top edge or one vertex, by `topology`, instanced at each of
/// `distances`.
fn create_squares(topology: Topology, material: Material, distances: &[f64]) -> ModelDraw {
    let vertex =
        |[u, v]: [f32; 2]| ModelVertex { uv: [u, v], ..ModelVertex::at([u - 0.5, 0.5 - v, 0.0]) };
    let vertices = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]].map(vertex).into();
    let indices = match topology {
        Topology::Triangles => vec![0, 1, 2, 0, 2, 3],
        Topology::Lines => vec![0, 3],
        Topology::Points => vec![0],
    };
    ModelDraw {
        mesh: Arc::new(ModelMesh::new(topology, vertices, indices).unwrap()),
        material: Arc::new(material),
        lighting: Arc::default(),
        instances: Arc::new(
            distances
                .iter()
                .map(|&distance| DAffine3::from_translation(EYE - DVec3::Z * distance))
                .collect(),
        ),
    }
}

fn measure_red_coverage(image: &Image) -> f64 {
    image.rgba().iter().step_by(4).map(|&red| f64::from(red) / 255.0).sum()
}

#[track_caller]
fn assert_center_pixel(model: Vec<ModelDraw>, expected: [u8; 3]) {
    let actual = draw(&create_list(model)).0.pixel(32, 32).to_array();
    assert!(
        (0..3).all(|i| actual[i].abs_diff(expected[i]) <= 2),
        "expected {expected:?}, found {actual:?}"
    );
}

#[test]
fn instances_use_one_draw_call_and_cover_expected_pixels() {
    let (image, stats) = draw(&create_list(vec![create_squares(
        Topology::Triangles,
        Material::unlit(Color::WHITE),
        &[1.0, 2.0, 3.0],
    )]));
    assert_eq!(
        (stats.draw_calls, stats.model_triangles, measure_red_coverage(&image)),
        (1, 6, 1024.0)
    );
    assert_eq!([image.pixel(15, 16), image.pixel(16, 16)], [Color::BLACK, Color::WHITE]);
}

#[test]
fn translucent_instances_blend_from_back_to_front() {
    let create_translucent = |r, g, far: &[f64]| {
        create_squares(Topology::Triangles, Material::unlit(Color::rgba(r, g, 0, 128)), far)
    };
    assert_center_pixel(
        vec![create_translucent(255, 0, &[1.0, 3.0]), create_translucent(0, 255, &[2.0])],
        [160, 64, 0],
    );
    assert_center_pixel(
        vec![create_translucent(0, 255, &[2.0]), create_translucent(255, 0, &[3.0, 1.0])],
        [160, 64, 0],
    );
}

#[test]
fn lighting_and_fog_match_formulas() {
    let create_lit_square = |lighting| {
        let square = create_squares(Topology::Triangles, Material::lit(Color::WHITE), &[2.0]);
        vec![ModelDraw { lighting: Arc::new(lighting), ..square }]
    };
    let oblique_light =
        WorldLight::directional(Vector::new(0.0, 3f64.sqrt(), -1.0), [1.0, 0.0, 0.0]);
    assert_center_pixel(
        create_lit_square(Lighting {
            ambient: [0.0, 0.2, 0.0],
            lights: vec![oblique_light],
            fog: None,
        }),
        [128, 51, 0],
    );
    let point_light =
        WorldLight { position: Some(Point(EYE)), attenuation: [0.0, 0.0, 1.0], ..oblique_light };
    assert_center_pixel(
        create_lit_square(Lighting { lights: vec![point_light], ..Default::default() }),
        [64, 0, 0],
    );
    let spot_light = WorldLight { cone: Some([Angle::from_degrees(20.0); 2]), ..point_light };
    assert_center_pixel(
        create_lit_square(Lighting { lights: vec![spot_light], ..Default::default() }),
        [0, 0, 0],
    );
    let fog = Some(Fog { color: [0.0, 0.0, 1.0], visibility: 8.0, is_exponential: false });
    assert_center_pixel(
        create_lit_square(Lighting { ambient: [1.0, 0.0, 0.0], lights: vec![], fog }),
        [191, 0, 64],
    );
}

#[test]
fn mirrored_instance_preserves_front_face() {
    let material = Material { is_two_sided: false, ..Material::unlit(Color::WHITE) };
    for (scale, expected) in [([-1.0, 1.0, 1.0], 255), ([-1.0, 1.0, -1.0], 0)] {
        let mut square = create_squares(Topology::Triangles, material.clone(), &[1.0]);
        Arc::make_mut(&mut square.instances)[0] *= DAffine3::from_scale(scale.into());
        assert_center_pixel(vec![square], [expected; 3]);
    }
}

#[test]
fn texture_is_upright_and_alpha_mask_discards() {
    let image = Image::from_fn(32, 32, |x, y| {
        Color::rgba(255, 0, 0, if x < 16 && y < 16 { 200 } else { 50 })
    });
    let material = Material {
        texture: Some(Texture::new(image)),
        alpha: AlphaMode::Mask(0.5),
        ..Material::unlit(Color::WHITE)
    };
    let (image, _) =
        draw(&create_list(vec![create_squares(Topology::Triangles, material, &[1.0])]));
    assert_eq!((measure_red_coverage(&image), image.pixel(20, 20)), (256.0, Color::rgb(255, 0, 0)));
}

#[test]
fn line_and_point_widths_are_in_pixels() {
    let measure_area = |topology, width, far| {
        measure_red_coverage(
            &draw(&create_list(vec![create_squares(
                topology,
                Material { width, ..Material::unlit(Color::WHITE) },
                &[far],
            )]))
            .0,
        )
    };
    assert_eq!(
        [measure_area(Topology::Lines, 4.0, 1.0), measure_area(Topology::Lines, 4.0, 2.0)],
        [128.0, 64.0]
    );
    assert!((measure_area(Topology::Points, 20.0, 3.0) - 314.0).abs() < 10.0);
}

#[test]
fn orthographic_size_is_independent_of_distance() {
    for far in [0.5, 40.0] {
        let mut list = create_list(vec![create_squares(
            Topology::Triangles,
            Material::unlit(Color::WHITE),
            &[far],
        )]);
        list.orthographic = Some(Orthographic { focus: 2.0, far: 100.0 });
        assert_eq!(measure_red_coverage(&draw(&list).0), 256.0);
    }
}

fn create_solid_texture(r: u8, g: u8, b: u8) -> Texture {
    Texture::new(Image::from_fn(2, 2, |_, _| Color::rgb(r, g, b)))
}

/// Returns a square with `maps`, lit by `ambient` and a white directional light along `direction`.
fn create_mapped_square(
    base: Material,
    maps: MaterialTextures,
    ambient: f32,
    direction: [f64; 3],
) -> ModelDraw {
    let lights = vec![WorldLight::directional(Vector(direction.into()), [1.0; 3])];
    let material = Material { textures: Some(maps.into()), ..base };
    let lighting = Arc::new(Lighting { ambient: [ambient; 3], lights, fog: None });
    ModelDraw { lighting, ..create_squares(Topology::Triangles, material, &[2.0]) }
}

#[test]
fn emissive_and_occlusion_maps_scale_lighting() {
    let (white, behind) = (Material::lit(Color::WHITE), [0.0, 0.0, 1.0]);
    let emissive_material = Material { emissive: [1.0, 0.5, 1.0], ..white.clone() };
    let maps = MaterialTextures {
        emissive: Some(create_solid_texture(200, 200, 0)),
        ..MaterialTextures::default()
    };
    assert_center_pixel(
        vec![create_mapped_square(emissive_material, maps, 0.0, behind)],
        [200, 100, 0],
    );
    // Linear 0.5 encodes as 186 with gamma 2.2.
    let maps = MaterialTextures {
        occlusion: Some((create_solid_texture(0, 255, 255), 0.5)),
        ..MaterialTextures::default()
    };
    assert_center_pixel(vec![create_mapped_square(white, maps, 1.0, behind)], [186; 3]);
}

#[test]
fn normal_map_axes_point_right_and_up() {
    // 204 and 230 encode the normal components 0.6 and 0.8.
    let (right, top) = (create_solid_texture(204, 128, 230), create_solid_texture(128, 204, 230));
    let mirrored = right.clone().with_transform(Affine2::from_scale(Vec2::new(-1.0, 1.0)));
    for (map, direction, level) in [
        (&right, [-1.0, 0.0, 0.0], 153),
        (&right, [1.0, 0.0, 0.0], 0),
        (&top, [0.0, -1.0, 0.0], 153),
        (&top, [0.0, 0.0, -1.0], 204),
        (&mirrored, [1.0, 0.0, 0.0], 153),
    ] {
        let maps =
            MaterialTextures { normal: Some((map.clone(), 1.0)), ..MaterialTextures::default() };
        assert_center_pixel(
            vec![create_mapped_square(Material::lit(Color::WHITE), maps, 0.0, direction)],
            [level; 3],
        );
    }
}

#[test]
fn metallic_roughness_map_matches_equal_factors() {
    let (brown, direction) = (Material::lit(Color::rgb(120, 60, 20)), [0.3, 0.0, -1.0]);
    let finish = Some((
        create_solid_texture(0, 102, 255),
        MetallicRoughness { metallic: 0.6, roughness: 1.0 },
    ));
    let with_map = create_mapped_square(
        brown.clone(),
        MaterialTextures { metallic_roughness: finish, ..MaterialTextures::default() },
        0.0,
        direction,
    );
    let material =
        brown.with_metallic_roughness(MetallicRoughness { metallic: 0.6, roughness: 0.4 }).into();
    let with_factors = ModelDraw { material, ..with_map.clone() };
    let [one, other] = [with_map, with_factors].map(|model| draw(&create_list(vec![model])).0);
    assert!(one.rgba().iter().zip(other.rgba()).all(|(a, b)| a.abs_diff(*b) <= 1));
    assert!(one.rgba().iter().step_by(4).any(|&red| red > 180), "expected a specular highlight");
}

#[test]
fn nearest_mag_filter_does_not_blend_texels() {
    let mut texture =
        Texture::new(Image::from_fn(2, 1, |x, _| [Color::BLACK, Color::WHITE][x as usize]));
    texture.is_mag_filter_nearest = true;
    let material = Material { texture: Some(texture), ..Material::unlit(Color::WHITE) };
    let (image, _) =
        draw(&create_list(vec![create_squares(Topology::Triangles, material, &[1.0])]));
    assert_eq!([image.pixel(31, 32), image.pixel(32, 32)], [Color::BLACK, Color::WHITE]);
}

/// A unit square at one metre, in `strips` strips that share no vertex.
fn create_strips(strips: u32, red: u8) -> ModelDraw {
    let vertex = |index: u32| {
        let x = (index / 4 + index % 2) as f32 / strips as f32 - 0.5;
        ModelVertex::at([x, (index / 2 % 2) as f32 - 0.5, 0.0])
    };
    let indices = (0..strips).flat_map(|strip| [0, 1, 2, 2, 1, 3].map(|index| strip * 4 + index));
    let mesh = ModelMesh::new(
        Topology::Triangles,
        (0..strips * 4).map(vertex).collect(),
        indices.collect(),
    );
    let square =
        create_squares(Topology::Triangles, Material::unlit(Color::rgb(red, 0, 0)), &[1.0]);
    ModelDraw { mesh: mesh.unwrap().into(), ..square }
}

#[test]
fn geometry_exceeding_max_buffer_size_is_fully_drawn() {
    let limits = gpu_backend::wgpu::Limits { max_buffer_size: 1 << 18, ..Default::default() };
    let mut backend = Backend::new(Gpu::with_limits(limits).unwrap());
    let image =
        backend.draw_image(&create_list(vec![create_strips(8192, 255)]), &NoShapes).unwrap();
    assert_eq!(measure_red_coverage(&image), 32.0 * 32.0);

    // An instance for each pixel.
    let transform = |index: u32| {
        let center = (DVec3::new(f64::from(index % 64), f64::from(index / 64), 0.0) - 31.5) / 32.0;
        DAffine3::from_translation(EYE + center.with_z(-1.0))
            * DAffine3::from_scale(DVec3::splat(1.0 / 32.0))
    };
    let instanced = ModelDraw {
        instances: Arc::new((0..64 * 64).map(transform).collect()),
        ..create_strips(1, 255)
    };
    assert_eq!(
        measure_red_coverage(
            &backend.draw_image(&create_list(vec![instanced]), &NoShapes).unwrap()
        ),
        64.0 * 64.0
    );
}

#[test]
fn mesh_eviction_preserves_live_meshes_and_frees_memory() {
    let mut backend = Backend::new(Gpu::headless().unwrap());
    let mut draw = |models: &[ModelDraw]| {
        let image = backend.draw_image(&create_list(models.to_vec()), &NoShapes).unwrap();
        (measure_red_coverage(&image).round(), backend.stats())
    };
    let cached = [create_strips(2, 255)];
    let initial_bytes = draw(&cached).1.resident_bytes;
    let (mut others, expected_coverage) = (Vec::new(), (32.0 * 32.0 / 5.0f64).round());
    for step in 0..24 {
        others.push(create_strips(1 << (step * 5 % 14), 51));
        assert_eq!(draw(&others[others.len() - 1..]).0, expected_coverage);
        assert_eq!(draw(&cached).0, 32.0 * 32.0);
        if step % 3 == 2 {
            others.swap_remove(0);
        }
    }
    for other in others.chunks(1) {
        assert_eq!(draw(other).0, expected_coverage);
        assert_eq!(draw(other).1.uploaded_bytes, 0);
    }
    assert!(draw(&cached).1.resident_bytes > initial_bytes + (2 << 20));
    others.clear();
    let (coverage, stats) = (0..3).map(|_| draw(&cached)).last().unwrap();
    assert_eq!((coverage, stats.resident_bytes), (32.0 * 32.0, initial_bytes));
}

#[test]
fn transient_meshes_match_cached_meshes_and_are_freed() {
    let to_transient = |model: &ModelDraw| {
        let mut mesh = ModelMesh::default();
        mesh.refill(&mut model.mesh.vertices().to_vec(), &mut model.mesh.indices().to_vec());
        ModelDraw { mesh: mesh.into(), ..model.clone() }
    };
    let create_offset_strips = |strips, red, x: f64| {
        let transform = DAffine3::from_translation(EYE + DVec3::new(x, x, -1.0));
        ModelDraw { instances: vec![transform].into(), ..create_strips(strips, red) }
    };
    let limits = gpu_backend::wgpu::Limits { max_buffer_size: 1 << 20, ..Default::default() };
    let gpu = Gpu::with_limits(limits).unwrap();
    let [mut backend, mut other] = [gpu.clone(), gpu].map(Backend::new);
    let mut draw = |models: &[ModelDraw]| {
        (backend.draw_image(&create_list(models.to_vec()), &NoShapes).unwrap(), backend.stats())
    };
    let center = [create_offset_strips(4, 90, 0.0)];
    let initial_bytes = draw(&center).1.resident_bytes;
    // The last count exceeds the maximum buffer size.
    for strips in [2, 2048, 16, 8192] {
        assert_eq!(draw(&center).1.resident_bytes, initial_bytes);
        let cached = vec![
            create_offset_strips(strips, 255, -0.4),
            center[0].clone(),
            create_offset_strips(strips / 2, 160, 0.4),
        ];
        let mixed = [to_transient(&cached[0]), center[0].clone(), to_transient(&cached[2])];
        let (image, stats) = draw(&mixed);
        assert!(
            image == other.draw_image(&create_list(cached), &NoShapes).unwrap()
                && stats.uploaded_bytes > 0
        );
        assert_eq!(draw(&mixed).1.uploaded_bytes, 0);
    }
}
