//! Keeps API keys and passwords out of text that is shown, logged or shared.

mod secrets;

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::uri::{UrlParts, split_optional, split_port};
use secrets::{Secret, Sensitivity, is_secret_file_name, map_parameters, map_secrets};

/// What a message shows in place of a secret.
const MASK: &str = "***";

/// A secret of fewer bytes is matched only as a whole word. A server may truncate a longer one, so
/// this many of its first bytes are a match.
const MIN_SUBSTRING_LENGTH: usize = 8;

/// Removes secrets from text: from every URL in it, and wherever else it quotes a secret of the
/// sources that the redactor was created with.
///
/// ```
/// let redactor = resource_io::Redactor::new(["https://tiles.example/v1/a.png?key=hunter2"]);
/// assert_eq!(
///     redactor.redact("https://tiles.example/v1/a.png?key=hunter2: hunter2 has expired"),
///     "https://tiles.example/.../a.png: *** has expired"
/// );
/// ```
#[derive(Clone, Default)]
pub struct Redactor {
    /// The sources' URLs. They may contain spaces, so they cannot be found by scanning text.
    urls: Vec<String>,
    /// The sources' secrets, percent-decoded.
    secrets: Vec<Vec<u8>>,
    ignores_case: bool,
}

impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// Creates a redactor for `sources`, such as a command's arguments. Each may have any prefix
    /// before its URL; one without a URL is ignored.
    pub fn new(sources: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // A shorter value would also match the numbers and words of the program's own messages.
        Self::collect(sources, |secret| {
            secret.sensitivity == Sensitivity::High && secret.value.len() >= 4
        })
    }

    /// Creates a redactor for text written by a server that was sent `urls`. It also masks the
    /// parts of those URLs that are unlikely to be secret.
    pub fn for_server_text(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let is_secret = |secret: &Secret<'_>| {
            secret.sensitivity == Sensitivity::High || secret.value.len() >= 4
        };
        Self { ignores_case: true, ..Self::collect(urls, is_secret) }
    }

    fn collect(
        sources: impl IntoIterator<Item = impl AsRef<str>>,
        is_secret: impl Fn(&Secret<'_>) -> bool,
    ) -> Self {
        let mut redactor = Self::default();
        for source in sources {
            let Some((_, url)) = find_url(source.as_ref()) else { continue };
            redactor
                .urls
                .extend([url, UrlParts { fragment: None, ..url }].map(|url| url.to_string()));
            map_secrets(url, &mut |secret| {
                if is_secret(&secret) {
                    redactor.secrets.push(percent_decode_str(secret.value).collect());
                }
                None
            });
        }
        redactor.urls.sort_by_key(|url| std::cmp::Reverse(url.len()));
        redactor
    }

    /// Adds a secret that is in no URL, such as the value of an `Authorization` header.
    pub fn add_secret(&mut self, secret: &str) {
        self.secrets.push(secret.into());
    }

    /// Returns `text` with each URL reduced to its scheme, host and file name, and with `***` in
    /// place of each known secret, however that is percent-encoded.
    pub fn redact(&self, text: &str) -> String {
        let mut text = Cow::Borrowed(text);
        for url in self.urls.iter().filter(|url| url.contains(is_word_delimiter)) {
            text = text.replace(url, &redact_word(url)).into();
        }
        let words = text.split_inclusive(is_word_delimiter).map(|word| {
            let content = trim_punctuation(word.trim_end_matches(is_word_delimiter));
            redact_word(content) + &word[content.len()..]
        });
        self.mask_secrets(&words.collect::<String>())
    }

    /// Returns `text` with `***` in place of each known secret. Unlike [`redact`](Self::redact), it
    /// leaves the rest of each URL intact, as the links of an attribution need.
    pub fn mask_secrets(&self, text: &str) -> String {
        let (mut masked, mut index) = (String::with_capacity(text.len()), 0);
        while let Some(character) = text[index..].chars().next() {
            let ends =
                self.secrets.iter().filter_map(|secret| self.match_secret(text, index, secret));
            match ends.max() {
                Some(end) => {
                    masked += MASK;
                    index = text.ceil_char_boundary(end);
                }
                None => {
                    masked.push(character);
                    index += character.len_utf8();
                }
            }
        }
        masked
    }

    /// Returns the index in `text` at which `secret` ends, if it begins at `start`.
    fn match_secret(&self, text: &str, start: usize, secret: &[u8]) -> Option<usize> {
        let bytes = text.as_bytes();
        let normalize = |byte: u8| match byte {
            b'+' => b' ',
            _ if self.ignores_case => byte.to_ascii_lowercase(),
            _ => byte,
        };
        let (mut end, mut matched_count) = (start, 0);
        for &expected in secret {
            let Some((_, length)) = list_decodings(&bytes[end..])
                .filter(|&(byte, _)| normalize(byte) == normalize(expected))
                .last()
            else {
                break;
            };
            end += length;
            matched_count += 1;
        }
        let follows_escape = start >= 3 && bytes[start - 3] == b'%';
        let is_whole_word =
            (start == 0 || follows_escape || !bytes[start - 1].is_ascii_alphanumeric())
                && !bytes.get(end).is_some_and(u8::is_ascii_alphanumeric);
        let is_complete = matched_count == secret.len() && end > start;
        let is_long = matched_count >= MIN_SUBSTRING_LENGTH;
        (is_complete && (is_long || is_whole_word) || is_long && self.ignores_case).then_some(end)
    }
}

/// Returns `text` with each URL in it reduced to its scheme, host and file name.
///
/// ```
/// let message = resource_io::redact("cannot open https://ann:pw@a.example/dem.tif?sig=1");
/// assert_eq!(message, "cannot open https://a.example/dem.tif");
/// ```
pub fn redact(text: &str) -> String {
    Redactor::default().redact(text)
}

/// Returns the name of a source for messages: a path as it is, and a URL reduced to its scheme,
/// host and file name. Unlike [`redact`], it takes all of `source` as one URI, spaces included.
pub fn redact_source(source: &str) -> String {
    redact_word(source)
}

/// Returns `path` for use in an error, redacted as by [`redact_source`] in case it is a URL.
pub fn redact_path(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    path.to_str().map_or_else(|| path.to_owned(), |text| redact_source(text).into())
}

/// Returns `true` if `source`, a path or a URL with any prefix, carries what may be a secret: a
/// user name or password, a query parameter that is not known to be public, or a path segment that
/// looks like a key.
pub fn contains_secret(source: &str) -> bool {
    replace_secrets(source) != source
}

/// Returns `source` with a placeholder for each secret that [`contains_secret`] finds, so that it
/// can be shared and then filled in.
///
/// ```
/// assert_eq!(
///     resource_io::replace_secrets("terrarium:https://a.example/{z}/{x}/{y}.png?api_key=1234#zoom=0-9"),
///     "terrarium:https://a.example/{z}/{x}/{y}.png?api_key=YOUR_API_KEY#zoom=0-9"
/// );
/// ```
pub fn replace_secrets(source: &str) -> String {
    let Some((prefix, url)) = find_url(source) else { return source.to_owned() };
    let replaced = map_secrets(url, &mut |Secret { name, sensitivity, .. }| {
        let name = if name.is_empty() { "key" } else { name };
        let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        (sensitivity > Sensitivity::Low).then(|| format!("YOUR_{}", name.to_ascii_uppercase()))
    });
    format!("{prefix}{replaced}")
}

/// Splits `text` into a prefix and the URL that ends it. A `file:` URL is a path, and has no secret.
fn find_url(text: &str) -> Option<(&str, UrlParts<'_>)> {
    let (before, rest) = text.split_once("://")?;
    let prefix = before.trim_end_matches(|character: char| character.is_ascii_alphanumeric());
    let scheme = &before[prefix.len()..];
    (scheme.len() != 1 && !scheme.eq_ignore_ascii_case("file"))
        .then(|| (prefix, UrlParts::parse_after_scheme(scheme, rest)))
}

fn is_word_delimiter(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '<' | '>' | '`')
}

/// Returns `word` without the punctuation of the sentence around it.
fn trim_punctuation(word: &str) -> &str {
    let word = word.trim_end_matches([':', ';', ',', '\'', ')']);
    if word.ends_with("...") { word } else { word.trim_end_matches(['.', '\'', ')']) }
}

/// Redacts `word`, which has at most one URL, at its end.
fn redact_word(word: &str) -> String {
    if let Some((prefix, url)) = find_url(word) {
        return redact_schemeless(prefix) + &format_public_url(url);
    }
    let lower_case = word.to_ascii_lowercase();
    if ["%3a%2f%2f", "%3a//", "%253a%252f%252f"].iter().any(|marker| lower_case.contains(marker)) {
        return redact_word(&percent_decode_str(word).decode_utf8_lossy());
    }
    // Normalising a URL as a path merges its two slashes.
    let scheme_end = ["http:/", "https:/"]
        .iter()
        .find_map(|scheme| Some(lower_case.find(scheme)? + scheme.len()));
    match scheme_end.filter(|_| !word.contains("://")) {
        Some(index) => redact_word(&format!("{}/{}", &word[..index], &word[index..])),
        None => redact_schemeless(word),
    }
}

/// Masks the credentials in `word`, which may be a path, a URL without a scheme, or part of a URL.
fn redact_schemeless(word: &str) -> String {
    if let Some((userinfo, rest)) = word.rsplit_once('@')
        && userinfo.contains(':')
        && !userinfo.contains(['/', '\\'])
        && rest.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':']))
    {
        return format!("{MASK}@{}", redact_schemeless(rest));
    }
    match split_optional(word, '?') {
        (path, Some(query)) if query.contains('=') => {
            let query = map_parameters(query, Sensitivity::Medium, &mut |_| Some(MASK.into()));
            format!("{path}?{query}")
        }
        _ => word.to_owned(),
    }
}

fn format_public_url(url: UrlParts<'_>) -> String {
    // An invalid port may be a password whose host is missing.
    let authority = match split_port(url.authority) {
        (host, Some(port)) if port.parse::<u16>().is_err() => host,
        _ => url.authority,
    };
    let authority = authority.split(['&', ';']).next().unwrap_or_default();
    let (directory, name) = url.path.rsplit_once('/').unwrap_or_default();
    let name = name.split([';', '&']).next().unwrap_or_default();
    let path = match (directory.is_empty(), is_secret_file_name(name)) {
        (true, true) if name.is_empty() => String::new(),
        (_, true) => "/...".to_owned(),
        (true, false) => format!("/{name}"),
        (false, false) => format!("/.../{name}"),
    };
    format!("{}://{authority}{path}", url.scheme)
}

/// Lists each byte that the start of `text` may stand for, with the length of its encoding: the
/// first byte itself, `%XX`, and the doubly encoded `%25XX`.
fn list_decodings(text: &[u8]) -> impl Iterator<Item = (u8, usize)> {
    let decode = move |prefix: &[u8]| {
        let digits = str::from_utf8(text.strip_prefix(prefix)?.get(..2)?).ok()?;
        Some((u8::from_str_radix(digits, 16).ok()?, prefix.len() + 2))
    };
    [text.first().map(|&byte| (byte, 1)), decode(b"%"), decode(b"%25")].into_iter().flatten()
}
