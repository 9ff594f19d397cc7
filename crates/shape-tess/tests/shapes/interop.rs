//! Conversions to and from other crates' types.

use shape_tess::Shape;

#[cfg(feature = "geo-traits")]
#[test]
fn geo_types_round_trip() {
    use geo_traits::to_geo::ToGeoGeometry;
    use geo_types::{Geometry, GeometryCollection, wkt};

    let members: Vec<Geometry> = vec![
        wkt!(MULTIPOINT(1.0 2.0, 3.0 4.0)).into(),
        wkt!(MULTILINESTRING((170.0 0.0, -170.0 5.0), (1.0 1.0, 2.0 2.0, 3.0 1.0))).into(),
        wkt!(MULTIPOLYGON(
            ((0.0 0.0, 9.0 0.0, 0.0 9.0, 0.0 0.0), (1.0 1.0, 3.0 1.0, 1.0 3.0, 1.0 1.0)),
            ((20.0 0.0, 21.0 0.0, 20.0 1.0, 20.0 0.0))
        ))
        .into(),
    ];
    let shapes = Shape::from_geometry(&GeometryCollection(members.clone())).unwrap();
    let back: Vec<_> =
        shapes.iter().map(|shape| shape.view().as_geometry().unwrap().to_geometry()).collect();
    assert_eq!(back, members);
    assert_eq!(
        [1.5, 4.0].map(|both| shapes[2].contains(crate::support::at(both, both))),
        [false, true]
    );
}

#[cfg(feature = "mint")]
#[test]
fn mint_points_round_trip() {
    let line = [mint::Point2 { x: 1.0, y: 2.0 }, mint::Point2 { x: 1.5, y: 2.5 }];
    let (shapes, id) = crate::support::create_collection(
        &Shape::polyline(line).unwrap(),
        shape_tess::Tessellator::Auto,
    );
    let clipped = crate::support::clip(&shapes, id, geo_math::Rect::WORLD, 0.1);
    assert_eq!(clipped.vertices.into_iter().map(mint::Point2::from).collect::<Vec<_>>(), line);
}
