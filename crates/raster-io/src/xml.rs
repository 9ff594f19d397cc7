//! XML parsing for map services and GDAL metadata.

use roxmltree::{Document, Node, ParsingOptions};

use crate::error::{RasterErrorKind, Result};

pub(crate) fn parse(text: &str) -> Result<Document<'_>> {
    let options = ParsingOptions { allow_dtd: true, ..Default::default() };
    Document::parse_with_options(text.trim_start(), options).map_err(RasterErrorKind::malformed)
}

/// Returns the elements called `name`, in any namespace and at any depth.
pub(crate) fn find_elements<'a>(
    xml: &'a Document<'a>,
    name: &'a str,
) -> impl Iterator<Item = Node<'a, 'a>> {
    xml.descendants().filter(move |node| node.tag_name().name() == name)
}
