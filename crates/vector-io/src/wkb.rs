//! Reads well-known binary (WKB), in the ISO and PostGIS (EWKB) variants.

use crate::{
    GeometryKind,
    bytes::ByteCursor,
    error::{Result, VectorError},
    limits,
    table::FeatureTable,
};

/// Adds the WKB geometry in `bytes` to the current feature of `table`.
pub(crate) fn read(bytes: &[u8], table: &mut FeatureTable) -> Result<()> {
    Reader {
        bytes: ByteCursor(bytes),
        table,
        is_little_endian: true,
        has_height: false,
        has_measure: false,
    }
    .read_geometry(1)
}

struct Reader<'a> {
    bytes: ByteCursor<'a>,
    table: &'a mut FeatureTable,
    is_little_endian: bool,
    has_height: bool,
    has_measure: bool,
}

impl Reader<'_> {
    fn read_u32(&mut self) -> Result<u32> {
        self.bytes.read_array().map(if self.is_little_endian {
            u32::from_le_bytes
        } else {
            u32::from_be_bytes
        })
    }

    fn read_header(&mut self) -> Result<GeometryKind> {
        self.is_little_endian = self.bytes.read_array()? != [0];
        let code = self.read_u32()?;
        let (flags, dimensions, base) =
            (code >> 29, (code & 0xffff) / 1000, (code & 0xffff) % 1000);
        self.has_height = flags & 4 != 0 || dimensions & 1 != 0;
        self.has_measure = flags & 2 != 0 || dimensions & 2 != 0;
        if flags & 1 != 0
            && let code @ 1.. = self.read_u32()?
        {
            self.table.record_feature_crs(format_args!("EPSG:{code}"));
        }
        match base {
            8..=14 => Err(VectorError::unsupported(
                "circular arcs are not read; convert them to lines first",
            )),
            // A polyhedral surface or a triangulated network, and a triangle.
            15 | 16 => Ok(GeometryKind::MultiPolygon),
            17 => Ok(GeometryKind::Polygon),
            _ => GeometryKind::from_code(base).ok_or_else(|| {
                VectorError::malformed(format_args!("{code} is not a type of geometry"))
            }),
        }
    }

    fn read_geometry(&mut self, depth: usize) -> Result<()> {
        limits::check_nesting(depth)?;
        let kind = self.read_header()?;
        if kind == GeometryKind::Collection {
            let first = self.table.geometries.kinds.len();
            (0..self.read_u32()?).try_for_each(|_| self.read_geometry(depth + 1))?;
            self.table.geometries.end_collection(first);
            return Ok(());
        }
        for _ in 0..if kind == kind.to_single() { 1 } else { self.read_u32()? } {
            if kind != kind.to_single() && self.read_header()? != kind.to_single() {
                return Err(VectorError::malformed(format_args!(
                    "a {} holds another type of geometry",
                    kind.name()
                )));
            }
            self.read_part(kind.to_single())?;
        }
        self.table.geometries.end_geometry(kind);
        Ok(())
    }

    fn read_part(&mut self, kind: GeometryKind) -> Result<()> {
        let width = 2 + usize::from(self.has_height) + usize::from(self.has_measure);
        let is_little_endian = self.is_little_endian;
        let decode_f64 = |bytes| {
            if is_little_endian { f64::from_le_bytes(bytes) } else { f64::from_be_bytes(bytes) }
        };
        let ring_count = if kind == GeometryKind::Polygon { self.read_u32()? } else { 1 };
        for _ in 0..ring_count {
            let vertex_count =
                if kind == GeometryKind::Point { 1 } else { self.read_u32()? as usize };
            let numbers = self.bytes.read_arrays::<8>(vertex_count.saturating_mul(width))?;
            // An empty point is written as NaN.
            if kind != GeometryKind::Polygon
                && (vertex_count == 0
                    || kind == GeometryKind::Point && decode_f64(numbers[0]).is_nan())
            {
                return Ok(());
            }
            for vertex in numbers.chunks_exact(width) {
                self.table.geometries.push(
                    [decode_f64(vertex[0]), decode_f64(vertex[1])],
                    self.has_height.then(|| decode_f64(vertex[2])),
                );
            }
            self.table.measure_count += if self.has_measure { vertex_count } else { 0 };
            self.table.geometries.end_ring();
        }
        if ring_count > 0 {
            self.table.geometries.end_part();
        }
        Ok(())
    }
}
