//! Keeps a chart's values out of helm's errors, which quote what they cannot parse or validate.

use std::cmp::Reverse;

use interlock_goyaml::{Body, Node};

use crate::external::HIDDEN;

/// A shorter value is hidden only where it is quoted, since it may be a part of any word.
const SHORTEST_UNQUOTED: usize = 6;

/// `complaint` without the scalars of `documents`, or any quoted part of one.
pub(super) fn without_values(complaint: &str, documents: &[Node], chart: &str) -> String {
    let mut values = Vec::new();
    for document in documents {
        collect(document, &mut values);
    }
    // The paths of the templates start with it.
    values.retain(|value| *value != chart);
    values.sort_by_key(|value| Reverse(value.len()));

    let mut shown = complaint.to_owned();
    for value in values.iter().filter(|value| value.len() >= SHORTEST_UNQUOTED) {
        shown = shown.replace(value, HIDDEN);
    }
    for quote in ["'", "\"", "`"] {
        let mut parts: Vec<&str> = shown.split(quote).collect();
        let last = parts.len() - 1;
        for part in parts.iter_mut().take(last).skip(1) {
            // Go's YAML library cuts a long value short, and `%q` escapes it.
            let text = part.trim_end_matches("...").split('\\').next().unwrap_or_default();
            if text.contains(char::is_alphanumeric) && values.iter().any(|v| v.contains(text)) {
                *part = HIDDEN;
            }
        }
        shown = parts.join(quote);
    }
    shown
}

fn collect<'a>(node: &'a Node, values: &mut Vec<&'a str>) {
    match &node.body {
        Body::Scalar(_) => values.push(node.value().trim()),
        Body::Seq(items) => items.iter().for_each(|item| collect(item, values)),
        Body::Map(entries) => entries.iter().for_each(|entry| collect(&entry.value, values)),
    }
}
