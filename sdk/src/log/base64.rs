//! Reads whatever may be base64, so that a secret needs no pattern for its encoded forms.

use super::patterns::Ranges;

/// The characters that three bytes take.
const GROUP: usize = 4;

/// Adds the places in `text` that encode something that `search` finds.
pub fn find(text: &[u8], search: impl Fn(&[u8], &mut Ranges), found: &mut Ranges) {
    let mut run_start = 0;
    for run in text.split(|character| sextet(*character).is_none()) {
        let run_end = run_start + run.len();
        // Whatever comes before the encoded text may be in the alphabet too.
        for start in (run_start..run_start + GROUP).take_while(|start| start + GROUP <= run_end) {
            let mut hits = Ranges::default();
            search(&decode(&text[start..run_end]), &mut hits);
            for hit in hits.into_sorted() {
                let mut end = start + (hit.end * GROUP).div_ceil(3);
                end += text[end..].iter().take(2).take_while(|next| **next == b'=').count();
                found.push(start + hit.start * GROUP / 3..end);
            }
        }
        run_start = run_end + 1;
    }
}

/// Unlike a library's decoder, this takes both alphabets and text that is cut anywhere.
fn decode(run: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(run.len() / GROUP * 3 + 2);
    let mut pending: u32 = 0;
    let mut bits = 0;
    for character in run {
        pending = pending << 6 | u32::from(sextet(*character).unwrap_or_default());
        bits += 6;
        if bits >= 8 {
            bits -= 8;
            bytes.push((pending >> bits) as u8);
        }
    }
    bytes
}

fn sextet(character: u8) -> Option<u8> {
    match character {
        b'A'..=b'Z' => Some(character - b'A'),
        b'a'..=b'z' => Some(character - b'a' + 26),
        b'0'..=b'9' => Some(character - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}
