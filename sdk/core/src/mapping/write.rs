//! Lays values over the service's JSON.

use std::mem::take;

use serde_json::{Map, Value as Json};

use super::{
    KeyOwner, has_key, is_empty, is_sent, means_the_same, member, pairing, read, unwrapped, zero,
};
use crate::dynamic;
use crate::{Field, Presence, Schema, Type, Value};

/// With a `prior`, only the fields that differ from it are written.
pub fn object(schema: &Schema, live: &mut Json, prior: Option<&Value>, wanted: &Value) {
    if !live.is_object() {
        *live = Map::new().into();
    }
    if let Some(codec) = schema.codec {
        *live = (codec.from_api)(take(live));
    }
    // A write-only form comes last, since its stored form clears the member that they share.
    let sent = || schema.fields.iter().filter(|it| is_sent(it));
    for it in sent().filter(|it| !it.write_only).chain(sent().filter(|it| it.write_only)) {
        field(it, live, prior.map(|prior| prior.get(it.name)), wanted.get(it.name));
    }
    if let Some(codec) = schema.codec {
        *live = (codec.to_api)(take(live));
    }
}

fn field(field: &Field, parent: &mut Json, prior: Option<&Value>, wanted: &Value) {
    let wanted = match &field.default {
        Some(default) if wanted.is_null() => default,
        _ => wanted,
    };
    let is_left_to_service = field.presence.is_computed() && field.is_block() && is_empty(wanted);
    if *wanted == Value::Unknown || is_left_to_service || (field.write_only && is_empty(wanted)) {
        return;
    }
    let path = &field.api.path;
    if let ((Type::Object(schema), wanted), []) = (unwrapped(field, wanted), &path[..]) {
        let prior = prior.map(|prior| unwrapped(field, prior).1);
        return flat_block(field, schema, parent, prior, wanted);
    }
    let is_missing = member(parent, path).is_null();
    let has_concealed = field.api.concealed || (field.holds_concealed() && !is_empty(wanted));
    let is_due = has_concealed || (is_missing && is_always_sent(field));
    if !is_due && prior.is_some_and(|prior| means_the_same(field, prior, wanted)) {
        return;
    }
    let is_plain = field.ty.nested().is_none() && field.api.keys.is_none();
    if is_plain && !is_due && !is_missing && already_holds(field, parent, wanted) {
        return;
    }

    let (ty, wanted) = unwrapped(field, wanted);
    let prior = prior.map(|prior| unwrapped(field, prior).1);
    let mut json = member(parent, path).clone();
    if let Some(codec) = field.api.codec {
        json = (codec.from_api)(json);
    }
    if let Some(owner) = field.api.keys {
        json = shared_keys(ty, json, owner, prior, wanted);
    } else if wanted.is_null() || (is_empty(wanted) && !matches!(ty, Type::Object(_))) {
        json = if is_always_sent(field) { skeleton(field) } else { Json::Null };
    } else {
        // An object that the service no longer has is written whole, and not as a difference.
        let prior = if is_missing { None } else { prior };
        value(ty, &mut json, prior, wanted);
    }
    if let Some(codec) = field.api.codec {
        json = (codec.to_api)(json);
    }
    put(parent, path, json);
}

/// A block whose fields are members of its parent.
fn flat_block(
    field: &Field,
    schema: &Schema,
    parent: &mut Json,
    prior: Option<&Value>,
    wanted: &Value,
) {
    if !wanted.is_null() {
        return object(schema, parent, prior.filter(|prior| !prior.is_null()), wanted);
    }
    if prior.is_none_or(|prior| !prior.is_null()) {
        erase(schema, parent);
    }
    if is_always_sent(field) {
        add_skeletons(schema, parent);
    }
}

/// Removes the members that the fields of `schema` are sent as.
fn erase(schema: &Schema, parent: &mut Json) {
    for field in schema.fields.iter().filter(|it| is_sent(it)) {
        match (field.ty.nested(), &field.api.path[..]) {
            (Some(inner), []) => erase(inner, parent),
            (_, path) => put(parent, path, Json::Null),
        }
    }
}

fn is_always_sent(field: &Field) -> bool {
    field.api.always_sent || field.presence == Presence::Required
}

/// The service's own spelling of a value stays, and so does its order of a set.
fn already_holds(field: &Field, parent: &Json, wanted: &Value) -> bool {
    read::field(field, parent, wanted).is_ok_and(|held| {
        // An unknown choice reads as missing, and is not what was asked for.
        (held.value != Value::Null && field.choices.is_empty())
            && means_the_same(field, &held.value, wanted)
    })
}

/// The least that the service accepts for a field that must be there.
fn skeleton(field: &Field) -> Json {
    let Type::Object(schema) = unwrapped(field, &Value::Null).0 else {
        return dynamic::to_json(&zero(&field.ty));
    };
    let mut json = Json::Object(Map::new());
    add_skeletons(schema, &mut json);
    json
}

fn add_skeletons(schema: &Schema, parent: &mut Json) {
    for field in schema.fields.iter().filter(|it| is_sent(it) && is_always_sent(it)) {
        match (field.ty.nested(), &field.api.path[..]) {
            (Some(inner), []) => add_skeletons(inner, parent),
            (_, path) if member(parent, path).is_null() => put(parent, path, skeleton(field)),
            _ => {}
        }
    }
}

/// Null removes the member, and any object on the way that this leaves empty.
fn put(parent: &mut Json, path: &[String], json: Json) {
    let Some((name, rest)) = path.split_first() else {
        *parent = json;
        return;
    };
    let mut members = match take(parent) {
        Json::Object(members) => members,
        _ => Map::new(),
    };
    let mut inner = members.remove(name).unwrap_or_default();
    put(&mut inner, rest, json);
    let is_emptied = !rest.is_empty() && inner.as_object().is_some_and(Map::is_empty);
    if !inner.is_null() && !is_emptied {
        members.insert(name.clone(), inner);
    }
    *parent = members.into();
}

fn value(ty: &Type, live: &mut Json, prior: Option<&Value>, wanted: &Value) {
    match (ty, wanted) {
        _ if ty.nested().is_none() => *live = dynamic::to_json(wanted),
        (Type::Object(schema), _) => {
            object(schema, live, prior.filter(|prior| !prior.is_null()), wanted);
        }
        (Type::List(element) | Type::Set(element), Value::List(wanted)) => {
            let priors = prior.map_or(&[][..], Value::elements);
            *live = elements(ty, element, take(live), priors, wanted).into();
        }
        (Type::Map(element), Value::Map(wanted)) => {
            let mut entries = Map::new();
            for (key, wanted) in wanted {
                let mut entry = live.get_mut(key).map(take).unwrap_or_default();
                let prior = if entry.is_null() { None } else { prior.map(|prior| prior.get(key)) };
                value(element, &mut entry, prior, wanted);
                entries.insert(key.clone(), entry);
            }
            *live = entries.into();
        }
        _ => {}
    }
}

/// A list takes the configured order, and a set keeps the service's.
fn elements(
    ty: &Type,
    element: &Type,
    live: Json,
    priors: &[Value],
    wanted: &[Value],
) -> Vec<Json> {
    let mut live = match live {
        Json::Array(items) => items,
        _ => Vec::new(),
    };
    let priors = pairing::priors_of(ty, element, priors, &live);
    let mut pairs: Vec<_> =
        pairing::pair(ty, element, wanted, &live).into_iter().zip(wanted).collect();
    if matches!(ty, Type::Set(_)) {
        pairs.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    }
    let mut items = Vec::with_capacity(pairs.len());
    for (place, wanted) in pairs {
        let mut item = place.map(|place| live[place].take()).unwrap_or_default();
        // The element may have drifted, so it is compared as it is now. Its prior value only says
        // which shared keys are ours.
        let prior = place.map(|place| priors[place]).filter(|prior| !prior.is_null());
        let held = prior.and_then(|prior| read::value(element, &item, prior).ok());
        value(element, &mut item, held.as_ref().map(|held| &held.value), wanted);
        items.push(item);
    }
    items
}

/// Edits a map, or a set of names, key by key.
fn shared_keys(
    ty: &Type,
    live: Json,
    owner: fn(&str) -> KeyOwner,
    prior: Option<&Value>,
    wanted: &Value,
) -> Json {
    let was_ours = |key: &str| prior.is_some_and(|prior| has_key(prior, key));
    let stays = |key: &str| {
        has_key(wanted, key)
            || match owner(key) {
                KeyOwner::Configuration => prior.is_some() && !was_ours(key),
                KeyOwner::Author | KeyOwner::AuthorOrImporter => !was_ours(key),
                KeyOwner::Service => true,
            }
    };
    if matches!(ty, Type::Map(_)) {
        let mut entries = live.as_object().cloned().unwrap_or_default();
        entries.retain(|key, _| stays(key));
        if let Value::Map(wanted) = wanted {
            let changed = wanted.iter().filter(|(key, it)| prior.is_none_or(|p| p.get(key) != *it));
            entries.extend(changed.map(|(key, entry)| (key.clone(), dynamic::to_json(entry))));
        }
        return if entries.is_empty() { Json::Null } else { entries.into() };
    }
    let mut names = live.as_array().cloned().unwrap_or_default();
    names.retain(|name| name.as_str().is_none_or(stays));
    for name in wanted.elements().iter().map(dynamic::to_json) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.is_empty() { Json::Null } else { names.into() }
}
