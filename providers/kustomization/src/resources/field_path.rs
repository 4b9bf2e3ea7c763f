//! Places in an object, written as in `spec.containers[web].image`.
//!
//! A list item goes by its `name` if all items of the list have different ones, or else by its
//! position. A key is written as it is, dots and all.

use std::collections::{HashMap, HashSet};

use interlock::{Error, Result};
use serde_json::Value;

#[derive(Clone)]
pub enum Step<'a> {
    Field(&'a str),
    Item { label: String, live: &'a Value },
}

#[expect(clippy::ptr_arg, reason = "a check takes the attribute's own type")]
pub fn check(patterns: &Vec<String>) -> Result<()> {
    let is_odd = |pattern: &&String| {
        pattern.is_empty()
            || pattern.starts_with(['.', '/', '[', '$'])
            || pattern.matches('[').count() != pattern.matches(']').count()
    };
    match patterns.iter().find(is_odd) {
        Some(odd) => Err(Error::new(format!("{odd:?} is not a field path")).hint(
            "Write it like spec.replicas, spec.containers[web].image or webhooks[*].clientConfig.",
        )),
        None => Ok(()),
    }
}

pub fn spell(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Field(key) => format!(".{key}"),
        Step::Item { label, .. } => format!("[{label}]"),
    });
    steps.collect::<String>().split_off(usize::from(!path.is_empty()))
}

/// Whether the field at `path` is, or is inside, one that a pattern names.
pub fn is_ignored(path: &[Step], patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| {
        let mut rest = pattern.as_str();
        for step in path {
            let after = match step {
                Step::Field(key) => rest.strip_prefix(key),
                Step::Item { label, .. } => rest.strip_prefix("[*]").or_else(|| {
                    rest.strip_prefix('[')?.strip_prefix(label.as_str())?.strip_prefix(']')
                }),
            };
            rest = match after {
                Some("") => return true,
                Some(after) if after.starts_with('[') => after,
                Some(after) if after.starts_with('.') => &after[1..],
                _ => return false,
            };
        }
        false
    })
}

/// How each item of the list is written in a path.
pub fn labels(items: &[Value]) -> Vec<String> {
    let names: Option<Vec<_>> =
        items.iter().map(|item| item["name"].as_str().map(str::to_owned)).collect();
    let are_distinct =
        |names: &Vec<String>| names.iter().collect::<HashSet<_>>().len() == names.len();
    names
        .filter(are_distinct)
        .unwrap_or_else(|| (0..items.len()).map(|index| index.to_string()).collect())
}

/// The items of `list`, by label.
pub fn items(list: &Value) -> HashMap<String, &Value> {
    let items = list.as_array().map_or(&[][..], Vec::as_slice);
    labels(items).into_iter().zip(items).collect()
}

/// Gives each ignored field of `wanted` its live value, unless its declared value has changed.
pub fn keep_live(wanted: &mut Value, original: Option<&Value>, live: &Value, patterns: &[String]) {
    if !patterns.is_empty() {
        let declared = wanted.clone();
        keep_below(wanted, original.unwrap_or(&declared), live, patterns, &mut Vec::new());
    }
}

fn keep_below<'a>(
    wanted: &mut Value,
    original: &Value,
    live: &'a Value,
    patterns: &[String],
    path: &mut Vec<Step<'a>>,
) {
    if wanted == original && !wanted.is_object() && is_ignored(path, patterns) {
        return wanted.clone_from(live);
    }
    let mut descend = |step, wanted: &mut Value, original: Option<&Value>, live| {
        path.push(step);
        keep_below(wanted, original.unwrap_or(&Value::Null), live, patterns, path);
        path.pop();
    };
    match (wanted, live) {
        (Value::Object(fields), Value::Object(live)) => {
            for (key, wanted) in fields {
                if let Some((key, live)) = live.get_key_value(key) {
                    descend(Step::Field(key), wanted, original.get(key), live);
                }
            }
        }
        (Value::Array(wanted), _) => {
            let originals = items(original);
            let lives = items(live);
            for (label, wanted) in labels(wanted).into_iter().zip(wanted) {
                if let Some(&live) = lives.get(&label) {
                    let original = originals.get(&label).copied();
                    descend(Step::Item { label, live }, wanted, original, live);
                }
            }
        }
        _ => {}
    }
}
