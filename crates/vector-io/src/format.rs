//! Detects a file's format from its first bytes.

use std::fmt;

/// The number of bytes inspected, enough to get past an XML prolog that contains a licence.
pub(crate) const HEAD_BYTES: u64 = 16 << 10;

/// A vector file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VectorFormat {
    /// RFC 7946, its 2008 predecessor, and sequences of features.
    GeoJson,
    /// TopoJSON, whose geometries refer to shared arcs.
    TopoJson,
    /// Esri's `.shp`, with its sidecar files.
    Shapefile,
    /// OGC's SQLite container.
    GeoPackage,
    /// Features encoded as FlatBuffers.
    FlatGeobuf,
    /// An Arrow IPC file or stream with a geometry column.
    GeoArrow,
    /// OGC KML.
    Kml,
    /// KML in a zip archive, with its images.
    Kmz,
    /// GPS waypoints, routes and tracks.
    Gpx,
    /// Delimited text with longitudes and latitudes, or well-known text.
    Csv,
}

/// The file type that [`detect_file_type`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileType {
    Uncompressed(VectorFormat),
    Zip,
    Gzip,
}

impl VectorFormat {
    /// Returns the lower-case name of the format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::GeoJson => "geojson",
            Self::TopoJson => "topojson",
            Self::Shapefile => "shapefile",
            Self::GeoPackage => "geopackage",
            Self::FlatGeobuf => "flatgeobuf",
            Self::GeoArrow => "geoarrow",
            Self::Kml => "kml",
            Self::Kmz => "kmz",
            Self::Gpx => "gpx",
            Self::Csv => "csv",
        }
    }
}

impl fmt::Display for VectorFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Returns the length of the UTF-8 byte order mark at the start of `text`, or 0.
pub(crate) fn get_bom_length(text: &[u8]) -> usize {
    if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }
}

/// Detects the file type from the start of `bytes`. TopoJSON is reported as GeoJSON: members may be
/// in any order, so only the parser can distinguish them.
pub(crate) fn detect_file_type(bytes: &[u8]) -> Option<FileType> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES as usize)];
    Some(FileType::Uncompressed(match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Some(FileType::Zip),
        [0x1f, 0x8b, ..] => return Some(FileType::Gzip),
        [0, 0, 0x27, 0x0a, ..] => VectorFormat::Shapefile,
        [b'f', b'g', b'b', _, b'f', b'g', b'b', ..] => VectorFormat::FlatGeobuf,
        [0xff, 0xff, 0xff, 0xff, ..] => VectorFormat::GeoArrow,
        _ if head.starts_with(b"ARROW1") => VectorFormat::GeoArrow,
        _ if head.starts_with(b"SQLite format 3\0") => VectorFormat::GeoPackage,
        _ => detect_text_format(&encoding_rs::UTF_8.decode(head).0)?,
    }))
}

fn detect_text_format(text: &str) -> Option<VectorFormat> {
    let text =
        text.trim_start_matches(|character: char| character.is_whitespace() || character == '\x1e');
    let has_tag = |name: &str| {
        text.split('<').any(|tag| {
            tag.split([' ', '>', '\n', '\r', '\t'])
                .next()
                .is_some_and(|tag| tag.rsplit(':').next() == Some(name))
        })
    };
    match text.bytes().next()? {
        _ if text.contains('\0') => None,
        b'{' | b'[' => Some(VectorFormat::GeoJson),
        b'<' if has_tag("gpx") => Some(VectorFormat::Gpx),
        b'<' => ["kml", "Placemark", "Document", "Folder"]
            .into_iter()
            .any(has_tag)
            .then_some(VectorFormat::Kml),
        _ => Some(VectorFormat::Csv),
    }
}
