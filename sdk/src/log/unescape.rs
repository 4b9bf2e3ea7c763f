//! Undoes JSON and URL escaping, so that a secret is found however a library spelled it.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ops::Range;

use super::patterns::Ranges;

/// Escapes nest: a JSON body inside a quoted message inside a URL.
const MAX_LAYERS: usize = 3;

/// Reads one escape at the start of its input: the bytes that it stands for, and its length.
type Escape = fn(&[u8]) -> Option<(Vec<u8>, usize)>;

/// Each kind of escape, after the character that shows that a text may have it.
const ESCAPES: [(u8, Escape); 3] = [(b'\\', backslash), (b'%', percent), (b'+', form)];

/// The places in `text` where `search` finds something, as it is or in any way to unescape it.
pub fn find(text: &[u8], search: &dyn Fn(&[u8], &mut Ranges)) -> Vec<Range<usize>> {
    Walk { search, visited: HashMap::new() }.find(text, MAX_LAYERS)
}

/// Goes depth first, so that it holds one copy of the text for each layer and no more.
struct Walk<'a> {
    search: &'a dyn Fn(&[u8], &mut Ranges),
    /// The hash of each text so far, and how many more layers were taken off it.
    visited: HashMap<u64, usize>,
}

impl Walk<'_> {
    fn find(&mut self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = Ranges::default();
        let hash = self.visited.hasher().hash_one(text);
        match self.visited.get(&hash) {
            Some(earlier) if *earlier >= layers => return Vec::new(),
            Some(_) => {}
            None => (self.search)(text, &mut found),
        }
        self.visited.insert(hash, layers);
        for (mark, escape) in ESCAPES {
            if layers > 0 && text.contains(&mark) {
                let hits = self.find(&unescape(text, escape), layers - 1);
                locate(text, escape, hits, &mut found);
            }
        }
        found.into_sorted()
    }
}

fn unescape(text: &[u8], escape: Escape) -> Vec<u8> {
    let mut unescaped = Vec::with_capacity(text.len());
    let mut position = 0;
    while let Some(&byte) = text.get(position) {
        if let Some((bytes, length)) = escape(&text[position..]) {
            unescaped.extend(bytes);
            position += length;
        } else {
            unescaped.push(byte);
            position += 1;
        }
    }
    unescaped
}

/// Adds the places in `text` that became `hits`, which are in order, when it was unescaped.
fn locate(text: &[u8], escape: Escape, hits: Vec<Range<usize>>, found: &mut Ranges) {
    let mut position = 0;
    let mut produced = 0;
    for hit in hits {
        let mut start = position;
        while produced < hit.end {
            if produced <= hit.start {
                start = position;
            }
            let step = escape(&text[position..]);
            let (bytes, length) = step.map_or((1, 1), |(bytes, length)| (bytes.len(), length));
            produced += bytes;
            position += length;
        }
        found.push(start..position);
    }
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)?))
}

fn percent(input: &[u8]) -> Option<(Vec<u8>, usize)> {
    Some((vec![hex(input.strip_prefix(b"%")?.get(..2)?)? as u8], 3))
}

fn form(input: &[u8]) -> Option<(Vec<u8>, usize)> {
    if input.starts_with(b"+") { Some((vec![b' '], 1)) } else { percent(input) }
}

/// JSON's escapes, and those of Rust's `{:?}`.
fn backslash(input: &[u8]) -> Option<(Vec<u8>, usize)> {
    let (character, length) = match input.strip_prefix(b"\\")? {
        [b'u', b'{', rest @ ..] => {
            let digits = rest.iter().take(7).position(|byte| *byte == b'}')?;
            (char::from_u32(hex(&rest[..digits])?)?, digits + 4)
        }
        [b'u', ..] => {
            let unit = |at: usize| Some(hex(input.get(at..at + 6)?.strip_prefix(b"\\u")?)? as u16);
            let character =
                char::decode_utf16([Some(unit(0)?), unit(6)].into_iter().flatten()).next()?.ok()?;
            (character, 6 * character.len_utf16())
        }
        [b'n', ..] => ('\n', 2),
        [b'r', ..] => ('\r', 2),
        [b't', ..] => ('\t', 2),
        [b'b', ..] => ('\u{8}', 2),
        [b'f', ..] => ('\u{c}', 2),
        [b'0', ..] => ('\0', 2),
        [literal @ (b'"' | b'\'' | b'\\' | b'/'), ..] => (char::from(*literal), 2),
        _ => return None,
    };
    Some((character.to_string().into_bytes(), length))
}
