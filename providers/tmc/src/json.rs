//! Reading replies in which anything may be absent, and editing them without losing what we do not model.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::meta::is_servers_key;

pub type Strings = BTreeMap<String, String>;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn strings(value: &Value) -> Strings {
    members(value).map(|(key, value)| (key.clone(), text(value))).collect()
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// The object at `path` below `value`, made if need be.
pub fn object_at<'a>(value: &'a mut Value, path: &[&str]) -> &'a mut Value {
    if !value.is_object() {
        *value = Map::new().into();
    }
    match path.split_first() {
        Some((name, rest)) => object_at(&mut value[*name], rest),
        None => value,
    }
}

pub fn remove(object: &mut Value, name: &str) {
    object.as_object_mut().map(|members| members.remove(name));
}

/// Makes in `live` the changes that lead from `before` to `after`, and no others.
/// With a null `before` it writes all that `after` sets.
pub fn apply_changes(live: &mut Value, before: &Value, after: &Value) {
    for (name, _) in
        members(before).chain(members(after).filter(|(name, _)| before.get(name).is_none()))
    {
        let (old, new) = (&before[name], &after[name]);
        if old == new || (is_empty(old) && is_empty(new)) {
            continue;
        }
        if name == "labels" || name == "annotations" {
            // Unlike elsewhere, an empty string is a value here.
            let map = object_at(live, &[name]);
            let dropped =
                members(old).filter(|(key, _)| new.get(key).is_none() && !is_servers_key(key));
            dropped.for_each(|(key, _)| remove(map, key));
            members(new)
                .filter(|(key, value)| old[key] != **value)
                .for_each(|(key, value)| map[key] = value.clone());
        } else if old.is_object() || new.is_object() {
            apply_changes(object_at(live, &[name]), old, new);
            if is_empty(&live[name]) {
                remove(live, name);
            }
        } else if is_empty(new) {
            remove(live, name);
        } else {
            object_at(live, &[])[name] = new.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_what_changed_is_written() {
        let creator = "tmc.cloud.vmware.com/creator";
        let mut live = json!({ "a": "theirs", "b": 1, "new": true, "ref": { "tag": "v1" }, "labels": { creator: "x", "old": "1" } });
        let before = json!({ "a": "ours", "b": 1, "ref": { "tag": "v1" }, "labels": { creator: "x", "old": "1" } });
        let after = json!({ "a": "ours", "b": 0, "c": "", "ref": null, "labels": { "flag": "" } });
        super::apply_changes(&mut live, &before, &after);
        assert_eq!(
            live,
            json!({ "a": "theirs", "b": 0, "new": true, "labels": { creator: "x", "flag": "" } })
        );
    }
}
