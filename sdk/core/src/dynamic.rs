//! Values whose type the configuration chooses.

use serde_json::{Value as Json, json};

use crate::codec::json::parse;
use crate::{Attribute, Error, Result, Type, Value};

/// A value with its type, as the protocol writes that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Typed {
    pub(crate) ty: String,
    /// The value.
    pub value: Value,
}

/// An attribute of any type. Two values that are equal as JSON count as one, so a list that the
/// service returns does not differ from the tuple that was configured.
///
/// ```
/// use interlock_core::Dynamic;
///
/// let json = serde_json::json!({"ports": [80, "https"]});
/// assert_eq!(Dynamic::from(&json).to_json(), json);
/// ```
#[derive(Clone, Debug)]
pub struct Dynamic(Value);

impl Dynamic {
    /// The value as JSON.
    pub fn to_json(&self) -> Json {
        to_json(&self.0)
    }
}

/// Arrays become tuples and objects become objects, as with `jsondecode`.
impl From<&Json> for Dynamic {
    fn from(json: &Json) -> Self {
        Self(infer(parse(json.to_string().as_bytes()).unwrap_or_default()))
    }
}

impl Attribute for Dynamic {
    type Plain = Self;
    const MEANING: Option<fn(&Value) -> Value> = Some(|value| match value {
        Value::Typed(typed) => typed.value.clone(),
        other => other.clone(),
    });

    fn ty() -> Type {
        Type::Dynamic
    }

    fn decode(value: &Value) -> Result<Self> {
        if !value.is_known() {
            return Err(Error::new("a part of it is not known until apply"));
        }
        Ok(Self(value.clone()))
    }

    fn encode(&self) -> Value {
        self.0.clone()
    }
}

pub(crate) fn typed(ty: &Json, value: Value) -> Value {
    Value::Typed(Box::new(Typed { ty: ty.to_string(), value }))
}

/// `value` with the type that HCL would give its literal.
pub fn infer(value: Value) -> Value {
    fn type_of(value: &Value) -> Json {
        match value {
            Value::Null | Value::Unknown | Value::Typed(_) => json!("dynamic"),
            Value::Bool(_) => json!("bool"),
            Value::Number(_) => json!("number"),
            Value::String(_) => json!("string"),
            Value::List(elements) => {
                json!(["tuple", elements.iter().map(type_of).collect::<Json>()])
            }
            Value::Map(members) => {
                let types = members.iter().map(|(name, member)| (name.clone(), type_of(member)));
                json!(["object", types.collect::<serde_json::Map<_, _>>()])
            }
        }
    }
    if value.is_null() { value } else { typed(&type_of(&value), value) }
}

/// An unknown value becomes null.
pub(crate) fn to_json(value: &Value) -> Json {
    match value {
        Value::Null | Value::Unknown => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().unwrap_or_default(),
        Value::String(text) => text.as_str().into(),
        Value::List(elements) => elements.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, it)| (key.clone(), to_json(it))).collect(),
        Value::Typed(typed) => to_json(&typed.value),
    }
}

/// The type of the element or member at `place` of a value of type `ty`.
pub(crate) fn type_within(ty: &Json, place: impl serde_json::value::Index) -> &Json {
    match ty[0].as_str() {
        Some("tuple" | "object") => &ty[1][place],
        _ => &ty[1],
    }
}

/// The elements of a list, tuple or set of type `ty`.
pub(crate) fn collect(ty: &Json, elements: Vec<Value>) -> Value {
    if ty[0] == "set" { Value::set(elements) } else { Value::List(elements) }
}

/// Reads the `{"type": ..., "value": ...}` that state holds.
pub(crate) fn from_stored(stored: Value) -> Result<Value> {
    fn fit(ty: &Json, value: Value) -> Result<Value> {
        Ok(match value {
            Value::Null => value,
            _ if ty == "dynamic" => from_stored(value)?,
            Value::List(elements) => {
                let elements = elements
                    .into_iter()
                    .enumerate()
                    .map(|(index, it)| fit(type_within(ty, index), it));
                collect(ty, elements.collect::<Result<_>>()?)
            }
            Value::Map(members) => {
                let fit_member = |(name, member): (String, Value)| {
                    let member = fit(type_within(ty, &name), member)?;
                    Ok((name, member))
                };
                Value::Map(members.into_iter().map(fit_member).collect::<Result<_>>()?)
            }
            scalar => scalar,
        })
    }
    let ty = to_json(stored.get("type"));
    if ty.is_null() {
        return Err(Error::new("expected a value with its type"));
    }
    Ok(typed(&ty, fit(&ty, stored.get("value").clone())?))
}
