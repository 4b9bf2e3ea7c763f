//! The two kinds of patch to JSON.

use serde_json::{Value, json};

use super::shape::{list, text};

/// Applies a merge patch (RFC 7386).
pub fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        if !value.is_null() {
            merge(&mut target[key], value);
        } else if let Some(target) = target.as_object_mut() {
            target.remove(key);
        }
    }
}

/// Applies the `add`, `remove`, `replace` and `test` steps of a JSON patch (RFC 6902).
pub fn apply(target: &mut Value, steps: &Value) -> Result<(), String> {
    for step in list(steps) {
        let (verb, path) = (text(&step["op"]), text(&step["path"]));
        apply_step(target, verb, path, step["value"].clone())
            .ok_or_else(|| format!("{verb} operation does not apply to {path}"))?;
    }
    Ok(())
}

fn apply_step(target: &mut Value, verb: &str, path: &str, value: Value) -> Option<()> {
    let (parent, last) = path.rsplit_once('/')?;
    let key = last.replace("~1", "/").replace("~0", "~");
    match verb {
        "test" => return (*target.pointer(path)? == value).then_some(()),
        "replace" => return target.pointer_mut(path).map(|old| *old = value),
        _ => {}
    }
    match (verb, target.pointer_mut(parent)?) {
        ("add", Value::Object(fields)) => drop(fields.insert(key, value)),
        ("remove", Value::Object(fields)) => drop(fields.remove(&key)?),
        ("add", Value::Array(items)) if key == "-" => items.push(value),
        ("add", Value::Array(items)) => {
            items.insert(key.parse().ok().filter(|&at| at <= items.len())?, value);
        }
        ("remove", Value::Array(items)) => {
            items.remove(key.parse().ok().filter(|&at| at < items.len())?);
        }
        _ => return None,
    }
    Some(())
}
