//! State shared by all formats: file access, resource accounting and the list of skipped features.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::ReadOptions;
use crate::error::{ModelError, Result};
use crate::texture_image::TextureImage;

const GZIP: &[u8] = &[0x1f, 0x8b];

pub(crate) struct Reader {
    pub(crate) options: ReadOptions,
    /// The canonical path of the model's directory.
    pub(crate) base_directory: Option<PathBuf>,
    bytes: usize,
    vertices: usize,
    pub(crate) images: FxHashMap<PathBuf, Option<TextureImage>>,
    skipped: BTreeSet<String>,
    /// The absolute paths of the model's file and of the local files that it links to.
    pub(crate) source_files: BTreeSet<PathBuf>,
}

impl Reader {
    pub(crate) fn new(directory: Option<&Path>, options: &ReadOptions) -> Self {
        let base_directory =
            directory.and_then(|directory| Path::new(".").join(directory).canonicalize().ok());
        let (images, skipped, source_files) = Default::default();
        Self {
            options: *options,
            base_directory,
            bytes: 0,
            vertices: 0,
            images,
            skipped,
            source_files,
        }
    }

    pub(crate) fn skip(&mut self, feature: impl Into<String>) {
        // Text from the file must not send control characters to a terminal.
        self.skipped.insert(feature.into().replace(char::is_control, " "));
    }

    pub(crate) fn into_skipped(self) -> Vec<String> {
        self.skipped.into_iter().collect()
    }

    pub(crate) fn charge_vertices(&mut self, count: usize) -> Result<()> {
        self.vertices = self.vertices.saturating_add(count);
        check_limit(self.vertices, self.options.limits.vertices, "vertices")
    }

    pub(crate) fn charge_bytes(&mut self, count: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(count.try_into().unwrap_or(usize::MAX));
        check_limit(self.bytes, self.options.limits.bytes, "bytes")
    }

    pub(crate) fn read_file(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.charge_bytes(path.metadata()?.len())?;
        // A pipe has no canonical path.
        self.source_files.insert(path.canonicalize().unwrap_or_else(|_| path.into()));
        Ok(std::fs::read(path)?)
    }

    /// Decompresses gzip, and transcodes text that has a byte order mark to UTF-8.
    pub(crate) fn decompress<'a>(&mut self, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let mut bytes = Cow::Borrowed(bytes);
        if bytes.starts_with(GZIP) {
            let limits = self.options.limits;
            let max_size =
                bytes.len().saturating_mul(limits.compression).max(16 << 20).min(limits.bytes);
            let (mut compressed, mut decompressed) = (&*bytes, Vec::new());
            // `MultiGzDecoder` would reject the trailing padding of some old files.
            while compressed.starts_with(GZIP) {
                let remaining = (max_size - decompressed.len()) as u64;
                let member = flate2::bufread::GzDecoder::new(&mut compressed);
                member.take(remaining.saturating_add(1)).read_to_end(&mut decompressed)?;
                check_limit(decompressed.len(), max_size, "bytes after gzip decompression")?;
            }
            self.charge_bytes(decompressed.len() as u64)?;
            bytes = decompressed.into();
        }
        Ok(match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes().into(),
            None => bytes,
        })
    }
}

pub(crate) fn check_limit(count: usize, limit: usize, resource: &'static str) -> Result<()> {
    if count > limit { Err(ModelError::TooLarge { resource, limit }) } else { Ok(()) }
}
