//! Retries, deadlines and progress.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{assert_matches, thread};

use resource_io::{Client, ClientOptions, NetworkEvent, ResourceError};

use crate::server::*;

fn create_client(timeout_milliseconds: u64) -> (Client, mpsc::Receiver<NetworkEvent>) {
    let (sender, receiver) = mpsc::channel();
    let client = Client::new(ClientOptions {
        timeout: Duration::from_millis(timeout_milliseconds),
        observer: Some(Arc::new(move |_, event| _ = sender.send(event))),
        ..create_options()
    });
    (client, receiver)
}

/// Sends `head`, and then `chunk` every 20 ms, `chunk_count` times or until the client disconnects.
fn trickle(mut stream: &TcpStream, head: &str, chunk: &[u8], chunk_count: usize) {
    _ = stream.write_all(head.as_bytes());
    _ = (0..chunk_count).try_for_each(|_| {
        thread::sleep(Duration::from_millis(20));
        stream.write_all(chunk)
    });
}

#[test]
fn trickling_header_or_body_times_out_with_progress() {
    for head in
        ["HTTP/1.1 200 OK\r\nX-Padding: ", "HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"]
    {
        let server = MockServer::new(move |_, stream| trickle(stream, head, b"a", usize::MAX));
        let (client, events) = create_client(300);
        let error = read_text(&client, &server.url).unwrap_err();
        assert!(error.to_string().contains("timed out"), "{error}");
        assert_matches!(events.try_recv(), Ok(NetworkEvent::Progress { .. }));
    }
}

#[test]
fn progressing_download_outlasts_deadline() {
    let head = "HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n";
    let server = MockServer::new(move |_, stream| trickle(stream, head, &[b'a'; 1000], 100));
    // The download takes at least 2 s, and the deadline is 1.4 s.
    assert_eq!(read_text(&create_client(700).0, &server.url).unwrap().len(), 100_000);
}

#[test]
fn silent_server_fails_queued_requests_together_and_is_not_remembered() {
    static IS_HEALTHY: AtomicBool = AtomicBool::new(false);
    let server = MockServer::new(|_, mut stream| match IS_HEALTHY.load(Ordering::Relaxed) {
        true => send(stream, 200, "", "healthy"),
        false => _ = stream.read(&mut [0]),
    });
    let (client, _) = create_client(1500);
    thread::scope(|scope| {
        for _ in 0..60 {
            scope.spawn(|| {
                let error = read_text(&client, &server.url).unwrap_err();
                assert!(error.to_string().contains("timed out"), "{error}");
            });
        }
    });
    // Serving the queue in turn would take two attempts for each request.
    assert!(server.take_requests().len() < 60);
    IS_HEALTHY.store(true, Ordering::Relaxed);
    assert_eq!(read_text(&client, &server.url).unwrap(), "healthy");
}

#[test]
fn status_522_is_retried() {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let server = MockServer::new(|_, stream| {
        send(stream, if HAS_FAILED.swap(true, Ordering::Relaxed) { 200 } else { 522 }, "", "body");
    });
    assert_eq!(read_text(&Client::new(create_options()), &server.url).unwrap(), "body");
    assert_eq!(server.take_requests().len(), 2);
}

#[test]
fn pauses_of_one_request_share_one_limit() {
    static HAS_PAUSED: AtomicBool = AtomicBool::new(false);
    let server = MockServer::new(|_, stream| {
        let seconds = if HAS_PAUSED.swap(true, Ordering::Relaxed) { 60 } else { 1 };
        send(stream, 429, &format!("Retry-After: {seconds}\r\n"), "");
    });
    let error = read_text(&Client::new(create_options()), &server.url).unwrap_err();
    assert_matches!(error, ResourceError::RateLimited { status: 429, .. });
}

#[test]
fn redirect_loop_is_an_error() {
    let server = MockServer::new(|_, stream| send(stream, 302, "Location: /again\r\n", ""));
    let error = read_text(&Client::new(create_options()), &server.url).unwrap_err();
    assert_eq!(error.to_string(), "the server redirected more than 10 times");
}
