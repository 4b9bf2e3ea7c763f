//! Passing comments and, where they are kept, deciding which node each belongs to.

use std::collections::VecDeque;
use std::mem;

use super::{Parser, READ_AHEAD};
use crate::input::{is_break, line_length};
use crate::{Dialect, Node, Style};

/// Comments that have been passed and have no node yet.
#[derive(Default)]
pub(super) struct Pending {
    /// For the next field or item.
    head: String,
    /// For the node that ended the line.
    line: String,
    /// For the last field at or left of each one's column.
    feet: VecDeque<(isize, String)>,
    /// The last line with a comment straight after a key's colon.
    key_comment_line: u32,
}

impl Pending {
    /// go-yaml loses a comment between empty brackets.
    pub fn forget_line(&mut self) {
        self.line.clear();
    }

    /// Only at the top of a document does a blank line after a comment survive.
    pub fn set_document_head_apart(&mut self) {
        if self.head.ends_with('\n') {
            self.head.push('\n');
        }
    }
}

impl<'a> Parser<'a> {
    /// `from_line` is where the space before the comment began.
    pub(super) fn comment(&mut self, from_line: u32) {
        let before = self.since(self.line_start).trim_end_matches([' ', '\t']);
        if before.is_empty() || self.fresh && !self.in_flow {
            self.comment_lines(from_line);
        } else {
            self.line_comment();
        }
    }

    pub(super) fn line_comment(&mut self) {
        let text = self.rest_of_line();
        if self.reader.keep_comments {
            append(&mut self.pending.line, text);
        }
    }

    fn rest_of_line(&mut self) -> &'a str {
        let start = self.pos;
        self.pos += line_length(self.rest());
        self.since(start)
    }

    /// A run of comments on lines of their own. Between them, v3 lets tabs indent.
    fn comment_lines(&mut self, from_line: u32) {
        let keep = self.reader.keep_comments;
        let earlier = if keep { self.since(0) } else { "" };
        let previous = earlier.trim_end_matches(|c| c <= ' ');
        let breaks = earlier.bytes().skip(previous.len()).filter(|&byte| is_break(byte)).count();
        // Whether no blank line has come between the last node and here.
        let mut adjoins = breaks == 1 && !previous.is_empty();
        // go-yaml takes the first line for no line, so what ends there has nothing below it.
        let follows_value = !previous.ends_with(':')
            && from_line != self.pending.key_comment_line
            && from_line != self.reader.line;
        let (mut text, mut column) = (String::new(), 0);
        loop {
            if text.is_empty() {
                column = self.column();
            }
            let line = self.rest_of_line();
            let rest = self.rest();
            let gap = rest.iter().take(READ_AHEAD).take_while(|&&byte| byte <= b' ').count();
            let next = self.peek_at(gap);
            let lines = rest.get(..gap).unwrap_or_default().split(|&byte| is_break(byte));
            if keep {
                append(&mut text, line);
                let blank_follows = lines.clone().count() > 2 || next == 0;
                let next_column = lines.clone().next_back().map_or(0, <[u8]>::len) as isize;
                let closes = blank_follows && adjoins && (follows_value || column < self.indent);
                if blank_follows && !closes && next != 0 {
                    text.push('\n');
                }
                if closes || next != 0 && next_column < self.indent && next_column != column {
                    self.pending.feet.push_back((column, mem::take(&mut text)));
                }
                adjoins &= !blank_follows;
            }
            if next != b'#' || self.reader.dialect == Dialect::V2 {
                return append(&mut self.pending.head, &text);
            }
            while self.peek() != b'#' {
                if is_break(self.peek()) {
                    self.newline();
                } else {
                    self.pos += 1;
                }
            }
        }
    }

    #[inline]
    pub(super) fn take_head(&mut self) -> String {
        mem::take(&mut self.pending.head)
    }

    pub(super) fn restore_head(&mut self, mut head: String) {
        append(&mut head, &self.pending.head);
        self.pending.head = head;
    }

    /// The comment straight after a key's colon.
    #[inline]
    pub(super) fn take_key_comment(&mut self) -> String {
        if self.reader.keep_comments && !self.fresh {
            self.skip_blanks();
            if self.peek() == b'#' {
                self.pending.key_comment_line = self.line;
                return self.rest_of_line().to_owned();
            }
        }
        String::new()
    }

    #[inline]
    pub(super) fn attach_to_value(&mut self, value: &mut Node, head: String, key_comment: String) {
        if self.reader.keep_comments {
            let line = mem::take(&mut self.pending.line);
            let foot = self.take_feet(self.indent);
            attach(value, head, if line.is_empty() { key_comment } else { line }, foot);
        }
    }

    #[inline]
    pub(super) fn attach_to_item(&mut self, item: &mut Node, head: String) {
        if self.reader.keep_comments {
            let is_block = !item.is_scalar() && item.style != Style::Flow;
            let foot = if is_block { String::new() } else { self.take_feet(self.indent) };
            attach(item, head, mem::take(&mut self.pending.line), foot);
        }
    }

    #[inline]
    pub(super) fn attach_in_flow(&mut self, node: &mut Node, head: String) {
        if self.reader.keep_comments {
            attach(node, head, mem::take(&mut self.pending.line), self.take_feet(0));
        }
    }

    pub(super) fn attach_to_document(&mut self, root: &mut Node) {
        let mut foot = self.take_feet(0);
        append(&mut foot, &self.pending.head);
        attach(root, String::new(), mem::take(&mut self.pending.line), foot);
    }

    fn take_feet(&mut self, least_column: isize) -> String {
        let mut foot = String::new();
        while let Some((_, text)) = self.pending.feet.pop_front_if(|foot| foot.0 >= least_column) {
            append(&mut foot, &text);
        }
        foot
    }
}

fn append(comment: &mut String, more: &str) {
    if !comment.is_empty() && !more.is_empty() {
        comment.push('\n');
    }
    comment.push_str(more);
}

fn attach(node: &mut Node, head: String, line: String, foot: String) {
    if !(head.is_empty() && line.is_empty() && foot.is_empty()) {
        let comments = node.comments.get_or_insert_default();
        (comments.head, comments.line, comments.foot) = (head, line, foot);
    }
}
