//! Shapefile, FlatGeobuf, GeoArrow, GeoPackage, and the archives that contain them.
#![no_main]

use geodrape_fuzz::{check_vectors, write_files};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    let options = Default::default();
    match input {
        // Checksums would reject mutations inside a zip, so a Shapefile's components are separate files.
        [0, 0, 0x27, 0x0a, ..] => {
            let path = write_files(input, &["a.shp", "a.dbf", "a.prj", "a.shx", "a.cpg"]);
            check_vectors(vector_io::open(path, &options));
        }
        [b'f', b'g', ..] | [b'A', b'R', ..] | [b'S', b'Q', ..] | [b'P', b'K', ..] | [0xff, ..] => {
            check_vectors(vector_io::read(input, "input", &options));
        }
        _ => return Corpus::Reject,
    }
    Corpus::Keep
});
