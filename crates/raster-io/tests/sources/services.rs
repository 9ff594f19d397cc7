//! PMTiles, quantized mesh, WMS and TileJSON over HTTP.

use crate::common::*;
use crate::server::*;
use raster_io::{RasterData, RasterErrorKind, ReadOptions};

#[test]
fn pmtiles_are_found_through_a_leaf_directory() {
    let (tile, metadata) = (
        flat_tile_response(33.0, "").2,
        br#"{"attribution":"A\nsurvey\u0000","encoding":"terrarium"}"#,
    );
    let length = [tile.len() as u8 | 0x80, (tile.len() >> 7) as u8];
    // Tiles 1 and 2, the west of zoom 1, share their bytes. The centre of the bounds has no tile.
    let (root, leaf) = ([1, 1, 0, 6, 1], [1, 1, 2, length[0], length[1], 1]);
    let sections = [&root[..], metadata, &leaf, &tile];
    let (mut file, mut offset) = (b"PMTiles\x03".to_vec(), 20_000);
    for section in sections {
        file.extend([offset, section.len() as u64].map(u64::to_le_bytes).as_flattened());
        offset += section.len() as u64;
    }
    file.resize(96, 0);
    file.extend([1, 1, 1, 2, 1, 1]);
    file.resize(20_000, 0);
    file.extend(sections.concat());
    let server = Server::new(move |request| range_response(&file, request, ""));
    let raster = open(&format!("{}/a.pmtiles", server.address));
    assert_eq!(
        [[-90.0, 40.0], [-90.0, -40.0], [90.0, 40.0]]
            .map(|[lon, lat]| sample_height(&raster, lon, lat)),
        [Some(33.0), Some(33.0), None]
    );
    assert_eq!(raster.info.size, [32, 32]);
    let RasterData::Heights(source) = &raster.data else { panic!() };
    assert_eq!(source.attribution(), Some("A survey"));
}

#[test]
fn quantized_mesh_requests_only_available_tiles() {
    // Two triangles that rise from 100 m in the west to 500 m in the east, gzipped as servers do.
    let mut mesh = vec![0; 24];
    mesh.extend([100f32, 500.0].map(f32::to_le_bytes).as_flattened());
    mesh.resize(88, 0);
    let (up, down) = (65534u16, 65533);
    let words = [
        4, 0, 0, up, 0, down, 0, 0, up, 0, 0, up, 0, down, 2, 0, 0, 0, 0, 3, 1, 0, 0, 0, 0, 0, 0,
        0, 0, 0,
    ];
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(
        &mut packed,
        &[&mesh, words.map(u16::to_le_bytes).as_flattened()].concat(),
    )
    .unwrap();
    let mesh = packed.finish().unwrap();
    let index = r#"{"format":"quantized-mesh-1.0","version":"7","tiles":["{z}/{x}/{y}.terrain?v={version}"],
        "available":[[{"startX":1,"startY":0,"endX":1,"endY":0}],[{"startX":2,"startY":1,"endX":2,"endY":1}]]}"#;
    let mercator = r#"{"projection":"EPSG:3857","maxzoom":0,"tiles":["{z}/{x}/{y}.terrain"]}"#;
    let stale = r#"{"metadataAvailability":10,"available":[[]],"parentUrl":"..","projection":"EPSG:3857",
        "maxzoom":0,"tiles":["{z}/{x}/{y}.terrain"]}"#;
    let server = Server::new(move |request| match request.url.as_str() {
        "/stale.json" => (200, String::new(), stale.into()),
        "/t/layer.json?key=1" => (200, String::new(), index.into()),
        "/mercator.json" => (200, String::new(), mercator.into()),
        "/t/0/1/0.terrain?v=7&key=1" | "/t/1/2/1.terrain?v=7&key=1" | "/0/0/0.terrain"
            if request.header("accept").is_some_and(|types| types.contains("quantized-mesh")) =>
        {
            (200, "Content-Encoding: gzip".into(), mesh.clone())
        }
        _ => status_response(403, ""),
    });
    let raster = open(&format!("{}/t/layer.json?key=1#datum=sea-level", server.address));
    let actual = [[45.0, 30.0], [45.0, -30.0], [-45.0, 0.0]]
        .map(|[lon, lat]| sample_height(&raster, lon, lat).map(f64::round));
    assert_eq!(actual, [Some(300.0), Some(200.0), None]);
    for (name, warnings) in [("mercator", 0), ("stale", 1)] {
        let raster = open(&format!("{}/{name}.json#datum=sea-level", server.address));
        assert_eq!(sample_height(&raster, 90.0, 30.0).map(f64::round), Some(400.0));
        assert_eq!(raster.info.warnings.len(), warnings);
    }
}

#[test]
fn wms_bbox_uses_axis_order_of_version_and_crs() {
    let server = Server::new(|request| {
        let value =
            |key: &str| request.url.split(['?', '&']).find_map(|pair| pair.strip_prefix(key));
        if value("REQUEST=") == Some("GetCapabilities") {
            let layers = "<Layer><Layer><Name>relief</Name></Layer><Layer><Name>roads</Name></Layer></Layer>";
            return (200, String::new(), layers.into());
        } else if value("LAYERS=") != Some("a%20b,c") || value("map=") != Some("m") {
            return (
                200,
                String::new(),
                b"<Report><ServiceException>\n No such layer</ServiceException></Report>".into(),
            );
        }
        let sides: Vec<f64> =
            value("BBOX=").unwrap().split(',').map(|side| side.parse().unwrap()).collect();
        let [west, south, east, north] =
            if value("CRS=") == Some("EPSG:4326") { [1, 0, 3, 2] } else { [0, 1, 2, 3] }
                .map(|i| sides[i]);
        // Red is longitude and green is latitude.
        let to_position = move |x: u32, y: u32| {
            let (x, y) = (
                west + (east - west) * (f64::from(x) + 0.5) / 64.0,
                north - (north - south) * (f64::from(y) + 0.5) / 64.0,
            );
            if request.url.contains("3857") {
                [x / 6_378_137.0, (y / 6_378_137.0).sinh().atan()].map(f64::to_degrees)
            } else {
                [x, y]
            }
        };
        (
            200,
            String::new(),
            encode_png(64, |x, y| {
                [to_position(x, y)[0].round() as u8, to_position(x, y)[1].round() as u8, 0, 255]
            }),
        )
    });
    let service = format!("wms:{}/ows?map=m", server.address);
    for parameters in ["", "&version=1.3.0", "&crs=CRS:84", "&version=1.3.0&crs=EPSG%3A3857"] {
        let raster = open(&format!("{service}{parameters}#layers=a b,c&zoom=0-4&tile-size=64"));
        assert_eq!(sample_color(&raster, 120.0, 35.0), [120, 35, 0, 255], "{parameters}");
    }
    assert!(get_open_error(&service).ends_with("#layers=NAME; it has 2: relief, roads"));
    assert!(
        get_open_error(&format!("{service}&layers=x"))
            .ends_with("the server answered 200: No such layer")
    );
}

#[test]
fn wms_single_layer_uses_advertised_parameters() {
    let capabilities = r#"<WMS_Capabilities version="1.3.0" xmlns="http://www.opengis.net/wms">
        <Service><Name>WMS</Name><MaxWidth>64</MaxWidth></Service><Capability>
        <Request><GetMap><Format>image/tiff</Format><Format>image/jpeg</Format></GetMap></Request>
        <Layer><CRS>EPSG:3857</CRS><Layer><Name>relief</Name><CRS>EPSG:2056</CRS></Layer></Layer>
        </Capability></WMS_Capabilities>"#;
    let server = Server::new(|request| match request.index {
        0 => (200, String::new(), capabilities.into()),
        _ => flat_tile_response(0.0, ""),
    });
    open(&format!("wms:{}/ows", server.address));
    let url = server.take_requests().remove(1).url;
    for pair in ["VERSION=1.3.0", "CRS=EPSG:3857", "FORMAT=image/jpeg", "WIDTH=64", "LAYERS=relief"]
    {
        assert!(url.split('&').any(|sent| sent == pair), "{url}");
    }
}

#[test]
fn wms_exception_is_reported_for_any_status_and_not_cached() {
    let report = r#"<?xml version="1.0"?><Report><ServiceException code="InvalidCRS"> </ServiceException></Report>"#;
    let server = Server::new(|request| match request.index {
        0 => (400, String::new(), report.into()),
        1 => (200, "Cache-Control: max-age=600".into(), report.into()),
        _ => flat_tile_response(0.0, ""),
    });
    let directory = tempfile::tempdir().unwrap();
    let options =
        ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
    let open = || raster_io::open(&format!("wms:{}/ows#layers=a", server.address), &options);
    let RasterErrorKind::Tile { cause, .. } = open().unwrap_err().kind else { panic!() };
    std::assert_matches!(*cause, RasterErrorKind::HttpStatus { status: 400, .. });
    assert_eq!(cause.to_string(), "the server answered 400 Bad Request: InvalidCRS");
    assert!(open().unwrap_err().to_string().ends_with("the server answered 200: InvalidCRS"));
    assert!(open().is_ok());
}

#[test]
fn tile_json_ignores_invalid_values() {
    let index = r#"{"tiles":["../{z}/{x}/{y}.png"],"minzoom":2,"maxzoom":"x","bounds":"0,0,1,1",
        "version":2,"attribution":null,"scheme":"wmts","encoding":"terrarium"}"#;
    let server = Server::new(|request| match request.url.as_str() {
        "/t/tiles.json" => (200, String::new(), index.into()),
        "/2/2/1.png" => flat_tile_response(6.0, ""),
        _ => status_response(404, ""),
    });
    let raster = open(&format!("{}/t/tiles.json", server.address));
    assert_eq!((raster.info.zooms, sample_height(&raster, 40.0, 30.0)), (Some([2, 15]), Some(6.0)));
    assert!(raster.info.warnings.iter().any(|warning| warning.contains("add #tms")));
}
