//! The Secrets that hold clusters, repositories and credentials.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::shape::{Shape, text};
use super::store::NAMESPACE;
use crate::Clock;
use crate::clock::rfc3339;
use crate::uuid::uuid;

pub const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
pub const MANAGED_BY: &str = "managed-by";

/// Each is `{metadata, data}`, with the data as plain text.
pub struct Secrets {
    clock: Clock,
    by_name: BTreeMap<String, Value>,
    version: u64,
}

impl Secrets {
    pub fn new(clock: Clock) -> Self {
        Self { clock, by_name: BTreeMap::new(), version: 0 }
    }

    pub fn of_type(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.by_name.values().filter(move |secret| secret["metadata"]["labels"][TYPE_LABEL] == kind)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Stores a Secret that is given with `stringData`, as a manifest has it.
    pub fn restore(&mut self, secret: &Value) {
        let restored = json!({"metadata": secret["metadata"], "data": secret["stringData"]});
        self.by_name.insert(name(secret).to_owned(), restored);
    }

    /// Creates or replaces a Secret as the server does, which marks it as its own.
    pub fn write(&mut self, kind: &str, mut secret: Value) {
        self.version += 1;
        let metadata = &mut secret["metadata"];
        metadata["labels"][TYPE_LABEL] = kind.into();
        metadata["annotations"][MANAGED_BY] = "argocd.argoproj.io".into();
        metadata["namespace"] = NAMESPACE.into();
        metadata["resourceVersion"] = self.version.to_string().into();
        if metadata["uid"].is_null() {
            metadata["uid"] = uuid().into();
            metadata["creationTimestamp"] = rfc3339(self.clock.now()).into();
        }
        self.by_name.insert(name(&secret).to_owned(), secret);
    }

    /// A Secret that the server did not write only loses its type.
    pub fn delete(&mut self, secret: &Value) {
        if !secret["metadata"]["annotations"][MANAGED_BY].is_null() {
            self.by_name.remove(name(secret));
        } else if let Some(stored) = self.by_name.get_mut(name(secret)) {
            stored["metadata"]["labels"] = without(&secret["metadata"]["labels"], TYPE_LABEL);
        }
    }
}

fn name(secret: &Value) -> &str {
    text(&secret["metadata"]["name"])
}

pub fn without(map: &Value, key: &str) -> Value {
    let mut map = map.as_object().cloned().unwrap_or_default();
    map.remove(key);
    map.into()
}

/// The 32-bit FNV-1a hash, which ends a Secret's name.
pub fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Writes the scalar fields of `object` into `data`. A key that is there is emptied, not removed.
pub fn encode(shape: &Shape, object: &Value, data: &mut Value) {
    for (field, kind) in shape.fields() {
        let key = key_of(field);
        data[key] = match (&object[field], kind) {
            (Value::Null, _) if data.get(key).is_none() => continue,
            (Value::Null, Shape::Flag) => "false".into(),
            (Value::Null, Shape::Integer) => "0".into(),
            (Value::Null, _) => "".into(),
            (Value::String(text), _) => text.as_str().into(),
            (scalar, _) => scalar.to_string().into(),
        };
    }
}

/// The reverse of [`encode`], without empty values.
pub fn decode(shape: &Shape, data: &Value) -> Value {
    let mut object = Map::new();
    for (field, kind) in shape.fields() {
        let value = match (text(&data[key_of(field)]), kind) {
            ("", _) | ("false", Shape::Flag) | ("0", Shape::Integer) => continue,
            (stored, Shape::Flag | Shape::Integer) => stored.parse().unwrap_or_default(),
            (stored, _) => Value::from(stored),
        };
        object.insert((*field).to_owned(), value);
    }
    object.into()
}

fn key_of(field: &str) -> &str {
    if field == "repo" { "url" } else { field }
}
