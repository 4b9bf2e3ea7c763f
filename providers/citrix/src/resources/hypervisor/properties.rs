//! `CustomProperties`: text that holds a JSON list of names and values, which others write too.
//!
//! A field is such a property if its `api` path is `customProperties.<Name>`.

use interlock::schema::{Field, Schema, Type};
use interlock::{Error, Model, Result, Step};
use serde_json::{Value, json};

use crate::api::LiveObject;
use crate::resources::{Body, payload};

pub const MEMBER: &str = "CustomProperties";

/// The fields that are properties, each with the property's name.
fn fields(schema: &Schema) -> impl Iterator<Item = (&Field, &str)> {
    schema.fields.iter().filter_map(|field| match &field.api.path[..] {
        [member, name] if member.eq_ignore_ascii_case(MEMBER) => Some((field, name.as_str())),
        _ => None,
    })
}

/// The served entries. `None` if the text is not a JSON list.
fn entries(live: &LiveObject) -> Option<Vec<Value>> {
    match live.text(MEMBER).trim() {
        "" => Some(Vec::new()),
        text => serde_json::from_str(text).ok(),
    }
}

fn is_named(entry: &Value, name: &str) -> bool {
    entry["Name"].as_str().is_some_and(|found| found.eq_ignore_ascii_case(name))
}

/// The service has every value as text.
fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Whether `M` has properties that cannot be read from `live`.
pub fn are_unreadable<M: Model>(live: &LiveObject) -> bool {
    entries(live).is_none() && fields(&M::schema()).next().is_some()
}

/// The served properties of `M`, as an object for the mapping to read.
pub fn read<M: Model>(live: &LiveObject) -> Value {
    let served = entries(live).unwrap_or_default();
    let mut properties = Body::new();
    for (field, name) in fields(&M::schema()) {
        let Some(entry) = served.iter().find(|entry| is_named(entry, name)) else { continue };
        let text = as_text(&entry["Value"]);
        let value = match field.ty {
            Type::Bool => json!(text.eq_ignore_ascii_case("true")),
            _ => json!(text),
        };
        properties.insert(name.to_owned(), value);
    }
    properties.into()
}

/// Turns the properties that the mapping has put in `body` into text, on top of `entries`.
pub fn encode<M: Model>(body: &mut Body, mut entries: Vec<Value>) {
    let Some(ours) = body.remove(MEMBER) else { return };
    for (_, name) in fields(&M::schema()) {
        let entry = json!({"Name": name, "Value": as_text(&ours[name])});
        match entries.iter_mut().find(|served| is_named(served, name)) {
            Some(served) => *served = entry,
            None => entries.push(entry),
        }
    }
    body.insert(MEMBER.to_owned(), Value::from(entries).to_string().into());
}

/// Like [`encode`], and keeps the entries of others. Text that cannot be read is never overwritten.
pub fn encode_update<M: Model>(body: &mut Body, prior: &M, live: &LiveObject) -> Result<()> {
    if let Some(served) = entries(live) {
        encode::<M>(body, served);
        return Ok(());
    }
    let wanted = body.remove(MEMBER).unwrap_or_default();
    let prior = payload::members(prior).remove(MEMBER).unwrap_or_default();
    for (field, name) in fields(&M::schema()) {
        if wanted[name] != prior[name] {
            return Err(Error::new(format!("Cannot change `{}`", field.name))
                .hint(
                    "The connection's custom properties are not JSON, so a write would lose some.",
                )
                .hint("Make this change in the console.")
                .at(Step::Attribute(field.name)));
        }
    }
    Ok(())
}
