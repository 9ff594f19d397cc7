//! Detects text encodings and decodes text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::{
    error::{ErrorKind, Result, VectorError},
    message::quote_text,
    read_context::ReadContext,
};

/// Returns the encoding of `bytes`. In priority order: the `encoding` option, the byte order mark,
/// `declared`, UTF-8 if `bytes` is valid UTF-8, and a statistical guess.
pub(crate) fn detect_encoding(
    bytes: &[u8],
    declared: Option<&'static Encoding>,
    context: &mut ReadContext<'_>,
) -> Result<&'static Encoding> {
    if let Some(label) = &context.options.encoding {
        let unknown_label_error = || {
            VectorError::new(
                ErrorKind::BadOption,
                format_args!("{} is not an encoding; try utf-8 or windows-1252", quote_text(label)),
            )
        };
        return Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(unknown_label_error);
    }
    let valid_length = Encoding::utf8_valid_up_to(bytes);
    if let Some(known) = Encoding::for_bom(bytes)
        .map(|bom| bom.0)
        .or(declared)
        .or((valid_length == bytes.len()).then_some(UTF_8))
    {
        return Ok(known);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(valid_length + (1 << 18))], false);
    let guess = detector.guess(None, Utf8Detection::Deny);
    context.add_notice(format_args!(
        "its text is not UTF-8, and was read as {}; --encoding names another",
        guess.name()
    ));
    Ok(guess)
}

pub(crate) fn decode<'a>(
    bytes: &'a [u8],
    encoding: &'static Encoding,
    context: &mut ReadContext<'_>,
) -> Cow<'a, str> {
    let (text, encoding, had_errors) = encoding.decode(bytes);
    if had_errors {
        context.add_notice(format_args!(
            "replaced bytes that are not {}; --encoding names another",
            encoding.name()
        ));
    }
    text
}
