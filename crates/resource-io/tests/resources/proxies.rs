//! Proxies are selected as curl selects them, and are never bypassed.

use std::io::{Read, Write};

use resource_io::{Client, ClientOptions, ProxySettings};

use crate::server::*;

/// Parses `NAME=VALUE` pairs that are separated by semicolons.
fn parse_settings(variables: &str) -> ProxySettings {
    ProxySettings::from_variables(|name| {
        let mut pairs = variables.split(';').filter_map(|pair| pair.split_once('='));
        pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
    })
}

fn create_client(variables: &str) -> Client {
    Client::new(ClientOptions { proxies: parse_settings(variables), ..create_options() })
}

/// The expected values are what `curl --verbose` 7.88 reports.
#[test]
fn variable_precedence_matches_curl() {
    for (variables, expected) in [
        ("https_proxy=a", [None, Some("https_proxy")]),
        ("http_proxy=a", [Some("http_proxy"), None]),
        ("HTTP_PROXY=a;HTTPS_PROXY=a", [None, Some("HTTPS_PROXY")]),
        ("https_proxy=a;HTTPS_PROXY=b;ALL_PROXY=c", [Some("ALL_PROXY"), Some("https_proxy")]),
        ("http_proxy=;all_proxy=a;ALL_PROXY=b", [Some("all_proxy"); 2]),
        ("all_proxy=a;no_proxy=;NO_PROXY=*", [None; 2]),
        ("all_proxy=a;no_proxy=other;NO_PROXY=*", [Some("all_proxy"); 2]),
    ] {
        let settings = parse_settings(variables);
        let actual = ["http://h", "https://h"].map(|url| Some(settings.select_proxy(url)?.name));
        assert_eq!(actual, expected, "{variables}");
    }
}

/// The expected values are what `curl --verbose` 7.88 reports.
#[test]
fn no_proxy_matching_matches_curl() {
    for (no_proxy, host, is_direct) in [
        ("a.localhost", "a.localhost", true),
        ("a.localhost", "b.A.localhost.", true),
        (".a.localhost", "a.localhost", true),
        ("a.localhost", "ba.localhost", false),
        ("x, a.localhost. ,y", "a.localhost", true),
        ("*.localhost", "a.localhost", false),
        ("x,*", "a.localhost", false),
        ("localhost:9", "localhost", false),
        ("localhost", "127.0.0.1", false),
        ("0.0.1", "127.0.0.1", false),
        ("127.0.0.1", "127.0.0.1", true),
        ("127.0.0.0/8", "127.0.0.1", true),
        ("127.0.0.2/31", "127.0.0.1", false),
        ("::1", "[::1]", true),
        ("::2", "[::1]", false),
    ] {
        let settings = parse_settings(&format!("all_proxy=p;no_proxy={no_proxy}"));
        let proxy = settings.select_proxy(&format!("http://{host}:9/a"));
        assert_eq!(proxy.is_none(), is_direct, "{no_proxy} {host}");
    }
}

#[test]
fn unusable_proxy_fails_without_direct_connection() {
    let server = MockServer::new(|_, stream| send(stream, 200, "", "direct"));
    let proxy = MockServer::with_handshake(
        |stream| stream.shutdown(std::net::Shutdown::Both).unwrap(),
        |_, _| {},
    );
    for (value, expected) in [
        (
            proxy.url.replace("http://", "socks5://ann:SECRET@"),
            "through the proxy socks5://127.0.0.1",
        ),
        (
            proxy.url.replace("http://", "gopher://ann:SECRET@"),
            "ALL_PROXY has an unsupported scheme",
        ),
        ("http://ann:SECRET@127.0.0.1:port".to_owned(), "ALL_PROXY is not a valid URL"),
    ] {
        let variables = format!("ALL_PROXY={value}");
        let error = read_text(&create_client(&variables), &server.url).unwrap_err();
        let text = format!("{error} {error:?} {:?}", parse_settings(&variables));
        assert!(text.contains(expected) && !text.contains("SECRET"), "{text}");
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn socks5h_proxy_receives_host_name() {
    let proxy = MockServer::with_handshake(
        |mut stream| {
            let mut request = [0; 16];
            stream.read_exact(&mut request[..3]).unwrap();
            stream.write_all(&[5, 0]).unwrap();
            stream.read_exact(&mut request).unwrap();
            assert_eq!(&request, b"\x05\x01\0\x03\x09localhost\0\x09");
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        },
        |_, stream| send(stream, 200, "", "proxied"),
    );
    let client = create_client(&format!("ALL_PROXY={}", proxy.url.replace("http", "socks5h")));
    assert_eq!(read_text(&client, "http://localhost:9/a").unwrap(), "proxied");
}

#[test]
fn redirect_selects_proxy_again_and_drops_credentials() {
    let proxy = MockServer::new(|_, stream| send(stream, 200, "", "proxied"));
    let server =
        MockServer::new(|_, stream| send(stream, 302, "Location: http://localhost:9/b\r\n", ""));
    let proxy_url = proxy.url.replace("http://", "bob:pw@");
    let client = create_client(&format!("http_proxy={proxy_url};no_proxy=127.0.0.1"));
    let url = server.url.replace("://", "://ann:p%40ss@");
    assert_eq!(read_text(&client, &url).unwrap(), "proxied");
    // The Base64 of `ann:p@ss`, and of `bob:pw`.
    let [direct, proxied] = [server, proxy].map(|server| server.take_requests().concat());
    assert!(direct.contains("YW5uOnBAc3M=") && !direct.contains("Ym9iOnB3"), "{direct}");
    assert!(proxied.starts_with("GET http://localhost:9/b "), "{proxied}");
    assert!(proxied.contains("Ym9iOnB3") && !proxied.contains("YW5uOnBAc3M="), "{proxied}");
}
