//! The dynamic form of configurations, plans and states.

use std::collections::BTreeMap;

use crate::dynamic::Typed;
use crate::{Number, Path, Step};

/// A Terraform value. Null, unknown and empty are three different things.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Value {
    /// Not set.
    #[default]
    Null,
    /// Not known until apply.
    Unknown,
    /// A bool.
    Bool(bool),
    /// An exact number.
    Number(Number),
    /// Text.
    String(String),
    /// A list, or a set in the order that [`Value::set`] gives it.
    List(Vec<Value>),
    /// A map or an object.
    Map(BTreeMap<String, Value>),
    /// The value of a dynamic attribute.
    Typed(Box<Typed>),
}

impl Value {
    /// A set: sorted, so that equal sets are equal values, and without duplicates.
    pub fn set(mut elements: Vec<Value>) -> Self {
        elements.sort_unstable();
        // Elements with unknown parts may yet turn out to differ.
        elements.dedup_by(|a, b| a == b && a.is_known());
        Self::List(elements)
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        match self {
            Self::Typed(typed) => typed.value.is_null(),
            other => matches!(other, Self::Null),
        }
    }

    /// Whether no part of this is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Typed(typed) => typed.value.is_known(),
            Self::List(elements) => elements.iter().all(Self::is_known),
            Self::Map(entries) => entries.values().all(Self::is_known),
            _ => true,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of a list or set; none for anything else.
    pub fn elements(&self) -> &[Value] {
        match self {
            Self::List(elements) => elements,
            _ => &[],
        }
    }

    /// A member of an object or map: unknown if the whole is, and null if absent.
    pub fn get(&self, name: &str) -> &Value {
        match self {
            Self::Map(entries) => entries.get(name).unwrap_or(&Self::Null),
            Self::Unknown => self,
            _ => &Self::Null,
        }
    }

    /// Sets a member of an object or map. Anything else is left as it is.
    pub fn insert(&mut self, name: &str, value: Value) {
        if let Self::Map(entries) = self {
            entries.insert(name.to_owned(), value);
        }
    }

    /// This object with the members of `other` too.
    #[must_use]
    pub fn with_members_of(mut self, other: Value) -> Self {
        if let (Self::Map(members), Self::Map(more)) = (&mut self, other) {
            members.extend(more);
        }
        self
    }

    /// The value at `path`: unknown below an unknown, and null if absent.
    pub fn at(&self, path: &Path) -> &Value {
        path.steps().iter().fold(self, |value, step| match step {
            Step::Attribute(name) => value.get(name),
            Step::Key(key) => value.get(key),
            Step::Index(_) if *value == Self::Unknown => value,
            Step::Index(index) => value.elements().get(*index).unwrap_or(&Self::Null),
        })
    }

    /// The place at `path`, if there is one.
    pub fn at_mut(&mut self, path: &Path) -> Option<&mut Value> {
        path.steps().iter().try_fold(self, |value, step| match (value, step) {
            (Self::Map(entries), Step::Attribute(name)) => entries.get_mut(*name),
            (Self::Map(entries), Step::Key(key)) => entries.get_mut(key),
            (Self::List(elements), Step::Index(index)) => elements.get_mut(*index),
            _ => None,
        })
    }

    /// Turns every unknown into null, as state requires.
    pub fn clear_unknowns(&mut self) {
        match self {
            Self::Unknown => *self = Self::Null,
            Self::Typed(typed) => typed.value.clear_unknowns(),
            Self::List(elements) => {
                for element in elements {
                    element.clear_unknowns();
                }
            }
            Self::Map(entries) => {
                for entry in entries.values_mut() {
                    entry.clear_unknowns();
                }
            }
            _ => {}
        }
    }

    /// Names the kind of value without showing it, since it may be secret.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Unknown => "a value that is not known until apply",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) => "an object",
            Self::Typed(typed) => typed.value.kind(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<i64> for Value {
    fn from(int: i64) -> Self {
        Self::Number(int.into())
    }
}
