//! Prints the number of selected tiles as the camera descends to the North Pole.

use tile_cache::Selection;
use tile_cache::geo_math::{Angle, Ellipsoid, Point, Vector, View, World};

fn main() {
    let earth = Ellipsoid::WGS84;
    for height in [1e7, 1e5, 1e3, 10.0] {
        let eye = Point::new(0.0, 0.0, earth.polar_radius().0 + height);
        let (down, up) = (Vector::new(0.0, 0.0, -1.0), Vector::new(1.0, 0.0, 0.0));
        let view = View::new(eye, down, up, Angle::from_degrees(45.0), [1280, 720]);
        let tiles = Selection::new(&[view], &World::default()).run(&mut World::default());
        println!("{height:>10} m: {} tiles", tiles.len());
    }
}
