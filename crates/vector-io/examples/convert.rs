//! Prints a summary of a vector file, and converts it if an output path is passed:
//!
//! `cargo run -p vector-io --example convert -- roads.zip roads.geojson`

use std::process::ExitCode;

use vector_io::{ReadOptions, VectorError, WriteOptions};

fn main() -> ExitCode {
    let mut paths = std::env::args().skip(1);
    let Some(input) = paths.next() else {
        eprintln!("usage: convert IN [OUT]");
        return ExitCode::from(2);
    };
    convert(&input, paths.next()).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn convert(input: &str, output: Option<String>) -> Result<(), VectorError> {
    let dataset = vector_io::open(input, &ReadOptions::default())?;
    println!("{}: {} features within {:.4?}", dataset.format(), dataset.len(), dataset.bounds());
    let write_notices =
        output.map(|path| dataset.save(path, &WriteOptions::default())).transpose()?;
    for notice in dataset.notices().iter().chain(write_notices.iter().flatten()) {
        eprintln!("{notice}");
    }
    Ok(())
}
