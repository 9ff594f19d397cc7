//! Selects a proxy for each URL from the environment, by the rules of curl.

use std::net::IpAddr;
use std::{env, fmt};

use crate::redaction::redact_source;
use crate::uri::{UrlParts, split_port};

/// The proxy variables.
///
/// - An `http:` URL uses `http_proxy`, and an `https:` URL uses `https_proxy` or `HTTPS_PROXY`.
///   `HTTP_PROXY` is ignored, because a CGI request can set it.
/// - Failing that, either uses `all_proxy` or `ALL_PROXY`. An empty variable counts as unset.
/// - `no_proxy` or `NO_PROXY` is `*`, or lists domains, IP addresses and CIDR blocks that are
///   reached directly. A domain includes its subdomains.
///
/// The default value has no proxy.
#[derive(Clone, Debug, Default)]
pub struct ProxySettings {
    http: Option<ProxyVariable>,
    https: Option<ProxyVariable>,
    no_proxy: String,
}

/// An environment variable that names a proxy.
#[derive(Clone)]
pub struct ProxyVariable {
    /// The variable's name, such as `ALL_PROXY`.
    pub name: &'static str,
    /// The proxy's URL, which may contain a password. A value without a scheme gets `http://`.
    pub url: String,
}

impl fmt::Debug for ProxyVariable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, redact_source(&self.url))
    }
}

impl ProxySettings {
    /// Reads the variables from the environment of the process.
    pub fn from_env() -> Self {
        Self::from_variables(|name| Some(env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// Reads the variables through `get_variable`, which returns the value for a name.
    pub fn from_variables(get_variable: impl Fn(&str) -> Option<String>) -> Self {
        let find_first = |names: &[&'static str]| {
            names.iter().find_map(|&name| {
                Some((name, get_variable(name).filter(|value| !value.is_empty())?))
            })
        };
        let find_proxy = |names| {
            let (name, value) =
                find_first(names).or_else(|| find_first(&["all_proxy", "ALL_PROXY"]))?;
            let scheme = if value.contains("://") { "" } else { "http://" };
            Some(ProxyVariable { name, url: format!("{scheme}{}", value.trim()) })
        };
        Self {
            http: find_proxy(&["http_proxy"]),
            https: find_proxy(&["https_proxy", "HTTPS_PROXY"]),
            no_proxy: find_first(&["no_proxy", "NO_PROXY"]).unwrap_or_default().1,
        }
    }

    /// Returns the proxy for `url`, or `None` if `url` is requested directly.
    pub fn select_proxy(&self, url: &str) -> Option<&ProxyVariable> {
        let url = UrlParts::parse(url)?;
        let proxy = if url.scheme.eq_ignore_ascii_case("https") { &self.https } else { &self.http };
        proxy.as_ref().filter(|_| !self.is_excluded(split_port(url.authority).0))
    }

    fn is_excluded(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut patterns = self.no_proxy.split([',', ' ', '\t']);
        self.no_proxy == "*"
            || patterns.any(|pattern| match address {
                Ok(address) => is_in_network(address, pattern),
                Err(_) => is_in_domain(host, pattern),
            })
    }
}

/// Returns `true` if `host` is `domain` or one of its subdomains.
fn is_in_domain(host: &str, domain: &str) -> bool {
    let [host, domain] = [host, domain].map(|name| name.trim_suffix('.').to_ascii_lowercase());
    let domain = domain.trim_prefix('.');
    !domain.is_empty()
        && host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Returns `true` if `address` is in `network`, which is an address or a CIDR block.
fn is_in_network(address: IpAddr, network: &str) -> bool {
    let (base, prefix_length) = network.split_once('/').unwrap_or((network, "0"));
    let (differing_bits, bit_count) = match (address, base.parse()) {
        (IpAddr::V4(a), Ok(IpAddr::V4(b))) => (u128::from(a.to_bits() ^ b.to_bits()), 32),
        (IpAddr::V6(a), Ok(IpAddr::V6(b))) => (a.to_bits() ^ b.to_bits(), 128),
        _ => return false,
    };
    match prefix_length.parse::<u32>() {
        // curl takes a prefix length of 0 as the whole address.
        Ok(0) => differing_bits == 0,
        Ok(length) if length <= bit_count => differing_bits >> (bit_count - length) == 0,
        _ => false,
    }
}
