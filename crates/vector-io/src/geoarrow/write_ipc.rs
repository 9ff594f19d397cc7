//! Serializes arrays as an Arrow IPC file with one record batch.

use std::{borrow::Cow, io::Write};

use flatbuffers::{FlatBufferBuilder, Push, TableFinishedWIPOffset, WIPOffset};

use super::{CONTINUATION, MAGIC, message, tag};
use crate::error::Result;

const VERSION_5: i16 = 4;
const ALIGNMENT: usize = 8;
/// The number of digits that a 128-bit decimal holds.
pub(super) const DECIMAL_PRECISION: u32 = 38;

type Offset = WIPOffset<TableFinishedWIPOffset>;

/// A field and its values, ready to serialize.
#[derive(Default)]
pub(super) struct OutputArray<'a> {
    pub(super) name: String,
    pub(super) tag: u8,
    /// The element count of a fixed-size list.
    pub(super) size: usize,
    /// The number of decimal places of a decimal.
    pub(super) scale: i32,
    pub(super) metadata: Vec<(&'static str, String)>,
    pub(super) length: usize,
    /// Whether each value is non-null. `None` for the inner levels of geometry, which are not
    /// nullable.
    pub(super) validity: Option<Vec<bool>>,
    /// The buffers that follow the validity bitmap.
    pub(super) buffers: Vec<Cow<'a, [u8]>>,
    pub(super) child: Option<Box<OutputArray<'a>>>,
}

pub(super) fn pack_bits(flags: &[bool]) -> Vec<u8> {
    flags
        .chunks(8)
        .map(|byte| byte.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)))
        .collect()
}

pub(super) fn write(
    columns: &[OutputArray<'_>],
    metadata: &[(&'static str, String)],
    out: &mut dyn Write,
) -> Result<()> {
    let (mut nodes, mut buffers) = (Vec::new(), Vec::<Cow<'_, [u8]>>::new());
    for node in columns
        .iter()
        .flat_map(|column| std::iter::successors(Some(column), |node| node.child.as_deref()))
    {
        let validity = node.validity.as_deref().unwrap_or_default();
        let null_count = validity.iter().filter(|&&is_valid| !is_valid).count();
        nodes.push([node.length, null_count]);
        buffers.push(if null_count == 0 { Cow::default() } else { pack_bits(validity).into() });
        buffers.extend(node.buffers.iter().map(|buffer| Cow::from(&**buffer)));
    }
    let (mut buffer_ranges, mut body_length) = (Vec::new(), 0);
    for buffer in &buffers {
        buffer_ranges.push([body_length, buffer.len()]);
        body_length += buffer.len().next_multiple_of(ALIGNMENT);
    }
    let schema_message =
        encode_message(message::SCHEMA, 0, |builder| build_schema(builder, columns, metadata));
    let batch = encode_message(message::BATCH, body_length, |builder| {
        let (nodes, buffer_ranges) =
            (build_struct_vector(builder, &nodes), build_struct_vector(builder, &buffer_ranges));
        build_table(builder, |builder| {
            push_field(builder, 0, columns.first().map_or(0, |column| column.length as i64));
            push_field(builder, 1, nodes);
            push_field(builder, 2, buffer_ranges);
        })
    });
    let builder = &mut FlatBufferBuilder::new();
    let schema = build_schema(builder, columns, metadata);
    let (dictionaries, batches) = (
        build_struct_vector::<3>(builder, &[]),
        build_struct_vector(
            builder,
            &[[ALIGNMENT + schema_message.len(), batch.len(), body_length]],
        ),
    );
    let footer = build_table(builder, |builder| {
        push_field(builder, 0, VERSION_5);
        push_field(builder, 1, schema);
        push_field(builder, 2, dictionaries);
        push_field(builder, 3, batches);
    });
    builder.finish_minimal(footer);
    let footer = builder.finished_data();
    for section in [MAGIC, &schema_message[..], &batch]
        .into_iter()
        .chain(buffers.iter().map(|buffer| &**buffer))
    {
        out.write_all(section)?;
        out.write_all(
            &[0; ALIGNMENT][..section.len().next_multiple_of(ALIGNMENT) - section.len()],
        )?;
    }
    Ok(out.write_all(
        &[&CONTINUATION[..], &[0; 4], footer, &(footer.len() as u32).to_le_bytes(), MAGIC].concat(),
    )?)
}

/// Encodes a message with its continuation marker and length prefix.
fn encode_message(
    kind: u8,
    body_length: usize,
    header: impl FnOnce(&mut FlatBufferBuilder<'_>) -> Offset,
) -> Vec<u8> {
    let builder = &mut FlatBufferBuilder::new();
    let header = header(builder);
    let message = build_table(builder, |builder| {
        push_field(builder, 0, VERSION_5);
        push_field(builder, 1, kind);
        push_field(builder, 2, header);
        push_field(builder, 3, body_length as i64);
    });
    builder.finish_minimal(message);
    let mut bytes = builder.finished_data().to_vec();
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    [&CONTINUATION[..], &(bytes.len() as u32).to_le_bytes(), &bytes].concat()
}

fn build_schema(
    builder: &mut FlatBufferBuilder<'_>,
    columns: &[OutputArray<'_>],
    metadata: &[(&'static str, String)],
) -> Offset {
    let fields: Vec<_> = columns.iter().map(|column| build_field(builder, column)).collect();
    let metadata = build_key_values(builder, metadata);
    let (fields, metadata) = (builder.create_vector(&fields), builder.create_vector(&metadata));
    build_table(builder, |builder| {
        push_field(builder, 1, fields);
        push_field(builder, 2, metadata);
    })
}

fn build_field(builder: &mut FlatBufferBuilder<'_>, node: &OutputArray<'_>) -> Offset {
    let children: Vec<_> = node.child.iter().map(|child| build_field(builder, child)).collect();
    let metadata = build_key_values(builder, &node.metadata);
    let (name, children, metadata) = (
        builder.create_string(&node.name),
        builder.create_vector(&children),
        builder.create_vector(&metadata),
    );
    let type_table = build_table(builder, |builder| match node.tag {
        tag::INT => {
            push_field(builder, 0, 64i32);
            push_field(builder, 1, true);
        }
        // Double precision.
        tag::FLOAT => push_field(builder, 0, 2i16),
        // The default width is 128 bits.
        tag::DECIMAL => {
            push_field(builder, 0, DECIMAL_PRECISION as i32);
            push_field(builder, 1, node.scale);
        }
        tag::FIXED_LIST => push_field(builder, 0, node.size as i32),
        _ => {}
    });
    build_table(builder, |builder| {
        push_field(builder, 0, name);
        push_field(builder, 1, node.validity.is_some());
        push_field(builder, 2, node.tag);
        push_field(builder, 3, type_table);
        push_field(builder, 5, children);
        push_field(builder, 6, metadata);
    })
}

fn build_key_values(
    builder: &mut FlatBufferBuilder<'_>,
    metadata: &[(&'static str, String)],
) -> Vec<Offset> {
    let pair = |(key, value): &(&str, String)| {
        let (key, value) = (builder.create_string(key), builder.create_string(value));
        build_table(builder, |builder| {
            push_field(builder, 0, key);
            push_field(builder, 1, value);
        })
    };
    metadata.iter().map(pair).collect()
}

/// Builds a vector of structs of `N` 64-bit integers. The builder writes back to front.
fn build_struct_vector<const N: usize>(
    builder: &mut FlatBufferBuilder<'_>,
    items: &[[usize; N]],
) -> WIPOffset<flatbuffers::UnionWIPOffset> {
    builder.start_vector::<u64>(items.len() * N);
    for &number in items.as_flattened().iter().rev() {
        builder.push(number as u64);
    }
    builder.end_vector::<u64>(items.len()).as_union_value()
}

fn build_table(
    builder: &mut FlatBufferBuilder<'_>,
    fill: impl FnOnce(&mut FlatBufferBuilder<'_>),
) -> Offset {
    let start = builder.start_table();
    fill(builder);
    builder.end_table(start)
}

fn push_field(builder: &mut FlatBufferBuilder<'_>, field: u16, value: impl Push) {
    builder.push_slot_always(4 + 2 * field, value);
}
