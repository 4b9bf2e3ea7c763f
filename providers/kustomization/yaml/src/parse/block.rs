//! Lists and maps that are laid out by indentation.

use std::mem;

use super::Parser;
use super::properties::Properties;
use crate::{Error, Node, Result};

impl<'a> Parser<'a> {
    /// The node after `-`, `?`, `:` or the start of the document. In a map, it may be a list that
    /// is not indented.
    pub(super) fn block_node(&mut self, in_map: bool) -> Result<Node> {
        let line = self.line;
        // Properties that end their line belong to a collection below, not to its first key.
        let mut above = Properties::default();
        let node = loop {
            self.skip();
            let (start, column) = (self.mark(), self.column());
            let least = self.indent + isize::from(!self.may_be_unindented(in_map));
            if column < least || self.at_document_end() {
                break self.blank(line);
            }
            if self.fresh && self.at_indicator(b'-') {
                break self.block_seq()?;
            }
            if self.fresh && self.at_indicator(b'?') {
                break self.block_map(column, None)?;
            }
            let mut inline = Properties::default();
            if self.properties(&mut inline)? && self.at_line_end() {
                self.join(&mut above, inline)?;
                continue;
            }
            let content = self.block_content(&inline)?;
            if self.at_colon_of_key(start)? {
                let key = self.finish(content, inline)?;
                break self.block_map(column, Some(key))?;
            }
            self.join(&mut above, inline)?;
            break content;
        };
        self.finish(node, above)
    }

    fn may_be_unindented(&self, in_map: bool) -> bool {
        matches!(self.peek(), b'|' | b'>') || in_map && self.at_indicator(b'-')
    }

    pub(super) fn at_line_end(&self) -> bool {
        self.peek() == b'#' || self.is_separator(0)
    }

    /// Anything but a block collection.
    fn block_content(&mut self, properties: &Properties<'a>) -> Result<Node> {
        match self.peek() {
            b'|' | b'>' => self.block_scalar(),
            b':' if !properties.is_empty() && self.is_separator(1) => Ok(self.blank(self.line)),
            _ => self.content(properties),
        }
    }

    fn block_seq(&mut self) -> Result<Node> {
        self.descend()?;
        let (line, column, first) = (self.line, self.column(), self.items.len());
        let outer = mem::replace(&mut self.indent, column);
        loop {
            let head = self.take_head();
            self.pos += 1;
            let mut item = self.block_node(false)?;
            self.skip();
            self.attach_to_item(&mut item, head);
            self.push_item(item)?;
            if self.column() < column || self.at_document_end() {
                break;
            }
            if self.column() > column || !self.fresh || !self.at_indicator(b'-') {
                if column == outer {
                    break;
                }
                return self
                    .misplaced("did not find expected '-' indicator; check the indentation");
            }
        }
        self.indent = outer;
        self.depth -= 1;
        Ok(Node { line, ..Node::seq(self.items.drain(first..).collect()) })
    }

    /// With `key`, the first key has been read and its colon is next.
    fn block_map(&mut self, column: isize, mut key: Option<Node>) -> Result<Node> {
        self.descend()?;
        let (line, first) = (self.line, self.entries.len());
        let outer = mem::replace(&mut self.indent, column);
        loop {
            let head = self.take_head();
            let (key, has_value) = match key.take() {
                Some(key) => (key, true),
                None if self.at_indicator(b'?') => self.explicit_key()?,
                None => (self.implicit_key()?, true),
            };
            let mut key_comment = String::new();
            let mut value = if has_value {
                self.pos += 1;
                key_comment = self.take_key_comment();
                self.check_merged_alias(&key)?;
                self.block_value()?
            } else {
                self.blank(key.line)
            };
            self.skip();
            self.attach_to_value(&mut value, head, key_comment);
            self.push_entry(key, value)?;
            if self.column() < column || self.at_document_end() {
                break;
            }
            if self.column() > column || !self.fresh || self.at_indicator(b'-') {
                return self.misplaced("did not find expected key; check the indentation");
            }
        }
        self.indent = outer;
        self.depth -= 1;
        Ok(Node { line, ..Node::map(self.entries.drain(first..).collect()) })
    }

    /// The node after a colon. Most are plain text on the key's line, which needs fewer checks.
    #[inline]
    fn block_value(&mut self) -> Result<Node> {
        if self.fresh || self.peek() != b' ' || !self.peek_at(1).is_ascii_alphanumeric() {
            return self.block_node(true);
        }
        self.pos += 1;
        let start = self.mark();
        let value = self.scalar()?;
        // No key can start here, so a colon after the text is an error.
        self.at_colon_of_key(start)?;
        Ok(value)
    }

    /// The key after `?`, and whether a colon follows.
    fn explicit_key(&mut self) -> Result<(Node, bool)> {
        self.pos += 1;
        let key = self.block_node(true)?;
        self.skip();
        Ok((key, self.fresh && self.column() == self.indent && self.at_indicator(b':')))
    }

    #[inline]
    fn implicit_key(&mut self) -> Result<Node> {
        if let Some(key) = self.word_key() {
            return Ok(key);
        }
        let start = self.mark();
        let mut properties = Properties::default();
        if !(self.properties(&mut properties)? && self.at_line_end()) {
            let key = self.block_content(&properties)?;
            if self.at_colon_of_key(start)? {
                return self.finish(key, properties);
            }
        }
        Err(Error::at(start.line, "could not find expected ':' after a key"))
    }

    fn misplaced<T>(&self, message: &str) -> Result<T> {
        if self.peek() == b'\t' { self.unexpected() } else { self.fail(message) }
    }
}
