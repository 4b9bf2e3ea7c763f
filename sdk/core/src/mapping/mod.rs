//! One mapping between a model and the service's JSON, driven by the schema.
//!
//! A field's member has its name in camel case, unless `#[tf(api = "...")]` gives another. At most
//! one block is a JSON object, and more are an array. A value that only the provider gives is read
//! and never sent. Null, `""` and empty collections are left out, since an absent member means the
//! same to the service. The derive documents the other options.

mod codecs;
mod pairing;
mod read;
mod versions;
mod write;

use heck::ToLowerCamelCase;
use serde_json::Value as Json;

pub use codecs::{BASE64, Codec, NUMBER};
pub use versions::{Versioned, versioned};

use crate::plan::{Mode, meaning};
use crate::{Field, Model, Presence, Result, Schema, Type, Value};

/// Where a field is in the service's JSON, and how it travels.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ApiField {
    /// The members that lead to it. With none, a block's fields are members of its parent.
    pub path: Vec<String>,
    /// Converts the value on its way.
    pub codec: Option<Codec>,
    /// It is neither sent nor read.
    pub local: bool,
    /// Replies may leave it out, so it is kept from state and sent with every write of its object.
    pub concealed: bool,
    /// It is sent even when it is empty.
    pub always_sent: bool,
    /// For a map or a set of names that others write too: who manages each key.
    pub keys: Option<fn(&str) -> KeyOwner>,
    /// The first version of the service that has it.
    pub since: Option<&'static str>,
}

/// Who manages one key of a map, such as a label, that others write too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyOwner {
    /// The configuration. If it lacks the key, that is drift.
    Configuration,
    /// Whoever wrote it. It is read and removed only if the state has it.
    Author,
    /// The same, but it is also read while the state has no such map, as in an import.
    AuthorOrImporter,
    /// The service. It is always read, and never removed.
    Service,
}

impl ApiField {
    pub(crate) fn named(name: &str) -> Self {
        Self { path: vec![name.to_lower_camel_case()], ..Self::default() }
    }

    /// Puts the field at `path`, whose members are joined by dots.
    pub fn place_at(&mut self, path: &str) {
        self.path = path.split('.').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    }
}

/// The body that creates `model`.
pub fn to_json<M: Model>(model: &M) -> Json {
    let mut json = Json::Null;
    overlay(&mut json, None, model);
    json
}

/// The model that `json` describes. What the service does not reveal comes from `prior`.
pub fn from_json<M: Model>(json: &Json, prior: Option<&M>) -> Result<M> {
    decode(json, prior, |_, _| {})
}

/// Like [`from_json`], but an attribute that `json` leaves out is `""`, 0, `false` or empty rather
/// than null, as SDKv2 stores it.
pub fn from_json_with_zeros<M: Model>(json: &Json, prior: Option<&M>) -> Result<M> {
    decode(json, prior, read::fill_zeros)
}

fn decode<M: Model>(json: &Json, prior: Option<&M>, finish: fn(&Schema, &mut Value)) -> Result<M> {
    let schema = M::schema();
    let prior = prior.map(M::to_object).unwrap_or_default();
    let model = read::object(&schema, json, &prior).and_then(|mut found| {
        finish(&schema, &mut found.value);
        M::from_object(&found.value)
    });
    model.map_err(|error| {
        let summary = format!("The service's reply has an unexpected `{}`", error.path());
        error.context(summary)
    })
}

/// Makes in `live` the changes that lead from `prior` to `wanted`, or without a `prior` all that
/// it takes to reach `wanted`. Members that the model lacks stay, and follow their list elements.
pub fn overlay<M: Model>(live: &mut Json, prior: Option<&M>, wanted: &M) {
    let prior = prior.map(M::to_object);
    write::object(&M::schema(), live, prior.as_ref(), &wanted.to_object());
}

fn is_sent(field: &Field) -> bool {
    !field.api.local && field.presence != Presence::Computed
}

/// Whether the service would take the two values alike.
fn means_the_same(field: &Field, a: &Value, b: &Value) -> bool {
    meaning::same(field, a, b, Mode::Legacy)
}

/// The type and the value of a field as JSON has them: a lone block is not in a list.
fn unwrapped<'a>(field: &'a Field, value: &'a Value) -> (&'a Type, &'a Value) {
    match &field.ty {
        Type::List(element) | Type::Set(element) if field.is_lone_block() => {
            (element, value.elements().first().unwrap_or(&Value::Null))
        }
        ty => (ty, value),
    }
}

fn member<'a>(object: &'a Json, path: &[String]) -> &'a Json {
    path.iter().fold(object, |json, name| &json[name])
}

/// What Go gives a member that the JSON leaves out.
fn zero(ty: &Type) -> Value {
    match ty {
        Type::String => "".into(),
        Type::Number => 0.into(),
        Type::Bool => Value::Bool(false),
        Type::Dynamic | Type::Tuple(_) => Value::Null,
        Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
        Type::Map(_) | Type::Object(_) => Value::Map(Default::default()),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::List(elements) => elements.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        _ => false,
    }
}

/// Whether a map has `key`, or a set of names has that name.
fn has_key(collection: &Value, key: &str) -> bool {
    match collection {
        Value::Map(entries) => entries.contains_key(key),
        names => names.elements().iter().any(|name| name.as_str() == Some(key)),
    }
}
