//! Decodes a geometry column, in any GeoArrow encoding, into flat arrays.

use std::sync::Arc;

use super::{
    array::{Array, DecodedSize, corrupt_column_error},
    native,
    schema::Type,
};
use crate::{
    Geometries, GeometryKind,
    error::{Result, VectorError},
    table::FeatureTable,
    wkb, wkt,
};

/// Appends one feature to `table` for each row of `array`.
pub(super) fn append(
    array: &Array<'_>,
    encoding: &str,
    file: &Arc<Vec<u8>>,
    table: &mut FeatureTable,
    decoded_size: &mut DecodedSize,
) -> Result<()> {
    let kind = GeometryKind::from_name(encoding.as_bytes());
    if kind.is_some() || encoding == "geometry" {
        return match DecodedArray::new(array, kind, file, &mut table.measure_count)? {
            DecodedArray::Native(geometries) if table.len() > 0 => {
                table.geometries.append(&geometries)
            }
            DecodedArray::Native(geometries) => {
                table.geometries = *geometries;
                table.geometries.check_limits()
            }
            mixed => (0..array.length).try_for_each(|row| {
                mixed.push(array, row, &mut table.geometries, decoded_size)?;
                table.geometries.end_feature()
            }),
        };
    }
    if !matches!(encoding, "wkb" | "wkt") || array.dictionary.is_some() {
        return Err(VectorError::unsupported(format_args!(
            "the geometry encoding {encoding} is not read; write it as WKB"
        )));
    }
    for row in 0..array.length {
        if array.is_valid(row) {
            let result = match (encoding, array.get_bytes(row)?) {
                ("wkb", bytes) => wkb::read(bytes, table),
                (_, bytes) => wkt::read(&String::from_utf8_lossy(bytes), table),
            };
            result.map_err(|error| error.in_feature(table.len()))?;
        }
        table.geometries.end_feature()?;
    }
    Ok(())
}

/// An array whose rows can be copied one at a time.
enum DecodedArray {
    Native(Box<Geometries>),
    /// A list of mixed geometry.
    Collection(Box<Self>),
    /// A union, with an array for each type.
    Mixed(Vec<Self>),
}

impl DecodedArray {
    /// Decodes `array` as geometries of type `kind`, or as mixed geometry if `kind` is `None`.
    fn new(
        array: &Array<'_>,
        kind: Option<GeometryKind>,
        file: &Arc<Vec<u8>>,
        measures: &mut usize,
    ) -> Result<Self> {
        match (kind, array.kind) {
            (None, Type::Union { .. }) => {
                let member = |(child, id): (&Array<'_>, &u8)| {
                    // The tens digit of a type ID gives the dimensions, which the coordinates also
                    // declare.
                    let kind = GeometryKind::from_code(u32::from(id % 10));
                    Self::new(
                        child,
                        Some(kind.ok_or_else(|| corrupt_column_error(array.field))?),
                        file,
                        measures,
                    )
                };
                array
                    .children
                    .iter()
                    .zip(&array.field.type_ids)
                    .map(member)
                    .collect::<Result<_>>()
                    .map(Self::Mixed)
            }
            (Some(GeometryKind::Collection), Type::List { .. }) => {
                Ok(Self::Collection(Self::new(&array.children[0], None, file, measures)?.into()))
            }
            (None | Some(GeometryKind::Collection), _) => Err(corrupt_column_error(array.field)),
            (Some(kind), _) => Ok(Self::Native(native::read(array, kind, file, measures)?.into())),
        }
    }

    fn push(
        &self,
        array: &Array<'_>,
        row: usize,
        out: &mut Geometries,
        decoded_size: &mut DecodedSize,
    ) -> Result<()> {
        // Many rows of a union can reference the same value.
        decoded_size.add(16)?;
        match self {
            Self::Native(geometries) => {
                if let Some(geometry) = geometries.get(row) {
                    let offset_count: usize = geometry.parts().map(|part| 1 + part.len()).sum();
                    decoded_size.add(16 * geometry.vertices().len() + 4 * offset_count)?;
                    out.push_copy(geometry);
                }
            }
            Self::Collection(_) if !array.is_valid(row) => {}
            Self::Collection(members) => {
                let first = out.kinds.len();
                for member in array.get_range(row) {
                    members.push(&array.children[0], member, out, decoded_size)?;
                }
                out.end_collection(first);
            }
            Self::Mixed(children) => {
                let (child, child_index) =
                    array.resolve_union(row).ok_or_else(|| corrupt_column_error(array.field))?;
                children[child].push(&array.children[child], child_index, out, decoded_size)?;
            }
        }
        Ok(())
    }
}
