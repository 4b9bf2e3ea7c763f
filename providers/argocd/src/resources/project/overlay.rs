//! Lays a configured spec over the live one, keeping what the provider does not model: role
//! tokens, newer fields, and the order of entries.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

/// `wanted` has every modelled member, null or empty where it is unset.
pub fn object(live: &mut Value, wanted: Map<String, Value>) {
    let mut members = live.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (name, wanted) in wanted {
        let mut member = members.remove(&name).unwrap_or_default();
        match wanted {
            Value::Object(wanted) => object(&mut member, wanted),
            Value::Array(wanted) if wanted.iter().all(Value::is_object) => {
                member = list(member, wanted, &name)
            }
            wanted => member = wanted,
        }
        if !is_unset(&member) {
            members.insert(name, member);
        }
    }
    *live = members.into();
}

/// `false` and `{}` stay: for `warn` and `orphanedResources` they differ from absence.
fn is_unset(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// The members by which an entry is recognised, from the surest to the loosest.
fn identities(list: &str, sample: Option<&Value>) -> Vec<Vec<String>> {
    let named = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let all = sample.and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned().collect();
    match list {
        "roles" => vec![named(&["name"])],
        "syncWindows" => {
            let (when, what) = (
                ["kind", "schedule", "duration"],
                ["kind", "applications", "namespaces", "clusters"],
            );
            vec![all, named(&when), named(&what)]
        }
        _ => vec![all],
    }
}

fn list(live: Value, wanted: Vec<Value>, name: &str) -> Value {
    let mut live = if let Value::Array(live) = live { live } else { Vec::new() };
    let mut places: Vec<Option<usize>> = vec![None; wanted.len()];
    let mut taken = vec![false; live.len()];
    for members in identities(name, wanted.first()) {
        let identity = |entry: &Value| -> Vec<Option<Value>> {
            let set = |member: &String| {
                Some(entry[member].clone()).filter(|v| !is_unset(v) && *v != false)
            };
            members.iter().map(set).collect()
        };
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (place, entry) in live.iter().enumerate().filter(|(place, _)| !taken[*place]) {
            free.entry(identity(entry)).or_default().push_back(place);
        }
        for (place, entry) in places.iter_mut().zip(&wanted).filter(|(place, _)| place.is_none()) {
            *place = free.get_mut(&identity(entry)).and_then(VecDeque::pop_front);
            place.iter().for_each(|place| taken[*place] = true);
        }
    }
    let mut entries: Vec<_> = places.into_iter().zip(wanted).collect();
    entries.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    let merge = |(place, wanted): (Option<usize>, Value)| {
        let mut entry = place.map(|place| live[place].take()).unwrap_or_default();
        if let Value::Object(wanted) = wanted {
            object(&mut entry, wanted);
        }
        entry
    };
    entries.into_iter().map(merge).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn unmodelled_members_follow_their_entries() {
        let mut live = json!({
            "newer": true,
            "description": "old",
            "roles": [{ "name": "a", "jwtTokens": [1] }, { "name": "b", "jwtTokens": [2], "groups": ["g"] }],
            "syncWindows": [{ "kind": "deny", "schedule": "1", "clusters": ["c"], "description": "kept" }],
        });
        let wanted = json!({
            "description": null,
            "orphanedResources": { "warn": null, "ignore": [] },
            "roles": [{ "name": "0", "groups": null }, { "name": "b", "groups": null }],
            "syncWindows": [{ "kind": "deny", "schedule": "2", "clusters": ["c"] }],
        });
        super::object(&mut live, wanted.as_object().unwrap().clone());
        assert_eq!(
            live,
            json!({
                "newer": true,
                "orphanedResources": {},
                "roles": [{ "name": "b", "jwtTokens": [2] }, { "name": "0" }],
                "syncWindows": [{ "kind": "deny", "schedule": "2", "clusters": ["c"], "description": "kept" }],
            })
        );
    }
}
