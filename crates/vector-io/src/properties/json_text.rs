//! Copies JSON text without parsing its numbers, so that no digit and no repeated key is lost.

use serde_json::value::RawValue;

use crate::exact_decimal::ExactDecimal;

/// Splits well-formed `json` into strings, punctuation and literals, without white space.
fn split_tokens(json: &str) -> impl Iterator<Item = &str> {
    let is_punctuation = |byte: u8| matches!(byte, b'[' | b']' | b'{' | b'}' | b':' | b',');
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character| character <= ' ');
        let mut bytes = rest.bytes();
        let length = match bytes.next()? {
            b'"' => {
                let mut is_escaped = false;
                let is_closing_quote = |byte| {
                    let is_closing = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_closing
                };
                bytes.position(is_closing_quote).map(|index| index + 2)
            }
            byte if is_punctuation(byte) => Some(1),
            _ => bytes.position(|byte| byte <= b' ' || is_punctuation(byte)).map(|index| index + 1),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}

/// Returns whether `token` is a number that the reader accepts and JSON forbids: `NaN`, `.5`, `+1`.
fn is_nonstandard_number(token: &str) -> bool {
    !token.starts_with(['"', '[', ']', '{', '}', ':', ','])
        && serde_json::from_str::<&RawValue>(token).is_err()
}

/// Appends `json` to `output` as standard JSON on one line. NaN and infinities become null.
pub(super) fn write_compact(json: &str, output: &mut Vec<u8>) {
    for token in split_tokens(json) {
        if is_nonstandard_number(token) {
            let number = ExactDecimal::parse(token).map(|number| number.to_string());
            output.extend_from_slice(number.as_deref().unwrap_or("null").as_bytes());
        } else {
            output.extend_from_slice(token.as_bytes());
        }
    }
}

/// Returns whether `json` has a NaN or an infinity at any depth.
pub(super) fn contains_non_finite(json: &str) -> bool {
    split_tokens(json)
        .any(|token| is_nonstandard_number(token) && ExactDecimal::parse(token).is_none())
}
