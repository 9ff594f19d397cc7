//! Extracts vector files from zip and gzip archives.

use std::{
    collections::HashMap,
    io::{self, Cursor, Read},
};

use crate::{
    VectorFormat,
    error::{ErrorKind, Result, VectorError},
    limits,
    message::{format_list, quote_text},
    open,
    read_context::ReadContext,
};

/// Groups of file extensions, in priority order. Only the members of the first group that occurs in
/// an archive are read.
const EXTENSION_GROUPS: [&[&str]; 4] = [
    &["shp"],
    &["kml"],
    &["gpkg", "fgb", "geojson", "geojsonl", "topojson", "gpx", "arrow", "arrows", "feather"],
    &["json", "csv", "tsv"],
];

/// Extensions of nested archives, which are not extracted.
const ARCHIVE_EXTENSIONS: &[&str] = &["zip", "kmz", "gz"];

/// The maximum compression ratio of the deflate algorithm.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(crate) struct Archive {
    /// The path of the member that is being read.
    pub(crate) member_path: String,
    zip: zip::ZipArchive<Cursor<Vec<u8>>>,
    /// The index of each member, keyed by its lower-case path.
    indices_by_name: HashMap<String, usize>,
    expanded_bytes: u64,
}

impl Archive {
    /// Decompresses the member `name`, ignoring case. Returns `None` if it does not exist.
    pub(crate) fn extract_member(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(&index) = self.indices_by_name.get(&name.to_lowercase()) else { return Ok(None) };
        let file = self.zip.by_index(index).map_err(corrupt_archive_error)?;
        let size = file.size();
        self.expanded_bytes = self.expanded_bytes.saturating_add(size);
        limits::check_expanded(self.expanded_bytes)?;
        // Reading one extra byte triggers the checksum test and detects an understated size.
        let bytes = decompress(file.take(size + 1))?;
        if bytes.len() as u64 == size {
            Ok(Some(bytes))
        } else {
            Err(corrupt_archive_error("a file is not of its stated size"))
        }
    }
}

pub(crate) fn read_zip(bytes: Vec<u8>, context: &mut ReadContext<'_>) -> Result<()> {
    let zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(corrupt_archive_error)?;
    let names = zip
        .file_names()
        .map(|name| Ok(name.map_err(corrupt_archive_error)?.replace('\\', "/")))
        .collect::<Result<Vec<String>>>()?;
    let indices_by_name =
        names.iter().enumerate().map(|(index, name)| (name.to_lowercase(), index)).collect();
    // Skips the AppleDouble metadata file that macOS adds for each member.
    let visible_names = || {
        names.iter().filter(|name| {
            !name.starts_with("__MACOSX/") && !name.contains("/._") && !name.starts_with("._")
        })
    };
    let filter_by_extension = |extensions: &[&str]| -> Vec<&String> {
        visible_names()
            .filter(|name| {
                name.rsplit_once('.')
                    .is_some_and(|(_, extension)| extensions.contains(&&*extension.to_lowercase()))
            })
            .collect()
    };
    let members =
        EXTENSION_GROUPS.into_iter().map(filter_by_extension).find(|members| !members.is_empty());
    let members = members.ok_or_else(|| {
        VectorError::new(ErrorKind::UnknownFormat, "the archive holds no vector file")
    })?;
    let skipped_members = EXTENSION_GROUPS[..3]
        .iter()
        .chain([&ARCHIVE_EXTENSIONS])
        .flat_map(|extensions| filter_by_extension(extensions))
        .filter(|name| !members.contains(name));
    if skipped_members.clone().next().is_some() {
        context.add_notice(format_args!(
            "left out {}, of another format; unpack the archive to read them",
            format_list(skipped_members.map(String::as_str))
        ));
    }
    for name in
        filter_by_extension(EXTENSION_GROUPS[3]).into_iter().filter(|name| !members.contains(name))
    {
        context.dataset.omitted_metadata.add(format_args!("the file {}", quote_text(name)));
    }
    context.archive =
        Some(Archive { member_path: String::new(), zip, indices_by_name, expanded_bytes: 0 });
    for &name in &members {
        let (stem, _) = name.rsplit_once('.').unwrap_or_default();
        let layer = stem.rsplit('/').next().unwrap_or(stem);
        if members.len() == 1 || context.select_layer(layer) {
            layer.clone_into(&mut context.layer_name);
            read_member(name, context)
                .map_err(|error| error.in_file(context.dataset.format_notice(name)))?;
        }
    }
    if context.dataset.format == VectorFormat::Kml {
        context.dataset.format = VectorFormat::Kmz;
    }
    Ok(())
}

fn read_member(name: &str, context: &mut ReadContext<'_>) -> Result<()> {
    let Some(archive) = &mut context.archive else { return Ok(()) };
    name.clone_into(&mut archive.member_path);
    let bytes = archive.extract_member(name)?.unwrap_or_default();
    open::read_unpacked(bytes.into(), context)
}

/// Decompresses gzip data of up to [`limits::MAX_EXPANDED_BYTES`].
///
/// The gzip trailer declares the size of the last member only, modulo 4 GiB. Output that exceeds
/// the declared size is measured before any more of it is stored.
pub(crate) fn gunzip(compressed: &[u8]) -> Result<Vec<u8>> {
    let decoder = || flate2::bufread::MultiGzDecoder::new(compressed);
    if compressed.len() as u64 * MAX_DEFLATE_RATIO > limits::MAX_EXPANDED_BYTES {
        let declared_size =
            compressed.last_chunk().map_or(0, |&size| u32::from_le_bytes(size).into());
        if declared_size > limits::MAX_EXPANDED_BYTES {
            let quantity =
                "bytes once expanded, according to the gzip trailer; the file may be truncated";
            return Err(limits::exceeded_error(limits::MAX_EXPANDED_BYTES, quantity));
        }
        let mut rest = decoder();
        let prefix = decompress(rest.by_ref().take(declared_size + 1))?;
        if prefix.len() as u64 <= declared_size {
            return Ok(prefix);
        }
        drop(prefix);
        let remaining_size =
            io::copy(&mut rest.take(limits::MAX_EXPANDED_BYTES - declared_size), &mut io::sink());
        limits::check_expanded(declared_size + 1 + remaining_size.map_err(corrupt_archive_error)?)?;
    }
    decompress(decoder())
}

/// Reads `decompressor` to its end. Fails if the output exceeds [`limits::MAX_EXPANDED_BYTES`].
fn decompress(decompressor: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decompressor
        .take(limits::MAX_EXPANDED_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(corrupt_archive_error)?;
    limits::check_expanded(bytes.len() as u64).map(|()| bytes)
}

fn corrupt_archive_error(cause: impl std::fmt::Display) -> VectorError {
    VectorError::malformed(format_args!("the archive cannot be unpacked: {cause}"))
}
