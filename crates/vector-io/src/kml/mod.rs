//! Reads KML: one feature per placemark and ground overlay, in document order.

mod data;
mod geometry;
mod link;
mod overlay;
mod style;
mod track;

use std::collections::BTreeMap;

use crate::{
    GroundOverlay, Properties, Value,
    error::Result,
    message::format_count,
    omitted_metadata::OmittedMetadata,
    read_context::ReadContext,
    shape_properties::VISIBILITY,
    table::FeatureTable,
    xml::{self, Element},
};

/// Metadata and presentation elements of a feature or a container, which are omitted.
const METADATA_ELEMENTS: [&str; 7] = [
    "LookAt",
    "Camera",
    "Region",
    "TimePeriod",
    "NetworkLinkControl",
    "balloonVisibility",
    "AddressDetails",
];
/// Elements that are read elsewhere, or that only hold the state of a viewer's tree.
const HANDLED_ELEMENTS: [&str; 11] = [
    "name",
    "visibility",
    "open",
    "styleUrl",
    "Style",
    "StyleMap",
    "CascadingStyle",
    "StyleSelector",
    "Schema",
    "TimeStamp",
    "TimeSpan",
];

pub(crate) fn read(bytes: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    xml::read(bytes, context, |document, context| {
        let omitted = std::mem::take(&mut context.dataset.omitted_metadata);
        let mut reader = Reader { omitted, ..Reader::default() };
        reader.table.layer_crs = Some("EPSG:4326".into());
        // A placemark may precede the styles and schemas that it references.
        for element in document.descendants() {
            match element.name() {
                "Style" | "StyleMap" | "CascadingStyle" => reader.styles.add(element),
                "Schema" => reader.schemas.add(element),
                name @ ("BalloonStyle" | "LabelStyle" | "ListStyle") => {
                    reader.omitted.add(format_args!("<{name}>"))
                }
                _ => {}
            }
        }
        reader.read_container(document, InheritedState::default())?;
        context.dataset.omitted_metadata = reader.omitted;
        if !reader.skipped.0.is_empty() {
            let counts = reader.skipped.0.iter().map(|(label, &count)| format_count(count, label));
            context.add_notice(format_args!("left out {}", Vec::from_iter(counts).join(", ")));
        }
        overlay::add_with_images(reader.overlays, context)?;
        context.add_default_layer(reader.table)?;
        context.set_foreign_members(reader.document_members)
    })
}

#[derive(Default)]
struct Reader<'a> {
    table: FeatureTable,
    styles: style::Styles<'a>,
    schemas: data::Schemas<'a>,
    overlays: Vec<GroundOverlay>,
    skipped: SkippedCounts<'a>,
    omitted: OmittedMetadata,
    /// The name and the description of the outermost `Document`, at index 0.
    document_members: Properties,
}

/// The number of skipped items of each kind, for a warning.
#[derive(Default)]
struct SkippedCounts<'a>(BTreeMap<&'a str, usize>);

impl<'a> SkippedCounts<'a> {
    fn add(&mut self, label: &'a str) {
        *self.0.entry(label).or_default() += 1;
    }
}

/// The state that a feature inherits from its ancestor containers.
#[derive(Clone, Default)]
struct InheritedState<'a> {
    is_in_container: bool,
    /// The names of the folders and the nested documents, from the outermost.
    folders: Vec<&'a str>,
    /// The innermost container that has a `TimeStamp` or a `TimeSpan`.
    time_parent: Option<Element<'a>>,
    is_hidden: bool,
}

impl<'a> Reader<'a> {
    fn read_container(
        &mut self,
        container: Element<'a>,
        mut inherited: InheritedState<'a>,
    ) -> Result<()> {
        inherited.is_hidden |= is_hidden(container);
        inherited.time_parent = has_time(container).then_some(container).or(inherited.time_parent);
        let is_root_document = container.name() == "Document" && !inherited.is_in_container;
        if matches!(container.name(), "Document" | "Folder") {
            inherited.is_in_container = true;
            inherited.folders.extend(container.child_text("name").filter(|_| !is_root_document));
        }
        for element in container.children() {
            match element.name() {
                "kml" | "Document" | "Folder" => self.read_container(element, inherited.clone())?,
                name @ ("NetworkLink" | "ScreenOverlay" | "PhotoOverlay" | "Tour") => {
                    self.skipped.add(name)
                }
                name @ ("name" | "description") if is_root_document => self
                    .document_members
                    .get_or_insert_column(name)?
                    .set(0, Value::Text(element.text()))?,
                name if HANDLED_ELEMENTS.contains(&name) => {}
                _ if self.is_feature(element) => self
                    .read_feature(element, &inherited)
                    .map_err(|error| error.in_feature(self.table.len()))?,
                name => {
                    let placemark_count =
                        element.descendants().filter(|inner| inner.name() == "Placemark").count();
                    (0..placemark_count).for_each(|_| self.skipped.add("misplaced Placemark"));
                    if !element.is_blank() {
                        self.omitted.add(format_args!("<{name}>"));
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns whether `element` is a ground overlay or a placemark, which a schema may rename.
    fn is_feature(&self, element: Element<'_>) -> bool {
        matches!(element.name(), "Placemark" | "GroundOverlay")
            || self.schemas.defines_element(element.name())
            || element.children().any(geometry::is_geometry) && !geometry::is_geometry(element)
    }

    fn read_feature(&mut self, element: Element<'a>, inherited: &InheritedState<'_>) -> Result<()> {
        let table = &mut self.table;
        if let Some(id) = element.attribute("id") {
            table.set_id(Value::Text(&id))?;
        }
        let time_parent = has_time(element).then_some(element).or(inherited.time_parent);
        let time = |kind, name| time_parent?.child(kind)?.child_text(name);
        let folder_path = (inherited.folders.len() > 1).then(|| inherited.folders.join("/"));
        let texts = [
            ("name", element.child_text("name")),
            ("description", element.child_text("description")),
            ("address", element.child_text("address")),
            ("phone", element.child_text("phoneNumber")),
            ("folder", inherited.folders.last().copied()),
            ("folder-path", folder_path.as_deref()),
            ("timestamp", time("TimeStamp", "when")),
            ("begin", time("TimeSpan", "begin")),
            ("end", time("TimeSpan", "end")),
        ];
        for (name, text) in texts {
            text.map_or(Ok(()), |text| table.set_property(name, Value::Text(text)))?;
        }
        if inherited.is_hidden || is_hidden(element) {
            table.set_property(VISIBILITY, Value::Bool(false))?;
        }
        if element.name() == "GroundOverlay" {
            self.overlays.extend(overlay::read(element, table)?);
            if element.child_text("altitudeMode") == Some("absolute") {
                self.skipped.add("ground overlay altitude");
            }
        } else {
            let primitives = geometry::list_primitives(element);
            self.styles.apply(element, &primitives, table, &mut self.skipped)?;
            geometry::read(element, &primitives, table, &mut self.skipped)?;
        }
        self.read_other_children(element)?;
        self.table.geometries.end_feature()
    }

    /// Sets the extended data and the custom fields of `feature` as properties, and counts its metadata.
    fn read_other_children(&mut self, feature: Element<'a>) -> Result<()> {
        let table = &mut self.table;
        for child in feature.children() {
            match child.name() {
                "ExtendedData" => self.schemas.read(child, table)?,
                "description" | "address" | "phoneNumber" => {}
                name if HANDLED_ELEMENTS.contains(&name) => {}
                name if METADATA_ELEMENTS.contains(&name) => {
                    self.omitted.add(format_args!("<{name}>"))
                }
                "Snippet" | "snippet" if child.is_blank() => {}
                "Snippet" | "snippet" => {
                    table.set_property_with_suffix("snippet", Value::Text(child.text()))?
                }
                "author" if let Some(name) = child.child_text("name") => {
                    table.set_property_with_suffix("author", Value::Text(name))?
                }
                "link" if let Some(link) = child.attribute("href") => {
                    table.set_property_with_suffix("link", Value::Text(&link))?
                }
                _ if feature.name() == "GroundOverlay"
                    || child.descendants().any(geometry::is_geometry) => {}
                _ => self.schemas.read_custom_field(feature.name(), child, table)?,
            }
        }
        Ok(())
    }
}

fn has_time(feature: Element<'_>) -> bool {
    feature.children().any(|child| matches!(child.name(), "TimeStamp" | "TimeSpan"))
}

fn is_hidden(feature: Element<'_>) -> bool {
    feature.child_text("visibility").and_then(parse_flag) == Some(false)
}

fn is_true(flag: &str) -> bool {
    parse_flag(flag) == Some(true)
}

/// Parses an XML Schema boolean, in any letter case.
fn parse_flag(text: &str) -> Option<bool> {
    let is_either = |digit, word| text == digit || text.eq_ignore_ascii_case(word);
    if is_either("1", "true") { Some(true) } else { is_either("0", "false").then_some(false) }
}

/// Returns the fragment of `link`, such as `red` for `#red`, or all of `link` if it has none.
fn get_url_fragment(link: &str) -> &str {
    link.rsplit_once('#').map_or(link, |(_, id)| id)
}
