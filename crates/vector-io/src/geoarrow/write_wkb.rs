//! Writes well-known binary, for columns of mixed geometry.

use crate::{Geometry, GeometryKind};

/// Appends `geometry` to `out` as ISO WKB, with heights if any vertex has one.
pub(super) fn write(geometry: Geometry<'_>, out: &mut Vec<u8>) {
    let (kind, table) = (geometry.kind(), geometry.table);
    let has_height = geometry.vertices().any(|vertex| table.height(vertex).is_some());
    let write_u32 = |out: &mut Vec<u8>, count: usize| out.extend((count as u32).to_le_bytes());
    let write_header = |out: &mut Vec<u8>, kind: GeometryKind| {
        out.push(1);
        write_u32(out, kind as usize + if has_height { 1001 } else { 1 });
    };
    write_header(out, kind);
    if kind == GeometryKind::Collection {
        let members = geometry.members();
        write_u32(out, members.len());
        return members.into_iter().for_each(|member| write(member, out));
    }
    match geometry.parts().len() {
        0 if kind == GeometryKind::Point => out.extend([f64::NAN.to_le_bytes(); 2].as_flattened()),
        parts if parts == 0 || kind != kind.to_single() => write_u32(out, parts),
        _ => {}
    }
    for part in geometry.parts() {
        if kind != kind.to_single() {
            write_header(out, kind.to_single());
        }
        if kind.to_single() == GeometryKind::Polygon {
            write_u32(out, part.len());
        }
        for ring in part {
            if kind.to_single() != GeometryKind::Point {
                write_u32(out, ring.len());
            }
            for vertex in ring {
                out.extend(table.coordinates[vertex].map(f64::to_le_bytes).as_flattened());
                if has_height {
                    out.extend(table.height(vertex).unwrap_or(f64::NAN).to_le_bytes());
                }
            }
        }
    }
}
