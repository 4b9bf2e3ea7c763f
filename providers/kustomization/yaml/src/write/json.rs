//! kyaml's `MarshalJSON`.

use std::fmt::Write;

use super::{atomically, pad};
use crate::typed::{self, Route, Value};
use crate::{Body, Node, Result, fields, limits};

/// Appends the tree as kyaml's `MarshalJSON` writes it: compact, with sorted keys. A lone scalar,
/// which kyaml refuses, is written too. On an error, `out` is left as it was.
pub fn write_json(node: &Node, out: &mut String) -> Result<()> {
    atomically(out, |out| Writer { out, indented: false }.node(node, Route::Block, 1))
}

/// The same as [`write_json`], with a line for each value and two spaces for each level.
pub fn write_json_indented(node: &Node, out: &mut String) -> Result<()> {
    atomically(out, |out| Writer { out, indented: true }.node(node, Route::Block, 1))
}

struct Writer<'a> {
    out: &'a mut String,
    indented: bool,
}

impl Writer<'_> {
    fn node(&mut self, node: &Node, route: Route, depth: usize) -> Result<()> {
        limits::check_output(self.out, node.line)?;
        let inside = route.inside(node);
        match &node.body {
            Body::Scalar(_) => self.value(&typed::value_of(node, route)?),
            Body::Seq(items) => {
                limits::check_depth(depth, node.line)?;
                self.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.separate(index, depth);
                    self.node(item, inside, depth + 1)?;
                }
                self.close(']', items.len(), depth);
            }
            Body::Map(entries) => {
                limits::check_depth(depth, node.line)?;
                let entries = fields::decoded(entries, inside, depth)?;
                self.out.push('{');
                for (index, entry) in fields::by_bytes(&entries)?.into_iter().enumerate() {
                    self.separate(index, depth);
                    json_string(&entry.key, self.out);
                    self.out.push(':');
                    if self.indented {
                        self.out.push(' ');
                    }
                    self.node(&entry.value, inside, depth + 1)?;
                }
                self.close('}', entries.len(), depth);
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &Value<'_>) {
        match value {
            Value::Str(text) => json_string(text, self.out),
            Value::Bytes(bytes) => {
                self.out.push('"');
                for chunk in bytes.utf8_chunks() {
                    escape(chunk.valid(), self.out);
                    self.out.extend(chunk.invalid().iter().map(|_| "\\ufffd"));
                }
                self.out.push('"');
            }
            _ => self.out.push_str(&value.text()),
        }
    }

    fn separate(&mut self, index: usize, depth: usize) {
        if index > 0 {
            self.out.push(',');
        }
        self.new_line(depth);
    }

    fn close(&mut self, bracket: char, members: usize, depth: usize) {
        if members > 0 {
            self.new_line(depth - 1);
        }
        self.out.push(bracket);
    }

    fn new_line(&mut self, depth: usize) {
        if self.indented {
            self.out.push('\n');
            pad(self.out, 2 * depth);
        }
    }
}

pub(crate) fn json_string(text: &str, out: &mut String) {
    out.push('"');
    escape(text, out);
    out.push('"');
}

/// 0xE2 leads U+2028 and U+2029, among others.
#[inline(always)]
fn may_need_escape(byte: u8) -> bool {
    (byte < b' ')
        | (byte == b'"')
        | (byte == b'\\')
        | (byte == b'&')
        | (byte | 2 == b'>')
        | (byte == 0xe2)
}

fn ordinary_length(bytes: &[u8]) -> usize {
    let is_ordinary = |block: &&[u8; 16]| {
        block.iter().fold(0, |any, &byte| any | u8::from(may_need_escape(byte))) == 0
    };
    let whole = 16 * bytes.as_chunks().0.iter().take_while(is_ordinary).count();
    let rest = bytes.get(whole..).unwrap_or_default();
    whole + rest.iter().position(|&byte| may_need_escape(byte)).unwrap_or(rest.len())
}

fn escape(mut text: &str, out: &mut String) {
    while let Some((run, rest)) = text.split_at_checked(ordinary_length(text.as_bytes())) {
        out.push_str(run);
        let mut chars = rest.chars();
        match chars.next() {
            None => return,
            Some(_) if limits::is_full(out) => return,
            Some('"') => out.push_str("\\\""),
            Some('\\') => out.push_str("\\\\"),
            Some('\n') => out.push_str("\\n"),
            Some('\r') => out.push_str("\\r"),
            Some('\t') => out.push_str("\\t"),
            Some('\u{8}') => out.push_str("\\b"),
            Some('\u{c}') => out.push_str("\\f"),
            Some(c @ (..='>' | '\u{2028}' | '\u{2029}')) => {
                // Writing to a string cannot fail.
                let _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            Some(c) => out.push(c),
        }
        text = chars.as_str();
    }
}
