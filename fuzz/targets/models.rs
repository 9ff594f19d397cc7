//! VRML97, VRML 1.0, Inventor, glTF and GLB.
#![no_main]

use scene_io::{Model, ReadOptions};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = ReadOptions::default();
    // A valid file may reach the limits, and reaching the default limits takes seconds.
    (options.limits.bytes, options.limits.nodes, options.limits.vertices) =
        (1 << 24, 10_000, 100_000);
    if let Err(error) = Model::from_bytes(input, None, &options) {
        assert!(!error.to_string().is_empty());
    }
});
