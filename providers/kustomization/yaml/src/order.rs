//! The order in which go-yaml writes keys: other characters before letters, and numbers by value.

use std::borrow::Borrow;

use crate::{Dialect, Entry};

/// The first of each run of ten decimal digits beyond ASCII, as of Unicode 15.
const ZEROS: [u32; 67] = [
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6,
    0xe50, 0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50,
    0x1bb0, 0x1c40, 0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10,
    0x104a0, 0x10d30, 0x11066, 0x110f0, 0x11136, 0x111d0, 0x112f0, 0x11450, 0x114d0, 0x11650,
    0x116c0, 0x11730, 0x118e0, 0x11950, 0x11c50, 0x11d50, 0x11da0, 0x11f50, 0x16a60, 0x16ac0,
    0x16b50, 0x1d7ce, 0x1d7d8, 0x1d7e2, 0x1d7ec, 0x1d7f6, 0x1e140, 0x1e2f0, 0x1e4f0, 0x1e950,
    0x1fbf0,
];

/// go-yaml's order has cycles, on which the standard sorts may panic; a merge sort cannot.
pub(crate) fn sort<T: Borrow<Entry>>(entries: &mut Vec<T>, dialect: Dialect) {
    let before = |a: &T, b: &T| precedes(&a.borrow().key, &b.borrow().key, dialect);
    if entries.is_sorted_by(before) {
        return;
    }
    let mut right = entries.split_off(entries.len() / 2);
    sort(entries, dialect);
    sort(&mut right, dialect);
    let mut right = right.into_iter().peekable();
    for entry in std::mem::take(entries) {
        entries.extend(std::iter::from_fn(|| right.next_if(|other| before(other, &entry))));
        entries.push(entry);
    }
    entries.extend(right);
}

/// Whether each key is a prefix of the next, or first differs from it by an earlier letter. Such
/// keys are in order for go-yaml and for JSON alike, and most generated files have no others.
pub(crate) fn is_plainly_sorted(entries: &[Entry]) -> bool {
    entries.is_sorted_by(|left, right| {
        let difference = left.key.bytes().zip(right.key.bytes()).find(|(a, b)| a != b);
        match difference {
            Some((a, b)) => a < b && a.is_ascii_alphabetic() && b.is_ascii_alphabetic(),
            None => left.key.len() < right.key.len(),
        }
    })
}

fn precedes(a: &str, b: &str, dialect: Dialect) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let shared = a.floor_char_boundary(shared);
    let (Some((prefix, a)), Some(b)) = (a.split_at_checked(shared), b.get(shared..)) else {
        return false;
    };
    let (Some(x), Some(y)) = (a.chars().next(), b.chars().next()) else {
        return a.len() < b.len();
    };
    let mut digits_before = prefix.chars().rev().take_while(is_digit);
    match (is_letter(x), is_letter(y)) {
        (true, true) => x < y,
        (false, false) => {
            // Zeros count when they continue a number.
            let continues = (x == '0' || y == '0') && digits_before.any(|digit| digit != '0');
            (leading_number(a, continues), x) < (leading_number(b, continues), y)
        }
        (letter, _) => letter == (dialect == Dialect::V3 && digits_before.next().is_some()),
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !c.is_numeric()
}

fn is_digit(c: &char) -> bool {
    let in_run = |zero: &u32| (*zero..zero + 10).contains(&u32::from(*c));
    c.is_ascii_digit() || !c.is_ascii() && ZEROS.iter().any(in_run)
}

/// The value, wrapping as Go's does, and the number of digits. In any script, a digit is worth its
/// distance from the ASCII zero.
fn leading_number(text: &str, continues: bool) -> (i64, usize) {
    let digits = text.chars().take_while(is_digit);
    digits.fold((continues.into(), 0), |(value, count), digit| {
        (value.wrapping_mul(10).wrapping_add((u32::from(digit) - u32::from('0')).into()), count + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Node;

    #[test]
    fn plainly_sorted_keys_are_in_the_order_of_both_go_yaml_and_json() {
        let parts = ["", "a", "b", "Z", "0", "1", "10", "9", "_", "-", "é"];
        let keys = Vec::from_iter(parts.iter().flat_map(|a| parts.map(|b| format!("{a}{b}"))));
        let mut plain_pairs = 0;
        for left in &keys {
            for right in &keys {
                let entries = [left, right].map(|key| Entry::new(key.as_str(), Node::null()));
                if is_plainly_sorted(&entries) {
                    plain_pairs += 1;
                    assert!(left < right, "{left:?} and {right:?}");
                    assert!(precedes(left, right, Dialect::V2), "{left:?} and {right:?}");
                }
            }
        }
        assert!(plain_pairs > 100);
    }
}
