//! Finds the highest node of the built-in mountain: `cargo run -p earth-data --example summit`

fn main() -> Result<(), png::DecodingError> {
    let grid = earth_data::MOUNTAIN_HEIGHTS;
    let mut reader = png::Decoder::new(std::io::Cursor::new(grid.png)).read_info()?;
    let (columns, rows) = reader.info().size();
    let mut bytes = vec![0; 2 * (columns * rows) as usize];
    reader.next_frame(&mut bytes)?;

    let levels = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
    let (level, node) = levels.zip(0..).max().unwrap_or_default();
    let fraction = |index: u32, count: u32| f64::from(index) / f64::from(count - 1);
    let lon = grid.west + (grid.east - grid.west) * fraction(node % columns, columns);
    let lat = grid.north - (grid.north - grid.south) * fraction(node / columns, rows);
    println!("{} m at {lon:.4},{lat:.4}", grid.meters(level).unwrap_or(0.0));
    Ok(())
}
