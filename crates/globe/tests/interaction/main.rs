//! Tests of navigation and editing, driven by input events with no GPU.

mod editing;
mod fixture;
mod navigation;
