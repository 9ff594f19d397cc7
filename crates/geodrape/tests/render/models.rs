//! Models that stand on the globe.

use std::sync::Arc;

use geodrape::draw::Material;
use geodrape::scene::{Anchor, Geometry, Node};
use geodrape::{Location, Pace, World};

use crate::fixture::*;

#[test]
fn horizon_culling_of_models_preserves_image() {
    let views = [
        (None, camera(0.0, 0.0, 2e7), 5e5),
        (None, camera(0.0, 0.0, 3e5).with_tilt(80.0), 1e5),
        (Some(WavyTerrain(-9000.0, 3e6)), camera(0.0, 0.0, 3e5).with_tilt(85.0), 2e4),
    ];
    for (hills, view, side) in views {
        let mut fixture = Fixture::on(World::default(), hills, view, SIZE);
        let (block, material) = (Geometry::cuboid(side, side, side), Arc::new(Material::default()));
        for index in 0..1000 {
            let [x, y] = [0.754_877_666, 0.569_840_291].map(|by| (f64::from(index) * by).fract());
            let span = f64::max(side / 6e3, 25.0);
            let place = Location::clamped((x - 0.5) * 4.0 * span, y * (2.0 * span).min(70.0));
            let node = Node::default().with_shape(block.clone(), material.clone());
            fixture.map.scene_mut().add(None, node.with_anchor(Anchor::on_ground(place))).unwrap();
        }
        let (image, drawn) = (fixture.draw(), fixture.stats.model_triangles);
        let mut list = fixture.map.frame(&fixture.view, Pace::Still).unwrap().list.clone();
        list.models.clear();
        fixture.map.scene().draw(&mut list, fixture.map.world());
        let mut renderer = renderer();
        assert_eq!(difference(&renderer.render_models(&list).unwrap(), &image), 0, "{side}");
        let all = renderer.stats().model_triangles;
        assert!(sum_coverage(&image) > 500.0 && drawn < all * 9 / 10, "{side}: {drawn} of {all}");
    }
}
