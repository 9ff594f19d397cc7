//! The geometry of a file's features, as flat arrays.

mod build;
mod coordinates;
mod kind;

use std::{fmt, ops::Range};

pub(crate) use coordinates::Coordinates;
pub use kind::GeometryKind;

/// Every feature's geometry, in nested ranges over one array of coordinates.
///
/// A feature has geometries, a geometry has parts, a part has rings and a ring has vertices. A
/// point or a line is a part with one ring. A ring is closed only if it is closed in the file.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometries {
    pub(crate) coordinates: Coordinates,
    /// The height of each vertex, or NaN if it has none. Trailing vertices with no height are
    /// omitted.
    pub(crate) heights: Vec<f64>,
    // Each list of offsets starts with 0, and has one more entry than it has ranges.
    pub(crate) rings: Vec<u32>,
    pub(crate) parts: Vec<u32>,
    pub(crate) geometries: Vec<u32>,
    pub(crate) features: Vec<u32>,
    /// A collection has no parts and follows its members, so a feature's root comes last.
    pub(crate) kinds: Vec<GeometryKind>,
    /// The index of each collection and of its first descendant geometry, in ascending order.
    pub(crate) collections: Vec<[u32; 2]>,
}

impl Default for Geometries {
    fn default() -> Self {
        Self {
            coordinates: Coordinates::default(),
            heights: Vec::new(),
            rings: vec![0],
            parts: vec![0],
            geometries: vec![0],
            features: vec![0],
            kinds: Vec::new(),
            collections: Vec::new(),
        }
    }
}

#[inline]
pub(crate) fn get_range(offsets: &[u32], index: usize) -> Range<usize> {
    offsets[index] as usize..offsets[index + 1] as usize
}

#[inline]
fn get_child_range(offsets: &[u32], range: Range<usize>) -> Range<usize> {
    offsets[range.start] as usize..offsets[range.end] as usize
}

impl Geometries {
    /// Returns every vertex as `[longitude, latitude]`, in file order.
    pub fn coordinates(&self) -> &[[f64; 2]] {
        &self.coordinates
    }

    /// Returns the height of `vertex` in metres, or `None` if the file has none.
    #[inline]
    pub fn height(&self, vertex: usize) -> Option<f64> {
        self.heights.get(vertex).copied().filter(|height| !height.is_nan())
    }

    /// Returns the geometry of `feature`, or `None` if it is null or `feature` is out of range.
    pub fn get(&self, feature: usize) -> Option<Geometry<'_>> {
        let index =
            (feature < self.len()).then(|| get_range(&self.features, feature))?.next_back()?;
        Some(Geometry { table: self, index })
    }

    /// Iterates over the geometries of `feature`, with collections replaced by their members.
    ///
    /// # Panics
    /// If `feature` is out of range.
    pub fn flattened(&self, feature: usize) -> impl Iterator<Item = Geometry<'_>> + Clone {
        let all = get_range(&self.features, feature).map(|index| Geometry { table: self, index });
        all.filter(|geometry| geometry.kind() != GeometryKind::Collection)
    }

    /// Returns the range of [`coordinates`](Self::coordinates) that belongs to `feature`.
    ///
    /// # Panics
    /// If `feature` is out of range.
    pub fn vertex_range(&self, feature: usize) -> Range<usize> {
        get_child_range(
            &self.rings,
            get_child_range(
                &self.parts,
                get_child_range(&self.geometries, get_range(&self.features, feature)),
            ),
        )
    }

    pub(crate) fn len(&self) -> usize {
        self.features.len() - 1
    }

    pub(crate) fn find_feature_by_vertex(&self, vertex: usize) -> usize {
        let find_parent = |offsets: &[u32], index: usize| {
            offsets.partition_point(|&start| start as usize <= index) - 1
        };
        find_parent(
            &self.features,
            find_parent(
                &self.geometries,
                find_parent(&self.parts, find_parent(&self.rings, vertex)),
            ),
        )
    }
}

/// One geometry, borrowed from [`Geometries`].
#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub(crate) table: &'a Geometries,
    pub(crate) index: usize,
}

impl fmt::Debug for Geometry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Geometry")
            .field("kind", &self.kind())
            .field("vertices", &self.vertices())
            .finish_non_exhaustive()
    }
}

impl<'a> Geometry<'a> {
    /// Returns the geometry type from the file.
    pub fn kind(self) -> GeometryKind {
        self.table.kinds[self.index]
    }

    /// Iterates over the parts, each an iterator over its rings as ranges of
    /// [`Geometries::coordinates`]. A collection has no parts.
    pub fn parts(
        self,
    ) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = Range<usize>> + Clone + use<'a>>
    + Clone
    + use<'a> {
        let table = self.table;
        get_range(&table.geometries, self.index).map(move |part| {
            get_range(&table.parts, part).map(move |ring| get_range(&table.rings, ring))
        })
    }

    /// Returns the range of [`Geometries::coordinates`] that the geometry's parts cover.
    pub fn vertices(self) -> Range<usize> {
        get_child_range(
            &self.table.rings,
            get_child_range(&self.table.parts, get_range(&self.table.geometries, self.index)),
        )
    }

    /// Returns the direct members of a collection. Empty for other kinds.
    pub fn members(self) -> Vec<Self> {
        let mut members = Vec::new();
        let mut end = self.index;
        while end > self.find_first_descendant() {
            let member = Self { table: self.table, index: end - 1 };
            members.push(member);
            end = member.find_first_descendant();
        }
        members.reverse();
        members
    }

    fn find_first_descendant(self) -> usize {
        let collections = &self.table.collections;
        let found = collections.binary_search_by_key(&self.index, |entry| entry[0] as usize);
        found.map_or(self.index, |entry| collections[entry][1] as usize)
    }
}
