//! Stored state: read without a schema, then fitted to the current one.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::mismatch;
use crate::{Result, Step, Type, Value, bail};

/// The deepest nesting that stored state may have.
pub const MAX_DEPTH: usize = 128;

/// Reads JSON, keeping every digit of its numbers.
pub fn parse(json: &[u8]) -> Result<Value> {
    parse_raw(serde_json::from_slice(json)?, 0)
}

// serde_json shows a number's own digits only as a raw value, so each level is read as such.
fn parse_raw(raw: &RawValue, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        bail!("the JSON is nested more than {MAX_DEPTH} levels deep");
    }
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'n') => Value::Null,
        Some(b't' | b'f') => Value::Bool(text == "true"),
        Some(b'"') => Value::String(serde_json::from_str(text)?),
        Some(b'[') => {
            let elements: Vec<&RawValue> = serde_json::from_str(text)?;
            let elements = elements.into_iter().map(|raw| parse_raw(raw, depth + 1));
            Value::List(elements.collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            let entries = entries.into_iter().map(|(k, raw)| Ok((k, parse_raw(raw, depth + 1)?)));
            Value::Map(entries.collect::<Result<_>>()?)
        }
        _ => Value::Number(text.parse()?),
    })
}

/// Fits `value` to `ty`: unknown members go, missing ones become null, and
/// scalars convert as they do in the CLI.
pub fn conform(ty: &Type, value: Value) -> Result<Value> {
    Ok(match (ty, value) {
        (_, value @ (Value::Null | Value::Unknown))
        | (Type::String, value @ Value::String(_))
        | (Type::Number, value @ Value::Number(_))
        | (Type::Bool, value @ Value::Bool(_)) => value,
        (Type::Dynamic, value @ Value::Typed(_)) => value,
        (Type::Dynamic, stored) => crate::dynamic::from_stored(stored)?,
        (Type::Tuple(types), Value::List(elements)) if types.len() == elements.len() => {
            Value::List(
                types
                    .iter()
                    .zip(elements)
                    .map(|(ty, it)| conform(ty, it))
                    .collect::<Result<_>>()?,
            )
        }
        (Type::String, Value::Number(number)) => Value::String(number.to_string()),
        (Type::String, Value::Bool(flag)) => Value::String(flag.to_string()),
        (Type::Number, Value::String(text)) => Value::Number(text.parse()?),
        (Type::Bool, Value::String(text)) => Value::Bool(text.parse()?),
        (Type::List(element) | Type::Set(element), Value::List(elements)) => {
            let fit = |(i, value)| conform(element, value).map_err(|e| e.within(Step::Index(i)));
            ty.collect(elements.into_iter().enumerate().map(fit).collect::<Result<_>>()?)
        }
        (Type::Map(element), Value::Map(entries)) => {
            let entries =
                entries.into_iter().map(|(key, value)| Ok((key, conform(element, value)?)));
            Value::Map(entries.collect::<Result<_>>()?)
        }
        (Type::Object(schema), Value::Map(mut stored)) => {
            let mut members = BTreeMap::new();
            for field in &schema.fields {
                let member = stored.remove(field.name).unwrap_or_default();
                let member = conform(&field.ty, member);
                let member = member.map_err(|error| error.within(Step::Attribute(field.name)))?;
                members.insert(field.name.to_owned(), member);
            }
            Value::Map(members)
        }
        (_, other) => return Err(mismatch(ty, other.kind())),
    })
}
