//! Placemarks: the symbols and labels of a layer. This is document state, with no per-view cache.

use std::sync::Arc;

use geo_math::{Altitude, Color, Image, Location};
use label_layout::{Label, Symbol};
use slotmap::{SlotMap, new_key_type};

new_key_type! {
    /// Identifies a placemark within one layer, until the placemark is removed.
    pub struct PlacemarkId;
}

/// A symbol, a label or both, drawn facing the viewer at a geographic position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placemark {
    /// The longitude and latitude of the anchor.
    pub location: Location,
    /// The height of the anchor. The default is on the ground. A flat map ignores it.
    pub altitude: Altitude,
    /// The marker, centred on the anchor to the nearest pixel.
    pub symbol: Option<Symbol>,
    /// The text, beside the symbol, or centred on the anchor if there is no symbol.
    pub label: Option<Label>,
}

impl Placemark {
    /// Creates a placemark on the ground at `location`, with no symbol and no label.
    pub fn at(location: Location) -> Self {
        Self { location, ..Self::default() }
    }

    /// Returns the placemark with a disc symbol, `diameter` logical pixels across.
    pub fn with_disc(self, color: Color, diameter: f64) -> Self {
        Self { symbol: Some(Symbol::Disc { color, diameter }), ..self }
    }

    /// Returns the placemark with `image` as its symbol, `width` logical pixels wide.
    pub fn with_icon(self, image: Image, width: f64) -> Self {
        Self { symbol: Some(Symbol::Icon { image, width }), ..self }
    }

    /// Returns the placemark with its label set to `label`.
    pub fn with_label(self, label: impl Into<Label>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Returns the placemark with its altitude set to `altitude`.
    pub fn with_altitude(self, altitude: Altitude) -> Self {
        Self { altitude, ..self }
    }
}

/// The placemarks of a layer.
#[derive(Debug, Default)]
pub struct Placemarks {
    entries: SlotMap<PlacemarkId, Placemark>,
    revision: PlacemarksRevision,
}

/// Identifies one state of one [`Placemarks`] collection, so that a view can validate its cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct PlacemarksRevision {
    /// Compared by address. A replacement collection can reach the same `edit_count`.
    collection_id: Arc<()>,
    edit_count: u64,
}

impl PartialEq for PlacemarksRevision {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.collection_id, &other.collection_id)
            && self.edit_count == other.edit_count
    }
}

impl Placemarks {
    /// Adds `placemark` and returns its ID.
    pub fn insert(&mut self, placemark: Placemark) -> PlacemarkId {
        self.begin_edit().insert(placemark)
    }

    /// Removes and returns the placemark `id`, or returns `None` if it was already removed.
    pub fn remove(&mut self, id: PlacemarkId) -> Option<Placemark> {
        self.begin_edit().remove(id)
    }

    /// Removes all placemarks.
    pub fn clear(&mut self) {
        self.begin_edit().clear();
    }

    /// Returns the placemark `id`, or `None` if it has been removed.
    pub fn get(&self, id: PlacemarkId) -> Option<&Placemark> {
        self.entries.get(id)
    }

    /// Returns the placemark `id` for editing, or `None` if it has been removed.
    pub fn get_mut(&mut self, id: PlacemarkId) -> Option<&mut Placemark> {
        self.begin_edit().get_mut(id)
    }

    /// Iterates over the placemarks in draw order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (PlacemarkId, &Placemark)> {
        self.entries.iter()
    }

    /// Returns the number of placemarks.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns `true` if there are no placemarks.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn revision(&self) -> &PlacemarksRevision {
        &self.revision
    }

    fn begin_edit(&mut self) -> &mut SlotMap<PlacemarkId, Placemark> {
        self.revision.edit_count += 1;
        &mut self.entries
    }
}
