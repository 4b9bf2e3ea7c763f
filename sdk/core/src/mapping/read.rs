//! From the service's JSON to values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{Codec, KeyOwner, has_key, is_empty, means_the_same, member, pairing, unwrapped, zero};
use crate::{Attribute, Dynamic, Error, Field, Presence, Result, Schema, Step, Type, Value};

/// A value that was read.
pub struct Found {
    pub value: Value,
    /// Whether the JSON said anything. Services add and drop empty objects as they please.
    has_content: bool,
}

impl Found {
    fn assumed(value: Value) -> Self {
        Self { value, has_content: false }
    }
}

fn converted(codec: Option<Codec>, json: &Json) -> Cow<'_, Json> {
    match codec {
        Some(codec) => Cow::Owned((codec.from_api)(json.clone())),
        None => Cow::Borrowed(json),
    }
}

fn mismatch(ty: &Type) -> Error {
    Error::new(format!("expected {}", ty.kind()))
}

pub fn object(schema: &Schema, json: &Json, prior: &Value) -> Result<Found> {
    if !json.is_object() && !json.is_null() {
        return Err(Error::new("expected an object"));
    }
    let json = converted(schema.codec, json);
    let mut members = BTreeMap::new();
    let mut has_content = false;
    for it in &schema.fields {
        let found = field(it, &json, prior.get(it.name));
        let found = found.map_err(|error| error.within(Step::Attribute(it.name)))?;
        has_content |= found.has_content;
        members.insert(it.name.to_owned(), found.value);
    }
    Ok(Found { value: Value::Map(members), has_content })
}

/// Reads one field out of its parent object.
pub fn field(field: &Field, parent: &Json, prior: &Value) -> Result<Found> {
    if field.api.local || field.write_only {
        return Ok(kept(field, prior));
    }
    let json = converted(field.api.codec, member(parent, &field.api.path));
    // A secret that the state lacks may have come from a write-only argument.
    let is_unstored_secret = field.sensitive && is_empty(prior);
    if field.api.concealed && (json.is_null() || *json == "" || is_unstored_secret) {
        return Ok(kept(field, prior));
    }
    if let (Type::Object(schema), prior) = unwrapped(field, prior) {
        return one_object(field, schema, &json, prior);
    }
    let mut found = value(&field.ty, &json, prior)?;
    if let Some(owner) = field.api.keys {
        hide_foreign_keys(&mut found, owner, prior);
    }
    // A newer service may have a choice that the schema lacks.
    let is_choice = |text| field.choices.is_empty() || field.choices.contains(&text);
    let is_empty_collection = is_empty(&found.value) && !matches!(field.ty, Type::String);
    if found.value.is_null() || is_empty_collection || !found.value.as_str().is_none_or(is_choice) {
        return Ok(Found::assumed(missing(field, prior)));
    }
    // A zero in a field that is always sent may only be the placeholder that we sent.
    if field.api.always_sent && found.value == zero(&field.ty) {
        found.has_content = false;
    }
    found.has_content |= field.exact && found.value == Value::Bool(false);
    Ok(found)
}

fn kept(field: &Field, prior: &Value) -> Found {
    if !prior.is_null() {
        return Found::assumed(prior.clone());
    }
    Found::assumed(match &field.default {
        Some(default) => default.clone(),
        None if field.presence == Presence::Required && !field.is_block() => zero(&field.ty),
        None => field.absent(),
    })
}

/// The value of a field that the JSON leaves out. A prior `""`, 0, `false` or empty collection
/// stays, since the service cannot tell it from none.
fn missing(field: &Field, prior: &Value) -> Value {
    let assumed = assumed(field);
    let is_unsent = field.default.is_none() && is_empty(prior);
    if !prior.is_null() && (is_unsent || means_the_same(field, prior, &assumed)) {
        return prior.clone();
    }
    assumed
}

fn assumed(field: &Field) -> Value {
    let is_scalar = matches!(field.ty, Type::String | Type::Number | Type::Bool);
    match (&field.default, field.presence) {
        (Some(_), _) if field.exact => zero(&field.ty),
        (Some(default), _) => default.clone(),
        (None, Presence::Required) => zero(&field.ty),
        (None, Presence::Computed) if is_scalar && !field.exact => zero(&field.ty),
        (None, _) => field.absent(),
    }
}

/// An empty object is there if the state has it, unless the field is `exact`.
fn one_object(field: &Field, schema: &Schema, json: &Json, prior: &Value) -> Result<Found> {
    let is_required = field.presence == Presence::Required;
    let is_in_state = matches!(prior, Value::Map(_));
    if json.is_null() && !is_required && (field.exact || !is_in_state) {
        return Ok(Found::assumed(field.absent()));
    }
    let mut found = match object(schema, json, prior) {
        Err(error) if field.is_lone_block() => return Err(error.within(Step::Index(0))),
        found => found?,
    };
    found.has_content |= field.exact && !json.is_null();
    if !(found.has_content || is_required || is_in_state) {
        return Ok(Found::assumed(field.absent()));
    }
    if field.is_lone_block() {
        found.value = Value::List(vec![found.value]);
    }
    Ok(found)
}

fn hide_foreign_keys(found: &mut Found, owner: fn(&str) -> KeyOwner, prior: &Value) {
    let is_new = matches!(prior, Value::Null | Value::Unknown);
    let is_shown = |key: &str| match owner(key) {
        KeyOwner::Configuration | KeyOwner::Service => true,
        KeyOwner::Author => has_key(prior, key),
        KeyOwner::AuthorOrImporter => is_new || has_key(prior, key),
    };
    match &mut found.value {
        Value::Map(entries) => entries.retain(|key, _| is_shown(key)),
        Value::List(names) => names.retain(|name| name.as_str().is_some_and(is_shown)),
        _ => {}
    }
    found.has_content = !is_empty(&found.value);
}

pub fn value(ty: &Type, json: &Json, prior: &Value) -> Result<Found> {
    let value = match (ty, json) {
        (Type::Object(schema), _) => return object(schema, json, prior),
        (_, Json::Null) => Value::Null,
        (Type::Dynamic, _) => Dynamic::from(json).encode(),
        (Type::Tuple(types), Json::Array(items)) if types.len() == items.len() => {
            let elements =
                types.iter().zip(items).map(|(ty, item)| non_null(ty, item, &Value::Null));
            Value::List(elements.collect::<Result<_>>()?)
        }
        (Type::String, Json::String(text)) => text.as_str().into(),
        (Type::String, other) => Value::String(other.to_string()),
        (Type::Number, Json::Number(number)) => Value::Number(number.to_string().parse()?),
        (Type::Number | Type::Bool, Json::String(text)) if text.is_empty() => Value::Null,
        (Type::Number, Json::String(text)) => Value::Number(text.parse()?),
        (Type::Bool, Json::Bool(flag)) => Value::Bool(*flag),
        (Type::Bool, Json::String(text)) => Value::Bool(text.parse()?),
        (Type::List(element) | Type::Set(element), Json::Array(items)) => {
            ty.collect(elements(ty, element, items, prior.elements())?)
        }
        // SDKv2 has no other way to publish one computed object.
        (Type::List(element), Json::Object(_)) if element.nested().is_some() => {
            Value::List(vec![value(element, json, &Value::Null)?.value])
        }
        (Type::Map(element), Json::Object(members)) => {
            let mut entries = BTreeMap::new();
            for (key, json) in members {
                let entry = non_null(element, json, prior.get(key));
                entries.insert(key.clone(), entry.map_err(|it| it.within(Step::Key(key.clone())))?);
            }
            Value::Map(entries)
        }
        _ => return Err(mismatch(ty)),
    };
    let has_content = !is_empty(&value) && value != Value::Bool(false);
    Ok(Found { value, has_content })
}

fn non_null(ty: &Type, json: &Json, prior: &Value) -> Result<Value> {
    let found = value(ty, json, prior)?.value;
    Ok(if found.is_null() { zero(ty) } else { found })
}

/// Each element takes what is kept from state from the prior one that it pairs with.
fn elements(ty: &Type, element: &Type, items: &[Json], priors: &[Value]) -> Result<Vec<Value>> {
    let priors = pairing::priors_of(ty, element, priors, items);
    let mut values = Vec::with_capacity(items.len());
    for (index, (json, prior)) in items.iter().zip(priors).enumerate() {
        let found = non_null(element, json, prior);
        values.push(found.map_err(|error| error.within(Step::Index(index)))?);
    }
    Ok(values)
}

/// Gives a zero to each null attribute that the JSON could have had, here and in the blocks inside.
pub fn fill_zeros(schema: &Schema, object: &mut Value) {
    let Value::Map(members) = object else { return };
    let is_read = |field: &&Field| !field.api.local && !field.api.concealed && !field.write_only;
    for field in schema.fields.iter().filter(is_read) {
        let Some(member) = members.get_mut(field.name) else { continue };
        match (field.ty.nested(), member) {
            (None, member) if member.is_null() => *member = zero(&field.ty),
            (Some(schema), Value::List(blocks)) => {
                for block in blocks {
                    fill_zeros(schema, block);
                }
            }
            _ => {}
        }
    }
}
