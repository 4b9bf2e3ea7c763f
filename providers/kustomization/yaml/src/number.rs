//! Numbers as Go reads and prints them.

/// A float as Go's `%v` prints it: the shortest digits, with an exponent below 1e-4 and from 1e6.
pub fn format_float(value: f64) -> String {
    if value.is_nan() {
        return "NaN".to_owned();
    }
    if value.is_infinite() {
        return if value > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    lay_out(&shortest(value), -4..6, 2)
}

/// The same for a 32-bit float, which must be finite.
pub(crate) fn format_float32(value: f32) -> String {
    lay_out(&format!("{value:e}"), -4..6, 2)
}

/// A finite float as `encoding/json` prints it.
pub(crate) fn json_float(value: f64) -> String {
    lay_out(&shortest(value), -6..21, 1)
}

/// The fewest digits that read back as the value, in scientific notation.
fn shortest(value: f64) -> String {
    let text = format!("{value:e}");
    // Between two equally near candidates Go takes the even one, as Rust does only when it is
    // given a precision.
    let digits = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    if digits < 16 {
        return text;
    }
    let even = format!("{value:.*e}", digits - 1);
    if even.parse() == Ok(value) { even } else { text }
}

/// Writes the number out in full if its exponent is in `positional`.
fn lay_out(scientific: &str, positional: std::ops::Range<i32>, exponent_width: usize) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let places = exponent.unsigned_abs() as usize;
    if !positional.contains(&exponent) {
        let sign = if exponent < 0 { '-' } else { '+' };
        return format!("{mantissa}e{sign}{places:0exponent_width$}");
    }
    let sign = if mantissa.starts_with('-') { "-" } else { "" };
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    match digits.split_at_checked(places + 1) {
        _ if exponent < 0 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        Some((whole, fraction)) if !fraction.is_empty() => format!("{sign}{whole}.{fraction}"),
        _ => format!("{sign}{digits:0<0$}", places + 1),
    }
}

/// The value of at most eight hexadecimal digits.
pub(crate) fn hexadecimal(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))
}

/// An integer in Go's syntax that fits `i64` or, without a sign, `u64`.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, prefix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'o' | b'O', ..] => (8, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let digits = unsigned.get(prefix..).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// A finite decimal float.
pub(crate) fn float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}
