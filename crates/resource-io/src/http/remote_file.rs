//! A file on a server, read with range requests.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tile_cache::Cancel;

use super::client::{HttpClient, Request};
use super::response::Response;
use crate::cache_directory::remove_entry;
use crate::decode_scope::record_cache_entry;
use crate::error::{ResourceError, Result};

/// The size of the first request, which covers the headers and directories of most files.
const PREFIX_SIZE: u64 = 1 << 14;

pub(crate) struct RemoteFile {
    client: Arc<HttpClient>,
    url: String,
    pub(crate) length: u64,
    /// The validator and the length, which change when the file is replaced.
    version: String,
    has_validator: bool,
    /// The body of the first response: the whole file if the server ignores ranges.
    prefix: Vec<u8>,
    prefix_entry_path: Option<PathBuf>,
}

impl RemoteFile {
    pub(crate) fn open(client: &Arc<HttpClient>, url: &str) -> Result<Self> {
        let request = Request { url, range: Some(0..PREFIX_SIZE), ..Request::default() };
        let response = client.fetch(&request, &Cancel::default())?;
        if !response.is_found() {
            return Err(ResourceError::from_missing_status(response.status));
        }
        let length = match response.content_range {
            Some(range) if range.start == 0 => range.total_length,
            _ if response.status != 206 => response.body.len() as u64,
            _ => {
                return Err(ResourceError::InvalidResponse(
                    "the server does not state the file's length",
                ));
            }
        };
        Ok(Self {
            client: Arc::clone(client),
            url: url.to_owned(),
            length,
            version: format_version(&response),
            has_validator: response.get_validator().is_some(),
            prefix: response.body,
            prefix_entry_path: client.get_entry_path(&request),
        })
    }

    /// Returns values that identify this version of the file, if the server gives a validator.
    pub(crate) fn get_identity(&self) -> Option<(&str, &str)> {
        self.has_validator.then_some((&self.url, &self.version))
    }

    /// Returns the whole file, if the first response held all of it.
    pub(crate) fn as_bytes(&self) -> Option<&[u8]> {
        (self.prefix.len() as u64 >= self.length).then_some(&self.prefix)
    }

    pub(crate) fn read_range(&self, range: Range<u64>, cancel: &Cancel) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        if range.end <= self.prefix.len() as u64 {
            // If these bytes fail to decode, the next program to open the file must download them.
            self.prefix_entry_path.iter().for_each(|path| record_cache_entry(path, false));
            return Ok(self.prefix[range.start as usize..range.end as usize].to_vec());
        }
        let (url, version) = (&self.url, &self.version);
        let request = Request { url, range: Some(range.clone()), version, ..Request::default() };
        let response = self.client.fetch(&request, cancel)?;
        let is_requested_range = response.content_range.is_some_and(|sent| {
            sent.start == range.start && sent.byte_count == range.end - range.start
        });
        let error = match response.status {
            _ if !response.is_found() => ResourceError::from_missing_status(response.status),
            206 if format_version(&response) != self.version => {
                self.prefix_entry_path.iter().for_each(|path| remove_entry(path));
                ResourceError::Modified
            }
            _ if is_requested_range => return Ok(response.body),
            _ => ResourceError::InvalidResponse("the response is not the requested byte range"),
        };
        self.client.get_entry_path(&request).iter().for_each(|path| remove_entry(path));
        Err(error)
    }
}

fn format_version(response: &Response) -> String {
    let length = response.content_range.map(|range| range.total_length);
    format!("{:?} {length:?}", response.get_validator())
}
