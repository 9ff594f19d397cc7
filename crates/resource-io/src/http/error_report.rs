//! Extracts a server's explanation from the body of a response.

use std::io::Read;

use roxmltree::{Document, ParsingOptions};
use serde_json::Value;
use ureq::http::StatusCode;

use crate::error::{HttpError, format_excerpt};
use crate::gzip::{GZIP_SIGNATURE, decompress_gzip};
use crate::redaction::Redactor;

/// The size in bytes beyond which a body is not an error report.
pub(super) const MAX_REPORT_SIZE: usize = 1 << 16;

/// Words with which servers reject credentials, as opposed to denying that an object exists.
const CREDENTIAL_WORDS: [&str; 10] = [
    "api key",
    "apikey",
    "credential",
    "expired",
    "invalid key",
    "key invalid",
    "accesskey",
    "quota",
    "signature",
    "token",
];

/// The unredacted explanation in a response.
pub(super) struct ErrorReport {
    text: String,
    kind: ReportKind,
}

#[derive(PartialEq)]
enum ReportKind {
    /// An OGC exception report.
    ServiceException,
    /// A JSON object with an `error` member.
    JsonError,
    /// Text that is a report only under an error status.
    Other,
}

impl ErrorReport {
    /// Returns the explanation in `body`, if it is XML, JSON or plain text that has one.
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        if body.len() > MAX_REPORT_SIZE {
            return None;
        }
        if body.starts_with(GZIP_SIGNATURE) {
            return Self::parse_plain(&decompress_text(body)?);
        }
        Self::parse_plain(body)
    }

    fn parse_plain(body: &[u8]) -> Option<Self> {
        let text = match str::from_utf8(body) {
            Ok(text) => text.into(),
            Err(_) if body.starts_with(b"<") => String::from_utf8_lossy(body),
            Err(_) => return None,
        };
        let text = text.trim_start_matches('\u{feff}').trim();
        match text.as_bytes().first()? {
            b'<' => Self::parse_xml(text),
            b'{' => Self::parse_json(text),
            _ => Some(Self { text: text.to_owned(), kind: ReportKind::Other }),
        }
    }

    fn parse_xml(text: &str) -> Option<Self> {
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(text, options).ok()?;
        let find_element =
            |name| document.descendants().find(|node| node.tag_name().name() == name);
        if let Some(element) = find_element("ServiceException").or(find_element("ExceptionText")) {
            let mut texts = [element.text(), element.attribute("code")].into_iter().flatten();
            let text = texts.find(|text| !text.trim().is_empty())?.to_owned();
            return Some(Self { text, kind: ReportKind::ServiceException });
        }
        // The format of S3, Azure and Google Cloud Storage.
        let texts = ["Code", "Message"].into_iter().filter_map(|name| find_element(name)?.text());
        Some(Self { text: Vec::from_iter(texts).join(": "), kind: ReportKind::Other })
    }

    fn parse_json(text: &str) -> Option<Self> {
        let object: Value = serde_json::from_str(text).ok()?;
        let error = &object["error"];
        let is_error = error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
        let members = [&error["message"], &object["message"], error, &object["detail"]];
        let text = members.into_iter().find_map(Value::as_str)?.to_owned();
        Some(Self { text, kind: if is_error { ReportKind::JsonError } else { ReportKind::Other } })
    }

    /// Returns `true` if this is an error even under a success status.
    pub(super) fn is_explicit_error(&self) -> bool {
        self.kind != ReportKind::Other
    }
}

/// Decompresses `body` if it holds XML or JSON of at most [`MAX_REPORT_SIZE`] bytes.
fn decompress_text(body: &[u8]) -> Option<Vec<u8>> {
    // Most gzipped bodies are tiles, whose first byte rules them out.
    let mut first_byte = [0];
    flate2::bufread::GzDecoder::new(body).read_exact(&mut first_byte).ok()?;
    let size = u32::from_le_bytes(*body.last_chunk()?) as usize;
    let is_text =
        matches!(first_byte[0], b'<' | b'{' | 0xef) || first_byte[0].is_ascii_whitespace();
    (is_text && size <= MAX_REPORT_SIZE).then(|| decompress_gzip(body.to_vec()).ok())?
}

/// Creates the error for a response with `status` and the explanation `report`.
pub(super) fn create_http_error(
    status: StatusCode,
    report: Option<ErrorReport>,
    redactor: &Redactor,
) -> HttpError {
    let ErrorReport { text, kind } =
        report.unwrap_or(ErrorReport { text: String::new(), kind: ReportKind::Other });
    let reason = status.canonical_reason().filter(|_| !status.is_success());
    let message = format_excerpt(&text, redactor);
    // An echoed URL is not an explanation, though it may have a parameter named `token`.
    let words = text.split_whitespace().filter(|word| !word.contains(['/', '=']));
    let explanation = Vec::from_iter(words).join(" ").to_lowercase();
    HttpError {
        status: status.as_u16(),
        reason,
        message: Some(message).filter(|text| !text.is_empty() && Some(text.as_str()) != reason),
        is_service_exception: kind == ReportKind::ServiceException,
        is_credential_error: CREDENTIAL_WORDS.iter().any(|word| explanation.contains(word)),
    }
}
