//! A mock server that writes raw responses, so that it can violate HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use resource_io::{Cancel, Client, ClientOptions, ProxySettings, ResourceError};

pub(crate) struct MockServer {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    /// Calls `respond` with the head of each request, on a thread per connection.
    pub(crate) fn new(respond: impl Fn(&str, &TcpStream) + Send + Sync + 'static) -> Self {
        Self::with_handshake(|_| {}, respond)
    }

    /// Calls `handshake` on each connection before its request is read.
    pub(crate) fn with_handshake(
        handshake: fn(&TcpStream),
        respond: impl Fn(&str, &TcpStream) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((respond, Arc::clone(&requests)));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    handshake(&stream);
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                    shared.1.lock().unwrap().push(head.clone());
                    shared.0(&head, &stream);
                });
            }
        });
        Self { url, requests }
    }

    /// Returns the heads of the requests since the last call.
    pub(crate) fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

/// Returns the target in the request line of `head`.
pub(crate) fn get_target(head: &str) -> &str {
    head.split(' ').nth(1).unwrap_or_default()
}

/// Sends a complete response. Each of `headers` ends in CRLF.
pub(crate) fn send(mut stream: &TcpStream, status: u16, headers: &str, body: &str) {
    let length = body.len();
    let response = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
    );
    _ = stream.write_all(response.as_bytes());
}

/// Returns options that use neither the user's cache nor the user's proxies.
pub(crate) fn create_options() -> ClientOptions {
    ClientOptions { cache_directory: None, proxies: ProxySettings::default(), ..Default::default() }
}

pub(crate) fn read_text(client: &Client, url: &str) -> Result<String, ResourceError> {
    Ok(String::from_utf8(client.read(url, &Cancel::default())?.expect("the file exists")).unwrap())
}
