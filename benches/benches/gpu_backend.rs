//! Whole frames of a synthetic draw list: 40 patches that fill 1280x720.

use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use draw_list::{
    Batch, DrawList, GroundMesh, GroundVertex, Painter, PatchDraw, Picture, Region, TextureWindow,
    Tile, TileKey, TileVertex,
};
use geo_math::{Angle, Color, Point, Vector, View};
use gpu_backend::{Backend, Gpu};

/// Paints 1,000 small triangles with the given alpha in every tile.
struct RandomTriangles(u8);

impl Painter for RandomTriangles {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        let (mut random, color) = (benches::random_numbers(), [self.0; 4]);
        let vertices = (1..=1000).flat_map(|z_index| {
            let [x, y] = [random(), random()].map(|fraction| fraction as f32 * 160.0);
            [[x, y], [x + 7.0, y + 1.0], [x + 2.0, y + 6.0]].map(|position| TileVertex {
                position,
                coat: z_index,
                color,
                uv: [0.0; 2],
            })
        });
        vec![Batch {
            vertices: vertices.collect(),
            indices: (0..3000).collect(),
            ..Batch::default()
        }]
    }
}

fn create_draw_list() -> DrawList {
    let full_window = TextureWindow { offset: [0.0; 2], scale: [1.0; 2] };
    let patch = |index: u32| {
        let vertex = |[u, v]: [f32; 2]| {
            let (x, y) = (f64::from(index % 8) + f64::from(u), f64::from(index / 8) + f64::from(v));
            GroundVertex::new(Point::new(x * 160.0 - 640.0, 360.0 - y * 144.0, 0.0), [u, v])
        };
        let mesh = GroundMesh::new(
            [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]].map(vertex).into(),
            vec![0, 1, 2, 0, 2, 3],
        );
        let tile = Tile {
            key: TileKey { place: index.into(), part: 0 },
            revision: 0,
            size: [160; 2],
            since: None,
        };
        PatchDraw {
            mesh: Arc::new(mesh),
            shift: 0.0,
            lifted: None,
            picture: (Arc::new(Picture::plain(Color::BLACK)), full_window),
            shapes: Some((tile, full_window)),
        }
    };
    let (down, north) = (Vector::new(0.0, 0.0, -1.0), Vector::new(0.0, 1.0, 0.0));
    let view =
        View::new(Point::new(0.0, 0.0, 360.0), down, north, Angle::from_degrees(90.0), [1280, 720]);
    DrawList { patches: (0..40).map(patch).collect(), ..DrawList::new(view) }
}

fn bench_frames(criterion: &mut Criterion) {
    let mut backend = Backend::new(Gpu::headless().expect("a graphics adapter"));
    backend.set_antialiasing(false);
    let mut list = create_draw_list();
    for (name, stale_count, alpha) in [
        ("cached", 0, 255),
        ("10 opaque tiles redrawn", 10, 255),
        ("10 translucent tiles redrawn", 10, 128),
    ] {
        criterion.bench_function(&format!("frame/{name}"), |bencher| {
            bencher.iter(|| {
                list.patches
                    .iter_mut()
                    .take(stale_count)
                    .filter_map(|patch| patch.shapes.as_mut())
                    .for_each(|(tile, _)| tile.revision += 1);
                backend.draw_and_wait(&list, &RandomTriangles(alpha)).expect("the frame is valid");
            })
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_frames);
criterion_main!(stage);
