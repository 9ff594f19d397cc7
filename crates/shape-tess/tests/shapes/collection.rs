//! Collection edits and the change log.

use geo_math::{Color, Meters, Rect, Sector, glam::DVec2};
use proptest::{collection::vec, prelude::*, sample::Index};
use shape_tess::*;

use crate::support::*;

fn style(width: u8) -> Style {
    Style::stroked(Stroke::new(Color::WHITE, Width::Pixels(width.into())))
}

fn parcel(lon: f64, lat: f64) -> Shape {
    Shape::polygon([box_ring(lon, lat, lon + 0.01, lat + 0.01)]).unwrap()
}

fn shapes() -> impl Strategy<Value = Shape> {
    (175.0..185.0, -5.0..5.0, 0..6, 3..50usize).prop_map(|(lon, lat, kind, count)| {
        let ring = |radius| create_noisy_ring(DVec2::new(lon, lat), radius, count);
        match kind {
            0 => Shape::points(ring(0.3)),
            1 => Shape::polyline(ring(0.3)).unwrap().with_heights(vec![lat; count]),
            2 => Shape::circle(at(lon, lat), Meters(5e4)),
            3 => Shape::polygon([ring(2.0), ring(0.5)]),
            _ => Shape::polygon([ring(0.1)]),
        }
        .unwrap()
    })
}

#[derive(Clone, Debug)]
enum Edit {
    Insert(Shape, u8),
    Replace(Shape),
    Restyle(u8),
    Show(bool),
    Raise,
    Lower,
    Remove,
}

fn edits() -> impl Strategy<Value = Edit> {
    prop_oneof![
        4 => (shapes(), 1..9u8).prop_map(|(shape, width)| Edit::Insert(shape, width)),
        2 => shapes().prop_map(Edit::Replace),
        1 => (1..9u8).prop_map(Edit::Restyle),
        1 => any::<bool>().prop_map(Edit::Show),
        1 => prop_oneof![Just(Edit::Raise), Just(Edit::Lower)],
        2 => Just(Edit::Remove),
    ]
}

fn drawn(shapes: &ShapeCollection, rect: Rect) -> Vec<impl PartialEq + use<>> {
    let mut ids = Vec::new();
    shapes.query_rect(rect, &mut ids);
    let draw = |id| {
        let Clipped { vertices, fill, outline, runs, points, .. } = clip(shapes, id, rect, 0.01);
        (shapes.shape(id), shapes.style(id).cloned(), vertices, fill, outline, runs, points)
    };
    ids.into_iter().map(draw).collect()
}

proptest! {
    #![proptest_config(create_proptest_config(24))]

    #[test]
    fn edit_sequence_matches_rebuilt_collection(edits in vec((edits(), any::<Index>()), 0..500)) {
        let (mut shapes, mut stack) = (ShapeCollection::new(), Vec::<(ShapeId, Shape, u8, bool)>::new());
        let windows = [Rect::new(170.0, -9.0, 180.0, 9.0), Rect::new(-180.0, 0.0, -178.0, 2.0)];
        for (step, (edit, index)) in edits.into_iter().enumerate() {
            let at = index.index(stack.len().max(1));
            match (edit, stack.get_mut(at)) {
                (Edit::Insert(shape, width), _) => stack.push((shapes.insert(&shape, &style(width)), shape, width, true)),
                (_, None) => {}
                (Edit::Replace(shape), Some(entry)) => (_, entry.1) = (shapes.replace(entry.0, &shape), shape),
                (Edit::Restyle(width), Some(entry)) => (_, entry.2) = (shapes.restyle(entry.0, &style(width)), width),
                (Edit::Show(visible), Some(entry)) => (_, entry.3) = (shapes.set_visible(entry.0, visible), visible),
                (Edit::Raise, Some(entry)) => (_, ()) = (shapes.bring_to_front(entry.0), stack[at..].rotate_left(1)),
                (Edit::Lower, Some(entry)) => (_, ()) = (shapes.send_to_back(entry.0), stack[..=at].rotate_right(1)),
                (Edit::Remove, _) => prop_assert!(shapes.remove(stack.remove(at).0)),
            }
            if step % 100 == 0 {
                drawn(&shapes, windows[1]);
            }
        }
        let mut fresh = ShapeCollection::new();
        for (id, shape, width, visible) in &stack {
            prop_assert_eq!(shapes.shape(*id), Some(shape.clone()));
            let id = fresh.insert(shape, &style(*width));
            fresh.set_visible(id, *visible);
        }
        prop_assert_eq!((shapes.len(), shapes.reach()), (fresh.len(), fresh.reach()));
        for window in windows {
            prop_assert!(drawn(&shapes, window) == drawn(&fresh, window));
        }
    }

    #[test]
    fn index_query_matches_linear_scan(
        boxes in vec((-180.0..180.0, -80.0..80.0, -5.0..1.0), 0..1500),
        windows in vec((locations(), 0.1..100.0), 8),
    ) {
        let shape = |&(lon, lat, power): &(f64, f64, f64)| {
            Shape::polyline([[lon, lat], [lon + 10f64.powf(power + 1.0), lat + 10f64.powf(power)]]).unwrap()
        };
        let (all, style, mut shapes): (Vec<_>, _, _) = (boxes.iter().map(shape).collect(), style(1), ShapeCollection::new());
        for half in all.chunks(all.len() / 2 + 1) {
            let ids = shapes.insert_all(half.len(), |index| (half[index].view(), &style)).unwrap();
            ids.iter().step_by(3).for_each(|&id| assert!(shapes.remove(id)));
        }
        let mut found = Vec::new();
        for window in windows.into_iter().map(|(center, size)| window_at(center.degrees(), size)) {
            let meets = |id: &ShapeId| shapes.bounds(*id).unwrap().rects().any(|rect| rect.intersects(window));
            let mut scanned: Vec<_> = shapes.ids().filter(meets).collect();
            scanned.sort_by_key(|&id| shapes.order(id));
            shapes.query_rect(window, &mut found);
            prop_assert_eq!(&found, &scanned);
        }
    }
}

#[test]
fn edit_logs_only_edited_shape_and_range() {
    let mut shapes = ShapeCollection::new();
    let ids: Vec<_> =
        (0..10).map(|step| shapes.insert(&parcel(f64::from(step), 0.0), &style(1))).collect();
    assert!(shapes.take_changes().everything);
    assert!(shapes.take_changes().is_empty());

    let old = shapes.bounds(ids[3]);
    shapes.replace(ids[3], &parcel(50.0, 1.0));
    shapes.replace(ids[3], &parcel(60.0, 1.0));
    let changes = shapes.take_changes();
    assert_eq!(changes.shapes, [Change { id: ids[3], old, new: shapes.bounds(ids[3]) }]);
    assert_eq!(changes.coordinates, vec![12..16; 1]);
    let local: Vec<_> = shapes
        .local_coordinates(shapes.ranges(ids[3]).unwrap().coordinates, at(60.0, 1.0))
        .collect();
    assert_eq!(local[2].to_array(), [0.01, 0.01]);

    shapes.set_visible(ids[4], false);
    let changes = shapes.take_changes();
    assert_eq!(changes.shapes, [Change { id: ids[4], old: shapes.bounds(ids[4]), new: None }]);
    assert!(changes.coordinates.is_empty());
}

#[test]
fn change_log_cursors_are_independent() {
    let (mut shapes, first) = create_collection(&parcel(1.0, 1.0), Tessellator::Auto);
    let (start, first_bounds) = (shapes.revision(), shapes.bounds(first));
    let second = shapes.insert(&parcel(2.0, 1.0), &style(1));
    let after_insert = shapes.revision();
    shapes.take_changes();
    shapes.remove(first);

    let removal = Change { id: first, old: first_bounds, new: None };
    let insertion = Change { id: second, old: None, new: shapes.bounds(second) };
    assert_eq!(shapes.changes_since(start).shapes, [insertion, removal]);
    assert_eq!(shapes.changes_since(after_insert).shapes, [removal]);
    assert!(shapes.changes_since(shapes.revision()).is_empty());
    assert!(shapes.clone().changes_since(shapes.revision()).everything);
}

#[test]
fn cursor_older_than_change_log_reports_everything() {
    let (mut shapes, id) = create_collection(&parcel(1.0, 1.0), Tessellator::Auto);
    let stale = shapes.revision();
    for step in 0..40_000 {
        shapes.set_highlighted(id, step % 2 == 0);
    }
    let recent = shapes.revision();
    shapes.set_visible(id, false);
    assert!(shapes.changes_since(stale).everything);
    assert_eq!(shapes.changes_since(recent).shapes.len(), 1);
}

#[test]
fn hidden_dragged_and_detached_states_are_independent() {
    let (mut shapes, id) = create_collection(&parcel(1.0, 1.0), Tessellator::Auto);
    let read_state = |shapes: &ShapeCollection| {
        (shapes.get(id).is_some(), shapes.is_visible(id), shapes.has_shapes_in(Rect::WORLD))
    };
    shapes.set_dragged(id, true);
    assert_eq!(read_state(&shapes), (true, true, false));
    shapes.set_visible(id, false);
    shapes.set_dragged(id, false);
    assert_eq!(read_state(&shapes), (true, false, false));

    shapes.set_order(id, 7);
    shapes.set_extrusion(id, Some(shape_tess::Extrusion::ToGround));
    let detached = shapes.detach(id).unwrap();
    assert_eq!((read_state(&shapes), shapes.extrusion(id)), ((false, false, false), None));
    assert_ne!(shapes.insert(&Shape::points([[0.0; 2]; 0]).unwrap(), &style(1)), id);
    assert!(!ShapeCollection::new().reattach(&detached));
    assert!(shapes.reattach(&detached) && !shapes.reattach(&detached));
    assert_eq!(read_state(&shapes), (true, false, false));
    assert_eq!((shapes.shape(id), shapes.order(id)), (Some(parcel(1.0, 1.0)), Some(7)));
    assert_eq!(shapes.extrusion(id), Some(shape_tess::Extrusion::ToGround));
}

#[test]
fn freed_blocks_are_merged_and_reused() {
    let mut shapes = ShapeCollection::new();
    let ids: Vec<_> =
        (0..10).map(|step| shapes.insert(&parcel(f64::from(step), 0.0), &style(step))).collect();
    assert!([2, 4, 3].into_iter().all(|index| shapes.remove(ids[index])));
    let id = shapes
        .insert(&Shape::polygon([create_noisy_ring(DVec2::ZERO, 0.1, 12)]).unwrap(), &style(99));
    assert_eq!(shapes.ranges(id).unwrap().coordinates, 8..20);
    assert_eq!((shapes.coordinates()[1].len(), shapes.styles().len()), (40, 10));
    assert!(
        !shapes.remove(ids[3])
            && !shapes.restyle(ids[3], &style(1))
            && shapes.get(ids[3]).is_none()
    );
}

#[test]
fn restyle_and_repeated_clip_reuse_cached_meshes() {
    let (mut shapes, id) = create_collection(
        &Shape::polygon([create_noisy_ring(DVec2::ZERO, 20.0, 5000)]).unwrap(),
        Tessellator::Auto,
    );
    let look = |shapes: &ShapeCollection| {
        for tolerance in [0.1, 0.01, 0.001] {
            assert!(
                !clip(shapes, id, window_at(DVec2::new(20.0, 0.0), 30.0), tolerance)
                    .fill
                    .is_empty()
            );
        }
        shapes.triangulation_count()
    };
    let made = look(&shapes);
    shapes.restyle(id, &style(2).with_highlight(style(8)));
    shapes.set_highlighted(id, true);
    shapes.set_visible(id, false);
    shapes.set_visible(id, true);
    assert!(made > 0 && look(&shapes) == made);
    assert_eq!((shapes.style(id), shapes.reach().0), (Some(&style(8)), 4.0));
}

#[test]
fn failed_bulk_insert_leaves_collection_unchanged() {
    let (mut shapes, _) = create_collection(&parcel(1.0, 1.0), Tessellator::Auto);
    shapes.take_changes();
    let (good, bad, style) =
        (box_ring(0.0, 0.0, 1.0, 1.0), box_ring(0.0, 0.0, 1.0, 91.0), style(30));
    let view = |index| ShapeView {
        coordinates: if index % 700 == 699 { &bad } else { &good },
        ..ShapeView::default()
    };
    let error = shapes.insert_all(2000, |index| (view(index), &style)).unwrap_err();
    assert_eq!(
        error,
        BulkError {
            index: 699,
            source: ShapeError::LatitudeOutOfRange { ring: 0, vertex: 2, latitude: 91.0 }
        }
    );
    assert_eq!((shapes.len(), shapes.coordinates()[1].len(), shapes.reach().0), (1, 4, 0.0));
    assert!(shapes.take_changes().is_empty());
}

#[test]
fn offset_slices_round_trip() {
    let coordinates = [
        box_ring(0.0, 0.0, 1.0, 1.0),
        box_ring(170.1, 0.0, -170.3, 9.0),
        box_ring(175.0, 1.0, 176.0, 2.0),
        box_ring(5.0, 5.0, 6.0, 6.0),
    ]
    .concat();
    let (rings, parts, heights) = ([0, 4, 8, 12, 16], [0, 1, 3, 4], [7.5; 12]);
    let view = ShapeView {
        coordinates: &coordinates[4..],
        heights: &heights,
        rings: &rings[1..],
        parts: &parts[1..],
        rules: GEOJSON,
        ..ShapeView::default()
    };
    let (mut shapes, style) = (ShapeCollection::new(), style(1));
    let id = shapes.insert_all(1, |_| (view, &style)).unwrap()[0];
    assert_eq!(
        shapes.get(id),
        Some(ShapeView { rings: &[0, 4, 8, 12], parts: &[0, 2, 3], ..view })
    );
    assert!(shapes.contains(id, at(180.0, 5.0)) && !shapes.contains(id, at(175.5, 1.5)));
    let extent = shapes.extent();
    assert!(
        extent.intersects(Sector::from_degrees(90.0, 0.0, 91.0, 1.0).unwrap())
            && !extent.contains(at(-90.0, 5.0))
    );
}

#[test]
fn rect_query_handles_antimeridian_and_empty_rect() {
    let beyond = [
        parcel(-179.5, 0.5),
        Shape::points([at(-179.5, 0.5)]).unwrap(),
        Shape::circle(at(-179.5, 0.5), Meters(1e3)).unwrap(),
    ];
    for shape in beyond {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        assert!(shapes.intersects(id, Rect::new(179.0, 0.0, 181.0, 1.0)), "{shape:?}");
        assert!(!shapes.intersects(id, Rect::new(179.0, 0.0, 180.2, 1.0)), "{shape:?}");
    }
    let (shapes, id) = create_collection(&parcel(-0.005, -0.005), Tessellator::Auto);
    assert!(shapes.intersects(id, Rect::new(-1e-3, -1e-3, 1e-3, 1e-3)));
    assert!(!shapes.intersects(id, Rect::EMPTY));
}

#[test]
fn shared_coordinates_are_neither_copied_nor_modified() {
    let square = |west: f64| [[west, 0.0], [west + 0.5, 0.0], [west + 0.5, 0.5], [west, 0.5]];
    let shared = std::sync::Arc::new([square(0.0), square(1.0)].concat());
    let (mut shapes, apart) = (ShapeCollection::over(shared.clone()), square(2.0));
    let rings = [&shared[4..], &apart[..], &shared[..4], &shared[4..]];
    let view = |coordinates| ShapeView { coordinates, ..ShapeView::default() };
    let ids = shapes.insert_all(4, |index| (view(rings[index]), style(0))).unwrap();
    let ranges = |shapes: &ShapeCollection| {
        Vec::from_iter(ids.iter().filter_map(|&id| Some(shapes.ranges(id)?.coordinates)))
    };
    assert_eq!(ranges(&shapes), [4..8, 8..12, 0..4, 4..8]);
    assert!(std::ptr::eq(shapes.coordinates()[0], &shared[..]));
    assert_eq!(shapes.coordinates()[1], apart);

    shapes.replace(ids[0], &parcel(50.0, 1.0));
    shapes.remove(ids[2]);
    let added = shapes.insert(&parcel(60.0, 1.0), &style(1));
    assert_eq!(ranges(&shapes), [12..16, 8..12, 4..8]);
    assert_eq!(shapes.get(ids[3]).unwrap().coordinates, square(1.0));
    for (id, lon, lat) in
        [(ids[0], 50.0, 1.0), (ids[1], 2.0, 0.0), (ids[3], 1.0, 0.0), (added, 60.0, 1.0)]
    {
        let mut clipped = shape_tess::Clipped::default();
        shapes.clip(id, &shape_tess::Window::new(Rect::WORLD, 1e-4), &mut clipped);
        assert_eq!(clipped.triangles().count(), 2);
        assert!(shapes.contains(id, at(lon + 0.005, lat + 0.005)));
        let range = shapes.ranges(id).unwrap().coordinates;
        assert_eq!(shapes.local_coordinates(range, at(lon, lat)).next().unwrap().length(), 0.0);
    }
}
