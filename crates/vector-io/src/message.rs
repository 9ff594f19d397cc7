//! Formatting functions for errors and notices.

/// Returns `text` in double quotes, truncated to 40 characters.
pub(crate) fn quote_text(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// Formats `count` with the singular or plural of `noun`: "1 row" or "2 rows".
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Formats the first 20 `names`, quoted, followed by a count of the rest.
pub(crate) fn format_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first = Vec::from_iter(names.by_ref().take(20).map(quote_text)).join(", ");
    match names.count() {
        0 if first.is_empty() => "none".into(),
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}
