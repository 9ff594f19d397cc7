//! Reading one tile from a file, a loopback server and the download cache; checksums; redaction.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use resource_io::{
    CacheFile, CacheLocation, Cancel, Client, ClientOptions, ProxySettings, Redactor,
};

const TILE: &[u8] = &[0x89; 32 << 10];
const CACHE_FILE_SIZE: usize = 16 << 20;

/// Starts a keep-alive server that answers every request with [`TILE`], and returns its URL.
fn start_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/0/0/0.png", listener.local_addr().unwrap());
    let head = format!(
        "HTTP/1.1 200 OK\r\nCache-Control: max-age=3600\r\nContent-Length: {}\r\n\r\n",
        TILE.len()
    );
    let response = [head.as_bytes(), TILE].concat();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            stream.set_nodelay(true).unwrap();
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            _ = lines.filter(String::is_empty).try_for_each(|_| (&stream).write_all(&response));
        }
    });
    url
}

fn bench_reads(criterion: &mut Criterion) {
    let (directory, url) = (tempfile::tempdir().unwrap(), start_server());
    let path = directory.path().join("tile.png");
    std::fs::write(&path, TILE).unwrap();
    let mut group = criterion.benchmark_group("resource-io");
    group.throughput(Throughput::Bytes(TILE.len() as u64));
    for (name, uri, cache_directory) in [
        ("read tile/file", path.to_str().unwrap(), None),
        ("read tile/loopback HTTP", &url, None),
        ("read tile/download cache", &url, Some(directory.path().to_owned())),
    ] {
        let proxies = ProxySettings::default();
        let client = Client::new(ClientOptions { cache_directory, proxies, ..Default::default() });
        group.bench_function(name, |bencher| {
            bencher.iter(|| client.read(uri, &Cancel::default()).unwrap())
        });
    }

    let location =
        CacheLocation { directory: directory.path().join("derived"), budget: u64::MAX, key: 1 };
    let mut bytes = vec![7; CACHE_FILE_SIZE];
    group.throughput(Throughput::Bytes(CACHE_FILE_SIZE as u64));
    group.bench_function("open and verify cache file", |bencher| {
        bencher.iter(|| {
            let length = bytes.len() as u64;
            let file = CacheFile::open_or_create(Some(&location), length, |writer| {
                writer.write_all_at(&bytes, 0)
            });
            file.unwrap().read_exact_at(&mut bytes, 0).unwrap();
        });
    });

    let source =
        "https://ann:hunter2@tiles.example/v4/{z}/{x}/{y}.png?access_token=pk.eyJ1IjoiYSJ9";
    let (redactor, message) =
        (Redactor::new([source]), format!("{source}: the server answered 403"));
    group.throughput(Throughput::Bytes(message.len() as u64));
    group.bench_function("redact message", |bencher| bencher.iter(|| redactor.redact(&message)));
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_reads);
criterion_main!(stage);
