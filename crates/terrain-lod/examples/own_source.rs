//! Implements a custom height source of procedural dunes, and selects its terrain patches for a low
//! camera.

use std::sync::Arc;

use terrain_lod::geo_math::glam::DVec2;
use terrain_lod::geo_math::{Angle, Ground, Point, Rect, Vector, View, World};
use terrain_lod::{Cancel, Grid, LoadError, Source, SourceError, Stack, Terrain};

struct Dunes;

impl Source<f32> for Dunes {
    fn resolution(&self, _: Rect) -> Option<f64> {
        Some(1e-4)
    }

    fn read(&self, grid: &Grid, heights: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        for (height, position) in heights.iter_mut().zip(grid.places()) {
            *height =
                (40.0 + 30.0 * (900.0 * position.y + (300.0 * position.x).sin()).sin()) as f32;
        }
        Ok(())
    }
}

fn main() -> Result<(), LoadError> {
    let mut terrain = Terrain::new(
        World::default(),
        Stack { heights: vec![Arc::new(Dunes)], ..Stack::default() },
    );
    let (eye, north, up) = (
        Point::new(6_378_437.0, 0.0, 0.0),
        Vector::new(-0.3, 0.0, 1.0),
        Vector::new(1.0, 0.0, 0.0),
    );
    let view = View::new(eye, north, up, Angle::from_degrees(45.0), [1280, 720]);
    terrain.settle(&[view])?;
    let triangle_count: usize =
        terrain.patches().iter().map(|patch| patch.mesh.indices.len() / 3).sum();
    println!("{} patches, {triangle_count} triangles", terrain.patches().len());
    println!("the centre pixel hits {:?}", terrain.hit(view.ray(DVec2::new(640.0, 360.0))));
    Ok(())
}
