//! Includes the pages that contain Rust, so that each code block is a doctest.
#![cfg_attr(doctest, doc = include_str!("../README.md"))]
#![cfg_attr(doctest, doc = include_str!("air-and-labels.md"))]
#![cfg_attr(doctest, doc = include_str!("custom-renderables.md"))]
#![cfg_attr(doctest, doc = include_str!("embedding.md"))]
#![cfg_attr(doctest, doc = include_str!("flat-maps.md"))]
#![cfg_attr(doctest, doc = include_str!("picking-and-editing.md"))]
#![cfg_attr(doctest, doc = include_str!("styles.md"))]
#![cfg_attr(doctest, doc = include_str!("terrain.md"))]
