//! Builds a draw list directly: one terrain quad with a triangle draped on it.

use std::sync::Arc;

use gpu_backend::draw_list::{
    Batch, DrawList, GroundMesh, GroundVertex, Painter, PatchDraw, Picture, Region, TextureWindow,
    Tile, TileKey, TileVertex,
};
use gpu_backend::geo_math::{Angle, Color, Point, Vector, View};
use gpu_backend::{Backend, Gpu, GpuError};

struct Triangle;

impl Painter for Triangle {
    fn paint(&self, _: &Tile, _: Region) -> Vec<Batch> {
        let vertex = |position| TileVertex { position, coat: 1, color: [255; 4], uv: [0.0; 2] };
        let vertices = [[32.0, 4.0], [60.0, 60.0], [4.0, 60.0]].map(vertex).into();
        vec![Batch { vertices, indices: vec![0, 1, 2], ..Batch::default() }]
    }
}

fn main() -> Result<(), GpuError> {
    let uvs = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
    let vertices = uvs.map(|[u, v]| {
        GroundVertex::new(Point::new(f64::from(u) - 0.5, 0.5 - f64::from(v), 0.0), [u, v])
    });
    let identity = TextureWindow { offset: [0.0; 2], scale: [1.0; 2] };
    let patch = PatchDraw {
        mesh: Arc::new(GroundMesh::new(vertices.into(), vec![0, 1, 2, 0, 2, 3])),
        shift: 0.0,
        lifted: None,
        picture: (Arc::new(Picture::plain(Color::BLACK)), identity),
        shapes: Some((
            Tile { key: TileKey { place: 0, part: 0 }, revision: 0, size: [64, 64], since: None },
            identity,
        )),
    };
    let (down, north) = (Vector::new(0.0, 0.0, -1.0), Vector::new(0.0, 1.0, 0.0));
    let view =
        View::new(Point::new(0.0, 0.0, 0.5), down, north, Angle::from_degrees(90.0), [24, 24]);
    let image = Backend::new(Gpu::headless()?)
        .draw_image(&DrawList { patches: vec![patch], ..DrawList::new(view) }, &Triangle)?;
    for y in 0..24 {
        println!(
            "{}",
            String::from_iter((0..24).map(|x| if image.pixel(x, y).r > 127 { "##" } else { ". " }))
        );
    }
    Ok(())
}
