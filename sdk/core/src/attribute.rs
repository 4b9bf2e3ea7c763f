//! How Rust types map to Terraform's.

use std::collections::{BTreeMap, BTreeSet};

use crate::mapping::Codec;
use crate::{
    Coder, Computed, Error, Maybe, Number, Presence, Result, Schema, Set, Step, Type, Value,
};

/// A struct that is a resource, a provider block or an object inside one. Derive it, as the
/// example on the SDK's front page does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no Terraform type",
    note = "for a struct of your own, write `#[derive(Model)]` on it",
    note = "for a block, write M (exactly one), Option<M> (at most one), Vec<M> or Set<M> of such a struct M",
    note = "for a field, use String, Secret, bool, an integer, f64, Number, Duration, JsonText, Dynamic, a tuple or a `#[derive(Choice)]` enum, in Option, Computed, Maybe, Vec, Set or BTreeMap<String, _> as needed"
)]
pub trait Model: Sized + Send + Sync + 'static {
    /// The fields and their rules.
    fn schema() -> Schema;
    /// The schema before its recursive fields are unrolled, which is how other models hold it.
    #[doc(hidden)]
    fn declared_schema() -> Schema {
        Self::schema()
    }
    /// Reads the struct from an object.
    fn from_object(object: &Value) -> Result<Self>;
    /// Writes the struct as an object.
    fn to_object(&self) -> Value;
}

/// The type of a whole resource, data source or provider block.
pub fn type_of<M: Model>() -> Type {
    Type::Object(M::schema())
}

/// A model that has the fields of `P`, through `#[tf(flatten)]`.
pub trait HasPart<P> {}

/// A type that a field of a [`Model`] can have.
///
/// ```
/// use interlock_core::{Attribute, Result, Type, Value};
///
/// /// An address, which HCL writes as text.
/// #[derive(Debug, PartialEq)]
/// struct Address(std::net::IpAddr);
///
/// impl Attribute for Address {
///     type Plain = Self;
///
///     fn ty() -> Type {
///         Type::String
///     }
///
///     fn decode(value: &Value) -> Result<Self> {
///         Ok(Self(String::decode(value)?.parse()?))
///     }
///
///     fn encode(&self) -> Value {
///         self.0.to_string().encode()
///     }
/// }
///
/// assert!(Address::decode(&"10.0.0.1".into()).is_ok());
/// assert!(Address::decode(&"ten".into()).is_err());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a Terraform attribute",
    note = "use String, Secret, bool, an integer, f64, Number, Duration, JsonText, Dynamic, a tuple, a `#[derive(Choice)]` enum or a `#[derive(Model)]` struct",
    note = "wrap it in Option, Computed, Maybe, Vec, Set or BTreeMap<String, _> as needed"
)]
pub trait Attribute: Sized + 'static {
    /// The type of a known, non-null value: `T` for `Option<T>`, `Computed<T>` and `Maybe<T>`.
    type Plain: Attribute;
    /// Who gives the value.
    const PRESENCE: Presence = Presence::Required;
    /// Whether the CLI hides the value.
    const SENSITIVE: bool = false;
    /// Whether `""` means that there is no value, as it does in state that SDKv2 wrote.
    const BLANK_IS_NULL: bool = false;
    /// The only texts allowed, unless this is empty.
    const CHOICES: &'static [&'static str] = &[];
    /// Gives equal results for two spellings of one value, and null for an invalid one.
    const MEANING: Option<fn(&Value) -> Value> = None;
    /// Converts the value to and from the service's JSON.
    const CODEC: Option<Codec> = None;

    /// For the derive, which names a field's type in one way only, so that a wrong one is one error.
    #[doc(hidden)]
    const CODER: Coder<Self, Self::Plain> = Coder::attribute::<Self>();

    /// The Terraform type.
    fn ty() -> Type;
    /// Reads a value. Errors must not quote it, since it may be secret.
    fn decode(value: &Value) -> Result<Self>;
    /// Writes a value.
    fn encode(&self) -> Value;
}

/// Field types for which `#[tf(stable)]` and `#[tf(optional)]` make sense.
#[diagnostic::on_unimplemented(
    message = "`stable` and `optional` are for computed attributes, and `{Self}` is not one",
    note = "write `Computed<T>` if the provider gives the value, or `Option<T>` alone for an optional argument"
)]
pub trait CanBeComputed {}
impl<T> CanBeComputed for Computed<T> {}

/// Field types for which `#[tf(env = "...")]` and `#[tf(write_only)]` make sense.
#[diagnostic::on_unimplemented(
    message = "a field with `env` or `write_only` can be null, and `{Self}` cannot",
    note = "for `env` write `Maybe<T>`, or give it a `default`; for `write_only` write `Option<T>`"
)]
pub trait CanBeOmitted {}
impl<T> CanBeOmitted for Maybe<T> {}
impl<T> CanBeOmitted for Option<T> {}

/// Whether `value` leaves an optional `A` out.
pub fn is_omitted<A: Attribute>(value: &Value) -> bool {
    value.is_null() || (A::BLANK_IS_NULL && value.as_str() == Some(""))
}

/// The one of `variants` that `value` names. They are in the order of [`Attribute::CHOICES`].
pub fn choose<A: Attribute, const N: usize>(value: &Value, variants: [A; N]) -> Result<A> {
    let text = String::decode(value)?;
    match A::CHOICES.iter().zip(variants).find(|(name, _)| **name == text) {
        Some((_, variant)) => Ok(variant),
        None => Err(Error::new(format!(
            "expected one of {}, but found {text:?}",
            A::CHOICES.join(", ")
        ))),
    }
}

fn expected(what: &str, found: &Value) -> Error {
    Error::new(format!("expected {what}, but found {}", found.kind()))
}

#[diagnostic::do_not_recommend]
impl<M: Model> Attribute for M {
    type Plain = Self;

    fn ty() -> Type {
        Type::Object(M::declared_schema())
    }

    fn decode(value: &Value) -> Result<Self> {
        match value {
            Value::Map(_) => M::from_object(value),
            other => Err(expected("an object", other)),
        }
    }

    fn encode(&self) -> Value {
        self.to_object()
    }
}

macro_rules! scalar {
    ($($rust:ty => $variant:ident),*) => {$(
        impl Attribute for $rust {
            type Plain = Self;

            fn ty() -> Type {
                Type::$variant
            }

            fn decode(value: &Value) -> Result<Self> {
                match value {
                    Value::$variant(inner) => Ok(inner.to_owned()),
                    other => Err(expected(Type::$variant.kind(), other)),
                }
            }

            fn encode(&self) -> Value {
                Value::$variant(self.to_owned())
            }
        }
    )*};
}
scalar!(String => String, bool => Bool, Number => Number);

macro_rules! integer {
    ($($rust:ty => $wide:ty),*) => {$(
        impl Attribute for $rust {
            type Plain = Self;

            fn ty() -> Type {
                Type::Number
            }

            fn decode(value: &Value) -> Result<Self> {
                Number::decode(value)?.to_string().parse().map_err(|_| {
                    let min = Self::MIN;
                    let max = Self::MAX;
                    Error::new(match Self::BITS {
                        64 if min != 0 => "expected a whole number of at most 64 bits".to_owned(),
                        _ => format!("expected a whole number from {min} to {max}"),
                    })
                })
            }

            fn encode(&self) -> Value {
                Value::Number(<$wide>::from(*self).into())
            }
        }
    )*};
}
integer!(i32 => i64, i64 => i64, u8 => u64, u16 => u64, u32 => u64, u64 => u64);

impl Attribute for f64 {
    type Plain = Self;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self> {
        Ok(Number::decode(value)?.to_f64())
    }

    /// Writes the shortest decimal, so that a configured `0.1` comes back as `0.1`.
    fn encode(&self) -> Value {
        let number = self.to_string().parse().ok().or_else(|| Number::from_f64(*self));
        number.map_or(Value::Null, Value::Number)
    }
}

macro_rules! sequence {
    ($($rust:ident<T $(: $bound:ident)?> => $variant:ident, $collect:expr;)*) => {$(
        impl<T: Attribute $(+ $bound)?> Attribute for $rust<T> {
            type Plain = Self;
            const SENSITIVE: bool = T::SENSITIVE;

            fn ty() -> Type {
                Type::$variant(Box::new(T::ty()))
            }

            fn decode(value: &Value) -> Result<Self> {
                let Value::List(elements) = value else { return Err(expected("a list", value)) };
                let decode = |(i, e)| T::decode(e).map_err(|error| error.within(Step::Index(i)));
                elements.iter().enumerate().map(decode).collect()
            }

            fn encode(&self) -> Value {
                $collect(self.iter().map(T::encode).collect())
            }
        }
    )*};
}
sequence! {
    Vec<T> => List, Value::List;
    Set<T> => Set, Value::set;
    BTreeSet<T: Ord> => Set, Value::set;
}

macro_rules! tuple {
    ($length:literal: $($element:ident $index:tt),*) => {
        impl<$($element: Attribute),*> Attribute for ($($element,)*) {
            type Plain = Self;
            const SENSITIVE: bool = $($element::SENSITIVE)||*;

            fn ty() -> Type {
                Type::Tuple(vec![$($element::ty()),*])
            }

            fn decode(value: &Value) -> Result<Self> {
                let elements: &[Value; $length] = (value.elements().try_into())
                    .map_err(|_| expected(concat!("a tuple of ", $length), value))?;
                Ok(($($element::decode(&elements[$index]).map_err(|it| it.within(Step::Index($index)))?,)*))
            }

            fn encode(&self) -> Value {
                Value::List(vec![$(self.$index.encode()),*])
            }
        }
    };
}
tuple!(2: A 0, B 1);
tuple!(3: A 0, B 1, C 2);
tuple!(4: A 0, B 1, C 2, D 3);

impl<T: Attribute> Attribute for BTreeMap<String, T> {
    type Plain = Self;
    const SENSITIVE: bool = T::SENSITIVE;

    fn ty() -> Type {
        Type::Map(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self> {
        let Value::Map(entries) = value else { return Err(expected("a map", value)) };
        let decode = |(key, entry): (&String, &Value)| match T::decode(entry) {
            Ok(entry) => Ok((key.clone(), entry)),
            Err(error) => Err(error.within(Step::Key(key.clone()))),
        };
        entries.iter().map(decode).collect()
    }

    fn encode(&self) -> Value {
        Value::Map(self.iter().map(|(key, entry)| (key.clone(), entry.encode())).collect())
    }
}

impl<T: Attribute> Attribute for Option<T> {
    type Plain = T;
    const PRESENCE: Presence = Presence::Optional;
    const SENSITIVE: bool = T::SENSITIVE;

    fn ty() -> Type {
        T::ty()
    }

    fn decode(value: &Value) -> Result<Self> {
        if is_omitted::<T>(value) { Ok(None) } else { T::decode(value).map(Some) }
    }

    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }
}

macro_rules! three_way {
    ($($rust:ident => $presence:ident),*) => {$(
        impl<T: Attribute> Attribute for $rust<T> {
            type Plain = T;
            const PRESENCE: Presence = Presence::$presence;
            const SENSITIVE: bool = T::SENSITIVE;

            fn ty() -> Type {
                T::ty()
            }

            fn decode(value: &Value) -> Result<Self> {
                if is_omitted::<T>(value) {
                    return Ok(Self::Null);
                }
                Ok(match Maybe::decode_with(value, T::decode)? {
                    Maybe::Unknown => Self::Unknown,
                    Maybe::Null => Self::Null,
                    Maybe::Known(known) => Self::Known(known),
                })
            }

            fn encode(&self) -> Value {
                match self {
                    Self::Unknown => Value::Unknown,
                    Self::Null => Value::Null,
                    Self::Known(known) => known.encode(),
                }
            }
        }
    )*};
}
three_way!(Computed => Computed, Maybe => Optional);
