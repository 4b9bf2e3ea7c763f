//! What survives a trip through the server's Go types: known fields of the right type, not empty.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use self::Shape::{Bytes, Flag, Integer, Kept, List, MapOf, Object, Opaque, OrNull, Pointer, Text};
use super::error::{Error, Result, refuse};

pub enum Shape {
    Text,
    Integer,
    Flag,
    /// Text in base64.
    Bytes,
    /// Passed through unread.
    Opaque,
    List(&'static Shape),
    MapOf(&'static Shape),
    Object(&'static [(&'static str, Shape)]),
    /// A field that is written even when it is absent or empty.
    Kept(&'static Shape),
    /// A field whose empty value differs from its absence.
    Pointer(&'static Shape),
    /// A field that is always written, as null when it is absent or an empty list.
    OrNull(&'static Shape),
}

pub const TEXTS: Shape = List(&Text);
pub const TEXT_MAP: Shape = MapOf(&Text);
/// Text that is written even when it is empty.
pub const REQUIRED: Shape = Kept(&Text);
/// Any JSON, or none.
pub const ANY: Shape = Pointer(&Opaque);
const TOKENS: Shape = List(&Object(&[("iat", Kept(&Integer)), ("exp", Integer), ("id", Text)]));
const KINDS: Shape = List(&Object(&[("group", Kept(&Text)), ("kind", Kept(&Text))]));
const NAMED_KINDS: Shape =
    List(&Object(&[("group", Kept(&Text)), ("kind", Kept(&Text)), ("name", Text)]));

pub const METADATA: Shape = Object(&[
    ("name", Text),
    ("namespace", Text),
    ("uid", Text),
    ("resourceVersion", Text),
    ("generation", Integer),
    ("creationTimestamp", Text),
    ("deletionTimestamp", Text),
    ("deletionGracePeriodSeconds", Pointer(&Integer)),
    ("labels", MapOf(&Text)),
    ("annotations", MapOf(&Text)),
    ("ownerReferences", List(&Opaque)),
    ("finalizers", TEXTS),
]);

const ROLE: Shape = Object(&[
    ("name", Kept(&Text)),
    ("description", Text),
    ("policies", TEXTS),
    ("jwtTokens", TOKENS),
    ("groups", TEXTS),
]);

// `syncOverrun` here and `sourceIntegrity` below came with v3.5. They are known so that a test can
// check that a client keeps fields newer than itself.
const WINDOW: Shape = Object(&[
    ("kind", Text),
    ("schedule", Text),
    ("duration", Text),
    ("applications", TEXTS),
    ("namespaces", TEXTS),
    ("clusters", TEXTS),
    ("manualSync", Flag),
    ("timeZone", Text),
    ("andOperator", Flag),
    ("description", Text),
    ("syncOverrun", Flag),
]);

const ORPHANS: Shape = Object(&[
    ("warn", Pointer(&Flag)),
    ("ignore", List(&Object(&[("group", Text), ("kind", Text), ("name", Text)]))),
]);

const SERVICE_ACCOUNT: Shape =
    Object(&[("server", Kept(&Text)), ("namespace", Text), ("defaultServiceAccount", Kept(&Text))]);

pub const SPEC: Shape = Object(&[
    ("sourceRepos", TEXTS),
    ("destinations", List(&Object(&[("server", Text), ("namespace", Text), ("name", Text)]))),
    ("description", Text),
    ("roles", List(&ROLE)),
    ("clusterResourceWhitelist", NAMED_KINDS),
    ("namespaceResourceBlacklist", KINDS),
    ("orphanedResources", Pointer(&ORPHANS)),
    ("syncWindows", List(&WINDOW)),
    ("namespaceResourceWhitelist", KINDS),
    ("signatureKeys", List(&Object(&[("keyID", Kept(&Text))]))),
    ("clusterResourceBlacklist", NAMED_KINDS),
    ("sourceNamespaces", TEXTS),
    ("permitOnlyProjectScopedClusters", Flag),
    ("destinationServiceAccounts", List(&SERVICE_ACCOUNT)),
    ("sourceIntegrity", Pointer(&Opaque)),
]);

pub const PROJECT: Shape = Object(&[
    ("metadata", Kept(&METADATA)),
    ("spec", Kept(&SPEC)),
    ("status", Kept(&Object(&[("jwtTokensByRole", MapOf(&Object(&[("items", TOKENS)])))]))),
]);

pub const PROJECT_REQUEST: Shape = Object(&[("project", Pointer(&PROJECT)), ("upsert", Flag)]);
pub const TOKEN_REQUEST: Shape =
    Object(&[("description", Text), ("expiresIn", Integer), ("id", Text)]);
pub const LOGIN_REQUEST: Shape = Object(&[("username", Text), ("password", Text)]);

impl Shape {
    /// Decodes and encodes `value`. `at` names it in errors.
    pub fn apply(&self, value: &Value, at: &str) -> Result<Value> {
        Ok(match (self, value) {
            (Pointer(_) | OrNull(_), Value::Null) => Value::Null,
            (OrNull(_), Value::Array(items)) if items.is_empty() => Value::Null,
            (Kept(inner) | Pointer(inner) | OrNull(inner), _) => inner.apply(value, at)?,
            (Bytes, Value::String(encoded)) => {
                match BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], "")) {
                    Ok(bytes) => BASE64_STANDARD.encode(bytes).into(),
                    Err(_) => refuse!(InvalidArgument, "illegal base64 data at input byte 0"),
                }
            }
            (Text | Bytes, Value::Null) => json!(""),
            (Integer, Value::Null) => json!(0),
            (Flag, Value::Null) => json!(false),
            (Opaque, _) | (Text, Value::String(_)) | (Flag, Value::Bool(_)) => value.clone(),
            (Integer, _) if value.is_i64() => value.clone(),
            (List(item), Value::Null | Value::Array(_)) => {
                list(value).iter().map(|value| item.apply(value, at)).collect::<Result<_>>()?
            }
            (MapOf(item), Value::Null | Value::Object(_)) => {
                let pairs = value.as_object().into_iter().flatten();
                pairs
                    .map(|(key, value)| Ok((key, item.apply(value, at)?)))
                    .collect::<Result<_>>()?
            }
            (Object(fields), Value::Null | Value::Object(_)) => {
                let mut object = Map::new();
                for (name, shape) in *fields {
                    let field = shape.apply(&value[name], &format!("{at}.{name}"))?;
                    let written = match shape {
                        Kept(_) | OrNull(_) => true,
                        Pointer(_) => !value[name].is_null(),
                        _ => !is_empty(&field),
                    };
                    object.extend(written.then(|| ((*name).to_owned(), field)));
                }
                object.into()
            }
            _ => refuse!(
                InvalidArgument,
                "json: cannot unmarshal {} into Go struct field {at} of type {}",
                json_type(value),
                self.go_type()
            ),
        })
    }

    /// The fields of an object, in the order of the server's type.
    pub fn fields(&self) -> &[(&'static str, Shape)] {
        if let Object(fields) = self { fields } else { &[] }
    }

    /// The refusal to create `new` where `old` exists.
    pub fn differs(&self, what: &str, old: &Value, new: &Value) -> Error {
        let mut keys = Vec::new();
        self.differences(old, new, "", &mut keys);
        Error::different(what, &keys)
    }

    /// Adds the path of each leaf that differs, spelled with Go's field names.
    pub fn differences(&self, old: &Value, new: &Value, path: &str, found: &mut Vec<String>) {
        let below =
            |step: &str| if path.is_empty() { step.into() } else { format!("{path},{step}") };
        match self {
            _ if old == new => {}
            Kept(inner) | Pointer(inner) => inner.differences(old, new, path, found),
            List(item) => {
                for index in 0..list(old).len().max(list(new).len()) {
                    item.differences(&old[index], &new[index], &below(&index.to_string()), found);
                }
            }
            Object(fields) => {
                for (name, shape) in *fields {
                    shape.differences(&old[name], &new[name], &below(&go_name(name)), found);
                }
            }
            _ => found.push(path.to_owned()),
        }
    }

    fn go_type(&self) -> &'static str {
        match self {
            Text => "string",
            Integer => "int64",
            Flag => "bool",
            List(_) => "slice",
            _ => "struct",
        }
    }
}

fn go_name(field: &str) -> String {
    match field {
        "jwtTokens" => "JWTTokens".to_owned(),
        "iat" => "IssuedAt".to_owned(),
        "exp" => "ExpiresAt".to_owned(),
        "id" => "ID".to_owned(),
        _ => field[..1].to_uppercase() + &field[1..],
    }
}

fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn is_empty(value: &Value) -> bool {
    [json!(""), json!(0), json!(false), json!([]), json!({})].contains(value)
}

/// An omitted string is an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An omitted list is an empty one.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items at `pointer`, which is not created if it is missing.
pub fn list_mut<'a>(value: &'a mut Value, pointer: &str) -> &'a mut [Value] {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}
