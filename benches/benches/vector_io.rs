//! Reading vector files: GeoJSON against its peers, GeoArrow against GeoJSON, and every reader at two
//! sizes. GDAL's `ogr2ogr` generates the formats that vector-io cannot write; without it they are skipped.

use std::{f64::consts::TAU, fs, path::Path, process::Command};

use criterion::{BatchSize, Criterion, Throughput};
use geozero::{GeozeroDatasource, ProcessorSink, geojson::GeoJson};
use vector_io::{Dataset, ReadOptions, ShapeOptions, StyleOptions, VectorFormat, WriteOptions};

/// File extensions, each with the `ogr2ogr` arguments that write its format.
const GDAL_FORMATS: [(&str, &str); 6] = [
    ("shp", "-lco ENCODING=UTF-8"),
    ("gpkg", "-f GPKG"),
    ("fgb", "-f FlatGeobuf"),
    ("kml", "-f KML"),
    ("gpx", "-f GPX -nlt LINESTRING -dsco GPX_USE_EXTENSIONS=YES"),
    ("csv", "-f CSV -lco GEOMETRY=AS_WKT"),
];

fn main() {
    let mut criterion = benches::criterion();
    for (name, features, vertex_count) in [("parcels", 100_000, 13), ("coasts", 250, 2_200)] {
        bench_against_peers(&mut criterion, name, &generate_geojson(features, vertex_count));
    }
    let directory = tempfile::tempdir().unwrap();
    for features in [3_000, 30_000] {
        bench_readers(&mut criterion, directory.path(), features);
    }
}

/// Generates each polygon's closed ring and its properties, both as JSON.
fn generate_polygons(
    features: usize,
    vertex_count: usize,
) -> impl Iterator<Item = (String, String)> {
    let mut random = benches::random_numbers();
    (0..features).map(move |index| {
        let (lon, lat) = (7.0 + random(), 46.0 + random());
        let vertex = |vertex: usize| {
            let (sin, cos) = (TAU * vertex as f64 / vertex_count as f64).sin_cos();
            let radius = 1e-4 * vertex_count as f64 * (0.9 + 0.1 * random());
            format!("[{:.7},{:.7}]", lon + radius * cos, lat + radius * sin)
        };
        let ring: Vec<_> = (0..vertex_count).map(vertex).collect();
        let properties = format!(r#"{{"name":"plot {index}","value":{:.2}}}"#, 1e4 * random());
        (format!("[{},{}]", ring.join(","), ring[0]), properties)
    })
}

fn generate_geojson(features: usize, vertex_count: usize) -> String {
    let feature = |(ring, properties)| {
        format!(
            r#"{{"type":"Feature","properties":{properties},"geometry":{{"type":"Polygon","coordinates":[{ring}]}}}}"#
        )
    };
    let features: Vec<_> = generate_polygons(features, vertex_count).map(feature).collect();
    format!(r#"{{"type":"FeatureCollection","features":[{}]}}"#, features.join(","))
}

fn generate_topojson(features: usize, vertex_count: usize) -> String {
    let object = |(arc, (ring, properties))| {
        (ring, format!(r#"{{"type":"Polygon","properties":{properties},"arcs":[[{arc}]]}}"#))
    };
    let (arcs, objects): (Vec<_>, Vec<_>) =
        generate_polygons(features, vertex_count).enumerate().map(object).unzip();
    let layer = format!(r#"{{"type":"GeometryCollection","geometries":[{}]}}"#, objects.join(","));
    format!(r#"{{"type":"Topology","objects":{{"plots":{layer}}},"arcs":[{}]}}"#, arcs.join(","))
}

fn read_dataset<'a>(bytes: impl Into<std::borrow::Cow<'a, [u8]>>) -> Dataset {
    vector_io::read(bytes, "bench", &ReadOptions::default()).unwrap()
}

fn to_shapes(dataset: &Dataset) -> vector_io::StyledShapes {
    dataset.to_collection(&ShapeOptions::default(), &StyleOptions::default()).unwrap()
}

fn encode(dataset: &Dataset, format: VectorFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    dataset.write(&mut bytes, format, &WriteOptions::default()).unwrap();
    bytes
}

/// Compares readers on `text`. Throughput counts GeoJSON bytes, and times exclude dropping the result.
fn bench_against_peers(criterion: &mut Criterion, name: &str, text: &str) {
    let dataset = read_dataset(text.as_bytes());
    let arrow = encode(&dataset, VectorFormat::GeoArrow);
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Bytes(text.len() as u64));
    let batch_size = BatchSize::PerIteration;
    group.bench_function("geojson to table", |b| {
        b.iter_batched(|| text.as_bytes(), read_dataset, batch_size)
    });
    group.bench_function("geojson to shapes", |b| {
        b.iter_batched(|| text.as_bytes(), |bytes| to_shapes(&read_dataset(bytes)), batch_size)
    });
    group.bench_function("geoarrow to table", |b| {
        b.iter_batched(|| arrow.clone(), read_dataset, batch_size)
    });
    group.bench_function("geoarrow to shapes", |b| {
        b.iter_batched(|| arrow.clone(), |bytes| to_shapes(&read_dataset(bytes)), batch_size)
    });
    group.bench_function("table to shapes", |b| b.iter_batched(|| &dataset, to_shapes, batch_size));
    group.bench_function("peer geojson", |b| {
        b.iter_batched(
            || text,
            |text| text.parse::<geojson::FeatureCollection>().unwrap(),
            batch_size,
        )
    });
    group.bench_function("peer geozero", |b| {
        b.iter(|| GeoJson(text).process(&mut ProcessorSink::new()).unwrap())
    });
    for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
        group.bench_function(format!("write {format}"), |b| b.iter(|| encode(&dataset, format)));
    }
}

fn bench_readers(criterion: &mut Criterion, directory: &Path, features: usize) {
    let path = |extension: &str| directory.join(format!("plots{features}.{extension}"));
    let text = generate_geojson(features, 13);
    fs::write(path("arrow"), encode(&read_dataset(text.as_bytes()), VectorFormat::GeoArrow))
        .unwrap();
    fs::write(path("topojson"), generate_topojson(features, 13)).unwrap();
    fs::write(path("geojson"), text).unwrap();
    let mut group = criterion.benchmark_group("open");
    group.throughput(Throughput::Elements(features as u64));
    let has_gdal = Command::new("ogr2ogr").arg("--version").output().is_ok();
    if !has_gdal {
        eprintln!("ogr2ogr is not installed, so only three readers are timed");
    }
    let built_in = [("geojson", ""), ("topojson", ""), ("arrow", "")];
    for (extension, arguments) in
        built_in.into_iter().chain(GDAL_FORMATS.into_iter().filter(|_| has_gdal))
    {
        group.bench_function(format!("{extension} {features:05}"), |b| {
            if !path(extension).exists() {
                let arguments = arguments.split_whitespace();
                let status = Command::new("ogr2ogr")
                    .args(arguments)
                    .args([path(extension), path("geojson")])
                    .status();
                assert!(status.unwrap().success());
            }
            b.iter(|| {
                assert_eq!(
                    vector_io::open(path(extension), &ReadOptions::default()).unwrap().len(),
                    features
                )
            })
        });
    }
}
