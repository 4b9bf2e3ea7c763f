//! Plain and quoted scalars.

use super::Parser;
use super::cursor::MAX_KEY;
use crate::input::{break_char, is_break, word_length};
use crate::{Dialect, Error, Node, Result, Style, Tag, Text, resolve};

const BLANKS: [char; 2] = [' ', '\t'];

/// The bytes that may end a line of a plain scalar: 1 anywhere, 2 inside brackets.
const STOPS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'\n'..=0x0c | b':' | b'#' => 1,
            b',' | b'?' | b'[' | b']' | b'{' | b'}' => 2,
            _ => 0,
        };
        byte += 1;
    }
    table
};

impl<'a> Parser<'a> {
    pub(super) fn scalar(&mut self) -> Result<Node> {
        let line = self.line;
        let (text, style) = match self.peek() {
            b'"' => (self.quoted(b'"')?, Style::Double),
            b'\'' => (self.quoted(b'\'')?, Style::Single),
            b'-' | b'?' | b':' if self.is_separator(1) => return self.unexpected(),
            0..=b' '
            | b','
            | b'['
            | b']'
            | b'{'
            | b'}'
            | b'#'
            | b'&'
            | b'*'
            | b'!'
            | b'|'
            | b'>'
            | b'%'
            | b'@'
            | b'`' => return self.unexpected(),
            _ => (self.plain()?, Style::Plain),
        };
        let tag = match (style, self.reader.dialect) {
            (Style::Plain, _) if text == "<<" => Tag::Other,
            (Style::Plain, Dialect::V3) => resolve::tag_of(&text),
            (Style::Plain, Dialect::V2) => Tag::Unset,
            _ => Tag::Str,
        };
        Ok(Node { line, style, ..Node::scalar(text, tag) })
    }

    /// A shortcut for the usual key, which is one word. It stops at the colon.
    #[inline]
    pub(super) fn word_key(&mut self) -> Option<Node> {
        let length = word_length(self.rest());
        let is_key = self.peek_at(length) == b':' && self.is_separator(length + 1);
        if !(is_key && self.fresh && self.peek().is_ascii_alphabetic() && length <= MAX_KEY) {
            return None;
        }
        let start = self.pos;
        self.pos += length;
        self.fresh = false;
        let text = self.since(start);
        let tag = match self.reader.dialect {
            Dialect::V3 => resolve::tag_of(text),
            Dialect::V2 => Tag::Unset,
        };
        Some(Node { line: self.line, ..Node::scalar(Text::new(text), tag) })
    }

    fn plain(&mut self) -> Result<Text> {
        let first = self.plain_line();
        self.fresh = false;
        self.buffer.clear();
        while is_break(self.peek()) {
            let gap = self.gap(self.indent)?;
            let outside = !self.in_flow && self.column() <= self.indent;
            let ends = outside || self.peek() == b'#' || self.at_marker();
            let next = if ends { "" } else { self.plain_line() };
            if next.is_empty() {
                self.fresh = true;
                break;
            }
            if self.buffer.is_empty() {
                self.buffer.push_str(first);
            }
            self.fold(gap);
            self.buffer.push_str(next);
        }
        Ok(Text::new(if self.buffer.is_empty() { first } else { &self.buffer }))
    }

    /// What this line holds of a plain scalar.
    fn plain_line(&mut self) -> &'a str {
        let (start, rest) = (self.pos, self.rest());
        let mask = if self.in_flow { 3 } else { 1 };
        let (mut length, mut previous) = (rest.len(), 0);
        for (index, &byte) in rest.iter().enumerate() {
            let stops = STOPS[usize::from(byte)] & mask != 0
                && match byte {
                    b':' => self.is_separator(index + 1),
                    b'#' => previous <= b' ',
                    _ => true,
                };
            if stops {
                length = index;
                break;
            }
            previous = byte;
        }
        self.pos += length;
        let line = self.since(start);
        if previous <= b' ' { line.trim_end_matches(BLANKS) } else { line }
    }

    /// Passes line breaks and the blanks after them. Tabs must lie right of `indent`.
    fn gap(&mut self, indent: isize) -> Result<Gap<'a>> {
        let (start, line) = (self.pos, self.line);
        loop {
            match self.peek() {
                b' ' => self.skip_spaces(),
                b'\t' if self.column() <= indent => return self.unexpected(),
                b'\t' => self.pos += 1,
                byte if is_break(byte) => self.newline(),
                _ => return Ok(Gap { text: self.since(start), breaks: self.line - line }),
            }
        }
    }

    /// One newline reads as a space, and of several the first is dropped.
    fn fold(&mut self, gap: Gap<'a>) {
        match gap.text.strip_prefix('\n') {
            Some(_) if gap.breaks == 1 => self.buffer.push(' '),
            rest => self.keep_breaks(rest.unwrap_or(gap.text)),
        }
    }

    fn keep_breaks(&mut self, gap: &str) {
        self.buffer.extend(gap.bytes().filter(|&byte| is_break(byte)).map(break_char));
    }

    fn quoted(&mut self, quote: u8) -> Result<Text> {
        let line = self.line;
        let escape = if quote == b'"' { b'\\' } else { quote };
        self.pos += 1;
        self.fresh = false;
        self.buffer.clear();
        loop {
            if self.peek() == 0 || self.at_marker() {
                return Err(Error::at(line, "a quoted string is never closed"));
            }
            let run = self.take_while(|byte| byte != quote && byte != escape && !is_break(byte));
            if is_break(self.peek()) {
                self.buffer.push_str(run.trim_end_matches(BLANKS));
                let gap = self.gap(-1)?;
                self.fold(gap);
                continue;
            }
            self.buffer.push_str(run);
            match (self.peek(), self.peek_at(1)) {
                (0, _) => {}
                (b'\'', b'\'') => {
                    self.buffer.push('\'');
                    self.pos += 2;
                }
                (b'\\', next) if is_break(next) => {
                    self.pos += 1;
                    self.newline();
                    let gap = self.gap(-1)?;
                    self.keep_breaks(gap.text);
                }
                (b'\\', next) => {
                    self.pos += 2;
                    let c = self.escape(next)?;
                    self.buffer.push(c);
                }
                _ => {
                    self.pos += 1;
                    return Ok(Text::new(&self.buffer));
                }
            }
        }
    }

    fn escape(&mut self, letter: u8) -> Result<char> {
        Ok(match letter {
            b' ' | b'\t' | b'"' | b'\'' | b'\\' => letter.into(),
            b'x' => self.code_point(2)?,
            b'u' => self.code_point(4)?,
            b'U' => self.code_point(8)?,
            _ => match crate::write::ESCAPES.iter().find(|escape| escape.1 == letter) {
                Some(escape) => escape.0,
                None => return self.fail("found unknown escape character; double the backslash"),
            },
        })
    }

    fn code_point(&mut self, digits: usize) -> Result<char> {
        let code = self.rest().get(..digits).and_then(crate::number::hexadecimal);
        self.pos += digits;
        code.and_then(char::from_u32)
            .ok_or_else(|| Error::at(self.line, "found invalid Unicode character escape code"))
    }
}

/// The line breaks and indentation between two lines of a scalar.
#[derive(Clone, Copy)]
struct Gap<'a> {
    text: &'a str,
    breaks: u32,
}
