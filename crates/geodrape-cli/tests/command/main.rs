//! The command, run as users run it.

mod drawing;
mod gltf;
mod models;
mod network;
mod outputs;
mod picking;
mod rasters;
mod rings;
mod shell;
mod support;
mod vectors;
