//! Shared borders stay joined through edits.

use geo_math::{Rect, glam::DVec2};
use proptest::{collection::vec, prelude::*};
use shape_tess::*;

use crate::support::*;

const CELL_COUNT: usize = 9;
const TOLERANCE: f64 = 0.07;

/// Returns cell `index` of a 3 by 3 grid of cells 0.75 degrees wide whose south-west corner is at
/// longitude `west`. Sides are wavy, and shared with the neighbours vertex for vertex. Odd cells have
/// over 32 vertices, and are simplified; so are even ones unless `variant` is 0. From 2 on, `variant`
/// also moves one vertex into the cell.
fn create_cell(west: f64, index: usize, variant: usize) -> Shape {
    const STEP_COUNT: i32 = 8;
    let origin = [index % 3, index / 3].map(|cell| cell as i32 * STEP_COUNT);
    let to_point = |[x, y]: [i32; 2]| {
        let [x, y] = [origin[0] + x, origin[1] + y];
        let offset = |seed: i32| f64::from((x * x * seed + y * y * 5 + x * y) % 7) / 128.0;
        [west + f64::from(x) * 0.093_75 + offset(3), f64::from(y) * 0.093_75 + offset(11)]
    };
    let sides: [fn(i32) -> [i32; 2]; 4] = [
        |step| [step, 0],
        |step| [STEP_COUNT, step],
        |step| [STEP_COUNT - step, STEP_COUNT],
        |step| [0, STEP_COUNT - step],
    ];
    let mut ring =
        Vec::from_iter(sides.iter().flat_map(|side| (0..STEP_COUNT).map(side)).map(to_point));
    if variant >= 2 {
        ring[variant * 7 % 32] = to_point([STEP_COUNT / 2; 2]);
    }
    ring.rotate_left((index * 5 + variant * 3) % 32);
    // A repeated vertex gives the shape levels of detail.
    if index % 2 == 1 || variant > 0 {
        ring.insert(1, ring[0]);
    }
    Shape::polygon([ring]).unwrap()
}

fn insert_batch(shapes: &mut ShapeCollection, batch: &[Shape]) -> Vec<ShapeId> {
    shapes.insert_all(batch.len(), |index| (batch[index].view(), Style::default())).unwrap()
}

/// Asserts that exactly one triangle covers each point of a lattice inside the grid of cells.
#[track_caller]
fn assert_no_cracks(shapes: &ShapeCollection) {
    let clips = Vec::from_iter(shapes.ids().map(|id| clip(shapes, id, Rect::WORLD, TOLERANCE)));
    let triangles = Vec::from_iter(clips.iter().flat_map(Clipped::triangles));
    assert!(triangles.len() < CELL_COUNT * 30, "nothing is simplified");
    for step in 0..2000 {
        let fractions = (DVec2::new(0.754_877_666, 0.569_840_291) * f64::from(step + 1)).fract();
        let point = fractions * 1.9 + 0.2;
        assert_eq!(count_covering_triangles(triangles.iter().copied(), point), 1, "{point}");
    }
}

#[test]
fn single_inserts_and_separate_batches_leave_no_cracks() {
    for variant in [0, 1] {
        let cells = Vec::from_iter((0..CELL_COUNT).map(|index| create_cell(0.0, index, variant)));
        let mut shapes = ShapeCollection::new();
        cells.iter().for_each(|cell| _ = shapes.insert(cell, &Style::default()));
        assert_no_cracks(&shapes);
        for split in [1, 3, 7] {
            let mut shapes = ShapeCollection::new();
            insert_batch(&mut shapes, &cells[..split]);
            insert_batch(&mut shapes, &cells[split..]);
            assert_no_cracks(&shapes);
        }
    }
}

#[test]
fn replace_and_undo_leave_no_cracks() {
    let cells = Vec::from_iter((0..CELL_COUNT).map(|index| create_cell(0.0, index, 1)));
    let mut shapes = ShapeCollection::new();
    let ids = insert_batch(&mut shapes, &cells);
    for (index, &id) in ids.iter().enumerate() {
        shapes.replace(id, &create_cell(0.0, index, 0));
        assert_no_cracks(&shapes);
        shapes.replace(id, &create_cell(50.0, index, 1));
        shapes.replace(id, &cells[index]);
        assert_no_cracks(&shapes);
        let detached = shapes.detach(id).unwrap();
        shapes.reattach(&detached);
        assert_no_cracks(&shapes);
    }
}

#[test]
fn edit_reports_only_neighbors_whose_outline_changes() {
    let cells = Vec::from_iter((0..CELL_COUNT).map(|index| create_cell(0.0, index, 1)));
    let mut shapes = ShapeCollection::new();
    let ids = insert_batch(&mut shapes, &cells);
    let mut list_changed_ids = |shape: &Shape| {
        shapes.take_changes();
        shapes.replace(ids[4], shape);
        Vec::from_iter(shapes.take_changes().shapes.iter().map(|change| change.id))
    };
    assert_eq!(list_changed_ids(&cells[4]), [ids[4]]);
    let mut coordinates = cells[4].view().coordinates.to_vec();
    // This vertex is in the middle of the side that cell 1 shares.
    let vertex =
        coordinates.iter().position(|point| point[1] < 0.82 && (1.1..1.2).contains(&point[0]));
    coordinates[vertex.unwrap()][1] += 0.2;
    assert_eq!(list_changed_ids(&Shape::polygon([coordinates]).unwrap()), [ids[4], ids[1]]);
}

#[derive(Clone, Debug)]
enum Edit {
    /// Inserts the cell in this variant, or replaces it if it is there.
    Store(usize),
    Remove,
    SetVisible(bool),
    SetDragged(bool),
}

fn arbitrary_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        4 => (0..5usize).prop_map(Edit::Store),
        1 => Just(Edit::Remove),
        1 => any::<bool>().prop_map(Edit::SetVisible),
        1 => any::<bool>().prop_map(Edit::SetDragged),
    ]
}

proptest! {
    #![proptest_config(create_proptest_config(200))]

    #[test]
    fn edited_collection_simplifies_like_bulk_insert(
        west in prop_oneof![Just(0.0), Just(179.0)],
        initial_variants in vec(0..3usize, 0..=CELL_COUNT),
        edits in vec((0..CELL_COUNT, arbitrary_edit()), 0..16),
    ) {
        let mut shapes = ShapeCollection::new();
        let cells = initial_variants.iter().enumerate().map(|(index, &variant)| create_cell(west, index, variant));
        let mut ids = Vec::from_iter(insert_batch(&mut shapes, &Vec::from_iter(cells)).into_iter().map(Some));
        ids.resize(CELL_COUNT, None);
        let draw = |shapes: &ShapeCollection, id| {
            let Clipped { vertices, fill, outline, .. } = clip(shapes, id, Rect::WORLD, TOLERANCE);
            (vertices, fill, outline)
        };
        for (index, edit) in edits {
            // Fills the caches, which an edit must invalidate.
            shapes.ids().for_each(|id| _ = draw(&shapes, id));
            match (edit, ids[index]) {
                (Edit::Store(variant), None) => ids[index] = Some(shapes.insert(&create_cell(west, index, variant), &Style::default())),
                (Edit::Store(variant), Some(id)) => _ = shapes.replace(id, &create_cell(west, index, variant)),
                (Edit::Remove, Some(id)) => (_, ids[index]) = (shapes.remove(id), None),
                (Edit::SetVisible(is_visible), Some(id)) => _ = shapes.set_visible(id, is_visible),
                (Edit::SetDragged(is_dragged), Some(id)) => _ = shapes.set_dragged(id, is_dragged),
                (_, None) => {}
            }
        }
        let ids = Vec::from_iter(shapes.ids());
        for &id in &ids {
            shapes.set_visible(id, true);
            shapes.set_dragged(id, false);
        }
        let mut expected = ShapeCollection::new();
        let expected_ids = insert_batch(&mut expected, &Vec::from_iter(ids.iter().filter_map(|&id| shapes.shape(id))));
        for (id, expected_id) in ids.into_iter().zip(expected_ids) {
            prop_assert_eq!(draw(&shapes, id), draw(&expected, expected_id));
        }
    }
}
