//! Finds the parts of a URL that may be secret.

use crate::uri::{UrlParts, split_optional};

/// How likely a part of a URL is to be secret.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Sensitivity {
    /// A directory in the path whose name looks ordinary.
    Low,
    /// The value of a query parameter that is not known to be public, or an unusual directory name.
    Medium,
    /// A user name, a password, or a value that is named like or looks like a key.
    High,
}

/// A part of a URL, still percent-encoded, and a name for it such as `password`.
pub(super) struct Secret<'a> {
    pub(super) name: &'a str,
    pub(super) value: &'a str,
    pub(super) sensitivity: Sensitivity,
}

/// The parameters of WMS, WMTS and common tile servers that select data.
const PUBLIC_PARAMETERS: &str = "bbox bgcolor bidx colormap_name crs dpi elevation exceptions format \
    height lang language layer layers map request rescale resampling scale service srs style styles \
    tiled tilecol tilematrix tilematrixset tilerow time transparent v version width x y z";

/// Substrings of the names of parameters that carry credentials.
const CREDENTIAL_NAMES: &str =
    "appid app_id auth code connectid credential jwt key pass policy pwd secret session sig token";

/// Rebuilds `url` with each secret for which `replace` returns a string replaced by that string.
pub(super) fn map_secrets(
    url: UrlParts<'_>,
    replace: &mut impl FnMut(Secret<'_>) -> Option<String>,
) -> String {
    let userinfo = url.userinfo.map(|userinfo| {
        let (user, password) = split_optional(userinfo, ':');
        let parts = [("user", Some(user)), ("password", password)];
        let parts = parts.into_iter().filter_map(|(name, value)| {
            Some(map_value(name, value?, Some(Sensitivity::High), replace))
        });
        Vec::from_iter(parts).join(":")
    });
    let path = map_path(url.path, replace);
    let query = url.query.map(|query| map_parameters(query, Sensitivity::Medium, replace));
    let fragment = url.fragment.map(|text| map_parameters(text, Sensitivity::High, replace));
    let (userinfo, query, fragment) = (userinfo.as_deref(), query.as_deref(), fragment.as_deref());
    UrlParts { userinfo, path: &path, query, fragment, ..url }.to_string()
}

/// Rebuilds `name=value&...`, offering to `replace` the values of at least `min_sensitivity`.
pub(super) fn map_parameters(
    parameters: &str,
    min_sensitivity: Sensitivity,
    replace: &mut impl FnMut(Secret<'_>) -> Option<String>,
) -> String {
    let pairs = parameters.split('&').map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let sensitivity = classify_parameter(name, value).filter(|level| *level >= min_sensitivity);
        let prefix = &pair[..pair.len() - value.len()];
        format!("{prefix}{}", map_value(name, value, sensitivity, replace))
    });
    Vec::from_iter(pairs).join("&")
}

fn map_path(path: &str, replace: &mut impl FnMut(Secret<'_>) -> Option<String>) -> String {
    let segments = Vec::from_iter(path.split('/'));
    let mapped = segments.iter().enumerate().map(|(index, &segment)| {
        // Parameters end up in the path as `;key=value`, or as `&key=value` if `?` was forgotten.
        let (name, parameters) =
            segment.split_at(segment.find([';', '&']).unwrap_or(segment.len()));
        let is_file_name = index + 1 == segments.len() && name.contains('.');
        let follows_key = index > 0 && is_credential_label(segments[index - 1]);
        let sensitivity = match is_file_name {
            _ if name.contains('{') => None,
            true => is_secret_file_name(name).then_some(Sensitivity::High),
            false if is_credential_label(name) => Some(Sensitivity::Low),
            false if follows_key || has_long_token(name) => Some(Sensitivity::High),
            false if name.contains('=') || split_words(name).any(is_key_like) => {
                Some(Sensitivity::Medium)
            }
            false => Some(Sensitivity::Low),
        };
        let (stem, extension) = match name.rfind('.').filter(|_| is_file_name) {
            Some(index) if name.len() - index <= MAX_EXTENSION_LENGTH + 1 => name.split_at(index),
            _ => (name, ""),
        };
        let (delimiter, parameters) = parameters.split_at(parameters.len().min(1));
        let stem = map_value("key", stem, sensitivity, replace);
        let parameters = map_parameters(parameters, Sensitivity::Medium, replace);
        format!("{stem}{extension}{delimiter}{parameters}")
    });
    Vec::from_iter(mapped).join("/")
}

fn map_value(
    name: &str,
    value: &str,
    sensitivity: Option<Sensitivity>,
    replace: &mut impl FnMut(Secret<'_>) -> Option<String>,
) -> String {
    let sensitivity = sensitivity.filter(|_| !value.is_empty());
    let replacement =
        sensitivity.and_then(|sensitivity| replace(Secret { name, value, sensitivity }));
    replacement.unwrap_or_else(|| value.to_owned())
}

fn classify_parameter(name: &str, value: &str) -> Option<Sensitivity> {
    let name = name.to_ascii_lowercase();
    let is_template_token = value.starts_with('{') && value.ends_with('}');
    if is_template_token || PUBLIC_PARAMETERS.split(' ').any(|public| public == name) {
        None
    } else if CREDENTIAL_NAMES.split(' ').any(|word| name.contains(word)) || has_long_token(value) {
        Some(Sensitivity::High)
    } else {
        (value.len() >= 4).then_some(Sensitivity::Medium)
    }
}

/// The length of `pmtiles`. A longer suffix is more likely part of a key such as `pk.eyJ1Ijoi`.
const MAX_EXTENSION_LENGTH: usize = 7;

/// Returns `true` if the last segment of a path, `name`, cannot be shown in a message.
pub(super) fn is_secret_file_name(name: &str) -> bool {
    let extension = name.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default().1;
    !(1..=MAX_EXTENSION_LENGTH).contains(&extension.len())
        || name.contains('=')
        || has_long_token(name)
}

/// Returns `true` if the path segment `segment` announces a key, as in `/key/VALUE/`.
fn is_credential_label(segment: &str) -> bool {
    let label = segment.replace(['-', '_'], "").to_ascii_lowercase();
    matches!(label.trim_suffix('s'), "accesstoken" | "apikey" | "key" | "token")
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric())
}

fn has_letters_and_digits(word: &str) -> bool {
    let digit_count = word.bytes().filter(u8::is_ascii_digit).count();
    (1..word.len()).contains(&digit_count)
}

/// Returns `true` if `text` has a word that ordinary file names do not have.
fn has_long_token(text: &str) -> bool {
    split_words(text).any(|word| {
        let lower_case = word.to_ascii_lowercase();
        word.len() >= 24
            || word.len() >= 16 && has_letters_and_digits(word)
            || word.len() >= 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            || ["apikey", "passw", "secret", "token"].iter().any(|name| lower_case.contains(name))
    })
}

/// Returns `true` if `word`, from a directory name, is unlike a word with a version or a year.
fn is_key_like(word: &str) -> bool {
    let letters = word.trim_end_matches(|character: char| character.is_ascii_digit());
    let upper_case_count = word.bytes().filter(u8::is_ascii_uppercase).count();
    let has_long_number = !letters.is_empty() && word.len() - letters.len() > 4;
    word.len() >= 8 && (has_letters_and_digits(letters) || has_long_number)
        || letters.len() >= 6 && upper_case_count == letters.len()
        || word.len() >= 10 && upper_case_count >= 5
}
