//! Tests of fields that GDAL does not write. Field numbers are from `header.fbs` and `feature.fbs`.

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};

use crate::support::*;

type Offset = WIPOffset<UnionWIPOffset>;

/// Builds a table of the offset `fields`, and sets the field `geometry_type_field` to Point.
fn build_table(
    builder: &mut FlatBufferBuilder<'_>,
    fields: &[(u16, Offset)],
    geometry_type_field: Option<u16>,
) -> Offset {
    let start = builder.start_table();
    fields.iter().for_each(|&(field, offset)| builder.push_slot_always(4 + 2 * field, offset));
    geometry_type_field.into_iter().for_each(|field| builder.push_slot_always(4 + 2 * field, 1u8));
    builder.end_table(start).as_union_value()
}

fn build_record(root: impl FnOnce(&mut FlatBufferBuilder<'_>) -> Offset) -> Vec<u8> {
    let mut builder = FlatBufferBuilder::new();
    let root = root(&mut builder);
    builder.finish_size_prefixed(root, None);
    builder.finished_data().to_vec()
}

#[test]
fn crs_code_string_is_used_and_skipped_times_are_reported() {
    let header = build_record(|builder| {
        let code = builder.create_string("3857").as_union_value();
        let crs = build_table(builder, &[(5, code)], None);
        build_table(builder, &[(10, crs)], Some(2))
    });
    let feature = build_record(|builder| {
        let [xy, time] = [&[0.0, 0.0][..], &[2020.5]]
            .map(|numbers| builder.create_vector(numbers).as_union_value());
        let geometry = build_table(builder, &[(1, xy), (4, time)], None);
        build_table(builder, &[(0, geometry)], None)
    });
    let dataset = read([b"fgb\x03fgb\0".to_vec(), header, feature].concat());
    assert_eq!(dataset.layers()[0].crs.as_deref(), Some("EPSG:3857"));
    assert_eq!(dataset.notices(), ["in: left out the times of positions"]);
}
