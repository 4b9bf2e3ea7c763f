//! The client-side patch of `kubectl apply`: delete what the last manifest had and the new one
//! lacks, set whatever in the new one differs from the live object, and leave the rest alone.

mod diff;
mod pairing;
mod rebuild;
mod schemas;
#[cfg(test)]
mod tests;

use interlock::{Error, Result};
use serde_json::{Map, Value};

use diff::Format;
pub use schemas::Schemas;
use schemas::Shape;

type Fields = Map<String, Value>;

/// The body of a PATCH request.
pub struct Patch {
    /// The media type that tells the server how to read `body`.
    pub content_type: &'static str,
    /// Holds the manifest's values, which may be secrets.
    pub body: Value,
}

impl Patch {
    /// Whether there is nothing to send. A patch that is not empty may still change nothing, since
    /// the server fills in defaults and respells values.
    pub fn is_empty(&self) -> bool {
        self.body.as_object().is_some_and(Fields::is_empty)
    }
}

/// The patch that takes `current` to `modified`, given that `original` was applied last. An
/// `original` of null deletes nothing.
///
/// It is a strategic merge patch if `schemas` says that the kind takes one, and otherwise a JSON
/// merge patch.
pub fn three_way(
    original: &Value,
    modified: &Value,
    current: &Value,
    schemas: Option<&Schemas>,
) -> Result<Patch> {
    let sides = Sides {
        original: original.as_object(),
        modified: modified.as_object().ok_or_else(|| not_an_object("manifest"))?,
        current: current.as_object().ok_or_else(|| not_an_object("live object"))?,
    };
    let text = |name: &str| modified[name].as_str().unwrap_or_default();
    let shape = schemas.and_then(|schemas| schemas.strategic(text("apiVersion"), text("kind")));
    let (format, content_type) = match shape {
        Some(_) => (Format::Strategic, "application/strategic-merge-patch+json"),
        None => (Format::Merge, "application/merge-patch+json"),
    };
    let mut body = diff::object(sides, shape.unwrap_or_default(), format).map_err(|keyless| {
        let list = keyless.list;
        let key = keyless.key;
        Error::new(format!("An entry of {list} has no `{key}`"))
            .hint(format!("Kubernetes patches that list by `{key}`. Set it in every entry."))
    })?;
    keep_creation_time(&mut body);
    Ok(Patch { content_type, body: body.into() })
}

fn not_an_object(what: &str) -> Error {
    Error::new(format!("The {what} is not a JSON object"))
}

/// Generated manifests often say `creationTimestamp: null`, which the server ignores.
fn keep_creation_time(body: &mut Fields) {
    if let Some(Value::Object(metadata)) = body.get_mut("metadata")
        && metadata.remove("creationTimestamp").is_some()
        && metadata.is_empty()
    {
        body.remove("metadata");
    }
}

/// One place in the three documents.
struct Sides<'a, T: ?Sized> {
    original: Option<&'a T>,
    modified: &'a T,
    current: &'a T,
}

impl<T: ?Sized> Clone for Sides<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Sides<'_, T> {}

impl<'a> Sides<'a, Value> {
    /// The sides as objects, if they merge field by field.
    fn objects(self, shape: Shape) -> Option<Sides<'a, Fields>> {
        let original = self.original.and_then(Value::as_object);
        let modified = self.modified.as_object()?;
        let current = self.current.as_object()?;
        (!shape.replaces()).then_some(Sides { original, modified, current })
    }

    /// The sides as lists, if they merge entry by entry.
    fn lists(self, shape: Shape) -> Option<Sides<'a, [Value]>> {
        let original = self.original.and_then(Value::as_array).map(Vec::as_slice);
        let modified = self.modified.as_array()?;
        let current = self.current.as_array()?;
        shape.merges().then_some(Sides { original, modified, current })
    }
}

impl<'a> Sides<'a, Fields> {
    fn original_field(self, name: &str) -> Option<&'a Value> {
        self.original?.get(name)
    }

    /// The live fields that the manifest no longer declares.
    fn dropped(self) -> impl Iterator<Item = &'a String> {
        let declared = self.original.into_iter().flat_map(Fields::keys);
        declared.filter(move |name| {
            !self.modified.contains_key(*name) && self.current.contains_key(*name)
        })
    }
}

/// Equality as the server sees it, for which `1.0` is `1`.
pub fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => same_entries(a, b),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| same(a, b)))
        }
        _ => left == right,
    }
}

fn same_entries(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| same(a, b))
}
