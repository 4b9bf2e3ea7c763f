//! `interlock::mapping` for the orchestration API, whose members are in PascalCase and whose
//! metadata is shared with other writers.

use interlock::schema::Field;
use interlock::{Model, Result, mapping};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Body;
use super::metadata::{self, Entry};
use crate::api::{LiveObject, Pair};

const METADATA: &str = "Metadata";

/// The members that the fields of `model` map to.
pub fn members<M: Model>(model: &M) -> Body {
    let Value::Object(members) = mapping::to_json(model) else { return Body::new() };
    members.into_iter().map(|(name, value)| (pascal_case(&name), value)).collect()
}

pub fn create_body<M: Model>(wanted: &M) -> Body {
    request_body(wanted, &[])
}

/// Leaves out what cannot change, and removes the metadata entries that only `prior` has.
pub fn update_body<M: Model>(prior: &M, wanted: &M) -> Body {
    let mut body = request_body(wanted, &entries(&members(prior)));
    remove_fields::<M>(&mut body, |field| field.replace);
    body
}

fn request_body<M: Model>(wanted: &M, prior_entries: &[Entry]) -> Body {
    let mut body = members(wanted);
    let changes = metadata::changes(prior_entries, &entries(&body));
    body.remove(METADATA);
    for pair in changes {
        append_metadata(&mut body, pair);
    }
    body
}

pub fn prepend_metadata(body: &mut Body, pair: Pair) {
    if let Value::Array(pairs) = body.entry(METADATA).or_insert(json!([])) {
        pairs.insert(0, json!(pair));
    }
}

pub fn append_metadata(body: &mut Body, pair: Pair) {
    if let Value::Array(pairs) = body.entry(METADATA).or_insert(json!([])) {
        pairs.push(json!(pair));
    }
}

/// Appends an entry unless `body` already sets or removes one of its name.
pub fn append_missing_metadata(body: &mut Body, pair: Pair) {
    let pairs = body.get(METADATA).and_then(|list| Vec::<Pair>::deserialize(list).ok());
    if metadata::value_of(&pairs.unwrap_or_default(), &pair.name).is_none() {
        append_metadata(body, pair);
    }
}

/// `state` with the values of `live`. `reply` is its other members, in the shape of the model.
pub fn read<M: Model>(state: &M, live: &LiveObject, mut reply: Body) -> Result<M> {
    // Whatever is served in the place of a secret is not the secret.
    remove_fields::<M>(&mut reply, |field| field.sensitive);
    let entries = metadata::refreshed(&entries(&members(state)), &live.metadata);
    reply.insert(METADATA.to_owned(), json!(entries));
    reply.insert("Id".to_owned(), json!(live.id));
    reply.insert("Name".to_owned(), json!(live.name));
    let reply = reply.into_iter().map(|(name, value)| (camel_case(&name), value));
    mapping::from_json(&reply.collect(), Some(state))
}

/// Removes the members of those fields of `M` that `is_picked` picks.
pub fn remove_fields<M: Model>(body: &mut Body, is_picked: impl Fn(&Field) -> bool) {
    for field in M::schema().fields.iter().filter(|field| is_picked(field)) {
        if let [member] = &field.api.path[..] {
            body.remove(&pascal_case(member));
        }
    }
}

fn entries(members: &Body) -> Vec<Entry> {
    members.get(METADATA).and_then(|list| Vec::deserialize(list).ok()).unwrap_or_default()
}

fn pascal_case(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

fn camel_case(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    name
}
