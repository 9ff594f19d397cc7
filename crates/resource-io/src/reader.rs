//! A resource as a stream, for libraries that parse one.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use tile_cache::Cancel;

use crate::resource::Resource;

/// The size of the first page, which arrives when a remote file is opened. Pages are aligned to it.
const FIRST_PAGE_SIZE: u64 = 1 << 14;

/// Reads a [`Resource`] through [`Read`] and [`Seek`]. It buffers one page, so that seeking within
/// a header makes no further request. Its I/O errors wrap a [`ResourceError`](crate::ResourceError).
#[derive(Debug)]
pub struct ResourceReader<'a> {
    resource: &'a Resource,
    offset: u64,
    page_size: u64,
    page_offset: u64,
    page: Vec<u8>,
}

impl<'a> ResourceReader<'a> {
    /// Creates a reader at the start of `resource` that reads `page_size` bytes at a time, or 16 kB
    /// if that is more.
    pub fn new(resource: &'a Resource, page_size: u64) -> Self {
        let page_size = page_size.max(FIRST_PAGE_SIZE);
        Self { resource, offset: 0, page_size, page_offset: 0, page: Vec::new() }
    }
}

impl BufRead for ResourceReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.offset >= self.resource.length() {
            return Ok(&[]);
        }
        if !(self.page_offset..self.page_offset + self.page.len() as u64).contains(&self.offset) {
            let start = self.offset / FIRST_PAGE_SIZE * FIRST_PAGE_SIZE;
            let size = if start == 0 { FIRST_PAGE_SIZE } else { self.page_size };
            let size = size.min(self.resource.length() - start);
            let page = self.resource.read_range(start, size, &Cancel::default());
            (self.page_offset, self.page) = (start, page.map_err(io::Error::other)?);
        }
        Ok(&self.page[(self.offset - self.page_offset) as usize..])
    }

    fn consume(&mut self, byte_count: usize) {
        self.offset += byte_count as u64;
    }
}

impl Read for ResourceReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(buffer)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}

impl Seek for ResourceReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.offset = match position {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(delta) => self.offset.saturating_add_signed(delta),
            SeekFrom::End(delta) => self.resource.length().saturating_add_signed(delta),
        };
        Ok(self.offset)
    }
}
