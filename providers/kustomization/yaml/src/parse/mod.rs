//! A recursive-descent parser for the YAML that go-yaml accepts.
//!
//! That language is neither YAML 1.1 nor 1.2: it is laxer about indentation and comments, and
//! stricter about tabs, escapes and anchor names. A conforming parser differs in both directions.

mod block;
mod block_scalar;
mod comments;
mod cursor;
mod flow;
mod properties;
mod scalar;

use std::collections::HashMap;

use crate::input::{self, is_break};
use crate::{
    BUDGET_BYTES, Dialect, Entry, Error, MAX_ALIAS_BYTES, NODE_BYTES, Node, Result, Style, Tag,
    budget, limits,
};

/// go-yaml checks characters this many bytes at a time, so it misses faults well past a document.
const READ_AHEAD: usize = 512;

/// How to parse, and what the documents of one input share.
pub(crate) struct Reader {
    pub dialect: Dialect,
    pub keep_comments: bool,
    /// Whether nodes remember their anchors, aliases and custom tags.
    pub keep_spelling: bool,
    /// The number of the text's first line.
    pub line: u32,
    /// Set once a `<<` key is read.
    pub saw_merge: bool,
    /// What is left of the budget.
    pub allowance: usize,
    alias_budget: usize,
}

struct Parser<'a> {
    reader: &'a mut Reader,
    text: &'a str,
    pos: usize,
    line: u32,
    line_start: usize,
    /// The column of the innermost block collection; -1 outside any.
    indent: isize,
    in_flow: bool,
    /// Whether a block collection may start here: on a new line, or after `-` or `?`.
    fresh: bool,
    depth: usize,
    anchors: HashMap<&'a str, properties::Anchored>,
    tag_handles: HashMap<&'a str, &'a str>,
    pending: comments::Pending,
    /// The children of every open collection, so that each is allocated once at its final size.
    entries: Vec<Entry>,
    items: Vec<Node>,
    buffer: String,
}

impl Reader {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            keep_comments: false,
            keep_spelling: false,
            line: 1,
            saw_merge: false,
            allowance: BUDGET_BYTES,
            alias_budget: MAX_ALIAS_BYTES,
        }
    }

    #[inline]
    pub fn spend(&mut self, bytes: usize, line: u32) -> Result<()> {
        let Some(left) = self.allowance.checked_sub(bytes) else {
            self.allowance = 0;
            return Err(budget::exhausted(line));
        };
        self.allowance = left;
        Ok(())
    }

    /// The first document, with aliases expanded and `<<` left in place. The rest is not read.
    pub fn first_document(&mut self, bytes: &[u8]) -> Result<Option<Node>> {
        let input = input::decode(bytes);
        let first_line = self.line;
        let mut parser = Parser {
            reader: self,
            text: &input.text,
            pos: 0,
            line: first_line,
            line_start: 0,
            indent: -1,
            in_flow: false,
            fresh: true,
            depth: 0,
            anchors: HashMap::new(),
            tag_handles: HashMap::new(),
            pending: comments::Pending::default(),
            entries: Vec::new(),
            items: Vec::new(),
            buffer: String::new(),
        };
        let document = parser.document();
        match input.fault {
            Some(fault) if input.text.len() < (parser.pos + 4).next_multiple_of(READ_AHEAD) => {
                let breaks = input.text.bytes().filter(|&byte| is_break(byte)).count();
                Err(Error::at(first_line.saturating_add(breaks as u32), fault))
            }
            _ => document,
        }
    }
}

impl Parser<'_> {
    fn document(&mut self) -> Result<Option<Node>> {
        self.skip();
        let mut has_directives = false;
        while self.at_directive() {
            self.directive()?;
            has_directives = true;
            self.skip();
        }
        if self.at_marker() && self.peek() == b'-' {
            self.pos += 3;
            self.fresh = false;
        } else if has_directives {
            return self.fail("did not find the `---` that must follow a directive");
        } else if self.peek() == 0 {
            return Ok(None);
        } else if self.at_marker() {
            return self.fail("did not find expected node content before `...`");
        } else {
            self.pending.set_document_head_apart();
        }
        let mut root = self.block_node(false)?;
        self.skip();
        self.attach_to_document(&mut root);
        self.look_past_document()?;
        Ok(Some(root))
    }

    /// go-yaml drops whatever follows the root node, but only after scanning the start of it.
    fn look_past_document(&mut self) -> Result<()> {
        let tokens = if self.reader.dialect == Dialect::V3 { 3 } else { 1 };
        let mut seen = 0;
        while seen < tokens && self.peek() != 0 {
            seen += self.skip_token()?;
            if seen < tokens {
                self.skip();
            }
        }
        Ok(())
    }

    /// Passes something that is no part of the document, and returns how many tokens it makes.
    fn skip_token(&mut self) -> Result<usize> {
        if self.at_marker() {
            self.pos += 3;
            self.fresh = false;
            return Ok(1);
        }
        if self.at_directive() {
            return self.directive().map(|()| 1);
        }
        let start = self.mark();
        match self.peek() {
            b'-' | b'?' | b':' if self.is_separator(1) => {
                if !self.fresh {
                    return self.unexpected();
                }
                self.pos += 1;
                return Ok(2);
            }
            b'[' | b'{' => return Ok(3),
            b']' | b'}' | b',' => {
                self.fresh = self.peek() == b',';
                self.pos += 1;
            }
            b'&' | b'!' => {
                self.properties(&mut properties::Properties::default())?;
                // What follows on the line may be a key that starts here.
                return Ok(if self.at_line_end() { 1 } else { 3 });
            }
            b'*' => drop(self.name()?),
            b'|' | b'>' => drop(self.block_scalar()?),
            _ => drop(self.scalar()?),
        }
        Ok(if self.at_colon_of_key(start)? { 3 } else { 1 })
    }

    fn blank(&self, line: u32) -> Node {
        Node { line, ..Node::scalar("", Tag::Null) }
    }

    #[inline]
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.reader.spend(bytes, self.line)
    }

    #[inline]
    fn push_item(&mut self, item: Node) -> Result<()> {
        self.spend(NODE_BYTES)?;
        self.items.push(item);
        limits::check_members(self.items.len(), self.line)
    }

    #[inline]
    fn push_entry(&mut self, key: Node, value: Node) -> Result<()> {
        self.spend(2 * NODE_BYTES)?;
        let entry = self.entry(key, value);
        self.entries.push(entry);
        limits::check_members(self.entries.len(), self.line)
    }

    #[inline]
    fn entry(&mut self, key: Node, value: Node) -> Entry {
        let crate::Body::Scalar(text) = key.body else {
            return Entry { key_tag: Tag::Other, key_style: Style::Flow, ..Entry::new("", value) };
        };
        let entry = Entry { key: text, key_tag: key.tag, key_style: key.style, value };
        self.reader.saw_merge |= entry.key == "<<";
        entry
    }

    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(Error::at(self.line, message))
    }

    /// Explains why nothing can start with the next character.
    fn unexpected<T>(&self) -> Result<T> {
        self.fail(match self.peek() {
            b'\t' => "found a tab where a space is expected; indent with spaces",
            b':' => "mapping values are not allowed in this context; quote the text or fix the indentation",
            b'-' => "block sequence entries are not allowed in this context",
            b'?' => "mapping keys are not allowed in this context",
            0 | b',' | b']' | b'}' => "did not find expected node content",
            _ => "found character that cannot start any token; quote the text",
        })
    }
}
