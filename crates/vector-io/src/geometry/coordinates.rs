//! Vertex storage that supports zero-copy reading from GeoArrow and sharing with a shape
//! collection.

use std::{fmt, sync::Arc};

use shape_tess::ShapeCollection;

/// A copy-on-write coordinate array: owned during reading, and shared afterwards.
#[derive(Clone, Default)]
pub(crate) struct Coordinates {
    owned: Vec<[f64; 2]>,
    shared: Option<Arc<SharedStorage>>,
}

enum SharedStorage {
    Array(Vec<[f64; 2]>),
    /// A file's bytes, and the byte range of the coordinates in them.
    #[cfg(feature = "geoarrow")]
    File(Arc<Vec<u8>>, std::ops::Range<usize>),
}

impl AsRef<[[f64; 2]]> for SharedStorage {
    #[inline]
    fn as_ref(&self) -> &[[f64; 2]] {
        match self {
            Self::Array(coordinates) => coordinates,
            #[cfg(feature = "geoarrow")]
            Self::File(bytes, range) => bytemuck::cast_slice(&bytes[range.clone()]),
        }
    }
}

impl From<SharedStorage> for Coordinates {
    fn from(shared: SharedStorage) -> Self {
        Self { owned: Vec::new(), shared: Some(shared.into()) }
    }
}

impl Coordinates {
    /// Shares `range` of `bytes` without copying. Returns `None` unless the range is aligned and
    /// the target is little-endian.
    #[cfg(feature = "geoarrow")]
    pub(crate) fn from_shared_bytes(
        bytes: &Arc<Vec<u8>>,
        range: std::ops::Range<usize>,
    ) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, [f64; 2]>(bytes.get(range.clone())?).ok()?;
        cfg!(target_endian = "little").then(|| SharedStorage::File(bytes.clone(), range).into())
    }

    /// Moves the coordinates to shared storage. Clones and collections then share them, and
    /// mutation copies them.
    pub(crate) fn finish(&mut self) {
        if self.shared.is_none() {
            self.owned.shrink_to_fit();
            *self = SharedStorage::Array(std::mem::take(&mut self.owned)).into();
        }
    }

    /// Creates an empty collection, which shares the coordinates if [`Self::finish`] has been
    /// called.
    pub(crate) fn create_collection(&self) -> ShapeCollection {
        self.shared
            .clone()
            .map_or_else(ShapeCollection::new, |shared| ShapeCollection::over(shared))
    }

    #[inline]
    pub(crate) fn to_mut(&mut self) -> &mut Vec<[f64; 2]> {
        if self.shared.is_some() {
            *self = Self { owned: self.to_vec(), shared: None };
        }
        &mut self.owned
    }
}

impl std::ops::Deref for Coordinates {
    type Target = [[f64; 2]];

    #[inline]
    fn deref(&self) -> &[[f64; 2]] {
        self.shared.as_deref().map_or(&self.owned, SharedStorage::as_ref)
    }
}

impl PartialEq for Coordinates {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Coordinates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
