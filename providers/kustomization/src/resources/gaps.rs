//! Edits of a manifest that an update accepts and does not make.
//!
//! The server keeps some fields on update, and server-side apply keeps those that another manager
//! shares. Such a field may also be a default that is right as it is, which only the dry run of a
//! new object can tell.

use std::collections::HashSet;

use serde_json::Value;

use super::field_path::{self, Step};
use crate::patch::same;

/// The fields by which Kubernetes' lists identify their entries, the most telling first.
const ENTRY_KEYS: [&str; 7] =
    ["name", "mountPath", "devicePath", "containerPort", "port", "type", "ip"];

/// One object in each of its forms, or one place in all of them.
#[derive(Clone, Copy)]
pub struct Forms<'a> {
    /// The manifest that was applied last.
    pub original: &'a Value,
    /// The new manifest.
    pub wanted: &'a Value,
    /// The object before the update.
    pub live: &'a Value,
    /// The object after the update.
    pub updated: &'a Value,
    /// A new object made from the new manifest, or null.
    pub fresh: &'a Value,
}

/// A field that the manifest edits and that the update leaves as it was.
pub struct Gap<'a> {
    /// The field's place, as users write it.
    pub path: String,
    /// Its value after the update.
    pub updated: &'a Value,
    /// Its value in a new object.
    pub fresh: &'a Value,
    /// If the manifest removes it: the JSON pointer of what to delete from the updated object.
    pub removal: Option<String>,
}

/// The gaps outside the `ignored` fields, in the order of the manifest's keys.
pub fn find<'a>(forms: Forms<'a>, ignored: &[String]) -> Vec<Gap<'a>> {
    let mut search = Search { ignored, path: Vec::new(), pointer: String::new(), gaps: Vec::new() };
    search.compare(forms, None);
    search.gaps
}

/// `updated` without the fields that the manifest removes.
pub fn close(updated: &Value, gaps: &[Gap]) -> Value {
    // Entries are marked first and dropped at the end, so that the pointers stay true meanwhile.
    let mut closed = updated.clone();
    let pointers: Vec<&str> = gaps.iter().filter_map(|gap| gap.removal.as_deref()).collect();
    for pointer in &pointers {
        if let Some(place) = closed.pointer_mut(pointer) {
            *place = Value::Null;
        }
    }
    let mut parents: Vec<_> =
        pointers.iter().filter_map(|pointer| pointer.rsplit_once('/')).collect();
    parents.sort_unstable_by_key(|(parent, _)| std::cmp::Reverse(parent.len()));
    for (parent, key) in parents {
        match closed.pointer_mut(parent) {
            Some(Value::Array(entries)) => entries.retain(|entry| !entry.is_null()),
            Some(Value::Object(fields)) => {
                fields.remove(&key.replace("~1", "/").replace("~0", "~"));
            }
            _ => {}
        }
    }
    closed
}

struct Search<'a, 'b> {
    ignored: &'b [String],
    path: Vec<Step<'a>>,
    pointer: String,
    gaps: Vec<Gap<'a>>,
}

impl<'a> Search<'a, '_> {
    /// `removal` is the pointer of an enclosing field that the manifest removes whole.
    fn compare(&mut self, forms: Forms<'a>, removal: Option<&str>) {
        let Forms { original, wanted, live, updated, .. } = forms;
        if same(original, wanted) || field_path::is_ignored(&self.path, self.ignored) {
            return;
        }
        let is_removed = wanted.is_null();
        let own_pointer = self.pointer.clone();
        match if is_removed { original } else { wanted } {
            Value::Object(_) => {
                // Other writers have keys of their own in `data`, `labels` and the like.
                let is_shared =
                    matches!(self.path[..], [] | [_] | [Step::Field("metadata"), Step::Field(_)]);
                let whole = if is_removed && !is_shared { Some(&*own_pointer) } else { None };
                self.compare_fields(forms, removal.or(whole));
            }
            Value::Array(_) => self.compare_entries(forms, removal),
            _ if !same(updated, live) || same(updated, wanted) => {}
            _ if updated.is_null() && is_zero(wanted) => {}
            _ if is_removed => self.record(forms, Some(removal.unwrap_or(&own_pointer))),
            _ => self.record(forms, None),
        }
    }

    fn compare_fields(&mut self, forms: Forms<'a>, removal: Option<&str>) {
        let keys = |object: &'a Value| object.as_object().into_iter().flat_map(|all| all.keys());
        let removed = keys(forms.original).filter(|key| forms.wanted.get(key).is_none());
        for key in keys(forms.wanted).chain(removed) {
            let segment = key.replace('~', "~0").replace('/', "~1");
            self.descend(Step::Field(key), &segment, forms.map(|form| &form[key]), removal);
        }
    }

    fn compare_entries(&mut self, forms: Forms<'a>, removal: Option<&str>) {
        let lists = [forms.original, forms.wanted, forms.updated].map(entries);
        let [original, wanted, updated] = lists;
        let key = ENTRY_KEYS.into_iter().find(|key| lists.iter().all(|list| is_key(key, list)));
        let position = |list: &[Value], sought: &Value| match key {
            Some(key) => list.iter().position(|entry| entry[key] == sought[key]),
            None => list.iter().position(|entry| contains(entry, sought)),
        };
        let labels = field_path::labels(updated);
        let removed = original.iter().filter(|entry| match key {
            Some(_) => position(wanted, entry).is_none(),
            None => !wanted.contains(entry),
        });
        let edited = wanted.iter().filter(|entry| !original.contains(entry));
        for entry in removed.chain(edited) {
            let found = forms
                .map(|form| position(entries(form), entry).map_or(&Value::Null, |at| &form[at]));
            let Some(index) = position(updated, entry) else {
                if !found.wanted.is_null() && same(forms.updated, forms.live) {
                    self.record(found, None);
                }
                continue;
            };
            let step = Step::Item { label: labels[index].clone(), live: found.updated };
            if key.is_some() {
                self.descend(step, &index.to_string(), found, removal);
            } else if same(found.updated, found.live)
                && !wanted.iter().any(|kept| contains(found.updated, kept))
            {
                let found = Forms { original: entry, wanted: &Value::Null, ..found };
                self.descend(step, &index.to_string(), found, removal);
            }
        }
    }

    fn descend(&mut self, step: Step<'a>, segment: &str, forms: Forms<'a>, removal: Option<&str>) {
        let length = self.pointer.len();
        self.pointer.extend(["/", segment]);
        self.path.push(step);
        self.compare(forms, removal);
        self.path.pop();
        self.pointer.truncate(length);
    }

    fn record(&mut self, forms: Forms<'a>, removal: Option<&str>) {
        self.gaps.push(Gap {
            path: field_path::spell(&self.path),
            updated: forms.updated,
            fresh: forms.fresh,
            removal: removal.map(str::to_owned),
        });
    }
}

impl<'a> Forms<'a> {
    fn map(self, part: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self {
            original: part(self.original),
            wanted: part(self.wanted),
            live: part(self.live),
            updated: part(self.updated),
            fresh: part(self.fresh),
        }
    }
}

fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_key(name: &str, entries: &[Value]) -> bool {
    let mut seen = HashSet::new();
    entries.iter().all(|entry| !entry[name].is_null() && seen.insert(&entry[name]))
}

/// Whether `whole` has everything that `part` declares, whatever the server has added.
fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, part)| contains(&whole[name], part))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| contains(a, b))
        }
        (Value::Null, _) => is_zero(part),
        _ => same(whole, part),
    }
}

/// The server leaves these values out of what it stores.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The gaps of an update that changes nothing, and the object once they are closed.
    fn ignored_update(original: Value, wanted: Value, live: Value) -> (Vec<String>, Value) {
        let fresh = &Value::Null;
        let forms =
            Forms { original: &original, wanted: &wanted, live: &live, updated: &live, fresh };
        let gaps = find(forms, &["spec.excused".to_owned()]);
        (gaps.iter().map(|gap| gap.path.clone()).collect(), close(&live, &gaps))
    }

    #[test]
    fn what_the_manifest_removes_goes_and_what_others_added_stays() {
        let variable = |name| json!({"name": name, "value": "1"});
        let original = json!({
            "metadata": {"labels": {"a/b": "1"}, "finalizers": ["ours"]},
            "spec": {"env": [variable("A"), variable("B")], "probe": {"path": "/"}, "excused": 1},
        });
        let wanted = json!({"metadata": {}, "spec": {"env": [variable("B")]}});
        let live = json!({
            "metadata": {"labels": {"a/b": "1", "theirs": "2"}, "finalizers": ["theirs", "ours"]},
            "spec": {
                "env": [variable("C"), variable("A"), variable("B")],
                "probe": {"path": "/", "period": 10},
                "excused": 1,
            },
        });
        let (mut paths, closed) = ignored_update(original, wanted, live);
        paths.sort();
        let removed = [
            "metadata.finalizers[1]",
            "metadata.labels.a/b",
            "spec.env[A].name",
            "spec.env[A].value",
            "spec.probe.path",
        ];
        assert_eq!(paths, removed);
        let kept = json!({
            "metadata": {"labels": {"theirs": "2"}, "finalizers": ["theirs"]},
            "spec": {"env": [variable("C"), variable("B")], "excused": 1},
        });
        assert_eq!(closed, kept);
    }

    #[test]
    fn a_new_value_that_is_ignored_is_a_gap_with_nothing_to_remove() {
        let original = json!({"spec": {"size": 1, "list": ["a"]}});
        let wanted = json!({"spec": {"size": 2, "list": ["a", "b"]}});
        let (mut paths, closed) = ignored_update(original.clone(), wanted, original.clone());
        paths.sort();
        assert_eq!(paths, ["spec.list", "spec.size"]);
        assert_eq!(closed, original);
    }
}
