//! The syntax that all dialects of well-known text share: `KEYWORD["text", 1.5, CHILD[...]]`.

use crate::crs::Result;

/// Real definitions nest about eight deep. The limit bounds the parser's recursion.
const MAX_DEPTH: usize = 32;

/// A keyword with its arguments. A quoted string, a number or an enumerator has no children.
pub(super) struct Node<'a> {
    pub(super) text: &'a str,
    pub(super) children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// Parses a comma-separated list of nodes, which is how Esri writes a compound system.
    pub(super) fn parse_list(mut input: &'a str) -> Result<Vec<Self>> {
        let nodes = Self::parse_siblings(&mut input, 0)?;
        match input.trim_prefix(";") {
            "" => Ok(nodes),
            rest => Err(format_syntax_error("the end of the text", rest)),
        }
    }

    fn parse_siblings(input: &mut &'a str, depth: usize) -> Result<Vec<Self>> {
        if depth > MAX_DEPTH {
            return Err(format!("the WKT is nested more than {MAX_DEPTH} levels deep"));
        }
        let mut nodes = Vec::new();
        loop {
            let (text, mut children) = (parse_token(input)?, Vec::new());
            if consume(input, ['[', '(']) {
                children = Self::parse_siblings(input, depth + 1)?;
                if !consume(input, [']', ')']) {
                    return Err(format_syntax_error("a comma or a closing bracket", input));
                }
            }
            nodes.push(Self { text, children });
            if !consume(input, [',']) {
                return Ok(nodes);
            }
        }
    }

    /// Returns `true` if this node has one of the space-separated `keywords`.
    pub(super) fn has_keyword(&self, keywords: &str) -> bool {
        !self.children.is_empty()
            && keywords.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(self.text))
    }

    /// Returns the children that have one of the space-separated `keywords`.
    pub(super) fn filter_children(&self, keywords: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.has_keyword(keywords))
    }

    pub(super) fn find_child(&self, keywords: &'static str) -> Option<&Self> {
        self.filter_children(keywords).next()
    }

    /// Returns the argument at `index`, or an empty string if there is none.
    pub(super) fn get_text(&self, index: usize) -> &'a str {
        self.children.get(index).map_or("", |child| child.text)
    }

    pub(super) fn get_number(&self, index: usize) -> Result<f64> {
        let (keyword, name, text) = (self.text, self.get_text(0), self.get_text(index));
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| format!("expected a number in {keyword} {name:?}, found {text:?}"))
    }
}

/// Parses a quoted string, in which a doubled quote is literal, or a bare word or number.
fn parse_token<'a>(input: &mut &'a str) -> Result<&'a str> {
    let text = input.trim_start();
    let Some(quoted) = text.strip_prefix('"') else {
        let end = text.find(|c: char| c.is_whitespace() || "[](),\"".contains(c));
        let (token, rest) = text.split_at(end.unwrap_or(text.len()));
        *input = rest;
        return if token.is_empty() {
            Err(format_syntax_error("a value", rest))
        } else {
            Ok(token)
        };
    };
    let mut end = 0;
    loop {
        end += quoted[end..].find('"').ok_or_else(|| format_syntax_error("a closing quote", ""))?;
        if !quoted[end + 1..].starts_with('"') {
            *input = &quoted[end + 1..];
            return Ok(&quoted[..end]);
        }
        end += 2;
    }
}

/// Skips whitespace and then one of `characters`. Returns `false` if none of them is next.
fn consume<const N: usize>(input: &mut &str, characters: [char; N]) -> bool {
    *input = input.trim_start();
    input.strip_prefix(characters).map(|rest| *input = rest).is_some()
}

fn format_syntax_error(expected: &str, rest: &str) -> String {
    match rest.chars().take(20).collect::<String>() {
        found if found.is_empty() => format!("invalid WKT: expected {expected}, but the text ends"),
        found => format!("invalid WKT: expected {expected}, found {found:?}"),
    }
}
