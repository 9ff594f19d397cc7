//! Tests on rendered pixels. They need a graphics adapter, and fail without one.

mod cache;
mod cases;
mod custom;
mod elevated;
mod fixture;
mod heights;
mod inspecting;
mod labels;
mod maps;
mod models;
mod overlays;
mod picking;
mod sharpness;
mod styles;
mod svg;
mod terrain;
mod updates;
#[cfg(feature = "egui")]
mod widget;
