//! The list of files that a model was read from.

use std::fs;

use scene_io::{Model, ReadOptions};
use serde_json::json;

/// Writes `files`, opens the first, and asserts that the model lists exactly those files.
#[track_caller]
fn assert_lists_all(files: &[(&str, &[u8])]) {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    fs::create_dir(root.join("parts")).unwrap();
    fs::write(root.join("unrelated.png"), "").unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(root.join(name), bytes).unwrap());
    let model =
        Model::open(root.join("parts/..").join(files[0].0), &ReadOptions::default()).unwrap();
    let mut expected = Vec::from_iter(files.iter().map(|(name, _)| root.join(name)));
    expected.sort();
    assert_eq!(model.source_files, expected);
}

#[test]
fn gltf_lists_buffers_and_used_and_unused_images() {
    let root = json!({
        "asset": {"version": "2.0"}, "buffers": [{"uri": "parts/my%20data.bin"}],
        "images": [{"uri": "color.png"}, {"uri": "unused.png"}, {"uri": "missing.png"}],
        "textures": [{"source": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    });
    assert_lists_all(&[
        ("model.gltf", root.to_string().as_bytes()),
        ("parts/my data.bin", &[0; 4]),
        ("color.png", b"undecodable"),
        ("unused.png", b""),
    ]);
}

#[test]
fn vrml_lists_inlines_prototypes_and_nested_textures() {
    assert_lists_all(&[
        (
            "model.wrl",
            b"#VRML V2.0 utf8\nEXTERNPROTO Part [] \"library.wrl\" Part {} Inline { url \"parts/door.wrl\" }",
        ),
        ("library.wrl", b"#VRML V2.0 utf8\nPROTO Part [] { Shape { geometry Box {} } }"),
        (
            "parts/door.wrl",
            b"#VRML V2.0 utf8\nShape { geometry Box {} appearance Appearance { texture ImageTexture { url \"wood.png\" } } }",
        ),
        ("parts/wood.png", b"undecodable"),
    ]);
}

#[test]
fn inventor_lists_included_files_and_textures() {
    assert_lists_all(&[
        ("model.iv", b"#Inventor V2.1 ascii\nFile { name \"parts/door.iv\" }"),
        ("parts/door.iv", b"#Inventor V2.1 ascii\nTexture2 { filename \"wood.png\" } Cube {}"),
        ("parts/wood.png", b"undecodable"),
    ]);
}
