#![doc = include_str!("../README.md")]

mod atomic_write;
mod cache_directory;
mod cache_file;
mod client;
mod decode_scope;
mod document;
mod error;
mod file_identity;
mod gzip;
#[cfg(feature = "http")]
mod http;
mod options;
mod positional_io;
mod proxy;
mod reader;
mod redaction;
mod resource;
mod sync;
mod tiles;
pub mod uri;

pub use atomic_write::{check_writable, remove_temporary_files, write_atomically};
pub use cache_directory::get_default_cache_directory;
pub use cache_file::{CacheFile, CacheFileWriter, CacheLocation};
pub use client::Client;
pub use decode_scope::decode_or_refetch;
pub use document::{Document, decode_text};
pub use error::{HttpError, ResourceError, format_excerpt};
pub use file_identity::FileIdentity;
pub use gzip::{MAX_BUFFER_SIZE, decompress_gzip};
pub use options::{ClientOptions, NetworkEvent, NetworkObserver};
pub use proxy::{ProxySettings, ProxyVariable};
pub use reader::ResourceReader;
pub use redaction::{
    Redactor, contains_secret, redact, redact_path, redact_source, replace_secrets,
};
pub use resource::{Resource, compute_hash};
#[cfg(feature = "mbtiles")]
pub use tiles::MbTiles;
pub use tiles::{
    PmTiles, PmTilesHeader, TemplateTiles, TileJson, TileSource, TileTemplate, TileType,
};

// Re-exported so that this crate can be a program's only dependency.
pub use tile_cache::{Cancel, XyzTile};
