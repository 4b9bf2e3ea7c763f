//! The types of values.

use serde_json::json;

use crate::{Field, Schema, Value};

/// The type of a value.
#[derive(Clone)]
#[non_exhaustive]
pub enum Type {
    /// Text.
    String,
    /// An exact number.
    Number,
    /// A bool.
    Bool,
    /// An ordered collection.
    List(Box<Type>),
    /// An unordered collection without duplicates.
    Set(Box<Type>),
    /// A collection with string keys.
    Map(Box<Type>),
    /// Named fields, each with its own type and rules.
    Object(Schema),
    /// A fixed number of elements, each with its own type.
    Tuple(Vec<Type>),
    /// Any type, which each value brings along.
    Dynamic,
}

impl Type {
    /// The schema of this object, or of the objects in this collection.
    pub fn nested(&self) -> Option<&Schema> {
        match self {
            Self::Object(schema) => Some(schema),
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.nested(),
            _ => None,
        }
    }

    /// This type with `convert` applied to the schema of its objects.
    #[must_use]
    pub fn map_nested(&self, convert: impl FnOnce(&Schema) -> Schema) -> Self {
        match self {
            Self::Object(schema) => Self::Object(convert(schema)),
            Self::List(element) => Self::List(Box::new(element.map_nested(convert))),
            Self::Set(element) => Self::Set(Box::new(element.map_nested(convert))),
            Self::Map(element) => Self::Map(Box::new(element.map_nested(convert))),
            scalar => scalar.clone(),
        }
    }

    /// The type as the protocol writes it.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::String => json!("string"),
            Self::Number => json!("number"),
            Self::Bool => json!("bool"),
            Self::Dynamic => json!("dynamic"),
            Self::Tuple(elements) => {
                json!(["tuple", elements.iter().map(Self::to_json).collect::<Vec<_>>()])
            }
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Object(schema) => {
                let fields = schema.fields.iter().map(|f| (f.name.to_owned(), f.ty.to_json()));
                json!(["object", fields.collect::<serde_json::Map<_, _>>()])
            }
        }
    }

    /// Calls `visit` for every field of every object in `value`, outermost first.
    pub fn visit(&self, value: &Value, visit: &mut impl FnMut(&Field, &Value)) {
        match (self, value) {
            (Self::Object(schema), Value::Map(_)) => {
                for field in &schema.fields {
                    visit(field, value.get(field.name));
                    field.ty.visit(value.get(field.name), visit);
                }
            }
            (Self::List(ty) | Self::Set(ty), Value::List(elements)) => {
                for element in elements {
                    ty.visit(element, visit);
                }
            }
            (Self::Tuple(types), Value::List(elements)) => {
                for (ty, element) in types.iter().zip(elements) {
                    ty.visit(element, visit);
                }
            }
            (Self::Map(ty), Value::Map(entries)) => {
                for entry in entries.values() {
                    ty.visit(entry, visit);
                }
            }
            _ => {}
        }
    }

    /// Lets `edit` change every field of every object in `value`, outermost first. Members that
    /// the schema lacks are dropped: a recursive model writes them at its deepest level.
    pub fn edit(&self, value: &mut Value, edit: &mut impl FnMut(&Field, &mut Value)) {
        match (self, &mut *value) {
            (Self::Object(schema), Value::Map(members)) => {
                if members.len() > schema.fields.len() {
                    members.retain(|name, _| schema.field(name).is_some());
                }
                for field in &schema.fields {
                    if let Some(member) = members.get_mut(field.name) {
                        edit(field, member);
                        field.ty.edit(member, edit);
                    }
                }
            }
            (Self::List(ty) | Self::Set(ty), Value::List(elements)) => {
                for element in elements.iter_mut() {
                    ty.edit(element, edit);
                }
                *value = self.collect(std::mem::take(elements));
            }
            (Self::Map(ty), Value::Map(entries)) => {
                for entry in entries.values_mut() {
                    ty.edit(entry, edit);
                }
            }
            _ => {}
        }
    }

    /// A value of this list or set type.
    pub(crate) fn collect(&self, elements: Vec<Value>) -> Value {
        match self {
            Self::Set(_) => Value::set(elements),
            _ => Value::List(elements),
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a bool",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
            Self::Tuple(_) => "a tuple",
            Self::Dynamic => "any value",
        }
    }
}
