//! A scalar's text in each style.

use std::fmt::Write;

use super::pad;
use super::shape::{Shape, is_break, is_printable};
use crate::Style;

/// The characters that have a letter of their own after a backslash.
pub(crate) const ESCAPES: [(char, u8); 15] = [
    ('\n', b'n'),
    ('"', b'"'),
    ('\t', b't'),
    ('\\', b'\\'),
    ('\r', b'r'),
    ('\0', b'0'),
    ('\u{7}', b'a'),
    ('\u{8}', b'b'),
    ('\u{b}', b'v'),
    ('\u{c}', b'f'),
    ('\u{1b}', b'e'),
    ('\u{85}', b'N'),
    ('\u{a0}', b'_'),
    ('\u{2028}', b'L'),
    ('\u{2029}', b'P'),
];

/// Where a scalar goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The column of its first character.
    pub column: usize,
    /// The column of its further lines.
    pub indent: usize,
    /// Past this column, a line is broken at the next space.
    pub width: usize,
}

impl Place {
    pub fn unfolded(indent: usize) -> Self {
        Self { column: 0, indent, width: usize::MAX }
    }

    fn new_line(&mut self, out: &mut String) {
        out.push('\n');
        pad(out, self.indent);
        self.column = self.indent;
    }
}

/// `style` must be one that [`Shape::style`] gave. `comment` follows the header of a block.
pub(super) fn write(
    out: &mut String,
    text: &str,
    (shape, style): (Shape, Style),
    place: Place,
    comment: &str,
) {
    match style {
        Style::Plain | Style::Flow => words(out, text, place),
        Style::Single => single_quoted(out, text, shape, place),
        Style::Double => double_quoted(out, text, place),
        Style::Literal | Style::Folded => {
            header(out, text, style, comment);
            if style == Style::Literal && shape.is_usual() {
                ascii_literal(out, text, place.indent);
            } else {
                block(out, text, style, place.indent);
            }
        }
    }
}

/// One line of text, broken at lone spaces.
fn words(out: &mut String, mut text: &str, mut place: Place) {
    while let Some((line, rest)) = split_line(text, place) {
        out.push_str(line);
        place.new_line(out);
        text = rest;
    }
    out.push_str(text);
}

fn split_line(text: &str, place: Place) -> Option<(&str, &str)> {
    let room = place.width.saturating_add(1).saturating_sub(place.column);
    let bytes = text.as_bytes();
    let start = if bytes.get(..room)?.is_ascii() { room } else { text.char_indices().nth(room)?.0 };
    let from = start.saturating_sub(1);
    let is_lone_space = |[a, b, c]: &[u8; 3]| *b == b' ' && *a != b' ' && *c != b' ';
    let space = from + 1 + bytes.get(from..)?.array_windows().position(is_lone_space)?;
    Some((text.get(..space)?, text.get(space + 1..)?))
}

fn single_quoted(out: &mut String, text: &str, shape: Shape, mut place: Place) {
    let doubled = text.contains('\'').then(|| text.replace('\'', "''"));
    let text = doubled.as_deref().unwrap_or(text);
    out.push('\'');
    place.column += 1;
    if shape.is_multiline() {
        let mut after_break = false;
        for (line, end) in lines(text) {
            if after_break && !line.is_empty() {
                pad(out, place.indent);
                place.column = place.indent;
            }
            words(out, line, place);
            // A lone newline would read as a space.
            if end == "\n" && !(after_break && line.is_empty()) {
                out.push('\n');
            }
            out.push_str(end);
            after_break = true;
        }
    } else {
        words(out, text, place);
    }
    out.push('\'');
}

fn double_quoted(out: &mut String, text: &str, mut place: Place) {
    // go-yaml looks for a byte order mark at the start of the text, whichever character it is at.
    let escapes_all = text.starts_with('\u{feff}');
    let is_ordinary = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    out.push('"');
    place.column += 1;
    let (mut rest, mut may_fold) = (text, false);
    loop {
        let run = rest.bytes().take_while(|&byte| !escapes_all && is_ordinary(byte)).count();
        let (word, after) = rest.split_at_checked(run).unwrap_or((rest, ""));
        out.push_str(word);
        place.column += run;
        may_fold |= run > 0;
        let mut chars = after.chars();
        let Some(c) = chars.next() else { break };
        if crate::limits::is_full(out) {
            break;
        }
        rest = chars.as_str();
        if escapes_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
            place.column += escape(out, c);
        } else if c == ' ' && may_fold && place.column > place.width && !rest.is_empty() {
            place.new_line(out);
            if rest.starts_with(' ') {
                out.push('\\');
                place.column += 1;
            }
        } else {
            out.push(c);
            place.column += 1;
        }
        may_fold = c != ' ';
    }
    out.push('"');
}

/// Returns the width written.
fn escape(out: &mut String, c: char) -> usize {
    let start = out.len();
    // Writing to a string cannot fail.
    let _ = match (ESCAPES.iter().find(|escape| escape.0 == c), u32::from(c)) {
        (Some(&(_, letter)), _) => write!(out, "\\{}", char::from(letter)),
        (None, code @ ..=0xff) => write!(out, "\\x{code:02X}"),
        (None, code @ ..=0xffff) => write!(out, "\\u{code:04X}"),
        (None, code) => write!(out, "\\U{code:08X}"),
    };
    out.len() - start
}

fn header(out: &mut String, text: &str, style: Style, comment: &str) {
    out.push(if style == Style::Literal { '|' } else { '>' });
    if text.starts_with(|c| c == ' ' || is_break(c)) {
        out.push('2');
    }
    match text.strip_suffix(is_break) {
        None => out.push('-'),
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => out.push('+'),
        Some(_) => {}
    }
    if !comment.is_empty() {
        out.push(' ');
        out.push_str(comment);
    }
    out.push('\n');
}

fn ascii_literal(out: &mut String, text: &str, indent: usize) {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
        let line = text.get(start..end).unwrap_or_default();
        if !matches!(line, "" | "\n") {
            pad(out, indent);
        }
        out.push_str(line);
        start = end;
    }
}

fn block(out: &mut String, text: &str, style: Style, indent: usize) {
    let is_flush = |line: &str| line.starts_with(|c| c != ' ' && c != '\t');
    // A newline must be doubled when the next line is flush, but go-yaml tests the first line.
    let doubles = style == Style::Folded && is_flush(text.trim_start_matches(is_break));
    for (line, end) in lines(text) {
        if !line.is_empty() {
            pad(out, indent);
            out.push_str(line);
        }
        if doubles && end == "\n" && is_flush(line) {
            out.push('\n');
        }
        out.push_str(end);
    }
}

/// Each line, and the break that ends it.
fn lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_inclusive(is_break).map(|line| {
        let content = line.strip_suffix(is_break).unwrap_or(line);
        (content, line.get(content.len()..).unwrap_or_default())
    })
}
