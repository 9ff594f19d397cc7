//! Tiles at paths or URLs that follow a pattern such as `{z}/{x}/{y}.png`.

use std::path::Path;

use resource_io::TileTemplate;
use resource_io::uri::{get_extension, is_url};

use super::index;
use super::template_set::TemplateSet;
use super::tile_set::TileSet;
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::raster::Raster;
use crate::source_spec::MAX_ZOOM;

const INDEX_NAMES: [&str; 2] = ["layer.json", "tilemapresource.xml"];

pub(crate) fn is_template(address: &str) -> bool {
    TileTemplate::is_template(address)
}

pub(crate) fn is_tile_directory(directory: &Path) -> bool {
    directory.is_dir()
        && (INDEX_NAMES.iter().any(|name| directory.join(name).is_file())
            || (0..=MAX_ZOOM).any(|zoom| directory.join(zoom.to_string()).is_dir()))
}

pub(crate) fn open(context: &OpenContext<'_>) -> Result<Raster> {
    let pattern = &context.spec.address;
    // Such a set cannot be georeferenced without its index, so one in its directory is used.
    let root =
        pattern.split_once("{z}/{x}/{y}.").filter(|_| !is_url(pattern)).map(|(root, _)| root);
    match root.and_then(find_index) {
        Some(index) => index::open(context, &index),
        None => open_pattern(context, pattern)?.into_raster(context),
    }
}

pub(crate) fn open_directory(context: &OpenContext<'_>) -> Result<Raster> {
    let root = format!("{}/", context.spec.address.trim_end_matches('/'));
    if let Some(index) = find_index(&root) {
        return index::open(context, &index);
    }
    ["png", "jpg", "jpeg", "webp", "terrain"]
        .iter()
        .find_map(|extension| {
            open_pattern(context, &format!("{root}{{z}}/{{x}}/{{y}}.{extension}")).ok()
        })
        .ok_or_else(|| {
            RasterErrorKind::Usage("this directory has no tiles like 12/691/1587.png".into())
        })?
        .into_raster(context)
}

fn open_pattern(context: &OpenContext<'_>, pattern: &str) -> Result<TileSet> {
    let mut set = TemplateSet::new(TileTemplate::new(pattern)?, &get_extension(pattern));
    set.scheme = set.scheme.with_settings(context.spec);
    // `{-y}` in the source takes precedence over `#xyz`.
    set.scheme.rows_from_south |= set.template.rows_from_south;
    set.into_tile_set(context)
}

fn find_index(root: &str) -> Option<String> {
    INDEX_NAMES.iter().map(|name| format!("{root}{name}")).find(|path| Path::new(path).is_file())
}
