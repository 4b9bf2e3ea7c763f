//! The declared fields that may have drifted, found without asking the server.
//!
//! Whoever changes or removes a field takes it from our field manager. A field that differs from
//! the manifest and is still ours was therefore respelled by the server or a webhook, as `0.5` is
//! to `500m`.

use serde_json::{Map, Value};

use crate::patch::same;
use crate::resources::drift::NEVER_DRIFT;
use crate::resources::field_path::{self, Step};
use crate::resources::gaps::is_zero;
use crate::resources::{annotation, ownership};

/// What a write puts on the object in place of anything that the manifest says.
pub fn bookkeeping() -> impl Iterator<Item = String> {
    annotation::KEYS.into_iter().map(|key| format!("metadata.annotations.{key}"))
}

/// The paths of the fields of `declared` that `live` may lack.
pub fn find(declared: &Value, live: &Value, mut ignored: Vec<String>) -> Vec<String> {
    ignored.extend(NEVER_DRIFT.map(str::to_owned).into_iter().chain(bookkeeping()));
    let mut search = Search { ignored, path: Vec::new(), found: Vec::new() };
    search.compare(declared, live, ownership::our_fields(live));
    search.found
}

struct Search<'a> {
    ignored: Vec<String>,
    path: Vec<Step<'a>>,
    found: Vec<String>,
}

impl<'a> Search<'a> {
    /// `owned` is the part of our managed fields at this place, or null.
    fn compare(&mut self, declared: &'a Value, live: &'a Value, owned: &Value) {
        let is_absent = declared.is_null() || (live.is_null() && is_zero(declared));
        if is_absent || same(declared, live) || field_path::is_ignored(&self.path, &self.ignored) {
            return;
        }
        match (declared, live) {
            (Value::Object(fields), Value::Object(_) | Value::Null) => {
                for (key, declared) in fields {
                    self.descend(
                        Step::Field(key),
                        declared,
                        &live[key],
                        &owned[format!("f:{key}")],
                    );
                }
            }
            (Value::Array(declared), Value::Array(live)) => match owned.as_object() {
                Some(whole) if whole.is_empty() => {}
                Some(entries) => self.compare_keyed(declared, live, entries),
                None if declared.len() == live.len() => {
                    for ((label, declared), live) in
                        field_path::labels(declared).into_iter().zip(declared).zip(live)
                    {
                        self.descend(Step::Item { label, live }, declared, live, &Value::Null);
                    }
                }
                None => self.note(),
            },
            _ if owned.is_object() && !live.is_null() => {}
            _ => self.note(),
        }
    }

    /// A list whose entries have owners of their own.
    fn compare_keyed(
        &mut self,
        declared: &'a [Value],
        live: &'a [Value],
        owned: &Map<String, Value>,
    ) {
        let keyed = owned.iter().filter_map(|(name, below)| {
            let keys: Map<String, Value> = serde_json::from_str(name.strip_prefix("k:")?).ok()?;
            let entry =
                live.iter().find(|entry| keys.iter().all(|(key, value)| entry[key] == *value))?;
            Some((keys, entry, below))
        });
        let keyed: Vec<_> = keyed.collect();
        for (label, declared) in field_path::labels(declared).into_iter().zip(declared) {
            // The server fills in some keys, such as a port's protocol.
            let fits = |(key, value): (&String, &Value)| {
                declared[key].is_null() || same(&declared[key], value)
            };
            match keyed.iter().find(|(keys, ..)| keys.iter().all(fits)) {
                Some(&(_, live, below)) => {
                    self.descend(Step::Item { label, live }, declared, live, below)
                }
                None if live.contains(declared) => {}
                None => {
                    let live = &Value::Null;
                    self.descend(Step::Item { label, live }, declared, live, live);
                }
            }
        }
    }

    fn descend(&mut self, step: Step<'a>, declared: &'a Value, live: &'a Value, owned: &Value) {
        self.path.push(step);
        self.compare(declared, live, owned);
        self.path.pop();
    }

    fn note(&mut self) {
        self.found.push(field_path::spell(&self.path));
    }
}
