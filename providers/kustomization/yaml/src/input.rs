//! From bytes to text that the parser can scan a byte at a time.
//!
//! YAML refuses control characters, which frees some to stand for others: the end of the text reads
//! as 0, and every line break is a single byte.

use std::borrow::Cow;

/// Stands for U+2028, a line break that scalars keep.
const LINE_SEPARATOR: u8 = 0x0b;
/// Stands for U+2029, likewise.
const PARAGRAPH_SEPARATOR: u8 = 0x0c;

/// The readable start of an input.
pub(crate) struct Input<'a> {
    pub text: Cow<'a, str>,
    /// Why `text` stops short, if it does.
    pub fault: Option<&'static str>,
}

pub(crate) fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n'..=PARAGRAPH_SEPARATOR)
}

/// The character that a line break puts in a scalar.
pub(crate) fn break_char(byte: u8) -> char {
    match byte {
        LINE_SEPARATOR => '\u{2028}',
        PARAGRAPH_SEPARATOR => '\u{2029}',
        _ => '\n',
    }
}

/// The offset of the first line break, or the length.
pub(crate) fn line_length(bytes: &[u8]) -> usize {
    memchr::memchr3(b'\n', LINE_SEPARATOR, PARAGRAPH_SEPARATOR, bytes).unwrap_or(bytes.len())
}

/// How many bytes at the start are letters, digits or one of `-_./`.
#[inline]
pub(crate) fn word_length(bytes: &[u8]) -> usize {
    const IS_IN_WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < table.len() {
            table[byte] = matches!(byte as u8, b'-'..=b'9' | b'A'..=b'Z' | b'_' | b'a'..=b'z');
            byte += 1;
        }
        table
    };
    bytes.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)]).unwrap_or(bytes.len())
}

/// Whether a YAML stream may hold the character unescaped.
pub(crate) fn is_allowed(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{a0}'..='\u{fffd}' | '\u{10000}'..)
}

pub(crate) fn decode(bytes: &[u8]) -> Input<'_> {
    let mut input = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => utf8(rest),
    };
    if !is_ready(&input.text) {
        let (text, complete) = normalize(&input.text);
        input.text = text.into();
        if !complete {
            input.fault = Some("control characters are not allowed; escape them in double quotes");
        }
    }
    input
}

fn utf8(bytes: &[u8]) -> Input<'_> {
    match str::from_utf8(bytes) {
        Ok(text) => Input { text: text.into(), fault: None },
        Err(_) => Input {
            text: bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()).into(),
            fault: Some("invalid UTF-8; save the file as UTF-8"),
        },
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Input<'static> {
    let (pairs, odd) = bytes.as_chunks();
    let mut complete = odd.is_empty();
    let text: String = char::decode_utf16(pairs.iter().copied().map(unit))
        .map_while(|c| c.inspect_err(|_| complete = false).ok())
        .collect();
    Input { text: text.into(), fault: (!complete).then_some("invalid UTF-16; save it as UTF-8") }
}

/// Whether [`normalize`] would change nothing. Blocks of ordinary ASCII are checked with SIMD.
fn is_ready(text: &str) -> bool {
    const BLOCK: usize = 128;
    let unusual = |byte: u8| (byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n');
    let stays = |c: char| is_allowed(c) && !matches!(c, '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    text.as_bytes().chunks(BLOCK).enumerate().all(|(index, block)| {
        block.iter().fold(0, |any, &byte| any | u8::from(unusual(byte))) == 0 || {
            let start = text.floor_char_boundary(index * BLOCK);
            let end = text.floor_char_boundary((index + 1) * BLOCK);
            text.get(start..end).is_some_and(|block| block.chars().all(stays))
        }
    })
}

/// The text up to its first forbidden character, and whether that is all of it.
fn normalize(text: &str) -> (String, bool) {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' | '\u{85}' => out.push('\n'),
            '\u{2028}' => out.push(LINE_SEPARATOR.into()),
            '\u{2029}' => out.push(PARAGRAPH_SEPARATOR.into()),
            c if is_allowed(c) => out.push(c),
            _ => return (out, false),
        }
    }
    (out, true)
}
