//! Paths, URLs and URL templates as strings. A *URI* in this crate is any of the three.
//!
//! The `url` crate would add IDNA and its Unicode tables to the build, would escape the braces of
//! `{z}`, and rejects the malformed URLs that redaction must still take apart.

use std::fmt;
use std::path::Path;

/// The components of a URL (RFC 3986), without their delimiters and not percent-decoded.
#[derive(Clone, Copy)]
pub(crate) struct UrlParts<'a> {
    pub(crate) scheme: &'a str,
    pub(crate) userinfo: Option<&'a str>,
    /// The host, and the port if there is one.
    pub(crate) authority: &'a str,
    /// Empty, or starts with a slash.
    pub(crate) path: &'a str,
    pub(crate) query: Option<&'a str>,
    pub(crate) fragment: Option<&'a str>,
}

impl<'a> UrlParts<'a> {
    /// Splits `url`, or returns `None` if it does not start with a scheme and `://`.
    pub(crate) fn parse(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        // One letter is a Windows drive.
        (scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            .then(|| Self::parse_after_scheme(scheme, rest))
    }

    /// Splits `rest`, which is the part of a URL after `://`.
    pub(crate) fn parse_after_scheme(scheme: &'a str, rest: &'a str) -> Self {
        let find_end =
            |start| rest[start..].find(['/', '?', '#']).map_or(rest.len(), |index| start + index);
        let mut end = find_end(0);
        // A password with an unescaped delimiter in it leaves what looks like an invalid port.
        if !rest[..end].contains('@')
            && split_port(&rest[..end]).1.is_some_and(|port| port.parse::<u16>().is_err())
            && let Some(index) = rest.find('@')
        {
            end = find_end(index);
        }
        let (userinfo, authority) = match rest[..end].rsplit_once('@') {
            Some((userinfo, authority)) => (Some(userinfo), authority),
            None => (None, &rest[..end]),
        };
        let (reference, fragment) = split_optional(&rest[end..], '#');
        let (path, query) = split_optional(reference, '?');
        Self { scheme, userinfo, authority, path, query, fragment }
    }

    fn has_same_origin(&self, other: &Self) -> bool {
        let get_origin = |url: &Self| {
            let scheme = url.scheme.to_ascii_lowercase();
            let (host, port) = split_port(url.authority);
            let port = port.unwrap_or(if scheme == "https" { "443" } else { "80" });
            (scheme, host.to_ascii_lowercase(), port)
        };
        get_origin(self) == get_origin(other)
    }
}

impl fmt::Display for UrlParts<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://", self.scheme)?;
        self.userinfo.iter().try_for_each(|userinfo| write!(formatter, "{userinfo}@"))?;
        write!(formatter, "{}{}", self.authority, self.path)?;
        self.query.iter().try_for_each(|query| write!(formatter, "?{query}"))?;
        self.fragment.iter().try_for_each(|fragment| write!(formatter, "#{fragment}"))
    }
}

/// Splits `text` at the first `delimiter`, if it has one.
pub(crate) fn split_optional(text: &str, delimiter: char) -> (&str, Option<&str>) {
    text.split_once(delimiter).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// Splits `host:port`. An IPv6 host keeps its brackets.
pub(crate) fn split_port(authority: &str) -> (&str, Option<&str>) {
    let host_end = authority.rfind(']').filter(|_| authority.starts_with('[')).unwrap_or(0);
    match authority[host_end..].find(':') {
        Some(index) => (&authority[..host_end + index], Some(&authority[host_end + index + 1..])),
        None => (authority, None),
    }
}

/// Returns `true` if `uri` starts with a scheme and `://`.
pub fn is_url(uri: &str) -> bool {
    UrlParts::parse(uri).is_some()
}

/// Returns the host of `url` without its port, or `None` if `url` is a path.
pub fn get_host(url: &str) -> Option<&str> {
    UrlParts::parse(url).map(|parts| split_port(parts.authority).0)
}

/// Returns `uri` without its query. A path is returned whole, since it may contain `?`.
pub fn strip_query(uri: &str) -> &str {
    if is_url(uri) { split_optional(uri, '?').0 } else { uri }
}

/// Returns the last segment of the path of `uri`.
pub fn get_file_name(uri: &str) -> &str {
    strip_query(uri).rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Returns the file extension of `uri` in lower case, ignoring a final `.gz`.
pub fn get_extension(uri: &str) -> String {
    let name = get_file_name(uri).to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

/// Resolves `reference`, found in a document at `base`, as RFC 3986 specifies. The result has the
/// user name and password of `base` if both have the same origin. `base` may be a path.
pub fn resolve(base: &str, reference: &str) -> String {
    let Some(base) = UrlParts::parse(base) else {
        if is_url(reference) {
            return reference.to_owned();
        }
        let directory = if Path::new(reference).is_absolute() { "" } else { get_directory(base) };
        return format!("{directory}{}", split_optional(reference, '?').0);
    };
    let network_path =
        reference.strip_prefix("//").map(|rest| UrlParts::parse_after_scheme(base.scheme, rest));
    if let Some(target) = UrlParts::parse(reference).or(network_path) {
        let inherited = base.userinfo.filter(|_| base.has_same_origin(&target));
        return UrlParts { userinfo: target.userinfo.or(inherited), ..target }.to_string();
    }
    let (reference, fragment) = split_optional(reference, '#');
    let (path, query) = match split_optional(reference, '?') {
        ("", query) => (base.path.to_owned(), query.or(base.query)),
        (path, query) if path.starts_with('/') => (remove_dot_segments(path), query),
        (path, query) => {
            let directory = if base.path.is_empty() { "/" } else { get_directory(base.path) };
            (remove_dot_segments(&format!("{directory}{path}")), query)
        }
    };
    UrlParts { path: &path, query, fragment, ..base }.to_string()
}

/// Adds to `target` the query parameters of `source` that it lacks, if both are URLs of the same
/// origin. That passes an API key from an index to its tiles, and to no other server.
pub fn inherit_query(source: &str, target: &str) -> String {
    let pair = UrlParts::parse(source).zip(UrlParts::parse(target));
    let Some((source, target)) = pair.filter(|(source, target)| source.has_same_origin(target))
    else {
        return target.to_owned();
    };
    let [inherited, mut parameters] = [source, target].map(|url| {
        Vec::from_iter(url.query.unwrap_or_default().split('&').filter(|pair| !pair.is_empty()))
    });
    let names = Vec::from_iter(parameters.iter().map(|pair| split_optional(pair, '=').0));
    parameters.extend(inherited.into_iter().filter(|pair| {
        !names.iter().any(|name| name.eq_ignore_ascii_case(split_optional(pair, '=').0))
    }));
    let query = parameters.join("&");
    UrlParts { query: (!query.is_empty()).then_some(&query), ..target }.to_string()
}

/// Returns `path` up to and including its last separator.
fn get_directory(path: &str) -> &str {
    &path[..path.rfind(['/', '\\']).map_or(0, |index| index + 1)]
}

/// Removes `.` and `..` from an absolute `path`. Object stores would take them as names.
fn remove_dot_segments(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        segments.push("");
    }
    format!("/{}", segments.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are the examples of RFC 3986, section 5.4.
    #[test]
    fn references_resolve_as_in_rfc_3986() {
        for (reference, expected) in [
            ("g", "http://a/b/c/g"),
            ("./g", "http://a/b/c/g"),
            ("g/", "http://a/b/c/g/"),
            ("/g", "http://a/g"),
            ("//g", "http://g"),
            ("?y", "http://a/b/c/d;p?y"),
            ("g?y#s", "http://a/b/c/g?y#s"),
            ("#s", "http://a/b/c/d;p?q#s"),
            ("", "http://a/b/c/d;p?q"),
            (".", "http://a/b/c/"),
            ("..", "http://a/b/"),
            ("../../../g", "http://a/g"),
            ("/../g", "http://a/g"),
            ("..g", "http://a/b/c/..g"),
            ("g;x=1/../y", "http://a/b/c/y"),
            ("g?y/../x", "http://a/b/c/g?y/../x"),
        ] {
            assert_eq!(resolve("http://a/b/c/d;p?q", reference), expected);
        }
        assert_eq!(resolve("https://a.example", "{z}.png"), "https://a.example/{z}.png");
        assert_eq!(resolve("t/layer.json", "{z}.terrain?v=2"), "t/{z}.terrain");
    }

    #[test]
    fn credentials_are_inherited_only_within_the_origin() {
        let base = "https://ann:pw@a.example/t/layer.json?key=1&v=1";
        for (reference, expected) in [
            ("{z}.png?v=2", "https://ann:pw@a.example/t/{z}.png?v=2&key=1"),
            ("https://A.example:443/u", "https://ann:pw@A.example:443/u?key=1&v=1"),
            ("//b.example/u", "https://b.example/u"),
            ("http://a.example/u", "http://a.example/u"),
            ("https://a.example:444/u", "https://a.example:444/u"),
        ] {
            assert_eq!(inherit_query(base, &resolve(base, reference)), expected);
        }
    }
}
