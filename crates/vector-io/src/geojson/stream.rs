//! Reads a GeoJSON file one buffer at a time, and parses each buffer in parallel.
//!
//! A buffer is split speculatively at probable feature starts. A split is accepted only if the
//! preceding chunk ends exactly there, so a wrong split costs time but cannot affect the result.

use std::{fs::File, io::Seek};

use rayon::prelude::*;

use super::{
    RootType,
    members::{self, CRS},
    object::{missing_features_error, read_crs_into, read_object},
    read_buffer::{BUFFER_BYTES, ReadBuffer},
};
use crate::{
    Properties,
    error::{Result, VectorError},
    json::JsonCursor,
    message::format_list,
    read_context::ReadContext,
    table::FeatureTable,
};

/// Minimum chunk size that justifies another thread.
const MIN_CHUNK_BYTES: usize = 128 << 10;

/// Reads GeoJSON from `text`. Returns `false`, with nothing read, if it is TopoJSON.
pub(crate) fn read(text: &[u8], context: &mut ReadContext<'_>) -> Result<bool> {
    DocumentReader::read(ReadBuffer::from_text(text), context)
        .map_err(|error| error.with_line_and_column(text))
}

/// Reads GeoJSON from the start of `file`. Returns `false`, with nothing read, if it is TopoJSON.
pub(crate) fn read_file(mut file: &File, context: &mut ReadContext<'_>) -> Result<bool> {
    file.rewind()?;
    let result = DocumentReader::read(ReadBuffer::from_file(file)?, context);
    file.rewind()?;
    result.map_err(|error| error.with_line_and_column(file))
}

/// The syntax of a list of features.
#[derive(Clone, Copy, PartialEq)]
enum ListSyntax {
    Array,
    /// Objects separated only by whitespace, up to the end of the file.
    Sequence,
}

/// The kind of the first top-level object.
enum RootKind {
    Collection,
    Topology,
    SingleObject,
}

/// The result of parsing one chunk.
struct ChunkResult {
    /// The start of the first feature not read, or the end of the list.
    end_offset: usize,
    /// Whether more features follow, or an error with its byte offset in the buffer.
    result: std::result::Result<bool, (VectorError, usize)>,
}

struct DocumentReader<'a> {
    buffer: ReadBuffer<'a>,
    /// The result, then scratch tables for the other threads.
    tables: Vec<FeatureTable>,
    /// The other members of the top-level collection, at index 0.
    foreign: Properties,
}

impl<'a> DocumentReader<'a> {
    fn read(buffer: ReadBuffer<'a>, context: &mut ReadContext<'_>) -> Result<bool> {
        let mut document =
            Self { buffer, tables: vec![FeatureTable::default()], foreign: Properties::default() };
        // Stays `None` for an array or a sequence of objects.
        let mut root_type = None;
        if document.buffer.peek()? == Some(b'[') {
            document.read_array()?;
        } else {
            root_type = Some(match document.detect_root_kind()? {
                RootKind::Topology => return Ok(false),
                RootKind::Collection => {
                    document.read_collection().map(|()| RootType::FeatureCollection)?
                }
                RootKind::SingleObject => document.read_first_object()?,
            });
        }
        if document.buffer.peek()?.is_some() {
            root_type = None;
            document.read_list(ListSyntax::Sequence)?;
        }
        let Self { buffer, mut tables, mut foreign } = document;
        drop(buffer);
        let table = tables.swap_remove(0);
        if !table.geometries.coordinates.is_empty() {
            members::discard_bbox_numbers(&mut foreign)?;
        }
        warn_of_duplicate_keys(&table, &foreign, context);
        context.dataset.root_type = root_type.unwrap_or_default();
        context.dataset.is_rewrite_lossy |= root_type.is_none() || table.has_inner_collections;
        context.add_default_layer(table)?;
        context.set_foreign_members(foreign).map(|()| true)
    }

    /// Reads the feature or geometry that the file starts with.
    fn read_first_object(&mut self) -> Result<RootType> {
        let table = &mut self.tables[0];
        let root_type = self.buffer.parse_with_refill(|json| {
            table.clear();
            read_object(json, table, 1)
        });
        root_type.map_err(|error| error.in_feature(0))
    }

    /// Detects the kind of the first object without consuming it.
    fn detect_root_kind(&mut self) -> Result<RootKind> {
        self.buffer.parse_with_refill(|json| {
            let start = json.offset;
            let mut has_more = json.open_object()?;
            // Members come in any order, and those of a topology may be foreign to GeoJSON.
            let mut fallback = RootKind::SingleObject;
            let root_kind = loop {
                if !has_more {
                    break fallback;
                }
                match &*json.read_member_name()? {
                    "type" if json.eat_literal("\"Topology\"") => break RootKind::Topology,
                    "type" if json.eat_literal("\"Feature\"") => break RootKind::SingleObject,
                    "type" if json.eat_literal("\"FeatureCollection\"") => {
                        break RootKind::Collection;
                    }
                    "features" => break RootKind::Collection,
                    "geometry" | "coordinates" | "geometries" => break RootKind::SingleObject,
                    "arcs" | "objects" => fallback = RootKind::Topology,
                    _ => {}
                }
                json.skip()?;
                has_more = json.advance_to_next_member()?;
            };
            json.offset = start;
            Ok(root_kind)
        })
    }

    fn read_collection(&mut self) -> Result<()> {
        let mut has_more = self.buffer.parse_with_refill(|json| json.open_object())?;
        let mut has_features = false;
        while has_more {
            let name =
                self.buffer.parse_with_refill(|json| Ok(json.read_member_name()?.into_owned()))?;
            match name.as_str() {
                "features" => {
                    has_features = true;
                    self.read_array()?;
                }
                "type" => self.buffer.parse_with_refill(|json| json.skip())?,
                name => self.buffer.parse_with_refill(|json| {
                    if name == CRS {
                        read_crs_into(&mut json.clone(), &mut self.tables[0])?;
                    }
                    json.read_value(|value| self.foreign.get_or_insert_column(name)?.set(0, value))
                })?,
            }
            has_more = self.buffer.parse_with_refill(|json| json.advance_to_next_member())?;
        }
        if has_features { Ok(()) } else { Err(missing_features_error()) }
    }

    fn read_array(&mut self) -> Result<()> {
        let has_features = self.buffer.parse_with_refill(|json| {
            let has_more = !json.eat_literal("null") && json.open_array()?;
            if has_more && json.peek() != b'{' {
                Err(json.syntax_error("a feature"))
            } else {
                Ok(has_more)
            }
        })?;
        if has_features { self.read_list(ListSyntax::Array) } else { Ok(()) }
    }

    fn read_list(&mut self, syntax: ListSyntax) -> Result<()> {
        let mut is_first = true;
        loop {
            let (bounds, has_remainder) = self.split_into_chunks(syntax);
            self.tables.resize_with(self.tables.len().max(bounds.len() - 1), FeatureTable::default);
            let buffer = &self.buffer;
            let parse_chunk = |(table, bounds): (&mut FeatureTable, &[usize])| {
                read_chunk(buffer.cursor(bounds[0]), bounds[1], syntax, table)
            };
            let chunks: Vec<ChunkResult> = match bounds.len() {
                2 => vec![parse_chunk((&mut self.tables[0], &bounds))],
                _ => {
                    self.tables.par_iter_mut().zip(bounds.par_windows(2)).map(parse_chunk).collect()
                }
            };
            let (output, scratch) = self.tables.split_at_mut(1);
            let mut result = Ok(true);
            for (index, chunk) in chunks.into_iter().enumerate() {
                if matches!(result, Ok(true)) && self.buffer.offset == bounds[index] {
                    if index > 0 {
                        output[0].append(&scratch[index - 1])?;
                    }
                    (self.buffer.offset, result) = (chunk.end_offset, chunk.result);
                }
            }
            scratch.iter_mut().for_each(FeatureTable::clear);
            let feature = output[0].len();
            match result {
                Ok(false) if syntax == ListSyntax::Array || self.buffer.peek()?.is_none() => {
                    return Ok(());
                }
                Ok(true) if has_remainder && bounds.last() == Some(&self.buffer.offset) => {
                    if std::mem::take(&mut is_first) {
                        output[0].geometries.reserve_by_factor(self.buffer.remaining_ratio());
                    }
                    self.buffer.refill()?;
                }
                Ok(_) => {}
                Err((error, at)) => self
                    .buffer
                    .refill_if_truncated(error, at)
                    .map_err(|error| error.in_feature(feature))?,
            }
        }
    }

    /// Returns the chunk boundaries, and whether the last chunk ends before the end of the buffer.
    fn split_into_chunks(&self, syntax: ListSyntax) -> (Vec<usize>, bool) {
        let ReadBuffer { text, offset, file, .. } = &self.buffer;
        let starts_feature = |&brace: &usize| is_probable_feature_start(text, brace, syntax);
        let braces =
            |from: usize| memchr::memchr_iter(b'{', &text[from..]).map(move |brace| from + brace);
        let last = match file {
            Some(_) => braces(text.len().min(offset + 1)).rfind(starts_feature),
            // In-memory text is also limited to `BUFFER_BYTES` per pass, to keep the scratch tables
            // small.
            None => braces(text.len().min(offset + BUFFER_BYTES)).find(starts_feature),
        };
        let end = last.unwrap_or(text.len());
        let chunk_count = match (end - offset) / MIN_CHUNK_BYTES {
            0 | 1 => 1,
            max_count => max_count.min(rayon::current_num_threads()),
        };
        let mut bounds = vec![*offset];
        bounds.extend(
            (1..chunk_count)
                .filter_map(|chunk_index| {
                    braces(offset + (end - offset) / chunk_count * chunk_index).find(starts_feature)
                })
                .filter(|&start| start < end),
        );
        bounds.dedup();
        bounds.push(last.unwrap_or(usize::MAX));
        (bounds, last.is_some())
    }
}

/// Adds a warning for the keys that an object has twice, of which only the last value is kept.
fn warn_of_duplicate_keys(
    table: &FeatureTable,
    collection_members: &Properties,
    context: &mut ReadContext<'_>,
) {
    let objects = [
        &table.properties,
        &table.foreign_members,
        &table.geometry_foreign_members,
        collection_members,
    ];
    let columns = objects.into_iter().flat_map(Properties::columns);
    let mut names = Vec::from_iter(
        columns.filter(|column| column.has_overwritten_value).map(|column| column.name()),
    );
    names.extend(table.ids.has_overwritten_value.then_some("id"));
    if !names.is_empty() {
        context.add_notice(format_args!(
            "left out all but the last value of the repeated keys {}",
            format_list(names)
        ));
    }
}

fn is_probable_feature_start(text: &[u8], brace: usize, syntax: ListSyntax) -> bool {
    let mut before = text[..brace].iter().rev().filter(|&&byte| byte > b' ');
    if syntax == ListSyntax::Array && before.next() != Some(&b',') || before.next() != Some(&b'}') {
        return false;
    }
    let mut json = JsonCursor { text, offset: brace + 1 };
    syntax == ListSyntax::Sequence
        || match json.read_member_name().as_deref() {
            Ok("type") => json.eat_literal("\"Feature\""),
            name => matches!(name, Ok("geometry" | "properties" | "id" | "bbox")),
        }
}

/// Reads features until one starts at or after `end`.
fn read_chunk(
    mut json: JsonCursor<'_>,
    end: usize,
    syntax: ListSyntax,
    table: &mut FeatureTable,
) -> ChunkResult {
    loop {
        let (at, count, measures) = (json.offset, table.len(), table.measure_count);
        let result = read_object(&mut json, table, 1).and_then(|_| match syntax {
            ListSyntax::Array => json.advance_to_next_element(),
            ListSyntax::Sequence => Ok(json.peek() != 0),
        });
        match result {
            Ok(has_more) => {
                json.peek();
                if !has_more || json.offset >= end {
                    return ChunkResult { end_offset: json.offset, result: Ok(has_more) };
                }
            }
            Err(error) => {
                table.truncate(count);
                table.measure_count = measures;
                return ChunkResult { end_offset: at, result: Err((error, json.offset)) };
            }
        }
    }
}
