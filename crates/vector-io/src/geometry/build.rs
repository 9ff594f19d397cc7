//! Appends to [`Geometries`]: vertices first, then the end offset of each ring, part, geometry and
//! feature.

use super::{Geometries, Geometry, GeometryKind};
use crate::{error::Result, limits};

impl Geometries {
    #[inline]
    pub(crate) fn push(&mut self, position: [f64; 2], height: Option<f64>) {
        let coordinates = self.coordinates.to_mut();
        if let Some(height) = height {
            self.heights.resize(coordinates.len(), f64::NAN);
            self.heights.push(height);
        }
        coordinates.push(position);
    }

    #[inline]
    pub(crate) fn end_ring(&mut self) {
        self.rings.push(self.coordinates.len() as u32);
    }

    #[inline]
    pub(crate) fn end_part(&mut self) {
        self.parts.push(self.rings.len() as u32 - 1);
    }

    /// Ends a point or a line.
    #[inline]
    pub(crate) fn end_path(&mut self) {
        self.end_ring();
        self.end_part();
    }

    #[inline]
    pub(crate) fn end_geometry(&mut self, kind: GeometryKind) {
        self.geometries.push(self.parts.len() as u32 - 1);
        self.kinds.push(kind);
    }

    /// Returns the number of parts added since the last geometry ended.
    pub(crate) fn count_open_parts(&self) -> usize {
        self.parts.len() - 1 - self.geometries[self.geometries.len() - 1] as usize
    }

    /// Returns the number of vertices added since the last feature ended.
    #[cfg(any(feature = "gpx", feature = "kml"))]
    pub(crate) fn count_open_vertices(&self) -> usize {
        let levels = [&self.features, &self.geometries, &self.parts, &self.rings];
        self.coordinates.len()
            - levels.iter().fold(self.len(), |index, offsets| offsets[index] as usize)
    }

    pub(crate) fn push_point(&mut self, position: [f64; 2], height: Option<f64>) {
        self.push(position, height);
        self.end_path();
        self.end_geometry(GeometryKind::Point);
    }

    /// Copies a geometry that is not a collection.
    pub(crate) fn push_copy(&mut self, geometry: Geometry<'_>) {
        for part in geometry.parts() {
            for ring in part {
                for vertex in ring {
                    self.push(geometry.table.coordinates[vertex], geometry.table.height(vertex));
                }
                self.end_ring();
            }
            self.end_part();
        }
        self.end_geometry(geometry.kind());
    }

    /// Ends a collection whose members are the geometries from index `first_index` on.
    pub(crate) fn end_collection(&mut self, first_index: usize) {
        self.collections.push([self.kinds.len() as u32, first_index as u32]);
        self.end_geometry(GeometryKind::Collection);
    }

    #[inline]
    pub(crate) fn end_feature(&mut self) -> Result<()> {
        self.features.push(self.kinds.len() as u32);
        self.check_limits()
    }

    #[inline]
    pub(crate) fn check_limits(&self) -> Result<()> {
        let max_count = self.coordinates.len().max(self.rings.len()).max(self.parts.len());
        limits::check_count(max_count.max(self.kinds.len()), limits::MAX_VERTICES, "vertices")?;
        limits::check_count(self.len(), limits::MAX_FEATURES, "features")
    }

    /// Reserves capacity for about `factor` times the current vertex count in addition. Incremental
    /// growth fragments the heap by as much as the array's size, whereas unused capacity is never
    /// paged in.
    pub(crate) fn reserve_by_factor(&mut self, factor: f64) {
        let additional = (self.coordinates.len() as f64 * factor * 1.25) as usize;
        _ = self.coordinates.to_mut().try_reserve_exact(additional.min(limits::MAX_VERTICES));
    }

    /// Retains the first `count` features, and discards any unfinished feature.
    pub(crate) fn truncate(&mut self, count: usize) {
        let truncate_offsets = |offsets: &mut Vec<u32>, count: usize| {
            offsets.truncate(count + 1);
            offsets[count] as usize
        };
        let geometries = truncate_offsets(&mut self.features, count);
        let vertices = truncate_offsets(
            &mut self.rings,
            truncate_offsets(&mut self.parts, truncate_offsets(&mut self.geometries, geometries)),
        );
        self.kinds.truncate(geometries);
        self.collections
            .truncate(self.collections.partition_point(|entry| (entry[0] as usize) < geometries));
        self.coordinates.to_mut().truncate(vertices);
        self.heights.truncate(vertices);
    }

    pub(crate) fn append(&mut self, other: &Self) -> Result<()> {
        let (vertices, geometries) = (self.coordinates.len(), self.kinds.len() as u32);
        if !other.heights.is_empty() {
            self.heights.resize(vertices, f64::NAN);
            self.heights.extend_from_slice(&other.heights);
        }
        self.coordinates.to_mut().extend_from_slice(&other.coordinates);
        self.kinds.extend_from_slice(&other.kinds);
        self.collections
            .extend(other.collections.iter().map(|entry| entry.map(|index| index + geometries)));
        for (offsets, other_offsets) in [
            (&mut self.rings, &other.rings),
            (&mut self.parts, &other.parts),
            (&mut self.geometries, &other.geometries),
            (&mut self.features, &other.features),
        ] {
            let base = offsets[offsets.len() - 1];
            offsets.extend(other_offsets[1..].iter().map(|offset| offset + base));
        }
        self.check_limits()
    }
}
