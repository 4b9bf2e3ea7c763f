//! Moving through the text.

use super::Parser;
use crate::input::is_break;
use crate::{Result, limits};

/// The most characters from the start of a key to its colon.
pub(super) const MAX_KEY: usize = 1024;

/// Where a node starts.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pos: usize,
    pub line: u32,
    fresh: bool,
}

impl<'a> Parser<'a> {
    /// The next byte; 0 at the end.
    pub(super) fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    pub(super) fn peek_at(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(self.pos + offset).copied().unwrap_or(0)
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.pos..).unwrap_or_default()
    }

    pub(super) fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.pos).unwrap_or_default()
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.pos, self.rest());
        self.pos += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.since(start)
    }

    pub(super) fn column(&self) -> isize {
        (self.pos - self.line_start) as isize
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { pos: self.pos, line: self.line, fresh: self.fresh }
    }

    /// Whether the byte at that offset is a blank, a line break or the end.
    pub(super) fn is_separator(&self, offset: usize) -> bool {
        self.peek_at(offset) <= b' '
    }

    pub(super) fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.is_separator(1)
    }

    /// At `---` or `...`.
    pub(super) fn at_marker(&self) -> bool {
        self.pos == self.line_start
            && matches!(self.rest(), [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.is_separator(3)
    }

    pub(super) fn at_directive(&self) -> bool {
        self.pos == self.line_start && self.peek() == b'%'
    }

    pub(super) fn at_document_end(&self) -> bool {
        self.peek() == 0 || self.at_marker() || self.at_directive()
    }

    /// Whether a colon is next that makes a key of what began at `start`.
    pub(super) fn at_colon_of_key(&mut self, start: Mark) -> Result<bool> {
        if !self.fresh {
            self.skip_blanks();
        }
        if !self.at_indicator(b':') || self.fresh {
            return Ok(false);
        }
        if start.fresh && self.fits_key(start) { Ok(true) } else { self.unexpected() }
    }

    pub(super) fn fits_key(&self, start: Mark) -> bool {
        self.line == start.line
            && (self.pos - start.pos <= MAX_KEY || self.since(start.pos).chars().count() <= MAX_KEY)
    }

    pub(super) fn newline(&mut self) {
        self.pos += 1;
        self.line = self.line.saturating_add(1);
        self.line_start = self.pos;
    }

    /// Indentation is half of a typical CRD, so it is passed eight bytes at a time.
    pub(super) fn skip_spaces(&mut self) {
        while let Some(word) = self.rest().first_chunk() {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
            self.pos += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return;
            }
        }
        while self.peek() == b' ' {
            self.pos += 1;
        }
    }

    pub(super) fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.pos += 1;
        }
    }

    /// Moves to the next token, or to a tab that is used as indentation.
    pub(super) fn skip(&mut self) {
        let from_line = self.line;
        loop {
            match self.peek() {
                b' ' => self.skip_spaces(),
                b'\t' if self.in_flow || !self.fresh => self.pos += 1,
                b'#' => self.comment(from_line),
                byte if is_break(byte) => {
                    self.newline();
                    self.fresh = true;
                }
                _ => return,
            }
        }
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        limits::check_depth(self.depth, self.line)
    }
}
