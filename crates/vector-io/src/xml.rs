//! Parses XML into a flat tree of elements, identified by their local names.
//!
//! Real KML and GPX use prefixes that they never declare, so namespaces are not resolved. Entities
//! that a document defines are not expanded.

use std::borrow::Cow;

use encoding_rs::Encoding;
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event, attributes::Attributes},
};

use crate::{
    error::{Result, VectorError},
    limits,
    message::quote_text,
    read_context::ReadContext,
    text,
};

/// Elements that often contain unescaped HTML. Their inner markup is treated as text.
const HTML_ELEMENTS: [&str; 2] = ["description", "desc"];

/// One element. A document's nodes are stored in one array, in the order of their start tags.
#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    attributes: &'a str,
    text: Cow<'a, str>,
    /// The number of descendants, which directly follow this node in the array.
    descendant_count: u32,
    /// The byte offset of the start tag.
    byte_offset: u32,
}

/// An element, as the slice of its node and all its descendants.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a>(&'a [Node<'a>]);

impl<'a> Element<'a> {
    #[inline]
    fn from_first_node(nodes: &'a [Node<'a>]) -> Option<Self> {
        Some(Self(&nodes[..=nodes.first()?.descendant_count as usize]))
    }

    #[inline]
    pub(crate) fn name(self) -> &'a str {
        self.0[0].name
    }

    pub(crate) fn text(self) -> &'a str {
        self.0[0].text.trim_ascii()
    }

    /// Returns whether the element has no text, no `href` and no child.
    pub(crate) fn is_blank(self) -> bool {
        self.0.len() == 1 && self.text().is_empty() && self.attribute("href").is_none()
    }

    #[inline]
    pub(crate) fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            Self::from_first_node(rest).inspect(|child| rest = &rest[child.0.len()..])
        })
    }

    /// Iterates over this element and its descendants, in document order.
    #[inline]
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).filter_map(move |index| Self::from_first_node(&self.0[index..]))
    }

    #[inline]
    pub(crate) fn children_named(self, name: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.name() == name)
    }

    #[inline]
    pub(crate) fn child(self, name: &'static str) -> Option<Self> {
        self.children_named(name).next()
    }

    /// Returns the text of the first child element called `name`.
    #[inline]
    pub(crate) fn child_text(self, name: &'static str) -> Option<&'a str> {
        self.child(name).map(Self::text)
    }

    pub(crate) fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let [value] = self.attributes([name]);
        value
    }

    pub(crate) fn attributes<const N: usize>(self, names: [&str; N]) -> [Option<Cow<'a, str>>; N] {
        let mut values = [const { None }; N];
        let mut parser = Attributes::new(self.0[0].attributes, 0);
        for attribute in parser.with_checks(false).map_while(std::result::Result::ok) {
            if let Some(index) = names.iter().position(|name| *name == attribute.key.0) {
                values[index] = Some(
                    attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value),
                );
            }
        }
        values
    }

    pub(crate) fn error(self, cause: impl std::fmt::Display) -> VectorError {
        VectorError::malformed(format_args!("in <{}>, {cause}", self.name()))
            .at_byte(self.0[0].byte_offset.into())
    }

    /// Parses `text` as a number. An error is located at this element.
    pub(crate) fn parse_number(self, text: &str) -> Result<f64> {
        fast_float2::parse(text.trim())
            .map_err(|_| self.error(format_args!("{} is not a number", quote_text(text))))
    }
}

/// Parses the document in `bytes`, and calls `read` with a synthetic parent of its root element.
/// Adds line numbers to errors.
pub(crate) fn read(
    bytes: &[u8],
    context: &mut ReadContext<'_>,
    read: impl FnOnce(Element<'_>, &mut ReadContext<'_>) -> Result<()>,
) -> Result<()> {
    let declared = match Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration
            .encoding()
            .and_then(|label| Encoding::for_label_no_replacement(label.ok()?.as_bytes())),
        _ => None,
    };
    // A declaration that is readable as ASCII is not UTF-16, even if it declares that encoding.
    let encoding = text::detect_encoding(bytes, declared.map(Encoding::output_encoding), context)?;
    let text = text::decode(bytes, encoding, context);
    parse(&text)
        .and_then(|nodes| read(Element(&nodes), context))
        .map_err(|error| error.with_line_and_column(text.as_bytes()))
}

fn parse(text: &str) -> Result<Vec<Node<'_>>> {
    // Decoding can make the text longer than the file, and byte offsets are 32-bit.
    limits::check_count(text.len(), limits::MAX_FILE_BYTES as usize, "bytes in a file")?;
    let mut reader = Reader::from_str(text);
    let mut nodes = vec![Node::default()];
    // The open element's node index and content offset, and a stack of those for its ancestors.
    let (mut current, mut content_offset, mut parents) = (0, 0, Vec::new());
    loop {
        let byte_offset = reader.buffer_position();
        let node = |tag: &BytesStart<'_>| {
            let tag_text = &text[byte_offset as usize + 1..][..tag.len()];
            let (name, attributes) = tag_text.split_at(tag.name().0.len());
            let local =
                name.bytes().rposition(|character| character == b':').map_or(0, |colon| colon + 1);
            Node {
                name: &name[local..],
                attributes,
                byte_offset: byte_offset as u32,
                ..Node::default()
            }
        };
        let event = reader
            .read_event()
            .map_err(|error| VectorError::malformed(error).at_byte(reader.error_position()))?;
        let has_children = nodes.len() > current + 1;
        let fragment = match event {
            Event::Start(tag) => {
                limits::check_nesting(parents.len() + 1)
                    .map_err(|error| error.at_byte(byte_offset))?;
                parents.push((current, content_offset));
                (current, content_offset) = (nodes.len(), reader.buffer_position() as usize);
                nodes.push(node(&tag));
                continue;
            }
            Event::Empty(tag) => {
                nodes.push(node(&tag));
                continue;
            }
            Event::End(_) => {
                if has_children && HTML_ELEMENTS.contains(&nodes[current].name) {
                    nodes.truncate(current + 1);
                    nodes[current].text = text[content_offset..byte_offset as usize].into();
                }
                nodes[current].descendant_count = (nodes.len() - current - 1) as u32;
                (current, content_offset) = parents.pop().unwrap_or_default();
                continue;
            }
            Event::Text(text) if has_children && text.trim_ascii().is_empty() => continue,
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(name) => {
                match (name.resolve_char_ref(), resolve_predefined_entity(&name)) {
                    (Ok(Some(character)), _) => character.to_string().into(),
                    (_, Some(known)) => known.into(),
                    _ => format!("&{};", &*name).into(),
                }
            }
            Event::Eof if parents.is_empty() => {
                nodes[0].descendant_count = nodes.len() as u32 - 1;
                return Ok(nodes);
            }
            Event::Eof => return Err(VectorError::truncated().at_byte(byte_offset)),
            _ => continue,
        };
        nodes[current].text += fragment;
    }
}
