//! Secrets stay out of messages and shared commands.

use proptest::prelude::*;
use resource_io::{Client, Redactor, contains_secret, redact, redact_source, replace_secrets};

use crate::server::*;

#[test]
fn urls_are_reduced_to_host_and_file_name() {
    for (text, expected) in [
        (
            "https://ann:KEY@a.example/v4/KEY/{z}/{x}/{y}.png?token=KEY",
            "https://a.example/.../{y}.png",
        ),
        ("https://a.example/dem.tif?signature=KEY/KEY.tif", "https://a.example/dem.tif"),
        ("https://a.example/wms/KEY", "https://a.example/..."),
        ("http://a.example:81?key=KEY/x", "http://a.example:81"),
        ("http://[::1]:81/a.tif;key=KEY", "http://[::1]:81/a.tif"),
        ("https://ann:K/E#Y@a.example/a.tif", "https://a.example/a.tif"),
        ("https://a.example/0123456789abcdef.json", "https://a.example/..."),
        (
            "value 'wms:https://a.example/ows?key=KEY': failed.",
            "value 'wms:https://a.example/...': failed.",
        ),
        ("/home/https:/a.example/KEY/a.tif", "/home/https://a.example/.../a.tif"),
        ("https%3A%2F%2Fa.example%2Fa.tif%3Fkey%3DKEY", "https://a.example/a.tif"),
        ("ann:KEY@a.example/a.tif?key=KEY&v=2", "***@a.example/a.tif?key=***&v=2"),
        (
            "terrarium:tiles@2x/a%20b.png: no such file",
            "terrarium:tiles@2x/a%20b.png: no such file",
        ),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn placeholders_replace_only_what_may_be_secret() {
    for source in [
        "data/turkey.tif#scale=2",
        "https://tile.example/landcover2020/USGSTopo/{z}/{x}/{y}@2x.png#zoom=0-9&tms",
        "https://tile.example/vt?lyrs=s&x={x}&y={y}&z={z}",
        "wms:https://maps.example/ows?VERSION=1.3.0&map=/srv/a.map#layers=geology",
        "https://bucket.example/S2B_36QWD_20200701_0_L2A/B04.tif",
    ] {
        assert!(!contains_secret(source), "{}", replace_secrets(source));
    }
    for (source, expected) in [
        ("https://ann:pw@a.example/a.tif", "https://YOUR_USER:YOUR_PASSWORD@a.example/a.tif"),
        (
            "wms:https://a.example/ows?key=1#layers=a",
            "wms:https://a.example/ows?key=YOUR_KEY#layers=a",
        ),
        (
            "https://a.example/a.tif?X-Amz-Signature=f0",
            "https://a.example/a.tif?X-Amz-Signature=YOUR_X_AMZ_SIGNATURE",
        ),
        (
            "https://a.example/k3J9xQ2m/{z}/{x}/{y}.png",
            "https://a.example/YOUR_KEY/{z}/{x}/{y}.png",
        ),
        ("https://a.example/key/plain/a.tif", "https://a.example/key/YOUR_KEY/a.tif"),
    ] {
        assert_eq!(replace_secrets(source), expected);
    }
}

#[test]
fn server_text_is_reported_with_status_and_without_secrets() {
    let server = MockServer::new(|head, stream| {
        let target = get_target(head);
        let credentials = head.split("Basic ").nth(1).unwrap().lines().next().unwrap();
        let text = format!("denied {target}, hunter/TWO+x, pathword, p@ssw, {credentials}");
        match target.rsplit('=').next().unwrap() {
            "txt" => send(stream, 401, "", &text),
            "jsn" => send(stream, 200, "", &format!(r#"{{"error":{{"message":"{text}"}}}}"#)),
            _ => {
                let text = text.replace('&', "&amp;");
                send(
                    stream,
                    400,
                    "",
                    &format!("<a><ServiceException>{text}</ServiceException></a>"),
                );
            }
        }
    });
    let url = server.url.replace("://", "://ann:p%40ssw@");
    for (format, status) in [("txt", 401), ("jsn", 200), ("xml", 400)] {
        let url = format!("{url}/pathword/a.png?sig=hunter%2Ftwo%2Bx&f={format}");
        let error = read_text(&Client::new(create_options()), &url).unwrap_err();
        let text = format!("{error} {error:?}");
        assert!(text.starts_with(&format!("the server answered {status}")), "{text}");
        assert!(
            text.contains(&format!("denied /***/a.png?sig=***&f={format}, ***, ***, ***, ***")),
            "{text}"
        );
    }
}

/// Generates a key, and a source that has it percent-encoded in one of the usual positions.
fn arb_source() -> impl Strategy<Value = (String, String)> {
    let patterns = prop::sample::select(vec![
        "https://a.example/{z}/{x}/{y}.png?access_token=$#zoom=0-9",
        "terrarium:http://ann:$@a.example:8080/a b.tif",
        "https://$@[::1]/a.tif",
        "wms:https://a.example/v1/$/ows",
        "https://a.example/$",
        "https://a.example/a.tif?$",
        "https://a.example/a.tif&sig=$",
        "socks5h://ann:$@proxy.example",
    ]);
    ("[a-z]{3}[0-9][A-Za-z0-9]{12,30}[/+= @é]?[A-Z]", patterns).prop_map(|(key, pattern)| {
        let encode = |byte: u8| match byte.is_ascii_alphanumeric() {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let source = pattern.replace('$', &key.bytes().map(encode).collect::<String>());
        (key, source)
    })
}

proptest! {
    #[test]
    fn no_output_contains_the_key((key, source) in arb_source()) {
        let encoded_key = String::from_iter(key.bytes().map(|byte| format!("%{byte:02x}")));
        let message = format!("cannot open '{source}': {key} or {encoded_key} is invalid");
        let redacted = Redactor::new([&source]).redact(&message);
        prop_assert!(redacted.ends_with("': *** or *** is invalid"), "{redacted}");
        prop_assert!(contains_secret(&source) && !contains_secret(&replace_secrets(&source)));
        for output in [redacted, redact_source(&source), replace_secrets(&source)] {
            prop_assert!(!output.contains(&key[..12]), "{output}");
        }
    }

    #[test]
    fn redaction_is_idempotent((_, source) in arb_source()) {
        let message = format!("{}: failed", redact_source(&source).replace(' ', "_"));
        prop_assert_eq!(redact(&message), message);
    }

    #[test]
    fn arbitrary_text_is_redacted_without_panic(text in "(https?://|%3A%2F%2F|[:/@?#&;=.%\\[\\]aé1 ]){0,30}") {
        let url = format!("https://a.example/{}", text.replace(['@', '#'], ""));
        let shown = redact_source(&format!("{url}?key=hunter2"));
        prop_assert!(!shown.contains("hunter2"), "{shown}");
        Redactor::for_server_text([&text]).redact(&replace_secrets(&text));
    }
}
