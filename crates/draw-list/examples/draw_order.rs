//! Prints the draw order of an opaque mesh and three translucent instances: the opaque mesh first,
//! then the translucent instances from back to front.

use std::sync::Arc;

use draw_list::geo_math::glam::{DAffine3, DVec3};
use draw_list::geo_math::{Angle, Color, Point, Vector, View};
use draw_list::{Material, ModelDraw, ModelMesh, ModelOrder, ModelVertex, Topology};

fn main() -> Result<(), &'static str> {
    let vertices = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(ModelVertex::at);
    let mesh = ModelMesh::new(Topology::Triangles, vertices.into(), vec![0, 1, 2]);
    let mesh = Arc::new(mesh.ok_or("vertex index out of range")?);
    let create_draw = |color, depths: &[f64]| ModelDraw {
        mesh: Arc::clone(&mesh),
        material: Arc::new(Material::unlit(color)),
        lighting: Arc::default(),
        instances: Arc::new(
            depths.iter().map(|depth| DAffine3::from_translation(DVec3::NEG_Z * depth)).collect(),
        ),
    };
    let models = [
        create_draw(Color::WHITE.faded(0.3), &[2.0, 8.0, 5.0]),
        create_draw(Color::BLACK, &[10.0]),
    ];

    let (forward, up) = (Vector::new(0.0, 0.0, -1.0), Vector::new(0.0, 1.0, 0.0));
    let view =
        View::new(Point::new(0.0, 0.0, 0.0), forward, up, Angle::from_degrees(45.0), [640, 480]);
    for run in ModelOrder::default().runs(&models, &view) {
        println!(
            "{}: instances {:?}",
            ["translucent", "opaque"][run.draw],
            Vec::from_iter(run.instances())
        );
    }
    Ok(())
}
