//! The client through which one source reads its files.

use resource_io::{Client, ClientOptions, Resource};
use terrain_lod::Cancel;

use crate::error::Result;
use crate::options::ReadOptions;
use crate::truncation::check_complete_image;

pub(crate) struct Fetcher {
    pub(crate) client: Client,
}

impl Fetcher {
    pub(crate) fn new(options: &ReadOptions) -> Self {
        let client = Client::new(ClientOptions {
            cache_directory: options.cache_directory.clone(),
            cache_budget: options.download_budget,
            timeout: options.timeout,
            proxies: options.proxies.clone(),
            observer: options.network_observer.clone(),
        });
        Self { client }
    }

    /// Reads a small text file without its byte order mark, or returns `None` if it does not exist.
    pub(crate) fn read_text(&self, uri: &str) -> Result<Option<String>> {
        Ok(self.client.read(uri, &Cancel::default())?.map(|bytes| resource_io::decode_text(&bytes)))
    }

    /// Opens a file of any size.
    pub(crate) fn open(&self, uri: &str) -> Result<Resource> {
        let resource = self.client.open(uri)?;
        // A complete download is cached now, but its pixels are decoded later, or never.
        resource.as_bytes().map(check_complete_image).transpose()?;
        Ok(resource)
    }
}
