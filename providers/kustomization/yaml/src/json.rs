//! JSON as Go's `encoding/json` reads it.

use crate::{
    Budget, Entry, Error, NODE_BYTES, Node, Result, Style, Tag, Text, fields, limits, number, typed,
};

/// Reads one JSON value into a tree like that of [`read_v2`](crate::read_v2), except that numbers
/// keep their text. Invalid UTF-8 and lone surrogates in strings become U+FFFD.
pub fn read_json(bytes: &[u8]) -> Result<Node> {
    Budget::default().read_json(bytes)
}

impl Budget {
    /// Does what [`read_json`] does, within this budget.
    pub fn read_json(&self, bytes: &[u8]) -> Result<Node> {
        limits::check_size(bytes)?;
        self.spend(bytes.len())?;
        let mut parser = Parser { rest: bytes, line: 1, budget: self };
        let node = parser.value(1)?;
        parser.skip();
        if parser.rest.is_empty() { Ok(node) } else { parser.expected("nothing after the value") }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    line: u32,
    budget: &'a Budget,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Result<Node> {
        self.skip();
        self.budget.spend(NODE_BYTES)?;
        let line = self.line;
        let node = if self.eat("{") {
            let mut entries = self.members("}", depth, |parser| parser.field(depth))?;
            fields::keep_last(&mut entries);
            Node::map(entries)
        } else if self.eat("[") {
            Node::seq(self.members("]", depth, |parser| parser.value(depth + 1))?)
        } else {
            self.scalar()?
        };
        Ok(Node { line, ..node })
    }

    fn members<T>(
        &mut self,
        close: &str,
        depth: usize,
        member: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        limits::check_depth(depth, self.line)?;
        let mut members = Vec::new();
        self.skip();
        while !self.eat(close) {
            if !members.is_empty() && !self.eat(",") {
                return self.expected(&format!("',' or '{close}'"));
            }
            members.push(member(self)?);
            limits::check_members(members.len(), self.line)?;
            self.skip();
        }
        Ok(members)
    }

    fn field(&mut self, depth: usize) -> Result<Entry> {
        self.skip();
        if !self.eat("\"") {
            return self.expected("a key in double quotes");
        }
        self.budget.spend(NODE_BYTES)?;
        let key = self.string()?;
        self.skip();
        if !self.eat(":") {
            return self.expected("':' after a key");
        }
        Ok(Entry {
            key,
            key_tag: Tag::Str,
            key_style: Style::Double,
            value: self.value(depth + 1)?,
        })
    }

    fn scalar(&mut self) -> Result<Node> {
        if self.eat("\"") {
            return Ok(Node { style: Style::Double, ..Node::scalar(self.string()?, Tag::Str) });
        }
        for (word, tag) in [("true", Tag::Bool), ("false", Tag::Bool), ("null", Tag::Null)] {
            if self.eat(word) {
                return Ok(Node::scalar(word, tag));
            }
        }
        let start = self.rest;
        let Some(tag) = self.number() else { return self.expected("a value") };
        let text = start.get(..start.len() - self.rest.len()).unwrap_or_default();
        Ok(Node::scalar(String::from_utf8_lossy(text), tag))
    }

    fn number(&mut self) -> Option<Tag> {
        let mut tag = Tag::Int;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
            tag = Tag::Float;
        }
        if self.eat("e") || self.eat("E") {
            let _signed = self.eat("+") || self.eat("-");
            self.digits()?;
            tag = Tag::Float;
        }
        Some(tag)
    }

    fn digits(&mut self) -> Option<()> {
        (!self.take_while(|byte| byte.is_ascii_digit()).is_empty()).then_some(())
    }

    /// The rest of a string whose opening quote has been read.
    fn string(&mut self) -> Result<Text> {
        let mut text = String::new();
        loop {
            text += &typed::lossy(self.take_while(|byte| !matches!(byte, ..b' ' | b'"' | b'\\')));
            if self.eat("\"") {
                return Ok(text.into());
            }
            if !self.eat("\\") {
                return self.expected("a closing quote");
            }
            match self.escape() {
                Some(c) => text.push(c),
                None => return self.expected("a valid escape after a backslash"),
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        Some(match *self.rest.split_off_first()? {
            letter @ (b'"' | b'\\' | b'/') => letter.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let mut code = number::hexadecimal(self.rest.split_off(..4)?)?;
                let next = self.rest.strip_prefix(b"\\u").and_then(|rest| rest.get(..4));
                if let (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) =
                    (code, next.and_then(number::hexadecimal))
                {
                    self.rest.split_off(..6)?;
                    code = 0x10000 + ((code & 0x3ff) << 10 | low & 0x3ff);
                }
                char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            _ => return None,
        })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let count = self.rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.rest.split_off(..count).unwrap_or_default()
    }

    fn skip(&mut self) {
        let space = self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        self.line += space.iter().filter(|&&byte| byte == b'\n').count() as u32;
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        Err(Error::at(self.line, format!("invalid JSON: expected {what}")))
    }
}
