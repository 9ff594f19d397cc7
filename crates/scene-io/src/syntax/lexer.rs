//! The lexer for VRML and Inventor text.

use crate::error::{ModelError, Result};

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    pub(super) offset: usize,
    /// The bit mask of byte classes that terminate a word.
    delimiters: u8,
}

const SPACE: u8 = 1;
const BRACKET: u8 = 2;
const PERIOD: u8 = 4;
/// Operators exist only in Inventor. In VRML97 these bytes may be part of a name.
const OPERATOR: u8 = 8;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            // Commas and the DOS end-of-file marker (0x1A) are whitespace.
            ..=b' ' | b',' => SPACE,
            b'"' | b'#' | b'[' | b']' | b'{' | b'}' => BRACKET,
            b'.' => PERIOD,
            b'(' | b')' | b'|' | b'~' | b'=' => OPERATOR,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn has_class(classes: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8], is_vrml97: bool) -> Self {
        let delimiters = SPACE | BRACKET | PERIOD | if is_vrml97 { 0 } else { OPERATOR };
        Self { text, offset: 0, delimiters }
    }

    /// Skips whitespace and comments, and returns the next byte without consuming it.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.offset)? {
                b'#' => self.offset += self.span(|byte| byte != b'\n' && byte != b'\r'),
                byte if has_class(SPACE, byte) => {
                    self.offset += self.span(|byte| has_class(SPACE, byte))
                }
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn span(&self, predicate: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text[self.offset..];
        rest.iter().position(|&byte| !predicate(byte)).unwrap_or(rest.len())
    }

    pub(super) fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.offset += usize::from(is_next);
        is_next
    }

    pub(super) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take(byte) {
            Ok(())
        } else {
            Err(self.unexpected_token(&format!("`{}`", char::from(byte))))
        }
    }

    /// Reads a name or a keyword. Returns an empty slice if there is none.
    pub(super) fn read_word(&mut self) -> &'a [u8] {
        self.read_until(self.delimiters)
    }

    /// Reads an unquoted Inventor string, or a name that may contain periods.
    pub(super) fn read_unquoted(&mut self) -> &'a [u8] {
        self.read_until(SPACE | BRACKET)
    }

    fn read_until(&mut self, delimiters: u8) -> &'a [u8] {
        self.peek();
        let start = self.offset;
        self.offset += self.span(|byte| !has_class(delimiters, byte));
        &self.text[start..self.offset]
    }

    pub(super) fn take_word(&mut self, keyword: &str) -> bool {
        let mut lookahead = *self;
        let is_next = lookahead.read_word() == keyword.as_bytes();
        self.offset = if is_next { lookahead.offset } else { self.offset };
        is_next
    }

    pub(super) fn read_string(&mut self) -> Result<Vec<u8>> {
        self.expect(b'"')?;
        let (start, mut string) = (self.offset - 1, Vec::new());
        loop {
            match self.text[self.offset..] {
                [] => return Err(self.error_at(start, "unterminated string")),
                [b'"', ..] => break,
                [b'\\', escaped @ (b'"' | b'\\'), ..] => {
                    string.push(escaped);
                    self.offset += 1;
                }
                [byte, ..] => string.push(byte),
            }
            self.offset += 1;
        }
        self.offset += 1;
        Ok(string)
    }

    pub(super) fn is_at_number(&mut self) -> bool {
        matches!(self.peek(), Some(b'0'..=b'9' | b'-' | b'+' | b'.'))
    }

    /// Replaces the contents of `numbers` with the consecutive numbers at the current offset.
    pub(super) fn read_numbers(&mut self, numbers: &mut Vec<f64>) -> Result<()> {
        numbers.clear();
        while self.is_at_number() {
            let rest = &self.text[self.offset..];
            let parsed = parse_short_decimal(rest).or_else(|| parse_number(rest));
            let (number, length) =
                parsed.ok_or_else(|| self.unexpected_token("a finite number"))?;
            numbers.push(number);
            self.offset += length;
        }
        Ok(())
    }

    pub(super) fn unexpected_token(&mut self, expected: &str) -> ModelError {
        let actual = match (self.peek(), self.clone().read_unquoted()) {
            (None, _) => "the end of the file".to_owned(),
            (Some(byte), []) => format!("`{}`", byte.escape_ascii()),
            (_, word) => {
                format!("`{}`", String::from_utf8_lossy(&word[..word.len().min(40)]).escape_debug())
            }
        };
        self.error_at(self.offset, format!("expected {expected}, but found {actual}"))
    }

    pub(super) fn error_at(&self, offset: usize, message: impl Into<String>) -> ModelError {
        let before = String::from_utf8_lossy(&self.text[..offset]).replace("\r\n", "\n");
        let mut lines = before.rsplit(['\n', '\r']);
        let column = lines.next().unwrap_or_default().chars().count() + 1;
        ModelError::Syntax { line: lines.count() + 1, column, message: message.into() }
    }
}

/// The fast path for a decimal of up to 15 digits followed by whitespace. Returns its value and
/// byte length. The digits and the power of ten are both exact, so their quotient is correctly
/// rounded.
#[inline]
fn parse_short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS_OF_TEN: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (start, mut digits) = (usize::from(text[0] == b'-'), 0u64);
    let mut read = |mut offset: usize| {
        while let Some(digit @ 0..10) = text.get(offset).map(|byte| byte.wrapping_sub(b'0')) {
            (digits, offset) = (digits.wrapping_mul(10).wrapping_add(digit.into()), offset + 1);
        }
        offset
    };
    let point = read(start);
    let end = if *text.get(point)? == b'.' { read(point + 1) } else { point };
    if point == start || end - start > 15 || !has_class(SPACE, *text.get(end)?) {
        return None;
    }
    let magnitude =
        if end == point { digits as f64 } else { digits as f64 / POWERS_OF_TEN[end - point - 1] };
    Some((if start == 1 { -magnitude } else { magnitude }, end))
}

fn parse_number(text: &[u8]) -> Option<(f64, usize)> {
    let (number, length) = match fast_float2::parse_partial::<f64, _>(text).ok()? {
        (_, length) if matches!(text.get(length), Some(b'x' | b'X')) => {
            parse_hexadecimal(text, length + 1)?
        }
        parsed => parsed,
    };
    let has_suffix =
        text.get(length).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'.');
    (number.is_finite() && !has_suffix).then_some((number, length))
}

fn parse_hexadecimal(text: &[u8], start: usize) -> Option<(f64, usize)> {
    let end = start + text[start..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    let number = f64::from(u32::from_str_radix(str::from_utf8(&text[start..end]).ok()?, 16).ok()?);
    Some((if text[0] == b'-' { -number } else { number }, end))
}
