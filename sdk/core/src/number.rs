//! Numbers that survive a round trip digit for digit.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A number of any size and precision.
///
/// Equal numbers compare equal however they were written. The ordering is total
/// but not numeric: it exists so that sets can be sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(pub(crate) Repr);

/// Each number has exactly one representation: the first variant that holds it exactly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Repr {
    Int(i64),
    /// The bits of an infinity, or of a fraction that an `f64` holds exactly.
    Float(u64),
    Text(String),
}

/// The most decimal places that an `f64` can have.
const F64_PLACES: usize = 1074;
/// Longer runs of zeros are written as an exponent, so `1e999999999` stays small.
const MAX_PADDING: i64 = 64;

impl Number {
    /// The number, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Int(int) => Some(int),
            _ => None,
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Int(int) => *int as f64,
            Repr::Float(bits) => f64::from_bits(*bits),
            Repr::Text(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    /// The exact value of `float`. NaN has none.
    pub fn from_f64(float: f64) -> Option<Self> {
        if float.is_infinite() || (float.is_finite() && float.fract() != 0.0) {
            return Some(Self(Repr::Float(float.to_bits())));
        }
        format!("{float:.0}").parse().ok()
    }
}

impl From<i64> for Number {
    fn from(int: i64) -> Self {
        Self(Repr::Int(int))
    }
}

impl From<u64> for Number {
    fn from(int: u64) -> Self {
        Self(i64::try_from(int).map_or_else(|_| Repr::Text(int.to_string()), Repr::Int))
    }
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(int) = text.parse() {
            return Ok(Self(Repr::Int(int)));
        }
        let text = normalize(text).ok_or_else(|| Error::new("expected a decimal number"))?;
        if let Ok(int) = text.parse() {
            return Ok(Self(Repr::Int(int)));
        }
        Ok(Self(match text.parse::<f64>() {
            Ok(float) if float.fract() != 0.0 && exact_text(float).as_ref() == Some(&text) => {
                Repr::Float(float.to_bits())
            }
            _ => Repr::Text(text),
        }))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Int(int) => int.fmt(f),
            Repr::Text(text) => f.write_str(text),
            Repr::Float(bits) => {
                let float = f64::from_bits(*bits);
                f.write_str(&exact_text(float).unwrap_or_else(|| float.to_string()))
            }
        }
    }
}

fn exact_text(float: f64) -> Option<String> {
    normalize(&format!("{float:.F64_PLACES$}"))
}

/// The one spelling of a decimal number, or `None` if `text` is not one.
fn normalize(text: &str) -> Option<String> {
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let trimmed = all.trim_end_matches('0');
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64
        + (all.len() - trimmed.len()) as i64;
    let digits = trimmed.trim_start_matches('0');
    let point = digits.len() as i64 + exponent;
    Some(if digits.is_empty() {
        "0".to_owned()
    } else if exponent > MAX_PADDING || point < -MAX_PADDING {
        format!("{sign}{digits}e{exponent}")
    } else if exponent >= 0 {
        format!("{sign}{digits}{}", "0".repeat(exponent as usize))
    } else if point > 0 {
        let (whole, fraction) = digits.split_at(point as usize);
        format!("{sign}{whole}.{fraction}")
    } else {
        format!("{sign}0.{}{digits}", "0".repeat(-point as usize))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        for (a, b) in [("1e3", "1000"), ("-0.0", "0"), ("0.10", "1e-1"), ("15E-1", "+1.5")] {
            assert_eq!(number(a), number(b), "{a} and {b}");
        }
        assert_eq!(Number::from_f64(1.5), Some(number("1.5")));
        assert_eq!(Number::from_f64(2f64.powi(63)), Some(Number::from(1u64 << 63)));
    }

    #[test]
    fn digits_beyond_f64_are_kept() {
        for text in ["0.1", "9223372036854775809", "-3.141592653589793238462643383279", "1e999999"]
        {
            assert_eq!(number(text).to_string(), text);
        }
        assert_ne!(Number::from_f64(0.1), Some(number("0.1")));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", ".", "1e", "0x10", "NaN", "1.2.3", "--1", "1e99999999999", "１"] {
            assert!(text.parse::<Number>().is_err(), "{text}");
        }
        assert_eq!(Number::from_f64(f64::NAN), None);
    }
}
