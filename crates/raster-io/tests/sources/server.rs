//! An HTTP server on loopback that logs its requests.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use crate::common::*;
use raster_io::{Raster, ReadOptions};

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) url: String,
    headers: Vec<tiny_http::Header>,
    /// The zero-based index of the request in order of arrival.
    pub(crate) index: usize,
    pub(crate) time: Instant,
}

impl Request {
    pub(crate) fn header(&self, name: &'static str) -> Option<&str> {
        self.headers
            .iter()
            .find(|header| header.field.equiv(name))
            .map(|header| header.value.as_str())
    }
}

/// An HTTP response: the status code, the header lines and the body.
pub(crate) type Response = (u16, String, Vec<u8>);

pub(crate) struct Server {
    pub(crate) address: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn new(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (address, log, handler) = (
            format!("http://{}", server.server_addr()),
            Arc::new(Mutex::new(Vec::new())),
            Arc::new(handler),
        );
        let shared_log = log.clone();
        thread::spawn(move || {
            for (index, request) in server.incoming_requests().enumerate() {
                let logged_request = Request {
                    url: request.url().into(),
                    headers: request.headers().into(),
                    index,
                    time: Instant::now(),
                };
                shared_log.lock().unwrap().push(logged_request.clone());
                let handler = handler.clone();
                thread::spawn(move || {
                    let (status, headers, body) = handler(&logged_request);
                    let mut response =
                        tiny_http::Response::from_data(body).with_status_code(status);
                    headers.lines().for_each(|line| {
                        response.add_header(line.parse::<tiny_http::Header>().unwrap())
                    });
                    request.respond(response)
                });
            }
        });
        Self { address, log }
    }

    pub(crate) fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    pub(crate) fn open_tiles(
        &self,
        settings: &str,
        options: &ReadOptions,
    ) -> Result<Raster, String> {
        let source = format!(
            "terrarium:{}/SECRET/{{z}}/{{x}}/{{y}}.png?key=SECRET#{settings}",
            self.address
        );
        raster_io::open(&source, options).map_err(|error| error.to_string())
    }
}

pub(crate) fn flat_tile_response(meters: f64, headers: &str) -> Response {
    (200, headers.into(), encode_png(16, |_, _| encode_terrarium(meters)))
}

pub(crate) fn status_response(code: u16, headers: &str) -> Response {
    (code, headers.into(), Vec::new())
}

pub(crate) fn range_response(file: &[u8], request: &Request, headers: &str) -> Response {
    let Some((first, last)) = request.header("range").and_then(|range| range[6..].split_once('-'))
    else {
        return status_response(404, "");
    };
    let (first, last) =
        (first.parse().unwrap(), last.parse::<usize>().unwrap().min(file.len() - 1));
    (
        206,
        format!("Content-Range: bytes {first}-{last}/{}\n{headers}", file.len()),
        file[first..=last].to_vec(),
    )
}
