//! Undoes JSON and URL escaping, so that a secret is found however a library spelled it.

use std::ops::Range;

/// Escapes nest: a JSON body inside a quoted message inside a URL.
const MAX_LAYERS: usize = 3;

/// Some text with zero or more layers of escaping removed.
pub struct Reading {
    pub bytes: Vec<u8>,
    /// Where each byte, and then the end, lies in the original. Empty for the original itself.
    origins: Vec<usize>,
}

/// Reads one escape at the start of its input: the bytes that it stands for, and its length.
type Escape = fn(&[u8]) -> Option<(Vec<u8>, usize)>;

/// The text itself, and every different way to unescape it.
pub fn readings(text: &str) -> Vec<Reading> {
    let mut readings = vec![Reading { bytes: text.into(), origins: Vec::new() }];
    let mut layer = 0..1;
    for _ in 0..MAX_LAYERS {
        for index in layer.clone() {
            for (mark, escape) in [(b'\\', backslash as Escape), (b'%', percent), (b'+', form)] {
                if readings[index].bytes.contains(&mark) {
                    let reading = readings[index].unescape(escape);
                    if readings.iter().all(|known| known.bytes != reading.bytes) {
                        readings.push(reading);
                    }
                }
            }
        }
        layer = layer.end..readings.len();
    }
    readings
}

impl Reading {
    /// Where `range` of this reading lies in the original text.
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        self.origin_of(range.start)..self.origin_of(range.end)
    }

    fn origin_of(&self, position: usize) -> usize {
        self.origins.get(position).copied().unwrap_or(position)
    }

    fn unescape(&self, escape: Escape) -> Self {
        let mut next = Self { bytes: Vec::new(), origins: Vec::new() };
        let mut position = 0;
        while let Some(&byte) = self.bytes.get(position) {
            let origin = self.origin_of(position);
            match escape(&self.bytes[position..]) {
                Some((bytes, length)) => {
                    next.bytes.extend(bytes);
                    position += length;
                }
                None => {
                    next.bytes.push(byte);
                    position += 1;
                }
            }
            next.origins.resize(next.bytes.len(), origin);
        }
        next.origins.push(self.origin_of(position));
        next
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
