//! GeoJSON, TopoJSON, KML, GPX and CSV, with well-known text and the reference systems in them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    geodrape_fuzz::check_vectors(vector_io::read(input, "input", &Default::default()));
});
