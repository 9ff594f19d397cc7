//! A Web Map Service client. It requests the tiles of a fixed scheme, so that responses can be
//! cached.

mod capabilities;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use geo_math::Rect;
use geo_math::glam::DVec2;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use resource_io::uri::{get_host, inherit_query, is_url, strip_query};
use resource_io::{Document, HttpError, ResourceError};
use tile_cache::XyzTile;

use capabilities::WmsLayerInfo;

use super::scheme::{MERCATOR_WIDTH, Scheme, is_mercator};
use super::tile_set::{TileContent, TileSet, list_zooms, to_tile_extent};
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::raster::Raster;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b',').remove(b':').remove(b'_').remove(b'-').remove(b'.');
/// The query parameters that this module sets. Others, such as an API key or a time, are passed
/// through.
const RESERVED_PARAMETERS: [&str; 8] =
    ["service", "request", "layers", "srs", "crs", "bbox", "width", "height"];
/// The parameters that are set here unless the user's URL has them.
const DEFAULTED_PARAMETERS: [&str; 4] = ["version", "styles", "format", "transparent"];

pub(crate) fn open(context: &OpenContext<'_>) -> Result<Raster> {
    let spec = context.spec;
    if !is_url(&spec.address) {
        return Err(RasterErrorKind::Usage("wms: needs a URL after it".into()));
    }
    let service_url = remove_parameters(&spec.address, &RESERVED_PARAMETERS);
    let read_capabilities = || {
        let url = format!("{service_url}SERVICE=WMS&REQUEST=GetCapabilities");
        context.fetcher.client.read_document(&url)
    };
    let named_layers = spec.layers.as_deref().map(escape);
    let named_layers = named_layers.or(find_parameter(&spec.address, "layers").map(str::to_owned));
    let (layers, layer_info, capabilities) = match named_layers {
        Some(layers) => (layers, WmsLayerInfo::default(), None),
        None => {
            let capabilities = read_capabilities()?;
            let (name, layer_info) = capabilities::parse_only_layer(&capabilities)?;
            (escape(&name), layer_info, Some(capabilities))
        }
    };
    let has_sent_exception = Arc::new(AtomicBool::new(false));
    let open_at = |url: &str| open_layers(context, url, &layers, &layer_info, &has_sent_exception);
    let find_advertised_url = |capabilities: &Document| {
        let url = capabilities::find_get_map_url(capabilities)?;
        // The user's choice of version, format and style overrides the service's.
        let url = remove_parameters(
            &remove_parameters(&url, &RESERVED_PARAMETERS),
            &DEFAULTED_PARAMETERS,
        );
        let url = remove_parameters(&inherit_query(&service_url, &url), &[]);
        Some(url).filter(|url| *url != service_url)
    };

    // A service behind a proxy often advertises its internal host name, or http for https.
    let advertised_url = capabilities.as_ref().and_then(find_advertised_url);
    let is_downgrade = |url: &str| service_url.starts_with("https:") && !url.starts_with("https:");
    if let Some(url) = advertised_url
        .as_ref()
        .filter(|url| get_host(url) == get_host(&service_url) && !is_downgrade(url))
    {
        return open_at(url).or_else(|error| open_at(&service_url).map_err(|_| error));
    }
    open_at(&service_url).or_else(|error| {
        // A timeout would only recur, and an exception shows that the request reached the service.
        let has_wrong_response = matches!(
            &error,
            RasterErrorKind::Tile { cause, .. } if matches!(**cause, RasterErrorKind::HttpStatus { .. } | RasterErrorKind::Malformed(_))
        );
        let fallback_url = match capabilities {
            _ if !has_wrong_response => None,
            Some(_) => advertised_url,
            None if has_sent_exception.load(Ordering::Relaxed) => None,
            None => read_capabilities().ok().as_ref().and_then(find_advertised_url),
        };
        fallback_url.and_then(|url| open_at(&url).ok()).ok_or(error)
    })
}

/// Opens `layers` at `service_url`, which ends in `?` or `&`. Sets `has_sent_exception` if the
/// server answers with an exception report about the request's parameters.
fn open_layers(
    context: &OpenContext<'_>,
    service_url: &str,
    layers: &str,
    layer_info: &WmsLayerInfo,
    has_sent_exception: &Arc<AtomicBool>,
) -> Result<Raster> {
    let spec = context.spec;
    let get_parameter = |name: &str| find_parameter(&spec.address, name);
    let mut url = format!("{service_url}SERVICE=WMS");
    let code = get_parameter("crs").or(get_parameter("srs"));
    let code = code.map(|code| percent_decode_str(code).decode_utf8_lossy().into_owned());
    let code = code.or(layer_info.system.clone());
    let system = code.as_deref().map(is_mercator).transpose()?;
    let scheme =
        Scheme { is_mercator: system.unwrap_or(false), rows_from_south: false }.with_settings(spec);
    // A service may accept only one of a reference system's codes.
    let code = code.filter(|_| system == Some(scheme.is_mercator));
    let default_code = if scheme.is_mercator { "EPSG:3857" } else { "EPSG:4326" };
    let code = escape(code.as_deref().unwrap_or(default_code));
    let is_crs84 = code.ends_with(":84");
    let default_version = layer_info.version.unwrap_or(if is_crs84 { "1.3.0" } else { "1.1.1" });
    let version = get_parameter("version").unwrap_or(default_version);
    let side = spec.tile_size.unwrap_or(layer_info.max_side.map_or(512, |max| max.clamp(16, 512)));
    let format = layer_info.format.unwrap_or("image/png");
    for (key, value) in
        [("VERSION", version), ("STYLES", ""), ("FORMAT", format), ("TRANSPARENT", "TRUE")]
    {
        if find_parameter(service_url, key).is_none() {
            url += &format!("&{key}={}", get_parameter(key).unwrap_or(value));
        }
    }
    let is_1_3 = version.starts_with("1.3");
    let key = if is_1_3 { "CRS" } else { "SRS" };
    url += &format!("&REQUEST=GetMap&LAYERS={layers}&WIDTH={side}&HEIGHT={side}&{key}={code}");

    let (client, has_sent_exception) =
        (context.fetcher.client.clone(), Arc::clone(has_sent_exception));
    let read_map = move |tile: XyzTile, cancel: &_| {
        let Rect { min, max } = scheme.bounds(tile);
        let [a, b] = [min, max].map(|corner| match scheme.is_mercator {
            true => (scheme.normalize(corner) - 0.5) * MERCATOR_WIDTH * DVec2::new(1.0, -1.0),
            // From version 1.3 on, EPSG:4326 has latitude first.
            false if is_1_3 && !is_crs84 => [corner.y, corner.x].into(),
            false => corner,
        });
        let map = client.read(&format!("{url}&BBOX={},{},{},{}", a.x, a.y, b.x, b.y), cancel);
        if let Err(ResourceError::Http(HttpError { is_service_exception: true, message, .. })) =
            &map
        {
            let is_about_operation =
                message.as_ref().is_some_and(|text| text.contains("Operation"));
            has_sent_exception.store(!is_about_operation, Ordering::Relaxed);
        }
        // A WMS renders any bounding box, so a missing resource means that the URL is not a WMS.
        map?.map(Some).ok_or_else(|| ResourceError::from_missing_status(404))
    };
    TileSet {
        format: "WMS",
        content: TileContent::Images(None),
        scheme,
        zooms: list_zooms(spec.zooms.unwrap_or([0, 19]), to_tile_extent(layer_info.bounds)),
        attribution: layer_info.attribution.clone(),
        is_remote: true,
        known_tile: None,
        source: Box::new(read_map),
    }
    .into_raster(context)
}

fn escape(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

fn list_parameters(url: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs =
        url.split_once('?').unwrap_or_default().1.split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| (pair.split('=').next().unwrap_or_default(), pair))
}

/// Returns the value of the query parameter `name` of `url`, whatever the case of its name.
fn find_parameter<'a>(url: &'a str, name: &str) -> Option<&'a str> {
    let (_, pair) = list_parameters(url).find(|(other, _)| other.eq_ignore_ascii_case(name))?;
    Some(pair.split_once('=')?.1)
}

/// Returns `url` without the query parameters in `names`, ending in `?` or `&`.
fn remove_parameters(url: &str, names: &[&str]) -> String {
    let retained = list_parameters(url)
        .filter(|(name, _)| !names.iter().any(|other| other.eq_ignore_ascii_case(name)))
        .flat_map(|(_, pair)| [pair, "&"]);
    format!("{}?{}", strip_query(url), retained.collect::<String>())
}
