//! Sync windows.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::error::{Result, refuse};
use super::shape::{list, text};

const AREAS: [&str; 13] = [
    "Africa",
    "America",
    "Antarctica",
    "Arctic",
    "Asia",
    "Atlantic",
    "Australia",
    "Canada",
    "Etc",
    "Europe",
    "Indian",
    "Pacific",
    "US",
];
const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
const DAYS: &str = "sun mon tue wed thu fri sat";
/// The lowest and highest value of each cron field, and the names that count up from the lowest.
const FIELDS: [(usize, usize, &str); 5] =
    [(0, 59, ""), (0, 23, ""), (1, 31, ""), (1, 12, MONTHS), (0, 6, DAYS)];

/// An unknown zone becomes UTC. With no zone database here, any place in a real area is known.
pub fn settle_time_zone(window: &mut Value) {
    let zone = text(&window["timeZone"]);
    let placed = zone.split_once('/').is_some_and(|(area, _)| AREAS.contains(&area));
    if !placed && !["GMT", "CET", "EET", "WET", "EST", "MST", "HST"].contains(&zone) {
        window["timeZone"] = "UTC".into();
    }
}

pub fn check(windows: &[Value]) -> Result<()> {
    let mut seen = HashSet::new();
    for window in windows {
        let [kind, schedule, duration] = ["kind", "schedule", "duration"].map(|k| text(&window[k]));
        let mut identity = window.clone();
        identity["description"] = Value::Null;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(identity);
        if !seen.insert(hash) {
            refuse!(
                AlreadyExists,
                "sync window with kind '{kind}', schedule '{schedule}', and duration \
                 '{duration}' already exists (hash={hash}, duplicate detected)"
            );
        }
        if !["allow", "deny"].contains(&kind) {
            refuse!(Unknown, "kind '{kind}' mismatch: can only be allow or deny");
        }
        if let Some(problem) = schedule_problem(schedule) {
            refuse!(Unknown, "cannot parse schedule '{schedule}': {problem}");
        }
        if let Some(problem) = duration_problem(duration) {
            refuse!(Unknown, "cannot parse duration '{duration}': time: {problem} {duration:?}");
        }
        if ["applications", "clusters", "namespaces"].iter().all(|k| list(&window[k]).is_empty()) {
            refuse!(
                OutOfRange,
                "window '{kind}':'{schedule}':'{duration}' requires one of application, cluster \
                 or namespace"
            );
        }
    }
    Ok(())
}

fn schedule_problem(schedule: &str) -> Option<String> {
    if schedule.starts_with('@') {
        return Some(format!("parser does not accept descriptors: {schedule}"));
    }
    let fields: Vec<_> = schedule.split_whitespace().collect();
    if fields.len() != FIELDS.len() {
        return Some(format!("expected exactly 5 fields, found {}", fields.len()));
    }
    fields.iter().zip(FIELDS).find_map(|(field, bounds)| {
        let bad = field.split(',').find(|range| !is_range(range, bounds))?;
        Some(format!("invalid range: {bad}"))
    })
}

fn is_range(range: &str, (low, high, names): (usize, usize, &str)) -> bool {
    let value = |word: &str| {
        let named = names.split_whitespace().position(|name| name.eq_ignore_ascii_case(word));
        named.map(|n| low + n).or(word.parse().ok()).filter(|n| (low..=high).contains(n))
    };
    let (span, step) = range.split_once('/').unwrap_or((range, "1"));
    let (from, to) = span.split_once('-').unwrap_or((span, span));
    let ordered = value(from).zip(value(to)).is_some_and(|(from, to)| from <= to);
    (ordered || span == "*" || span == "?") && step.parse::<usize>().is_ok_and(|step| step > 0)
}

fn duration_problem(duration: &str) -> Option<String> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = duration.strip_prefix(['+', '-']).unwrap_or(duration);
    if rest == "0" {
        return None;
    }
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        match unit {
            _ if number.parse::<f64>().is_err() => return Some("invalid duration".to_owned()),
            "ns" | "us" | "µs" | "μs" | "ms" | "s" | "m" | "h" if tail.is_empty() => return None,
            "ns" | "us" | "µs" | "μs" | "ms" | "s" | "m" | "h" => rest = tail,
            "" => return Some("missing unit in duration".to_owned()),
            _ => return Some(format!("unknown unit {unit:?} in duration")),
        }
    }
}
