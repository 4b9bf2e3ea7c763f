//! How an object is shown in a plan, and kept in state.

use aws_lc_rs::digest::{SHA256, digest};
use icu_normalizer::ComposingNormalizerBorrowed;
use interlock::redaction::Redacted;
use interlock::text::hex;
use serde_json::Value;

use super::survey::{Member, Record};
use crate::id::ObjectId;
use crate::resources::{kinds, redaction};

/// A longer object is summed up.
const LONGEST_SHOWN: usize = 16_000;
/// Heads the drifted fields. Their live values are not shown, since they may be anybody's secrets.
const DRIFT: &str = "(changed in the cluster)";
const UNRECORDED: &str = "(the cluster has no record of its manifest)";

/// The manifest `text`. `prior` is a Secret as it was shown and applied last.
pub fn of(id: &ObjectId, text: &str, prior: Option<Redacted<'_>>) -> String {
    let view = if kinds::is_secret(id) {
        redaction::redact(text, prior).unwrap_or_else(|| text.to_owned())
    } else if kinds::is_definition(id) || text.len() > LONGEST_SHOWN {
        summary(id, text)
    } else {
        text.to_owned()
    };
    // The CLIs store all text in this form, and another would be a change in every plan.
    let normalizer = ComposingNormalizerBorrowed::new_nfc();
    if normalizer.is_normalized(&view) { view } else { normalizer.normalize(&view).into_owned() }
}

/// What a refresh stores for `member`, which the state showed as `prior`.
pub fn of_member(member: &Member, prior: Option<&String>) -> String {
    let Record::Applied(text) = &member.record else {
        return prior.map_or(UNRECORDED, String::as_str).to_owned();
    };
    let view = of(&member.id, text, prior.map(|shown| Redacted { shown, full: text }));
    if member.drift.is_empty() {
        return view;
    }
    match serde_json::from_str(&view) {
        Ok(Value::Object(mut fields)) => {
            fields.insert(DRIFT.to_owned(), member.drift.clone().into());
            Value::Object(fields).to_string()
        }
        _ => format!("{view} {DRIFT} {}", member.drift.join(", ")),
    }
}

fn summary(id: &ObjectId, text: &str) -> String {
    let hash = hex(&digest(&SHA256, text.as_bytes()).as_ref()[..6]);
    let size = format!("{} kB, sha256 {hash}", text.len().div_ceil(1000));
    if !kinds::is_definition(id) {
        return size;
    }
    let definition: Value = serde_json::from_str(text).unwrap_or_default();
    let versions = definition["spec"]["versions"].as_array().into_iter().flatten();
    let names: Vec<_> = versions.filter_map(|version| version["name"].as_str()).collect();
    format!("defines {}; {size}", names.join(", "))
}
