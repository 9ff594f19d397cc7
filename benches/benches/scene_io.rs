//! Reading models: from a file's bytes to a scene that is ready to draw.

use std::fmt::Write;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use scene_io::{Model, ReadOptions};

/// Creates a jittered grid of `side` by `side` points, and its triangles.
fn create_grid(side: u32) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    let mut random = benches::random_numbers();
    let points = (0..side * side).map(|index| {
        [index % side, 0, index / side].map(|step| (f64::from(step) + random() / 2.0) as f32)
    });
    let cells = (0..side * (side - 1)).filter(|index| (index + 1) % side != 0);
    let triangles = cells.flat_map(|index| {
        [[index, index + side, index + 1], [index + 1, index + side, index + side + 1]]
    });
    (points.collect(), triangles.collect())
}

/// Encodes `part_count` grids, formatted as exporters do. `shape` wraps the points and indices of each.
fn encode_text(
    header: &str,
    part_count: usize,
    side: u32,
    shape: fn(&str, &str) -> String,
) -> Vec<u8> {
    let ((points, triangles), mut lists) = (create_grid(side), [String::new(), String::new()]);
    points.iter().for_each(|[x, y, z]| writeln!(lists[0], "      {x:.6} {y:.6} {z:.6},").unwrap());
    triangles.iter().for_each(|[a, b, c]| writeln!(lists[1], "      {a}, {b}, {c}, -1,").unwrap());
    format!("{header}\n{}", shape(&lists[0], &lists[1]).repeat(part_count)).into_bytes()
}

fn format_vrml(points: &str, indices: &str) -> String {
    format!(
        "Transform {{\n  translation 1 2 3\n  children Shape {{\n    appearance Appearance {{ material Material {{ diffuseColor 1 0.5 0 }} }}\n    \
        geometry IndexedFaceSet {{ creaseAngle 1 coord Coordinate {{ point [\n{points}] }} coordIndex [\n{indices}] }}\n  }}\n}}\n"
    )
}

fn format_inventor(points: &str, indices: &str) -> String {
    format!(
        "Separator {{\n  Translation {{ translation 1 2 3 }}\n  Material {{ diffuseColor 1 0.5 0 }}\n  ShapeHints {{ creaseAngle 1 }}\n  \
        Coordinate3 {{ point [\n{points}] }}\n  IndexedFaceSet {{ coordIndex [\n{indices}] }}\n}}\n"
    )
}

fn encode_glb(side: u32) -> Vec<u8> {
    let (points, triangles) = create_grid(side);
    let words = points
        .as_flattened()
        .iter()
        .map(|component| component.to_bits())
        .chain(triangles.iter().flatten().copied());
    let buffer = Vec::from_iter(words.flat_map(u32::to_le_bytes));
    let json = format!(
        r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"mesh": 0}}], "buffers": [{{}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}, "indices": 1}}]}}],
        "bufferViews": [{{"buffer": 0, "byteLength": {}}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": {}}},
        {{"bufferView": 0, "byteOffset": {}, "componentType": 5125, "type": "SCALAR", "count": {}}}]}}"#,
        buffer.len(),
        points.len(),
        points.len() * 12,
        triangles.len() * 3,
    );
    let json = format!("{json:0$}", json.len().next_multiple_of(4));
    let [total_length, json_length, buffer_length] =
        [28 + json.len() + buffer.len(), json.len(), buffer.len()]
            .map(|size| (size as u32).to_le_bytes());
    [
        &b"glTF\x02\0\0\0"[..],
        &total_length,
        &json_length,
        b"JSON",
        json.as_bytes(),
        &buffer_length,
        b"BIN\0",
        &buffer,
    ]
    .concat()
}

fn bench_read(criterion: &mut Criterion) {
    let files = [
        ("VRML97, one mesh", encode_text("#VRML V2.0 utf8", 1, 400, format_vrml)),
        ("VRML97, 5,000 parts", encode_text("#VRML V2.0 utf8", 5000, 5, format_vrml)),
        ("Inventor, one mesh", encode_text("#Inventor V2.1 ascii", 1, 400, format_inventor)),
        ("Inventor, 5,000 parts", encode_text("#Inventor V2.1 ascii", 5000, 5, format_inventor)),
        ("GLB, one mesh", encode_glb(400)),
    ];
    let mut group = criterion.benchmark_group("scene-io");
    for (name, bytes) in files {
        group.throughput(Throughput::Bytes(bytes.len() as u64)).bench_function(name, |bencher| {
            bencher.iter(|| Model::from_bytes(&bytes, None, &ReadOptions::default()).unwrap())
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_read);
criterion_main!(stage);
