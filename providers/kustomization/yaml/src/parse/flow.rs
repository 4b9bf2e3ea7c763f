//! Lists and maps in brackets.

use std::mem;

use super::Parser;
use super::properties::Properties;
use crate::{Error, Node, Result, Style};

impl<'a> Parser<'a> {
    /// An alias, a flow collection, or a plain or quoted scalar.
    pub(super) fn content(&mut self, properties: &Properties<'a>) -> Result<Node> {
        match self.peek() {
            b'*' if properties.is_empty() => self.alias(),
            b'*' => self.fail("an alias cannot have an anchor or a tag"),
            b'[' => self.flow_collection(b']'),
            b'{' => self.flow_collection(b'}'),
            _ => self.scalar(),
        }
    }

    fn flow_collection(&mut self, close: u8) -> Result<Node> {
        self.descend()?;
        let (line, first_item, first_entry) = (self.line, self.items.len(), self.entries.len());
        let outer = mem::replace(&mut self.in_flow, true);
        let head = self.take_head();
        self.pos += 1;
        self.skip();
        if self.peek() == close {
            self.pending.forget_line();
        }
        while self.peek() != close {
            self.flow_member(close, line)?;
        }
        self.pos += 1;
        (self.in_flow, self.fresh) = (outer, false);
        self.depth -= 1;
        self.restore_head(head);
        let node = match close {
            b']' => Node::seq(self.items.drain(first_item..).collect()),
            _ => Node::map(self.entries.drain(first_entry..).collect()),
        };
        Ok(Node { line, style: Style::Flow, ..node })
    }

    /// One item or field, and the comma after it.
    fn flow_member(&mut self, close: u8, opened: u32) -> Result<()> {
        let (start, head) = (self.mark(), self.take_head());
        let explicit = self.peek() == b'?';
        self.pos += usize::from(explicit);
        let mut first = self.flow_node(explicit && close == b'}')?;
        let mut value = None;
        if self.peek() == b':' && (explicit || self.fits_key(start)) {
            self.pos += 1;
            self.check_merged_alias(&first)?;
            // In a list, the pair makes a map of its own.
            let levels = usize::from(close == b']');
            self.depth += levels;
            crate::limits::check_depth(self.depth, self.line)?;
            value = Some(self.flow_node(true)?);
            self.depth -= levels;
        } else if explicit || close == b'}' {
            value = Some(self.blank(self.line));
        }
        if self.peek() == b',' {
            self.pos += 1;
            self.skip();
        } else if self.peek() != close {
            let message = format!(
                "did not find expected ',' or '{}' for the bracket on line {opened}",
                char::from(close)
            );
            return Err(Error::at(self.line, message));
        }
        self.attach_in_flow(value.as_mut().unwrap_or(&mut first), head);
        match value.map(|value| (value, close)) {
            None => self.push_item(first)?,
            Some((value, b'}')) => self.push_entry(first, value)?,
            Some((value, _)) => {
                self.spend(2 * crate::NODE_BYTES)?;
                let pair = Node::map(vec![self.entry(first, value)]);
                self.push_item(Node { line: start.line, style: Style::Flow, ..pair })?;
            }
        }
        Ok(())
    }

    /// A node and the space around it.
    fn flow_node(&mut self, may_be_blank: bool) -> Result<Node> {
        self.skip();
        let mut properties = Properties::default();
        while self.properties(&mut properties)? {
            self.skip();
        }
        let node = match self.peek() {
            b',' | b':' | b']' | b'}' if may_be_blank || !properties.is_empty() => {
                self.blank(self.line)
            }
            _ if self.at_document_end() => return self.fail("a '[' or '{' is never closed"),
            b':' | b'?' => return self.unexpected(),
            _ => self.content(&properties)?,
        };
        self.skip();
        self.finish(node, properties)
    }
}
