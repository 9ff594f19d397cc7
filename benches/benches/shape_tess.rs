//! Triangulating against libtess2 and i_triangle, then loading, clipping and editing collections.
//!
//! Natural Earth comes from the countries scene; `cargo xtask bench shape-tess` generates it first.

use std::{f64::consts::TAU, hint::black_box, path::Path};

use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use geo_math::{Color, Rect, glam::DVec2};
use i_triangle::float::{triangulation::Triangulation, triangulator};
use libtess2_rs::{Tesselator, WindingRule};
use shape_tess::{
    Clipped, FillRule, Mesh, Shape, ShapeCollection, ShapeId, Style, Tessellator, Triangulator,
    Window,
};

type Ring = Vec<[f64; 2]>;
type Polygon = Vec<Ring>;

/// Creates a ring of `count` vertices around `center`. `radius` maps an angle to a distance.
fn create_radial_ring(center: DVec2, count: usize, mut radius: impl FnMut(f64) -> f64) -> Ring {
    let angles = (0..count).map(|step| TAU * step as f64 / count as f64);
    angles.map(|angle| (center + DVec2::from_angle(angle) * radius(angle)).to_array()).collect()
}

/// Creates polygons of 6 to 20 vertices on a grid, as in the parcels scene.
fn create_parcels(count: usize) -> Vec<Polygon> {
    let (mut random, side) = (benches::random_numbers(), count.isqrt());
    let mut parcel = |index: usize| {
        let center = DVec2::new(8.0, 46.0)
            + DVec2::new((index % side) as f64, (index / side) as f64) * 0.003;
        vec![create_radial_ring(center, 6 + (15.0 * random()) as usize, |_| {
            0.003 * (0.25 + 0.22 * random())
        })]
    };
    (0..count).map(&mut parcel).collect()
}

/// Creates curved strips of 6 to 20 vertices, which are not star-shaped.
fn create_crescents(count: usize) -> Vec<Polygon> {
    let mut random = benches::random_numbers();
    let mut crescent = |index: usize| {
        let (center, side) =
            (DVec2::new(8.0, 46.0 + 1e-5 * index as f64), 3 + (8.0 * random()) as usize);
        let outer = create_radial_ring(center, side + 2, |_| 0.001 + 0.0003 * random());
        let inner = create_radial_ring(center, side + 2, |_| 0.0003 + 0.0003 * random());
        vec![outer[..side].iter().chain(inner[..side].iter().rev()).copied().collect()]
    };
    (0..count).map(&mut crescent).collect()
}

fn create_coastline(count: usize) -> Ring {
    let noise = |angle: f64, octave: i32| (angle * 3f64.powi(octave)).sin() / 2.5f64.powi(octave);
    create_radial_ring(DVec2::ZERO, count, |angle| {
        30.0 + 9.0 * (1..12).map(|octave| noise(angle, octave)).sum::<f64>()
    })
}

fn create_perforated_polygon() -> Polygon {
    let hole = |index: i32| {
        let center = DVec2::new(f64::from(index % 71), f64::from(index / 71)) * 0.4 - 14.0;
        create_radial_ring(center, 12, |_| 0.1).into_iter().rev().collect()
    };
    [create_coastline(1000)].into_iter().chain((0..5000).map(hole)).collect()
}

fn create_self_intersecting_ring() -> Ring {
    let mut random = benches::random_numbers();
    create_coastline(100_000)
        .into_iter()
        .map(|point| point.map(|value| value + 0.01 * random()))
        .collect()
}

fn read_countries() -> Vec<Vec<Polygon>> {
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../target").into());
    let text = std::fs::read(Path::new(&target).join("scenes/countries.geojson"))
        .expect("`cargo xtask bench` generates the scene");
    let mut file: serde_json::Value = serde_json::from_slice(&text).expect("the scene is JSON");
    let features = file["features"].as_array_mut().expect("the scene has features").iter_mut();
    features
        .map(|feature| {
            serde_json::from_value(feature["geometry"]["coordinates"].take())
                .expect("a multi-polygon")
        })
        .collect()
}

fn bench_triangulation(criterion: &mut Criterion) {
    // Raw libtess2 skips the last two cases, on which it is too slow.
    for (name, polygons, with_libtess2) in [
        ("100k small", create_parcels(100_000), true),
        ("100k small and bent", create_crescents(100_000), true),
        ("Natural Earth 10m", read_countries().concat(), true),
        ("5,000 holes", vec![create_perforated_polygon()], true),
        ("1M-vertex ring", vec![vec![create_coastline(1_000_000)]], false),
        ("100k, self-crossing", vec![vec![create_self_intersecting_ring()]], false),
    ] {
        let shape = |polygon: &Polygon| Shape::polygon(polygon.clone()).expect("a valid polygon");
        let shapes: Vec<_> = polygons.iter().map(shape).collect();
        let mut group = criterion.benchmark_group(format!("triangulate {name}"));
        group.sampling_mode(SamplingMode::Flat);
        let (mut triangulator, mut mesh) = (Triangulator::new(Tessellator::Auto), Mesh::default());
        group.bench_function("geodrape", |bencher| {
            bencher.iter(|| {
                for view in shapes.iter().map(Shape::view) {
                    mesh.clear();
                    triangulator
                        .triangulate(view.coordinates, view.rings, FillRule::NonZero, &mut mesh)
                        .expect("finite");
                    black_box(&mesh);
                }
            });
        });
        let (mut peer, mut triangles) =
            (triangulator::Triangulator::<u32>::default(), Triangulation::with_capacity(0));
        group.bench_function("i_triangle, checked", |bencher| {
            bencher.iter(|| {
                polygons
                    .iter()
                    .for_each(|polygon| peer.triangulate_into(polygon, black_box(&mut triangles)))
            });
        });
        if with_libtess2 {
            group.bench_function("libtess2, raw", |bencher| {
                bencher.iter(|| polygons.iter().for_each(triangulate_with_libtess2))
            });
        }
    }
}

/// Triangulates `polygon` with libtess2, translated to the origin since `f32` cannot otherwise resolve it.
fn triangulate_with_libtess2(polygon: &Polygon) {
    let (tessellator, origin) = (Tesselator::new(), DVec2::from(polygon[0][0]));
    for ring in polygon {
        tessellator.add_contour(
            ring.iter().map(|&point| (DVec2::from(point) - origin).as_vec2().to_array()).collect(),
        );
    }
    black_box(tessellator.tesselate(WindingRule::NonZero));
}

fn create_collection(shapes: &[Shape]) -> (ShapeCollection, Vec<ShapeId>) {
    let (mut collection, style) = (ShapeCollection::new(), Style::filled(Color::WHITE));
    let ids = collection
        .insert_all(shapes.len(), |index| (shapes[index].view(), &style))
        .expect("valid shapes");
    (collection, ids)
}

fn to_shapes(polygons: Vec<Polygon>) -> Vec<Shape> {
    polygons.into_iter().map(|polygon| Shape::polygon(polygon).expect("a valid polygon")).collect()
}

/// Clips the visible shapes to each tile of a grid over `view`, with a tolerance of half a texel in a
/// 256-texel tile. Returns the number of fill indices.
fn clip_tiles(collection: &ShapeCollection, view: Rect, tiles_per_side: u32) -> usize {
    let (mut ids, mut clipped, mut index_count) = (Vec::new(), Clipped::default(), 0);
    for tile in 0..tiles_per_side * tiles_per_side {
        let tile_position =
            DVec2::new(f64::from(tile % tiles_per_side), f64::from(tile / tiles_per_side));
        let rect = Rect {
            min: view.lerp(tile_position / f64::from(tiles_per_side)),
            max: view.lerp((tile_position + 1.0) / f64::from(tiles_per_side)),
        };
        collection.query_rect(rect, &mut ids);
        for &id in &ids {
            collection.clip(id, &Window::new(rect, rect.size().x / 512.0), &mut clipped);
            index_count += clipped.fill.len();
        }
    }
    index_count
}

fn bench_collections(criterion: &mut Criterion) {
    let ring = create_coastline(1_000_000);
    let street = Rect::from_points([ring[1234].into()]).expanded(DVec2::splat(0.005));
    let countries =
        read_countries().into_iter().map(|parts| Shape::polygons(parts).expect("a valid country"));
    for (name, shapes, view) in [
        ("100k parcels", to_shapes(create_parcels(100_000)), Rect::new(8.0, 46.0, 9.0, 47.0)),
        ("Natural Earth 10m", countries.collect(), Rect::WORLD),
        ("a street in a 1M-vertex ring", to_shapes(vec![vec![ring]]), street),
    ] {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("insert, all cores", |bencher| {
            bencher.iter(|| create_collection(&shapes))
        });
        group.bench_function("first 64 tiles", |bencher| {
            bencher.iter_batched_ref(
                || create_collection(&shapes).0,
                |collection| clip_tiles(collection, view, 8),
                BatchSize::PerIteration,
            );
        });
        let (collection, _) = create_collection(&shapes);
        group.bench_function("64 tiles, cached", |bencher| {
            bencher.iter(|| clip_tiles(&collection, view, 8))
        });
    }
}

fn bench_edits(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one edit");
    group.throughput(Throughput::Elements(1));
    let replacements = to_shapes(create_parcels(1000));
    for count in [1000, 1_000_000] {
        let (mut collection, ids) = create_collection(&to_shapes(create_parcels(count)));
        let mut step = 0;
        group.bench_function(format!("among {count}"), |bencher| {
            bencher.iter(|| {
                step += 1;
                collection.replace(ids[step % 1000 * (count / 1000)], &replacements[step % 997]);
                collection.take_changes()
            });
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_triangulation, bench_collections, bench_edits);
criterion_main!(stage);
