//! Patterns such as `{z}/{x}/{y}.png`, which give each tile a path or a URL.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use tile_cache::XyzTile;

use crate::error::{ResourceError, Result};
use crate::uri::is_url;

/// Maps tiles to paths or URLs.
///
/// A pattern has `{z}`, `{x}` and `{y}`, or `{quadkey}`. `{-y}` and `{reverseY}` are the row counted
/// from the south. Leaflet's `{s}` becomes `a`, and its `{r}` is removed.
#[derive(Clone, PartialEq)]
pub struct TileTemplate {
    /// The pattern of each zoom, in which only `{x}`, `{y}` and `{quadkey}` are left.
    patterns: BTreeMap<u8, String>,
    /// Whether `{y}` counts rows from the south, as TMS does.
    pub rows_from_south: bool,
}

impl fmt::Debug for TileTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TileTemplate").finish_non_exhaustive()
    }
}

impl TileTemplate {
    /// Returns `true` if `uri` has a token that marks it as a template.
    pub fn is_template(uri: &str) -> bool {
        ["{z}", "{x}", "{y}", "{quadkey}"].iter().any(|token| uri.contains(token))
    }

    /// Creates a template that uses `pattern` for every zoom.
    ///
    /// # Errors
    ///
    /// If `pattern` lacks a required token, or is a URL with an unknown one.
    pub fn new(pattern: &str) -> Result<Self> {
        if !pattern.contains("{z}") && !pattern.contains("{quadkey}") {
            return Err(MISSING_TOKEN);
        }
        Self::from_zoom_patterns((0..=XyzTile::MAX_ZOOM).map(|zoom| (zoom, pattern.to_owned())))
    }

    /// Creates a template from a pattern for each zoom that has tiles. They need no `{z}`.
    ///
    /// # Errors
    ///
    /// If a pattern lacks a required token, or is a URL with an unknown one.
    pub fn from_zoom_patterns(patterns: impl IntoIterator<Item = (u8, String)>) -> Result<Self> {
        let mut template = Self { patterns: BTreeMap::new(), rows_from_south: false };
        for (zoom, mut pattern) in patterns {
            for token in ["{-y}", "{reverseY}"] {
                template.rows_from_south |= pattern.contains(token);
                pattern = pattern.replace(token, "{y}");
            }
            let pattern =
                pattern.replace("{z}", &zoom.to_string()).replace("{s}", "a").replace("{r}", "");
            if !(pattern.contains("{x}") && pattern.contains("{y}")
                || pattern.contains("{quadkey}"))
            {
                return Err(MISSING_TOKEN);
            }
            if is_url(&pattern) && fill_pattern(&pattern, XyzTile::ROOT, 0).contains('{') {
                return Err(ResourceError::InvalidUri(
                    "only {z}, {x}, {y}, {-y}, {s}, {r} and {quadkey} can be left open in a template",
                ));
            }
            template.patterns.insert(zoom, pattern);
        }
        Ok(template)
    }

    /// Returns `true` if the tiles are on a server.
    pub fn is_remote(&self) -> bool {
        self.patterns.values().any(|pattern| is_url(pattern))
    }

    /// Returns `true` if the template has `{quadkey}`, which cannot name zoom 0.
    pub fn has_quadkey(&self) -> bool {
        self.patterns.values().any(|pattern| pattern.contains("{quadkey}"))
    }

    /// Returns the path or URL of `tile`, or `None` if its zoom has no pattern.
    pub fn format_uri(&self, tile: XyzTile) -> Option<String> {
        let row = if self.rows_from_south { tile.flip_row().row } else { tile.row };
        Some(fill_pattern(self.patterns.get(&tile.zoom)?, tile, row))
    }

    /// Calls `visit` with each tile of `zoom` that has a local file, in no particular order. Returns
    /// `false` if it stopped after `max_entry_count` matching files and directories.
    pub fn list_local_tiles(
        &self,
        zoom: u8,
        max_entry_count: usize,
        mut visit: impl FnMut(XyzTile),
    ) -> bool {
        let mut remaining_count = max_entry_count;
        if let Some(pattern) = self.patterns.get(&zoom) {
            list_files(pattern, [0; 2], &mut remaining_count, &mut |[column, row]| {
                let tile = XyzTile { zoom, column, row };
                if row >> zoom == 0 {
                    visit(if self.rows_from_south { tile.flip_row() } else { tile });
                }
            });
        }
        remaining_count > 0
    }
}

const MISSING_TOKEN: ResourceError = ResourceError::InvalidUri("a template needs {z}, {x} and {y}");

fn fill_pattern(pattern: &str, tile: XyzTile, row: u32) -> String {
    let uri = pattern.replace("{x}", &tile.column.to_string()).replace("{y}", &row.to_string());
    if uri.contains("{quadkey}") { uri.replace("{quadkey}", &tile.to_quadkey()) } else { uri }
}

/// Calls `visit` with the `{x}` and `{y}` of each file that matches `pattern`. `indices` has the
/// values that parent directories have matched.
fn list_files(
    pattern: &str,
    indices: [u32; 2],
    remaining_count: &mut usize,
    visit: &mut impl FnMut([u32; 2]),
) {
    let Some(token_start) = ["{x}", "{y}"].iter().filter_map(|token| pattern.find(token)).min()
    else {
        if Path::new(pattern).is_file() {
            visit(indices);
        }
        return;
    };
    let (directory, rest) =
        pattern.split_at(pattern[..token_start].rfind(['/', '\\']).map_or(0, |index| index + 1));
    let (name_pattern, rest) = rest.split_at(rest.find(['/', '\\']).unwrap_or(rest.len()));
    let entries = fs::read_dir(if directory.is_empty() { "." } else { directory });
    for entry in entries.into_iter().flatten().flatten() {
        let Ok(name) = entry.file_name().into_string() else { continue };
        let Some(indices) = match_name(name_pattern, &name, indices) else { continue };
        if *remaining_count == 0 {
            return;
        }
        *remaining_count -= 1;
        match rest {
            "" => visit(indices),
            _ => list_files(&format!("{directory}{name}{rest}"), indices, remaining_count, visit),
        }
    }
}

/// Returns `indices` with the numbers that `name` has where `pattern` has `{x}` and `{y}`.
fn match_name(pattern: &str, name: &str, mut indices: [u32; 2]) -> Option<[u32; 2]> {
    let Some((prefix, tokens)) = pattern.split_once('{') else {
        return (pattern == name).then_some(indices);
    };
    let axis = ["x}", "y}"].iter().position(|token| tokens.starts_with(token))?;
    let name = name.strip_prefix(prefix)?;
    let digit_count = name.bytes().take_while(u8::is_ascii_digit).count();
    indices[axis] = name[..digit_count].parse().ok()?;
    match_name(&tokens[2..], &name[digit_count..], indices)
}
