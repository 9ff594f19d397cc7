//! Properties of drape tile rendering, on a terrain quad that fills the image at one texel per
//! pixel.

use std::sync::{Arc, LazyLock, Mutex};

use draw_list::{
    Batch, DrawList, GroundMesh, GroundVertex, Painter, PatchDraw, Picture, Region, TextureWindow,
    Tile, TileKey, TileVertex,
};
use geo_math::{Angle, Color, Image, Point, Vector, View};
use gpu_backend::{Backend, Gpu, wgpu};
use proptest::prelude::*;

static BACKEND: LazyLock<Mutex<Backend>> =
    LazyLock::new(|| Mutex::new(Backend::new(Gpu::headless().unwrap())));

fn lock_backend(on_cpu: bool) -> std::sync::MutexGuard<'static, Backend> {
    let mut backend = BACKEND.lock().unwrap();
    backend.set_cpu_rasterization(on_cpu);
    backend
}

struct Triangles(Vec<TileVertex>);

impl Painter for Triangles {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        vec![Batch {
            vertices: self.0.clone(),
            indices: (0..self.0.len() as u32).collect(),
            ..Batch::default()
        }]
    }
}

/// Texel-aligned rectangles, and the number of times that each is drawn at its z-index.
struct Rectangles(Vec<([u32; 4], Color)>, usize);

impl Painter for Rectangles {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        let mut batch = Batch::default();
        for (coat, &([x, y, width, height], color)) in (1..).zip(&self.0) {
            for _ in 0..self.1 {
                batch
                    .indices
                    .extend([0, 1, 2, 0, 2, 3].map(|index| index + batch.vertices.len() as u32));
                let positions = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
                batch.vertices.extend(positions.map(|value| TileVertex {
                    position: value.map(|v| v as f32),
                    coat,
                    color: color.to_premultiplied(),
                    uv: [0.0; 2],
                }));
            }
        }
        vec![batch]
    }
}

fn create_list(side: u32, since: Option<(u64, Region)>) -> (DrawList, u64) {
    static REVISIONS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    let revision = REVISIONS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let vertex = |[u, v]: [f32; 2]| {
        GroundVertex::new(Point::new(f64::from(u) - 0.5, 0.5 - f64::from(v), 0.0), [u, v])
    };
    let mesh = GroundMesh::new(
        [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]].map(vertex).into(),
        vec![0, 1, 2, 0, 2, 3],
    );
    let identity = TextureWindow { offset: [0.0; 2], scale: [1.0; 2] };
    let tile = Tile { key: TileKey { place: 0, part: 0 }, revision, size: [64, 64], since };
    let patch = PatchDraw {
        mesh: Arc::new(mesh),
        shift: 0.0,
        lifted: None,
        picture: (Arc::new(Picture::plain(Color::BLACK)), identity),
        shapes: Some((tile, identity)),
    };
    let view = View::new(
        Point::new(0.0, 0.0, 0.5),
        Vector::new(0.0, 0.0, -1.0),
        Vector::new(0.0, 1.0, 0.0),
        Angle::from_degrees(90.0),
        [side; 2],
    );
    (DrawList { patches: vec![patch], ..DrawList::new(view) }, revision)
}

fn arb_rectangles() -> impl Strategy<Value = Vec<([u32; 4], Color)>> {
    prop::collection::vec(
        ([0..40u32, 0..40u32, 1..24u32, 1..24u32], any::<[u8; 4]>().prop_map(Color::from)),
        1..6,
    )
}

fn max_difference(a: &Image, b: &Image) -> u8 {
    a.rgba().iter().zip(b.rgba()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Returns `rectangles` blended over black, as CSS does.
fn blend_reference(rectangles: &[([u32; 4], Color)]) -> Image {
    Image::from_fn(64, 64, |column, row| {
        let covering = rectangles.iter().filter(|([x, y, w, h], _)| {
            (*x..x + w).contains(&column) && (*y..y + h).contains(&row)
        });
        covering.fold(Color::BLACK, |backdrop, (_, source)| {
            backdrop.lerp(Color { a: 255, ..*source }, f32::from(source.a) / 255.0)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn each_z_index_blends_once_in_order(rectangles in arb_rectangles(), on_cpu: bool) {
        let image = lock_backend(on_cpu).draw_image(&create_list(64, None).0, &Rectangles(rectangles.clone(), 3)).unwrap();
        prop_assert!(max_difference(&image, &blend_reference(&rectangles)) <= 3);
    }

    #[test]
    fn cpu_rasterizer_matches_gpu(
        triangles in prop::collection::vec((prop::array::uniform3([0.0..64.0f32, 0.0..64.0f32]), any::<[u8; 4]>()), 1..12),
        is_opaque: bool,
    ) {
        let vertices = (2..).zip(&triangles).flat_map(|(index, &(positions, [r, g, b, a]))| {
            let color = Color::rgba(r, g, b, if is_opaque { 255 } else { a }).to_premultiplied();
            positions.map(|position| TileVertex { position, coat: if is_opaque { index } else { index / 2 }, color, uv: [0.0; 2] })
        });
        let painter = Triangles(vertices.collect());
        let [on_cpu, on_gpu] = [true, false].map(|on_cpu| lock_backend(on_cpu).draw_image(&create_list(64, None).0, &painter).unwrap());
        // A sample exactly on an edge may be covered by either rasteriser alone.
        let pixels = on_cpu.rgba().chunks(4).zip(on_gpu.rgba().chunks(4));
        prop_assert!(pixels.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2)).count() <= 8);
    }

    #[test]
    fn dirty_region_redraw_equals_full_redraw(rectangles in arb_rectangles(), on_cpu: bool) {
        let mut backend = lock_backend(on_cpu);
        let (before, revision) = create_list(64, None);
        backend.draw_image(&before, &Rectangles(rectangles[1..].to_vec(), 1)).unwrap();
        let [x, y, width, height] = rectangles[0].0;
        let (after, _) = create_list(64, Some((revision, Region { origin: [x, y], size: [width, height] })));
        let patched = backend.draw_image(&after, &Rectangles(rectangles.clone(), 1)).unwrap();
        prop_assert_eq!(&patched, &backend.draw_image(&create_list(64, None).0, &Rectangles(rectangles, 1)).unwrap());
    }
}

fn create_rectangles() -> Vec<([u32; 4], Color)> {
    vec![
        ([4, 4, 40, 30], Color::rgba(255, 255, 255, 128)),
        ([20, 20, 40, 40], Color::rgba(200, 40, 90, 77)),
    ]
}

/// Returns coincident patches, each with its own tile. Only the first is visible.
fn create_stacked_patches(tiles: impl IntoIterator<Item = (u64, [u32; 2])>) -> DrawList {
    let (mut list, _) = create_list(64, None);
    let first = list.patches.remove(0);
    let (tile, window) = first.shapes.unwrap();
    list.patches.extend(tiles.into_iter().map(|(tile_id, size)| {
        let tile =
            Tile { key: TileKey { place: tile_id, part: 0 }, revision: tile_id, size, ..tile };
        PatchDraw { shapes: Some((tile, window)), ..first.clone() }
    }));
    list
}

#[test]
fn tile_sampling_is_independent_of_atlas_slot_and_neighbors() {
    let mut list = create_list(200, None).0;
    let patch = &mut list.patches[0];
    let overscan = TextureWindow { offset: [-0.313, -0.217], scale: [1.61, 1.57] };
    let texels = Vec::from_iter((0..81).map(|value| [0, value * 3, 0, Picture::NEUTRAL_SHADE]));
    patch.picture = (Arc::new(Picture { size: [9, 9], texels }), overscan);
    patch.shapes.as_mut().unwrap().1 = overscan;
    let blue = Rectangles(vec![([0, 0, 30, 64], Color::rgba(0, 0, 255, 99))], 1);
    let red = Rectangles(vec![([0, 0, 256, 256], Color::rgb(255, 0, 0))], 1);
    let draw = |budget: usize, other_tile_count: u64, on_cpu: bool| {
        let mut backend = Backend::new(Gpu::headless().unwrap());
        backend.set_budget(budget);
        backend.set_cpu_rasterization(on_cpu);
        let tiles =
            (1..=other_tile_count).map(|tile_id| (tile_id, [32 + tile_id as u32 % 5 * 32, 96]));
        backend.draw_image(&create_stacked_patches(tiles), &red).unwrap();
        backend.draw_image(&list, &blue).unwrap()
    };
    let expected = draw(8 << 20, 0, true);
    assert!(expected.rgba().chunks(4).all(|pixel| pixel[0] == 0));
    assert_eq!((expected.pixel(0, 0).b, expected.pixel(199, 199).g), (99, 240));
    for (budget, other_tile_count, on_cpu) in [(256, 0, true), (256, 75, false), (512, 333, true)] {
        assert_eq!(
            draw(budget << 20, other_tile_count, on_cpu),
            expected,
            "{budget} {other_tile_count}"
        );
    }
}

#[test]
fn fragmented_atlas_stays_within_budget() {
    let (mut backend, painter) =
        (Backend::new(Gpu::headless().unwrap()), Rectangles(create_rectangles(), 1));
    let tile =
        |tile_id: u64| (tile_id, [7, 13].map(|factor| 32 + (tile_id * factor % 16) as u32 * 32));
    let mut draw = |budget: usize, retained_count: u64, new_ids: std::ops::Range<u64>| {
        let tiles = (0..retained_count).step_by(10).chain(new_ids).map(tile);
        backend.set_budget(budget << 20);
        backend.draw_and_wait(&create_stacked_patches(tiles), &painter).unwrap();
        assert!(backend.stats().resident_bytes <= budget << 20, "{:?}", backend.stats());
        backend.stats().tiles_drawn
    };
    // Every tenth tile stays in use, which pins its page.
    for first in (0..900).step_by(30) {
        assert_eq!(draw(128, first, first..first + 30), 30);
    }
    // With a smaller budget, fewer than half of the tiles are redrawn, and then none.
    let drawn = [(); 5].map(|()| draw(64, 900, 0..0));
    assert!((1..45).contains(&drawn.iter().sum::<usize>()) && drawn[3..] == [0, 0], "{drawn:?}");
}

#[test]
fn lost_device_is_replaced() {
    let mut backend = Backend::new(Gpu::headless().unwrap());
    let (list, painter) = (create_list(64, None).0, Rectangles(create_rectangles(), 1));
    let before = backend.draw_image(&list, &painter).unwrap();
    backend.gpu().device.destroy();
    assert_eq!(backend.draw_image(&list, &painter).unwrap(), before);
    assert_eq!(backend.stats().tiles_drawn, 1);
}

#[test]
fn small_device_limits_do_not_change_image() {
    let limits = wgpu::Limits {
        max_buffer_size: 1 << 18,
        max_texture_dimension_2d: 256,
        ..Default::default()
    };
    let (list, painter) = (create_list(600, None).0, Rectangles(create_rectangles(), 2000));
    let mut small = Backend::new(Gpu::with_limits(limits).unwrap());
    small.set_cpu_rasterization(false);
    let chunked = small.draw_image(&list, &painter).unwrap();
    assert!(small.stats().draw_calls > 10);
    let (tiles, facets, first_custom_id) = Default::default();
    let ids = draw_list::PickDrawList {
        terrain: list.clone(),
        tiles,
        triangles: facets,
        first_custom_id,
    };
    std::assert_matches!(small.draw_ids(&ids), Err(gpu_backend::GpuError::PickSize(256)));
    assert!(
        max_difference(&chunked, &BACKEND.lock().unwrap().draw_image(&list, &painter).unwrap())
            <= 1
    );
}

#[test]
fn srgb_and_unorm_targets_have_equal_bytes() {
    let mut backend = BACKEND.lock().unwrap();
    let gpu = backend.gpu().clone();
    for format in [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Rgba8UnormSrgb] {
        let target = gpu.create_target([64, 64], format);
        backend
            .draw(&create_list(64, None).0, &Rectangles(create_rectangles(), 1), &target, format)
            .unwrap();
        let image = gpu.read_texture(target.texture()).unwrap();
        assert_eq!(image.pixel(10, 10), Color::rgb(128, 128, 128));
        assert!(max_difference(&image, &blend_reference(&create_rectangles())) <= 1);
    }
}

#[test]
fn validation_error_is_returned() {
    let mut backend = Backend::new(Gpu::headless().unwrap());
    let target = backend.gpu().create_target([32, 32], wgpu::TextureFormat::Rgba8Unorm);
    assert!(
        backend
            .draw(
                &create_list(64, None).0,
                &Rectangles(create_rectangles(), 1),
                &target,
                wgpu::TextureFormat::Rgba8Unorm
            )
            .is_err()
    );
}
