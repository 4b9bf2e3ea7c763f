//! What a plain scalar looks like to each go-yaml version.

use std::borrow::Cow;

use crate::timestamp::Timestamp;
use crate::{Dialect, Tag, number};

/// The meaning of text that is not a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Look {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Time(Timestamp),
}

impl Look {
    pub fn tag(self) -> Tag {
        match self {
            Self::Null => Tag::Null,
            Self::Bool(_) => Tag::Bool,
            Self::Int(_) => Tag::Int,
            Self::Float(_) => Tag::Float,
            Self::Time(_) => Tag::Timestamp,
        }
    }
}

/// The tag that v3 gives plain text.
#[inline]
pub(crate) fn tag_of(text: &str) -> Tag {
    look(text, Dialect::V3).map_or(Tag::Str, Look::tag)
}

/// None for a string.
#[inline]
pub(crate) fn look(text: &str, dialect: Dialect) -> Option<Look> {
    match text.as_bytes().first() {
        None => Some(Look::Null),
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => numeric(text, dialect),
        Some(_) if text.len() > 5 => None,
        Some(_) => word(text, dialect),
    }
}

fn word(text: &str, dialect: Dialect) -> Option<Look> {
    match text {
        "~" | "null" | "Null" | "NULL" => Some(Look::Null),
        "true" | "True" | "TRUE" => Some(Look::Bool(true)),
        "false" | "False" | "FALSE" => Some(Look::Bool(false)),
        _ if dialect == Dialect::V3 => None,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(Look::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(Look::Bool(false)),
        _ => None,
    }
}

fn numeric(text: &str, dialect: Dialect) -> Option<Look> {
    if matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(Look::Float(f64::NAN));
    }
    if matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF") {
        let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
        return Some(Look::Float(sign * f64::INFINITY));
    }
    if let Some(time) = Timestamp::parse(text) {
        return Some(Look::Time(time));
    }
    let bare = if text.contains('_') { text.replace('_', "").into() } else { Cow::from(text) };
    if text.starts_with('.') {
        // Here alone, an underscore must stand between two digits.
        let digit = |c: char| c.is_ascii_digit();
        let mut pairs = text.split('_').zip(text.split('_').skip(1));
        let spaced = pairs.all(|(left, right)| left.ends_with(digit) && right.starts_with(digit));
        return number::float(&bare).filter(|_| spaced).map(Look::Float);
    }
    let integer = number::integer(&bare).or_else(|| {
        // go-yaml also takes a sign after these prefixes.
        let (digits, radix) = match bare.split_at_checked(2)? {
            ("0b", digits) => (digits, 2),
            ("0o", digits) if dialect == Dialect::V3 => (digits, 8),
            _ => return None,
        };
        i64::from_str_radix(digits, radix).ok().map(i128::from)
    });
    integer.map(Look::Int).or_else(|| number::float(&bare).map(Look::Float))
}

/// Whether either version quotes the string because YAML 1.1 would read it as something else.
#[inline]
pub(crate) fn needs_quotes(text: &str, dialect: Dialect) -> bool {
    match text.as_bytes().first() {
        Some(b'0'..=b'9' | b'+' | b'-') => numeric(text, dialect).is_some() || is_base60(text),
        _ => look(text, Dialect::V2).is_some(),
    }
}

/// As in `1:30` or `-1:02:03.5`.
fn is_base60(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    first.starts_with(|c: char| c.is_ascii_digit())
        && digits(first)
        && digits(fraction)
        && rest.split(':').all(sixtieth)
}
