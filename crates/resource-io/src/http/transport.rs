//! Connects directly or through a proxy, on sockets that poll the request's monitor while they wait.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use percent_encoding::percent_decode_str;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, RustlsConnector,
    SocksConnector, TcpConnector, Transport,
};
use ureq::{Agent, Error, Proxy, ProxyProtocol};

use super::monitor::{Phase, RequestMonitor};
use super::rate_limiter::MAX_CONCURRENT_REQUESTS;
use crate::error::{ResourceError, Result};
use crate::proxy::ProxyVariable;
use crate::redaction::{redact, redact_source};
use crate::sync::POLL_INTERVAL;
use crate::uri::{UrlParts, split_optional, split_port};

thread_local! {
    /// The monitor of this thread's request. A pooled connection serves one request after another.
    static CURRENT_MONITOR: RefCell<Option<Rc<RequestMonitor>>> = const { RefCell::new(None) };
}

/// Calls `send`, during which the sockets that this thread waits on poll `monitor`.
pub(super) fn with_monitor<T>(monitor: &Rc<RequestMonitor>, send: impl FnOnce() -> T) -> T {
    CURRENT_MONITOR.set(Some(Rc::clone(monitor)));
    let result = send();
    CURRENT_MONITOR.set(None);
    result
}

/// Creates an agent that follows no redirect and has no proxy, since both are decided per request.
pub(super) fn create_agent(timeout: Duration) -> Agent {
    // The other provider adds post-quantum key exchange, at the cost of a long C build.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("geodrape/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .max_idle_connections_per_host(MAX_CONCURRENT_REQUESTS)
        .timeout_per_read(Some(timeout))
        .timeout_per_write(Some(timeout));
    // Polling happens below TLS, which therefore never sees its short timeouts.
    let connector =
        ().chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(MonitoredConnector)
            .chain(RustlsConnector::default());
    Agent::with_parts(config.build(), connector, DefaultResolver::default())
}

/// Parses a proxy's URL with the schemes and default ports of curl.
pub(super) fn parse_proxy(variable: &ProxyVariable) -> Result<Proxy> {
    let invalid = |reason| ResourceError::InvalidProxy { variable: variable.name, reason };
    let malformed = || invalid("is not a valid URL");
    let url = UrlParts::parse(&variable.url).ok_or_else(malformed)?;
    let protocol = match url.scheme.to_ascii_lowercase().as_str() {
        "socks" => ProxyProtocol::Socks4,
        scheme => scheme.try_into().map_err(|_| {
            invalid(
                "has an unsupported scheme; use http, https, socks4, socks4a, socks5 or socks5h",
            )
        })?,
    };
    let (host, port) = split_port(url.authority);
    let default_port = if protocol == ProxyProtocol::Https { 443 } else { 1080 };
    let port = port.map_or(Ok(default_port), str::parse).map_err(|_| malformed())?;
    let mut builder = Proxy::builder(protocol).host(host).port(port);
    if let Some(userinfo) = url.userinfo {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let (user, password) = split_optional(userinfo, ':');
        builder = builder.username(&decode(user)).password(&decode(password.unwrap_or_default()));
    }
    builder.build().map_err(|_| malformed())
}

/// The error of one attempt at a request.
pub(super) enum AttemptError {
    /// Another attempt may succeed.
    Transient(ResourceError),
    Permanent(ResourceError),
}

impl From<ResourceError> for AttemptError {
    fn from(error: ResourceError) -> Self {
        Self::Permanent(error)
    }
}

/// Classifies an error of a request through `proxy`, whose connections time out after `timeout`.
pub(super) fn classify_error(
    error: Error,
    proxy: Option<&ProxyVariable>,
    timeout: Duration,
) -> AttemptError {
    let describe = |cause: &dyn std::fmt::Display| {
        let route = proxy.map_or(String::new(), |ProxyVariable { name, url }| {
            format!(" through the proxy {} ({name})", redact_source(url))
        });
        // What follows a brace is a dump of the certificate.
        let cause = redact(cause.to_string().split(" {").next().unwrap_or_default());
        ResourceError::Connection(format!("the connection{route} failed: {cause}"))
    };
    match error {
        Error::Other(error) => match error.downcast::<ResourceError>() {
            Ok(error) => (*error).into(),
            Err(error) => describe(&error).into(),
        },
        Error::Timeout(_) => AttemptError::Transient(ResourceError::Timeout(timeout)),
        // A certificate or a SOCKS password was rejected.
        Error::Io(error)
            if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::PermissionDenied) =>
        {
            describe(&error).into()
        }
        Error::Io(error) => AttemptError::Transient(describe(&error)),
        Error::ConnectionFailed => AttemptError::Transient(describe(&error)),
        Error::BadUri(_) | Error::Http(_) => ResourceError::InvalidUri("the URL is invalid").into(),
        Error::Protocol(_) => {
            ResourceError::InvalidResponse("the response is not valid HTTP").into()
        }
        other => describe(&other).into(),
    }
}

#[derive(Debug)]
struct MonitoredConnector;

#[derive(Debug)]
struct MonitoredTransport<T>(T);

impl<T: Transport> Connector<T> for MonitoredConnector {
    type Out = MonitoredTransport<T>;

    fn connect(&self, _: &ConnectionDetails, inner: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(inner.map(MonitoredTransport))
    }
}

impl<T: Transport> Transport for MonitoredTransport<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let (timeout, start) = (timeout.for_read(), Instant::now());
        let poll_timeout = NextTimeout { per_read: Some(POLL_INTERVAL.into()), ..timeout };
        let monitor = CURRENT_MONITOR.with_borrow(Option::clone);
        loop {
            if let Some(monitor) = &monitor {
                monitor.poll(Phase::InFlight).map_err(|error| Error::Other(error.into()))?;
            }
            match self.0.await_input(poll_timeout) {
                Err(Error::Timeout(_)) if start.elapsed() < *timeout.after => {}
                result => return result,
            }
        }
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.0.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
