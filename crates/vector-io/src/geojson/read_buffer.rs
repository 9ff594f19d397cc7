//! A sliding read buffer over a JSON file.

use std::{borrow::Cow, fs::File, io::Read};

use crate::{
    error::{ErrorKind, Result, VectorError},
    format::get_bom_length,
    json::JsonCursor,
};

pub(super) const BUFFER_BYTES: usize = 4 << 20;

pub(super) struct ReadBuffer<'a> {
    pub(super) text: Cow<'a, [u8]>,
    /// The read position in `text`.
    pub(super) offset: usize,
    /// The file offset of the start of `text`.
    base_offset: u64,
    /// The size of the file in bytes.
    file_size: u64,
    /// The source of further input; `None` once `text` reaches the end of the file.
    pub(super) file: Option<&'a File>,
}

impl<'a> ReadBuffer<'a> {
    pub(super) fn from_text(text: &'a [u8]) -> Self {
        Self {
            text: text.into(),
            offset: get_bom_length(text),
            base_offset: 0,
            file_size: text.len() as u64,
            file: None,
        }
    }

    pub(super) fn from_file(file: &'a File) -> Result<Self> {
        let file_size = file.metadata()?.len();
        let mut window = Self {
            text: Vec::new().into(),
            offset: 0,
            base_offset: 0,
            file_size,
            file: Some(file),
        };
        window.refill()?;
        window.offset = get_bom_length(&window.text);
        Ok(window)
    }

    /// Returns the ratio of unread bytes to consumed bytes.
    pub(super) fn remaining_ratio(&self) -> f64 {
        self.file_size as f64 / (self.base_offset + self.offset as u64).max(1) as f64 - 1.0
    }

    pub(super) fn cursor(&self, offset: usize) -> JsonCursor<'_> {
        JsonCursor { text: &self.text, offset }
    }

    /// Discards the consumed bytes and reads more. Returns `false` at the end of the file.
    pub(super) fn refill(&mut self) -> Result<bool> {
        let Some(file) = self.file else { return Ok(false) };
        let text = self.text.to_mut();
        text.drain(..self.offset);
        self.base_offset += std::mem::take(&mut self.offset) as u64;
        // Doubling the buffer bounds the cost of reparsing a large feature.
        let requested_bytes = BUFFER_BYTES.saturating_sub(text.len()).max(text.len());
        text.reserve_exact(requested_bytes);
        if file.take(requested_bytes as u64).read_to_end(text)? < requested_bytes {
            self.file = None;
        }
        Ok(true)
    }

    /// Calls `parse` at the read position, and refills and retries while it reports truncated
    /// input.
    pub(super) fn parse_with_refill<T>(
        &mut self,
        mut parse: impl FnMut(&mut JsonCursor<'_>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let mut json = self.cursor(self.offset);
            let result = parse(&mut json);
            let offset = json.offset;
            match result {
                Ok(value) => {
                    self.offset = offset;
                    return Ok(value);
                }
                Err(error) => self.refill_if_truncated(error, offset)?,
            }
        }
    }

    /// Refills the buffer if `error` reports truncated input and the file has more. Otherwise
    /// returns `error` with its file offset; `offset` is its position in the buffer.
    pub(super) fn refill_if_truncated(&mut self, error: VectorError, offset: usize) -> Result<()> {
        if error.kind() != ErrorKind::Truncated {
            Err(error.at_byte(self.base_offset + offset as u64))
        } else if self.refill()? {
            Ok(())
        } else {
            Err(error.at_byte(self.base_offset + self.text.len() as u64))
        }
    }

    /// Returns the next non-whitespace byte, or `None` at the end of the file.
    pub(super) fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let mut json = self.cursor(self.offset);
            json.peek();
            self.offset = json.offset;
            if self.offset < self.text.len() || !self.refill()? {
                return Ok(self.text.get(self.offset).copied());
            }
        }
    }
}
