//! Which styles can hold a text.

use crate::input::word_length;
use crate::{Dialect, Style, resolve};

const NEWLINE: u8 = 1;
/// `: ` or ` #`, which would end a plain scalar.
const INDICATOR: u8 = 2;
const SPACE_THEN_BREAK: u8 = 4;
const BREAK_THEN_SPACE: u8 = 8;
/// Anything but printable ASCII and newlines.
const UNUSUAL: u8 = 16;
const UNPRINTABLE: u8 = 32;
const TAB: u8 = 64;
/// U+2028 or U+2029.
const SEPARATOR: u8 = 128;

/// What one pass over a text finds.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    found: u8,
    /// Whether its ends allow it to be plain.
    plain_ends: bool,
    /// Whether its ends allow it to be a block.
    block_ends: bool,
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\u{2028}' | '\u{2029}')
}

/// go-yaml escapes everything beyond the basic plane, emoji included.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

/// Free of branches, so that a run of calls compiles to SIMD.
#[inline(always)]
fn classify(byte: u8, next: u8) -> u8 {
    let flag = |found: bool, flag: u8| u8::from(found).wrapping_neg() & flag;
    let (newline, space) = (byte == b'\n', byte == b' ');
    flag(newline, NEWLINE)
        | flag((byte == b':') & (next == b' ') | space & (next == b'#'), INDICATOR)
        | flag(space & (next == b'\n'), SPACE_THEN_BREAK)
        | flag(newline & (next == b' '), BREAK_THEN_SPACE)
        | flag((byte.wrapping_sub(b' ') > b'~' - b' ') & !newline, UNUSUAL)
}

fn classify_all(bytes: &[u8]) -> u8 {
    const LANES: usize = 16;
    let mut lanes = [0; LANES];
    let mut add = |window: &[u8; LANES + 1]| {
        for ((lane, &byte), &next) in lanes.iter_mut().zip(window).zip(&window[1..]) {
            *lane |= classify(byte, next);
        }
    };
    let mut rest = bytes;
    while let Some(window) = rest.first_chunk() {
        add(window);
        rest = rest.get(LANES..).unwrap_or_default();
    }
    let mut last = [b'a'; LANES + 1];
    if let Some(start) = last.get_mut(..rest.len()) {
        start.copy_from_slice(rest);
    }
    add(&last);
    lanes.iter().fold(0, |found, lane| found | lane)
}

fn classify_unusual(text: &str, dialect: Dialect) -> u8 {
    let (mut found, mut previous) = (0, 'a');
    for c in text.chars() {
        found |= match c {
            ' ' if is_break(previous) => BREAK_THEN_SPACE,
            ' '..='~' | '\n' => 0,
            '\t' if dialect == Dialect::V3 => TAB,
            c if is_break(c) && previous == ' ' => SEPARATOR | SPACE_THEN_BREAK,
            c if is_break(c) => SEPARATOR,
            c if is_printable(c) => 0,
            _ => UNPRINTABLE,
        };
        previous = c;
    }
    found
}

impl Shape {
    #[inline]
    pub fn of(text: &str, dialect: Dialect) -> Self {
        let bytes = text.as_bytes();
        // Nearly all keys and most values are one word.
        if bytes.first().is_some_and(u8::is_ascii_alphanumeric) && word_length(bytes) == bytes.len()
        {
            return Self { found: 0, plain_ends: true, block_ends: true };
        }
        Self::of_any(text, dialect)
    }

    fn of_any(text: &str, dialect: Dialect) -> Self {
        let bytes = text.as_bytes();
        let mut found = classify_all(bytes);
        if found & UNUSUAL != 0 {
            found |= classify_unusual(text, dialect);
        }
        let plain_start = !matches!(
            bytes,
            [b'-' | b'?']
                | [b'-' | b'?', b' ', ..]
                | [b'-', b'-', b'-', ..]
                | [b'.', b'.', b'.', ..]
                | [b' ' | b'#' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!', ..]
                | [b'|' | b'>' | b'\'' | b'"' | b'%' | b'@' | b'`', ..]
        );
        Self {
            found,
            plain_ends: plain_start && !matches!(bytes, [.., b' ' | b':']),
            block_ends: !matches!(bytes, [] | [.., b' ']),
        }
    }

    /// Whether it is printable ASCII and newlines alone.
    pub fn is_usual(self) -> bool {
        self.found & UNUSUAL == 0
    }

    pub fn is_multiline(self) -> bool {
        self.found & (NEWLINE | SEPARATOR) != 0
    }

    /// The nearest style to `wanted` that can hold the text outside brackets.
    pub fn style(self, wanted: Style) -> Style {
        let lacks = |flags: u8| self.found & flags == 0;
        match wanted {
            _ if !lacks(UNPRINTABLE | SPACE_THEN_BREAK) => Style::Double,
            Style::Literal | Style::Folded if self.block_ends => wanted,
            Style::Plain | Style::Flow if self.plain_ends && lacks(!UNUSUAL) => Style::Plain,
            Style::Plain | Style::Flow | Style::Single if lacks(TAB | BREAK_THEN_SPACE) => {
                Style::Single
            }
            _ => Style::Double,
        }
    }

    /// The style that go-yaml gives a Go string.
    pub fn string_style(self, text: &str, dialect: Dialect) -> Style {
        if self.found & NEWLINE != 0 {
            self.style(Style::Literal)
        } else if resolve::needs_quotes(text, dialect) {
            Style::Double
        } else {
            self.style(Style::Plain)
        }
    }
}
