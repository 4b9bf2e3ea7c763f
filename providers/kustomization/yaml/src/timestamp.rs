//! The dates and times that go-yaml recognises.

use std::ops::RangeInclusive;

/// A valid date and time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Timestamp {
    year: u16,
    month: u8,
    day: u8,
    hour: u8,
    minute: u8,
    second: u8,
    nanos: u32,
    offset_minutes: i16,
}

impl Timestamp {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = Digits(text);
        let year = rest.number(4..=4, 0..=9999)?;
        let month = rest.after('-')?.number(1..=2, 1..=12)?;
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + u16::from(leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        let day = rest.after('-')?.number(1..=2, 1..=days)?;
        let mut time = Self { year, month: month as u8, day: day as u8, ..Self::default() };
        if rest.0.is_empty() {
            return Some(time);
        }
        let zoned = rest.0.strip_prefix(['T', 't']);
        rest.0 = zoned.or_else(|| Some(rest.0.strip_prefix(' ')?.trim_start_matches(' ')))?;
        time.hour = rest.number(1..=2, 0..=23)? as u8;
        time.minute = rest.after(':')?.number(1..=2, 0..=59)? as u8;
        time.second = rest.after(':')?.number(1..=2, 0..=59)? as u8;
        if let Some(fraction) = rest.0.strip_prefix(['.', ',']) {
            rest.0 = fraction;
            let digits = rest.take(1..=usize::MAX)?;
            time.nanos = format!("{digits:0<9.9}").parse().ok()?;
        }
        if zoned.is_some() && rest.after('Z').is_none() {
            let sign = if rest.after('-').is_some() { -1 } else { rest.after('+').map(|_| 1)? };
            let hours = rest.number(2..=2, 0..=24)?;
            let minutes = rest.after(':')?.number(2..=2, 0..=60)?;
            time.offset_minutes = sign * (hours * 60 + minutes) as i16;
        }
        rest.0.is_empty().then_some(time)
    }

    /// As Go writes it in JSON, which has no place for an offset of a day or more.
    pub fn rfc3339(self) -> Option<String> {
        let Self { year, month, day, hour, minute, second, nanos, offset_minutes } = self;
        let fraction = format!(".{nanos:09}");
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        let sign = if offset_minutes < 0 { '-' } else { '+' };
        let zone = match offset_minutes.abs() {
            0 => "Z".to_owned(),
            1440.. => return None,
            minutes => format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        };
        Some(format!(
            "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}"
        ))
    }
}

/// The text that is still to be read.
struct Digits<'a>(&'a str);

impl<'a> Digits<'a> {
    fn after(&mut self, separator: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(separator)?;
        Some(self)
    }

    fn take(&mut self, width: RangeInclusive<usize>) -> Option<&'a str> {
        let count = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at_checked(count).filter(|_| width.contains(&count))?;
        self.0 = rest;
        Some(digits)
    }

    fn number(&mut self, width: RangeInclusive<usize>, range: RangeInclusive<u16>) -> Option<u16> {
        self.take(width)?.parse().ok().filter(|number| range.contains(number))
    }
}
