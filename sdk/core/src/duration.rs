//! Durations as Terraform users write them: `90s`, `1h30m`, `1.5h`.

use std::time::Duration;

use crate::{Attribute, Error, Result, Type, Value};

const SECOND: u128 = 1_000_000_000;
const UNITS: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
];

/// Reads a duration in Go's syntax, up to Go's limit of about 292 years. A negative one is refused.
pub fn parse(text: &str) -> Result<Duration> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let Some(nanos) = nanoseconds(magnitude).and_then(|nanos| i64::try_from(nanos).ok()) else {
        return Err(Error::new(format!("{text:?} is not a duration")).hint(
            "Write numbers with the units h, m, s or ms, such as \"90s\" or \"1h30m\". \
             There is no unit for days: write \"24h\".",
        ));
    };
    if text.starts_with('-') && nanos > 0 {
        return Err(Error::new(format!("{text:?} is negative")).hint("Remove the minus sign."));
    }
    Ok(Duration::from_nanos(nanos.unsigned_abs()))
}

/// For `#[tf(check = ...)]`: the text is a duration.
pub fn check(text: &str) -> Result<()> {
    parse(text).map(drop)
}

/// For `#[tf(canonical = ...)]`: makes `60s` and `1m` one value.
pub fn canonical(text: &str) -> Option<u64> {
    parse(text).ok()?.as_nanos().try_into().ok()
}

/// Writes a duration to the millisecond, in the syntax that [`parse`] reads.
pub fn format(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let millis = u64::from(duration.subsec_millis());
    let parts =
        [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (seconds % 60, "s"), (millis, "ms")];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let text: String = parts.map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0s".to_owned() } else { text }
}

/// Text such as `"1h30m"`. Two spellings of one duration are one value.
impl Attribute for Duration {
    type Plain = Self;
    const BLANK_IS_NULL: bool = true;
    const MEANING: Option<fn(&Value) -> Value> =
        Some(|value| value.as_str().and_then(canonical).encode());

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self> {
        parse(&String::decode(value)?)
    }

    fn encode(&self) -> Value {
        if self.subsec_nanos().is_multiple_of(1_000_000) {
            Value::String(format(*self))
        } else {
            Value::String(format!("{}ns", self.as_nanos()))
        }
    }
}

fn nanoseconds(mut text: &str) -> Option<u128> {
    if text == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0u128;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction = &fraction[..fraction.len().min(18)];
        let digits: u128 = [whole, fraction].concat().parse().ok()?;
        total =
            total.checked_add(digits.checked_mul(*scale)? / 10u128.pow(fraction.len() as u32))?;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_syntax() {
        let cases = [("0", 0), ("-0s", 0), ("+90s", 90_000), ("1h30m", 5_400_000), (".5s", 500)];
        for (text, millis) in cases.into_iter().chain([("1.5h", 5_400_000), ("2000µs", 2)]) {
            assert_eq!(parse(text).unwrap(), Duration::from_millis(millis), "{text}");
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", "5", "1d", "s", ".s", "1 h", "-1s", "1h5", "1.2.3s", "3000000h", "--1s"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn reads_what_it_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let duration = Duration::from_millis(random.u64(..1 << 40) >> random.u32(..40));
            assert_eq!(parse(&format(duration)).unwrap(), duration);
        }
    }
}
