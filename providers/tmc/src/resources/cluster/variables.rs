//! Cluster variables and overrides: JSON that the user and the server both write to.
//!
//! The server adds variables, defaults inside them, and entries to arrays (its own CA). Reads hide
//! those, and updates keep them.

use interlock::{Error, Result, bail};
use serde_json::{Map, Value, json};

use crate::free_form::{is_empty, list, members, object_at, remove, text};
use crate::meta::Strings;

/// Numbers compare as floats, so `1.0` becomes `1`.
fn normalized(value: Value) -> Value {
    match value {
        Value::Number(number) => match number
            .as_f64()
            .filter(|float| number.is_f64() && float.fract() == 0.0 && float.abs() < 1e15)
        {
            Some(whole) => (whole as i64).into(),
            None => number.into(),
        },
        Value::Array(elements) => elements.into_iter().map(normalized).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(name, member)| (name, normalized(member))).collect()
        }
        other => other,
    }
}

/// Empty text is an empty object.
pub fn parse(json: &str) -> Result<Value> {
    if json.trim().is_empty() {
        return Ok(Map::new().into());
    }
    let invalid = |error: serde_json::Error| {
        Error::new(format!("it is not JSON: {error}")).hint("Write it with jsonencode({ ... }).")
    };
    let value: Value =
        serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(invalid)?;
    if !value.is_object() {
        bail!("expected a JSON object of variable names and values");
    }
    Ok(normalized(value))
}

pub fn check(json: &str) -> Result<()> {
    parse(json)?;
    Ok(())
}

pub fn canonical(json: &str) -> Option<Strings> {
    Some(
        members(&parse(json).ok()?)
            .map(|(name, value)| (name.clone(), value.to_string()))
            .collect(),
    )
}

/// From the API's list of names and values.
pub fn from_list(pairs: &Value) -> Value {
    list(pairs)
        .iter()
        .map(|pair| (text(&pair["name"]), normalized(pair["value"].clone())))
        .collect()
}

/// The entries of an array, by name, if it is one whose entries all have names.
fn named(value: &Value) -> Option<Vec<(&str, &Value)>> {
    value.as_array()?.iter().map(|entry| Some((entry["name"].as_str()?, entry))).collect()
}

fn entry<'a>(array: &'a Value, name: &str) -> Option<&'a Value> {
    list(array).iter().find(|entry| entry["name"] == name)
}

/// `live`, cut down to what `ours` mentions.
pub fn prune(live: &Value, ours: &Value) -> Value {
    match (live, ours, named(live).zip(named(ours))) {
        // The service drops empty values, and blanks secret ones.
        (Value::Null, ..) => ours.clone(),
        _ if is_empty(live) && !live.is_object() => ours.clone(),
        (Value::Object(live), Value::Object(ours), _) => {
            let kept = ours.iter().filter_map(|(name, ours)| match live.get(name) {
                Some(live) => Some((name.clone(), prune(live, ours))),
                None => is_empty(ours).then(|| (name.clone(), ours.clone())),
            });
            kept.collect()
        }
        (.., Some((entries, _))) => entries
            .iter()
            .filter_map(|(name, live)| Some(prune(live, entry(ours, name)?)))
            .collect(),
        (Value::Array(live), Value::Array(ours), _) if live.len() == ours.len() => {
            live.iter().zip(ours).map(|(live, ours)| prune(live, ours)).collect()
        }
        _ => live.clone(),
    }
}

/// A change to one set of variables.
pub struct Edit<'a> {
    pub before: &'a Value,
    pub after: &'a Value,
    /// What the configuration last named, if that was recorded. `before` can hold more: state
    /// from the Go provider or from an import has the server's additions in it.
    pub recorded: Option<&'a Value>,
}

impl Edit<'_> {
    /// Makes the change to the list `member` of `parent`, and returns the paths of what the user may
    /// have meant to remove but is not known to have written.
    pub fn apply(&self, parent: &mut Value, member: &str) -> Vec<String> {
        let mut left = Vec::new();
        let old = from_list(&parent[member]);
        let mut new = old.clone();
        self.merge(&mut new, "", &mut left);
        if new != old {
            parent[member] = members(&new)
                .map(|(name, value)| json!({ "name": name, "value": value }))
                .collect();
        }
        left
    }

    fn merge(&self, live: &mut Value, path: &str, left: &mut Vec<String>) {
        if self.before == self.after {
            return;
        }
        if self.after.is_object() {
            self.merge_members(object_at(live, &[]), path, left);
        } else if named(self.after).is_some() && named(live).is_some() {
            self.merge_entries(live, path, left);
        } else {
            live.clone_from(self.after);
        }
    }

    fn merge_members(&self, live: &mut Value, path: &str, left: &mut Vec<String>) {
        let inside =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        for (name, after) in
            members(self.after).filter(|(name, after)| self.before.get(name) != Some(after))
        {
            let edit = Edit {
                before: &self.before[name],
                after,
                recorded: self.recorded.map(|recorded| &recorded[name]),
            };
            edit.merge(&mut live[name], &inside(name), left);
        }
        for (name, before) in
            members(self.before).filter(|(name, _)| self.after.get(name).is_none())
        {
            let recorded = self.recorded.map(|recorded| recorded.get(name));
            match (live.get(name), recorded) {
                (None, _) => {}
                (Some(_), Some(None)) => left.push(inside(name)),
                (Some(value), _) => {
                    match unnamed_entries(value, before, recorded.flatten(), &inside(name), left) {
                        Some(rest) => live[name] = rest,
                        None => drop(remove(live, name)),
                    }
                }
            }
        }
    }

    /// Our entries take the places that ours had, so the server's stay where they are.
    fn merge_entries(&self, live: &mut Value, path: &str, left: &mut Vec<String>) {
        let recorded = |name: &str| self.recorded.and_then(|recorded| entry(recorded, name));
        let mut inner_left = Vec::new();
        let ours = named(self.after).unwrap_or_default().into_iter().map(|(name, after)| {
            let Some(mut value) = entry(live, name).cloned() else { return after.clone() };
            let edit = Edit {
                before: entry(self.before, name).unwrap_or(&Value::Null),
                after,
                recorded: recorded(name),
            };
            edit.merge(&mut value, &format!("{path}[{name:?}]"), &mut inner_left);
            value
        });
        let mut ours = ours.collect::<Vec<_>>().into_iter();
        let mut entries = Vec::new();
        for (name, value) in named(live).unwrap_or_default() {
            if entry(self.after, name).is_some() {
                entries.extend(ours.next());
            } else if recorded(name).is_none() {
                if entry(self.before, name).is_some() {
                    left.push(format!("{path}[{name:?}]"));
                }
                entries.push(value.clone());
            }
        }
        left.extend(inner_left);
        *live = entries.into_iter().chain(ours).collect();
    }
}

/// What must stay of a removed value: the named array entries that are not known to be the user's.
fn unnamed_entries(
    live: &Value,
    before: &Value,
    recorded: Option<&Value>,
    path: &str,
    left: &mut Vec<String>,
) -> Option<Value> {
    let rest: Value = if let Some(entries) = named(live) {
        let mut kept = Vec::new();
        for (name, value) in entries {
            if recorded.is_some_and(|recorded| entry(recorded, name).is_some()) {
                continue;
            }
            if entry(before, name).is_some() {
                left.push(format!("{path}[{name:?}]"));
            }
            kept.push(value.clone());
        }
        kept.into()
    } else {
        let mut kept = Map::new();
        for (name, member) in members(live) {
            let recorded = recorded.map(|recorded| &recorded[name]);
            let path = format!("{path}.{name}");
            if let Some(rest) = unnamed_entries(member, &before[name], recorded, &path, left) {
                kept.insert(name.clone(), rest);
            }
        }
        kept.into()
    };
    if is_empty(&rest) { None } else { Some(rest) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cas(names: &[&str]) -> Value {
        json!({ "trust": { "cas": names.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>() } })
    }

    fn edited(
        mut live: Value,
        before: &Value,
        after: &Value,
        recorded: Option<&Value>,
    ) -> (Value, Vec<String>) {
        let mut left = Vec::new();
        Edit { before, after, recorded }.merge(&mut live, "", &mut left);
        (live, left)
    }

    #[test]
    fn a_read_hides_additions_and_shows_drift() {
        assert_eq!(prune(&cas(&["tmc", "a"]), &cas(&["a", "b"])), cas(&["a"]));
        assert_eq!(prune(&cas(&["tmc"]), &cas(&[])), cas(&[]));
        let live = json!({ "TKR": 1, "r": { "days": 9, "on": true }, "password": "", "l": [{ "k": 1, "v": 2 }] });
        let ours = json!({ "r": { "days": 7 }, "password": "p", "l": [{ "k": 1 }], "gone": 1, "none": [] });
        assert_eq!(
            prune(&live, &ours),
            json!({ "r": { "days": 9 }, "password": "p", "l": [{ "k": 1 }], "none": [] })
        );
    }

    #[test]
    fn only_recorded_entries_are_removed() {
        let (live, ours) = (cas(&["a", "tmc", "b"]), cas(&["a", "b"]));
        assert_eq!(
            edited(live.clone(), &ours, &cas(&["b", "c"]), Some(&ours)),
            (cas(&["tmc", "b", "c"]), vec![])
        );
        assert_eq!(edited(live.clone(), &ours, &json!({}), Some(&ours)), (cas(&["tmc"]), vec![]));
        assert_eq!(
            edited(live.clone(), &live, &ours, None),
            (live, vec!["trust.cas[\"tmc\"]".to_owned()])
        );
    }

    #[test]
    fn a_removed_variable_takes_its_defaults_along() {
        let (live, ours) =
            (json!({ "r": { "days": 7, "on": true }, "added": 1 }), json!({ "r": { "days": 7 } }));
        assert_eq!(edited(live, &ours, &json!({}), None).0, json!({ "added": 1 }));
    }

    #[test]
    fn spelling_does_not_count() {
        assert_eq!(canonical(r#"{ "b": 1.0, "a": [1, 2] }"#), canonical(r#"{"a":[1,2],"b":1}"#));
        assert_ne!(canonical(r#"{"a":[2,1]}"#), canonical(r#"{"a":[1,2]}"#));
        assert!(check("[]").is_err() && check("{").is_err());
    }
}
