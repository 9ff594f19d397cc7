//! Finds the schema and the messages of an Arrow file or stream.

use super::{CONTINUATION, MAGIC, message};
use crate::{
    bytes::ByteCursor,
    error::{Result, VectorError},
    flatbuffer::{FlatTable, SizeLimit},
};

pub(super) struct Message<'a> {
    pub(super) kind: u8,
    pub(super) header: FlatTable<'a>,
    pub(super) body: &'a [u8],
}

/// Returns the schema, and the dictionary and record batch messages in processing order.
pub(super) fn read_messages<'a>(
    file: &'a [u8],
    size_limit: &mut SizeLimit,
) -> Result<(FlatTable<'a>, Vec<Message<'a>>)> {
    if file.starts_with(MAGIC) {
        read_file_messages(file, size_limit)
    } else {
        read_stream_messages(file)
    }
}

/// Reads the next message. Returns `None` at the end of the stream.
fn read_next_message<'a>(stream: &mut ByteCursor<'a>) -> Result<Option<Message<'a>>> {
    stream.0 = stream.0.trim_prefix(&CONTINUATION);
    let length @ 1.. = stream.read_count()? else { return Ok(None) };
    let message = FlatTable::from_root(stream.take(length)?)?;
    let header =
        message.read_table(2)?.ok_or_else(|| VectorError::malformed("a message has no header"))?;
    Ok(Some(Message {
        kind: message.read_unsigned::<1>(1, 0)? as u8,
        header,
        body: stream.take(message.read_unsigned::<8>(3, 0)?)?,
    }))
}

fn read_stream_messages(file: &[u8]) -> Result<(FlatTable<'_>, Vec<Message<'_>>)> {
    let mut stream = ByteCursor(file);
    let schema = read_next_message(&mut stream)?.filter(|first| first.kind == message::SCHEMA);
    let schema = schema
        .ok_or_else(|| VectorError::malformed("the Arrow stream does not start with a schema"))?;
    let messages = std::iter::from_fn(|| {
        if stream.0.is_empty() { None } else { read_next_message(&mut stream).transpose() }
    });
    Ok((schema.header, messages.collect::<Result<_>>()?))
}

fn read_file_messages<'a>(
    file: &'a [u8],
    size_limit: &mut SizeLimit,
) -> Result<(FlatTable<'a>, Vec<Message<'a>>)> {
    let (rest, length) = file
        .strip_suffix(MAGIC)
        .and_then(<[u8]>::split_last_chunk)
        .ok_or_else(VectorError::truncated)?;
    let start = rest
        .len()
        .checked_sub(u32::from_le_bytes(*length) as usize)
        .ok_or_else(VectorError::truncated)?;
    let footer = FlatTable::from_root(&rest[start..])?;
    let mut messages = Vec::new();
    for block in footer.read_vector::<24>(2)?.iter().chain(footer.read_vector(3)?) {
        let start = u64::from_le_bytes(ByteCursor(block).read_array()?);
        let mut stream = ByteCursor(
            usize::try_from(start)
                .ok()
                .and_then(|start| rest.get(start..))
                .ok_or_else(VectorError::truncated)?,
        );
        let remaining_before = stream.0.len();
        messages.extend(read_next_message(&mut stream)?);
        size_limit.consume(remaining_before - stream.0.len())?;
    }
    Ok((
        footer
            .read_table(1)?
            .ok_or_else(|| VectorError::malformed("the Arrow file has no schema"))?,
        messages,
    ))
}
