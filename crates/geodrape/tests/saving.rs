//! A saved file holds the committed state of its layer, whatever the editor is doing.

use std::path::PathBuf;

use geodrape::globe::{Button, Tool};
use geodrape::math::glam::DVec2;
use geodrape::{
    Controls, Input, LayerId, Location, LookAt, Map, Meters, Pace, Shape, ShapeId, Stack, Style,
    World,
};
use proptest::prelude::*;
use serde_json::{Value, json};

const INITIAL_SHAPE_COUNT: usize = 3;

#[derive(Clone, Debug)]
enum Action {
    /// Selects a shape, presses on it and moves the pointer by an offset in pixels.
    StartDrag(usize, [i8; 2]),
    Release,
    Cancel,
    Delete(usize),
    Undo,
    Redo,
    SetVisible(usize, bool),
    InsertDirectly(i8),
    ReplaceDirectly(usize, i8),
    RemoveDirectly(usize),
    Save,
}

fn arb_action() -> impl Strategy<Value = Action> {
    let index = || 0..8usize;
    prop_oneof![
        4 => (index(), [10..40i8, -40..40i8]).prop_map(|(index, offset)| Action::StartDrag(index, offset)),
        3 => Just(Action::Release),
        1 => Just(Action::Cancel),
        1 => index().prop_map(Action::Delete),
        2 => Just(Action::Undo),
        2 => Just(Action::Redo),
        1 => (index(), any::<bool>()).prop_map(|(index, is_visible)| Action::SetVisible(index, is_visible)),
        1 => any::<i8>().prop_map(Action::InsertDirectly),
        1 => (index(), any::<i8>()).prop_map(|(index, offset)| Action::ReplaceDirectly(index, offset)),
        1 => index().prop_map(Action::RemoveDirectly),
        4 => Just(Action::Save),
    ]
}

type Ring = Vec<[f64; 2]>;

fn create_ring(longitude: f64) -> Ring {
    [[0.0, 0.0], [0.3, 0.0], [0.3, 0.3], [0.0, 0.3], [0.0, 0.0]]
        .map(|[x, y]| [x + longitude, y])
        .into()
}

/// The committed geometry of each shape, kept apart from the editor's own bookkeeping.
#[derive(Default)]
struct Model {
    /// `None` for a removed shape.
    rings: Vec<Option<Ring>>,
    undo_stack: Vec<(usize, Option<Ring>)>,
    redo_stack: Vec<(usize, Option<Ring>)>,
}

impl Model {
    fn commit(&mut self, index: usize, ring: Option<Ring>) {
        self.undo_stack.push((index, std::mem::replace(&mut self.rings[index], ring)));
        self.redo_stack.clear();
    }

    fn undo(&mut self) {
        if let Some((index, ring)) = self.undo_stack.pop() {
            self.redo_stack.push((index, std::mem::replace(&mut self.rings[index], ring)));
        }
    }

    fn redo(&mut self) {
        std::mem::swap(&mut self.undo_stack, &mut self.redo_stack);
        self.undo();
        std::mem::swap(&mut self.undo_stack, &mut self.redo_stack);
    }

    fn list_features(&self) -> Vec<Value> {
        let rings = self.rings.iter().enumerate();
        let features = rings.filter_map(|(index, ring)| {
            let name = (index < INITIAL_SHAPE_COUNT).then_some(index);
            Some(json!([name, [ring.as_ref()?]]))
        });
        features.collect()
    }
}

struct Fixture {
    _directory: tempfile::TempDir,
    path: PathBuf,
    map: Map,
    controls: Controls,
    layer: LayerId,
    ids: Vec<ShapeId>,
    model: Model,
    dragged_index: Option<usize>,
    drag_count: usize,
}

impl Fixture {
    fn new() -> Self {
        let rings =
            Vec::from_iter((0..INITIAL_SHAPE_COUNT).map(|index| create_ring(index as f64 - 1.0)));
        let features = Vec::from_iter(rings.iter().enumerate().map(|(index, ring)| {
            let geometry = json!({"type": "Polygon", "coordinates": [ring]});
            json!({"type": "Feature", "properties": {"name": index}, "geometry": geometry})
        }));
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("shapes.geojson");
        std::fs::write(
            &path,
            json!({"type": "FeatureCollection", "features": features}).to_string(),
        )
        .unwrap();

        let mut map = Map::new(World::default(), Stack::default());
        map.open(path.to_str().unwrap()).unwrap();
        let layer = map.layers().ids()[0];
        let feature_map = &map.vector_file(layer).unwrap().features;
        let ids =
            (0..INITIAL_SHAPE_COUNT).map(|feature| feature_map.shapes_of(feature)[0]).collect();
        let mut controls = Controls::new(LookAt::new(Location::default(), Meters(6e5)));
        controls.navigator.set_image([1000, 800], 1.0);
        let model = Model { rings: rings.into_iter().map(Some).collect(), ..Model::default() };
        Self {
            _directory: directory,
            path,
            map,
            controls,
            layer,
            ids,
            model,
            dragged_index: None,
            drag_count: 0,
        }
    }

    fn send(&mut self, input: Input) {
        self.controls.handle(&mut self.map, input);
        let view = self.controls.advance(&mut self.map, 0.0);
        self.map.frame(&view, Pace::Moving).unwrap();
    }

    /// Sends `input`, which abandons any drag, and then releases the button.
    fn interrupt_drag(&mut self, input: Input) {
        self.send(input);
        if self.dragged_index.take().is_some() {
            self.send(Input::Released);
        }
    }

    /// Maps `index` onto a shape that exists and is not being dragged.
    fn find_shape(&self, index: usize) -> Option<(usize, ShapeId)> {
        let index = index % self.ids.len();
        (self.model.rings[index].is_some() && self.dragged_index != Some(index))
            .then(|| (index, self.ids[index]))
    }

    fn start_drag(&mut self, index: usize, offset: DVec2) -> Option<()> {
        let (index, id) = self.find_shape(index).filter(|_| self.dragged_index.is_none())?;
        let shapes = self.map.layers()[self.layer].shapes();
        let center = shapes.bounds(id).filter(|_| shapes.is_visible(id))?.center();
        let view = self.controls.navigator.view(self.map.terrain());
        let pixel = view.project(self.map.world().to_cartesian(center.at(Meters(0.0))))?;
        view.bounds().contains(pixel + offset).then_some(())?;
        self.controls.editor.set_tool(&mut self.map, Tool::Edit);
        self.controls.editor.set_selection(&mut self.map, Some((self.layer, id)));
        for input in
            [Input::Moved(pixel), Input::Pressed(Button::Primary), Input::Moved(pixel + offset)]
        {
            self.send(input);
        }
        assert!(self.controls.editor.draft_shape().is_some(), "shape {index} is being dragged");
        (self.dragged_index, self.drag_count) = (Some(index), self.drag_count + 1);
        Some(())
    }

    fn apply(&mut self, action: &Action) -> Option<()> {
        let create_shape = |offset: i8| {
            let ring = create_ring(f64::from(offset) / 100.0);
            (Shape::polygon([ring.clone()]).unwrap(), Some(ring))
        };
        match *action {
            Action::StartDrag(index, offset) => {
                self.start_drag(index, offset.map(f64::from).into())?
            }
            Action::Release => {
                let index = self.dragged_index.take()?;
                let ring = self.controls.editor.draft_shape().unwrap().view().coordinates.to_vec();
                self.send(Input::Released);
                self.model.commit(index, Some(ring));
            }
            Action::Cancel => self.interrupt_drag(Input::Cancel),
            Action::Delete(index) => {
                let (index, id) =
                    self.find_shape(index).filter(|_| self.dragged_index.is_none())?;
                self.controls.editor.set_selection(&mut self.map, Some((self.layer, id)));
                self.controls.editor.replace_selection(&mut self.map, None);
                self.model.commit(index, None);
            }
            Action::Undo => {
                self.interrupt_drag(Input::Undo);
                self.model.undo();
            }
            Action::Redo => {
                self.interrupt_drag(Input::Redo);
                self.model.redo();
            }
            Action::SetVisible(index, is_visible) => {
                let (_, id) = self.find_shape(index)?;
                self.map.layers_mut()[self.layer].shapes_mut().set_visible(id, is_visible);
            }
            Action::InsertDirectly(offset) => {
                let (shape, ring) = create_shape(offset);
                let style = Style::filled(geodrape::Color::WHITE);
                self.ids
                    .push(self.map.layers_mut()[self.layer].shapes_mut().insert(&shape, &style));
                self.model.rings.push(ring);
            }
            Action::ReplaceDirectly(index, offset) => {
                let ((index, id), (shape, ring)) = (self.find_shape(index)?, create_shape(offset));
                self.map.layers_mut()[self.layer].shapes_mut().replace(id, &shape);
                self.model.rings[index] = ring;
            }
            Action::RemoveDirectly(index) => {
                let (index, id) = self.find_shape(index)?;
                self.map.layers_mut()[self.layer].shapes_mut().remove(id);
                self.model.rings[index] = None;
                self.model.undo_stack.retain(|edit| edit.0 != index);
                self.model.redo_stack.retain(|edit| edit.0 != index);
            }
            Action::Save => self.assert_saved_file_matches_model(),
        }
        Some(())
    }

    fn assert_saved_file_matches_model(&self) {
        let history = self.controls.editor.history();
        self.map.save_edits(self.layer, history, &self.path).unwrap();
        assert!(!history.has_unsaved_edits(self.layer));
        let file: Value = serde_json::from_slice(&std::fs::read(&self.path).unwrap()).unwrap();
        let to_numbers =
            |value: &Value| serde_json::from_value::<Vec<Ring>>(value.clone()).unwrap();
        let features = file["features"].as_array().unwrap().iter().map(|feature| {
            json!([feature["properties"]["name"], to_numbers(&feature["geometry"]["coordinates"])])
        });
        assert_eq!(Vec::from_iter(features), self.model.list_features());
    }
}

#[test]
fn save_during_drag_keeps_shape() {
    let mut fixture = Fixture::new();
    let drag = Action::StartDrag(1, [30, 10]);
    for action in [&drag, &Action::Release, &drag, &Action::Save, &Action::Cancel, &Action::Save] {
        fixture.apply(action).unwrap();
    }
    assert_eq!((fixture.drag_count, fixture.model.list_features().len()), (2, INITIAL_SHAPE_COUNT));
}

#[test]
fn replaced_collection_is_saved_without_stale_properties() {
    let mut fixture = Fixture::new();
    let shapes = fixture.map.layers_mut()[fixture.layer].shapes_mut();
    *shapes = Default::default();
    shapes.insert(&Shape::points([[5.0, 6.0]]).unwrap(), &Style::default());
    let history = fixture.controls.editor.history();
    let warnings = fixture.map.save_edits(fixture.layer, history, &fixture.path).unwrap();
    assert!(warnings[0].contains("collection was replaced"), "{warnings:?}");
    let dataset = geodrape::vector::open(&fixture.path, &Default::default()).unwrap();
    assert_eq!((dataset.len(), dataset.properties().columns().len()), (1, 0));
}

#[test]
fn add_showcase_preserves_earlier_warnings() {
    let mut map = Map::new(World::default(), Stack::default());
    let point = br#"{"type": "Point", "coordinates": [1, 2]}"#;
    let dataset = geodrape::vector::read(point, "point", &Default::default()).unwrap();
    let labels = geodrape::Labels::Property("missing".into());
    map.add_dataset(dataset, &geodrape::OpenOptions { labels, ..Default::default() }).unwrap();
    map.add_showcase([64, 64]).unwrap();
    let warnings = map.take_notices();
    assert!(matches!(&warnings[..], [warning] if warning.contains("missing")), "{warnings:?}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn saved_file_equals_committed_state(actions in prop::collection::vec(arb_action(), 1..40)) {
        let mut fixture = Fixture::new();
        for action in actions.iter().chain([&Action::Save]) {
            fixture.apply(action);
        }
    }
}
