//! Loopback servers that violate HTTP, and a cache that cannot be written.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::common::*;
use raster_io::{Raster, RasterData, ReadOptions};
use terrain_lod::{Cancel, Grid};

/// Starts a server that reads each request and then calls `handler` with the connection's index and
/// stream. Returns its tile template.
fn serve(mut handler: impl FnMut(usize, TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for (index, stream) in listener.incoming().flatten().enumerate() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            handler(index, stream);
        }
    });
    format!("terrarium:http://{address}/{{z}}/{{x}}/{{y}}.png")
}

/// Encodes a tile whose height is 9 m everywhere, with noise in its alpha to enlarge the file.
fn encode_noisy_tile() -> Vec<u8> {
    encode_png(256, |x, y| {
        let [r, g, b, _] = encode_terrarium(9.0);
        [r, g, b, ((x * 977 + y * y * 131) % 251 * (x + y)) as u8 | 1]
    })
}

fn format_response(headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nCache-Control: max-age=600\r\n{headers}\r\n"
    );
    [head.as_bytes(), body].concat()
}

fn format_valid_response() -> Vec<u8> {
    format_response(
        &format!("Content-Length: {}\r\n", encode_noisy_tile().len()),
        &encode_noisy_tile(),
    )
}

fn open_zoom_0(template: &str, options: &ReadOptions) -> Result<Raster, String> {
    raster_io::open(&format!("{template}#zoom=0"), options).map_err(|error| error.to_string())
}

#[test]
fn truncated_or_stalled_response_is_retried() {
    let valid = format_valid_response();
    let short_timeout = ReadOptions { timeout: Duration::from_secs(1), ..default_options() };
    for (length, stalls) in [(0, false), (valid.len() / 2, false), (valid.len() / 2, true)] {
        // The deadline leaves time for one more attempt after a stall.
        let failure_count = if stalls { 1 } else { 5 };
        let (valid, mut open_streams) = (valid.clone(), Vec::new());
        let template = serve(move |index, mut stream| {
            _ = stream.write_all(if index < failure_count { &valid[..length] } else { &valid });
            open_streams.extend(stalls.then_some(stream));
        });
        if !stalls {
            let message = open_zoom_0(&template, &short_timeout).unwrap_err();
            assert!(
                message.contains("the connection failed") && message.ends_with("(tried 4 times)"),
                "{message}"
            );
        }
        assert_eq!(
            sample_height(&open_zoom_0(&template, &short_timeout).unwrap(), 0.0, 0.0),
            Some(9.0)
        );
    }
}

#[test]
fn invalid_response_fails_and_is_not_cached() {
    let html_response =
        format_response("Content-Type: text/html\r\nContent-Length: 6\r\n", b"<html>");
    for invalid in [html_response, format_response("", &encode_noisy_tile()[..500])] {
        let directory = tempfile::tempdir().unwrap();
        let options =
            ReadOptions { cache_directory: Some(directory.path().into()), ..default_options() };
        let template = serve(move |index, mut stream| {
            let _ = stream.write_all(&if index == 0 {
                invalid.clone()
            } else {
                format_valid_response()
            });
        });
        assert!(open_zoom_0(&template, &options).unwrap_err().contains("tile 0/0/0: "));
        assert_eq!(sample_height(&open_zoom_0(&template, &options).unwrap(), 0.0, 0.0), Some(9.0));
    }
}

#[test]
fn cancel_before_headers_closes_connection() {
    let (cancel, (sender, receiver)) = (Cancel::default(), mpsc::channel());
    let signal = cancel.clone();
    let template = serve(move |index, mut stream| {
        if index == 0 {
            return stream.write_all(&format_valid_response()).unwrap();
        }
        signal.cancel();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        sender.send(stream.read(&mut [0]).ok()).unwrap();
    });
    let long_timeout = ReadOptions { timeout: Duration::from_secs(3600), ..default_options() };
    let raster = raster_io::open(&format!("{template}#zoom=0-5"), &long_timeout).unwrap();
    let RasterData::Heights(source) = raster.data else { panic!() };
    let result = source.read(&Grid::single([10.0, 10.0].into()), &mut [0.0], &cancel);
    assert!(result.unwrap_err().to_string().ends_with("cancelled"));
    assert_eq!(receiver.recv().unwrap(), Some(0));
}

#[cfg(unix)]
#[test]
fn interrupted_write_leaves_no_corrupt_download() {
    let assert_height = |directory: &std::path::Path| {
        let template = std::fs::read_to_string(directory.join("address")).unwrap();
        let options = ReadOptions { cache_directory: Some(directory.into()), ..default_options() };
        assert_eq!(sample_height(&open_zoom_0(&template, &options).unwrap(), 0.0, 0.0), Some(9.0));
    };
    if let Some(directory) = std::env::var_os("SIZE_LIMITED_DIRECTORY") {
        return assert_height(directory.as_ref());
    }
    let directory = tempfile::tempdir().unwrap();
    write_file(
        directory.path(),
        "address",
        serve(|_, mut stream| drop(stream.write_all(&format_valid_response()))),
    );
    run_with_file_size_limit("leaves_no_corrupt_download", directory.path());
    assert_height(directory.path());
}
