//! Rules for the members of a request that several kinds of object share.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::error::{Error, Result};
use super::site::{items, text};

pub fn invalid(detail: impl Into<String>) -> Error {
    Error::new(400, detail)
}

/// The specification allows no members but those that it lists.
pub fn check_members(body: &Value, known: &[&str]) -> Result<()> {
    let members = body.as_object().ok_or_else(|| invalid("An object is required."))?;
    match members.keys().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(invalid(format!("{name} is not a member of this request."))),
        None => Ok(()),
    }
}

pub fn check_length(member: &str, text: &str, length: RangeInclusive<usize>) -> Result<()> {
    if length.contains(&text.chars().count()) {
        return Ok(());
    }
    Err(invalid(format!("{member} must have {} to {} characters.", length.start(), length.end())))
}

/// Metadata merges by name, and an empty value removes its entry.
pub fn merge_metadata(object: &mut Value, body: &Value) {
    let mut metadata = items(&object["Metadata"]).to_vec();
    for entry in items(&body["Metadata"]) {
        metadata.retain(|old| !text(&old["Name"]).eq_ignore_ascii_case(text(&entry["Name"])));
        if !text(&entry["Value"]).is_empty() {
            metadata.push(entry.clone());
        }
    }
    object["Metadata"] = by_name(metadata);
}

/// The served order is not the request's, so that a client cannot come to rely on it.
pub fn by_name(mut entries: Vec<Value>) -> Value {
    entries.sort_by(|a, b| text(&a["Name"]).cmp(text(&b["Name"])));
    entries.into()
}
