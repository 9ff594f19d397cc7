//! The context in which a source is opened.

use std::cell::RefCell;

use crate::fetcher::Fetcher;
use crate::inputs::Inputs;
use crate::options::ReadOptions;
use crate::source_spec::SourceSpec;

/// The state that the format readers share while one source is opened.
pub(crate) struct OpenContext<'a> {
    pub(crate) name: &'a str,
    pub(crate) spec: &'a SourceSpec,
    pub(crate) options: &'a ReadOptions,
    pub(crate) fetcher: Fetcher,
    /// The local files that the raster reads. Readers add the sidecars that they find.
    pub(crate) inputs: RefCell<Inputs>,
}
