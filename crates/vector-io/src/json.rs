//! A zero-copy JSON pull parser.
//!
//! GeoJSON is parsed from arbitrary offsets of a read buffer on several threads, and its members
//! may be in any order; serde supports neither without building a tree.

use std::borrow::Cow;

use crate::{
    decimal,
    error::{Result, VectorError},
    exact_decimal, limits,
    properties::Value,
};

/// A cursor over JSON text. Reaching the end is always reported as truncation, so that a caller can
/// retry with more text.
#[derive(Clone, Copy)]
pub(crate) struct JsonCursor<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) offset: usize,
}

impl<'a> JsonCursor<'a> {
    /// Skips white space and returns the next byte, or 0 at the end of the text.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        loop {
            match self.text.get(self.offset) {
                Some(&byte) if byte > b' ' => return byte,
                // 0x1e separates the records of a JSON text sequence.
                Some(b' ' | b'\n' | b'\r' | b'\t' | 0x1e) => self.offset += 1,
                _ => return 0,
            }
        }
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.offset += usize::from(found);
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, byte: u8, expectation: &str) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.syntax_error(expectation)) }
    }

    #[cold]
    pub(crate) fn syntax_error(mut self, expectation: &str) -> VectorError {
        self.peek();
        let rest = &self.text[self.offset..];
        // A literal or a number that extends to the end of the text may be truncated.
        if rest.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)) {
            return VectorError::truncated();
        }
        let found =
            String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next().unwrap_or(' ');
        VectorError::malformed(format_args!("expected {expectation}, found {found:?}"))
    }

    /// Consumes `[`. Returns `true` if the array has elements, and otherwise also consumes `]`.
    #[inline(always)]
    pub(crate) fn open_array(&mut self) -> Result<bool> {
        self.expect(b'[', "an array")?;
        Ok(!self.eat(b']'))
    }

    /// Consumes the `,` or `]` after an element. Returns `true` if another element follows.
    #[inline(always)]
    pub(crate) fn advance_to_next_element(&mut self) -> Result<bool> {
        if self.eat(b',') { Ok(true) } else { self.expect(b']', "',' or ']'").map(|()| false) }
    }

    #[inline(always)]
    pub(crate) fn for_each_element(
        &mut self,
        mut read_element: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut has_next = self.open_array()?;
        while has_next {
            read_element(self)?;
            has_next = self.advance_to_next_element()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn open_object(&mut self) -> Result<bool> {
        self.expect(b'{', "an object")?;
        Ok(!self.eat(b'}'))
    }

    #[inline(always)]
    pub(crate) fn advance_to_next_member(&mut self) -> Result<bool> {
        if self.eat(b',') { Ok(true) } else { self.expect(b'}', "',' or '}'").map(|()| false) }
    }

    #[inline(always)]
    pub(crate) fn read_member_name(&mut self) -> Result<Cow<'a, str>> {
        let name = self.read_string()?;
        self.expect(b':', "':'")?;
        Ok(name)
    }

    #[inline(always)]
    pub(crate) fn for_each_member(
        &mut self,
        mut read_member: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let mut has_next = self.open_object()?;
        while has_next {
            let name = self.read_member_name()?;
            read_member(self, &name)?;
            has_next = self.advance_to_next_member()?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn eat_literal(&mut self, literal: &str) -> bool {
        let found = self.peek() == literal.as_bytes()[0]
            && self.text[self.offset..].starts_with(literal.as_bytes());
        self.offset += if found { literal.len() } else { 0 };
        found
    }

    #[inline]
    pub(crate) fn read_string(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"', "text in double quotes")?;
        let rest = &self.text[self.offset..];
        let is_special = |&byte: &u8| byte == b'"' || byte == b'\\' || byte < b' ';
        match rest.iter().position(is_special) {
            Some(length) if rest[length] == b'"' => {
                let text = str::from_utf8(&rest[..length]).map_err(|_| {
                    VectorError::malformed("text that is not UTF-8; save the file as UTF-8")
                })?;
                self.offset += length + 1;
                Ok(text.into())
            }
            _ => self.read_escaped_string().map(Cow::Owned),
        }
    }

    fn read_escaped_string(&mut self) -> Result<String> {
        let mut end = self.offset;
        while *self.text.get(end).ok_or_else(VectorError::truncated)? != b'"' {
            end += if self.text[end] == b'\\' { 2 } else { 1 };
        }
        let text = serde_json::from_slice(&self.text[self.offset - 1..=end]).map_err(|_| {
            VectorError::malformed(
                "text with a line break, a bad escape or bytes that are not UTF-8",
            )
        })?;
        self.offset = end + 1;
        Ok(text)
    }

    #[inline(always)]
    pub(crate) fn read_number(&mut self) -> Result<f64> {
        self.peek();
        match decimal::parse_prefix(&self.text[self.offset..]) {
            // A number that extends to the end of the text may be truncated.
            Some((value, length)) if self.offset + length < self.text.len() => {
                self.offset += length;
                Ok(value)
            }
            _ => Err(self.syntax_error("a number")),
        }
    }

    /// Reads a value of any type and passes it to `callback`.
    #[inline]
    pub(crate) fn read_value<T>(
        &mut self,
        callback: impl FnOnce(Value<'_>) -> Result<T>,
    ) -> Result<T> {
        let first = self.peek();
        let start = self.offset;
        let get_consumed_text = |json: &Self| {
            str::from_utf8(&json.text[start..json.offset]).map_err(VectorError::malformed)
        };
        match first {
            b'"' => callback(Value::Text(&self.read_string()?)),
            b'[' | b'{' => {
                self.skip()?;
                callback(Value::Json(get_consumed_text(self)?))
            }
            b'n' if self.eat_literal("null") => callback(Value::Null),
            b't' if self.eat_literal("true") => callback(Value::Bool(true)),
            b'f' if self.eat_literal("false") => callback(Value::Bool(false)),
            _ => {
                // NaN and Infinity are accepted, because Python writes them.
                let number = self.read_number()?;
                let token = &self.text[start..self.offset];
                if !token.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-') {
                    let is_short = token.len() < 16 && number.is_normal();
                    if is_short || !exact_decimal::exceeds_f64(token, number) {
                        callback(Value::Float(number))
                    } else {
                        callback(Value::Json(get_consumed_text(self)?))
                    }
                } else if token.len() < 16 {
                    callback(Value::Integer(number as i64))
                } else {
                    let token = get_consumed_text(self)?;
                    callback(token.parse().map_or(Value::Json(token), Value::Integer))
                }
            }
        }
    }

    pub(crate) fn skip(&mut self) -> Result<()> {
        self.skip_at_depth(1)
    }

    fn skip_at_depth(&mut self, depth: usize) -> Result<()> {
        limits::check_nesting(depth)?;
        match self.peek() {
            b'"' => self.read_string().map(drop),
            b'[' => self.for_each_element(|json| json.skip_at_depth(depth + 1)),
            b'{' => self.for_each_member(|json, _| json.skip_at_depth(depth + 1)),
            _ if self.eat_literal("null")
                || self.eat_literal("true")
                || self.eat_literal("false") =>
            {
                Ok(())
            }
            _ => self.read_number().map(drop),
        }
    }

    /// Reads `[x, y]` or `[x, y, height]`. Increments `measure_count` if the array has further
    /// elements.
    #[inline(always)]
    pub(crate) fn read_position(
        &mut self,
        measure_count: &mut usize,
    ) -> Result<([f64; 2], Option<f64>)> {
        self.expect(b'[', "a position such as [12.5, 41.9]")?;
        let x = self.read_number()?;
        self.expect(b',', "',' and a latitude")?;
        let position = [x, self.read_number()?];
        if !self.advance_to_next_element()? {
            return Ok((position, None));
        }
        let height = if self.eat_literal("null") { None } else { Some(self.read_number()?) };
        let mut has_extra = false;
        while self.advance_to_next_element()? {
            self.skip()?;
            has_extra = true;
        }
        *measure_count += usize::from(has_extra);
        Ok((position, height))
    }
}
