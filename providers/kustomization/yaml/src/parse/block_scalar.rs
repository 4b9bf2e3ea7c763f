//! Scalars under `|` and `>`.

use super::Parser;
use crate::input::{break_char, is_break, line_length};
use crate::{Node, Result, Style, Tag};

/// What follows the `|` or `>`.
#[derive(Default)]
struct Header {
    /// `+` or `-`.
    chomping: Option<u8>,
    indent: Option<isize>,
}

impl Parser<'_> {
    pub(super) fn block_scalar(&mut self) -> Result<Node> {
        let line = self.line;
        let style = if self.peek() == b'|' { Style::Literal } else { Style::Folded };
        let header = self.header()?;
        if self.peek() == 0 {
            self.line_start = self.pos;
        }
        self.buffer.clear();
        let indent = match header.indent {
            Some(indent) => self.empty_lines(indent).map(|_| indent)?,
            None => self.empty_lines(isize::MAX)?.max(self.indent + 1).max(1),
        };
        // Where the last line's text ends in the buffer, and where its line break does.
        let (mut text_end, mut line_end) = (0, 0);
        let mut foldable = false;
        while self.column() == indent && self.peek() != 0 {
            let folds = style == Style::Folded && !self.is_separator(0);
            if folds && foldable {
                if self.buffer.len() == line_end {
                    self.buffer.push(' ');
                }
                self.buffer.remove(text_end);
            }
            let start = self.pos;
            self.pos += line_length(self.rest());
            self.buffer.push_str(self.since(start));
            foldable = folds && self.peek() == b'\n';
            text_end = self.buffer.len();
            let has_break = self.copy_break();
            line_end = self.buffer.len();
            if has_break {
                self.empty_lines(indent)?;
            }
        }
        match header.chomping {
            Some(b'+') => {}
            Some(_) => self.buffer.truncate(text_end),
            None => self.buffer.truncate(line_end),
        }
        self.fresh = true;
        Ok(Node { line, style, ..Node::scalar(self.buffer.as_str(), Tag::Str) })
    }

    fn header(&mut self) -> Result<Header> {
        let mut header = Header::default();
        loop {
            self.pos += 1;
            match self.peek() {
                sign @ (b'+' | b'-') if header.chomping.is_none() => header.chomping = Some(sign),
                digit @ b'1'..=b'9' if header.indent.is_none() => {
                    header.indent = Some(self.indent.max(0) + isize::from(digit - b'0'));
                }
                _ => break,
            }
        }
        self.skip_blanks();
        if self.peek() == b'#' {
            self.line_comment();
        }
        match self.peek() {
            0 => {}
            byte if is_break(byte) => self.newline(),
            _ => return self.fail("did not find expected comment or line break after '|' or '>'"),
        }
        Ok(header)
    }

    fn copy_break(&mut self) -> bool {
        let found = is_break(self.peek());
        if found {
            self.buffer.push(break_char(self.peek()));
            self.newline();
        }
        found
    }

    /// Copies empty lines, passes the next line's indentation, and returns the widest one met.
    fn empty_lines(&mut self, indent: isize) -> Result<isize> {
        let mut widest = 0;
        loop {
            self.skip_spaces();
            if self.column() >= indent {
                self.pos = self.line_start + indent.unsigned_abs();
            } else if self.peek() == b'\t' {
                return self.unexpected();
            }
            widest = widest.max(self.column());
            if !self.copy_break() {
                return Ok(widest);
            }
        }
    }
}
