//! JSON that no model describes: variables, class schemas and statuses. Anything may be absent.

use serde_json::{Map, Value};

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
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

pub fn remove(object: &mut Value, name: &str) -> Option<Value> {
    object.as_object_mut()?.remove(name)
}
