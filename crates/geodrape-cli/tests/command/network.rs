//! Secrets, proxies and slow servers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;

use crate::support::{BARE, TestDirectory};

/// Starts a server that answers 403 and quotes the request line. Returns its `host:port`.
fn start_denying_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            _ = write!(
                stream,
                "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nExpired: {head:?}"
            );
        }
    });
    address
}

#[test]
fn no_message_contains_a_secret() {
    let (directory, address) = (TestDirectory::new(), start_denying_server());
    for (arguments, exit_code, expected) in [
        ("info URL/a.json?key=SECRET", 1, "403"),
        ("info URL/a.geojson?key=SECRET", 1, "403"),
        ("info wms:URL/ows?key=SECRET#layers=a", 1, "403"),
        ("info URL/a.glb", 1, "a.glb"),
        ("height --terrain terrarium:URL/{z}/{x}/{y}.png?key=SECRET --at 0,0", 1, "403"),
        ("measure URL/a.shp?key=SECRET", 1, "a.shp"),
        ("convert URL/a.kml?key=SECRET a.geojson", 1, "a.kml"),
        ("convert boxes.geojson URL/a.geojson", 1, "a.geojson"),
        ("convert boxes.geojson URL/a?key=SECRET", 2, "invalid value"),
        ("info a.tif URL/a.tif?key=SECRET", 2, "unexpected argument"),
        ("URL/a.tif?key=SECRET", 2, "unrecognized subcommand"),
        (&format!("render boxes.geojson {BARE} -o URL/a.png"), 1, "a.png"),
    ] {
        let arguments = arguments.replace("URL", &format!("http://ann:SECRET@{address}/SECRET"));
        let message = directory.run_expecting_error(&arguments, exit_code);
        assert!(message.contains(expected) && !message.contains("SECRET"), "{message}");
    }
}

#[test]
fn proxy_variables_apply_by_scheme() {
    let (directory, address) = (TestDirectory::new(), start_denying_server());
    for (variable, expected) in [("https_proxy", "403"), ("ALL_PROXY", "unsupported scheme")] {
        let mut command = directory.command(&format!("info http://{address}/a.tif"));
        let output =
            command.env_clear().env(variable, format!("gopher://ann:SECRET@{address}")).output();
        let message = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(message.contains(expected) && !message.contains("SECRET"), "{message}");
    }
}

#[test]
fn progress_is_printed_without_a_terminal() {
    let silent_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.tif", silent_server.local_addr().unwrap());
    let directory = TestDirectory::new();
    let mut child = directory
        .command(&format!("info {url}?key=SECRET"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(line.starts_with(&format!("geodrape: {url}: waiting for the server")), "{line}");
}
