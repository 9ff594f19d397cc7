//! Every kind of source, through the public API.

mod common;
mod external_data;
mod faults;
mod georeferencing;
mod inputs;
mod large_files;
mod mosaics;
mod over_http;
mod properties;
mod server;
mod services;
mod tile_directories;
mod tile_services;
mod values;
mod written_by_gdal;
