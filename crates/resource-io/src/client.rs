//! Reads a URI, whether it is a path or a URL.

use std::fs::File;
#[cfg(feature = "http")]
use std::sync::Arc;
use std::{fmt, io};

use tile_cache::Cancel;

use crate::document::Document;
use crate::error::{ResourceError, Result};
use crate::gzip::{GZIP_SIGNATURE, decompress_gzip};
#[cfg(feature = "http")]
use crate::http::{HttpClient, RemoteFile, Request};
use crate::options::{CacheMode, ClientOptions};
use crate::resource::Resource;
use crate::uri::is_url;

/// Reads local files and, with the `http` feature, URLs. Its methods block.
///
/// Use one client per data source. Clones share connections, the limit of six concurrent requests,
/// and any pause that a server asks for.
#[derive(Clone)]
pub struct Client {
    #[cfg(feature = "http")]
    http: Arc<HttpClient>,
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

/// The result of reading a whole file that exists.
pub(crate) struct Content {
    /// The file, decompressed if it was gzipped.
    pub(crate) bytes: Vec<u8>,
    pub(crate) final_url: Option<String>,
    pub(crate) is_cache_hit: bool,
}

impl Client {
    /// Creates a client. It opens no connection until a URL is read.
    #[cfg_attr(not(feature = "http"), expect(unused_variables))]
    pub fn new(options: ClientOptions) -> Self {
        Self {
            #[cfg(feature = "http")]
            http: Arc::new(HttpClient::new(options)),
        }
    }

    /// Reads a whole file, and decompresses it if it is gzipped. Returns `None` if it does not
    /// exist, which a server says with 204, 404 or 410.
    ///
    /// # Errors
    ///
    /// If the file is larger than [`MAX_BUFFER_SIZE`](crate::MAX_BUFFER_SIZE), if `cancel` is
    /// signalled, or if the disk, the network or the server fails.
    pub fn read(&self, uri: &str, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        Ok(self.read_content(uri, CacheMode::Any, cancel)?.map(|content| content.bytes))
    }

    /// Reads a text file as [`read`](Self::read) does, and records where redirects led.
    ///
    /// # Errors
    ///
    /// If the file does not exist, and those of [`read`](Self::read).
    pub fn read_document(&self, uri: &str) -> Result<Document> {
        match self.read_content(uri, CacheMode::UnlessRedirected, &Cancel::default())? {
            Some(content) => Ok(Document::new(&content.bytes, uri, content.final_url)),
            None if is_url(uri) => Err(ResourceError::from_missing_status(404)),
            None => Err(io::Error::new(io::ErrorKind::NotFound, "no such file").into()),
        }
    }

    /// Opens a file of any size for range reads. A gzipped file is decompressed into memory.
    ///
    /// # Errors
    ///
    /// If the file does not exist, and those of [`read`](Self::read).
    pub fn open(&self, uri: &str) -> Result<Resource> {
        let resource =
            if is_url(uri) { self.open_url(uri)? } else { Resource::from_path(uri.as_ref())? };
        if resource.read_signature()?.starts_with(GZIP_SIGNATURE) {
            return Ok(Resource::from_bytes(decompress_gzip(resource.read_all()?)?));
        }
        Ok(resource)
    }

    pub(crate) fn read_content(
        &self,
        uri: &str,
        cache_mode: CacheMode,
        cancel: &Cancel,
    ) -> Result<Option<Content>> {
        if is_url(uri) {
            return self.read_url(uri, cache_mode, cancel);
        }
        let file = match File::open(uri) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            result => result?,
        };
        let bytes = decompress_gzip(Resource::from_file(file)?.read_all()?)?;
        Ok(Some(Content { bytes, final_url: None, is_cache_hit: false }))
    }
}

#[cfg(feature = "http")]
impl Client {
    fn read_url(
        &self,
        url: &str,
        cache_mode: CacheMode,
        cancel: &Cancel,
    ) -> Result<Option<Content>> {
        let response =
            self.http.fetch(&Request { url, cache_mode, ..Request::default() }, cancel)?;
        if !response.is_found() {
            return Ok(None);
        }
        let bytes = decompress_gzip(response.body)?;
        Ok(Some(Content {
            bytes,
            final_url: response.final_url,
            is_cache_hit: response.is_cache_hit,
        }))
    }

    fn open_url(&self, url: &str) -> Result<Resource> {
        RemoteFile::open(&self.http, url).map(Resource::from_remote_file)
    }
}

#[cfg(not(feature = "http"))]
impl Client {
    fn read_url(&self, url: &str, _: CacheMode, _: &Cancel) -> Result<Option<Content>> {
        self.open_url(url).map(|_| None)
    }

    fn open_url(&self, _: &str) -> Result<Resource> {
        Err(ResourceError::unsupported("a URL", "build the program with the feature \"http\""))
    }
}
