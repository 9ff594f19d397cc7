use std::fs;

use crate::support::*;

/// Encodes a `.shp` file with one multipatch, which has a ring for each of `part_types`.
fn encode_multipatch(part_types: &[u32]) -> Vec<u8> {
    let ring_count = part_types.len() as u32;
    let numbers =
        [ring_count, 4 * ring_count].into_iter().chain((0..ring_count).map(|ring| 4 * ring));
    let mut record = [&31u32.to_le_bytes()[..], &[0; 32]].concat();
    record.extend(numbers.chain(part_types.iter().copied()).flat_map(u32::to_le_bytes));
    let coordinates = [0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0].repeat(part_types.len());
    record.extend(coordinates.into_iter().flat_map(f64::to_le_bytes));
    record.extend(vec![0; 16 + 32 * part_types.len()]);
    let word_count = record.len() as u32 / 2;
    let mut header = [0; 27];
    (header[0], header[6], header[25], header[26]) = (9994, 54 + word_count, 1, word_count);
    [header.map(u32::to_be_bytes).as_flattened(), &record].concat()
}

#[test]
fn multipatch_ring_is_hole_only_after_first_ring() {
    let count_rings = |part_types: &[u32]| {
        let dataset = read(encode_multipatch(part_types));
        Vec::from_iter(dataset.geometries().get(0).unwrap().parts().map(|part| part.len()))
    };
    let [outer, inner, first, untyped] = [2, 3, 4, 5];
    assert_eq!(count_rings(&[untyped, untyped]), [1, 1]);
    assert_eq!(count_rings(&[first, untyped, untyped, outer, inner, untyped]), [3, 2, 1]);
}

#[test]
fn skipped_memo_field_is_reported() {
    let directory = tempfile::tempdir().unwrap();
    let zip = fs::File::open(get_fixture_path("plots-grid.zip")).unwrap();
    zip::ZipArchive::new(zip).unwrap().extract(&directory).unwrap();
    let path = directory.path().join("survey/plots.DBF");
    let mut dbf = fs::read(&path).unwrap();
    dbf[32 + 11] = b'M';
    fs::write(&path, dbf).unwrap();
    let dataset = vector_io::open(path.with_extension("SHP"), &Default::default()).unwrap();
    assert!(dataset.properties().column("name").is_none());
    assert!(dataset.notices()[0].ends_with(r#"left out the memo field "name""#));
}
