//! A set of byte strings to search for, which takes little more memory than they do.
//!
//! An automaton over whole secrets would take hundreds of times their size. Here a long secret is
//! cut into pieces, which are kept sorted, so a search compares a bounded number of bytes at each
//! position and adding a secret rebuilds nothing.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

use super::policy::SHORTEST_SUBSTRING;

/// A piece that is this long does not turn up by chance.
const PIECE: usize = 64;
/// The filter has two to this power of bits, which is 128 KiB.
const FILTER_BITS: u32 = 20;

#[derive(Default)]
pub struct Substrings {
    pieces: BTreeSet<Box<[u8]>>,
    /// A bit for the hash of each piece's first bytes, which rules out most positions at once.
    filter: Vec<u8>,
}

impl Substrings {
    pub fn add(&mut self, pattern: &[u8]) {
        // The last piece overlaps the one before, so that none is short.
        let last = &pattern[pattern.len().saturating_sub(PIECE)..];
        for piece in pattern.chunks_exact(PIECE).chain([last]) {
            if let Some(first_four) = piece.first_chunk::<SHORTEST_SUBSTRING>()
                && !self.pieces.contains(piece)
            {
                let (index, bit) = filter_bit(u32::from_be_bytes(*first_four));
                self.filter.resize(1 << (FILTER_BITS - 3), 0);
                self.filter[index] |= bit;
                self.pieces.insert(piece.into());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn find(&self, text: &[u8], found: &mut Ranges) {
        if self.is_empty() {
            return;
        }
        let filter = self.filter.as_slice();
        let mut last_four = 0;
        let mut read = 0;
        for &byte in text {
            last_four = last_four << 8 | byte as u32;
            read += 1;
            let (index, bit) = filter_bit(last_four);
            if filter[index] & bit != 0
                && let Some(start) = usize::checked_sub(read, SHORTEST_SUBSTRING)
                && let Some(length) = self.longest_prefix(&text[start..])
            {
                found.push(start..start + length);
            }
        }
    }

    /// The length of the longest piece that `text` starts with.
    fn longest_prefix(&self, text: &[u8]) -> Option<usize> {
        let mut prefix = &text[..text.len().min(PIECE)];
        while prefix.len() >= SHORTEST_SUBSTRING {
            let up_to_prefix = (Bound::Unbounded, Bound::Included(prefix));
            let nearest = self.pieces.range::<[u8], _>(up_to_prefix).next_back()?;
            if prefix.starts_with(nearest) {
                return Some(nearest.len());
            }
            // A piece that matched further than this one would sort after it.
            let shared = prefix.iter().zip(nearest).take_while(|(a, b)| a == b).count();
            prefix = &prefix[..shared];
        }
        None
    }
}

/// The byte of the filter, and the bit in it, for a piece that starts with these four bytes.
fn filter_bit(first_four: u32) -> (usize, u8) {
    let hash = first_four.wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS);
    (hash as usize >> 3, 1 << (hash & 7))
}

/// Short patterns, which count only between characters that are neither letters nor digits.
#[derive(Default)]
pub struct Words {
    words: BTreeSet<Box<[u8]>>,
    longest: usize,
}

impl Words {
    pub fn add(&mut self, word: &[u8]) {
        self.longest = self.longest.max(word.len());
        self.words.insert(word.into());
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn find(&self, text: &[u8], found: &mut Ranges) {
        if self.is_empty() {
            return;
        }
        let is_in_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        for start in 0..text.len() {
            if start > 0 && is_in_word(start - 1) {
                continue;
            }
            for end in start + 1..=text.len().min(start + self.longest) {
                if !is_in_word(end) && self.words.contains(&text[start..end]) {
                    found.push(start..end);
                }
            }
        }
    }
}

/// Places in a text. Those that overlap or touch become one.
#[derive(Default)]
pub struct Ranges(Vec<Range<usize>>);

impl Ranges {
    pub fn push(&mut self, range: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end);
            }
            _ => self.0.push(range),
        }
    }

    /// In order, with a gap between each two.
    pub fn into_sorted(mut self) -> Vec<Range<usize>> {
        self.0.sort_unstable_by_key(|range| range.start);
        let mut merged = Self::default();
        for range in self.0 {
            merged.push(range);
        }
        merged.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_covers_what_a_naive_one_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text_of = |lengths: Range<usize>| -> Vec<u8> {
            (0..random.usize(lengths)).map(|_| random.u8(b'a'..=b'b')).collect()
        };
        for _ in 0..300 {
            let patterns = Vec::from_iter((0..6).map(|_| text_of(4..10)));
            let text = text_of(0..80);
            let mut substrings = Substrings::default();
            let mut expected = Ranges::default();
            for pattern in &patterns {
                substrings.add(pattern);
                for start in (0..text.len()).filter(|at| text[*at..].starts_with(pattern)) {
                    expected.push(start..start + pattern.len());
                }
            }
            let mut found = Ranges::default();
            substrings.find(&text, &mut found);
            assert_eq!(found.into_sorted(), expected.into_sorted());
        }
    }
}
