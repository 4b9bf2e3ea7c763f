//! Typed handles on fields, for code that must cope with unknown values.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::{Attribute, Block, FieldBuilder, HasPart, Maybe, Path, Result, Step, Value};

/// A place in model `M` that holds a `T`. `M::ATTR` has one for every field.
pub struct Attr<M, T> {
    name: &'static str,
    rest: Path,
    /// A list of at most one block, which reads as the block itself.
    lone_block: bool,
    decode: fn(&Value) -> Result<T>,
    encode: fn(&T) -> Value,
    model: PhantomData<fn() -> M>,
}

/// How the derive reaches a field whose known, non-null values are `T`.
#[doc(hidden)]
pub struct Coder<F, T> {
    lone_block: bool,
    decode: fn(&Value) -> Result<F>,
    encode: fn(&F) -> Value,
    decode_plain: fn(&Value) -> Result<T>,
    encode_plain: fn(&T) -> Value,
    builder: fn(&'static str) -> FieldBuilder<T>,
}

impl Coder<(), ()> {
    pub(crate) const fn attribute<A: Attribute>() -> Coder<A, A::Plain> {
        Coder {
            lone_block: false,
            decode: A::decode,
            encode: A::encode,
            decode_plain: A::Plain::decode,
            encode_plain: A::Plain::encode,
            builder: FieldBuilder::attribute::<A>,
        }
    }

    pub(crate) const fn block<B: Block>() -> Coder<B, B::Plain> {
        Coder {
            lone_block: matches!(B::MAX, Some(1)),
            decode: B::decode,
            encode: B::encode,
            decode_plain: B::decode_plain,
            encode_plain: B::encode_plain,
            builder: FieldBuilder::block::<B>,
        }
    }
}

impl<F, T> Coder<F, T> {
    pub const fn handle<M>(self, name: &'static str) -> Attr<M, T> {
        Attr::new(name, Path::root(), self.lone_block, self.decode_plain, self.encode_plain)
    }

    pub fn field(self, name: &'static str) -> FieldBuilder<T> {
        (self.builder)(name)
    }

    pub fn decode(self, value: &Value) -> Result<F> {
        (self.decode)(value)
    }

    pub fn encode(self, field: &F) -> Value {
        (self.encode)(field)
    }
}

impl<M, T> Attr<M, T> {
    const fn new(
        name: &'static str,
        rest: Path,
        lone_block: bool,
        decode: fn(&Value) -> Result<T>,
        encode: fn(&T) -> Value,
    ) -> Self {
        Self { name, rest, lone_block, decode, encode, model: PhantomData }
    }

    /// Where this is in the resource.
    pub fn path(&self) -> Path {
        Path::from(Step::Attribute(self.name)).concat(&self.rest)
    }

    /// A field of the nested model that this holds.
    pub fn then<U>(&self, inner: Attr<T, U>) -> Attr<M, U> {
        let rest = if self.lone_block { self.rest.join(Step::Index(0)) } else { self.rest.clone() };
        let rest = rest.concat(&inner.path());
        Attr::new(self.name, rest, inner.lone_block, inner.decode, inner.encode)
    }

    /// This handle as one on a model `W` that has the fields of `M` flattened into it.
    pub fn of_whole<W: HasPart<M>>(self) -> Attr<W, T> {
        Attr::new(self.name, self.rest, self.lone_block, self.decode, self.encode)
    }

    /// Reads this place in `object`. A value that validation would refuse reads as unknown.
    pub fn read(&self, object: &Value) -> Maybe<T> {
        match object.at(&self.path()) {
            Value::List(blocks) if self.lone_block && blocks.is_empty() => Maybe::Null,
            // SDKv2 stores an omitted duration or choice as `""`.
            blank if blank.as_str() == Some("") => {
                (self.decode)(blank).map_or(Maybe::Null, Maybe::Known)
            }
            value => Maybe::decode_with(value, self.decode).unwrap_or(Maybe::Unknown),
        }
    }

    /// The dynamic form of `value`.
    pub fn encode(&self, value: &T) -> Value {
        (self.encode)(value)
    }

    fn element<E: Attribute>(&self, step: Step) -> Attr<M, E::Plain> {
        Attr::new(self.name, self.rest.join(step), false, E::Plain::decode, E::Plain::encode)
    }
}

impl<M, E: Attribute> Attr<M, Vec<E>> {
    /// One element of this list.
    pub fn index(&self, index: usize) -> Attr<M, E::Plain> {
        self.element::<E>(Step::Index(index))
    }
}

impl<M, E: Attribute> Attr<M, BTreeMap<String, E>> {
    /// One entry of this map.
    pub fn key(&self, key: &str) -> Attr<M, E::Plain> {
        self.element::<E>(Step::Key(key.to_owned()))
    }
}

impl<M, T> Clone for Attr<M, T> {
    fn clone(&self) -> Self {
        Self { rest: self.rest.clone(), ..*self }
    }
}

impl<M, T> From<Attr<M, T>> for Path {
    fn from(attr: Attr<M, T>) -> Self {
        attr.path()
    }
}
