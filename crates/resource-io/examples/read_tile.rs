//! Writes one tile of a template, a TileJSON file or a PMTiles archive to standard output.
//!
//! `cargo run -p resource-io --example read_tile -- SOURCE ZOOM COLUMN ROW > tile.png`

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use resource_io::uri::get_extension;
use resource_io::{
    Cancel, Client, ClientOptions, PmTiles, TemplateTiles, TileJson, TileSource, TileTemplate,
    XyzTile,
};

fn write_tile(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [uri, zoom, column, row] = arguments else {
        return Err("expected SOURCE ZOOM COLUMN ROW".into());
    };
    let tile = XyzTile { zoom: zoom.parse()?, column: column.parse()?, row: row.parse()? };
    if tile.zoom > XyzTile::MAX_ZOOM {
        return Err(format!("ZOOM is greater than {}", XyzTile::MAX_ZOOM).into());
    }
    let client = Client::new(ClientOptions {
        observer: Some(Arc::new(|url, event| eprintln!("{url}: {event}"))),
        ..ClientOptions::default()
    });
    let source: Box<dyn TileSource> = if TileTemplate::is_template(uri) {
        Box::new(TemplateTiles::new(&client, TileTemplate::new(uri)?))
    } else if get_extension(uri) == "pmtiles" {
        Box::new(PmTiles::open(client.open(uri)?)?)
    } else {
        Box::new(TemplateTiles::new(
            &client,
            TileJson::parse(&client.read_document(uri)?)?.template,
        ))
    };
    let bytes =
        source.read_tile(tile, &Cancel::default())?.ok_or(format!("there is no tile {tile}"))?;
    Ok(std::io::stdout().write_all(&bytes)?)
}

fn main() -> ExitCode {
    let result = write_tile(&Vec::from_iter(std::env::args().skip(1)));
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
