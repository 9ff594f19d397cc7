//! Parses the capabilities document of a Web Map Service.

use geo_math::Rect;
use resource_io::uri::resolve;
use resource_io::{Document, format_excerpt};
use roxmltree::Node;

use crate::error::{RasterErrorKind, Result};
use crate::source_spec::to_bounds;
use crate::xml;

/// The supported reference systems, in order of preference.
const SUPPORTED_SYSTEMS: [&str; 4] = ["EPSG:4326", "CRS:84", "EPSG:3857", "EPSG:900913"];
const SUPPORTED_FORMATS: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

/// The GetMap parameters and metadata that a service advertises for a layer.
#[derive(Default)]
pub(super) struct WmsLayerInfo {
    pub(super) version: Option<&'static str>,
    pub(super) system: Option<String>,
    pub(super) format: Option<&'static str>,
    pub(super) max_side: Option<usize>,
    pub(super) bounds: Option<Rect>,
    pub(super) attribution: Option<String>,
}

/// Returns the GetMap URL that the capabilities `document` advertises.
pub(super) fn find_get_map_url(document: &Document) -> Option<String> {
    let tree = xml::parse(&document.text).ok()?;
    let methods = xml::find_elements(&tree, "GetMap").flat_map(|node| node.descendants());
    let mut resources = methods
        .filter(|node| node.tag_name().name() == "Get")
        .flat_map(|node| find_children(node, "OnlineResource"));
    let href = resources.next()?.attributes().find(|attribute| attribute.name() == "href")?;
    let href = href.value().trim();
    (!href.is_empty()).then(|| resolve(document.uri(), href))
}

/// Returns the name and parameters of the service's only layer. If there are several, the error
/// lists them.
pub(super) fn parse_only_layer(capabilities: &Document) -> Result<(String, WmsLayerInfo)> {
    let layer_error = |suffix: String| {
        RasterErrorKind::Usage(format!("name its layers, as in #layers=NAME{suffix}"))
    };
    let document = xml::parse(&capabilities.text).map_err(|_| layer_error(String::new()))?;
    let find_all = |name| xml::find_elements(&document, name);
    let layers: Vec<_> = find_all("Layer")
        .filter_map(|layer| Some((layer, find_child_texts(layer, "Name").next()?)))
        .collect();
    let [(layer, name)] = layers[..] else {
        let names: Vec<_> = layers.iter().map(|&(_, name)| name).collect();
        let list = format_excerpt(&names.join(", "), &capabilities.create_redactor());
        return Err(layer_error(format!("; it has {}: {list}", names.len())));
    };
    // A layer adds its reference systems to its parents', but its bounds and attribution replace
    // theirs.
    let lists = layer
        .ancestors()
        .flat_map(|layer| find_child_texts(layer, "CRS").chain(find_child_texts(layer, "SRS")));
    let systems: Vec<_> = lists.flat_map(str::split_whitespace).collect();
    let inherited = |name| layer.ancestors().find_map(|layer| find_children(layer, name).next());
    let sides = match inherited("EX_GeographicBoundingBox") {
        Some(node) => {
            ["westBoundLongitude", "southBoundLatitude", "eastBoundLongitude", "northBoundLatitude"]
                .map(|side| find_child_texts(node, side).next())
        }
        None => ["minx", "miny", "maxx", "maxy"]
            .map(|side| inherited("LatLonBoundingBox")?.attribute(side)),
    };
    let sides: Vec<f64> = sides.iter().filter_map(|side| (*side)?.trim().parse().ok()).collect();
    let formats: Vec<_> =
        find_all("GetMap").flat_map(|node| find_child_texts(node, "Format")).collect();
    let version = document.root_element().attribute("version");
    let layer_info = WmsLayerInfo {
        version: ["1.1.0", "1.1.1", "1.3.0"].into_iter().find(|&known| Some(known) == version),
        system: SUPPORTED_SYSTEMS
            .into_iter()
            .find(|known| systems.contains(known))
            .map(str::to_owned),
        format: SUPPORTED_FORMATS.into_iter().find(|known| formats.contains(known)),
        max_side: (find_all("MaxWidth").chain(find_all("MaxHeight")))
            .filter_map(|node| node.text()?.trim().parse().ok())
            .min(),
        bounds: to_bounds(&sides),
        attribution: inherited("Attribution")
            .and_then(|node| find_child_texts(node, "Title").next())
            .map(|title| Vec::from_iter(title.split_whitespace()).join(" ")),
    };
    Ok((name.to_owned(), layer_info))
}

fn find_children<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn find_child_texts<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = &'a str> {
    find_children(node, name).filter_map(|child| Some(child.text()?.trim()))
}
