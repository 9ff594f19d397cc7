//! One attempt at a request: a GET for each redirect, and the final response's body.

use std::io::{self, Read};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use ureq::http::StatusCode;
use ureq::http::response::Parts;
use ureq::{Agent, Body};

use super::error_report::{ErrorReport, MAX_REPORT_SIZE, create_http_error};
use super::monitor::{Phase, RequestMonitor};
use super::rate_limiter::RateLimiter;
use super::response::{Response, get_header, parse_retry_after};
use super::transport::{AttemptError, classify_error, parse_proxy};
use crate::error::{ResourceError, Result};
use crate::gzip::MAX_BUFFER_SIZE;
use crate::options::ClientOptions;
use crate::redaction::Redactor;
use crate::uri::{UrlParts, get_extension, resolve};

const MAX_REDIRECT_COUNT: usize = 10;
/// Without this `Accept` header, some servers of quantized mesh answer with an older format.
const MESH_MEDIA_TYPES: &str = "application/vnd.quantized-mesh,application/octet-stream;q=0.9";
/// The ASCII characters that people type in a URL and that must be escaped in a request.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub(super) struct Attempt<'a> {
    pub(super) agent: &'a Agent,
    pub(super) options: &'a ClientOptions,
    pub(super) limiter: &'a RateLimiter,
    pub(super) monitor: &'a RequestMonitor,
    pub(super) url: &'a str,
    pub(super) range: Option<&'a Range<u64>>,
}

impl Attempt<'_> {
    /// Requests the URL. If `cached` has a stale response, the request is conditional, and takes
    /// that response if the server confirms it.
    pub(super) fn run(&self, cached: &mut Option<Response>) -> Result<Response, AttemptError> {
        let mut urls = vec![self.url.to_owned()];
        loop {
            let url = &urls[urls.len() - 1];
            let (head, body) = self.send(url, cached.as_ref().and_then(Response::get_validator))?;
            let is_redirect = matches!(head.status.as_u16(), 301 | 302 | 303 | 307 | 308);
            let Some(location) = get_header(&head.headers, "location").filter(|_| is_redirect)
            else {
                let mut response = match cached.take_if(|_| head.status == StatusCode::NOT_MODIFIED)
                {
                    Some(response) => response.revalidate(&head.headers),
                    None => self.read_response(&head, body, &urls)?,
                };
                response.is_redirected = urls.len() > 1;
                response.final_url = urls.pop();
                return Ok(response);
            };
            if urls.len() > MAX_REDIRECT_COUNT {
                return Err(ResourceError::InvalidResponse(
                    "the server redirected more than 10 times",
                )
                .into());
            }
            // Reading to the end returns the connection to the pool.
            read_report_body(body);
            urls.push(resolve(url, location));
        }
    }

    fn send(
        &self,
        url: &str,
        validator: Option<(&str, &str)>,
    ) -> Result<(Parts, Body), AttemptError> {
        let is_http = |parts: &UrlParts<'_>| {
            ["http", "https"].iter().any(|scheme| scheme.eq_ignore_ascii_case(parts.scheme))
        };
        let parts = UrlParts::parse(url)
            .filter(is_http)
            .ok_or(ResourceError::InvalidUri("the URL's scheme is not http or https"))?;
        let proxy = self.options.proxies.select_proxy(url).map(parse_proxy).transpose()?;
        self.monitor.poll(Phase::InFlight)?;
        // Resolving and connecting block without polling the monitor.
        let connect_timeout = Some(self.options.timeout.min(self.monitor.get_remaining()));
        let target = UrlParts { userinfo: None, fragment: None, ..parts }.to_string();
        let config = self.agent.get(utf8_percent_encode(&target, ESCAPED).to_string()).config();
        let mut request = config
            .proxy(proxy)
            .timeout_resolve(connect_timeout)
            .timeout_connect(connect_timeout)
            .build();
        request = match self.range {
            Some(range) => request
                .header("accept-encoding", "identity")
                .header("range", format!("bytes={}-{}", range.start, range.end - 1)),
            None => request.header("accept-encoding", "gzip"),
        };
        if let Some(credentials) = encode_credentials(url) {
            request = request.header("authorization", format!("Basic {credentials}"));
        }
        if get_extension(url) == "terrain" {
            request = request.header("accept", MESH_MEDIA_TYPES);
        }
        if let Some((name, value)) = validator {
            request = request.header(name, value);
        }
        Ok(request.call().map_err(|error| self.classify_error(error, url))?.into_parts())
    }

    /// Reads the response to the last of `urls`, which are the URL and its redirects.
    fn read_response(
        &self,
        head: &Parts,
        body: Body,
        urls: &[String],
    ) -> Result<Response, AttemptError> {
        let status = head.status.as_u16();
        let to_error = |report| {
            ResourceError::Http(create_http_error(head.status, report, &self.create_redactor(urls)))
        };
        if !matches!(status, 200 | 203 | 204 | 206 | 404 | 410) {
            let error = to_error(ErrorReport::parse(&read_report_body(body)));
            // Cloudflare reports an unreachable origin with 520 to 524.
            if !matches!(status, 408 | 429 | 500 | 502..=504 | 520..=524) {
                return Err(error.into());
            }
            if let Some(delay) = parse_retry_after(&head.headers) {
                self.limiter.start_pause(status, delay);
            }
            return Err(AttemptError::Transient(error));
        }
        let bytes = match head.status.is_success() {
            true => self.read_body(body, status, &urls[urls.len() - 1])?,
            false => read_report_body(body),
        };
        if matches!(status, 200 | 203)
            && let Some(report) = ErrorReport::parse(&bytes).filter(ErrorReport::is_explicit_error)
        {
            return Err(to_error(Some(report)).into());
        }
        let response = Response::new(status, &head.headers, bytes);
        if response
            .content_range
            .is_some_and(|range| range.byte_count != response.body.len() as u64)
        {
            let message = "the length of the response does not match its Content-Range";
            return Err(AttemptError::Transient(ResourceError::InvalidResponse(message)));
        }
        Ok(response)
    }

    fn read_body(&self, body: Body, status: u16, url: &str) -> Result<Vec<u8>, AttemptError> {
        let content_length = body.content_length();
        let mut bytes = Vec::new();
        if content_length <= Some(MAX_BUFFER_SIZE) {
            self.monitor.start_body(content_length);
            let reader = body.into_reader().take(MAX_BUFFER_SIZE + 1);
            CountingReader { reader, monitor: self.monitor }
                .read_to_end(&mut bytes)
                .map_err(|error| self.classify_error(error.into(), url))?;
        }
        if content_length.unwrap_or(bytes.len() as u64) > MAX_BUFFER_SIZE {
            let feature = match self.range.is_some() && status == 200 {
                true => "a file of more than 256 MB on a server that ignores range requests",
                false => "a response of more than 256 MB",
            };
            return Err(ResourceError::unsupported(feature, "download the file first").into());
        }
        Ok(bytes)
    }

    fn classify_error(&self, error: ureq::Error, url: &str) -> AttemptError {
        classify_error(error, self.options.proxies.select_proxy(url), self.options.timeout)
    }

    /// Creates a redactor for everything that was sent in the requests for `urls`.
    fn create_redactor(&self, urls: &[String]) -> Redactor {
        let proxies =
            urls.iter().filter_map(|url| Some(&self.options.proxies.select_proxy(url)?.url));
        let urls = urls.iter().chain(proxies);
        let mut redactor = Redactor::for_server_text(urls.clone());
        for credentials in urls.filter_map(|url| encode_credentials(url)) {
            redactor.add_secret(&credentials);
        }
        redactor
    }
}

/// Returns the user name and password of `url` as Basic authentication encodes them.
fn encode_credentials(url: &str) -> Option<String> {
    let userinfo = UrlParts::parse(url)?.userinfo?;
    let separator = if userinfo.contains(':') { "" } else { ":" };
    Some(
        BASE64_STANDARD
            .encode(Vec::from_iter(percent_decode_str(userinfo).chain(separator.bytes()))),
    )
}

/// Reads as much as arrives of a body that only explains its status.
fn read_report_body(body: Body) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = body.into_reader().take(MAX_REPORT_SIZE as u64).read_to_end(&mut bytes);
    bytes
}

/// Reports to a request's monitor the bytes that are read.
struct CountingReader<'a, R> {
    reader: R,
    monitor: &'a RequestMonitor,
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&count| self.monitor.add_received_bytes(count))
    }
}
