//! Input that exceeds the limits, and interrupted writes.

use std::{fs, io::Write};

use serde_json::json;
use vector_io::{ErrorKind, ReadOptions, limits};

use crate::support::*;

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn oversized_gzip_is_rejected_regardless_of_declared_size() {
    let spaces = compress_gzip(&[b' '; 1 << 20]);
    let mut declared_oversized = spaces[..100].repeat(30_000);
    declared_oversized.extend(0x8000_0001u32.to_le_bytes());
    // The data is corrupt, so `TooLarge` shows that it was not decompressed.
    assert_eq!(try_read(declared_oversized).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(try_read(spaces.repeat(2100)).unwrap_err().kind(), ErrorKind::TooLarge);

    let line = compress_gzip(format!("{}\n", create_point()).as_bytes());
    assert_eq!(read(line.repeat(50_000)).len(), 50_000);
}

#[test]
fn oversized_file_is_rejected_before_reading() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(limits::MAX_FILE_BYTES + 1).unwrap();
    let error = vector_io::open(file.path(), &ReadOptions::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
}

#[test]
fn property_count_and_nesting_limits_are_enforced() {
    let names = || (0..=limits::MAX_PROPERTY_NAMES).map(|index| format!("p{index}"));
    let members = names().map(|name| (name, json!(1))).collect();
    let nest = |prefix: &str| prefix.repeat(limits::MAX_NESTING_DEPTH + 2);
    for text in [
        create_collection([create_feature(create_point(), members)]),
        format!("lon,lat,{}\n1,2", names().collect::<Vec<_>>().join(",")),
        nest(r#"{"type":"GeometryCollection","geometries":["#),
        format!(r#"{{"type":"Feature","properties":{{"a":{}"#, nest("[")),
        format!(r#"{{"arcs":[],"objects":{}"#, nest(r#"{"a":"#)),
        format!("wkt\n{}", nest("GEOMETRYCOLLECTION (")),
        format!("wkb\n{}", nest("010700000001000000")),
        format!("<gpx>{}", nest("<trk>")),
    ] {
        let error = try_read(&text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
    }
}

/// Re-runs itself in a subprocess with a file size limit. Exceeding the limit kills the subprocess
/// with `SIGXFSZ`; if it ignores the signal, the write fails as on a full disk.
#[cfg(unix)]
#[test]
fn interrupted_save_preserves_existing_file() {
    if let Some(path) = std::env::var_os("SAVE_TO") {
        let dataset =
            read(create_collection(vec![create_feature(create_triangle(), json!({})); 10_000]));
        let error = dataset.save(&path, &Default::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        return assert!(error.to_string().starts_with(path.to_str().unwrap()));
    }
    for (name, is_killed) in [("a.geojson", false), ("a.arrow", false), ("a.geojson", true)] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(name);
        fs::write(&path, "old").unwrap();
        let signal_trap = if is_killed { "" } else { "trap '' XFSZ;" };
        let child = std::process::Command::new("sh")
            .args([
                "-c",
                &format!(r#"{signal_trap} ulimit -c 0; ulimit -f 64; exec "$0" interrupted_save"#),
            ])
            .arg(std::env::current_exe().unwrap())
            .env("SAVE_TO", &path)
            .output()
            .unwrap();
        assert_eq!(child.status.code(), (!is_killed).then_some(0), "{child:?}");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1 + usize::from(is_killed));
    }
}
