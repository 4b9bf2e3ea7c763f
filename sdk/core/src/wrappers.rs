//! Field types for what `Option` and `Vec` cannot say.

use std::ops::{Deref, DerefMut};

use crate::{Result, Value, bail};

/// A value that the provider gives. It is unknown in a plan until then.
///
/// ```
/// let mut id = interlock_core::Computed::<String>::Unknown;
/// id.fill("first");
/// id.fill("second");
/// assert_eq!(id.get().unwrap(), "first");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Computed<T> {
    /// Still to be given.
    Unknown,
    /// There is none.
    #[default]
    Null,
    /// Given, or configured.
    Known(T),
}

impl<T> Computed<T> {
    /// The value, if there is one.
    pub fn known(&self) -> Option<&T> {
        match self {
            Self::Known(value) => Some(value),
            _ => None,
        }
    }

    /// The value, or an error if there is none.
    pub fn get(&self) -> Result<&T> {
        match self {
            Self::Known(value) => Ok(value),
            Self::Null => bail!("a computed attribute is missing from the state"),
            Self::Unknown => bail!("a computed attribute was used before it had a value"),
        }
    }

    /// Whether the value is still to be given.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Gives the value only if it is unknown, so that an apply matches its plan.
    pub fn fill(&mut self, value: impl Into<T>) {
        if self.is_unknown() {
            self.set(value);
        }
    }

    /// Overwrites the value, as a read does.
    pub fn set(&mut self, value: impl Into<T>) {
        *self = Self::Known(value.into());
    }
}

impl<T> From<Option<T>> for Computed<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Self::Known)
    }
}

/// An input that may depend on something not yet applied.
///
/// ```
/// use interlock_core::Maybe;
///
/// assert_eq!(Maybe::Known(443).known(), Some(443));
/// assert_eq!(Maybe::<u16>::Unknown.known(), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Maybe<T> {
    /// Not known until apply.
    Unknown,
    /// Not set.
    #[default]
    Null,
    /// Set.
    Known(T),
}

impl<T> Maybe<T> {
    /// The value, if it is set and known.
    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            _ => None,
        }
    }

    /// Borrows the value.
    pub fn as_ref(&self) -> Maybe<&T> {
        match self {
            Self::Unknown => Maybe::Unknown,
            Self::Null => Maybe::Null,
            Self::Known(value) => Maybe::Known(value),
        }
    }

    /// Whether the value is not known until apply.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Whether the value is not set.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// A value with unknown parts that `T` cannot hold counts as unknown.
    pub(crate) fn decode_with(value: &Value, decode: fn(&Value) -> Result<T>) -> Result<Self> {
        match value {
            Value::Null => Ok(Self::Null),
            Value::Unknown => Ok(Self::Unknown),
            _ => match decode(value) {
                Err(_) if !value.is_known() => Ok(Self::Unknown),
                decoded => decoded.map(Self::Known),
            },
        }
    }
}

/// A Terraform set of any element type. The SDK sorts it and drops duplicates.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(transparent)]
pub struct Set<T>(Vec<T>);

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Set<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Set<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

impl<T> IntoIterator for Set<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
