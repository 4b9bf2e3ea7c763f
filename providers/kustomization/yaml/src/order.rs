//! The order in which go-yaml writes keys: other characters before letters, and numbers by value.

use std::borrow::Borrow;

use crate::{Dialect, Entry};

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

fn precedes(a: &str, b: &str, dialect: Dialect) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let shared = a.floor_char_boundary(shared);
    let (Some((prefix, a)), Some(b)) = (a.split_at_checked(shared), b.get(shared..)) else {
        return false;
    };
    let (Some(x), Some(y)) = (a.chars().next(), b.chars().next()) else {
        return a.len() < b.len();
    };
    let mut digits_before = prefix.bytes().rev().take_while(u8::is_ascii_digit);
    match (is_letter(x), is_letter(y)) {
        (true, true) => x < y,
        (false, false) => {
            // Zeros count when they continue a number.
            let continues = (x == '0' || y == '0') && digits_before.any(|digit| digit != b'0');
            (leading_number(a, continues), x) < (leading_number(b, continues), y)
        }
        (letter, _) => letter == (dialect == Dialect::V3 && digits_before.next().is_some()),
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !c.is_numeric()
}

/// The value, wrapping as Go's does, and the number of digits.
fn leading_number(text: &str, continues: bool) -> (i64, usize) {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold((continues.into(), 0), |(value, count), digit| {
        (value.wrapping_mul(10).wrapping_add((digit - b'0').into()), count + 1)
    })
}
